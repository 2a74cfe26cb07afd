//! `a[k] = x`, where `k` comes from the data or from a running count. The last store to an element wins.

use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;

/// Stores that wait for their turn. Those to consecutive elements, as in compaction, are one run.
pub struct Placed<'t, T> {
    /// Empty in a fork.
    target: &'t mut [T],
    /// The length of the user's target, if it can be reached.
    len: Option<usize>,
    values: Vec<T>,
    runs: Vec<Range<usize>>,
    /// The latest run, which is not among the others.
    run: Range<usize>,
}

#[inline]
pub fn placed<T>(target: Option<&mut [T]>) -> Placed<'_, T> {
    Placed {
        len: target.as_deref().map(<[T]>::len),
        target: target.unwrap_or_default(),
        values: Vec::new(),
        runs: Vec::new(),
        run: 0..0,
    }
}

impl<T> Placed<'_, T> {
    #[inline(always)]
    #[track_caller]
    pub fn store(&mut self, value: T, index: usize) {
        if let Some(element) = self.target.get_mut(index) {
            return *element = value;
        }
        let len = self.len.unwrap_or(0);
        if index >= len {
            super::out_of_bounds(len, index);
        }
        if index != self.run.end {
            self.runs.push(std::mem::replace(&mut self.run, index..index));
        }
        self.run.end += 1;
        self.values.push(value);
    }
}

impl<T> Sinks for Placed<'_, T> {
    const BUFFERS: bool = true;
    const PLACES: bool = true;

    fn cells(&self) -> Option<usize> {
        self.len.map(|_| 0)
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self { len: self.len, values: Vec::with_capacity(iterations.len()), ..placed(None) }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        if self.target.is_empty() {
            self.runs.push(std::mem::replace(&mut self.run, later.run));
            self.runs.append(&mut later.runs);
            return self.values.append(&mut later.values);
        }
        let mut values = &mut later.values[..];
        for run in later.runs.into_iter().chain([later.run]) {
            // The old elements are dropped with the fork.
            let ours = values.split_off_mut(..run.len()).expect("a value for each element of a run");
            self.target[run].swap_with_slice(ours);
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<T: Wire> Shipped for Placed<'_, T> {
        type Cargo = (Vec<T>, Vec<Range<usize>>, Range<usize>);

        fn unload(self) -> Self::Cargo {
            (self.values, self.runs, self.run)
        }

        fn load(&mut self, cargo: Self::Cargo) {
            (self.values, self.runs, self.run) = cargo;
        }
    }
}

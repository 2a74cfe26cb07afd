//! `per_block(x = FN)`: each block starts with `x = FN(its index)`. The user's variable ends as the last.

use super::Starts;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Extent, Holding, Sinks};
use std::ops::Range;

pub struct PerBlock<'t, T, F> {
    home: Option<&'t mut T>,
    value: Option<T>,
    make: &'t F,
    starts: Starts,
    /// Added to each index, so that none is used again if the loop has to be resumed.
    behind: usize,
}

#[inline]
pub fn per_block<'t, T, F: Fn(usize) -> T>(place: &'t mut T, make: &'t F) -> PerBlock<'t, T, F> {
    PerBlock { home: Some(place), value: None, make, starts: Starts::NEVER, behind: 0 }
}

impl<T, F> PerBlock<'_, T, F> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut T {
        self.value.as_mut().expect("a batch starts with a block")
    }
}

impl<T, F: Fn(usize) -> T> Sinks for PerBlock<'_, T, F> {
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        (self.starts, self.behind) = (Starts::new(extent.stretch, 0), extent.behind);
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self { home: None, value: None, starts: Starts::new(self.starts.stretch, iterations.start), ..*self }
    }

    #[inline(always)]
    fn at(&mut self, iteration: usize) {
        if let Some(block) = self.starts.at(iteration) {
            self.value = Some((self.make)(self.behind + block));
        }
    }

    fn join(&mut self, later: Self, _: Helpers) {
        self.value = later.value.or(self.value.take());
    }

    fn finish(&mut self) {
        if let Some((home, value)) = self.home.take().zip(self.value.take()) {
            *home = value;
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;

    impl<T, F: Fn(usize) -> T> Shipped for PerBlock<'_, T, F> {
        type Cargo = ();

        /// A generator can seldom be sent, so the user's variable keeps its value.
        fn unload(self) {}

        fn load(&mut self, (): ()) {}
    }
}

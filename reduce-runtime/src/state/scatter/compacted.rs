//! `values[kept] = values[i]; kept += 1`: compaction in place.
//!
//! Each iteration has its own element as a column. What it keeps waits here, and is stored once no iteration can still read the
//! element that it replaces.

use crate::pool::helpers::Helpers;
use crate::source::Source;
use crate::source::column::store_column;
use crate::source::indexed::Indexed;
use crate::source::slice::SliceMut;
use crate::state::sinks::{Holding, Sinks};
use crate::tuning::LONGEST_STRIP;
use std::ops::Range;

pub struct Compacted<'t, T> {
    /// Only the first sink has the elements.
    target: Option<SliceMut<'t, T>>,
    /// The element of the first iteration, unless the stores could overtake the iterations.
    first: Option<usize>,
    /// The iterations before this have ended.
    ended: usize,
    /// What is to be stored, just before `end`.
    values: Vec<T>,
    end: usize,
}

// SAFETY: a shared reference reaches no element.
unsafe impl<T: Send> Sync for Compacted<'_, T> {}

/// The column and the sink of `target`. The first iteration has the element `first`, and would store at `kept`.
#[inline]
pub fn compacted<T>(
    target: Option<&mut [T]>,
    first: Option<usize>,
    kept: usize,
) -> (Indexed<SliceMut<'_, T>>, Compacted<'_, T>) {
    let first = first.filter(|&first| target.is_some() && kept <= first);
    let column = store_column(target);
    let target = Some(column.elements());
    (column, Compacted { target, first, ended: 0, values: Vec::new(), end: kept })
}

impl<T> Compacted<'_, T> {
    /// Stores at `index`, which follows that of the store before.
    #[inline(always)]
    pub fn store(&mut self, value: T, index: usize) {
        self.values.push(value);
        self.end = index + 1;
    }

    /// Stores `values` just before `end`, and leaves the list empty.
    #[inline(never)]
    fn flush(&self, values: &mut Vec<T>, end: usize) {
        let (Some(target), Some(first), false) = (self.target, self.first, values.is_empty()) else { return };
        assert!(
            (values.len()..=target.len().min(first + self.ended)).contains(&end),
            "a store stays behind the iterations"
        );
        // SAFETY: the iterations that have these elements have ended, and only the first sink stores.
        let elements = unsafe { &mut *target.part(end - values.len(), values.len()) };
        elements.iter_mut().zip(values.drain(..)).for_each(|(element, value)| *element = value);
    }

    fn flush_own(&mut self) {
        let mut values = std::mem::take(&mut self.values);
        self.flush(&mut values, self.end);
        self.values = values;
    }
}

impl<T> Sinks for Compacted<'_, T> {
    const BUFFERS: bool = true;

    fn cells(&self) -> Option<usize> {
        self.first.map(|_| 0)
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self { target: None, first: None, ended: iterations.end, values: Vec::with_capacity(iterations.len()), end: 0 }
    }

    #[inline(always)]
    fn at(&mut self, iteration: usize) {
        if self.target.is_some() && self.values.len() >= LONGEST_STRIP {
            self.ended = iteration;
            self.flush_own();
        }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        self.ended = later.ended;
        if self.target.is_some() {
            self.flush_own();
            self.flush(&mut later.values, later.end);
        } else if !later.values.is_empty() {
            self.values.append(&mut later.values);
            self.end = later.end;
        }
    }

    fn finish(&mut self) {
        self.ended = usize::MAX - self.first.unwrap_or(0);
        self.flush_own();
    }
}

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
use std::ops::Range;

pub struct Compacted<'t, T> {
    /// Only the first sink has the elements.
    target: Option<SliceMut<'t, T>>,
    /// The element of the first iteration, unless the stores could overtake the iterations.
    first: Option<usize>,
    /// The iterations before this have ended.
    ended: usize,
    /// What is to be stored. It has room for all the iterations that are running.
    values: Vec<T>,
    /// The element that the first sink stores next.
    kept: usize,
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
    (column, Compacted { target, first, ended: 0, values: Vec::new(), kept })
}

impl<T> Compacted<'_, T> {
    /// Stores at an index that follows that of the store before.
    #[inline(always)]
    pub fn store(&mut self, value: T, _index: usize) {
        // With no call that grows the list, the compiler keeps its fields in registers.
        assert!(self.values.len() < self.values.capacity(), "an iteration stores at most once");
        self.values.push(value);
    }

    /// Makes the stores that wait in this sink, if it is the first, and then those in `later`.
    #[inline(never)]
    fn flush(&mut self, later: &mut Vec<T>) {
        let (Some(target), Some(first)) = (self.target, self.first) else { return self.values.append(later) };
        for values in [&mut self.values, later] {
            let (start, len) = (self.kept, values.len());
            self.kept += len;
            assert!(
                len == 0 || self.kept <= target.len().min(first + self.ended),
                "a store stays behind the iterations"
            );
            if len > 0 {
                // SAFETY: the iterations that have these elements have ended, and only the first sink stores.
                let elements = unsafe { &mut *target.part(start, len) };
                elements.iter_mut().zip(values.drain(..)).for_each(|(element, value)| *element = value);
            }
        }
    }
}

impl<T> Sinks for Compacted<'_, T> {
    const BUFFERS: bool = true;

    fn cells(&self) -> Option<usize> {
        self.first.map(|_| 0)
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self { target: None, first: None, ended: iterations.end, values: Vec::with_capacity(iterations.len()), kept: 0 }
    }

    fn before(&mut self, iterations: Range<usize>) {
        if self.target.is_some() {
            self.ended = iterations.start;
            self.flush(&mut Vec::new());
        }
        self.values.reserve(iterations.len());
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        self.ended = later.ended;
        self.flush(&mut later.values);
    }

    fn finish(&mut self) {
        self.ended = usize::MAX - self.first.unwrap_or(0);
        self.flush(&mut Vec::new());
    }
}

//! `values[kept] = values[i]; kept += 1`: compaction in place.
//!
//! Each iteration has its own element as a column. What it keeps waits here, and is stored once no iteration can still read the
//! element that it replaces. A fork stores into its own elements itself, and leaves the rest to the first sink.

use crate::cpu::cold_path;
use crate::pool::helpers::Helpers;
use crate::source::Source;
use crate::source::column::store_column;
use crate::source::indexed::Indexed;
use crate::source::slice::SliceMut;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;

pub struct Compacted<'t, T> {
    target: SliceMut<'t, T>,
    /// The element of the first iteration, unless the stores could overtake the iterations.
    first: Option<usize>,
    /// The iterations of a fork, or `None` for the first sink.
    own: Option<Range<usize>>,
    /// What is to be stored from `start` on. It has room for all the iterations that are running.
    values: Vec<T>,
    start: usize,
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
    let target = column.elements();
    (column, Compacted { target, first, own: None, values: Vec::new(), start: kept })
}

impl<T> Compacted<'_, T> {
    /// Stores at `index`, which follows that of the store before.
    #[inline(always)]
    pub fn store(&mut self, value: T, index: usize) {
        if self.values.is_empty() {
            cold_path();
            self.start = index;
        }
        // With no call that grows the list, the compiler keeps its fields in registers.
        assert!(self.values.len() < self.values.capacity(), "an iteration stores at most once");
        self.values.push(value);
    }

    /// Makes the stores to the elements from `lowest` on.
    ///
    /// # Safety
    /// The iterations that have those elements have ended, up to `ended`. No other sink is storing to the same ones.
    #[inline(never)]
    unsafe fn flush(&mut self, lowest: usize, ended: usize) {
        let (Some(first), end) = (self.first, self.start + self.values.len()) else { return };
        let (start, skipped) = (self.start.max(lowest), lowest.saturating_sub(self.start));
        if start < end {
            assert!(end <= self.target.len().min(first.saturating_add(ended)), "a store stays behind the iterations");
            // SAFETY: the caller's.
            let elements = unsafe { &mut *self.target.part(start, end - start) };
            // The compiler has vectors for this, and none for a `drain`. The old elements are then dropped.
            elements.swap_with_slice(&mut self.values[skipped..]);
            self.values.truncate(skipped);
        }
    }
}

impl<T> Sinks for Compacted<'_, T> {
    const BUFFERS: bool = true;

    fn cells(&self) -> Option<usize> {
        self.first.map(|_| 0)
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self { own: Some(iterations), values: Vec::new(), ..*self }
    }

    fn before(&mut self, iterations: Range<usize>) {
        if self.own.is_none() {
            // SAFETY: the first sink runs iterations only when all earlier ones have ended.
            unsafe { self.flush(0, iterations.start) };
        }
        self.values.reserve(self.own.as_ref().unwrap_or(&iterations).end - iterations.start);
    }

    fn seal(&mut self) {
        let (Some(first), Some(Range { start, end })) = (self.first, self.own.clone()) else { return };
        // SAFETY: these are the fork's own iterations, and later ones store there only once it has been joined.
        unsafe { self.flush(first + start, end) };
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        let (Some(first), Some(Range { end, .. })) = (self.first, later.own.clone()) else { return };
        let lowest = self.own.as_ref().map_or(0, |own| first + own.start);
        // SAFETY: the iterations of both have ended, and no other sink stores to their elements until it is joined to these.
        unsafe {
            self.flush(lowest, end);
            later.flush(lowest, end);
        }
        self.own.iter_mut().for_each(|own| own.end = end);
        if self.values.is_empty() {
            self.start = later.start;
        }
        self.values.append(&mut later.values);
    }

    fn finish(&mut self) {
        // SAFETY: all iterations have ended.
        unsafe { self.flush(0, usize::MAX) };
    }
}

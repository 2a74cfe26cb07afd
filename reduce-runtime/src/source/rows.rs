//! `out[i * n + j] = …`: each iteration has a row of a flat slice to itself.
//!
//! If the rows overlap, the column is empty, and the plain loop runs.

use super::indexed::Indexed;
use super::reach::{Band, Reach};
use super::slice::SliceMut;
use super::{Lend, Peek, Source, View};
use std::ops::{Deref, DerefMut, Index, IndexMut, Range, RangeInclusive};

pub struct Rows<'a, T> {
    slice: SliceMut<'a, T>,
    start: usize,
    stride: isize,
    /// At most the magnitude of `stride`.
    width: usize,
    /// The rows that start inside the slice.
    count: usize,
}

impl<T> Copy for Rows<'_, T> {}
impl<T> Clone for Rows<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The rows of `target` for an index with this `reach`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rows<T>(target: Option<&mut [T]>, reach: Reach) -> Indexed<Rows<'_, T>> {
    let slice: SliceMut<'_, T> = SliceMut::new(target.unwrap_or_default());
    let apart = |Band { slope, low, high }: Band| {
        let start = usize::try_from(low).ok().filter(|&start| start < slice.len())?;
        let width = high.abs_diff(low) + 1;
        let room = if slope > 0 { slice.len() - 1 - start } else { start };
        (width <= slope.unsigned_abs()).then(|| Rows {
            slice,
            start,
            stride: slope,
            width,
            count: room / slope.unsigned_abs() + 1,
        })
    };
    Indexed(reach.0.and_then(apart).unwrap_or(Rows { slice, start: 0, stride: 1, width: 0, count: 0 }))
}

impl<T> Rows<'_, T> {
    /// # Safety
    /// `i` is below the count.
    #[inline(always)]
    unsafe fn row(self, i: usize) -> (*mut [T], usize) {
        let start = self.start.wrapping_add_signed((i as isize).wrapping_mul(self.stride));
        // SAFETY: the row starts inside the slice, and is cut off at its end.
        (unsafe { self.slice.part(start, self.width.min(self.slice.len() - start)) }, start)
    }
}

impl<'b, T> View<'b, Lend> for Rows<'_, T> {
    type Item = Row<&'b mut [T]>;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: the caller has sole use of row `i`, which overlaps no other.
        unsafe { Row { cells: &mut *self.row(i).0, start: self.row(i).1 } }
    }
}

impl<'b, T> View<'b, Peek> for Rows<'_, T> {
    type Item = Row<&'b [T]>;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: as for `Lend`.
        unsafe { Row { cells: &*self.row(i).0, start: self.row(i).1 } }
    }
}

// SAFETY: `rows` counts only those that start inside the slice, and has checked that they do not overlap.
unsafe impl<T> Source for Rows<'_, T> {
    const WRITES: bool = true;
    #[inline(always)]
    fn len(&self) -> usize {
        self.count
    }
}

/// A part of a slice, which is indexed as the whole would be.
pub struct Row<C> {
    pub(super) cells: C,
    pub(super) start: usize,
}

/// An index, or a range of them.
pub trait Shift: Sized {
    fn back(self, by: usize) -> Self;
}

impl Shift for usize {
    #[inline(always)]
    fn back(self, by: usize) -> usize {
        self.wrapping_sub(by)
    }
}

impl Shift for Range<usize> {
    #[inline(always)]
    fn back(self, by: usize) -> Self {
        self.start.back(by)..self.end.back(by)
    }
}

impl Shift for RangeInclusive<usize> {
    #[inline(always)]
    fn back(self, by: usize) -> Self {
        self.start().back(by)..=self.end().back(by)
    }
}

impl<C: Deref<Target: Index<I>>, I: Shift> Index<I> for Row<C> {
    type Output = <C::Target as Index<I>>::Output;
    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &Self::Output {
        &self.cells[index.back(self.start)]
    }
}

impl<C: DerefMut<Target: IndexMut<I>>, I: Shift> IndexMut<I> for Row<C> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        &mut self.cells[index.back(self.start)]
    }
}

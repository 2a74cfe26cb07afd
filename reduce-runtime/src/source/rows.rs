//! `out[i * n + j] = …`: each iteration has a row of a flat slice to itself.
//!
//! If the rows overlap, the column is empty, and the plain loop runs.

use super::indexed::Indexed;
use super::reach::{Band, Reach};
use super::slice::SliceMut;
use super::{Lend, Peek, Source, View};
use std::ops::{Deref, DerefMut, Index, IndexMut, Range, RangeInclusive};

/// Where the rows of a slice are.
///
/// # Safety
/// The rows below the count are inside the slice, and do not overlap.
pub unsafe trait Layout: Copy {
    fn count(self) -> usize;

    /// The start and the length of row `i`, which is below the count, in a slice of `len` elements.
    fn row(self, i: usize, len: usize) -> (usize, usize);
}

pub struct Rows<'a, T, L> {
    slice: SliceMut<'a, T>,
    layout: L,
}

impl<T, L: Copy> Copy for Rows<'_, T, L> {}
impl<T, L: Copy> Clone for Rows<'_, T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T, L: Layout> Rows<'a, T, L> {
    /// The rows of `target`, by the `layout` that its length has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn of(target: Option<&'a mut [T]>, layout: impl FnOnce(usize) -> L) -> Indexed<Self> {
        let slice = SliceMut::new(target.unwrap_or_default());
        Indexed(Self { slice, layout: layout(slice.len()) })
    }

    /// # Safety
    /// `i` is below the count.
    #[inline(always)]
    unsafe fn row(self, i: usize) -> (*mut [T], usize) {
        let (start, len) = self.layout.row(i, self.slice.len());
        // SAFETY: the layout has the row inside the slice.
        (unsafe { self.slice.part(start, len) }, start)
    }
}

impl<'b, T, L: Layout> View<'b, Lend> for Rows<'_, T, L> {
    type Item = Row<&'b mut [T]>;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: the caller has sole use of row `i`, which overlaps no other.
        unsafe { Row { cells: &mut *self.row(i).0, start: self.row(i).1 } }
    }
}

impl<'b, T, L: Layout> View<'b, Peek> for Rows<'_, T, L> {
    type Item = Row<&'b [T]>;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: as for `Lend`.
        unsafe { Row { cells: &*self.row(i).0, start: self.row(i).1 } }
    }
}

// SAFETY: the layout counts only rows that are inside the slice and do not overlap.
unsafe impl<T, L: Layout> Source for Rows<'_, T, L> {
    const WRITES: bool = true;
    #[inline(always)]
    fn len(&self) -> usize {
        self.layout.count()
    }
}

/// Rows of one width at equal distances.
#[derive(Clone, Copy)]
pub struct Strided {
    start: usize,
    stride: isize,
    /// At most the magnitude of `stride`.
    width: usize,
    /// The rows that start inside the slice.
    count: usize,
}

// SAFETY: `of` counts only those that start inside the slice and are no wider than their distance. Each is cut off at its end.
unsafe impl Layout for Strided {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn row(self, i: usize, len: usize) -> (usize, usize) {
        let start = self.start.wrapping_add_signed((i as isize).wrapping_mul(self.stride));
        (start, self.width.min(len - start))
    }
}

impl Strided {
    /// The rows of `band` that start below `len`, or none if they overlap.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of(band: Option<Band>, len: usize) -> Self {
        let apart = |Band { slope, low, high }: Band| {
            let start = usize::try_from(low).ok().filter(|&start| start < len)?;
            let (width, room) = (high.abs_diff(low) + 1, if slope > 0 { len - 1 - start } else { start });
            (width <= slope.unsigned_abs()).then(|| Self {
                start,
                stride: slope,
                width,
                count: room / slope.unsigned_abs() + 1,
            })
        };
        band.and_then(apart).unwrap_or(Self { start: 0, stride: 1, width: 0, count: 0 })
    }
}

/// The rows of `target` for an index with this `reach`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rows<T>(target: Option<&mut [T]>, reach: Reach) -> Indexed<Rows<'_, T, Strided>> {
    Rows::of(target, |len| Strided::of(reach.0, len))
}

/// Such rows whose distance and width the compiler knows, so that it can use vectors for `out[2 * i]` and `out[2 * i + 1]`.
#[derive(Clone, Copy)]
pub struct Groups<const STRIDE: isize, const WIDTH: usize>(Strided);

// SAFETY: `groups` keeps only the rows of a `Strided` that has this stride and this width, and that end inside the slice.
unsafe impl<const STRIDE: isize, const WIDTH: usize> Layout for Groups<STRIDE, WIDTH> {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count
    }

    #[inline(always)]
    fn row(self, i: usize, _: usize) -> (usize, usize) {
        (self.0.start.wrapping_add_signed((i as isize).wrapping_mul(STRIDE)), WIDTH)
    }
}

/// As [`rows`], with only those that are whole.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn groups<const STRIDE: isize, const WIDTH: usize, T>(
    target: Option<&mut [T]>,
    reach: Reach,
) -> Indexed<Rows<'_, T, Groups<STRIDE, WIDTH>>> {
    let band = reach.0.filter(|band| band.slope == STRIDE && band.high.abs_diff(band.low) == WIDTH - 1);
    Rows::of(target, |len| Groups(Strided::of(band, len.saturating_sub(WIDTH - 1))))
}

/// A part of a slice, which is indexed as the whole would be.
pub struct Row<C> {
    pub cells: C,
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

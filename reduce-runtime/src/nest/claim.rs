//! One thread's share of a table.
//!
//! Each element has an [`Owner`], which is one of its coordinates. A thread claims a span of those, and no two claims overlap. It
//! may then write what they own, and read that and what no iteration owns.

use super::division::Band;
use super::domain::Span;
use super::line::{Line, Owned, Seen, Walk, strayed};
use super::register::{Entry, Register};
use std::marker::PhantomData;

/// The coordinate that tells which iteration has an element to itself. It never falls as the last subscript rises.
pub trait Owner {
    fn of(at: &[isize]) -> isize;
}

/// A row, a column or a plane.
pub struct Along<const AXIS: usize>;
/// An element above the diagonal goes with its row, and so does its mirror image.
pub struct Lesser;
/// An element below the diagonal goes with its row, and so does its mirror image.
pub struct Greater;
/// All elements go together, so only one thread can have any.
pub struct Whole;

impl<const AXIS: usize> Owner for Along<AXIS> {
    #[inline(always)]
    fn of(at: &[isize]) -> isize {
        at[AXIS]
    }
}

impl Owner for Lesser {
    #[inline(always)]
    fn of(at: &[isize]) -> isize {
        at[0].min(at[1])
    }
}

impl Owner for Greater {
    #[inline(always)]
    fn of(at: &[isize]) -> isize {
        at[0].max(at[1])
    }
}

impl Owner for Whole {
    #[inline(always)]
    fn of(_: &[isize]) -> isize {
        0
    }
}

/// The iteration `i` owns the coordinates from `slope * i + offsets[0]` to `slope * i + offsets[1]`.
#[derive(Clone, Copy)]
pub struct Ownership {
    pub slope: isize,
    pub offsets: [isize; 2],
}

impl Ownership {
    pub(super) fn of(self, counters: Span) -> Span {
        let [a, b] = [counters.low, counters.high].map(|it| it.saturating_mul(self.slope));
        Span { low: a.min(b).saturating_add(self.offsets[0]), high: a.max(b).saturating_add(self.offsets[1]) }
    }
}

/// One thread's view of a table.
pub struct Claim<'c, T, O, const N: usize> {
    rows: &'c [*mut T],
    spans: [Span; N],
    /// The owners that this thread has.
    own: Span,
    /// Those that other threads may have.
    others: [Span; 2],
    _entry: Entry<'c>,
    owner: PhantomData<O>,
}

impl<'c, T, O, const N: usize> Claim<'c, T, O, N> {
    /// Takes the elements that the iterations of `band` own, and enters that among the `claims`.
    ///
    /// # Safety
    /// The other arguments are those of one table, and `O` and `ownership` are the same for all its claims.
    #[inline(always)]
    pub(super) unsafe fn new(
        rows: &'c [*mut T],
        spans: [Span; N],
        claims: &'c Register,
        ownership: Ownership,
        band: Band<'_>,
    ) -> Self {
        let (all, own) = (ownership.of(band.all), ownership.of(band.counters));
        let _entry = claims.enter(own, all);
        let others = [Span { high: own.low.saturating_sub(1), ..all }, Span { low: own.high.saturating_add(1), ..all }];
        Self { rows, spans, own, others, _entry, owner: PhantomData }
    }
}

impl<T, O: Owner, const N: usize> Claim<'_, T, O, N> {
    /// The element `first`, and the owners of a `walk` from there that stays in the box.
    #[inline(always)]
    fn locate(&self, first: [isize; N], walk: Walk) -> (*mut T, Span) {
        let (reach, mut row) = (walk.reach(first[N - 1]), 0usize);
        for (&at, span) in first.iter().zip(&self.spans).take(N - 1) {
            let (index, last) = (at.wrapping_sub(span.low) as usize, span.high.wrapping_sub(span.low) as usize);
            if index > last {
                strayed();
            }
            row = row.wrapping_mul(last.wrapping_add(1)).wrapping_add(index);
        }
        if !self.spans[N - 1].has(reach) {
            strayed();
        }
        let (mut low, mut high) = (first, first);
        (low[N - 1], high[N - 1]) = (reach.low, reach.high);
        // SAFETY: the element is in the box, each of whose rows is listed.
        let element = unsafe { self.rows.get_unchecked(row).offset(first[N - 1].wrapping_sub(self.spans[N - 1].low)) };
        (element, Span { low: O::of(&low), high: O::of(&high) })
    }

    /// A line of elements that this thread has.
    #[inline(always)]
    pub fn own_line(&self, first: [isize; N], walk: Walk) -> Line<'_, T, Owned> {
        let (first, owners) = self.locate(first, walk);
        if !self.own.has(owners) {
            strayed();
        }
        // SAFETY: the walk is in one row, and no other claim has its owners or may read what they own.
        unsafe { Line::new(first, walk) }
    }

    /// A line of elements that no other thread may have.
    #[inline(always)]
    pub fn line(&self, first: [isize; N], walk: Walk) -> Line<'_, T, Seen> {
        let (first, owners) = self.locate(first, walk);
        if self.others[0].meets(owners) || self.others[1].meets(owners) {
            strayed();
        }
        // SAFETY: the walk is in one row, and no other claim has its owners.
        unsafe { Line::new(first, walk) }
    }
}

//! A run of indices that one thread has to itself.

use super::adapters::Zip;
use super::indexed::{Every, Indexed};
use super::prefetch::Lead;
use super::slots::Fed;
use super::transposed::Transposed;
use super::{Item, Lend, Peek, Peeked, Source, View};
use std::marker::PhantomData;
use std::ops::Range;

/// The strips of a scan that run side by side. A CPU does not look far enough ahead to overlap them itself.
pub const JAMMED: usize = 4;

/// The strips of an exact scan that share vectors, and the iterations that each runs before its state is put back.
pub const VECTOR_STRIPS: usize = 8;
const RUN: usize = 8;

/// The sole use, for `'p`, of the indices `start..end`, which are all below the source's length.
pub struct Piece<'p, S> {
    source: S,
    start: usize,
    end: usize,
    loan: PhantomData<&'p mut ()>,
}

impl<'p, S: Source> Piece<'p, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(indexed: Indexed<S>) -> Self {
        Self { source: indexed.0, start: 0, end: indexed.0.len(), loan: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> usize {
        self.start
    }

    #[inline(always)]
    pub(crate) fn end(&self) -> usize {
        self.end
    }

    #[inline(always)]
    pub(crate) fn source_len(&self) -> usize {
        self.source.len()
    }

    /// Pairs each item with that of `other`, and gives up the indices that `other` lacks.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn zip<B: Source>(self, other: Indexed<B>) -> Piece<'p, Zip<S, B>> {
        let end = self.end.min(other.0.len());
        Piece { source: Zip(self.source, other.0), start: self.start.min(end), end, loan: PhantomData }
    }

    /// Splits off the indices below `at`.
    #[inline(always)]
    pub(crate) fn take_front(&mut self, at: usize) -> Self {
        let front = Self {
            end: if at < self.start {
                self.start
            } else if at < self.end {
                at
            } else {
                self.end
            },
            ..*self
        };
        self.start = front.end;
        front
    }

    /// Splits off one index for each of `slots`, which hold their items.
    #[inline(always)]
    pub(crate) fn fed<'q, T>(&mut self, slots: &'q mut [Option<T>]) -> Piece<'q, S>
    where
        S: Fed<T>,
        'p: 'q,
    {
        let mut front = self.take_front(self.start + slots.len());
        front.source.point(slots, front.start);
        front
    }

    /// The item at `i`, of which the iterator has given `drawn`.
    ///
    /// # Safety
    /// As for [`item`](Self::item).
    #[inline(always)]
    pub(crate) unsafe fn item_with<T>(&self, i: usize, drawn: T) -> Item<'_, S>
    where
        S: Fed<T>,
    {
        // SAFETY: the caller's.
        unsafe { self.source.complete(i, drawn) }
    }

    /// Lends all the indices.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Piece<'_, S> {
        Piece { loan: PhantomData, ..*self }
    }

    /// The indices in `range`, for one of several threads or batches.
    ///
    /// # Safety
    /// No other use of an index in `range` overlaps with the result's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn alias(&self, range: &Range<usize>) -> Self {
        assert!(self.start <= range.start && range.start <= range.end && range.end <= self.end);
        Piece { source: self.source, start: range.start, end: range.end, loan: PhantomData }
    }

    /// Takes the first item, under the mode `M`.
    #[inline(always)]
    pub(crate) fn pop<M>(&mut self) -> <S as View<'_, M>>::Item
    where
        S: for<'b> View<'b, M>,
    {
        let i = self.start;
        assert!(i < self.end);
        self.start = i.wrapping_add(1);
        // SAFETY: the index was ours, and is given away once.
        unsafe { <S as View<'_, M>>::get(&self.source, i) }
    }

    /// The item at `i`, for a loop that counts for itself.
    ///
    /// # Safety
    /// The index is one of this piece's, and is not asked for again.
    #[inline(always)]
    pub(crate) unsafe fn item<M>(&self, i: usize) -> <S as View<'_, M>>::Item
    where
        S: for<'b> View<'b, M>,
    {
        // SAFETY: the caller's.
        unsafe { <S as View<'_, M>>::get(&self.source, i) }
    }

    /// Lends all the indices, for items that are only read.
    #[inline(always)]
    pub(crate) fn repeatable(&mut self) -> Repeatable<'_, S> {
        Repeatable(self.source, PhantomData)
    }

    /// Calls `visit` with each index and item.
    pub(crate) fn each(mut self, mut visit: impl FnMut(usize, Item<'_, S>)) {
        while self.start < self.end {
            visit(self.start, self.pop::<Lend>());
        }
    }

    #[inline(always)]
    pub(crate) fn spacing(&self) -> usize {
        self.source.spacing()
    }

    /// Hints that a loop has come to the next `N` items.
    #[inline(always)]
    pub(crate) fn prefetch<const N: usize>(&self, lead: Lead) {
        self.source.prefetch::<N>(self.start, lead);
    }

    /// If `N` indices are left, takes them and calls `visit` with each offset, index and item.
    #[inline(always)]
    pub(crate) fn round<const N: usize>(&mut self, mut visit: impl FnMut(usize, usize, Item<'_, S>)) -> bool {
        if self.end - self.start < N {
            return false;
        }
        let base = self.start;
        self.start += N;
        let mut offset = 0;
        while offset < N {
            // SAFETY: as in `pop`.
            visit(offset, base + offset, unsafe { <S as View<'_, Lend>>::get(&self.source, base + offset) });
            offset += 1;
        }
        true
    }

    /// If four strips are left, takes them and runs them side by side. `visit` gets the number of each item's
    /// strip, which the compiler knows, and its offset there.
    #[inline(always)]
    pub(crate) fn jammed<M>(
        &mut self,
        strip: usize,
        prefetches: bool,
        mut visit: impl FnMut(usize, usize, <S as View<'_, M>>::Item),
    ) -> bool
    where
        S: for<'b> View<'b, M>,
    {
        if (self.end - self.start) / JAMMED < strip {
            return false;
        }
        let base = self.start;
        self.start += JAMMED * strip;
        for offset in 0..strip {
            if prefetches {
                self.source.prefetch::<1>(base.wrapping_add(JAMMED * (2 * strip + offset)), Lead::NONE);
            }
            // SAFETY: as in `pop`.
            let item = |number: usize| unsafe { <S as View<'_, M>>::get(&self.source, base + number * strip + offset) };
            visit(0, offset, item(0));
            visit(1, offset, item(1));
            visit(2, offset, item(2));
            visit(3, offset, item(3));
        }
        true
    }

    /// As `jammed`, with a state for each strip, which `open` reads. The innermost loop is over the strips, so the
    /// compiler can give each an element of a vector. `strip` must be a multiple of [`RUN`].
    #[inline(always)]
    pub(crate) fn outer_vectorized<M, T: Copy>(
        &mut self,
        strip: usize,
        states: &mut [T; VECTOR_STRIPS],
        open: impl Fn(&T) -> T,
        mut visit: impl FnMut(&mut T, <S as View<'_, M>>::Item),
    ) -> bool
    where
        S: for<'b> View<'b, M>,
    {
        if (self.end - self.start) / VECTOR_STRIPS < strip {
            return false;
        }
        let base = self.start;
        self.start += VECTOR_STRIPS * strip;
        let mut stored = Transposed::new(states);
        let source = self.source;
        for run in 0..strip / RUN {
            stored.update(
                #[inline(always)]
                |number, state| {
                    let (mut state, first) = (open(&state), base + number * strip + run * RUN);
                    // A loop would be unrolled too late for the one around it to get vectors.
                    macro_rules! run {
                        ($($offset:literal)*) => {$(
                            // SAFETY: as in `pop`.
                            visit(&mut state, unsafe { <S as View<'_, M>>::get(&source, first + $offset) });
                        )*};
                    }
                    run!(0 1 2 3 4 5 6 7);
                    state
                },
            );
        }
        stored.copy_to(states);
        true
    }

    /// The items, as an iterator.
    pub(crate) fn every(self) -> Every<'p, S>
    where
        S: 'p,
    {
        // SAFETY: the indices are ours for `'p`, and the piece is used up.
        unsafe { Every::part(self.source, self.range()) }
    }

    /// The item at `i`, to read.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn peek(self, i: usize) -> Peeked<'p, S>
    where
        S: 'p,
    {
        assert!(self.range().contains(&i));
        // SAFETY: the index is ours for `'p`, and the piece is used up.
        unsafe { <S as View<'p, Peek>>::get(&self.source, i) }
    }
}

/// The items of a piece, each of which may be read any number of times.
#[derive(Clone, Copy)]
pub struct Repeatable<'p, S>(S, PhantomData<&'p ()>);

impl<S: Source> Repeatable<'_, S> {
    /// # Safety
    /// The index is one of the piece's.
    #[inline(always)]
    pub(crate) unsafe fn peek(&self, i: usize) -> Peeked<'_, S> {
        // SAFETY: the caller's.
        unsafe { <S as View<'_, Peek>>::get(&self.0, i) }
    }
}

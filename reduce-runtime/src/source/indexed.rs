//! A source whose item `i` of `n` can be had directly, and its adapters.

use super::adapters::{Cloned, StepBy, Window, Zip};
use super::range::Counting;
use super::stream::Stream;
use super::{Item, Lend, Source, View};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

/// A source, and the sole use of all its indices. The methods are those of `Iterator`.
pub struct Indexed<S>(pub(super) S);

impl<S: Source> Indexed<S> {
    /// The source, for an adapter that needs its true length.
    #[inline(always)]
    pub(super) fn whole(self) -> S {
        assert!(!self.0.is_cut(), "parallel_reduce: this range has more than usize::MAX items");
        self.0
    }

    /// The source, for an adapter that passes over `count` items at a time. A length that was cut
    /// short does no harm if too many items are left for any loop to reach the last.
    #[inline(always)]
    fn long(self, count: usize) -> S {
        if usize::BITS >= 64 && count <= 1 << 12 { self.0 } else { self.whole() }
    }

    #[inline(always)]
    pub fn zip<'s, B: Partner<'s, S>>(self, other: B) -> B::Zipped {
        other.after(self)
    }

    #[inline(always)]
    pub fn enumerate(self) -> Indexed<Zip<Counting<usize>, S>> {
        Indexed(Zip(Counting::closed(0..=usize::MAX), self.0))
    }

    #[inline(always)]
    pub fn copied(self) -> Indexed<Cloned<S>> {
        Indexed(Cloned(self.0))
    }

    #[inline(always)]
    pub fn cloned(self) -> Indexed<Cloned<S>> {
        self.copied()
    }

    #[inline(always)]
    pub fn rev(self) -> Indexed<Window<S, true>> {
        let source: S = self.whole();
        Indexed(Window::backwards(source, source.len().wrapping_sub(1)))
    }

    #[inline(always)]
    pub fn skip(self, count: usize) -> Indexed<Window<S, false>> {
        Indexed(Window::forwards(self.long(count), count, usize::MAX))
    }

    #[inline(always)]
    pub fn take(self, count: usize) -> Indexed<Window<S, false>> {
        Indexed(Window::forwards(self.0, 0, count))
    }

    #[inline(always)]
    #[track_caller]
    pub fn step_by(self, step: usize) -> Indexed<StepBy<S>> {
        Indexed(StepBy(self.long(step), NonZeroUsize::new(step).expect("assertion failed: step != 0")))
    }
}

/// What can be zipped onto the source `S`. With a plain iterator, the result is one too.
pub trait Partner<'s, S> {
    type Zipped;
    fn after(self, left: Indexed<S>) -> Self::Zipped;
}

impl<S, B> Partner<'_, S> for Indexed<B> {
    type Zipped = Indexed<Zip<S, B>>;
    #[inline(always)]
    fn after(self, left: Indexed<S>) -> Self::Zipped {
        Indexed(Zip(left.0, self.0))
    }
}

impl<'s, S: Source + 's, I: Iterator> Partner<'s, S> for Stream<I> {
    type Zipped = Stream<std::iter::Zip<Every<'s, S>, I>>;
    #[inline(always)]
    fn after(self, left: Indexed<S>) -> Self::Zipped {
        Stream(Every::of(left).zip(self.0))
    }
}

/// A source as a plain iterator.
pub struct Every<'s, S> {
    source: S,
    left: Range<usize>,
    lifetime: PhantomData<&'s ()>,
}

impl<'s, S: Source + 's> Every<'s, S> {
    #[inline(always)]
    pub(super) fn of(indexed: Indexed<S>) -> Self {
        Self::part(indexed.0, 0..indexed.0.len())
    }

    /// The indices `left` must be in range, and the caller's alone for `'s`.
    #[inline(always)]
    pub(super) fn part(source: S, left: Range<usize>) -> Self {
        Self { source, left, lifetime: PhantomData }
    }

    #[inline(always)]
    fn take_out(&mut self, choose: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<Item<'s, S>> {
        // SAFETY: each caller takes an index out of `left`, so it is in range and is given away once.
        choose(&mut self.left).map(|i: usize| unsafe { <S as View<'s, Lend>>::get(&self.source, i) })
    }
}

impl<'s, S: Source + 's> Iterator for Every<'s, S> {
    type Item = Item<'s, S>;
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.take_out(Range::next)
    }
    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<'s, S: Source + 's> DoubleEndedIterator for Every<'s, S> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.take_out(Range::next_back)
    }
}

impl<'s, S: Source + 's> ExactSizeIterator for Every<'s, S> {}

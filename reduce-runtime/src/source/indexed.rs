//! A source whose item `i` of `n` can be had directly, and its adapters.

use super::adapters::{Cloned, StepBy, Window, Zip};
use super::range::Endless;
use super::stream::Stream;
use super::{Beyond, Item, Lend, Source, View};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

/// A source, and the sole use of all its indices. The methods are those of `Iterator`.
pub struct Indexed<S>(pub(super) S);

impl<S: Source> Indexed<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zip<'s, B: Partner<'s, S>>(self, other: B) -> B::Zipped {
        other.after(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enumerate(self) -> Indexed<Zip<Endless<usize>, S>> {
        Indexed(Zip(Endless::new(0, false), self.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn copied(self) -> Indexed<Cloned<S>> {
        Indexed(Cloned(self.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cloned(self) -> Indexed<Cloned<S>> {
        self.copied()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rev(self) -> Indexed<Window<S, true>> {
        Indexed(Window::rev(self.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn skip(self, count: usize) -> Indexed<Window<S, false>> {
        Indexed(Window::skip(self.0, count))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(self, count: usize) -> Indexed<Window<S, false>> {
        Indexed(Window::take(self.0, count))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn step_by(self, step: usize) -> Indexed<StepBy<S>> {
        Indexed(StepBy(self.0, NonZeroUsize::new(step).expect("assertion failed: step != 0")))
    }
}

/// What can be zipped onto the source `S`. With a plain iterator, the result is one too.
pub trait Partner<'s, S> {
    type Zipped;
    fn after(self, left: Indexed<S>) -> Self::Zipped;
}

impl<S, B> Partner<'_, S> for Indexed<B> {
    type Zipped = Indexed<Zip<S, B>>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after(self, left: Indexed<S>) -> Self::Zipped {
        Indexed(Zip(left.0, self.0))
    }
}

impl<'s, S: Source + 's, I: Iterator> Partner<'s, S> for Stream<I> {
    type Zipped = Stream<std::iter::Zip<Every<'s, S>, I>>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after(self, left: Indexed<S>) -> Self::Zipped {
        Stream(Every::of(left).zip(self.0))
    }
}

/// A source as a plain iterator.
pub struct Every<'s, S> {
    source: S,
    left: Range<usize>,
    /// `None` if this is only a part of the source.
    beyond: Option<Beyond>,
    lifetime: PhantomData<&'s ()>,
}

impl<'s, S: Source + 's> Every<'s, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn of(indexed: Indexed<S>) -> Self {
        Self { source: indexed.0, left: 0..indexed.0.len(), beyond: Some(Beyond { taken: 0 }), lifetime: PhantomData }
    }

    /// # Safety
    /// The indices `left` must be in range, and the caller's alone for `'s`.
    #[inline(always)]
    pub(super) unsafe fn part(source: S, left: Range<usize>) -> Self {
        Self { source, left, beyond: None, lifetime: PhantomData }
    }

    #[inline(always)]
    fn take_out(&mut self, choose: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<Item<'s, S>> {
        // SAFETY: each caller takes an index out of `left`, so it is in range and is given away once.
        choose(&mut self.left).map(|i| unsafe { <S as View<'s, Lend>>::get(&self.source, i) })
    }
}

impl<'s, S: Source + 's> Iterator for Every<'s, S> {
    type Item = Item<'s, S>;
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: this iterator was given all the indices if it has a `beyond`.
        self.take_out(Range::next).or_else(|| unsafe { self.beyond.as_mut()?.next(&self.source) })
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

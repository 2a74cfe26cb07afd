//! The iterator of the user's own loop.
//!
//! An expansion keeps that loop as it was written, and feeds it from [`Items`]. The iterator pauses
//! where the executor should take over, and resumes with whatever the executor left: nothing, or
//! the iteration that exits, the first index out of range, a stretch that must be redone.

use super::adapters::Window;
use super::indexed::Indexed;
use super::piece::Piece;
use super::{Beyond, Item, Lend, Source, View};
use std::marker::PhantomData;

pub struct Items<'s, S> {
    source: S,
    /// Indices from here on have not been yielded, and belong to this iterator.
    pub(crate) behind: usize,
    pause: usize,
    /// Whether the loop asked for an item at `pause`, and so did not leave by `break`.
    reached: bool,
    pub(crate) is_in_order: bool,
    beyond: Beyond,
    /// No inner loop has more iterations.
    pub(crate) longest_inner: usize,
    lifetime: PhantomData<&'s ()>,
}

/// What `collect` or `unzip` fills. A `Vec` has two ways to be extended, which would hide the type of its items.
pub trait Collected<T>: Extend<T> {
    /// Makes room for so many more `items`.
    fn make_room(&mut self, items: usize);
}

impl<T> Collected<T> for Vec<T> {
    #[inline]
    fn make_room(&mut self, items: usize) {
        self.reserve(items);
    }
}

impl<A, B, X, Y> Collected<(A, B)> for (Vec<X>, Vec<Y>)
where
    Self: Extend<(A, B)>,
{
    #[inline]
    fn make_room(&mut self, items: usize) {
        self.0.reserve(items);
        self.1.reserve(items);
    }
}

/// How far the executor got.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The iterations that it finished.
    pub(crate) done: usize,
    /// The iterations that the plain loop should run before the executor is asked again.
    pub(crate) plain: usize,
    /// Whether it has been settled that the scatter targets get the remaining updates in iteration order.
    pub(crate) is_in_order: bool,
    /// Whether the executor has run iterations in vain, as their result could not be trusted.
    pub(crate) is_redone: bool,
}

impl Progress {
    /// The executor has run `done` iterations after the first `behind`. If any are left, the plain loop takes the next, which
    /// usually exits. If it does not, the executor is asked again after a stretch that grows, so that vain attempts stay few.
    #[inline]
    pub(crate) fn after(behind: usize, done: usize) -> Self {
        Self { done, plain: 1 + (behind + done) / 4, is_in_order: false, is_redone: false }
    }

    /// Keeps the plain loop to the `left` iterations of a head, of which the executor was given `len`.
    pub(crate) fn end_head(&mut self, len: usize, left: usize) {
        self.plain = if self.done == len { 0 } else { self.plain.min(left - self.done) };
    }

    /// Leaves the next `iterations` to the plain loop.
    #[inline]
    pub(crate) fn plain(iterations: usize) -> Self {
        Self { done: 0, plain: iterations, is_in_order: false, is_redone: false }
    }
}

impl<S: Source> Indexed<S> {
    /// Starts the loop, which pauses after its `head`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn items<'s>(self, head: usize) -> Items<'s, S> {
        let (source, len) = (self.0, self.0.len());
        Items {
            source,
            behind: 0,
            pause: if head < len { head } else { len },
            reached: false,
            is_in_order: false,
            beyond: Beyond { taken: 0 },
            longest_inner: usize::MAX,
            lifetime: PhantomData,
        }
    }
}

impl<S: Source> Items<'_, S> {
    /// Whether the user's loop is to run every item.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_whole(&self) -> bool {
        self.behind == 0 && self.pause == self.source.len()
    }

    /// The same after a pause, for a loop that would start its source again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn may_restart(&self) -> bool {
        self.is_whole()
    }

    /// Whether the loop has stopped only because the executor should take over.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_paused(&self) -> bool {
        self.reached && self.behind < self.source.len()
    }

    /// The [`position`](Source::position) of the first item, and the number of items.
    #[cfg(feature = "mpi")]
    pub(crate) fn span(&self) -> [u64; 2] {
        [self.source.position(0), self.source.len() as u64]
    }

    /// Lends the items that are left, numbered from zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rest(&mut self) -> Piece<'_, Window<S, false>> {
        Piece::new(Indexed(Window::forwards(self.source, self.behind)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn resume(&mut self, progress: Progress) {
        // The compiler can follow this branch straight to the end of the loop, which a short inner one would feel.
        if progress.done >= self.source.len() - self.behind {
            (self.behind, self.pause) = (self.source.len(), self.source.len());
            return;
        }
        self.behind += progress.done;
        self.pause = self.behind.saturating_add(progress.plain).min(self.source.len());
        self.reached = false;
        self.is_in_order |= progress.is_in_order;
    }
}

impl<'s, S: Source + 's> Items<'s, S> {
    /// The items up to the pause, as an iterator whose length `Vec::extend` trusts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn until_pause(&mut self) -> impl Iterator<Item = Item<'s, S>> {
        let (source, start) = (self.source, std::mem::replace(&mut self.behind, self.pause));
        self.reached = true;
        // SAFETY: as in `next`.
        (start..self.pause).map(move |i| unsafe { <S as View<'s, Lend>>::get(&source, i) })
    }

    #[inline(always)]
    pub fn fold_to_pause<A>(&mut self, start: A, each: impl FnMut(A, Item<'s, S>) -> A) -> A {
        self.fold(start, each)
    }

    /// Appends what `make` makes of the items up to the pause.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extend_to_pause<T>(&mut self, list: &mut impl Collected<T>, mut make: impl FnMut(Item<'s, S>) -> T) {
        // A list that grew after the pause would be copied.
        if self.pause < self.source.len() {
            list.make_room(self.source.len() - self.behind);
        }
        list.extend(self.until_pause().map(&mut make));
        // A range may have more in store than its length tells.
        if const { usize::BITS < 64 } || const { S::IS_OPEN } && self.source.ends_in_overflow() {
            list.extend(self.map(make));
        }
    }

    /// The same, where it makes any number of each.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn flatten_to_pause<M: IntoIterator>(
        &mut self,
        list: &mut Vec<M::Item>,
        mut make: impl FnMut(Item<'s, S>) -> M,
    ) {
        list.extend(self.until_pause().flat_map(&mut make));
        if const { usize::BITS < 64 } || const { S::IS_OPEN } && self.source.ends_in_overflow() {
            list.extend(self.flat_map(make));
        }
    }
}

impl<'s, S: Source + 's> Iterator for Items<'s, S> {
    type Item = Item<'s, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'s, S>> {
        if self.behind >= self.pause {
            self.reached = true;
            if const { usize::BITS < 64 } && self.behind == self.source.len() {
                // SAFETY: no piece is ever lent an index from the length on.
                return unsafe { self.beyond.next(&self.source) };
            } else if const { S::IS_OPEN } && self.behind == self.source.len() && self.source.ends_in_overflow() {
                crate::algebra::monoid::overflow();
            }
            return None;
        }
        // Knowing this, the compiler drops the bounds check of
        // `a[i]` in a loop over `0..a.len()`, as it does in the plain one.
        if self.behind >= self.source.len() {
            // SAFETY: `pause` never exceeds the length.
            unsafe { std::hint::unreachable_unchecked() }
        }
        self.behind += 1;
        // SAFETY: the index is in range. `behind` only grows, so the index is given away once,
        // and any piece that had it on loan borrowed `self` and is gone.
        Some(unsafe { <S as View<'s, Lend>>::get(&self.source, self.behind - 1) })
    }
}

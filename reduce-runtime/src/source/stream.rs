//! A plain iterator. It is drawn in order, and only on the calling thread.

use super::Source;
use super::indexed::{Every, Indexed};
use super::items::Collected;
use super::items::Progress;
use super::piece::Piece;
use super::slots::Slots;
use crate::cpu::cold_path;
use std::iter;
use std::mem::ManuallyDrop;

/// The methods are those of `Iterator`.
pub struct Stream<I>(pub(crate) I);

/// Either kind of source, as a plain iterator.
pub trait IntoPlain<'s> {
    type Plain: Iterator;
    fn into_plain(self) -> Self::Plain;
}

impl<I: Iterator> IntoPlain<'_> for Stream<I> {
    type Plain = I;
    #[inline(always)]
    fn into_plain(self) -> I {
        self.0
    }
}

impl<'s, S: Source + 's> IntoPlain<'s> for Indexed<S> {
    type Plain = Every<'s, S>;
    #[inline(always)]
    fn into_plain(self) -> Every<'s, S> {
        Every::of(self)
    }
}

macro_rules! adapters {
    ($($name:ident [$($generics:tt)*] ($($count:ident)?) -> $adapter:ident [$($bound:tt)*];)*) => {$(
        #[inline(always)]
        pub fn $name<$($generics)*>(self, $($count: usize)?) -> Stream<iter::$adapter<I>> where $($bound)* {
            Stream(self.0.$name($($count)?))
        }
    )*};
}

impl<I: Iterator> Stream<I> {
    adapters! {
        enumerate [] () -> Enumerate [];
        copied ['a, T: Copy + 'a] () -> Copied [I: Iterator<Item = &'a T>];
        cloned ['a, T: Clone + 'a] () -> Cloned [I: Iterator<Item = &'a T>];
        rev [] () -> Rev [I: DoubleEndedIterator];
        skip [] (count) -> Skip [];
        take [] (count) -> Take [];
        step_by [] (step) -> StepBy [];
    }

    #[inline(always)]
    pub fn zip<'s, B: IntoPlain<'s>>(self, other: B) -> Stream<iter::Zip<I, B::Plain>> {
        Stream(self.0.zip(other.into_plain()))
    }

    /// Starts the loop. It pauses at once, unless `is_plain` holds for the most items that there can be.
    #[inline(always)]
    pub(crate) fn items(self, is_plain: impl FnOnce(usize) -> bool) -> Drawn<I> {
        let state = if is_plain(self.0.size_hint().1.unwrap_or(usize::MAX)) { State::Free } else { State::Counting(0) };
        Drawn { iterator: self.0, first: None, state }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Every item that is left is in the iterator, and goes to the user's loop.
    Free,
    /// This many more items go to the user's loop.
    Counting(usize),
    /// The user's loop has asked for one more than that.
    Paused,
    /// The iterator has returned `None`, and must not be asked again.
    Ended,
}

/// A borrowed value that is in a local for a while, where LLVM can keep it in registers.
struct Moved<'h, T> {
    value: ManuallyDrop<T>,
    home: &'h mut T,
}

impl<'h, T> Moved<'h, T> {
    #[inline(always)]
    fn out_of(home: &'h mut T) -> Self {
        // SAFETY: nothing uses the original until `drop` has overwritten it. The one caller lets that run.
        Self { value: ManuallyDrop::new(unsafe { std::ptr::read(home) }), home }
    }
}

impl<T> Drop for Moved<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the value is taken once, and the bytes that it overwrites own nothing.
        unsafe { std::ptr::write(self.home, ManuallyDrop::take(&mut self.value)) };
    }
}

/// The iterator of the user's own loop, as [`Items`](super::items::Items) is for other sources.
pub struct Drawn<I: Iterator> {
    pub(crate) iterator: I,
    /// The next item, if it has been looked at.
    pub(crate) first: Option<I::Item>,
    state: State,
}

impl<I: Iterator> Drawn<I> {
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.state == State::Free
    }

    /// Some items may be gone by the time that the rest is whole.
    #[inline(always)]
    pub fn may_restart(&self) -> bool {
        false
    }

    #[inline(always)]
    pub fn is_paused(&self) -> bool {
        self.state == State::Paused
    }

    /// What `look` makes of the next item.
    #[inline(always)]
    pub fn first<R>(&mut self, look: impl FnOnce(&I::Item) -> R) -> Option<R> {
        self.first = self.draw();
        self.first.as_ref().map(look)
    }

    /// Gives a replay its types.
    pub fn peek_at(&mut self, _: usize) -> I::Item {
        unreachable!("an item of a plain iterator is never run again")
    }

    /// The next item, whatever the pause.
    #[inline(always)]
    pub(crate) fn draw(&mut self) -> Option<I::Item> {
        if self.state == State::Ended {
            return None;
        }
        let item = self.first.take().or_else(|| self.iterator.next());
        if item.is_none() {
            self.state = State::Ended;
        }
        item
    }

    /// Gives `take` the next `most` items, and returns how many there were.
    #[inline(always)]
    pub(crate) fn draw_many(&mut self, most: usize, mut take: impl FnMut(usize, I::Item)) -> usize {
        if self.state == State::Ended || most == 0 {
            return 0;
        }
        let mut count = 0;
        if let Some(item) = self.first.take() {
            take(0, item);
            count = 1;
        }
        // The iterator's own `try_fold` may not be inlined, and all that `take` changes would then be in memory.
        let mut iterator = Moved::out_of(&mut self.iterator);
        while count < most {
            let Some(item) = iterator.value.next() else {
                self.state = State::Ended;
                break;
            };
            take(count, item);
            count += 1;
        }
        count
    }

    /// Indices for all the items that may be left.
    #[inline(always)]
    pub(crate) fn indices<'p>() -> Piece<'p, Slots<I::Item>> {
        Piece::new(Indexed(Slots::NONE))
    }

    #[inline(always)]
    pub fn resume(&mut self, progress: Progress) {
        self.state = match (self.state, progress.plain) {
            (State::Ended, _) => State::Ended,
            (_, usize::MAX) if self.first.is_none() => State::Free,
            (_, plain) => State::Counting(plain),
        };
    }

    /// Folds the items up to the pause, as fast as the iterator's own `fold` would.
    #[inline(always)]
    pub fn fold_to_pause<A>(&mut self, start: A, each: impl FnMut(A, I::Item) -> A) -> A {
        if self.state == State::Free { self.iterator.by_ref().fold(start, each) } else { self.fold(start, each) }
    }

    /// Appends what `make` makes of the items up to the pause.
    #[inline(always)]
    pub fn extend_to_pause<T>(&mut self, list: &mut impl Collected<T>, make: impl FnMut(I::Item) -> T) {
        if self.state == State::Free {
            list.extend(self.iterator.by_ref().map(make))
        } else {
            list.extend(self.map(make))
        }
    }

    /// The same, where it makes any number of each.
    #[inline]
    pub fn flatten_to_pause<M: IntoIterator>(&mut self, list: &mut Vec<M::Item>, make: impl FnMut(I::Item) -> M) {
        if self.state == State::Free {
            list.extend(self.iterator.by_ref().flat_map(make))
        } else {
            list.extend(self.flat_map(make))
        }
    }
}

impl<I: Iterator> Iterator for Drawn<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        if self.state == State::Free {
            return self.iterator.next();
        }
        cold_path();
        self.state = match self.state {
            State::Counting(0) => State::Paused,
            State::Counting(usize::MAX) => State::Free,
            State::Counting(left) => State::Counting(left - 1),
            _ => return None,
        };
        if self.is_paused() { None } else { self.draw() }
    }
}

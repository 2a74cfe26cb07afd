//! From the user's expression to a source.

use super::Source;
use super::adapters::{Cloned, StepBy, Window, Zip};
use super::range::{Counting, Endless, Integer};
use super::slice::SliceMut;
use std::num::NonZeroUsize;
use std::ops::{Range, RangeFrom, RangeInclusive};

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
    pub fn zip<B: Source>(self, other: Indexed<B>) -> Indexed<Zip<S, B>> {
        Indexed(Zip(self.0, other.0))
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

/// Holds a collection that the loop consumes, while the source points into it.
pub struct Keep<C>(Option<C>);

impl<C> Keep<C> {
    pub const EMPTY: Self = Self(None);
}

#[diagnostic::on_unimplemented(
    message = "a loop over `{Self}` cannot be split among threads",
    label = "this has no item `i` of `n`",
    note = "a source is a range of integers, a slice, a `Vec` or an array; items that are not `Copy` must be borrowed",
    note = "collect the items into a `Vec` first, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait IntoSource<'k> {
    type Kept;
    type Source: Source;
    fn into_source(self, keep: &'k mut Keep<Self::Kept>) -> Indexed<Self::Source>;
}

/// The source of `for _ in items`.
#[inline(always)]
pub fn source<'k, I: IntoSource<'k>>(items: I, keep: &'k mut Keep<I::Kept>) -> Indexed<I::Source> {
    items.into_source(keep)
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $from:ty => $source:ty, $make:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoSource<'_> for $from {
            type Kept = ();
            type Source = $source;
            #[inline(always)]
            fn into_source(self, _: &mut Keep<()>) -> Indexed<$source> {
                Indexed($make(self))
            }
        }
    )*};
}
borrowed! {
    [T: Integer] Range<T> => Counting<T>, Counting::half_open;
    [T: Integer] RangeInclusive<T> => Counting<T>, Counting::closed;
    [T: Integer] RangeFrom<T> => Endless<T>, |range: Self| Endless(range.start);
    ['a, T] &'a [T] => &'a [T], std::convert::identity;
    ['a, T] &'a Vec<T> => &'a [T], Vec::as_slice;
    ['a, T] &'a Box<[T]> => &'a [T], Box::as_ref;
    ['a, T, const N: usize] &'a [T; N] => &'a [T], <[T; N]>::as_slice;
    ['a, T] std::slice::Iter<'a, T> => &'a [T], |items: Self| items.as_slice();
    ['a, T] &'a mut [T] => SliceMut<'a, T>, SliceMut::new;
    ['a, T] &'a mut Vec<T> => SliceMut<'a, T>, |items: Self| SliceMut::new(items);
    ['a, T] &'a mut Box<[T]> => SliceMut<'a, T>, |items: Self| SliceMut::new(items);
    ['a, T, const N: usize] &'a mut [T; N] => SliceMut<'a, T>, |items: Self| SliceMut::new(items);
    ['a, T] std::slice::IterMut<'a, T> => SliceMut<'a, T>, |items: Self| SliceMut::new(items.into_slice());
}

macro_rules! owned {
    ($([$($generics:tt)*] $from:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'k, T: Copy + 'k, $($generics)*> IntoSource<'k> for $from {
            type Kept = Self;
            type Source = Cloned<&'k [T]>;
            #[inline(always)]
            fn into_source(self, keep: &'k mut Keep<Self>) -> Indexed<Self::Source> {
                let kept: &'k Self = keep.0.insert(self);
                Indexed(Cloned(kept.as_slice()))
            }
        }
    )*};
}
owned! {
    [] Vec<T>;
    [] std::vec::IntoIter<T>;
    [const N: usize] [T; N];
    [const N: usize] std::array::IntoIter<T, N>;
}

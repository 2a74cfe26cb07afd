//! From the user's expression to a source, by its type. What has no item `i` of `n` is a plain iterator.

use super::Source;
use super::adapters::Cloned;
use super::indexed::Indexed;
use super::range::{Counting, Endless, Integer};
use super::slice::SliceMut;
use super::stream::Stream;
use std::ops::{Deref, DerefMut, Range, RangeFrom, RangeInclusive};

/// Holds a collection that the loop consumes, while the source points into it.
pub struct Keep<C> {
    pub(super) kept: Option<C>,
    /// Whether the user's crate checks for overflow, as an open range then does.
    checks_overflow: bool,
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn keep<C>(checks_overflow: bool) -> Keep<C> {
    Keep { kept: None, checks_overflow }
}

pub trait IntoSource<'k> {
    type Kept;
    type Source: Source;
    fn into_source(self, keep: &'k mut Keep<Self::Kept>) -> Indexed<Self::Source>;
}

/// `leaf(items).source(…)` finds the inherent method if there is an [`IntoSource`], and that of
/// [`Fallback`] through `Deref` if not.
pub struct Leaf<I>(Fallback<I>);

pub struct Fallback<I>(Option<I>);

/// The expression of `for _ in items`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn leaf<I: IntoIterator>(items: I) -> Leaf<I> {
    Leaf(Fallback(Some(items)))
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an iterator, so this call is no loop that can run in parallel",
    note = "write it as a `for` loop, put the attribute on the function that has the loop, or leave this call with `#[reduce(skip)]`"
)]
pub trait Chained: IntoIterator {}

#[diagnostic::do_not_recommend]
impl<I: Iterator> Chained for I {}

/// As [`leaf`], for the receiver of a method that was taken to be an adapter of `Iterator`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn iterator<I: Chained>(items: I) -> Leaf<I> {
    leaf(items)
}

const ONCE: &str = "a leaf gives one source";

impl<'k, I: IntoSource<'k>> Leaf<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn source(self, keep: &'k mut Keep<I::Kept>) -> Indexed<I::Source> {
        if let Some(items) = self.0.0 { items.into_source(keep) } else { unreachable!("{ONCE}") }
    }
}

impl<I: IntoIterator> Fallback<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn source(&mut self, _: &mut Keep<()>) -> Stream<I::IntoIter> {
        Stream(self.0.take().expect(ONCE).into_iter())
    }
}

impl<I> Deref for Leaf<I> {
    type Target = Fallback<I>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref(&self) -> &Fallback<I> {
        &self.0
    }
}

impl<I> DerefMut for Leaf<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref_mut(&mut self) -> &mut Fallback<I> {
        &mut self.0
    }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $from:ty => $source:ty, $make:expr;)*) => {$(
        impl<$($generics)*> IntoSource<'_> for $from {
            type Kept = ();
            type Source = $source;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn into_source(self, _: &mut Keep<()>) -> Indexed<$source> {
                Indexed($make(self))
            }
        }
    )*};
}
borrowed! {
    [T: Integer] Range<T> => Counting<T>, Counting::half_open;
    [T: Integer] RangeInclusive<T> => Counting<T>, Counting::closed;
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

impl<T: Integer> IntoSource<'_> for RangeFrom<T> {
    type Kept = ();
    type Source = Endless<T>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_source(self, keep: &mut Keep<()>) -> Indexed<Endless<T>> {
        Indexed(Endless::new(self.start, keep.checks_overflow))
    }
}

macro_rules! owned {
    ($([$($generics:tt)*] $from:ty;)*) => {$(
        impl<'k, T: Copy + 'k, $($generics)*> IntoSource<'k> for $from {
            type Kept = Self;
            type Source = Cloned<&'k [T]>;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn into_source(self, keep: &'k mut Keep<Self>) -> Indexed<Self::Source> {
                let kept: &'k Self = keep.kept.insert(self);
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

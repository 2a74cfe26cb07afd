//! Iterator adapters, as maps from an index to an index. Every map is one to one and stays below the
//! inner length, so the duty of `View::get` passes to the inner source as it is.

use super::count::Count;
use super::prefetch::Lead;
use super::{Source, View};
use std::num::NonZeroUsize;
use std::ops::Deref;

#[derive(Clone, Copy)]
pub struct Zip<A, B>(pub(super) A, pub(super) B);

impl<'b, M, A: View<'b, M>, B: View<'b, M>> View<'b, M> for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const IS_WIDE: bool = A::IS_WIDE || B::IS_WIDE;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: `i` is below both lengths.
        unsafe { (self.0.get(i), self.1.get(i)) }
    }
    #[inline(always)]
    unsafe fn get_far(&self, i: u128) -> Self::Item {
        // SAFETY: `i` is below both counts.
        unsafe { (self.0.get_far(i), self.1.get_far(i)) }
    }
}

// SAFETY: the length is the lesser of two that can be trusted, and the two sources share no item.
unsafe impl<A: Source, B: Source> Source for Zip<A, B> {
    const WRITES: bool = A::WRITES || B::WRITES;
    const IS_OPEN: bool = A::IS_OPEN || B::IS_OPEN;
    const IS_COUNTED: bool = A::IS_COUNTED && B::IS_COUNTED;
    const WIDEST: usize = if A::WIDEST > B::WIDEST { A::WIDEST } else { B::WIDEST };
    fn position(&self, i: usize) -> u64 {
        self.0.position(i).wrapping_add(self.1.position(i))
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len().min(self.1.len())
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        self.0.spacing().max(self.1.spacing())
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        self.0.prefetch::<N>(i, lead);
        self.1.prefetch::<N>(i, lead);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        self.0.count().min(self.1.count())
    }
    /// The left side is asked first.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends_in_overflow(&self) -> bool {
        (self.0.ends_in_overflow() && self.0.count() <= self.1.count())
            || (self.1.ends_in_overflow() && self.1.count() < self.0.count())
    }
}

/// `copied` and `cloned`.
#[derive(Clone, Copy)]
pub struct Cloned<S>(pub(super) S);

impl<'b, M, S: View<'b, M, Item: Deref<Target: Clone>>> View<'b, M> for Cloned<S> {
    type Item = <S::Item as Deref>::Target;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: the same index.
        unsafe { self.0.get(i) }.clone()
    }
}

// SAFETY: the length is the inner one, and a clone is the caller's own.
unsafe impl<S: Source> Source for Cloned<S>
where
    Self: for<'b> View<'b, super::Lend> + for<'b> View<'b, super::Peek>,
{
    const WIDEST: usize = S::WIDEST;
    fn position(&self, i: usize) -> u64 {
        self.0.position(i)
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        self.0.spacing()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        self.0.prefetch::<N>(i, lead);
    }
}

/// `skip`, `take` and `rev`: `len` items from `first`, forwards or backwards.
#[derive(Clone, Copy)]
pub struct Window<S, const BACKWARDS: bool> {
    inner: S,
    first: usize,
    len: usize,
    /// Whether the window ends where the inner source does.
    is_open: bool,
}

impl<S: Source> Window<S, false> {
    /// The items after the first `skipped`, as far as the inner length goes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn forwards(inner: S, skipped: usize) -> Self {
        Self { inner, first: skipped, len: inner.len().saturating_sub(skipped), is_open: false }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn skip(inner: S, skipped: usize) -> Self {
        let len = if inner.len() < usize::MAX {
            inner.len().saturating_sub(skipped)
        } else {
            inner.count().skip(skipped).len()
        };
        Self { inner, first: skipped, len, is_open: true }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn take(inner: S, most: usize) -> Self {
        Self { inner, first: 0, len: inner.len().min(most), is_open: inner.len() < most }
    }
}

impl<S: Source> Window<S, true> {
    /// The elements of a slice from `first` down. There are none if `first` is out of range.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn backwards(inner: S, first: usize) -> Self {
        Self { inner, first, len: if first < inner.len() { first + 1 } else { 0 }, is_open: false }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn rev(inner: S) -> Self {
        let first = if inner.len() < usize::MAX { inner.len().wrapping_sub(1) } else { inner.count().last() as usize };
        Self { inner, first, len: inner.len(), is_open: true }
    }
}

impl<'b, M, S: Source + View<'b, M>, const BACKWARDS: bool> View<'b, M> for Window<S, BACKWARDS> {
    type Item = <S as View<'b, M>>::Item;
    const IS_WIDE: bool = <S as View<'b, M>>::IS_WIDE;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: every constructor keeps all the indices below the inner count.
        unsafe {
            if const { <S as View<'b, M>>::IS_WIDE } {
                return <Self as View<'b, M>>::get_far(self, i as u128);
            }
            let inner = if BACKWARDS {
                self.first.wrapping_sub(i)
            } else if const { S::WIDEST > 0 && !cfg!(debug_assertions) } {
                // An index of items in memory cannot wrap. Only if the compiler knows that does it load structs in whole vectors.
                self.first.unchecked_add(i)
            } else {
                self.first.wrapping_add(i)
            };
            <S as View<'b, M>>::get(&self.inner, inner)
        }
    }
    #[inline(always)]
    unsafe fn get_far(&self, i: u128) -> Self::Item {
        let first = if BACKWARDS && self.is_open { self.inner.count().last() } else { self.first as u128 };
        let inner = if BACKWARDS { first - i } else { first.wrapping_add(i) };
        // SAFETY: as in `get`.
        unsafe { <S as View<'b, M>>::get_far(&self.inner, inner) }
    }
}

// SAFETY: the constructors keep the window within the inner source, and its map of indices is one to one.
unsafe impl<S: Source, const BACKWARDS: bool> Source for Window<S, BACKWARDS> {
    const WRITES: bool = S::WRITES;
    const IS_OPEN: bool = S::IS_OPEN;
    const WIDEST: usize = S::WIDEST;
    fn position(&self, i: usize) -> u64 {
        self.inner.position(if BACKWARDS { self.first.wrapping_sub(i) } else { self.first.wrapping_add(i) })
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        self.inner.spacing()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        let inner = if BACKWARDS { self.first.wrapping_sub(i) } else { self.first.wrapping_add(i) };
        self.inner.prefetch::<N>(inner, lead.reversed_if(BACKWARDS));
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        if self.is_open { self.inner.count().skip(if BACKWARDS { 0 } else { self.first }) } else { Count::of(self.len) }
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends_in_overflow(&self) -> bool {
        self.inner.ends_in_overflow() && self.is_open
    }
}

/// How far apart the items of a [`StepBy`] are. That is never zero.
pub trait Distance: Copy {
    fn get(self) -> usize;
}

impl Distance for NonZeroUsize {
    #[inline(always)]
    fn get(self) -> usize {
        Self::get(self)
    }
}

/// A distance that the compiler knows, so that it can load the items in vectors.
#[derive(Clone, Copy)]
pub struct Every<const N: usize>;

impl<const N: usize> Distance for Every<N> {
    #[inline(always)]
    fn get(self) -> usize {
        const { NonZeroUsize::new(N).unwrap().get() }
    }
}

#[derive(Clone, Copy)]
pub struct StepBy<S, D = NonZeroUsize>(pub(super) S, pub(super) D);

impl<'b, M, S: View<'b, M>, D: Distance> View<'b, M> for StepBy<S, D> {
    type Item = S::Item;
    const IS_WIDE: bool = S::IS_WIDE;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> S::Item {
        // SAFETY: `i` is below the inner count divided by the step, rounded up.
        unsafe { if const { S::IS_WIDE } { self.get_far(i as u128) } else { self.0.get(i.wrapping_mul(self.1.get())) } }
    }
    #[inline(always)]
    unsafe fn get_far(&self, i: u128) -> S::Item {
        // SAFETY: as in `get`.
        unsafe { self.0.get_far(i.wrapping_mul(self.1.get() as u128)) }
    }
}

// SAFETY: the count is that of the inner indices which are multiples of the step.
unsafe impl<S: Source, D: Distance> Source for StepBy<S, D> {
    const WRITES: bool = S::WRITES;
    const IS_OPEN: bool = S::IS_OPEN;
    fn position(&self, i: usize) -> u64 {
        self.0.position(i.wrapping_mul(self.1.get()))
    }
    #[inline(always)]
    fn len(&self) -> usize {
        if self.0.len() < usize::MAX { self.0.len().div_ceil(self.1.get()) } else { self.count().len() }
    }
    #[inline(always)]
    fn spacing(&self) -> usize {
        self.0.spacing().saturating_mul(self.1.get())
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        self.0.count().step_by(self.1.get() as u128)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends_in_overflow(&self) -> bool {
        self.0.ends_in_overflow()
    }
}

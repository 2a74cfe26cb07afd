//! Iterator adapters, as maps from an index to an index. Every map is one to one and stays below the
//! inner length, so the duty of `View::get` passes to the inner source as it is.

use super::prefetch::Lead;
use super::{Source, View};
use std::ops::Deref;

#[derive(Clone, Copy)]
pub struct Zip<A, B>(pub(super) A, pub(super) B);

impl<'b, M, A: View<'b, M>, B: View<'b, M>> View<'b, M> for Zip<A, B> {
    type Item = (A::Item, B::Item);
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Self::Item {
        // SAFETY: `i` is below both lengths.
        unsafe { (self.0.get(i), self.1.get(i)) }
    }
}

impl<A: Source, B: Source> Source for Zip<A, B> {
    const WRITES: bool = A::WRITES || B::WRITES;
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
    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.0.is_cut() && self.1.is_cut()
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

impl<S: Source> Source for Cloned<S>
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
    is_cut: bool,
}

impl<S: Source> Window<S, false> {
    /// At most `len` items, after the first `skipped`.
    #[inline(always)]
    pub(super) fn forwards(inner: S, skipped: usize, len: usize) -> Self {
        let left: usize = inner.len().saturating_sub(skipped);
        Self { inner, first: skipped, len: left.min(len), is_cut: inner.is_cut() && left <= len }
    }
}

impl<S: Source> Window<S, true> {
    /// The items from `first` down. There are none if `first` is out of range.
    #[inline(always)]
    pub(super) fn backwards(inner: S, first: usize) -> Self {
        Self { inner, first, len: if first < inner.len() { first + 1 } else { 0 }, is_cut: false }
    }
}

impl<'b, M, S: View<'b, M>, const BACKWARDS: bool> View<'b, M> for Window<S, BACKWARDS> {
    type Item = S::Item;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> S::Item {
        // SAFETY: both constructors keep all `len` indices below the inner length.
        unsafe { self.inner.get(if BACKWARDS { self.first - i } else { self.first + i }) }
    }
}

impl<S: Source, const BACKWARDS: bool> Source for Window<S, BACKWARDS> {
    const WRITES: bool = S::WRITES;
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
        let inner: usize = if BACKWARDS { self.first.wrapping_sub(i) } else { self.first.wrapping_add(i) };
        self.inner.prefetch::<N>(inner, lead.reversed_if(BACKWARDS));
    }
    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.is_cut
    }
}

#[derive(Clone, Copy)]
pub struct StepBy<S>(pub(super) S, pub(super) std::num::NonZeroUsize);

impl<'b, M, S: View<'b, M>> View<'b, M> for StepBy<S> {
    type Item = S::Item;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> S::Item {
        // SAFETY: `i` is below the inner length divided by the step, rounded up.
        unsafe { self.0.get(i * self.1.get()) }
    }
}

impl<S: Source> Source for StepBy<S> {
    const WRITES: bool = S::WRITES;
    fn position(&self, i: usize) -> u64 {
        self.0.position(i.wrapping_mul(self.1.get()))
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len().div_ceil(self.1.get())
    }
    #[inline(always)]
    fn spacing(&self) -> usize {
        self.0.spacing().saturating_mul(self.1.get())
    }
    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.0.is_cut()
    }
}

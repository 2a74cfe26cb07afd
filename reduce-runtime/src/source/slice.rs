//! Slices, shared and mutable.

use super::prefetch::Lead;
use super::{Lend, Peek, Source, View};
use crate::lean::borrow;
use std::marker::PhantomData;

impl<'a, T, M> View<'_, M> for &'a [T] {
    type Item = &'a T;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'a T {
        // SAFETY: the caller keeps `i` below the length.
        unsafe { borrow!(&[T], (*self as *const [T] as *const T).add(i)) }
    }
}

#[inline(always)]
fn spacing<T>() -> usize {
    if std::mem::needs_drop::<T>() { usize::MAX } else { size_of::<T>() / align_of::<T>() }
}

// SAFETY: the length is that of the slice.
unsafe impl<T> Source for &[T] {
    const WIDEST: usize = size_of::<T>();
    #[inline(always)]
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        spacing::<T>()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        lead.prefetch::<T, N>(self.as_ptr().wrapping_add(i));
    }
}

/// A `&'a mut [T]` whose elements are shared out by index.
pub struct SliceMut<'a, T> {
    first: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> SliceMut<'a, T> {
    #[inline(always)]
    pub(crate) fn new(slice: &'a mut [T]) -> Self {
        Self { first: slice.as_mut_ptr(), len: slice.len(), borrow: PhantomData }
    }

    /// # Safety
    /// The `len` elements from `start` are all in the slice.
    #[inline(always)]
    pub(crate) unsafe fn part(self, start: usize, len: usize) -> *mut [T] {
        // SAFETY: `start` is at most the length.
        std::ptr::slice_from_raw_parts_mut(unsafe { self.first.add(start) }, len)
    }
}

impl<T> Copy for SliceMut<'_, T> {}
impl<T> Clone for SliceMut<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: each element is used by one holder at a time, as with a `&mut [T]` that is split and sent.
unsafe impl<T: Send> Send for SliceMut<'_, T> {}

impl<'b, T> View<'b, Lend> for SliceMut<'_, T> {
    type Item = &'b mut T;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'b mut T {
        // SAFETY: the caller keeps `i` below the length, and has sole use of that element for `'b`.
        unsafe { borrow!(&mut [T], self.first.add(i)) }
    }
}

impl<'b, T> View<'b, Peek> for SliceMut<'_, T> {
    type Item = &'b T;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'b T {
        // SAFETY: as for `Lend`.
        unsafe { borrow!(&[T], self.first.add(i)) }
    }
}

// SAFETY: the length is that of the slice, and each index has its own element.
unsafe impl<T> Source for SliceMut<'_, T> {
    const WRITES: bool = true;
    const WIDEST: usize = size_of::<T>();
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        spacing::<T>()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        lead.prefetch::<T, N>(self.first.wrapping_add(i));
    }
}

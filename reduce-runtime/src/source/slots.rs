//! Items that have been drawn from a plain iterator, and wait for their iterations.

use super::adapters::Zip;
use super::{Item, Lend, Peek, Source, View};
use crate::lean::borrow;

/// The source of a plain iterator. It has items only while it points at some.
pub struct Slots<T> {
    slots: *mut [Option<T>],
    /// The index of the first.
    first: usize,
}

impl<T> Slots<T> {
    pub(super) const NONE: Self =
        Self { slots: std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0), first: 0 };
}

impl<T> Copy for Slots<T> {}
impl<T> Clone for Slots<T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: each item is moved out by the one holder of its index.
unsafe impl<T: Send> Send for Slots<T> {}

impl<T> View<'_, Lend> for Slots<T> {
    type Item = T;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> T {
        assert!(i - self.first < self.slots.len());
        // SAFETY: the slot exists, `Piece::fed` has borrowed it, and the caller has sole use of it.
        let slot = unsafe { borrow!(&mut [Option<T>], (self.slots as *mut Option<T>).add(i - self.first)) };
        if let Some(item) = slot.take() { item } else { unreachable!("an item is used once") }
    }
}

impl<T> View<'_, Peek> for Slots<T> {
    type Item = T;
    unsafe fn get(&self, _: usize) -> T {
        unreachable!("nothing runs ahead on a plain iterator")
    }
}

// SAFETY: `get` checks each index, and takes its item out.
unsafe impl<T> Source for Slots<T> {
    const WRITES: bool = true;
    const IS_COUNTED: bool = false;
    #[inline(always)]
    fn len(&self) -> usize {
        usize::MAX
    }
}

/// [`Slots`], with any columns zipped on.
pub trait Fed<T>: Source {
    fn point(&mut self, slots: *mut [Option<T>], first: usize);

    /// The item at `i`, of which the iterator has given `drawn`.
    ///
    /// # Safety
    /// As for [`View::get`].
    unsafe fn complete<'b>(&self, i: usize, drawn: T) -> Item<'b, Self>
    where
        Self: 'b;
}

impl<T> Fed<T> for Slots<T> {
    #[inline(always)]
    fn point(&mut self, slots: *mut [Option<T>], first: usize) {
        *self = Self { slots, first };
    }

    #[inline(always)]
    unsafe fn complete<'b>(&self, _: usize, drawn: T) -> Item<'b, Self>
    where
        Self: 'b,
    {
        drawn
    }
}

impl<T, A: Fed<T>, B: Source> Fed<T> for Zip<A, B> {
    #[inline(always)]
    fn point(&mut self, slots: *mut [Option<T>], first: usize) {
        self.0.point(slots, first);
    }

    #[inline(always)]
    unsafe fn complete<'b>(&self, i: usize, drawn: T) -> Item<'b, Self>
    where
        Self: 'b,
    {
        // SAFETY: the caller's.
        unsafe { (self.0.complete(i, drawn), <B as View<'b, Lend>>::get(&self.1, i)) }
    }
}

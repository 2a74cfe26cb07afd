//! The elements that a sink updates: the user's, or a private copy. Both are reached through one
//! pointer, so that the hot loop does not ask which.

use std::marker::PhantomData;
use std::ptr::NonNull;

/// Bytes: two cache lines, since CPUs fetch them in pairs.
const PADDING: usize = 128;

pub struct Cells<'t, T> {
    /// Points into `copy`, or to a slice that is borrowed for `'t`.
    slice: NonNull<[T]>,
    /// Never touched again until it is dropped.
    _copy: Vec<T>,
    borrow: PhantomData<&'t mut [T]>,
}

// SAFETY: this is a `&mut [T]` or a `Vec<T>`, and gives access only as they do.
unsafe impl<T: Send> Send for Cells<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Cells<'_, T> {}

impl<'t, T> Cells<'t, T> {
    #[inline(always)]
    pub fn borrowed(target: &'t mut [T]) -> Self {
        Self { slice: NonNull::from(target), _copy: Vec::new(), borrow: PhantomData }
    }

    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        // The margins keep other threads' data off the cache lines of the copy.
        let margin: usize = PADDING / size_of::<T>().max(1);
        let mut copy: Vec<T> = vec![value; len + 2 * margin];
        Self { slice: NonNull::from(&mut copy[margin..margin + len]), _copy: copy, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn get(&mut self) -> &mut [T] {
        // SAFETY: the slice is borrowed for `'t` or owned by `self`, and moving a `Vec` leaves its
        // elements in place. Nothing else reaches them.
        unsafe { self.slice.as_mut() }
    }
}

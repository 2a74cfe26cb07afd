//! One `push` in each iteration: every batch writes straight into its part of the spare capacity.

use super::Slot;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Extent, Holding, Sinks};
use std::ops::Range;

/// The places from `start` to `next` hold items that this value owns. Those from there to `end` are
/// its own to fill, since no other sink runs their iterations.
pub struct Filling<'t, T> {
    /// The spare capacity of the user's vector, which is not touched while there is any to fill.
    spare: *mut T,
    capacity: usize,
    start: usize,
    next: usize,
    end: usize,
    /// Takes the items if their number was not known.
    vec: Slot<'t, Vec<T>>,
}

// SAFETY: this owns its items, as a `Vec` does.
unsafe impl<T: Send> Send for Filling<'_, T> {}
// SAFETY: a shared reference reaches no item.
unsafe impl<T: Send> Sync for Filling<'_, T> {}

impl<'t, T> Filling<'t, T> {
    #[inline(always)]
    pub(super) fn new(vec: &'t mut Vec<T>) -> Self {
        Self { spare: std::ptr::dangling_mut(), capacity: 0, start: 0, next: 0, end: 0, vec: Slot::Home(vec) }
    }

    #[inline(always)]
    pub fn get(&mut self) -> &mut Self {
        self
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.capacity == 0 {
            return self.vec.get().push(item);
        }
        assert!(self.next < self.end, "one push in each iteration");
        // SAFETY: the place is within the capacity, is ours, and is empty.
        unsafe { self.spare.add(self.next).write(item) };
        self.next += 1;
    }
}

impl<T> Sinks for Filling<'_, T> {
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        if let Some(len) = extent.len {
            self.vec.get().reserve(len);
            (self.spare, self.capacity, self.end) = (self.vec.get().spare_capacity_mut().as_mut_ptr().cast(), len, len);
        }
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        let (start, end) = (iterations.start.min(self.capacity), iterations.end.min(self.capacity));
        Self { spare: self.spare, capacity: self.capacity, start, next: start, end, vec: Slot::Own(Vec::new()) }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        if self.capacity == 0 {
            return self.vec.get().append(later.vec.get());
        }
        assert!(self.next == later.start, "one push in each iteration");
        self.next = std::mem::replace(&mut later.next, later.start);
    }
}

impl<T> Drop for Filling<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        match &mut self.vec {
            // SAFETY: our items start right after those of the vector.
            Slot::Home(vec) => unsafe { vec.set_len(vec.len() + self.next) },
            // SAFETY: the items are ours, and the vector is still borrowed, so they are where we put them.
            Slot::Own(_) => unsafe {
                std::ptr::slice_from_raw_parts_mut(self.spare.add(self.start), self.next - self.start).drop_in_place();
            },
        }
    }
}

//! `out[next] = x; next += 1`, or the same with `next[k]`. The running sums give each batch positions of its own, so it stores at once.

use crate::pool::helpers::Helpers;
use crate::source::prefetch::Lead;
use crate::state::sinks::{Holding, Sinks, Steady};
use std::marker::PhantomData;
use std::ops::Range;

/// The stores go to many runs at once if they are `BY_KEY`.
pub struct Dealt<'t, T, const BY_KEY: bool> {
    first: *mut T,
    len: usize,
    /// The way in which the counts move.
    direction: i8,
    is_reachable: bool,
    borrow: PhantomData<&'t mut [T]>,
}

// SAFETY: each fork reaches only elements that are its batch's alone, and a shared reference reaches none.
unsafe impl<T: Send, const BY_KEY: bool> Send for Dealt<'_, T, BY_KEY> {}
// SAFETY: as above.
unsafe impl<T: Send, const BY_KEY: bool> Sync for Dealt<'_, T, BY_KEY> {}

#[inline]
pub fn dealt<const BY_KEY: bool, T>(target: Option<&mut [T]>, direction: i8) -> Dealt<'_, T, BY_KEY> {
    let (is_reachable, target) = (target.is_some(), target.unwrap_or_default());
    Dealt { first: target.as_mut_ptr(), len: target.len(), direction, is_reachable, borrow: PhantomData }
}

impl<T, const BY_KEY: bool> Dealt<'_, T, BY_KEY> {
    /// Stores at `index`, which is the running value of a count that then passes over it. No other iteration is given that value.
    #[inline(always)]
    #[track_caller]
    pub fn store(&mut self, value: T, index: usize) {
        if index >= self.len {
            super::out_of_bounds(self.len, index);
        }
        // A CPU follows only a few streams by itself.
        if BY_KEY {
            Lead::NONE.prefetch::<T, 1>(
                self.first.wrapping_add(index).wrapping_byte_offset(64 * isize::from(self.direction)),
            );
        }
        // SAFETY: the element is in bounds, and this iteration's alone.
        unsafe { *self.first.add(index) = value };
    }
}

impl<T, const BY_KEY: bool> Sinks for Dealt<'_, T, BY_KEY> {
    const BUFFERS: bool = true;
    // SAFETY: a store changes only the elements.
    const STEADY: Steady = unsafe { Steady::vouched() };

    fn cells(&self) -> Option<usize> {
        self.is_reachable.then_some(0)
    }

    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { ..*self }
    }

    fn join(&mut self, _: Self, _: Helpers) {}
}

//! Threads for merging large sinks.

use super::Flow;
use super::stealing;
use super::stealing::{MOST_PIECES, Vouched};
use crate::tuning::FEWEST_SHARES;

/// Sinks have no `Send` bound, as `threads = false` must not ask for one. Only [`Sharing`](super::Sharing) gives any
/// helpers, so they prove that the sinks of this loop have it.
#[derive(Clone, Copy)]
pub struct Helpers(pub(super) usize);

impl Helpers {
    pub const NONE: Self = Self(0);

    /// Calls `work` once with each number below `count`.
    fn each(self, count: usize, work: &dyn Fn(usize)) {
        let helpers = self.0.min(count / FEWEST_SHARES);
        if helpers == 0 {
            return (0..count).for_each(work);
        }
        // SAFETY: the caller of `zip` vouches for `work`.
        let work = unsafe { Vouched::new(work) };
        for first in (0..count).step_by(MOST_PIECES) {
            let work = |index| (work.get()(first + index), Flow::Continue).1;
            stealing::for_each(MOST_PIECES.min(count - first), helpers, &work);
        }
    }

    /// Calls `work` with each pair of chunks of two slices, which have these lengths, in any order.
    ///
    /// # Safety
    /// The slices hold only what the sinks own or borrow mutably, and `work` shares only what they own.
    pub unsafe fn zip<A, B>(
        self,
        (a, m): (&mut [A], usize),
        (b, n): (&mut [B], usize),
        work: &dyn Fn(&mut [A], &mut [B]),
    ) {
        let (a, b) = (a as *mut [A], b as *mut [B]);
        // SAFETY: each index comes once, and its chunks start inside the slices.
        self.each(a.len().div_ceil(m).min(b.len().div_ceil(n)), &|index| unsafe {
            work(chunk(a, m, index), chunk(b, n, index))
        });
    }
}

/// # Safety
/// The chunk starts inside `slice`, and nothing else uses it for `'c`.
unsafe fn chunk<'c, T>(slice: *mut [T], len: usize, index: usize) -> &'c mut [T] {
    // SAFETY: the caller's.
    unsafe {
        &mut *std::ptr::slice_from_raw_parts_mut((slice as *mut T).add(index * len), len.min(slice.len() - index * len))
    }
}

//! Threads for merging large sinks.
//!
//! Sinks have no `Send` bound, as `threads = false` must not ask for one. A [`Hands`] with helpers is the
//! proof that the sinks of this loop have it.

use super::pipeline::{self, Flow, Task};

/// Fewer items than this are not worth waking a thread.
const FEWEST: usize = 8;

#[derive(Clone, Copy)]
pub struct Hands {
    helpers: usize,
}

/// What the caller of [`Hands::each`] vouches for.
struct Vouched<T>(T);

// SAFETY: made only by `each`, of what its caller vouches for, and shared only if there are helpers.
unsafe impl<T> Send for Vouched<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Vouched<T> {}

struct Share<'w, T>(Vouched<Option<T>>, &'w Vouched<&'w dyn Fn(T)>);

impl<T> Task for Share<'_, T> {
    fn work(&mut self, _: usize) -> Flow {
        self.0.0.take().into_iter().for_each(self.1.0);
        Flow::Continue
    }

    fn turn(&mut self, _: usize) -> Flow {
        Flow::Continue
    }
}

impl Hands {
    pub const ALONE: Self = Self { helpers: 0 };

    /// # Safety
    /// The result is given only to sinks of this type.
    pub(super) unsafe fn of(_sinks: &(impl Send + Sync), threads: usize) -> Self {
        Self { helpers: threads - 1 }
    }

    /// Calls `work` with each item, in any order.
    ///
    /// # Safety
    /// The items hold only what the sinks own or borrow mutably, and `work` shares only what they own.
    #[inline(always)]
    pub unsafe fn each<I: ExactSizeIterator>(self, items: I, work: impl Fn(I::Item)) {
        if self.helpers == 0 || items.len() < FEWEST {
            return items.for_each(work);
        }
        let helpers: usize = self.helpers.min(items.len() / FEWEST);
        let mut items: Vouched<I> = Vouched(items);
        let work: Vouched<&dyn Fn(I::Item)> = Vouched(&work);
        let mut deal = || -> Option<Box<dyn Task + '_>> {
            let items: &mut Vouched<I> = &mut items;
            Some(Box::new(Share(Vouched(Some(items.0.next()?)), &work)))
        };
        pipeline::run(1, helpers, usize::MAX, &mut deal);
    }
}

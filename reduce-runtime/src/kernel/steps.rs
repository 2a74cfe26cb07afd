//! The steps of a plain iterator's latest items. They wait on the stack, so that the lanes can take them in whole vectors.

use crate::lean::counted;
use crate::order::{LANES, SHORT};
use std::mem::{MaybeUninit, needs_drop};

/// It owns the steps in the places from `next` to `len`.
pub struct Steps<T> {
    places: [MaybeUninit<T>; SHORT],
    next: usize,
    len: usize,
}

impl<T> Steps<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { places: [const { MaybeUninit::uninit() }; SHORT], next: 0, len: 0 }
    }

    /// Drops any steps that are left, to take new ones.
    #[inline(always)]
    pub fn refill(&mut self) -> Filler<'_, T> {
        self.clear();
        Filler { steps: self, len: 0 }
    }

    #[inline(always)]
    fn clear(&mut self) {
        if const { needs_drop::<T>() } {
            self.drain(|_, _, step| drop(step));
        }
        (self.next, self.len) = (0, 0);
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: these places hold steps, and a `MaybeUninit<T>` has the layout of a `T`.
        unsafe { &*(&raw const self.places[self.next..self.len] as *const [T]) }
    }

    /// Gives `take` each step in order, with its round and its lane.
    #[inline(always)]
    pub fn drain(&mut self, mut take: impl FnMut(usize, usize, T)) {
        let (first, len) = (self.next, self.len);
        let mut give = |round: usize, lane: usize| {
            let at = first + round * LANES + lane;
            if const { needs_drop::<T>() } {
                self.next = at + 1;
            }
            // SAFETY: `at` is below `len`, and comes once. A step that has a destructor is no longer ours.
            take(round, lane, unsafe { self.places.as_ptr().add(at).read().assume_init() });
        };
        let rounds = (len - first) / LANES;
        counted!(for round in 0..rounds {
            counted!(for lane in 0..LANES {
                give(round, lane)
            });
        });
        counted!(for lane in 0..((len - first) % LANES) {
            give(rounds, lane)
        });
        self.next = len;
    }
}

impl<T> Drop for Steps<T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.clear();
    }
}

/// Writes the first `len` places. The count is stored only at the end, which leaves it in a register.
pub struct Filler<'s, T> {
    steps: &'s mut Steps<T>,
    len: usize,
}

impl<T> Filler<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, step: T) {
        self.steps.places[self.len].write(step);
        self.len += 1;
    }

    #[inline(always)]
    pub fn last_mut(&mut self) -> Option<&mut T> {
        // SAFETY: the places below `len` have been written.
        Some(unsafe { self.steps.places[self.len.checked_sub(1)?].assume_init_mut() })
    }
}

impl<T> Drop for Filler<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.steps.len = self.len;
    }
}

#[cfg(test)]
mod tests {
    use super::{LANES, Steps};
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::rc::Rc;

    #[test]
    fn steps_come_in_order_and_a_panic_drops_the_rest() {
        let (owner, mut seen) = (Rc::new(()), Vec::new());
        let mut run = |drawn: usize, taken: usize| {
            let (mut steps, stop) = (Steps::new(), || resume_unwind(Box::new(())));
            let mut filler = steps.refill();
            (0..70).for_each(|number| filler.push(if number < drawn { (number, owner.clone()) } else { stop() }));
            drop(filler);
            steps.drain(|round, lane, (number, _)| {
                assert_eq!(round * LANES + lane, number);
                seen.push(if number < taken { number } else { stop().0 });
            });
        };
        let outcomes =
            [(40, 99), (99, 35), (99, 99)].map(|(a, b)| catch_unwind(AssertUnwindSafe(|| run(a, b))).is_ok());
        assert_eq!((outcomes, Rc::strong_count(&owner)), ([false, false, true], 1));
        assert_eq!(seen, Vec::from_iter((0..35).chain(0..70)));
    }
}

//! The claims on one table, which must not overlap.
//!
//! All the threads of a nest come at once, and would queue for a lock. So each writes its claim into a slot of its own, and then reads
//! the others. A fence is between, so of two claims at least one sees the other.

use super::domain::Span;
use super::line::strayed;
use crate::pool;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicIsize, AtomicUsize, fence};

// A slot's version goes through these phases for each claim.
const FREE: usize = 0;
const TAKEN: usize = 1;
const WRITTEN: usize = 2;
const PHASES: usize = 4;

#[derive(Default)]
#[repr(C)]
struct Slot {
    version: AtomicUsize,
    /// The ends of the owners that the claim has, and of those that it leaves to others as well.
    ends: [AtomicIsize; 4],
    /// The next slot is on other cache lines. An alignment would do that too, but slows the allocator.
    _gap: [u64; 11],
}

impl Slot {
    /// The claim that is here. One that ends meanwhile does not count, and one that is written meanwhile will see the reader's.
    fn read(&self) -> Option<[Span; 2]> {
        let version = Some(self.version.load(Acquire)).filter(|version| version % PHASES == WRITTEN)?;
        let [a, b, c, d] = self.ends.each_ref().map(|end| end.load(Acquire));
        (self.version.load(Acquire) == version).then_some([Span { low: a, high: b }, Span { low: c, high: d }])
    }

    fn take(&self) -> Option<Entry<'_>> {
        let taken = |version: usize| (version % PHASES == FREE).then_some(version + TAKEN);
        Some(Entry { slot: self, version: self.version.fetch_update(Acquire, Relaxed, taken).ok()? })
    }
}

/// A claim's hold on its slot.
pub struct Entry<'r> {
    slot: &'r Slot,
    /// That at which the slot was free.
    version: usize,
}

impl Drop for Entry<'_> {
    #[inline]
    fn drop(&mut self) {
        self.slot.version.store(self.version.wrapping_add(PHASES), Release);
    }
}

pub struct Register {
    slots: Vec<Slot>,
    /// The pool may start after the table is made, and so have more threads than were expected.
    more: ManuallyDrop<OnceLock<Box<Self>>>,
}

impl Drop for Register {
    #[inline]
    fn drop(&mut self) {
        /// LLVM knows that a function of this ABI never unwinds, so the user's function needs no [hint](crate::cpu::before_call).
        extern "C" fn release(register: &mut Register) {
            register.more.take();
        }
        release(self);
    }
}

impl Register {
    pub fn new() -> Self {
        Self { slots: (0..=pool::threads()).map(|_| Slot::default()).collect(), more: ManuallyDrop::default() }
    }

    /// Takes a free slot, and this thread's usual one if it can.
    fn take(&self) -> Entry<'_> {
        let (before, rest) = self.slots.split_at(pool::number() % self.slots.len());
        let entry = rest.iter().chain(before).find_map(Slot::take);
        entry.unwrap_or_else(|| self.more.get_or_init(|| Box::new(Self::new())).take())
    }

    /// Enters a claim of the owners `own`, out of `all`. Panics if another has some of them, or is out of others.
    pub fn enter(&self, own: Span, all: Span) -> Entry<'_> {
        let entry = self.take();
        let Entry { slot, version } = entry;
        slot.ends.iter().zip([own.low, own.high, all.low, all.high]).for_each(|(end, new)| end.store(new, Release));
        slot.version.store(version + WRITTEN, Release);
        fence(SeqCst);
        let slots = std::iter::successors(Some(self), |it| it.more.get().map(Box::as_ref)).flat_map(|it| &it.slots);
        let mut others = slots.filter(|&other| !std::ptr::eq(other, slot)).filter_map(Slot::read);
        if !all.has(own) || others.any(|[their_own, their_all]| their_all != all || their_own.meets(own)) {
            strayed();
        }
        entry
    }
}

#[cfg(test)]
mod tests {
    use super::{Register, Span};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    const ALL: Span = Span { low: 0, high: 999 };

    #[test]
    fn a_claim_is_refused_while_any_of_many_others_has_its_owners() {
        let (register, one) = (Register::new(), |low| Span { low, high: low });
        let is_refused = |own, all| catch_unwind(AssertUnwindSafe(|| drop(register.enter(own, all)))).is_err();
        let entries = Vec::from_iter((0..200).map(|owner| register.enter(one(owner), ALL)));
        assert!(is_refused(one(0), ALL) && is_refused(one(199), ALL) && is_refused(one(200), one(200)));
        assert!(!is_refused(one(200), ALL));
        drop(entries);
        assert!(!is_refused(ALL, ALL));
    }

    #[test]
    fn claims_that_come_and_go_beside_each_other_are_not_refused() {
        let register = Register::new();
        let claim = |thread: isize| {
            let owners = (0..200_000).map(|turn| (4 * turn + thread) % 1000);
            owners.map(|low| drop(register.enter(Span { low, high: low }, ALL))).count()
        };
        let counts =
            std::thread::scope(|scope| [0, 1, 2, 3].map(|it| scope.spawn(move || claim(it))).map(|it| it.join().ok()));
        assert_eq!(counts, [Some(200_000); 4]);
    }
}

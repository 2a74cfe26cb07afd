//! Lends a borrowed closure to other threads of the pool.
//!
//! rayon's `join` and `scope` run other people's jobs while they wait, which deadlocks a caller that holds a lock. Here the helpers
//! are `rayon::spawn` jobs, which come in by a *door*. The caller waits only for those that are inside.
//!
//! Waking a thread takes longer than many loops do. So a thread keeps its door from one loop to the next, and while its loops follow
//! each other closely, the helpers linger there. They leave as soon as the pool has other work, or the next loop is late.

use super::sync::{AtomicUsize, Condvar, Mutex, NOT_POISONED, Vigil, lock, spawn, spin_until, thread_local};
use super::{Moment, stack};
use crate::tuning::TENURE;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

type Work<'w> = &'w (dyn Fn() + Sync);

// The fields of a door's state, from the lowest bit up.
const OPEN: usize = 1;
const CALLER_ASLEEP: usize = 2;
/// The helpers that are using the invitation.
const INSIDE: usize = 4;
/// The helpers that will see the next invitation without being woken: those that are inside, lingering or on their way.
const CREW: usize = INSIDE * FIELD;
/// Counts the invitations, and wraps.
const ROUND: usize = CREW * FIELD;
const FIELD: usize = 1 << 10;
/// Helpers that rejoin may outnumber those that were wanted.
const MOST_HELPERS: usize = FIELD / 2 - 1;

fn count(state: usize, field: usize) -> usize {
    state / field % FIELD
}

#[derive(Clone, Copy)]
struct Invitation {
    /// The lifetime is a lie that [`Team`]'s `Drop` makes good.
    work: Work<'static>,
    helpers: usize,
    /// The bytes of stack that the work needs.
    room: usize,
    /// Whether another loop is likely to follow soon.
    lingers: bool,
}

/// A helper learns all that it needs from one cache line. CPUs fetch those in pairs.
#[repr(C, align(128))]
struct Door {
    state: AtomicUsize,
    invitation: UnsafeCell<Option<Invitation>>,
    bed: Mutex<()>,
    emptied: Condvar,
}

// SAFETY: the invitation is written only while the door is shut and all who found it open have left. Only those read it.
unsafe impl Sync for Door {}

pub struct Team {
    door: Arc<Door>,
    helpers: usize,
}

thread_local! {
    /// The doors of this thread that are not in use. A body may start a loop of its own, which needs another.
    static DOORS: RefCell<Vec<Arc<Door>>> = const { RefCell::new(Vec::new()) };
    static IS_LINGERING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `lead` on this thread. Until it returns, each helper that it invites may call `work`.
pub fn with_team<R>(helpers: usize, work: Work<'_>, lead: impl FnOnce(&Team) -> R) -> R {
    // SAFETY: the reference is used only by a helper that is inside. The team is dropped before this function returns or unwinds,
    // and then shuts the door and waits until nobody is inside. `lead` only borrows the team, so it cannot leak it.
    let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let door = DOORS.try_with(|doors| doors.borrow_mut().pop()).ok().flatten().unwrap_or_else(Door::new);
    let helpers = helpers.min(MOST_HELPERS);
    // SAFETY: a door that is not in use is shut, and all who found it open have left.
    unsafe {
        *door.invitation.get() = Some(Invitation { work, helpers, room: stack::wanted(), lingers: super::is_awake() })
    };
    lead(&Team { door, helpers })
}

impl Team {
    /// Invites as many helpers as are not inside.
    pub fn invite(&self) {
        let is_short = |state: &usize| state & OPEN == 0 || count(*state, INSIDE) < self.helpers;
        let missing = |state| self.helpers.saturating_sub(count(state, CREW));
        let opened =
            |state| Some(state).filter(is_short).map(|it| (it + missing(it) * CREW).wrapping_add(ROUND) | OPEN);
        if let Ok(state) = self.door.state.fetch_update(Release, Relaxed, opened) {
            for _ in 0..missing(state) {
                let member = Member { door: Arc::clone(&self.door), is_counted: true };
                spawn(move || member.serve());
            }
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        let Door { state, bed, emptied, .. } = &*self.door;
        let is_empty = |state| count(state, INSIDE) == 0;
        if !is_empty(state.fetch_and(!OPEN, Acquire)) && !spin_until(|| is_empty(state.load(Acquire))) {
            let mut bed = lock(bed);
            while !is_empty(state.fetch_or(CALLER_ASLEEP, Acquire)) {
                bed = emptied.wait(bed).expect(NOT_POISONED);
            }
            state.fetch_and(!CALLER_ASLEEP, Relaxed);
        }
        _ = DOORS.try_with(|doors| doors.borrow_mut().push(Arc::clone(&self.door)));
    }
}

impl Door {
    fn new() -> Arc<Self> {
        let (state, invitation) = (AtomicUsize::new(0), UnsafeCell::new(None));
        Arc::new(Self { state, invitation, bed: Mutex::new(()), emptied: Condvar::new() })
    }

    /// Works, unless the door has been shut. Returns the round, and whether to linger after it.
    fn visit(&self) -> Option<(usize, bool)> {
        let (state, _leave) = (self.state.fetch_add(INSIDE, Acquire), Leave(self));
        (state & OPEN != 0).then_some(())?;
        // SAFETY: this thread has come in by the open door.
        let Invitation { mut work, helpers, room, lingers } = unsafe { *self.invitation.get() }?;
        if count(state, INSIDE) < helpers {
            // A helper that has no room for the body stays away.
            stack::try_with_room(room, &mut work);
        }
        Some((state / ROUND, lingers))
    }
}

struct Leave<'d>(&'d Door);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        let state = self.0.state.fetch_sub(INSIDE, Release);
        if state & CALLER_ASLEEP != 0 && count(state, INSIDE) == 1 {
            let _bed = lock(&self.0.bed);
            self.0.emptied.notify_one();
        }
    }
}

/// A helper of one door.
struct Member {
    door: Arc<Door>,
    is_counted: bool,
}

impl Member {
    /// Leaves the crew, unless the door no longer has this `state`. So no invitation counts on a helper that does not see it.
    fn leave(&mut self, state: usize) -> bool {
        self.is_counted = self.door.state.compare_exchange(state, state - CREW, Relaxed, Relaxed).is_err();
        !self.is_counted
    }

    /// Lets the pool and the system run other work on this thread, and comes back to the crew if the pool had none.
    fn rejoin_if_idle(&mut self, vigil: &Vigil) -> bool {
        let was_lingering = IS_LINGERING.with(|it| it.replace(true));
        let is_idle = !was_lingering && vigil.give_way();
        IS_LINGERING.with(|it| it.set(was_lingering));
        let joined = |state| (count(state, CREW) < FIELD - 1).then_some(state + CREW);
        self.is_counted = is_idle && self.door.state.fetch_update(Relaxed, Relaxed, joined).is_ok();
        self.is_counted
    }

    /// Answers each invitation once, for as long as they keep coming.
    fn serve(mut self) {
        // A thread that has just led a loop itself is likely to be waiting in a `join`, which lingering would hold up.
        let may_linger = !super::is_awake();
        // A helper that comes too late for one loop may still be in time for the next.
        let (mut answered, mut vigil, started) = (None, may_linger.then(Vigil::new), Moment::now());
        loop {
            let state = self.door.state.load(Relaxed);
            if state & OPEN != 0 && answered != Some(state / ROUND) {
                if let Some((round, lingers)) = self.door.visit() {
                    // rayon may have started this job while it waits for another, which must not be kept waiting for ever.
                    (answered, vigil) =
                        (Some(round), (lingers && may_linger && started.is_within(TENURE)).then(Vigil::new));
                }
            } else if !vigil.as_mut().is_some_and(Vigil::watches)
                && self.leave(state)
                && !vigil.as_ref().is_some_and(|vigil| self.rejoin_if_idle(vigil))
            {
                return;
            }
        }
    }
}

/// rayon may drop a job that it has not run.
impl Drop for Member {
    fn drop(&mut self) {
        if self.is_counted {
            self.door.state.fetch_sub(CREW, Relaxed);
        }
    }
}

#[cfg(test)]
#[cfg(not(reduce_loom))]
mod tests {
    use super::{CREW, DOORS, Relaxed, count, with_team};
    use std::sync::atomic::AtomicUsize;

    #[test]
    fn each_of_many_loops_gets_its_helpers_and_all_leave_in_the_end() {
        rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
            for _ in 0..300 {
                let (arrived, inside) = (AtomicUsize::new(0), AtomicUsize::new(0));
                let meet = || {
                    inside.fetch_add(1, Relaxed);
                    arrived.fetch_add(1, Relaxed);
                    while arrived.load(Relaxed) < 3 {
                        std::thread::yield_now();
                    }
                    inside.fetch_sub(1, Relaxed);
                };
                with_team(2, &meet, |team| (team.invite(), meet()));
                // A helper that has left may come in again, before the door is shut.
                assert!(arrived.into_inner() >= 3 && inside.into_inner() == 0);
                crate::pool::note_end(std::time::Duration::ZERO);
            }
            let door = DOORS.with(|doors| doors.borrow()[0].clone());
            while std::sync::Arc::strong_count(&door) > 2 {
                std::thread::yield_now();
            }
            assert_eq!(count(door.state.load(Relaxed), CREW), 0);
        });
    }
}

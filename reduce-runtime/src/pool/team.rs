//! Lends a borrowed closure to other threads of the pool.
//!
//! rayon's `join` and `scope` run other people's jobs while they wait, which deadlocks a caller that holds a lock. Here the helpers
//! are `rayon::spawn` jobs, each of which takes a *seat* at the caller's *door*. The caller waits only for those that are inside.
//!
//! Waking a thread takes longer than many loops do. So a thread keeps its door from one loop to the next, and while its loops follow
//! each other closely, the helpers linger there. They leave as soon as the pool has other work, or the next loop is late.
//!
//! A helper writes only to its own seat, so a loop starts and ends in about the same time however many there are. Wherever the
//! caller writes the door and then reads a seat, a helper does the reverse. Both have a fence between, so one sees the other.

use super::sync::{AtomicUsize, Bell, Padded, fence, spawn, spin_until, thread_local};
use super::{Moment, stack};
use crate::tuning::{AWAKE, LOOKS_PER_WATCH, MOST_DEFERRED, SHORTEST_ABSENCE, TENURE};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

/// Takes the number of the helper's seat, which no other has meanwhile.
type Work<'w> = &'w (dyn Fn(usize) + Sync);

/// A door's state has the number of seats that are invited, which is zero while it is shut. Above that it counts the invitations, and wraps.
const ROUND: usize = 1 << 10;

// The states of a seat.
const VACANT: usize = 0;
/// A job is on its way. There is one for each such seat, though it may take another.
const SUMMONED: usize = 1;
const TAKEN: usize = 2;
/// Its helper may be using the invitation.
const INSIDE: usize = 3;

#[derive(Clone, Copy)]
struct Invitation {
    /// The lifetime is a lie that [`Team`]'s `Drop` makes good.
    work: Work<'static>,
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
    seats: Box<[Padded<AtomicUsize>]>,
    /// The jobs that are on their way.
    summoned: Padded<AtomicUsize>,
    emptied: Padded<Bell>,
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
    /// The seat that this thread had last, whose share of the data may still be in its cache.
    static USUAL_SEAT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Runs `lead` on this thread. Until it returns, each helper that it invites may call `work`.
pub fn with_team<R>(helpers: usize, work: Work<'_>, lead: impl FnOnce(&Team) -> R) -> R {
    // SAFETY: the reference is used only by a helper that is inside. The team is dropped before this function returns or unwinds,
    // and then shuts the door and waits until nobody is inside. `lead` only borrows the team, so it cannot leak it.
    let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let helpers = helpers.min(ROUND - 1);
    let spare = DOORS.try_with(|doors| doors.borrow_mut().pop()).ok().flatten();
    let door = spare.filter(|door| door.seats.len() >= helpers).unwrap_or_else(|| Door::new(helpers));
    // SAFETY: a door that is not in use is shut, and all who found it open have left.
    unsafe { *door.invitation.get() = Some(Invitation { work, room: stack::wanted(), lingers: super::is_awake() }) };
    lead(&Team { door, helpers })
}

impl Team {
    fn seats(&self) -> impl Iterator<Item = &AtomicUsize> {
        self.door.seats[..self.helpers].iter().map(|seat| &seat.0)
    }

    /// Invites the helpers that are not inside.
    pub fn invite(&self) {
        let state = self.door.state.load(Relaxed);
        if !state.is_multiple_of(ROUND) && self.seats().all(|seat| seat.load(Relaxed) == INSIDE) {
            return;
        }
        self.door.state.store((state - state % ROUND).wrapping_add(ROUND) + self.helpers, Release);
        fence(SeqCst);
        // A helper that is only asking the pool for other work is back sooner than another could be woken.
        if spin_until(SHORTEST_ABSENCE, || self.seats().all(|seat| seat.load(Relaxed) != VACANT)) {
            return;
        }
        for _ in self.seats().filter(|seat| change(seat, VACANT, SUMMONED)) {
            self.door.summoned.0.fetch_add(1, Relaxed);
            let mut summons = Summons(Some(Arc::clone(&self.door)));
            spawn(move || summons.answer().into_iter().for_each(Helper::serve));
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        let state = self.door.state.load(Relaxed);
        self.door.state.store(state - state % ROUND, Relaxed);
        fence(SeqCst);
        self.door.emptied.0.wait_until(|| self.seats().all(|seat| seat.load(Acquire) != INSIDE));
        _ = DOORS.try_with(|doors| doors.borrow_mut().push(Arc::clone(&self.door)));
    }
}

/// Whether a `seat` had the state `from`. A look comes first, as even an exchange that fails takes its cache line away.
fn change(seat: &AtomicUsize, from: usize, to: usize) -> bool {
    seat.load(Relaxed) == from && seat.compare_exchange(from, to, AcqRel, Relaxed).is_ok()
}

impl Door {
    fn new(helpers: usize) -> Arc<Self> {
        let seats = (0..helpers.max(super::threads() - 1)).map(|_| Padded(AtomicUsize::new(VACANT))).collect();
        let (state, invitation, summoned, emptied) = Default::default();
        Arc::new(Self { state, invitation, seats, summoned, emptied })
    }
}

/// A job that is on its way to a door.
struct Summons(Option<Arc<Door>>);

impl Summons {
    fn answer(&mut self) -> Option<Helper> {
        let door = self.0.take()?;
        door.summoned.0.fetch_sub(1, Relaxed);
        let usual = USUAL_SEAT.try_with(Cell::get).ok().filter(|&usual| usual < door.seats.len());
        // Another job may take the seat that was meant for this one, and leave it one that the search has passed.
        let mut seats = usual.into_iter().chain((0..door.seats.len()).cycle());
        let seat = seats.find(|&seat| door.seats[seat].0.compare_exchange(SUMMONED, TAKEN, AcqRel, Relaxed).is_ok())?;
        _ = USUAL_SEAT.try_with(|usual| usual.set(seat));
        Some(Helper { door, seat, answered: 0, deferred: 0 })
    }
}

/// rayon may drop a job that it has not run.
impl Drop for Summons {
    fn drop(&mut self) {
        self.answer().inspect(|helper| helper.seat().store(VACANT, Release));
    }
}

/// A thread that has a seat.
struct Helper {
    door: Arc<Door>,
    seat: usize,
    /// The state of the door at its latest visit.
    answered: usize,
    /// The watches in a row after which it has not asked the pool for other work.
    deferred: u32,
}

struct Leave<'h>(&'h Helper);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        self.0.seat().store(TAKEN, Release);
        self.0.door.emptied.0.ring();
    }
}

impl Helper {
    fn seat(&self) -> &AtomicUsize {
        &self.door.seats[self.seat].0
    }

    fn is_invited(&self) -> bool {
        let state = self.door.state.load(Relaxed);
        self.seat < state % ROUND && state != self.answered
    }

    /// Works, unless the door has been shut. Returns its state, and whether to linger.
    fn visit(&self) -> Option<(usize, bool)> {
        self.seat().store(INSIDE, Release);
        fence(SeqCst);
        let (state, _leave) = (self.door.state.load(Acquire), Leave(self));
        (self.seat < state % ROUND).then_some(())?;
        // SAFETY: this thread has come in by the open door.
        let Invitation { work, room, lingers } = unsafe { *self.door.invitation.get() }?;
        // A helper that has no room for the body stays away.
        stack::try_with_room(room, &mut || work(self.seat));
        Some((state, lingers))
    }

    /// Looks for an invitation for a few microseconds.
    fn watch(&self) -> bool {
        (0..LOOKS_PER_WATCH).any(|_| (std::hint::spin_loop(), self.is_invited()).1)
    }

    /// Gives up the seat, and runs a job of the pool if it `may_stay` and one is waiting. Returns whether it has the seat again.
    fn give_way(&mut self, may_stay: bool) -> bool {
        // A job for another seat needs a thread that has none.
        let defers = may_stay && self.deferred < MOST_DEFERRED && self.door.summoned.0.load(Relaxed) > 0;
        self.deferred = if defers { self.deferred + 1 } else { 0 };
        if defers {
            return true;
        }
        self.seat().store(VACANT, Release);
        fence(SeqCst);
        (self.is_invited() || may_stay && is_pool_idle()) && change(self.seat(), VACANT, TAKEN)
    }

    /// Answers each invitation once, for as long as they keep coming.
    fn serve(mut self) {
        // A thread that has just led a loop itself is likely to be waiting in a `join`, which lingering would hold up.
        let may_linger = !super::is_awake() && !cfg!(reduce_loom);
        // A helper that comes too late for one loop may still be in time for the next.
        let (mut idle_since, started) = (may_linger.then(Moment::now), Moment::now());
        loop {
            if self.is_invited() || idle_since.is_some() && self.watch() {
                if let Some((state, lingers)) = self.visit() {
                    // rayon may have started this job while it waits for another, which must not be kept waiting for ever.
                    let now = Some(Moment::now()).filter(|now| lingers && may_linger && now.since(started) < TENURE);
                    (self.answered, idle_since) = (state, now);
                }
            } else if !self.give_way(idle_since.is_some_and(|since| since.is_within(AWAKE))) {
                return;
            } else if !self.is_invited() {
                // Another thread may need this core.
                std::thread::yield_now();
            }
        }
    }
}

/// Runs a job of the pool if one is waiting, unless this thread is in such a job already.
fn is_pool_idle() -> bool {
    let was_lingering = IS_LINGERING.with(|it| it.replace(true));
    let is_idle = !was_lingering && rayon::yield_now() == Some(rayon::Yield::Idle);
    IS_LINGERING.with(|it| it.set(was_lingering));
    is_idle
}

#[cfg(test)]
#[cfg(not(reduce_loom))]
mod tests {
    use super::{DOORS, Relaxed, VACANT, with_team};
    use std::sync::atomic::AtomicUsize;

    #[test]
    fn each_of_many_loops_gets_a_helper_in_each_seat_and_all_leave_in_the_end() {
        rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap().install(|| {
            for helpers in [2, 4, 1, 3].repeat(100) {
                let (arrived, inside) = (AtomicUsize::new(0), AtomicUsize::new(0));
                let meet = |seat: usize| {
                    assert_eq!(inside.fetch_or(1 << seat, Relaxed) & 1 << seat, 0);
                    arrived.fetch_or(1 << seat, Relaxed);
                    while arrived.load(Relaxed) != (2 << helpers) - 1 {
                        std::thread::yield_now();
                    }
                    inside.fetch_and(!(1 << seat), Relaxed);
                };
                with_team(helpers, &meet, |team| (team.invite(), meet(helpers)));
                assert_eq!(inside.into_inner(), 0);
                crate::pool::note_end(std::time::Duration::ZERO);
            }
            let door = DOORS.with(|doors| doors.borrow()[0].clone());
            while std::sync::Arc::strong_count(&door) > 2 {
                std::thread::yield_now();
            }
            assert!(door.seats.iter().all(|seat| seat.0.load(Relaxed) == VACANT));
        });
    }
}

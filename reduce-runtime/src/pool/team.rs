//! Lends a borrowed closure to other threads of the pool.
//!
//! rayon's `join` and `scope` run other people's jobs while they wait, which deadlocks a caller that
//! holds a lock. Here the helpers are `rayon::spawn` jobs. The caller waits only for those that are
//! inside the closure; one that starts late finds the door shut and returns.

use super::stack;
use super::sync::{Condvar, Mutex, NOT_POISONED, lock, spawn, spin_until};
use std::sync::Arc;

type Work<'w> = &'w (dyn Fn() + Sync);

struct Door {
    state: Mutex<Room>,
    emptied: Condvar,
}

struct Room {
    /// `None` once the door is shut. The lifetime is a lie that [`Team`]'s `Drop` makes good.
    work: Option<Work<'static>>,
    inside: usize,
    caller_asleep: bool,
}

pub struct Team {
    door: Arc<Door>,
    helpers: usize,
}

/// In a pool that is always busy, jobs that nobody starts must not pile up without limit.
const MOST_UNSTARTED: usize = 64;

thread_local! {
    /// Cloned into each job that this thread spawns, until the job starts.
    static UNSTARTED: Arc<()> = Arc::new(());
}

/// Runs `lead` on this thread. Until it returns, each helper that it invites may call `work`.
pub fn with_team<R>(helpers: usize, work: Work<'_>, lead: impl FnOnce(&Team) -> R) -> R {
    // SAFETY: the reference is used only by a helper that is counted in `inside`. The team is dropped
    // before this function returns or unwinds, and then takes the reference away and waits until
    // nobody is inside. `lead` only borrows the team, so it cannot leak it.
    let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let state = Mutex::new(Room { work: Some(work), inside: 0, caller_asleep: false });
    lead(&Team { door: Arc::new(Door { state, emptied: Condvar::new() }), helpers })
}

impl Team {
    /// Invites as many helpers as are neither inside nor on their way.
    pub fn invite(&self) {
        for _ in Arc::strong_count(&self.door) - 1..self.helpers {
            let Ok(ticket) = UNSTARTED.try_with(Arc::clone) else { return };
            if Arc::strong_count(&ticket) > self.helpers + MOST_UNSTARTED {
                return;
            }
            let (door, room) = (Arc::clone(&self.door), stack::wanted());
            spawn(move || {
                drop(ticket);
                // A helper that has no room for the body stays away.
                stack::try_with_room(room, &mut || door.visit());
            });
        }
    }
}

impl Door {
    fn visit(&self) {
        let work = {
            let mut room = lock(&self.state);
            let Some(work) = room.work else { return };
            room.inside += 1;
            work
        };
        let _leave = Leave(self);
        work();
    }
}

struct Leave<'d>(&'d Door);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        let mut room = lock(&self.0.state);
        room.inside -= 1;
        if room.inside == 0 && room.caller_asleep {
            self.0.emptied.notify_one();
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        lock(&self.door.state).work = None;
        if spin_until(|| lock(&self.door.state).inside == 0) {
            return;
        }
        let mut room = lock(&self.door.state);
        room.caller_asleep = true;
        while room.inside > 0 {
            room = self.door.emptied.wait(room).expect(NOT_POISONED);
        }
    }
}

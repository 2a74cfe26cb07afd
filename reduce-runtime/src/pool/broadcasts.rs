//! The one kind of job that a waiting thread must run, as no other thread can.
//!
//! A body that calls `rayon::broadcast` waits for every thread of the pool, and the loop's caller may be one that waits for the body.
//! That thread may also hold a lock which someone else's broadcast wants. So it answers only after a long wait, unless it has
//! lately had to.

use crate::tuning::{AWAKE, LONGEST_NAP};
use std::cell::Cell;
use std::time::Duration;

thread_local!(static NAP: Cell<Duration> = const { Cell::new(LONGEST_NAP) });

/// How long a waiting thread sleeps before it [answers](answer).
pub fn nap() -> Duration {
    NAP.get()
}

/// Runs this thread's part of a broadcast, if one is waiting. rayon gives those only to a thread that has no jobs of its own left.
pub fn answer() {
    let has_run = !super::is_busy() && rayon::yield_local() == Some(rayon::Yield::Executed);
    NAP.set(if has_run { AWAKE } else { LONGEST_NAP.min(2 * NAP.get()) });
}

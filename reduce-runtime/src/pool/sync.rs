//! The primitives of the team and the pipeline: the real ones, or loom's for model checking.

use super::Moment;
use crate::tuning::{AWAKE, LOOKS_PER_WATCH};
#[cfg(reduce_loom)]
pub use loom::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};
#[cfg(not(reduce_loom))]
pub use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};

#[cfg(not(reduce_loom))]
pub use std::thread_local;

/// loom's takes no `const`.
#[cfg(reduce_loom)]
macro_rules! loom_thread_local {
    ($($(#[$doc:meta])* static $name:ident: $ty:ty = const $value:block;)*) => {
        loom::thread_local!($(static $name: $ty = $value;)*);
    };
}
#[cfg(reduce_loom)]
pub(super) use loom_thread_local as thread_local;

/// Runs `job` on another thread of the pool, at some time or never.
pub fn spawn(job: impl FnOnce() + Send + 'static) {
    #[cfg(reduce_loom)]
    {
        // loom has five threads in all.
        loom::lazy_static!(static ref SPAWNED: std::sync::atomic::AtomicUsize = 0.into(););
        if SPAWNED.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 3 {
            loom::thread::Builder::new().stack_size(1 << 16).spawn(job).expect("loom can start a thread");
        }
    }
    #[cfg(not(reduce_loom))]
    super::spawn(job);
}

/// Waits briefly for `ready`, without sleeping, since a wake-up takes longer than most batches.
pub fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    #[cfg(not(reduce_loom))]
    for round in 0..256 {
        if ready() {
            return true;
        }
        if round < 128 {
            (0..8).for_each(|_| std::hint::spin_loop());
        } else {
            std::thread::yield_now();
        }
    }
    ready()
}

/// A helper's wait for the next loop, which is cut into short watches. A model has none.
pub struct Vigil {
    since: Moment,
    looks: u32,
}

impl Vigil {
    pub fn new() -> Self {
        Self { since: Moment::now(), looks: 0 }
    }

    /// Pauses before the next look, unless a watch has ended.
    pub fn watches(&mut self) -> bool {
        std::hint::spin_loop();
        self.looks = (self.looks + 1) % LOOKS_PER_WATCH;
        self.looks != 0 && !cfg!(reduce_loom)
    }

    /// Runs a job of the pool, if one is waiting, and lets the system run another thread. Returns whether to go on watching.
    pub fn give_way(&self) -> bool {
        let is_idle = || rayon::yield_now() == Some(rayon::Yield::Idle);
        let goes_on = !cfg!(reduce_loom) && self.since.is_within(AWAKE) && is_idle();
        if goes_on {
            std::thread::yield_now();
        }
        goes_on
    }
}

pub const NOT_POISONED: &str = "nothing panics under the scheduler's locks";

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(NOT_POISONED)
}

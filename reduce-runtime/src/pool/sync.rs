//! The primitives of the team and its schedulers: the real ones, or loom's for model checking.
//!
//! A thread that sleeps takes tens of microseconds to wake, and holds up all that wait for it. So they look for a while before
//! they sleep, and by loads alone: many threads that look through a lock put each other to sleep.

use super::{Moment, broadcasts};
use crate::tuning::{AWAKE, LOOKS_PER_YIELD};
#[cfg(reduce_loom)]
pub use loom::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize, atomic::fence};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
#[cfg(not(reduce_loom))]
pub use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize, atomic::fence};
use std::time::Duration;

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

/// Looks until `ready`, for no longer than this `patience`, and returns whether it was. Only speed may depend on that, as a
/// model does not look at all.
pub fn spin_until(patience: Duration, mut ready: impl FnMut() -> bool) -> bool {
    if cfg!(reduce_loom) || ready() {
        return !cfg!(reduce_loom);
    }
    let (since, mut looks) = (Moment::now(), 0_u32);
    while !looks.is_multiple_of(16) || since.is_within(patience) {
        std::hint::spin_loop();
        if ready() {
            return true;
        }
        looks += 1;
        // The thread that is awaited may need this core.
        if looks.is_multiple_of(LOOKS_PER_YIELD) {
            std::thread::yield_now();
        }
    }
    false
}

/// A value with two cache lines to itself, since CPUs fetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// Lets one thread at a time wait for something that others make true, at no cost to them while it is awake.
#[derive(Default)]
pub struct Bell {
    is_awaited: AtomicUsize,
    bed: Mutex<()>,
    rung: Condvar,
}

impl Bell {
    pub fn wait_until(&self, mut ready: impl FnMut() -> bool) {
        if spin_until(AWAKE, &mut ready) {
            return;
        }
        let mut bed = lock(&self.bed);
        loop {
            self.is_awaited.store(1, Relaxed);
            // With the fence in `ring`, either this thread sees the change or the other sees that it is awaited.
            fence(SeqCst);
            if ready() {
                return self.is_awaited.store(0, Relaxed);
            }
            let slept;
            (bed, slept) = self.rung.wait_timeout(bed, broadcasts::nap()).expect(NOT_POISONED);
            if slept.timed_out() {
                drop(bed);
                broadcasts::answer();
                bed = lock(&self.bed);
            }
        }
    }

    /// Follows each change that may be awaited.
    pub fn ring(&self) {
        fence(SeqCst);
        if self.is_awaited.load(Relaxed) != 0 {
            let _bed = lock(&self.bed);
            self.is_awaited.store(0, Relaxed);
            self.rung.notify_one();
        }
    }
}

pub const NOT_POISONED: &str = "nothing panics under the scheduler's locks";

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(NOT_POISONED)
}

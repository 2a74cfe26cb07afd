//! The primitives of the team and the pipeline: the real ones, or loom's for model checking.

#[cfg(reduce_loom)]
pub use loom::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};
#[cfg(not(reduce_loom))]
pub use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicUsize};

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

pub const NOT_POISONED: &str = "nothing panics under the scheduler's locks";

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(NOT_POISONED)
}

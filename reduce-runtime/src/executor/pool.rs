//! rayon's current pool.
//!
//! Asking rayon anything about its global pool starts that pool, after which the user can no longer configure it. So the
//! pool is started only once a loop has work for it, and its size is a guess until then.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

const HAS_THREADS: bool = !cfg!(all(target_family = "wasm", not(target_feature = "atomics")));
/// Enough for a loop to find out whether threads would pay.
const GUESS: usize = 2;

/// The threads of the global pool, or one if it could not be started.
static GLOBAL: OnceLock<usize> = OnceLock::new();

fn known() -> Option<usize> {
    match HAS_THREADS.then(rayon::current_thread_index) {
        None => Some(1),
        Some(Some(_)) => Some(rayon::current_num_threads()),
        Some(None) => GLOBAL.get().copied(),
    }
}

/// The threads that a loop can expect. Nothing that decides a result may depend on this.
pub fn threads() -> usize {
    known().unwrap_or(GUESS)
}

pub fn is_started() -> bool {
    known().is_some()
}

/// Starts the pool if that is due, and returns the threads that a loop has.
pub fn start() -> usize {
    let start_global = || match rayon::ThreadPoolBuilder::new().build_global() {
        // Only a failure to spawn has a cause. Any other error says that the pool has been started before.
        Err(error) if error.source().is_some() => 1,
        // rayon panics if that earlier start failed, and has no way to ask first.
        _ => catch_unwind(rayon::current_num_threads).unwrap_or(1),
    };
    known().unwrap_or_else(|| *GLOBAL.get_or_init(start_global))
}

/// Runs `job` on another thread of the pool, at some time or never.
#[cfg_attr(reduce_loom, expect(dead_code))]
pub fn spawn(job: impl FnOnce() + Send + 'static) {
    if start() > 1 {
        // With debug assertions, rayon panics if a pool that is shutting down is given a job.
        _ = catch_unwind(AssertUnwindSafe(|| rayon::spawn(job)));
    }
}

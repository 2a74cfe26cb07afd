//! Threads, from rayon's current pool: a [`team`] of helpers, and three schedulers on it: [`stealing`], the ordered
//! [`pipeline`] and the [`procession`] of a wavefront.
//!
//! Asking rayon anything about its global pool starts that pool, after which the user can no longer configure it. So the
//! pool is started only once a loop has work for it, and its size is a guess until then.

mod broadcasts;
pub mod clock;
mod ending;
pub mod helpers;
pub mod pipeline;
pub mod procession;
pub mod stack;
pub mod stealing;
mod sync;
mod team;

pub(crate) use clock::Moment;
pub(crate) use ending::Flow;
pub(crate) use pipeline::Task;
pub(crate) use stealing::Vouched;

use crate::tuning::{AWAKE, WORTH_A_SURPLUS_THREAD};
use helpers::Helpers;
use std::cell::Cell;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

const HAS_THREADS: bool = !cfg!(all(target_family = "wasm", not(target_feature = "atomics")));
/// Enough for a loop to find out whether threads would pay.
const GUESS: usize = 2;
const SURELY_LONG: Duration = Duration::from_millis(10);
const DOUBTED_REQUESTS: u32 = 6;

/// The threads of the global pool, or one if it could not be started.
static GLOBAL: OnceLock<usize> = OnceLock::new();

thread_local! {
    /// When the latest loop of this thread ended that was long enough to time.
    static LATEST_END: Cell<Option<Moment>> = const { Cell::new(None) };
}

/// Notes that a loop of this thread ends after this `delay`.
pub fn note_end(delay: Duration) {
    LATEST_END.set(Some(Moment::now().after(delay)));
}

/// Whether the loops of this thread follow each other so closely that helpers stay awake between them.
pub fn is_awake() -> bool {
    LATEST_END.get().is_some_and(|end| end.is_within(AWAKE))
}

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

/// A small number that no other thread of this one's pool has. It is zero outside a pool.
pub fn number() -> usize {
    HAS_THREADS.then(rayon::current_thread_index).flatten().map_or(0, |index| index + 1)
}

/// Locks a mutex that all the threads of a loop may want at once, each briefly. Its own `lock` would soon put them to sleep.
/// What it guards must stay whole if a holder panics.
pub fn lock_awake<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let (mut guard, mut pauses) = (None, 1);
    sync::spin_until(AWAKE, || {
        guard = mutex.try_lock().ok();
        // Each attempt takes the cache line away from the holder.
        if guard.is_none() {
            pauses = 32.min(2 * pauses);
            (0..pauses).for_each(|_| std::hint::spin_loop());
        }
        guard.is_some()
    });
    guard.unwrap_or_else(|| mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// The most threads for so many picoseconds of `work`: those that can run at once, or more if it is long.
pub fn running(work: u64) -> usize {
    cores().max(2).max(usize::try_from(work / WORTH_A_SURPLUS_THREAD).unwrap_or(usize::MAX))
}

/// Whether this thread has jobs that no other has come for, so that the pool seems to have enough to do.
pub fn is_busy() -> bool {
    HAS_THREADS && rayon_core::current_thread_has_pending_tasks() == Some(true)
}

/// Whether a loop that asks for threads, and has run for `elapsed`, should get them. A short loop looks slow on a cold
/// cache, so the global pool waits for a loop that has lasted a while, or for many requests.
pub fn is_due(elapsed: Duration) -> bool {
    static REQUESTS: AtomicU32 = AtomicU32::new(0);
    known().is_some() || elapsed >= SURELY_LONG || REQUESTS.fetch_add(1, Relaxed) >= DOUBTED_REQUESTS
}

/// Starts the pool if it is not running, and returns the threads that a loop has.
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

/// Whether a loop may leave the calling thread. The driver does not know its types, so this stands for their bounds.
#[derive(Clone, Copy)]
pub struct Sharing(bool);

impl Sharing {
    pub const ALONE: Self = Self(false);

    /// # Safety
    /// The result goes only with a loop whose items and state are `Send`, and whose closures and sinks are also `Sync`.
    pub const unsafe fn vouched() -> Self {
        Self(true)
    }

    #[inline(always)]
    pub fn is_alone(self) -> bool {
        !self.0
    }

    #[inline]
    pub fn threads(self) -> usize {
        if self.0 { threads() } else { 1 }
    }

    /// As many of the `wanted` helpers as the loop may have.
    pub fn allow(self, wanted: usize) -> usize {
        if self.0 { wanted } else { 0 }
    }

    /// The helpers that may merge the loop's sinks.
    pub fn helpers(self) -> Helpers {
        if self.0 { Helpers(start() - 1) } else { Helpers::NONE }
    }
}

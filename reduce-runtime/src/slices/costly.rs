//! Finds out whether a function is slow enough to be worth mapping ahead, on all threads.

use crate::pool;
use crate::pool::Moment;
use crate::schedule::{Site, Sites, cost_of};
use crate::tuning::{WORTH_A_THREAD, WORTH_DRAWING};

static SITES: Sites = Sites::new();

/// Runs `map`, which makes `len` calls in parallel, unless they were last seen to be fast.
#[inline(always)]
pub fn map_if_costly<R, F: FnOnce() -> R>(len: usize, map: F) -> Option<R> {
    let site = SITES.of(timed::<R, F> as *const ());
    (!site.is_below(1, WORTH_DRAWING)).then(|| timed(site, len, map))
}

#[inline(never)]
fn timed<R, F: FnOnce() -> R>(site: &Site, len: usize, map: F) -> R {
    let started = Moment::now();
    let result = map();
    // The calls ran on as many threads as were worth waking.
    let time = started.elapsed();
    let threads = (cost_of(time, 1) / WORTH_A_THREAD).clamp(1, pool::threads() as u64);
    site.note_cost(cost_of(time, len).saturating_mul(threads));
    result
}

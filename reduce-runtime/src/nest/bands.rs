//! Runs the outermost loop of a nest in bands of iterations, on more threads where that pays. Nothing here changes a result.

use super::domain::Span;
use crate::cpu::{cold_path, dispatch};
use crate::pool::{self, Flow, Moment, Sharing, stealing};
use crate::report::report;
use crate::schedule::profile::{Glance, Site, cost_of, is_hurried, note_end, one_of_64, set_hurried};
use crate::schedule::sites::Sites;
use crate::tuning::{BANDS_PER_THREAD, SMALLEST_TILED, WORTH_A_THREAD, WORTH_AN_AWAKE_THREAD, WORTH_TIMING};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The cost of a site is that of this many operations, which take far longer than a picosecond.
const UNIT: usize = 64;

/// Some iterations of the outermost loop.
#[derive(Clone, Copy)]
pub struct Band {
    pub counters: Span,
    /// Those of all the bands that may run at the same time.
    pub all: Span,
}

/// What the compiler knows of a nest.
pub struct Outline {
    pub place: &'static str,
    /// Whether the bands may run at once, in any order.
    pub is_shared: bool,
    /// Whether one thread runs the kernel faster than the plain loop.
    pub has_lanes: bool,
    /// The height of a band is a multiple of this.
    pub granule: usize,
    /// A lower band runs slower.
    pub height: usize,
}

/// The operations that a loop with these `trips` makes, at `each` in an iteration.
#[inline(always)]
pub fn operations(trips: isize, each: usize) -> usize {
    // A product that wraps is of loops that would never end.
    (trips as usize).wrapping_mul(each)
}

/// The fewest operations that are tiled.
static SMALLEST: AtomicUsize = AtomicUsize::new(SMALLEST_TILED);

/// Makes every loop in the process that may be shared at all be shared, in pieces of odd lengths, and every nest that may be
/// tiled be tiled. For tests.
pub fn hurry(hurried: bool) {
    SMALLEST.store(if hurried { 1 } else { SMALLEST_TILED }, Relaxed);
    set_hurried(hurried);
}

/// Whether a nest with this many operations would not pay for the tests before it.
#[inline(always)]
pub fn is_small(operations: usize) -> bool {
    operations < SMALLEST.load(Relaxed)
}

/// Whether `tiled`, which must be `#[inline(always)]`, has run the nest. Out of line it would be given the addresses of the
/// user's variables, which a small nest must then load again after each store.
#[inline(always)]
pub fn attempt(tiled: impl FnOnce() -> Option<()>) -> bool {
    cold_path();
    tiled().is_some()
}

/// `None` if the kernel `is_slower`, and no test asks for it.
pub fn unless_slower(is_slower: bool) -> Option<()> {
    (!is_slower || is_hurried()).then_some(())
}

impl Outline {
    /// `None` if the kernel would be no faster. Each loop that has lanes comes with its most trips, and the least that pay.
    pub fn admits(&self, loops: &[(isize, isize)]) -> Option<()> {
        let gains = (self.has_lanes || pool::threads() > 1) && loops.iter().all(|(most, least)| most >= least);
        unless_slower(!gains)
    }

    /// Calls `kernel`, which must be `#[inline(always)]`, with bands that have each counter of `parts` once. Each part ends
    /// before the next starts.
    #[inline(always)]
    pub fn run<K: Fn(Band) + Sync>(&self, sites: &Sites, parts: &[Span], operations: usize, kernel: K) {
        self.drive_all(sites.of(in_vectors::<K> as *const ()), parts, operations, &|band| in_vectors(&kernel, band));
    }

    fn drive_all(&self, site: &Site, parts: &[Span], operations: usize, kernel: &(dyn Fn(Band) + Sync)) {
        let each = operations / parts.iter().map(|part| part.len()).sum::<usize>().max(1);
        for &part in parts.iter().filter(|part| part.len() > 0) {
            self.drive(site, part, (each * part.len()).div_ceil(UNIT), kernel);
        }
    }

    /// The height of the bands for `len` iterations on `threads`.
    fn band(&self, len: usize, threads: usize) -> usize {
        let even = len.div_ceil(threads * BANDS_PER_THREAD);
        let multiple = if len >= threads * self.height { self.height } else { len.div_ceil(threads) };
        even.next_multiple_of(multiple.next_multiple_of(self.granule))
    }

    fn drive(&self, site: &Site, all: Span, units: usize, kernel: &(dyn Fn(Band) + Sync)) {
        let run = |start: usize, end: usize| {
            let low = all.low + start as isize;
            kernel(Band { counters: Span { low, high: all.high.min(all.low + end as isize - 1) }, all });
        };
        let (len, glance) = (all.len(), Glance { is_brief: false, is_hurried: is_hurried() });
        let threads = if !self.is_shared || len == 1 || !glance.is_hurried && site.is_below(units, WORTH_TIMING) {
            run(0, len);
            1
        } else {
            self.pace(site, glance, len, units, &run)
        };
        report!(debug, self, "{len} iterations on {threads} thread{}, in tiles", if threads > 1 { "s" } else { "" });
    }

    /// Runs `len` iterations that have so many `units` of work, and returns the number of threads.
    fn pace(
        &self,
        site: &Site,
        glance: Glance,
        len: usize,
        units: usize,
        run: &(dyn Fn(usize, usize) + Sync),
    ) -> usize {
        // SAFETY: `run` is `Sync`.
        let profile = site.profile(glance, unsafe { Sharing::vouched() }, 0, false);
        let (started, mut done, mut cost) = (Moment::now(), 0, profile.cost);
        if cost == 0 && profile.threads > 1 && !glance.is_hurried {
            done = len.div_ceil(4 * BANDS_PER_THREAD).next_multiple_of(self.granule).min(len);
            run(0, done);
            cost = cost_of(started.elapsed(), units / len.div_ceil(done));
        }
        let (left, time) = (len - done, cost.saturating_mul(units as u64));
        let entry = if profile.is_awake { WORTH_AN_AWAKE_THREAD } else { WORTH_A_THREAD };
        let worth = usize::try_from(time / entry).unwrap_or(usize::MAX).min(left.div_ceil(self.granule));
        let threads = match worth {
            _ if glance.is_hurried => profile.threads,
            2.. if profile.threads > 1 && pool::is_due(Duration::from_nanos(time / 1000)) => worth.min(pool::start()),
            _ => 1,
        };
        let busy = if threads > 1 {
            let band = if glance.is_hurried { 1 + left / (2 + one_of_64() % 8) } else { self.band(left, threads) };
            let (count, piece) =
                (left.div_ceil(band), |index: usize| run(done + index * band, done + (index + 1) * band));
            let usual = stealing::for_each(count, threads - 1, &|index| (piece(index), Flow::Continue).1);
            usual.map(|usual| usual.saturating_mul(count as u32))
        } else {
            (left > 0).then(|| run(done, len));
            Some(started.elapsed())
        };
        busy.into_iter().for_each(|busy| site.note_cost(cost_of(busy, units)));
        note_end();
        threads
    }
}

fn in_vectors<K: Fn(Band)>(kernel: &K, mut band: Band) {
    dispatch(
        kernel,
        &mut band,
        &mut (),
        (),
        #[inline(always)]
        |kernel: &K, band: &mut Band, _: &mut (), (), _| kernel(*band),
    );
}

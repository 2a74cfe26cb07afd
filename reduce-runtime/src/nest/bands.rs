//! Runs the outermost loop of a nest in bands of iterations, on more threads where that pays. Nothing here changes a result.

use super::division::{Band, Cut, Division, Work};
use super::domain::{Axis, Span};
use crate::cpu::{Load, before_call, dispatch, has_wide_vectors};
use crate::pool::{self, Moment, Sharing};
use crate::report::report;
use crate::schedule::profile::{Glance, Site, cost_of, is_hurried, one_of, paying_threads, set_hurried};
use crate::schedule::sites::Sites;
use crate::schedule::variants::{Timeable, Variant};
use crate::tuning::{BANDS_PER_THREAD, LONGEST_TAPED, SMALLEST_TILED, WORTH_TIMING};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The cost of a site is that of this many operations, which take far longer than a picosecond.
const UNIT: usize = 64;

/// What the compiler knows of a nest.
pub struct Outline {
    pub place: &'static str,
    pub is_reversed: bool,
    /// Whether bands may run at once.
    pub is_shared: bool,
    /// Whether one thread runs the kernel faster than the plain loop.
    pub has_lanes: bool,
    /// Whether it has tiles, which use AVX-512 until a race has shown otherwise.
    pub has_tiles: bool,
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
    pub fn run<const MAY_BE_WIDE: bool, K: Fn(Band<'_>) + Sync>(
        &self,
        sites: &Sites,
        division: Division<'_>,
        parts: &[Span],
        operations: usize,
        kernel: &K,
    ) {
        let site = sites.of(in_vectors::<MAY_BE_WIDE, K> as *const ());
        before_call();
        self.drive_all(site, MAY_BE_WIDE, division, parts, operations, &|band, is_wide| {
            in_vectors::<MAY_BE_WIDE, K>(kernel, band, is_wide)
        });
    }

    /// The parts of `counters` in order, each with its share of the `operations`. A tape has the values of one part.
    pub fn taped(&self, counters: Span, operations: usize) -> impl Iterator<Item = (Span, usize)> + use<> {
        let (axis, len) = (Axis { counters, is_reversed: self.is_reversed }, counters.len());
        let most = if is_hurried() { 11 } else { LONGEST_TAPED };
        let part = move |start: usize| axis.between(start as isize, len.min(start + most) as isize - 1);
        (0..len).step_by(most).map(part).map(move |part| (part, operations / len * part.len()))
    }

    fn drive_all(
        &self,
        site: &Site,
        may_be_wide: bool,
        division: Division<'_>,
        parts: &[Span],
        operations: usize,
        kernel: &(dyn Fn(Band<'_>, bool) + Sync),
    ) {
        let open = Variant::USUAL.with_if(may_be_wide && has_wide_vectors(), Variant::OTHER_WIDTH);
        let threads = if self.is_shared { pool::threads() } else { 1 };
        let open = open.with_fewer_threads(site.work(operations / UNIT) / parts.len().max(1) as u64, threads);
        let (variant, lap) = site.races.start(operations, open, Timeable::WHOLE);
        let glance = Glance { is_brief: false, is_hurried: is_hurried(), thinning: variant.thinning() };
        let kernel = &|band: Band<'_>| kernel(band, self.has_tiles != variant.has(Variant::OTHER_WIDTH));
        let each = operations / parts.iter().map(|part| part.len()).sum::<usize>().max(1);
        for &counters in parts.iter().filter(|part| part.len() > 0) {
            let work = Work { axis: Axis { counters, is_reversed: self.is_reversed }, division, kernel };
            self.drive(site, glance, &work, (each * counters.len()).div_ceil(UNIT));
        }
        lap.end(operations);
    }

    fn drive(&self, site: &Site, glance: Glance, work: &Work<'_>, units: usize) {
        let len = work.axis.counters.len();
        let threads = if !self.is_shared || len == 1 || !glance.is_hurried && site.is_below(units, WORTH_TIMING) {
            work.run_alone(0..len);
            1
        } else {
            self.pace(site, glance, work, units)
        };
        report!(debug, self, "{len} iterations on {threads} thread{}, in tiles", if threads > 1 { "s" } else { "" });
    }

    /// Runs `work`, which has so many `units`, and returns the number of threads.
    fn pace(&self, site: &Site, glance: Glance, work: &Work<'_>, units: usize) -> usize {
        // SAFETY: the kernel is `Sync`.
        let profile = site.profile(glance, unsafe { Sharing::vouched() }, 0, false);
        let (len, started, mut done, mut cost) = (work.axis.counters.len(), Moment::now(), 0, profile.cost);
        if cost == 0 && profile.threads > 1 && !glance.is_hurried {
            done = len.div_ceil(4 * BANDS_PER_THREAD).next_multiple_of(self.granule).min(len);
            work.run_alone(0..done);
            cost = cost_of(started.elapsed(), units / len.div_ceil(done));
        }
        let (left, time) = (len - done, cost.saturating_mul(units as u64));
        let (entry, granules) = (profile.entry(false), left.div_ceil(self.granule));
        let pays = profile.threads > 1 && granules > 1 && time >= 2 * entry;
        let cut = |threads: usize| work.division.cut(left, time / len as u64, threads, self.granule, self.height);
        let suits = |&threads: &usize| work.division.suits(threads, cut(threads), time / len as u64);
        let threads = if glance.is_hurried {
            profile.threads
        } else if pays && suits(&2) && pool::is_due(Duration::from_nanos(time / 1000)) {
            let most = |threads: usize| (2..=threads).rfind(suits).unwrap_or(1);
            most(most(paying_threads(time, entry).min(granules)).div_ceil(glance.thinning))
        } else {
            1
        };
        let busy = if threads > 1 {
            let odd = || Cut { height: 1 + left / (2 + one_of(64) % 8), window: 1 + one_of(64) % 32 };
            work.share(done..len, threads - 1, if glance.is_hurried { odd() } else { cut(threads) })
        } else {
            work.run_alone(done..len);
            Some(started.elapsed())
        };
        // The time that threads lose to each other must not be taken for work, which would call for still more of them. If they
        // take far longer than one would have, the next call times some iterations alone.
        let is_outdated = cost_of(started.elapsed(), units) / 4 > cost;
        match busy.map(|busy| cost_of(busy, units)) {
            Some(busy) if threads == 1 => site.note_cost(busy),
            _ if is_outdated => site.note_cost(0),
            busy => site.note_cost(cost.min(busy.unwrap_or(cost))),
        }
        pool::note_end(Duration::ZERO);
        threads
    }
}

/// `kernel`. A closure can have an attribute only as an argument.
#[inline(always)]
pub fn kernel<K: Fn(Band<'_>)>(kernel: K) -> K {
    kernel
}

/// Says whether a kernel is compiled for AVX-512 too, and whether this call uses that.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has a choice of widths"))]
struct Width<const MAY_BE_WIDE: bool>(bool);

impl<const MAY_BE_WIDE: bool> Load for Width<MAY_BE_WIDE> {
    const MAY_BE_WIDE: bool = MAY_BE_WIDE;

    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.0
    }
}

fn in_vectors<const MAY_BE_WIDE: bool, K: Fn(Band<'_>)>(kernel: &K, mut band: Band<'_>, is_wide: bool) {
    dispatch(
        kernel,
        &mut band,
        &mut (),
        Width::<MAY_BE_WIDE>(is_wide),
        #[inline(always)]
        |kernel: &K, band: &mut Band<'_>, _: &mut (), _, _| kernel(*band),
    );
}

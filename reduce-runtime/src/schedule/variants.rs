//! Races between ways to run a call that have the same bits, so that each site finds what is quickest where it runs.
//!
//! A [`Variant`] departs from the usual way in a few respects. A race goes through those one at a time: it times some calls of
//! the best variant so far, then some with that one respect flipped, and keeps the quicker. Each size of call has a race of its own,
//! which is run again now and then. A call that is in no race writes nothing, so threads that share a site do not slow each other.

use super::profile::{cost_of, is_hurried, one_of};
use crate::cpu::before_call;
use crate::pool::{self, Moment};
use crate::tuning::{
    EARLY_RACES, FEWEST_CALLS_PER_RACE, FEWEST_TIMED_CALLS, ITERATIONS_PER_RACE, LONGEST_HEAT, LONGEST_WRITTEN,
    MOST_CALLS_PER_RACE, MOST_TIMED_CALLS, TIME_OF_A_HEAT, TIMED_FOR_A_RACE, WORTH_A_NEW_RACE, WORTH_A_THREAD,
    WORTH_TIMING,
};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};

/// A set of departures from the usual way.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Variant(u16);

impl Variant {
    pub const USUAL: Self = Self(0);
    /// AVX-512 in the place of AVX2, or the reverse.
    pub const OTHER_WIDTH: Self = Self(1);
    /// Asking for items ahead on a CPU that is not expected to gain from that, or the reverse.
    pub const OTHER_HINTS: Self = Self(2);
    /// Interleaved copies of a small scatter target.
    pub const TABLES: Self = Self(4);
    /// The portable kernel in the place of wider vectors, or the reverse. For those the compiler may load the fields of structs
    /// one by one.
    pub const NARROW: Self = Self(8);
    /// Half the threads that the work seems to pay for, a quarter of them, or only the caller. The first two add up.
    const HALF: Self = Self(16);
    const QUARTER: Self = Self(32);
    pub const ALONE: Self = Self(64);
    const FEWER: Self = Self(Self::HALF.0 | Self::QUARTER.0 | Self::ALONE.0);
    /// One pass of a scan on this thread in the place of several on all, or the reverse.
    pub const OTHER_PASSES: Self = Self(128);
    /// The user's own loop in the place of the executor, or of a tiled nest. It comes last, and so meets the best of the others.
    pub const WRITTEN: Self = Self(256);
    const COUNT: u8 = 9;

    #[inline(always)]
    pub const fn has(self, departure: Self) -> bool {
        self.0 & departure.0 != 0
    }

    #[inline(always)]
    pub const fn with_if(self, condition: bool, departure: Self) -> Self {
        Self(if condition { self.0 | departure.0 } else { self.0 })
    }

    /// With the ways to use fewer than so many `threads`, if the picoseconds of `work` leave that in doubt. What threads cost each
    /// other in meetings and in cache misses grows with their number, and differs widely between loops and between machines.
    #[inline]
    pub fn with_fewer_threads(self, work: u64, threads: usize) -> Self {
        let threads = if threads > 2 && work >= WORTH_TIMING { threads.min(pool::running(work)) } else { threads };
        let most = (2 * WORTH_A_THREAD).saturating_mul((threads as u64 - 1).pow(2));
        let is_in_doubt = (WORTH_TIMING..most).contains(&work);
        self.with_if(is_in_doubt && threads >= 4, Self::HALF)
            .with_if(is_in_doubt && threads >= 8, Self::QUARTER)
            .with_if(is_in_doubt, Self::ALONE)
    }

    /// What the number of threads is divided by.
    #[inline]
    pub fn thinning(self) -> usize {
        let part = |departure, part| if self.has(departure) { part } else { 1 };
        if self.has(Self::ALONE) { usize::MAX } else { part(Self::HALF, 2) * part(Self::QUARTER, 4) }
    }
}

/// The first heat only warms up. Each departure then has one for the best variant so far, and one for its rival.
const SETTLED: u8 = 1 + 2 * Variant::COUNT;

/// Costs are in such parts of a picosecond, as a unit may take only a few.
const FINENESS: u32 = 16;

/// The race of one size of call. Threads that run it at once may spoil each other's times, which costs only speed.
struct Standings {
    heat: AtomicU8,
    best: AtomicU16,
    calls: AtomicU8,
    /// The nanoseconds that those calls have taken.
    spent: AtomicU32,
    /// The departures that are not worth taking up. The user's own loop stays here once it has been far slower, and the others
    /// for one race.
    outclassed: AtomicU16,
    /// How many of the next races come early. Threads that have lost may only have had a bad moment.
    doubts: AtomicU8,
    /// The laps in a row that the executor has had to leave to the user's own loop.
    vain: AtomicU8,
    /// The least cost of the best variant, and of its rival.
    costs: [AtomicU32; 2],
}

/// The races of one site, by the logarithm of the size.
pub struct Races([Standings; LEVELS]);

const LEVELS: usize = 32;

/// One call, which is timed until its `end` if it is part of a race.
pub struct Lap<'s>(Option<(&'s Standings, u8, Moment)>);

/// Which parts of a call the user's own loop can be timed on.
#[derive(Clone, Copy)]
pub struct Timeable {
    /// The end of a loop that exits is not seen.
    pub whole: bool,
    /// The start of a call stands for the rest only if a unit takes fewer picoseconds than this.
    pub start_below: u64,
}

impl Timeable {
    /// For a loop that is not to be paused.
    pub const WHOLE: Self = Self { whole: true, start_below: 0 };
}

/// The heat of a lap that has been [suspended](Lap::suspend).
#[derive(Clone, Copy)]
pub struct Heat {
    level: u8,
    number: u8,
}

impl Lap<'_> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn is_timed(&self) -> bool {
        self.0.is_some()
    }

    /// Leaves the lap of a call of this `size` to the user's loop. Returns its heat, and the iterations to time. The race is over
    /// unless the lap is [resumed](Races::resume).
    pub fn suspend(self, size: usize, timeable: Timeable) -> Option<(Heat, usize)> {
        let (standings, number, _) = self.0?;
        standings.heat.store(SETTLED, Relaxed);
        // The last iteration is left for the call that sees the end.
        let count = standings.trial(size, timeable, pool::threads()).unwrap_or(size).min(size - 1);
        Some((Heat { level: Races::level(size) as u8, number }, count))
    }

    /// Ends a call whose work has had to be thrown away. After a few in a row, the user's own loop has won.
    #[cold]
    pub fn end_in_vain(self) {
        let Some((standings, ..)) = self.0 else { return };
        let vain = (standings.vain.load(Relaxed) + 1).min(FEWEST_TIMED_CALLS);
        standings.vain.store(vain, Relaxed);
        if vain == FEWEST_TIMED_CALLS {
            standings.best.fetch_or(Variant::WRITTEN.0, Relaxed);
            standings.open(SETTLED);
        }
    }

    /// Ends a call that has done so many `units` of work.
    #[inline(always)]
    pub fn end(self, units: usize) {
        if let Some((standings, heat, started)) = self.0 {
            before_call();
            standings.end(heat, started, units);
        }
    }
}

impl Standings {
    const fn new() -> Self {
        let costs = [const { AtomicU32::new(u32::MAX) }; 2];
        Self {
            heat: AtomicU8::new(0),
            best: AtomicU16::new(0),
            calls: AtomicU8::new(0),
            outclassed: AtomicU16::new(0),
            spent: AtomicU32::new(0),
            doubts: AtomicU8::new(0),
            vain: AtomicU8::new(0),
            costs,
        }
    }

    /// The departure that `heat` is about, and whether it runs the rival.
    fn subject(heat: u8) -> (u16, bool) {
        heat.checked_sub(1).map_or((0, false), |number| (1 << (number / 2), number % 2 == 1))
    }

    #[inline]
    fn best(&self) -> Variant {
        Variant(self.best.load(Relaxed))
    }

    /// The calls from one race of this `level` to the next, on average.
    #[inline]
    fn pause(&self, level: u32) -> u32 {
        let usual = (ITERATIONS_PER_RACE >> level).clamp(FEWEST_CALLS_PER_RACE, MOST_CALLS_PER_RACE);
        usual >> (2 * self.doubts.load(Relaxed))
    }

    fn open(&self, heat: u8) {
        self.calls.store(0, Relaxed);
        self.spent.store(0, Relaxed);
        // The best variant keeps its least cost through the race, so that one slow call cannot unseat it.
        self.costs[usize::from(heat > 0)].store(u32::MAX, Relaxed);
        if heat == 0 {
            self.outclassed.fetch_and(Variant::WRITTEN.0, Relaxed);
            self.doubts.store(self.doubts.load(Relaxed).saturating_sub(1), Relaxed);
        }
        self.heat.store(heat, Relaxed);
    }

    /// How many units of a call of this `size` the user's own loop should be timed on, if any. It may be slower by the number of
    /// `threads`, or more.
    fn trial(&self, size: usize, timeable: Timeable, threads: usize) -> Option<usize> {
        let each = u64::from(self.costs[0].load(Relaxed)) * threads as u64 / u64::from(FINENESS);
        if timeable.whole && each.saturating_mul(size as u64) <= LONGEST_WRITTEN {
            Some(size)
        } else {
            (each < timeable.start_below)
                .then(|| TIMED_FOR_A_RACE.of(size).min((LONGEST_WRITTEN / each.max(1)).max(1) as usize))
        }
    }

    /// The heat of the next call, which passes over the departures that are not `open`, and its variant. The user's own loop is
    /// taken up only if it `has_trial`.
    fn enter(&self, open: Variant, has_trial: bool) -> (u8, Variant) {
        let (first, best) = (self.heat.load(Relaxed), self.best());
        let untimed = Variant::USUAL.with_if(!has_trial, Variant::WRITTEN);
        let raced = match Variant(best.0 & open.0) {
            // No other departure makes a difference to the user's own loop.
            taken if taken.has(Variant::WRITTEN) => Variant::WRITTEN.0,
            taken if taken.has(Variant::ALONE) => open.0 & !(Variant::HALF.0 | Variant::QUARTER.0),
            _ => open.0,
        } & (best.0 | !(self.outclassed.load(Relaxed) | untimed.0));
        let is_due = |&heat: &u8| heat == 0 || Self::subject(heat).0 & raced != 0;
        let heat = (first % SETTLED..SETTLED).find(is_due).unwrap_or(SETTLED);
        if heat != first {
            self.open(heat);
        }
        let (departure, is_rival) = Self::subject(heat % SETTLED);
        (heat, Variant((best.0 ^ if is_rival { departure } else { 0 }) & open.0))
    }

    /// Whether a call that ran as written was far heavier than those with which that won. Calls of one length may differ widely in
    /// their work, and a heavy one must not keep losing its threads.
    fn has_outgrown(&self, nanoseconds: u32, cost: u32) -> bool {
        self.best().has(Variant::WRITTEN) && nanoseconds > WORTH_A_NEW_RACE && cost / 4 > self.costs[0].load(Relaxed)
    }

    /// Notes that a call of `heat` has taken so many `nanoseconds`, at this `cost` for each unit.
    fn note(&self, heat: u8, nanoseconds: u32, cost: u32) {
        let (departure, is_rival) = Self::subject(heat);
        if !is_rival && self.has_outgrown(nanoseconds, cost) {
            self.best.fetch_and(!Variant::WRITTEN.0, Relaxed);
            return self.open(0);
        } else if heat == SETTLED {
            return;
        }
        self.costs[usize::from(is_rival)].fetch_min(cost, Relaxed);
        let (calls, spent) =
            (self.calls.load(Relaxed).saturating_add(1), self.spent.load(Relaxed).saturating_add(nanoseconds));
        let [best, rival] = self.costs.each_ref().map(|cost| u64::from(cost.load(Relaxed)));
        let is_hopeless = is_rival && rival > 2 * best;
        let is_unsure = calls < FEWEST_TIMED_CALLS && spent < LONGEST_HEAT && !is_hopeless;
        if calls < MOST_TIMED_CALLS && (spent < TIME_OF_A_HEAT || is_unsure) {
            self.calls.store(calls, Relaxed);
            return self.spent.store(spent, Relaxed);
        }
        // The data may be getting lighter from call to call, so threads that have lost get a return match.
        let has_lost_threads = is_rival && self.judge(departure, best, rival, is_hopeless);
        self.open(if has_lost_threads { heat - 1 } else { heat + 1 });
    }

    /// Ends the heats of a `departure`, in which the `best` variant so far and its `rival` had these costs. Returns whether
    /// that has given up threads.
    fn judge(&self, departure: u16, best: u64, rival: u64, is_hopeless: bool) -> bool {
        // A helper that is late once would make threads seem a little slower than none.
        let taken_up = Variant(departure & !self.best().0);
        let gives_up_threads = taken_up.has(Variant(Variant::FEWER.0 | Variant::OTHER_PASSES.0 | Variant::WRITTEN.0));
        let has_won = rival + rival / if gives_up_threads { 9 } else { 64 } < best;
        if has_won {
            self.best.fetch_xor(departure, Relaxed);
            self.costs[0].store(rival as u32, Relaxed);
            self.doubts.fetch_max(if gives_up_threads { EARLY_RACES } else { 0 }, Relaxed);
        }
        // If some threads are sorely missed, more would be too.
        let outclassed = Variant::USUAL
            .with_if(taken_up == Variant::WRITTEN && is_hopeless, Variant::WRITTEN)
            .with_if(taken_up.has(Variant::FEWER) && rival > best + best / 3, Variant::FEWER);
        self.outclassed.fetch_or(outclassed.0, Relaxed);
        has_won && gives_up_threads
    }

    #[cold]
    fn start(&self, size: usize, open: Variant, timeable: Timeable) -> (Variant, Lap<'_>) {
        if is_hurried() {
            return (Variant(one_of(1 << Variant::COUNT) as u16 & open.0 & !Variant::WRITTEN.0), Lap::NONE);
        }
        let (heat, variant) = self.enter(open, self.trial(size, timeable, pool::threads()).is_some());
        (variant, Lap((heat < SETTLED).then(|| (self, heat, Moment::now()))))
    }

    #[cold]
    fn end(&self, heat: u8, started: Moment, units: usize) {
        let (time, narrow) = (started.elapsed(), |wide: u128| u32::try_from(wide).unwrap_or(u32::MAX));
        // A call that is left to the plain loop tells nothing.
        if units > 0 && self.heat.load(Relaxed) == heat {
            self.vain.store(0, Relaxed);
            self.note(heat, narrow(time.as_nanos()), narrow(cost_of(FINENESS * time, units).into()));
        }
    }
}

impl Races {
    pub const fn new() -> Self {
        Self([const { Standings::new() }; LEVELS])
    }

    /// The number of the race of calls of this `size`.
    #[inline]
    fn level(size: usize) -> u32 {
        (size | 1).ilog2().min(LEVELS as u32 - 1)
    }

    /// The variant for a call of this `size`, which has only departures that are `open` to it, and its lap.
    #[inline]
    pub fn start(&self, size: usize, open: Variant, timeable: Timeable) -> (Variant, Lap<'_>) {
        let level = Self::level(size);
        let standings = &self.0[level as usize];
        let is_settled = || standings.heat.load(Relaxed) == SETTLED && one_of(standings.pause(level)) != 0;
        if open == Variant::USUAL || is_settled() && !is_hurried() {
            return (Variant(standings.best().0 & open.0), Lap::NONE);
        }
        standings.start(size, open, timeable)
    }

    /// A lap for a call of this `size` that is in no race, and runs as written. It starts a new race if it is far slower than before.
    pub fn watch(&self, size: usize) -> Lap<'_> {
        Lap(Some((&self.0[Self::level(size) as usize], SETTLED, Moment::now())))
    }

    /// The lap that was suspended in this `heat`, and that the user's loop has run since it `started`.
    pub fn resume(&self, heat: Heat, started: Moment) -> Lap<'_> {
        let standings = &self.0[usize::from(heat.level)];
        standings.heat.store(heat.number, Relaxed);
        Lap(Some((standings, heat.number, started)))
    }
}

#[cfg(test)]
mod tests;

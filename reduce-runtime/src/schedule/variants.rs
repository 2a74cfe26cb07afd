//! Races between ways to run a call that have the same bits, so that each site finds what is quickest where it runs.
//!
//! A [`Variant`] departs from the usual way in a few respects. A race goes through those one at a time: it times some calls of
//! the best variant so far, then some with that one respect flipped, and keeps the quicker. Each size of call has a race of its own,
//! which is run again now and then. A call that is in no race writes nothing, so threads that share a site do not slow each other.

use super::profile::{cost_of, is_hurried, one_of};
use crate::pool::{self, Moment};
use crate::tuning::{
    FEWEST_CALLS_PER_RACE, FEWEST_TIMED_CALLS, ITERATIONS_PER_RACE, LONGEST_HEAT, LONGEST_WRITTEN, MOST_CALLS_PER_RACE,
    MOST_TIMED_CALLS, TIME_OF_A_HEAT, WORTH_A_NEW_RACE,
};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};

/// A set of departures from the usual way.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Variant(u8);

impl Variant {
    pub const USUAL: Self = Self(0);
    /// AVX-512 in the place of AVX2, or the reverse.
    pub const OTHER_WIDTH: Self = Self(1);
    /// Asking for items ahead on a CPU that is not expected to gain from that, or the reverse.
    pub const OTHER_HINTS: Self = Self(2);
    /// Threads only for as much work as would pay for waking them, even if they are awake.
    pub const RELUCTANT: Self = Self(4);
    /// The user's own loops in the place of a tiled nest.
    pub const UNTILED: Self = Self(8);
    /// Interleaved copies of a small scatter target.
    pub const TABLES: Self = Self(16);
    /// The portable kernel in the place of wider vectors, or the reverse. For those the compiler may load the fields of structs
    /// one by one.
    pub const NARROW: Self = Self(32);
    /// One pass of a scan on this thread in the place of several on all, or the reverse.
    pub const OTHER_PASSES: Self = Self(64);
    /// The user's own loop in the place of the executor. It comes last, and so meets the best of the others.
    pub const WRITTEN: Self = Self(128);
    const COUNT: u8 = 8;

    #[inline(always)]
    pub const fn has(self, departure: Self) -> bool {
        self.0 & departure.0 != 0
    }

    #[inline(always)]
    pub const fn with_if(self, condition: bool, departure: Self) -> Self {
        Self(if condition { self.0 | departure.0 } else { self.0 })
    }
}

/// The first heat only warms up. Each departure then has one for the best variant so far, and one for its rival.
const SETTLED: u8 = 1 + 2 * Variant::COUNT;

/// The race of one size of call. Threads that run it at once may spoil each other's times, which costs only speed.
struct Standings {
    heat: AtomicU8,
    best: AtomicU8,
    calls: AtomicU8,
    /// Whether the user's own loop has been so much slower that it is not tried again.
    is_outclassed: AtomicBool,
    /// The nanoseconds that those calls have taken.
    spent: AtomicU32,
    /// The least cost of the best variant, and of its rival.
    costs: [AtomicU32; 2],
}

/// The races of one site, by the logarithm of the size.
pub struct Races([Standings; 32]);

/// One call, which is timed until its `end` if it is part of a race.
pub struct Lap<'s>(Option<(&'s Standings, u8, Moment)>);

/// The lap of a call that the user's own loop is running, up to its last iteration.
#[derive(Clone, Copy)]
struct Suspended {
    standings: *const Standings,
    heat: u8,
    started: Moment,
    len: usize,
    /// The number of that iteration.
    last: usize,
}

thread_local!(static SUSPENDED: Cell<Option<Suspended>> = const { Cell::new(None) });

impl Lap<'_> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn is_timed(&self) -> bool {
        self.0.is_some()
    }

    /// Leaves the `len` iterations after those `behind` to the user's loop, and the lap to [`Races::resume`]. Returns how far that loop should run.
    pub fn suspend(self, behind: usize, len: usize) -> usize {
        let Some((standings, heat, started)) = self.0 else { return usize::MAX };
        SUSPENDED.set(Some(Suspended { standings, heat, started, len, last: behind + len - 1 }));
        len - 1
    }

    /// Ends a call that has done so many `units` of work.
    #[inline(always)]
    pub fn end(self, units: usize) {
        if let Some((standings, heat, started)) = self.0 {
            standings.end(heat, started, units);
        }
    }
}

impl Standings {
    const fn new() -> Self {
        let costs = [const { AtomicU32::new(u32::MAX) }; 2];
        Self {
            heat: AtomicU8::new(0),
            best: AtomicU8::new(0),
            calls: AtomicU8::new(0),
            is_outclassed: AtomicBool::new(false),
            spent: AtomicU32::new(0),
            costs,
        }
    }

    /// The departure that `heat` is about, and whether it runs the rival.
    fn subject(heat: u8) -> (u8, bool) {
        heat.checked_sub(1).map_or((0, false), |number| (1 << (number / 2), number % 2 == 1))
    }

    fn best(&self) -> Variant {
        Variant(self.best.load(Relaxed))
    }

    fn open(&self, heat: u8) {
        self.calls.store(0, Relaxed);
        self.spent.store(0, Relaxed);
        // The best variant keeps its least cost through the race, so that one slow call cannot unseat it.
        self.costs[usize::from(heat > 0)].store(u32::MAX, Relaxed);
        self.heat.store(heat, Relaxed);
    }

    /// The heat of the next call, which passes over the departures that are not `open`, and its variant.
    fn enter(&self, open: Variant) -> (u8, Variant) {
        let first = self.heat.load(Relaxed);
        // No other departure makes a difference to the user's own loop.
        let open =
            if self.best().has(Variant::WRITTEN) && open.has(Variant::WRITTEN) { Variant::WRITTEN } else { open };
        let is_due = |&heat: &u8| heat == 0 || Self::subject(heat).0 & open.0 != 0;
        let heat = (first % SETTLED..SETTLED).find(is_due).unwrap_or(SETTLED);
        if heat != first {
            self.open(heat);
        }
        let (departure, is_rival) = Self::subject(heat % SETTLED);
        (heat, Variant((self.best.load(Relaxed) ^ if is_rival { departure } else { 0 }) & open.0))
    }

    /// Notes that a call of `heat` has taken so many `nanoseconds` on `threads`, at this `cost` for each unit.
    fn note(&self, heat: u8, [nanoseconds, threads]: [u32; 2], cost: u32) {
        // Calls of one length may differ widely in their work, and one that is far heavier must not keep losing its threads.
        if self.best().has(Variant::WRITTEN) && nanoseconds > WORTH_A_NEW_RACE && cost / 4 > self.costs[0].load(Relaxed)
        {
            self.best.fetch_and(!Variant::WRITTEN.0, Relaxed);
            return self.open(0);
        } else if heat == SETTLED {
            return;
        }
        let (departure, is_rival) = Self::subject(heat);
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
        // A helper that is late once would make threads seem a little slower than none.
        let taken_up = Variant(departure & !self.best.load(Relaxed));
        let gives_up_threads =
            taken_up.has(Variant(Variant::RELUCTANT.0 | Variant::OTHER_PASSES.0 | Variant::WRITTEN.0));
        if is_rival && rival + rival / if gives_up_threads { 8 } else { 64 } < best {
            self.best.fetch_xor(departure, Relaxed);
            self.costs[0].store(rival as u32, Relaxed);
        }
        let is_written_due = taken_up == Variant::WRITTEN;
        let is_outclassed = self.is_outclassed.fetch_or(is_written_due && is_hopeless, Relaxed);
        let is_vain = is_outclassed || nanoseconds.saturating_mul(threads) > LONGEST_WRITTEN;
        self.open(if is_written_due && is_vain { SETTLED } else { heat + 1 });
    }

    #[cold]
    fn start(&self, open: Variant) -> (Variant, Lap<'_>) {
        if is_hurried() {
            return (
                Variant(one_of(1 << Variant::COUNT) as u8 & open.0 & !(Variant::UNTILED.0 | Variant::WRITTEN.0)),
                Lap::NONE,
            );
        }
        let (heat, variant) = self.enter(open);
        (variant, Lap((heat < SETTLED).then(|| (self, heat, Moment::now()))))
    }

    #[cold]
    fn end(&self, heat: u8, started: Moment, units: usize) {
        let (time, narrow) = (started.elapsed(), |wide: u128| u32::try_from(wide).unwrap_or(u32::MAX));
        // A call that is left to the plain loop tells nothing.
        if units > 0 && self.heat.load(Relaxed) == heat {
            // A unit may take only a few picoseconds.
            self.note(
                heat,
                [time.as_nanos(), pool::threads() as u128].map(narrow),
                narrow(cost_of(16 * time, units).into()),
            );
        }
    }
}

impl Races {
    pub const fn new() -> Self {
        Self([const { Standings::new() }; 32])
    }

    /// The race of calls of this `size`, with its number.
    #[inline]
    fn of(&self, size: usize) -> (u32, &Standings) {
        let level = (size | 1).ilog2().min(self.0.len() as u32 - 1);
        (level, &self.0[level as usize])
    }

    /// The variant for a call of this `size`, which has only departures that are `open` to it, and its lap.
    #[inline]
    pub fn start(&self, size: usize, open: Variant) -> (Variant, Lap<'_>) {
        let (level, standings) = self.of(size);
        let calls = (ITERATIONS_PER_RACE >> level).clamp(FEWEST_CALLS_PER_RACE, MOST_CALLS_PER_RACE);
        if open == Variant::USUAL || standings.heat.load(Relaxed) == SETTLED && one_of(calls) != 0 && !is_hurried() {
            return (Variant(standings.best().0 & open.0), Lap::NONE);
        }
        standings.start(open)
    }

    /// A lap for a call of this `size` that is in no race, and runs as written. It starts a new race if it is far slower than before.
    pub fn watch(&self, size: usize) -> Lap<'_> {
        Lap(Some((self.of(size).1, SETTLED, Moment::now())))
    }

    /// Ends the lap that was suspended until so many iterations were `behind`, and returns whether there was such a lap.
    #[inline(never)]
    pub fn resume(&self, behind: usize) -> bool {
        let is_ours = |lap: &Suspended| std::ptr::eq(lap.standings, self.of(lap.len).1) && lap.last == behind;
        let Some(Suspended { heat, started, len, .. }) = SUSPENDED.get().filter(is_ours) else { return false };
        SUSPENDED.set(None);
        self.of(len).1.end(heat, started, len - 1);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::{Relaxed, SETTLED, Standings, Variant};

    /// The variants of the calls of one race, where each takes a millisecond at the `cost` of its variant.
    fn race(standings: &Standings, open: u8, cost: impl Fn(u8) -> u32) -> Vec<u8> {
        let mut variants = Vec::new();
        loop {
            let (heat, Variant(variant)) = standings.enter(Variant(open));
            variants.push(variant);
            if heat == SETTLED {
                return variants;
            }
            standings.note(heat, [1_000_000, 2], cost(variant));
            if standings.heat.load(Relaxed) == SETTLED {
                return [variants, vec![standings.best().0]].concat();
            }
        }
    }

    #[test]
    fn each_open_departure_is_timed_and_kept_if_it_is_quicker() {
        let cost = |variant| [100, 80, 0, 0, 110, 90][usize::from(variant)];
        let heats = [0, 0, 1, 1, 5].map(|variant| [variant; 3]).concat();
        assert_eq!(race(&Standings::new(), 5, cost), [&heats[..], &[1]].concat());
    }

    #[test]
    fn a_hopeless_rival_runs_once() {
        let variants = race(&Standings::new(), 2, |variant| if variant == 0 { 100 } else { 900 });
        assert_eq!(variants, [0, 0, 0, 0, 0, 0, 2, 0]);
    }

    #[test]
    fn one_slow_call_does_not_unseat_the_best_variant() {
        let standings = Standings::new();
        for cost in [100, 200, 130] {
            standings.note(standings.enter(Variant(1)).0, [10_000_000, 2], cost);
        }
        assert_eq!(standings.enter(Variant(1)), (SETTLED, Variant::USUAL));
    }

    #[test]
    fn the_written_loop_stays_until_a_call_is_far_heavier() {
        let standings = Standings::new();
        assert_eq!(race(&standings, 129, |variant| if variant < 128 { 100 } else { 50 }).last(), Some(&128));
        standings.note(SETTLED, [1_000_000, 2], 150);
        assert_eq!(standings.best(), Variant::WRITTEN);
        standings.note(SETTLED, [1_000_000, 2], 500);
        assert_eq!(standings.enter(Variant(129)), (0, Variant::USUAL));
    }

    #[test]
    fn a_hopeless_written_loop_is_tried_only_once() {
        let (standings, cost) = (Standings::new(), |variant| if variant == 0 { 100 } else { 900 });
        assert!(race(&standings, 128, cost).contains(&128));
        assert!(!race(&standings, 128, cost).contains(&128));
    }

    #[test]
    fn a_long_call_is_never_tried_as_written() {
        let standings = Standings::new();
        for _ in 0..2 {
            standings.note(standings.enter(Variant::WRITTEN).0, [5_000_000, 4], 100);
        }
        assert_eq!((standings.heat.load(Relaxed), standings.best()), (SETTLED, Variant::USUAL));
    }

    #[test]
    fn a_later_race_can_undo_a_departure() {
        let standings = Standings::new();
        assert_eq!(race(&standings, 1, |variant| 100 - 20 * u32::from(variant)).last(), Some(&1));
        assert_eq!(race(&standings, 1, |variant| 100 + 20 * u32::from(variant)).last(), Some(&0));
    }
}

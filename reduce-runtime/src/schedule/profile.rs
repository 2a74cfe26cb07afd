//! What is remembered of a loop from one call to the next. All timing ends up here, and nothing here changes a result.

use super::decide::{Call, Reason, Schedule, decide};
use super::plan::Plan;
use super::stopwatch;
use super::variants::Races;
use crate::pool;
use crate::pool::Sharing;
use crate::tuning::{
    LONG_SCATTER, LONGEST_REST, UNOPTIMIZED_TOLL, WORTH_A_THREAD, WORTH_AN_AWAKE_THREAD, WORTH_DRAWING, WORTH_TIMING,
};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::Duration;

static HURRIED: AtomicBool = AtomicBool::new(false);

/// Makes every loop in the process that may be shared at all be shared, in batches of odd lengths.
pub fn set_hurried(hurried: bool) {
    HURRIED.store(hurried, Relaxed);
}

#[inline]
pub fn is_hurried() -> bool {
    HURRIED.load(Relaxed)
}

/// A number below `count`, which is a power of two. The sequence is irregular, so that no site is always passed over.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn one_of(count: u32) -> usize {
    // A model must run the same way each time.
    if cfg!(reduce_loom) {
        return count as usize / 4;
    }
    thread_local!(static STATE: Cell<u32> = const { Cell::new(1) });
    let state = STATE.get().wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    STATE.set(state);
    (state >> (u32::BITS - count.ilog2())) as usize
}

/// The picoseconds of each of `iterations` that took `time` in all. It is never zero.
pub fn cost_of(time: Duration, iterations: usize) -> u64 {
    u64::try_from(time.as_nanos() * 1000 / iterations.max(1) as u128).unwrap_or(u64::MAX).max(1)
}

/// The part of a profile that is cheap to read.
#[derive(Clone, Copy)]
pub struct Glance {
    /// Whether the call is sure, or was last seen, to be too quick to time. For a plain iterator, whether an iteration is
    /// too quick to be drawn ahead.
    pub is_brief: bool,
    /// Whether the loop is to be shared whatever that costs.
    pub is_hurried: bool,
    /// As in [`Variant`](super::variants::Variant::thinning).
    pub thinning: usize,
}

/// A site and its surroundings at the start of a call.
#[derive(Clone, Copy)]
pub struct Profile {
    pub glance: Glance,
    pub threads: usize,
    /// Whether a loop has ended so recently that the pool has not gone to sleep.
    pub is_awake: bool,
    /// Whether this is one of the few calls that measure again what is known.
    pub is_sampled: bool,
    /// The picoseconds of an iteration when it was last timed, or zero.
    pub cost: u64,
    /// The updates that an iteration made when they were last logged, or zero.
    pub updates: u64,
    /// The picoseconds of an iteration of the plain loop, if that has just been timed.
    pub plain_cost: Option<u64>,
}

impl Profile {
    /// The picoseconds of work that pay for one more thread. A loop that `may_exit` cannot count on those that are awake.
    pub fn entry(&self, may_exit: bool) -> u64 {
        if self.is_awake && !may_exit { WORTH_AN_AWAKE_THREAD } else { WORTH_A_THREAD }
    }
}

/// The threads that so many picoseconds of `work` pay for, at this `entry` for each. This starts the pool.
pub fn paying_threads(work: u64, entry: u64) -> usize {
    usize::try_from(work / entry).unwrap_or(usize::MAX).min(pool::start()).min(pool::running(work))
}

/// One loop in the source text. Some targets have no atomics of 64 bits, and there a cost saturates.
pub struct Site {
    cost: AtomicUsize,
    updates: AtomicUsize,
    pub rest: Rest,
    pub races: Races,
}

impl Site {
    pub const fn new() -> Self {
        Self { cost: AtomicUsize::new(0), updates: AtomicUsize::new(0), rest: Rest::new(), races: Races::new() }
    }

    /// Whether `len` iterations were last seen to take less than `time`, and are not to be measured again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_below(&self, len: usize, time: u64) -> bool {
        let cost = self.cost.load(Relaxed) as u64;
        let work = cost.saturating_mul(len as u64);
        // A call that is measured takes half a microsecond more, which the quickest would feel if that came as often.
        cost != 0 && work < time && one_of(512) >= if work < time / 8 { 1 } else { 8 }
    }

    /// The picoseconds that `len` iterations were last seen to take one thread, or zero.
    #[inline]
    pub fn work(&self, len: usize) -> u64 {
        (self.cost.load(Relaxed) as u64).saturating_mul(len as u64)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn glance(&self, plan: &Plan, len: Option<usize>, sharing: Sharing) -> Glance {
        let (shape, worth) = (plan.shape, WORTH_DRAWING + if plan.sinks.is_keyed { plan.worth_a_log() } else { 0 });
        let is_brief = match len {
            Some(len) => {
                shape.is_few(len)
                    || self.is_below(len, WORTH_TIMING)
                    || plan.is_untimed_alone(len) && sharing.threads() == 1
            }
            None if shape.is_unoptimized => self.is_below(1, UNOPTIMIZED_TOLL * worth) || sharing.threads() == 1,
            None => shape.is_light() || self.is_below(1, worth) || sharing.threads() == 1,
        };
        Glance { is_brief, is_hurried: shape.is_checked || is_hurried(), thinning: 1 }
    }

    /// The profile, where the plain loop has run `behind` iterations. The pool is started first if its size `matters`.
    pub fn profile(&self, glance: Glance, sharing: Sharing, behind: usize, matters: bool) -> Profile {
        let threads = match sharing.threads() {
            2.. if matters || glance.is_hurried => pool::start(),
            threads => threads,
        };
        Profile {
            glance,
            threads,
            is_awake: threads > 1 && pool::is_awake() && !pool::is_busy(),
            is_sampled: one_of(64) == 0,
            cost: self.cost.load(Relaxed) as u64,
            updates: self.updates.load(Relaxed) as u64,
            plain_cost: stopwatch::cost(self, behind),
        }
    }

    /// Decides on a call, and notes what the next one should know of that.
    pub fn schedule(&self, plan: &Plan, call: &Call, glance: Glance, sharing: Sharing) -> Schedule {
        let len = call.len.unwrap_or(0);
        let profile = self.profile(
            glance,
            sharing,
            call.behind,
            plan.sinks.scatters && plan.sinks.is_exact && len >= LONG_SCATTER,
        );
        let (schedule, work) = (decide(plan, call, &profile), profile.cost.saturating_mul(len as u64));
        match schedule {
            Schedule::AsWritten(Reason::Timed(count)) => stopwatch::start(self, call.behind, count, None),
            // A short loop is then known to be brief, and is not timed again.
            Schedule::AsWritten(Reason::AsFast) if !plan.shape.is_unoptimized => {
                profile.plain_cost.into_iter().for_each(|cost| self.note_cost(cost))
            }
            // The end of the plain loop is not seen. It may well take twice our time.
            Schedule::AsWritten(Reason::StaysAlone)
                if profile.threads > 1 && (2 * WORTH_AN_AWAKE_THREAD..2 * WORTH_A_THREAD).contains(&work) =>
            {
                pool::note_end(Duration::from_nanos(2 * work / 1000));
            }
            _ => {}
        }
        schedule
    }

    pub fn note_cost(&self, cost: u64) {
        self.cost.store(usize::try_from(cost).unwrap_or(usize::MAX), Relaxed);
    }

    pub fn note_updates(&self, updates: u64) {
        self.updates.store(usize::try_from(updates).unwrap_or(usize::MAX), Relaxed);
    }
}

/// The calls that a loop which [feeds an ordered part](crate::entry::feed) leaves to the user's own loop. It has no length to race by.
pub struct Rest {
    /// The calls in a row whose rounds were slower than that, and those that are still to be left.
    losses: AtomicU32,
    calls: AtomicU32,
}

impl Rest {
    const fn new() -> Self {
        Self { losses: AtomicU32::new(0), calls: AtomicU32::new(0) }
    }

    /// Whether this call is one of them.
    pub fn takes_call(&self) -> bool {
        self.calls.fetch_update(Relaxed, Relaxed, |calls| calls.checked_sub(1)).is_ok()
    }

    /// Notes whether the rounds have been slower than the plain loop.
    pub fn note(&self, has_lost: bool) {
        let losses = if has_lost { self.losses.load(Relaxed).wrapping_add(1) } else { 0 };
        self.losses.store(losses, Relaxed);
        // One loss may be a cold cache, or a pool that was asleep, as it is after every rest.
        let rests = has_lost && losses % 2 == 0;
        self.calls.store(if rests { 1 << (losses / 2 + 1).min(LONGEST_REST) } else { 0 }, Relaxed);
    }
}

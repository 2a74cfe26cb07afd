//! When to use threads, and how long batches should be. Nothing here changes a result.

use super::clock::Moment;
use super::pool;
use super::program::Program;
use super::shape::{Shape, Strategy};
use super::spread::Spread;
use super::trial::Record;
use crate::fold::LANES;
use crate::scatter::strategy::auto::timed_copies;
use crate::sinks::Sinks;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Times are in picoseconds.
const MICROSECOND: u64 = 1_000_000;

/// About the least that an iteration of a scatter costs.
const LEAST_COST: u64 = 1000;

/// Below this, reading the clock would be felt.
const WORTH_TIMING: u64 = 4 * MICROSECOND;

/// The work that pays for waking one more thread.
const WORTH_A_THREAD: u64 = 25 * MICROSECOND;

/// The same, for a thread that is still awake.
const WORTH_AN_AWAKE_THREAD: u64 = 5 * MICROSECOND;
/// A thread of the pool looks for more work for at least this long before it sleeps.
const AWAKE: Duration = Duration::from_micros(10);
/// The work that pays for scheduling one batch.
const WORTH_A_BATCH: u64 = 6 * MICROSECOND;

/// A log of this much work is small, however many updates an iteration makes.
const LONGEST_LOG: u64 = 100 * MICROSECOND;

/// The work that pays for passing one update through memory.
const WORTH_A_LOG: u64 = 8_000;
/// The same for an update of a map, whose key is then hashed in turn.
const WORTH_A_LOGGED_KEY: u64 = 40_000;
/// The cost of an iteration that pays for sharing a block, whose steps then pass through memory.
const WORTH_A_STEP: u64 = 20_000;

/// The cost of an iteration that pays for keeping the item of a plain iterator for another thread.
const WORTH_DRAWING: u64 = 25_000;

/// More batches than threads, so that uneven ones even out.
const BATCHES_PER_THREAD: usize = 16;

static HURRIED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// When the latest loop of this thread ended that was long enough to time.
    static LATEST_END: Cell<Option<Moment>> = const { Cell::new(None) };
}

/// The work that pays for one more thread. Of loops that follow each other closely, only the first has to wake it.
fn worth_a_thread() -> u64 {
    if LATEST_END.get().is_some_and(|end: Moment| end.elapsed() < AWAKE) {
        WORTH_AN_AWAKE_THREAD
    } else {
        WORTH_A_THREAD
    }
}

/// Makes every loop in the process that may be shared at all be shared, in batches of odd lengths. For tests.
pub fn hurry(hurried: bool) {
    HURRIED.store(hurried, Relaxed);
}

/// Whether a loop that `X` runs is to be shared whatever that costs.
#[inline(always)]
pub(super) fn is_hurried<P: Program, X: Spread<P>>() -> bool {
    X::HURRIES || HURRIED.load(Relaxed)
}

/// A number that threads share. Some targets have no atomics of 64 bits, and there it saturates.
struct Estimate(AtomicUsize);

impl Estimate {
    const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    #[inline(always)]
    fn get(&self) -> u64 {
        self.0.load(Relaxed) as u64
    }

    fn set(&self, value: u64) {
        self.0.store(usize::try_from(value).unwrap_or(usize::MAX), Relaxed);
    }
}

/// What an iteration of one loop in the source text cost when it was last timed.
pub struct Site {
    /// Zero if it never was.
    cost: Estimate,
    /// The updates that an iteration made when they were last logged. Zero if they never were.
    updates: Estimate,
    pub(super) record: Record,
}

impl Site {
    pub const fn new() -> Self {
        Self { cost: Estimate::new(), updates: Estimate::new(), record: Record::new() }
    }

    /// Notes that `len` iterations took this long, on as many threads as were worth waking.
    pub(crate) fn note(&self, time: Duration, len: usize) {
        let threads: u64 = (picoseconds(time) / WORTH_A_THREAD).clamp(1, pool::threads() as u64);
        self.cost.set((picoseconds(time).saturating_mul(threads) / (len as u64).max(1)).max(1));
    }

    /// Whether `len` iterations are sure, or were last seen, to be too few to time.
    #[inline(always)]
    pub(super) fn is_brief(&self, shape: &Shape, len: usize) -> bool {
        if shape.is_few(len) {
            return true;
        }
        let cost: u64 = self.cost.get();
        cost != 0 && cost.saturating_mul(len as u64) < WORTH_TIMING && !is_sampled()
    }

    /// Whether an iteration is sure, or was last seen, to cost so little that a second pass may eat the gain.
    pub(super) fn is_slight(&self, shape: &Shape) -> bool {
        !shape.costly || (1..WORTH_A_STEP).contains(&self.cost.get())
    }

    /// Whether an iteration is sure, or was last seen, to cost less than drawing its item ahead would gain.
    #[inline(always)]
    pub(crate) fn is_light(&self, shape: &Shape) -> bool {
        shape.is_light() || ((1..WORTH_DRAWING).contains(&self.cost.get()) && !is_sampled())
    }
}

fn picoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos() * 1000).unwrap_or(u64::MAX)
}

/// The sequence is irregular, so that no call site is always passed over.
#[inline(always)]
fn one_of_64() -> usize {
    // A model must run the same way each time.
    if cfg!(reduce_loom) {
        return 16;
    }
    thread_local!(static STATE: Cell<u32> = const { Cell::new(1) });
    let state: u32 = STATE.get().wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    STATE.set(state);
    (state >> 26) as usize
}

#[inline(always)]
fn is_sampled() -> bool {
    one_of_64() == 0
}

#[derive(Clone, Copy)]
pub enum Pace {
    /// Run this many iterations on the calling thread, and ask again.
    Alone(usize),
    Spread {
        helpers: usize,
        batch: usize,
    },
}

impl Pace {
    /// In the words of the log.
    pub fn threads(self) -> String {
        match self {
            Self::Spread { helpers: helpers @ 1.., .. } => format!("{} threads", helpers + 1),
            _ => "1 thread".to_owned(),
        }
    }
}

/// Paces one run of a loop. It starts alone, unless the loop is known to be long enough to spread.
pub struct Pacer<'a> {
    site: &'a Site,
    shape: &'a Shape,
    threads: usize,
    /// Whether spreading means logging every update.
    logs: bool,
    /// The work that pays for logging an update.
    toll: u64,
    /// The cells of the scatter targets, if copies of them may take the place of logs.
    copied: Option<usize>,
    /// As in [`is_hurried`].
    pub(super) is_hurried: bool,
    cost: u64,
    /// The work that pays for one more thread.
    entry: u64,
    started: Option<Moment>,
    /// The time and the iterations before the latest batch.
    earlier: (Duration, usize),
}

impl<'a> Pacer<'a> {
    /// `logs` if other threads would have to log their updates of the scatter targets.
    #[inline(always)]
    pub fn of<P: Program, X: Spread<P>>(site: &'a Site, alone: bool, logs: bool) -> Self {
        let toll: u64 = if P::Sinks::KEYED && !P::Sinks::EXACT { WORTH_A_LOGGED_KEY } else { WORTH_A_LOG };
        let mut threads: usize = if alone { 1 } else { X::threads() };
        if threads > 1 && is_hurried::<P, X>() {
            threads = pool::start();
        }
        let is_hurried: bool = !alone && X::HURRIES || (threads > 1 && HURRIED.load(Relaxed));
        let is_vain: bool = logs && P::SHAPE.logs_in_vain() && !P::COPIES_BY_TIME && !is_hurried;
        Self::new(site, P::SHAPE, if is_vain { 1 } else { threads }, logs, toll, is_hurried)
    }

    fn new(site: &'a Site, shape: &'a Shape, threads: usize, logs: bool, toll: u64, is_hurried: bool) -> Self {
        Self {
            site,
            shape,
            threads,
            logs,
            toll,
            copied: None,
            is_hurried,
            cost: site.cost.get(),
            entry: if threads > 1 && shape.exit_stage.is_none() { worth_a_thread() } else { WORTH_A_THREAD },
            started: None,
            earlier: (Duration::ZERO, 0),
        }
    }

    /// Lets threads work on copies of targets with these `cells`, where there is enough to do.
    pub fn allow_copies(&mut self, cells: Option<usize>) {
        self.copied = cells;
    }

    /// The iterations for each copy, if the `left` ones pay for copies.
    pub fn segment(&self, left: usize) -> Option<usize> {
        let nanoseconds: usize = usize::try_from(self.cost.saturating_mul(left as u64) / 1000).unwrap_or(usize::MAX);
        let copies: usize = timed_copies(self.copied?, nanoseconds, self.threads);
        (copies > 1).then(|| left.div_ceil(copies))
    }

    fn pays_for_log(&self) -> bool {
        // A cost that was measured while logging includes the log, so further updates count twice.
        let updates: u64 = self.site.updates.get().max(self.shape.updates);
        (!self.shape.logs_in_vain() && self.cost / self.toll >= 2 * updates - 1)
            || self.shape.strategy != Strategy::Auto
    }

    fn is_worth_spreading(&self, left: usize) -> bool {
        left > 1
            && self.cost.saturating_mul(left as u64) >= 2 * self.entry
            && (!self.logs || self.pays_for_log() || self.segment(left).is_some())
    }

    /// Whether a run of `len` iterations can be expected to stay on the calling thread.
    pub fn will_stay_alone(&self, len: usize) -> bool {
        self.threads == 1 || (self.cost != 0 && !self.is_worth_spreading(len) && !is_sampled())
    }

    /// Leaves `len` iterations to the plain loop, whose end is not seen. It may well take twice our time.
    pub fn stand_aside(&self, len: usize) {
        let work: u64 = self.cost.saturating_mul(len as u64);
        if self.threads > 1 && (2 * WORTH_AN_AWAKE_THREAD..2 * WORTH_A_THREAD).contains(&work) {
            LATEST_END.set(Some(Moment::now().after(Duration::from_nanos(2 * work / 1000))));
        }
    }

    /// The most iterations to run at once. Where an exit waits for a scan, the rest of its batch is
    /// computed in vain, which must stay small beside what is behind.
    fn most_at_once(&self, done: usize) -> usize {
        match self.shape.exit_stage {
            Some(1..) => (done + self.shape.head(usize::MAX)) / 8,
            _ => usize::MAX,
        }
        .max(1)
    }

    /// Times the batches so far, and returns whether the latest was about as fast as the others.
    fn is_even(&mut self, done: usize) -> bool {
        let Some(elapsed) = self.started.map(|started: Moment| started.elapsed()) else { return false };
        let (before, iterations): (Duration, usize) = std::mem::replace(&mut self.earlier, (elapsed, done));
        self.record(elapsed, done);
        done >= 4
            && (elapsed - before).as_nanos() * 1000 / (done - iterations).max(1) as u128
                <= u128::from(self.cost) * 3 / 2
    }

    /// Whether there are other threads.
    fn has_helpers(&mut self, segment: Option<usize>) -> bool {
        if segment.is_none() && !pool::is_due(self.earlier.0) {
            return false;
        }
        self.threads = pool::start();
        self.threads > 1
    }

    /// A `segment` cannot be cut, so running one alone to time it may cost much of the gain.
    pub fn next(&mut self, done: usize, left: usize, segment: Option<usize>) -> Pace {
        if self.is_hurried {
            let batch: usize = 1 + left / (4 + one_of_64());
            let is_alone: bool = done == 0 && one_of_64() < 16 && HURRIED.load(Relaxed);
            return if is_alone { Pace::Alone(batch) } else { Pace::Spread { helpers: self.threads - 1, batch } };
        }
        if segment.is_some() && self.cost == 0 {
            self.cost = LEAST_COST;
        }
        if self.threads == 1 {
            // A short loop comes this way until it has been seen to be brief.
            if self.shape.costly && !self.shape.inner && self.shape.is_short(done + left) {
                self.started.get_or_insert_with(Moment::now);
            }
            return Pace::Alone(left.min(self.most_at_once(done)));
        }
        // A loop that exits may be far shorter than its source, so it must first have run for a while. If its
        // iterations grow, as levels of refinement do, one past the exit could cost more than all before it.
        let sure: usize = match (self.is_even(done), self.shape.exit_stage) {
            (_, None) => left,
            (true, _) => left.min(done.saturating_mul(2)),
            (false, _) => 0,
        };
        let cost = self.cost.max(1);
        let worth = |time: u64| usize::try_from(time / cost).unwrap_or(usize::MAX).max(1);
        let is_slow: bool = self.cost >= WORTH_A_STEP && !self.shape.is_light();
        let least: usize = if is_slow { 1 } else { self.shape.block };
        // Sharing a block makes it slower, which would confirm an estimate that was too high.
        let is_doubtful: bool = is_slow && done == 0 && segment.is_none() && self.cost < 4 * WORTH_A_STEP;
        if self.is_worth_spreading(sure) && left > least && !is_doubtful && self.has_helpers(segment) {
            let threads: usize = self.threads.min(left / worth(self.entry)).max(2);
            let share: usize = left / (threads * BATCHES_PER_THREAD);
            let share: usize = if sure < left { share.min(worth(WORTH_A_THREAD)) } else { share };
            let share: usize = if self.logs { share.min(worth(LONGEST_LOG)) } else { share };
            return Pace::Spread {
                helpers: threads - 1,
                batch: share.max(worth(WORTH_A_BATCH).min(left.div_ceil(threads))).max(least),
            };
        }
        // Batches grow, so that the clock is read often only while a wrong guess would be costly.
        let first: usize = match self.cost {
            _ if self.shape.costly && (self.cost == 0 || self.shape.exit_stage.is_some()) => 1,
            _ if !self.shape.costly && !is_slow => self.shape.block,
            _ => worth(if is_slow { WORTH_A_BATCH } else { WORTH_A_THREAD }).min(left / 8).max(if is_slow {
                1
            } else {
                LANES
            }),
        };
        self.started.get_or_insert_with(Moment::now);
        let grown: usize = match self.shape.exit_stage {
            Some(_) if self.shape.costly => done.div_ceil(2).min(worth(WORTH_A_THREAD).max(done / 8)),
            _ => done.saturating_mul(8).min(worth(2 * WORTH_A_THREAD).max(done)),
        };
        Pace::Alone(if done == 0 { first } else { grown }.min(self.most_at_once(done)))
    }

    pub fn record(&mut self, time: Duration, iterations: usize) {
        self.cost = (picoseconds(time) / (iterations as u64).max(1)).max(1);
        self.site.cost.set(self.cost);
    }

    /// Whether to log one batch before spreading the rest. Inner loops may make far more updates than the macro guessed.
    pub fn wants_probe(&self) -> bool {
        let may_stay: bool = self.logs && self.shape.strategy == Strategy::Auto && !self.is_hurried;
        may_stay && self.shape.costly && self.site.updates.get() == 0
    }

    /// Notes that forks logged this many `updates` in `iterations`.
    pub fn note_logged(&self, updates: usize, iterations: usize) {
        self.site.updates.set((updates / iterations.max(1)).max(1) as u64);
    }

    /// Notes that the rest was spread, and what this many iterations took one thread, if that was seen.
    pub fn note_spread(&mut self, busy: Option<Duration>, iterations: usize) {
        if let Some(busy) = busy {
            self.record(busy, iterations);
        }
        self.started = None;
        LATEST_END.set(Some(Moment::now()));
    }

    /// Ends a run of `done` iterations.
    pub fn finish(&mut self, done: usize) {
        if let Some(started) = self.started {
            let now: Moment = Moment::now();
            self.record(now.since(started), done);
            LATEST_END.set(Some(now));
        }
    }
}

//! Times the first batches of a run, and says when to spread the rest. Nothing here changes a result.

use super::budget::Budget;
use super::plan::Plan;
use super::profile::{Site, cost_of, one_of, paying_threads};
use crate::order::LANES;
use crate::pool;
use crate::pool::Moment;
use crate::shape::Strategy;
use crate::tuning::{
    BATCHES_PER_THREAD, LEAST_COST, LONGEST_LOG, TIME_OF_A_STEP, WORTH_A_BATCH, WORTH_A_STEP, WORTH_A_THREAD,
};
use std::time::Duration;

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

/// The iterations of this `cost` that take so much `time`, and at least one.
fn iterations_in(time: u64, cost: u64) -> usize {
    usize::try_from(time / cost.max(1)).unwrap_or(usize::MAX).max(1)
}

/// The iterations of this `cost` that pay for a batch. Batches are dealt and entered one at a time, so more `threads` need longer ones.
pub fn paying_batch(cost: u64, threads: usize) -> usize {
    iterations_in(WORTH_A_BATCH * (threads as u64 / 2).max(1), cost)
}

/// Paces one run of a loop. It starts alone, unless the loop is known to be long enough to spread.
pub struct Pacer<'a> {
    site: &'a Site,
    plan: &'a Plan,
    pub budget: Budget,
    started: Option<Moment>,
    /// The time and the iterations before the latest batch.
    earlier: (Duration, usize),
}

impl<'a> Pacer<'a> {
    pub fn new(site: &'a Site, plan: &'a Plan, budget: Budget) -> Self {
        Self { site, plan, budget, started: None, earlier: (Duration::ZERO, 0) }
    }

    /// The most iterations to run at once. Where an exit waits for a scan, the rest of its batch is computed in vain, which
    /// must stay small beside what is behind.
    fn most_at_once(&self, done: usize) -> usize {
        match self.plan.shape.exit_stage {
            Some(1..) => ((done + self.plan.shape.head(usize::MAX)) / 8).max(1),
            _ => usize::MAX,
        }
    }

    /// Times the batches so far, and returns whether the latest was about as fast as the others.
    fn is_even(&mut self, done: usize) -> bool {
        let Some(elapsed) = self.started.map(Moment::elapsed) else { return false };
        let (before, iterations) = std::mem::replace(&mut self.earlier, (elapsed, done));
        self.record(elapsed, done);
        done >= 4
            && cost_of(elapsed - before, done - iterations) <= self.budget.cost.saturating_add(self.budget.cost / 2)
    }

    /// Whether there are other threads.
    fn has_helpers(&mut self, segment: Option<usize>) -> bool {
        if segment.is_none() && !pool::is_due(self.earlier.0) {
            return false;
        }
        self.budget.threads = pool::start();
        self.budget.threads > 1
    }

    /// Whether `threads` are done sooner with whole blocks, though some will idle at the end, than with steps that one of them must enter.
    fn prefers_blocks(&self, left: usize, threads: usize) -> bool {
        let (Plan { shape, fold, sinks, .. }, share) = (self.plan, left / threads);
        let idle = ((shape.block - share % shape.block) % shape.block).saturating_add(shape.block / 2);
        let is_free = fold.is_exact || sinks.scatters;
        !is_free && self.budget.cost.saturating_mul(idle as u64) < TIME_OF_A_STEP.saturating_mul(left as u64)
    }

    /// A `segment` cannot be cut, so running one alone to time it may cost much of the gain.
    pub fn next(&mut self, done: usize, left: usize, segment: Option<usize>) -> Pace {
        let shape = self.plan.shape;
        if self.budget.is_hurried {
            let batch = 1 + left / (4 + one_of(64));
            let is_alone = done == 0 && one_of(64) < 16 && !shape.is_checked;
            return if is_alone {
                Pace::Alone(batch)
            } else {
                Pace::Spread { helpers: self.budget.threads - 1, batch }
            };
        }
        if segment.is_some() && self.budget.cost == 0 {
            self.budget.cost = LEAST_COST;
        }
        if self.budget.threads == 1 {
            // A short loop comes this way until it has been seen to be brief.
            if shape.costly && shape.is_short(done + left) {
                self.started.get_or_insert_with(Moment::now);
            }
            return Pace::Alone(left.min(self.most_at_once(done)));
        }
        // A loop that exits may be far shorter than its source, so it must first have run for a while. If its
        // iterations grow, as levels of refinement do, one past the exit could cost more than all before it.
        let sure = match (self.is_even(done), shape.exit_stage) {
            (_, None) => left,
            (true, _) => left.min(done.saturating_mul(2)),
            (false, _) => 0,
        };
        let budget = self.budget;
        let worth = |time: u64| iterations_in(time, budget.cost);
        let is_slow = budget.pays(shape, WORTH_A_STEP, 1) && !shape.is_light();
        // The steps of a shared block pass through memory, unless they are exact. Only a body with no inner loop loses vectors by that.
        let is_free = self.plan.fold.is_exact || shape.nested && budget.pays(shape, WORTH_A_STEP / 4, 1);
        let least = if is_slow || is_free && shape.costly { 1 } else { shape.block };
        // That makes it slower, which would confirm an estimate that was too high.
        let is_doubtful = is_slow && !is_free && done == 0 && segment.is_none() && !budget.pays(shape, WORTH_A_STEP, 4);
        let pays =
            budget.is_worth_spreading(self.plan, sure) && left > least && !is_doubtful && self.has_helpers(segment);
        let threads =
            pays.then(|| paying_threads(budget.cost.saturating_mul(left as u64), budget.entry).min(left).max(2));
        if let Some(threads @ 2..) = threads.map(|threads| threads.div_ceil(budget.thinning)) {
            let paying = paying_batch(budget.cost, threads);
            let share = left.div_ceil(threads * (left / threads / paying).clamp(1, BATCHES_PER_THREAD));
            let share = if sure < left { share.min(paying.max(worth(WORTH_A_THREAD))) } else { share };
            let share = if budget.logs { share.min(worth(LONGEST_LOG)) } else { share };
            let least = if self.prefers_blocks(left, threads) && sure == left { shape.block } else { least };
            return Pace::Spread { helpers: threads - 1, batch: share.max(least) };
        }
        // Batches grow, so that the clock is read often only while a wrong guess would be costly.
        let first = match budget.cost {
            _ if shape.costly && (budget.cost == 0 || shape.exit_stage.is_some()) => 1,
            _ if is_slow => worth(WORTH_A_BATCH).min(left / 8).max(1),
            _ if shape.costly => worth(WORTH_A_THREAD).min(left / 8).max(LANES),
            _ => shape.block,
        };
        self.started.get_or_insert_with(Moment::now);
        let grown = match shape.exit_stage {
            Some(_) if shape.costly => done.div_ceil(2).min(worth(WORTH_A_THREAD).max(done / 8)),
            _ => done.saturating_mul(8).min(worth(2 * WORTH_A_THREAD).max(done)),
        };
        Pace::Alone(if done == 0 { first } else { grown }.min(self.most_at_once(done)))
    }

    fn record(&mut self, time: Duration, iterations: usize) {
        self.budget.cost = cost_of(time, iterations);
        self.site.note_cost(self.budget.cost);
    }

    /// Whether to log one batch before spreading the rest. Inner loops may make far more updates than the macro guessed.
    pub fn wants_probe(&self) -> bool {
        let may_stay = self.budget.logs && self.plan.shape.strategy == Strategy::Auto && !self.budget.is_hurried;
        may_stay && self.plan.shape.costly && self.budget.updates == 0
    }

    /// Notes that forks logged this many `updates` in `iterations`.
    pub fn note_logged(&mut self, updates: usize, iterations: usize) {
        self.budget.updates = (updates / iterations.max(1)).max(1) as u64;
        self.site.note_updates(self.budget.updates);
    }

    /// Notes that the rest was spread, and what this many iterations took one thread, if that was seen.
    pub fn note_spread(&mut self, busy: Option<Duration>, iterations: usize) {
        if let Some(busy) = busy {
            self.record(busy, iterations);
        }
        self.started = None;
        pool::note_end(Duration::ZERO);
    }

    /// Ends a run of `done` iterations.
    pub fn finish(&mut self, done: usize) {
        if let Some(started) = self.started {
            self.record(started.elapsed(), done);
            pool::note_end(Duration::ZERO);
        }
    }
}

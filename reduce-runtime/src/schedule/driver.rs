//! Runs a loop in batches: alone at first, and on more threads once that is seen to pay.

use super::batch::{Batch, Memory};
use super::budget::Budget;
use super::copies::{Choice, Outlook};
use super::cuts::Cuts;
use super::decide::{Paced, Scatter};
use super::pacer::{Pace, Pacer};
use super::profile::Site;
use super::spread::{Enter, Spread};
use super::table::{AnySinks, Erased, Stages};
use super::totals::Totals;
use crate::order::{PATCH_ROUND_GROWTH, REDONE_BLOCKS, SAMPLE};
use crate::pool::Flow;
use crate::report::report;
use crate::schedule::table::Chore;
use crate::shape::Strategy;
use crate::source::Progress;
use crate::state::{Holding, Sample};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use super::job::Job;

/// Runs a loop in batches.
pub struct Driver<'l> {
    pub job: &'l Job<'l>,
    pub totals: Totals<'l>,
    /// What the scans pass from strip to strip.
    pub carry: Erased<'l>,
    pub cuts: Cuts,
    pub holding: Holding,
    /// Whether the loop runs in plain order, and so has no blocks.
    is_short: bool,
}

impl<'l> Driver<'l> {
    /// # Safety
    /// The state, and the stages that any method is given, are of the loop of `job`. Each iteration is given to the
    /// methods once, and is one that those stages have.
    pub unsafe fn new(
        job: &'l Job<'l>,
        is_short: bool,
        [summary, carry]: [Erased<'l>; 2],
        sinks: &'l mut dyn AnySinks,
    ) -> Self {
        assert!(!job.plan.is_flat(), "the kernel of a flat loop takes only whole blocks");
        sinks.begin(job.call.extent(job.plan));
        let cuts = Cuts::new(job.plan, &job.call);
        Self { job, totals: Totals::new(summary, sinks), carry, cuts, holding: Holding::Log, is_short }
    }

    /// Says how the next batches hold their updates of the scatter targets.
    pub fn choose(&mut self, choice: Choice) {
        self.holding = choice.holding;
        self.cuts =
            Cuts::new(self.job.plan, &self.job.call).choosing(self.job.plan, choice, self.job.sharing.threads());
    }

    /// Runs one batch of about `count` iterations on this thread, and no further than `end`.
    fn run_alone(&mut self, stages: &mut dyn Stages, count: usize, end: usize) {
        let Self { job, totals, carry, cuts, holding, is_short } = self;
        let range = totals.done..cuts.end(totals.done, count).min(end);
        // SAFETY: the iterations from `done` on have not been run, and the rest is as promised to `new`.
        let mut batch = unsafe { Batch::new(job.plan, Memory::Lent(stages), range, cuts.strip) };
        for stage in 0..job.plan.ahead {
            batch.run_ahead(stage);
            batch.take_turn(stage, carry.reborrow());
        }
        // SAFETY: the batch has its iterations to itself, and the fork ends in the totals.
        let mut fork = (*holding != Holding::Log).then(|| unsafe { totals.sinks.fork(*holding, batch.range.clone()) });
        batch.commit_into(totals.summary.reborrow(), fork.as_deref_mut().unwrap_or(totals.sinks), *is_short);
        fork.iter_mut().for_each(|fork| _ = fork.tend(Chore::Seal));
        // SAFETY: the fork is one of these sinks.
        unsafe { totals.enter(&mut batch, fork, *holding) };
    }

    /// Runs `range` in batches of about `batch` with `helpers`, and returns the time that they took. The loop has `len` iterations.
    fn spread(
        &mut self,
        stages: &dyn Stages,
        cuts: Cuts,
        range: Range<usize>,
        len: usize,
        (batch, helpers): (usize, usize),
    ) -> Duration {
        let helpers = self.job.sharing.allow(helpers);
        // SAFETY: as promised to `new`, and there are helpers only if the loop may be shared.
        self.with_spread(stages, cuts, len, None, |spread| unsafe { spread.run(range, batch, helpers) })
    }

    /// Lets `run` run some batches of a loop that has `len` iterations. The results go to the totals, unless something else is
    /// to `enter` them.
    pub fn with_spread<R>(
        &mut self,
        stages: &dyn Stages,
        cuts: Cuts,
        len: usize,
        enter: Option<Enter<'_, 'l>>,
        run: impl FnOnce(&Spread<'_, 'l>) -> R,
    ) -> R {
        let Self { job, ref mut totals, ref mut carry, holding, is_short, .. } = *self;
        totals.helpers = job.sharing.helpers();
        // SAFETY: the fork has no iterations.
        let pattern = unsafe { totals.sinks.fork(Holding::Log, 0..0) };
        let mut to_totals = |batch: &mut Batch<'_>, fork| {
            // SAFETY: the fork comes from one of these sinks.
            unsafe {
                if cuts.splits_segments {
                    totals.gather(fork, batch.range.start);
                    totals.enter(batch, None, holding);
                } else {
                    totals.enter(batch, Some(fork), holding);
                }
            }
            if cuts.splits_segments && cuts.ends_segment(&batch.range) {
                totals.end_segment();
            }
            Flow::last_if(totals.is_stopped)
        };
        let enter =
            Mutex::new((if let Some(enter) = enter { enter as Enter<'_, 'l> } else { &mut to_totals }, Duration::ZERO));
        let spread = Spread {
            plan: job.plan,
            stages,
            pattern,
            cuts,
            holding: if cuts.splits_segments { Holding::Log } else { holding },
            is_short,
            len,
            carry: Mutex::new(carry.reborrow()),
            enter,
        };
        run(&spread)
    }

    /// Runs the iterations up to `end`, of a loop that has `len` in all.
    pub fn run(&mut self, stages: &mut dyn Stages, end: usize, len: usize, site: &Site, budget: Budget) {
        let (plan, start) = (self.job.plan, self.totals.done);
        let (mut pacer, mut pace) = (Pacer::new(site, plan, budget), Pace::Alone(0));
        while !self.totals.is_stopped && self.totals.done < end {
            let (done, logged) = (self.totals.done, self.totals.logged);
            pace = pacer.next(done - start, end - done, self.cuts.segment);
            let (helpers, batch) = match pace {
                Pace::Alone(count) => {
                    self.run_alone(stages, count, end);
                    continue;
                }
                Pace::Spread { helpers, batch } => (helpers, batch),
            };
            if let Some(segment) = pacer.budget.segment(end - done) {
                (self.holding, self.cuts.segment) = (Holding::Copy, Some(segment));
            }
            let splits_segments = self.holding == Holding::Copy
                && self.cuts.stretch.is_none()
                && self.cuts.segment.is_some_and(|segment| pacer.budget.splits(plan, (end - done).div_ceil(segment)));
            let cuts = Cuts { splits_segments, ..self.cuts };
            let logs = plan.sinks.scatters && self.holding == Holding::Log;
            if logs && pacer.wants_probe() {
                self.spread(stages, cuts, done..cuts.end(done, batch).min(end), len, (batch, 0));
            } else {
                let busy = self.spread(stages, cuts, done..end, len, (batch, helpers));
                pacer.note_spread(Some(busy), self.totals.done - done);
            }
            self.totals.end_segment();
            if logs {
                pacer.note_logged(self.totals.logged - logged, self.totals.done - done);
            }
        }
        pacer.finish(self.totals.done - start);
        let strategy = match self.holding {
            _ if !plan.sinks.scatters => "",
            _ if plan.shape.strategy == Strategy::Atomic => ", strategy atomic",
            Holding::Log => ", strategy ordered",
            Holding::Sample => ", as a sample that chooses the strategy",
            Holding::Copy | Holding::Pages => ", strategy privatized",
            Holding::Patch => ", strategy privatized, in patches",
        };
        report!(debug, plan.shape, "{} iterations on {}{strategy}", self.totals.done - start, pace.threads());
    }

    /// Runs the sample of a scatter, and then patches for as long as they pay, each round by `run_patches` up to an end.
    /// Returns the choice for the rest.
    pub fn inspect(
        &mut self,
        stages: &mut dyn Stages,
        outlook: Outlook<'_>,
        run_patches: &mut dyn FnMut(&mut Self, &mut dyn Stages, usize),
    ) -> Choice {
        // The sample's pace says nothing of the rest.
        let (site, mut sample) = (Site::new(), Sample::default());
        self.choose(Choice { holding: Holding::Sample, segment: None });
        self.run(stages, SAMPLE, outlook.len, &site, self.job.budget(&site, false, true));
        self.totals.sinks.tend(Chore::Sample(&mut sample));
        if let Some(segment) = outlook.patch(&sample) {
            let mut end = segment;
            while !self.totals.is_stopped && self.totals.done < outlook.len {
                end = end.saturating_mul(PATCH_ROUND_GROWTH);
                self.choose(Choice { holding: Holding::Patch, segment: Some(segment) });
                run_patches(self, stages, end.min(outlook.len));
                if sample.is_exceeded(self.totals.done, self.totals.logged) {
                    break;
                }
            }
        }
        outlook.whole(&sample)
    }

    /// Runs the whole call, or as much of it as should not be left to the plain loop.
    pub(super) fn run_paced(&mut self, stages: &mut dyn Stages, Paced { mut budget, scatter, .. }: Paced) -> Progress {
        let (job @ &Job { plan, call, site, .. }, len) = (self.job, self.job.call.len.unwrap_or(0));
        let choice = match scatter {
            Scatter::Chosen(choice) => choice,
            Scatter::Sampled { cells, threads } => {
                let choice = self.inspect(stages, Outlook { plan, len, cells, threads }, &mut |driver, stages, end| {
                    driver.run(stages, end, len, site, job.budget(site, false, false));
                });
                // From here on the plain loop gives the same bits, so timing may choose.
                if call.is_exact(plan) && choice.segment.is_none() && self.totals.done < len && !self.totals.is_stopped
                {
                    return Progress { plain: 0, is_in_order: true, ..self.finish() };
                }
                budget = job.budget(site, budget.threads == 1 && !budget.is_hurried, choice.segment.is_none());
                choice
            }
        };
        self.choose(choice);
        self.run(stages, len, len, site, budget);
        self.finish()
    }

    /// Applies the private copies, and says how far the plain loop should go on.
    pub fn finish(&mut self) -> Progress {
        let (shape, behind) = (self.job.plan.shape, self.job.call.behind);
        self.totals.finish();
        let mut progress = Progress::after(behind, self.totals.done);
        if self.totals.is_redone {
            // Each vain attempt costs a few batches, so they must be few.
            let rest = (behind + self.totals.done).max(REDONE_BLOCKS * shape.block);
            (progress.plain, progress.is_redone) = (progress.plain.max(rest), true);
            report!(
                info,
                shape,
                "up to {rest} iterations run in order, as a strip of a scan could not be trusted, or panicked"
            );
        }
        progress
    }
}

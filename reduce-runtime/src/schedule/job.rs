//! One call of a loop: its variant, the decision on it, and the pacing of a flat loop's blocks.

use super::budget::Budget;
use super::decide::{Call, Paced, Reason, Schedule, shortcut};
use super::driver::Driver;
use super::pacer::{Pace, Pacer};
use super::plan::Plan;
use super::profile::{Glance, Site};
use super::sites::Sites;
use super::stopwatch;
use super::table::{AnySinks, Blocks, Erased, Stages};
use super::variants::{Lap, Timeable, Variant};
use crate::cpu::has_wide_vectors;
use crate::pool::{Flow, Sharing};
use crate::report::report;
use crate::source::Progress;
use crate::tuning::{LONGEST_CACHED, MOST_PARTS, SHORTEST_TABLED, SHORTEST_VARIED, WORTH_A_STEP};

/// One call of a loop.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    pub plan: &'static Plan,
    pub call: Call,
    pub site: &'j Site,
    pub glance: Glance,
    /// The schedule, if a [shortcut](super::decide::shortcut) has found it.
    pub shortcut: Option<Schedule>,
    /// As [`Call::keep_to_head`] gives it.
    pub head: Option<(usize, usize)>,
    pub sharing: Sharing,
}

impl<'j> Job<'j> {
    /// Looks for a shortcut. The loop's instance is known by the address of some `code` that is its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(plan: &'static Plan, call: &Call, sites: &'j Sites, code: *const (), sharing: Sharing) -> Self {
        let (site, mut call) = (sites.of(code), *call);
        let head = if plan.has_costly_head() { call.keep_to_head(plan) } else { None };
        let glance = site.glance(plan, call.len, sharing);
        let is_last = plan.may_race_written() && matches!(call.len, Some(1)) && call.behind > 0;
        let shortcut = match is_last && stopwatch::end_lap(site, call.behind) {
            true => Some(Schedule::AsWritten(Reason::AsFast)),
            false => shortcut(plan, &call, glance),
        };
        Self { plan, call, site, glance, shortcut, head, sharing }
    }

    /// The first iterations of a heavy body may be far from the average. They are timed all the same if its stores wait for a turn,
    /// as such a loop can be several times slower than the user's own.
    #[inline]
    fn timeable(plan: &Plan) -> Timeable {
        let only_stores = plan.sinks.buffers && !plan.sinks.scatters;
        Timeable {
            whole: plan.shape.exit_stage.is_none(),
            start_below: if only_stores || !plan.shape.costly { u64::MAX } else { WORTH_A_STEP },
        }
    }

    /// Takes on the variant that the site's races have chosen, and returns it with the call's lap. The loop `has_structs` as items.
    /// Its `plan` comes again as a constant, which leaves few of these tests to a short call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn vary(&mut self, plan: &Plan, may_be_wide: bool, has_structs: bool) -> (Variant, Lap<'j>) {
        let (len, shape) = (self.call.len.unwrap_or(0), plan.shape);
        let may_be_written = plan.may_race_written() && len > 1 && self.call.has_plain_bits(plan);
        if may_be_written && self.call.behind > 0 {
            stopwatch::end_lap(self.site, self.call.behind);
        }
        let is_long = shape.costly || len >= SHORTEST_VARIED;
        let fewer = match self.glance.is_brief {
            true => Variant::USUAL,
            false => Variant::USUAL.with_fewer_threads(self.site.work(len), self.sharing.threads()),
        };
        let may_fuse = self.shortcut.is_none() && plan.has_one_pass() && !shape.is_short(len);
        let (threads, buffers) = (if may_fuse { self.sharing.threads() } else { 0 }, plan.sinks.buffers);
        // A light body makes each pass at about the same speed, so a few threads may well be slower than one pass. So may any
        // number, if their stores have to wait for a turn.
        let passes = if shape.costly { 0 } else { plan.ahead + 1 };
        let is_usually_fused = threads < passes || buffers && !shape.costly;
        // Beyond the cache, loads are the limit, and each thread adds to those that are under way.
        let is_close = threads > 1 && (threads < passes || len <= LONGEST_CACHED && !shape.costly || buffers);
        let may_gather = has_structs && plan.ahead == 0 && !plan.sinks.any;
        let open = fewer
            .with_if(may_be_wide && is_long && has_wide_vectors(), Variant::OTHER_WIDTH)
            .with_if(is_long && (may_gather || plan.retraces()), Variant::NARROW)
            .with_if(!shape.costly && len > LONGEST_CACHED, Variant::OTHER_HINTS)
            .with_if(plan.is_histogram() && len >= SHORTEST_TABLED, Variant::TABLES)
            .with_if(is_close, Variant::OTHER_PASSES)
            .with_if(may_be_written, Variant::WRITTEN);
        let (variant, lap) = self.site.races.start(len, open, Self::timeable(plan));
        self.glance.thinning = variant.thinning();
        let is_alone = threads == 1 || variant.has(Variant::ALONE) && !shape.costly;
        if may_fuse && (variant.has(Variant::OTHER_PASSES) != is_usually_fused || is_alone) {
            self.shortcut = Some(Schedule::OnePass);
        }
        (variant, lap)
    }

    /// Leaves the call to the user's own loop, which has been quicker or is being timed in this `lap`.
    pub fn leave(&self, lap: Lap<'j>) -> Progress {
        let len = self.call.len.unwrap_or(0);
        // Only a costly body can have much more work in one call than in another.
        let is_watched = self.plan.shape.costly && !lap.is_timed() && Self::timeable(self.plan).whole;
        let (lap, timeable) =
            if is_watched { (self.site.races.watch(len), Timeable::WHOLE) } else { (lap, Self::timeable(self.plan)) };
        let progress = Reason::AsFast.progress(self.plan.shape, 0);
        let Some((heat, count)) = lap.suspend(len, timeable) else { return progress };
        stopwatch::start(self.site, self.call.behind, count, Some(heat));
        Progress::plain(count)
    }

    /// Decides on a call that has no shortcut. An error is what is left to the plain loop instead.
    pub fn begin(&self) -> Result<Paced, Progress> {
        match self.site.schedule(self.plan, &self.call, self.glance, self.sharing) {
            Schedule::Paced(paced) => Ok(paced),
            Schedule::AsWritten(reason) => Err(reason.progress(self.plan.shape, self.call.behind)),
            other => unreachable!("{other:?} is a shortcut"),
        }
    }

    /// Runs a flat loop, unless it is left to the plain one.
    pub fn run_blocks(&self, blocks: &mut dyn Blocks) -> Result<Progress, Progress> {
        Ok(Progress::after(self.call.behind, self.pace_blocks(blocks, self.begin()?.budget)))
    }

    /// Runs any other.
    ///
    /// # Safety
    /// As for [`Driver::new`].
    pub unsafe fn run_batches(
        &self,
        paced: Paced,
        stages: &mut dyn Stages,
        [summary, carry]: [Erased<'_>; 2],
        sinks: &mut dyn AnySinks,
    ) -> Progress {
        let is_short = self.plan.shape.is_short(self.call.len.unwrap_or(0));
        // SAFETY: the caller's.
        unsafe { Driver::new(self, is_short, [summary, carry], sinks) }.run_paced(stages, paced)
    }

    /// The budget of a run that is not the first of this call.
    pub fn budget(&self, site: &Site, is_alone: bool, logs: bool) -> Budget {
        Budget::new(self.plan, &site.profile(self.glance, self.sharing, 0, false), is_alone, logs)
    }

    /// Returns how many iterations have run.
    fn pace_blocks(&self, blocks: &mut dyn Blocks, budget: Budget) -> usize {
        let (Plan { shape, fold, .. }, len) = (self.plan, self.call.len.unwrap_or(0));
        let unit = |wanted: usize| if fold.is_exact { wanted.min(self.plan.longest_part()) } else { shape.block };
        let (mut pacer, mut pace) = (Pacer::new(self.site, self.plan, budget), Pace::Alone(0));
        let (mut done, mut flow) = (0usize, Flow::Continue);
        while done < len && flow == Flow::Continue {
            match pace {
                Pace::Alone(0) => pace = pacer.next(done, len - done, None),
                Pace::Alone(count) => {
                    done = len.min(done.saturating_add(unit(count)));
                    (flow, pace) = (blocks.run(done), Pace::Alone(count.saturating_sub(unit(count))));
                }
                Pace::Spread { helpers, batch } => {
                    done = len.min(done.saturating_add(unit(batch).saturating_mul(MOST_PARTS)));
                    let usual;
                    // SAFETY: there are helpers only if the loop may be shared.
                    (flow, usual) = unsafe { blocks.spread(done, unit(batch), self.sharing.allow(helpers)) };
                    pacer.note_spread(usual, unit(batch));
                }
            }
        }
        pacer.finish(done);
        report!(debug, shape, "{done} iterations on {}", pace.threads());
        done
    }
}

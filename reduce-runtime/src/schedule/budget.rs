//! Whether the work that is left pays for threads.

use super::copies::timed_copies;
use super::plan::Plan;
use super::profile::Profile;
use crate::shape::{Shape, Strategy};
use crate::tuning::UNOPTIMIZED_TOLL;

/// What one call goes by. Times are in picoseconds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Budget {
    pub threads: usize,
    /// Whether to share the loop whatever that costs.
    pub is_hurried: bool,
    /// Whether the costs are to be measured again.
    pub is_sampled: bool,
    /// Whether spreading means logging every update.
    pub logs: bool,
    /// The cells of the scatter targets, if copies of them may take the place of logs.
    pub copied: Option<usize>,
    /// As in the [`Profile`].
    pub cost: u64,
    pub updates: u64,
    /// The work that pays for one more thread.
    pub entry: u64,
    /// What the number of threads that it pays for is divided by.
    pub thinning: usize,
}

impl Budget {
    /// `logs` if other threads would have to log their updates of the scatter targets.
    pub fn new(plan: &Plan, profile: &Profile, is_alone: bool, logs: bool) -> Self {
        let &Profile { glance, threads, is_sampled, cost, updates, .. } = profile;
        let is_hurried = !is_alone && (plan.shape.is_checked || glance.is_hurried && threads > 1);
        let is_vain = plan.lists_updates(logs) && plan.logs_in_vain() && !plan.copies_by_time() && !is_hurried;
        let entry = profile.entry(plan.shape.exit_stage.is_some());
        let threads = if is_alone || is_vain { 1 } else { threads };
        Self { threads, is_hurried, is_sampled, logs, copied: None, cost, updates, entry, thinning: glance.thinning }
    }

    /// The iterations for each copy, if the `left` ones pay for copies.
    pub fn segment(&self, left: usize) -> Option<usize> {
        let nanoseconds = usize::try_from(self.cost.saturating_mul(left as u64) / 1000).unwrap_or(usize::MAX);
        let copies = timed_copies(self.copied?, nanoseconds, self.threads);
        (copies > 1).then(|| left.div_ceil(copies))
    }

    /// Whether an iteration costs `times` its `toll`, which is higher in an unoptimized build.
    pub fn pays(&self, shape: &Shape, toll: u64, times: u64) -> bool {
        self.cost / toll / if shape.is_unoptimized { UNOPTIMIZED_TOLL } else { 1 } >= times
    }

    fn pays_for_log(&self, plan @ Plan { shape, .. }: &Plan) -> bool {
        // A cost that was measured while logging includes the log, so further updates count twice.
        let times = 2 * self.updates.max(shape.updates) - 1;
        !plan.logs_in_vain() && self.pays(shape, plan.worth_a_log(), times) || shape.strategy != Strategy::Auto
    }

    /// Whether to list the updates of so few `segments` that some threads would have none. Each segment's lists then go into its
    /// copy in order, which changes no bit.
    pub fn splits(&self, plan: &Plan, segments: usize) -> bool {
        let is_free = matches!(plan.shape.strategy, Strategy::Auto) && !plan.sinks.is_keyed && !plan.logs_in_vain();
        is_free && segments < self.threads && (self.is_hurried || self.pays_for_log(plan))
    }

    pub fn is_worth_spreading(&self, plan: &Plan, left: usize) -> bool {
        let has_work = left > 1 && self.cost.saturating_mul(left as u64) >= 2 * self.entry;
        has_work && (!plan.lists_updates(self.logs) || self.pays_for_log(plan) || self.segment(left).is_some())
    }

    /// Whether a run of `len` iterations can be expected to stay on the calling thread.
    pub fn stays_alone(&self, plan: &Plan, len: usize) -> bool {
        let is_known = self.cost != 0 && !self.is_sampled;
        !self.is_hurried && (self.threads == 1 || is_known && !self.is_worth_spreading(plan, len))
    }
}

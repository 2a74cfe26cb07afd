//! How the forks of a scatter hold their updates, and for how many iterations each. The choice changes the bits of a float
//! target, so it depends only on the subscripts, the lengths, and the indices of the first iterations.

use super::plan::Plan;
use crate::order::{
    BLOCK, CELLS_PER_KEY, ENOUGH_COPIES, FEWEST_PAGED, ITERATIONS_PER_CELL, ITERATIONS_PER_COPY, KEY_COST,
    LONGEST_PATCH, LONGEST_STAGED, MOST_CELLS, MOST_COPIES, PATCH_REACH, SAMPLE, SHORTEST_KEYED, SHORTEST_LIGHT,
    SWEEPS_PER_COPY, UPDATES_PER_COPY, UPDATES_PER_PATCH,
};
use crate::shape::{Shape, Strategy};
use crate::state::{Holding, Sample};
use crate::tuning::{COPIES_PER_THREAD, MERGE_OF_A_KEY, SHORTEST_INDEXED, SHORTEST_SPARE_COPY};

/// How forks hold their updates, and the iterations that each one takes, unless any number will do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Choice {
    pub holding: Holding,
    pub segment: Option<usize>,
}

impl Choice {
    pub const IN_ORDER: Self = Self { holding: Holding::Log, segment: None };
}

/// What is known of a loop before it starts.
#[derive(Clone, Copy)]
pub struct Outlook<'p> {
    pub plan: &'p Plan,
    pub len: usize,
    /// In all the slices.
    pub cells: usize,
    /// The threads, if every grouping of the updates gives the same answer.
    pub threads: Option<usize>,
}

/// Whether `len` iterations are too few for copies or a sample, whatever their targets.
#[inline]
pub fn is_always_in_order(shape: &Shape, len: usize) -> bool {
    len < 2 * ITERATIONS_PER_COPY && !shape.sweeps && shape.strategy != Strategy::Privatized
}

/// The light iterations that pay for one copy of `cells`.
fn price(cells: usize) -> usize {
    cells.saturating_mul(ITERATIONS_PER_CELL).saturating_add(ITERATIONS_PER_COPY)
}

/// The most copies of `cells` that `auto` keeps in memory.
fn fitting(cells: usize) -> usize {
    (MOST_CELLS / cells.max(1)).max(2)
}

/// The copies of `cells` that `nanoseconds` of work pay for, where they do not change the result. An iteration with inner
/// loops may be worth thousands of others.
pub fn timed_copies(cells: usize, nanoseconds: usize, threads: usize) -> usize {
    (nanoseconds / price(cells)).min(COPIES_PER_THREAD * threads).min(MOST_COPIES).min(fitting(cells))
}

impl Outlook<'_> {
    /// Whether the body is taken to do little but update. How it looks must not change the bits of a float.
    fn is_light(&self) -> bool {
        self.plan.shape.only_updates || self.threads.is_none()
    }

    /// Whether the choice waits for a sample.
    pub fn wants_sample(&self) -> bool {
        let Self { plan: Plan { shape, ahead, sinks, .. }, len, cells, .. } = *self;
        let shortest = if self.is_light() { SHORTEST_LIGHT } else { SHORTEST_INDEXED };
        let is_large = cells >= FEWEST_PAGED && (len / self.worthwhile(0)).min(MOST_CELLS / cells) < ENOUGH_COPIES;
        matches!(shape.strategy, Strategy::Auto | Strategy::Privatized)
            && *ahead == 0
            && !shape.sweeps
            && (sinks.is_keyed && len >= SHORTEST_KEYED || sinks.takes_patches && is_large && len >= shortest)
    }

    /// The iterations that pay for one copy.
    fn worthwhile(&self, keys: usize) -> usize {
        if self.plan.shape.sweeps {
            return SWEEPS_PER_COPY.max(UPDATES_PER_COPY / self.cells.max(1));
        }
        price(self.cells.saturating_add(keys))
    }

    fn copies(&self, keys: usize) -> usize {
        let size = keys.saturating_mul(CELLS_PER_KEY).saturating_add(self.cells).max(1);
        let paying = match self.len / self.worthwhile(keys) {
            // The second copy gains the most, and so may take half as many for each cell.
            1 if self.len - self.worthwhile(keys) >= ITERATIONS_PER_COPY && !self.plan.shape.sweeps => 2,
            paying => paying,
        };
        let paying = match self.threads {
            // The copies of a map are merged on one thread, so beyond this root each costs more than it saves.
            Some(threads) if keys > 0 => {
                paying.min(COPIES_PER_THREAD / 2 * threads).min((self.len / MERGE_OF_A_KEY / keys).isqrt())
            }
            Some(threads) if !self.plan.shape.costly => {
                paying.min((self.len / SHORTEST_SPARE_COPY).clamp(threads, COPIES_PER_THREAD * threads))
            }
            _ => paying.min((self.len / self.worthwhile(keys.saturating_mul(KEY_COST))).max(2)),
        };
        match self.plan.shape.strategy {
            Strategy::Auto => paying.min(fitting(size)),
            Strategy::Privatized if self.threads.is_none() => (self.len / size / ITERATIONS_PER_CELL).max(2),
            Strategy::Privatized if self.plan.shape.costly => (self.len / size).max(2),
            Strategy::Privatized => paying.max(2),
            Strategy::Atomic | Strategy::Ordered => 0,
        }
    }

    /// The choice where patches will not do. The sample may be empty.
    pub fn whole(&self, sample: &Sample) -> Choice {
        let skewed = if self.threads.is_some() { sample.skewed_keys_in(self.len) } else { 0 };
        let (block, keys) = (self.plan.shape.block, sample.keys_in(self.len).max(skewed));
        let copies @ 2.. = self.copies(keys).min(MOST_COPIES) else { return Choice::IN_ORDER };
        // A power of two divides evenly among the usual numbers of threads.
        let even = self.len.div_ceil(1 << copies.ilog2());
        let segment = if self.plan.ahead > 0 { even.min(self.worthwhile(keys).max(LONGEST_STAGED)) } else { even };
        // The two give the same bits.
        let is_sparse = self.cells >= FEWEST_PAGED && segment < self.cells / 4 && !self.plan.shape.sweeps;
        Choice {
            holding: if is_sparse { Holding::Pages } else { Holding::Copy },
            segment: Some(if segment >= block { segment.next_multiple_of(block) } else { segment }),
        }
    }

    /// The iterations in a patch, if the indices of the sample are close enough together.
    pub fn patch(&self, sample: &Sample) -> Option<usize> {
        let longest = (UPDATES_PER_PATCH * SAMPLE).checked_div(sample.updates)?.min(LONGEST_PATCH);
        let per_cell = if self.is_light() { 2 } else { 1 };
        let pays = |&segment: &usize| {
            sample.cells_in(segment) <= (segment / SAMPLE * sample.updates / per_cell).min(PATCH_REACH)
                && sample.keys_in(segment) * ITERATIONS_PER_CELL <= segment
        };
        // Where threads share a block, the steps of a sum beside the scatter pass through memory.
        let segments = [BLOCK, SAMPLE].map(|least| 1 << longest.max(least).ilog2());
        segments.into_iter().find(pays).filter(|_| self.plan.sinks.takes_patches && self.cells >= FEWEST_PAGED)
    }
}

//! Where a batch may end.

use super::copies::Choice;
use super::decide::Call;
use super::plan::Plan;
use crate::order::LANES;
use crate::tuning::{BATCH_PER_KEY, FEWEST_OPEN, FEWEST_PER_KEY, LONGEST_KEPT, MOST_BLOCKS, MOST_LOGGED};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Cuts {
    pub block: usize,
    pub strip: usize,
    /// The fixed length of a batch, if each has a private copy of the targets.
    pub segment: Option<usize>,
    /// Whether several batches share a segment instead, and list their updates for its copy.
    pub splits_segments: bool,
    /// The iterations in a stretch, which no batch may cut.
    pub stretch: Option<usize>,
    /// About the fewest iterations in a batch, which has a table to pay for.
    pub shortest: usize,
    /// About the most.
    pub longest: usize,
    /// The most batches that may be in memory at once.
    pub most_open: usize,
}

impl Cuts {
    pub fn new(plan: &Plan, &Call { len, keys, .. }: &Call) -> Self {
        let Plan { shape, fold, scans, sinks, .. } = plan;
        let keeps = sinks.scatters || sinks.buffers || plan.has_tape || plan.follows();
        let longest = match plan.ahead {
            _ if plan.tape_owns => 1,
            _ if fold.owns_writes => shape.block.min(LONGEST_KEPT),
            _ if keeps || shape.exit_stage.is_some() => LONGEST_KEPT,
            0 => shape.block.saturating_mul(MOST_BLOCKS),
            _ if scans.is_observed => 2 * LONGEST_KEPT,
            _ => 8 * LONGEST_KEPT,
        };
        let (strip, stretch) = (len.map_or(1, |len| plan.strip(len)), shape.stretch(len));
        let shortest = (keys.unwrap_or(0) * BATCH_PER_KEY).min(len.unwrap_or(0) / FEWEST_PER_KEY).max(1);
        Self {
            shortest,
            block: shape.block,
            strip,
            segment: None,
            splits_segments: false,
            stretch,
            longest,
            most_open: usize::MAX,
        }
    }

    /// These cuts, where forks hold their updates by `choice`. Logs and owned values must not pile up.
    pub fn choosing(mut self, plan: &Plan, choice: Choice, threads: usize) -> Self {
        self.segment = choice.segment;
        if plan.sinks.scatters {
            self.most_open = (2 * threads).max(FEWEST_OPEN);
            self.longest = (MOST_LOGGED / self.most_open / plan.shape.updates as usize).clamp(1, self.longest);
        }
        if plan.fold.owns_writes || plan.tape_owns {
            self.most_open = 2 * threads;
        }
        self
    }

    /// The end of a batch of about `len` iterations from `start`.
    pub fn end(&self, start: usize, len: usize) -> usize {
        let end = self.end_by(self.segment, start, len);
        if self.splits_segments { end.min(self.end_by(None, start, len)) } else { end }
    }

    /// The batches of about `len` iterations that `all` has.
    pub fn batches(&self, mut all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let end = (!all.is_empty()).then(|| self.end(all.start, len).min(all.end))?;
            Some(std::mem::replace(&mut all.start, end)..end)
        })
    }

    /// Whether a batch of these iterations is the last of its segment.
    pub fn ends_segment(&self, batch: &Range<usize>) -> bool {
        batch.end == self.end_by(self.segment, batch.start, 1)
    }

    fn end_by(&self, segment: Option<usize>, start: usize, len: usize) -> usize {
        let (len, unit) = match (segment, len.min(self.longest).max(self.shortest)) {
            (Some(segment), _) => (segment - start % segment, self.strip),
            (None, len) if len >= self.block => (len, self.block),
            (None, len) if len >= LANES => (len, self.strip.max(LANES)),
            (None, len) => (len, self.strip),
        };
        let unit = if unit == self.block { unit } else { unit.max(self.stretch.unwrap_or(1)) };
        start.saturating_add(len).checked_next_multiple_of(unit).unwrap_or(usize::MAX)
    }
}

//! A run of consecutive iterations on its way through the stages.

use super::plan::Plan;
use super::table::{AnySinks, Commit, Erased, Pass, Stages};
use crate::algebra::overflow;
use crate::order::LANES;
use crate::pool::Flow;
use crate::schedule::table::Chore;
use crate::state::Access;
use crate::tuning::BETWEEN_PAUSES;
use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub struct Batch<'b> {
    plan: &'b Plan,
    pub range: Range<usize>,
    strip: usize,
    /// Whether the batch was cut short, so that the plain loop must go on from its end.
    pub is_stopped: bool,
    /// Whether that is because a scan could not be trusted, or a stage panicked.
    pub is_redone: bool,
    /// The panic that ends the loop there, if the plain loop would have to make a call again to meet it.
    pub panic: Option<Box<dyn Any + Send>>,
    memory: Memory<'b>,
}

/// The calling thread uses the same for each batch that it runs alone.
pub enum Memory<'b> {
    Lent(&'b mut dyn Stages),
    Own(Box<dyn Stages + 'b>),
}

/// Cuts `range` where blocks end.
fn by_block(range: Range<usize>, block: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let end = (start - start % block).saturating_add(block).min(range.end);
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

impl<'b> Batch<'b> {
    /// `range` must start at a multiple of `strip`.
    ///
    /// # Safety
    /// No other batch has any of these iterations. This one goes through each stage once and in order, and all the state that
    /// it is given is that of the loop of `memory`.
    pub unsafe fn new(plan: &'b Plan, memory: Memory<'b>, range: Range<usize>, strip: usize) -> Self {
        Self { plan, range, strip, is_stopped: false, is_redone: false, panic: None, memory }
    }

    pub fn stages(&mut self) -> &mut (dyn Stages + 'b) {
        match &mut self.memory {
            Memory::Lent(stages) => *stages,
            Memory::Own(stages) => &mut **stages,
        }
    }

    fn stop_at(&mut self, at: usize) {
        self.range.end = at.clamp(self.range.start, self.range.end);
        (self.is_stopped, self.panic) = (true, None);
    }

    /// Runs an early stage, up to the first exit.
    pub fn run_ahead(&mut self, stage: usize) {
        if !self.plan.shape.is_serial(stage) {
            self.run_stage(stage, None);
        }
    }

    fn pass(&self, stage: usize) -> Pass {
        Pass {
            stage,
            range: self.range.clone(),
            origin: self.range.start,
            strip: self.strip,
            reached: self.range.start,
        }
    }

    fn run_stage(&mut self, stage: usize, carry: Option<Erased<'_>>) {
        let shape = self.plan.shape;
        let mut pass = self.pass(stage);
        // SAFETY: as promised to `new`.
        let exit = catch_unwind(AssertUnwindSafe(|| unsafe { self.stages().run_ahead(&mut pass, carry) }));
        let is_ahead = shape.speculates(stage) || shape.may_give_up(stage);
        match exit {
            Ok(exit) => exit.into_iter().for_each(|at| self.stop_at(at)),
            // The iterations before the one that panics must still have their effects, and may panic first.
            Err(payload) if shape.has_called(stage) => {
                self.stop_at(pass.reached);
                self.panic = Some(payload);
            }
            // The plain loop may not reach the code that panicked, or may panic before it, and will tell.
            Err(_) if is_ahead || shape.fails_in_stages => {
                self.stop_at(pass.reached);
                self.is_redone |= !is_ahead;
            }
            Err(payload) => resume_unwind(payload),
        }
    }

    /// Gives each strip its incoming values. Batches must do this in iteration order.
    pub fn take_turn(&mut self, stage: usize, carry: Erased<'_>) {
        if self.plan.shape.is_serial(stage) {
            return self.run_stage(stage, Some(carry));
        }
        let mut pass = self.pass(stage);
        // SAFETY: as promised to `new`.
        let stop = catch_unwind(AssertUnwindSafe(|| unsafe { self.stages().cross(&mut pass, carry) }));
        // If a strip panics when it runs again, so will the plain loop.
        if let Some(at) = stop
            .unwrap_or_else(|payload| if self.plan.scans.tries { Some(pass.reached) } else { resume_unwind(payload) })
        {
            self.stop_at(at);
            self.is_redone = true;
            // The macro leaves only checked sums to be crossed after a call.
            self.panic = self.plan.shape.has_called(stage).then(|| catch_unwind(|| overflow()).unwrap_err());
        }
    }

    /// Runs the last stage from `start` to the end of `whole`. A patch can grow only between kernels, so it gets pauses.
    fn commit(
        &mut self,
        mut start: usize,
        whole: Range<usize>,
        keeps_steps: bool,
        sinks: &mut dyn AnySinks,
        mut totals: Option<Erased<'_>>,
    ) -> Flow {
        let is_paused = self.plan.sinks.has_access && self.plan.ahead == 0 && sinks.status().access == Access::Patch;
        let mut run = if is_paused { LANES } else { whole.len() };
        loop {
            let end = whole.end.min(start.saturating_add(run));
            let commit = Commit {
                range: start..end,
                first: self.range.start,
                strip: self.strip,
                whole: whole.clone(),
                keeps_steps,
            };
            // SAFETY: as promised to `new`.
            let flow = unsafe { self.stages().commit(&commit, sinks.erased(), totals.as_mut().map(Erased::reborrow)) };
            if end == whole.end {
                return flow;
            }
            (start, run) = (end, if sinks.tend(Chore::Settle) { LANES } else { BETWEEN_PAUSES });
        }
    }

    /// Runs the last stage straight into `totals`, which have every earlier iteration. A loop that `is_short` has no lanes.
    pub fn commit_into(&mut self, mut totals: Erased<'_>, sinks: &mut dyn AnySinks, is_short: bool) {
        let (plan, block) = (self.plan, self.plan.shape.block);
        for Range { start, end } in by_block(self.range.clone(), block) {
            // A kernel starts with a round, so the iterations before the next come as steps.
            let (round, origin) = match start % block {
                _ if plan.fold.is_exact => (start, start),
                _ if is_short || plan.follows() => (end, start),
                offset => (end.min(start.saturating_add(offset.wrapping_neg() % LANES)), start - offset),
            };
            let mut flow = Flow::Continue;
            if start < round {
                self.commit(start, start..round, true, sinks, None);
                flow = self.enter(totals.reborrow());
            }
            if round < end {
                flow = self.commit(round, origin..end, false, sinks, Some(totals.reborrow()));
            }
            if flow == Flow::Last {
                return;
            }
        }
    }

    /// Runs the last stage, and holds its results for a later turn. The loop has `len` iterations.
    pub fn commit_apart(&mut self, sinks: &mut dyn AnySinks, is_short: bool, len: usize) {
        let (plan, block, end) = (self.plan, self.plan.shape.block, if self.is_stopped { self.range.end } else { len });
        for range in by_block(self.range.clone(), block) {
            let is_block = range.start % block == 0 && (range.len() == block || range.end == end);
            let is_part = plan.fold.is_exact || is_block && !is_short && !plan.follows();
            self.commit(range.start, range, !is_part, sinks, None);
        }
    }

    /// Moves what the batch holds to `totals`, and says `Last` if their result is lost.
    pub fn enter(&mut self, totals: Erased<'_>) -> Flow {
        let has_run = !self.range.is_empty();
        // SAFETY: as promised to `new`.
        unsafe { self.stages().enter(has_run, totals) }
    }
}

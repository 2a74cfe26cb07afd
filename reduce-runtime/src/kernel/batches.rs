//! A loop that the driver runs in batches.

use super::collector::{Collector, Held};
use super::handle::{Handle, Work};
use super::outcome::{Outcome, conclude};
use crate::algebra::Redo;
use crate::lean::{counted, refill};
use crate::pool::Flow;
use crate::schedule::{AnySinks, Commit, Erased, Job, Pass, Plan, Stages};
use crate::source::Progress;
use crate::state::{Fold, Scans};
use std::ops::Range;

/// What the batches of a run add up to.
pub struct Summary<Sc: Scans, F: Fold> {
    pub collector: Collector<F>,
    /// The scanned variables after the latest iteration.
    cursors: Sc::Cursors,
}

/// The state that a driver holds without its types.
pub struct State<Sc: Scans, F: Fold> {
    summary: Summary<Sc, F>,
    carry: Sc::Carry,
}

impl<Sc: Scans, F: Fold> State<Sc, F> {
    /// A loop that `is_short` runs in plain order.
    pub fn new(scans: &Sc, fold: &F, job: &Job<'_>, is_short: bool) -> Self {
        let summary = Summary { collector: Collector::new(fold, job.plan, is_short), cursors: scans.cursors() };
        Self { summary, carry: scans.start(job.call.strips(job.plan)) }
    }

    pub fn erased(&mut self) -> [Erased<'_>; 2] {
        [Erased::of(&mut self.summary), Erased::of(&mut self.carry)]
    }

    pub fn conclude(
        &mut self,
        fold: &F,
        plan: &Plan,
        sinks: &mut dyn AnySinks,
        progress: Progress,
    ) -> Outcome<F::State, Sc::Values> {
        conclude(plan, self.summary.collector.finish(fold), Sc::values(&self.summary.cursors), sinks, progress)
    }
}

/// A loop, with the memory of one batch.
pub struct Typed<'t, T, Sc: Scans, F: Fold> {
    handle: &'t Handle<'t, T, Sc, F>,
    /// One for each iteration, unless there is nothing to tape.
    tapes: Vec<T>,
    /// One for each strip, if there are scans.
    strips: Vec<Sc::Cursors>,
    /// The scanned variables after the latest iteration of the last stage.
    pub cursors: Sc::Cursors,
    pub held: Held<F>,
}

impl<'t, T, Sc: Scans, F: Fold> Typed<'t, T, Sc, F> {
    #[inline(never)]
    pub fn new(handle: &'t Handle<'t, T, Sc, F>) -> Self {
        Self {
            handle,
            tapes: Vec::new(),
            strips: Vec::new(),
            cursors: handle.scans.cursors(),
            held: Held::new(handle.fold),
        }
    }
}

/// Gives the `strips` their incoming values, and returns the first that cannot be crossed. Only as a parameter does the `carry` stay
/// in registers.
#[inline(never)]
fn advance<Sc: Scans>(scans: &Sc, stage: usize, carry: &mut Sc::Carry, strips: &mut [Sc::Cursors]) -> Option<usize> {
    counted!(for index in 0..(strips.len()) {
        if let Err(Redo) = scans.advance(stage, carry, &mut strips[index]) {
            return Some(index);
        }
    });
    None
}

impl<T, Sc: Scans, F: Fold> Stages for Typed<'_, T, Sc, F> {
    fn another(&self) -> Box<dyn Stages + '_> {
        Box::new(Typed::new(self.handle))
    }

    unsafe fn run_ahead(&mut self, pass: &mut Pass, carry: Option<Erased<'_>>) -> Option<usize> {
        let len = pass.range.end - pass.range.start;
        let strips = if Sc::ANY { len.div_ceil(pass.strip) } else { 0 };
        if const { size_of::<T>() > 0 } && pass.stage == 0 {
            self.tapes.clear();
            self.tapes.reserve_exact(len);
        }
        if Sc::ANY && pass.stage == 0 {
            self.strips.clear();
            refill(&mut self.strips, strips, || self.handle.scans.cursors());
        }
        if Sc::TRIES && strips > 0 {
            self.handle.scans.rewind(pass.stage, &self.strips[0]);
        }
        // SAFETY: the iterations are the batch's alone, and the carry is this loop's.
        unsafe {
            let carry = Erased::restore_any(carry);
            self.handle.kernels.ahead(pass, &mut self.tapes, self.strips.split_at_mut(strips).0, carry)
        }
    }

    unsafe fn cross(&mut self, pass: &mut Pass, carry: Erased<'_>) -> Option<usize> {
        let (&mut Pass { stage, range: Range { end, .. }, origin, strip, .. }, scans) = (&mut *pass, self.handle.scans);
        // SAFETY: the carry is this loop's.
        let (carry, all) = (unsafe { carry.restore() }, &mut *self.strips);
        let (count, mut index) = (if Sc::ANY { (end - origin).div_ceil(strip) } else { 0 }, 0);
        while let Some(stuck) = advance(scans, stage, carry, &mut all[index..count]) {
            index += stuck;
            pass.reached = origin + index * strip;
            if !(Sc::TRIES && scans.retry(stage, carry, &mut all[index], self.handle.plan.has_plain_bits())) {
                return Some(pass.reached);
            }
            pass.range = pass.reached..end.min(pass.reached + strip);
            // SAFETY: the iterations are the batch's alone, and a scan that retries only reads them.
            unsafe { self.handle.kernels.ahead(pass, &mut self.tapes, &mut all[index..=index], None) };
        }
        None
    }

    unsafe fn commit(&mut self, commit: &Commit, sinks: Erased<'_>, totals: Option<Erased<'_>>) -> Flow {
        let (&Commit { range: Range { start, end }, first, strip, ref whole, keeps_steps }, fold) =
            (commit, self.handle.fold);
        // SAFETY: the totals are this loop's.
        let mut summary = unsafe { Erased::restore_any::<Summary<Sc, F>>(totals) };
        if !F::EXACT && keeps_steps {
            refill(&mut self.held.steps, whole.len(), || fold.blank());
        }
        if Sc::TRIES && start == first {
            self.handle.scans.rewind(usize::MAX, &self.strips[0]);
        }
        let work = Work {
            offset: start - whole.start,
            tapes: if const { size_of::<T>() > 0 } { self.tapes.split_at_mut(start - first).1 } else { &mut [] },
            strips: if Sc::ANY { self.strips.split_at_mut((start - first) / strip).1 } else { &[] },
            strip,
            kept: if !F::EXACT && keeps_steps { Some(&mut self.held.steps) } else { None },
            ..Work::alone(start..end, &mut self.cursors)
        };
        let open = if let Some(summary) = &mut summary { &mut summary.collector.open } else { &mut self.held.open };
        // SAFETY: the iterations are the batch's alone, and the sinks are this loop's.
        unsafe { self.handle.commit(work, &mut open.lanes, &mut open.addends, sinks) };
        match summary {
            _ if end < whole.end => Flow::Continue,
            Some(Summary { collector, .. }) => collector.fill(fold, end),
            None => self.held.close(fold, whole.start..end, keeps_steps),
        }
    }

    unsafe fn enter(&mut self, has_run: bool, totals: Erased<'_>) -> Flow {
        // SAFETY: the totals are this loop's.
        let Summary::<Sc, F> { collector, cursors } = unsafe { totals.restore() };
        if has_run {
            *cursors = self.cursors;
        }
        if Sc::TRIES && has_run {
            self.handle.scans.release(&self.cursors);
        }
        collector.take(self.handle.fold, &mut self.held.results)
    }
}

/// Runs a call in batches.
///
/// # Safety
/// The iterations of the call are its alone, and the sinks are of this loop.
pub unsafe fn in_batches<T, Sc: Scans, F: Fold>(
    handle: &Handle<'_, T, Sc, F>,
    sinks: &mut dyn AnySinks,
    job: &Job<'_>,
) -> Outcome<F::State, Sc::Values> {
    // Some scans take long to set up, so that waits for the decision.
    let paced = match job.begin() {
        Ok(paced) => paced,
        Err(progress) => return Outcome { progress, carried: None },
    };
    let state = &mut State::new(handle.scans, handle.fold, job, handle.plan.shape.is_short(job.call.len.unwrap_or(0)));
    // SAFETY: the caller's.
    let progress = unsafe { job.run_batches(paced, &mut Typed::new(handle), state.erased(), sinks) };
    state.conclude(handle.fold, handle.plan, sinks, progress)
}

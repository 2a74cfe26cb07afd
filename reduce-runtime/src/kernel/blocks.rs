//! Loops whose blocks are each summarized in one go: brief ones, flat ones, inner ones, and scans in one pass.

use super::collector::{Addends, Open, Parts};
use super::handle::{Handle, Work};
use super::outcome::{Outcome, conclude};
use crate::algebra::{InOrder, Redo};
use crate::cpu::Aligned;
use crate::pool::Flow;
use crate::report::report;
use crate::schedule::{AnySinks, Blocks, Erased, Job, Pass};
use crate::source::Progress;
use crate::state::{Fold, Scans};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// The iterations that each method is given are its alone, and the sinks are of this loop.
impl<T, Sc: Scans, F: Fold> Handle<'_, T, Sc, F> {
    /// Summarizes a block, or any shorter stretch of an exact fold. `None` if its lanes cancel, and it `may_give_up`.
    #[inline(never)]
    unsafe fn summarize(&self, range: Range<usize>, mut sinks: Erased<'_>, may_give_up: bool) -> Option<F::Part> {
        let (Range { start, end }, fold, cursors) = (range, self.fold, &mut self.scans.cursors());
        let (Aligned(lanes), mut addends) = (&mut Aligned(fold.lanes()), Addends::NONE);
        // SAFETY: the caller's.
        unsafe { self.commit(Work::alone(start..end, cursors), lanes, &mut addends, sinks.reborrow()) };
        if F::MAY_TIE && self.reruns_blocks && fold.has_tied(lanes) {
            let work = &mut Work { total: Some(&mut { InOrder::ZERO }), ..Work::alone(start..end, cursors) };
            *lanes = fold.lanes();
            // SAFETY: the caller's.
            unsafe { self.kernels.commit(work, lanes, sinks.reborrow()) };
        }
        let mut part = fold.seal(lanes, start..end);
        if F::CANCELS && fold.has_cancelled(lanes, &part) {
            if may_give_up {
                return None;
            }
            let mut total = if self.reruns_blocks { InOrder::ZERO } else { addends.total() };
            if self.reruns_blocks {
                let work = &mut Work { total: Some(&mut total), ..Work::alone(start..end, cursors) };
                // SAFETY: the caller's.
                unsafe { self.kernels.commit(work, &mut fold.lanes(), sinks) };
            }
            fold.resum(lanes, &mut part, total);
        }
        Some(part)
    }

    /// As `summarize`, for a block that must have a part.
    unsafe fn part(&self, range: Range<usize>, sinks: Erased<'_>) -> F::Part {
        // SAFETY: the caller's.
        let Some(part) = (unsafe { self.summarize(range, sinks, false) }) else {
            unreachable!("the block has not given up")
        };
        part
    }

    /// Runs an inner loop of `len` iterations. One block runs as written if its lanes cancel, unless that would repeat an effect.
    pub unsafe fn row(&self, len: usize) -> Result<F::State, Redo> {
        if len > self.plan.shape.block {
            // SAFETY: the caller's.
            return unsafe { self.long_row(len) };
        }
        // SAFETY: the caller's, and an inner loop has no sinks.
        match unsafe { self.summarize(0..len, Erased::of(&mut ()), self.plan.can_redo()) } {
            Some(part) => self.fold.apply(self.fold.start(), part),
            None => Err(Redo),
        }
    }

    #[inline(never)]
    unsafe fn long_row(&self, len: usize) -> Result<F::State, Redo> {
        let flat = &mut Flat { handle: self, done: 0, parts: &mut { Parts::NONE } };
        while flat.done < len {
            flat.run(len.min(flat.done.saturating_add(self.plan.shape.block)));
        }
        flat.parts.finish(self.fold, self.fold.start())
    }
}

/// Runs all of a call as one block, up to the first exit.
///
/// # Safety
/// The iterations of the call are its alone, and the sinks are of this loop.
pub unsafe fn one_block<T, Sc: Scans, F: Fold>(
    handle: &Handle<'_, T, Sc, F>,
    sinks: &mut dyn AnySinks,
    job: &Job<'_>,
) -> Outcome<F::State, Sc::Values> {
    let mut len = job.call.len.unwrap_or(0);
    if handle.plan.ahead > 0 {
        // SAFETY: the caller's.
        len = first_exit(len, &mut |pass| unsafe { handle.kernels.ahead(pass, &mut Vec::new(), &mut [], None) });
        if len == 0 {
            return Outcome { progress: Progress::after(job.call.behind, 0), carried: None };
        }
    }
    report!(debug, handle.plan.shape, "{len} iterations on 1 thread");
    if handle.plan.sinks.any {
        sinks.begin(job.call.extent(handle.plan));
    }
    // SAFETY: the caller's.
    let state = handle.fold.apply(handle.fold.start(), unsafe { handle.part(0..len, sinks.erased()) });
    conclude(handle.plan, state, Sc::values(&handle.scans.cursors()), sinks, Progress::after(job.call.behind, len))
}

/// Runs a scan on this thread, in [one pass](crate::schedule::plan::Plan::has_one_pass).
///
/// # Safety
/// The iterations of the call are its alone, and the sinks are of this loop.
pub unsafe fn one_pass<T, Sc: Scans, F: Fold>(
    handle: &Handle<'_, T, Sc, F>,
    sinks: &mut dyn AnySinks,
    job: &Job<'_>,
) -> Outcome<F::State, Sc::Values> {
    let (&Handle { scans, fold, plan, .. }, len) = (handle, job.call.len.unwrap_or(0));
    report!(debug, plan.shape, "{len} iterations on 1 thread, in one pass");
    sinks.begin(job.call.extent(plan));
    let (open, parts, cursors) = (&mut Open::new(fold), &mut { Parts::NONE }, &mut scans.cursors());
    let (strip, mut done, mut has_exited) = (plan.strip(len), 0, false);
    while done < len && !has_exited {
        let (start, end) = (done, done + plan.shape.block.min(len - done));
        let work = Work { strip, ..Work::alone(start..end, cursors) };
        // SAFETY: the caller's, and each block comes once.
        done = unsafe { handle.commit(work, &mut open.lanes, &mut open.addends, sinks.erased()) };
        has_exited = done < end;
        if start < done {
            parts.enter(fold, open.seal(fold, start..done), 0);
        }
    }
    conclude(plan, parts.finish(fold, fold.start()), Sc::values(cursors), sinks, Progress::after(job.call.behind, done))
}

/// Runs a call of a [flat](crate::schedule::plan::Plan::is_flat) loop.
///
/// # Safety
/// The iterations of the call are its alone, and the sinks are of this loop.
pub unsafe fn in_blocks<T, Sc: Scans, F: Fold>(
    handle: &Handle<'_, T, Sc, F>,
    sinks: &mut dyn AnySinks,
    job: &Job<'_>,
) -> Outcome<F::State, Sc::Values> {
    let flat = &mut Flat { handle, done: 0, parts: &mut { Parts::NONE } };
    match job.run_blocks(flat) {
        Ok(progress) => conclude(
            handle.plan,
            flat.parts.finish(handle.fold, handle.fold.start()),
            Sc::values(&handle.scans.cursors()),
            sinks,
            progress,
        ),
        Err(progress) => Outcome { progress, carried: None },
    }
}

/// The first of `len` iterations that `search` finds to exit. If it panics, the plain loop will tell what that means.
fn first_exit(len: usize, search: &mut dyn FnMut(&mut Pass) -> Option<usize>) -> usize {
    let pass = &mut Pass { origin: 0, stage: 0, range: 0..len, strip: 1, reached: 0 };
    catch_unwind(AssertUnwindSafe(|| search(pass))).map_or(0, |exit| exit.unwrap_or(len))
}

/// A loop that has no sinks, and the sole use of its iterations from `done` on.
struct Flat<'f, T, Sc, F: Fold> {
    handle: &'f Handle<'f, T, Sc, F>,
    done: usize,
    parts: &'f mut Parts<F>,
}

impl<T, Sc: Scans, F: Fold> Blocks for Flat<'_, T, Sc, F> {
    fn run(&mut self, end: usize) -> Flow {
        // SAFETY: the iterations are ours, and are given away once.
        let part = unsafe { self.handle.part(self.done..end, Erased::of(&mut ())) };
        self.done = end;
        self.parts.enter(self.handle.fold, part, 0)
    }

    unsafe fn spread(&mut self, end: usize, len: usize, helpers: usize) -> (Flow, Option<Duration>) {
        let (handle, all) = (self.handle, self.done..end);
        self.done = end;
        // SAFETY: the loop may be shared, and the ranges that the threads are given do not overlap.
        unsafe { self.parts.spread(handle.fold, all, len, helpers, |range| handle.part(range, Erased::of(&mut ()))) }
    }
}

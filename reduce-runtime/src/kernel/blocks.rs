//! Loops of one stage whose blocks are each summarized by themselves: brief ones, flat ones, and inner ones.

use super::call_if;
use super::collector::{Addends, Parts};
use super::commit::Work;
use super::outcome::{Outcome, Ran, conclude};
use super::program::{Addend, Part, Program};
use super::start::Packed;
use crate::algebra::Redo;
use crate::algebra::cancellation::InOrder;
use crate::cpu::cold_path;
use crate::pool::pipeline::Flow;
use crate::report::report;
use crate::schedule::decide::{Call, Paced};
use crate::schedule::driver::Job;
use crate::schedule::table::Blocks;
use crate::source::items::Progress;
use crate::source::piece::Piece;
use crate::state::fold::Fold;
use crate::state::fold::scan::Scans;
use crate::state::sinks::{Holding, Sinks};
use crate::tuning::SHORTEST_CALLED;
use std::time::Duration;

/// Summarizes a block, or any shorter stretch of an exact fold. Also says whether its lanes have cancelled.
#[inline(never)]
fn summarize<P: Program>(program: &P, mut piece: Piece<'_, P::Source>, sinks: &mut P::Sinks) -> (Part<P>, bool) {
    let (range, fold) = (piece.range(), program.fold());
    let (mut lanes, mut addends) = (fold.lanes(), Addends::NONE);
    Work::alone(piece.reborrow(), &mut program.scans().cursors()).run(program, &mut lanes, &mut addends, sinks);
    let mut part = fold.seal(&mut lanes, range);
    let has_cancelled = P::Fold::CANCELS && fold.has_cancelled(&lanes, &part);
    if has_cancelled {
        cold_path();
        fold.resum(
            &lanes,
            &mut part,
            call_if!(P::REMAKES_ADDENDS, remade::<P>, (program, piece, sinks), addends.total()),
        );
    }
    (part, has_cancelled)
}

/// Runs a block again, for the sums of its addends in order.
#[cold]
fn remade<P: Program>(program: &P, mut piece: Piece<'_, P::Source>, sinks: &mut P::Sinks) -> Addend<P> {
    let mut total = Addend::<P>::ZERO;
    while piece.start() < piece.end() {
        let step = program.commit(piece.pop(), &mut P::Tape::default(), &mut program.scans().cursors(), sinks);
        total = total.then(P::Fold::addend(&step));
    }
    total
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn one_block<P: Program>(program: &P, piece: Piece<'_, P::Source>, sinks: &mut P::Sinks, call: &Call) -> Ran<P> {
    let (fold, len) = (program.fold(), piece.end());
    report!(debug, P::SHAPE, "{len} iterations on 1 thread");
    sinks.prepare(call.extent(P::PLAN));
    let state = fold.apply(fold.start(), summarize(program, piece, sinks).0);
    conclude::<P>(state, sinks, &program.scans().cursors(), Progress::after(call.behind, len))
}

struct Flat<'f, P: Program> {
    program: &'f P,
    rest: Piece<'f, P::Source>,
    sinks: &'f mut P::Sinks,
    parts: &'f mut Parts<P::Fold>,
}

impl<P: Program> Blocks for Flat<'_, P> {
    fn run(&mut self, end: usize) -> Flow {
        self.parts.enter(self.program.fold(), summarize(self.program, self.rest.take_front(end), self.sinks).0, 0)
    }

    unsafe fn spread(&mut self, end: usize, len: usize, helpers: usize) -> (Flow, Option<Duration>) {
        let (program, whole, sinks) = (self.program, self.rest.take_front(end), &*self.sinks);
        // SAFETY: the loop may be shared, and the ranges that the threads are given do not overlap.
        unsafe {
            let summarize = |range| summarize(program, whole.alias(range), &mut sinks.empty_fork(Holding::Log)).0;
            self.parts.spread(program.fold(), whole.range(), len, helpers, &summarize)
        }
    }
}

pub fn in_blocks<P: Program>(
    program: &P,
    mut rest: Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
    job: &Job<'_>,
    paced: Paced,
) -> Ran<P> {
    let (fold, parts) = (program.fold(), &mut { Parts::NONE });
    let done = job.run_blocks(&mut Flat { program, rest: rest.reborrow(), sinks, parts }, paced.budget);
    conclude::<P>(
        parts.finish(fold, fold.start()),
        sinks,
        &program.scans().cursors(),
        Progress::after(job.call.behind, done),
    )
}

/// An inner loop of several blocks.
#[inline(never)]
fn long_row<P: Program>((program, rest, sinks, _): &mut Packed<'_, P, ()>) -> Result<<P::Fold as Fold>::State, Redo> {
    let (fold, parts) = (program.fold(), &mut { Parts::NONE });
    while rest.start() < rest.end() {
        let block = rest.take_front(rest.start().saturating_add(P::SHAPE.block));
        parts.enter(fold, summarize(program, block, sinks).0, 0);
    }
    parts.finish(fold, fold.start())
}

/// An inner loop of one block, which runs as written if its lanes cancel, unless that would repeat an effect.
#[cfg_attr(not(debug_assertions), inline(always))]
fn row<P: Program>((program, piece, sinks, _): &mut Packed<'_, P, ()>) -> Result<<P::Fold as Fold>::State, Redo> {
    match summarize(program, piece.reborrow(), sinks) {
        (_, true) if const { P::PLAN.can_redo() } => Err(Redo),
        (part, _) => program.fold().apply(program.fold().start(), part),
    }
}

/// As [`row`], with no call. The outer loop has chosen the instructions.
#[cfg_attr(not(debug_assertions), inline(always))]
fn short_row<P: Program>(
    program: &P,
    piece: Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
) -> Result<<P::Fold as Fold>::State, Redo> {
    let (fold, range) = (program.fold(), piece.range());
    let mut lanes = Work::alone(piece, &mut program.scans().cursors()).inlined(program, sinks);
    let part = fold.seal(&mut lanes, range);
    if P::Fold::CANCELS && fold.has_cancelled(&lanes, &part) { Err(Redo) } else { fold.apply(fold.start(), part) }
}

/// Runs an inner loop, which has one stage and only reductions.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn inner<P: Program>(program: P, piece: Piece<'_, P::Source>, mut sinks: P::Sinks, behind: usize) -> Ran<P> {
    let (len, cursors) = (piece.end(), program.scans().cursors());
    if !program.fold().is_ready() {
        return Outcome { progress: Progress::after(behind, 0), carried: None };
    } else if P::SHAPE.is_short(len) {
        return Outcome { progress: Progress::plain(usize::MAX), carried: None };
    }
    let mut own = sinks.empty_fork(Holding::Log);
    let state = if len > P::SHAPE.block {
        long_row(&mut (program, piece, own, ()))
    } else if P::INLINES_ROWS && len < SHORTEST_CALLED {
        call_if!(P::INLINES_ROWS, short_row::<P>, (&program, piece, &mut own), unreachable!())
    } else {
        row(&mut (program, piece, own, ()))
    };
    conclude::<P>(state, &mut sinks, &cursors, Progress::after(behind, len))
}

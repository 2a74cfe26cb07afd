//! A loop with no lanes or strips, which runs inside the user's function.

use super::call_if;
use super::collector::{Open, Parts};
use super::outcome::{Ran, conclude};
use super::program::{Carry, Cursors, Program};
use crate::algebra::{Redo, overflow};
use crate::kernel::program::{EarlyStages, Loop};
use crate::report::report;
use crate::schedule::Call;
use crate::source::{Lend, Piece, Progress};
use crate::state::{Fold, Scans, Sinks};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Takes iteration `i` through the early stages, and returns its tape and its incoming values, unless it is the plain loop's.
#[cfg_attr(not(debug_assertions), inline(always))]
fn ahead<P: Program>(
    program: &Loop<P>,
    piece: &mut Piece<'_, P::Source>,
    i: usize,
    carry: &mut Carry<P>,
) -> Option<(P::Tape, Cursors<P>)> {
    let scans = &program.scans;
    let (mut tape, mut cursors) = (P::Tape::default(), scans.cursors());
    for stage in 0..P::AHEAD {
        let is_serial = P::SHAPE.is_serial(stage);
        if is_serial {
            _ = scans.advance(stage, carry, &mut cursors);
        }
        let mut ran = cursors;
        let mut exits = || program.early.run(stage, piece.reborrow().peek(i), &mut tape, &mut ran);
        if if P::SHAPE.may_give_up(stage) { exits_or_gives_up(&mut exits) } else { exits() } {
            return None;
        }
        if !is_serial {
            scans.keep(stage, &mut cursors, &ran);
        }
        match scans.advance(stage, carry, if is_serial { &mut ran } else { &mut cursors }) {
            Ok(()) => {}
            Err(Redo) if P::SHAPE.has_called(stage) => overflow(),
            Err(Redo) => return None,
        }
    }
    Some((tape, cursors))
}

#[inline]
fn exits_or_gives_up(exits: &mut dyn FnMut() -> bool) -> bool {
    catch_unwind(AssertUnwindSafe(exits)).unwrap_or(true)
}

/// Takes each iteration through all the stages, as strips of one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn in_order<P: Program>(
    program: &Loop<P>,
    piece: &mut Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
    call: &Call,
) -> Ran<P> {
    let (fold, scans, len) = (&program.fold, &program.scans, call.len.unwrap_or(0));
    report!(debug, P::SHAPE, "{len} iterations on 1 thread, in plain order");
    sinks.prepare(call.extent(P::PLAN));
    call_if!(P::Sinks::BUFFERS, P::Sinks::before, (sinks, 0..len), ());
    let (mut state, mut carry, mut last) = (Ok(fold.start()), scans.start(len), scans.cursors());
    while piece.start() < len {
        let i = piece.start();
        let ran = call_if!(P::AHEAD > 0, ahead::<P>, (program, piece, i, &mut carry), Some((P::Tape::default(), last)));
        let Some((mut tape, mut cursors)) = ran else { break };
        sinks.at(i);
        let step = program.commit(piece.pop::<Lend>(), &mut tape, &mut cursors, sinks);
        if let Ok(before) = state {
            state = fold.step(before, i, step);
        }
        last = cursors;
    }
    conclude(P::PLAN, state, P::Scans::values(&last), sinks, Progress::after(call.behind, piece.start()))
}

/// Fills the blocks and the tree of a loop that has one stage. The optimizer sees as much of its body as of the plain loop's.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn block_by_block<P: Program>(
    program: &Loop<P>,
    piece: &mut Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
    call: &Call,
) -> Ran<P> {
    let (fold, len) = (&program.fold, call.len.unwrap_or(0));
    if P::SHAPE.is_short(len) {
        return in_order(program, piece, sinks, call);
    }
    report!(debug, P::SHAPE, "{len} iterations on 1 thread");
    let parts = &mut { Parts::NONE };
    while piece.start() < len {
        let (mut open, start) = (Open::new(fold), piece.start());
        let end = start + P::SHAPE.block.min(len - start);
        for offset in 0..end - start {
            let step =
                program.commit(piece.pop::<Lend>(), &mut P::Tape::default(), &mut program.scans.cursors(), sinks);
            open.absorb(fold, offset, step);
        }
        parts.enter(fold, open.seal(fold, start..end), 0);
    }
    let values = P::Scans::values(&program.scans.cursors());
    conclude(P::PLAN, parts.finish(fold, fold.start()), values, sinks, Progress::after(call.behind, len))
}

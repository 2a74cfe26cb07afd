//! An inner loop, which has one stage and only reductions.

use super::call_if;
use super::commit::LastStage;
use super::handle::{Bound, Work};
use super::outcome::{Outcome, Ran, conclude};
use super::program::Program;
use super::start::Ready;
use crate::algebra::Redo;
use crate::cpu::Aligned;
use crate::source::Progress;
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::SHORTEST_CALLED;

type Row<P> = Result<<<P as Program>::Fold as Fold>::State, Redo>;

#[inline(never)]
fn called<P: Program, D>(ready: &mut Ready<'_, P, D>) -> Row<P> {
    assert!(!P::Sinks::ANY, "an inner loop has only reductions");
    let len = ready.items.end();
    // SAFETY: the piece has the iterations to itself, and there are no sinks.
    unsafe { Bound(&ready.program, ready.items.reborrow()).handle().row(len) }
}

/// Runs one block with no call. The outer loop has chosen the instructions.
#[inline(always)]
fn inlined<P: Program, D>(Ready { program, items, sinks, .. }: &mut Ready<'_, P, D>) -> Row<P> {
    let (fold, cursors) = (&program.fold, &mut program.scans.cursors());
    let work = &mut Work::alone(items.range(), cursors);
    let Aligned(lanes) = &mut Aligned(fold.lanes());
    LastStage { piece: items.reborrow(), work }.inlined(program, lanes, sinks);
    let part = fold.seal(lanes, items.range());
    if P::Fold::CANCELS && fold.has_cancelled(lanes, &part) { Err(Redo) } else { fold.apply(fold.start(), part) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn inner<P: Program, D>(mut ready: Ready<'_, P, D>) -> Ran<P> {
    let (len, behind, values) =
        (ready.items.end(), ready.call.behind, P::Scans::values(&ready.program.scans.cursors()));
    if ready.call.obstacle.is_some() || len < const { P::SHAPE.short() } && ready.call.is_ready {
        return Outcome { progress: Progress::plain(usize::MAX), carried: None };
    } else if !ready.call.is_ready {
        return Outcome { progress: Progress::after(behind, 0), carried: None };
    }
    let state = if P::INLINES_ROWS && len < SHORTEST_CALLED && len <= P::SHAPE.block {
        call_if!(P::INLINES_ROWS, inlined::<P, D>, (&mut ready), unreachable!())
    } else {
        // As in `start`, only this path needs the loop in memory.
        called(&mut { ready })
    };
    conclude(P::PLAN, state, values, &mut (), Progress::after(behind, len))
}

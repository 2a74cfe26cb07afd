//! The loop of the last stage that takes any work: what no faster one fits, and what those leave.

use super::call_if;
use super::commit::LastStage;
use super::program::{Cursors, EarlyStages, Lanes, Loop, Program};
use crate::algebra::InOrder;
use crate::lean::counted;
use crate::order::LANES;
use crate::source::prefetch::Lead;
use crate::source::{Lend, Piece};
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::BETWEEN_HINTS;
use std::mem::MaybeUninit;

impl<P: Program> LastStage<'_, '_, P> {
    /// Whether strips that start [large](Scans::are_large) have a loop of their own, so that the others need keep no quarter.
    const SETS_LARGE_APART: bool = P::Scans::ROUNDS_SUM && !P::SHAPE.is_unoptimized;

    /// The `cursors` at the end of a strip, with no step that would keep its quarter alive.
    #[inline(always)]
    pub(super) fn ended(program: &Loop<P>, cursors: Cursors<P>) -> Cursors<P> {
        if const { Self::SETS_LARGE_APART } { program.scans.chained(&cursors) } else { cursors }
    }

    #[cold]
    #[inline(never)]
    fn large(self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        self.strip_by_strip::<false, false>(program, lanes, sinks);
    }

    /// Runs the iterations one by one. They are less than a round if they are the `TAIL` of some rounds.
    #[inline(always)]
    pub fn one_by_one<const TAIL: bool>(self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if let Some(rest) = self.strip_by_strip::<TAIL, true>(program, lanes, sinks) {
            call_if!(Self::SETS_LARGE_APART, Self::large, (rest, program, lanes, sinks), ());
        }
    }

    /// The same. Returns what is left if it `STOPS` at a strip that starts large.
    ///
    /// This is the only kernel of an unoptimized build. There each call costs as much as the user's own update, so it makes few.
    #[inline(always)]
    fn strip_by_strip<const TAIL: bool, const STOPS: bool>(
        self,
        program: &Loop<P>,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
    ) -> Option<Self> {
        let streams = call_if!(!P::SHAPE.is_unoptimized, Self::streams, (&self, program.variant), false);
        let Self { piece: mut rest, work } = self;
        let (first, origin, strip, fold) =
            (work.range.start, work.range.start.wrapping_sub(work.offset), work.strip, &program.fold);
        let (tapes, addends, strips, mut cursors, mut empty) =
            (&mut *work.tapes, &mut *work.addends, work.strips, *work.cursors, P::Tape::default());
        let is_chained = const { P::PLAN.has_one_pass() } && strips.is_empty();
        let (is_kept, sums) = (P::KEEPS_STEPS && work.kept.is_some(), P::SUMS_ADDENDS && work.total.is_some());
        // The total stays in a register, or each addition would wait for a store.
        let mut total = if let Some(total) = &work.total { **total } else { InOrder::ZERO };
        let (mut number, mut step) = (if P::Scans::ANY { (rest.start() - first) / strip } else { 0 }, fold.blank());
        let mut is_stopped = false;
        'strips: while rest.start() < rest.end() {
            let mut end = usize::MAX;
            if is_chained {
                (cursors, end) = (program.scans.chained(&cursors), rest.start() + strip);
            } else if P::Scans::ANY {
                (cursors, end) = (program.scans.resumed(&strips[number], false), rest.start() + strip);
                number += 1;
            } else if streams {
                call_if!(!P::SHAPE.is_unoptimized, Piece::prefetch::<BETWEEN_HINTS>, (&rest, Lead::FAR), ());
                end = rest.start() + BETWEEN_HINTS;
            }
            if const { STOPS && Self::SETS_LARGE_APART } && P::Scans::are_large(&cursors) {
                is_stopped = true;
                break;
            }
            let mut piece = rest.take_front(end);
            let (mut i, end) = (piece.start(), piece.end());
            while i < end {
                // The early stages fill the tape, and have assertions of their own. The optimizer drops the rest of them.
                if const { P::PLAN.has_one_pass() } && is_chained {
                    empty = P::Tape::default();
                    counted!(for stage in 0..(P::AHEAD) {
                        if program.early.run(stage, piece.reborrow().peek(i), &mut empty, &mut { cursors }) {
                            (work.range.end, cursors) = (i, Self::ended(program, cursors));
                            break 'strips;
                        }
                    });
                }
                let is_taped = const { P::PLAN.has_tape } && !is_chained;
                let tape = if is_taped { &mut tapes[i.wrapping_sub(first)] } else { &mut empty };
                if P::Sinks::ANY {
                    sinks.at(i);
                }
                (program.last)(
                    &program.given,
                    // SAFETY: the index is the piece's, and comes once.
                    unsafe { piece.item::<Lend>(i) },
                    tape,
                    &mut cursors,
                    sinks,
                    &mut step,
                    P::TELLS_ROWS && program.has_short_rows(),
                );
                if P::LISTS_ADDENDS {
                    addends[i.wrapping_sub(first)] = MaybeUninit::new(P::Fold::addend(&step));
                } else if P::SUMS_ADDENDS && sums {
                    total = total.then(P::Fold::addend(&step));
                }
                let offset = i.wrapping_sub(origin);
                if P::KEEPS_STEPS
                    && is_kept
                    && let Some(kept) = &mut work.kept
                {
                    if P::Fold::OWNS_WRITES && offset > 0 {
                        P::Fold::supersede(&mut kept[offset - 1], &mut step);
                    }
                    kept[offset] = std::mem::replace(&mut step, fold.blank());
                } else {
                    fold.renew(lanes, offset, &mut step);
                    if const { P::Fold::ENDS_ROUNDS && !TAIL } && offset % LANES == LANES - 1 {
                        fold.end_round(lanes, (offset / LANES) as u32);
                    }
                }
                i = i.wrapping_add(1);
            }
            cursors = Self::ended(program, cursors);
        }
        if P::Fold::RUNS_ON {
            fold.flush(lanes, &mut step);
        }
        if P::SUMS_ADDENDS
            && let Some(place) = &mut work.total
        {
            **place = total;
        }
        *work.cursors = cursors;
        if is_stopped { Some(Self { piece: rest, work }) } else { None }
    }
}

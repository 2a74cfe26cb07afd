//! A loop that runs in batches: alone at first, and on more threads once that is seen to pay.

use super::batch::Batch;
use super::cuts::Cuts;
use super::ledger::Ledger;
use super::outcome::{Ran, conclude};
use super::pace::{Pace, Pacer};
use super::program::{Carry, Program};
use super::report::{self, report};
use super::shape::{Shape, Strategy};
use super::spread::{Spread, Work};
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::scatter::strategy::auto::Choice;
use crate::sinks::{Extent, Holding, Sinks};
use crate::source::piece::Piece;
use std::ops::Range;
use std::time::Duration;

/// The most iterations in a batch that has tapes or logs. They should stay in the cache, as should items that
/// are read twice.
const LONGEST_KEPT: usize = 16_384;
/// About the most updates in all the logs at once.
const MOST_LOGGED: usize = 1 << 19;
/// Patches are applied one by one, so more of them would only wait.
const MOST_PATCHES: usize = 16;
/// The most blocks in any batch, whose parts wait in memory.
const MOST_BLOCKS: usize = 1024;
/// The least that the plain loop runs where a scan could not be trusted.
const REDONE_BLOCKS: usize = 8;

pub struct Passes<'r, P: Program> {
    pub program: &'r P,
    pub ledger: Ledger<P>,
    pub carry: Carry<P>,
    pub cuts: Cuts,
    pub holding: Holding,
    pub short: bool,
}

impl<'r, P: Program> Passes<'r, P> {
    #[inline(always)]
    pub fn new(program: &'r P, mut sinks: P::Sinks, extent: Extent, short: bool) -> Self {
        let shape: &Shape = P::SHAPE;
        let strip: usize =
            extent.len.filter(|_| P::Scans::ANY).map_or(1, |len| shape.strip(len, P::STRIP, P::Scans::EXACT));
        let keeps: bool = P::Sinks::SCATTERS || P::Sinks::BUFFERS || size_of::<P::Tape>() != 0;
        let longest: usize = match P::AHEAD {
            _ if P::Fold::OWNS_WRITES => shape.block.min(LONGEST_KEPT),
            _ if keeps || P::FOLLOWS || shape.exit_stage.is_some() => LONGEST_KEPT,
            0 => shape.block.saturating_mul(MOST_BLOCKS),
            _ if P::Scans::OBSERVED => 2 * LONGEST_KEPT,
            _ => 8 * LONGEST_KEPT,
        };
        sinks.prepare(extent);
        Self {
            program,
            ledger: Ledger::new(program, sinks, short),
            carry: program.scans().start(extent.len.unwrap_or(0).div_ceil(strip)),
            cuts: Cuts {
                block: shape.block,
                strip,
                segment: None,
                stretch: extent.stretch,
                longest,
                most_open: usize::MAX,
            },
            holding: Holding::Log,
            short,
        }
    }

    /// Says how the next batches hold their updates of the scatter targets.
    #[inline(always)]
    pub fn choose<X: Spread<P>>(&mut self, choice: Choice) {
        (self.holding, self.cuts.segment) = (choice.holding, choice.segment);
        if P::Fold::OWNS_WRITES {
            self.cuts.most_open = 2 * X::threads();
        }
        if P::Sinks::SCATTERS {
            let most_open: usize = (2 * X::threads()).max(MOST_PATCHES);
            let fitting: usize = MOST_LOGGED / most_open / P::SHAPE.updates as usize;
            self.cuts.longest = fitting.clamp(1, if P::Fold::OWNS_WRITES { self.cuts.longest } else { LONGEST_KEPT });
            if !P::Fold::OWNS_WRITES {
                self.cuts.most_open = if choice.holding == Holding::Patch { MOST_PATCHES } else { most_open };
            }
        }
    }

    /// Runs the next iterations of a loop that has `len` in all.
    pub fn run<X: Spread<P>>(&mut self, mut piece: Piece<'_, P::Source>, pacer: &mut Pacer<'_>, len: usize) {
        let Self { program, ref mut ledger, ref mut carry, mut cuts, mut holding, short } = *self;
        let Range { start, end } = piece.range();
        let mut pace: Pace = Pace::Alone(0);
        while !ledger.stopped && ledger.done < end {
            let done: usize = ledger.done;
            pace = pacer.next(done - start, end - done, cuts.segment);
            match pace {
                Pace::Alone(count) => {
                    let mut batch: Batch<'_, P> =
                        Batch::new(program, piece.take_front(cuts.end(done, count)), cuts.strip);
                    if const { P::AHEAD > 0 } {
                        for stage in 0..P::AHEAD {
                            batch.run_ahead(program, stage);
                            batch.take_turn(program, stage, carry);
                        }
                    }
                    ledger.commit(program, &mut batch, holding);
                }
                Pace::Spread { helpers, batch } => {
                    if const { P::COPIES_BY_TIME }
                        && let Some(segment) = pacer.segment(end - done)
                    {
                        (holding, cuts.segment) = (Holding::Copy, Some(segment));
                    }
                    let logs: bool = P::Sinks::SCATTERS && holding == Holding::Log;
                    let (is_probe, logged): (bool, usize) = (logs && pacer.wants_probe(), ledger.logged);
                    let piece: Piece<'_, P::Source> =
                        piece.take_front(if is_probe { cuts.end(done, batch) } else { end });
                    let work: Work<'_, '_, P> =
                        Work { program, ledger, carry, piece, cuts, batch, holding, short, len };
                    let busy: Duration = X::spread(work, if is_probe { 0 } else { helpers });
                    if logs {
                        pacer.note_logged(ledger.logged - logged, ledger.done - done);
                    }
                    if !is_probe {
                        pacer.note_spread(Some(busy), ledger.done - done);
                        break;
                    }
                }
            }
        }
        pacer.finish(ledger.done - start);
        let strategy: &str =
            if P::Sinks::SCATTERS { report::strategy(holding, P::SHAPE.strategy == Strategy::Atomic) } else { "" };
        report!(debug, P::SHAPE, "{} iterations on {}{strategy}", ledger.done - start, pace.threads());
    }

    #[inline(always)]
    pub fn conclude(&mut self, behind: usize) -> Ran<P> {
        let ledger: &mut Ledger<P> = &mut self.ledger;
        let mut ran: Ran<P> =
            conclude::<P>(ledger.finish(self.program), &mut ledger.sinks, &ledger.cursors, behind, ledger.done);
        if ledger.is_redone {
            // Each vain attempt costs a few batches, so they must be few.
            let rest: usize = (behind + ledger.done).max(REDONE_BLOCKS * self.cuts.block);
            ran.progress.plain = ran.progress.plain.max(rest);
            report!(
                info,
                P::SHAPE,
                "up to {rest} iterations run in order, as a strip of a scan could not be trusted, or panicked"
            );
        }
        ran
    }
}

//! Chooses how a loop runs: as the plain loop, in plain order, as one block, or in batches.

use super::batch::Batch;
use super::ledger::Ledger;
use super::pace::{Cuts, Pace, Pacer, Site};
use super::program::{Cursors, Handover, Part, Program};
use super::shape::Shape;
use super::spread::Spread;
use crate::algebra::Redo;
use crate::algebra::monoid::overflow;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::scatter::{Holding, Sinks, choice};
use crate::source::items::Progress;
use crate::source::piece::Piece;
use crate::source::{Item, Peeked, Source};
use std::ops::Range;

/// Below this length the compiler's own vectors are as good as ours, where any order will do.
const SHORT_EXACT: usize = 512;

/// The plain loop looks this far for an exit, where any order will do, before threads are woken.
const NEARBY_EXIT: usize = 1 << 16;

/// The user's variables after `progress`, unless they are as they were.
pub struct Outcome<State, Values> {
    pub progress: Progress,
    pub carried: Option<(State, Values)>,
}

type Ran<P> = Outcome<<<P as Program>::Fold as Fold>::State, <<P as Program>::Scans as Scans>::Values>;

/// Leaves the next `plain` iterations to the plain loop.
#[inline(always)]
fn decline<P: Program>(plain: usize) -> Ran<P> {
    Outcome { progress: Progress { done: 0, plain }, carried: None }
}

/// If items are left after `done`, the plain loop takes the next, which usually exits. If it does not,
/// the executor is asked again after a stretch that grows, so that vain attempts stay few.
#[inline(always)]
fn conclude<P: Program>(
    state: Result<<P::Fold as Fold>::State, Redo>,
    cursors: &Cursors<P>,
    behind: usize,
    done: usize,
) -> Ran<P> {
    match state {
        Ok(state) => Outcome {
            progress: Progress { done, plain: 1 + (behind + done) / 4 },
            carried: Some((state, P::Scans::values(cursors))),
        },
        Err(Redo) if has_effects::<P>() => overflow(),
        Err(Redo) => decline::<P>(usize::MAX),
    }
}

#[inline(always)]
const fn has_effects<P: Program>() -> bool {
    P::Source::WRITES || P::Sinks::ANY
}

/// Whether the plain loop gives the folds and scans the very values that we do.
#[inline(always)]
const fn is_exact<P: Program>() -> bool {
    P::Fold::EXACT && P::Scans::EXACT
}

/// Whether one thread has nothing to gain over the plain loop.
#[inline(always)]
const fn needs_threads<P: Program>() -> bool {
    P::AHEAD > 0 || P::Sinks::ANY
}

#[inline(always)]
pub fn run<P: Program, S: Spread<P>>(
    program: P,
    source: Handover<'_, P::Source>,
    sinks: P::Sinks,
    site: &Site,
) -> Ran<P> {
    let shape: &Shape = program.shape();
    let len: usize = source.piece.range().len();
    // The macro moves what may be redone to an early stage, but cannot see that `v` is a `&mut [T]`.
    let unrepeatable: bool = (P::Fold::FALLIBLE && has_effects::<P>()) || (shape.replays && source.writes);
    let aborts_ahead: bool = cfg!(panic = "abort") && shape.exit_stage.is_some_and(|stage: usize| stage > 0);
    let short: bool = shape.is_short(len);
    if unrepeatable || aborts_ahead || len == 0 || (short && !shape.costly) {
        return decline::<P>(usize::MAX);
    }
    let brief: bool = site.is_brief(shape, len);
    if brief && is_exact::<P>() && (P::Sinks::EXACT || short) && (needs_threads::<P>() || len < SHORT_EXACT) {
        return decline::<P>(usize::MAX);
    }
    if brief && short {
        return in_order(&program, source, sinks);
    }
    if brief && len <= shape.block && !needs_threads::<P>() {
        return one_block(&program, source, sinks);
    }
    in_batches::<P, S>(&program, source, sinks, site, brief)
}

/// Takes each iteration through all the stages, as strips of one.
#[inline(always)]
fn in_order<P: Program>(program: &P, source: Handover<'_, P::Source>, mut sinks: P::Sinks) -> Ran<P> {
    let Handover { mut piece, behind, .. } = source;
    let (fold, scans): (&P::Fold, &P::Scans) = (program.fold(), program.scans());
    let mut state: Result<<P::Fold as Fold>::State, Redo> = Ok(fold.start());
    let (mut carry, mut last): (<P::Scans as Scans>::Carry, Cursors<P>) = (scans.start(), scans.cursors());
    let mut done: usize = 0;
    'iterations: for i in piece.range() {
        let (mut tape, mut cursors): (P::Tape, Cursors<P>) = (P::Tape::default(), scans.cursors());
        for stage in 0..P::AHEAD {
            let mut ran: Cursors<P> = cursors;
            let exits = |_, item: Peeked<'_, P::Source>| program.ahead(stage, item, &mut tape, &mut ran);
            if piece.lend(i..i + 1).find(exits).is_some() {
                break 'iterations;
            }
            scans.keep(stage, &mut cursors, &ran);
            if scans.advance(stage, &mut carry, &mut cursors).is_err() {
                break 'iterations;
            }
        }
        piece.lend(i..i + 1).each(|_, item: Item<'_, P::Source>| {
            let step = program.commit(item, &mut tape, &mut cursors, &mut sinks);
            state = std::mem::replace(&mut state, Err(Redo)).and_then(|state| fold.step(state, i, step));
        });
        (last, done) = (cursors, i + 1);
    }
    sinks.finish();
    conclude::<P>(state, &last, behind, done)
}

#[inline(always)]
fn one_block<P: Program>(program: &P, source: Handover<'_, P::Source>, mut sinks: P::Sinks) -> Ran<P> {
    let Handover { piece, behind, .. } = source;
    let (fold, range): (&P::Fold, Range<usize>) = (program.fold(), piece.range());
    let mut batch: Batch<'_, P> = Batch::new(program, piece, 1);
    let part: Part<P> = batch.block(program, range.clone(), &mut sinks);
    conclude::<P>(fold.apply(fold.start(), part), &batch.cursors, behind, range.end)
}

#[inline(never)]
fn in_batches<P: Program, S: Spread<P>>(
    program: &P,
    source: Handover<'_, P::Source>,
    sinks: P::Sinks,
    site: &Site,
    brief: bool,
) -> Ran<P> {
    let (shape, mut piece): (&Shape, Piece<'_, P::Source>) = (program.shape(), source.piece);
    let len: usize = piece.range().len();
    let short: bool = shape.is_short(len);
    let segment: Option<usize> =
        if P::Sinks::ANY && !short { choice::segment(shape, P::AHEAD > 0, len, sinks.cells()) } else { None };
    let holding: Holding = if segment.is_some() { Holding::Copy } else { Holding::Log };
    let logs: bool = P::Sinks::ANY && holding == Holding::Log;
    // Code that runs past an exit may panic, which is fatal if panics abort.
    let alone: bool = brief || (cfg!(panic = "abort") && shape.exit_stage.is_some());
    // In a light body, an update that misses the cache looks like work that is worth logging.
    let only_updates: bool =
        logs && !shape.costly && shape.weight < 32 && shape.strategy == super::shape::Strategy::Auto;
    let mut pacer: Pacer<'_> = Pacer::new(site, shape, if alone || only_updates { 1 } else { S::threads() }, logs);

    if is_exact::<P>() && (P::Sinks::EXACT || logs) && needs_threads::<P>() {
        if pacer.will_stay_alone(len) {
            return decline::<P>(usize::MAX);
        }
        if shape.exit_stage.is_some()
            && !shape.costly
            && source.behind < NEARBY_EXIT
            && (P::Sinks::EXACT || !P::Sinks::ANY)
        {
            return decline::<P>(NEARBY_EXIT);
        }
    }

    let strip: usize = if P::Scans::ANY { shape.strip(len) } else { 1 };
    let cuts: Cuts = Cuts { block: shape.block, strip, segment, keeps: logs || P::AHEAD > 0 };
    let mut ledger: Ledger<P> = Ledger::new(program, sinks, short);
    let mut carry: <P::Scans as Scans>::Carry = program.scans().start();
    loop {
        if ledger.stopped || ledger.done == len {
            pacer.finish(ledger.done);
            break;
        }
        match pacer.next(ledger.done, len - ledger.done) {
            Pace::Alone(count) => {
                let mut batch: Batch<'_, P> =
                    Batch::new(program, piece.take_front(cuts.end(ledger.done, count)), strip);
                for stage in 0..P::AHEAD {
                    batch.run_ahead(program, stage);
                    batch.take_turn(program, stage, &mut carry);
                }
                ledger.commit(program, &mut batch, holding);
            }
            Pace::Spread { helpers, batch } => {
                let before: usize = ledger.done;
                let work = super::spread::Work {
                    program,
                    ledger: &mut ledger,
                    carry: &mut carry,
                    piece,
                    cuts,
                    batch,
                    holding,
                    short,
                };
                let busy: std::time::Duration = S::spread(work, helpers);
                pacer.record(busy, ledger.done - before);
                break;
            }
        }
    }
    conclude::<P>(ledger.finish(program), &ledger.cursors, source.behind, ledger.done)
}

//! Runs a loop over a plain iterator, whose items can be had only once and in order.
//!
//! A light body runs as each item is drawn. For a costly one, items are drawn into a buffer of bounded
//! size, which threads then share, if nobody can tell that they wait there. Both fill the same lanes, blocks and tree as a slice does.

use super::builder::Handover;
use super::collector::Collector;
use super::driver::{Supply, is_exact};
use super::outcome::{Ran, UNREACHABLE, conclude, fall_back, forgo};
use super::pace::{Pacer, Site, is_hurried};
use super::passes::Passes;
use super::program::{Addend, Lanes, Program, Step};
use super::report::report;
use super::shape::{SHORT, Shape};
use super::sites::Sites;
use super::spread::Spread;
use super::stack;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::scatter::strategy::auto::Choice;
use crate::sinks::{Extent, Sinks};
use crate::source::Item;
use crate::source::piece::Piece;
use crate::source::slots::Fed;
use crate::source::stream::Drawn;
use arrayvec::ArrayVec;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The most items, and the most bytes of them, that are drawn ahead.
const BUFFERED: usize = 1 << 15;
const BUFFERED_BYTES: usize = 1 << 22;

/// Steps that are larger than this, in bytes, are not kept on the caller's stack.
const LARGEST_STEP: usize = 256;

impl<I: Iterator, S: Fed<I::Item>> Supply<S> for &mut Drawn<I> {
    #[inline(always)]
    fn run<P: Program<Source = S>, X: Spread<P>>(
        program: P,
        source: Handover<'_, S, Self>,
        sinks: P::Sinks,
        sites: &Sites,
    ) -> Ran<P> {
        let (shape, site): (&Shape, &Site) = (P::SHAPE, sites.of(buffered::<P, X, I> as *const ()));
        if P::AHEAD > 0 || P::Fold::FALLIBLE || shape.replays {
            return fall_back::<P>("its source is a plain iterator, on which nothing may run ahead or twice");
        } else if sinks.cells().is_none() {
            return fall_back::<P>(UNREACHABLE);
        }
        let extent: Extent = Extent { len: None, behind: 0, stretch: shape.stretch(None) };
        // An iterator may wait for what a call or a destructor does with the item before, or may make each item anew.
        let may_wait = source.findings.is_stored || (!std::mem::needs_drop::<I::Item>() && shape.call_stage.is_none());
        let is_light: bool = !may_wait || ((site.is_light(shape) || X::threads() == 1) && !is_hurried::<P, X>());
        let mut ran: Ran<P> = if is_light && is_exact::<P>(extent) {
            forgo::<P>()
        } else if const { size_of::<Step<P>>() <= LARGEST_STEP } && is_light {
            as_drawn(&program, source.piece, source.supply, sinks, extent)
        } else if !may_wait {
            // The first steps are kept on the stack, and these are large.
            let room = stack::wanted().max(4 * SHORT * size_of::<Step<P>>());
            stack::with_room(
                room,
                #[inline(never)]
                || as_drawn(&program, source.piece, source.supply, sinks, extent),
            )
            .unwrap_or_else(|run| run())
        } else {
            let run = || buffered::<P, X, I>(&program, source.piece, source.supply, sinks, extent, site);
            stack::with_room_if(const { P::SHAPE.costly } && stack::is_deep(), run)
        };
        ran.progress.plain = usize::MAX;
        ran
    }
}

#[inline(always)]
fn as_drawn<P: Program<Source: Fed<I::Item>>, I: Iterator>(
    program: &P,
    mut piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    mut sinks: P::Sinks,
    extent: Extent,
) -> Ran<P> {
    let (fold, shape, most): (&P::Fold, &Shape, usize) = (program.fold(), P::SHAPE, piece.range().end);
    sinks.prepare(extent);
    let mut step_of = |item: I::Item| {
        let mut step: Option<Step<P>> = None;
        piece.fed(&mut [Some(item)]).each(|i: usize, item: Item<'_, P::Source>| {
            sinks.at(i);
            step = Some(program.commit(item, &mut P::Tape::default(), &mut program.scans().cursors(), &mut sinks));
        });
        step.expect("no more items are drawn than there are indices")
    };

    // Until there are enough of them, it is not known whether the steps go into lanes.
    let mut early: ArrayVec<Step<P>, SHORT> = ArrayVec::new();
    let mut done: usize = drawn.draw_many(shape.short().min(most), |_, item: I::Item| {
        let mut step = step_of(item);
        if const { P::Fold::OWNS_WRITES }
            && let Some(earlier) = early.last_mut()
        {
            P::Fold::supersede(earlier, &mut step);
        }
        early.push(step);
    });
    let steps = early.drain(..).enumerate();
    let state = if shape.is_short(done) {
        { steps }.try_fold(fold.start(), |state, (at, step): (usize, Step<P>)| fold.step(state, at, step))
    } else {
        let mut collector: Collector<P::Fold> = Collector::new(fold, shape.block, false, false);
        let (mut lanes, mut start): (Lanes<P>, usize) = (fold.lanes(), 0);
        let mut addends = Vec::new();
        let absorb = |lanes: &mut Lanes<P>, addends: &mut Vec<Addend<P>>, offset: usize, step: Step<P>| {
            if const { P::Fold::CANCELS } {
                addends.push(P::Fold::addend(&step));
            }
            fold.absorb_at(lanes, offset, step);
        };
        steps.for_each(|(offset, step)| absorb(&mut lanes, &mut addends, offset, step));
        loop {
            let (filled, end): (usize, usize) = (done - start, (start + shape.block).min(most));
            done += drawn.draw_many(end - done, |k: usize, item: I::Item| {
                absorb(&mut lanes, &mut addends, filled + k, step_of(item))
            });
            if done > start {
                collector.part(fold, done, fold.seal_kept(&mut lanes, start..done, &addends));
                addends.clear();
            }
            if done - start < shape.block {
                break collector.finish(fold);
            }
            (lanes, start) = (fold.lanes(), done);
        }
    };
    report!(debug, shape, "{done} items of a plain iterator on 1 thread");
    conclude::<P>(state, &mut sinks, &program.scans().cursors(), 0, done)
}

#[inline(never)]
fn buffered<P: Program<Source: Fed<I::Item>>, X: Spread<P>, I: Iterator>(
    program: &P,
    mut piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    sinks: P::Sinks,
    extent: Extent,
    site: &Site,
) -> Ran<P> {
    let shape: &Shape = P::SHAPE;
    let fitting: usize = (BUFFERED_BYTES / size_of::<Option<I::Item>>()).clamp(SHORT, BUFFERED);
    let capacity: usize = (1usize << fitting.ilog2()).next_multiple_of(extent.stretch.unwrap_or(1));
    let mut slots: Vec<Option<I::Item>> = Vec::new();
    // The plain loop would run the items that were drawn before the iterator panicked.
    let mut refill = |slots: &mut Vec<Option<I::Item>>, room: usize| {
        slots.clear();
        let draw = || drawn.draw_many(capacity.min(room), |_, item: I::Item| slots.push(Some(item)));
        catch_unwind(AssertUnwindSafe(draw))
    };
    let mut drew: std::thread::Result<usize> = refill(&mut slots, piece.range().len());
    let mut passes: Passes<'_, P> = Passes::new(program, sinks, extent, shape.is_short(slots.len()));
    passes.choose::<X>(Choice::IN_ORDER);
    while !slots.is_empty() {
        let len: usize = if slots.len() < capacity { piece.range().start + slots.len() } else { usize::MAX };
        let mut pacer = Pacer::of::<P, X>(site, false, P::Sinks::SCATTERS);
        passes.run::<X>(piece.fed(&mut slots), &mut pacer, len);
        if drew.is_err() {
            break;
        }
        drew = refill(&mut slots, piece.range().len());
    }
    if let Err(payload) = drew {
        resume_unwind(payload);
    }
    passes.conclude(0)
}

//! Runs a loop over a plain iterator, whose items can be had only once and in order.
//!
//! A light body runs as each item is drawn. For a costly one, items are drawn into a buffer of bounded size, which threads
//! then share, if nobody can tell that they wait there. Both fill the same lanes, blocks and tree as a slice does.

use super::batches::{State, Typed};
use super::call_if;
use super::collector::{Open, Parts};
use super::handle::Bound;
use super::outcome::{Ran, conclude};
use super::program::{Program, Step};
use super::start::{Ready, Supply};
use crate::algebra::InOrder;
use crate::kernel::program::Loop;
use crate::order::SHORT;
use crate::report::report;
use crate::schedule::{Call, Choice, Driver, Job, Schedule, may_buffer, may_run_as_drawn};
use crate::source::{Drawn, Fed, Piece, Progress};
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::{MOST_DRAWN, MOST_DRAWN_BYTES};
use arrayvec::ArrayVec;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl<I: Iterator, S: Fed<I::Item>> Supply<S> for &mut Drawn<I> {
    const OWNS_ITEMS: bool = std::mem::needs_drop::<I::Item>();

    #[inline(never)]
    fn run<P: Program<Source = S>>(
        Ready { program, items, sinks, supply: drawn, .. }: &mut Ready<'_, P, Self>,
        job: &mut Job<'_>,
    ) -> Ran<P> {
        let (program, piece) = (&*program, items.reborrow());
        let mut ran = match job.shortcut {
            Some(Schedule::Buffered) => call_if!(
                P::AHEAD == 0 && may_buffer(P::PLAN),
                buffered::<P, I>,
                (program, piece, drawn, sinks, job),
                unreachable!()
            ),
            _ => call_if!(
                may_run_as_drawn(P::PLAN),
                as_drawn::<P, I>,
                (program, piece, drawn, sinks, &job.call),
                unreachable!()
            ),
        };
        ran.progress.plain = usize::MAX;
        ran
    }
}

/// As a parameter the iterator is known to be apart from the lanes, and so stays in registers.
#[inline(never)]
fn as_drawn<P: Program<Source: Fed<I::Item>>, I: Iterator>(
    program: &Loop<P>,
    mut piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    sinks: &mut P::Sinks,
    call: &Call,
) -> Ran<P> {
    let (fold, shape, most) = (&program.fold, P::SHAPE, piece.end());
    sinks.prepare(call.extent(P::PLAN));
    let mut step_of = inlined(
        #[inline(always)]
        |item: I::Item| {
            sinks.at(piece.start());
            program.commit(piece.pop_with(item), &mut P::Tape::default(), &mut program.scans.cursors(), sinks)
        },
    );

    // Until there are enough of them, it is not known whether the steps go into lanes.
    let mut early = ArrayVec::<Step<P>, SHORT>::new();
    let mut done = drawn.draw_many(shape.short().min(most), |_, item| {
        let mut step = step_of(item);
        if P::Fold::OWNS_WRITES
            && let Some(earlier) = early.last_mut()
        {
            P::Fold::supersede(earlier, &mut step);
        }
        early.push(step);
    });
    let mut steps = early.drain(..).enumerate();
    let state = if shape.is_short(done) {
        steps.try_fold(fold.start(), |state, (at, step)| fold.step(state, at, step))
    } else {
        let (mut open, parts, mut start) = (Open::new(fold), &mut { Parts::NONE }, 0);
        steps.for_each(|(offset, step)| open.absorb(fold, offset, step));
        loop {
            let (filled, end) = (done - start, (start + shape.block).min(most));
            // A variable of its own stays in a register, where the lanes cannot.
            let mut total = open.addends.earlier;
            done += drawn.draw_many(
                end - done,
                #[inline(always)]
                |k, item| {
                    let step = step_of(item);
                    total = total.then(P::Fold::addend(&step));
                    open.absorb_in_lane(fold, filled + k, step);
                },
            );
            open.addends.earlier = total;
            if done > start {
                parts.enter(fold, open.seal(fold, start..done), 0);
            }
            if done - start < shape.block {
                break parts.finish(fold, fold.start());
            }
            start = done;
        }
    };
    report!(debug, shape, "{done} items of a plain iterator on 1 thread");
    conclude(P::PLAN, state, P::Scans::values(&program.scans.cursors()), sinks, Progress::after(0, done))
}

#[inline(never)]
fn buffered<P: Program<Source: Fed<I::Item>>, I: Iterator>(
    program: &Loop<P>,
    mut piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    sinks: &mut P::Sinks,
    job: &Job<'_>,
) -> Ran<P> {
    let fitting = (MOST_DRAWN_BYTES / size_of::<Option<I::Item>>()).clamp(SHORT, MOST_DRAWN);
    let capacity = (1usize << fitting.ilog2()).next_multiple_of(P::SHAPE.stretch(None).unwrap_or(1));
    // The plain loop would run the items that were drawn before the iterator panicked.
    let mut refill = |slots: &mut Vec<_>, room: usize| {
        slots.clear();
        caught(&mut || _ = drawn.draw_many(capacity.min(room), |_, item| slots.push(Some(item))))
    };
    let mut slots = Vec::new();
    let mut panic = refill(&mut slots, piece.end());
    let is_short = P::SHAPE.is_short(slots.len());
    let mut state = State::new(&program.scans, &program.fold, job, is_short);
    // SAFETY: all is of this loop, and each buffer has the next iterations.
    let mut driver = unsafe { Driver::new(job, is_short, state.erased(), sinks) };
    driver.choose(Choice::IN_ORDER);
    while !slots.is_empty() {
        let end = piece.start() + slots.len();
        let (len, budget) =
            (if slots.len() < capacity { end } else { usize::MAX }, job.budget(job.site, false, P::Sinks::SCATTERS));
        driver.run(&mut Typed::new(&Bound(program, piece.fed(&mut slots)).handle()), end, len, job.site, budget);
        if panic.is_some() {
            break;
        }
        panic = refill(&mut slots, piece.end() - end);
    }
    if let Some(payload) = panic {
        resume_unwind(payload);
    }
    let progress = driver.finish();
    drop(driver);
    state.conclude(&program.fold, P::PLAN, sinks, progress)
}

/// What `work` panics with.
fn caught(work: &mut dyn FnMut()) -> Option<Box<dyn Any + Send>> {
    catch_unwind(AssertUnwindSafe(work)).err()
}

/// Lets a closure that is bound by `let` have an attribute.
fn inlined<F>(closure: F) -> F {
    closure
}

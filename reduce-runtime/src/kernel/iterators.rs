//! Runs a loop over a plain iterator, whose items can be had only once and in order.
//!
//! A light body runs as each item is drawn, and its [steps](super::steps) go into the lanes a few rounds at a time.
//! For a costly one, items are drawn into a buffer of bounded size, which threads
//! then share, if nobody can tell that they wait there. Both fill the same lanes, blocks and tree as a slice does.

use super::batches::{State, Typed};
use super::call_if;
use super::collector::{Open, Parts};
use super::handle::Bound;
use super::outcome::{Ran, conclude};
use super::program::{Program, Step};
use super::start::{Ready, Supply};
use super::steps::Steps;
use crate::algebra::Redo;
use crate::kernel::program::Loop;
use crate::order::{LANES, SHORT};
use crate::report::report;
use crate::schedule::{Call, Choice, Driver, Job, Schedule, may_buffer, may_run_as_drawn};
use crate::source::{Drawn, Fed, Piece, Progress};
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::{MOST_DRAWN, MOST_DRAWN_BYTES};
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

#[inline(always)]
fn as_drawn<P: Program<Source: Fed<I::Item>>, I: Iterator>(
    program: &Loop<P>,
    mut piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    sinks: &mut P::Sinks,
    call: &Call,
) -> Ran<P> {
    let (fold, shape, steps) = (&program.fold, P::SHAPE, &mut Steps::new());
    sinks.prepare(call.extent(P::PLAN));
    // Until there are enough of them, it is not known whether the steps go into lanes.
    let mut done = draw_steps(program, piece.take_front(shape.short()), drawn, sinks, steps);
    let state = if shape.is_short(done) {
        let mut state = Ok(fold.start());
        steps.drain(|round, lane, step| {
            state = std::mem::replace(&mut state, Err(Redo)).and_then(|it| fold.step(it, round * LANES + lane, step));
        });
        state
    } else {
        let open = &mut Open::new(fold);
        open.addends.reserve(shape.block.min(done.saturating_add(drawn.iterator.size_hint().0)));
        // This summarizes the block that the steps start, and says whether they then start another.
        let mut summarize = || {
            let start = done - steps.as_slice().len();
            loop {
                open.absorb_all(fold, done - start - steps.as_slice().len(), steps);
                let (end, room) = (done, shape.block - (done - start) % shape.block);
                done += draw_steps(program, piece.take_front(end + SHORT.min(room)), drawn, sinks, steps);
                if done == end || end - start == shape.block {
                    return (open.seal(fold, start..end), done > end);
                }
            }
        };
        match summarize() {
            // Setting the tree up would take a short loop a tenth of its time.
            (part, false) => fold.apply(fold.start(), part),
            (first, mut has_more) => {
                let parts = &mut { Parts::NONE };
                parts.enter(fold, first, 0);
                while has_more {
                    let part;
                    (part, has_more) = summarize();
                    parts.enter(fold, part, 0);
                }
                parts.finish(fold, fold.start())
            }
        }
    };
    report!(debug, shape, "{done} items of a plain iterator on 1 thread");
    conclude(P::PLAN, state, P::Scans::values(&program.scans.cursors()), sinks, Progress::after(0, done))
}

/// Runs the next items, as far as `piece` has indices for them, into `steps`. Returns how many there were.
#[inline(never)]
fn draw_steps<P: Program<Source: Fed<I::Item>>, I: Iterator>(
    program: &Loop<P>,
    piece: Piece<'_, P::Source>,
    drawn: &mut Drawn<I>,
    sinks: &mut P::Sinks,
    steps: &mut Steps<Step<P>>,
) -> usize {
    let (first, mut filler) = (piece.start(), steps.refill());
    drawn.draw_many(
        SHORT.min(piece.range().len()),
        #[inline(always)]
        |number, item| {
            sinks.at(first + number);
            let (tape, cursors) = (&mut P::Tape::default(), &mut program.scans.cursors());
            // SAFETY: each number comes once, and is below the length of the piece.
            let mut step = program.commit(unsafe { piece.item_with(first + number, item) }, tape, cursors, sinks);
            if P::Fold::OWNS_WRITES
                && let Some(earlier) = filler.last_mut()
            {
                P::Fold::supersede(earlier, &mut step);
            }
            filler.push(step);
        },
    )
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

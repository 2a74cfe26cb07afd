//! Starts a call on the schedule that it is given.

use super::call_if;
use super::handle::{Bound, Handle};
use super::in_order::{block_by_block, in_order};
use super::outcome::{Outcome, Ran};
use super::program::{Loop, Program, Step};
use crate::cpu::before_call;
use crate::pool::{Sharing, stack};
use crate::schedule::variants::{Lap, Variant};
use crate::schedule::{AnySinks, Call, Job, Schedule, Sites};
use crate::source::{Piece, Progress, Source};
use crate::state::{Fold, Scans};
use crate::tuning::BULKY_STEP;

/// A loop with all that one call of it needs.
pub struct Ready<'p, P: Program, D> {
    pub program: Loop<P>,
    pub items: Piece<'p, P::Source>,
    pub sinks: P::Sinks,
    pub supply: D,
    pub call: Call,
    pub sharing: Sharing,
}

/// Where a loop's items come from.
pub trait Supply<S>: Sized {
    /// Whether they come from a plain iterator, and have destructors.
    const OWNS_ITEMS: bool = false;

    /// Runs a call out of line.
    fn run<P: Program<Source = S>>(ready: &mut Ready<'_, P, Self>, job: &mut Job<'_>) -> Ran<P>;
}

/// The source has every item at hand.
pub struct AtHand;

type Executor<T, Sc, F> =
    unsafe fn(&Handle<'_, T, Sc, F>, &mut dyn AnySinks, &Job<'_>) -> Outcome<<F as Fold>::State, <Sc as Scans>::Values>;

impl<S: Source> Supply<S> for AtHand {
    #[inline(never)]
    fn run<P: Program<Source = S>>(ready: &mut Ready<'_, P, Self>, job: &mut Job<'_>) -> Ran<P> {
        // A constant names only the function that it chooses, and so only that is compiled.
        let [alone, paced] = const {
            let paced: Executor<P::Tape, P::Scans, P::Fold> =
                if P::PLAN.is_flat() { super::blocks::in_blocks } else { super::batches::in_batches };
            let brief = if P::PLAN.has_one_block() { super::blocks::one_block } else { paced };
            [if P::PLAN.has_one_pass() { super::blocks::one_pass } else { brief }, paced]
        };
        let lap;
        (ready.program.variant, lap) = job.vary(P::PLAN, P::MAY_BE_WIDE, ready.items.spacing() > 1);
        if const { P::PLAN.may_race_written() } && ready.program.variant.has(Variant::WRITTEN) {
            return Outcome { progress: job.leave(lap), carried: None };
        }
        let executor = if let Some(Schedule::OneBlock | Schedule::OnePass) = job.shortcut { alone } else { paced };
        let bound = Bound(&ready.program, ready.items.reborrow());
        // SAFETY: the piece has the iterations to itself, and the sinks are of this loop.
        unsafe {
            if lap.is_timed() {
                return timed(executor, &bound.handle(), &mut ready.sinks, job, lap);
            }
            executor(&bound.handle(), &mut ready.sinks, job)
        }
    }
}

/// Calls `executor`, and ends its `lap`. Any other call returns straight to the user's function, which saves a copy of its outcome.
#[cold]
unsafe fn timed<T, Sc: Scans, F: Fold>(
    executor: Executor<T, Sc, F>,
    handle: &Handle<'_, T, Sc, F>,
    sinks: &mut dyn AnySinks,
    job: &Job<'_>,
    lap: Lap<'_>,
) -> Outcome<F::State, Sc::Values> {
    // SAFETY: the caller's.
    let ran = unsafe { executor(handle, sinks, job) };
    match ran.progress {
        Progress { is_redone: true, done: 0, .. } if job.plan.may_race_written() && job.call.behind == 0 => {
            lap.end_in_vain()
        }
        Progress { done, .. } => lap.end(done),
    }
    ran
}

impl<P: Program, D: Supply<P::Source>> Ready<'_, P, D> {
    const HAS_BULKY_STEPS: bool = !P::PLAN.is_counted && size_of::<Step<P>>() > BULKY_STEP;
    const MAY_NEED_ROOM: bool = P::PLAN.may_be_bulky() || P::SHAPE.costly || Self::HAS_BULKY_STEPS;

    /// As [`Supply::run`], on a stack of `room` bytes.
    #[cold]
    fn with_room(&mut self, job: &mut Job<'_>, room: usize) -> Ran<P> {
        let mut ran = Outcome { progress: Progress::plain(0), carried: None };
        stack::with_room(room, &mut || ran = D::run(self, job));
        ran
    }

    /// Runs one call, or some of it. This is inlined into the user's function, so that a short loop is soon back there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start(mut self, sites: &Sites) -> Ran<P> {
        // A copy stays a constant where the loop itself is in memory.
        let sharing = self.sharing;
        let job = Job::new(P::PLAN, &self.call, sites, D::run::<P> as *const (), sharing);
        let mut ran = match job.shortcut {
            Some(Schedule::AsWritten(reason)) => {
                Outcome { progress: reason.progress(P::SHAPE, job.call.behind), carried: None }
            }
            Some(Schedule::InOrder) if const { P::PLAN.has_in_order() } => call_if!(
                P::PLAN.is_counted && P::PLAN.has_in_order(),
                in_order::<P>,
                (&self.program, &mut self.items, &mut self.sinks, &job.call),
                unreachable!()
            ),
            _ if const { P::PLAN.gains_nothing_apart() } && sharing.is_alone() => call_if!(
                P::PLAN.gains_nothing_apart(),
                block_by_block::<P>,
                (&self.program, &mut self.items, &mut self.sinks, &job.call),
                unreachable!()
            ),
            _ => {
                // Only this path needs the loop in memory. On the others its fields stay in registers.
                let (ready, job) = (&mut { self }, &mut { job });
                before_call();
                match if Self::MAY_NEED_ROOM { P::PLAN.room(job.call.is_bulky || Self::HAS_BULKY_STEPS) } else { None }
                {
                    Some(room) => call_if!(Self::MAY_NEED_ROOM, Self::with_room, (ready, job, room), unreachable!()),
                    None => D::run(ready, job),
                }
            }
        };
        if const { P::PLAN.has_costly_head() }
            && let Some((len, left)) = job.head
        {
            ran.progress.end_head(len, left);
        }
        ran
    }
}

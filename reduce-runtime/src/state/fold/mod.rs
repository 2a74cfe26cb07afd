//! Carried state. Each class of accumulator is a [`Fold`], and so is a pair of folds.

pub mod affine;
pub mod bools;
pub mod declined;
pub mod kind;
pub mod last;

pub mod product;
pub mod ranked;
pub mod recurrence;
pub mod reduction;
pub mod referred;
pub mod scan;
pub mod scans;
pub mod segmented;
pub mod selection;
pub mod terms;
pub mod unbounded;

use crate::algebra::{InOrder, Redo, halve};
use crate::order::LANES;
use std::ops::Range;

/// How the iterations of a loop are summarized, and how summaries are joined.
///
/// The body turns a [`blank`](Self::blank) step into what one iteration does. The steps of a block
/// are absorbed into lanes, one round of [`LANES`] at a time, and sealed into a part. Neighbouring
/// parts merge, and the last one is applied to the starting state.
pub trait Fold: Sized {
    /// The user's variables.
    type State;
    type Step;
    type Lanes;
    type Part;
    /// What must be kept of a step, in case its block has to be summed in order.
    type Addend: InOrder;

    /// Whether every grouping gives the same answer.
    const EXACT: bool;
    /// Whether the grouping can change more than which zero a `min` or a `max` gives.
    const ROUNDS: bool = !Self::EXACT;
    /// Whether [`Redo`] can mean anything but the overflow of a checked sum, or keys that have no order.
    const FALLIBLE: bool = false;
    /// Whether the lanes of a block can cancel, so that it has to be summed in order.
    const CANCELS: bool = false;
    /// Whether they [can tie](Self::has_tied).
    const MAY_TIE: bool = false;
    /// Whether a difference can be out of range, which only the plain order would show.
    const IS_UNSIGNED: bool = false;
    /// Whether a step may own a value that a later one overwrites.
    const OWNS_WRITES: bool = false;
    /// Whether the loop must run as it was written.
    const DECLINES: bool = false;
    /// Whether the fold needs lanes. If none in a loop does, every step goes to lane 0, and the
    /// compiler vectorizes as it sees fit.
    const LANED: bool;
    /// Whether steps may come in any order that keeps the order within each lane.
    const INTERLEAVES: bool = Self::LANED;

    /// Whether [`end_round`](Self::end_round) does anything.
    const ENDS_ROUNDS: bool = false;
    /// Whether one step may take the terms of many iterations. That is so for a checked sum, whose steps are costly to merge.
    const RUNS_ON: bool = false;

    /// Whether the loop must run as it was written, which the constant may not tell.
    #[inline(always)]
    fn declines(&self) -> bool {
        Self::DECLINES
    }

    /// Whether the fold can take over from the starting state. Until then the plain loop goes on.
    #[inline]
    fn is_ready(&self) -> bool {
        true
    }
    fn start(&self) -> Self::State;
    fn blank(&self) -> Self::Step;
    fn lanes(&self) -> Self::Lanes;
    fn absorb(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: Self::Step);
    /// Lets a blank `step` of `lane` start from what that holds.
    #[inline(always)]
    fn prime(&self, _: &Self::Lanes, _lane: usize, _step: &mut Self::Step) {}
    /// Absorbs a step that was [primed](Self::prime) with the lane as it still is. If the block `may_rerun`, the lanes
    /// need not have what only [a tie](Self::has_tied) calls for.
    #[inline(always)]
    fn absorb_primed(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: &mut Self::Step, _may_rerun: bool) {
        self.absorb(lanes, round, lane, std::mem::replace(step, self.blank()));
    }
    /// Whether only the positions of their steps tell which of the lanes wins.
    #[inline(always)]
    fn has_tied(&self, _: &Self::Lanes) -> bool {
        false
    }
    /// Absorbs the step that is `offset` places into its block, and leaves the one for the next iteration in its place.
    #[inline(always)]
    fn renew(&self, lanes: &mut Self::Lanes, offset: usize, step: &mut Self::Step) {
        self.absorb(lanes, (offset / LANES) as u32, offset % LANES, std::mem::replace(step, self.blank()));
    }

    /// Absorbs what [`renew`](Self::renew) has left in `step`, if it [runs on](Self::RUNS_ON).
    #[inline]
    fn flush(&self, _: &mut Self::Lanes, _step: &mut Self::Step) {}

    /// Called after each full round.
    #[inline(always)]
    fn end_round(&self, _: &mut Self::Lanes, _round: u32) {}
    /// Summarizes the iterations `block`, which is not empty. The lanes absorb nothing more.
    fn seal(&self, lanes: &mut Self::Lanes, block: Range<usize>) -> Self::Part;
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part;
    fn addend(step: &Self::Step) -> Self::Addend;

    /// Whether `lanes`, which were sealed into `part`, have cancelled.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, _lanes: &Self::Lanes, _part: &Self::Part) -> bool {
        false
    }

    /// Replaces each sum in `part` that has cancelled by that of its addends in order, which is in `total`.
    fn resum(&self, _lanes: &Self::Lanes, _part: &mut Self::Part, _total: Self::Addend) {}

    /// Drops what the `earlier` step has written, or hands it to the next if that writes nothing.
    #[inline(always)]
    fn supersede(_earlier: &mut Self::Step, _next: &mut Self::Step) {}

    /// The same for the parts of two blocks that follow each other.
    fn supersede_part(_earlier: &mut Self::Part, _next: &mut Self::Part) {}

    /// Tells a [fallible](Self::FALLIBLE) fold that iterations cannot run again. It must then [`follow`](Self::follow) every step,
    /// and takes that result in the place of a [`Redo`].
    fn forbid_redo(&mut self) {}

    /// Applies `step` to a state that is kept in iteration order, beside the lanes.
    #[inline(always)]
    fn follow(&self, _state: &mut Self::State, _step: &Self::Step) {}

    /// Whether every merge with `part` is sure to end in [`Redo`].
    fn is_lost(&self, _: &Self::Part) -> bool {
        false
    }
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo>;
    /// Applies the step of iteration `at` directly.
    fn step(&self, state: Self::State, at: usize, step: Self::Step) -> Result<Self::State, Redo>;
}

/// The items of a [`Fold`] that never has to sum a block again.
macro_rules! no_addends {
    () => {
        type Addend = ();
        #[inline(always)]
        fn addend(_: &Self::Step) {}
    };
}

use no_addends;

impl Fold for () {
    type State = ();
    type Step = ();
    type Lanes = ();
    type Part = ();
    no_addends!();

    const EXACT: bool = true;
    const LANED: bool = false;
    const INTERLEAVES: bool = true;

    #[inline]
    fn start(&self) {}
    #[inline(always)]
    fn blank(&self) {}
    #[inline(always)]
    fn lanes(&self) {}
    #[inline(always)]
    fn absorb(&self, (): &mut (), _: u32, _: usize, (): ()) {}

    #[inline(always)]
    fn renew(&self, (): &mut (), _: usize, (): &mut ()) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, (): &mut (), _: Range<usize>) {}
    fn merge(&self, (): (), (): ()) {}
    #[inline]
    fn apply(&self, (): (), (): ()) -> Result<(), Redo> {
        Ok(())
    }
    #[inline(always)]
    fn step(&self, (): (), _: usize, (): ()) -> Result<(), Redo> {
        Ok(())
    }
}

impl<A: Fold, B: Fold> Fold for (A, B) {
    type State = (A::State, B::State);
    type Step = (A::Step, B::Step);
    type Lanes = (A::Lanes, B::Lanes);
    type Part = (A::Part, B::Part);
    type Addend = (A::Addend, B::Addend);
    const EXACT: bool = A::EXACT && B::EXACT;
    const FALLIBLE: bool = A::FALLIBLE || B::FALLIBLE;
    const CANCELS: bool = A::CANCELS || B::CANCELS;
    const MAY_TIE: bool = A::MAY_TIE || B::MAY_TIE;
    const IS_UNSIGNED: bool = A::IS_UNSIGNED || B::IS_UNSIGNED;
    const OWNS_WRITES: bool = A::OWNS_WRITES || B::OWNS_WRITES;
    const DECLINES: bool = A::DECLINES || B::DECLINES;
    const LANED: bool = A::LANED || B::LANED;
    const ENDS_ROUNDS: bool = A::ENDS_ROUNDS || B::ENDS_ROUNDS;
    const RUNS_ON: bool = A::RUNS_ON || B::RUNS_ON;
    const ROUNDS: bool = A::ROUNDS || B::ROUNDS;
    const INTERLEAVES: bool = A::INTERLEAVES && B::INTERLEAVES;

    #[inline(always)]
    fn declines(&self) -> bool {
        self.0.declines() || self.1.declines()
    }
    #[inline]
    fn is_ready(&self) -> bool {
        self.0.is_ready() && self.1.is_ready()
    }
    #[inline]
    fn start(&self) -> Self::State {
        (self.0.start(), self.1.start())
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        (self.0.blank(), self.1.blank())
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        (self.0.lanes(), self.1.lanes())
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: Self::Step) {
        self.0.absorb(&mut lanes.0, round, lane, step.0);
        self.1.absorb(&mut lanes.1, round, lane, step.1);
    }
    #[inline(always)]
    fn prime(&self, lanes: &Self::Lanes, lane: usize, step: &mut Self::Step) {
        self.0.prime(&lanes.0, lane, &mut step.0);
        self.1.prime(&lanes.1, lane, &mut step.1);
    }
    #[inline(always)]
    fn absorb_primed(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: &mut Self::Step, may_rerun: bool) {
        self.0.absorb_primed(&mut lanes.0, round, lane, &mut step.0, may_rerun);
        self.1.absorb_primed(&mut lanes.1, round, lane, &mut step.1, may_rerun);
    }
    #[inline(always)]
    fn has_tied(&self, lanes: &Self::Lanes) -> bool {
        self.0.has_tied(&lanes.0) || self.1.has_tied(&lanes.1)
    }
    #[inline(always)]
    fn renew(&self, lanes: &mut Self::Lanes, offset: usize, step: &mut Self::Step) {
        self.0.renew(&mut lanes.0, offset, &mut step.0);
        self.1.renew(&mut lanes.1, offset, &mut step.1);
    }

    #[inline]
    fn flush(&self, lanes: &mut Self::Lanes, step: &mut Self::Step) {
        self.0.flush(&mut lanes.0, &mut step.0);
        self.1.flush(&mut lanes.1, &mut step.1);
    }

    #[inline(always)]
    fn end_round(&self, lanes: &mut Self::Lanes, round: u32) {
        self.0.end_round(&mut lanes.0, round);
        self.1.end_round(&mut lanes.1, round);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, block: Range<usize>) -> Self::Part {
        (self.0.seal(&mut lanes.0, block.start..block.end), self.1.seal(&mut lanes.1, block))
    }
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        (self.0.merge(left.0, right.0), self.1.merge(left.1, right.1))
    }
    #[inline(always)]
    fn addend(step: &Self::Step) -> Self::Addend {
        (A::addend(&step.0), B::addend(&step.1))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, lanes: &Self::Lanes, part: &Self::Part) -> bool {
        self.0.has_cancelled(&lanes.0, &part.0) || self.1.has_cancelled(&lanes.1, &part.1)
    }
    fn resum(&self, lanes: &Self::Lanes, part: &mut Self::Part, total: Self::Addend) {
        self.0.resum(&lanes.0, &mut part.0, total.0);
        self.1.resum(&lanes.1, &mut part.1, total.1);
    }
    #[inline(always)]
    fn supersede(earlier: &mut Self::Step, next: &mut Self::Step) {
        A::supersede(&mut earlier.0, &mut next.0);
        B::supersede(&mut earlier.1, &mut next.1);
    }

    fn supersede_part(earlier: &mut Self::Part, next: &mut Self::Part) {
        A::supersede_part(&mut earlier.0, &mut next.0);
        B::supersede_part(&mut earlier.1, &mut next.1);
    }
    fn forbid_redo(&mut self) {
        self.0.forbid_redo();
        self.1.forbid_redo();
    }
    #[inline(always)]
    fn follow(&self, state: &mut Self::State, step: &Self::Step) {
        self.0.follow(&mut state.0, &step.0);
        self.1.follow(&mut state.1, &step.1);
    }
    fn is_lost(&self, part: &Self::Part) -> bool {
        self.0.is_lost(&part.0) || self.1.is_lost(&part.1)
    }
    #[inline]
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo> {
        let Ok(first) = self.0.apply(state.0, part.0) else { return Err(Redo) };
        if let Ok(second) = self.1.apply(state.1, part.1) { Ok((first, second)) } else { Err(Redo) }
    }
    #[inline(always)]
    fn step(&self, state: Self::State, at: usize, step: Self::Step) -> Result<Self::State, Redo> {
        let Ok(first) = self.0.step(state.0, at, step.0) else { return Err(Redo) };
        if let Ok(second) = self.1.step(state.1, at, step.1) { Ok((first, second)) } else { Err(Redo) }
    }
}

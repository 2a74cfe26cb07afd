//! Carried state. Each class of accumulator is a [`Fold`], and so is a pair of folds.

pub mod affine;
pub mod kind;
pub mod last;
pub mod machine;
pub mod nested;
pub mod product;
pub mod ranked;
pub mod recurrence;
pub mod reduction;
pub mod scan;
pub mod segmented;
pub mod selection;
pub mod terms;

use crate::algebra::Redo;
use std::ops::Range;

/// Iteration `i` of a block goes to lane `i % LANES`. Part of the documented order of arithmetic.
pub const LANES: usize = 32;

/// How the iterations of a loop are summarized, and how summaries are joined.
///
/// The body turns a [`blank`](Self::blank) step into what one iteration does. The steps of a block
/// are absorbed into lanes, one round of [`LANES`] at a time, and sealed into a part. Neighbouring
/// parts merge, and the last one is applied to the starting state.
pub trait Fold {
    /// The user's variables.
    type State;
    type Step;
    type Lanes;
    type Part;

    /// Whether every grouping gives the same answer.
    const EXACT: bool;
    /// Whether [`Redo`] can mean anything but the overflow of a checked sum.
    const FALLIBLE: bool = false;
    /// Whether, all the same, it can mean that some keys had no order. That is too rare to plan for.
    const PARTIAL: bool = false;
    /// Whether the loop must run as it was written.
    const DECLINES: bool = false;
    /// Whether the fold needs lanes. If none in a loop does, every step goes to lane 0, and the
    /// compiler vectorizes as it sees fit.
    const LANED: bool;
    /// Whether steps may come in any order that keeps the order within each lane.
    const MINGLES: bool = Self::LANED;

    /// Whether the fold can take over from the starting state. Until then the plain loop goes on.
    #[inline(always)]
    fn is_ready(&self) -> bool {
        true
    }
    fn start(&self) -> Self::State;
    fn blank(&self) -> Self::Step;
    fn lanes(&self) -> Self::Lanes;
    fn absorb(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: Self::Step);
    /// Called after each full round.
    #[inline(always)]
    fn end_round(&self, _: &mut Self::Lanes, _round: u32) {}
    /// Absorbs the step that is `offset` places into its block, and ends the round if it is the last of one.
    #[inline(always)]
    fn absorb_at(&self, lanes: &mut Self::Lanes, offset: usize, step: Self::Step) {
        self.absorb(lanes, (offset / LANES) as u32, if Self::LANED { offset % LANES } else { 0 }, step);
        if offset % LANES == LANES - 1 {
            self.end_round(lanes, (offset / LANES) as u32);
        }
    }
    /// Summarizes the iterations `block`, which is not empty. The lanes are not used again.
    fn seal(&self, lanes: &mut Self::Lanes, block: Range<usize>) -> Self::Part;
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part;
    /// Whether every merge with `part` is sure to end in [`Redo`].
    #[inline(always)]
    fn is_lost(&self, _: &Self::Part) -> bool {
        false
    }
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo>;
    /// Applies the step of iteration `at` directly.
    fn step(&self, state: Self::State, at: usize, step: Self::Step) -> Result<Self::State, Redo>;
}

/// Joins the lanes by halves: lane `j` with lane `j + 16`, then with `j + 8`, and so on.
#[inline(always)]
fn halve<T: Copy>(lanes: &[T; LANES], join: impl Fn(T, T) -> T) -> T {
    let sixteenth = |j: usize| join(lanes[j], lanes[j + 16]);
    let eighth = |j: usize| join(sixteenth(j), sixteenth(j + 8));
    let mut four: [T; 4] = [lanes[0]; 4];
    for (j, joined) in four.iter_mut().enumerate() {
        *joined = join(eighth(j), eighth(j + 4));
    }
    // The compiler uses vectors for the above only if it ends in stores to memory.
    std::hint::black_box(&mut four);
    join(join(four[0], four[2]), join(four[1], four[3]))
}

impl Fold for () {
    type State = ();
    type Step = ();
    type Lanes = ();
    type Part = ();
    const EXACT: bool = true;
    const LANED: bool = false;
    const MINGLES: bool = true;

    #[inline(always)]
    fn start(&self) {}
    #[inline(always)]
    fn blank(&self) {}
    #[inline(always)]
    fn lanes(&self) {}
    #[inline(always)]
    fn absorb(&self, (): &mut (), _: u32, _: usize, (): ()) {}
    #[inline(always)]
    fn seal(&self, (): &mut (), _: Range<usize>) {}
    #[inline(always)]
    fn merge(&self, (): (), (): ()) {}
    #[inline(always)]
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
    const EXACT: bool = A::EXACT && B::EXACT;
    const FALLIBLE: bool = A::FALLIBLE || B::FALLIBLE;
    const PARTIAL: bool = A::PARTIAL || B::PARTIAL;
    const DECLINES: bool = A::DECLINES || B::DECLINES;
    const LANED: bool = A::LANED || B::LANED;
    const MINGLES: bool = A::MINGLES && B::MINGLES;

    #[inline(always)]
    fn is_ready(&self) -> bool {
        self.0.is_ready() && self.1.is_ready()
    }
    #[inline(always)]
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
    fn end_round(&self, lanes: &mut Self::Lanes, round: u32) {
        self.0.end_round(&mut lanes.0, round);
        self.1.end_round(&mut lanes.1, round);
    }
    #[inline(always)]
    fn seal(&self, lanes: &mut Self::Lanes, block: Range<usize>) -> Self::Part {
        (self.0.seal(&mut lanes.0, block.clone()), self.1.seal(&mut lanes.1, block))
    }
    #[inline(always)]
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        (self.0.merge(left.0, right.0), self.1.merge(left.1, right.1))
    }
    #[inline(always)]
    fn is_lost(&self, part: &Self::Part) -> bool {
        self.0.is_lost(&part.0) || self.1.is_lost(&part.1)
    }
    #[inline(always)]
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo> {
        Ok((self.0.apply(state.0, part.0)?, self.1.apply(state.1, part.1)?))
    }
    #[inline(always)]
    fn step(&self, state: Self::State, at: usize, step: Self::Step) -> Result<Self::State, Redo> {
        Ok((self.0.step(state.0, at, step.0)?, self.1.step(state.1, at, step.1)?))
    }
}

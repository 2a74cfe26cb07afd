//! `p ⊕= e`, for a commutative `⊕`.

use super::scan::Observable;
use super::{Fold, halve};
use crate::algebra::Redo;
use crate::algebra::cancellation::Addend;
use crate::algebra::monoid::{Monoid, Partial};
use crate::algebra::number::Scalar;
use crate::order::LANES;
use std::marker::PhantomData;
use std::ops::Range;

pub struct Reduction<M, T> {
    start: T,
    operator: PhantomData<fn() -> M>,
}

/// The fold of `place` under the operator `M`.
#[inline]
pub fn reduction<M: Monoid<T>, T: Copy>(_: M, place: &T) -> Reduction<M, T> {
    Reduction::new(*place)
}

impl<M, T> Reduction<M, T> {
    #[inline(always)]
    pub(super) fn new(start: T) -> Self {
        Self { start, operator: PhantomData }
    }
}

impl<M: Monoid<T>, T: Scalar> Fold for Reduction<M, T> {
    type State = T;
    type Step = Partial<M, T>;
    type Lanes = [Partial<M, T>; LANES];
    type Part = Partial<M, T>;
    type Addend = M::Addend;
    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const LANED: bool = T::SCALAR_FACTS.is_float;
    const CANCELS: bool = size_of::<M::Addend>() != 0;
    const INTERLEAVES: bool = <Partial<M, T>>::COMMUTES;

    #[inline]
    fn is_ready(&self) -> bool {
        M::suits_lanes(self.start)
    }
    #[inline]
    fn start(&self) -> T {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        Partial::identity()
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        [Partial::of(M::blank_lane()); LANES]
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, _: u32, lane: usize, step: Self::Step) {
        let lane = if <Partial<M, T>>::COMMUTES { lane } else { 0 };
        lanes[lane] = lanes[lane].merge_in_lane(step);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, _: Range<usize>) -> Self::Part {
        halve(lanes, Partial::merge_in_lane)
    }
    #[inline(always)]
    fn addend(step: &Self::Step) -> M::Addend {
        Addend::of(step.value)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, lanes: &Self::Lanes, part: &Self::Part) -> bool {
        <M::Addend as Addend<T>>::cancel(|lane| lanes[lane].value, part.value)
    }
    fn resum(&self, lanes: &Self::Lanes, part: &mut Self::Part, total: M::Addend) {
        if self.has_cancelled(lanes, part) {
            *part = Partial::of(total.onto(M::identity()));
        }
    }
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        left.merge(right)
    }
    #[inline]
    fn apply(&self, state: T, part: Self::Part) -> Result<T, Redo> {
        part.apply(state)
    }
    #[inline(always)]
    fn step(&self, state: T, _: usize, step: Self::Step) -> Result<T, Redo> {
        step.apply(state)
    }
}

impl<M: Monoid<T>, T: Scalar> Observable for Reduction<M, T> {
    type Value = T;

    #[inline(always)]
    fn value(state: &T) -> T {
        *state
    }

    /// A running sum is always the strip's incoming value plus its own sum so far. The last one is
    /// thus the next strip's incoming value, and a sum of non-negative floats never decreases.
    #[inline(always)]
    fn read(incoming: T, since: Self::Step) -> T {
        since.apply_or_overflow(incoming)
    }
}

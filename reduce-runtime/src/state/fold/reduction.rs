//! `p ⊕= e`, for a commutative `⊕`.

use super::scan::{Cursor, Scan};
use super::{Fold, halve};
use crate::algebra::{Addend, Monoid, Partial, Quarter, Redo, Running, Scalar};
use crate::order::LANES;
use std::marker::PhantomData;
use std::ops::Range;

/// What a reduction adds to: a variable, or the step of the loop around an inner one.
pub trait Accumulator<M: Monoid<T>, T>: Copy {
    fn is_ready(self) -> bool;

    fn taking(self, part: Partial<M, T>) -> Result<Self, Redo>;
}

impl<M: Monoid<T>, T: Scalar> Accumulator<M, T> for T {
    #[inline(always)]
    fn is_ready(self) -> bool {
        M::suits_lanes(self)
    }

    #[inline(always)]
    fn taking(self, part: Partial<M, T>) -> Result<T, Redo> {
        part.apply(self)
    }
}

impl<M: Monoid<T>, T: Copy, Q: Quarter<T>> Accumulator<M, T> for Partial<M, T, Q> {
    #[inline(always)]
    fn is_ready(self) -> bool {
        true
    }

    #[inline(always)]
    fn taking(self, part: Partial<M, T>) -> Result<Self, Redo> {
        Ok(self.merge(part))
    }
}

pub struct Reduction<M, T, A = T> {
    pub(super) start: A,
    pub(super) operator: PhantomData<fn() -> (M, T)>,
}

impl<M: Monoid<T>, T: Scalar, A: Accumulator<M, T>> Fold for Reduction<M, T, A> {
    type State = A;
    type Step = Partial<M, T>;
    type Lanes = [Partial<M, T>; LANES];
    type Part = Partial<M, T>;
    type Addend = M::Addend;
    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const LANED: bool = T::SCALAR_FACTS.is_float;
    const CANCELS: bool = size_of::<M::Addend>() != 0;
    const INTERLEAVES: bool = <Partial<M, T>>::COMMUTES;
    const RUNS_ON: bool = !<Partial<M, T>>::COMMUTES;
    const ROUNDS: bool = T::SCALAR_FACTS.is_float && M::ADDS;

    #[inline]
    fn is_ready(&self) -> bool {
        self.start.is_ready()
    }
    #[inline]
    fn start(&self) -> A {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        Partial::identity()
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        [Partial::of(M::InLanes::identity()); LANES]
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, _: u32, lane: usize, step: Self::Step) {
        let lane = &mut lanes[if Self::RUNS_ON { 0 } else { lane }];
        *lane = lane.merge_in_lane(step);
    }

    #[inline(always)]
    fn renew(&self, lanes: &mut Self::Lanes, offset: usize, step: &mut Self::Step) {
        if !Self::RUNS_ON {
            let lane = &mut lanes[if Self::LANED { offset % LANES } else { 0 }].value;
            *lane = M::combine_in_lane(*lane, step.value);
            step.value = M::identity();
        }
    }

    #[inline]
    fn flush(&self, lanes: &mut Self::Lanes, step: &mut Self::Step) {
        if Self::RUNS_ON {
            self.absorb(lanes, 0, 0, *step);
        }
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, _: Range<usize>) -> Self::Part {
        if Self::RUNS_ON { lanes[0] } else { halve(lanes, Partial::merge_in_lane) }
    }
    #[inline(always)]
    fn addend(step: &Self::Step) -> M::Addend {
        Addend::of(step.value)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, lanes: &Self::Lanes, part: &Self::Part) -> bool {
        <M::Addend as Addend<T>>::cancel(
            #[inline(always)]
            |lane| lanes[lane].value,
            part.value,
        )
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
    fn apply(&self, state: A, part: Self::Part) -> Result<A, Redo> {
        state.taking(part)
    }
    #[inline(always)]
    fn step(&self, state: A, _: usize, step: Self::Step) -> Result<A, Redo> {
        state.taking(step)
    }
}

impl<M: Monoid<T>, T: Scalar> Scan for Reduction<M, T> {
    type Value = T;
    type State = T;
    type Step = Running<M::InLanes, T>;

    const EXACT: bool = <Self as Fold>::EXACT;
    const SLOW: bool = Self::LANED;
    const CHAINS: bool = <Partial<M, T>>::COMMUTES;
    const ROUNDS_SUM: bool = Self::CANCELS;
    const RETRACES: bool = <Self as Scan>::CHAINS;

    #[inline]
    fn is_ready(&self) -> bool {
        M::suits_lanes(self.start)
    }
    #[inline]
    fn initial(&self) -> T {
        self.start
    }
    #[inline]
    fn start(&self, _: usize) -> T {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        Partial::identity()
    }
    #[inline(always)]
    fn value(state: &T) -> T {
        *state
    }
    #[inline]
    fn cross(&self, state: &mut T, step: &Self::Step) -> Result<(), Redo> {
        let Ok(next) = step.apply(*state) else { return Err(Redo) };
        *state = next;
        Ok(())
    }

    /// A running sum is always the strip's incoming value plus its own sum so far. The last one is
    /// thus the next strip's incoming value, and a sum of non-negative floats never decreases.
    #[inline(always)]
    fn read(incoming: T, since: Self::Step) -> T {
        since.apply_or_overflow(incoming)
    }

    #[inline(always)]
    fn note(step: Self::Step) -> T {
        step.value
    }
    #[inline(always)]
    fn retraced(incoming: T, note: T) -> Cursor<Self> {
        // Only a sum is read through its step. The last stage applies any other operator to the value itself.
        match Self::ROUNDS_SUM {
            true => Cursor { value: incoming, step: Partial::of(note) },
            false => Cursor { value: Self::read(incoming, Partial::of(note)), step: Partial::identity() },
        }
    }
    #[inline(always)]
    fn is_large(incoming: T) -> bool {
        <M::InLanes as Monoid<T>>::Addend::is_needed(incoming)
    }
    #[inline(always)]
    fn rederived(step: Self::Step) -> Option<Self::Step> {
        step.rederived()
    }
}

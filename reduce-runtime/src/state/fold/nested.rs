//! The folds that only an inner loop has.

use super::Fold;
use super::reduction::Reduction;
use crate::algebra::Redo;
use crate::algebra::monoid::{Monoid, Partial};
use crate::algebra::number::Scalar;
use crate::algebra::operand::Lifted;
use std::marker::PhantomData;
use std::ops::{AddAssign, Range, SubAssign};

/// A reduction whose accumulator is a step of the outer loop.
pub struct Nested<M: Monoid<T>, T> {
    start: Partial<M, T>,
    inner: Reduction<M, T>,
}

impl<M: Monoid<T>, T: Copy> Nested<M, T> {
    #[inline(always)]
    pub(super) fn new(start: Partial<M, T>) -> Self {
        Self { start, inner: Reduction::new(M::identity()) }
    }
}

impl<M: Monoid<T>, T: Scalar> Fold for Nested<M, T> {
    type State = Partial<M, T>;
    type Step = Partial<M, T>;
    type Lanes = <Reduction<M, T> as Fold>::Lanes;
    type Part = Partial<M, T>;
    type Addend = <Reduction<M, T> as Fold>::Addend;
    const EXACT: bool = <Reduction<M, T>>::EXACT;
    const LANED: bool = <Reduction<M, T>>::LANED;
    const CANCELS: bool = <Reduction<M, T>>::CANCELS;

    #[inline]
    fn start(&self) -> Self::State {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        self.inner.blank()
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        self.inner.lanes()
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, step: Self::Step) {
        self.inner.absorb(lanes, round, lane, step);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, block: Range<usize>) -> Self::Part {
        self.inner.seal(lanes, block)
    }
    #[inline(always)]
    fn addend(step: &Self::Step) -> Self::Addend {
        <Reduction<M, T>>::addend(step)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, lanes: &Self::Lanes, part: &Self::Part) -> bool {
        self.inner.has_cancelled(lanes, part)
    }
    fn resum(&self, lanes: &Self::Lanes, part: &mut Self::Part, total: Self::Addend) {
        self.inner.resum(lanes, part, total);
    }
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        left.merge(right)
    }
    #[inline]
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo> {
        Ok(state.merge(part))
    }
    #[inline(always)]
    fn step(&self, state: Self::State, _: usize, step: Self::Step) -> Result<Self::State, Redo> {
        Ok(state.merge(step))
    }
}

/// Stands for an accumulator that is not a number. It takes any update, and the inner loop runs as
/// it was written.
pub struct Declined<T>(PhantomData<fn() -> T>);

impl<T> Clone for Declined<T> {
    fn clone(&self) -> Self {
        Self::NEW
    }
}

impl<T> Lifted for Declined<T> {
    type Value = T;
}

impl<T> Declined<T> {
    pub(super) const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn include<X>(&mut self, _: X) {}
    #[inline(always)]
    pub fn include_before<X>(&mut self, _: X) {}
    #[inline(always)]
    pub fn with<X>(self, _: X) -> Self {
        self
    }
    #[inline(always)]
    pub fn before<X>(self, _: X) -> Self {
        self
    }
    #[inline(always)]
    pub fn minus<X>(self, _: X) -> Self {
        self
    }
}

impl<T, X> AddAssign<X> for Declined<T> {
    fn add_assign(&mut self, _: X) {}
}

impl<T, X> SubAssign<X> for Declined<T> {
    fn sub_assign(&mut self, _: X) {}
}

impl<T> Fold for Declined<T> {
    type State = Self;
    type Step = Self;
    type Lanes = Self;
    type Part = Self;
    super::no_addends!();
    const EXACT: bool = true;
    const DECLINES: bool = true;
    const LANED: bool = false;

    fn start(&self) -> Self {
        Self::NEW
    }
    fn blank(&self) -> Self {
        Self::NEW
    }
    fn lanes(&self) -> Self {
        Self::NEW
    }
    fn absorb(&self, _: &mut Self, _: u32, _: usize, _: Self) {}
    fn seal(&self, _: &mut Self, _: Range<usize>) -> Self {
        Self::NEW
    }
    fn merge(&self, _: Self, _: Self) -> Self {
        Self::NEW
    }
    fn apply(&self, _: Self, _: Self) -> Result<Self, Redo> {
        Err(Redo)
    }
    fn step(&self, _: Self, _: usize, _: Self) -> Result<Self, Redo> {
        Err(Redo)
    }
}

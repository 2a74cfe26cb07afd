//! `leaf *= x` and `leaf /= x`. A copy holds the product in a range of its own, which it cannot leave.

use super::update::{Operator, Update};
use crate::algebra::monoid::overflow;
use crate::algebra::number::{Arithmetic, Number};
use crate::algebra::operand::{Lifted, Operand};
use crate::algebra::ring::{Field, Overflow, Ring};
use std::ops::Div;

#[derive(Clone, Copy)]
pub struct Multiplying<O>(pub O);

/// `/`, which is asked of a type only where a loop uses it.
type Divide<T> = fn(T, T) -> T;

/// One multiplication or division, which the user's leaf gets in its own type.
pub struct Scaling<R: Ring> {
    operand: Option<R::Of>,
    divide: Option<Divide<R::Of>>,
    factor: R,
}

impl<R: Ring> Lifted for Scaling<R> {
    type Value = R::Of;
}

impl<R: Ring> Scaling<R> {
    #[inline(always)]
    pub fn times(self, operand: impl Operand<R::Of>) -> Self {
        let operand: R::Of = operand.value();
        Self { operand: Some(operand), divide: None, factor: R::lift(operand) }
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<R::Of>) -> Self
    where
        R: Field<Of: Div<Output = R::Of>>,
    {
        let operand: R::Of = operand.value();
        Self { operand: Some(operand), divide: Some(Div::div), factor: R::ONE.over(R::lift(operand)) }
    }
}

impl<O: Overflow<T> + Copy, T: Number> Update<T> for Multiplying<O> {
    type Step = Scaling<O::Ring>;
    /// `None` leaves the leaf's bits alone.
    type Held = Option<<O::Ring as Ring>::Gain>;

    const EXACT: bool = O::Ring::EXACT;
    // With overflow checks, products are kept in an `i128`.
    const DECLINES: bool = O::Ring::EXACT && O::Ring::FALLIBLE && size_of::<T>() >= size_of::<i128>();

    #[inline(always)]
    fn nothing() -> Self::Held {
        None
    }
    #[inline(always)]
    fn hold(held: &mut Self::Held, step: Self::Step) {
        <Self as Update<T>>::merge(held, Some(step.factor.gain()));
    }
    #[inline(always)]
    fn merge(held: &mut Self::Held, later: Self::Held) {
        *held = held.zip(later).map(|(held, later)| O::Ring::chain(held, later)).or(*held).or(later);
    }
    #[inline(always)]
    fn step(self, leaf: &mut T, step: Self::Step) {
        let Some(operand) = step.operand else { return };
        *leaf = match step.divide {
            Some(divide) => divide(*leaf, operand),
            None if O::Ring::EXACT && !O::Ring::FALLIBLE => {
                O::Ring::lift(*leaf).times(step.factor).rounded().unwrap_or_else(|| overflow())
            }
            None => T::Arithmetic::times(*leaf, operand),
        };
    }
    #[inline(always)]
    fn apply(self, leaf: &mut T, held: Self::Held) {
        if let Some(gain) = held {
            *leaf = O::Ring::lift(*leaf).amplify(gain).rounded().unwrap_or_else(|| overflow());
        }
    }
}

impl<O: Overflow<T> + Copy, T: Number> Operator<T> for Multiplying<O> {
    #[inline(always)]
    fn blank() -> Self::Step {
        Scaling { operand: None, divide: None, factor: O::Ring::ONE }
    }
}

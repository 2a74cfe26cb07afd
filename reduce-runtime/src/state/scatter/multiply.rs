//! `leaf *= x` and `leaf /= x`. A copy holds the product in a range of its own, which it cannot leave.

use super::update::{Operator, Update};
use crate::algebra::{Arithmetic, Field, Lifted, Number, Operand, Ring, RingOf};
use std::ops::Div;

/// `CHECKS` if the operator panics on overflow.
#[derive(Clone, Copy)]
pub struct Multiplying<const CHECKS: bool>;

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
        let operand = operand.value();
        Self { operand: Some(operand), divide: None, factor: R::lift(operand) }
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<R::Of>) -> Self
    where
        R: Field<Of: Div<Output = R::Of>>,
    {
        let operand = operand.value();
        Self { operand: Some(operand), divide: Some(Div::div), factor: R::ONE.over(R::lift(operand)) }
    }
}

impl<const CHECKS: bool, T: Number> Update<T> for Multiplying<CHECKS> {
    type Step = Scaling<RingOf<T>>;
    /// `None` leaves the leaf's bits alone.
    type Held = Option<<RingOf<T> as Ring>::Gain>;

    const EXACT: bool = <RingOf<T>>::EXACT;
    const DECLINES: bool = CHECKS && T::SCALAR_FACTS.can_overflow;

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
        *held = held.zip(later).map(|(held, later)| <RingOf<T>>::chain(held, later)).or(*held).or(later);
    }
    #[inline(always)]
    fn step(self, leaf: &mut T, step: Self::Step) {
        let Some(operand) = step.operand else { return };
        *leaf = match step.divide {
            Some(divide) => divide(*leaf, operand),
            None => T::Arithmetic::times(*leaf, operand, CHECKS),
        };
    }
    #[inline(always)]
    fn apply(self, leaf: &mut T, held: Self::Held) {
        if let Some(gain) = held {
            *leaf = <RingOf<T>>::lift(*leaf).amplify(gain).rounded().expect("every product of numbers has a value");
        }
    }
}

impl<const CHECKS: bool, T: Number> Operator<T> for Multiplying<CHECKS> {
    #[inline(always)]
    fn blank() -> Self::Step {
        Scaling { operand: None, divide: None, factor: <RingOf<T>>::ONE }
    }
}

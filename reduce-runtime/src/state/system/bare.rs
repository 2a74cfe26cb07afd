//! The offset of a row of (+, ×) by itself, for the strips whose gains are known from an earlier one.
//!
//! An optimizer makes this of a [`Row`](super::row::Row). Without one, a row passes through memory at each operation.

use super::Map;
use super::rings::Rings;
use crate::algebra::{Field, Lifted, Operand, Ring, Subtracts};

#[derive(Clone, Copy)]
pub struct Bare<R>(R);

impl<R: Ring> Lifted for Bare<R> {
    type Value = R::Of;
}

impl<R: Ring, const N: usize, const K: usize, const KEPT: u64> Map<Rings<R>, N, K, KEPT> {
    #[inline(always)]
    pub fn bare(&self, i: usize) -> Bare<R> {
        Bare(self.offsets[i])
    }

    #[inline(always)]
    pub fn set_bare(&mut self, i: usize, row: &Bare<R>) {
        self.offsets[i] = row.0;
    }
}

impl<R: Ring> Bare<R> {
    #[inline(always)]
    pub fn times(self, operand: impl Operand<R::Of>) -> Self {
        Self(self.0.times(R::lift(operand.value())))
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<R::Of>) -> Self
    where
        R: Field,
    {
        Self(self.0.over(R::lift(operand.value())))
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<R::Of>) -> Self {
        Self(self.0.plus(R::lift(operand.value())))
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<R::Of>) -> Self
    where
        R::Of: Subtracts,
    {
        Self(self.0.plus(R::lift(operand.value()).negated()))
    }

    #[inline(always)]
    pub fn negated(self) -> Self
    where
        R::Of: Subtracts,
    {
        Self(self.0.negated())
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        Self(self.0.plus(other.0))
    }

    #[inline(always)]
    pub fn reset(self, value: R::Of) -> Self {
        Self(R::lift(value))
    }
}

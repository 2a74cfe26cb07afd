//! The fold of an inner loop's accumulator that is not a number.

use super::Fold;
use crate::algebra::{Lifted, Redo};
use std::marker::PhantomData;
use std::ops::{AddAssign, Range, SubAssign};

/// It takes any update, and the inner loop runs as it was written.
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

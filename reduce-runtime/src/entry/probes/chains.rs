//! Whether a `sum` or a `product` is that of an iterator, and of a type whose operator is known.

use super::Answer;
use crate::algebra::{Associative, Scalar, op};
use crate::state::fold::declined::never_runs;
use crate::state::fold::kind::{Other, Primitive};
use crate::state::fold::terms::Term;
use crate::state::fold::unbounded::{Float, is_float};
use std::iter::Empty;
use std::marker::PhantomData;
use std::ops::Deref;

/// A chain that gives a `T` by the operator `Op`. Its methods are those of the first type through `Deref` whose bounds hold.
pub struct Total<Op, T>(DeclaredTotal<Op, T>);
pub struct DeclaredTotal<Op, T>(UnknownTotal<Op, T>);
pub struct UnknownTotal<Op, T>(PhantomData<fn(Op, T)>);

#[inline(always)]
pub fn total<Op, T>(_: Op) -> Total<Op, T> {
    Total(DeclaredTotal(UnknownTotal(PhantomData)))
}

impl<Op, T> Deref for Total<Op, T> {
    type Target = DeclaredTotal<Op, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Op, T> Deref for DeclaredTotal<Op, T> {
    type Target = UnknownTotal<Op, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Op, T: Scalar> Total<Op, T> {
    /// What makes the steps of the plain loop, unless the chain must run as it is written.
    #[inline(always)]
    pub fn steps(&self) -> Option<Primitive> {
        Some(Primitive)
    }
}

impl<Op, T: Associative<Op>> DeclaredTotal<Op, T> {
    #[inline(always)]
    pub fn steps(&self) -> Option<Other> {
        Some(Other)
    }
}

/// The steps of a type that has turned out to be a float.
pub struct Floats;

impl<T> UnknownTotal<op::Add, T> {
    #[inline(always)]
    pub fn steps(&self) -> Option<Floats> {
        is_float::<T>().then_some(Floats)
    }
}

impl<T> UnknownTotal<op::Mul, T> {
    #[inline(always)]
    pub fn steps(&self) -> Option<Floats> {
        None
    }
}

impl Floats {
    #[inline(always)]
    pub fn sum_step<T>(&self, sum: T, item: impl Term<T>, _: bool) -> T {
        if let Some(sum) = Float::of(&sum) { sum.with(item).into_inner() } else { never_runs() }
    }

    pub fn product_step<T, X>(&self, _: T, _: X, _: bool) -> T {
        never_runs()
    }
}

impl Answer<true> {
    /// The receiver of a `sum` that has turned out to be an iterator's.
    #[inline(always)]
    pub fn items<I>(&self, items: I) -> I {
        items
    }

    #[inline(always)]
    pub fn total<T>(&self, total: T) -> T {
        total
    }
}

impl Answer<false> {
    /// These give types to the expansion of what has turned out to be another method.
    pub fn items<I>(&self, _: I) -> Empty<f64> {
        never_runs()
    }

    pub fn total<T>(&self, _: f64) -> T {
        never_runs()
    }
}

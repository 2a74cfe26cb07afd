//! The user's own semirings.

use super::associative::{Associative, op};
use super::ring::{Ring, own_gain};
use std::marker::PhantomData;
use std::ops::{Add, Mul};

/// Declares that `+` and `*` on your type are those of a semiring, so that a loop may regroup
/// `acc = k * acc + x` and coupled updates of that form, as well as sums and products.
///
/// Both operators must be associative, `+` must commute, and `*` must distribute over it from either
/// side. `*` need not commute, but a loop must then have all its coefficients on one side.
///
/// ```
/// use parallel_reduce::{Semiring, parallel_reduce};
/// use std::ops::{Add, Mul};
///
/// /// The likeliest of some paths: `+` chooses, and `*` extends.
/// #[derive(Clone, Copy, PartialEq, Debug)]
/// struct Likeliest(f64);
///
/// impl Add for Likeliest {
///     type Output = Self;
///     fn add(self, other: Self) -> Self { Self(self.0.max(other.0)) }
/// }
///
/// impl Mul for Likeliest {
///     type Output = Self;
///     fn mul(self, other: Self) -> Self { Self(self.0 * other.0) }
/// }
///
/// impl Semiring for Likeliest {
///     const ZERO: Self = Self(0.0);
///     const ONE: Self = Self(1.0);
/// }
///
/// #[parallel_reduce]
/// fn envelope(levels: &[f64]) -> Likeliest {
///     let mut peak = Likeliest::ZERO;
///     for &level in levels {
///         peak = Likeliest(0.5) * peak + Likeliest(level);
///     }
///     peak
/// }
///
/// assert_eq!(envelope(&[8.0, 1.0, 1.0].repeat(1000)), Likeliest(2.0));
/// ```
#[diagnostic::on_unimplemented(
    message = "`+` and `*` on `{Self}` are not known to be those of a semiring, so this recurrence cannot be regrouped",
    label = "this accumulator has the type `{Self}`",
    note = "in generic code, add the bound `{Self}: parallel_reduce::Number`",
    note = "otherwise implement `parallel_reduce::Semiring`, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Semiring: Copy + Send + Sync + 'static + Add<Output = Self> + Mul<Output = Self> {
    /// The identity of `+`. Its product with anything is itself.
    const ZERO: Self;
    /// The identity of `*`.
    const ONE: Self;
    /// Whether every grouping gives the very same value, as with integers. If so, a loop is free to run
    /// as it was written wherever that is faster.
    const EXACT: bool = false;
}

macro_rules! associative {
    ($($op:ident $operator:tt),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Semiring> Associative<op::$op> for T {
            const EXACT: bool = <T as Semiring>::EXACT;

            #[inline(always)]
            fn combine(&mut self, right: Self) {
                *self = *self $operator right;
            }
        }
    )*};
}
associative!(Add +, Mul *);

/// Where a loop has its coefficients.
pub struct OnLeft;
pub struct OnRight;
pub struct OnBothSides;

#[diagnostic::on_unimplemented(
    message = "this recurrence multiplies its accumulator from both sides, and `*` on its type need not commute",
    note = "put every coefficient on the same side, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Side: 'static {
    const IS_LEFT: bool;
}

#[diagnostic::do_not_recommend]
impl Side for OnLeft {
    const IS_LEFT: bool = true;
}

#[diagnostic::do_not_recommend]
impl Side for OnRight {
    const IS_LEFT: bool = false;
}

/// `T`, where `a.times(b)` applies the coefficient `b` to `a`.
pub struct Sided<T, S>(T, PhantomData<fn() -> S>);

impl<T: Copy, S> Copy for Sided<T, S> {}
impl<T: Copy, S> Clone for Sided<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Semiring, S: Side> Ring for Sided<T, S> {
    type Of = T;
    const ZERO: Self = Self(T::ZERO, PhantomData);
    const ONE: Self = Self(T::ONE, PhantomData);
    const EXACT: bool = <T as Semiring>::EXACT;
    const FALLIBLE: bool = false;
    own_gain!();

    #[inline(always)]
    fn lift(value: T) -> Self {
        Self(value, PhantomData)
    }
    #[inline(always)]
    fn lower(self) -> Option<T> {
        Some(self.0)
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self::lift(self.0 + other.0)
    }
    fn negated(self) -> Self {
        unreachable!("only a ring that subtracts is negated")
    }
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self::lift(if S::IS_LEFT { other.0 * self.0 } else { self.0 * other.0 })
    }
    #[inline(always)]
    fn is_lost(self) -> bool {
        false
    }
}

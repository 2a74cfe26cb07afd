//! The types whose operators may be regrouped.

use super::cancellation::Addend;
use super::headroom::{Headroom, Interval};
use super::monoid::{Group, Partial, Sum};
use super::quarter::Quarter;
use super::ring::{Modular, Ring};
use crate::algebra::exact::{self, Accumulator};
use crate::algebra::line::{Floats, Integers, Line};
use std::num::Wrapping;

/// A primitive integer or float, a [`Wrapping`] integer or, with the feature `num-complex`, a complex float.
///
/// This is the one bound that generic code adds to the type of an accumulator. It brings no
/// operators of its own, and cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be a number, so its arithmetic cannot be regrouped",
    label = "this accumulator has the type `{Self}`",
    note = "in generic code, add the bound `{Self}: parallel_reduce::Number`",
    note = "if the elements of a slice or the values of a map `a` are only added to, add the option `sum(a)`",
    note = "for another type, accumulate its fields in variables of their own, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Number: Scalar {
    /// The operations, kept apart so that their names never clash with a user's traits.
    #[doc(hidden)]
    type Arithmetic: Arithmetic<Self>;
}

/// A number, `bool` or `char`: its comparisons and bit operators are the standard ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a primitive type, so its order and operators cannot be regrouped",
    label = "this accumulator has the type `{Self}`",
    note = "in generic code, add the bound `{Self}: parallel_reduce::Number`",
    note = "for another type, accumulate a number, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Scalar: Copy + std::fmt::Debug + Send + Sync + 'static {
    #[doc(hidden)]
    const SCALAR_FACTS: Facts<Self>;
}

pub struct Facts<T> {
    pub is_float: bool,
    /// Whether `+`, `-` and `*` panic on overflow, in a crate that checks for that.
    pub can_overflow: bool,
    /// The identity of `max`. For floats it is NaN, which `max` ignores.
    pub bottom: T,
    /// The identity of `min`.
    pub top: T,
    /// What nothing is below.
    pub least: T,
    /// What nothing is above.
    pub greatest: T,
    /// The identity of `+`, `|` and `^`. For floats it is -0.0, which leaves both zeros as they are.
    pub zero: T,
    /// Whether a value is the float -0.0.
    pub is_negative_zero: fn(T) -> bool,
}

/// Arithmetic on `T`.
pub trait Arithmetic<T> {
    /// Holds partial products.
    type Ring: Ring<Of = T>;
    /// Finds the overflow of a sum.
    type Headroom: Headroom<T>;
    /// Finds the cancellation of a sum, and keeps a running one in range.
    type Addend: Addend<T> + Quarter<T>;
    /// Holds sums that are also compared.
    type Line: Line<T>;
    /// Holds sums that must not be rounded.
    type Exact<M: Group<T>>: Accumulator<T>
    where
        T: Number;
    /// The wrapped sum.
    fn add(left: T, right: T) -> T;
    /// The wrapped difference.
    fn sub(left: T, right: T) -> T;
    /// The type's own `+`, as in a crate that `checks` for overflow or does not.
    fn plus(left: T, right: T, checks: bool) -> T;
    /// The same for `*`.
    fn times(left: T, right: T, checks: bool) -> T;
}

pub type LineOf<T> = <<T as Number>::Arithmetic as Arithmetic<T>>::Line;
pub type Near<T> = <LineOf<T> as Line<T>>::Near;
pub type Wide<T> = <LineOf<T> as Line<T>>::Wide;

/// Implements [`Arithmetic`] for every [`Number`].
pub struct Builtin;

macro_rules! scalar {
    ($t:ty, can_overflow: $can_overflow:expr, $least:expr, $greatest:expr, $zero:expr) => {
        impl Scalar for $t {
            const SCALAR_FACTS: Facts<Self> = Facts {
                is_float: false,
                can_overflow: $can_overflow,
                bottom: $least,
                top: $greatest,
                least: $least,
                greatest: $greatest,
                zero: $zero,
                is_negative_zero: |_| false,
            };
        }
    };
    (float $t:ty, $ignored:expr, $least:expr, $greatest:expr, $zero:expr, $is_negative_zero:expr) => {
        impl Scalar for $t {
            const SCALAR_FACTS: Facts<Self> = Facts {
                is_float: true,
                can_overflow: false,
                bottom: $ignored,
                top: $ignored,
                least: $least,
                greatest: $greatest,
                zero: $zero,
                is_negative_zero: $is_negative_zero,
            };
        }
    };
}

/// Implements [`Number`] for a type whose operators cannot overflow.
macro_rules! total_number {
    ($t:ty, $ring:ty, $line:ty, $exact:ty, $addend:ty) => {
        impl Number for $t {
            type Arithmetic = Builtin;
        }
        impl Arithmetic<$t> for Builtin {
            type Ring = $ring;
            type Headroom = ();
            type Addend = $addend;
            type Line = $line;
            type Exact<M: Group<$t>> = $exact;
            #[inline(always)]
            fn add(left: $t, right: $t) -> $t {
                left + right
            }
            #[inline(always)]
            fn sub(left: $t, right: $t) -> $t {
                left - right
            }
            #[inline(always)]
            fn plus(left: $t, right: $t, _: bool) -> $t {
                left + right
            }
            #[inline(always)]
            fn times(left: $t, right: $t, _: bool) -> $t {
                left * right
            }
        }
    };
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        scalar!($t, can_overflow: true, <$t>::MIN, <$t>::MAX, 0);
        scalar!(Wrapping<$t>, can_overflow: false, Wrapping(<$t>::MIN), Wrapping(<$t>::MAX), Wrapping(0));
        total_number!(Wrapping<$t>, Modular<Wrapping<$t>>, Integers, Partial<Sum, Wrapping<$t>>, ());

        impl Number for $t {
            type Arithmetic = Builtin;
        }
        impl Arithmetic<$t> for Builtin {
            type Ring = Modular<$t>;
            type Headroom = Interval<$t>;
            type Addend = ();
            type Line = Integers;
            type Exact<M: Group<$t>> = Partial<M, $t>;
            #[inline(always)]
            fn add(left: $t, right: $t) -> $t {
                left.wrapping_add(right)
            }
            #[inline(always)]
            fn sub(left: $t, right: $t) -> $t {
                left.wrapping_sub(right)
            }
            #[inline(always)]
            fn plus(left: $t, right: $t, checks: bool) -> $t {
                if checks { left.strict_add(right) } else { left.wrapping_add(right) }
            }
            #[inline(always)]
            fn times(left: $t, right: $t, checks: bool) -> $t {
                if checks { left.strict_mul(right) } else { left.wrapping_mul(right) }
            }
            }
    )*};
}

macro_rules! floats {
    ($($t:ty)*) => {$(
        scalar!(float $t, <$t>::NAN, <$t>::NEG_INFINITY, <$t>::INFINITY, -0.0, |x| x.to_bits() == <$t>::to_bits(-0.0));
        total_number!($t, super::ring::Real<$t>, Floats, exact::Wide, $t);
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
floats!(f32 f64);
scalar!(bool, can_overflow: false, false, true, false);
scalar!(char, can_overflow: false, char::MIN, char::MAX, '\0');

#[inline(always)]
#[expect(clippy::eq_op, reason = "only NaN is unordered with itself")]
pub fn is_nan<T: Copy + PartialEq>(value: T) -> bool {
    value != value
}

#[cfg(feature = "num-complex")]
mod complex {
    use super::{Arithmetic, Builtin, Facts, Group, Number, Scalar};
    use crate::algebra::complex::Planar;
    use num_complex::Complex;

    // Complex numbers have no order, so only their zero is ever used.
    macro_rules! complex {
        ($($t:ty)*) => {$(
            scalar!(float Complex<$t>, Complex::ZERO, Complex::ZERO, Complex::ZERO, Complex::new(-0.0, -0.0), |_| false);
            total_number!(Complex<$t>, Planar<$t>, super::Floats, [crate::algebra::exact::Wide; 2], Complex<$t>);
        )*};
    }
    complex!(f32 f64);
}

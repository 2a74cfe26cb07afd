//! The types whose operators may be regrouped.

use super::monoid::{Partial, Sum};
use super::ring::{Modular, Ring, Unbounded};
use crate::exact::{self, Accumulator};
use crate::system::line::{Floats, Integers, Line};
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
    /// Holds partial products of `*`.
    type Plain: Ring<Of = T>;
    /// Holds partial products of `wrapping_mul`.
    type Wrapping: Ring<Of = T>;
    /// Holds sums that are also compared.
    type Line: Line<T>;
    /// Holds sums that must not be rounded.
    type Exact: Accumulator<T>;
    /// The wrapped sum, and how it wrapped: 1 past the top, -1 past the bottom.
    fn add(left: T, right: T) -> (T, i8);
    /// As `add`.
    fn sub(left: T, right: T) -> (T, i8);
    /// The type's own `+`, which may panic.
    fn plus(left: T, right: T) -> T;
    /// The type's own `*`, which may panic.
    fn times(left: T, right: T) -> T;
}

pub type LineOf<T> = <<T as Number>::Arithmetic as Arithmetic<T>>::Line;
pub type Near<T> = <LineOf<T> as Line<T>>::Near;
pub type Wide<T> = <LineOf<T> as Line<T>>::Wide;

/// Implements [`Arithmetic`] for every [`Number`].
pub struct Builtin;

macro_rules! scalar {
    ($t:ty, $is_float:expr, $bottom:expr, $top:expr, $zero:expr) => {
        scalar!($t, $is_float, $bottom, $top, $zero, $bottom, $top, |_| false);
    };
    ($t:ty, $is_float:expr, $bottom:expr, $top:expr, $zero:expr, $least:expr, $greatest:expr, $is_negative_zero:expr) => {
        impl Scalar for $t {
            const SCALAR_FACTS: Facts<Self> = Facts {
                is_float: $is_float,
                bottom: $bottom,
                top: $top,
                least: $least,
                greatest: $greatest,
                zero: $zero,
                is_negative_zero: $is_negative_zero,
            };
        }
    };
}

macro_rules! own_operators {
    ($t:ty) => {
        #[inline(always)]
        fn plus(left: $t, right: $t) -> $t {
            left + right
        }
        #[inline(always)]
        fn times(left: $t, right: $t) -> $t {
            left * right
        }
    };
}

/// Implements [`Number`] for a type whose `+` and `-` cannot overflow.
macro_rules! total_number {
    ($t:ty, $ring:ty, $line:ty, $exact:ty) => {
        impl Number for $t {
            type Arithmetic = Builtin;
        }
        impl Arithmetic<$t> for Builtin {
            type Plain = $ring;
            type Wrapping = $ring;
            type Line = $line;
            type Exact = $exact;
            own_operators!($t);
            #[inline(always)]
            fn add(left: $t, right: $t) -> ($t, i8) {
                (left + right, 0)
            }
            #[inline(always)]
            fn sub(left: $t, right: $t) -> ($t, i8) {
                (left - right, 0)
            }
        }
    };
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        scalar!($t, false, <$t>::MIN, <$t>::MAX, 0);
        scalar!(Wrapping<$t>, false, Wrapping(<$t>::MIN), Wrapping(<$t>::MAX), Wrapping(0));
        total_number!(Wrapping<$t>, Modular<Wrapping<$t>>, Integers, Partial<Sum, Wrapping<$t>>);

        impl Number for $t {
            type Arithmetic = Builtin;
        }
        impl Arithmetic<$t> for Builtin {
            type Plain = Unbounded<$t>;
            type Wrapping = Modular<$t>;
            type Line = Integers;
            type Exact = Partial<Sum, $t>;
            own_operators!($t);
            #[inline(always)]
            fn add(left: $t, right: $t) -> ($t, i8) {
                let sum: $t = left.wrapping_add(right);
                (sum, i8::from(right > 0 && sum < left) - i8::from(right <= 0 && sum > left))
            }
            #[inline(always)]
            fn sub(left: $t, right: $t) -> ($t, i8) {
                let rest: $t = left.wrapping_sub(right);
                (rest, i8::from(right <= 0 && rest < left) - i8::from(right > 0 && rest > left))
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
scalar!(f32, true, f32::NAN, f32::NAN, -0.0, f32::NEG_INFINITY, f32::INFINITY, |x: f32| x.to_bits() == 1 << 31);
scalar!(f64, true, f64::NAN, f64::NAN, -0.0, f64::NEG_INFINITY, f64::INFINITY, |x: f64| x.to_bits() == 1 << 63);
total_number!(f32, super::ring::Real<f32>, Floats, exact::Wide);
total_number!(f64, super::ring::Real<f64>, Floats, exact::Wide);
scalar!(bool, false, false, true, false);
scalar!(char, false, char::MIN, char::MAX, '\0');

#[inline(always)]
#[expect(clippy::eq_op, reason = "only NaN is unordered with itself")]
pub fn is_nan<T: PartialEq>(value: T) -> bool {
    value != value
}

#[cfg(feature = "num-complex")]
mod complex {
    use super::{Arithmetic, Builtin, Facts, Number, Scalar};
    use crate::algebra::complex::Planar;
    use num_complex::Complex;

    // Complex numbers have no order, so only their zero is ever used.
    macro_rules! complex {
        ($($t:ty)*) => {$(
            scalar!(Complex<$t>, true, Complex::new(0.0, 0.0), Complex::new(0.0, 0.0), Complex::new(-0.0, -0.0));
            total_number!(Complex<$t>, Planar<$t>, super::Floats, [crate::exact::Wide; 2]);
        )*};
    }
    complex!(f32 f64);
}

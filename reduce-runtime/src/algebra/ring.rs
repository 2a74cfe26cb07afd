//! The rings in which products and recurrences are lifted.

use super::number::{Arithmetic, Number};
use super::scaled::Scaled;
use crate::lean::pick;
use std::marker::PhantomData;

/// Arithmetic that stands in for that of the user's type `Of` and never panics.
pub trait Ring: Copy + Send + Sync + 'static {
    type Of: Copy + Send + Sync;
    /// A product of any number of elements.
    type Gain: Copy + Send;
    const ZERO: Self;
    const ONE: Self;
    /// Whether every grouping gives the same answer.
    const EXACT: bool;
    /// Whether a result can be lost on the way.
    const FALLIBLE: bool;
    /// Whether it is made of floats, whose magnitudes are watched.
    const ROUNDS: bool = !Self::EXACT && Self::FALLIBLE;
    /// The distance from one to the next value of the user's type, if that is a float.
    const EPSILON: f64 = 0.0;

    fn lift(value: Self::Of) -> Self;
    /// The user's value, unless it was lost or does not fit.
    fn lower(self) -> Option<Self::Of>;
    /// As `lower`, where an infinity or a NaN is a result like any other.
    #[inline(always)]
    fn rounded(self) -> Option<Self::Of> {
        self.lower()
    }
    fn plus(self, other: Self) -> Self;
    fn negated(self) -> Self;
    fn times(self, other: Self) -> Self;
    fn is_lost(self) -> bool;
    /// The magnitude of an element that was rounded. Exact rings have no use for it.
    #[inline(always)]
    fn size(self) -> f64 {
        1.0
    }

    /// The magnitude of `self - other`.
    #[inline(always)]
    fn distance(self, other: Self) -> f64 {
        self.plus(other.negated()).size()
    }
    /// The bits of an element that was rounded, as an `f64`.
    #[inline(always)]
    fn bits(self) -> u64 {
        0
    }

    fn gain(self) -> Self::Gain;
    fn chain(left: Self::Gain, right: Self::Gain) -> Self::Gain;
    fn amplify(self, gain: Self::Gain) -> Self;
    fn is_lost_gain(gain: Self::Gain) -> bool;
    /// The magnitude of an element of magnitude `size`, once amplified.
    #[inline(always)]
    fn amplify_size(size: f64, _: Self::Gain) -> f64 {
        size
    }
}

#[diagnostic::on_unimplemented(
    message = "this recurrence subtracts, and a `Semiring` has only `+` and `*`",
    note = "negate the coefficient or the operand instead, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Subtracts {}

#[diagnostic::do_not_recommend]
impl<T: Number> Subtracts for T {}

/// A ring that can also divide.
#[diagnostic::on_unimplemented(
    message = "this accumulator cannot be reduced in parallel: it is an integer, and its update divides it",
    note = "integer division rounds at every step, so regrouping the steps changes the result",
    note = "use a float, which makes this a linear recurrence, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Field: Ring {
    fn over(self, divisor: Self) -> Self;
}

/// The ring that holds the partial products of a number. Integers wrap there, so a loop that must find their overflow runs
/// its own arithmetic.
pub type RingOf<T> = <<T as Number>::Arithmetic as Arithmetic<T>>::Ring;

/// Some operator is `+`, `-` or `*`.
#[derive(Clone, Copy)]
pub struct Plain;
/// Every operator is a `wrapping_` method, which only a number is known to have.
#[derive(Clone, Copy)]
pub struct Wrapping;

/// The `Gain` of a ring whose own elements serve.
macro_rules! own_gain {
    () => {
        type Gain = Self;
        #[inline(always)]
        fn gain(self) -> Self {
            self
        }
        #[inline(always)]
        fn chain(left: Self, right: Self) -> Self {
            left.times(right)
        }
        #[inline(always)]
        fn amplify(self, gain: Self) -> Self {
            self.times(gain)
        }
        #[inline(always)]
        fn is_lost_gain(gain: Self) -> bool {
            gain.is_lost()
        }
    };
}

pub(super) use own_gain;

/// Integers modulo 2^BITS.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Modular<T>(T);

macro_rules! modular {
    ($of:ty, $wrap:expr, $unwrap:expr) => {
        impl Ring for Modular<$of> {
            type Of = $of;
            const ZERO: Self = Self($wrap(0));
            const ONE: Self = Self($wrap(1));
            const EXACT: bool = true;
            const FALLIBLE: bool = false;
            own_gain!();
            #[inline(always)]
            fn lift(value: $of) -> Self {
                Self(value)
            }
            #[inline(always)]
            fn lower(self) -> Option<$of> {
                Some(self.0)
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self($wrap($unwrap(self.0).wrapping_add($unwrap(other.0))))
            }
            #[inline(always)]
            fn negated(self) -> Self {
                Self($wrap($unwrap(self.0).wrapping_neg()))
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self($wrap($unwrap(self.0).wrapping_mul($unwrap(other.0))))
            }
            #[inline(always)]
            fn is_lost(self) -> bool {
                false
            }
        }
    };
}

macro_rules! modular_rings {
    ($($t:ty)*) => {$(
        modular!($t, std::convert::identity::<$t>, std::convert::identity::<$t>);
        modular!(std::num::Wrapping<$t>, std::num::Wrapping::<$t>, inner::<$t>);
    )*};
}
modular_rings!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[inline(always)]
fn inner<T>(wrapping: std::num::Wrapping<T>) -> T {
    wrapping.0
}

/// Floats, held as `f64`. Powers of a coefficient repeat one rounding error many times, which `f32`
/// has too few digits to absorb.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Real<T>(f64, PhantomData<T>);

macro_rules! reals {
    ($($t:ty)*) => {$(
        impl Ring for Real<$t> {
            type Of = $t;
            type Gain = Scaled;
            const ZERO: Self = Self(-0.0, PhantomData);
            const ONE: Self = Self(1.0, PhantomData);
            const EXACT: bool = false;
            const FALLIBLE: bool = true;
            const EPSILON: f64 = <$t>::EPSILON as f64;
            #[inline(always)]
            fn lift(value: $t) -> Self {
                Self(value as f64, PhantomData)
            }
            #[inline(always)]
            fn lower(self) -> Option<$t> {
                let value = self.0 as $t;
                if value.is_finite() { Some(value) } else { None }
            }
            #[inline(always)]
            fn rounded(self) -> Option<$t> {
                Some(self.0 as $t)
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self(self.0 + other.0, PhantomData)
            }
            #[inline(always)]
            fn negated(self) -> Self {
                Self(-self.0, PhantomData)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self(self.0 * other.0, PhantomData)
            }
            #[inline(always)]
            fn is_lost(self) -> bool {
                !self.0.is_finite()
            }
            #[inline(always)]
            fn size(self) -> f64 {
                self.0.abs()
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                self.0.to_bits()
            }
            #[inline(always)]
            fn gain(self) -> Scaled {
                Scaled::new(self.0)
            }
            #[inline(always)]
            fn chain(left: Scaled, right: Scaled) -> Scaled {
                left.times(right)
            }
            #[inline(always)]
            fn amplify(self, gain: Scaled) -> Self {
                Self(gain.scale(self.0), PhantomData)
            }
            #[inline(always)]
            fn is_lost_gain(gain: Scaled) -> bool {
                !gain.is_finite()
            }
            #[inline(always)]
            fn amplify_size(size: f64, gain: Scaled) -> f64 {
                gain.scale(size).abs()
            }
        }

        impl Field for Real<$t> {
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                Self(self.0 / divisor.0, PhantomData)
            }
        }
    )*};
}
reals!(f32 f64);

/// The larger of two magnitudes, in one instruction. A NaN on the right is ignored.
#[inline(always)]
pub fn larger(left: f64, right: f64) -> f64 {
    pick(right > left, right, left)
}

/// The smaller of two magnitudes, as [`larger`].
#[inline(always)]
pub fn smaller(left: f64, right: f64) -> f64 {
    pick(right < left, right, left)
}

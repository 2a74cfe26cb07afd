//! Numbers as points on a line that has ends at infinity, for updates that add and compare.

use super::gauge::{Coarse, Gauge, Sizes};
use crate::lean::pick;
use std::num::Wrapping;

pub trait Point: Copy + PartialOrd + Send + Sync + 'static {
    const ZERO: Self;
    /// Stands for infinity. It is still beyond every value once a strip's operands are added to it.
    const FAR: Self;
    const FAR_BELOW: Self;
    /// No operand, and no sum of a strip's operands, reaches this.
    const HORIZON: Self;

    /// Never panics.
    fn plus(self, other: Self) -> Self;
    fn negated(self) -> Self;
    /// Negative for the least integer.
    fn size(self) -> Self;

    /// At least the larger of two sizes. It keeps a NaN.
    fn covering(self, other: Self) -> Self;

    #[inline(always)]
    fn higher(self, other: Self) -> Self {
        pick(other > self, other, self)
    }
    #[inline(always)]
    fn lower(self, other: Self) -> Self {
        pick(other < self, other, self)
    }
}

macro_rules! points {
    ($($t:ty)*) => {$(
        impl Point for $t {
            const ZERO: Self = 0;
            const FAR: Self = 1 << (Self::BITS - 2);
            const FAR_BELOW: Self = -Self::FAR;
            const HORIZON: Self = if Self::BITS == 64 { Self::FAR / 4 } else { Self::FAR >> 20 };

            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn negated(self) -> Self { self.wrapping_neg() }
            #[inline(always)]
            fn size(self) -> Self { self.wrapping_abs() }

            #[inline(always)]
            fn covering(self, other: Self) -> Self { self | other }
        }
    )*};
}
points!(i64 i128);

impl Point for f64 {
    const ZERO: Self = 0.0;
    const FAR: Self = f64::INFINITY;
    const FAR_BELOW: Self = f64::NEG_INFINITY;
    const HORIZON: Self = f64::INFINITY;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }
    #[inline(always)]
    fn negated(self) -> Self {
        -self
    }
    #[inline(always)]
    fn size(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn covering(self, other: Self) -> Self {
        self + other
    }
}

/// How a `T` lies on the line.
pub trait Line<T>: 'static {
    /// Fast, and enough for most operands.
    type Near: Point + Into<Self::Wide>;
    /// Enough for every value of up to 64 bits.
    type Wide: Point;
    /// For `Near` operands.
    type Gauge: Gauge<Self::Near>;

    /// The least and the greatest `T`.
    const ENDS: [T; 2];

    /// Past the horizon if it does not fit, and never the least integer of `Wide`.
    fn near(value: T) -> Self::Near;
    /// As `near`.
    fn wide(value: T) -> Self::Wide;
    fn back(point: Self::Wide) -> Option<T>;
}

pub struct Integers;
pub struct Floats;

macro_rules! integers {
    (@ $gauge:ty, $of:ty, $t:ty, $wrap:expr, $unwrap:expr) => {
        impl Line<$of> for Integers {
            type Near = i64;
            type Wide = i128; type Gauge = $gauge;

            const ENDS: [$of; 2] = [$wrap(<$t>::MIN), $wrap(<$t>::MAX)];

            #[inline(always)]
            fn near(value: $of) -> i64 { i64::try_from($unwrap(value)).unwrap_or(i64::MAX) }
            #[inline(always)]
            fn wide(value: $of) -> i128 { i128::try_from($unwrap(value)).unwrap_or(i128::MAX).clamp(-i128::FAR, i128::FAR) }
            #[inline(always)]
            fn back(point: i128) -> Option<$of> { <$t>::try_from(point).ok().filter(|_| point.size() < i128::HORIZON).map($wrap) }
        }
    };
    ($gauge:ty: $($t:ty)*) => {$( integers!(@ $gauge, $t, $t, std::convert::identity::<$t>, std::convert::identity::<$t>);
        integers!(@ $gauge, Wrapping<$t>, $t, Wrapping, |value: Wrapping<$t>| value.0);
    )*};
}
integers!(Sizes<i64>: u8 u16 u32 i8 i16 i32);
integers!(Coarse: u64 u128 usize i64 i128 isize);

macro_rules! floats {
    ($($t:ty: $ends:expr, $to:expr, $from:expr;)*) => {$(
        impl Line<$t> for Floats {
            type Near = f64;
            type Wide = f64; type Gauge = Sizes<f64>;

            const ENDS: [$t; 2] = $ends;

            #[inline(always)]
            fn near(value: $t) -> f64 { $to(value) }
            #[inline(always)]
            fn wide(value: $t) -> f64 { $to(value) }
            #[inline(always)]
            fn back(point: f64) -> Option<$t> { if point.is_nan() { None } else { $from(point) } }
        }
    )*};
}
floats! {
    f32: [f32::NEG_INFINITY, f32::INFINITY], f64::from, |point: f64| Some(point as f32);
    f64: [f64::NEG_INFINITY, f64::INFINITY], f64::from, Some;
}
// These have no order, so no loop compares them.
#[cfg(feature = "num-complex")]
floats! {
    num_complex::Complex32: [num_complex::Complex32::ZERO; 2], |_| f64::NAN, |_| None;
    num_complex::Complex64: [num_complex::Complex64::ZERO; 2], |_| f64::NAN, |_| None;
}

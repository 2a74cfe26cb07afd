//! Finds a block whose lanes have cancelled.
//!
//! In `1e6, -1e6, 1e6, …` neighbours cancel at once in the plain loop. In lanes, the terms of each sign pile up apart,
//! and rounding there may swamp what is left once the lanes meet.

use super::halve;
use crate::lean::counted;
use crate::order::{LANES, SEVERE};

/// Terms that can be summed in order. A list of accumulators has a list of them.
pub trait InOrder: Copy + Send + Sync + 'static {
    const ZERO: Self;

    fn then(self, later: Self) -> Self;
}

impl InOrder for () {
    const ZERO: Self = ();

    #[inline(always)]
    fn then(self, (): ()) {}
}

impl<A: InOrder, B: InOrder> InOrder for (A, B) {
    const ZERO: Self = (A::ZERO, B::ZERO);

    #[inline(always)]
    fn then(self, later: Self) -> Self {
        (self.0.then(later.0), self.1.then(later.1))
    }
}

/// What is kept of a term of a `T`, in case its block has to be summed in order.
pub trait Addend<T>: InOrder {
    fn of(term: T) -> Self;
    /// `sum`, with this term added.
    fn onto(self, sum: T) -> T;
    /// Whether the lanes, which add up to `sum`, have cancelled so far that few of its digits may be right.
    fn cancel(lane: impl Fn(usize) -> T, sum: T) -> bool;
}

/// Nothing is kept where nothing is rounded.
impl<T> Addend<T> for () {
    #[inline(always)]
    fn of(_: T) {}
    #[inline(always)]
    fn onto(self, sum: T) -> T {
        sum
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn cancel(_: impl Fn(usize) -> T, _: T) -> bool {
        false
    }
}

macro_rules! addends {
    ($t:ty, $zero:expr, |$lane:ident, $sum:ident| $cancel:expr) => {
        impl InOrder for $t {
            const ZERO: Self = $zero;

            #[inline(always)]
            fn then(self, later: Self) -> Self {
                self + later
            }
        }

        impl Addend<$t> for $t {
            #[inline(always)]
            fn of(term: $t) -> $t {
                term
            }
            #[inline(always)]
            fn onto(self, sum: $t) -> $t {
                sum + self
            }
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn cancel($lane: impl Fn(usize) -> $t, $sum: $t) -> bool {
                $cancel
            }
        }
    };
}

macro_rules! floats {
    ($($t:ty)*) => {$(
        addends!($t, -0.0, |lane, sum| {
            let mut sizes = [0.0; LANES];
            counted!(for number in 0..LANES {
                sizes[number] = lane(number).abs();
            });
            let total = halve(&sizes, |left, right| left + right);
            // Lanes that are not finite may have overflowed where the plain sum does not.
            !(total <= sum.abs() * <$t>::from(SEVERE) && total.is_finite())
        });
        #[cfg(feature = "num-complex")]
        addends!(num_complex::Complex<$t>, num_complex::Complex::new(-0.0, -0.0), |lane, sum| {
            <$t>::cancel(|number| lane(number).re, sum.re) || <$t>::cancel(|number| lane(number).im, sum.im)
        });
    )*};
}
floats!(f32 f64);

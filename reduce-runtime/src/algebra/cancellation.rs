//! Finds a block whose lanes have cancelled.
//!
//! In `1e6, -1e6, 1e6, …` neighbours cancel at once in the plain loop. In lanes, the terms of each sign pile up apart,
//! and rounding there may swamp what is left once the lanes meet.

use super::{LANES, halve};

/// A block is summed in order if its lanes' magnitudes add up to more than this many times its sum. Part of the
/// documented order of arithmetic.
pub const SEVERE: f32 = 65_536.0;

/// What is kept of a term of a `T`, in case its block has to be summed in order.
pub trait Addend<T>: Copy + Send + Sync + 'static {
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
    #[inline(always)]
    fn cancel(_: impl Fn(usize) -> T, _: T) -> bool {
        false
    }
}

macro_rules! addends {
    ($t:ty, |$lane:ident, $sum:ident| $cancel:expr) => {
        impl Addend<$t> for $t {
            #[inline(always)]
            fn of(term: $t) -> $t {
                term
            }
            #[inline(always)]
            fn onto(self, sum: $t) -> $t {
                sum + self
            }
            #[inline(always)]
            fn cancel($lane: impl Fn(usize) -> $t, $sum: $t) -> bool {
                $cancel
            }
        }
    };
}

macro_rules! floats {
    ($($t:ty)*) => {$(
        addends!($t, |lane, sum| {
            // Nearly always no lane is near its share of the limit, which vectors see at once.
            let limit = sum.abs() * <$t>::from(SEVERE);
            let share = limit / (2 * LANES) as $t;
            let mut is_modest = limit.is_finite();
            for number in 0..LANES {
                is_modest &= lane(number).abs() <= share;
            }
            if is_modest {
                return false;
            }
            std::hint::cold_path();
            let sizes: [$t; LANES] = std::array::from_fn(|number| lane(number).abs());
            let total = halve(&sizes, |left, right| left + right);
            // Lanes that are not finite may have overflowed where the plain sum does not.
            !(total <= limit && total.is_finite())
        });
        #[cfg(feature = "num-complex")]
        addends!(num_complex::Complex<$t>, |lane, sum| {
            <$t>::cancel(|number| lane(number).re, sum.re) || <$t>::cancel(|number| lane(number).im, sum.im)
        });
    )*};
}
floats!(f32 f64);

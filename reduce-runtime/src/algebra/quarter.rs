//! Keeps a running sum of floats finite wherever the plain loop's is.
//!
//! A running sum is its strip's incoming value plus the strip's own sum. The second is the difference of two running values, so it
//! may be twice the largest float while both are finite. A quarter of it is in range, and has the same digits.

use super::number::Scalar;

/// A quarter of a sum of `T`s, or `()` where none is kept.
pub trait Quarter<T>: Copy + Send + Sync + 'static {
    const NOTHING: Self;

    fn adding(self, term: T) -> Self;

    fn subtracting(self, term: T) -> Self;

    /// Whether `start` is so large that it may bring a sum that has overflowed back into range.
    fn is_needed(start: T) -> bool;

    /// Whether a `sum` is finite, so that its quarter follows from it.
    fn is_implied(sum: T) -> bool;

    /// `start` plus the whole sum.
    fn restored(self, start: T) -> T;
}

impl<T> Quarter<T> for () {
    const NOTHING: Self = ();

    #[inline(always)]
    fn adding(self, _: T) {}
    #[inline(always)]
    fn subtracting(self, _: T) {}
    #[inline(always)]
    fn is_needed(_: T) -> bool {
        false
    }
    #[inline(always)]
    fn is_implied(_: T) -> bool {
        true
    }
    #[inline(always)]
    fn restored(self, start: T) -> T {
        start
    }
}

macro_rules! quarters {
    ($t:ty, |$start:ident| $is_needed:expr) => {
        impl Quarter<$t> for $t {
            const NOTHING: Self = <$t>::SCALAR_FACTS.zero;

            #[inline(always)]
            fn adding(self, term: $t) -> $t {
                self + term * 0.25
            }
            #[inline(always)]
            fn subtracting(self, term: $t) -> $t {
                self - term * 0.25
            }
            #[inline(always)]
            fn is_needed($start: $t) -> bool {
                $is_needed
            }
            #[inline(always)]
            fn is_implied(sum: $t) -> bool {
                sum.is_finite()
            }
            // As a call, it cannot be turned into a selection, for which each strip would wait.
            #[cold]
            #[inline(never)]
            fn restored(self, start: $t) -> $t {
                (start * 0.25 + self) * 4.0
            }
        }
    };
}

macro_rules! floats {
    ($($t:ty)*) => {$(
        // Anything smaller is lost in the rounding of the largest float. Unoptimized, `abs` would be a call.
        quarters!($t, |start| (if cfg!(debug_assertions) { if start < 0.0 { -start } else { start } } else { start.abs() })
            > const { <$t>::MAX * <$t>::EPSILON });
        #[cfg(feature = "num-complex")]
        quarters!(num_complex::Complex<$t>, |start| <$t>::is_needed(start.re) || <$t>::is_needed(start.im));
    )*};
}
floats!(f32 f64);

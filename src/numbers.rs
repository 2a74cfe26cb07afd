//! Ready-made reductions of numbers.

use crate::error::{Error, check_len};
use crate::reduce::in_tree;
use crate::{DEFAULT_BLOCK, Number};
use reduce_macros::library_loops;
use reduce_runtime::primitives::Exact;
use std::iter::Sum;
use std::ops::Mul;

mod sealed {
    pub trait Sealed: Into<f64> {
        fn parallel_reduce_rounded(value: f64) -> Self;
    }
}

/// `f32` or `f64`. This cannot be implemented outside this crate.
pub trait Float: Number + sealed::Sealed {}

macro_rules! floats {
    ($($t:ty)*) => {$(
        impl Float for $t {}
        impl sealed::Sealed for $t {
            fn parallel_reduce_rounded(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
floats!(f32 f64);

/// The sum of the items, with the bits of an annotated `s += x`.
///
/// ```
/// assert_eq!(parallel_reduce::sum(&[1.5, 2.0, 4.0]), 7.5);
/// ```
///
/// # Panics
/// With `overflow-checks`, if a sum of integers overflows.
#[library_loops]
#[inline]
#[must_use]
pub fn sum<T: Number + Sum>(items: &[T]) -> T {
    items.iter().copied().sum()
}

/// The sum of the products at each index, with the bits of an annotated `s += a * b`.
///
/// ```
/// assert_eq!(parallel_reduce::dot(&[1, 2, 3], &[4, 5, 6])?, 32);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[library_loops]
#[inline]
pub fn dot<T: Number + Sum + Mul<Output = T>>(left: &[T], right: &[T]) -> Result<T, Error> {
    check_len("right", right.len(), left.len())?;
    let total: T = left.iter().zip(right).map(|(&a, &b): (&T, &T)| a * b).sum();
    Ok(total)
}

/// The true sum of the items, rounded once to the nearest float, with ties to even. Their order has no effect.
///
/// It is infinite only if the true sum is too large or an item is infinite, and NaN if an item is or if both
/// infinities occur.
///
/// ```
/// assert_eq!(parallel_reduce::exact_sum(&[1e100, 1.0, -1e100]), 1.0);
/// ```
#[must_use]
pub fn exact_sum<T: Float>(items: &[T]) -> T {
    let block = |number: usize| items.chunks(DEFAULT_BLOCK).nth(number).map(Exact::<T>::of);
    in_tree(items.len().div_ceil(DEFAULT_BLOCK), block, &Exact::merged).unwrap_or_else(Exact::zero).value()
}

/// The true sum of the true products, rounded once, as [`exact_sum`] does.
///
/// ```
/// let x = 1.0 + f64::EPSILON;
/// assert_eq!(parallel_reduce::exact_dot(&[x, 1.0], &[x, -(x * x)])?, f64::EPSILON * f64::EPSILON);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[library_loops(exact)]
pub fn exact_dot<T: Float>(left: &[T], right: &[T]) -> Result<T, Error> {
    check_len("right", right.len(), left.len())?;
    let mut total: T = T::parallel_reduce_rounded(-0.0);
    // The option replaces this call, so `T` need not have the method.
    for (&a, &b) in left.iter().zip(right) {
        total = a.mul_add(b, total);
    }
    Ok(total)
}

/// The first item that is not NaN, and its index.
#[inline(always)]
fn first_ordered<T: Number + PartialOrd>(items: &[T]) -> Option<(usize, T)> {
    items.iter().copied().enumerate().find(|(_, x): &(usize, T)| x.partial_cmp(x).is_some())
}

macro_rules! extremes {
    ($($name:ident, $arg:ident, $beats:tt, $word:literal, $value:literal, $index:literal;)*) => {$(
        #[doc = concat!("The ", $word, " item. NaNs are passed over, so this is `None` if there is nothing else.")]
        ///
        /// ```
        #[doc = concat!("assert_eq!(parallel_reduce::", stringify!($name), "(&[f64::NAN, 1.0, 3.0, 1.0, 3.0]), Some(", $value, "));")]
        /// ```
        #[library_loops]
        #[inline]
        #[must_use]
        pub fn $name<T: Number + PartialOrd>(items: &[T]) -> Option<T> {
            let (_, mut best): (usize, T) = first_ordered(items)?;
            for &x in items {
                if x $beats best {
                    best = x;
                }
            }
            Some(best)
        }

        #[doc = concat!("The index of the first item that equals [`", stringify!($name), "`].")]
        ///
        /// ```
        #[doc = concat!("assert_eq!(parallel_reduce::", stringify!($arg), "(&[f64::NAN, 1.0, 3.0, 1.0, 3.0]), Some(", $index, "));")]
        /// ```
        #[library_loops]
        #[inline]
        #[must_use]
        pub fn $arg<T: Number + PartialOrd>(items: &[T]) -> Option<usize> {
            let (mut at, mut best): (usize, T) = first_ordered(items)?;
            for (i, &x) in items.iter().enumerate() {
                if x $beats best {
                    (at, best) = (i, x);
                }
            }
            Some(at)
        }
    )*};
}
extremes! {
    min, argmin, <, "least", "1.0", "1";
    max, argmax, >, "greatest", "3.0", "2";
}

/// The sum of the items times `scale`, in `f64`.
#[library_loops]
#[inline(always)]
fn scaled_sum<T: Float>(items: &[T], scale: f64) -> f64 {
    items.iter().map(|&x: &T| x.into() * scale).sum()
}

#[inline]
fn wide_mean<T: Float>(items: &[T]) -> f64 {
    /// Exact, and small enough that no slice can overflow.
    const SCALE: f64 = 1.0 / (1u128 << 64) as f64;
    // Equal items are their own mean, which their rounded sum may miss. Others differ from the first at once.
    let bits = |&x: &T| f64::to_bits(x.into());
    if let [first, .., last] = items
        && bits(first) == bits(last)
        && items.iter().all(|x| bits(x) == bits(first))
    {
        return (*first).into();
    }
    match scaled_sum(items, 1.0) / items.len() as f64 {
        mean if mean.is_finite() => mean,
        _ => scaled_sum(items, SCALE) / items.len() as f64 / SCALE,
    }
}

/// The sum of the squared deviations, each times `scale`. The sum of the deviations corrects the error of `mean`.
#[library_loops]
#[inline(always)]
fn scaled_squares<T: Float>(items: &[T], mean: f64, scale: f64) -> f64 {
    let (mut deviations, mut squares): (f64, f64) = (0.0, 0.0);
    for &x in items {
        let deviation: f64 = x.into() * scale - mean * scale;
        deviations += deviation;
        squares += deviation * deviation;
    }
    squares - (deviations / items.len() as f64 * deviations).min(squares)
}

#[inline]
fn spread<T: Float>(items: &[T], divisor: usize) -> T {
    /// 2^-600, which keeps any squares in range.
    const SCALE: f64 = f64::from_bits((1023 - 600) << 52);
    let mean: f64 = wide_mean(items);
    T::parallel_reduce_rounded(match scaled_squares(items, mean, 1.0) {
        squares if squares.is_finite() || !mean.is_finite() => squares / divisor as f64,
        _ => scaled_squares(items, mean, SCALE) / divisor as f64 / SCALE / SCALE,
    })
}

/// The mean of the items, or `None` if there are none. It is computed in `f64`, and does not overflow.
///
/// ```
/// assert_eq!(parallel_reduce::mean(&[f64::MAX, f64::MAX]), Some(f64::MAX));
/// ```
#[inline]
#[must_use]
pub fn mean<T: Float>(items: &[T]) -> Option<T> {
    (!items.is_empty()).then(|| T::parallel_reduce_rounded(wide_mean(items)))
}

/// The mean squared deviation from the mean, or `None` if there are no items. It takes two passes in `f64`, so a
/// large mean costs no accuracy.
///
/// ```
/// assert_eq!(parallel_reduce::variance(&[1e15 + 1.0, 1e15 + 3.0]), Some(1.0));
/// ```
#[inline]
#[must_use]
pub fn variance<T: Float>(items: &[T]) -> Option<T> {
    (!items.is_empty()).then(|| spread(items, items.len()))
}

/// As [`variance`], divided by `n - 1` and not by `n`. It is `None` for fewer than two items.
///
/// ```
/// assert_eq!(parallel_reduce::sample_variance(&[1.0, 3.0]), Some(2.0));
/// ```
#[inline]
#[must_use]
pub fn sample_variance<T: Float>(items: &[T]) -> Option<T> {
    (items.len() > 1).then(|| spread(items, items.len() - 1))
}

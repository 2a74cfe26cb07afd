//! Operators on types that are not numbers.

use std::time::Duration;

/// The operators that [`Associative`] can be implemented for.
pub mod op {
    /// `+` and `+=`. If a loop also has `-=`, then that must undo `+=`, and `+` must commute.
    pub struct Add;
    /// `*` and `*=`.
    pub struct Mul;
    /// `&` and `&=`.
    pub struct BitAnd;
    /// `|` and `|=`.
    pub struct BitOr;
    /// `^` and `^=`.
    pub struct BitXor;
    /// A method named `min`.
    pub struct Min;
    /// A method named `max`.
    pub struct Max;
}

/// Declares that an operator on your type is associative, so that a loop may regroup it.
///
/// It need not commute and needs no identity: operands keep their order. `Op` is one of [`op`].
///
/// ```
/// use parallel_reduce::{Associative, op, parallel_reduce};
///
/// /// The map `x ↦ x + shift`, or `x ↦ -x + shift`.
/// #[derive(Clone, Copy, PartialEq, Debug)]
/// struct Motion { flips: bool, shift: i64 }
///
/// impl std::ops::MulAssign for Motion {
///     fn mul_assign(&mut self, then: Self) {
///         let shift = if then.flips { -self.shift } else { self.shift };
///         *self = Self { flips: self.flips != then.flips, shift: shift + then.shift };
///     }
/// }
///
/// impl Associative<op::Mul> for Motion {
///     fn combine(&mut self, right: Self) {
///         *self *= right;
///     }
/// }
///
/// #[parallel_reduce]
/// fn compose(n: i64) -> Motion {
///     let mut all = Motion { flips: false, shift: 0 };
///     for shift in 1..=n {
///         all *= Motion { flips: true, shift };
///     }
///     all
/// }
///
/// assert_eq!(compose(100_000), Motion { flips: false, shift: 50_000 });
/// ```
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` is not known to be associative, so it cannot be regrouped",
    label = "this accumulator has the type `{Self}`",
    note = "in generic code, add the bound `{Self}: parallel_reduce::Number`",
    note = "for a vector type, add the option `sum(x)`; for a `String`, use `push_str`",
    note = "otherwise implement `parallel_reduce::Associative`, name a merge with `custom(…)`, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Associative<Op>: Sized {
    /// Whether every grouping gives the very same value, as with integers. If so, a loop is free to run
    /// as it was written wherever that is faster.
    const EXACT: bool = false;

    /// Whether a subtraction panics below zero.
    #[doc(hidden)]
    const IS_UNSIGNED: bool = false;

    /// Replaces `self` by `self OP right`.
    fn combine(&mut self, right: Self);
}

#[diagnostic::do_not_recommend]
impl Associative<op::Add> for Duration {
    const EXACT: bool = true;
    const IS_UNSIGNED: bool = true;
    #[inline]
    fn combine(&mut self, right: Self) {
        *self += right;
    }
}

/// The standard types whose `min` and `max` methods are those of `Ord`.
macro_rules! ordered {
    ($([$($generics:tt)*] $t:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Associative<op::Min> for $t {
            const EXACT: bool = true;
            #[inline(always)]
            fn combine(&mut self, right: Self) {
                keep_least(self, right);
            }
        }
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Associative<op::Max> for $t {
            const EXACT: bool = true;
            #[inline(always)]
            fn combine(&mut self, right: Self) {
                keep_greatest(self, right);
            }
        }
    )*};
}
ordered! {
    [] Duration;
    [] String;
    [] &str;
    [T: Ord + super::number::Scalar] &T;
    [T: Ord] Option<T>;
    [A: Ord, B: Ord] (A, B);
    [A: Ord, B: Ord, C: Ord] (A, B, C);
}

/// `Ord::min`, in place.
#[inline(always)]
pub fn keep_least<T: Ord>(left: &mut T, right: T) {
    if right < *left {
        *left = right;
    }
}

/// `Ord::max`, in place.
#[inline(always)]
pub fn keep_greatest<T: Ord>(left: &mut T, right: T) {
    if right >= *left {
        *left = right;
    }
}

//! The commutative operators.

use super::Redo;
use super::cancellation::Addend;
use super::headroom::Headroom;
use super::number::{Arithmetic, Number, Scalar, is_nan};
use super::operand::{Lifted, Operand};
use super::quarter::Quarter;
use crate::lean::pick;
use std::ops::{AddAssign, BitAnd, BitOr, BitXor, Not, SubAssign};

/// A commutative, associative operator on `T`, with an identity.
pub trait Monoid<T>: Sized + 'static {
    /// Whether this is addition, for which CPUs have an atomic instruction.
    const ADDS: bool = false;

    /// What is kept beside a partial result, to find an overflow.
    type Headroom: Headroom<T>;
    /// What is kept of an operand, in case its lanes cancel or its strip overflows.
    type Addend: Addend<T> + Quarter<T>;
    /// What acts as this operator on values that [suit lanes](Self::suits_lanes), and may be quicker.
    type InLanes: Monoid<T>;

    fn identity() -> T;
    /// The result, wrapped if it overflows.
    fn combine(left: T, right: T) -> T;

    /// As `combine`, for a `lane` that started from the identity of [`InLanes`](Self::InLanes).
    #[inline(always)]
    fn combine_in_lane(lane: T, right: T) -> T {
        Self::InLanes::combine(lane, right)
    }
    #[inline(always)]
    fn suits_lanes(_start: T) -> bool {
        true
    }
}

/// A [`Monoid`] that also has `-`.
pub trait Group<T: Number>: Monoid<T> {}

/// `+` and `-`.
#[derive(Clone, Copy)]
pub struct Sum;
/// The same in a crate that checks for overflow.
#[derive(Clone, Copy)]
pub struct CheckedSum;
/// `wrapping_add` and `wrapping_sub`.
#[derive(Clone, Copy)]
pub struct WrappingSum;
/// `min`.
#[derive(Clone, Copy)]
pub struct Min;
/// `max`.
#[derive(Clone, Copy)]
pub struct Max;
/// `if x < p { p = x }`, on an element of a target.
#[derive(Clone, Copy)]
pub struct Least;
/// `if x > p { p = x }`, on an element of a target.
#[derive(Clone, Copy)]
pub struct Greatest;
/// `&` and `&&`.
#[derive(Clone, Copy)]
pub struct And;
/// `|` and `||`.
#[derive(Clone, Copy)]
pub struct Or;
/// `^`.
#[derive(Clone, Copy)]
pub struct Xor;

macro_rules! sums {
    ($($name:ident: $headroom:ty;)*) => {$(
        impl<T: Number> Group<T> for $name {}
        impl<T: Number> Monoid<T> for $name {
            const ADDS: bool = true;

            type Headroom = $headroom;
            type InLanes = Self;
            type Addend = <T::Arithmetic as Arithmetic<T>>::Addend;
            #[inline(always)]
            fn identity() -> T {
                const { T::SCALAR_FACTS.zero }
            }
            #[inline(always)]
            fn combine(left: T, right: T) -> T {
                T::Arithmetic::add(left, right)
            }

            #[inline(always)]
            fn combine_in_lane(lane: T, right: T) -> T {
                T::Arithmetic::add(lane, right)
            }
        }
    )*};
}
sums! {
    Sum: ();
    CheckedSum: <T::Arithmetic as Arithmetic<T>>::Headroom;
    WrappingSum: ();
}

macro_rules! monoids {
    ($($name:ident where [$($bound:tt)*] = $identity:expr, |$left:ident, $right:ident| $combine:expr, $laned:ident $(unless $unsuited:ident)?;)*) => {$(
        impl<T: Scalar + $($bound)*> Monoid<T> for $name {
            type Headroom = ();
            type Addend = ();
            type InLanes = $laned;

            #[inline(always)]
            fn identity() -> T {
                $identity
            }
            #[inline(always)]
            fn combine($left: T, $right: T) -> T {
                $combine
            }
            $(
                #[inline(always)]
                fn suits_lanes(start: T) -> bool {
                    !$unsuited(start)
                }
            )?
        }
    )*};
}
// `min` and `max` are spelled with comparisons, which choose the same zero on every CPU. A lane is never
// NaN, so it takes one instruction for what would be four.
monoids! {
    Min where [PartialOrd] = const { T::SCALAR_FACTS.top }, |a, b| pick(is_nan(a), b, Least::combine(a, b)), Least unless is_nan;
    Max where [PartialOrd] = const { T::SCALAR_FACTS.bottom }, |a, b| pick(is_nan(a), b, Greatest::combine(a, b)), Greatest unless is_nan;
    Least where [PartialOrd] = const { T::SCALAR_FACTS.greatest }, |a, b| pick(b < a, b, a), Self;
    Greatest where [PartialOrd] = const { T::SCALAR_FACTS.least }, |a, b| pick(b > a, b, a), Self;
    And where [BitAnd<Output = T> + Not<Output = T>] = !const { T::SCALAR_FACTS.zero }, |a, b| a & b, Self;
    Or where [BitOr<Output = T>] = const { T::SCALAR_FACTS.zero }, |a, b| a | b, Self;
    Xor where [BitXor<Output = T>] = const { T::SCALAR_FACTS.zero }, |a, b| a ^ b, Self;
}

/// What some iterations do to an accumulator. Integer sums wrap here, and are checked when applied.
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "T: crate::wire::Wire, M::Headroom: crate::wire::Wire, Q: crate::wire::Wire")
)]
pub struct Partial<M: Monoid<T>, T, Q = ()> {
    pub(crate) value: T,
    headroom: M::Headroom,
    quarter: Q,
}

/// What a strip has done so far to an accumulator whose running value is read.
pub type Running<M, T> = Partial<M, T, <M as Monoid<T>>::Addend>;

impl<M: Monoid<T>, T: Copy, Q: Copy> Copy for Partial<M, T, Q> {}
impl<M: Monoid<T>, T: Copy, Q: Copy> Clone for Partial<M, T, Q> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Monoid<T>, T, Q> Lifted for Partial<M, T, Q> {
    type Value = T;
}

impl<M: Monoid<T>, T: Copy, Q: Quarter<T>> Partial<M, T, Q> {
    /// Whether partial results may be merged in any order.
    pub(crate) const COMMUTES: bool = !<M::Headroom as Headroom<T>>::IS_LIMITED;

    #[inline(always)]
    pub(crate) fn of(value: T) -> Self {
        Self { value, headroom: M::Headroom::ALL.adding(value), quarter: Q::NOTHING.adding(value) }
    }

    #[inline(always)]
    pub(crate) fn identity() -> Self {
        Self { value: M::identity(), headroom: Headroom::ALL, quarter: Q::NOTHING }
    }

    #[inline(always)]
    pub(crate) fn merge(self, right: Partial<M, T>) -> Self {
        let headroom = if Self::COMMUTES { self.headroom } else { self.headroom.then(right.headroom, right.value) };
        Self { value: M::combine(self.value, right.value), headroom, quarter: self.quarter.adding(right.value) }
    }

    #[inline(always)]
    pub(crate) fn merge_in_lane(self, right: Partial<M, T>) -> Self {
        let value = M::combine_in_lane(self.value, right.value);
        Self {
            value,
            headroom: self.headroom.then(right.headroom, right.value),
            quarter: self.quarter.adding(right.value),
        }
    }

    /// The values that the accumulator may have before these iterations.
    #[inline(always)]
    pub(crate) fn headroom(self) -> M::Headroom {
        self.headroom.rewound(self.value)
    }

    /// The same, with a quarter that is derived from the sum, unless that is not finite.
    #[inline(always)]
    pub(crate) fn rederived(self) -> Option<Self> {
        Q::is_implied(self.value).then_some(Self { quarter: Q::NOTHING.adding(self.value), ..self })
    }

    /// The accumulator after these iterations, wrapped if it overflows.
    #[inline(always)]
    fn onto(self, state: T) -> T {
        if const { size_of::<Q>() > 0 } && Q::is_needed(state) {
            return self.quarter.restored(state);
        }
        M::combine(state, self.value)
    }

    #[inline(always)]
    pub(crate) fn apply(self, state: T) -> Result<T, Redo> {
        if Self::COMMUTES || self.headroom().admits(state) { Ok(self.onto(state)) } else { Err(Redo) }
    }

    /// As `apply`, where the iterations cannot be run again.
    #[inline(always)]
    pub(crate) fn apply_or_overflow(self, state: T) -> T {
        if Self::COMMUTES || self.headroom().admits(state) { self.onto(state) } else { overflow() }
    }

    /// The accumulator, combined with `operand` by the monoid's own operator.
    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        let term = operand.value();
        let headroom = if Self::COMMUTES { self.headroom } else { self.headroom.adding(term) };
        Self { value: M::combine(self.value, term), headroom, quarter: self.quarter.adding(term) }
    }

    /// As `with`, where the operand is on the left.
    #[inline(always)]
    pub fn before(self, operand: impl Operand<T>) -> Self {
        self.with(operand)
    }

    #[inline(always)]
    pub fn include(&mut self, operand: impl Operand<T>) {
        let term = operand.value();
        if !Self::COMMUTES {
            self.headroom = self.headroom.adding(term);
        }
        if const { size_of::<Q>() > 0 } {
            self.quarter = self.quarter.adding(term);
        }
        self.value = M::combine(self.value, term);
    }

    #[inline(always)]
    pub fn include_before(&mut self, operand: impl Operand<T>) {
        self.include(operand);
    }
}

impl<M: Monoid<T>, T: Copy, Q: Quarter<T>, X: Operand<T>> AddAssign<X> for Partial<M, T, Q> {
    #[inline(always)]
    fn add_assign(&mut self, operand: X) {
        // This is `include`. With debug information, one more call would cost an unoptimized loop a tenth of its speed.
        let term = operand.value();
        if !Self::COMMUTES {
            self.headroom = self.headroom.adding(term);
        }
        if const { size_of::<Q>() > 0 } {
            self.quarter = self.quarter.adding(term);
        }
        self.value = M::combine(self.value, term);
    }
}

impl<M: Group<T>, T: Number, Q: Quarter<T>, X: Operand<T>> SubAssign<X> for Partial<M, T, Q> {
    #[inline(always)]
    fn sub_assign(&mut self, operand: X) {
        *self = self.minus(operand);
    }
}

impl<M: Group<T>, T: Number, Q: Quarter<T>> Partial<M, T, Q> {
    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self {
        let term = operand.value();
        let headroom = self.headroom.subtracting(term);
        Self { value: T::Arithmetic::sub(self.value, term), headroom, quarter: self.quarter.subtracting(term) }
    }
}

impl<T: Scalar + Not<Output = T> + BitXor<Output = T>> Partial<Xor, T> {
    #[inline(always)]
    pub fn inverted(self) -> Self {
        Self { value: !self.value, ..self }
    }
}

/// Fails as the plain loop does with overflow checks.
#[cold]
pub fn overflow() -> ! {
    panic!("attempt to add with overflow")
}

//! The maps `p ↦ k·p + x`, which compose associatively. They are the matrices `[[k, x], [0, 1]]`,
//! whose second row is constant and so is never stored.
//!
//! With floats, a composed map can cancel where the plain loop is exact: `p = 2·p - 1` stays at 1,
//! while its map is `2^n·p - (2^n - 1)`. So a map also records how large its terms were, and a
//! result that is far smaller than they are, in a recurrence that amplifies errors, is redone.

use crate::algebra::{Field, Lifted, Operand, Redo, Ring, Subtracts, larger, smaller};
use crate::order::{CANCELLATION, NEAR, SEVERE, STABLE_GROWTH};

/// What one iteration makes of the accumulator.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Affine<R> {
    pub(super) k: R,
    pub(super) x: R,
    /// A whole word, as unoptimized code is slow to copy a struct whose bytes it has just set one by one.
    flags: u64,
}

/// Until something is added, `x` is zero and is not computed with. The compiler folds this away.
const HAS_X: u64 = 1;
/// The same for `k`, which is one until it is scaled.
const HAS_K: u64 = 2;
/// `k` has lost digits at the bottom of the range.
const UNDERFLOWED: u64 = 4;

impl<R: Ring> Lifted for Affine<R> {
    type Value = R::Of;
}

impl<R: Ring> Affine<R> {
    pub(super) const IDENTITY: Self = Self { k: R::ONE, x: R::ZERO, flags: 0 };

    #[inline(always)]
    pub(super) fn has_underflowed(&self) -> bool {
        self.flags & UNDERFLOWED != 0
    }

    /// The flags once `factor` has made `k` of the coefficient.
    #[inline(always)]
    fn scaled_flags(&self, factor: R, k: R) -> u64 {
        // A product with 1 is exact.
        if self.flags & HAS_K == 0 {
            return self.flags | HAS_K;
        }
        let (before, factor) = (self.k.size(), factor.size());
        let underflowed = (before != 1.0) & (before != 0.0) & (factor != 0.0) & (k.size() < f64::MIN_POSITIVE);
        self.flags | if underflowed { UNDERFLOWED } else { 0 }
    }

    #[inline(always)]
    fn offset(self, x: R) -> Self {
        Self { k: self.k, x: self.x.plus(x), flags: self.flags | HAS_X }
    }

    #[inline(always)]
    pub fn times(self, operand: impl Operand<R::Of>) -> Self {
        let factor = R::lift(operand.value());
        let (k, x) = (self.k.times(factor), if self.flags & HAS_X != 0 { self.x.times(factor) } else { self.x });
        Self { k, x, flags: self.scaled_flags(factor, k) }
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<R::Of>) -> Self
    where
        R: Field,
    {
        let divisor = R::lift(operand.value());
        let (k, x) = (self.k.over(divisor), if self.flags & HAS_X != 0 { self.x.over(divisor) } else { self.x });
        Self { k, x, flags: self.scaled_flags(divisor, k) }
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<R::Of>) -> Self {
        self.offset(R::lift(operand.value()))
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<R::Of>) -> Self
    where
        R::Of: Subtracts,
    {
        self.offset(R::lift(operand.value()).negated())
    }

    #[inline(always)]
    pub fn negated(self) -> Self
    where
        R::Of: Subtracts,
    {
        Self { k: self.k.negated(), x: if self.flags & HAS_X != 0 { self.x.negated() } else { self.x }, ..self }
    }

    /// The sum of two expressions that both depend on the accumulator.
    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        Self { k: self.k.plus(other.k), x: self.x.plus(other.x), flags: self.flags | other.flags | HAS_K }
    }

    /// What the step makes of `value`. One that is its fixed point but for rounding stays exactly as it is.
    #[inline(always)]
    pub(super) fn applied(self, value: R) -> R {
        let result = value.times(self.k).plus(self.x);
        let slack = || smaller(2.0 * R::EPSILON, NEAR * NEAR * self.k.distance(R::ONE)) * value.size();
        if R::ROUNDS && self.k.size() != 0.0 && result.distance(value) < slack() { value } else { result }
    }

    /// A value that does not depend on the accumulator.
    #[inline(always)]
    pub fn reset(self, value: R::Of) -> Self {
        Self { k: R::ZERO, x: R::lift(value), flags: HAS_X | HAS_K }
    }
}

/// The map of a stretch of iterations.
#[derive(Clone, Copy)]
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "R: crate::wire::Wire, R::Gain: crate::wire::Wire")
)]
pub struct Stretch<R: Ring> {
    pub(super) gain: R::Gain,
    pub(super) offset: R,
    /// The largest of the terms that add up to `offset`.
    pub(super) peak: f64,
    /// The most that the stretch amplifies a value that enters it at any point.
    pub(super) growth: f64,
    pub(super) lost: bool,
    /// Whether every block was seen to draw the accumulator towards one value, as constant data does.
    pub(super) is_level: bool,
}

impl<R: Ring> Stretch<R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(gain: R::Gain, offset: R) -> Self {
        Self {
            gain,
            offset,
            peak: offset.size(),
            growth: larger(1.0, R::amplify_size(1.0, gain)),
            lost: false,
            is_level: false,
        }
    }

    // A call would take the address of a kernel's lanes, and so cost it its vectors.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn then(self, right: Self) -> Self {
        Self {
            gain: R::chain(self.gain, right.gain),
            offset: self.offset.amplify(right.gain).plus(right.offset),
            peak: larger(right.peak, R::amplify_size(self.peak, right.gain)),
            growth: larger(right.growth, R::amplify_size(self.growth, right.gain)),
            lost: self.lost | right.lost,
            is_level: self.is_level & right.is_level,
        }
    }

    #[inline]
    pub(super) fn is_lost(&self) -> bool {
        self.lost || self.offset.is_lost() || R::is_lost_gain(self.gain)
    }

    /// `is_laned` if the terms were summed in lanes, where those of each sign may have piled up apart.
    #[inline]
    pub(super) fn apply(self, state: R::Of, is_laned: bool) -> Result<Running<R>, Redo> {
        let start = R::lift(state);
        let carried = start.amplify(self.gain);
        let result = carried.plus(self.offset);
        let cancelled = larger(self.peak, carried.size()) > CANCELLATION * result.size();
        let has_piled_up = R::ROUNDS && is_laned && self.peak > f64::from(SEVERE) * result.size();
        // The plain loop may hold an average exactly at its data, where ours drifts. A coefficient that varies may put it
        // there in one step, and any other leaves it there only if it starts there.
        let may_rest = self.is_level && (!is_laned || result.distance(start) <= NEAR * start.size());
        if self.is_lost() || (self.growth > STABLE_GROWTH && cancelled) || has_piled_up || may_rest {
            return Err(Redo);
        }
        result.lower().map(Running::new).ok_or(Redo)
    }
}

/// The accumulator, as steps are applied to it one by one.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize), serde(bound = "R::Of: crate::wire::Wire"))]
pub struct Running<R: Ring> {
    pub value: R::Of,
    /// The largest earlier value, amplified as its rounding error has been since.
    noise: f64,
    /// The largest earlier value.
    high: f64,
}

impl<R: Ring> Running<R> {
    #[inline]
    pub(super) fn new(value: R::Of) -> Self {
        let size = R::lift(value).size();
        Self { value, noise: size, high: size }
    }

    #[inline(always)]
    pub(super) fn step(self, step: Affine<R>) -> Result<Self, Redo> {
        let result = step.applied(R::lift(self.value));
        let noise = larger(self.noise * step.k.size(), result.size());
        let high = larger(self.high, result.size());
        if step.has_underflowed() || noise > CANCELLATION * high {
            return Err(Redo);
        }
        Ok(Self { value: result.lower().ok_or(Redo)?, noise, high })
    }
}

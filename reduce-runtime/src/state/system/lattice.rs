//! (max, min), and (min, max) as its dual. Nothing is computed, so every value is one of the user's.

use super::row::{Entry, Row};
use super::{Algebra, Crossing, all, no_memory};
use crate::algebra::{Operand, Redo, Scalar, is_nan};
use crate::lean::pick;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Lattice<T, const DUAL: bool>(PhantomData<T>);

#[inline(always)]
pub fn lattice<const DUAL: bool, T: Scalar + PartialOrd>(_: &T) -> Lattice<T, DUAL> {
    Lattice(PhantomData)
}

#[inline(always)]
fn extreme<T: Copy + PartialOrd>(least: bool, left: T, right: T) -> T {
    pick(if least { right < left } else { right > left }, right, left)
}

/// Whether `value` has no place of its own in the order. The grouping would decide between the two zeros.
#[inline(always)]
fn is_unranked<T: Scalar + PartialOrd>(value: T) -> bool {
    is_nan(value) | (T::SCALAR_FACTS.is_negative_zero)(value)
}

impl<T: Scalar + PartialOrd, const DUAL: bool> Algebra for Lattice<T, DUAL> {
    type Of = T;
    type Gain = T;
    type Offset = T;
    /// Whether an operand is unranked.
    type Watch = bool;
    type Log = bool;
    type Shared = ();
    no_memory!();

    const ZERO: Self::Gain = if DUAL { T::SCALAR_FACTS.greatest } else { T::SCALAR_FACTS.least };
    const ONE: Self::Gain = if DUAL { T::SCALAR_FACTS.least } else { T::SCALAR_FACTS.greatest };
    const NOTHING: Self::Offset = Self::ZERO;
    const EMPTY: Self::Log = false;
    const EXACT: bool = true;

    #[inline(always)]
    fn join_gains(self, left: T, right: T) -> T {
        extreme(DUAL, left, right)
    }
    #[inline(always)]
    fn join(self, left: T, right: T) -> T {
        extreme(DUAL, left, right)
    }
    #[inline(always)]
    fn watch(self) -> bool {
        false
    }
    #[inline(always)]
    fn note(self, log: bool, watch: bool) -> bool {
        log | watch
    }

    #[inline]
    fn cross<const N: usize>(
        self,
        (): &mut (),
        before: [T; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<T>>,
    ) -> Result<[T; N], Redo> {
        let is_sound = !strip.log && !before.into_iter().any(is_unranked);
        let meet = |gain: T, value: T| extreme(!DUAL, value, gain);
        all(|i: usize| is_sound.then(|| strip.sum(i, &before, strip.offsets[i], meet, |a, b| self.join(a, b))))
    }
}

impl<T: Scalar + PartialOrd, const DUAL: bool, const N: usize> Row<Lattice<T, DUAL>, T, N> {
    #[inline(always)]
    fn bounded(self, least: bool, bound: T) -> Self {
        let meet = |value: T| extreme(least, value, bound);
        if least == DUAL { self.offset_by(bound) } else { self.scaled(meet, meet(self.offset)) }
            .watching(self.watch | is_unranked(bound))
    }

    #[inline(always)]
    pub fn min(self, operand: impl Operand<T>) -> Self {
        self.bounded(true, operand.value())
    }

    #[inline(always)]
    pub fn max(self, operand: impl Operand<T>) -> Self {
        self.bounded(false, operand.value())
    }

    /// The plain loop panics if the limits are the wrong way round.
    #[inline(always)]
    pub fn clamp(self, low: T, high: T) -> Self {
        let row = self.max(low).min(high);
        row.watching(row.watch | (low > high))
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        self.joined(other).watching(self.watch | other.watch)
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, value).watching(self.watch | is_unranked(value))
    }
}

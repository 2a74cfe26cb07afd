//! (+, ×), on numbers and on the user's own semirings.

use super::drift::Drift;
use super::row::{Entry, Row};
use super::{Algebra, Crossing, all};
use crate::algebra::Redo;
use crate::algebra::operand::Operand;
use crate::algebra::ring::{Field, Ring, Subtracts};
use crate::order::{NEGLIGIBLE, VANISHED};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Rings<R>(pub(crate) PhantomData<R>);

/// Rings whose bounds hold.
pub trait Lawful {}

impl<R: Ring> Lawful for Rings<R> {}

/// What has happened to the gains of floats.
#[derive(Clone, Copy, Default)]
pub struct Range {
    /// Whether one has lost digits at the bottom of the range.
    underflowed: bool,
    /// Whether one has grown, so that the lost digits might have come to matter.
    grew: bool,
}

impl Range {
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self { underflowed: self.underflowed | other.underflowed, grew: self.grew | other.grew }
    }
}

impl<R: Ring> Algebra for Rings<R> {
    type Of = R::Of;
    type Gain = R;
    type Offset = R;
    type Watch = Range;
    type Log = Range;
    type Memory<const N: usize> = Drift<R, N>;

    const EXACT: bool = R::EXACT;

    #[inline(always)]
    fn zero(self) -> R {
        R::ZERO
    }
    #[inline(always)]
    fn one(self) -> R {
        R::ONE
    }
    #[inline(always)]
    fn nothing(self) -> R {
        R::ZERO
    }
    #[inline(always)]
    fn join_gains(self, left: R, right: R) -> R {
        left.plus(right)
    }
    #[inline(always)]
    fn join(self, left: R, right: R) -> R {
        left.plus(right)
    }
    #[inline(always)]
    fn watch(self) -> Range {
        Range::default()
    }
    #[inline(always)]
    fn note(self, log: Range, watch: Range) -> Range {
        log.or(watch)
    }
    #[inline]
    fn memory<const N: usize>(self, start: [R::Of; N], strips: usize) -> Drift<R, N> {
        Drift::new(start.map(R::lift), strips)
    }

    #[inline]
    fn cross<const N: usize>(
        self,
        drift: &mut Drift<R, N>,
        before: [R::Of; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<R>>,
    ) -> Result<[R::Of; N], Redo> {
        let before = all(|i: usize| Some(R::lift(before[i])))?;
        let range = strip.steady.unwrap_or(strip.log);
        // Arithmetic on subnormal numbers is slow on some CPUs.
        let act = |gain: R, value: R| {
            value.times(if range.underflowed && gain.size() < f64::MIN_POSITIVE { R::ZERO } else { gain })
        };
        let after = all(|i: usize| Some(strip.sum(i, &before, strip.offsets[i], act, R::plus)))?;
        if R::ROUNDS {
            let matters =
                |i: usize| before.iter().any(|value| value.size() * VANISHED > after[i].size().max(NEGLIGIBLE));
            if range.underflowed && (range.grew || (0..N).any(matters)) {
                return Err(Redo);
            }
            drift.follow(&strip, &before, &after)?;
        }
        all(|i: usize| after[i].lower())
    }
}

impl<R: Ring<Of = T>, T: Copy, const N: usize> Row<Rings<R>, T, N> {
    #[inline(always)]
    fn by(self, factor: R, grows: bool, scale: impl Fn(R, R) -> R) -> Self {
        let mut range = self.watch;
        let change = |gain: R| {
            let scaled = scale(gain, factor);
            let underflowed = (scaled.size() < f64::MIN_POSITIVE) & (gain.size() != 0.0) & (factor.size() != 0.0);
            range = range.or(Range { underflowed, grew: grows });
            scaled
        };
        self.scaled(change, scale(self.offset, factor)).watching(range)
    }

    #[inline(always)]
    pub fn times(self, operand: impl Operand<T>) -> Self {
        let factor = R::lift(operand.value());
        self.by(factor, factor.size() > 1.0, R::times)
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<T>) -> Self
    where
        R: Field,
    {
        let divisor = R::lift(operand.value());
        self.by(divisor, divisor.size() < 1.0, R::over)
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        self.offset_by(R::lift(operand.value()))
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self
    where
        R::Of: Subtracts,
    {
        self.offset_by(R::lift(operand.value()).negated())
    }

    #[inline(always)]
    pub fn negated(self) -> Self
    where
        R::Of: Subtracts,
    {
        self.scaled(R::negated, self.offset.negated())
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        self.joined(other).watching(self.watch.or(other.watch))
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, R::lift(value))
    }
}

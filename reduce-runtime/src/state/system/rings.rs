//! (+, ×), on numbers and on the user's own semirings.

use super::drift::{Drift, norm};
use super::row::{Entry, Row};
use super::{Algebra, Crossing, System, system};
use crate::algebra::{Field, Operand, Redo, Ring, Subtracts};
use crate::cpu::cold_path;
use crate::lean::counted;
use crate::order::{NEGLIGIBLE, VANISHED};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Rings<R>(pub(crate) PhantomData<R>);

/// Rings whose bounds hold.
pub trait Lawful {}

impl<R: Ring> Lawful for Rings<R> {}

impl<R: Ring> Rings<R> {
    #[inline]
    pub fn system<const N: usize, const K: usize, const KEPT: u64, const STEADY: bool, const OBSERVED: bool, T>(
        self,
        start: [T; N],
    ) -> System<Self, T, N, K, KEPT, STEADY, OBSERVED> {
        system(self, start)
    }
}

/// What has happened to the gains of floats, as the bits of a word. Unoptimized code is slow to copy a struct with a byte in it.
type Range = u64;
/// One has lost digits at the bottom of the range.
const UNDERFLOWED: Range = 1;
/// One has grown, so that the lost digits might have come to matter.
const GREW: Range = 2;
/// The only variable has been reset, and what happened to its gain before that is of no account.
const RESET: Range = 4;

impl<R: Ring> Algebra for Rings<R> {
    type Of = R::Of;
    type Gain = R;
    type Offset = R;
    type Watch = Range;
    type Log = Range;
    type Memory<const N: usize> = Drift<R, N>;
    type Shared = ();

    const ZERO: Self::Gain = R::ZERO;
    const ONE: Self::Gain = R::ONE;
    const NOTHING: Self::Offset = R::ZERO;
    const EMPTY: Self::Log = 0;
    const EXACT: bool = R::EXACT;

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
        0
    }
    #[inline(always)]
    fn note(self, log: Range, watch: Range) -> Range {
        log | watch
    }
    #[inline(always)]
    fn note_reset(self, _: Range, _: Range) -> Range {
        RESET
    }
    #[inline(always)]
    fn forgets(log: Range) -> bool {
        log & RESET != 0
    }
    #[inline]
    fn memory<const N: usize>(self, start: [R::Of; N], strips: usize) -> Drift<R, N> {
        Drift::new(lifted(start), strips)
    }

    #[inline]
    fn cross<const N: usize>(
        self,
        drift: &mut Drift<R, N>,
        before: [R::Of; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<R>>,
    ) -> Result<[R::Of; N], Redo> {
        let (lifted, range) = (lifted::<R, N>(before), if let Some(range) = strip.steady { range } else { strip.log });
        // Arithmetic on subnormal numbers is slow on some CPUs.
        let act = |gain: R, value: R| {
            value.times(if range & UNDERFLOWED != 0 && gain.size() < f64::MIN_POSITIVE { R::ZERO } else { gain })
        };
        let (mut after, mut lowered) = (lifted, before);
        counted!(for i in 0..N {
            after[i] = strip.sum(i, &lifted, strip.offsets[i], act, R::plus);
            let is_lost = R::ROUNDS
                && range & UNDERFLOWED != 0
                && (range & GREW != 0 || norm(&lifted) * VANISHED > after[i].size().max(NEGLIGIBLE));
            let (Some(value), false) = (after[i].lower(), is_lost) else { return Err(Redo) };
            lowered[i] = value;
        });
        if R::ROUNDS && !drift.follows(&strip, &lifted, &after) { Err(Redo) } else { Ok(lowered) }
    }
}

#[inline]
fn lifted<R: Ring, const N: usize>(values: [R::Of; N]) -> [R; N] {
    let mut lifted = [R::ZERO; N];
    counted!(for i in 0..N {
        lifted[i] = R::lift(values[i]);
    });
    lifted
}

impl<R: Ring<Of = T>, T: Copy, const N: usize> Row<Rings<R>, T, N> {
    /// Scales the gains by `factor` as `scale` does, which `grows` them or not.
    #[inline(always)]
    fn by(self, factor: R, grows: bool, scale: impl Fn(R) -> R + Copy) -> Self {
        let mut range = self.watch;
        let row = self.scaled(
            #[inline(always)]
            |gain| {
                let scaled = scale(gain);
                if scaled.size() < f64::MIN_POSITIVE && gain.size() != 0.0 && factor.size() != 0.0 {
                    cold_path();
                    range |= UNDERFLOWED;
                }
                range |= grows as Range * GREW;
                scaled
            },
            scale(self.offset),
        );
        row.watching(range)
    }

    #[inline(always)]
    pub fn times(self, operand: impl Operand<T>) -> Self {
        let factor = R::lift(operand.value());

        self.by(
            factor,
            factor.size() > 1.0,
            #[inline(always)]
            move |value| value.times(factor),
        )
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<T>) -> Self
    where
        R: Field,
    {
        let divisor = R::lift(operand.value());
        self.by(
            divisor,
            divisor.size() < 1.0,
            #[inline(always)]
            move |value| value.over(divisor),
        )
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
        self.joined(other).watching(self.watch | other.watch)
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, R::lift(value))
    }
}

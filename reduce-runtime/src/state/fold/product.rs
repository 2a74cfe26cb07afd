//! `p *= e` and `p /= e`.

use super::scan::Observable;
use super::{Fold, halve};
use crate::algebra::{Field, Lifted, Operand, Redo, Ring, smaller};
use crate::lean::counted;
use crate::order::LANES;
use std::ops::Range;

/// What one iteration multiplies the accumulator by.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Factor<R> {
    value: R,
    /// The least magnitude on the way. An overflow stays visible in `value`; an underflow may not.
    least: f64,
}

impl<R: Ring> Lifted for Factor<R> {
    type Value = R::Of;
}

impl<R: Ring> Factor<R> {
    #[inline(always)]
    fn becomes(self, value: R) -> Self {
        Self { value, least: smaller(self.least, value.size()) }
    }

    #[inline(always)]
    pub fn times(self, operand: impl Operand<R::Of>) -> Self {
        self.becomes(self.value.times(R::lift(operand.value())))
    }

    /// As `times`, where the operand is on the left.
    #[inline(always)]
    pub fn before(self, operand: impl Operand<R::Of>) -> Self {
        self.times(operand)
    }

    #[inline(always)]
    pub fn include(&mut self, operand: impl Operand<R::Of>) {
        *self = self.times(operand);
    }

    #[inline(always)]
    pub fn include_before(&mut self, operand: impl Operand<R::Of>) {
        self.include(operand);
    }

    #[inline(always)]
    pub fn over(self, operand: impl Operand<R::Of>) -> Self
    where
        R: Field,
    {
        self.becomes(self.value.over(R::lift(operand.value())))
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        self.becomes(self.value.negated())
    }
}

pub struct FactorLanes<R> {
    values: [R; LANES],
    least: [f64; LANES],
}

pub struct Product<R: Ring> {
    pub(super) start: R::Of,
    /// Whether iterations can be run again.
    pub(super) can_redo: bool,
}

/// A float product that ends at zero or infinity is redone: the plain loop may get there another way.
#[inline(always)]
fn settle<R: Ring>(result: R) -> Result<R::Of, Redo> {
    result.lower().filter(|&value| R::lift(value).size() >= f64::MIN_POSITIVE).ok_or(Redo)
}

impl<R: Ring> Fold for Product<R> {
    type State = R::Of;
    type Step = Factor<R>;
    type Lanes = FactorLanes<R>;
    /// `None` if a lane underflowed.
    type Part = Option<R::Gain>;
    super::no_addends!();

    const EXACT: bool = R::EXACT;
    const FALLIBLE: bool = R::FALLIBLE;
    // Even integers gain from lanes, since a multiplication takes several cycles.
    const LANED: bool = true;

    #[inline]
    fn start(&self) -> R::Of {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Factor<R> {
        Factor { value: R::ONE, least: 1.0 }
    }
    #[inline(always)]
    fn lanes(&self) -> FactorLanes<R> {
        FactorLanes { values: [R::ONE; LANES], least: [1.0; LANES] }
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut FactorLanes<R>, _: u32, lane: usize, step: Factor<R>) {
        let (value, least) = (&mut lanes.values[lane], &mut lanes.least[lane]);
        *value = value.times(step.value);
        if !R::EXACT {
            *least = smaller(*least, smaller(step.least, value.size()));
        }
    }
    /// Only whether a magnitude has underflowed matters, and a branch tells that sooner than a minimum does.
    #[inline(always)]
    fn renew(&self, lanes: &mut FactorLanes<R>, offset: usize, step: &mut Factor<R>) {
        let value = &mut lanes.values[offset % LANES];
        *value = value.times(step.value);
        if !R::EXACT && (step.least < f64::MIN_POSITIVE || value.size() < f64::MIN_POSITIVE) {
            lanes.least[offset % LANES] = 0.0;
        }
        *step = self.blank();
    }

    #[inline]
    fn seal(&self, lanes: &mut FactorLanes<R>, _: Range<usize>) -> Self::Part {
        let sound = R::EXACT || halve(&lanes.least, smaller) >= f64::MIN_POSITIVE;
        let mut gains = [R::ONE.gain(); LANES];
        counted!(for lane in 0..LANES {
            gains[lane] = lanes.values[lane].gain();
        });
        if sound { Some(halve(&gains, R::chain)) } else { None }
    }
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        Some(R::chain(left?, right?))
    }
    fn is_lost(&self, part: &Self::Part) -> bool {
        self.can_redo && part.is_none_or(R::is_lost_gain)
    }
    fn forbid_redo(&mut self) {
        self.can_redo = !R::FALLIBLE;
    }
    #[inline(always)]
    fn follow(&self, state: &mut R::Of, step: &Factor<R>) {
        if R::FALLIBLE {
            *state = R::lift(*state).times(step.value).rounded().unwrap_or(*state);
        }
    }
    #[inline]
    fn apply(&self, state: R::Of, part: Self::Part) -> Result<R::Of, Redo> {
        let regrouped = |start| settle(R::lift(start).amplify(part.ok_or(Redo)?));
        if self.can_redo { regrouped(state) } else { regrouped(self.start).or(Ok(state)) }
    }
    #[inline(always)]
    fn step(&self, mut state: R::Of, _: usize, step: Factor<R>) -> Result<R::Of, Redo> {
        if !self.can_redo {
            self.follow(&mut state, &step);
            return Ok(state);
        }
        // A running power that has vanished stays zero in any grouping.
        if R::lift(state).size() == 0.0 && !step.value.is_lost() {
            return R::lift(state).times(step.value).lower().ok_or(Redo);
        }
        if step.least < f64::MIN_POSITIVE {
            return Err(Redo);
        }
        settle(R::lift(state).times(step.value))
    }
}

impl<R: Ring> Observable for Product<R> {
    type Value = R::Of;

    #[inline(always)]
    fn value(state: &R::Of) -> R::Of {
        *state
    }
}

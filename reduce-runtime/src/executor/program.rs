//! A loop as the executor sees it.

use super::shape::{SHORT_INNER_SUM, Shape, Shaped, Strategy};
use super::tape::Tape;
use crate::fold::scan::Scans;
use crate::fold::{Fold, LANES};
use crate::sinks::Sinks;
use crate::source::{Item, Peeked, Source};
use std::marker::PhantomData;

pub type Cursors<P> = <<P as Program>::Scans as Scans>::Cursors;
pub type Carry<P> = <<P as Program>::Scans as Scans>::Carry;
pub type Step<P> = <<P as Program>::Fold as Fold>::Step;
pub type Part<P> = <<P as Program>::Fold as Fold>::Part;
pub type Addend<P> = <<P as Program>::Fold as Fold>::Addend;
pub type Lanes<P> = <<P as Program>::Fold as Fold>::Lanes;

/// The bytes of scanned state beyond which moving it in and out of vectors costs more than they gain.
const LARGEST_WOVEN: usize = 256;

/// A loop's stages and carried state.
pub trait Program {
    type Source: Source;
    type Tape: Tape;
    type Scans: Scans;
    type Fold: Fold;
    type Sinks: Sinks;
    const SHAPE: &'static Shape;
    /// The number of stages before the last.
    const AHEAD: usize;
    /// Whether [`flat`](super::flat) can run the loop.
    const IS_FLAT: bool = Self::AHEAD == 0
        && !Self::Sinks::ANY
        && !Self::Fold::OWNS_WRITES
        && (Self::SHAPE.is_light() || Self::Fold::EXACT || Self::SHAPE.inner);
    /// Whether an iteration can be run again, as it has changed nothing and has made no opaque call.
    const CAN_REDO: bool = !Self::Source::WRITES && !Self::Sinks::WRITES && Self::SHAPE.call_stage.is_none();
    /// Whether a kernel keeps the addends of its sums. A flat loop that can be run again makes them anew instead.
    const KEEPS_ADDENDS: bool = Self::Fold::CANCELS && !(Self::IS_FLAT && Self::CAN_REDO);
    /// Whether the fold must [follow](Fold::follow) every step.
    const FOLLOWS: bool = Self::Fold::FALLIBLE && Self::SHAPE.call_stage.is_some();
    /// The bytes of the largest thing that the executor keeps copies of on the stack.
    const LARGEST: usize = {
        let (part, sinks) = (size_of::<Part<Self>>() + size_of::<Cursors<Self>>(), size_of::<Self::Sinks>());
        (if part > sinks { part } else { sinks }) + size_of::<Self::Tape>()
    };
    /// Whether timing may choose private copies of the scatter targets, where the number of iterations does not.
    const COPIES_BY_TIME: bool = Self::AHEAD == 0
        && Self::Sinks::ACCESSES
        && Self::Sinks::EXACT
        && !Self::Sinks::KEYED
        && Self::SHAPE.costly
        && matches!(Self::SHAPE.strategy, Strategy::Auto);
    /// Whether there is a kernel for short rows. Lanes that are never used still take the registers of the others.
    const TELLS_ROWS: bool = Self::SHAPE.nested && Self::SHAPE.measures_rows && !Self::Sinks::ACCESSES;
    /// Whether strips run side by side. That gives the same bits, and gains nothing with overflow checks.
    const ABREAST: bool = Self::Scans::SLOW && Self::Scans::MINGLES && !Self::SHAPE.checks_overflow;
    /// Whether strips may also share vectors.
    const WOVEN: bool = Self::Scans::ANY
        && Self::Scans::EXACT
        && Self::Scans::MINGLES
        && size_of::<Cursors<Self>>() <= LARGEST_WOVEN
        && !Self::SHAPE.checks_overflow;
    /// The usual length of a strip. Where it has no bearing on the result, a longer one has less overhead.
    const STRIP: usize = if Self::Scans::EXACT && !Self::Fold::LANED { 32 * LANES } else { LANES };

    fn scans(&self) -> &Self::Scans;
    fn fold(&self) -> &Self::Fold;
    /// No inner loop has more iterations, of those whose length is not a constant.
    fn longest_inner(&self) -> usize;
    /// Whether the last stage runs its inner loops as they were written, since none is long enough for lanes.
    #[inline(always)]
    fn has_short_rows(&self) -> bool {
        Self::TELLS_ROWS && self.longest_inner() < SHORT_INNER_SUM
    }
    /// Runs an early stage of one iteration, and returns whether it exits.
    fn ahead(
        &self,
        stage: usize,
        item: Peeked<'_, Self::Source>,
        tape: &mut Self::Tape,
        cursors: &mut Cursors<Self>,
    ) -> bool;
    /// Runs the last stage of one iteration.
    fn commit(
        &self,
        item: Item<'_, Self::Source>,
        tape: &mut Self::Tape,
        cursors: &mut Cursors<Self>,
        sinks: &mut Self::Sinks,
    ) -> Step<Self>;
}

/// A list of early stages, the latest last.
pub trait Stages<S: Source, T, C> {
    const COUNT: usize;
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool;
}

impl<S: Source, T, C> Stages<S, T, C> for () {
    const COUNT: usize = 0;
    #[inline(always)]
    fn run(&self, _: usize, _: Peeked<'_, S>, _: &mut T, _: &mut C) -> bool {
        false
    }
}

impl<S: Source, T, C, Earlier: Stages<S, T, C>, F> Stages<S, T, C> for (Earlier, F)
where
    F: Fn(Peeked<'_, S>, &mut T, &mut C) -> bool,
{
    const COUNT: usize = Earlier::COUNT + 1;
    #[inline(always)]
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool {
        if stage < Earlier::COUNT { self.0.run(stage, item, tape, cursors) } else { self.1(item, tape, cursors) }
    }
}

pub struct Closures<H, S, T, Sc, F, K, A, B> {
    pub(super) scans: Sc,
    pub(super) fold: F,
    pub(super) ahead: A,
    pub(super) body: B,
    pub(super) longest_inner: usize,
    pub(super) types: PhantomData<fn(H, S, T, K)>,
}

impl<H: Shaped, S: Source, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, B> Program for Closures<H, S, T, Sc, F, K, A, B>
where
    A: Stages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    type Source = S;
    type Tape = T;
    type Scans = Sc;
    type Fold = F;
    type Sinks = K;
    const SHAPE: &'static Shape = H::SHAPE;
    const AHEAD: usize = A::COUNT;

    #[inline(always)]
    fn scans(&self) -> &Sc {
        &self.scans
    }
    #[inline(always)]
    fn fold(&self) -> &F {
        &self.fold
    }
    #[inline(always)]
    fn longest_inner(&self) -> usize {
        if H::SHAPE.costly { self.longest_inner } else { usize::MAX }
    }
    #[inline(always)]
    fn ahead(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut Sc::Cursors) -> bool {
        self.ahead.run(stage, item, tape, cursors)
    }
    #[inline(always)]
    fn commit(&self, item: Item<'_, S>, tape: &mut T, cursors: &mut Sc::Cursors, sinks: &mut K) -> F::Step {
        let mut step: F::Step = self.fold.blank();
        (self.body)(item, tape, cursors, sinks, &mut step, self.has_short_rows());
        step
    }
}

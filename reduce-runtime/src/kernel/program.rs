//! A loop as the executor sees it.

use super::tape::Tape;
use crate::order::{LANES, SHORT_INNER_SUM};
use crate::schedule::{FoldFacts, Plan, ScanFacts, SinkFacts, Variant};
use crate::shape::{Shape, Shaped};
use crate::source::{Item, Peeked, Source};
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::{LARGEST_TRANSPOSED, WIDE_REGISTERS};

pub type Cursors<P> = <<P as Program>::Scans as Scans>::Cursors;
pub type Carry<P> = <<P as Program>::Scans as Scans>::Carry;
pub type Step<P> = <<P as Program>::Fold as Fold>::Step;
pub type Part<P> = <<P as Program>::Fold as Fold>::Part;

pub type Lanes<P> = <<P as Program>::Fold as Fold>::Lanes;

/// The types of a loop's stages and carried state, and what follows from them.
pub trait Program {
    type Source: Source;
    type Tape: Tape;
    type Scans: Scans;
    type Fold: Fold;
    type Sinks: Sinks;
    type Early: EarlyStages<Self::Source, Self::Tape, Cursors<Self>>;
    /// The invariants that the last stage gets by value.
    type Given;
    /// The last stage. It turns a blank step into that of its iteration, and is told whether [the rows are
    /// short](Loop::has_short_rows).
    type Last: Fn(
        &Self::Given,
        Item<'_, Self::Source>,
        &mut Self::Tape,
        &mut Cursors<Self>,
        &mut Self::Sinks,
        &mut Step<Self>,
        bool,
    );

    const SHAPE: &'static Shape;
    /// The number of stages before the last.
    const AHEAD: usize = Self::Early::COUNT;
    const PLAN: &'static Plan = &Plan {
        shape: Self::SHAPE,
        ahead: Self::AHEAD,
        fold: FoldFacts {
            any: size_of::<Step<Self>>() > 0,
            is_exact: Self::Fold::EXACT,
            rounds: Self::Fold::ROUNDS,
            is_laned: Self::Fold::LANED,
            is_fallible: Self::Fold::FALLIBLE,
            cancels: Self::Fold::CANCELS,
            checks_sums: Self::Fold::RUNS_ON,
            is_unsigned: Self::Fold::IS_UNSIGNED,
            owns_writes: Self::Fold::OWNS_WRITES,
        },
        scans: ScanFacts {
            any: Self::Scans::ANY,
            is_exact: Self::Scans::EXACT,
            is_observed: Self::Scans::OBSERVED,
            jams: Self::Scans::SLOW && Self::INTERLEAVES,
            tries: Self::Scans::TRIES,
            chains: Self::Scans::CHAINS && Self::Scans::ROUNDS_SUM,
            retraces: Self::Scans::RETRACES,
        },
        sinks: SinkFacts {
            any: Self::Sinks::ANY,
            is_exact: Self::Sinks::EXACT,
            writes: Self::Sinks::WRITES,
            scatters: Self::Sinks::SCATTERS,
            has_access: Self::Sinks::ACCESSES,
            takes_patches: Self::Sinks::PATCHES,
            commute: Self::Sinks::COMMUTE,
            is_keyed: Self::Sinks::KEYED,
            is_ragged: Self::Sinks::RAGGED,
            buffers: Self::Sinks::BUFFERS,
            places: Self::Sinks::PLACES,
            take_turns: Self::Sinks::TAKES_TURNS,
        },
        is_counted: Self::Source::IS_COUNTED,
        writes_items: Self::Source::WRITES,
        has_tape: size_of::<Self::Tape>() != 0,
        tape_owns: Self::Tape::OWNS,
        tape_hoards: Self::Tape::HOARDS,
        largest: {
            let (part, sinks) = (size_of::<(Part<Self>, Cursors<Self>)>(), size_of::<Self::Sinks>());
            (if part > sinks { part } else { sinks }) + size_of::<Self::Tape>()
        },
    };

    /// Whether the last stage may be asked for the sum of its addends in order.
    const SUMS_ADDENDS: bool = Self::Fold::CANCELS && !Self::LISTS_ADDENDS;
    /// Whether it may be asked to run a block again one by one, as its lanes have tied.
    const RERUNS_TIES: bool = Self::Fold::MAY_TIE && Self::PLAN.reruns_blocks() && !Self::SHAPE.inner;
    const LISTS_ADDENDS: bool = Self::PLAN.lists_addends();
    /// Whether the last stage may be asked for its steps, as threads may share a block.
    const KEEPS_STEPS: bool = !Self::Fold::EXACT && !Self::PLAN.is_flat();
    /// Whether an inner loop has a kernel that is not called.
    const INLINES_ROWS: bool = !Self::SHAPE.is_unoptimized && !Self::LISTS_ADDENDS && !Self::Fold::RUNS_ON;
    /// Whether there is a kernel for short rows. Lanes that are never used still take the registers of the others.
    const TELLS_ROWS: bool = Self::SHAPE.nested && Self::SHAPE.measures_rows && !Self::Sinks::ACCESSES;
    /// Whether strips may run side by side. That gives the same bits, and gains nothing with overflow checks.
    const INTERLEAVES: bool = Self::SHAPE.interleaves && !Self::SHAPE.checks_overflow && !Self::SHAPE.is_unoptimized;
    /// Whether they may also share vectors.
    const OUTER_VECTORS: bool = Self::INTERLEAVES
        && Self::Scans::ANY
        && Self::Scans::EXACT
        && !Self::SHAPE.guesses
        && size_of::<Cursors<Self>>() <= LARGEST_TRANSPOSED;
    /// Whether the last stage is compiled for AVX-512 too. If it looks values up, the compiler would gather them, at as little as an
    /// eighth of the plain speed.
    const MAY_BE_WIDE: bool = (!Self::SHAPE.costly || Self::SHAPE.nested)
        && !(Self::SHAPE.looks_up && !Self::SHAPE.nested || Self::SHAPE.inner || Self::SHAPE.is_unoptimized)
        && !(Self::Fold::RUNS_ON || Self::Scans::ANY || Self::Sinks::ANY)
        && size_of::<Lanes<Self>>() <= WIDE_REGISTERS;
    /// Whether the early stage first runs only the end of each strip, as a reset there would make the rest vain.
    const LOOKS_BACK: bool = Self::SHAPE.looks_back && Self::STRIP > LANES;
    /// Whether the stages after the first may leave out the iterations that have no work.
    const SIFTS: bool = Self::SHAPE.sifts
        && Self::SHAPE.is_usual()
        && Self::Scans::EXACT
        && Self::Fold::EXACT
        && !(Self::Fold::LANED || Self::Fold::RUNS_ON || Self::PLAN.has_tape)
        && !std::mem::needs_drop::<Item<'_, Self::Source>>();
    const STRIP: usize = Self::PLAN.usual_strip();
}

impl<H: Shaped, S: Source, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, V, B> Program for (H, S, T, Sc, F, K, A, V, B)
where
    A: EarlyStages<S, T, Sc::Cursors>,
    B: Fn(&V, Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    type Source = S;
    type Tape = T;
    type Scans = Sc;
    type Fold = F;
    type Sinks = K;
    type Early = A;
    type Given = V;
    type Last = B;

    const SHAPE: &'static Shape = H::SHAPE;
}

/// What the threads of a loop share.
pub struct Loop<P: Program> {
    pub scans: P::Scans,
    pub fold: P::Fold,
    pub early: P::Early,
    pub given: P::Given,
    pub last: P::Last,
    /// No inner loop has more iterations, of those whose length is not a constant.
    pub longest_inner: usize,
    pub variant: Variant,
}

impl<P: Program> Loop<P> {
    /// Whether the last stage runs its inner loops as they were written, since none is long enough for lanes.
    #[inline(always)]
    pub fn has_short_rows(&self) -> bool {
        P::TELLS_ROWS && self.longest_inner < SHORT_INNER_SUM
    }

    /// Runs the last stage of one iteration.
    #[inline(always)]
    pub fn commit(
        &self,
        item: Item<'_, P::Source>,
        tape: &mut P::Tape,
        cursors: &mut Cursors<P>,
        sinks: &mut P::Sinks,
    ) -> Step<P> {
        let mut step = self.fold.blank();
        (self.last)(&self.given, item, tape, cursors, sinks, &mut step, self.has_short_rows());
        step
    }
}

/// A list of early stages, the latest last.
pub trait EarlyStages<S: Source, T, C> {
    const COUNT: usize;

    /// Runs one stage of one iteration, and returns whether it exits.
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool;
}

impl<S: Source, T, C> EarlyStages<S, T, C> for () {
    const COUNT: usize = 0;
    #[inline(always)]
    fn run(&self, _: usize, _: Peeked<'_, S>, _: &mut T, _: &mut C) -> bool {
        false
    }
}

impl<S: Source, T, C, Earlier: EarlyStages<S, T, C>, V, F> EarlyStages<S, T, C> for (Earlier, V, F)
where
    F: Fn(&V, Peeked<'_, S>, &mut T, &mut C) -> bool,
{
    const COUNT: usize = Earlier::COUNT + 1;
    #[inline(always)]
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool {
        if const { Earlier::COUNT > 0 } && stage < Earlier::COUNT {
            self.0.run(stage, item, tape, cursors)
        } else {
            self.2(&self.1, item, tape, cursors)
        }
    }
}

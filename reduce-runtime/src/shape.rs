//! What the macro knows about a loop, as constants.

use crate::order::{BLOCK, LANES, SHORT, SHORT_BARE_SCAN, SHORT_INNER_SUM, SHORT_SCAN, SHORT_SUM, STRETCHES};
use crate::tuning::{FEW_OPERATIONS, LIGHT, NARROWEST_SWEPT, SHORT_EXACT, SMALL_NEST, WORTH_A_KERNEL, WORTH_A_TERM};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strategy {
    Auto,
    Privatized,
    Atomic,
    Ordered,
}

/// How often a `custom` or `per_block` variable starts afresh.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stretches {
    Never,
    /// For `custom`.
    Long,
    /// For `custom`, where the rest of the body is costly.
    Short,
    /// For `per_block`.
    Blocks,
}

/// What a loop scans.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scanning {
    Nothing,
    /// The loop carries only running sums, and has no exit or scatter.
    Sums,
    /// The loop carries only `p = k·p + x`, with an invariant `k`.
    Filter,
    /// The loop carries only sums modulo `m`, with invariant coefficients.
    Residues,
    /// Some of its scans are other systems.
    Systems,
    Other,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// Its file and line.
    pub place: &'static str,
    /// Iterations in one serial block.
    pub block: usize,
    /// Whether the user has chosen that. The loop then runs in those blocks, whatever it costs.
    pub has_own_block: bool,
    pub strategy: Strategy,
    /// Whether every accumulator is a sum.
    pub only_sums: bool,
    /// Whether the loop is inside one that has the threads.
    pub inner: bool,
    /// Whether the body has inner loops or unknown calls, so that even a short loop may be heavy.
    pub costly: bool,
    /// Whether that is for more than its updates of maps and of lists, so that threads may pay in an unoptimized build.
    pub may_be_slow: bool,
    /// Roughly the operations in one iteration, or zero if there is no bound on them.
    pub weight: usize,
    /// The scalars that it carries.
    pub accumulators: usize,
    /// Whether some of the body runs only under a condition.
    pub guarded: bool,
    /// Whether the body reads at an index that changes, other than along a column.
    pub looks_up: bool,
    /// The last stage that can exit.
    pub exit_stage: Option<usize>,
    /// Whether an iteration may have to be run again, as a selection's winner is.
    pub replays: bool,
    /// Whether inner loops have lanes in the stages, which they lack in the user's own loop.
    pub nested: bool,
    /// Whether the lengths of the inner loops are bounded before the loop starts.
    pub measures_rows: bool,
    /// Whether an iteration stores to a range, a column or a plane of a container, whose bounds it checks.
    pub has_rows: bool,
    /// Whether the loop has the plain one's bits whatever its types are, as it only stores.
    pub only_stores: bool,
    /// Whether the odd stages run in iteration order, as `strategy = ordered` has them for scalars.
    pub ordered: bool,
    /// Whether each float takes one term in an iteration, so that strips of one iteration have the plain order.
    pub is_stepwise: bool,
    /// Whether the loop scans, and a variable that is spelled as a float takes several terms or factors. Only the user's loop then has the plain order.
    pub regroups_steps: bool,
    /// Whether each iteration updates about every element of the scatter targets.
    pub sweeps: bool,
    /// About how many updates of scatter targets an iteration makes.
    pub updates: u64,
    /// Whether the body does little besides its updates of the scatter targets.
    pub only_updates: bool,
    pub stretches: Stretches,
    pub scanning: Scanning,
    /// Whether some iterations give each scanned variable a value that does not depend on its old one.
    pub resets: bool,
    /// Whether it then has one early stage, which may leave out the iterations before a reset.
    pub looks_back: bool,
    /// Whether the iterations of different strips may run in any order, as the body is light and can neither exit nor panic.
    pub interleaves: bool,
    /// Whether a stage runs the body from states that the plain loop may never be in.
    pub guesses: bool,
    /// Whether the first stage is that of a machine, and reports the iterations in which later ones have work.
    pub sifts: bool,
    /// Whether more than one stage may panic, so that the first panic to come need not be the plain loop's.
    pub fails_in_stages: bool,
    /// Whether the user's crate checks integers for overflow.
    pub checks_overflow: bool,
    /// Whether an operator that decides an exit, or runs from a guessed state, may overflow and so panic.
    pub may_overflow_ahead: bool,
    /// The first stage that makes an opaque call. No iteration may run again once it has been through that.
    pub call_stage: Option<usize>,
    /// Whether an accumulator is subtracted from.
    pub subtracts: bool,
    /// Whether the body has an array that may take much of the stack.
    pub has_arrays: bool,
    /// Whether the loop has the option `check`, and so is cut into batches even where that cannot pay.
    pub is_checked: bool,
    /// Whether it has the option `comm`.
    pub has_ranks: bool,
    /// Whether the user's crate is unoptimized, so that vectors and unrolling only cost time.
    pub is_unoptimized: bool,
}

/// A type that stands for one loop, so that the code for other shapes is never compiled for it.
pub trait Shaped {
    const SHAPE: &'static Shape;
}

impl Shape {
    /// That of a light loop with no options and nothing special. An expansion names only what differs.
    pub const PLAIN: Self = Self {
        place: "a function over slices",
        block: BLOCK,
        has_own_block: false,
        strategy: Strategy::Auto,
        only_sums: false,
        inner: false,
        costly: false,
        may_be_slow: false,
        weight: 4,
        accumulators: 1,
        guarded: false,
        looks_up: false,
        exit_stage: None,
        replays: false,
        nested: false,
        measures_rows: false,
        has_rows: false,
        only_stores: false,
        ordered: false,
        is_stepwise: false,
        regroups_steps: false,
        sweeps: false,
        updates: 1,
        only_updates: false,
        stretches: Stretches::Never,
        scanning: Scanning::Nothing,
        resets: false,
        looks_back: false,
        interleaves: false,
        guesses: false,
        sifts: false,
        fails_in_stages: false,
        checks_overflow: false,
        may_overflow_ahead: false,
        call_stage: None,
        subtracts: false,
        has_arrays: false,
        is_checked: false,
        has_ranks: false,
        is_unoptimized: false,
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn scans(&self) -> bool {
        !matches!(self.scanning, Scanning::Nothing)
    }

    /// Whether the loop has none of the options `custom`, `per_block`, `check` and `comm`, which say where it is cut.
    pub(crate) const fn is_usual(&self) -> bool {
        matches!(self.stretches, Stretches::Never) && !(self.is_checked || self.has_ranks)
    }

    /// Whether the body does little besides its updates.
    pub(crate) const fn is_light(&self) -> bool {
        !self.costly && self.weight < LIGHT
    }

    /// Whether an iteration is sure to be too quick for threads to share a block. The term of each accumulator would pass through memory.
    pub(crate) const fn has_light_terms(&self) -> bool {
        !self.costly && self.weight < LIGHT + WORTH_A_TERM * self.accumulators.saturating_sub(1)
    }

    /// Whether `len` iterations are sure to be too few to time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_few(&self, len: usize) -> bool {
        !self.costly && len < FEW_OPERATIONS / self.weight.max(1)
    }

    /// The fewest iterations of a light body that pay for the call of a kernel which has no lanes to fill.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn shortest_kernel(&self) -> usize {
        (WORTH_A_KERNEL / self.weight.max(1)).min(SHORT_EXACT)
    }

    /// How many iterations of `len` the plain loop runs before the executor is asked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn head(&self, len: usize) -> usize {
        if self.only_stores && !(self.costly || self.has_own_block) && self.is_usual() && len < self.shortest_kernel() {
            return len;
        }
        let is_slight = self.scans() && self.weight > 0 && len < SMALL_NEST / self.weight;
        let is_left = !self.costly || is_slight || self.regroups_steps && !self.nested;
        // A loop that exits at once should cost no more than the plain one.
        if is_left && self.is_short(len) || !self.costly && self.exit_stage.is_some() { self.short() } else { 0 }
    }

    /// Whether `len` iterations run in plain order, where the inner loops have these lengths.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_small_nest(&self, len: usize, inner: &[usize]) -> bool {
        // The user's own loop has no vectors for wide rows that it looks up, as a store might change their lengths. Our kernel has,
        // in the same order.
        let is_wide = len > 2 && inner.iter().any(|&trips| trips >= NARROWEST_SWEPT);
        let is_swept = self.sweeps && self.looks_up && self.is_stepwise && is_wide;
        self.is_short(len)
            && !is_swept
            && (!self.nested || inner.iter().all(|&trips| trips < SHORT_INNER_SUM))
            && inner.iter().fold(len, |all, &trips| all.saturating_mul(trips)) < SMALL_NEST
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn short(&self) -> usize {
        let usual = match (self.scanning, self.only_sums, self.inner) {
            // Such a scan makes two passes, which a light body must be long to pay for.
            (Scanning::Other, ..) if self.block >= BLOCK => return SHORT_SCAN,
            (Scanning::Sums | Scanning::Filter | Scanning::Residues, ..) => SHORT_BARE_SCAN,
            (Scanning::Systems | Scanning::Other, ..) => BLOCK,
            (.., true, true) => SHORT_INNER_SUM,
            (.., true, false) => SHORT_SUM,
            (.., false, _) => SHORT,
        };
        if self.block < usual { self.block } else { usual }
    }

    /// Whether `len` iterations run in plain order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_short(&self, len: usize) -> bool {
        len < self.short()
    }

    /// Whether `stage` may run code that the plain loop would not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn speculates(&self, stage: usize) -> bool {
        self.guesses || self.exit_stage.is_some_and(|last| stage < last)
    }

    /// Whether `stage` comes before the exits are known, and so may give up.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn may_give_up(&self, stage: usize) -> bool {
        self.exit_stage.is_some_and(|last| stage <= last)
    }

    /// Whether an iteration that has been through `stage` may have made an opaque call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn has_called(&self, stage: usize) -> bool {
        self.call_stage.is_some_and(|first| first <= stage)
    }

    /// Whether no code may run that the plain loop would not, as a panic there would be seen.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_cautious(&self) -> bool {
        self.may_overflow_ahead || (cfg!(panic = "abort") && self.exit_stage.is_some())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_serial(&self, stage: usize) -> bool {
        self.ordered && stage % 2 == 1
    }

    /// The iterations in one stretch. It is the block, or divides it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn stretch(&self, len: Option<usize>) -> Option<usize> {
        let wanted = match (self.stretches, len) {
            (Stretches::Never, _) => return None,
            (Stretches::Long, Some(len)) if self.is_short(len) => return None,
            (Stretches::Long, Some(len)) => (len / STRETCHES).max(SHORT),
            (Stretches::Short, Some(len)) => (len / STRETCHES).max(1),
            (Stretches::Short, None) => LANES,
            (Stretches::Blocks, _) | (Stretches::Long, None) => self.block,
        };
        Some(if wanted >= self.block { self.block } else { 1 << wanted.ilog2().min(self.block.trailing_zeros()) })
    }

    /// The iterations in one strip of a scan. It divides the block. Cost decides it only if every grouping `is_exact`.
    pub(crate) fn strip(&self, len: usize, usual: usize, is_exact: bool) -> usize {
        let longest = match self.costly {
            false => usual,
            // Short strips let a short, heavy loop spread.
            true if is_exact => (len / SHORT).clamp(1, LANES),
            true if self.is_short(len) => 1,
            true => usual,
        };
        1 << longest.ilog2().min(self.block.trailing_zeros())
    }
}

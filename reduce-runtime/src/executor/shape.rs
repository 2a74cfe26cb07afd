//! What the macro knows about a loop, as constants.

use crate::fold::LANES;

/// Loops shorter than this run in plain order. Part of the documented order of arithmetic.
const SHORT: usize = 256;

/// As [`SHORT`], for a loop that accumulates nothing but sums.
const SHORT_SUM: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strategy {
    Auto,
    Privatized,
    Atomic,
    Ordered,
}

pub struct Shape {
    /// Iterations in one serial block.
    pub block: usize,
    pub strategy: Strategy,
    /// Whether every accumulator is a sum.
    pub only_sums: bool,
    /// Whether the body has inner loops or unknown calls, so that even a short loop may be heavy.
    pub costly: bool,
    /// Roughly the operations in one iteration, if it is not costly.
    pub weight: usize,
    /// The last stage that can exit.
    pub exit_stage: Option<usize>,
    /// Whether the expansion runs a winning iteration again.
    pub replays: bool,
}

impl Shape {
    /// The default of the option `block`.
    pub const BLOCK: usize = 8192;

    /// How many iterations of `len` the plain loop runs before the executor is asked.
    #[inline(always)]
    pub(super) fn head(&self, len: usize) -> usize {
        // A loop that exits at once should cost no more than the plain one.
        if !self.costly && (self.is_short(len) || self.exit_stage.is_some()) { self.short() } else { 0 }
    }

    #[inline(always)]
    fn short(&self) -> usize {
        self.block.min(if self.only_sums { SHORT_SUM } else { SHORT })
    }

    /// Whether `len` iterations run in plain order.
    #[inline(always)]
    pub(super) fn is_short(&self, len: usize) -> bool {
        len < self.short()
    }

    /// The iterations in one strip of a scan. It divides the block.
    pub(super) fn strip(&self, len: usize) -> usize {
        // Short strips let a short, heavy loop spread.
        let longest: usize = if self.costly { (len / SHORT).clamp(1, LANES) } else { LANES };
        1 << longest.ilog2().min(self.block.trailing_zeros())
    }
}

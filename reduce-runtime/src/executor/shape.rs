//! What the macro knows about a loop, as constants.

use crate::fold::{LANES, SHORT, SHORT_SUM};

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
        let plain: bool = len < self.short(SHORT_SUM) || self.exit_stage.is_some();
        if plain && !self.costly { self.short(SHORT_SUM) } else { 0 }
    }

    /// The length below which a loop runs in plain order, if that of its folds is `usual`.
    #[inline(always)]
    pub(super) fn short(&self, usual: usize) -> usize {
        usual.max(SHORT_SUM).min(self.block)
    }

    /// The iterations in one strip of a scan. It divides the block.
    pub(super) fn strip(&self, len: usize) -> usize {
        // Short strips let a short, heavy loop spread.
        let longest: usize = if self.costly { (len / SHORT).clamp(1, LANES) } else { LANES };
        1 << longest.ilog2().min(self.block.trailing_zeros())
    }
}

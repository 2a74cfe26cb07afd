//! State that the body changes as it goes: scatter targets, and variables that are private to a batch.
//!
//! The loop starts with one sink for each, which reaches the user's variable. A batch on another
//! thread gets a fork, and the forks are joined in iteration order.

use std::ops::Range;

/// How a fork holds its updates of a scatter target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Holding {
    /// A list, which is applied in iteration order. Floats get the plain loop's bits.
    Log,
    /// A private copy of the target, which starts at the identity.
    Copy,
}

/// The iterations that the executor is about to run, numbered from zero.
#[derive(Clone, Copy)]
pub struct Extent {
    /// `None` for a plain iterator.
    pub len: Option<usize>,
    /// The iterations that came before.
    pub behind: usize,
    /// If there is one, forks start only at its multiples.
    pub stretch: Option<usize>,
}

pub trait Sinks: Sized {
    const ANY: bool = true;
    /// Whether every [`Holding`] gives an acceptable result.
    const EXACT: bool = true;
    /// Whether the user's variable changes before [`finish`](Self::finish).
    const WRITES: bool = true;
    /// Whether there is a scatter target.
    const SCATTERS: bool = false;
    /// Whether a fork can take [`Holding::Log`].
    const LOGS: bool = true;
    /// Whether a fork only holds stores, which the plain loop may well make faster.
    const BUFFERS: bool = false;
    /// Whether the first sink, by itself, gives the plain loop's bits.
    const IN_ORDER: bool = true;

    /// The number of elements in the scatter targets, or `None` if one of them cannot be reached.
    #[inline(always)]
    fn cells(&self) -> Option<usize> {
        Some(0)
    }
    /// Called on the first sink, before any iteration.
    #[inline(always)]
    fn prepare(&mut self, _: Extent) {}
    /// A sink for `iterations`, which no other sink runs.
    fn fork(&self, holding: Holding, iterations: Range<usize>) -> Self;
    /// Called before each iteration.
    #[inline(always)]
    fn at(&mut self, _iteration: usize) {}
    /// Takes in a fork that ran the next iterations.
    fn join(&mut self, later: Self);
    /// Whether the iterations must be run again, in order.
    #[inline(always)]
    fn is_lost(&self) -> bool {
        false
    }
    /// Called on the first sink, once every fork has been joined.
    #[inline(always)]
    fn finish(&mut self) {}
}

impl Sinks for () {
    const ANY: bool = false;
    const WRITES: bool = false;

    #[inline(always)]
    fn fork(&self, _: Holding, _: Range<usize>) {}
    #[inline(always)]
    fn join(&mut self, (): ()) {}
}

impl<A: Sinks, B: Sinks> Sinks for (A, B) {
    const EXACT: bool = A::EXACT && B::EXACT;
    const WRITES: bool = A::WRITES || B::WRITES;
    const SCATTERS: bool = A::SCATTERS || B::SCATTERS;
    const LOGS: bool = A::LOGS && B::LOGS;
    const BUFFERS: bool = A::BUFFERS || B::BUFFERS;
    const IN_ORDER: bool = A::IN_ORDER && B::IN_ORDER;

    #[inline(always)]
    fn cells(&self) -> Option<usize> {
        Some(self.0.cells()? + self.1.cells()?)
    }
    #[inline(always)]
    fn prepare(&mut self, extent: Extent) {
        self.0.prepare(extent);
        self.1.prepare(extent);
    }
    #[inline(always)]
    fn fork(&self, holding: Holding, iterations: Range<usize>) -> Self {
        (self.0.fork(holding, iterations.clone()), self.1.fork(holding, iterations))
    }
    #[inline(always)]
    fn at(&mut self, iteration: usize) {
        self.0.at(iteration);
        self.1.at(iteration);
    }
    #[inline(always)]
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
        self.1.join(later.1);
    }
    #[inline(always)]
    fn is_lost(&self) -> bool {
        self.0.is_lost() || self.1.is_lost()
    }
    #[inline(always)]
    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

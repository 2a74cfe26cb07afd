//! State that the body changes as it goes: scatter targets, and variables that are private to a batch.
//!
//! The loop starts with one sink for each, which reaches the user's variable. A batch on another
//! thread gets a fork, and the forks are joined in iteration order.

use crate::pool::helpers::Helpers;
use crate::state::scatter::sample::Sample;
use std::ops::Range;

/// How a fork holds its updates of a scatter target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Holding {
    /// A list, which is applied in iteration order.
    Log,
    /// A list, which the first sink keeps until [`Sinks::sample`].
    Sample,
    /// A private copy. Copies are joined in the tree.
    Copy,
    /// As `Copy`, with only the pages that are touched.
    Pages,
    /// A copy of one short range. Patches are applied in iteration order.
    Patch,
}

/// What an update of a slice does first. The hot loop is compiled once for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Direct,
    Copy,
    /// The patch is empty in a fork that logs or has pages.
    Patch,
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
    /// Whether they may all be left to the plain loop after they have run, with no change to any bit.
    pub may_abandon: bool,
}

/// Whether iterations change only what a sink points to, and never its own bytes.
#[derive(Clone, Copy)]
pub struct Steady(bool);

impl Steady {
    const NO: Self = Self(false);

    /// # Safety
    /// The result describes only sinks of which that is true.
    pub(crate) const unsafe fn vouched() -> Self {
        Self(true)
    }

    pub(crate) const fn holds(self) -> bool {
        self.0
    }
}

pub trait Sinks: Sized {
    const ANY: bool = true;
    /// Whether every [`Holding`] gives an acceptable result.
    const EXACT: bool = true;
    /// Whether the user's variable changes before [`finish`](Self::finish).
    const WRITES: bool = true;
    /// Whether there is a scatter target.
    const SCATTERS: bool = false;
    /// Whether there is a target that heeds its [`Access`].
    const ACCESSES: bool = false;
    /// Whether [`Holding::Patch`] may pay.
    const PATCHES: bool = true;
    /// Whether there are only slices, whose updates give the same result in any order.
    const COMMUTE: bool = false;
    /// Whether there is a map, whose number of keys only a sample can tell.
    const KEYED: bool = false;
    /// Whether a map's values have rows of no fixed width, whose updates even a copy must list one by one.
    const RAGGED: bool = false;
    /// Whether a fork only holds stores, which the plain loop may well make faster.
    const BUFFERS: bool = false;
    /// Whether it holds the index of each, unless they follow each other.
    const PLACES: bool = false;
    /// Whether a fork holds much until it is joined, so that this should be soon.
    const TAKES_TURNS: bool = true;
    /// Whether a kernel may work on a bitwise copy of the sink.
    const STEADY: Steady = Steady::NO;

    /// The number of elements in the scatter targets, or `None` if one of them cannot be reached.
    #[inline]
    fn cells(&self) -> Option<usize> {
        Some(0)
    }
    /// Called on the first sink, before any iteration.
    #[inline]
    fn prepare(&mut self, _: Extent) {}
    /// A sink for `iterations`.
    ///
    /// # Safety
    /// No other sink of this loop runs any of them. Unless there are none, the fork is dropped before the first sink.
    unsafe fn fork(&self, holding: Holding, iterations: Range<usize>) -> Self;
    /// A fork that runs no iteration.
    fn empty_fork(&self, holding: Holding) -> Self {
        // SAFETY: there are no iterations.
        unsafe { self.fork(holding, 0..0) }
    }

    /// Called before the last stage of some `iterations` of a counted source, if a sink [buffers](Self::BUFFERS).
    #[inline]
    fn before(&mut self, _iterations: Range<usize>) {}
    /// Called before each iteration.
    #[inline(always)]
    fn at(&mut self, _iteration: usize) {}
    #[inline(always)]
    fn access(&self) -> Access {
        Access::Direct
    }
    /// Tells the compiler what [`access`](Self::access) is.
    #[inline(always)]
    fn assume(&mut self, _: Access) {}
    /// Called on a fork between iterations, under [`Access::Patch`]. Returns whether to call again soon.
    fn settle(&mut self) -> bool {
        false
    }
    /// Called on a fork after its last iteration, by the thread that ran it.
    fn seal(&mut self) {}
    /// Takes in a fork that ran the next iterations.
    fn join(&mut self, later: Self, helpers: Helpers);
    /// Applies what was held as a sample, and describes it.
    fn sample(&mut self, _: &mut Sample) {}
    /// The updates that a fork has listed.
    fn logged(&self) -> usize {
        0
    }
    /// Whether the types leave a chance that they [are lost](Self::is_lost), in a way that depends on the batches.
    #[inline]
    fn may_be_lost(&self) -> bool {
        false
    }
    /// Whether the iterations must be run again, in order.
    #[inline]
    fn is_lost(&self) -> bool {
        false
    }
    /// Called on the first sink, once every fork has been joined.
    #[inline]
    fn finish(&mut self) {}
}

impl Sinks for () {
    const ANY: bool = false;
    const WRITES: bool = false;
    const COMMUTE: bool = true;
    const TAKES_TURNS: bool = false;
    // SAFETY: there are no bytes to change.
    const STEADY: Steady = unsafe { Steady::vouched() };

    unsafe fn fork(&self, _: Holding, _: Range<usize>) {}
    fn join(&mut self, (): (), _: Helpers) {}
}

impl<A: Sinks, B: Sinks> Sinks for (A, B) {
    const ANY: bool = A::ANY || B::ANY;
    const EXACT: bool = A::EXACT && B::EXACT;
    const WRITES: bool = A::WRITES || B::WRITES;
    const SCATTERS: bool = A::SCATTERS || B::SCATTERS;
    const ACCESSES: bool = A::ACCESSES || B::ACCESSES;
    const PATCHES: bool = A::PATCHES && B::PATCHES;
    const COMMUTE: bool = A::COMMUTE && B::COMMUTE;
    const KEYED: bool = A::KEYED || B::KEYED;
    const RAGGED: bool = A::RAGGED || B::RAGGED;
    const BUFFERS: bool = A::BUFFERS || B::BUFFERS;
    const PLACES: bool = A::PLACES || B::PLACES;
    const TAKES_TURNS: bool = A::TAKES_TURNS || B::TAKES_TURNS;
    const STEADY: Steady = if A::STEADY.holds() { B::STEADY } else { Steady::NO };

    #[inline]
    fn cells(&self) -> Option<usize> {
        if let (Some(first), Some(second)) = (self.0.cells(), self.1.cells()) { Some(first + second) } else { None }
    }
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        self.0.prepare(extent);
        self.1.prepare(extent);
    }
    unsafe fn fork(&self, holding: Holding, iterations: Range<usize>) -> Self {
        // SAFETY: the caller's.
        unsafe { (self.0.fork(holding, iterations.clone()), self.1.fork(holding, iterations)) }
    }
    #[inline]
    fn before(&mut self, iterations: Range<usize>) {
        self.0.before(iterations.clone());
        self.1.before(iterations);
    }
    #[inline(always)]
    fn at(&mut self, iteration: usize) {
        self.0.at(iteration);
        self.1.at(iteration);
    }
    #[inline(always)]
    fn access(&self) -> Access {
        if A::ACCESSES { self.0.access() } else { self.1.access() }
    }
    #[inline(always)]
    fn assume(&mut self, access: Access) {
        self.0.assume(access);
        self.1.assume(access);
    }
    fn settle(&mut self) -> bool {
        self.0.settle() | self.1.settle()
    }
    fn seal(&mut self) {
        self.0.seal();
        self.1.seal();
    }
    fn join(&mut self, later: Self, helpers: Helpers) {
        self.0.join(later.0, helpers);
        self.1.join(later.1, helpers);
    }
    fn sample(&mut self, sample: &mut Sample) {
        self.0.sample(sample);
        self.1.sample(sample);
    }
    fn logged(&self) -> usize {
        self.0.logged() + self.1.logged()
    }
    #[inline]
    fn may_be_lost(&self) -> bool {
        self.0.may_be_lost() || self.1.may_be_lost()
    }
    #[inline]
    fn is_lost(&self) -> bool {
        self.0.is_lost() || self.1.is_lost()
    }
    #[inline]
    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

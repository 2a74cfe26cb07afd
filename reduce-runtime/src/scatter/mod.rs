//! `a[k] ⊕= e`, where `k` comes from the data. The body sends each update to a sink.

pub mod atomic;
mod cells;
pub mod choice;
pub mod sink;

/// How a task holds its updates until they reach the target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Holding {
    /// A list, which is applied in iteration order. Floats get the plain loop's bits.
    Log,
    /// A private copy of the target, which starts at the identity.
    Copy,
}

/// All the targets of a loop. The value that the loop starts with writes to them directly.
pub trait Sinks: Sized {
    const ANY: bool = true;
    /// Whether any order of the updates is acceptable.
    const EXACT: bool;

    /// The number of elements in the targets.
    fn cells(&self) -> usize;
    /// A sink for the same targets, with no updates in it.
    fn fork(&self, holding: Holding) -> Self;
    /// Takes in the updates of a fork that ran later iterations.
    fn join(&mut self, later: Self);
    /// Called on the first sink, once every fork has been joined.
    #[inline(always)]
    fn finish(&mut self) {}
}

impl Sinks for () {
    const ANY: bool = false;
    const EXACT: bool = true;

    #[inline(always)]
    fn cells(&self) -> usize {
        0
    }
    #[inline(always)]
    fn fork(&self, _: Holding) {}
    #[inline(always)]
    fn join(&mut self, (): ()) {}
}

impl<A: Sinks, B: Sinks> Sinks for (A, B) {
    const EXACT: bool = A::EXACT && B::EXACT;

    #[inline(always)]
    fn cells(&self) -> usize {
        self.0.cells() + self.1.cells()
    }
    #[inline(always)]
    fn fork(&self, holding: Holding) -> Self {
        (self.0.fork(holding), self.1.fork(holding))
    }
    #[inline(always)]
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
        self.1.join(later.1);
    }
    #[inline(always)]
    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

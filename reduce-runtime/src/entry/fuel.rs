//! Bounds the inner loops of code that runs past an exit, which may never end on an item that the plain loop does not reach.

use crate::order::FIRST_FUEL;
use std::cell::Cell;

/// How many steps such loops may take in one iteration. The iteration then counts as an exit, and so is left to the
/// user's own loop.
#[derive(Clone, Copy)]
pub struct Fuel(u64);

impl Fuel {
    pub const FIRST: Self = Self(FIRST_FUEL);

    /// That for the next run of the executor. It grows, so that iterations that are merely long get their threads.
    #[inline(always)]
    pub fn grant(&mut self) -> Self {
        let granted = *self;
        self.0 = self.0.saturating_mul(4);
        granted
    }

    /// The steps of one iteration.
    #[inline(always)]
    pub fn countdown(self) -> Countdown {
        Countdown(Cell::new(self.0))
    }
}

pub struct Countdown(Cell<u64>);

impl Countdown {
    /// Counts a step, and returns whether there is fuel for it.
    #[inline(always)]
    pub fn step(&self) -> bool {
        self.0.set(self.0.get().wrapping_sub(1));
        self.0.get() != 0
    }
}

//! Times a tiled nest against the other way to run it, which has the same bits.
//!
//! LLVM may have vectors for the user's own loops, and then only a measurement shows whether the tests before a kernel pay.

use crate::cpu::before_call;
use crate::schedule::variants::{self, Races, Timeable, Variant};
use crate::tuning::LONGEST_RACED;

/// The races of one nest in the source text.
pub struct Race(Races);

/// One call, with its operations.
pub struct Lap(variants::Lap<'static>, usize);

impl Lap {
    pub const NONE: Self = Self(variants::Lap::NONE, 0);

    #[inline(always)]
    pub fn end(self) {
        self.0.end(self.1);
    }
}

impl Race {
    #[expect(clippy::new_without_default, reason = "only ever a `static`")]
    pub const fn new() -> Self {
        Self(Races::new())
    }

    /// Whether to tile a call with this many `operations`, and its lap.
    #[inline(always)]
    pub fn start(&'static self, operations: usize) -> (bool, Lap) {
        before_call();
        self.choose(operations)
    }

    fn choose(&'static self, operations: usize) -> (bool, Lap) {
        let (variant, lap) = self.0.start(
            operations,
            Variant::USUAL.with_if(operations < LONGEST_RACED, Variant::WRITTEN),
            Timeable::WHOLE,
        );
        (!variant.has(Variant::WRITTEN), Lap(lap, operations))
    }
}

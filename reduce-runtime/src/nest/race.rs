//! Times a tiled nest against the other way to run it, which has the same bits.
//!
//! LLVM may have vectors for the user's own loops, and then only a measurement shows whether the tests before a kernel pay. Each
//! size of call has a race of its own, which is run again now and then.

use crate::pool::Moment;
use crate::schedule::profile::{cost_of, is_hurried};
use crate::tuning::{CALLS_PER_RACE, LONGEST_RACED, SMALLEST_TILED, TIMED_CALLS};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A call's size is the logarithm of its operations.
const SIZES: usize = (LONGEST_RACED / SMALLEST_TILED).ilog2() as usize;
/// A cost is that of this many operations, which take far longer than a picosecond.
const UNIT: usize = 64;

struct Heat {
    calls: AtomicUsize,
    /// The least cost of the tiled nest, and of the other.
    costs: [AtomicUsize; 2],
}

/// The races of one nest in the source text.
pub struct Race([Heat; SIZES]);

/// One call, which is timed until its `end` if it is part of a race.
pub struct Lap(Option<(&'static AtomicUsize, Moment, usize)>);

impl Lap {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn end(self) {
        if let Some((least, started, operations)) = self.0 {
            note(least, started, operations);
        }
    }
}

#[cold]
fn note(least: &AtomicUsize, started: Moment, operations: usize) {
    least.fetch_min(usize::try_from(cost_of(started.elapsed(), operations / UNIT)).unwrap_or(usize::MAX), Relaxed);
}

/// Whether the call with this `number` in its race is tiled, and whether it is timed.
fn turn(number: usize, [tiled, other]: [usize; 2]) -> (bool, bool) {
    match number / TIMED_CALLS {
        // A nest that runs only a few times never pays for a race.
        0 | 1 => (true, number >= TIMED_CALLS),
        2 => (false, true),
        _ => (tiled <= other, false),
    }
}

impl Race {
    #[expect(clippy::new_without_default, reason = "only ever a `static`")]
    pub const fn new() -> Self {
        Self([const { Heat { calls: AtomicUsize::new(0), costs: [const { AtomicUsize::new(usize::MAX) }; 2] } }; SIZES])
    }

    /// Whether to tile a call with this many `operations`, and its lap.
    pub fn start(&'static self, operations: usize) -> (bool, Lap) {
        let size = (operations / SMALLEST_TILED).checked_ilog2().filter(|_| !is_hurried());
        let Some(Heat { calls, costs }) = size.and_then(|size| self.0.get(size as usize)) else {
            return (true, Lap::NONE);
        };
        let number = calls.load(Relaxed);
        calls.store((number + 1) % CALLS_PER_RACE, Relaxed);
        costs.iter().filter(|_| number == 0).for_each(|cost| cost.store(usize::MAX, Relaxed));
        let (is_tiled, is_timed) = turn(number, costs.each_ref().map(|cost| cost.load(Relaxed)));
        (is_tiled, Lap(is_timed.then(|| (&costs[usize::from(!is_tiled)], Moment::now(), operations))))
    }
}

#[cfg(test)]
mod tests {
    use super::{TIMED_CALLS, turn};

    #[test]
    fn both_ways_are_timed_and_then_the_quicker_runs() {
        let turns = |costs| [0, 1, 2, 3].map(|stage| turn(stage * TIMED_CALLS, costs));
        assert_eq!(turns([5, 9]), [(true, false), (true, true), (false, true), (true, false)]);
        assert_eq!(turns([9, 5])[3], (false, false));
    }
}

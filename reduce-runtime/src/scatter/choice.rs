//! Whether to privatize, and into how many copies. The choice changes the bits of a float target, so
//! it depends on the source text and the lengths alone.

use crate::executor::shape::{Shape, Strategy};

const MOST_COPIES: usize = 64;

/// Under `auto`, a copy must take this many iterations for each of its elements, to pay for clearing
/// and merging it.
const ITERATIONS_PER_CELL: usize = 8;

/// Under `auto`, a copy must also take this many iterations, to pay for allocating it.
const ITERATIONS_PER_COPY: usize = 8192;

/// A staged loop keeps a tape for each copy's iterations, and may never reach its end.
const LONGEST_STAGED: usize = 1 << 16;

/// Where each iteration updates about every element, a copy must take this many, and this many updates.
const SWEEPS_PER_COPY: usize = 32;
const UPDATES_PER_COPY: usize = 32_768;

/// The iterations that each private copy takes, or `None` to apply the updates in order.
pub fn segment(shape: &Shape, staged: bool, len: usize, cells: usize) -> Option<usize> {
    let worthwhile: usize = if shape.sweeps {
        SWEEPS_PER_COPY.max(UPDATES_PER_COPY / cells.max(1))
    } else {
        cells.saturating_mul(ITERATIONS_PER_CELL).saturating_add(ITERATIONS_PER_COPY)
    };
    let copies: usize = match shape.strategy {
        Strategy::Auto if len / worthwhile >= 2 => len / worthwhile,
        Strategy::Privatized if shape.costly => (len / cells.max(1)).max(2),
        Strategy::Privatized => (len / worthwhile).max(2),
        Strategy::Auto | Strategy::Atomic | Strategy::Ordered => return None,
    };
    // A power of two divides evenly among the usual numbers of threads.
    let even: usize = len.div_ceil(1 << copies.min(MOST_COPIES).ilog2());
    let segment: usize = if staged { even.min(worthwhile.max(LONGEST_STAGED)) } else { even };
    Some(if segment >= shape.block { segment.next_multiple_of(shape.block) } else { segment })
}

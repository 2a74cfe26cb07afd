#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

// The functions are annotated loops, whose expansions name this crate.
extern crate self as parallel_reduce;

mod axis;
mod error;
mod map;
mod numbers;
mod permute;
#[cfg(feature = "mpi")]
pub mod ranks;
mod reduce;
mod scan;
mod segments;

pub use axis::{reduce_axis, reduce_axis_into};
pub use error::Error;
pub use map::{filter, filter_into, map, map_into, zip_with, zip_with_into};
pub use numbers::{Float, argmax, argmin, dot, exact_dot, exact_sum, max, mean, min, sample_variance, sum, variance};
pub use permute::{backpermute, backpermute_into, permute, permute_into, reduce_by_key, reduce_by_key_into};
pub use reduce::{DEFAULT_BLOCK, map_reduce, map_reduce_in_blocks, reduce, reduce_in_blocks};
pub use scan::{exclusive_scan, exclusive_scan_into, scan, scan_into};
pub use segments::Segments;

pub use reduce_macros::parallel_reduce;
pub use reduce_runtime::{Associative, Dense, DenseMut, Grid, Gridded, Number, Semiring, op};

#[doc(hidden)]
pub use reduce_runtime::expansion as __private;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/loops.md")]
    struct Loops;
    #[doc = include_str!("../docs/nests.md")]
    struct Nests;
    #[doc = include_str!("../docs/calls.md")]
    struct Calls;
    #[doc = include_str!("../docs/recurrences.md")]
    struct Recurrences;
    #[doc = include_str!("../docs/states.md")]
    struct States;
    #[doc = include_str!("../docs/scatters.md")]
    struct Scatters;
    #[doc = include_str!("../docs/slices.md")]
    struct Slices;
    #[doc = include_str!("../docs/exact.md")]
    struct Exact;
    #[cfg(feature = "mpi")]
    #[doc = include_str!("../docs/mpi.md")]
    struct Mpi;
    #[doc = include_str!("../docs/options.md")]
    struct Options;
    #[doc = include_str!("../docs/types.md")]
    struct Types;
    #[doc = include_str!("../docs/refusals.md")]
    struct Refusals;
    #[doc = include_str!("../docs/debugging.md")]
    struct Debugging;
    #[doc = include_str!("../docs/migrating.md")]
    struct Migrating;
    #[doc = include_str!("../docs/errors.md")]
    struct Errors;
}

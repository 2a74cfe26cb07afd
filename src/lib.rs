//! One attribute that runs the reductions in ordinary loops on SIMD lanes and all cores.
//!
//! ```
//! use parallel_reduce::parallel_reduce;
//!
//! #[parallel_reduce]
//! fn peak_and_mean(x: &[f64]) -> (usize, f64) {
//!     let (mut sum, mut best, mut at) = (0.0, f64::NEG_INFINITY, 0);
//!     for (i, &v) in x.iter().enumerate() {
//!         sum += v;
//!         if v > best {
//!             (best, at) = (v, i);
//!         }
//!     }
//!     (at, sum / x.len() as f64)
//! }
//!
//! assert_eq!(peak_and_mean(&[1.0, 4.0, 1.0]), (1, 2.0));
//! ```
//!
//! The answer is the plain loop's, but for the rounding of floats that are regrouped. Those have the same bits on any number of
//! threads. A loop that cannot be taken is a compile error that says why.
//!
//! | For | See |
//! |---|---|
//! | The attribute, its marks and its options | [`macro@parallel_reduce`] |
//! | Reductions with no loop | [`reduce()`], [`map_reduce`], [`sum`], [`exact_sum`], [`argmax`], [`reduce_axis`] |
//! | Scans, maps and scatters with no loop | [`scan()`], [`map()`], [`filter`], [`permute()`], [`reduce_by_key`], [`Segments`] |
//! | Generic code, and types of your own | [`Number`], [`Associative`], [`Semiring`], [`DenseMut`], [`Gridded`] |
#![cfg_attr(feature = "mpi", doc = "| Arrays that are spread over machines | [`ranks`] |")]
//!
//! | Feature | What it adds |
//! |---|---|
//! | `ndarray`, `nalgebra`, `image`, `indexmap` | The containers of that crate, in loops |
//! | `num-complex` | Complex floats as accumulators |
//! | `mpi` | The module `ranks`, and the option `comm` |
//! | `log` | A record of how each call ran |
//!
//! The manual is the folder `docs` of this package. It starts with `tutorial.md`.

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
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/concepts.md")]
    struct Concepts;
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

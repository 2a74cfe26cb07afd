#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

pub use reduce_macros::parallel_reduce;
pub use reduce_runtime::{Associative, Dense, DenseMut, Number, Semiring, op};

#[doc(hidden)]
pub use reduce_runtime::expansion as __private;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/loops.md")]
    struct Loops;
    #[doc = include_str!("../docs/recurrences.md")]
    struct Recurrences;
    #[doc = include_str!("../docs/scatters.md")]
    struct Scatters;
    #[doc = include_str!("../docs/options.md")]
    struct Options;
    #[doc = include_str!("../docs/types.md")]
    struct Types;
    #[doc = include_str!("../docs/errors.md")]
    struct Errors;
}

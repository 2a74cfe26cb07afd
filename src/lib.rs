#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

pub use reduce_macros::parallel_reduce;
pub use reduce_runtime::{Associative, Dense, DenseMut, Number, op};

#[doc(hidden)]
pub use reduce_runtime::expansion as __private;

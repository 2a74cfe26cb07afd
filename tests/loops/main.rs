//! Annotated loops against their plain twins.

// A loop that is left sequential is reported through this lint.
#![deny(deprecated)]
#![allow(
    clippy::needless_range_loop,
    clippy::assign_op_pattern,
    clippy::filter_map_bool_then,
    clippy::swap_with_temporary,
    clippy::manual_clamp,
    clippy::unwrap_or_default,
    reason = "loops are spelled in many ways on purpose"
)]
#![allow(clippy::type_complexity, reason = "a case returns all its results")]

#[macro_use]
mod harness;
#[macro_use]
mod threads;

mod appends;
mod bits;
mod chains;
mod contests;
mod counters;
mod exits;
mod failures;
mod homomorphisms;
mod iterators;
mod machines;
mod maps;
mod names;
mod nests;
mod options;
mod parts;
mod places;
mod programs;
mod recurrences;
mod reductions;
mod scans;
mod scatters;
mod selections;
mod sources;
mod stages;
mod stores;
mod systems;
mod types;

//! Annotated loops against their plain twins.

// A loop that is left sequential is reported through this lint.
#![deny(deprecated)]
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern, reason = "loops are spelled in many ways on purpose")]

#[macro_use]
mod harness;

mod bits;
mod exits;
mod failures;
mod names;
mod recurrences;
mod reductions;
mod scans;
mod scatters;
mod selections;
mod sources;
mod stores;
mod threads;

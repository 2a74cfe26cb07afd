//! Annotated loops against their plain twins.

// A loop that is left sequential is reported through this lint.
#![deny(deprecated)]
#![allow(
    clippy::needless_range_loop,
    clippy::assign_op_pattern,
    clippy::filter_map_bool_then,
    clippy::swap_with_temporary,
    clippy::manual_clamp,
    clippy::nonminimal_bool,
    clippy::mem_replace_option_with_some,
    clippy::needless_late_init,
    clippy::unwrap_or_default,
    reason = "loops are spelled in many ways on purpose"
)]
#![allow(clippy::type_complexity, reason = "a case returns all its results")]

#[macro_use]
mod harness;
#[macro_use]
mod threads;

mod bits;
mod buffers;
mod calls;
mod captures;
mod checksums;
mod data;
mod decisions;
mod failures;
mod fields;
mod golden;
mod keyed;
#[cfg(all(feature = "image", feature = "indexmap", feature = "nalgebra"))]
mod libraries;
mod machines;
mod matrices;
mod models;
mod nests;
mod overflow;
mod owners;
mod periodic;
mod ranges;
mod recurrences;
mod reductions;
mod scans;
mod scatters;
mod selections;
mod shortlists;
mod sieves;
mod solvers;
mod stores;
// Their large inputs are slow in a debug build.
#[cfg(not(debug_assertions))]
mod memory;
#[cfg(not(debug_assertions))]
mod strategies;
mod systems;
mod types;
// An unoptimized build has no races against the plain loop, and no tiles.
#[cfg(not(debug_assertions))]
mod races;
#[cfg(not(debug_assertions))]
mod tiles;
#[cfg(not(debug_assertions))]
mod waves;

// These test what the macro makes of the source and how batches are run, which is the same in every profile. They would take
// minutes to optimize.
#[cfg(debug_assertions)]
mod appends;
#[cfg(debug_assertions)]
mod chains;
#[cfg(debug_assertions)]
mod checks;
#[cfg(debug_assertions)]
mod choices;
#[cfg(debug_assertions)]
mod contests;
#[cfg(debug_assertions)]
mod counters;
#[cfg(debug_assertions)]
mod exits;
#[cfg(debug_assertions)]
mod fallbacks;
#[cfg(debug_assertions)]
mod feeds;
#[cfg(debug_assertions)]
mod generated;
#[cfg(debug_assertions)]
mod hazards;
#[cfg(debug_assertions)]
mod helpers;
#[cfg(debug_assertions)]
mod homomorphisms;
#[cfg(debug_assertions)]
mod inference;
#[cfg(debug_assertions)]
mod iterators;
#[cfg(debug_assertions)]
mod loans;
#[cfg(debug_assertions)]
mod maps;
#[cfg(debug_assertions)]
mod meshes;
#[cfg(debug_assertions)]
mod names;
#[cfg(debug_assertions)]
mod options;
#[cfg(debug_assertions)]
mod parts;
#[cfg(debug_assertions)]
mod places;
#[cfg(debug_assertions)]
mod programs;
#[cfg(debug_assertions)]
mod sources;
#[cfg(debug_assertions)]
mod spellings;
#[cfg(debug_assertions)]
mod stages;

//! Runs a loop.
//!
//! A [`Program`](program::Program) is the loop's stages, as closures. The driver cuts its source into
//! batches. A batch goes through the stages that run ahead (exits and scans), each followed by a
//! turn that is taken in iteration order, and then through the last stage, which has the effects.
//! One thread does this in a plain loop; several share the batches through the pipeline. A loop that
//! needs no turns and no batches, as most do not, takes the shorter way of `flat`.
//!
//! Timing and the number of threads decide where batches are cut and who runs them. They never
//! decide the order of any arithmetic.

#[cfg(feature = "mpi")]
mod across;
mod ahead;
mod batch;
pub mod builder;
pub mod clock;
mod collector;
mod crew;
mod cuts;
mod drawing;
mod driver;
mod flat;
pub mod hands;
mod hints;
mod kernel;
mod ledger;
mod outcome;
pub mod pace;
mod passes;
pub mod patience;
mod pipeline;
pub mod pool;
pub mod program;
mod report;
mod sampled;
pub mod shape;
mod shares;
pub mod simd;
pub mod sites;
pub mod spread;
mod stack;
mod sync;
pub mod tape;
pub mod tree;
mod trial;
pub mod tried;
mod twin;
pub mod vetted;

//! The fixed tree across the ranks of an MPI communicator.
//!
//! Each rank summarizes its consecutive iterations as a [`stretch`]. Joining neighbouring stretches is associative to
//! the bit, so the [`schedule`] of messages is free.

#[cfg(feature = "mpi")]
pub mod lanes;
#[cfg(feature = "mpi")]
pub mod link;
#[cfg(feature = "mpi")]
mod loops;
#[cfg(feature = "mpi")]
mod packet;
#[cfg(feature = "mpi")]
pub mod runs;
pub mod schedule;
pub mod stretch;

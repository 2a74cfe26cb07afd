//! What a loop carries from one iteration to the next.
//!
//! A *summary* is a value that stands for what some iterations do: a [`fold`] for a final value, and a scan, such as a
//! [`system`], for a running one. A [sink](sinks) is state that the body changes in place: the target of a [`scatter`], or a
//! [`private`] variable.

pub mod fold;
pub mod private;
pub mod scatter;
#[cfg(feature = "mpi")]
pub mod shipped;
pub mod sinks;
pub mod system;

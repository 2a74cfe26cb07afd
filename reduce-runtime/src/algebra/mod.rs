//! What is known about types and operators. An operator is regrouped only on the proof of a trait
//! from this module.

pub mod associative;
pub mod chain;
#[cfg(feature = "num-complex")]
mod complex;
pub mod monoid;
pub mod number;
pub mod operand;
pub mod order;
pub mod ring;
pub mod scaled;
pub mod semiring;

/// A summary cannot be trusted, so its iterations must be run again, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Redo;

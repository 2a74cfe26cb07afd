//! What an expansion calls: the builder that hands a loop over, and its questions and checks.

pub mod builder;
pub mod check;
pub mod distinct;
pub mod feed;
pub mod fuel;
pub mod given;
pub mod parked;
pub mod periodic;
pub mod poison;
pub mod probes;
pub mod try_operator;

pub(crate) use probes::findings::Findings;

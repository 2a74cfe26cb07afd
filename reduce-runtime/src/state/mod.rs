//! What a loop carries from one iteration to the next.
//!
//! A *summary* is a value that stands for what some iterations do: a [`fold`] for a final value, and a scan, such as a
//! [`system`] or a [`trial`], for a running one. A [sink](sinks) is state that the body changes in place: the target of a [`scatter`], or a
//! [`private`] variable.

pub mod fold;
pub mod private;
pub mod scatter;
#[cfg(feature = "mpi")]
pub mod shipped;
pub mod sinks;
pub mod system;
pub mod trial;

pub(crate) use fold::Fold;
pub(crate) use fold::scan::Scan;
pub(crate) use fold::scans::Scans;
pub(crate) use scatter::hashing::Hashing;
pub(crate) use scatter::keyed::keyed;
pub(crate) use scatter::map::Map;
pub(crate) use scatter::numbers::HashedNumbers;
pub(crate) use scatter::part::part;
pub(crate) use scatter::route::field;
pub(crate) use scatter::sample::Sample;
pub(crate) use scatter::slice::slice;
pub(crate) use scatter::update::Update;
pub(crate) use sinks::{Access, Extent, Holding, Sinks};
pub(crate) use system::rings::Lawful;

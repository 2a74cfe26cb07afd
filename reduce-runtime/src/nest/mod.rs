//! What the kernel of an affine nest runs on.
//!
//! The compiler reorders such a nest without changing the order of any element's updates, so the result is the plain loop's.
//! The [`domain`] tests before the nest what syntax cannot prove. Each array that is read becomes a [`source`], and each that
//! is written a [`table`]. The kernel takes [`line`]s of their elements, whose bounds are checked once for a whole inner loop.
//! [`bands`] decides how many threads share the outermost loop, and its [`division`] how they do. Each has a [`claim`] on its elements.
//!
//! Nothing here trusts the compiler with memory. A thread that asks for an element which another may write panics.

pub mod bands;
pub mod carry;
pub mod claim;
pub mod counts;
pub mod division;
pub mod domain;
pub mod extreme;
pub mod line;
pub mod race;
mod register;
pub mod selection;
pub mod source;
pub mod table;
pub mod tiles;
pub mod typed;
pub mod wave;

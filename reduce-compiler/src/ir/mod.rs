//! The intermediate representation: a tree of loops over a graph of values.
//!
//! The [`Tree`] has the structure of the code, with every name resolved. Each node keeps the user's tokens around holes
//! for its children, so what is printed from it has the user's spans and types. A [`Loop`] is a header and the tree of a
//! body, in which inner loops are nodes. The [`Graph`](graph::Graph) gives each node of a body its value in SSA form.

pub mod callee;
mod declarations;
pub mod edit;
pub mod graph;
pub mod library;
pub mod lower;
mod macros;
pub mod nest;
pub mod pattern;
pub mod print;
mod query;
mod quoting;
pub mod source;
pub mod template;
mod tree;
pub mod verify;

pub use callee::{Callee, Effect, Intrinsic};
pub use nest::Loop;
pub use query::Path;
pub use tree::*;

//! The intermediate representation: a tree of loops over a graph of values.
//!
//! The [`Tree`] has the structure of the code, with every name resolved. Each node keeps the user's tokens around holes
//! for its children, so what is printed from it has the user's spans and types. A [`Loop`] is a header and the tree of a
//! body, in which inner loops are nodes. The [`Graph`](graph::Graph) gives each node of a body its value in SSA form.

mod callee;
mod declarations;
mod destinations;
mod edit;
pub mod graph;
mod heaps;
mod increment;
mod library;
pub mod lower;
mod macros;
mod nest;
mod pattern;
pub mod print;
mod query;
mod quoting;
mod source;
mod template;
mod tree;
pub mod verify;

pub use callee::{Callee, Effect, Intrinsic, Remaining, Style};
pub use declarations::is_concrete;
pub use destinations::Destination;
pub use edit::{Edit, Fresh, node};
pub use graph::{Cell, DefinitionId, Event, Graph, GuardId, Literal, Proof, Provenance, Value};
pub use increment::Increment;
pub use library::{
    ADAPTERS, APPENDS, CONSUMING, DIVIDING, ITERATING, MAKERS, OUTPUT, PARTIAL, PRIMITIVES, VISIBLE_FUNCTIONS,
    VISIBLE_METHODS, type_name,
};
pub use macros::PRINTING;
pub use nest::{Assumption, ChainResult, Loop, Plain, Setup};
pub use pattern::{Pattern, Projection, Shape};
pub use query::Path;
pub use source::{Argument, Counter, Form, Leaf, Mutability, Source};
pub use template::hole;

pub use tree::*;

/// The value that all of `votes` have, if there is one.
pub fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = Option<T>>) -> Option<T> {
    votes.next()?.filter(|first| votes.all(|other| other.as_ref() == Some(first)))
}

//! What is read from a function before it is lowered: its options, its marks and its size.

pub mod conditions;
pub mod environment;
pub mod errors;
pub mod groups;
pub mod hygiene;
pub mod marks;
pub mod neighbours;
pub mod options;
pub mod scope;
pub mod size;
mod thread_locals;

pub use environment::Environment;
pub(crate) use hygiene::hygienic;
pub use hygiene::{Hygiene, Name, PREFIX, at, identifiers, own, substituted};
pub use options::{Check, Claim, Declaration, Options, Pure, Strategy, path_of};
pub use thread_locals::{Definitions, has_method, is_static};

/// Whether `name` is one of the words in `list`.
pub fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}

//! What is read from a function before it is lowered: its options, its marks and its size.

pub mod conditions;
pub mod environment;
pub mod errors;
pub mod groups;
pub mod hygiene;
pub mod marks;
pub mod options;
pub mod size;
pub mod thread_locals;

/// Whether `name` is one of the words in `list`.
pub fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}

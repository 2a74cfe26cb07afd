//! The user's function as syntax: options, marks and names.

pub mod carries;
pub mod fresh;
pub mod groups;
pub mod marks;
pub mod names;
pub mod options;

//! The user's function as syntax: options, marks and names.

pub mod carries;
pub mod conditions;
mod flows;
pub mod fresh;
pub mod groups;
pub mod hygiene;
pub mod marks;
pub mod names;
pub mod options;
pub mod partners;
pub mod profile;
mod scopes;
pub mod size;
pub mod switch;
pub mod thread_locals;

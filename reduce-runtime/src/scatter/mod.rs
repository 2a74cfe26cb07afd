//! `a[k] ⊕= e`, where `k` comes from the data. The body sends each update to a sink.

pub mod atomic;
mod cells;
pub mod choice;
pub mod keyed;
pub mod nested;
pub mod parts;
pub mod placed;
pub mod sink;
pub mod terms;
pub mod update;

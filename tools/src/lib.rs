//! Testers for the development of `parallel-reduce`. `docs/testing.md` says how to run them.

pub mod batch;
pub mod compiler;
pub mod expansion;
pub mod generate;
mod grammar;
pub mod harness;
mod hide;
pub mod nests;
pub mod porting;
pub mod program;
mod respell;
pub mod shrink;

//! Each command, on small crates.
//!
//! No test depends on the machine's speed. The loops that must gain sleep in each iteration, which threads do side by side.

mod apply;
mod explain;
mod measure;
mod sample;
mod survey;

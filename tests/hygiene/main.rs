//! `loops.rs` in the 2024 edition. `tools/user` has it in that of 2021, where the library has another name.

use parallel_reduce as library;

mod constants;
mod loops;
mod variables;

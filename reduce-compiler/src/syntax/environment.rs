//! What the compiler is told about the build that it is part of.

/// The settings of one build. The default is an optimized build with no checks.
#[derive(Clone, Copy, Default, Debug)]
pub struct Environment {
    /// Whether integers panic on overflow in the user's crate.
    pub checks_overflow: bool,
    pub is_unoptimized: bool,
    /// Whether a closure captures all of a variable whose field it names, as it does before the 2021 edition.
    pub captures_whole: bool,
    /// Whether the runtime has its feature `mpi`.
    pub has_mpi: bool,
    /// The value of the variable `PARALLEL_REDUCE`, which is empty if it is not set.
    pub switch: &'static str,
}

//! The attribute macro of [`parallel-reduce`](https://docs.rs/parallel-reduce). Depend on that crate.

mod profile;

use proc_macro::TokenStream;
use reduce_compiler::Environment;

fn expand(options: TokenStream, function: TokenStream, switch: &'static str) -> TokenStream {
    let environment = Environment { has_mpi: cfg!(feature = "mpi"), switch, ..*profile::PROFILE };
    reduce_compiler::expand(options.into(), function.into(), environment).into()
}

/// Runs the reductions in the loops of this function, `impl` or inline `mod` on SIMD lanes and all cores.
///
/// The crate documentation of `parallel-reduce` lists the options.
#[proc_macro_attribute]
pub fn parallel_reduce(options: TokenStream, function: TokenStream) -> TokenStream {
    // Cargo builds this crate again, and so all that use it, when the variable changes.
    expand(options, function, option_env!("PARALLEL_REDUCE").unwrap_or_default())
}

/// As [`macro@parallel_reduce`], whatever `PARALLEL_REDUCE` says. The functions over slices keep their promises so.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library_loops(options: TokenStream, function: TokenStream) -> TokenStream {
    expand(options, function, "")
}

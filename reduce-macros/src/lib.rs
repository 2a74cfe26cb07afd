//! The attribute macro of [`parallel-reduce`](https://docs.rs/parallel-reduce). Depend on that crate.

mod analysis;
mod codegen;
mod contract;
mod desugar;
mod diagnostics;
mod expand;
mod explain;
mod lower;
mod pipeline;
mod plan;
mod ranks;
mod rewrite;
mod syntax;

use proc_macro::TokenStream;

/// Runs the reductions in this function's loops on SIMD lanes and all cores.
///
/// The crate documentation of `parallel-reduce` lists the options.
#[proc_macro_attribute]
pub fn parallel_reduce(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::function(options.into(), function.into(), syntax::switch::read()).into()
}

/// As [`macro@parallel_reduce`], whatever `PARALLEL_REDUCE` says. The functions over slices keep their promises so.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library_loops(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::function(options.into(), function.into(), Ok(syntax::switch::Switch::Off)).into()
}

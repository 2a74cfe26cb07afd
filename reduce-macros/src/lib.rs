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
/// An option in `#[parallel_reduce(…)]` holds for all the loops under the attribute. One in a `#[reduce(…)]` on a loop holds for that
/// loop, which must then be taken. On an `impl` or a `mod`, loops that cannot be taken are left as they are, in silence.
///
/// | Option | Meaning |
/// |---|---|
/// | `skip` | In a mark: leave this statement, and all inside it, as written. |
/// | `only_marked` | In the attribute: take only the loops that have a `#[reduce]`. |
/// | `helpers` | In the attribute: see into the functions and methods beside this function, in its file. |
/// | `explain` | Report what became of each loop, and why. |
/// | `check` | Run the plain loop too, and panic if they disagree. |
/// | `threads = false` | Lanes only: the same bits, no pool, and no need for `Send` or `Sync`. |
/// | `block = N` | Iterations in one serial block. The default is 8192. It changes the bits of floats. |
/// | `strategy = …` | How updates at an index meet: `auto`, `privatized`, `atomic`, or `ordered` for the plain loop's bits. |
/// | `exact` | Float sums are correctly rounded. |
/// | `pure`, `pure(f, …)` | You vouch that these calls, or all, return on every item and have no effects. |
/// | `sum(x, …)` | You vouch that `+=` and `-=` on `x`, or on its elements, are a vector sum. |
/// | `custom(x, identity = EXPR, merge = FN)` | You vouch that `x` is a reduction, with `FN(left, right) -> merged`. |
/// | `scratch(x, …)` | You vouch that every iteration resets `x` before it uses it. Each thread gets a clone. |
/// | `per_block(x = FN)` | Each block starts with `x = FN(block_index)`, as for a random generator. |
/// | `comm = EXPR` | Share the iterations among the ranks of an MPI communicator. It needs the feature `mpi`. |
/// | `crate = PATH` | The path of the library, if it is renamed or re-exported. |
///
/// By writing the attribute you assert that a call in a body may run on another thread, beside those of other iterations.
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

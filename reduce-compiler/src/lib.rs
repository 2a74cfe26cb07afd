//! The compiler behind [`parallel-reduce`](https://docs.rs/parallel-reduce). Depend on that crate.
//!
//! It is an ordinary library, and runs outside rustc too. Each of its folders uses only those before it:
//!
//! | Folder | Job |
//! |---|---|
//! | `syntax` | Options, marks and limits |
//! | `ir` | A tree of loops over a graph of values |
//! | `diagnostics` | Every refusal |
//! | `analysis` | Effects, values, subscripts and dependences |
//! | `form` | One form for `for`, `while` and chains |
//! | `simplify` | Rules that leave a body in its fewest forms |
//! | `classify` | A class for each carried place |
//! | `plan` | Stages, the order of arithmetic, and costs |
//! | `emit` | Tokens |

mod analysis;
mod classify;
mod diagnostics;
mod emit;
mod form;
mod function;
mod ir;
mod nests;
mod pipeline;
mod plan;
mod simplify;
mod syntax;
#[cfg(test)]
mod tests;

use proc_macro2::TokenStream;

pub use pipeline::Trace;
pub use syntax::environment::Environment;

/// What `#[parallel_reduce(options)]` makes of `function`: the function with its loops taken; or, if there are errors, as
/// it was and with them.
pub fn expand(options: TokenStream, function: TokenStream, environment: Environment) -> TokenStream {
    function::expand(options, function, environment, None)
}

/// What each pass makes of each loop in `function`, outermost first. The IR is verified after every pass.
pub fn trace(options: TokenStream, function: TokenStream, environment: Environment) -> Vec<Trace> {
    let mut traces = Vec::new();
    function::expand(options, function, environment, Some(&mut traces));
    traces
}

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
//! | `inline` | The bodies of closures, functions and methods in the places of their calls |
//! | `form` | One form for `for`, `while` and chains |
//! | `simplify` | Rules that leave a body in its fewest forms |
//! | `classify` | A class for each carried place |
//! | `plan` | Stages, the order of arithmetic, and costs |
//! | `emit` | Tokens |

mod analysis;
mod calls;
mod classify;
mod diagnostics;
mod emit;
mod feeds;
mod findings;
mod form;
mod function;
mod inline;
mod ir;
mod items;
mod nests;
mod parts;
mod pipeline;
mod plan;
mod simplify;
mod syntax;
#[cfg(test)]
mod tests;

use findings::Log;
use proc_macro2::TokenStream;

pub use analysis::{Call, Conduct};
pub use diagnostics::Reason;
pub use findings::{Finding, Level, Summary};
pub use pipeline::Trace;
pub use syntax::environment::Environment;

/// What `#[parallel_reduce(options)]` makes of `item`, which is a function, an `impl` or a module: the item with its loops
/// taken; or, if there are errors, as it was and with them.
pub fn expand(options: TokenStream, item: TokenStream, environment: Environment) -> TokenStream {
    items::expand(options, item, environment, None)
}

/// What each pass makes of each loop in `item`, outermost first. The IR is verified after every pass.
pub fn trace(options: TokenStream, item: TokenStream, environment: Environment) -> Vec<Trace> {
    let mut log = Log { traces: Some(Vec::new()), ..Log::default() };
    items::expand(options, item, environment, Some(&mut log));
    log.traces.unwrap_or_default()
}

/// What becomes of each loop in `item`.
pub fn survey(options: TokenStream, item: TokenStream, environment: Environment) -> Vec<Finding> {
    let mut log = Log::default();
    items::expand(options, item, environment, Some(&mut log));
    log.findings
}

/// What the `function` calls and does, unless it is past a size limit or is no function.
pub fn conduct(function: TokenStream) -> Option<Conduct> {
    fits(&function).then_some(())?;
    let function: syn::ImplItemFn = syn::parse2(function).ok()?;
    let tree = ir::lower::function(&function, &syntax::Hygiene::of(&function));
    Some(Conduct::of(&tree, tree.root(), matches!(function.sig.safety, syn::Safety::Unsafe(_))))
}

/// Whether `item` is within the size limits of the attribute.
pub fn fits(item: &TokenStream) -> bool {
    syntax::size::check(item).is_ok()
}

//! Rewrites a body into one that does the same, in terms that the analysis knows.
//!
//! Each pass reads the lowered loop and gives tokens, which are lowered again. The user's own loop
//! keeps the body as it was written.

mod aliases;
mod elements;
pub mod extremes;
mod fields;
mod forward;
pub mod keys;
mod lags;
mod lookups;
mod picks;
mod seed;
mod split;
mod swaps;
mod ties;
mod tuples;

use crate::desugar::Setup;
use crate::diagnostics::Refusal;
use crate::lower::Loop;
use crate::lower::ir::Id;
use crate::syntax::names::Names;
use crate::syntax::options::Options;
use proc_macro2::TokenStream;

pub struct Rewrite {
    pub body: TokenStream,
    pub setup: Option<Setup>,
}

impl From<TokenStream> for Rewrite {
    fn from(body: TokenStream) -> Self {
        Self { body, setup: None }
    }
}

/// A rewrite that gives a better plan.
pub fn improvement(lowered: &Loop) -> Option<Rewrite> {
    split::fields(lowered).or_else(|| elements::unroll(lowered)).or_else(|| elements::as_variables(lowered))
}

/// A rewrite for a loop that was refused, and whether a refusal of the result would be nearer the cause.
pub fn rescue(lowered: &Loop, names: &Names, options: &Options, refusal: &Refusal) -> Option<(Rewrite, bool)> {
    let clearer = lookups::as_entries(lowered)
        .or_else(|| keys::as_scatters(lowered))
        .or_else(|| aliases::inline(lowered, options))
        .or_else(|| fields::as_places(lowered))
        .or_else(|| aliases::index_inner_loop(lowered, options))
        .or_else(|| seed::option(lowered, names))
        .or_else(|| lags::as_variables(lowered, options))
        .or_else(|| extremes::as_updates(lowered))
        .or_else(|| swaps::as_assignments(lowered))
        .or_else(|| tuples::as_variables(lowered, refusal.fault.map(|(_, at): (Id, Id)| at)));
    let other = || {
        seed::first_iteration(lowered)
            .or_else(|| forward::stores(lowered, options))
            .or_else(|| ties::as_tuples(lowered))
            .or_else(|| picks::as_calls(lowered, options, refusal.fault?))
    };
    clearer.map(|rewrite: Rewrite| (rewrite, true)).or_else(|| Some((other()?, false)))
}

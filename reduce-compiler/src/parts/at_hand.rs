//! Lets the innermost loops of a nest that runs as written take the rows that they store to before they start.
//!
//! A `Vec` keeps its address and its length in memory. LLVM may know in the user's function that no store changes those, but it does not
//! in one that also gives the container to a kernel. It would load both for each element, and could use no vectors.

use super::{has_fewer, version};
use crate::analysis::parts::Cut;
use crate::analysis::{assigned_places, is_long};
use crate::emit::{self, AtHand};
use crate::ir::{Id, Kind, Tree};
use crate::syntax::Options;
use proc_macro2::TokenStream;
use std::collections::BTreeMap;

/// What takes the place of each such loop inside the node `id`.
fn inner_loops(tree: &Tree, id: Id, options: &Options) -> BTreeMap<Id, TokenStream> {
    let options = &Options { is_quiet: true, ..options.clone() };
    let is_innermost = |&inner: &Id| {
        let is_obstacle =
            |it: Id| tree.is_loop(it) && is_long(tree, it) || tree.is_jump(it) && tree[it].syntax.label.is_some();
        tree[inner].kind == Kind::For && is_long(tree, inner) && !(tree[inner].first..inner).any(is_obstacle)
    };
    let with_rows = |inner: Id| {
        let version = version::of(tree, inner, Cut::Rows, options)?;
        let rewritten = version.tree.unparenthesized(version.id);
        let is_short = has_fewer(tree, inner, "FEWEST_IN_ROWS", options);
        Some((inner, emit::parts::expansion(tree, inner, &version.borrowings, is_short, &rewritten, options)))
    };
    (tree[id].first..id).filter(is_innermost).filter_map(with_rows).collect()
}

/// Such loops in the node `id`, or else the places that it assigns. The two would borrow the same containers.
pub fn of(tree: &Tree, id: Id, options: &Options) -> AtHand {
    if options.environment.is_unoptimized {
        return AtHand::Places(Vec::new());
    }
    let inner = inner_loops(tree, id, options);
    if inner.is_empty() { AtHand::Places(assigned_places(tree, id)) } else { AtHand::Rows(inner) }
}

/// The loop `id` as it is written, with those at hand.
pub fn written(tree: &Tree, id: Id, options: &Options) -> TokenStream {
    of(tree, id, options).around(tree, options, |replace| tree.unparenthesized_with(id, replace))
}

//! Takes the `return`s out of closures, so that their bodies can stand anywhere.
//!
//! ```text
//! |x| { if x < 0.0 { return 0.0; } x.sqrt() }
//! |x| { if x < 0.0 { 0.0 } else { x.sqrt() } }
//! ```
//!
//! Any other `return` becomes a `break` from a labelled block.

use crate::ir::{Edit, Id, Kind, Tree, node};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

fn bare(tree: &Tree, statement: Id) -> Id {
    if tree[statement].kind == Kind::Statement { tree[statement].kids[0] } else { statement }
}

/// Whether `block` ends with a `return`.
fn returns(tree: &Tree, block: Id) -> bool {
    tree[block].kids.last().is_some_and(|&last| tree[bare(tree, last)].kind == Kind::Return)
}

/// The last `statements` of a closure, less the `return`s that become values. Those are taken out of `left`.
fn ending(tree: &Tree, statements: &[Id], left: &mut BTreeSet<Id>) -> TokenStream {
    let Some((&first, rest)) = statements.split_first() else { return TokenStream::new() };
    let id = bare(tree, first);
    match (&tree[id].kind, &tree[id].kids[..]) {
        (Kind::Return, value) => {
            left.remove(&id);
            value.iter().map(|&value| node(value)).collect()
        }
        (Kind::If, &[test, then]) if returns(tree, then) => {
            let (test, then, rest) = (node(test), ending(tree, &tree[then].kids, left), ending(tree, rest, left));
            quote!(if #test { #then } else { #rest })
        }
        _ => {
            let (semicolon, first, rest) =
                (tree.is_statement(first).then(|| quote!(;)), node(first), ending(tree, rest, left));
            quote!(#first #semicolon #rest)
        }
    }
}

/// Rewrites each closure that has a name or is a helper, unless it has the loop `id` in it.
pub(super) fn remove(edit: &mut Edit<'_>, id: Id) {
    let tree = edit.tree;
    let is_named = |closure: Id| tree.let_of(closure).is_some() || tree[closure].parent == Some(tree.root());
    for closure in tree.ids().filter(|&it| tree.is_closure(it) && is_named(it) && !tree.contains(it, id)) {
        let is_own = |&it: &Id| tree.repeaters(it).find(|&outer| tree.is_closure(outer)) == Some(closure);
        let (body, all) = (tree[closure].kids[0], tree.subtree(closure).filter(|&it| tree[it].kind == Kind::Return));
        let mut left = BTreeSet::from_iter(all.filter(is_own));
        if left.is_empty() {
            continue;
        }
        let is_plain = tree.is_block(body) && !tree.is_breakable(body);
        let statements = if is_plain { ending(tree, &tree[body].kids, &mut left) } else { node(body) };
        let label = (!left.is_empty()).then(|| edit.label(tree[body].extent.0));
        for jump in left {
            let value = tree[jump].kids.first().map(|&value| node(value));
            edit.replace(jump, quote!(break #label #value));
        }
        let label = label.iter();
        edit.replace(body, quote!(#(#label:)* { #statements }));
    }
}

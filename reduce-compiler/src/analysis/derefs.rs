//! The places of a loop that a `Deref` of the user's may lead to.
//!
//! An expansion reads or borrows `slot.k` before the first iteration. If `slot` is empty and its `Deref` panics, the plain loop may
//! still be right, as it may have no iterations, or name the field only under a test.

use crate::ir::{Id, Kind, Tree};
use std::collections::BTreeMap;
use std::iter::successors;

/// Whether the variable or the constant `root` can be named before the loop `id`, and rustc knows its type there.
fn is_settled(tree: &Tree, id: Id, root: Id) -> bool {
    match tree[root].kind {
        Kind::Var(var) => {
            let is_assigned = |it: Id| tree.var(it) == Some(var) && tree.assignment_to(it).is_some();
            !(tree.is_bound_in(var, id) || tree.vars[var].hints.is_inferred || tree.subtree(id).any(is_assigned))
        }
        Kind::Constant(_) => !tree.subtree(id).any(|it| matches!(tree[it].kind, Kind::Item { .. })),
        _ => false,
    }
}

/// `root` with its fields and its `*`, up to the first index, unless that can only be a plain reference.
fn place_from(tree: &Tree, root: Id) -> Option<Id> {
    let projection = |&base: &Id| tree.projection_of(base).filter(|&it| tree[it].kind != Kind::Index);
    let (place, hints) = (successors(projection(&root), projection).last()?, tree.hints(root));
    let is_bare = tree[place].kind == Kind::Deref && tree[place].kids[0] == root;
    (!(is_bare && (hints.is_exclusive || hints.nesting.is_shared))).then_some(place)
}

/// One use of each such place in the loop or chain `id`, among those that can be named before it.
pub fn behind_deref(tree: &Tree, id: Id) -> Vec<Id> {
    let is_in_head = |part: Id| tree[id].kind == Kind::For && tree.contains(tree[id].kids[0], part);
    let is_unsafe = |part: Id| tree.ancestors(part).any(|outer| tree[outer].kind == Kind::Unsafe);
    let place = |root: Id| {
        place_from(tree, root).filter(|_| !is_in_head(root) && !is_unsafe(root) && is_settled(tree, id, root))
    };
    BTreeMap::from_iter(tree.subtree(id).filter_map(place).map(|it| (tree.text(it), it))).into_values().collect()
}

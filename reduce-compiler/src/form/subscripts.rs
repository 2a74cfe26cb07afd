//! Gives a `let` to each subscript that is kept in a variable from further out, as is usual in code that comes from C or Fortran.
//!
//! ```text
//! row = 2 * i + 1; a[row * n + j] = x;
//! let own = 2 * i + 1; row = own; a[own * n + j] = x;
//! ```
//!
//! The analysis writes out the values of `let`s, and so sees how such a subscript moves.

use crate::analysis::Mention;
use crate::ir::{Edit, Id, Kind, Op, Tree, VarId, node};
use quote::quote;
use std::collections::BTreeSet;

/// A subscript is followed back through so many variables.
const MOST_STEPS: usize = 3;

/// Whether `id` is part of a sum or a product that is a subscript, or that gets to one in so many `steps`.
fn feeds_subscript(tree: &Tree, id: Id, steps: usize) -> bool {
    let top = tree.ancestors(id).take_while(|&outer| is_affine_operation(tree, outer)).last().unwrap_or(id);
    let assigned =
        || tree.assignment(tree[top].parent?).filter(|&[_, value]| value == top).and_then(|[place, _]| tree.var(place));
    let goes_on = |var: VarId| {
        (top..=tree.root()).any(|used| tree.var(used) == Some(var) && feeds_subscript(tree, used, steps - 1))
    };
    tree.is_subscript(top) || steps > 0 && assigned().is_some_and(goes_on)
}

fn is_affine_operation(tree: &Tree, id: Id) -> bool {
    matches!(tree[id].kind, Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl)) || tree.is_cast_to_integer(id)
}

/// Makes the change for each assignment of a sum of counters and invariants, after which its block only computes with the variable.
pub(super) fn name(edit: &mut Edit<'_>) {
    let (tree, mut renamed) = (edit.tree, BTreeSet::new());
    let written = BTreeSet::from_iter(
        tree.ids().filter_map(|id| Mention::of(tree, id)).filter(|it| it.writer.is_some()).map(|it| it.path.var),
    );
    for statement in tree.ids().filter(|&id| tree[id].kind == Kind::Statement) {
        let (Some([place, value]), Some(block)) = (tree.assignment(tree[statement].kids[0]), tree[statement].parent)
        else {
            continue;
        };
        let is_steady = |part: Id| match tree.var(part) {
            Some(var) => !written.contains(&var) || renamed.contains(&part),
            None => tree[part].kind.is_leaf() || is_affine_operation(tree, part),
        };
        let Some(var) =
            tree.var(place).filter(|_| is_affine_operation(tree, value) && tree.subtree(value).all(is_steady))
        else {
            continue;
        };
        let uses = Vec::from_iter((statement..block).filter(|&id| tree.var(id) == Some(var)));
        let is_computed_with =
            |&id: &Id| tree.is_subscript(id) || matches!(tree.user(id), Some(Kind::Binary(_) | Kind::Cast(_)));
        if uses.iter().all(is_computed_with) && uses.iter().any(|&id| feeds_subscript(tree, id, MOST_STEPS)) {
            let (own, place, value) = (edit.fresh_for(place), node(place), node(value));
            edit.replace(statement, quote!(let #own = #value; #place = #own;));
            uses.iter().for_each(|&id| edit.replace(id, &own));
            renamed.extend(uses);
        }
    }
}

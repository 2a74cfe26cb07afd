//! The invariants that the stages get by value. That changes no result.
//!
//! A closure would borrow them. LLVM must load a place whose address is taken again after each store that might change it, in the
//! user's own loop too, and it cannot load one ahead of a test.

use super::Planner;
use crate::analysis::is_operand;
use crate::analysis::nest::is_moved;
use crate::analysis::parts::{grouped, suits_slice};
use crate::ir::{Effect, Id, Kind, PRIMITIVES, Tree};
use std::collections::BTreeMap;

/// One invariant, with its uses.
pub struct Given {
    pub uses: Vec<Id>,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A variable that is sure to be `Copy`. Its copy has its name. If it `is_term`, the number that it may refer to does as well.
    Shadowed { is_term: bool },
    /// A place that is read by value if it `is_copy`, and otherwise if rustc finds it to be a number. Unless the plain loop
    /// `is_sure` to read it, no `Deref` may run early for it.
    Read { is_copy: bool, is_sure: bool },
}

/// Whether the use `id` takes its place by value, which compiles in a loop only for a `Copy` type. A `&mut` that is assigned or cast may only be reborrowed.
fn moves(tree: &Tree, id: Id) -> bool {
    tree[id].parent.is_some_and(|user| match tree[user].kind {
        Kind::If | Kind::Arm | Kind::Block { .. } => true,
        Kind::Binary(_) | Kind::Let | Kind::Assign(Some(_)) | Kind::Index => is_moved(tree, id),
        _ => tree.is_cast_to(user, PRIMITIVES) || tree.range(user).is_some(),
    })
}

/// Whether the use `id` is sure to leave no reference to its place behind.
fn is_passing(tree: &Tree, id: Id) -> bool {
    match tree.user(id) {
        Some(Kind::Binary(_) | Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Aggregate(_)) => true,
        Some(Kind::If | Kind::Arm | Kind::Block { .. }) => true,
        Some(Kind::Let) => is_moved(tree, id),
        Some(Kind::Index | Kind::Assign(_) | Kind::Call(_)) => {
            let is_numeric = tree.method_on(id).is_none_or(|(_, it)| it.is_numeric() || it.effect == Effect::Math);
            tree.projection_of(id).or(tree.assignment_to(id)).is_none() && is_numeric
        }
        _ => false,
    }
}

impl Planner<'_> {
    /// How a stage gets the place that has these `uses`, if not by reference. Inner loops take the `sliced` containers.
    fn form(&self, uses: &[Id], sliced: &BTreeMap<Id, Id>) -> Option<Form> {
        let (tree, facts) = (self.tree, self.facts);
        let var = &tree.vars[tree.outer_path(uses[0])?.var];
        let is_whole = tree.var(uses[0]).is_some();
        let is_number = is_whole && (var.hints.is_integer || var.hints.is_float);
        let (is_copy, are_passing) =
            (is_number || uses.iter().any(|&id| moves(tree, id)), uses.iter().all(|&id| is_passing(tree, id)));
        let is_guarded = |&id: &Id| facts.graph.guards_of(id).any(|guard| !guard.repeats);
        if is_whole {
            // An inner loop takes the address of a slice that it reads.
            let is_slice = var.hints.is_written
                && var.hints.nesting.is_shared
                && uses.iter().any(|id| sliced.contains_key(id))
                && uses.iter().all(|&id| suits_slice(tree, id));
            // The copy would lack the user's `allow` for a name with a capital letter.
            let may_shadow = !var.name.text.contains(char::is_uppercase);
            if var.hints.is_exclusive || var.name.text == "self" {
                return None;
            } else if may_shadow && (is_slice || is_copy && are_passing && !var.is_ours) {
                let may_refer = !(is_number || var.hints.is_inferred) && self.options.is_concrete;
                let is_term = may_refer && uses.iter().all(|id| is_guarded(id) && is_operand(tree, *id));
                return Some(Form::Shadowed { is_term });
            }
        }
        // A macro may show the text of its arguments, and an unknown call may reborrow one.
        let is_shown = |&id: &Id| tree.ancestors(id).any(|it| tree.callee(it).is_some_and(|callee| callee.is_macro()));
        let is_lent = |&id: &Id| !is_copy && tree[id].parent.is_some_and(|user| tree.is_opaque(user));
        // An unsafe read may be right only under its test.
        let is_sure = uses.iter().any(|&id| facts.is_certain(id));
        let is_safe = is_sure || !self.options.is_unsafe && tree.ids().all(|id| tree[id].kind != Kind::Unsafe);
        // To ask for its type takes a reference, which a field of a packed struct does not allow.
        let may_ask = tree.outer_path(uses[0])?.fields.is_empty();
        let pays = (is_copy || may_ask && uses.iter().all(is_guarded)) && !self.options.environment.is_unoptimized;
        let may_read = are_passing && is_safe && !var.is_ours && !uses.iter().any(|id| is_shown(id) || is_lent(id));
        (pays && may_read).then_some(Form::Read { is_copy, is_sure })
    }

    pub(super) fn given(&self, sliced: &BTreeMap<Id, Id>) -> Vec<Given> {
        let tree = self.tree;
        let is_place = |&id: &Id| tree.outer_path(id).is_some() && self.facts.is_invariant(id);
        let all = Vec::from_iter(tree.ids().filter(is_place));
        let spellings = BTreeMap::from_iter(all.iter().map(|&id| (id, (tree.path(id), tree.text(id)))));
        let places = grouped(&all, |a, b| spellings[&a] == spellings[&b]);
        places.into_iter().filter_map(|uses| Some(Given { form: self.form(&uses, sliced)?, uses })).collect()
    }
}

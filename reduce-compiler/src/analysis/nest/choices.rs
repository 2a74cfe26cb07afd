//! The `if`s whose two values can both be computed, and one of them chosen with no branch.
//!
//! Lanes need that. It also matters for scalar code, as another order takes away the patterns that a CPU predicts branches by.

use super::Reader;
use crate::ir::{Effect, Id, Kind};

/// An `if` with more nodes keeps its branch.
const MOST_NODES: usize = 32;

pub struct Choice {
    pub branch: Id,
    /// The places and the constants in its values. The operators of any but a primitive type may panic.
    pub operands: Vec<Id>,
    /// The arrays that it reads. The elements of one with an `Index` of its own are not tested before the nest.
    pub sources: Vec<usize>,
}

impl Reader<'_> {
    /// The choice that `branch` makes. The accesses in it are known.
    pub(super) fn choice(&self, branch: Id) -> Option<Choice> {
        let (tree, nest, facts) = (self.tree, &self.nest, self.facts);
        let (Kind::If, &[test, _, _], false) = (&tree[branch].kind, &tree[branch].kids[..], tree.is_discarded(branch))
        else {
            return None;
        };
        let accesses = Vec::from_iter(nest.accesses.iter().filter(|it| (test + 1..branch).contains(&it.node)));
        let is_address = |id: Id| accesses.iter().any(|it| it.node != id && tree.contains(it.node, id));
        let is_function = |id: Id| {
            tree[id].parent.is_some_and(|call| tree.callee(call).is_some() && !tree.arguments(call).contains(&id))
        };
        let parts = Vec::from_iter((test + 1..branch).filter(|&id| !is_address(id) && !is_function(id)));
        let is_harmless = |&id: &Id| match &tree[id].kind {
            Kind::Index => accesses.iter().any(|it| it.node == id),
            Kind::Call(_) if nest.calls_import(tree, id) => true,
            Kind::Call(callee) if callee.is_opaque || !matches!(callee.effect, Effect::Trivial | Effect::Cheap) => {
                false
            }
            Kind::Assign(_) | Kind::Borrow { .. } | Kind::Match => false,
            _ => !(facts.may_fail(id) || self.checks_overflow && facts.may_overflow(id)),
        };
        let is_operand = |&id: &Id| {
            let is_place =
                matches!(tree[id].kind, Kind::Var(_) | Kind::Constant(_) | Kind::Index | Kind::Field(_) | Kind::Deref);
            is_place && tree.projection_of(id).is_none()
        };
        let is_trivial = parts.iter().all(|&id| tree.is_block(id) || tree[id].kind.is_leaf());
        let sources = accesses.iter().map(|it| it.array).collect();
        (!is_trivial && parts.len() <= MOST_NODES && parts.iter().all(is_harmless)).then(|| Choice {
            branch,
            operands: parts.iter().copied().filter(is_operand).collect(),
            sources,
        })
    }
}

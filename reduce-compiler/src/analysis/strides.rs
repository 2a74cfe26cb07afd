//! Reads with a short stride, like `a[i + 1]` and `a[2 * i]`. Their bounds can be checked once for the whole loop, which is what lets
//! LLVM use vectors.

use super::{Facts, Stride, changes, is_long};
use crate::ir::{Effect, Id, Kind, Literal, Op, Origin, Tree, VarId};
use crate::syntax::is_in;
use std::collections::BTreeMap;

/// Elements that are further apart wait for memory, beside which a check costs nothing.
const LONGEST_STRIDE: usize = 16;

/// Reads of one element, whose index moves by a literal in each iteration.
#[derive(Clone)]
pub struct Load {
    pub accesses: Vec<Id>,
    pub step: Stride,
}

/// Whether the element is only copied or computed with. A load's reference does not outlive the loop.
pub fn is_used_by_value(tree: &Tree, access: Id) -> bool {
    let place = tree.whole_place(access);
    tree[place].parent.is_some_and(|user| match &tree[user].kind {
        Kind::Borrow { .. } => false,
        _ if tree.matcher_of(place, &|pattern| pattern.borrows()).is_some() => false,
        Kind::Call(callee) if tree.method_on(place).is_some() => {
            let lends = callee.name.starts_with("as_")
                || is_in("bytes chunks chunks_exact first get iter last windows", &callee.name);
            callee.effect != Effect::Unknown && !lends
        }
        _ => true,
    })
}

pub(super) fn loads(facts: &Facts<'_>) -> Vec<Load> {
    let tree = facts.tree;
    // Under `if i < a.len()` or `if use_weights`, the slice may well be too short.
    let counts = |id| tree.var(id).is_some() && facts.unit_step(id).is_some() && !tree.is_in_subscript(id);
    let may_protect = |literal: &Literal| facts.is_invariant(literal.test) || tree.subtree(literal.test).any(counts);
    // By guard: whether one of its literals may protect an access.
    let mut protects = Vec::<bool>::new();
    for guard in &facts.graph.guards {
        let is_tangled =
            |&jump: &Id| facts.graph.guard_of[jump] < protects.len() && protects[facts.graph.guard_of[jump]];
        let is_own = guard.literals.iter().any(may_protect) || guard.jumps.iter().any(is_tangled);
        protects.push(is_own || guard.parent.is_some_and(|parent| protects[parent]));
    }
    let (mut loads, mut numbers) = (Vec::<Load>::new(), BTreeMap::new());
    for access in tree.ids().filter(|&id| tree[id].kind == Kind::Index && facts.places.symbol(id).is_none()) {
        let (base, index) = (tree[access].kids[0], tree[access].kids[1]);
        let is_safe_early = facts.is_certain(access)
            || facts.is_harmless(base) && facts.is_harmless(index) && !protects[facts.graph.guard_of[access]];
        // Borrowing the result of a call would borrow a temporary.
        let is_place = match tree[tree.base(base)].kind {
            Kind::Var(var) => tree.origin(var) == Origin::Outer,
            ref kind => matches!(kind, Kind::Constant(_)),
        };
        let is_once = tree.repeaters(access).all(|inner| !tree.is_closure(inner) && !is_long(tree, inner));
        if is_safe_early
            && is_place
            && is_once
            && facts.is_invariant(base)
            && is_used_by_value(tree, access)
            && let Some(step) = facts.stride(index, LONGEST_STRIDE)
        {
            let number = *numbers.entry(facts.graph.values[access]).or_insert_with(|| {
                loads.push(Load { accesses: Vec::new(), step });
                loads.len() - 1
            });
            loads[number].accesses.push(access);
        }
    }
    loads
}

impl Facts<'_> {
    /// Whether the loop only adds up a column: the row of a load changes with its counter, and the column with one of `outer`.
    pub fn sums_a_column(&self, outer: &[VarId]) -> bool {
        let tree = self.tree;
        let slopes = |index: Id| {
            self.affine(index).map(|form| Vec::from_iter(form.varying().map(|it| form.coefficient(Some(it)))))
        };
        let is_column = |access: Id| {
            let indices = tree.indices(access);
            let Some((&last, rows)) = indices.split_last() else { return false };
            let is_strided = slopes(last).is_some_and(|slopes| slopes.iter().any(|slope| slope.constant().is_none()));
            tree.subtree(tree.resolve(last)).any(|part| tree.var(part).is_some_and(|var| outer.contains(&var)))
                && (is_strided || rows.iter().any(|&row| slopes(row).is_some_and(|slopes| !slopes.is_empty())))
        };
        let is_sum =
            |id: Id| matches!(tree[id].kind, Kind::Assign(Some(Op::Add | Op::Sub)) | Kind::Binary(Op::Add | Op::Sub));
        let adds = |update: Id| {
            is_sum(update) || tree.assignment(update).is_some_and(|[_, value]| is_sum(tree.resolve(value)))
        };
        let changes = changes(tree, tree.root());
        changes.iter().all(|change| change.access.is_none() && change.writer.is_some_and(adds))
            && !changes.is_empty()
            && !tree.ids().any(|id| is_long(tree, id))
            && tree.ids().any(|id| tree[id].kind == Kind::Index && is_column(id))
    }
}

//! `ok = ok && check(x)`, and `if !found && test(x) { found = true }`.
//!
//! The plain loop stops calling `check` once `ok` is false, and later items may rely on that. Such a flag is taken to keep
//! its value, and the one iteration that changes it is left to the plain loop, as an exit is. So is a variable that is set
//! once: `if first.is_none() && test(x) { first = Some(i) }`.

use super::Class;
use crate::analysis::{Facts, Scalar};
use crate::ir::{Id, Kind, Literal, Op, unanimous};

/// Whether the scalar's one assignment runs only while it is `None`, or equal to a sentinel.
fn is_set_once(facts: &Facts<'_>, scalar: &Scalar) -> bool {
    let tree = facts.tree;
    let is_it = |id| scalar.uses.contains(&id);
    let is_unset = |&Literal { test, holds, .. }: &Literal| match (&tree[test].kind, &tree[test].kids[..], holds) {
        (Kind::Binary(Op::Eq), &[a, b], Some(true)) | (Kind::Binary(Op::Ne), &[a, b], Some(false)) => {
            is_it(a) && facts.is_invariant(b) || is_it(b) && facts.is_invariant(a)
        }
        (Kind::Call(callee), &[receiver], Some(holds)) => {
            is_it(receiver) && callee.name == if holds { "is_none" } else { "is_some" }
        }
        _ => false,
    };
    matches!(scalar.updates[..], [update] if tree.assignment(update).is_some() && facts.graph.literals(update).iter().any(is_unset))
}

/// Whether every update moves a `bool` the same way, and its value decides whether other code runs.
fn is_monotone(facts: &Facts<'_>, scalar: &Scalar) -> bool {
    let tree = facts.tree;
    // The only value that an update can change the flag to.
    let direction = |&update: &Id| {
        let value = tree[update].kids[1];
        let is_operand = |used: Id, op| {
            tree.ancestors(used).take_while(|&id| id <= value).all(|id| tree[id].kind == Kind::Binary(op))
        };
        let has_flag = |op| scalar.uses.iter().any(|&used| tree.contains(value, used) && is_operand(used, op));
        match tree[update].kind {
            Kind::Assign(Some(op @ (Op::BitAnd | Op::BitOr))) => Some(op == Op::BitOr),
            Kind::Assign(None) => {
                facts.graph.boolean(value).or(has_flag(Op::Or).then_some(true)).or(has_flag(Op::And).then_some(false))
            }
            _ => None,
        }
    };
    // A plain reduction evaluates the right side of `&&` whatever the left is.
    let guards_code = |read: Id| {
        let Some(&update) = scalar.updates.iter().find(|&&update| tree.contains(update, read)) else { return true };
        let mut operators = tree.ancestry(read).take_while(|&(parent, _)| parent != update);
        operators.any(|(parent, child)| {
            tree[parent].kids[0] == child && !tree[parent].kids[1..].iter().all(|&right| facts.is_total(right))
        })
    };
    unanimous(scalar.updates.iter().map(direction)).is_some()
        && scalar.updates.iter().any(|&update| tree.assignment(update).is_some())
        && scalar.reads(tree).any(guards_code)
}

pub fn class(facts: &Facts<'_>, scalar: &Scalar) -> Option<Class> {
    let is_set_once = scalar.private.is_none() && is_set_once(facts, scalar);
    (is_set_once || scalar.private.is_none() && is_monotone(facts, scalar)).then_some(Class::Flag { is_set_once })
}

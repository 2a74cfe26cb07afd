//! The operands that may be a reference where a number would do as well, as `x.borrow()` does in `mean += (x.borrow() - mean) / n`.

use crate::ir::{Id, Kind, Origin, Tree};

/// Whether `id` is an operand of arithmetic.
pub fn is_operand(tree: &Tree, id: Id) -> bool {
    let is_arithmetic = matches!(tree.user(id), Some(Kind::Binary(op) | Kind::Assign(Some(op))) if op.is_arithmetic());
    is_arithmetic && tree.assignment_to(id).is_none()
}

/// Whether `id` calls a method on a variable of the iteration, and its result is only ever an operand of arithmetic.
pub fn may_lend_term(tree: &Tree, id: Id) -> bool {
    let is_own = |receiver: Id| tree.var(tree.base(receiver)).is_some_and(|var| tree.origin(var) != Origin::Outer);
    let may_lend = tree.callee(id).is_some_and(|it| it.is_method() && it.is_opaque && !it.is_inferred());
    let is_term =
        |used: Id| is_operand(tree, used) || tree.let_of(used).is_some_and(|it| tree.pattern(it).ty().is_none());
    may_lend && is_own(tree[id].kids[0]) && tree.ids().filter(|&used| tree.resolve(used) == id).all(is_term)
}

//! `x += step`, however it is spelled.

use super::{Id, Kind, Op, Tree};

/// An update that adds to a variable, or subtracts from it.
#[derive(Clone, Copy)]
pub struct Increment {
    pub update: Id,
    pub place: Id,
    pub ascends: bool,
    pub step: Id,
}

impl Increment {
    pub fn of(tree: &Tree, update: Id) -> Option<Self> {
        let (Kind::Assign(op), &[place, value]) = (&tree[update].kind, &tree[update].kids[..]) else { return None };
        // A variable from before the loop keeps its value, whatever becomes of those that it was made from.
        let is_own = |&value: &Id| tree[update].repeater.is_none_or(|outer| tree.contains(outer, value));
        let value = tree.definition(value).filter(is_own).unwrap_or(value);
        let is_old = |id| tree.path(id).is_some() && tree.path(id) == tree.path(place);
        let (op, step) = match (op, &tree[value].kind, &tree[value].kids[..]) {
            (Some(op), ..) => (*op, value),
            (_, Kind::Binary(op), &[old, step]) if is_old(old) => (*op, step),
            (_, Kind::Binary(Op::Add), &[step, old]) if is_old(old) => (Op::Add, step),
            _ => return None,
        };
        matches!(op, Op::Add | Op::Sub).then_some(Self { update, place, ascends: op == Op::Add, step })
    }

    pub fn is_unit(&self, tree: &Tree) -> bool {
        tree.integer(self.step) == Some(1)
    }
}

//! Bools that depend on themselves in any way. One stage runs their updates from each of their states.

use super::{Classifier, Group, Method, System};
use crate::analysis::{Facts, Scalar, Set};
use crate::ir::{Id, Kind, Op, Tree};

/// The work doubles with each.
const MOST_BOOLS: usize = 3;

/// Whether the syntax shows `id` to be a `bool`.
pub fn is_bool(tree: &Tree, id: Id) -> bool {
    let id = tree.resolve(id);
    match tree[id].kind {
        Kind::Binary(Op::BitAnd | Op::BitOr | Op::BitXor) | Kind::Not => {
            tree[id].kids.iter().any(|&kid| is_bool(tree, kid))
        }
        Kind::Binary(op) => op.is_comparison() || matches!(op, Op::And | Op::Or),
        ref kind => matches!(kind, Kind::Literal(syn::Lit::Bool(_))),
    }
}

/// Whether `id` stands where only a `bool` can.
fn is_test(tree: &Tree, id: Id) -> bool {
    tree[id].parent.is_some_and(|parent| match tree[parent].kind {
        Kind::If | Kind::While | Kind::Arm => tree[parent].kids[0] == id && tree[parent].kids.len() > 1,
        Kind::Binary(Op::BitAnd | Op::BitOr | Op::BitXor) | Kind::Not => is_test(tree, parent),
        ref kind => matches!(kind, Kind::Binary(Op::And | Op::Or)),
    })
}

/// Whether `members` are all bools. One that is only a copy of another counts.
pub fn suits(facts: &Facts<'_>, members: Set) -> bool {
    let (tree, mut scalars) = (facts.tree, members.iter().map(|member| &facts.places.scalars[member]));
    let values =
        |scalar: &Scalar| Vec::from_iter(scalar.updates.iter().map(|&update| tree.resolve(tree[update].kids[1])));
    let is_shown = |scalar: &Scalar| {
        scalar.uses.iter().any(|&id| is_test(tree, id)) || values(scalar).into_iter().any(|value| is_bool(tree, value))
    };
    let unnegated = |value: Id| if tree[value].kind == Kind::Not { tree[value].kids[0] } else { value };
    let is_member = |value| facts.places.scalar_at(unnegated(value)).is_some_and(|it| members.contains(it));
    scalars.clone().any(is_shown) && scalars.all(|scalar| is_shown(scalar) || values(scalar).into_iter().any(is_member))
}

impl Classifier<'_> {
    /// The group of `members`, unless they are too many, or some of their code may fail in a state that the plain loop is not in.
    pub(super) fn bools(&self, members: Set) -> Option<Group> {
        let (facts, tree) = (self.facts, self.facts.tree);
        let feeding = self.dependence.feeding(tree, self.updates_of(members).into_iter());
        let may_fail = |id: Id| feeding[id] && facts.may_fail(id) && self.dependence.of_effect(tree, id).meets(members);
        let fits = suits(facts, members) && members.iter().count() <= MOST_BOOLS && !tree.ids().any(may_fail);
        fits.then(|| System::run(members, Method::Bools).into())
    }
}

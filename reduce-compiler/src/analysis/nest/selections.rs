//! `if x > best { best = x; at = (i, j) }`, where the nest has no other use of `best` and `at`.

use super::{LevelId, Reader};
use crate::ir::{Id, Kind, Op, Origin, Tree};

pub struct Selection {
    /// The `if`, and the loop that it is in.
    pub branch: Id,
    pub level: LevelId,
    /// What the condition asks before its comparison.
    pub guard: Option<Id>,
    /// The candidate wins if `candidate OP key`.
    pub op: Op,
    pub candidate: Id,
    /// The variable in the comparison.
    pub key: Id,
    /// The two sides of each other assignment.
    pub payload: Vec<[Id; 2]>,
}

/// The two sides of each statement of `block`, if all assign outer variables.
fn assignments(tree: &Tree, block: Id) -> Option<Vec<[Id; 2]>> {
    let is_outer = |place: Id| tree.var(place).is_some_and(|var| tree.origin(var) == Origin::Outer);
    let sides = |&statement: &Id| tree.assignment(tree.sole(statement)).filter(|&[place, _]| is_outer(place));
    tree[block].kids.iter().map(sides).collect()
}

impl Selection {
    /// Whether `id` is one of its variables.
    pub fn has(&self, tree: &Tree, id: Id) -> bool {
        let mut places = self.payload.iter().map(|&[place, _]| place).chain([self.key]);
        places.any(|place| tree.var(place) == tree.var(id))
    }
}

impl Reader<'_> {
    /// The selection that `branch` makes. The accesses in it are known.
    pub(super) fn selection(&self, branch: Id, level: LevelId) -> Option<Selection> {
        let (tree, facts) = (self.tree, self.facts);
        let (Kind::If, &[test, then]) = (&tree[branch].kind, &tree[branch].kids[..]) else { return None };
        let (guard, comparison) = tree.operands(test, Op::And).map_or((None, test), |[guard, it]| (Some(guard), it));
        let (&Kind::Binary(op), &[left, right]) = (&tree[comparison].kind, &tree[comparison].kids[..]) else {
            return None;
        };
        let mut payload = assignments(tree, then)?;
        let is_key = |&(_, candidate, key): &(Op, Id, Id), &[place, value]: &[Id; 2]| {
            tree.var(place) == tree.var(key) && facts.graph.same(value, candidate)
        };
        let readings = [(op, left, right), (op.mirrored()?, right, left)];
        let ((op, candidate, key), position) =
            readings.into_iter().find_map(|it| Some((it, payload.iter().position(|sides| is_key(&it, sides))?)))?;
        payload.remove(position);
        let count = |place: Id| tree.ids().filter(|&id| tree.var(id) == tree.var(place)).count();
        // Another order takes other candidates on the way, and so computes payloads that the plain nest does not.
        let is_tested = |id: Id| self.nest.accesses.iter().any(|access| tree.bases(access.node).any(|part| part == id));
        let is_harmless = |id: Id| !tree.is_assignment(id) && (!facts.may_fail(id) || is_tested(id));
        let is_plain = |&[place, value]: &[Id; 2]| count(place) == 1 && tree.subtree(value).all(is_harmless);
        (count(key) == 2 && payload.iter().all(is_plain)).then_some(Selection {
            branch,
            level,
            guard,
            op,
            candidate,
            key,
            payload,
        })
    }
}

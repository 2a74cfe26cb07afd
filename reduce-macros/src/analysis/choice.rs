//! `if x < best[k] { best[k] = x; at[k] = i }`: a selection for each element.

use super::Facts;
use super::cost::is_unknown;
use super::places::Symbol;
use super::targets::{Form, accesses, indices};
use super::values::are_same;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind, Op};

/// One such `if`.
#[derive(Clone)]
pub struct Choice {
    pub branch: Id,
    /// What the condition asks before its comparison.
    pub guard: Option<Id>,
    /// With the candidate on its left.
    pub op: Op,
    pub candidate: Id,
    /// The key, where it is compared.
    pub read: Id,
    /// The part that has the key, and the assignment to it.
    pub key: (usize, Id),
    /// The same for the other assignments, by part.
    pub followers: Vec<(usize, Id)>,
}

/// Collects the assignments in `id`, which must have nothing else but `let`s.
fn assignments(body: &Body, id: Id, found: &mut Vec<Id>) -> Option<()> {
    match body[id].kind {
        Kind::Block { .. } | Kind::Statement => {
            body[id].kids.iter().try_for_each(|&kid: &Id| assignments(body, kid, found))
        }
        Kind::Assign(None) => {
            found.push(id);
            Some(())
        }
        Kind::Let { .. } => Some(()),
        _ => None,
    }
}

fn choice(facts: &Facts<'_>, branch: Id) -> Option<Choice> {
    let (body, places) = (facts.body, &facts.places);
    let &[test, then] = body[branch].kids.as_slice().as_array().filter(|_| body[branch].kind == Kind::If)?;
    let (guard, comparison): (Option<Id>, Id) = match body[test].kind {
        Kind::Binary(Op::And) => (Some(body[test].kids[0]), body[test].kids[1]),
        _ => (None, test),
    };
    let (Kind::Binary(op), &[left, right]) = (&body[comparison].kind, body[comparison].kids.as_slice()) else {
        return None;
    };
    let part_of = |id: Id| if let Some(Symbol::Scatter(part)) = places.symbols[id] { Some(part) } else { None };
    let (mirrored, is_right): (Op, bool) = (op.mirrored()?, part_of(right).is_some());
    let (op, candidate, read): (Op, Id, Id) = if is_right { (*op, left, right) } else { (mirrored, right, left) };

    let mut updates: Vec<Id> = Vec::new();
    assignments(body, then, &mut updates)?;
    let (ours, base): (Vec<Id>, usize) = (indices(body, read), places.scattered[part_of(read)?].target);
    let is_beside = |place: Id| {
        let (theirs, target): (Vec<Id>, usize) = (indices(body, place), places.scattered[part_of(place)?].target);
        let row = |place: Id| accesses(body, place).last().map(|&last: &Id| body.text(body[last].kids[0]));
        let is_reachable: bool = if target == base {
            ours.len() == 1 || row(place) == row(read)
        } else {
            // Two arrays may lay their elements out differently.
            [target, base]
                .iter()
                .map(|&target: &usize| &places.targets[target])
                .all(|it| it.form != Form::Keyed && it.grid.is_none())
        };
        let is_same: bool =
            theirs.len() == ours.len() && theirs.iter().zip(&ours).all(|(&a, &b): (&Id, &Id)| are_same(body, a, b));
        part_of(place).filter(|_| is_reachable && is_same)
    };
    let mut followers: Vec<(usize, Id)> =
        updates.iter().map(|&update: &Id| Some((is_beside(body[update].kids[0])?, update))).collect::<Option<_>>()?;
    followers.sort_unstable();
    followers.windows(2).all(|pair: &[(usize, Id)]| pair[0].0 != pair[1].0).then_some(())?;
    let key: (usize, Id) = followers.remove(followers.iter().position(|&(part, _)| Some(part) == part_of(read))?);

    let leaves = |id: Id| {
        matches!(body[id].kind, Kind::Jump { .. } | Kind::Exit | Kind::Try | Kind::Borrow { mutable: true })
            || matches!(body[id].kind, Kind::Assign(_)) && !updates.contains(&id)
            || facts.control.checks.contains(&id)
            || body.mutator_on(id).is_some()
    };
    // With no followers, a strict comparison is a plain minimum or maximum.
    (are_same(body, candidate, body[key.1].kids[1])
        && !body.subtree(then).any(leaves)
        && body.closure_around(branch).is_none()
        && (!followers.is_empty() || matches!(op, Op::Le | Op::Ge)))
    .then_some(Choice { branch, guard, op, candidate, read, key, followers })
}

impl Choice {
    pub fn assignments(&self) -> impl Iterator<Item = (usize, Id)> {
        [self.key].into_iter().chain(self.followers.iter().copied())
    }

    fn is_like(&self, other: &Self) -> bool {
        self.op == other.op && self.assignments().map(|(part, _)| part).eq(other.assignments().map(|(part, _)| part))
    }
}

/// The choices, each of whose parts nothing touches but it and others like it.
pub fn find(facts: &Facts<'_>) -> Result<Vec<Choice>, Refusal> {
    let (body, places) = (facts.body, &facts.places);
    let choices: Vec<Choice> = body.ids().filter_map(|id: Id| choice(facts, id)).collect();
    for choice in &choices {
        let alike = || choices.iter().filter(|other: &&Choice| other.is_like(choice));
        let is_own = |access: Id| {
            alike().any(|other: &Choice| {
                other.read == access || other.assignments().any(|(_, update)| body[update].kids[0] == access)
            })
        };
        let base: usize = places.scattered[choice.key.0].target;
        for (part, update) in choice.assignments() {
            // Another target is lent whole to the sink of the key.
            let target: usize = places.scattered[part].target;
            let parts = places.scattered.iter().enumerate();
            let mut all = parts
                .filter(|&(other, scattered)| other == part || (target != base && scattered.target == target))
                .flat_map(|(_, scattered)| &scattered.accesses);
            if let Some(&access) = all.find(|&&access: &&Id| !is_own(access)) {
                return Err(diagnostics::beside_choice(body, access, update, places.targets[target].base));
            }
        }
        let is_index = |id: Id| choice.assignments().any(|(_, update)| body.contains(body[update].kids[0], id));
        let mut payload = body.subtree(body[choice.branch].kids[1]);
        if let Some(call) =
            payload.find(|&id: &Id| is_unknown(body, id) && !is_index(id) && !body.contains(choice.key.1, id))
        {
            return Err(diagnostics::call_in_choice(body, call));
        }
    }
    Ok(choices)
}

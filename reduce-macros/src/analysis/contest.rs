//! A selection whose key is a function of its variables: `if word.len() > longest.len() { longest = word }`.
//!
//! It is one if assigning the variables turns the key into the very candidate that it was compared with.

use super::class::{Class, reads};
use super::comparison::{self, Comparison};
use super::control::Guard;
use super::dependence::{Dependence, Set};
use super::places::{Scalar, Symbol};
use super::values::{are_same, core};
use super::{Facts, cost, private, selection};
use crate::diagnostics::{self, Refusal};
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind};
use crate::lower::source::Mutability;

pub struct Contest {
    /// The scalars that a win assigns.
    pub members: Vec<usize>,
    pub comparison: Comparison,
    /// Which of the comparison's operands is the key.
    pub key_side: usize,
    /// Whether the candidate wins when it is less, equal, greater, or unordered.
    pub wins: [bool; 4],
}

/// `id`, less what only borrows or copies its value.
fn essence(body: &Body, id: Id) -> Id {
    let id: Id = core(body, id);
    match &body[id].kind {
        Kind::Call(callee)
            if callee.is_method && is_in("as_slice as_str clone to_owned to_string to_vec", &callee.name) =>
        {
            essence(body, body[id].kids[0])
        }
        _ => id,
    }
}

struct Matcher<'a> {
    facts: &'a Facts<'a>,
    dependence: &'a Dependence,
    keys: Set,
}

impl Matcher<'_> {
    /// What the place `id` holds after a win, if it is one of the variables or a field of one.
    fn assigned(&self, id: Id) -> Option<Id> {
        let body: &Body = self.facts.body;
        match (self.facts.places.symbols[id], &body[id].kind) {
            (Some(Symbol::Scalar(scalar)), _) => {
                Some(essence(body, body[self.facts.places.scalars[scalar].updates[0]].kids[1]))
            }
            (_, Kind::Field(_)) => self.field(self.assigned(body[id].kids[0])?, id),
            _ => None,
        }
    }

    /// The part of the tuple or struct `whole` that the projection `field` gives.
    fn field(&self, whole: Id, field: Id) -> Option<Id> {
        let (body, Kind::Field(member)) = (self.facts.body, &self.facts.body[field].kind) else { return None };
        let position: usize =
            body.fields(whole)?.iter().position(|name| name.to_string() == quote::quote!(.#member).to_string())?;
        Some(essence(body, body[whole].kids[position]))
    }

    fn peeled(&self, id: Id) -> Id {
        let body: &Body = self.facts.body;
        let inner: Option<Id> = match &body[id].kind {
            _ if matches!(self.facts.places.symbols[id], Some(Symbol::Scalar(_))) => None,
            Kind::Deref | Kind::Borrow { mutable: false } => Some(body[id].kids[0]),
            Kind::Call(callee) if callee.is_method && is_in("as_slice as_str", &callee.name) => Some(body[id].kids[0]),
            _ => body.definition(id),
        };
        inner.map_or(id, |inner: Id| self.peeled(inner))
    }

    /// Whether `key` becomes `candidate` by a win.
    fn becomes(&self, key: Id, candidate: Id) -> bool {
        let body: &Body = self.facts.body;
        let (key, mut candidate): (Id, Id) = (self.peeled(key), essence(body, candidate));
        if !self.dependence.data[key].meets(self.keys) {
            return are_same(body, key, candidate) && self.facts.values().is_invariant(key);
        }
        if let Some(value) = self.assigned(key) {
            if let Kind::Field(_) = body[candidate].kind {
                candidate = self.field(essence(body, body[candidate].kids[0]), candidate).unwrap_or(candidate);
            }
            return are_same(body, value, candidate);
        }
        let is_pure: bool = matches!(
            body[key].kind,
            Kind::Field(_)
                | Kind::Index
                | Kind::Neg
                | Kind::Not
                | Kind::Cast(_)
                | Kind::Binary(_)
                | Kind::Call(_)
                | Kind::Aggregate
        );
        is_pure
            && !body.is_opaque(key)
            && body[key].kind == body[candidate].kind
            && body[key].template.to_string() == body[candidate].template.to_string()
            && body[key]
                .kids
                .iter()
                .zip(&body[candidate].kids)
                .all(|(&key, &candidate): (&Id, &Id)| self.becomes(key, candidate))
    }
}

fn recognize(facts: &Facts<'_>, dependence: &Dependence, settled: &[Option<Class>], index: usize) -> Option<Contest> {
    let (body, scalars): (&Body, &[Scalar]) = (facts.body, &facts.places.scalars);
    let literals: Vec<Guard> = facts.control.literals(body, scalars[index].updates[0]);
    let tests: Vec<&Guard> =
        literals.iter().filter(|guard: &&Guard| dependence.data[guard.test].contains(index)).collect();
    let &[&Guard { test, holds: Some(holds) }] = tests.as_slice() else { return None };
    let comparison: Comparison = comparison::of(body, test)?;
    let operands: &[Id] = &body[comparison.node].kids;
    let key_side: usize = usize::from(dependence.data[operands[1]].contains(index));
    let (key, candidate): (Id, Id) = (operands[key_side], operands[1 - key_side]);
    let keys: Set = dependence.data[key];

    let mut wins: [bool; 4] = comparison.values.map(|value: Option<bool>| value == Some(holds));
    if key_side == 0 {
        wins.swap(0, 2);
    }
    let is_member = |&scalar: &usize| {
        let Scalar { updates, private, .. } = &scalars[scalar];
        let is_payload: bool = reads(body, &scalars[scalar]).next().is_none();
        matches!(updates.as_slice(), &[update] if body[update].kind == Kind::Assign(None)
            && facts.control.literals(body, update) == literals
            && !dependence.data[body[update].kids[1]].meets(keys))
            && private.is_none()
            && !matches!(settled[scalar], Some(Class::Contested(_)))
            && (is_payload || keys.contains(scalar))
    };
    let members: Vec<usize> = (0..scalars.len()).filter(is_member).collect();
    let all: Set = members.iter().copied().map(Set::of).collect();
    let is_fresh = |read: Id| body.repeaters(read).next() == body.repeaters(scalars[index].updates[0]).next();
    let is_sound: bool = wins[0] != wins[2]
        && keys.iter().all(|key: usize| all.contains(key) && reads(body, &scalars[key]).all(is_fresh))
        && !dependence.data[candidate].meets(keys)
        && literals.iter().all(|guard: &Guard| guard.test == test || !dependence.data[guard.test].meets(keys))
        && private::observer(facts, dependence, all).is_none()
        && dependence.hiding_jump(facts, scalars[index].updates[0], all).is_none()
        && Matcher { facts, dependence, keys }.becomes(key, candidate);
    is_sound.then_some(Contest { members, comparison, key_side, wins })
}

/// A batch compares with an older key than the plain loop has, so more of its candidates win.
fn check_wins(facts: &Facts<'_>, dependence: &Dependence, contest: &Contest) -> Result<(), Refusal> {
    let body: &Body = facts.body;
    let all: Set = contest.members.iter().copied().map(Set::of).collect();
    let has_run = |id: Id| {
        (0..contest.comparison.node).any(|earlier: Id| {
            !dependence.control[earlier].meets(all)
                && body[earlier].kind == body[id].kind
                && are_same(body, earlier, id)
        })
    };
    let is_risky = |&id: &Id| {
        let is_call: bool = cost::is_unknown(body, id) && !body.is_discarded(id);
        dependence.control[id].meets(all) && facts.may_fail(id) && !is_call && !has_run(id)
    };
    let key: Id = facts.places.scalars[contest.members[0]].place;
    body.ids().find(is_risky).map_or(Ok(()), |risky: Id| Err(diagnostics::test_after_comparison(body, key, risky)))
}

/// Finds the contests, and settles the classes of their members.
pub fn find(
    facts: &Facts<'_>,
    dependence: &mut Dependence,
    settled: &mut [Option<Class>],
) -> Result<Vec<Contest>, Refusal> {
    let scalars: &[Scalar] = &facts.places.scalars;
    let is_last_write: Vec<bool> =
        settled.iter().map(|class: &Option<Class>| *class == Some(Class::LastWrite)).collect();
    // A plain selection has lanes, but gets its payload by running the winning iteration again.
    let cannot_replay: bool = facts.lowered.mutability == Mutability::Mutable
        || facts.lowered.source.is_plain()
        || scalars.iter().any(|scalar: &Scalar| scalar.private.as_ref().is_some_and(|private| private.claim.is_some()));
    let mut contests: Vec<Contest> = Vec::new();
    for index in 0..scalars.len() {
        if settled[index].is_some()
            || scalars[index].private.is_some()
            || !dependence.control[scalars[index].updates[0]].contains(index)
        {
            continue;
        }
        let Some(contest) = recognize(facts, dependence, settled, index) else { continue };
        let checked: Result<(), Refusal> = check_wins(facts, dependence, &contest);
        let is_better: bool = cannot_replay && contest.members.len() > 1 && checked.is_ok() && !contest.wins[3];
        if !is_better && selection::recognize(facts, dependence, &is_last_write, index).is_ok() {
            continue;
        }
        checked?;
        for &member in &contest.members {
            settled[member] = Some(Class::Contested(contests.len()));
            dependence.edges[member] =
                contest.members.iter().fold(dependence.edges[member], |set: Set, &other: &usize| set.without(other));
        }
        contests.push(contest);
    }
    Ok(contests)
}

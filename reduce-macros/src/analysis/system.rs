//! Variables that are updated together, linearly over a semiring.
//!
//! In `a = (a + x) % m; b = (b + a) % m;` both are linear over the integers modulo `m`. Of the four gains
//! between them, only that from `a` to `b` changes as iterations are composed.

use super::Facts;
use super::compensation;
use super::control::Guard;
use super::dependence::{Dependence, Set};
use super::places::{Scalar, Symbol};
use super::semiring::{self, Semiring};
use super::update::{Link, Operation, Spine};
use super::values::{are_same, is_harmless};
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::ir::{Body, Id, Kind};

/// A row of the pattern is one byte.
pub const MOST_COUPLED: usize = 8;

#[derive(PartialEq, Debug)]
pub struct System {
    /// In order. The first has the spine.
    pub members: Vec<usize>,
    pub semiring: Semiring,
    /// Bit `8 * i + j` is set if the gain from member `j` to member `i` is not constant.
    pub kept: u64,
    /// Whether the gains are the same in every iteration.
    pub steady: bool,
}

impl System {
    pub fn keeps(&self, i: usize, j: usize) -> bool {
        self.kept >> (MOST_COUPLED * i + j) & 1 == 1
    }

    pub fn position(&self, scalar: usize) -> usize {
        self.members.iter().position(|&member: &usize| member == scalar).expect("a member")
    }
}

struct Linear<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    dependence: &'a Dependence,
    spine: &'a Spine,
    semiring: Semiring,
}

/// The node whose value the assignment `id` stores.
pub fn assigned(body: &Body, id: Id) -> Id {
    if body[id].kind == Kind::Assign(None) { body[id].kids[1] } else { id }
}

impl Linear<'_> {
    /// Whether the gain from `member` to `id` is always one.
    fn is_unit(&self, id: Id, member: usize) -> bool {
        let depends =
            |id: Id| self.body.assignment_to(id).is_some() || self.dependence.of_effect(self.body, id).contains(member);
        match self.spine.links.get(&id) {
            Some(Link { base: Some(base), operations, .. }) => {
                match (operations.as_slice(), operations.first().and_then(|first: &Operation| first.other())) {
                    (&[only], Some(other)) => match (depends(*base), depends(other)) {
                        (true, false) => self.is_unit(*base, member),
                        (false, true) => {
                            !matches!(only, Operation::AddSpine { negated: true, .. }) && self.is_unit(other, member)
                        }
                        _ => false,
                    },
                    _ => {
                        operations.iter().all(|&operation: &Operation| self.semiring.only_offsets(self.body, operation))
                            && self.is_unit(*base, member)
                    }
                }
            }
            Some(link) if !link.operations.is_empty() => false,
            _ => {
                self.facts.places.symbols[id] == Some(Symbol::Scalar(member))
                    || self.body.definition(id).is_some_and(|value: Id| self.is_unit(value, member))
            }
        }
    }

    fn kept(&self, members: &[usize]) -> u64 {
        let scalars: &[Scalar] = &self.facts.places.scalars;
        let direct = |scalar: usize| -> Set {
            scalars[scalar].updates.iter().map(|&update: &Id| self.dependence.of_effect(self.body, update)).collect()
        };
        let sources: Vec<Set> = members.iter().map(|&member: &usize| Set::closure(direct(member), direct)).collect();
        let is_constant = |i: usize, j: usize| {
            let member: usize = members[i];
            if i != j {
                return !sources[i].contains(members[j]);
            }
            (0..members.len())
                .all(|k: usize| k == i || !(sources[i].contains(members[k]) && sources[k].contains(member)))
                && scalars[member].updates.iter().all(|&update: &Id| self.is_unit(assigned(self.body, update), member))
        };
        let entries = (0..members.len()).flat_map(|i: usize| (0..members.len()).map(move |j: usize| (i, j)));
        entries
            .filter(|&(i, j): &(usize, usize)| !is_constant(i, j))
            .map(|(i, j): (usize, usize)| 1 << (MOST_COUPLED * i + j))
            .sum()
    }

    fn is_steady(&self) -> bool {
        let is_fixed = |(_, operation): (Id, Operation)| {
            matches!(operation, Operation::Reset(_))
                || self.semiring.only_offsets(self.body, operation)
                || operation.nodes().into_iter().all(|id: Id| self.facts.values().is_invariant(id))
        };
        self.spine
            .links
            .keys()
            .chain(&self.spine.writes)
            .all(|&id: &Id| self.facts.control.is_unconditional(self.body, id))
            && self.spine.operations().all(is_fixed)
    }

    /// Whether `id` is, as far as can be told, a remainder or a value that was one.
    fn is_reduced(&self, id: Id) -> bool {
        match self.spine.links.get(&id).map(|link: &Link| (link.base, link.operations.as_slice())) {
            Some((Some(base), [] | [Operation::Cast])) => self.is_reduced(base),
            Some((Some(_), &[.., last])) => semiring::modulus(self.body, last).is_some(),
            Some((None, [])) => self.body.definition(id).is_none_or(|value: Id| self.is_reduced(value)),
            Some((None, _)) => true,
            None if matches!(self.body[id].kind, Kind::If | Kind::Match) => {
                self.body[id].kids[1..].iter().all(|&branch: &Id| self.is_reduced(branch))
            }
            None => {
                !matches!(self.body[id].kind, Kind::Block { has_tail: true } | Kind::Arm)
                    || self.body[id].kids.last().is_some_and(|&last: &Id| self.is_reduced(last))
            }
        }
    }

    /// There must be one modulus, which is known before the loop and has the last word.
    fn check_residues(&self, members: &[usize], first: Id) -> Result<(), (Id, Obstacle)> {
        let (body, control) = (self.body, &self.facts.control);
        let uncast = |id: Id| {
            std::iter::successors(Some(body.resolve(id)), |&id: &Id| {
                matches!(body[id].kind, Kind::Cast(_)).then(|| body.resolve(body[id].kids[0]))
            })
            .last()
            .unwrap_or(id)
        };
        let is_early: bool = is_harmless(body, first)
            || control.is_certain(body, first)
            || body.subtree(body.resolve(first)).all(|id: Id| !self.facts.may_fail(id) && body[id].kind != Kind::Index);
        for (id, (modulus, _)) in self
            .spine
            .operations()
            .filter_map(|(id, operation): (Id, Operation)| Some((id, semiring::modulus(body, operation)?)))
        {
            if matches!(body[body.resolve(modulus)].kind, Kind::Literal(syn::Lit::Float(_))) {
                return Err((id, Obstacle::FloatRemainder));
            }
            if !(is_early
                && self.facts.values().is_invariant(modulus)
                && are_same(body, uncast(modulus), uncast(first)))
            {
                return Err((id, Obstacle::Modulus));
            }
        }
        for updates in members.iter().map(|&member: &usize| &self.facts.places.scalars[member].updates) {
            let is_settled = |update: Id| {
                let ours: Vec<Guard> = control.literals(body, update);
                updates.iter().any(|&later: &Id| {
                    later >= update
                        && self.is_reduced(assigned(body, later))
                        && control.literals(body, later).iter().all(|guard: &Guard| ours.contains(guard))
                })
            };
            if let Some(&update) = updates.iter().find(|&&update: &&Id| !is_settled(update)) {
                return Err((update, Obstacle::Unreduced));
            }
        }
        Ok(())
    }
}

/// The system of `members`, whose updates have this spine.
pub fn recognize(
    facts: &Facts<'_>,
    dependence: &Dependence,
    members: &[usize],
    spine: &Spine,
) -> Result<System, Refusal> {
    let (body, scalars): (&Body, &[Scalar]) = (facts.body, &facts.places.scalars);
    // The variable into which the node at fault flows.
    let refusal = |(at, obstacle): (Id, Obstacle)| {
        let next = |&member: &usize| {
            scalars[member].updates.iter().copied().find(|&update: &Id| update >= at).map(|update: Id| (update, member))
        };
        let member: usize = members.iter().filter_map(next).min().map_or(members[0], |(_, member): (Id, usize)| member);
        diagnostics::not_associative(body, scalars[member].place, at, obstacle)
    };
    let semiring: Semiring = Semiring::of(body, spine, members.len()).map_err(refusal)?;
    let linear: Linear<'_> = Linear { facts, body, dependence, spine, semiring };
    match semiring {
        Semiring::Residues { modulus, .. } => linear.check_residues(members, modulus).map_err(refusal)?,
        Semiring::Ring { wraps: false }
            if members.len() > 1
                && let Some(at) = compensation::find(facts, spine) =>
        {
            return Err(refusal((at, Obstacle::Compensation)));
        }
        _ => {}
    }
    Ok(System { members: members.to_vec(), semiring, kept: linear.kept(members), steady: linear.is_steady() })
}

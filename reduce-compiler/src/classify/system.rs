//! Variables that are updated together, linearly over a semiring.
//!
//! In `a = (a + x) % m; b = (b + a) % m;` both are linear over the integers modulo `m`. Of the four coefficients between
//! them, only that from `a` to `b` changes as iterations are composed.

use super::semiring::modulus;
use super::{Class, Classifier, Condition, Group, Method, Semiring, compensation, linear};
use crate::analysis::{Cycle, Dependence, Facts, Link, Operation, Set, assigned, is_long};
use crate::diagnostics;
use crate::diagnostics::{Obstacle, Refusal};
use crate::ir::{Id, Kind, Tree};
use std::rc::Rc;

/// A row of the pattern of coefficients is one byte.
const MOST_COUPLED: usize = 8;

#[derive(Clone, PartialEq, Debug)]
pub struct System {
    /// In order. The first has the cycle.
    pub members: Vec<usize>,
    pub semiring: Semiring,
    /// Bit `8 * i + j` is set if the coefficient from member `j` to member `i` is not constant.
    pub kept: u64,
    /// Whether the coefficients are the same in every iteration.
    pub is_invariant: bool,
    /// The opaque calls in the updates of a machine or a checksum.
    pub calls: Vec<Id>,
    /// What a checksum needs in order to be linear.
    pub conditions: Vec<Condition>,
}

impl From<System> for Group {
    fn from(system: System) -> Self {
        // The last stage takes the results of the calls of bools from the tape, and leaves the totals by key.
        let observed = matches!(system.method(), Some(Method::Bools | Method::ByKey));
        Self { observed, ..Class::System(Rc::new(system)).into() }
    }
}

impl System {
    /// That of `members`, whose own updates a stage runs by `method`.
    pub(super) fn run(members: Set, method: Method) -> Self {
        let (members, semiring) = (members.iter().collect(), Semiring::None(method));
        Self { members, semiring, kept: 0, is_invariant: false, calls: Vec::new(), conditions: Vec::new() }
    }

    pub fn method(&self) -> Option<Method> {
        if let Semiring::None(method) = self.semiring { Some(method) } else { None }
    }

    pub fn set(&self) -> Set {
        self.members.iter().copied().collect()
    }

    pub fn keeps(&self, i: usize, j: usize) -> bool {
        self.kept >> (MOST_COUPLED * i + j) & 1 == 1
    }

    pub fn position(&self, scalar: usize) -> usize {
        self.members.iter().position(|&member| member == scalar).expect("the scalar is a member")
    }
}

struct Linear<'a> {
    facts: &'a Facts<'a>,
    tree: &'a Tree,
    dependence: &'a Dependence,
    cycle: &'a Cycle,
    semiring: Semiring,
}

impl Linear<'_> {
    /// Whether the coefficient from `member` to `id` is always one.
    fn is_unit(&self, id: Id, member: usize) -> bool {
        let depends =
            |id| self.tree.assignment_to(id).is_some() || self.dependence.of_effect(self.tree, id).contains(member);
        match self.cycle.links.get(&id).map(|link| (link.base, &link.operations[..])) {
            Some((Some(base), &[only])) if only.other().is_some() => {
                only.other().is_some_and(|other| match (depends(base), depends(other)) {
                    (true, false) => self.is_unit(base, member),
                    (false, true) => {
                        !matches!(only, Operation::AddOther { negated: true, .. }) && self.is_unit(other, member)
                    }
                    _ => false,
                })
            }
            Some((Some(base), operations)) => {
                operations.iter().all(|&it| self.semiring.only_offsets(self.tree, it)) && self.is_unit(base, member)
            }
            Some((None, [_, ..])) => false,
            _ => {
                self.facts.places.scalar_at(id) == Some(member)
                    || self.tree.definition(id).is_some_and(|value| self.is_unit(value, member))
            }
        }
    }

    fn kept(&self, members: &[usize]) -> u64 {
        let updates = |scalar: usize| self.facts.places.scalars[scalar].updates.iter().copied();
        let direct =
            |scalar| updates(scalar).map(|update| self.dependence.of_effect(self.tree, update)).collect::<Set>();
        let sources = Vec::from_iter(members.iter().map(|&member| Set::closure(direct(member), direct)));
        let is_constant = |i: usize, j: usize| match i == j {
            false => !sources[i].contains(members[j]),
            true => {
                (0..members.len())
                    .all(|k| k == i || !(sources[i].contains(members[k]) && sources[k].contains(members[i])))
                    && updates(members[i]).all(|update| self.is_unit(assigned(self.tree, update), members[i]))
            }
        };
        let entries = (0..members.len()).flat_map(|i| (0..members.len()).map(move |j| (i, j)));
        entries.filter(|&(i, j)| !is_constant(i, j)).map(|(i, j)| 1 << (MOST_COUPLED * i + j)).sum()
    }

    fn is_invariant(&self) -> bool {
        let has_fixed_operands = |it: Operation| it.nodes().into_iter().all(|id| self.facts.is_invariant(id));
        let is_fixed =
            |it: Operation| it.is_reset() || self.semiring.only_offsets(self.tree, it) || has_fixed_operands(it);
        linear::has_one_path(self.facts, self.cycle) && self.cycle.has_only(is_fixed)
    }

    /// Whether `id` is, as far as can be told, a remainder or a value that was one.
    fn is_reduced(&self, id: Id) -> bool {
        let (tree, kids) = (self.tree, &self.tree[id].kids);
        match self.cycle.links.get(&id).map(|Link { base, operations, .. }| (*base, &operations[..])) {
            Some((Some(base), [] | [Operation::Cast])) => self.is_reduced(base),
            Some((Some(_), &[.., last])) => modulus(tree, last).is_some(),
            Some((None, [])) => tree.definition(id).is_none_or(|value| self.is_reduced(value)),
            Some((None, _)) => true,
            None if matches!(tree[id].kind, Kind::If | Kind::Match) => {
                kids[1..].iter().all(|&branch| self.is_reduced(branch))
            }
            None => {
                !matches!(tree[id].kind, Kind::Block { has_tail: true } | Kind::Arm)
                    || kids.last().is_some_and(|&last| self.is_reduced(last))
            }
        }
    }

    /// There must be one modulus, which is known before the loop and has the last word.
    fn check_residues(&self, members: &[usize], first: Id) -> Result<(), (Id, Obstacle)> {
        let (facts, tree) = (self.facts, self.tree);
        let uncast = |id| {
            let operand = |&id: &Id| matches!(tree[id].kind, Kind::Cast(_)).then(|| tree.resolve(tree[id].kids[0]));
            std::iter::successors(Some(tree.resolve(id)), operand).last().unwrap_or(id)
        };
        let is_early = facts.is_harmless(first)
            || facts.is_certain(first)
            || tree.subtree(tree.resolve(first)).all(|id| !facts.may_fail(id) && tree[id].kind != Kind::Index);
        for (id, (modulus, _)) in
            self.cycle.operations().filter_map(|(id, operation)| Some((id, modulus(tree, operation)?)))
        {
            if tree.is_float_literal(modulus) {
                return Err((id, Obstacle::FloatRemainder));
            } else if !(is_early && facts.is_invariant(modulus) && facts.graph.same(uncast(modulus), uncast(first))) {
                return Err((id, Obstacle::Modulus));
            }
        }
        for updates in members.iter().map(|&member| &facts.places.scalars[member].updates) {
            let is_settled = |update: Id| {
                let ours = facts.graph.literals(update);
                let follows = |later| facts.graph.literals(later).iter().all(|literal| ours.contains(literal));
                updates.iter().any(|&later| later >= update && self.is_reduced(assigned(tree, later)) && follows(later))
            };
            let unsettled = updates.iter().find(|&&update| !is_settled(update));
            unsettled.map_or(Ok(()), |&update| Err((update, Obstacle::Unreduced)))?;
        }
        Ok(())
    }

    /// An update in a long inner loop that takes no remainder. Composing it would take one in every step.
    fn unreduced_step(&self, members: &[usize]) -> Option<Id> {
        let (tree, scalars) = (self.tree, &self.facts.places.scalars);
        let remainders = self.cycle.operations().filter(|&(_, operation)| modulus(tree, operation).is_some());
        let remainders = Vec::from_iter(remainders.map(|(id, _)| id));
        let is_bare = |inner: Id| is_long(tree, inner) && !remainders.iter().any(|&id| tree.contains(inner, id));
        members.iter().flat_map(|&member| &scalars[member].updates).copied().find(|&it| tree.repeaters(it).any(is_bare))
    }
}

impl Classifier<'_> {
    pub(super) fn system(&self, set: Set) -> Result<Group, Refusal> {
        let (facts, tree, members) = (self.facts, self.facts.tree, Vec::from_iter(set.iter()));
        if members.len() > MOST_COUPLED {
            return Err(diagnostics::too_many_coupled(tree, &self.places_of(set), MOST_COUPLED));
        }
        let (cycle, observed) = self.traced(set)?;
        // The message names the variable into which the node at fault flows.
        let refusal = |(at, obstacle): (Id, Obstacle)| {
            let next = |member: usize| facts.places.scalars[member].updates.iter().find(|&&update| update >= at);
            let reached = members.iter().filter_map(|&member| Some((next(member)?, member))).min();
            self.not_associative(reached.map_or(members[0], |(_, member)| member), at, obstacle)
        };
        let semiring = Semiring::of(tree, &cycle, members.len()).map_err(refusal)?;
        let linear = Linear { facts, tree, dependence: &self.dependence, cycle: &cycle, semiring };
        match semiring {
            Semiring::Residues { modulus, .. } => {
                linear.check_residues(&members, modulus).map_err(refusal)?;
                linear
                    .unreduced_step(&members)
                    .map_or(Ok(()), |step| Err(diagnostics::remainder_put_off(tree, step)))?;
            }
            Semiring::Ring { wraps: false } if members.len() > 1 => {
                if let Some(at) = compensation::find(facts, &cycle) {
                    return Err(refusal((at, Obstacle::Compensation)));
                }
            }
            _ => {}
        }
        let system = System {
            kept: linear.kept(&members),
            is_invariant: linear.is_invariant(),
            members,
            semiring,
            calls: Vec::new(),
            conditions: Vec::new(),
        };
        Ok(Group { class: Class::System(Rc::new(system)), cycle, observed })
    }
}

//! `if e < best { best = e; at = i; }`: a plain order on one key, and a payload. Its keys run on lanes.

use super::{Class, Classifier, Group};
use crate::analysis::{Choice, Comparator, Comparison, Set, Symbol, tests_of};
use crate::diagnostics;
use crate::diagnostics::{Obstacle, Refusal};
use crate::ir::{Effect, Id, Kind, Op, Proof};
use std::iter::successors;

#[derive(Clone, PartialEq, Debug)]
pub struct Selection {
    /// `candidate OP best` makes the candidate win.
    pub op: Op,
    /// Whether that is written as the negation of its opposite, so that a NaN wins too.
    pub unordered_wins: bool,
    /// The scalars that are assigned exactly when the key is.
    pub payload: Vec<usize>,
    /// Each costly candidate that is written twice, once to compare it and once to assign it.
    pub repeats: Vec<(Id, Id)>,
    pub proof: Proof,
}

impl Classifier<'_> {
    /// The choice that decides the assignment `update` of the key `scalar`, and its operator.
    fn win(&self, scalar: usize, update: Id) -> Result<(Choice, Op), Refusal> {
        let (facts, tree, dependence, own) = (self.facts, self.facts.tree, &self.dependence, Set::of(scalar));
        let (tests, place) = (tests_of(facts, dependence, update, own), facts.places.scalars[scalar].place);
        let refusal = |obstacle| {
            let updates = [&update].into_iter().chain(&facts.places.scalars[scalar].updates);
            let test = updates.flat_map(|&other| tests_of(facts, dependence, other, own)).next();
            self.not_associative(scalar, test.map_or(update, |it| it.test), obstacle)
        };
        let is_order =
            |test| matches!(Comparison::of(tree, test), Some(Comparison { comparator: Comparator::Operator(_), .. }));
        let is_new = tree.assignment(update).is_some_and(|[_, value]| !dependence.data(value).meets(own));
        let [test] = tests[..] else { return Err(refusal(Obstacle::Condition)) };
        if !(is_new && test.holds.is_some() && is_order(test.test)) {
            return Err(refusal(Obstacle::Condition));
        }
        let inner = |&id: &Id| tree.borrowed(id).or(tree.definition(id));
        let is_scalar = |key| successors(Some(key), inner).any(|id| facts.places.scalar_at(id) == Some(scalar));
        let choice = Choice::of_updates(facts, &test, &[update])
            .filter(|it| is_scalar(it.key) && !dependence.data(it.candidate).meets(own));
        let (choice, op) = choice
            .and_then(|choice| Some((choice, choice.operator()?)))
            .ok_or_else(|| refusal(Obstacle::NotAnOrder))?;
        if let Some(jump) = dependence.hiding_jump(facts, update, own) {
            return Err(diagnostics::hides_candidates(tree, place, jump));
        }
        // Threads test a candidate against an older best, so what follows that test runs more often.
        let is_risky = |test: Id| match tree.subtree(test).any(|id| tree.is_float_literal(id)) {
            true => tree.subtree(test).any(|id| facts.may_fail(id)),
            false => !facts.is_total(test),
        };
        let mut literals = facts.graph.literals(update).into_iter();
        let later = literals.find(|it| dependence.control(it.test).meets(own) && is_risky(it.test));
        later.map_or(Ok((choice, op)), |later| Err(diagnostics::test_after_comparison(tree, place, later.test)))
    }

    /// The selection whose key is `key`.
    pub(super) fn selection(&self, key: usize) -> Result<Group, Refusal> {
        let (facts, tree, scalars) = (self.facts, self.facts.tree, &self.facts.places.scalars);
        let updates = &scalars[key].updates;
        let wins = updates.iter().map(|&update| self.win(key, update)).collect::<Result<Vec<_>, _>>()?;
        let (first, op) = wins[0];
        if let Some(odd) = wins.iter().position(|(choice, _)| choice.wins != first.wins) {
            return Err(self.not_associative(key, updates[odd], Obstacle::Mixed));
        }
        let is_payload = |&other: &usize| {
            let goes_with = |(&own, &win): (&Id, &Id)| {
                facts.graph.run_together(own, win) && self.dependence.data(tree[own].kids[1]).is_empty()
            };
            self.settled[other] == Some(Class::LastWrite)
                && scalars[other].reads(tree).next().is_none()
                && scalars[other].updates.len() == updates.len()
                && scalars[other].updates.iter().zip(updates).all(goes_with)
        };
        let payload = Vec::from_iter((0..scalars.len()).filter(is_payload));
        let is_visible = |id: Id| match tree[id].kind {
            _ if facts.places.effects.contains(&id) => true,
            Kind::Assign(_) => match facts.places.root(tree, tree[id].kids[0]) {
                Some(Symbol::Scalar(other)) => other != key && !payload.contains(&other),
                symbol => !matches!(symbol, Some(Symbol::Local(_))),
            },
            _ => facts.may_fail(id) && !updates.iter().any(|&update| tree.contains(update, id)),
        };
        // A read that only reaches the selection's own test, or another like it, observes nothing by itself.
        let is_tested = |read: Id| {
            let is_key = |(choice, _): &(Choice, Op)| {
                tree.contains(tree.resolve(choice.key), read)
                    || tree[read].parent.is_some_and(|it| facts.graph.same(it, choice.comparison.node))
            };
            wins.iter().any(is_key)
        };
        let observed = !scalars[key].reads(tree).all(is_tested)
            || tree.ids().any(|id| self.dependence.of_effect(tree, id).contains(key) && is_visible(id));
        let is_costly = |id| matches!(tree.effect(id), Some(Effect::Unknown | Effect::Math));
        let pairs = wins.iter().zip(updates).map(|((choice, _), &update)| (choice.candidate, tree[update].kids[1]));
        let repeats = pairs.filter(|&(a, b)| tree[a].kind == tree[b].kind && tree.subtree(b).any(is_costly)).collect();
        let proof = wins.iter().fold(Proof::default(), |proof, (choice, _)| proof.and(choice.proof));
        let selection = Selection { op, unordered_wins: first.unordered_wins(), payload, repeats, proof };
        Ok(Group { observed, ..Class::Selection(selection).into() })
    }
}

//! A selection whose key is a function of its variables: `if word.len() > longest.len() { longest = word }`.
//!
//! Each batch runs the user's code on copies of the variables, and the copies are compared by the key.

use super::{Class, Classifier};
use crate::analysis::{Choice, Comparison, Set, tests_of};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Mutability};

pub struct Derived {
    /// The scalars that a win assigns.
    pub members: Vec<usize>,
    pub choice: Choice,
}

impl Classifier<'_> {
    /// Whether `id` can be written out in terms of `keys` and of invariants.
    fn is_function_of(&self, keys: Set, id: Id) -> bool {
        let (tree, id) = (self.facts.tree, self.facts.tree.resolve(id));
        if !self.dependence.data(id).meets(keys) {
            return self.facts.is_invariant(id);
        }
        self.facts.places.scalar_at(id).is_some()
            || !tree[id].kids.is_empty() && tree[id].kids.iter().all(|&kid| self.is_function_of(keys, kid))
    }

    fn derived(&self, scalar: usize) -> Option<Derived> {
        let (facts, tree, dependence, scalars) =
            (self.facts, self.facts.tree, &self.dependence, &self.facts.places.scalars);
        let update = scalars[scalar].updates[0];
        let [test] = tests_of(facts, dependence, update, Set::of(scalar))[..] else { return None };
        let operands = &tree[Comparison::of(tree, test.test)?.node].kids;
        let keys = dependence.data(operands[usize::from(dependence.data(operands[1]).contains(scalar))]);
        let is_member = |&other: &usize| {
            let is_won = |own| {
                facts.graph.run_together(own, update)
                    && tree.assignment(own).is_some_and(|[_, value]| !dependence.data(value).meets(keys))
            };
            matches!(scalars[other].updates[..], [own] if is_won(own))
                && scalars[other].private.is_none()
                && !matches!(self.settled[other], Some(Class::Derived(_)))
                && (keys.contains(other) || scalars[other].reads(tree).next().is_none())
        };
        let members = Vec::from_iter((0..scalars.len()).filter(is_member));
        let all = Set::from_iter(members.iter().copied());
        let choice = Choice::of_updates(facts, &test, &Vec::from_iter(keys.iter().map(|key| scalars[key].updates[0])));
        let is_sound = |choice: &Choice| {
            keys.less(all).is_empty()
                && !dependence.data(choice.candidate).meets(keys)
                && self.is_function_of(keys, choice.key)
                && tests_of(facts, dependence, update, keys).len() == 1
                && self.observer(all).is_none()
                && dependence.hiding_jump(facts, update, all).is_none()
        };
        Some(Derived { choice: choice.filter(is_sound)?, members })
    }

    /// A batch compares with an older key than the plain loop has, so more of its candidates win.
    fn check_wins(&self, derived: &Derived) -> Result<(), Refusal> {
        let (facts, tree, all) = (self.facts, self.facts.tree, Set::from_iter(derived.members.iter().copied()));
        let is_decided = |id| self.dependence.control(id).meets(all);
        let undecided = || (0..derived.choice.comparison.node).filter(|&earlier| !is_decided(earlier));
        let has_run =
            |id: Id| undecided().any(|other| tree[other].kind == tree[id].kind && facts.graph.same(other, id));
        let is_risky = |&id: &Id| {
            is_decided(id) && facts.may_fail(id) && (!tree.is_unknown(id) || tree.is_discarded(id)) && !has_run(id)
        };
        let key = facts.places.scalars[derived.members[0]].place;
        tree.ids().find(is_risky).map_or(Ok(()), |risky| Err(diagnostics::test_after_comparison(tree, key, risky)))
    }

    /// Finds the derived selections, and settles the classes of their members.
    pub(super) fn derived_selections(&mut self) -> Result<Vec<Derived>, Refusal> {
        let (source, scalars, mut all) = (&self.facts.code.source, &self.facts.places.scalars, Vec::new());
        // A plain selection has lanes, but gets its payload by running the winning iteration again.
        let cannot_replay = source.mutability() == Mutability::Mutable
            || source.is_plain()
            || scalars.iter().any(|scalar| scalar.claim().is_some());
        for (number, scalar) in scalars.iter().enumerate() {
            let is_open = self.settled[number].is_none()
                && scalar.private.is_none()
                && !scalar.is_keyed
                && self.dependence.control(scalar.updates[0]).contains(number);
            let Some(derived) = is_open.then(|| self.derived(number)).flatten() else { continue };
            let checked = self.check_wins(&derived);
            let is_better =
                cannot_replay && derived.members.len() > 1 && checked.is_ok() && !derived.choice.unordered_wins();
            if is_better || self.selection(number).is_err() {
                checked?;
                for &member in &derived.members {
                    self.settled[member] = Some(Class::Derived(all.len()));
                    self.dependence.edges[member] =
                        self.dependence.edges[member].less(derived.members.iter().copied().collect());
                }
                all.push(derived);
            }
        }
        Ok(all)
    }
}

//! The stages that run the user's own updates on values of the runtime's choosing: those of machines, checksums and sums by key.

use super::{Layout, Planner, Role, Slice};
use crate::analysis::keyed::addend;
use crate::analysis::{Monoid, Precondition, Set, Storage, Symbol};
use crate::classify::{Action, Class, Method};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Kind, Origin, VarId, unanimous};
use std::collections::BTreeMap;

/// All that a machine reads in an iteration. If that turns out to be a byte, the runtime can list the machine's transitions.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Item(VarId),
    Load(usize),
}

/// The stores to one target, each of which goes where a running count leads.
pub struct Dealing {
    pub scalar: usize,
    /// One if it rises, and minus one if it falls.
    pub direction: i8,
}

impl Planner<'_> {
    pub(super) fn method(&self, scalar: usize) -> Option<Method> {
        self.classes.groups[scalar].class.method()
    }

    pub(super) fn input(&self, slice: &Slice) -> Option<Input> {
        let (tree, places) = (self.tree, self.places);
        let input = |id: Id| match (places.load_at(id), places.symbol(id), tree.var(id)) {
            (Some(load), ..) => Some(Some(Input::Load(load))),
            _ if places.is_in_load(tree, id) => None,
            _ if slice.taped.contains(&id) => Some(None),
            (_, Some(Symbol::Scalar(scalar)), _) => (!slice.guessed.contains(scalar)).then_some(None),
            (.., Some(var)) if tree.origin(var) == Origin::Item => {
                Some((!tree.vars[var].mutable).then_some(Input::Item(var)))
            }
            (_, Some(Symbol::Store(_) | Symbol::Part(_)), _) => Some(None),
            _ => None,
        };
        unanimous(tree.ids().filter(|&id| slice.needed[id]).filter_map(input))
    }

    /// Says what the stage `slice` of `members` guesses, and how it keeps from a panic in a state that the plain loop is never in.
    pub(super) fn prepare_trial(&self, slice: &mut Slice, members: Set) -> Result<(), Refusal> {
        let Some((first, method)) = members.iter().find_map(|it| Some((it, self.method(it)?))) else { return Ok(()) };
        let (tree, place) = (self.tree, self.places.scalars[first].place);
        let needed = Vec::from_iter(tree.ids().filter(|&id| slice.runs(id)));
        let tests = needed.iter().filter_map(|&id| Some((id, self.facts.precondition(id)?)));
        if method == Method::ByKey {
            let has_calls = tree.ids().any(|id| tree.is_opaque(id));
            slice.tests.extend(tests.filter(|&(id, _)| !has_calls && tree.closure_around(id).is_none()));
            return Ok(());
        }
        let is_table = |&&id: &&Id| self.places.scalar_at(id).is_some_and(|it| self.method(it) == Some(Method::ByKey));
        if let Some(&table) = needed.iter().find(is_table) {
            return Err(diagnostics::coupled(tree, place, table, table));
        }
        (slice.guessed, slice.is_trial) = (members, method != Method::Bools);
        slice.tests.extend(tests.filter(|_| slice.is_trial));
        slice.input = self.input(slice).filter(|_| matches!(method, Method::Machine { .. }));
        let is_unsafe = |&&id: &&Id| {
            tree[id].kind == Kind::While
                || slice.fueled.contains(&id)
                || slice
                    .tests
                    .get(&id)
                    .is_some_and(|&it| it == Precondition::Impossible || tree.closure_around(id).is_some())
        };
        needed
            .iter()
            .filter(|_| slice.is_trial)
            .find(is_unsafe)
            .map_or(Ok(()), |&id| Err(diagnostics::in_every_state(tree, place, id)))
    }

    /// The count that the store `update` goes to, and whether it rises, if it passes over that position in the same iteration.
    fn dealt(&self, update: Id) -> Option<(usize, bool)> {
        let (tree, graph) = (self.tree, &self.facts.graph);
        let index = tree.resolve(tree[tree[update].kids[0]].kids[1]);
        let uncast = if tree.is_cast_to(index, "usize") { tree.resolve(tree[index].kids[0]) } else { index };
        let (read, scalar, key) = match (&tree[uncast].kind, &tree[uncast].kids[..]) {
            (Kind::Index, &[table, key]) => {
                (uncast, self.places.scalar_at(table).filter(|&it| self.places.scalars[it].is_keyed)?, Some(key))
            }
            _ => (
                index,
                self.places
                    .scalar_at(index)
                    .filter(|&it| self.classes.groups[it].class == Class::Reduction(Monoid::Sum))?,
                None,
            ),
        };
        let steps = &self.places.scalars[scalar].updates;
        let rises = |&step: &Id| {
            addend(self.facts, step).filter(|&(term, _)| tree.integer(term) == Some(1)).map(|(_, falls)| !falls)
        };
        let rises = unanimous(steps.iter().map(rises))?;
        let &step = if rises { steps.iter().find(|&&it| it > read) } else { steps.iter().rfind(|&&it| it < read) }?;
        let is_tied = graph.run_together(step, update) && graph.run_together(step, read);
        (is_tied && key.is_none_or(|key| graph.same(tree[tree[step].kids[0]].kids[1], key))).then_some((scalar, rises))
    }

    /// The parts whose stores need not wait for their turn. Keys whose positions turn out to overlap are left to the plain loop, which must
    /// not make a call again. Where it takes over depends on timing, so no float may be regrouped either.
    pub(super) fn dealings(&self, layout: &Layout, is_nested: bool) -> BTreeMap<usize, Dealing> {
        let may_round = is_nested
            || self.scalars().any(|(it, group)| {
                it.restarts() || group.class.traits().may_round && !self.tree.hints(it.place).is_integer
            })
            || self
                .classes
                .scatters
                .iter()
                .any(|it| matches!(it.action, Action::Combine(Monoid::Sum) | Action::Multiply { .. }));
        let dealing = |part: usize| {
            let (scatter, target) =
                (&self.classes.scatters[part], &self.places.targets[self.places.parts[part].target]);
            let is_plain = target.form == Storage::Flat && target.grid.is_none() && target.compacts.is_none();
            (scatter.action == Action::Store && is_plain).then_some(())?;
            let (scalar, rises) = unanimous(scatter.updates.iter().map(|&update| self.dealt(update)))?;
            let is_first = |call: usize| matches!(layout.roles[scalar], Role::Scanned(own) if own < call);
            let is_safe = !self.places.scalars[scalar].is_keyed
                || !may_round && layout.call_stage(self.tree).is_none_or(is_first);
            is_safe.then_some((part, Dealing { scalar, direction: if rises { 1 } else { -1 } }))
        };
        (0..self.places.parts.len()).filter_map(dealing).collect()
    }
}

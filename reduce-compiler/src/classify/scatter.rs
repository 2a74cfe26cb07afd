//! `a[k] ⊕= e`, where two iterations may share a `k`.

use super::{Classifier, ElementSelection, linear, reduction};
use crate::analysis::{Cycle, Facts, Monoid, Operation, Storage, Symbol, Target, assigned, is_long, push_to, trace};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Kind, Op, Origin, Proof, Tree, unanimous};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Action {
    Combine(Monoid),
    /// The last store wins.
    Store,
    Multiply {
        wraps: bool,
    },
    Push,
    /// An insertion into a set.
    Insert,
    /// The key of the element selection with this number, and of those like it.
    Choose(usize),
    /// It is assigned where the key of that selection is.
    Follow(usize),
}

pub struct Scatter {
    pub action: Action,
    pub updates: Vec<Id>,
    pub cycle: Cycle,
    /// Whether an inner loop runs through the elements, as in column sums.
    pub sweeps: bool,
    pub proof: Proof,
}

/// Whether the subscript `index` counts inner loops whose lengths do not come from the data.
fn sweeps(facts: &Facts<'_>, index: Id) -> bool {
    let (tree, index) = (facts.tree, facts.tree.resolve(index));
    let Some(var) = tree.var(index) else {
        return tree.is_list(index) && tree[index].kids.iter().all(|&axis| sweeps(facts, axis));
    };
    let Origin::Local { binder, value: Some(source), .. } = tree.origin(var) else { return false };
    let is_fixed = |end| {
        facts.is_invariant(end)
            || facts.unit_step(end).is_some()
            || tree.subtree(tree.resolve(end)).any(|id| tree.method(id, "len").is_some())
    };
    let counts = |id| match tree.range(id) {
        Some((_, end, _)) => is_fixed(end),
        None => tree.method(id, "enumerate").is_some() && tree.pattern(binder).vars().first() == Some(&var),
    };
    tree[binder].kind == Kind::For && tree.subtree(source).any(counts)
}

fn unsupported(tree: &Tree, at: Id, target: &Target) -> Refusal {
    diagnostics::unsupported_scatter(tree, at, target.base, target.form == Storage::Keyed)
}

/// A place has at most two indices, of which the first may be that of an array.
fn check_indices(tree: &Tree, target: &Target, access: Id, update: Id) -> Result<(), Refusal> {
    let aggregates =
        Vec::from_iter(tree.indices(access).into_iter().map(|index| tree.is_aggregate(tree.resolve(index))));
    let is_taken = matches!(aggregates[..], [first] | [first, false] if !first || target.grid.is_some());
    if is_taken { Ok(()) } else { Err(unsupported(tree, update, target)) }
}

fn update_of(tree: &Tree, access: Id) -> Option<Id> {
    tree.assignment_to(access).or_else(|| push_to(tree, access))
}

impl Classifier<'_> {
    /// An element may be read only by its own update, as in `a[k] = a[k] + x`.
    fn check_read(&self, part: usize, updates: &[Id], read: Id) -> Result<Proof, Refusal> {
        let (tree, places, graph) = (self.facts.tree, &self.facts.places, &self.facts.graph);
        let target = &places.targets[places.parts[part].target];
        let same_place = |update: Id| graph.all_equal(&tree.indices(tree[update].kids[0]), &tree.indices(read));
        let is_decided = |&update: &Id| {
            let tests = graph.tests(update).chain(graph.literals(update).into_iter().map(|it| it.test));
            tests.flat_map(|test| tree.subtree(test)).any(|id| tree.resolve(id) == read) && same_place(update).is_some()
        };
        let around = tree.ancestry(read).find(|(outer, _)| updates.binary_search(outer).is_ok());
        let assigned = around.filter(|&(update, side)| tree.is_assignment(update) && side == tree[update].kids[1]);
        if let Some(proof) = assigned.and_then(|(update, _)| same_place(update)) {
            return Ok(proof);
        }
        Err(match around {
            None if tree.changer_of(read).is_some() => unsupported(tree, read, target),
            None if updates.iter().any(is_decided) => {
                let update = updates.iter().copied().find(is_decided);
                diagnostics::tests_element(tree, read, update.unwrap_or(read), target.base)
            }
            _ if target.form == Storage::Keyed => diagnostics::reads_map(tree, read, target.base),
            _ => {
                let own = &places.parts[part];
                let parts = [own].into_iter().chain(places.parts.iter().filter(|other| other.target == own.target));
                let written = parts.flat_map(|it| &it.accesses).copied().find(|&it| tree.changer_of(it).is_some());
                let distance = written.and_then(|written| self.facts.distance(read, written));
                diagnostics::reads_target(tree, read, written.unwrap_or(read), target.base, distance)
            }
        })
    }

    /// What the assignments `updates`, which have `cycle`, do to `part`.
    fn action(&self, part: usize, updates: &[Id], cycle: &Cycle) -> Result<Action, Refusal> {
        let (facts, tree, accesses) = (self.facts, self.facts.tree, &self.facts.places.parts[part].accesses);
        let target = &facts.places.targets[facts.places.parts[part].target];
        let operations = |update: Id| cycle.operations_in(tree.subtree(update));
        let monoid = |(id, operation)| match operation {
            Operation::Pick { op: op @ (Op::Lt | Op::Gt), is_default: true, .. } => {
                Some(if op == Op::Lt { Monoid::Least } else { Monoid::Greatest })
            }
            _ => reduction::monoid(facts, cycle, id, operation),
        };
        // `a[k] + x + y` would be regrouped, where `ordered` promises the plain loop's bits.
        let odd = updates.iter().find(
            |&&update| !matches!(Vec::from_iter(operations(update))[..], [(id, _)] if id == assigned(tree, update)),
        );
        // A loop over steps or columns around the stores is better left to the loops inside it.
        let is_placed = |&access: &Id| {
            !self.dependence.data(access).is_empty() || !tree.repeaters(access).any(|inner| is_long(tree, inner))
        };
        let describe = |(id, operation)| (monoid((id, operation)), operation.is_reset(), cycle.links[&id].wraps);
        let kind_of = |update| operations(update).next().map(describe);
        let first = unanimous(cycle.operations().map(monoid));
        match (first, odd) {
            (Some(monoid), None) => Ok(Action::Combine(monoid)),
            (_, None) if linear::is_product(cycle) && !cycle.has(|it| it == Operation::Negate) => {
                Ok(Action::Multiply { wraps: cycle.wraps() })
            }
            _ if updates.len() == accesses.len()
                && accesses.iter().all(is_placed)
                && cycle.has_only(Operation::is_reset) =>
            {
                Ok(Action::Store)
            }
            (_, Some(&odd)) => Err(unsupported(tree, odd, target)),

            _ => Err(match updates.iter().find(|&&it| kind_of(it) != kind_of(updates[0])) {
                Some(&other) => diagnostics::mixed_updates(tree, other, updates[0], target.base),
                None => unsupported(tree, updates[updates.len() - 1], target),
            }),
        }
    }

    pub(super) fn scatter(&self, selections: &[ElementSelection], part: usize) -> Result<Scatter, Refusal> {
        let (facts, tree, accesses) = (self.facts, self.facts.tree, &self.facts.places.parts[part].accesses);
        let target = &facts.places.targets[facts.places.parts[part].target];
        let sweeps = accesses.iter().any(|&it| sweeps(facts, tree.indices(it)[0]));
        if let Some(number) =
            selections.iter().position(|selection| selection.assignments().any(|(other, _)| other == part))
        {
            let action = if selections[number].key.0 == part { Action::Choose(number) } else { Action::Follow(number) };
            let all = selections.iter().flat_map(ElementSelection::assignments);
            let assignments = all.filter(|&(other, _)| other == part).map(|(_, id)| id);
            let updates =
                Vec::from_iter(assignments.chain(selections.iter().filter(|it| it.key.0 == part).map(|it| it.branch)));
            check_indices(tree, target, accesses[0], updates[0])?;
            return Ok(Scatter { action, sweeps, updates, cycle: Cycle::default(), proof: Proof::default() });
        }
        let mut updates = Vec::from_iter(accesses.iter().filter_map(|&access| update_of(tree, access)));
        updates.sort_unstable();
        let mut reads = accesses.iter().filter(|&&access| update_of(tree, access).is_none());
        let proof = reads.try_fold(Proof::default(), |proof, &read| {
            self.check_read(part, &updates, read).map(|other| proof.and(other))
        })?;
        if let Some(&update) = updates.iter().find(|&&update| tree.closure_around(update).is_some()) {
            return Err(diagnostics::hidden_use(tree, tree[update].kids[0]));
        }
        check_indices(tree, target, accesses[0], updates[0])?;
        let method = |update| {
            tree.callee(update).map(|callee| if callee.name == "insert" { Action::Insert } else { Action::Push })
        };
        if let Some(&other) = updates.iter().find(|&&update| method(update) != method(updates[0])) {
            return Err(diagnostics::mixed_updates(tree, other, updates[0], target.base));
        } else if let Some(action) = method(updates[0]) {
            return Ok(Scatter { action, sweeps, updates, cycle: Cycle::default(), proof });
        }
        let all = BTreeSet::from_iter(accesses);
        let depends = |id: Id| all.range::<&Id, _>(&tree[id].first..=&id).next().is_some();
        let cycle = trace(facts, &[Symbol::Part(part)], target.base, &updates, &depends)?;
        let action = self.action(part, &updates, &cycle)?;
        Ok(Scatter { action, sweeps: sweeps && action != Action::Store, updates, cycle, proof })
    }
}

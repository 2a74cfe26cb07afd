//! `a[k] ⊕= e`, where two iterations may share a `k`.

use super::Facts;
use super::class::{self, Class, Monoid};
use super::dependence::Dependence;
use super::nest::is_long_loop;
use super::places::Symbol;
use super::targets::{Form, Scattered, Target, indices, push_to};
use super::trace;
use super::update::{Operation, Spine};
use super::values::are_same;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind, Origin};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Combine(Monoid),
    /// The last store wins.
    Store,
    Push,
}

pub struct Scatter {
    pub action: Action,
    pub updates: Vec<Id>,
    pub spine: Spine,
    /// Whether an inner loop runs through the elements, as in column sums.
    pub sweeps: bool,
}

/// Whether the index of `access` counts an inner loop whose length does not come from the data.
fn sweeps(facts: &Facts<'_>, access: Id) -> bool {
    let body: &Body = facts.body;
    let Kind::Var(var) = body[body.resolve(indices(body, access)[0])].kind else { return false };
    let Origin::Local { binder, value: Some(source), .. } = body.vars[var].origin else { return false };
    let is_fixed = |end: Id| {
        facts.values().is_invariant(end) || facts.values().counts(end).is_some() || body.text(end).contains("len")
    };
    let counts = |id: Id| match (&body[id].kind, body.range(id)) {
        (_, Some((_, end, _))) => is_fixed(end),
        (Kind::Call(callee), _) => {
            callee.name == "enumerate"
                && body.vars.iter().position(|other| other.origin == body.vars[var].origin) == Some(var)
        }
        _ => false,
    };
    body[binder].kind == Kind::For && body.subtree(source).any(counts)
}

pub fn analyse(facts: &Facts<'_>, dependence: &Dependence, index: usize) -> Result<Scatter, Refusal> {
    let (body, part): (&Body, &Scattered) = (facts.body, &facts.places.scattered[index]);
    let target: &Target = &facts.places.targets[part.target];
    let update_of = |access: Id| body.assignment_to(access).or_else(|| push_to(body, access));
    let updates: Vec<Id> = part.accesses.iter().filter_map(|&access: &Id| update_of(access)).collect();
    let unsupported = |at: Id| Err(diagnostics::unsupported_scatter(body, at, target));
    let is_lent = |access: Id| {
        body.mutator_on(access).is_some()
            || body[access].parent.is_some_and(|parent: Id| body[parent].kind == Kind::Borrow { mutable: true })
    };
    let is_same_place =
        |a: Id, b: Id| indices(body, a).into_iter().zip(indices(body, b)).all(|(a, b): (Id, Id)| are_same(body, a, b));

    // An element may be read only by its own update, as in `a[k] = a[k] + x`.
    for &access in part.accesses.iter().filter(|&&access: &&Id| update_of(access).is_none()) {
        match updates.iter().find(|&&update: &&Id| body.contains(body[update].kids[1], access)) {
            Some(&update)
                if push_to(body, body[update].kids[0]).is_none() && is_same_place(body[update].kids[0], access) => {}
            None if is_lent(access) => return unsupported(access),
            _ if target.form == Form::Keyed => return Err(diagnostics::reads_map(body, access, target.base)),
            _ => {
                let parts = facts.places.scattered.iter().filter(|other: &&Scattered| other.target == part.target);
                let mut all = part.accesses.iter().chain(parts.flat_map(|other: &Scattered| &other.accesses)).copied();
                let written: Id =
                    all.find(|&other: &Id| update_of(other).is_some() || is_lent(other)).unwrap_or(access);
                return Err(diagnostics::reads_target(body, access, written, target.base));
            }
        }
    }
    if let Some(&update) = updates.iter().find(|&&update: &&Id| body.closure_around(update).is_some()) {
        return Err(diagnostics::hidden_use(body, body[update].kids[0]));
    }

    let indices: Vec<Id> = indices(body, part.accesses[0]);
    if indices.len() > if target.form == Form::Keyed { 1 } else { 2 }
        || indices.iter().any(|&index: &Id| body[body.resolve(index)].kind == Kind::Aggregate)
        || (target.is_vector && target.form != Form::Flat)
    {
        return unsupported(updates[0]);
    }
    let sweeps: bool = part.accesses.iter().any(|&access: &Id| sweeps(facts, access));
    let pushes = |&update: &Id| matches!(body[update].kind, Kind::Call(_));
    if updates.iter().any(pushes) {
        return match updates.iter().find(|update: &&Id| !pushes(update)) {
            Some(&other) => unsupported(other),
            None => Ok(Scatter { action: Action::Push, sweeps, updates, spine: Spine::default() }),
        };
    }

    let depends =
        |id: Id| body.subtree(id).any(|inner: Id| facts.places.symbols[inner] == Some(Symbol::Scatter(index)));
    let spine: Spine = trace::trace(facts, &[Symbol::Scatter(index)], target.base, &updates, &depends)?;
    // `a[k] + x + y` would be regrouped, where `ordered` promises the plain loop's bits.
    let is_one_operation = |&update: &Id| {
        let mut operations = spine.operations().filter(|&(id, _)| body.contains(update, id));
        operations.next().is_some_and(|(id, _)| id == update || id == body[update].kids[1])
            && operations.next().is_none()
    };
    // A loop over steps or columns around the stores is better left to the loops inside it.
    let is_placed = |&access: &Id| {
        !dependence.data[access].is_empty() || !body.repeaters(access).any(|inner: Id| is_long_loop(body, inner))
    };
    let only_stores: bool = updates.len() == part.accesses.len()
        && part.accesses.iter().all(is_placed)
        && spine.operations().all(|(_, operation): (Id, Operation)| matches!(operation, Operation::Reset(_)));
    match (class::by_operations(facts, &spine), updates.iter().find(|update: &&Id| !is_one_operation(update))) {
        (Some(Class::Reduction(monoid)), None) if monoid == Monoid::Sum || !target.is_vector => {
            Ok(Scatter { action: Action::Combine(monoid), sweeps, updates, spine })
        }
        _ if only_stores => Ok(Scatter { action: Action::Store, sweeps: false, updates, spine }),
        (_, odd) => unsupported(*odd.unwrap_or(&updates[updates.len() - 1])),
    }
}

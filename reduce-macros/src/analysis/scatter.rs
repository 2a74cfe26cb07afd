//! `a[k] ⊕= e`, where two iterations may share a `k`.

use super::Facts;
use super::class::{self, Class, Monoid};
use super::dependence::Dependence;
use super::nest::is_long_loop;
use super::places::{Scattered, Symbol};
use super::trace;
use super::update::{Operation, Spine};
use super::values::are_same;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind, Origin};

pub struct Scatter {
    /// `None` if elements are only stored to, and the last store wins.
    pub monoid: Option<Monoid>,
    pub updates: Vec<Id>,
    pub spine: Spine,
    /// Whether an inner loop runs through the elements, as in column sums.
    pub sweeps: bool,
}

/// Whether the index of `access` counts an inner loop whose length does not come from the data.
fn sweeps(facts: &Facts<'_>, access: Id) -> bool {
    let body: &Body = facts.body;
    let Kind::Var(var) = body[body.resolve(body[access].kids[1])].kind else { return false };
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
    let (body, target): (&Body, &Scattered) = (facts.body, &facts.places.scattered[index]);
    let updates: Vec<Id> = target.accesses.iter().filter_map(|&access: &Id| body.assignment_to(access)).collect();
    let is_written = |access: Id| {
        facts.writers.all(Symbol::Scatter(index)).any(|writer: Id| {
            body.contains(writer, access)
                && body.assignment_to(body.whole_place(access)).is_none_or(|own: Id| own == writer)
        })
    };

    // An element may be read only by its own update, as in `a[k] = a[k] + x`.
    for &access in target.accesses.iter().filter(|&&access: &&Id| body.assignment_to(access).is_none()) {
        let owner: Option<Id> =
            updates.iter().copied().find(|&update: &Id| body.contains(body[update].kids[1], access));
        let is_part: bool = body.assignment_to(body.whole_place(access)).is_some();
        match owner {
            Some(update) if are_same(body, body[body[update].kids[0]].kids[1], body[access].kids[1]) => {}
            None if is_part || (updates.is_empty() && is_written(access)) => {
                return Err(diagnostics::unsupported_scatter(body, body.whole_place(access), target.base));
            }
            _ => {
                let written: Id = updates.first().map_or(target.accesses[0], |&update: &Id| body[update].kids[0]);
                return Err(diagnostics::reads_target(body, access, written));
            }
        }
    }
    if let Some(&update) = updates.iter().find(|&&update: &&Id| body.closure_around(update).is_some()) {
        return Err(diagnostics::hidden_use(body, body[update].kids[0]));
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
    let only_stores: bool = updates.len() == target.accesses.len()
        && target.accesses.iter().all(is_placed)
        && spine.operations().all(|(_, operation): (Id, Operation)| matches!(operation, Operation::Reset(_)));
    let is_flat: bool = body[body.resolve(body[target.accesses[0]].kids[1])].kind != Kind::Aggregate;
    match (class::by_operations(facts, &spine), updates.iter().find(|update: &&Id| !is_one_operation(update))) {
        (Some(Class::Reduction(monoid)), None) if is_flat && (monoid == Monoid::Sum || !target.is_vector) => {
            Ok(Scatter {
                monoid: Some(monoid),
                sweeps: target.accesses.iter().any(|&access: &Id| sweeps(facts, access)),
                updates,
                spine,
            })
        }
        _ if is_flat && only_stores => Ok(Scatter { monoid: None, sweeps: false, updates, spine }),
        (_, odd) => {
            Err(diagnostics::unsupported_scatter(body, *odd.unwrap_or(&updates[updates.len() - 1]), target.base))
        }
    }
}

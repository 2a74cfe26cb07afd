//! `a[k] ⊕= e`, where two iterations may share a `k`.

use super::Facts;
use super::choice::Choice;
use super::class::{self, Class, Monoid};
use super::control::{Guard, branches};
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
    Multiply {
        wraps: bool,
    },
    Push,
    /// Into a set.
    Insert,
    /// The key of the choice with this number, and of those like it.
    Choose(usize),
    /// Assigned where the key of that choice is.
    Follow(usize),
}

pub struct Scatter {
    pub action: Action,
    pub updates: Vec<Id>,
    pub spine: Spine,
    /// Whether an inner loop runs through the elements, as in column sums.
    pub sweeps: bool,
}

/// Whether the index of `access` counts inner loops whose lengths do not come from the data.
fn sweeps(facts: &Facts<'_>, access: Id) -> bool {
    let index: Id = facts.body.resolve(indices(facts.body, access)[0]);
    match facts.body[index].kind {
        Kind::Aggregate => facts.body[index].kids.iter().all(|&axis: &Id| counts_inner_loop(facts, axis)),
        _ => counts_inner_loop(facts, index),
    }
}

fn counts_inner_loop(facts: &Facts<'_>, index: Id) -> bool {
    let body: &Body = facts.body;
    let Kind::Var(var) = body[body.resolve(index)].kind else { return false };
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

/// A place has at most two indices, of which the first may be that of an array.
fn check_indices(body: &Body, target: &Target, access: Id, update: Id) -> Result<(), Refusal> {
    let is_aggregate = |&index: &Id| body[body.resolve(index)].kind == Kind::Aggregate;
    match indices(body, access)[..] {
        [first] | [first, _] if is_aggregate(&first) && target.grid.is_none() => {}
        [_, second] if is_aggregate(&second) => {}
        [_] | [_, _] => return Ok(()),
        _ => {}
    }
    Err(diagnostics::unsupported_scatter(body, update, target))
}

pub fn analyse(
    facts: &Facts<'_>,
    dependence: &Dependence,
    choices: &[Choice],
    index: usize,
) -> Result<Scatter, Refusal> {
    let (body, part): (&Body, &Scattered) = (facts.body, &facts.places.scattered[index]);
    let target: &Target = &facts.places.targets[part.target];
    if let Some(number) = choices.iter().position(|choice: &Choice| choice.assignments().any(|(part, _)| part == index))
    {
        let action: Action =
            if choices[number].key.0 == index { Action::Choose(number) } else { Action::Follow(number) };
        let assignments =
            choices.iter().flat_map(Choice::assignments).filter(|&(part, _)| part == index).map(|(_, id)| id);
        let branches =
            choices.iter().filter(|choice: &&Choice| choice.key.0 == index).map(|choice: &Choice| choice.branch);
        let updates: Vec<Id> = assignments.chain(branches).collect();
        check_indices(body, target, part.accesses[0], updates[0])?;
        return Ok(Scatter { action, sweeps: sweeps(facts, part.accesses[0]), updates, spine: Spine::default() });
    }
    let update_of = |access: Id| body.assignment_to(access).or_else(|| push_to(body, access));
    let updates: Vec<Id> = part.accesses.iter().filter_map(|&access: &Id| update_of(access)).collect();
    let unsupported = |at: Id| Err(diagnostics::unsupported_scatter(body, at, target));
    let is_lent = |access: Id| body.mutator_on(access).is_some() || body.lender_of(access).is_some();
    let is_same_place =
        |a: Id, b: Id| indices(body, a).into_iter().zip(indices(body, b)).all(|(a, b): (Id, Id)| are_same(body, a, b));

    let decided_by = |read: Id| {
        let reads = |test: Id| body.subtree(test).any(|id: Id| body.resolve(id) == read);
        let is_test = |update: Id| {
            let runs = facts.control.skipping(body, update).chain([update]);
            runs.flat_map(|id: Id| branches(body, id)).any(|guard: Guard| reads(guard.test))
        };
        updates.iter().copied().find(|&update: &Id| is_test(update) && is_same_place(body[update].kids[0], read))
    };

    // An element may be read only by its own update, as in `a[k] = a[k] + x`.
    for &access in part.accesses.iter().filter(|&&access: &&Id| update_of(access).is_none()) {
        match updates.iter().find(|&&update: &&Id| body.contains(body[update].kids[1], access)) {
            Some(&update)
                if push_to(body, body[update].kids[0]).is_none() && is_same_place(body[update].kids[0], access) => {}
            None if is_lent(access) => return unsupported(access),
            None if let Some(update) = decided_by(access) => {
                return Err(diagnostics::tests_element(body, access, update, target.base));
            }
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

    check_indices(body, target, part.accesses[0], updates[0])?;
    let sweeps: bool = part.accesses.iter().any(|&access: &Id| sweeps(facts, access));
    let method = |update: Id| match &body[update].kind {
        Kind::Call(callee) => Some(if callee.name == "insert" { Action::Insert } else { Action::Push }),
        _ => None,
    };
    if let Some(&other) = updates.iter().find(|&&update: &&Id| method(update) != method(updates[0])) {
        return Err(diagnostics::mixed_updates(body, other, updates[0], target.base));
    }
    if let Some(action) = method(updates[0]) {
        return Ok(Scatter { action, sweeps, updates, spine: Spine::default() });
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
    let kind_of = |&update: &Id| {
        let mut operations = spine.operations().filter(|&(id, _)| body.contains(update, id));
        operations.next().map(|(id, operation): (Id, Operation)| {
            let wraps: bool = spine.links[&id].wraps;
            (class::monoid(body, operation, wraps), matches!(operation, Operation::Reset(_)), wraps)
        })
    };
    let negates = |(_, operation): (Id, Operation)| matches!(operation, Operation::Negate);
    let action: Action =
        match (class::by_operations(facts, &spine), updates.iter().find(|update| !is_one_operation(update))) {
            (Some(Class::Reduction(monoid)), None) => Action::Combine(monoid),
            (Some(Class::Product { wraps }), None) if !spine.operations().any(negates) => Action::Multiply { wraps },
            _ if only_stores => return Ok(Scatter { action: Action::Store, sweeps: false, updates, spine }),
            (_, Some(&odd)) => return unsupported(odd),
            (_, None) => {
                return match updates.iter().find(|update: &&Id| kind_of(update) != kind_of(&updates[0])) {
                    Some(&other) => Err(diagnostics::mixed_updates(body, other, updates[0], target.base)),
                    None => unsupported(updates[updates.len() - 1]),
                };
            }
        };
    Ok(Scatter { action, sweeps, updates, spine })
}

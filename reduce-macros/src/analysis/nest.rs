//! The inner loops that may get lanes.
//!
//! Such a loop is expanded again as each stage has it, so every stage must have all of it or none:
//! two stages that summed in different orders would disagree about its result.

use super::Analysis;
use super::Facts;
use super::class::{Class, Monoid};
use super::cost;
use super::places::Symbol;
use super::values::Values;
use crate::desugar::adapters::ADAPTERS;
use crate::lower::Loop;
use crate::lower::calls::{Effect, is_in};
use crate::lower::ir::{Body, Id, Kind, Origin};
use crate::lower::source::Counter;
use crate::plan::{Plan, Role};

/// Whether `id` is a loop or a chain that is not known to be short.
pub fn is_long_loop(body: &Body, id: Id) -> bool {
    match &body[id].kind {
        Kind::For | Kind::While => cost::trips(body, id).is_none(),
        Kind::Call(callee) => callee.is_method && is_in("fold product reduce sum", &callee.name),
        _ => false,
    }
}

/// Whether the value of `id` comes from the data of an iteration, and not just from its counter.
fn is_data(values: &Values<'_>, id: Id) -> bool {
    let Loop { body, counters, .. } = values.lowered;
    let is_datum = |id: Id| match body[id].kind {
        Kind::Index => !values.is_invariant(id),
        Kind::Var(var) => {
            body.vars[var].origin == Origin::Item && counters.iter().all(|counter: &Counter| counter.var != var)
        }
        _ => false,
    };
    let id: Id = body.resolve(id);
    // A `mut` variable or a part of a tuple is not followed further, which could take exponential time.
    if let Kind::Var(var) = body[id].kind
        && let Origin::Local { value: Some(value), .. } = body.vars[var].origin
    {
        return body.subtree(value).any(is_datum);
    }
    is_datum(id) || body[id].kids.iter().any(|&kid: &Id| is_data(values, kid))
}

/// Whether the loop or chain `id` runs over a range that the data places, such as `start[row]..start[row + 1]`.
pub fn is_segment(values: &Values<'_>, id: Id) -> bool {
    let body: &Body = &values.lowered.body;
    let id: Id = body.resolve(id);
    match (body.range(id), &body[id].kind, body[id].kids.as_slice()) {
        (Some((start, ..)), ..) => is_data(values, start),
        (_, Kind::While, &[test, _]) => body[test].kids.iter().all(|&end: &Id| is_data(values, end)),
        (_, Kind::Index, &[_, range]) => is_segment(values, range),
        (_, Kind::For | Kind::Call(_) | Kind::Borrow { .. }, &[source, ..]) => is_segment(values, source),
        _ => false,
    }
}

pub fn candidates(analysis: &Analysis<'_>, plan: &Plan) -> Vec<Id> {
    let body: &Body = analysis.facts.body;
    let is_plain = |inner: Id, id: Id| match (analysis.facts.places.symbols[id], &body[id].kind) {
        // The inner loop then has the step for its accumulator.
        (Some(Symbol::Scalar(scalar)), _) => {
            let (group, updates) = (&analysis.groups[scalar], &analysis.facts.places.scalars[scalar].updates);
            let is_added = |&update: &Id| {
                body.contains(update, id) && group.spine.single(body, update).is_some_and(|single| !single.is_before)
            };
            plan.roles[scalar] == Role::Folded
                && group.class == Class::Reduction(Monoid::Sum)
                && updates.iter().any(is_added)
        }
        (Some(Symbol::Local(var)), _) => analysis.groups.iter().all(|group| !group.spine.vars.contains(&var)),
        (Some(Symbol::Scatter(_)), _) | (_, Kind::Exit | Kind::Try) => false,
        _ if analysis.facts.places.slots().any(|slot: Id| slot == id) => false,
        (_, Kind::Jump { .. }) => body.target(id).is_some_and(|target: Id| body.contains(inner, target)),
        _ => id == inner || !(is_long_loop(body, id) || plan.tape.contains(&id)),
    };
    let is_whole = |inner: Id| {
        let assignments = || body.subtree(inner).filter(|&id: &Id| matches!(body[id].kind, Kind::Assign(_)));
        let mut slices = plan.stages.iter().chain(plan.replays.values().flatten());
        slices.all(|slice| assignments().all(|id: Id| slice.runs(id)) || !assignments().any(|id: Id| slice.runs(id)))
    };
    let is_skipped = |inner: Id| {
        let around = body.ancestry(inner).map(|(parent, _): (Id, Id)| parent).chain([inner]);
        { around }.any(|id: Id| body[id].template.to_string().replace(' ', "").contains("#[reduce(skip)]"))
    };
    // A stage that looks for an exit may have to leave such a loop halfway.
    let may_be_left = |inner: Id| {
        body.subtree(inner).any(|id| plan.runs_past_exit(id))
            && body.subtree(inner).any(|id| analysis.facts.guard(id).is_some() || is_open(&analysis.facts, id))
    };
    let is_candidate = |&inner: &Id| {
        is_long_loop(body, inner) && !may_be_left(inner)
            && body.closure_around(inner).is_none()
            && body.subtree(inner).all(|id: Id| is_plain(inner, id))
            && is_whole(inner)
            && !is_skipped(inner)
            // The message of an assertion would quote our expansion.
            && !body.ancestry(inner).any(|(parent, _): (Id, Id)| cost::effect(body, parent) == Some(Effect::Assert))
    };
    body.ids().filter(is_candidate).collect()
}

/// Whether the items of `source` may be too many to wait for, on an item that the plain loop never reaches.
fn is_unbounded(facts: &Facts<'_>, source: Id) -> bool {
    let (body, values) = (facts.body, facts.values());
    let source = body.resolve(source);
    let is_modest = |end: Id| {
        values.is_invariant(end) || values.counts(end).is_some() || body.call(body.resolve(end), "len").is_some()
    };
    match (&body[source].kind, body.aggregate(source)) {
        (Kind::Call(callee), _) if is_in("cycle from_fn repeat repeat_with successors", &callee.name) => true,
        (Kind::Call(callee), _) => callee.is_method && is_unbounded(facts, body[source].kids[0]),
        (_, Some(syn::Expr::Range(_))) => body.range(source).is_none_or(|(_, end, _)| !is_modest(end)),
        _ => false,
    }
}

/// Whether `id` is a loop, or the closure of a chain, that may take any number of steps.
pub fn is_open(facts: &Facts<'_>, id: Id) -> bool {
    let body = facts.body;
    match body[id].kind {
        Kind::While => true,
        Kind::For => is_unbounded(facts, body[id].kids[0]),
        // A chain that is not consumed at once may outlive its stage on the tape, and must not borrow the count.
        Kind::Closure => body[id].parent.is_some_and(|call| {
            let last = std::iter::successors(Some(call), |&call| Some(body.method_on(call)?.0)).last().unwrap_or(call);
            let is_consumed = matches!(&body[last].kind, Kind::Call(callee) if !is_in(ADAPTERS, &callee.name));
            is_consumed && is_unbounded(facts, call)
        }),
        _ => false,
    }
}

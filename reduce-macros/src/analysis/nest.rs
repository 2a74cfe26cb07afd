//! The inner loops that may get lanes.
//!
//! Such a loop is expanded again as each stage has it, so every stage must have all of it or none:
//! two stages that summed in different orders would disagree about its result.

use super::Analysis;
use super::class::{Class, Monoid};
use super::cost;
use super::places::Symbol;
use crate::lower::calls::{Effect, is_in};
use crate::lower::ir::{Body, Id, Kind};
use crate::plan::{Plan, Role};

/// Whether `id` is a loop or a chain that is not known to be short.
pub fn is_long_loop(body: &Body, id: Id) -> bool {
    match &body[id].kind {
        Kind::For | Kind::While => cost::trips(body, id).is_none(),
        Kind::Call(callee) => callee.is_method && is_in("fold product reduce sum", &callee.name),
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
        let mut slices = plan.stages.iter().chain(plan.replays.values());
        slices.all(|slice| assignments().all(|id: Id| slice.runs(id)) || !assignments().any(|id: Id| slice.runs(id)))
    };
    let is_skipped = |inner: Id| {
        let around = body.ancestry(inner).map(|(parent, _): (Id, Id)| parent).chain([inner]);
        { around }.any(|id: Id| body[id].template.to_string().replace(' ', "").contains("#[reduce(skip)]"))
    };
    let is_candidate = |&inner: &Id| {
        is_long_loop(body, inner)
            && body.closure_around(inner).is_none()
            && body.subtree(inner).all(|id: Id| is_plain(inner, id))
            && is_whole(inner)
            && !is_skipped(inner)
            // The message of an assertion would quote our expansion.
            && !body.ancestry(inner).any(|(parent, _): (Id, Id)| cost::effect(body, parent) == Some(Effect::Assert))
    };
    body.ids().filter(is_candidate).collect()
}

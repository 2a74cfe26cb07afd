//! Bools that depend on themselves in any way. One stage runs their updates from each of their states.

use super::Facts;
use super::class::bool_literal;
use super::cost;
use super::dependence::{Dependence, Set};
use super::places::Scalar;
use super::semiring::Semiring;
use super::slice::Slice;
use super::system::System;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind, Op};
use std::collections::BTreeSet;

/// The work doubles with each.
pub const MOST_BOOLS: usize = 3;

/// Whether the syntax shows `id` to be a `bool`.
fn is_bool(body: &Body, id: Id) -> bool {
    let id: Id = body.resolve(id);
    match body[id].kind {
        Kind::Binary(Op::BitAnd | Op::BitOr | Op::BitXor) | Kind::Not => {
            body[id].kids.iter().any(|&kid: &Id| is_bool(body, kid))
        }
        Kind::Binary(op) => op.mirrored().is_some() || matches!(op, Op::And | Op::Or | Op::Eq | Op::Ne),
        _ => bool_literal(body, id).is_some(),
    }
}

/// Whether `id` stands where only a `bool` can.
fn is_test(body: &Body, id: Id) -> bool {
    body[id].parent.is_some_and(|parent: Id| match body[parent].kind {
        Kind::If | Kind::While | Kind::Arm => body[parent].kids[0] == id && body[parent].kids.len() > 1,
        Kind::Binary(Op::BitAnd | Op::BitOr | Op::BitXor) | Kind::Not => is_test(body, parent),
        Kind::Binary(Op::And | Op::Or) => true,
        _ => false,
    })
}

/// Whether `members` are all bools. One that is only a copy of another counts.
pub fn suits(facts: &Facts<'_>, members: &[usize]) -> bool {
    let body: &Body = facts.body;
    let scalars = || members.iter().map(|&member: &usize| &facts.places.scalars[member]);
    let is_shown = |scalar: &Scalar| {
        scalar.uses.iter().any(|&id: &Id| is_test(body, id))
            || scalar.updates.iter().any(|&update: &Id| is_bool(body, body[update].kids[1]))
    };
    let is_copy = |scalar: &Scalar| {
        scalar.updates.iter().any(|&update: &Id| {
            let value: Id = body.resolve(body[update].kids[1]);
            let value: Id = if body[value].kind == Kind::Not { body[value].kids[0] } else { value };
            scalars().any(|other: &Scalar| other.uses.contains(&value))
        })
    };
    scalars().any(is_shown) && scalars().all(|scalar: &Scalar| is_shown(scalar) || is_copy(scalar))
}

pub fn recognize(facts: &Facts<'_>, members: &[usize]) -> Result<System, Refusal> {
    if members.len() > MOST_BOOLS {
        return Err(diagnostics::too_many_coupled(facts.body, &facts.places.scalars, members, "bools", MOST_BOOLS));
    }
    Ok(System { members: members.to_vec(), semiring: Semiring::Machine, kept: 0, steady: false })
}

/// The stage `slice` runs once for each state. No call in it may run more than once, and nothing may fail
/// in a state that the plain loop is not in.
pub fn check(facts: &Facts<'_>, dependence: &Dependence, slice: &Slice, tape: &BTreeSet<Id>) -> Result<(), Refusal> {
    let (body, guessed): (&Body, Set) = (facts.body, slice.guessed);
    let Some(first) = guessed.iter().next() else { return Ok(()) };
    let is_kept = |id: Id| tape.iter().any(|&taped: &Id| body.contains(taped, id) && slice.runs(taped));
    let is_unsound = |id: Id| match cost::is_unknown(body, id) {
        _ if tape.contains(&id) && body.repeaters(id).next().is_some() => true,
        true => !is_kept(id),
        false => facts.may_fail(id) && dependence.of_effect(body, id).meets(guessed),
    };
    match body.ids().find(|&id: &Id| slice.runs(id) && is_unsound(id)) {
        Some(id) => Err(diagnostics::in_every_state(body, facts.places.scalars[first].place, id)),
        None => Ok(()),
    }
}

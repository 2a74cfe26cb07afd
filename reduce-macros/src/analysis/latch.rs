//! `ok = ok && check(x)`, and `if !found && test(x) { found = true }`.
//!
//! The plain loop stops calling `check` once `ok` is false, and later items may rely on that. Such a
//! flag is taken to keep its value, and the one iteration that changes it is left to the plain loop,
//! as an exit is. So is a variable that is set once: `if first.is_none() && test(x) { first = Some(i) }`.

use super::Facts;
use super::class::{bool_literal, reads};
use super::control::Guard;
use super::places::{Scalar, Symbol};
use crate::lower::ir::{Body, Id, Kind, Op};

/// Whether the scalar's one assignment runs only while it is `None`, or equal to a sentinel.
pub fn is_set_once(facts: &Facts<'_>, index: usize) -> bool {
    let (body, scalar): (&Body, &Scalar) = (facts.body, &facts.places.scalars[index]);
    let is_it = |id: Id| facts.places.symbols[id] == Some(Symbol::Scalar(index));
    let is_unset = |&Guard { test, holds }: &Guard| match (&body[test].kind, body[test].kids.as_slice(), holds) {
        (Kind::Binary(Op::Eq), &[a, b], Some(true)) | (Kind::Binary(Op::Ne), &[a, b], Some(false)) => {
            [(a, b), (b, a)].iter().any(|&(a, b): &(Id, Id)| is_it(a) && facts.values().is_invariant(b))
        }
        (Kind::Call(callee), &[receiver], Some(holds)) => {
            is_it(receiver) && callee.name == if holds { "is_none" } else { "is_some" }
        }
        _ => false,
    };
    matches!(scalar.updates.as_slice(), &[update] if body[update].kind == Kind::Assign(None) && facts.control.literals(body, update).iter().any(is_unset))
}

pub fn is_latch(facts: &Facts<'_>, index: usize) -> bool {
    let (body, scalar): (&Body, &Scalar) = (facts.body, &facts.places.scalars[index]);
    let is_flag = |id: Id| facts.places.symbols[id] == Some(Symbol::Scalar(index));
    // The only value that an update can change the flag to.
    let direction = |&update: &Id| {
        let value: Id = body[update].kids[1];
        let has_flag = |op: Op| {
            body.subtree(value).any(|id: Id| {
                is_flag(id)
                    && body
                        .ancestry(id)
                        .take_while(|&(_, child)| child != value)
                        .all(|(parent, _)| body[parent].kind == Kind::Binary(op))
            })
        };
        match body[update].kind {
            Kind::Assign(Some(op @ (Op::BitAnd | Op::BitOr))) => Some(op == Op::BitOr),
            Kind::Assign(None) => {
                bool_literal(body, value).or(has_flag(Op::Or).then_some(true)).or(has_flag(Op::And).then_some(false))
            }
            _ => None,
        }
    };
    let Some(first) = direction(&scalar.updates[0]) else { return false };
    let is_bool: bool = scalar.updates.iter().any(|&update: &Id| body[update].kind == Kind::Assign(None));
    if !is_bool || scalar.updates.iter().any(|update: &Id| direction(update) != Some(first)) {
        return false;
    }
    // A plain reduction evaluates the right side of `&&` whatever the left is.
    let guards_code = |read: Id| {
        let Some(update) = scalar.updates.iter().copied().find(|&update: &Id| body.contains(update, read)) else {
            return true;
        };
        let mut operators = body.ancestry(read).take_while(|&(parent, _): &(Id, Id)| parent != update);
        operators.any(|(parent, child): (Id, Id)| {
            body[parent].kids[0] == child && !body[parent].kids[1..].iter().all(|&right: &Id| facts.is_total(right))
        })
    };
    reads(body, scalar).any(guards_code)
}

//! `if e < best { best = e; at = i; }`: a plain order on one key, and a payload.

use super::class::reads;
use super::control::Guard;
use super::dependence::{Dependence, Set};
use super::places::{Scalar, Symbol};
use super::values::{are_same, core};
use super::{Facts, cost};
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::ir::{Body, Id, Kind, Op};

#[derive(Clone, PartialEq, Debug)]
pub struct Selection {
    /// `candidate OP best` makes the candidate win.
    pub op: Op,
    /// Whether that is written as the negation of its opposite, which differs for NaN.
    pub negated: bool,
    /// The scalars that are assigned exactly when the key is.
    pub payload: Vec<usize>,
    /// Each candidate that is computed twice, once to compare it and once to assign it.
    pub repeats: Vec<(Id, Id)>,
}

fn opposite(op: Op) -> Op {
    match op {
        Op::Lt => Op::Ge,
        Op::Le => Op::Gt,
        Op::Gt => Op::Le,
        _ => Op::Lt,
    }
}

/// One assignment of the key.
struct Win {
    op: Op,
    negated: bool,
    key: Id,
    candidate: Id,
    literals: Vec<Guard>,
}

fn win(facts: &Facts<'_>, dependence: &Dependence, index: usize, update: Id) -> Result<Win, Refusal> {
    let (body, scalar): (&Body, &Scalar) = (facts.body, &facts.places.scalars[index]);
    let depends = |id: Id| dependence.data[id].contains(index);
    let literals: Vec<Guard> = facts.control.literals(body, update);
    let tests: Vec<Guard> = literals.iter().copied().filter(|guard: &Guard| depends(guard.test)).collect();
    let refusal = |obstacle: Obstacle| {
        let others = scalar.updates.iter().flat_map(|&other: &Id| facts.control.literals(body, other));
        let test: Option<Id> =
            tests.iter().copied().chain(others).map(|guard: Guard| guard.test).find(|&test: &Id| depends(test));
        diagnostics::not_associative(body, scalar.place, test.unwrap_or(update), obstacle)
    };
    let value: Id = body[update].kids[1];
    let &[Guard { test, holds: Some(holds) }] = tests.as_slice() else { return Err(refusal(Obstacle::Condition)) };
    let (&Kind::Binary(op), &[left, right]) = (&body[test].kind, body[test].kids.as_slice()) else {
        return Err(refusal(Obstacle::Condition));
    };
    let Some(mirror) = op.mirrored().filter(|_| body[update].kind == Kind::Assign(None) && !depends(value)) else {
        return Err(refusal(Obstacle::Condition));
    };
    let (op, candidate, mut key): (Op, Id, Id) = if depends(right) { (op, left, right) } else { (mirror, right, left) };
    while facts.places.symbols[key] != Some(Symbol::Scalar(index)) {
        key = match body[key].kind {
            Kind::Borrow { mutable: false } => body[key].kids[0],
            _ => body.definition(key).ok_or_else(|| refusal(Obstacle::NotAnOrder))?,
        };
    }
    let is_stale: bool = scalar.updates.iter().any(|&other: &Id| {
        key < other
            && other < update
            && !facts.control.literals(body, other).contains(&Guard { test, holds: Some(!holds) })
    }) || body.repeaters(key).next() != body.repeaters(update).next();
    let is_stored_over =
        |symbol: Symbol| facts.writers.all(symbol).any(|writer: Id| candidate < writer && writer < value);
    let is_changed: bool = core(body, candidate) != core(body, value)
        && body.subtree(core(body, value)).filter_map(|id: Id| facts.places.symbols[id]).any(is_stored_over);
    if depends(candidate) || !are_same(body, candidate, value) || is_stale || is_changed {
        return Err(refusal(Obstacle::NotAnOrder));
    }
    if let Some(jump) = dependence.hiding_jump(facts, update, Set::of(index)) {
        return Err(diagnostics::hides_candidates(body, scalar.place, jump));
    }
    // Threads test a candidate against an older best, so what follows that test runs more often.
    let later = literals.iter().find(|guard: &&Guard| {
        let mut nodes = body.subtree(guard.test);
        let is_float: bool = nodes.clone().any(|id: Id| matches!(body[id].kind, Kind::Literal(syn::Lit::Float(_))));
        dependence.control[guard.test].contains(index)
            && if is_float { nodes.any(|id: Id| facts.may_fail(id)) } else { !facts.is_total(guard.test) }
    });
    if let Some(guard) = later {
        return Err(diagnostics::test_after_comparison(body, scalar.place, guard.test));
    }
    Ok(Win { op: if holds { op } else { opposite(op) }, negated: !holds, key, candidate, literals })
}

/// The selection whose key is the scalar `index`, and whether other code observes the running key.
pub fn recognize(
    facts: &Facts<'_>,
    dependence: &Dependence,
    is_last_write: &[bool],
    index: usize,
) -> Result<(Selection, bool), Refusal> {
    let (body, scalars): (&Body, &[Scalar]) = (facts.body, &facts.places.scalars);
    let scalar: &Scalar = &scalars[index];
    let wins: Vec<Win> =
        scalar.updates.iter().map(|&update: &Id| win(facts, dependence, index, update)).collect::<Result<_, _>>()?;
    if let Some(odd) = wins.iter().position(|win: &Win| (win.op, win.negated) != (wins[0].op, wins[0].negated)) {
        return Err(diagnostics::not_associative(body, scalar.place, scalar.updates[odd], Obstacle::Mixed));
    }

    let is_payload = |&other: &usize| {
        let updates: &[Id] = &scalars[other].updates;
        let goes_with = |(&update, win): (&Id, &Win)| {
            facts.control.literals(body, update) == win.literals && dependence.data[body[update].kids[1]].is_empty()
        };
        is_last_write[other]
            && reads(body, &scalars[other]).next().is_none()
            && updates.len() == wins.len()
            && updates.iter().zip(&wins).all(goes_with)
    };
    let payload: Vec<usize> = (0..scalars.len()).filter(is_payload).collect();

    let is_own = |id: Id| scalar.updates.iter().any(|&update: &Id| body.contains(update, id));
    let is_for_payload = |id: Id| payload.iter().any(|&other: &usize| scalars[other].updates.contains(&id));
    let is_visible = |id: Id| match body[id].kind {
        Kind::Assign(_) => {
            !is_for_payload(id)
                && (facts.writers.effects.contains(&id)
                    || !matches!(facts.places.root(body, body[id].kids[0]), Some((_, Symbol::Local(_)))))
        }
        _ => facts.may_fail(id) || facts.writers.effects.contains(&id),
    };
    let observed: bool = reads(body, scalar).any(|read: Id| !wins.iter().any(|win: &Win| win.key == read))
        || body.ids().any(|id: Id| !is_own(id) && is_visible(id) && dependence.of_effect(body, id).contains(index));

    let pairs =
        wins.iter().zip(&scalar.updates).map(|(win, &update): (&Win, &Id)| (win.candidate, body[update].kids[1]));
    let is_repeated = |&(candidate, value): &(Id, Id)| {
        body[candidate].kind == body[value].kind
            && body.subtree(value).any(|id: Id| {
                cost::is_unknown(body, id) || cost::effect(body, id) == Some(crate::lower::calls::Effect::Math)
            })
    };
    let repeats: Vec<(Id, Id)> = pairs.filter(is_repeated).collect();
    Ok((Selection { op: wins[0].op, negated: wins[0].negated, payload, repeats }, observed))
}

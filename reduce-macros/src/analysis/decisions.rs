//! The running values that make decisions.
//!
//! In `balance += x; if balance < 0.0 { … }` a regrouped `balance` could be on the other side of zero. A value that
//! passes only through continuous operations is merely rounded differently.

use super::Analysis;
use super::dependence::Set;
use super::values::are_same;
use crate::lower::calls::{APPENDS, Callee, Effect, is_in};
use crate::lower::ir::{Body, Id, Kind, Op};

const CONTINUOUS: &str =
    "abs clamp clone forwarded from into max min mul_add powi recip sqrt to_degrees to_owned to_radians";

fn is_continuous(callee: &Callee) -> bool {
    let name = callee.name.as_str();
    callee.effect == Effect::Math && name != "fract"
        || callee.effect != Effect::Unknown && (is_in(CONTINUOUS, name) || name.starts_with(char::is_uppercase))
        || callee.is_method && is_in(APPENDS, name)
        || callee.is_pick()
        || name.starts_with("parallel_reduce")
}

/// Whether the comparison `test` only chooses between its own operands, as `if x > peak { peak = x }` does.
fn is_extreme(body: &Body, test: Id) -> bool {
    let Some(branch) = body[test].parent.filter(|&parent| body[parent].kind == Kind::If) else { return false };
    let outcomes = match body[branch].kids[..] {
        [_, then] if body[body.sole(then)].kind == Kind::Assign(None) => body[body.sole(then)].kids.clone(),
        [_, then, otherwise] => vec![body.sole(then), body.sole(otherwise)],
        _ => return false,
    };
    let (left, right) = (body[test].kids[0], body[test].kids[1]);
    [(left, right), (right, left)]
        .iter()
        .any(|&(a, b)| are_same(body, a, outcomes[0]) && are_same(body, b, outcomes[1]))
}

/// The operands of `id` in which its value, or the path that it takes, can jump.
fn deciding_operands(body: &Body, id: Id) -> &[Id] {
    let kids = body[id].kids.as_slice();
    match &body[id].kind {
        Kind::Binary(op) if op.mirrored().is_some() && !is_extreme(body, id) => kids,
        Kind::Binary(Op::Eq | Op::Ne | Op::Rem) | Kind::Assign(Some(Op::Rem)) => kids,
        Kind::Cast(to) if !is_in("f32 f64", to) => kids,
        Kind::Call(callee) if !is_continuous(callee) => kids,
        Kind::Match | Kind::Matches => &kids[..1],
        Kind::Let { .. } if kids.len() == 2 => &kids[..1],
        _ => &[],
    }
}

/// The scalars that would be rounded differently if they were floats, and whose running values reach a decision.
pub fn deciding(analysis: &Analysis<'_>) -> Set {
    let (body, dependence) = (analysis.facts.body, &analysis.dependence);
    let operands = body.ids().flat_map(|id| deciding_operands(body, id));
    let sources = dependence.sources(operands.map(|&operand| dependence.data[operand]).collect());
    sources.iter().filter(|&scalar| analysis.groups[scalar].class.may_round()).map(Set::of).collect()
}

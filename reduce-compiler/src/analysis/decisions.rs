//! The running values that make decisions.
//!
//! In `balance += x; if balance < 0.0 { … }` a regrouped `balance` could be on the other side of zero. A value that
//! passes only through continuous operations is merely rounded differently.

use super::{Dependence, Facts, Pick, Set};
use crate::ir::{APPENDS, Callee, Effect, Id, Intrinsic, Kind, Op};
use crate::syntax::is_in;

const CONTINUOUS: &str = "abs clamp clone from into max min mul_add powi recip sqrt to_degrees to_owned to_radians";

fn is_continuous(callee: &Callee) -> bool {
    callee.effect == Effect::Math && callee.name != "fract"
        || callee.effect != Effect::Unknown && is_in(CONTINUOUS, &callee.name)
        || callee.is_constructor()
        || callee.is_method() && is_in(APPENDS, &callee.name)
        || callee.is_lookup()
        || matches!(callee.intrinsic, Some(Intrinsic::Pick(_) | Intrinsic::Accumulate))
}

/// Whether the comparison `test` only chooses between its own operands, as `if x > peak { peak = x }` does.
fn only_picks(facts: &Facts<'_>, test: Id) -> bool {
    let tree = facts.tree;
    let Some((branch, _)) = tree.ancestry(test).find(|&(parent, _)| tree[parent].kind != Kind::Not) else {
        return false;
    };
    Pick::of(facts, branch).is_some_and(|pick| {
        let is_all =
            |&arm: &Id| pick.updates.is_empty() || tree[arm].kids.is_empty() || pick.updates.contains(&tree.sole(arm));
        tree[branch].kids[1..].iter().all(is_all)
    })
}

/// The scalars on whose running values a decision depends.
pub fn deciding(facts: &Facts<'_>, dependence: &Dependence) -> Set {
    let tree = facts.tree;
    let of_node = |id: Id| {
        let kids = &tree[id].kids[..];
        let operands = match &tree[id].kind {
            Kind::Binary(op) if op.mirrored().is_some() && !only_picks(facts, id) => kids,
            Kind::Binary(Op::Eq | Op::Ne | Op::Rem) | Kind::Assign(Some(Op::Rem)) => kids,
            Kind::Cast(_) if !tree.is_cast_to(id, "f32 f64") => kids,
            Kind::Call(callee) if !is_continuous(callee) => kids,
            Kind::Match | Kind::Matches => &kids[..1],
            Kind::Let if kids.len() == 2 => &kids[..1],
            _ => &[],
        };
        operands.iter().map(|&operand| dependence.data(operand)).collect::<Set>()
    };
    dependence.sources(tree.ids().map(of_node).collect())
}

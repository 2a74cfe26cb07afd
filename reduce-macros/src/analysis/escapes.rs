//! Borrows of `&mut` items that the body plainly keeps. rustc rejects the others too, in its own words.

use super::places::Path;
use crate::diagnostics::{self, Refusal};
use crate::lower::Loop;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind};

fn holds_item(lowered: &Loop, id: Id) -> bool {
    let (body, id): (&Body, Id) = (&lowered.body, lowered.body.resolve(id));
    let is_item = |id: Id| matches!(body[body.resolve(id)].kind, Kind::Var(var) if lowered.lent.contains(&var));
    let has_one = || body[id].kids.iter().any(|&kid: &Id| holds_item(lowered, kid));
    match &body[id].kind {
        Kind::Borrow { .. } => body.bases(body[id].kids[0]).last().is_some_and(|&base: &Id| is_item(base)),
        Kind::Aggregate => has_one(),
        Kind::Call(callee) => callee.name == "Some" && has_one(),
        _ => is_item(id),
    }
}

pub fn check(lowered: &Loop) -> Result<(), Refusal> {
    let body: &Body = &lowered.body;
    let is_outer = |place: Id| body.bases(place).into_iter().any(|base: Id| Path::of(body, base).is_some());
    let keeps = |&id: &Id| match &body[id].kind {
        Kind::Assign(None) => is_outer(body[id].kids[0]),
        Kind::Call(callee) => {
            callee.is_ours("offer")
                || callee.is_method && is_in("insert push push_back", &callee.name) && is_outer(body[id].kids[0])
        }
        _ => false,
    };
    let mut kept = body.ids().filter(keeps).flat_map(|id: Id| &body[id].kids[1..]);
    kept.find(|&&value: &&Id| holds_item(lowered, value))
        .map_or(Ok(()), |&value: &Id| Err(diagnostics::item_escapes(body, value)))
}

//! Questions about an expression's value: is it the same as another's, the same in every iteration, or
//! one more in each?

use super::places::Path;
use crate::lower::Loop;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op};
use crate::lower::source::Counter;

/// `id`, less any `&`, `*` and `let` variables around its value.
pub fn core(body: &Body, id: Id) -> Id {
    let id: Id = body.resolve(id);
    if matches!(body[id].kind, Kind::Deref | Kind::Borrow { mutable: false }) {
        core(body, body[id].kids[0])
    } else {
        id
    }
}

/// Whether two expressions are spelled alike, make no opaque call, and read nothing that is assigned between them.
pub fn are_same(body: &Body, a: Id, b: Id) -> bool {
    let (a, b): (Id, Id) = (core(body, a), core(body, b));
    if a == b {
        return true;
    }
    let alike: bool = match &body[a].kind {
        Kind::Var(var) => {
            let (first, last): (Id, Id) = (a.min(b), a.max(b));
            let path = |id: Id| {
                let fields = std::iter::successors(Some(id), |&id: &Id| body.projection_of(id));
                fields.map_while(|id: Id| Path::of(body, id)).last()
            };
            let is_between = |at: Id| {
                at >= first
                    && (at < last
                        || body
                            .repeaters(at)
                            .any(|inner: Id| body.contains(inner, last) && !body.contains(inner, first)))
            };
            let overlaps =
                |&id: &Id| path(id).zip(path(a)).is_none_or(|(theirs, ours): (Path, Path)| theirs.overlaps(&ours));
            !body.vars[*var].changes.iter().any(|&(used, at): &(Id, Id)| is_between(at) && overlaps(&used))
        }
        Kind::Literal(_) | Kind::Field(_) | Kind::Index | Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Binary(_) => {
            true
        }
        Kind::Constant | Kind::Call(_) | Kind::Aggregate => {
            !body.is_opaque(a) && body[a].template.to_string() == body[b].template.to_string()
        }
        _ => false,
    };
    alike
        && body[a].kind == body[b].kind
        && body[a].kids.len() == body[b].kids.len()
        && body[a].kids.iter().zip(&body[b].kids).all(|(&a, &b): (&Id, &Id)| are_same(body, a, b))
}

/// Judges values against the places that the loop writes.
pub struct Values<'a> {
    pub lowered: &'a Loop,
    pub written: &'a [Path],
}

impl<'a> Values<'a> {
    /// Whether `id` has one value all through the loop, which can be had before the loop.
    pub fn is_invariant(&self, id: Id) -> bool {
        let body: &Body = &self.lowered.body;
        let id: Id = body.resolve(id);
        if body[id].names_item {
            return false;
        }
        if let Some(path) = Path::of(body, id) {
            return !self.written.iter().any(|written: &Path| written.overlaps(&path));
        }
        let is_pure: bool = match &body[id].kind {
            Kind::Literal(_) | Kind::Constant | Kind::Field(_) | Kind::Deref | Kind::Index | Kind::Neg | Kind::Not => {
                true
            }
            Kind::Cast(_) | Kind::Binary(_) | Kind::Borrow { mutable: false } | Kind::Aggregate => true,
            Kind::Call(callee) => matches!(callee.effect, Effect::Trivial | Effect::Cheap | Effect::Math),
            _ => false,
        };
        is_pure && body[id].kids.iter().all(|&kid: &Id| self.is_invariant(kid))
    }

    /// If the index `id` moves by one in each iteration: its counter, and whether it ascends.
    pub fn counts(&self, id: Id) -> Option<(&'a Counter, bool)> {
        let body: &Body = &self.lowered.body;
        let id: Id = body.resolve(id);
        let counter = |id: Id| {
            self.lowered
                .counters
                .iter()
                .find(|counter: &&Counter| body[id].kind == Kind::Var(counter.var) && counter.step.is_none())
        };
        match (&body[id].kind, body[id].kids.as_slice()) {
            (Kind::Var(_), _) => counter(id).map(|counter: &Counter| (counter, counter.ascending)),
            // Arithmetic in a narrower type could wrap where the index does not.
            (Kind::Cast(to), &[inner]) if to == "usize" => counter(body.resolve(inner))
                .filter(|counter: &&Counter| !counter.endless)
                .map(|counter: &Counter| (counter, counter.ascending)),
            (Kind::Binary(Op::Add | Op::Sub), &[left, right]) if self.is_invariant(right) => self.counts(left),
            (Kind::Binary(op @ (Op::Add | Op::Sub)), &[left, right]) if self.is_invariant(left) => {
                self.counts(right).map(|(counter, ascending)| (counter, ascending == (*op == Op::Add)))
            }
            _ => None,
        }
    }
}

/// Whether evaluating `id` before the loop cannot panic, short of `usize::MAX`.
pub fn is_harmless(body: &Body, id: Id) -> bool {
    let id: Id = body.resolve(id);
    let is_plain: bool = matches!(
        body[id].kind,
        Kind::Var(_)
            | Kind::Literal(_)
            | Kind::Constant
            | Kind::Field(_)
            | Kind::Deref
            | Kind::Cast(_)
            | Kind::Binary(Op::Add)
    );
    let is_length: bool = matches!(&body[id].kind, Kind::Call(callee) if callee.is_method && crate::lower::calls::is_in("len ncols nrows", &callee.name));
    (is_plain || is_length) && body[id].kids.iter().all(|&kid: &Id| is_harmless(body, kid))
}

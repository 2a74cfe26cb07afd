//! What running a node may cost, and whether it may panic.

use super::Facts;
use super::places::Symbol;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op};
use std::ops::Range;
use syn::Lit;

/// A `sin` or an `exp`, in simple operations.
const MATH_WEIGHT: usize = 32;

/// An inner loop with literal bounds and at most this many iterations counts as straight code.
const UNROLLED: usize = 32;

pub fn effect(body: &Body, id: Id) -> Option<Effect> {
    if let Kind::Call(callee) = &body[id].kind { Some(callee.effect) } else { None }
}

/// Whether the node itself is a call that may take any time, and so should not run twice.
pub fn is_unknown(body: &Body, id: Id) -> bool {
    effect(body, id) == Some(Effect::Unknown)
}

pub fn integer(body: &Body, id: Id) -> Option<usize> {
    if let Kind::Literal(Lit::Int(literal)) = &body[body.resolve(id)].kind { literal.base10_parse().ok() } else { None }
}

/// At least the iterations of an inner `for` over a short range of literals.
pub fn trips(body: &Body, inner: Id) -> Option<usize> {
    let range: Id = *body[inner].kids.first().filter(|_| body[inner].kind == Kind::For)?;
    let &[start, end] = body[range].kids.as_slice() else { return None };
    let trips: usize = integer(body, end)?.saturating_sub(integer(body, start)?) + 1;
    (body[range].kind == Kind::Aggregate && trips <= UNROLLED).then_some(trips)
}

/// The values of the counter of an inner `for` over a range of literals.
pub fn counter_values(body: &Body, inner: Id) -> Option<Range<usize>> {
    let (start, end, inclusive): (Id, Id, bool) =
        body.range(*body[inner].kids.first().filter(|_| body[inner].kind == Kind::For)?)?;
    Some(integer(body, start)?..integer(body, end)?.checked_add(usize::from(inclusive))?)
}

/// The operations in `nodes`, with each counted once.
pub fn flat_weight(body: &Body, nodes: impl Iterator<Item = Id>) -> Option<usize> {
    nodes.map(|id: Id| own_weight(body, id)).sum()
}

pub fn own_weight(body: &Body, id: Id) -> Option<usize> {
    match (&body[id].kind, effect(body, id)) {
        (_, Some(Effect::Unknown | Effect::Copy)) => None,
        (_, Some(Effect::Math)) => Some(MATH_WEIGHT),
        (Kind::Binary(_) | Kind::Assign(_) | Kind::Call(_) | Kind::Index | Kind::If | Kind::Arm, _) => Some(1),
        _ => Some(0),
    }
}

/// The operations in one iteration, or `None` if that cannot be told.
pub fn weight(body: &Body) -> Option<usize> {
    let own =
        |id: Id| if matches!(body[id].kind, Kind::For | Kind::While) { trips(body, id) } else { own_weight(body, id) };
    let repeated = |id: Id| {
        body.repeaters(id)
            .try_fold(own(id)?, |weight: usize, inner: Id| weight.checked_mul(trips(body, inner).unwrap_or(1)))
    };
    body.ids()
        .try_fold(1, |total: usize, id: Id| total.checked_add(repeated(id)?))
        .filter(|&total: &usize| total < 1024)
}

impl Facts<'_> {
    /// Whether the node itself may panic or not return, other than by overflow.
    pub fn may_fail(&self, id: Id) -> bool {
        let body: &Body = self.body;
        match &body[id].kind {
            Kind::Index => self.column_of(id).is_none() && !matches!(self.places.symbols[id], Some(Symbol::Store(_))),
            Kind::Binary(Op::Div | Op::Rem) | Kind::Assign(Some(Op::Div | Op::Rem)) => {
                let divisor: Id = body.resolve(body[id].kids[1]);
                !matches!(body[divisor].kind, Kind::Literal(_)) || integer(body, divisor) == Some(0)
            }
            Kind::Call(callee) if callee.effect == Effect::Cheap => {
                !crate::lower::calls::is_in("abs powi sqrt iter", &callee.name)
            }
            Kind::Call(callee) => {
                matches!(callee.effect, Effect::Assert | Effect::Panic | Effect::Unknown) || callee.mutates_receiver()
            }
            Kind::While | Kind::Try | Kind::Exit => true,
            _ => false,
        }
    }

    /// Whether `id` can be run where the plain loop would not run it.
    pub fn is_total(&self, id: Id) -> bool {
        let may_overflow = |id: Id| {
            matches!(
                self.body[id].kind,
                Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr) | Kind::Assign(_) | Kind::Jump { .. }
            )
        };

        self.body.subtree(id).all(|id: Id| self.is_in_column(id) || !(self.may_fail(id) || may_overflow(id)))
    }
}

//! `a < x || (a == x && b < y)` becomes `(a, b) < (x, y)`, which is one order.

use super::Rewrite;
use crate::analysis::values::{are_same, is_harmless};
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op};
use proc_macro2::TokenStream;
use quote::quote;

fn operands(body: &Body, id: Id, op: Op) -> Option<[Id; 2]> {
    (body[id].kind == Kind::Binary(op)).then(|| [body[id].kids[0], body[id].kids[1]])
}

/// The operands of a comparison by `op` or by its mirror image, the lesser first.
fn ascending(body: &Body, id: Id, op: Op) -> Option<[Id; 2]> {
    operands(body, id, op).or_else(|| operands(body, id, op.mirrored()?).map(|[a, b]: [Id; 2]| [b, a]))
}

fn as_tuple(body: &Body, id: Id) -> Option<TokenStream> {
    let [first, tie]: [Id; 2] = operands(body, id, Op::Or)?;
    let [equal, second]: [Id; 2] = operands(body, tie, Op::And)?;
    let ([a, x], [p, q]): ([Id; 2], [Id; 2]) = (ascending(body, first, Op::Lt)?, operands(body, equal, Op::Eq)?);
    let strict: Option<[Id; 2]> = ascending(body, second, Op::Lt);
    let [b, y]: [Id; 2] = strict.or_else(|| ascending(body, second, Op::Le))?;
    let is_tie: bool = [[p, q], [q, p]].iter().any(|&[p, q]: &[Id; 2]| are_same(body, a, p) && are_same(body, x, q));
    // A tuple has its second part computed whether or not there is a tie.
    let is_plain = |id: Id| matches!(body[id].kind, Kind::Var(_)) || is_harmless(body, id);
    (is_tie && is_plain(b) && is_plain(y)).then(|| {
        let [a, b, x, y]: [TokenStream; 4] = [a, b, x, y].map(|id: Id| body.tokens(id));
        if strict.is_some() {
            quote!(((&(#a), &(#b)) < (&(#x), &(#y))))
        } else {
            quote!(((&(#a), &(#b)) <= (&(#x), &(#y))))
        }
    })
}

pub fn as_tuples(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let (test, tuples): (Id, TokenStream) = body.ids().find_map(|id: Id| Some((id, as_tuple(body, id)?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == test).then(|| tuples.clone())).into())
}

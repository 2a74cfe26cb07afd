//! `a < x || (a == x && b < y)` becomes `(a, b) < (x, y)`, which is one order.

use super::Rewrite;
use crate::analysis::values::{are_same, is_harmless};
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op, Origin};
use crate::lower::source::Counter;
use proc_macro2::TokenStream;
use quote::quote;

fn operands(body: &Body, id: Id, op: Op) -> Option<[Id; 2]> {
    (body[id].kind == Kind::Binary(op)).then(|| [body[id].kids[0], body[id].kids[1]])
}

/// The operands of a comparison by `op` or by its mirror image, the lesser first.
fn ascending(body: &Body, id: Id, op: Op) -> Option<[Id; 2]> {
    operands(body, id, op).or_else(|| operands(body, id, op.mirrored()?).map(|[a, b]: [Id; 2]| [b, a]))
}

/// Whether `id` reads a variable that passes from one iteration to the next.
fn is_carried(body: &Body, id: Id) -> bool {
    body.subtree(body.resolve(id)).any(|id: Id| match body[id].kind {
        Kind::Var(var) => body.vars[var].origin == Origin::Outer && !body.vars[var].changes.is_empty(),
        _ => false,
    })
}

/// Whether `id` can be computed where there is no tie, as a tuple has it. The executor leaves an iteration to the plain
/// loop if a slice lacks the element at its counter.
fn is_plain(lowered: &Loop, id: Id) -> bool {
    let body: &Body = &lowered.body;
    let is_counter = |id: Id| {
        lowered
            .counters
            .iter()
            .any(|counter: &Counter| body[id].kind == Kind::Var(counter.var) && counter.step.is_none())
    };
    let is_fixed = |id: Id| !matches!(body[id].kind, Kind::Var(var) if body.vars[var].origin != Origin::Outer || is_carried(body, id));
    match (&body[id].kind, body[id].kids.as_slice()) {
        (Kind::Var(_), _) => true,
        (Kind::Index, &[slice, index]) => {
            is_counter(index) && is_harmless(body, slice) && body.subtree(slice).all(is_fixed)
        }
        (Kind::Field(_), &[base]) => is_plain(lowered, base),
        _ => is_harmless(body, id),
    }
}

fn as_tuple(lowered: &Loop, id: Id) -> Option<TokenStream> {
    let body: &Body = &lowered.body;
    let [first, tie]: [Id; 2] = operands(body, id, Op::Or)?;
    let [equal, second]: [Id; 2] = operands(body, tie, Op::And)?;
    let ([a, x], [p, q]): ([Id; 2], [Id; 2]) = (ascending(body, first, Op::Lt)?, operands(body, equal, Op::Eq)?);
    let strict: Option<[Id; 2]> = ascending(body, second, Op::Lt);
    let [b, y]: [Id; 2] = strict.or_else(|| ascending(body, second, Op::Le))?;
    let is_tie: bool = [[p, q], [q, p]].iter().any(|&[p, q]: &[Id; 2]| are_same(body, a, p) && are_same(body, x, q));
    (is_tie && is_plain(lowered, b) && is_plain(lowered, y)).then(|| {
        // As in "the highest score, and then the lowest number".
        let is_opposed: bool = is_carried(body, a) != is_carried(body, b);
        let [a, b, x, y]: [TokenStream; 4] = [a, b, x, y].map(|id: Id| body.tokens(id));
        let [b, y]: [TokenStream; 2] = if is_opposed {
            [y, b].map(|key: TokenStream| quote!(::core::cmp::Reverse(&(#key))))
        } else {
            [b, y].map(|key: TokenStream| quote!(&(#key)))
        };
        let op: TokenStream = if strict.is_some() { quote!(<) } else { quote!(<=) };
        quote!(((&(#a), #b) #op (&(#x), #y)))
    })
}

pub fn as_tuples(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let (test, tuples): (Id, TokenStream) = body.ids().find_map(|id: Id| Some((id, as_tuple(lowered, id)?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == test).then(|| tuples.clone())).into())
}

//! `if x < low[k] { low[k] = x }` becomes one update of the element, which a scatter can combine.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::places::{Places, Symbol};
use crate::analysis::values::{are_same, core};
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The methods that stand for those updates. No user's method has such a name.
pub const LEAST: &str = "parallel_reduce_least";
pub const GREATEST: &str = "parallel_reduce_greatest";

fn as_update(body: &Body, places: &Places, branch: Id) -> Option<TokenStream> {
    let &[test, mut update] = body[branch].kids.as_slice().as_array().filter(|_| body[branch].kind == Kind::If)?;
    while matches!(body[update].kind, Kind::Block { .. } | Kind::Statement) {
        update = body[update].kids.as_slice().as_array::<1>()?[0];
    }
    let (Kind::Binary(op @ (Op::Lt | Op::Gt)), Kind::Assign(None)) = (&body[test].kind, &body[update].kind) else {
        return None;
    };
    let (place, value): (Id, Id) = (body[update].kids[0], body[update].kids[1]);
    matches!(places.symbols[place], Some(Symbol::Scatter(_))).then_some(())?;
    let side: usize = body[test]
        .kids
        .iter()
        .position(|&side: &Id| body.contains(test, core(body, side)) && are_same(body, side, place))?;
    are_same(body, body[test].kids[1 - side], value).then_some(())?;
    let method: Ident = Ident::new(if (*op == Op::Lt) == (side == 1) { LEAST } else { GREATEST }, Span::mixed_site());
    let (place, value): (TokenStream, TokenStream) = (body.tokens(place), body.tokens(value));
    Some(quote!({ #place = #place.#method(#value); }))
}

pub fn as_updates(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let places: Places = Places::of(lowered, &Control::of(body)).ok()?;
    let (branch, update): (Id, TokenStream) =
        body.ids().find_map(|id: Id| Some((id, as_update(body, &places, id)?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == branch).then(|| update.clone())).into())
}

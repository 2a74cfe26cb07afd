//! `mem::swap(&mut a, &mut b)` becomes `(a, b) = (b, a)`, and `mem::replace` an assignment too.

use super::Rewrite;
use crate::analysis::places::Path;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

fn assignment(body: &Body, call: Id) -> Option<TokenStream> {
    let (Kind::Call(callee), &[first, second, _]) = (&body[call].kind, body[call].kids.as_slice()) else { return None };
    let lent = |id: Id| {
        (body[id].kind == Kind::Borrow { mutable: true })
            .then(|| body[id].kids[0])
            .filter(|&place: &Id| Path::of(body, place).is_some())
    };
    let place: Id = lent(first).filter(|_| callee.owner.as_deref() == Some("mem"))?;
    let (a, [old, new]): (TokenStream, [Ident; 2]) =
        (body.tokens(place), [(); 2].map(|()| fresh(&body.text(place), body.span(place))));
    match callee.name.as_str() {
        "swap" => lent(second).map(|b: Id| body.tokens(b)).map(|b: TokenStream| quote!(((#a, #b) = (#b, #a)))),
        "replace" => Some(body.tokens(second))
            .map(|value: TokenStream| quote!(({ let #new = #value; let #old = #a; #a = #new; #old }))),
        _ => None,
    }
}

pub fn as_assignments(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let (call, tokens): (Id, TokenStream) = body.ids().find_map(|id: Id| Some((id, assignment(body, id)?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == call).then(|| tokens.clone())).into())
}

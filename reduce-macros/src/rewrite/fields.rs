//! An element that is taken apart or replaced whole becomes its fields, each of which is then a place.

use super::Rewrite;
use crate::analysis::places::Path;
use crate::analysis::values::are_same;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Index, Pat, Stmt};

/// Whether `place` is in an element of a container from outside the loop.
fn is_in_element(body: &Body, place: Id) -> bool {
    body.bases(place)
        .into_iter()
        .any(|id: Id| body[id].kind == Kind::Index && Path::of(body, body[id].kids[0]).is_some())
}

/// `let (sum, count) = &mut a[k];` becomes `let e = &mut a[k]; let sum = &mut e.0; let count = &mut e.1;`.
fn borrowed(body: &Body, id: Id) -> Option<TokenStream> {
    let (Kind::Let { .. }, &[value]) = (&body[id].kind, body[id].kids.as_slice()) else { return None };
    (body[value].kind == Kind::Borrow { mutable: true } && is_in_element(body, body[value].kids[0])).then_some(())?;
    let Stmt::Local(syn::Local { pat, .. }) = syn::parse2(body.tokens(id)).ok()? else { return None };
    let numbered = |(index, pattern): (usize, Pat)| (Index::from(index), pattern);
    let fields: Vec<(TokenStream, Pat)> = match pat {
        Pat::Tuple(tuple) => {
            tuple.elems.into_iter().enumerate().map(numbered).map(|(i, pat)| (quote!(.#i), pat)).collect()
        }
        Pat::Slice(array) => {
            array.elems.into_iter().enumerate().map(numbered).map(|(i, pat)| (quote!([#i]), pat)).collect()
        }
        Pat::Struct(named) => {
            named.fields.into_iter().map(|syn::FieldPat { member, pat, .. }| (quote!(.#member), *pat)).collect()
        }
        _ => return None,
    };
    let (whole, value): (Ident, TokenStream) =
        (fresh(&body.text(body[value].kids[0]), body.span(value)), body.tokens(value));
    let bind = |(field, pattern): (TokenStream, Pat)| match pattern {
        Pat::Wild(_) => Some(TokenStream::new()),
        Pat::Ident(syn::PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. }) => {
            Some(quote!(let #ident = &mut #whole #field;))
        }
        _ => None,
    };
    let bindings: TokenStream = fields.into_iter().map(bind).collect::<Option<_>>()?;
    Some(quote!(let #whole = #value; #bindings))
}

/// Under `if x < best[k].0`, the assignment `best[k] = (x, i)` becomes one for each field.
fn replaced(body: &Body, id: Id) -> Option<TokenStream> {
    let (Kind::Assign(None), &[place, value]) = (&body[id].kind, body[id].kids.as_slice()) else { return None };
    let fields: Vec<TokenStream> = body.fields(value).filter(|_| is_in_element(body, place))?;
    let (branch, _): (Id, Id) = body.ancestry(id).find(|&(parent, _): &(Id, Id)| body[parent].kind == Kind::If)?;
    let is_field = |id: Id| matches!(body[id].kind, Kind::Field(_)) && are_same(body, body[id].kids[0], place);
    body.subtree(body[branch].kids[0]).any(is_field).then_some(())?;
    let names: Vec<Ident> = body[value].kids.iter().map(|&kid: &Id| fresh(&body.text(kid), body.span(kid))).collect();
    let (values, place) = (body[value].kids.iter().map(|&kid: &Id| body.tokens(kid)), body.tokens(place));
    Some(quote!({ #(let #names = #values;)* #(#place #fields = #names;)* }))
}

pub fn as_places(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let (node, tokens): (Id, TokenStream) =
        body.ids().find_map(|id: Id| Some((id, borrowed(body, id).or_else(|| replaced(body, id))?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == node).then(|| tokens.clone())).into())
}

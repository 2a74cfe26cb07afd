//! A `get_mut` that falls back on `insert` becomes `entry(k).and_modify(…).or_insert_with(…)`.

use super::Rewrite;
use crate::analysis::places::Path;
use crate::analysis::values::{are_same, core};
use crate::lower::Loop;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Pat};

/// The `v` of `Some(v)`.
fn found(pattern: &Pat) -> Option<Pat> {
    let Pat::TupleStruct(some) = pattern else { return None };
    some.elems.first().filter(|_| some.path.is_ident("Some")).cloned()
}

/// The value that `id` tests, the pattern of its content, and the code for `Some` and for `None`.
fn cases(body: &Body, id: Id) -> Option<(Id, Pat, Id, Id)> {
    let &[test, first, second] = body[id].kids.as_slice().as_array().filter(|_| body.is_discarded(id))?;
    match (&body[id].kind, &body[test].kind) {
        (Kind::If, Kind::Matches) => {
            let Expr::Let(syntax) = syn::parse2(body.tokens(test)).ok()? else { return None };
            Some((body[test].kids[0], found(&syntax.pat)?, first, second))
        }
        (Kind::Match, _) => {
            let syntax: syn::ExprMatch = syn::parse2(body.tokens(id)).ok()?;
            let (&[first], &[second]) = (body[first].kids.as_slice(), body[second].kids.as_slice()) else {
                return None;
            };
            let is_none = |pattern: &Pat| matches!(pattern, Pat::Ident(name) if name.ident == "None");
            match found(&syntax.arms[0].pat) {
                Some(pattern) => Some((test, pattern, first, second)),
                None => {
                    Some((test, found(&syntax.arms[1].pat).filter(|_| is_none(&syntax.arms[0].pat))?, second, first))
                }
            }
        }
        _ => None,
    }
}

fn as_entry(body: &Body, id: Id) -> Option<TokenStream> {
    let (lookup, pattern, present, absent): (Id, Pat, Id, Id) = cases(body, id)?;
    let (&[map, sought], &[same_map, key, initial]) =
        (body.call(lookup, "get_mut")?, body.call(body.sole(absent), "insert")?)
    else {
        return None;
    };
    let is_copied: bool = matches!(&body[key].kind, Kind::Call(callee) if callee.is_method && is_in("clone into to_owned to_string", &callee.name));
    // `entry` takes the key first.
    let is_key = |id: Id| matches!(body[id].kind, Kind::Var(_)) && body[id].kind == body[key].kind;
    let is_local = |id: Id| !matches!(body[id].kind, Kind::Jump { .. } | Kind::Exit | Kind::Try);
    (Path::of(body, map)? == Path::of(body, same_map)?
        && matches!(pattern, Pat::Ident(_) | Pat::Tuple(_) | Pat::Struct(_))
        && (is_copied || !body.subtree(present).any(is_key))
        && are_same(body, core(body, sought), if is_copied { body[key].kids[0] } else { key })
        && body.subtree(id).all(is_local))
    .then_some(())?;
    let [map, key, present, initial]: [TokenStream; 4] = [map, key, present, initial].map(|id: Id| body.tokens(id));
    Some(quote!({ #map.entry(#key).and_modify(|#pattern| { #present; }).or_insert_with(|| #initial); }))
}

pub fn as_entries(lowered: &Loop) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let (branch, tokens): (Id, TokenStream) = body.ids().find_map(|id: Id| Some((id, as_entry(body, id)?)))?;
    Some(body.rewritten(body.root(), &|id: Id| (id == branch).then(|| tokens.clone())).into())
}

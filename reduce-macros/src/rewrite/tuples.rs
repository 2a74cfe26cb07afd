//! `let (a, b) = (x, y);` becomes a `let` for each variable, where an update passes through one. So does
//! `let (a, b) = acc;`, where the loop changes `acc`.

use super::Rewrite;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Origin, Var};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Index, Pat, PatIdent, Stmt, Type};

/// `fault` is where the loop was refused.
pub fn as_variables(lowered: &Loop, fault: Option<Id>) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let var = |id: Id| if let Kind::Var(var) = body[id].kind { Some(&body.vars[var]) } else { None };
    // Behind a reference, the names would be references too.
    let is_carried = |var: &Var| var.origin == Origin::Outer && !var.changes.is_empty() && !var.is_reference;
    let faulty: Option<Id> = match fault.and_then(var).map(|var: &Var| var.origin) {
        Some(Origin::Local { binder, .. }) => Some(binder),
        _ => None,
    };
    body.ids().find_map(|id: Id| match (&body[id].kind, body[id].kids.as_slice()) {
        (Kind::Let { .. }, &[value]) if var(value).map_or(faulty == Some(id), is_carried) => split(body, id, value),
        _ => None,
    })
}

fn split(body: &Body, binder: Id, value: Id) -> Option<Rewrite> {
    let Stmt::Local(local) = syn::parse2(body[binder].template.clone()).ok()? else { return None };
    let (pattern, types): (&Pat, Vec<&Type>) = match &local.pat {
        Pat::Type(syn::PatType { pat, ty, .. }) if let Type::Tuple(types) = &**ty => {
            (pat, types.elems.iter().collect())
        }
        pattern => (pattern, Vec::new()),
    };
    let Pat::Tuple(syn::PatTuple { elems: names, .. }) = pattern else { return None };
    let is_name = |name: &Pat| matches!(name, Pat::Wild(_) | Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }));
    let values: Vec<TokenStream> = match syn::parse2(body[value].template.clone()).ok()? {
        Expr::Tuple(_) => body[value].kids.iter().map(|&kid: &Id| body.tokens(kid)).collect(),
        Expr::Path(_) if matches!(body[value].kind, Kind::Var(_)) => {
            let whole: TokenStream = body.tokens(value);
            (0..names.len()).map(Index::from).map(|index: Index| quote!(#whole.#index)).collect()
        }
        _ => return None,
    };
    (names.iter().all(is_name) && names.len() == values.len()).then_some(())?;
    // A later value may use a variable that an earlier name hides.
    let temporaries: Vec<Ident> =
        names.iter().map(|name: &Pat| fresh(&name.to_token_stream().to_string(), body.span(value))).collect();
    let types = (0..names.len()).map(|index: usize| types.get(index).map(|ty: &&Type| quote!(: #ty)));
    let names = names.iter();
    let lets: TokenStream = quote!(#(let #temporaries #types = #values;)* #(let #names = #temporaries;)*);
    Some(body.rewritten(body.root(), &|id: Id| (id == binder).then(|| lets.clone())).into())
}

//! `let (a, b) = (x, y);` becomes a `let` for each variable, where an update passes through one.

use super::Rewrite;
use crate::analysis::places::Path;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Origin};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Index, Pat, PatIdent, Stmt, Type};

/// `place` is the variable that was refused, and `at` is where.
pub fn as_variables(lowered: &Loop, (place, at): (Id, Id)) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let Kind::Var(var) = body[at].kind else { return None };
    let Origin::Local { binder, value: Some(value), whole: false } = body.vars[var].origin else { return None };
    matches!((&body[binder].kind, body[binder].kids.len()), (Kind::Let { .. }, 1)).then_some(())?;
    let Stmt::Local(local) = syn::parse2(body[binder].template.clone()).ok()? else { return None };
    let (pattern, types): (&Pat, Vec<&Type>) = match &local.pat {
        Pat::Type(syn::PatType { pat, ty, .. }) if let Type::Tuple(types) = &**ty => {
            (pat, types.elems.iter().collect())
        }
        pattern => (pattern, Vec::new()),
    };
    let Pat::Tuple(syn::PatTuple { elems: names, .. }) = pattern else { return None };
    let is_name = |name: &Pat| matches!(name, Pat::Wild(_) | Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }));
    let is_carried: bool = Path::of(body, value)
        .zip(Path::of(body, place))
        .is_some_and(|(whole, part): (Path, Path)| part.is_within(&whole));
    let values: Vec<TokenStream> = match syn::parse2(body[value].template.clone()).ok()? {
        Expr::Tuple(_) => body[value].kids.iter().map(|&kid: &Id| body.tokens(kid)).collect(),
        Expr::Path(_) if is_carried => {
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

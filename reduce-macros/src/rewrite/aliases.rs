//! `let p = &mut self.total; *p += x` becomes `self.total += x`.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::places::Path;
use crate::analysis::targets::slot_of;
use crate::desugar::Setup;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Origin, Var, VarId};
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use crate::syntax::options::{Options, path_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, Pat, parse_quote};

pub fn inline(lowered: &Loop, options: &Options) -> Option<Rewrite> {
    let (body, control): (&Body, Control) = (&lowered.body, Control::of(&lowered.body));
    let alias = |(var, declared): (VarId, &Var)| {
        let Origin::Local { binder, value: Some(value), whole: true } = declared.origin else { return None };
        let is_moved = |id: Id| {
            body[id].kind == Kind::Var(var) && (body.assignment_to(id).is_some() || body.lender_of(id).is_some())
        };
        (body[value].kind == Kind::Borrow { mutable: true } && !body.ids().any(is_moved)).then_some(())?;
        let parts: Vec<Id> = body.bases(body[value].kids[0]);
        let Kind::Var(root) = body[*parts.last()?].kind else { return None };
        let indices: Vec<Id> =
            parts.iter().rev().filter(|&&id| body[id].kind == Kind::Index).map(|&id| body[id].kids[1]).collect();
        let uses: Vec<Id> = body.ids().filter(|&id: &Id| body[id].kind == Kind::Var(var)).collect();
        // The borrow checks the index, so some use must be sure to. A key needs no check.
        let is_checked: bool =
            indices.iter().all(|&index: &Id| {
                body[body.resolve(index)].kids.first().and_then(|&map: &Id| slot_of(body, map)).is_some()
            }) || uses.iter().any(|&id| control.literals(body, id) == control.literals(body, binder));
        let is_shadowed: bool = body.vars.iter().filter(|other: &&Var| other.name == body.vars[root].name).count() > 1;
        let is_plain: bool = !indices.iter().any(|&id: &Id| body.range(id).is_some())
            && !uses.iter().any(|&id: &Id| body.is_captured(id));
        // Otherwise the index of a plain `a[k]` is checked by hand.
        let checked: Option<Id> = match indices[..] {
            _ if is_checked => None,
            [index] if body[body.resolve(index)].kind != Kind::Aggregate => {
                body[index].parent.map(|access: Id| body[access].kids[0])
            }
            _ => return None,
        };
        (body.vars[root].origin == Origin::Outer && is_plain && !is_shadowed)
            .then_some((var, binder, parts[0], indices, checked))
    };
    let (var, binder, place, indices, checked): (VarId, Id, Id, Vec<Id>, Option<Id>) =
        body.vars.iter().enumerate().find_map(alias)?;
    let names: Vec<Ident> = indices.iter().map(|&index: &Id| fresh(&body.text(index), body.span(index))).collect();
    let place: TokenStream =
        body.rewritten(place, &|id: Id| Some(names[indices.iter().position(|&index| index == id)?].to_token_stream()));
    let is_alias = |id: Id| body[id].kind == Kind::Var(var);
    let at = |id: Id, tokens: &TokenStream| quote_spanned!(Span::mixed_site().located_at(body.span(id))=> (#tokens));
    let replace = |id: Id| match body[id].kind {
        _ if id == binder => {
            let values = indices.iter().map(|&index: &Id| body.tokens(index));
            let check: Option<TokenStream> = checked.map(|target: Id| {
                let (runtime, target, index) = (options.runtime(body.span(target)), body.tokens(target), &names[0]);
                quote!(let _ = #runtime::in_bounds(#index, #target.len());)
            });
            Some(quote!(#(let #names = #values;)* #check))
        }
        Kind::Deref if is_alias(body[id].kids[0]) => Some(at(id, &place)),
        _ if !is_alias(id) => None,
        _ if body.projection_of(id).is_some() || body.method_on(id).is_some() => Some(at(id, &place)),
        _ => Some(at(id, &quote!(&mut #place))),
    };
    Some(body.rewritten(body.root(), &replace).into())
}

/// Turns the first `target.iter_mut()` in `source` into a range, and gives that iterator, the target and the `let` of its item.
fn by_index(source: &mut Expr, pattern: &Pat, is_outer: &dyn Fn(&Expr) -> bool) -> Option<([Expr; 2], TokenStream)> {
    let target: Option<Expr> = match bare(source) {
        Expr::MethodCall(call) if call.method == "iter_mut" => Some((*call.receiver).clone()),
        Expr::Reference(reference) if reference.mutability.is_some() => Some((*reference.expr).clone()),
        _ => None,
    };
    match (target, &mut *source, pattern) {
        (Some(target), _, Pat::Ident(item)) if is_outer(&target) => {
            let items: Expr = std::mem::replace(source, parse_quote!((0..(#target).len())));
            let item: &Ident = &item.ident;
            let bound: TokenStream = quote!(let #item = &mut (#target)[#item];);
            Some(([items, target], bound))
        }
        (_, Expr::MethodCall(call), Pat::Tuple(pair)) if pair.elems.len() == 2 && call.method == "zip" => {
            by_index(&mut call.receiver, &pair.elems[0], is_outer)
                .or_else(|| by_index(call.args.first_mut()?, &pair.elems[1], is_outer))
        }
        (_, Expr::MethodCall(call), Pat::Tuple(pair)) if pair.elems.len() == 2 && call.method == "enumerate" => {
            by_index(&mut call.receiver, &pair.elems[1], is_outer)
        }
        (_, Expr::MethodCall(call), _) if call.method == "take" || call.method == "skip" => {
            by_index(&mut call.receiver, pattern, is_outer)
        }
        _ => None,
    }
}

/// An inner `for (s, x) in sums.iter_mut().zip(row)` becomes a loop over the indices of `sums`.
pub fn index_inner_loop(lowered: &Loop, options: &Options) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    body.ids().filter(|&id: &Id| body[id].kind == Kind::For).find_map(|inner: Id| {
        let is_outer = |target: &Expr| {
            let is_it = |id: Id| matches!(body[id].kind, Kind::Var(var) if Some(&body.vars[var].ident) == path_of(target).map(|path| path.0));
            body.subtree(body[inner].kids[0]).any(|id: Id| is_it(id) && Path::of(body, id).is_some())
        };
        let mut syntax: ExprForLoop = syn::parse2(body.tokens(inner)).ok()?;
        let (([items, target], bound), old): (([Expr; 2], TokenStream), _) = (by_index(&mut syntax.expr, &syntax.pat, &is_outer)?, &syntax.body);
        syntax.body = parse_quote!({ #bound #old });
        let runtime: TokenStream = options.runtime(items.span());
// A type may have an `iter_mut` of its own, over other elements.
let is_by_index: TokenStream = quote_spanned!(items.span()=> #runtime::layout(#items).is((#target).len(), || &(#target)[0]));
Some(Rewrite { body: body.rewritten(body.root(), &|id: Id| (id == inner).then(|| syntax.to_token_stream())), setup: Some(Setup::Once(is_by_index)) })
    })
}

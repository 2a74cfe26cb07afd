//! `out[i] = f(x); p *= out[i]` becomes `let mut t = out[i]; t = f(x); out[i] = t; p *= t`.
//!
//! An early stage stores nothing, so it must get a stored value from a variable.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::places::{Places, Symbol};
use crate::lower::Loop;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Origin};
use crate::syntax::fresh::{fresh, is_ours};
use crate::syntax::options::Options;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Member;

/// A use of an item or of a store.
struct Use {
    place: Id,
    symbol: Symbol,
    fields: Vec<Member>,
}

fn uses(body: &Body, places: &Places) -> Vec<Use> {
    let symbol = |id: Id| match (places.symbols[id]?, &body[body.resolve(id)].kind) {
        (Symbol::Store(store), Kind::Index) if body.definition(id).is_none() => Some(Symbol::Store(store)),
        (Symbol::Local(_), &Kind::Var(var)) if body.vars[var].origin == Origin::Item => Some(Symbol::Local(var)),
        _ => None,
    };
    // A plain `let x = item` is seen through.
    let is_renaming =
        |id: Id| body.ids().any(|other: Id| body.definition(other) == Some(id)) && body[id].kind != Kind::Index;
    let used = |id: Id| {
        let symbol: Symbol = symbol(id).filter(|_| !is_renaming(id))?;
        let projections = std::iter::successors(body.projection_of(id), |&id: &Id| body.projection_of(id));
        let fields = projections
            .filter_map(|id: Id| if let Kind::Field(member) = &body[id].kind { Some(member.clone()) } else { None });
        Some(Use { place: body.whole_place(id), symbol, fields: fields.collect() })
    };
    body.ids().filter_map(used).collect()
}

/// Whether a copy would serve as well as the place.
fn is_by_value(body: &Body, used: &Use) -> bool {
    let is_indexed: bool = std::iter::successors(Some(used.place), |&id: &Id| body[id].kids.first().copied())
        .filter(|&id: &Id| body[id].kind == Kind::Index)
        .count()
        > usize::from(matches!(used.symbol, Symbol::Store(_)));
    let is_lent: bool = match body.method_on(used.place) {
        Some((call, callee)) => callee.effect == Effect::Unknown || body.mutator_on(used.place) == Some(call),
        None => matches!(body[used.place].kind, Kind::Var(_)) || body.lender_of(used.place).is_some(),
    };
    !is_indexed && !is_lent && body.closure_around(used.place).is_none()
}

pub fn stores(lowered: &Loop, options: &Options) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let all: Vec<Use> = uses(body, &Places::of(lowered, &Control::of(body)).ok()?);
    let is_write = |used: &Use| body.assignment_to(used.place).is_some();
    // The assignments that this pass leaves behind store a variable of its own.
    let is_done = |used: &Use| {
        let value: Option<Id> = body.assignment_to(used.place).map(|assignment: Id| body[assignment].kids[1]);
        value.is_some_and(|value: Id| matches!(body[value].kind, Kind::Var(var) if body.vars[var].mutable && is_ours(&body.vars[var].ident)))
    };
    let theirs = |symbol: Symbol| all.iter().filter(move |used: &&Use| used.symbol == symbol);
    let overlap = |a: &Use, b: &Use| a.fields != b.fields && a.fields.starts_with(&b.fields);
    let symbol: Symbol =
        all.iter().filter(|used: &&Use| is_write(used)).map(|used: &Use| used.symbol).find(|&symbol: &Symbol| {
            theirs(symbol).all(|used: &Use| {
                is_by_value(body, used) && !is_done(used) && !theirs(symbol).any(|other: &Use| overlap(used, other))
            })
        })?;

    let mut copies: Vec<(&Use, Ident)> = Vec::new();
    for used in theirs(symbol).filter(|used| is_write(used)).chain(theirs(symbol)) {
        if copies.iter().all(|(other, _)| other.fields != used.fields) {
            copies.push((used, fresh(&body.text(used.place), body.span(used.place))));
        }
    }
    let copy_of = |id: Id| {
        let used: &Use = theirs(symbol).find(|used: &&Use| used.place == id)?;
        copies.iter().find(|(other, _)| other.fields == used.fields).map(|(_, name)| quote!(#name))
    };
    let replace = |id: Id| match body[id].kind {
        Kind::Assign(_) if let Some(copy) = copy_of(body[id].kids[0]) => {
            let (update, place): (TokenStream, TokenStream) =
                (body.rewritten(id, &copy_of), body.tokens(body[id].kids[0]));
            Some(quote!({ #update; #place = #copy; }))
        }
        _ => copy_of(id),
    };
    let copied = |place: Id| {
        let span: Span = Span::mixed_site().located_at(body.span(place));
        let (runtime, place): (TokenStream, TokenStream) = (options.runtime(span), body.hoisted(place));
        quote_spanned!(span=> #runtime::forwarded(&#place))
    };
    let (names, places): (Vec<&Ident>, Vec<TokenStream>) =
        copies.iter().map(|(used, name)| (name, copied(used.place))).unzip();
    let rest: TokenStream = body.rewritten(body.root(), &replace);
    Some(quote!({ #(let mut #names = #places;)* #rest }).into())
}

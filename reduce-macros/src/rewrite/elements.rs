//! An element whose index is the same in every iteration, like `acc[0]` or `y[i]` in a loop over `j`, is
//! a variable like any other.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::cost::{counter_values, integer};
use crate::analysis::mentions::{Mention, mentions, written};
use crate::analysis::places::Path;
use crate::analysis::values::{Values, are_same};
use crate::desugar::Setup;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Origin};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use std::ops::Range;

/// The most iterations of an inner loop that is written out.
const MOST_UNROLLED: usize = 8;

/// The most nodes that it may then have.
const MOST_NODES: usize = 2000;

/// Writes out `for d in 0..3 { low[d] = … }`, so that each index is a literal.
pub fn unroll(lowered: &Loop) -> Option<Rewrite> {
    let (body, control): (&Body, Control) = (&lowered.body, Control::of(&lowered.body));
    let unrolled = |mention: &Mention| {
        let Kind::Var(counter) = body[body.resolve(body[mention.access?].kids[1])].kind else { return None };
        let Origin::Local { binder: inner, .. } = body.vars[counter].origin else { return None };
        let values: Range<usize> = counter_values(body, inner)?;
        let is_small: bool = values.len() <= MOST_UNROLLED && values.len() * body.subtree(inner).count() <= MOST_NODES;
        let has_exit: bool = control.exits.iter().any(|&exit: &Id| body.contains(inner, exit));
        if !is_small || has_exit || body.vars[counter].mutable || control.jumps_to(body, inner).next().is_some() {
            return None;
        }
        let (name, block, values) =
            (&body.vars[counter].ident, body.tokens(body[inner].kids[1]), values.map(Literal::usize_suffixed));
        Some((inner, quote!({ #({ let #name = #values; #block })* })))
    };
    let (inner, tokens): (Id, TokenStream) =
        mentions(lowered).iter().filter(|mention| mention.writer.is_some()).find_map(unrolled)?;
    Some(body.rewritten(body.root(), &|id: Id| (id == inner).then(|| tokens.clone())).into())
}

pub fn as_variables(lowered: &Loop) -> Option<Rewrite> {
    let all: Vec<Mention> = mentions(lowered);
    let (written, control): (Vec<Path>, Control) = (written(&all), Control::of(&lowered.body));
    written.iter().filter(|path: &&Path| lowered.claim(path).is_none()).find_map(|path: &Path| {
        let related = all.iter().filter(|mention: &&Mention| mention.path.overlaps(path));
        let accesses: Vec<Id> =
            related.map(|mention| mention.access.filter(|_| mention.path == *path)).collect::<Option<_>>()?;
        let values: Values<'_> = Values { lowered, written: &written };
        accesses.iter().all(|&access: &Id| values.is_invariant(lowered.body[access].kids[1])).then_some(())?;
        borrowed(&lowered.body, &control, &accesses).or_else(|| copied(&lowered.body, &control, &accesses))
    })
}

/// One element is borrowed for the whole run. That must not panic where the plain loop would not.
fn borrowed(body: &Body, control: &Control, accesses: &[Id]) -> Option<Rewrite> {
    let is_one: bool =
        accesses.iter().all(|&access: &Id| are_same(body, body[access].kids[1], body[accesses[0]].kids[1]));
    (is_one && accesses.iter().any(|&access: &Id| control.is_certain(body, access))).then_some(())?;
    let (name, place): (Ident, TokenStream) =
        (fresh(&body.text(accesses[0]), body.span(accesses[0])), body.hoisted(accesses[0]));
    Some(Rewrite {
        body: body.rewritten(body.root(), &|id: Id| accesses.contains(&id).then(|| quote!((*#name)))),
        setup: Some(Setup::Around { before: quote!(let #name = &mut #place;), after: TokenStream::new() }),
    })
}

/// The fields and literal indices from a container down to the place `id`.
fn route(body: &Body, id: Id, access: Id) -> Option<Vec<String>> {
    let before: Vec<String> = if id == access { Vec::new() } else { route(body, body[id].kids[0], access)? };
    let last: String = match &body[id].kind {
        Kind::Index => integer(body, body[id].kids[1])?.to_string(),
        Kind::Field(member) => quote!(#member).to_string(),
        _ => return None,
    };
    Some([before, vec![last]].concat())
}

/// Several elements with literal indices are copied, and written back.
fn copied(body: &Body, control: &Control, accesses: &[Id]) -> Option<Rewrite> {
    let places: Vec<(Id, Vec<String>)> = accesses
        .iter()
        .map(|&access: &Id| Some((body.whole_place(access), route(body, body.whole_place(access), access)?)))
        .collect::<Option<_>>()?;
    let index = |access: &Id| integer(body, body[*access].kids[1]);
    let reached: Option<usize> =
        accesses.iter().filter(|&&access: &&Id| control.is_certain(body, access)).filter_map(index).max();
    let mut assigned: Vec<(Id, &Vec<String>, Ident)> = Vec::new();
    for (&access, (place, route)) in accesses.iter().zip(&places) {
        let is_lent: bool = body.lender_of(*place).is_some();
        let overlaps = |(_, other): &(Id, Vec<String>)| other != route && other.starts_with(route);
        let is_nested: bool = body.subtree(*place).any(|id: Id| id > access && body[id].kind == Kind::Index);
        let is_safe: bool = if is_nested {
            places.iter().any(|(id, other)| other == route && control.is_certain(body, *id))
        } else {
            index(&access) <= reached
        };
        if is_lent || body.mutator_on(*place).is_some() || places.iter().any(overlaps) || !is_safe {
            return None;
        }
        if body.assignment_to(*place).is_some() && assigned.iter().all(|(_, other, _)| *other != route) {
            assigned.push((*place, route, fresh(&body.text(*place), body.span(*place))));
        }
    }
    let name_of = |id: Id| {
        let (_, route) = places.iter().find(|(place, _)| *place == id)?;
        assigned.iter().find(|(_, other, _)| *other == route).map(|(.., name)| quote!(#name))
    };
    let (names, places): (Vec<&Ident>, Vec<TokenStream>) =
        assigned.iter().map(|(place, _, name)| (name, body.hoisted(*place))).unzip();
    Some(Rewrite {
        body: body.rewritten(body.root(), &name_of),
        setup: Some(Setup::Around {
            before: quote!(#(let mut #names = #places;)*),
            after: quote!(#(#places = #names;)*),
        }),
    })
}

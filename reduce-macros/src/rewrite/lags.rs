//! `y[i] = a * y[i - 1] + x[i]` becomes `let next = a * lag + x[i]; y[i] = next; lag = next;`.
//!
//! The elements that earlier iterations have passed become variables, which are read from the slice
//! before the executor starts. What is left is a plain store.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::cost::integer;
use crate::analysis::mentions::{Mention, mentions, written};
use crate::analysis::places::Path;
use crate::analysis::system::MOST_COUPLED;
use crate::analysis::values::{Values, is_harmless};
use crate::desugar::Setup;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op, Target};
use crate::lower::source::Counter;
use crate::syntax::fresh::fresh;
use crate::syntax::fresh::own;
use crate::syntax::options::Options;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Index;

/// An index as a literal, and other terms with their signs.
fn terms(body: &Body, id: Id, sign: i128, others: &mut Vec<(String, i128)>) -> i128 {
    let id: Id = body.resolve(id);
    match (&body[id].kind, integer(body, id)) {
        (_, Some(literal)) => sign * literal as i128,
        (&Kind::Binary(op @ (Op::Add | Op::Sub)), _) => {
            terms(body, body[id].kids[0], sign, others)
                + terms(body, body[id].kids[1], if op == Op::Add { sign } else { -sign }, others)
        }
        _ => {
            others.push((body.hoisted(id).to_string(), sign));
            others.sort();
            0
        }
    }
}

/// How many iterations before the one that reads `access` the element was the one at `store`.
fn distance(body: &Body, store: Id, access: Id, ascending: bool) -> Option<usize> {
    let [mut ours, mut theirs]: [Vec<(String, i128)>; 2] = Default::default();
    let ahead: i128 =
        terms(body, body[store].kids[1], 1, &mut ours) - terms(body, body[access].kids[1], 1, &mut theirs);
    usize::try_from(if ascending { ahead } else { -ahead })
        .ok()
        .filter(|&distance: &usize| ours == theirs && distance <= MOST_COUPLED)
}

fn lagged(values: &Values<'_>, options: &Options, accesses: &[Id]) -> Option<Rewrite> {
    let (body, control): (&Body, Control) = (&values.lowered.body, Control::of(&values.lowered.body));
    let updates: Vec<Id> = accesses.iter().filter_map(|&access: &Id| body.assignment_to(access)).collect();
    let store: Id = body[*updates.first()?].kids[0];
    let (base, index): (Id, Id) = (body[store].kids[0], body[store].kids[1]);
    let (counter, ascending): (&Counter, bool) = values.counts(index)?;
    let is_plain = |access: Id| {
        let is_lent: bool = body.mutator_on(access).is_some() || body.lender_of(access).is_some();
        values.counts(body[access].kids[1]).is_some() && body.whole_place(access) == access && !is_lent
    };
    let distances: Vec<usize> = accesses
        .iter()
        .map(|&access: &Id| {
            distance(body, store, access, ascending)
                .filter(|&distance: &usize| is_plain(access) && (distance == 0 || body.assignment_to(access).is_none()))
        })
        .collect::<Option<_>>()?;
    let furthest: usize = distances.iter().copied().max().filter(|&furthest: &usize| furthest > 0)?;
    let is_nested = |&update: &Id| updates.iter().any(|&other: &Id| other != update && body.contains(update, other));
    ((is_harmless(body, index) || control.is_certain(body, store)) && !updates.iter().any(is_nested)).then_some(())?;

    let named = |distance: usize| {
        let access: Id = distances
            .iter()
            .position(|&other: &usize| other == distance)
            .map_or(base, |position: usize| accesses[position]);
        fresh(&body.text(access), body.span(access))
    };
    let (next, value, lags): (Ident, Ident, Vec<Ident>) = (named(0), named(0), (1..=furthest).map(named).collect());
    // One plain statement can declare the new value. Otherwise it starts as the old one.
    let is_single: bool = matches!(updates.as_slice(), &[only] if body.ancestry(only).all(|(parent, _): (Id, Id)| parent == body.root() || body[parent].kind == Kind::Statement) && control.is_unconditional(body, only));
    let sources = lags.iter().rev().skip(1).chain([&next]);
    let shift: TokenStream =
        lags.iter().rev().zip(sources).map(|(lag, source): (&Ident, &Ident)| quote!(#lag = #source;)).collect();
    // In `if y[i - 1] > y[i] { y[i] = y[i - 1] }`, the element is the default of the new value.
    let is_compared = |id: Id| {
        let has_lag = |test: Id| {
            accesses
                .iter()
                .zip(&distances)
                .any(|(&access, &distance): (&Id, &usize)| distance > 0 && body.contains(test, access))
        };
        !is_single
            && body[id].parent.is_some_and(|test: Id| {
                matches!(body[test].kind, Kind::Binary(op) if op.mirrored().is_some()) && has_lag(test)
            })
    };
    let read = |id: Id| match distances[accesses.iter().position(|&access: &Id| access == id)?] {
        0 => (is_compared(id)
            || updates.iter().any(|&update: &Id| update < id || body.repeaters(update).next().is_some()))
        .then(|| next.to_token_stream()),
        distance => Some(lags[distance - 1].to_token_stream()),
    };
    let replace = |id: Id| match body[id].kind {
        Kind::Assign(op) if updates.contains(&id) => {
            let [place, new]: [TokenStream; 2] = [0, 1].map(|kid: usize| body.rewritten(body[id].kids[kid], &read));
            let operator = body[id]
                .template
                .clone()
                .into_iter()
                .filter(|tree| matches!(tree, proc_macro2::TokenTree::Punct(punct) if punct.as_char() != '='));
            let operator: TokenStream =
                operator.map(|tree| tree.to_string()).collect::<String>().parse().unwrap_or_default();
            let (new, element): (TokenStream, TokenStream) =
                (if op.is_some() { quote!(#place #operator (#new)) } else { new }, body.tokens(body[id].kids[0]));
            Some(if is_single {
                quote!(let #next = #new; #element = #next)
            } else {
                quote!({ let #value = #new; #element = #value; #next = #value; })
            })
        }
        Kind::Jump { target: Target::Iteration, .. } => {
            Some(body.tokens(id)).map(|jump: TokenStream| quote!({ #shift #jump }))
        }
        _ => read(id),
    };
    let statements = body[body.root()].kids.iter().map(|&statement: &Id| body.rewritten(statement, &replace));
    let (element, start): (TokenStream, TokenStream) = (body.hoisted(store), body.hoisted(index));
    let declaration: Option<TokenStream> = (!is_single).then(|| quote!(let mut #next = #element;));

    let span: Span = Span::mixed_site().located_at(body.span(base));
    let (runtime, base, items): (TokenStream, TokenStream, Ident) =
        (options.runtime(span), body.tokens(base), own("items", Span::mixed_site()));
    let (path, name) = (counter.path.iter().copied().map(Index::from), &body.vars[counter.var].ident);
    let setup: TokenStream = quote_spanned! {span=>
        let ::core::option::Option::Some([#(mut #lags),*]) = {
            use #runtime::IndexedMut as _;
            let first = #items.first(|#items| { let #name = (*#items)#(.#path)*; #start });
            #runtime::lags::<#furthest, _>(#runtime::dense_mut(#base.parallel_reduce_target()), first, #ascending)
        }
    };
    Some(Rewrite { body: quote!({ #declaration #(#statements)*; #shift }), setup: Some(Setup::Once(setup)) })
}

pub fn as_variables(lowered: &Loop, options: &Options) -> Option<Rewrite> {
    let all: Vec<Mention> = mentions(lowered);
    let written: Vec<Path> = written(&all);
    written.iter().find_map(|path: &Path| {
        let accesses: Vec<Id> = all
            .iter()
            .filter(|mention: &&Mention| mention.path == *path)
            .filter_map(|mention: &Mention| mention.access)
            .collect();
        lagged(&Values { lowered, written: &written }, options, &accesses)
    })
}

//! The sinks of the scatter targets.

use super::Emitter;
use super::carried::monoid_name;
use super::names::{chained, local, numbered};
use crate::analysis::choice::Choice;
use crate::analysis::class::Monoid;
use crate::analysis::scatter::{Action, Scatter};
use crate::analysis::targets::{Form, Target, accesses};
use crate::lower::ir::{Body, Id, Kind, Op};
use crate::syntax::options::Strategy;
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

impl Emitter<'_> {
    /// `place`, with the variable `element` in the stead of its part `from`.
    fn projected(&self, place: Id, from: Id) -> TokenStream {
        let element: Ident = local("element");
        self.body.rewritten(place, &|id: Id| (id == from).then(|| quote!((*#element))))
    }

    /// The place that the first update of a part names.
    fn updated(&self, scatter: &Scatter) -> Id {
        self.body[scatter.updates[0]].kids[0]
    }

    fn scatters_of(&self, target: usize) -> impl Iterator<Item = &Scatter> {
        let all = self.analysis.facts.places.scattered.iter().zip(&self.analysis.scatters);
        all.filter(move |(part, _)| part.target == target).map(|(_, scatter)| scatter)
    }

    /// The parts that the sink of `target` has. That of a key serves those that follow it.
    pub(super) fn parts_of(&self, target: usize) -> impl Iterator<Item = &Scatter> {
        self.scatters_of(target).filter(|scatter: &&Scatter| !matches!(scatter.action, Action::Follow(_)))
    }

    /// The closure that makes the other assignments of `choice`, from the indices and the values.
    fn follow(&self, choice: &Choice, span: Span) -> TokenStream {
        let (body, parts) = (self.body, &self.analysis.facts.places.scattered);
        let (element, k, d): (Ident, Ident, Ident) = (local("element"), local("k"), local("d"));
        let values: Vec<Ident> = choice.followers.iter().map(|&(part, _)| numbered("payload", part)).collect();
        let assign = |(&(part, update), value): (&(usize, Id), &Ident)| {
            let (place, target): (Id, usize) = (body[update].kids[0], parts[part].target);
            let accesses: Vec<Id> = accesses(body, place);
            if target == parts[choice.key.0].target {
                let place: TokenStream = self.projected(place, accesses[accesses.len() - 1]);
                return quote!(#place = #value;);
            }
            let place: TokenStream = body.rewritten(place, &|id: Id| match accesses[..] {
                [outer, ..] if id == outer => Some(quote!(#element[#k])),
                [_, inner] if id == body[inner].kids[1] => Some(quote!(#d)),
                _ => None,
            });
            let follower: Ident = numbered("follower", target);
            quote_spanned!(span=> #follower.with(|#element| #place = #value);)
        };
        let assignments = choice.followers.iter().zip(&values).map(assign);
        let (index, blanks) = (quote!(::core::primitive::usize), values.iter().map(|_| quote!(_)));
        quote_spanned!(span=> |#element, (#k, #d, #(#values,)*): (#index, #index, #(#blanks,)*)| { #(#assignments)* })
    }

    fn part(&self, target: &Target, scatter: &Scatter) -> TokenStream {
        let (body, place): (&Body, Id) = (self.body, self.updated(scatter));
        let span: Span = Span::mixed_site().located_at(body.span(place));
        let (runtime, element, like): (TokenStream, Ident, Ident) =
            (self.runtime(span), local("element"), local("like"));
        let accesses: Vec<Id> = accesses(body, place);
        let row: TokenStream = match accesses[..] {
            [outer, inner] => {
                let row: TokenStream = self.container(&self.projected(body[inner].kids[0], outer), span);
                quote_spanned!(span=> |#element| #row)
            }
            _ => quote_spanned!(span=> #runtime::only),
        };
        let leaf: TokenStream = self.projected(place, accesses[accesses.len() - 1]);
        let update: TokenStream = match scatter.action {
            Action::Combine(Monoid::Sum) if target.is_vector => quote_spanned!(span=> #runtime::Summing),
            Action::Combine(monoid) => {
                let monoid: Ident = monoid_name(monoid);
                quote_spanned!(span=> #runtime::Combining(#runtime::#monoid))
            }
            Action::Multiply { wraps } => {
                let checks = !wraps && checks_overflow();
                quote_spanned!(span=> #runtime::Multiplying::<#checks>)
            }
            Action::Store => quote_spanned!(span=> #runtime::Storing),
            Action::Push => quote_spanned!(span=> #runtime::Pushing),
            Action::Insert => quote_spanned!(span=> #runtime::Inserting),
            Action::Choose(number) | Action::Follow(number) => {
                let choice: &Choice = &self.analysis.choices[number];
                let (above, ties): (bool, bool) =
                    (matches!(choice.op, Op::Gt | Op::Ge), matches!(choice.op, Op::Le | Op::Ge));
                let follow: TokenStream = self.follow(choice, span);
                return quote_spanned!(span=> #runtime::choice(
                    #runtime::path(#like, #row, |#element| #element),
                    #runtime::Beats::<#above, #ties>,
                    |#element| &mut #leaf,
                    #follow,
                ));
            }
        };
        quote_spanned!(span=> #runtime::part(#runtime::path(#like, #row, |#element| &mut #leaf), #update))
    }

    /// The closure that makes the parts of a target. Where they take different updates, rustc must agree
    /// that they are apart, as `DerefMut` can give one field two names.
    fn parts(&self, number: usize, target: &Target, span: Span) -> TokenStream {
        let (runtime, element, like): (TokenStream, Ident, Ident) =
            (self.runtime(span), local("element"), local("like"));
        let scatters: Vec<&Scatter> = self.scatters_of(number).collect();
        let mut rows: Vec<TokenStream> = Vec::new();
        for place in scatters.iter().map(|scatter: &&Scatter| self.updated(scatter)) {
            let accesses: Vec<Id> = accesses(self.body, place);
            let row: TokenStream =
                self.projected(accesses.get(1).map_or(place, |&inner: &Id| self.body[inner].kids[0]), accesses[0]);
            if rows.iter().all(|other: &TokenStream| other.to_string() != row.to_string()) {
                rows.push(row);
            }
        }
        let proof: Option<TokenStream> = scatters
            .iter()
            .any(|scatter: &&Scatter| scatter.action != scatters[0].action)
            .then(|| quote_spanned!(span=> #runtime::apart(#like, |#element| { let _ = (#(&mut #rows,)*); });));
        let parts: TokenStream =
            chained(&Vec::from_iter(self.parts_of(number).map(|scatter| self.part(target, scatter))), &quote!(()));
        quote_spanned!(span=> |#like| { #proof #parts })
    }

    /// The elements of the target `number`, which is no map, and what must come before them.
    fn target_elements(&self, number: usize, target: &Target, span: Span) -> (TokenStream, TokenStream) {
        let Some(index) = target.grid else { return (TokenStream::new(), self.elements(target.base)) };
        let (runtime, axes, array) = (self.runtime(span), self.body[index].kids.len(), self.array(target.base, index));
        let (elements, strides): (Ident, Ident) = (numbered("elements", number), numbered("strides", number));
        (quote_spanned!(span=> let (#elements, #strides) = #runtime::flattened::<#axes, _>(#array);), quote!(#elements))
    }

    /// What must be declared first, and the sink.
    pub(super) fn target_sink(&self, number: usize, target: &Target) -> (TokenStream, TokenStream) {
        let (body, span): (&Body, Span) = (self.body, Span::mixed_site().located_at(self.body.span(target.base)));
        let (runtime, parts): (TokenStream, TokenStream) = (self.runtime(span), self.parts(number, target, span));
        if target.form == Form::Keyed {
            let is_reference: bool = matches!(body[target.base].kind, Kind::Var(var) if body.vars[var].is_reference);
            let (star, map) = (is_reference.then(|| quote!(*)), body.tokens(target.base));
            let sink: Ident =
                Ident::new(if self.options.strategy == Strategy::Atomic { "shared" } else { "keyed" }, span);
            return (
                TokenStream::new(),
                quote_spanned!(span=> #runtime::#sink(#runtime::hasher_of(&#star #map).get(), &mut #star #map, #parts)),
            );
        }
        let (before, mut elements): (TokenStream, TokenStream) = self.target_elements(number, target, span);
        let Some(first) = self.parts_of(number).next() else {
            let follower: Ident = numbered("follower", number);
            return (quote_spanned!(span=> #before let #follower = #runtime::follower(#elements);), quote!(()));
        };
        let scattered = &self.analysis.facts.places.scattered;
        let choices = self.analysis.choices.iter().filter(|choice: &&Choice| scattered[choice.key.0].target == number);
        let followers = choices.flat_map(|choice: &Choice| &choice.followers).map(|&(part, _)| scattered[part].target);
        let followers: Vec<Ident> = followers
            .filter(|&other: &usize| other != number)
            .map(|other: usize| numbered("follower", other))
            .collect();
        elements.extend(quote!(#(.filter(|_| #followers.is_reachable))*));
        let has_parts: bool = !self.is_plain(target, first);
        let sink: TokenStream = match first.action {
            _ if has_parts && followers.is_empty() && target.grid.is_none() => {
                let container: TokenStream = self.container(&body.tokens(target.base), span);
                quote_spanned!(span=> #runtime::dense(#container, #parts))
            }
            _ if has_parts => quote_spanned!(span=> #runtime::slice(#elements, #parts)),
            Action::Combine(monoid) => {
                let monoid: Ident = monoid_name(monoid);
                quote_spanned!(span=> #runtime::atomic_sink(#runtime::#monoid, #elements))
            }
            _ => quote_spanned!(span=> #runtime::placed(#elements)),
        };
        (before, sink)
    }

    /// Whether the sink of `target` takes its one kind of update itself, and has no parts.
    pub(super) fn is_plain(&self, target: &Target, scatter: &Scatter) -> bool {
        target.form == Form::Flat
            && match scatter.action {
                Action::Combine(_) => self.options.strategy == Strategy::Atomic,
                // Beside copies of other targets, a list of all the stores would be kept to the end.
                Action::Store => {
                    let counts: bool = !self.analysis.dependence.data[self.updated(scatter)].is_empty();
                    counts
                        || self.analysis.facts.places.slots().next().is_none()
                            && self.analysis.scatters.iter().all(|other: &Scatter| other.action == Action::Store)
                }
                _ => false,
            }
    }
}

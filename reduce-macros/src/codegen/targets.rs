//! The sinks of the scatter targets, and the updates that go to them.

use super::Emitter;
use super::carried::monoid_name;
use super::names::{element, list, local};
use super::stage::Stage;
use crate::analysis::scatter::{Action, Scatter};
use crate::analysis::targets::{Form, Scattered, Target, accesses, indices};
use crate::lower::ir::{Body, Id, Kind};
use crate::rewrite::keys::READY;
use crate::syntax::options::Strategy;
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

    fn part(&self, scatter: &Scatter) -> TokenStream {
        let (body, place): (&Body, Id) = (self.body, self.updated(scatter));
        let span: Span = Span::mixed_site().located_at(body.span(place));
        let (runtime, element, like): (TokenStream, Ident, Ident) =
            (self.runtime(span), local("element"), local("like"));
        let accesses: Vec<Id> = accesses(body, place);
        let row: TokenStream = match accesses[..] {
            [outer, inner] => {
                let row: TokenStream = self.slice_of(&self.projected(body[inner].kids[0], outer), span);
                quote_spanned!(span=> |#element| #row)
            }
            _ => quote_spanned!(span=> #runtime::only),
        };
        let leaf: TokenStream = self.projected(place, accesses[accesses.len() - 1]);
        let update: TokenStream = match scatter.action {
            Action::Combine(monoid) => {
                let monoid: Ident = monoid_name(monoid);
                quote_spanned!(span=> #runtime::Combining(#runtime::#monoid))
            }
            Action::Store => quote_spanned!(span=> #runtime::Storing),
            Action::Push => quote_spanned!(span=> #runtime::Pushing),
        };
        quote_spanned!(span=> #runtime::part(#like, #row, |#element| &mut #leaf, #update))
    }

    /// The closure that makes the parts of a target. Where they take different updates, rustc must agree
    /// that they are apart, as `DerefMut` can give one field two names.
    fn parts(&self, scatters: &[&Scatter], span: Span) -> TokenStream {
        let (runtime, element, like): (TokenStream, Ident, Ident) =
            (self.runtime(span), local("element"), local("like"));
        let rows = scatters.iter().map(|scatter: &&Scatter| {
            let (place, accesses): (Id, Vec<Id>) = (self.updated(scatter), accesses(self.body, self.updated(scatter)));
            self.projected(accesses.get(1).map_or(place, |&inner: &Id| self.body[inner].kids[0]), accesses[0])
        });
        let proof: Option<TokenStream> = scatters
            .iter()
            .any(|scatter: &&Scatter| scatter.action != scatters[0].action)
            .then(|| quote_spanned!(span=> #runtime::apart(#like, |#element| { let _ = (#(&mut #rows,)*); });));
        let parts: TokenStream = list(scatters.iter().map(|scatter: &&Scatter| self.part(scatter)).collect());
        quote_spanned!(span=> |#like| { #proof #parts })
    }

    pub(super) fn target_sink(&self, number: usize, target: &Target) -> TokenStream {
        let (body, span): (&Body, Span) = (self.body, Span::mixed_site().located_at(self.body.span(target.base)));
        let (runtime, elements): (TokenStream, TokenStream) = (self.runtime(span), self.elements(target.base));
        let all = self.analysis.facts.places.scattered.iter().zip(&self.analysis.scatters);
        let scatters: Vec<&Scatter> =
            all.filter(|(part, _)| part.target == number).map(|(_, scatter)| scatter).collect();
        let is_ordered: bool = self.options.strategy == Strategy::Ordered;
        match target.form {
            Form::Keyed => {
                let is_reference: bool =
                    matches!(body[target.base].kind, Kind::Var(var) if body.vars[var].is_reference);
                let (star, map, parts) =
                    (is_reference.then(|| quote!(*)), body.tokens(target.base), self.parts(&scatters, span));
                quote_spanned!(span=> #runtime::keyed(&mut #star #map, #is_ordered, #parts))
            }
            Form::Nested => {
                let parts: TokenStream = self.parts(&scatters, span);
                quote_spanned!(span=> #runtime::nested(#elements, #parts))
            }
            Form::Flat => {
                let Action::Combine(monoid) = scatters[0].action else {
                    return quote_spanned!(span=> #runtime::placed(#elements));
                };
                let (monoid, logs): (Ident, bool) = (monoid_name(monoid), is_ordered || !self.only_updates());
                match self.options.strategy {
                    Strategy::Atomic => quote_spanned!(span=> #runtime::atomic_sink(#runtime::#monoid, #elements)),
                    _ if target.is_vector => quote_spanned!(span=> #runtime::term_sink(#elements)),
                    _ => quote_spanned!(span=> #runtime::sink::<#logs, _, _>(#runtime::#monoid, #elements)),
                }
            }
        }
    }
}

impl Stage<'_> {
    /// The tokens for `id`, if it updates a target or looks a key up.
    pub fn scattered(&self, id: Id) -> Option<TokenStream> {
        let (analysis, kids): (_, &[Id]) = (self.emitter.analysis, &self.body[id].kids);
        let places = &analysis.facts.places;
        if let Some(number) = places.targets.iter().position(|target: &Target| target.slots.contains(&id)) {
            let sink: TokenStream = element("sinks", number);
            return Some(self.body.fill(id, &mut |kid: Id| match &self.body[kid].kind {
                _ if kid == kids[0] => sink.clone(),
                Kind::Call(callee) if callee.name == READY => {
                    let value: TokenStream = self.value(self.body[kid].kids[0]);
                    quote!(#sink.ready(#value))
                }
                _ => self.value(kid),
            }));
        }
        let (part, scatter): (&Scattered, &Scatter) =
            places.scattered.iter().zip(&analysis.scatters).find(|(_, scatter)| scatter.updates.contains(&id))?;
        let (sink, span): (TokenStream, Span) =
            (element("sinks", part.target), Span::mixed_site().located_at(self.body.span(id)));
        let (update, emit): (Ident, Ident) = (local("update"), Ident::new("emit", span));
        let mut indices = indices(self.body, kids[0]).into_iter().map(|index: Id| self.value(index));
        let (index, inner): (Option<TokenStream>, TokenStream) =
            (indices.next(), indices.next().unwrap_or_else(|| quote!(0)));
        let value = |blank: TokenStream| match scatter.action {
            Action::Combine(_) => self.stepped(&scatter.spine, blank, id),
            _ => self.value(kids[1]),
        };
        if places.targets[part.target].form == Form::Flat {
            let value: TokenStream = value(quote!(#sink.blank()));
            return Some(match scatter.action {
                Action::Store => quote_spanned!(span=> #sink.store(#value, #index)),
                _ => quote!(match (#value, #index) { #update => #sink.#emit(#update.0, #update.1) }),
            });
        }
        let (parts, at, step, k, d): (Ident, Ident, Ident, Ident, Ident) =
            (local("parts"), local("at"), local("step"), local("k"), local("d"));
        let rest = (0..part.position).map(|_| quote!(.1));
        let ours: TokenStream = quote!(#(#rest)* .0);
        let value: TokenStream = value(quote!(#sink.parts().0 #ours.blank()));
        // As Rust orders them: a method's receiver comes first, and an assignment's place last.
        let (values, names): (TokenStream, TokenStream) = match scatter.action {
            Action::Push => (quote!(#index, #inner, #sink.parts().0 #ours.step(#value)), quote!(#k, #d, #step)),
            Action::Store => (quote!(#sink.parts().0 #ours.step(#value), #index, #inner), quote!(#step, #k, #d)),
            Action::Combine(_) => (quote!(#value, #index, #inner), quote!(#step, #k, #d)),
        };
        Some(quote!(match (#values) {
            (#names) => {
                let (#parts, #at) = #sink.parts();
                #parts #ours.#emit(#at, #step, #k, #d)
            }
        }))
    }
}

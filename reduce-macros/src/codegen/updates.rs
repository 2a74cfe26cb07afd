//! The updates of the scatter targets in a stage, each of which goes to its sink.

use super::names::{element, local, numbered};
use super::stage::Stage;
use crate::analysis::choice::Choice;
use crate::analysis::class::Monoid;
use crate::analysis::scatter::{Action, Scatter};
use crate::analysis::targets::{Form, Target, indices};
use crate::lower::ir::{Id, Kind};
use crate::rewrite::keys::READY;
use crate::syntax::fresh::own;
use crate::syntax::options::Strategy;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

impl Stage<'_> {
    /// The tokens for `id`, if it updates a target or looks a key up.
    pub fn scattered(&self, id: Id) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        if let Some(number) =
            analysis.facts.places.targets.iter().position(|target: &Target| target.slots.contains(&id))
        {
            return Some(self.lookup(number, id));
        }
        let part: usize = analysis.scatters.iter().position(|scatter: &Scatter| scatter.updates.contains(&id))?;
        Some(
            match (analysis.choices.iter().find(|choice: &&Choice| choice.branch == id), analysis.scatters[part].action)
            {
                (Some(choice), _) => self.choose(choice),
                (None, Action::Choose(_)) => quote!({}),
                (None, Action::Follow(_)) => {
                    let (payload, value): (Ident, TokenStream) =
                        (numbered("payload", part), self.value(self.body[id].kids[1]));
                    quote!(#payload = #value)
                }
                (None, _) => self.update(part, id),
            },
        )
    }

    fn sink(&self, target: usize) -> TokenStream {
        let is_keyed: bool = self.emitter.analysis.facts.places.targets[target].form == Form::Keyed;
        let own: Option<TokenStream> =
            (is_keyed && self.emitter.options.strategy == Strategy::Atomic).then(|| quote!(.own));
        [element("sinks", target)].into_iter().chain(own).collect()
    }

    fn lookup(&self, target: usize, slot: Id) -> TokenStream {
        let sink: TokenStream = self.sink(target);
        self.body.fill(slot, &mut |kid: Id| match &self.body[kid].kind {
            _ if kid == self.body[slot].kids[0] => sink.clone(),
            Kind::Call(callee) if callee.name == READY => {
                let value: TokenStream = self.value(self.body[kid].kids[0]);
                quote!(#sink.ready(#value))
            }
            _ => self.value(kid),
        })
    }

    /// The sink of `part`, and the fields that lead to the part in its list.
    fn sink_of(&self, part: usize) -> (TokenStream, TokenStream) {
        let (analysis, target): (_, usize) =
            (self.emitter.analysis, self.emitter.analysis.facts.places.scattered[part].target);
        let earlier = self
            .emitter
            .parts_of(target)
            .take_while(|&other: &&Scatter| !std::ptr::eq(other, &analysis.scatters[part]));
        let rest = earlier.map(|_| quote!(.1));
        (self.sink(target), quote!(#(#rest)* .0))
    }

    /// The element and the leaf of `place`, which is one of `part`.
    fn position(&self, part: usize, place: Id) -> (TokenStream, TokenStream) {
        let places = &self.emitter.analysis.facts.places;
        let (target, indices): (usize, Vec<Id>) = (places.scattered[part].target, indices(self.body, place));
        let (strides, k): (Ident, TokenStream) = (numbered("strides", target), self.value(indices[0]));
        let at: Ident = Ident::new("at", Span::mixed_site().located_at(self.body.span(place)));
        let k: TokenStream = if places.targets[target].grid.is_some() { quote!(#strides.#at(#k)) } else { k };
        (k, indices.get(1).map_or_else(|| quote!(0), |&d: &Id| self.value(d)))
    }

    /// Calls the method `name` of `part`, with `step` and the variables `k` and `d`.
    fn send(&self, part: usize, name: &str, step: &TokenStream, place: Id) -> TokenStream {
        let span: Span = Span::mixed_site().located_at(self.body.span(place));
        let ((sink, ours), [parts, at, k, d]) =
            (self.sink_of(part), ["parts", "at", "k", "d"].map(|name| own(name, span)));
        let method = Ident::new(name, span);
        quote!({
            let (#parts, #at) = #sink.parts();
            #parts #ours.#method(#at, #step, #k, #d)
        })
    }

    /// Whether the updates of the element `index` of `part` are sure to need no log.
    pub(super) fn is_near(&self, part: usize, index: Id) -> TokenStream {
        let ((sink, ours), index): (_, TokenStream) = (self.sink_of(part), self.value(index));
        let (parts, at): (Ident, Ident) = (local("parts"), local("at"));
        quote!({
            let (#parts, #at) = #sink.parts();
            #parts #ours.is_near(#at, #index)
        })
    }

    /// The step that the update `id` makes of `blank`.
    fn operated(&self, scatter: &Scatter, blank: TokenStream, id: Id) -> TokenStream {
        let step: TokenStream = self.stepped(&scatter.spine, blank, id);
        if !self.emitter.options.exact || scatter.action != Action::Combine(Monoid::Sum) {
            return step;
        }
        let span: Span = Span::mixed_site().located_at(self.body.span(id));
        let (runtime, name): (TokenStream, Ident) = (self.emitter.runtime(span), own("step", span));
        quote_spanned!(span=> { let #name = #step; #runtime::unrounded_step(&#name); #name })
    }

    fn update(&self, part: usize, id: Id) -> TokenStream {
        let (analysis, kids): (_, &[Id]) = (self.emitter.analysis, &self.body[id].kids);
        let (scatter, places): (&Scatter, _) = (&analysis.scatters[part], &analysis.facts.places);
        let ((sink, ours), (index, inner)) = (self.sink_of(part), self.position(part, kids[0]));
        let [step, k, d]: [Ident; 3] = ["step", "k", "d"].map(local);
        if self.emitter.is_plain(&places.targets[places.scattered[part].target], scatter) {
            let span: Span = Span::mixed_site().located_at(self.body.span(id));
            if scatter.action == Action::Store {
                let value: TokenStream = self.value(kids[1]);
                return quote_spanned!(span=> #sink.store(#value, #index));
            }
            let (value, emit) = (self.operated(scatter, quote!(#sink.blank()), id), Ident::new("emit", span));
            return quote!(match (#value, #index) { (#step, #k) => #sink.#emit(#step, #k) });
        }
        let value: TokenStream = if matches!(scatter.action, Action::Combine(_) | Action::Multiply { .. }) {
            self.operated(scatter, quote!(#sink.parts().0 #ours.blank()), id)
        } else {
            let value: TokenStream = self.value(kids[1]);
            quote!(#sink.parts().0 #ours.step(#value))
        };
        let emit: TokenStream = self.send(part, "emit", &quote!(#step), id);
        // As Rust orders them: a method's receiver comes first, and an assignment's place last.
        match self.body[id].kind {
            Kind::Call(_) => quote!(match (#index, #inner, #value) { (#k, #d, #step) => #emit }),
            _ => quote!(match (#value, #index, #inner) { (#step, #k, #d) => #emit }),
        }
    }

    /// The `if` runs where the candidate may win, and its assignments make up one step.
    fn choose(&self, choice: &Choice) -> TokenStream {
        let (part, [key, k, d]): (usize, [Ident; 3]) = (choice.key.0, ["key", "k", "d"].map(local));
        let ((sink, ours), (index, inner)) = (self.sink_of(part), self.position(part, choice.read));
        let payloads: Vec<Ident> = choice.followers.iter().map(|&(part, _)| numbered("payload", part)).collect();
        let admits: TokenStream = self.send(part, "admits", &quote!(#key), choice.read);
        let emit: TokenStream = self.send(part, "emit", &quote!((#key, (#k, #d, #(#payloads,)*))), choice.read);
        let (candidate, then): (TokenStream, TokenStream) =
            (self.value(choice.candidate), self.value(self.body[choice.branch].kids[1]));
        let guard: TokenStream = choice.guard.map_or_else(|| quote!(true), |guard: Id| self.value(guard));
        quote!(if #guard {
            let #key = #candidate;
            let (#key, #k, #d) = (#sink.parts().0 #ours.key(#key), #index, #inner);
            if #admits {
                #(let #payloads;)*
                #then;
                #emit
            }
        })
    }
}

//! The updates of the scatter targets in a stage, each of which goes to its sink.

use super::Stage;
use super::steps::Lift;
use crate::analysis::{Monoid, Storage, assigned};
use crate::classify::{Action, Classes, ElementSelection};
use crate::emit::names::{call, local, numbered};
use crate::ir::{Id, Intrinsic, Kind};
use crate::syntax::{Strategy, own};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

impl Stage<'_> {
    /// The tokens for `id`, if it updates a target, reads the element that is being updated, or looks a key up.
    pub(super) fn scattered(&self, id: Id) -> Option<TokenStream> {
        let Classes { scatters, elements, .. } = &self.plan.classes;
        if let Some(target) = self.plan.places.targets.iter().position(|target| target.lookups.contains(&id)) {
            return Some(self.lookup(target, id));
        }
        let Some(part) = scatters.iter().position(|scatter| scatter.updates.contains(&id)) else {
            // A block or a branch may stand between an operation and the element, as in `a[k] = { a[k] } + x`.
            let part = scatters
                .iter()
                .position(|it| it.cycle.links.get(&id).is_some_and(|link| link.operations.is_empty()))?;
            return Some(self.step_of(part, id));
        };
        Some(match (elements.iter().find(|selection| selection.branch == id), scatters[part].action) {
            (Some(selection), _) => self.choose(selection),
            (None, Action::Choose(_)) => quote!({}),
            (None, Action::Follow(_)) => {
                let (payload, value) = (numbered("payload", part), self.value(self.tree[id].kids[1]));
                quote!(#payload = #value)
            }
            (None, _) => self.update(part, id),
        })
    }

    fn sink(&self, target: usize) -> TokenStream {
        let is_shared = self.plan.places.targets[target].form == Storage::Keyed
            && self.emitter.options.strategy == Strategy::Atomic;
        [self.sink_at(target)].into_iter().chain(is_shared.then(|| quote!(.own))).collect()
    }

    fn lookup(&self, target: usize, id: Id) -> TokenStream {
        let (sink, [key, last]) = (self.sink(target), [1, 2].map(|kid| self.value(self.tree[id].kids[kid])));
        let (method, last) = match self.tree.intrinsic(id) {
            Some(Intrinsic::Entry { modifies, is_ready }) => {
                (if modifies { "modify" } else { "entry" }, if is_ready { quote!(#sink.ready(#last)) } else { last })
            }
            _ => ("insert", last),
        };
        let call = call(self.tree.span(id), method, quote!(#key, #last));
        quote!(#sink #call)
    }

    /// The sink of `part`, and the fields that lead to the part in its list.
    fn sink_of(&self, part: usize) -> (TokenStream, TokenStream) {
        let target = self.plan.places.parts[part].target;
        let rest = self.emitter.sunk_parts(target).take_while(|&other| other != part).map(|_| quote!(.1));
        (self.sink(target), quote!(#(#rest)* .0))
    }

    /// The element and the leaf of `place`, which is one of `part`.
    fn position(&self, part: usize, place: Id) -> (TokenStream, TokenStream) {
        let indices = self.tree.indices(place);
        (self.element(part, indices[0], place), indices.get(1).map_or_else(|| quote!(0), |&d| self.value(d)))
    }

    /// The position of the element that has the subscript `index`, in the target of `part`. Messages point at `site`.
    fn element(&self, part: usize, index: Id, site: Id) -> TokenStream {
        let number = self.plan.places.parts[part].target;
        let (target, strides, index) =
            (&self.plan.places.targets[number], numbered("strides", number), self.value(index));
        let method = match target.grid {
            Some(_) => "at",
            None if target.form != Storage::Keyed && self.emitter.subscripts(target.base).is_some() => "position",
            None => return index,
        };
        [strides.into_token_stream(), call(self.tree.span(site), method, index)].into_iter().collect()
    }

    /// Calls the method `name` of `part`, with `step` and the variables `k` and `d`.
    fn send(&self, part: usize, name: &str, step: &TokenStream, place: Id) -> TokenStream {
        let ((sink, ours), span) = (self.sink_of(part), self.tree.span(place));
        let [k, d] = ["k", "d"].map(|name| own(name, span));
        let method = Ident::new(name, span);
        quote!(#sink.parts #ours.#method(&mut #sink.at, #step, #k, #d))
    }

    /// Whether the updates of the element `index` of `part` are sure to need no log.
    pub(super) fn is_near(&self, part: usize, index: Id) -> TokenStream {
        let ((sink, ours), index) = (self.sink_of(part), self.element(part, index, index));
        quote!(#sink.parts #ours.is_near(&#sink.at, #index))
    }

    /// The node `id` of the cycle of `part`, with a blank step in the place of the element.
    fn step_of(&self, part: usize, id: Id) -> TokenStream {
        let (sink, ours) = self.sink_of(part);
        let step = if self.emitter.is_direct(part) { quote!(#sink.blank()) } else { quote!(#sink.parts #ours.blank()) };
        self.link(&Lift { cycle: &self.plan.classes.scatters[part].cycle, step, is_open: false, system: None }, id)
    }

    /// The step that the update `id` of `part` makes.
    fn operated(&self, part: usize, id: Id) -> TokenStream {
        let (scatter, step) = (&self.plan.classes.scatters[part], self.step_of(part, assigned(self.tree, id)));
        if !self.emitter.options.exact || scatter.action != Action::Combine(Monoid::Sum) {
            return step;
        }
        let (span, runtime) = self.emitter.site(id);
        let name = own("step", span);
        quote_spanned!(span=> { let #name = #step; #runtime::unrounded_step(&#name); #name })
    }

    fn update(&self, part: usize, id: Id) -> TokenStream {
        let (scatter, kids, span, [step, k, d]) =
            (&self.plan.classes.scatters[part], &self.tree[id].kids, self.tree.span(id), ["step", "k", "d"].map(local));
        let ((sink, ours), (index, inner)) = (self.sink_of(part), self.position(part, kids[0]));
        let is_combined = matches!(scatter.action, Action::Combine(_) | Action::Multiply { .. });
        let (given, emit) = ((!is_combined).then(|| self.value(kids[1])), self.send(part, "emit", &quote!(#step), id));
        let value = match (self.emitter.is_direct(part), given) {
            (true, Some(value)) => return quote_spanned!(span=> #sink.store(#value, #index)),
            (true, None) => {
                let (value, emit) = (self.operated(part, id), Ident::new("emit", span));
                return quote!(match (#value, #index) { (#step, #k) => #sink.#emit(#step, #k) });
            }
            (false, Some(value)) => quote!(#sink.parts #ours.step(#value)),
            (false, None) => self.operated(part, id),
        };
        // As Rust orders them: a method's receiver comes first, and an assignment's place last.
        match self.tree[id].kind {
            Kind::Call(_) => quote!(match (#index, #inner, #value) { (#k, #d, #step) => #emit }),
            _ => quote!(match (#value, #index, #inner) { (#step, #k, #d) => #emit }),
        }
    }

    /// The `if` runs where the candidate may win, and its assignments make up one step.
    fn choose(&self, selection: &ElementSelection) -> TokenStream {
        let &ElementSelection { branch, guard, candidate, read, key: (part, _), .. } = selection;
        let [key, k, d] = ["key", "k", "d"].map(local);
        let ((sink, ours), (index, inner)) = (self.sink_of(part), self.position(part, read));
        let payloads = Vec::from_iter(selection.followers.iter().map(|&(part, _)| numbered("payload", part)));
        let admits = self.send(part, "admits", &quote!(#key), read);
        let emit = self.send(part, "emit", &quote!((#key, (#k, #d, #(#payloads,)*))), read);
        let guard = guard.map_or_else(|| quote!(true), |guard| self.value(guard));
        let candidate = self.value(candidate);
        let then = self.value(self.tree[branch].kids[1]);
        quote!(if #guard {
            let #key = #candidate;
            let (#key, #k, #d) = (#sink.parts #ours.key(#key), #index, #inner);
            if #admits { #(let #payloads;)* #then; #emit }
        })
    }
}

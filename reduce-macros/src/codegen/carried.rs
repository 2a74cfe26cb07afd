//! The folds, scans and sinks of a loop, and the assignments of their results.

use super::Emitter;
use super::names::{element, list, local, numbered};
use crate::analysis::class::{Class, Monoid};
use crate::lower::ir::{Id, Op};
use crate::plan::Role;
use crate::syntax::options::Strategy;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

pub struct Carried {
    /// Borrows each place for the whole run, so that rustc rejects any use that the analysis missed.
    pub holds: TokenStream,
    pub scans: TokenStream,
    pub folds: TokenStream,
    pub sinks: TokenStream,
    pub results: TokenStream,
}

fn monoid_name(monoid: Monoid) -> Ident {
    format_ident!("{}", format!("{monoid:?}"))
}

impl Emitter<'_> {
    /// The position of `scalar` among the scans, or among the folds.
    pub(super) fn position(&self, scalar: usize) -> usize {
        let kind = |role: &Role| std::mem::discriminant(role);
        self.plan.roles[..scalar].iter().filter(|role: &&Role| kind(role) == kind(&self.plan.roles[scalar])).count()
    }

    fn fold(&self, scalar: usize) -> TokenStream {
        let place: Id = self.analysis.facts.places.scalars[scalar].place;
        let span: Span = Span::mixed_site().located_at(self.body.span(place));
        let (runtime, held): (TokenStream, Ident) = (self.runtime(span), Ident::new(&format!("held{scalar}"), span));
        let overflow = |wraps: bool| if wraps { quote!(#runtime::Wrapping) } else { quote!(#runtime::Plain) };
        let (function, first): (TokenStream, TokenStream) = match &self.analysis.groups[scalar].class {
            Class::Reduction(monoid) => {
                let monoid: Ident = monoid_name(*monoid);
                (quote!(reduction), quote!(#runtime::#monoid))
            }
            Class::Product { wraps } => (quote!(product), overflow(*wraps)),
            Class::Recurrence { steady: true, wraps } => (quote!(steady_recurrence), overflow(*wraps)),
            Class::Recurrence { steady: false, wraps } => (quote!(varying_recurrence), overflow(*wraps)),
            Class::Selection(selection) => {
                let order: TokenStream = match selection.op {
                    Op::Gt => quote!(#runtime::Above),
                    Op::Lt => quote!(#runtime::Below),
                    Op::Ge => quote!(#runtime::AtLeast),
                    _ => quote!(#runtime::AtMost),
                };
                let tracked: bool = self.plan.replays.contains_key(&scalar);
                (
                    quote!(selection::<#tracked, _, _>),
                    if selection.negated { quote!(#runtime::Unless(#order)) } else { order },
                )
            }
            Class::Previous => return quote_spanned!(span=> #runtime::previous(&*#held)),
            Class::LastWrite | Class::Latch => return quote_spanned!(span=> #runtime::last_write()),
        };
        quote_spanned!(span=> #runtime::#function(#first, &*#held))
    }

    /// The statement that gives `scalar` its result.
    fn result(&self, scalar: usize) -> TokenStream {
        let place: TokenStream = self.body.tokens(self.analysis.facts.places.scalars[scalar].place);
        let (state, value): (TokenStream, Ident) = (element("state", self.position(scalar)), local("value"));
        match (self.plan.roles[scalar], &self.analysis.groups[scalar].class) {
            (Role::Held | Role::Replayed, _) => TokenStream::new(),
            (Role::Scanned(_), _) => {
                let value: TokenStream = element("values", self.position(scalar));
                quote!(#place = #value;)
            }
            (_, Class::Reduction(_) | Class::Product { .. }) => quote!(#place = #state;),
            (_, Class::Recurrence { .. } | Class::Selection(_)) => quote!(#place = #state.value;),
            (_, Class::LastWrite | Class::Previous | Class::Latch) => {
                quote!(if let ::core::option::Option::Some(#value) = #state.0 { #place = #value; })
            }
        }
    }

    pub(super) fn carried(&self) -> Carried {
        let (mut holds, mut scans, mut folds): (TokenStream, Vec<TokenStream>, Vec<TokenStream>) = Default::default();
        for (scalar, role) in self.plan.roles.iter().enumerate() {
            let (held, place): (Ident, TokenStream) =
                (numbered("held", scalar), self.body.tokens(self.analysis.facts.places.scalars[scalar].place));
            // A variable that is only assigned may be uninitialised, and cannot be borrowed.
            if self.analysis.groups[scalar].class != Class::LastWrite {
                holds.extend(quote!(let #held = &mut #place;));
            }
            let (runtime, fold): (TokenStream, TokenStream) = (self.runtime(Span::mixed_site()), self.fold(scalar));
            match role {
                Role::Folded => folds.push(fold),
                Role::Scanned(stage) => scans.push(quote!(#runtime::scanned(#fold, #stage))),
                Role::Held | Role::Replayed => {}
            }
        }

        let sink = |(target, scatter): (&crate::analysis::places::Scattered, &crate::analysis::scatter::Scatter)| {
            let (runtime, monoid): (TokenStream, Ident) =
                (self.runtime(self.body.span(target.base)), monoid_name(scatter.monoid));
            let function: Ident =
                format_ident!("{}", if self.options.strategy == Strategy::Atomic { "atomic_sink" } else { "sink" });
            let elements: TokenStream = self.elements(target.base);
            quote!(#runtime::#function(#runtime::#monoid, #elements))
        };
        let sinks: Vec<TokenStream> =
            self.analysis.facts.places.scattered.iter().zip(&self.analysis.scatters).map(sink).collect();

        let released = (0..self.plan.roles.len())
            .filter(|&scalar: &usize| self.analysis.groups[scalar].class != Class::LastWrite)
            .map(|scalar: usize| numbered("held", scalar));
        // A replay starts from the key as it was before the loop, so it comes first.
        let replays = self.plan.replays.keys().map(|&key: &usize| self.replay(key));
        let assignments = (0..self.plan.roles.len()).map(|scalar: usize| self.result(scalar));
        let (outcome, state, values): (Ident, Ident, Ident) = (local("outcome"), local("state"), local("values"));
        let results: TokenStream = quote! {
            let _ = (#(#released,)*);
            if let ::core::option::Option::Some((#state, #values)) = #outcome.carried {
                #(#replays)*
                #(#assignments)*
            }
        };
        Carried { holds, scans: list(scans), folds: list(folds), sinks: list(sinks), results }
    }
}

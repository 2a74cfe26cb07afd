//! The folds, scans and sinks of a loop, and the assignments of their results.

use super::Emitter;
use super::names::{element, list, local, numbered};
use super::names::{list_ending, numbered_at};
use crate::analysis::class::{Class, Group, Monoid};
use crate::analysis::places::Path;
use crate::analysis::system::System;
use crate::analysis::update::Operation;
use crate::lower::ir::{Id, Kind, Op};
use crate::plan::Role;
use crate::syntax::profile;

use crate::syntax::options::Options;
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

pub fn monoid_name(monoid: Monoid) -> Ident {
    if monoid == Monoid::Sum { profile::sum() } else { format_ident!("{}", format!("{monoid:?}")) }
}

/// Whether the type of a scalar chooses its fold, so that it need not be a number.
pub fn is_open(group: &Group, role: Role, options: &Options) -> bool {
    let is_general = |(id, operation): (Id, Operation)| {
        (!group.spine.links[&id].wraps || options.inner)
            && !matches!(operation, Operation::Divide(_) | Operation::Negate | Operation::Invert | Operation::Reset(_))
    };
    match group.class {
        Class::Reduction(_) | Class::Product { .. } => role == Role::Folded && group.spine.operations().all(is_general),
        _ => matches!(group.class, Class::Selection(_)),
    }
}

impl Emitter<'_> {
    /// The position of `scalar` among the scans, or among the folds.
    pub(super) fn position(&self, scalar: usize) -> usize {
        let kind = |role: &Role| std::mem::discriminant(role);
        let is_counted = |&other: &usize| {
            self.leader(other) == other && kind(&self.plan.roles[other]) == kind(&self.plan.roles[scalar])
        };
        (0..self.leader(scalar)).filter(is_counted).count()
    }

    /// The scalar that has the scan of `scalar`.
    fn leader(&self, scalar: usize) -> usize {
        self.analysis.groups[scalar].class.system().map_or(scalar, |system: &System| system.members[0])
    }

    /// The value whose methods make the fold of `scalar`.
    fn kind(&self, scalar: usize) -> TokenStream {
        let place: Id = self.analysis.facts.places.scalars[scalar].place;
        let (runtime, held): (TokenStream, Ident) = (self.runtime(self.body.span(place)), numbered("held", scalar));
        let is_step: bool = Path::of(self.body, place).is_some_and(|path: Path| {
            let root: &Ident = &self.body.vars[path.var].ident;
            *root == local("steps")
        });
        let class: &Class = &self.analysis.groups[scalar].class;
        match self.open[scalar] || matches!(class, Class::Recurrence { .. } | Class::Member(_)) {
            true if is_step => quote!(#runtime::kind(&*#held).of_step()),
            true => quote!(#runtime::kind(&*#held).of()),
            false => quote!(#runtime::Primitive),
        }
    }

    fn fold(&self, scalar: usize) -> TokenStream {
        let (place, group) = (self.analysis.facts.places.scalars[scalar].place, &self.analysis.groups[scalar]);
        let span: Span = Span::mixed_site().located_at(self.body.span(place));
        let (runtime, held): (TokenStream, Ident) = (self.runtime(span), numbered_at("held", scalar, span));
        let kind: Ident = numbered_at("kind", scalar, span);
        let overflow = |wraps: bool| if wraps { quote!(#runtime::Wrapping) } else { quote!(#runtime::Plain) };
        let (function, first): (TokenStream, TokenStream) = match &group.class {
            Class::Member(system) if self.plan.is_serial(scalar) => {
                let starts: TokenStream = self.starts(system);
                return quote_spanned!(span=> #runtime::previous(&#starts));
            }
            _ if self.plan.is_serial(scalar) => return quote_spanned!(span=> #runtime::previous(&*#held)),
            Class::Member(system) => return self.system(system, span),
            Class::Segmented { wraps } => {
                let monoid: Ident = monoid_name(if *wraps { Monoid::WrappingSum } else { Monoid::Sum });
                (quote_spanned!(span=> #runtime::segmented), quote_spanned!(span=> #runtime::#monoid))
            }
            Class::Reduction(monoid) => {
                let is_function =
                    |(id, _): (Id, Operation)| matches!(&self.body[id].kind, Kind::Call(callee) if !callee.is_method);
                let method: &str = match monoid {
                    _ if self.options.inner => "inner",
                    Monoid::Sum if self.analysis.facts.places.scalars[scalar].is_vector => "vector_sum",
                    Monoid::Min | Monoid::Max if group.spine.operations().all(is_function) => "extreme",
                    _ => "reduction",
                };
                let (method, monoid): (Ident, Ident) = (Ident::new(method, span), monoid_name(*monoid));
                (quote!(#kind.#method), quote_spanned!(span=> #runtime::#monoid))
            }
            Class::Product { wraps } => (quote_spanned!(span=> #kind.product), overflow(*wraps)),
            Class::Recurrence { steady, wraps } => {
                let (rings, method): (TokenStream, Ident) =
                    (self.rings(scalar, *wraps, span), Ident::new(if *steady { "steady" } else { "varying" }, span));
                return quote_spanned!(span=> #rings.#method(&*#held));
            }
            Class::Selection(selection) => {
                let order: TokenStream = match selection.op {
                    Op::Gt => quote!(#runtime::Above),
                    Op::Lt => quote!(#runtime::Below),
                    Op::Ge => quote!(#runtime::AtLeast),
                    _ => quote!(#runtime::AtMost),
                };
                let tracked: bool = self.plan.replays.contains_key(&scalar);
                (
                    quote_spanned!(span=> #kind.selection::<#tracked, _, _>),
                    if selection.negated { quote!(#runtime::Unless(#order)) } else { order },
                )
            }
            Class::Previous => return quote_spanned!(span=> #runtime::previous(&*#held)),
            Class::LastWrite | Class::Latch | Class::Private | Class::Contested(_) => {
                return quote_spanned!(span=> #runtime::last_write());
            }
        };
        quote_spanned!(span=> #function(#first, &*#held))
    }

    /// `part`, which has this `role` for `place`. If a bound of it fails, that is reported once, at `place`.
    pub(super) fn vetted(&self, role: &str, part: &TokenStream, place: Id) -> TokenStream {
        let span: Span = Span::mixed_site().located_at(self.body.span(place));
        let (runtime, role): (TokenStream, Ident) = (self.runtime(span), Ident::new(role, span));
        quote_spanned!(span=> #runtime::vetted(#part).#role())
    }

    /// The statement that gives `scalar` its result.
    fn result(&self, scalar: usize) -> TokenStream {
        let place: TokenStream = self.body.tokens(self.analysis.facts.places.scalars[scalar].place);
        let (state, value): (TokenStream, Ident) = (element("state", self.position(scalar)), local("value"));
        match (self.plan.roles[scalar], &self.analysis.groups[scalar].class) {
            (Role::Held | Role::Replayed | Role::Private, _) => TokenStream::new(),
            (Role::Scanned(_), class) => {
                let value: TokenStream = element("values", self.position(scalar));
                let position = class.system().map(|system: &System| system.position(scalar)).into_iter();
                quote!(#place = #value #([#position])*;)
            }
            (_, Class::Reduction(_) | Class::Product { .. }) => {
                let kind: Ident = numbered("kind", scalar);
                quote!(#kind.settle(&mut #place, #state);)
            }
            (_, Class::Recurrence { .. } | Class::Selection(_)) => quote!(#place = #state.value;),
            _ => {
                quote!(if let ::core::option::Option::Some(#value) = #state.0 { #place = #value; })
            }
        }
    }

    /// Whether `scalar` is added to and never scaled, whatever else is done to it.
    fn is_sum(&self, scalar: usize) -> bool {
        let spine = &self.analysis.groups[scalar].spine;
        let adds = |(id, operation): (Id, Operation)| {
            matches!(operation, Operation::Add(_) | Operation::Subtract(_)) && !spine.links[&id].wraps
        };
        spine.operations().any(adds)
            && !spine
                .operations()
                .any(|(_, operation)| matches!(operation, Operation::Multiply(_) | Operation::Divide(_)))
    }

    /// A variable that is only assigned may be uninitialised, and cannot be borrowed.
    fn is_held(&self, scalar: usize) -> bool {
        !matches!(self.analysis.groups[scalar].class, Class::LastWrite | Class::Private | Class::Contested(_))
    }

    pub(super) fn carried(&self) -> Carried {
        let (mut holds, private_sinks, private_results): (TokenStream, Vec<TokenStream>, TokenStream) =
            self.private_sinks();
        let (mut scans, mut folds): (Vec<TokenStream>, Vec<TokenStream>) = Default::default();
        for (scalar, role) in self.plan.roles.iter().enumerate() {
            let (held, place): (Ident, TokenStream) =
                (numbered("held", scalar), self.body.tokens(self.analysis.facts.places.scalars[scalar].place));
            if self.is_held(scalar) {
                let (name, kind): (Ident, TokenStream) = (numbered("kind", scalar), self.kind(scalar));
                holds.extend(quote!(let #held = &mut #place; let #name = #kind;));
            }
            if self.options.exact && self.is_held(scalar) && self.is_sum(scalar) {
                let span: Span =
                    Span::mixed_site().located_at(self.body.span(self.analysis.facts.places.scalars[scalar].place));
                let (runtime, held): (TokenStream, Ident) = (self.runtime(span), numbered_at("held", scalar, span));
                holds.extend(quote_spanned!(span=> #runtime::unrounded(&*#held);));
            }
            if self.leader(scalar) != scalar {
                continue;
            }
            let (runtime, fold): (TokenStream, TokenStream) = (self.runtime(Span::mixed_site()), self.fold(scalar));
            let place: Id = self.analysis.facts.places.scalars[scalar].place;
            match role {
                Role::Folded => folds.push(self.vetted("fold", &fold, place)),
                Role::Scanned(stage) => {
                    let scan: TokenStream = self.vetted("scan", &fold, place);
                    scans.push(quote!(#runtime::scanned(#scan, #stage)));
                }
                Role::Held | Role::Replayed | Role::Private => {}
            }
        }

        let targets = self.analysis.facts.places.targets.iter().enumerate();
        let (declared, mut sinks): (TokenStream, Vec<TokenStream>) = targets
            .map(|(number, target)| {
                let (before, sink): (TokenStream, TokenStream) = self.target_sink(number, target);
                (before, self.vetted("sink", &sink, target.base))
            })
            .unzip();
        holds.extend(declared);
        sinks.extend(private_sinks);

        let released = (0..self.plan.roles.len())
            .filter(|&scalar: &usize| self.is_held(scalar))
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
                #private_results
            }
        };
        let (runtime, mingles): (TokenStream, bool) = (self.runtime(Span::mixed_site()), self.mingles());
        let scans = list_ending(&scans, &quote!(#runtime::End::<#mingles>));
        Carried { holds, scans, folds: list(&folds), sinks: list(&sinks), results }
    }
}

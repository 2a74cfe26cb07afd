//! The sinks of the variables that the last stage changes in place.

use crate::analysis::{Comparator, Private, Scalar};
use crate::classify::Derived;
use crate::emit::Emitter;
use crate::emit::names::{local, numbered};
use crate::ir::Id;
use crate::syntax::Claim;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

#[derive(Default)]
pub struct Sinks {
    /// The statements before the run.
    pub before: TokenStream,
    pub sinks: Vec<TokenStream>,
    /// The statements that take their results.
    pub after: TokenStream,
}

impl Emitter<'_> {
    /// Each private scalar, with its number.
    pub(super) fn privates(&self) -> impl Iterator<Item = (usize, &Scalar, &Private)> {
        let scalars = self.places.scalars.iter().enumerate();
        scalars.filter_map(|(number, scalar)| Some((number, scalar, scalar.private.as_ref()?)))
    }

    pub(super) fn outcomes(&self, [less, equal, greater, unordered]: [bool; 4]) -> TokenStream {
        let runtime = self.runtime();
        quote!(#runtime::Outcomes { less: #less, equal: #equal, greater: #greater, unordered: #unordered })
    }

    /// The sink of `derived`, which leaves the winner's variables in `result`.
    fn derived_sink(&self, Derived { members, choice }: &Derived, result: &Ident) -> TokenStream {
        let variables @ [later, earlier] = &["later", "earlier"].map(local);
        let [left, right] = variables.each_ref().map(|variables| {
            let member =
                |id| members.iter().position(|&member| Some(member) == self.places.scalar_at(id)).map(syn::Index::from);
            let key = self.tree.resolved(choice.key, &|id| member(id).map(|position| quote!(#variables.#position)));
            quote!((#key))
        });
        let compare = match choice.comparison.comparator {
            Comparator::TotalCmp => quote!(::core::option::Option::Some(#left.total_cmp(&#right))),
            Comparator::Cmp => quote!(::core::option::Option::Some(::core::cmp::Ord::cmp(&#left, &#right))),
            Comparator::Operator(_) | Comparator::PartialCmp => {
                quote!(::core::cmp::PartialOrd::partial_cmp(&#left, &#right))
            }
        };
        let copies = members.iter().map(|&member| self.place_of(member)).map(|place| {
            let ((span, runtime), place) = (self.site(place), self.tree.tokens(place));
            quote_spanned!(span=> #runtime::copy_of(&#place))
        });
        let (runtime, wins) = (self.options.runtime(self.span()), self.outcomes(choice.wins));
        quote_spanned!(self.span()=> #runtime::contest((#(#copies,)*), &mut #result, #wins, &|#later, #earlier| #compare))
    }

    fn private_sink(&self, site: Id, private: &Private) -> TokenStream {
        let ((span, runtime), place, star) =
            (self.site(site), self.tree.tokens(site), private.by_reference.then(|| quote!(*)));
        let place = quote_spanned!(span=> &mut #star #place);
        match &private.claim {
            Some(Claim::Custom { identity, merge, .. }) => {
                quote_spanned!(span=> #runtime::custom(#place, &|| #identity, &#merge))
            }
            Some(Claim::Exact) => quote_spanned!(span=> #runtime::exact_sink(#place)),
            Some(Claim::Shortlist) => quote_spanned!(span=> #runtime::finalists(#place)),
            Some(Claim::PerBlock(make)) => quote_spanned!(span=> #runtime::per_block(#place, &#make)),
            Some(Claim::Scratch | Claim::Sum) => quote_spanned!(span=> #runtime::scratch(#place)),
            None => {
                let is_one = private.pushes_once && self.layout.exits.is_empty() && self.options.comm.is_none();
                let append = self.warning(if is_one { "append_one" } else { "append" }, site);
                quote_spanned!(span=> #runtime::written(#place).#append())
            }
        }
    }

    pub(super) fn private_sinks(&self) -> Sinks {
        let sinks = self.privates().map(|(_, scalar, private)| {
            self.unless_poisoned("sink", &self.private_sink(scalar.place, private), scalar.place)
        });
        let mut all = Sinks { sinks: sinks.collect(), ..Sinks::default() };
        for (number, derived) in self.plan.classes.derived.iter().enumerate() {
            let result = numbered("winner", number);
            let places = Vec::from_iter(derived.members.iter().map(|&member| self.place_of(member)));
            all.before.extend(quote!(let mut #result = ::core::option::Option::None;));
            all.sinks.push(self.unless_poisoned("sink", &self.derived_sink(derived, &result), places[0]));
            let positions = (0..places.len()).map(syn::Index::from);
            let places = places.iter().map(|&place| self.tree.tokens(place));
            all.after.extend(
                quote!(if let ::core::option::Option::Some(#result) = #result { #(#places = #result.#positions;)* }),
            );
        }
        all
    }
}

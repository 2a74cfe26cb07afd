//! The plan's fallbacks, as questions to the user's types.

use crate::analysis::Storage;
use crate::classify::Condition;
use crate::emit::names::{item, local, numbered};
use crate::emit::sharing::is_lent;
use crate::emit::{Emitter, containers};
use crate::ir::{Id, Tree};
use crate::plan::{Fallback, LONGEST_SMALL_ARRAY};
use crate::syntax::{PREFIX, hygienic, identifiers};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// A span at `id` in the user's own code, so that rustc does not say that a warning there comes from a macro.
pub(super) fn users_span(tree: &Tree, id: Id) -> Option<Span> {
    identifiers(tree.tokens(id)).iter().find(|name| !name.to_string().starts_with(PREFIX)).map(Ident::span)
}

impl Emitter<'_> {
    fn users_span(&self, id: Id) -> Span {
        users_span(self.tree, id).unwrap_or(self.code.keyword)
    }

    /// The answer to `question` about `value`. A warning that it gives points at `span`.
    fn answer(&self, value: impl ToTokens, question: &str, span: Span) -> TokenStream {
        let (runtime, question) = (self.runtime(), Ident::new(question, span));
        hygienic!(#runtime::answer(|| #runtime::ask(&#value).#question()))
    }

    /// The `name` of a method that may be deprecated, so that it warns at `id`.
    pub(super) fn warning(&self, name: &str, id: Id) -> Ident {
        Ident::new(name, self.users_span(id))
    }

    /// Whether the loop is too short for its types to matter, or the user has not asked for it.
    pub(super) fn is_silent(&self) -> bool {
        self.options.is_quiet || self.is_inner() || self.plan.is_trifle(self.code) && !self.options.is_marked
    }

    fn has_fact(&self, scalar: usize, fact: &str) -> TokenStream {
        let (runtime, fact, place) = (self.runtime(), item(fact), self.tree.tokens(self.place_of(scalar)));
        quote!(#runtime::kind(&#place).of().#fact(&#place))
    }

    /// The condition under which the loop runs as written, and the reason for the log.
    fn obstacle(&self, fallback: &Fallback) -> Option<(TokenStream, &'static str)> {
        let overflows = "only the plain order shows whether an integer overflows";
        let is_local = "it names a thread-local";
        Some(match *fallback {
            Fallback::Decides { scalar, is_own, .. } => {
                let place = self.place_of(scalar);
                let question = if is_own { "float_that_decides" } else { "float_that_is_compared" };
                // The type of a chain's value may not be known yet, and the question would decide it.
                let is_known = !self.is_inner()
                    && self.tree.var(place).is_none_or(|var| {
                        !self.tree.vars[var].is_ours
                            || self.tree.vars[var].stands_for.is_some()
                            || self.code.result.as_ref().is_none_or(|it| it.has_type)
                    });
                let warning = is_known
                    .then(|| self.answer(self.tree.tokens(place), question, self.users_span(place)))
                    .into_iter();
                let rounds = self.has_fact(scalar, "rounds");
                (quote!(#(#warning ||)* #rounds), "a regrouped float would make a decision")
            }
            Fallback::Overflows { scalar, .. } => (self.has_fact(scalar, "can_overflow"), overflows),
            Fallback::PayloadOverflows => (quote!(true), overflows),
            Fallback::ThreadLocal(id) => {
                (self.answer(self.tree.hoisted(id), "thread_local_in_loop", self.users_span(id)), is_local)
            }
            Fallback::ThreadLocalBehind(ref path) => {
                (self.answer(path, "thread_local_in_loop", path.segments[0].ident.span()), is_local)
            }
            Fallback::Mask(mask) => {
                let mask = self.tree.hoisted(mask);
                let is_modulus = quote!(((#mask) as ::core::primitive::u128).wrapping_add(1).is_power_of_two());
                (quote!(!#is_modulus), "its mask is not one less than a power of two")
            }
            Fallback::Linear { scalar, condition } => {
                let (runtime, word) = (self.runtime(), self.tree.tokens(self.place_of(scalar)));
                let holds = match condition {
                    Condition::Table(table) => {
                        let table = self.tree.hoisted(table);
                        quote!({ use #runtime::Probed as _; (#table).parallel_reduce_probe() }.is_affine())
                    }
                    Condition::Bit(mask) => {
                        let mask = self.tree.hoisted(mask);
                        quote!(((#mask) as ::core::primitive::u128).count_ones() <= 1)
                    }
                    Condition::Top(bit) => quote!(8 * ::core::mem::size_of_val(&#word) == #bit + 1),
                };
                (quote!(!(#holds)), "its checksum is not linear over bits")
            }
            Fallback::Uncopied(scalar) => {
                let (runtime, place) = (self.runtime(), self.tree.tokens(self.place_of(scalar)));
                (quote!(!#runtime::member(&#place).fits()), "the state of its machine cannot be copied")
            }
            Fallback::Hygiene(ref holds) => (quote!(!(#holds)), "a macro has given two of its variables one name"),
            Fallback::PartialKey(_) => return None,
        })
    }

    pub(super) fn doubts(&self) -> Vec<TokenStream> {
        let (tree, runtime, places) = (self.tree, self.runtime(), self.places);
        let is_doubtful = |&base: &Id| containers::is_doubtful(tree, base) && tree.path(base).is_some();
        let indexed = |base: Id, grid: Option<Id>| match grid.map(|index| self.subscripted(base, index)) {
            Some(array) => quote!(#runtime::ask(&#array).is_gridded()),
            None => containers::is_dense(&tree.tokens(base), self.span(), self.options),
        };
        let lent = |place: Id, question: TokenStream| {
            Some(tree.tokens(place)).map(|place| quote!(#runtime::ask(&#place).#question()))
        };
        let stores = places
            .stores
            .iter()
            .map(|store| (tree[store.accesses[0]].kids[0], tree.resolve(tree[store.accesses[0]].kids[1])));
        let stores = stores
            .filter(|(base, _)| is_doubtful(base))
            .map(|(base, index)| indexed(base, Some(index).filter(|&it| tree.is_list(it))));
        let targets =
            places.targets.iter().filter(|target| is_doubtful(&target.base)).filter_map(|target| match target.form {
                Storage::Keyed => lent(target.base, quote!(is_map)),
                Storage::Flat | Storage::Nested => Some(indexed(target.base, target.grid)),
            });
        let lists =
            self.privates().filter(|(_, scalar, private)| private.claim.is_none() && is_doubtful(&scalar.place));
        let questions =
            stores.chain(targets).chain(lists.filter_map(|(_, scalar, _)| lent(scalar.place, quote!(is_sequence))));
        questions.map(|question| containers::holds(&question, self.options)).collect()
    }

    /// The runtime's `Findings`.
    pub(super) fn findings(&self) -> TokenStream {
        let (runtime, fallbacks, ask) = (self.runtime(), &self.plan.fallbacks, |value: &TokenStream, question| {
            self.answer(value, question, Span::mixed_site())
        });
        let (conditions, reasons): (Vec<_>, Vec<_>) =
            fallbacks.iter().filter_map(|fallback| self.obstacle(fallback)).unzip();
        let lends = self
            .plan
            .sharing
            .receivers
            .iter()
            .map(|&receiver| (numbered("reads", receiver), self.warning("method_that_writes", receiver)));
        let lends = lends.map(|(reads, method)| quote!(#reads.#method()));
        let lent = self.plan.sharing.arguments.iter().map(|&id| is_lent(self.tree, id, self.options));
        let keys = fallbacks
            .iter()
            .filter_map(|it| if let Fallback::PartialKey(key) = *it { Some(self.tree.hoisted(key)) } else { None });
        let lacks_order = keys
            .map(|key| ["is_simple", "is_total"].map(|it| ask(&quote!((#key)), it)))
            .map(|[simple, total]| quote!(!#simple && !#total));
        let is_bulky =
            self.plan.tuning.long_arrays.iter().map(|length| match length.map(|length| self.tree.tokens(length)) {
                Some(length) => {
                    quote!(::core::convert::identity::<::core::primitive::usize>(#length) > #LONGEST_SMALL_ARRAY)
                }
                None => quote!(true),
            });
        let is_stored = self.may_be_drawn().then(|| ask(&local("items").into_token_stream(), "is_stored")).into_iter();
        quote! {
            #runtime::Findings {
                obstacle: ::core::option::Option::None,
                has_partial_keys: false #(|| #lacks_order)*,
                is_stored: false #(|| #is_stored)*,
                is_bulky: false #(|| #is_bulky)*,
            }
            #(.unless(#conditions, #reasons))*
            #(.unless(#lends, "a method changes what it is called on"))*
            #(.unless(#lent, "a call is given a `&mut`"))*
        }
    }
}

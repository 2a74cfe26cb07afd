//! The plan's fallbacks, as questions to the user's types.

use crate::emit::Emitter;
use crate::emit::names::{item, local};
use crate::ir::{Form, Id};
use crate::plan::{Fallback, LONGEST_SMALL_ARRAY};
use crate::syntax::{PREFIX, hygienic, identifiers};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

impl Emitter<'_> {
    /// The answer to `question` about `value`. A warning that it gives points at `span`.
    fn answer(&self, value: impl ToTokens, question: &str, span: Span) -> TokenStream {
        let (runtime, question) = (self.runtime(), Ident::new(question, span));
        hygienic!(#runtime::answer(|| #runtime::ask(&#value).#question()))
    }

    /// A span at `id` in the user's own code, as rustc shows no warning in that of a macro.
    fn users_span(&self, id: Id) -> Span {
        if self.options.is_quiet {
            return Span::mixed_site();
        }
        let names = identifiers(self.tree.tokens(id));
        names.iter().find(|name| !name.to_string().starts_with(PREFIX)).map_or(self.code.keyword, Ident::span)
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
                let warning = (!self.is_inner())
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
                let span = if self.options.is_quiet { Span::mixed_site() } else { path.segments[0].ident.span() };
                (self.answer(path, "thread_local_in_loop", span), is_local)
            }
            Fallback::Mask(mask) => {
                let mask = self.tree.hoisted(mask);
                let is_modulus = quote!(((#mask) as ::core::primitive::u128).wrapping_add(1).is_power_of_two());
                (quote!(!#is_modulus), "its mask is not one less than a power of two")
            }
            Fallback::Hygiene(ref holds) => (quote!(!(#holds)), "a macro has given two of its variables one name"),
            Fallback::PartialKey(_) => return None,
        })
    }

    /// The runtime's `Findings`.
    pub(super) fn findings(&self) -> TokenStream {
        let (runtime, fallbacks, ask) = (self.runtime(), &self.plan.fallbacks, |value: &TokenStream, question| {
            self.answer(value, question, Span::mixed_site())
        });
        let (conditions, reasons): (Vec<_>, Vec<_>) =
            fallbacks.iter().filter_map(|fallback| self.obstacle(fallback)).unzip();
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
        let may_be_drawn = !self.is_inner() && !matches!(self.code.source.form(), Some(Form::Range { .. }));
        let is_stored = may_be_drawn.then(|| ask(&local("items").into_token_stream(), "is_stored")).into_iter();
        quote! {
            #runtime::Findings {
                obstacle: ::core::option::Option::None,
                has_partial_keys: false #(|| #lacks_order)*,
                is_stored: false #(|| #is_stored)*,
                is_bulky: false #(|| #is_bulky)*,
            }
            #(.unless(#conditions, #reasons))*
        }
    }
}

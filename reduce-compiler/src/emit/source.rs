//! The expression that makes the runtime's source.

use crate::emit::Emitter;
use crate::emit::names::local;
use crate::ir::{Argument, Form, Leaf, Source};
use crate::syntax::{at, hygienic};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

impl Emitter<'_> {
    /// The source of a `for` that has a short copy, if it is a range that has both ends and leaves the second out.
    pub(super) fn short_range(&self) -> Option<&Leaf> {
        let Source::Leaf(leaf @ Leaf { form: Form::Range { has_end: true, is_inclusive: false, .. }, .. }) =
            &self.code.source
        else {
            return None;
        };
        (self.plan.tuning.has_short_copy && self.code.result.is_none()).then_some(leaf)
    }

    /// The expression that `then` makes of the source. Such a range is first bound, as a short loop runs over that.
    pub(super) fn with_source(&self, then: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
        let Some(leaf) = self.short_range() else { return then(self.source(&self.code.source)) };
        let (range, written) = (local("range"), &leaf.tokens);
        let copy = Leaf { tokens: quote!(::core::clone::Clone::clone(&#range)), is_adapted: false, ..leaf.clone() };
        let rest = then(self.source(&Source::Leaf(copy)));
        hygienic!(match #written { #range => #rest })
    }

    fn source(&self, source: &Source) -> TokenStream {
        let span = at(source.span());
        let runtime = self.options.runtime(span);
        match source {
            Source::Leaf(Leaf { tokens, form, is_adapted, .. }) => {
                let leaf = Ident::new(if *is_adapted { "iterator" } else { "leaf" }, span);
                let checks = self.options.environment.checks_overflow;
                // A method call would only reborrow a `&mut`.
                let reborrow = (*is_adapted && *form == Form::Exclusive).then(|| quote!(&mut *));
                quote_spanned!(span=> #runtime::#leaf(#reborrow #tokens).source(&mut #runtime::keep(#checks)))
            }
            Source::Chunks { receiver, method, size: Argument { tokens, is_constant, .. } } => {
                let size =
                    if *is_constant { quote!(|| #tokens) } else { quote!(::core::convert::identity::<usize>(#tokens)) };
                let all = quote!(::core::primitive::usize::MAX);
                if method != "windows" {
                    return quote_spanned!(span=> #runtime::chunks(#receiver.#method(#all), #size));
                }
                let proof = quote_spanned!(span=> if false { #runtime::proof(#receiver.#method(1)) } else { ::core::option::Option::None });
                quote_spanned!(span=> #runtime::windows(#proof, #receiver.chunks(#all), #size))
            }
            Source::Zip(left, right) => {
                let [left, right] = [left, right].map(|side| self.source(side));
                quote!(#left.zip(#right))
            }
            Source::Adapter { inner, name, argument } => {
                let (inner, argument) = (self.source(inner), argument.as_ref().map(|argument| &argument.tokens));
                quote!(#inner.#name(#argument))
            }
        }
    }
}

//! The expression that makes the runtime's source.

use super::Emitter;
use super::names::local;
use crate::lower::source::Source;
use crate::syntax::groups::bare;
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, ExprRange, RangeLimits};

/// Whether `expr` has one value however often it is evaluated. An operator on a name could be overloaded.
fn is_constant(expr: &Expr) -> bool {
    fn is_literal(expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Binary(binary) => is_literal(&binary.left) && is_literal(&binary.right),
            other => matches!(other, Expr::Lit(_)),
        }
    }
    match bare(expr) {
        Expr::Path(path) => {
            path.path.segments.last().is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
        }
        other => is_literal(other),
    }
}

impl Emitter<'_> {
    /// The source of an inner loop, if it is a range that has both ends and leaves the second out.
    pub(super) fn inner_range(&self) -> Option<&Expr> {
        let Source::Leaf { expr, .. } = &self.analysis.facts.lowered.source else { return None };
        let Expr::Range(ExprRange { start: Some(_), limits: RangeLimits::HalfOpen(_), end: Some(_), .. }) = bare(expr)
        else {
            return None;
        };
        (self.options.inner && self.form.result.is_none()).then_some(expr)
    }

    /// The expression that `then` makes of the source. An inner range is first bound, as a short loop runs over that.
    pub(super) fn with_source(&self, then: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
        let Some(expr) = self.inner_range() else { return then(self.source(&self.analysis.facts.lowered.source)) };
        let range: Ident = local("range");
        let copy: Expr = syn::parse_quote!(::core::clone::Clone::clone(&#range));
        let rest: TokenStream = then(self.source(&Source::Leaf { expr: copy, is_adapted: false }));
        quote_spanned!(Span::mixed_site()=> match #expr { #range => #rest })
    }

    fn source(&self, source: &Source) -> TokenStream {
        match source {
            Source::Leaf { expr, is_adapted } => {
                let span: Span = Span::mixed_site().located_at(expr.span());
                let (runtime, leaf): (TokenStream, Ident) =
                    (self.runtime(span), Ident::new(if *is_adapted { "iterator" } else { "leaf" }, span));
                // A method call would only reborrow a `&mut`.
                let is_reborrowed: bool = *is_adapted
                    && matches!(expr, Expr::Path(path) if path.path.get_ident().is_some_and(|name: &Ident| self.names.is_exclusive(name)));
                let reborrow: Option<TokenStream> = is_reborrowed.then(|| quote!(&mut *));
                let checks = checks_overflow();
                quote_spanned!(span=> #runtime::#leaf(#reborrow #expr).source(&mut #runtime::keep(#checks)))
            }
            Source::Chunks(ExprMethodCall { receiver, method, args, .. }) => {
                let span: Span = Span::mixed_site().located_at(method.span());
                let size: TokenStream = if is_constant(&args[0]) {
                    quote!(|| #args)
                } else {
                    quote!(::core::convert::identity::<usize>(#args))
                };
                let (runtime, all): (TokenStream, TokenStream) =
                    (self.runtime(span), quote!(::core::primitive::usize::MAX));
                if method != "windows" {
                    return quote_spanned!(span=> #runtime::chunks(#receiver.#method(#all), #size));
                }
                quote_spanned!(span=> #runtime::windows(if false { #runtime::proof(#receiver.#method(1)) } else { ::core::option::Option::None }, #receiver.chunks(#all), #size))
            }
            Source::Zip(left, right) => {
                let (left, right): (TokenStream, TokenStream) = (self.source(left), self.source(right));
                quote!(#left.zip(#right))
            }
            Source::Adapter { inner, name, argument } => {
                let inner: TokenStream = self.source(inner);
                quote!(#inner.#name(#argument))
            }
        }
    }
}

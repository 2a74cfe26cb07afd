//! What an expansion asks of a container whose type the macro cannot see.

use crate::emit::asked;
use crate::ir::{Id, Tree};
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// What `base[…] = …` writes to, mutably, whatever its type.
pub(super) fn indexed(base: &TokenStream, span: Span, options: &Options) -> TokenStream {
    let runtime = options.runtime(span);
    quote_spanned!(span=> ({ use #runtime::IndexedMut as _; #base.parallel_reduce_target() }))
}

/// Whether the container `base` is the user's, and its declaration does not show what kind it is.
pub(super) fn is_doubtful(tree: &Tree, base: Id) -> bool {
    let hints = tree.hints(base);
    let is_known = hints.nesting.depth > 0 || hints.is_sequence || hints.is_map;
    !is_known && tree.var(tree.base(base)).is_some_and(|var| !tree.vars[var].is_ours)
}

/// The question whether the elements of the container `base` are one slice.
pub(super) fn is_dense(base: &TokenStream, span: Span, options: &Options) -> TokenStream {
    let (runtime, indexed) = (options.runtime(Span::mixed_site()), indexed(base, span, options));
    quote!(#runtime::ask(&*#indexed.whole()).is_dense())
}

/// The constant condition that the answer to `question` is yes.
pub(super) fn holds(question: &TokenStream, options: &Options) -> TokenStream {
    let answer = asked(question, options);
    quote!(#answer.holds())
}

/// The condition that `base[index]` is sure not to panic.
pub(super) fn is_in_range(runtime: &TokenStream, base: &TokenStream, index: impl ToTokens) -> TokenStream {
    quote!(#runtime::ask(&#runtime::Subscript(&#base, &(#index))).passes())
}

/// `row`, as a slice if it is a `&mut` to a `Vec`.
pub(super) fn sliced(runtime: &TokenStream, row: &dyn ToTokens) -> TokenStream {
    hygienic!({
        #[allow(unused_imports)]
        use #runtime::Unsliced as _;
        #runtime::Row(#row).sliced()
    })
}

/// The statement that runs `code` in closures, whose parameters have these names and the values that follow each.
pub(super) fn distinct(
    parameters: &[(Ident, TokenStream)],
    code: TokenStream,
    span: Span,
    options: &Options,
) -> TokenStream {
    const ARITY: usize = 8;
    let runtime = options.runtime(Span::mixed_site());
    parameters.chunks(ARITY).fold(code, |code, chunk| {
        let (names, values): (Vec<_>, Vec<_>) = chunk.iter().cloned().unzip();
        let units = vec![quote_spanned!(span=> ()); ARITY - chunk.len()];
        quote_spanned!(span=> #runtime::distinct((#(#values,)* #(#units,)*), #[inline(always)] |#(#names,)* #(#units,)*| { #code });)
    })
}

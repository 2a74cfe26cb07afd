//! The question whether a loop's types let it leave the calling thread.

use crate::emit::Emitter;
use crate::emit::names::local;
use crate::ir::{Path, Tree};
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The runtime's `Answer` to `question`, of which rustc checks only the types.
pub fn asked(question: &TokenStream, options: &Options) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    hygienic!((if false { #runtime::never(); #question } else { #runtime::Answer }))
}

/// A tuple that is `Sync` if a closure which reads these outer `paths` of `tree` is.
pub(super) fn captured(tree: &Tree, paths: &[Path], options: &Options) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    let place = |path: &Path, len: usize| {
        let (var, fields) = (&tree.vars[path.var].ident, &path.fields[..len]);
        quote!(&#var #(.#fields)*)
    };
    let prefixes = paths.iter().flat_map(|path| (0..path.fields.len()).map(move |len| place(path, len)));
    let prefixes = prefixes.map(|prefix| hygienic!({ use #runtime::Direct as _; #runtime::prefix(#prefix).reduce_referent().reduce_captured() }));
    let places = paths.iter().map(|path| place(path, path.fields.len()));
    quote!((#(#places,)* #(#prefixes,)*))
}

impl Emitter<'_> {
    /// The call `run` on `builder`, which has threads if its types allow them.
    pub(super) fn shared(&self, builder: &TokenStream, run: &TokenStream) -> TokenStream {
        let (runtime, name, sharing) = (self.runtime(), local("builder"), &self.plan.sharing);
        if self.options.alone || self.is_inner() {
            return quote!(#builder.#run);
        }
        let method = Ident::new("on_threads", if self.is_silent() { self.span() } else { self.code.keyword });
        let (captured, keeps_order) = (captured(self.tree, &sharing.captured, self.options), sharing.keeps_order);
        let answer = match sharing.is_doubtful {
            true => quote!(#runtime::Answer::<false>),
            false => asked(&hygienic!(#runtime::Crossing(&#name, #captured).#method()), self.options),
        };
        let span = self.span();
        quote::quote_spanned!(span=> match #builder { #name => #answer.share(#name, #keeps_order).#run })
    }
}

//! The question whether a loop's types let it leave the calling thread.

use crate::emit::Emitter;
use crate::emit::names::{allowances, local, numbered};
use crate::ir::{Destination, Id, Path, Tree};
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The runtime's `Answer` to `question`, of which rustc checks only the types.
pub fn asked(question: &TokenStream, options: &Options) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    let answer = local("answer");
    hygienic! {
        ({
            #[allow(unreachable_code, unused_imports, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let #answer = if false { #runtime::never(); #question } else { #runtime::Answer };
            #answer
        })
    }
}

/// A statement that never runs, and from which rustc learns what `destination` says about the type of its variable.
pub fn foreseen(tree: &Tree, destination: &Destination, options: &Options) -> TokenStream {
    let (runtime, allowances) = (options.runtime(Span::mixed_site()), allowances());
    let used = destination.tokens(tree, &hygienic!(#runtime::any()));
    hygienic!(#allowances let () = if false { #runtime::never(); #used; };)
}

/// A tuple that is `Sync` if a closure which reads these outer `paths` of `tree` is.
pub(super) fn captured(tree: &Tree, paths: &[Path], options: &Options) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    let place = |path: &Path, len: usize| {
        let (var, fields) = (&tree.vars[path.var].ident, &path.fields[..len]);
        hygienic!(#runtime::place(&raw const #var #(.#fields)*))
    };
    let prefixes = paths.iter().flat_map(|path| (0..path.fields.len()).map(move |len| place(path, len)));
    let prefixes =
        prefixes.map(|prefix| hygienic!({ use #runtime::Direct as _; #prefix.reduce_referent().reduce_captured() }));
    let places = paths.iter().map(|path| place(path, path.fields.len()));
    quote!((#(#places,)* #(#prefixes,)*))
}

/// The `field` as an argument, in code that compiles and never runs if it is a `&mut`.
pub(super) fn passed(field: &TokenStream, options: &Options) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    hygienic!(#runtime::argument(&#field).passed())
}

/// The condition that the field `id` of `tree` is a `&mut`, which then gives a warning.
pub(super) fn is_lent(tree: &Tree, id: Id, options: &Options) -> TokenStream {
    let (runtime, field) = (options.runtime(Span::mixed_site()), tree.tokens(id));
    let method = Ident::new("argument_that_is_lent", tree[id].extent.0);
    hygienic!(#runtime::argument(&#field).#method())
}

impl Emitter<'_> {
    /// The statements that ask of each doubtful receiver whether its method only reads it.
    ///
    /// Every `&mut` gets a method of that name. rustc finds it after one that takes a `&mut self`, and before one that takes a `&self`.
    /// Beside a trait's method with a `&mut self` it is ambiguous, and rustc's message then shows the name of our trait.
    pub(super) fn receivers(&self) -> TokenStream {
        let (tree, runtime) = (self.tree, self.runtime());
        let ask = |&receiver: &Id| {
            let call = tree[receiver].parent?;
            let (name, place) = (Ident::new_raw(&tree.callee(call)?.name, Span::mixed_site()), tree.tokens(receiver));
            let (units, arguments): (Vec<_>, Vec<_>) =
                tree[call].kids[1..].iter().map(|_| (quote!(_: ()), quote!(#runtime::any()))).unzip();
            let question = hygienic!({
                trait __MethodMayNotTakeMutSelf { fn #name(&mut self, #(#units),*) -> #runtime::Inherent { #runtime::Inherent } }
                impl<T: ?::core::marker::Sized> __MethodMayNotTakeMutSelf for T {}
                use #runtime::Direct as _;
                #runtime::ask(&#runtime::place(&raw const #place).reduce_referent().reduce_lent().#name(#(#arguments),*)).is_inherent()
            });
            let (answer, name) = (asked(&question, self.options), numbered("reads", receiver));
            Some(quote!(let #name = #answer;))
        };
        self.plan.sharing.receivers.iter().filter_map(ask).collect()
    }

    /// The call `run` on `builder`, which has threads if its types allow them.
    pub(super) fn shared(&self, builder: &TokenStream, run: &TokenStream) -> TokenStream {
        let (runtime, name, sharing) = (self.runtime(), local("builder"), &self.plan.sharing);
        if self.options.alone || self.is_inner() {
            return quote!(#builder.#run);
        }
        let method = Ident::new("on_threads", self.code.keyword);
        let (captured, keeps_order) = (captured(self.tree, &sharing.captured, self.options), sharing.keeps_order);
        let answer = match sharing.is_doubtful {
            true => quote!(#runtime::Answer::<false>),
            false => asked(&hygienic!(#runtime::Crossing(&#name, #captured).#method()), self.options),
        };
        let span = self.span();
        quote::quote_spanned!(span=> match #builder { #name => #answer.share(#name, #keeps_order).#run })
    }
}

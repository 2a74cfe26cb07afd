//! The question whether a loop's types let it leave the calling thread.

use crate::analysis::Captured;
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

/// The runtime's answer to whether threads may share `work`, whose closures have `captured` outer places of `tree`. Where they may
/// not, its `method` gives a warning.
pub(super) fn crosses(
    tree: &Tree,
    work: &TokenStream,
    captured: &Captured,
    method: &Ident,
    options: &Options,
) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    if captured.is_doubtful {
        return quote!(#runtime::Answer::<false>);
    }
    let place = |Path { var, fields }: &Path| {
        let var = &tree.vars[*var].ident;
        hygienic!(#runtime::place(&raw const #var #(.#fields)*))
    };
    let (places, prefixes) = (captured.places.iter().map(place), captured.prefixes.iter().map(place));
    let prefixes =
        prefixes.map(|prefix| hygienic!({ use #runtime::Direct as _; #prefix.reduce_referent().reduce_captured() }));
    let referents = captured.references.iter().map(|&var| &tree.vars[var].ident);
    let referents = referents.map(|var| hygienic!(#runtime::place(&raw const *#var)));
    let all = quote!((#(#places,)* #(#prefixes,)* #(#referents,)*));
    asked(&hygienic!(#runtime::Crossing(&#work, #all).#method()), options)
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
        let (name, sharing) = (local("builder"), &self.plan.sharing);
        if self.options.alone || self.is_inner() {
            return quote!(#builder.#run);
        }
        let method = Ident::new("on_threads", self.code.keyword);
        let answer = crosses(self.tree, &quote!(#name), &sharing.captured, &method, self.options);
        let keeps_order = sharing.keeps_order;
        let span = self.span();
        quote::quote_spanned!(span=> match #builder { #name => #answer.share(#name, #keeps_order).#run })
    }
}

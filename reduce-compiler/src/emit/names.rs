//! The names that an expansion brings in, and the lists that hold its state.

use crate::syntax::{hygienic, own};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// A variable of the expansion.
pub fn local(name: &str) -> Ident {
    own(name, Span::mixed_site())
}

pub fn numbered(name: &str, number: usize) -> Ident {
    numbered_at(name, number, Span::mixed_site())
}

/// As [`numbered`], where a message about the variable should point at `span`.
pub fn numbered_at(name: &str, number: usize, span: Span) -> Ident {
    own(&format!("{name}{number}"), span)
}

/// The name of a function, a method or a type of the runtime.
pub fn item(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// A reference to what the runtime remembers of one loop.
pub fn sites(runtime: impl ToTokens) -> TokenStream {
    hygienic!({ static SITES: #runtime::Sites = #runtime::Sites::new(); &SITES })
}

/// The runtime's name for a variant that it has too.
pub fn variant(value: impl std::fmt::Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}

/// The label of the loop in which the user's own and the executor take turns.
pub fn whole_label(is_inner: bool) -> syn::Lifetime {
    syn::Lifetime { apostrophe: Span::mixed_site(), ident: local(if is_inner { "inner" } else { "outer" }) }
}

/// The attributes of a statement that has copies or parts of the user's code, which is linted where it is whole.
pub fn allowances() -> TokenStream {
    hygienic! {
        #[allow(dead_code, unreachable_code, unreachable_patterns, unused_assignments, unused_braces, unused_imports)]
        #[allow(arithmetic_overflow, for_loops_over_fallibles, unconditional_panic)]
        #[allow(path_statements, redundant_semicolons, unused_labels, unused_mut, unused_parens, unused_variables)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The attribute that hides the runtime's warnings about types, if it `is_wanted`.
pub fn silence(is_wanted: bool) -> Option<TokenStream> {
    is_wanted.then(|| hygienic!(#[allow(deprecated)]))
}

/// `.method(arguments)`
pub fn call(span: Span, method: &str, arguments: impl ToTokens) -> TokenStream {
    let method = Ident::new(method, span);
    quote_spanned!(span=> .#method(#arguments))
}

/// A balanced tree of pairs, which the runtime's traits take apart. One element stands alone, and none is `()`.
pub fn list(elements: &[TokenStream]) -> TokenStream {
    if elements.len() < 2 {
        return elements.first().cloned().unwrap_or(quote!(()));
    }
    let (left, right) = elements.split_at(elements.len() / 2);
    let [left, right] = [left, right].map(list);
    quote!((#left, #right))
}

/// Element `position` of `whole`, which is a [`list`] of `len`.
pub fn element(whole: TokenStream, position: usize, len: usize, span: Span) -> TokenStream {
    let (side, half) = (syn::Index { index: u32::from(position >= len / 2), span }, len / 2);
    match len {
        0 | 1 => whole,
        _ if position < half => element(quote_spanned!(span=> #whole.#side), position, half, span),
        _ => element(quote_spanned!(span=> #whole.#side), position - half, len - half, span),
    }
}

/// As [`element`], of the list that the variable `name` points to.
pub fn borrowed_element(name: &str, position: usize, len: usize, span: Span) -> TokenStream {
    let name = own(name, span);
    element(if len < 2 { quote_spanned!(span=> (*#name)) } else { quote!(#name) }, position, len, span)
}

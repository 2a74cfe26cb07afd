//! The names that an expansion brings in. They are hygienic, so they neither capture nor shadow a user's.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn numbered(name: &str, number: usize) -> Ident {
    local(&format!("{name}{number}"))
}

/// `(a, (b, ()))`, which the runtime's traits take apart a pair at a time.
pub fn list(elements: Vec<TokenStream>) -> TokenStream {
    elements.into_iter().rfold(quote!(()), |rest: TokenStream, element: TokenStream| quote!((#element, #rest)))
}

/// Element `position` of the list in the variable `name`.
pub fn element(name: &str, position: usize) -> TokenStream {
    element_at(name, position, Span::mixed_site())
}

pub fn element_at(name: &str, position: usize, span: Span) -> TokenStream {
    let (name, fields): (Ident, _) =
        (Ident::new(name, span), std::iter::repeat_n(1, position).chain([0]).map(|index: u32| Index { index, span }));
    quote_spanned!(span=> #name #(.#fields)*)
}

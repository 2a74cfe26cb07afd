//! The names that an expansion brings in, and the lists that hold its state.

use crate::syntax::own;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// A list holds this many elements directly, and the rest in sublists of this length. rustc gives up on a type that is
/// nested 128 deep.
const GROUP: usize = 8;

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

/// The runtime's name for a variant that it has too.
pub fn variant(value: impl std::fmt::Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}

/// The label of the loop in which the user's own and the executor take turns.
pub fn whole_label(is_inner: bool) -> syn::Lifetime {
    syn::Lifetime { apostrophe: Span::mixed_site(), ident: local(if is_inner { "inner" } else { "outer" }) }
}

/// `.method(arguments)`
pub fn call(span: Span, method: &str, arguments: impl ToTokens) -> TokenStream {
    let method = Ident::new(method, span);
    quote_spanned!(span=> .#method(#arguments))
}

/// `(a, (b, END))`, which the runtime's traits take apart a pair at a time.
pub fn chained(elements: &[TokenStream], end: &TokenStream) -> TokenStream {
    elements.iter().rfold(end.clone(), |rest, element| quote!((#element, #rest)))
}

/// As [`chained`], in groups that keep the type shallow.
pub fn list_ending(elements: &[TokenStream], end: &TokenStream) -> TokenStream {
    let (direct, rest) = elements.split_at(elements.len().min(GROUP));
    let groups = rest.chunks(GROUP).map(|group| chained(group, end));
    chained(&Vec::from_iter(direct.iter().cloned().chain(groups)), end)
}

pub fn list(elements: &[TokenStream]) -> TokenStream {
    list_ending(elements, &quote!(()))
}

/// Element `position` of the [`list`] in the variable `name`.
pub fn element(name: &str, position: usize) -> TokenStream {
    element_at(name, position, Span::mixed_site())
}

pub fn element_at(name: &str, position: usize, span: Span) -> TokenStream {
    let slots =
        position.checked_sub(GROUP).map_or_else(|| vec![position], |later| vec![GROUP + later / GROUP, later % GROUP]);
    let fields = slots.into_iter().flat_map(|slot| std::iter::repeat_n(1, slot).chain([0]));
    let (name, fields) = (own(name, span), fields.map(|index| syn::Index { index, span }));
    quote_spanned!(span=> #name #(.#fields)*)
}

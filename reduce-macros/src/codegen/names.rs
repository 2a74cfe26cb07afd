//! The names that an expansion brings in, and the lists that hold its state.

use crate::syntax::fresh::own;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

/// A list holds this many elements directly, and the rest in sublists of this length. rustc gives up on a type that is
/// nested 128 deep.
const GROUP: usize = 8;

/// A variable of the expansion.
pub fn local(name: &str) -> Ident {
    own(name, Span::mixed_site())
}

pub fn numbered(name: &str, number: usize) -> Ident {
    local(&format!("{name}{number}"))
}

/// As [`numbered`], where a message about the variable should point at `span`.
pub fn numbered_at(name: &str, number: usize, span: Span) -> Ident {
    own(&format!("{name}{number}"), span)
}

/// The name of a function, a method or a type of the runtime.
pub fn item(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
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
    let slots = match position.checked_sub(GROUP) {
        Some(later) => vec![GROUP + later / GROUP, later % GROUP],
        None => vec![position],
    };
    let fields = slots.into_iter().flat_map(|slot| std::iter::repeat_n(1, slot).chain([0]));
    let (name, fields) = (own(name, span), fields.map(|index| Index { index, span }));
    quote_spanned!(span=> #name #(.#fields)*)
}

//! Variables that the macro brings into a loop before it is analysed.

use proc_macro2::{Ident, Span};
use std::cell::RefCell;

thread_local! {
    /// What messages call each one. A variable's number is its position.
    static SHOWN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Starts every name that the macro binds. Hygiene keeps a binding apart from the user's variables, but not from the
/// user's constants, which a pattern of the same name would match.
const PREFIX: &str = "__reduce_";

/// The variable `name` of the expansion, which messages locate at `span`.
pub fn own(name: &str, span: Span) -> Ident {
    Ident::new(&format!("{PREFIX}{name}"), Span::mixed_site().located_at(span))
}

/// Makes an expansion independent of those before it.
pub fn reset() {
    SHOWN.take();
}

/// A hygienic name at `span`, which messages show as `shown`.
pub fn fresh(shown: &str, span: Span) -> Ident {
    SHOWN.with_borrow_mut(|all: &mut Vec<String>| {
        all.push(shown.to_owned());
        own(&(all.len() - 1).to_string(), span)
    })
}

/// Whether this macro made `ident`.
pub fn is_ours(ident: &Ident) -> bool {
    ident.to_string().starts_with(PREFIX)
}

pub fn shown(ident: &Ident) -> String {
    let name: String = ident.to_string();
    let number: Option<usize> = name.strip_prefix(PREFIX).and_then(|n: &str| n.parse().ok());
    SHOWN.with_borrow(|all: &Vec<String>| number.and_then(|number: usize| all.get(number).cloned())).unwrap_or(name)
}

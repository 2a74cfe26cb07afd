//! Variables that the macro brings into a loop before it is analysed.

use proc_macro2::{Ident, Span};
use std::cell::RefCell;

thread_local! {
    /// What messages call each one. A variable's number is its position.
    static SHOWN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

const PREFIX: &str = "fresh_";

/// Makes an expansion independent of those before it.
pub fn reset() {
    SHOWN.take();
}

/// A hygienic name at `span`, which messages show as `shown`.
pub fn fresh(shown: &str, span: Span) -> Ident {
    SHOWN.with_borrow_mut(|all: &mut Vec<String>| {
        all.push(shown.to_owned());
        Ident::new(&format!("{PREFIX}{}", all.len() - 1), Span::mixed_site().located_at(span))
    })
}

/// A stable compiler shows hygiene only in a span's debug form, `#CONTEXT bytes(…)`.
pub fn context(span: Span) -> String {
    format!("{span:?}").split("bytes").next().unwrap_or_default().to_owned()
}

/// Whether this macro made `ident`.
pub fn is_ours(ident: &Ident) -> bool {
    context(ident.span()) == context(Span::mixed_site())
}

pub fn shown(ident: &Ident) -> String {
    let name: String = ident.to_string();
    let number: Option<usize> = name.strip_prefix(PREFIX).filter(|_| is_ours(ident)).and_then(|n: &str| n.parse().ok());
    SHOWN.with_borrow(|all: &Vec<String>| number.and_then(|number: usize| all.get(number).cloned())).unwrap_or(name)
}

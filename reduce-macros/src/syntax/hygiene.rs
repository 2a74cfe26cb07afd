//! Variables that have one name, and that `macro_rules!` keeps apart.
//!
//! Stable Rust does not show a token's hygiene, but it does show where the token is written. A name that a macro pastes
//! into a function is written outside the function's braces, and the analysis takes it to differ from the same name
//! inside them. The expansion has rustc confirm that guess, and runs the loop as written if it is wrong.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use std::ops::Range;

/// The source text of a function's body.
#[derive(Default)]
pub struct Text {
    file: String,
    /// By line and column.
    extent: Range<(usize, usize)>,
}

fn start(span: proc_macro::Span) -> (usize, usize) {
    (span.line(), span.column())
}

/// The line and column at which `span` starts.
pub fn position(span: Span) -> (usize, usize) {
    start(span.unwrap())
}

impl Text {
    pub fn of(body: &syn::Block) -> Self {
        let span = body.brace_token.span.join().unwrap();
        Self { file: span.file(), extent: start(span)..start(span.end()) }
    }

    /// Whether `ident` is written somewhere else.
    pub fn lacks(&self, ident: &Ident) -> bool {
        let span = ident.span().unwrap();
        !self.extent.is_empty() && (!self.extent.contains(&start(span)) || span.file() != self.file)
    }
}

/// The identifiers in `tokens`, at any depth.
pub fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let inside = |tree| match tree {
        TokenTree::Ident(ident) => vec![ident],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}

/// A constant expression that tells whether two uses of one name have the same hygiene. Only then does the second
/// binding shadow the first.
pub fn are_alike(first: &Ident, second: &Ident) -> TokenStream {
    quote!(({ let #first = false; let #second = true; #first }))
}

//! A node's own tokens, with holes where its children go.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use syn::Expr;

const PREFIX: &str = "__parallel_reduce_hole_";

pub fn hole(index: usize) -> Ident {
    Ident::new(&format!("{PREFIX}{index}"), Span::call_site())
}

pub fn hole_expr(index: usize) -> Expr {
    Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: hole(index).into() })
}

/// The index of `ident`, if it is a hole.
pub fn index_of(ident: &Ident) -> Option<usize> {
    ident.to_string().strip_prefix(PREFIX)?.parse().ok()
}

/// Fills each hole with what `child` gives for its index.
pub fn fill(template: &TokenStream, child: &mut dyn FnMut(usize) -> TokenStream) -> TokenStream {
    let mut filled: TokenStream = TokenStream::new();
    for tree in template.clone() {
        match tree {
            TokenTree::Group(group) => {
                let mut inner: Group = Group::new(group.delimiter(), fill(&group.stream(), child));
                inner.set_span(group.span());
                filled.extend([TokenTree::Group(inner)]);
            }
            TokenTree::Ident(ident) => match index_of(&ident) {
                Some(index) => filled.extend(child(index)),
                None => filled.extend([TokenTree::Ident(ident)]),
            },
            other => filled.extend([other]),
        }
    }
    filled
}

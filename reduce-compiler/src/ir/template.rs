//! A node's own tokens, with holes where its children and its patterns go.

use crate::syntax::identifiers;
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};

const HOLE: &str = "__hole_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hole {
    Kid(usize),
    Pattern(usize),
}

#[derive(Clone)]
enum Piece {
    Token(TokenTree),
    Group(Delimiter, Span, Template),
    Hole(Hole),
    /// A variable that is named with no expression, as in `Point { x }` or `"{x}"`. The `long` form is printed only if
    /// the child is no longer that name.
    Implied {
        name: Ident,
        kid: usize,
        short: TokenStream,
        long: TokenStream,
    },
}

#[derive(Clone, Default)]
pub struct Template(Vec<Piece>);

fn marker(letter: char, index: usize) -> Ident {
    Ident::new(&format!("{HOLE}{letter}{index}"), Span::call_site())
}

/// The hole for the child with this index.
pub fn hole(index: usize) -> Ident {
    marker('k', index)
}

pub fn pattern_hole(index: usize) -> Ident {
    marker('p', index)
}

/// The hole after `name:` in a struct literal that has only `name`.
pub fn shorthand_hole(index: usize) -> Ident {
    marker('s', index)
}

/// The hole after `, name =` in a macro whose format string captures `name`.
pub fn capture_hole(index: usize) -> Ident {
    marker('c', index)
}

impl Template {
    pub fn of(tokens: TokenStream) -> Self {
        let mut pieces = Vec::new();
        for tree in tokens {
            let piece = match &tree {
                TokenTree::Group(group) => Piece::Group(group.delimiter(), group.span(), Self::of(group.stream())),
                TokenTree::Ident(ident) if ident.to_string().starts_with(HOLE) => {
                    let rest = ident.to_string().split_off(HOLE.len());
                    match (rest.split_at(1).0, rest[1..].parse()) {
                        ("k", Ok(kid)) => Piece::Hole(Hole::Kid(kid)),
                        ("p", Ok(pattern)) => Piece::Hole(Hole::Pattern(pattern)),
                        (letter, Ok(kid)) => Self::implied(&mut pieces, kid, letter == "s"),
                        _ => Piece::Token(tree),
                    }
                }
                _ => Piece::Token(tree),
            };
            pieces.push(piece);
        }
        Self(pieces)
    }

    fn implied(pieces: &mut Vec<Piece>, kid: usize, is_field: bool) -> Piece {
        let long =
            Self(pieces.split_off(pieces.len() - if is_field { 2 } else { 3 })).fill(&mut |_| TokenStream::new());
        let name = identifiers(long.clone()).remove(0);
        Piece::Implied { short: if is_field { quote::quote!(#name) } else { TokenStream::new() }, name, kid, long }
    }

    pub fn parenthesized(&self, span: Span) -> Self {
        Self(vec![Piece::Group(Delimiter::Parenthesis, span, self.clone())])
    }

    /// Fills each hole with what `part` gives for it.
    pub fn fill(&self, part: &mut dyn FnMut(Hole) -> TokenStream) -> TokenStream {
        let mut filled = TokenStream::new();
        for piece in &self.0 {
            match piece {
                Piece::Token(tree) => filled.extend([tree.clone()]),
                Piece::Group(delimiter, span, inner) => filled.extend([group(*delimiter, *span, inner.fill(part))]),
                Piece::Hole(hole) => filled.extend([part(*hole)]),
                Piece::Implied { name, kid, short, long } => {
                    let value = part(Hole::Kid(*kid));
                    let is_name = matches!(&Vec::from_iter(value.clone())[..], [TokenTree::Ident(it)] if it == name);
                    filled.extend(if is_name { vec![short.clone()] } else { vec![long.clone(), value] });
                }
            }
        }
        filled
    }

    /// The span of the first token and that of the last, or the hole that stands there.
    pub fn ends(&self) -> Option<[Result<Span, Hole>; 2]> {
        let end = |piece: &Piece| match piece {
            Piece::Token(tree) => Ok(tree.span()),
            Piece::Group(_, span, _) => Ok(*span),
            Piece::Hole(hole) => Err(*hole),
            Piece::Implied { name, .. } => Ok(name.span()),
        };
        Some([end(self.0.first()?), end(self.0.last()?)])
    }
}

pub fn group(delimiter: Delimiter, span: Span, tokens: TokenStream) -> TokenTree {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group.into()
}

//! The limits on a function, which are tested before it is parsed. Parsing and analysis recurse, and rustc gives
//! a macro no more stack than its own.

use super::errors;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

const MOST_TOKENS: usize = 200_000;

/// Each operator in a row, each `else` and each bracket makes the syntax tree one deeper.
pub const DEEPEST: usize = 256;

pub fn check(function: &TokenStream) -> syn::Result<()> {
    let (mut open, mut count) = (vec![(function.clone(), 0)], 0);
    while let Some((tokens, outer)) = open.pop() {
        let (mut depth, mut follows_block) = (outer, false);
        for tree in tokens {
            count += 1;
            depth = match &tree {
                TokenTree::Punct(punct) if [',', ';'].contains(&punct.as_char()) => outer,
                TokenTree::Ident(word) if word == "else" || word == "as" => depth + 1,
                TokenTree::Ident(_) | TokenTree::Literal(_) if follows_block => outer,
                TokenTree::Punct(punct) if follows_block && ['#', '\''].contains(&punct.as_char()) => outer,
                TokenTree::Punct(punct) if punct.spacing() == proc_macro2::Spacing::Alone && punct.as_char() != ':' => {
                    depth + 1
                }
                _ => depth,
            };
            follows_block = matches!(&tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
            if count > MOST_TOKENS {
                return Err(errors::function_too_large(&tree, &format!("has more than {MOST_TOKENS} tokens")));
            } else if depth > DEEPEST {
                let how = format!("nests brackets and operators more than {DEEPEST} deep");
                return Err(errors::function_too_large(&tree, &how));
            } else if let TokenTree::Group(group) = tree {
                open.push((group.stream(), depth + 1));
            }
        }
    }
    Ok(())
}

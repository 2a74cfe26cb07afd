//! The loops among the tokens of a macro, which have no syntax tree.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

/// The keyword of each, in the order of the text.
pub fn loops(tokens: TokenStream, found: &mut Vec<Span>) {
    let trees = Vec::from_iter(tokens);
    let is_word = |tree: &TokenTree, word: &str| matches!(tree, TokenTree::Ident(it) if it == word);
    let is_block = |tree: &TokenTree| matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    for (at, tree) in trees.iter().enumerate() {
        // `impl Trait for Type` has no `in`.
        let has_in = || trees[at..].iter().take_while(|it| !is_block(it)).any(|it| is_word(it, "in"));
        if let TokenTree::Group(group) = tree {
            loops(group.stream(), found);
        } else if is_word(tree, "for") && has_in() || is_word(tree, "while") || is_word(tree, "loop") {
            found.push(tree.span());
        }
    }
}

//! Errors in the attribute, or in the function as a whole.

use proc_macro2::{Ident, Span, TokenTree};
use quote::ToTokens;

pub fn unknown_name(kind: &str, name: &dyn ToTokens, known: &[&str]) -> syn::Error {
    let given = name.to_token_stream().to_string();
    let distance = |known: &&&str| strsim::damerau_levenshtein(known, &given);
    let hint = match known.iter().min_by_key(distance).filter(|nearest| distance(nearest) <= 2) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("expected one of `{}`", known.join("`, `")),
    };
    syn::Error::new_spanned(name, format!("unknown {kind} `{given}`: {hint}"))
}

pub fn no_loop(name: &Ident) -> syn::Error {
    let message = format!(
        "`{name}` has no loop to run in parallel\nnote: `#[parallel_reduce]` takes loops and iterator chains that are not marked `#[reduce(skip)]`\nhelp: put the attribute on the function that has the loop; if a call starts a chain, write `.into_iter()` after it"
    );
    syn::Error::new(name.span(), message)
}

pub fn not_a_function() -> syn::Error {
    syn::Error::new(
        Span::call_site(),
        "`#[parallel_reduce]` belongs on a function that has a body, on an `impl`, or on a module whose items are in braces",
    )
}

pub fn constant_function(keyword: &dyn ToTokens) -> syn::Error {
    let message = "`#[parallel_reduce]` does not apply to a `const fn`\nnote: it may run at compile time, where there are no threads\nhelp: remove `const`, or the attribute";
    syn::Error::new_spanned(keyword, message)
}

pub fn function_too_large(at: &TokenTree, how: &str) -> syn::Error {
    let message = format!(
        "this function {how}\nnote: that is the most that `#[parallel_reduce]` reads\nhelp: move the loop into a function of its own, or name parts of the expression with `let`"
    );
    syn::Error::new(at.span(), message)
}

pub fn misplaced(mark: &dyn ToTokens) -> syn::Error {
    let message = "`#[reduce]` belongs on a loop, or on a statement with an iterator chain; only `#[reduce(skip)]` goes on other statements";
    syn::Error::new_spanned(mark, message)
}

/// syn writes `::core::compile_error!` with the user's span, where the 2015 edition has no such path.
pub fn tokens(error: syn::Error) -> proc_macro2::TokenStream {
    let is_name = |tree: &TokenTree| matches!(tree, TokenTree::Ident(name) if name == "compile_error");
    error.into_compile_error().into_iter().skip_while(|tree| !is_name(tree)).collect()
}

//! Proofs that `mem::take`, `iter::zip` and their kin are the standard library's, as the compiler takes them to be.
//!
//! A user may have a module named `mem`. A glob import from it brings in no `Discriminant`, so that name keeps the meaning
//! that the block around it gives, and a bound of the runtime then fails with a message.

use crate::ir::{Id, Kind, Tree};
use crate::syntax::{Options, identifiers};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

/// The proof for the path `id`, if it needs one.
fn proof(tree: &Tree, root: Id, id: Id, options: &Options) -> Option<TokenStream> {
    let Kind::Constant(constant) = &tree[id].kind else { return None };
    let segments = Vec::from_iter(constant.path.path.segments.iter().map(|segment| &segment.ident));
    let [ref path @ .., name] = segments[..] else { return None };
    let (first, owner, span) = (*path.first()?, path.last()?.to_string(), tree.span(id));
    let declares =
        |item: Id| matches!(tree[item].kind, Kind::Item { .. }) && identifiers(tree.tokens(item)).contains(first);
    if first == "std" || first == "core" || tree.subtree(root).any(declares) {
        return None;
    }
    let (runtime, start) = (options.runtime(span), constant.path.path.leading_colon);
    let witness = match (owner.as_str(), name.to_string().as_str()) {
        ("mem", "replace" | "swap" | "take") => quote_spanned!(span=> Discriminant),
        ("iter", "zip") => quote_spanned!(span=> Empty),
        ("Add", "add") | ("Mul", "mul")
            if !tree[id].parent.and_then(|it| tree.callee(it)).is_some_and(|it| it.is_of(&owner)) =>
        {
            let byte = quote!(::core::primitive::u8);
            return Some(
                quote_spanned!(span=> #runtime::is_standard::<dyn #start #(#path)::* <#byte, Output = #byte>>();),
            );
        }
        _ => return None,
    };
    Some(quote_spanned! {span=>
        #[allow(unused_imports, clippy::wildcard_imports)]
        {
            use #runtime::UsersOwn as #witness;
            {
                use #start #(#path::)* *;
                #runtime::is_standard::<#witness<()>>();
            }
        }
    })
}

/// The statements that prove the paths in the loop `root`.
pub fn proofs(tree: &Tree, root: Id, options: &Options) -> TokenStream {
    tree.subtree(root).filter_map(|id| proof(tree, root, id, options)).collect()
}

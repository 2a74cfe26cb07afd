//! A [periodic](crate::analysis::Facts::periodic) remainder in a kernel.

use crate::emit::names::local;
use crate::ir::{Id, Tree};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

/// The remainder `id`, whose operands have these `values`. The user's operator runs wherever a subtraction will not do.
pub(super) fn remainder(tree: &Tree, id: Id, values: &dyn Fn(Id) -> TokenStream, runtime: &TokenStream) -> TokenStream {
    let ([dividend, divisor, rest], kids) = (["dividend", "divisor", "rest"].map(local), &tree[id].kids);
    let divided = tree.fill(id, &mut |kid| if kid == kids[0] { quote!(#dividend) } else { quote!(#divisor) });
    let operands = kids.iter().map(|&kid| values(kid));
    hygienic!((match (#(#operands),*) {
        (#dividend, #divisor) => match #runtime::near_remainder(&#dividend, &#divisor) {
            ::core::option::Option::None => #divided,
            ::core::option::Option::Some(#rest) => #rest,
        },
    }))
}

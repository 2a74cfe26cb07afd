//! The runtime's `Reach` of a subscript.

use crate::analysis::Reach;
use crate::ir::{Id, Tree, VarId};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

pub(super) struct Reacher<'r> {
    pub tree: &'r Tree,
    pub runtime: &'r TokenStream,
    /// The number of the loop's iterations, and the reach of each of its counters.
    pub iterations: TokenStream,
    pub counter: &'r dyn Fn(VarId) -> TokenStream,
}

impl Reacher<'_> {
    fn of(&self, integer: impl ToTokens) -> TokenStream {
        let runtime = self.runtime;
        quote!(#runtime::Reach::of(#integer))
    }

    fn between(&self, start: &TokenStream, end: &TokenStream, is_inclusive: bool) -> TokenStream {
        let (past, iterations) = (self.of(u8::from(!is_inclusive)), &self.iterations);
        quote!(#start.through(#end - #past, #iterations))
    }

    /// The reach of `value`, which is unknown if one of its `reads` would panic or if it is no integer.
    fn invariant(&self, value: Id, reads: &[Id]) -> TokenStream {
        let Self { tree, runtime, .. } = self;
        let in_range = |&read: &Id| {
            let [base, index] = [0, 1].map(|kid| tree.hoisted(tree[read].kids[kid]));
            quote!(#runtime::ask(&#runtime::Subscript(&#base, &(#index))).passes())
        };
        let (value, tests) = (tree.hoisted(value), reads.iter().map(in_range));
        let reach = quote!(#runtime::ask(&(#value)).reach());
        if reads.is_empty() { reach } else { quote!((if #(#tests)&&* { #reach } else { #runtime::Reach::UNKNOWN })) }
    }

    pub fn tokens(&self, reach: &Reach) -> TokenStream {
        match reach {
            Reach::Invariant(value, reads) => self.invariant(*value, reads),
            Reach::Remainder(dividend, divisor) => {
                let dividend = self.tokens(dividend);
                quote!(#dividend.remainder(#divisor))
            }
            Reach::Counter(var) => (self.counter)(*var),
            Reach::Sum(terms) => {
                let terms = terms.iter().map(|(coefficient, factors)| {
                    let (size, factors) =
                        (self.of(coefficient.unsigned_abs()), factors.iter().map(|it| self.tokens(it)));
                    if *coefficient < 0 { quote!(- #size #(* #factors)*) } else { quote!(+ #size #(* #factors)*) }
                });
                let zero = self.of(0u8);
                quote!((#zero #(#terms)*))
            }
            Reach::Between(start, end, is_inclusive) => {
                self.between(&self.tokens(start), &self.tokens(end), *is_inclusive)
            }
            Reach::Within(container) => {
                let container = self.tree.hoisted(*container);
                self.between(&self.of(0u8), &self.of(quote!((#container).iter().count())), false)
            }
        }
    }

    /// The values of all these `reaches`.
    pub fn union(&self, reaches: &[Reach]) -> TokenStream {
        reaches.iter().map(|reach| self.tokens(reach)).reduce(|all, reach| quote!(#all.or(#reach))).unwrap_or_default()
    }
}

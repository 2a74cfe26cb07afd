//! The runtime's `Reach` of some subscripts.

use crate::analysis::Reach;
use crate::emit::containers::is_in_range;
use crate::emit::names::numbered;
use crate::ir::{Id, Tree, VarId};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// Subscripts with more factors than this are summed by calls. Inlined, each would cost milliseconds of a build.
const MOST_INLINED: usize = 24;

pub(super) struct Reacher<'r> {
    pub tree: &'r Tree,
    pub runtime: &'r TokenStream,
    /// The number of the loop's iterations, and the reach of each of its counters.
    pub iterations: TokenStream,
    pub counter: &'r dyn Fn(VarId) -> TokenStream,
}

/// The values that have variables, each with its text.
struct Named {
    values: Vec<(String, TokenStream)>,
    is_inlined: bool,
}

impl Named {
    fn name(&mut self, value: TokenStream) -> TokenStream {
        let text = value.to_string();
        let number = self.values.iter().position(|(other, _)| *other == text).unwrap_or_else(|| {
            self.values.push((text, value));
            self.values.len() - 1
        });
        numbered("reach", number).into_token_stream()
    }
}

impl Reacher<'_> {
    fn of(&self, integer: impl ToTokens) -> TokenStream {
        let runtime = self.runtime;
        quote!(#runtime::Reach::of(#integer))
    }

    fn between(&self, start: &TokenStream, end: &TokenStream, is_inclusive: bool) -> TokenStream {
        let (past, iterations) = (self.of(isize::from(!is_inclusive)), &self.iterations);
        quote!(#start.through(#end - #past, #iterations))
    }

    /// The reach of `value`, which is unknown if one of the `tests` fails or if it is no integer.
    fn invariant(&self, value: Id, tests: &[TokenStream]) -> TokenStream {
        let (runtime, value) = (self.runtime, self.tree.hoisted(value));
        let reach = quote!(#runtime::ask(&{ #value }).reach());
        if tests.is_empty() { reach } else { quote!(if #(#tests)&&* { #reach } else { #runtime::Reach::UNKNOWN }) }
    }

    /// The condition that `index` is in the range of the container of `read`.
    fn may_read(&self, read: Id, index: impl ToTokens) -> TokenStream {
        is_in_range(self.runtime, &self.tree.hoisted(self.tree[read].kids[0]), index)
    }

    fn sum(&self, terms: &[(i128, Vec<Reach>)], named: &mut Named) -> TokenStream {
        let (runtime, is_inlined) = (self.runtime, named.is_inlined);
        let terms = Vec::from_iter(terms.iter().map(|(coefficient, factors)| {
            let number = (*coefficient != 1 || factors.is_empty()).then(|| named.name(self.of(coefficient)));
            let factors = number.into_iter().chain(factors.iter().map(|factor| self.named(factor, named)));
            if is_inlined {
                factors.reduce(|all, factor| quote!(#all * #factor)).unwrap_or_default()
            } else {
                quote!(&[#(#factors),*])
            }
        }));
        match terms[..] {
            [] => self.of(0isize),
            _ if is_inlined => quote!(#(#terms)+*),
            _ => quote!(#runtime::Reach::sum(&[#(#terms),*])),
        }
    }

    /// The variable that holds `reach`.
    fn named(&self, reach: &Reach, named: &mut Named) -> TokenStream {
        let value = match reach {
            Reach::Invariant(value, reads) => {
                let tests = reads.iter().map(|&read| self.may_read(read, self.tree.hoisted(self.tree[read].kids[1])));
                self.invariant(*value, &Vec::from_iter(tests))
            }
            Reach::Remainder(dividend, divisor) => {
                let dividend = self.named(dividend, named);
                quote!(#dividend.remainder(#divisor))
            }
            Reach::Read(value, read, index) => {
                let index = self.named(index, named);
                self.invariant(*value, &[self.may_read(*read, quote!(#index.index()))])
            }
            Reach::Unwrapped(whole, parts) => {
                let (whole, iterations) = (self.named(whole, named), &self.iterations);
                let parts = parts.iter().map(|part| self.named(part, named));
                quote!(#whole #(.unless_wraps(#parts, #iterations))*)
            }
            Reach::Untyped(value, most) => {
                let value = self.named(value, named);
                quote!(#value.within(#most))
            }
            Reach::Counter(var) => (self.counter)(*var),
            Reach::Sum(terms) => self.sum(terms, named),
            Reach::Between(start, end, is_inclusive) => {
                self.between(&self.named(start, named), &self.named(end, named), *is_inclusive)
            }
            Reach::Within(items) => {
                let items = self.tree.hoisted(*items);
                self.between(&self.of(0usize), &self.of(quote!((#items).count())), false)
            }
        };
        named.name(value)
    }

    /// The values of all these `reaches`.
    pub fn union(&self, reaches: &[Reach]) -> TokenStream {
        let is_inlined = reaches.iter().map(Reach::factors).sum::<usize>() <= MOST_INLINED;
        let mut named = Named { values: Vec::new(), is_inlined };
        let mut all = Vec::from_iter(reaches.iter().map(|reach| self.named(reach, &mut named)));
        all.sort_by_key(TokenStream::to_string);
        all.dedup_by_key(|name| name.to_string());
        let union = all.into_iter().reduce(|all, reach| quote!(#all.or(#reach)));
        let (names, values) =
            ((0..named.values.len()).map(|number| numbered("reach", number)), named.values.iter().map(|it| &it.1));
        quote!({ #(let #names = #values;)* #union })
    }
}

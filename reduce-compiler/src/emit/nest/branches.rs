//! The `if`s that a kernel has in another form. A closure `value` gives the tokens of their parts.

use super::Emitter;
use super::types::type_of;
use crate::analysis::nest::{Choice, Selection};
use crate::emit::names::{local, numbered};
use crate::ir::{Id, Op};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

impl Emitter<'_> {
    /// The runtime's `Rule` of `selection`.
    pub(super) fn rule(&self, Selection { op, .. }: &Selection) -> TokenStream {
        let (names, is_maximum, takes_ties) =
            (&self.names, matches!(op, Op::Gt | Op::Ge), matches!(op, Op::Ge | Op::Le));
        quote!(#names::Rule { is_maximum: #is_maximum, takes_ties: #takes_ties })
    }

    /// Offers a candidate to the band's leader.
    pub(super) fn selection(&self, number: usize, value: &dyn Fn(Id) -> TokenStream) -> TokenStream {
        let (nest, leader, [own, position]) = (self.nest, numbered("leader", number), ["key", "position"].map(local));
        let selection @ Selection { guard, candidate, key, payload, level, .. } = &nest.selections[number];
        let counters = Vec::from_iter(nest.chain(*level)).into_iter().rev().map(|level| {
            let (counter, sign) = (numbered("counter", level), nest.levels[level].is_reversed.then(|| quote!(!)));
            quote!(#sign #counter)
        });
        let (types, values): (Vec<_>, Vec<_>) = payload.iter().map(|&[place, it]| (type_of(place), value(it))).unzip();
        let (guard, typed, candidate, rule) =
            (guard.map_or(quote!(true), value), type_of(*key), value(*candidate), self.rule(selection));
        hygienic!(if #guard {
            let (#own, #position) = (#typed.of(#candidate), [#(#counters),*]);
            if #leader.yields(#rule, &#own, #position) { #leader.take(#own, #position, (#(#types.of(#values),)*)); }
        })
    }

    /// Computes both values and chooses one, if the types allow it.
    pub(super) fn choice(
        &self,
        Choice { branch, operands, sources }: &Choice,
        value: &dyn Fn(Id) -> TokenStream,
    ) -> TokenStream {
        let (names, [test, then, otherwise]) = (&self.names, [0, 1, 2].map(|kid| value(self.tree[*branch].kids[kid])));
        let sources = sources.iter().filter(|&&it| !self.nest.arrays[it].is_written).map(|&it| numbered("array", it));
        let (types, closures) =
            (operands.iter().map(|&it| type_of(it)), [then, otherwise].map(|it| quote!(#[inline(always)] || #it)));
        let call = hygienic!(#names::choose(#test, true #(&& #types.reduce_is_primitive())* #(&& #sources.is_tested())*, #(#closures),*));
        if self.tree.must_be_block(*branch) { quote!({ #call }) } else { call }
    }
}

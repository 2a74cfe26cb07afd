//! A staggered loop: the heads of some iterations one by one, their middles side by side, and their tails one by one.

use super::Emitter;
use super::kernel::Lanes;
use super::types::type_of_local;
use super::waves::{around_loop, exports};
use crate::emit::names::{local, numbered};
use crate::plan::tiling::Stagger;
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

impl Emitter<'_> {
    /// How far the counter of the inner loop falls from lane to lane, as an `isize`.
    pub(super) fn skew(&self, Stagger { skew, spread, body, .. }: &Stagger) -> TokenStream {
        let is_reversed = self.nest.levels[around_loop(body).1.level].is_reversed;
        let signed = |skew: usize| if is_reversed { -(skew as isize) } else { skew as isize };
        let (least, spread) = (signed(*skew), spread.map(|(larger, array)| (signed(larger), numbered("array", array))));
        spread.map_or(
            quote!((#least)),
            |(larger, array)| quote!((if #array.is_crowded(#least) { #larger } else { #least })),
        )
    }

    pub(super) fn stagger(
        &self,
        stagger @ Stagger { level, width, skew, chain, fused_lead, body, .. }: &Stagger,
    ) -> TokenStream {
        let (Self { nest, names, .. }, [left, cut, heads]) = (self, ["left", "cut", "heads"].map(local));
        let (before, inner, after) = around_loop(body);
        let [descends, is_reversed] = [*level, inner.level].map(|level| nest.levels[level].is_reversed);
        let (is_skewed, [skew, gains], chosen) = (*skew > 0, ["skew", "gains"].map(local), self.skew(stagger));
        let (alone, across) = (Lanes::default(), Lanes { lanes: Some((*level, *width)), descends, ..Lanes::default() });
        let (lanes, lane) = match fused_lead {
            Some(_) => (Lanes { groups: across.lanes, ..alone }, local("group")),
            None => (across, local("lane")),
        };
        let (index, lead) = (lanes.index(), fused_lead.unwrap_or(0) as isize);
        let (exports, ends) = (exports(before), [before, after].map(|steps| self.steps(steps, alone)));
        let (locals, copiers): (Vec<_>, Vec<_>) =
            exports.iter().map(|&local| (numbered("local", local), numbered("copier", local))).unzip();
        let [before, after] = if *level == 0 && self.is_wave() { self.resumed(ends, &exports) } else { ends };
        let is_slower = chain
            .map(type_of_local)
            .map_or(quote!(false), |typed| quote!(#typed.reduce_holding(#names::Span { low: 0, high: 0 }).is_some()));
        let [head, tail] = [quote!(#cut.heads[#lane]), quote!(#cut.tails[#lane])]
            .map(|range| self.passes_of(&[1], inner, &range, alone));
        let first = self.each_by("rolled", lanes, &quote!(#before #head (#(#locals,)*)));
        let gathered = copiers.iter().enumerate().map(|(position, copier)| {
            let position = syn::Index::from(position);
            self.each(lanes, &quote!(#copier.copy(&#heads #index.#position[0][0])))
        });
        let middle =
            self.passes(inner, &quote!(#cut.middle), Lanes { skew: is_skewed.then_some(inner.level), ..lanes });
        let last = self.each_by(
            "rolled",
            lanes,
            &hygienic!(#(let mut #locals = [[#copiers.copy(&#locals #index)]];)* #tail #after),
        );
        let (counter, range, ranges) =
            (numbered("counter", *level), self.range(*level), self.each(across, &self.range(inner.level)));
        let (whole, step) = (self.passes(inner, &self.range(inner.level), alone), if descends { -1isize } else { 1 });
        let width = *width as isize;
        if width == 1 {
            return hygienic! { {
                let mut #left = #range;
                while let ::core::option::Option::Some(#counter) = #left.next(#step) { #before #whole #after #left.skip(#step); }
            } };
        }
        hygienic! { {
            let (mut #left, #skew, #gains) = (#range, #chosen, #names::unless_slower(#is_slower).is_some());
            while let ::core::option::Option::Some(#counter) = #left.next(#step) {
                let #cut = if !#gains || #left.trips() < #width as ::core::primitive::usize { ::core::option::Option::None } else { #names::Stagger::of(#ranges, #skew, #lead, #is_reversed) };
                if let ::core::option::Option::Some(#cut) = #cut {
                    let #heads = #first;
                    #(let mut #locals = #gathered;)*
                    #middle
                    #last;
                    #left.skip(#step * #width);
                } else {
                    #before #whole #after
                    #left.skip(#step);
                }
            }
        } }
    }
}

//! A staggered loop: the heads of some iterations one by one, their middles side by side, and their tails one by one.

use super::Emitter;
use super::kernel::Lanes;
use crate::emit::names::{local, numbered};
use crate::plan::tiling::{Stagger, Step};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

impl Emitter<'_> {
    pub(super) fn stagger(&self, Stagger { level, width, skew, spread, body }: &Stagger) -> TokenStream {
        let (Self { nest, names, .. }, [left, cut, heads, lane]) = (self, ["left", "cut", "heads", "lane"].map(local));
        let position =
            body.iter().position(|step| matches!(step, Step::Loop(_))).expect("a staggered loop has an inner one");
        let (before, [Step::Loop(inner), after @ ..]) = body.split_at(position) else { unreachable!("that is a loop") };
        let [descends, is_reversed] = [*level, inner.level].map(|level| nest.levels[level].is_reversed);
        let (signed, is_skewed) = (|skew: usize| if is_reversed { -(skew as isize) } else { skew as isize }, *skew > 0);
        let (least, skew) = (signed(*skew), local("skew"));
        let chosen = spread.map(|(larger, array)| (signed(larger), numbered("array", array)));
        let chosen = chosen
            .map_or(quote!(#least), |(larger, array)| quote!(if #array.is_crowded(#least) { #larger } else { #least }));
        let (alone, lanes) = (Lanes::default(), Lanes { lanes: Some((*level, *width)), descends, ..Lanes::default() });
        let exports =
            before.iter().flat_map(|step| if let Step::Segment(segment) = step { &segment.exports[..] } else { &[] });
        let (locals, copiers): (Vec<_>, Vec<_>) =
            exports.map(|&local| (numbered("local", local), numbered("copier", local))).unzip();
        let (before, after) = (self.steps(before, alone), self.steps(after, alone));
        let [head, tail] =
            [quote!(#cut.heads[#lane]), quote!(#cut.tails[#lane])].map(|range| self.passes(inner, &range, alone));
        let first = self.each(lanes, &quote!(#before #head (#(#locals,)*)));
        let gathered = copiers.iter().enumerate().map(|(position, copier)| {
            let position = syn::Index::from(position);
            self.each(lanes, &quote!(#copier.copy(&#heads[0][#lane].#position[0][0])))
        });
        let middle =
            self.passes(inner, &quote!(#cut.middle), Lanes { skew: is_skewed.then_some(inner.level), ..lanes });
        let last =
            self.each(lanes, &hygienic!(#(let mut #locals = [[#copiers.copy(&#locals[0][#lane])]];)* #tail #after));
        let (counter, range, ranges) =
            (numbered("counter", *level), self.range(*level), self.each(lanes, &self.range(inner.level)));
        let (whole, step) = (self.steps(body, alone), if descends { -1isize } else { 1 });
        let width = *width as isize;
        hygienic! { {
            let (mut #left, #skew) = (#range, #chosen);
            while let ::core::option::Option::Some(#counter) = #left.next(#step) {
                let #cut = if #left.trips() < #width as ::core::primitive::usize { ::core::option::Option::None } else { #names::Stagger::of(#ranges, #skew, #is_reversed) };
                if let ::core::option::Option::Some(#cut) = #cut {
                    let #heads = #first;
                    #(let mut #locals = #gathered;)*
                    #middle
                    #last;
                    #left.skip(#step * #width);
                } else {
                    #whole
                    #left.skip(#step);
                }
            }
        } }
    }
}

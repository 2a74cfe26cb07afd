//! What runs before a nest: the measure of its work, and the tests of what syntax cannot prove.

use super::Emitter;
use super::types::{type_of, type_of_local};
use crate::analysis::nest::{LevelId, is_moved, subscripts};
use crate::analysis::{Affine, Atom};
use crate::emit::names::{item, local, numbered};
use crate::ir::{Id, Intrinsic};
use crate::plan::tiling::{Owner, Ownership};
use crate::syntax::hygienic;
use proc_macro2::{Span, TokenStream};
use quote::quote;

/// The label of the block that says whether the nest has run.
fn label() -> syn::Lifetime {
    syn::Lifetime { apostrophe: Span::mixed_site(), ident: local("measure") }
}

/// The value in the `Option` that a `test` gives. If it has none, the nest runs in its other way.
pub(super) fn passed(test: TokenStream) -> TokenStream {
    let (label, value, some) = (label(), local("value"), hygienic!(::core::option::Option::Some));
    hygienic!((match #test { #some(#value) => #value, _ => break #label #some(false) }))
}

impl Emitter<'_> {
    /// At least the iterations of `level`, in terms of the sizes alone.
    fn most_trips(&self, level: LevelId) -> TokenStream {
        let nest = self.nest;
        let [low, high] = &nest.levels[level].ends;
        let widest = |trips: Affine, outer: LevelId| {
            let (slope, Some(var)) = (nest.slope(&trips, outer).constant()?, nest.levels[outer].counter) else {
                return Some(trips);
            };
            let mut rest = trips;
            rest.terms.remove(&[Atom::Inner(var)][..]);
            rest.plus(slope, &nest.levels[outer].ends[usize::from(slope > 0)])
        };
        let trips = Affine::number(1).plus(1, high).and_then(|it| it.plus(-1, low));
        let most = trips.and_then(|trips| nest.chain(level).skip(1).try_fold(trips, widest));
        most.map_or(quote!(0isize), |most| self.number(&most))
    }

    /// The operations of the loop `level`.
    fn operations(&self, level: LevelId) -> TokenStream {
        let (names, trips, own) = (&self.names, numbered("trips", level), self.tiling.weights[level]);
        let inner = (0..self.nest.levels.len()).filter(|&inner| self.nest.levels[inner].parent == Some(level));
        let inner = inner.map(|inner| self.operations(inner));
        quote!(#names::operations(#trips, #own #(.wrapping_add(#inner))*))
    }

    /// Whether `tiled` has run the nest, or `None` if that is small. A size is evaluated once the loops around it are known to
    /// have iterations.
    pub(super) fn measured(&self, tiled: &TokenStream, is_raced: bool) -> TokenStream {
        let (nest, label) = (self.nest, label());
        let sizes_in = |level| {
            let those = nest.sizes.iter().enumerate().filter(move |(_, size)| size.level == level);
            those.map(|(number, size)| {
                let (name, typed, value) = (numbered("size", number), type_of(size.node), self.hoisted(size.node));
                hygienic!(let #name = #typed.reduce_size(#value);)
            })
        };
        let (small, mut statements) =
            (hygienic!(break #label ::core::option::Option::None), TokenStream::from_iter(sizes_in(None)));
        for level in 0..nest.levels.len() {
            let (name, trips) = (numbered("trips", level), self.most_trips(level));
            statements.extend(hygienic!(let #name = #trips; if #name <= 0 { #small }));
            statements.extend(sizes_in(Some(level)));
        }
        let (names, operations, count) = (&self.names, local("operations"), self.operations(0));
        let [lap, is_tiled] = ["lap", "is_tiled"].map(local);
        let race = is_raced.then(|| {
            hygienic! {
                let #is_tiled;
                (#is_tiled, #lap) = { static RACE: #names::Race = #names::Race::new(); &RACE }.start(#operations);
                if !#is_tiled { break #label ::core::option::Option::Some(false) }
            }
        });
        hygienic!(#label: {
            #statements
            let #operations = #count;
            if #names::is_small(#operations) { #small }
            #names::cold_path();
            #race
            #tiled
            ::core::option::Option::Some(true)
        })
    }

    /// The runtime's `Span` around all values of `forms`.
    pub(super) fn span<'f>(&self, forms: impl IntoIterator<Item = &'f Affine>) -> TokenStream {
        let (domain, forms) = (local("domain"), Affine::extremes(forms).map(|form| self.factors(form)));
        passed(hygienic!(#domain.span(&[#(#forms),*])))
    }

    /// The statements that test the sizes, and make the domain of the counters.
    pub(super) fn domain(&self) -> TokenStream {
        let (nest, names, [wide, domain]) = (self.nest, &self.names, ["wide", "domain"].map(local));
        let sizes = (0..nest.sizes.len()).map(|size| numbered("size", size));
        let ends = nest.levels.iter().map(|level| level.ends.each_ref().map(|end| self.factors(end)));
        let (ends, widened) =
            (ends.map(|[low, high]| quote!([#low, #high])), passed(quote!(#names::widened([#(#sizes),*]))));
        hygienic!(let #wide = #widened; let #domain = #names::Domain(&[#(#ends),*]);)
    }

    /// The statements that test the types, and make the source or the table of each array.
    pub(super) fn arrays(&self) -> TokenStream {
        [self.proofs()].into_iter().chain((0..self.nest.arrays.len()).map(|array| self.array(array))).collect()
    }

    /// The statement that makes the source or the table of `array`, whose elements must all be there.
    fn array(&self, number: usize) -> TokenStream {
        let (Self { tree, nest, names, .. }, array, name) =
            (self, &self.nest.arrays[number], numbered("array", number));
        let accesses = Vec::from_iter(nest.accesses.iter().filter(|access| nest.may_alias(access.array, number)));
        let spans = (0..accesses[0].axes.len()).map(|axis| self.span(accesses.iter().map(|access| &access.axes[axis])));
        let (spans, base, depth) = (quote!([#(#spans),*]), tree.tokens(array.base), array.depth);
        if !array.is_written {
            let number = nest.captures.iter().position(|it| it.contains(&array.base)).expect("a source is captured");
            let (capture, method) =
                (numbered("capture", number), item(if array.is_grid { "reduce_grid_source" } else { "reduce_source" }));
            let is_base = |&node: &Id| accesses.iter().any(|access| subscripts(tree, access.node).0 == node);
            let kept =
                nest.captures[number].iter().all(is_base).then(|| hygienic!(let #capture = #name.keeping(#capture);));
            let source = passed(hygienic!(#names::Container::<_, #depth>(#capture.get()).#method(#spans)));
            return hygienic!(let #name = #source; #kept);
        }
        let (owner, slope, offsets) = match self.ownership(number) {
            Some(Ownership { owner, slope, offset, reach, .. }) => {
                let owner = match owner {
                    Owner::Along(axis) => quote!(Along::<#axis>),
                    Owner::Lesser => quote!(Lesser),
                    Owner::Greater => quote!(Greater),
                };
                let (offset, reach) = (self.number(offset), reach.map(|distance| distance as isize));
                (owner, *slope as isize, quote!([#(#offset.wrapping_add(#reach)),*]))
            }
            None => (quote!(Whole), 0, quote!([0; 2])),
        };
        let (element, types) =
            (local("element"), Vec::from_iter(self.first_subscripts(number).into_iter().map(type_of)));
        let arguments = quote!(#names::#owner, #spans, #names::Ownership { slope: #slope, offsets: #offsets });
        let table = match &array.strides {
            Some(strides) => {
                let strides = strides.iter().map(|stride| self.wide_number(stride));
                quote!(reduce_flat_table(#arguments, [#(#strides),*]))
            }
            None if array.is_grid => quote!(reduce_grid_table(#arguments)),
            None => quote!(reduce_table(#arguments)),
        };
        let first = &types[0];
        let table = passed(
            hygienic!(#names::Target::<_, _, #depth>(#base.parallel_reduce_grid(#first.none()).0, #element).#table),
        );
        hygienic! {
            let #element = #names::Typed::NEW;
            if false { #element.of_place(&#base #([#types.any()])*); }
            let #name = &#table;
        }
    }

    /// The statements that prove what the kernel needs of each type, and that no bound or subscript wraps.
    fn proofs(&self) -> TokenStream {
        let (nest, names) = (self.nest, &self.names);
        let holding = |id, span| Some(type_of(id)).map(|typed| passed(hygienic!(#typed.reduce_holding(#span))));
        let counters = nest.levels.iter().filter_map(|level| {
            let span = self.span(&[Affine::counter(level.counter?)]);
            Some((numbered("integer", level.node), holding(level.node, span)?))
        });
        let lengths = nest.lengths.iter().filter_map(|&(id, _)| {
            Some((numbered("integer", id), holding(id, quote!(#names::Span { low: 0, high: 0 }))?))
        });
        let copiers = self.tiling.laned.keys().map(|&local| {
            (
                numbered("copier", local),
                Some(type_of_local(local)).map(|it| passed(quote!(#it.reduce_copier()))).unwrap_or_default(),
            )
        });
        let captures = nest.captures.iter().enumerate().map(|(number, nodes)| {
            let place = self.tree.tokens(nodes[0]);
            let method = item(if nodes.iter().all(|&node| is_moved(self.tree, node)) {
                "reduce_copied"
            } else {
                "reduce_shared"
            });
            let name = numbered("capture", number);
            let capture = passed(hygienic!(#name.#method()));
            hygienic!(let #name = #names::Capture(&#place); let #name = #capture;)
        });
        let checks = nest.checked.iter().filter_map(|(id, form)| holding(*id, self.span([form])));
        let proofs = counters.chain(lengths).chain(copiers).map(|(name, proof)| hygienic!(let #name = #proof;));
        let naturals = nest.naturals.iter().map(|form| self.span([form])).map(|span| passed(quote!(#span.indices())));
        let imports = nest
            .imports
            .iter()
            .map(|&(id, name)| (type_of(id), name))
            .map(|(typed, name)| passed(quote!(#typed.named(#name))));
        let is_sum = |&local: &usize| {
            self.tree[nest.locals[local].declaration]
                .kids
                .iter()
                .any(|&it| self.tree.intrinsic(it) == Some(Intrinsic::NoTerms))
        };
        let sums = (0..nest.locals.len())
            .filter(is_sum)
            .map(type_of_local)
            .map(|typed| passed(quote!(#typed.reduce_number())));
        quote!(#(#sums;)* #(#imports;)* #(#naturals;)* #(#checks;)* #(#proofs)* #(#captures)*)
    }
}

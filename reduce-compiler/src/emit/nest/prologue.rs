//! What runs before a nest: the measure of its work, and the tests of what syntax cannot prove.

use super::Emitter;
use super::kernel::Lanes;
use super::types::{type_of, type_of_local};
use crate::analysis::nest::{Extreme, LevelId, is_moved, subscripts};
use crate::analysis::{Affine, Atom};
use crate::emit::names::{item, local, numbered};
use crate::ir::Id;
use crate::plan::tiling::{Owner, Ownership};
use crate::syntax::hygienic;
use proc_macro2::{Span, TokenStream};
use quote::quote;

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
    pub(super) fn measured(&self, tiled: &TokenStream) -> TokenStream {
        let (nest, label) = (self.nest, syn::Lifetime { apostrophe: Span::mixed_site(), ident: local("measure") });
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
        let race = self.tiling.is_raced().then(|| {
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
            #race
            ::core::option::Option::Some(#names::attempt(#[inline(always)] || { #tiled }))
        })
    }

    /// The runtime's `Span` around all values of `forms`.
    fn span<'f>(&self, forms: impl IntoIterator<Item = &'f Affine>) -> TokenStream {
        let (domain, forms) = (local("domain"), forms.into_iter().map(|form| self.factors(form)));
        hygienic!(#domain.span(&[#(#forms),*])?)
    }

    /// The statement that makes the source or the table of `array`, whose elements must all be there.
    fn array(&self, number: usize) -> TokenStream {
        let (Self { tree, nest, names, .. }, array, name) =
            (self, &self.nest.arrays[number], numbered("array", number));
        let accesses = Vec::from_iter(nest.accesses.iter().filter(|access| access.array == number));
        let spans = (0..accesses[0].axes.len()).map(|axis| self.span(accesses.iter().map(|access| &access.axes[axis])));
        let (spans, base, depth) = (quote!([#(#spans),*]), tree.tokens(array.base), array.depth);
        if !array.is_written {
            let number = nest.captures.iter().position(|it| it.contains(&array.base)).expect("a source is captured");
            let (capture, method) =
                (numbered("capture", number), item(if array.is_grid { "reduce_grid_source" } else { "reduce_source" }));
            let is_base = |&node: &Id| accesses.iter().any(|access| subscripts(tree, access.node).0 == node);
            let kept =
                nest.captures[number].iter().all(is_base).then(|| hygienic!(let #capture = #name.keeping(#capture);));
            return hygienic!(let #name = #names::Container::<_, #depth>(#capture.get()).#method(#spans)?; #kept);
        }
        let (owner, slope, offset) = match self.tiling.ownership.as_ref().and_then(|all| all[number].as_ref()) {
            Some(Ownership { owner: Owner::Along(axis), slope, offset, .. }) => {
                (quote!(Along::<#axis>), *slope as isize, self.number(offset))
            }
            Some(Ownership { owner, slope, offset, .. }) => (
                if *owner == Owner::Lesser { quote!(Lesser) } else { quote!(Greater) },
                *slope as isize,
                self.number(offset),
            ),
            None => (quote!(Whole), 0, quote!(0)),
        };
        let (element, types) =
            (local("element"), Vec::from_iter(self.first_subscripts(number).into_iter().map(type_of)));
        let arguments = quote!(#names::#owner, #spans, #names::Ownership { slope: #slope, offset: #offset });
        let table = match &array.strides {
            Some(strides) => {
                let strides = strides.iter().map(|stride| self.wide_number(stride));
                quote!(reduce_flat_table(#arguments, [#(#strides),*]))
            }
            None if array.is_grid => quote!(reduce_grid_table(#arguments)),
            None => quote!(reduce_table(#arguments)),
        };
        let first = &types[0];
        hygienic! {
            let #element = #names::Typed::NEW;
            if false { #element.of_place(&#base #([#types.any()])*); }
            let #name = &#names::Target::<_, _, #depth>(#base.parallel_reduce_grid(#first.none()), #element).#table?;
        }
    }

    /// The statements that prove what the kernel needs of each type, and that no bound or subscript wraps.
    fn proofs(&self) -> TokenStream {
        let (nest, names) = (self.nest, &self.names);
        let holding = |id, span| Some(type_of(id)).map(|typed| hygienic!(#typed.reduce_holding(#span)?));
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
                Some(type_of_local(local)).map(|it| quote!(#it.reduce_copier()?)).unwrap_or_default(),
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
            hygienic!(let #name = #names::Capture(&#place); let #name = #name.#method()?;)
        });
        let checks = nest.checked.iter().filter_map(|(id, form)| holding(*id, self.span([form])));
        let proofs = counters.chain(lengths).chain(copiers).map(|(name, proof)| hygienic!(let #name = #proof;));
        let integers = self.tiling.unless_integers.iter().map(|&local| type_of_local(local));
        let integers = integers.map(|typed| hygienic!(#names::unless_slower(#typed.reduce_holding(#names::Span { low: 0, high: 0 }).is_some())?;));
        quote!(#(#integers)* #(#checks;)* #(#proofs)* #(#captures)*)
    }

    /// The statements by which a band takes its elements of `array`, or a copy of it.
    fn claim(&self, array: usize) -> TokenStream {
        let (name, [band, copy]) = (numbered("array", array), ["band", "copy"].map(local));
        if !self.nest.arrays[array].is_buffer {
            return hygienic!(let #name = #name.claim(#band););
        }
        let end = item(if self.nest.levels[0].is_reversed { "low" } else { "high" });
        hygienic! {
            let #copy = #name.private_unless(#band.counters.#end == #band.all.#end);
            let #name = #copy.as_ref().unwrap_or(#name).claim(#band);
        }
    }

    /// The statements that run the nest and give `Some`, if all tests pass.
    pub(super) fn tiled(&self) -> TokenStream {
        let Self { tree, nest, tiling, names, runtime } = self;
        let [wide, domain, counters, band, outline, operations] =
            ["wide", "domain", "counters", "band", "outline", "operations"].map(local);
        let each = (0..nest.sizes.len()).map(|size| numbered("size", size));
        let ends = nest
            .levels
            .iter()
            .map(|level| level.ends.each_ref().map(|end| self.factors(end)))
            .map(|[low, high]| quote!([#low, #high]));
        let shortest = tiling
            .shortest
            .iter()
            .map(|&(level, least)| (numbered("trips", level), least as isize))
            .map(|(most, least)| quote!((#most, #least)));
        let keyword = tree.keyword(nest.levels[0].node);
        let (place, (granule, height)) = (format!("{}:{}", keyword.file(), keyword.start().line), tiling.band());
        let (is_shared, has_lanes, proofs, all) =
            (tiling.ownership.is_some(), tiling.has_lanes(), self.proofs(), self.span(&nest.levels[0].ends));
        let arrays = (0..nest.arrays.len()).map(|array| self.array(array));
        let claims =
            (0..nest.arrays.len()).filter(|&array| nest.arrays[array].is_written).map(|array| self.claim(array));
        let parts = self.parts(0, &quote!(#counters));
        let (variables, are_maxima): (Vec<_>, Vec<bool>) =
            nest.extremes.iter().map(|Extreme { uses, is_maximum }| (tree.tokens(uses[0]), *is_maximum)).unzip();
        let [totals, lanes] =
            ["total", "extreme"].map(|name| Vec::from_iter((0..variables.len()).map(|number| numbered(name, number))));
        let (groups, count) = tiling.widest();
        let kernel = self.steps(&tiling.steps, Lanes::default());
        hygienic! {
            let #outline = #names::Outline { place: #place, is_shared: #is_shared, has_lanes: #has_lanes, granule: #granule, height: #height };
            #outline.admits(&[#(#shortest),*])?;
            let #wide = #names::widened([#(#each),*])?;
            let #domain = #names::Domain(&[#(#ends),*]);
            let #counters = #all;
            #proofs
            #(#arrays)*
            #(let #totals = &#names::Start(&#variables).reduce_extreme(#are_maxima)?;)*
            #outline.run({ static SITES: #runtime::Sites = #runtime::Sites::new(); &SITES }, &#parts, #operations, #[inline(always)] move |#band| {
                #(#claims)*
                #(let mut #lanes = #totals.lanes::<#groups, #count>();)*
                #kernel
                #(#totals.join(#names::pinned(#lanes).as_flattened());)*
            });
            #(#variables = #totals.join(&[]);)*
            ::core::option::Option::Some(())
        }
    }
}

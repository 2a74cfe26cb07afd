//! The call that runs a nest's kernel, and what each band has around its steps: claims, extremes, selections and tapes.

use super::Emitter;
use super::kernel::Lanes;
use super::prologue::passed;
use super::types::{type_of, type_of_local};
use crate::analysis::nest::Selection;
use crate::emit::names::{item, local, numbered};
use crate::ir::Id;
use crate::plan::tiling::{Division, Ownership};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

/// The statements of something that the bands fill: before the nest, at the start and at the end of a band, and after the nest.
#[derive(Default)]
struct Frame {
    before: TokenStream,
    start: TokenStream,
    end: TokenStream,
    after: TokenStream,
}

impl Frame {
    fn add(&mut self, [before, start, end, after]: [TokenStream; 4]) {
        self.before.extend(before);
        self.start.extend(start);
        self.end.extend(end);
        self.after.extend(after);
    }
}

impl Emitter<'_> {
    pub(super) fn ownership(&self, array: usize) -> Option<&Ownership> {
        self.tiling.ownership.as_ref().and_then(|all| all[array].as_ref())
    }

    /// The statements by which a band takes its elements of each written array, or a copy of it.
    pub(super) fn claims(&self) -> TokenStream {
        let claim = |array: usize| {
            let (name, table, [band, copy]) =
                (numbered("claim", array), numbered("array", array), ["band", "copy"].map(local));
            if !self.nest.arrays[array].is_buffer {
                let band = if self.ownership(array).is_some_and(|it| it.level == 1) { local("columns") } else { band };
                return hygienic!(let #name = #table.claim(#band););
            }
            let end = item(if self.nest.levels[0].is_reversed { "low" } else { "high" });
            hygienic! {
                let #copy = #table.private_unless(#band.counters.#end == #band.all.#end);
                let #name = #copy.as_ref().unwrap_or(#table).claim(#band);
            }
        };
        (0..self.nest.arrays.len()).filter(|&array| self.nest.arrays[array].is_written).map(claim).collect()
    }

    fn frame(&self) -> Frame {
        let (Self { tree, nest, tiling, names, .. }, band, mut frame) = (self, local("band"), Frame::default());
        let (groups, count) = tiling.widest();
        for (number, extreme) in nest.extremes.iter().enumerate() {
            let ([total, lanes], is_maximum) =
                (["total", "extreme"].map(|name| numbered(name, number)), extreme.is_maximum);
            let variable = tree.tokens(extreme.uses[0]);
            let start = passed(hygienic!(#names::Start(&#variable).reduce_extreme(#is_maximum)));
            frame.add([
                hygienic!(let #total = &#start;),
                hygienic!(let mut #lanes = #total.lanes::<#groups, #count>();),
                hygienic!(#total.join(#names::pinned(#lanes).as_flattened());),
                hygienic!(#variable = #total.join(&[]);),
            ]);
        }
        for (number, selection @ Selection { branch, key, payload, level, .. }) in nest.selections.iter().enumerate() {
            let ([all, leader], [best, parts]) =
                (["selection", "leader"].map(|name| numbered(name, number)), ["best", "parts"].map(local));
            let (own, key, typed, depth) =
                (type_of(*key), tree.tokens(*key), type_of(*branch), nest.chain(*level).count());
            let (places, rule) =
                (Vec::from_iter(payload.iter().map(|&[place, _]| tree.tokens(place))), self.rule(selection));
            let (positions, types) =
                ((0..places.len()).map(syn::Index::from), payload.iter().map(|&[place, _]| type_of(place)));
            let start = passed(hygienic!(#names::Contest(#names::Start(&#key), #typed).reduce_selection::<#depth>()));
            let (types, news) = (Vec::from_iter(types), payload.iter().map(|_| quote!(#names::Typed::NEW)));
            frame.add([
                hygienic! {
                    let (#own, #typed, #(#types,)*) = (#names::Typed::NEW, #names::Typed::NEW, #(#news,)*);
                    if false { #own.of_place(&#key); #(#places = #types.any();)* #typed.of((#(#types.any(),)*)); }
                    let #all = &#start;
                },
                hygienic!(let mut #leader = #all.leader();),
                hygienic!(#all.join(#rule, #leader);),
                hygienic! {
                    if let ::core::option::Option::Some((#best, #parts)) = #all.winner() {
                        #key = #best;
                        #(#places = #parts.#positions;)*
                    }
                },
            ]);
        }
        for number in nest.taped(tree) {
            let ([tape, carry, copier], typed) =
                (["tape", "carry", "copier"].map(|name| numbered(name, number)), type_of_local(number));
            let start = passed(hygienic!(#typed.reduce_tape()));
            frame.add([
                hygienic!(let #tape = &#start;),
                hygienic!(let mut #carry = #names::Carry::new(#copier, #band.counters, false);),
                hygienic!(#tape.keep(#carry);),
                TokenStream::new(),
            ]);
        }
        frame
    }

    /// The statements that run the sequel for the iterations in `part`.
    fn sequel(&self, part: &TokenStream) -> TokenStream {
        let (nest, taped, counter) = (self.nest, self.nest.taped(self.tree), numbered("counter", 0));
        let [tapes, carries, locals] =
            ["tape", "carry", "local"].map(|name| Vec::from_iter(taped.iter().map(|&it| numbered(name, it))));
        let statements = nest.sequel.iter().map(|&statement| self.late(statement));
        let order = nest.levels[0].is_reversed.then(|| quote!(.rev()));
        hygienic! {
            #(let #carries = #tapes.take();)*
            for #counter in (#part.low..#part.high + 1) #order {
                #(let [[mut #locals]] = #carries.get(#counter);)*
                #(#statements;)*
            }
        }
    }

    /// The tokens of the node `id` of the sequel.
    fn late(&self, id: Id) -> TokenStream {
        let (tree, nest) = (self.tree, self.nest);
        let place = |id: Id| {
            let own = nest.locals.iter().position(|local| local.uses.contains(&id)).map(|it| numbered("local", it));
            self.integer(id).or(own.map(|name| quote!(#name))).or_else(|| self.alias(id, &|value| self.late(value)))
        };
        tree.rewritten(id, &place)
    }

    /// The runtime's `Division`.
    fn division(&self) -> TokenStream {
        let names = &self.names;
        match self.tiling.division {
            Division::Bands { gap } => quote!(#names::Division::Bands { gap: #gap }),
            Division::Seams { gap } => {
                let has_gap = |&array: &usize| self.ownership(array).is_some_and(|it| it.gap() > 0);
                let arrays = (0..self.nest.arrays.len()).filter(has_gap).map(|array| numbered("array", array));
                quote!(#names::Division::Seams { gap: #gap, arrays: &[#(#arrays),*] })
            }
            Division::Wave { skew } => {
                let (skew, columns) = (self.wave_skew(skew), self.whole_range(1));
                quote!(#names::Division::Wave { skew: #skew.unsigned_abs(), columns: (#columns).trips() })
            }
        }
    }

    /// The statements that make the tests before the nest, and run it.
    pub(super) fn tiled(&self) -> TokenStream {
        let Self { tree, nest, tiling, names, runtime } = self;
        let [counters, band, outline, operations, kernel, part] =
            ["counters", "band", "outline", "operations", "kernel", "part"].map(local);
        // With a sequel, the other way to run a nest has no threads either.
        let shortest = tiling.shortest.iter().filter(|_| nest.sequel.is_empty());
        let shortest = shortest
            .map(|&(level, least)| (numbered("trips", level), least as isize))
            .map(|(most, least)| quote!((#most, #least)));
        let keyword = tree.keyword(nest.levels[0].node);
        let (place, (granule, height)) = (format!("{}:{}", keyword.file(), keyword.start().line), tiling.band());
        let (is_shared, has_lanes, has_tiles, is_reversed) =
            (tiling.ownership.is_some(), tiling.has_lanes(), tiling.has_tiles(), nest.levels[0].is_reversed);
        let (admitted, domain) = (passed(quote!(#outline.admits(&[#(#shortest),*]))), self.domain());
        let (arrays, all) = (self.arrays(), self.span(&nest.levels[0].ends));
        let (Frame { before, start, end, after }, (braid, swap)) = (self.frame(), self.swap());
        let (claims, steps) = (self.claims(), self.steps(&tiling.steps, Lanes::default()));
        let steps = self.in_windows(quote!(#claims #steps));
        let run = |parts: TokenStream| {
            let (sites, division) = (crate::emit::names::sites(runtime), self.division());
            let may_be_wide = tiling.may_be_wide();
            hygienic!(#outline.run::<#may_be_wide, _>(#sites, #division, &#parts, #operations, &#kernel);)
        };
        let run = if nest.sequel.is_empty() {
            run(self.parts(0, &quote!(#counters)))
        } else {
            let (run, sequel) = (run(quote!([#part])), self.sequel(&quote!(#part)));
            hygienic!(for (#part, #operations) in #outline.taped(#counters, #operations) { #run #sequel })
        };
        hygienic! {
            let #outline = #names::Outline {
                place: #place, is_reversed: #is_reversed, is_shared: #is_shared, has_lanes: #has_lanes, has_tiles: #has_tiles,
                granule: #granule, height: #height,
            };
            #admitted;
            #domain
            let #counters = #all;
            #before
            {
                #arrays
                #braid
                let #kernel = #names::kernel(#[inline(always)] move |#band| { #start { #steps } #end });
                #run
            }
            #after
            #swap
        }
    }
}

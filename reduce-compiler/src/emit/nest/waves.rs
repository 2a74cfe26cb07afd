//! A wavefront: the windows of a band, the locals that a row takes from one to the next, and lanes along diagonals.

use super::Emitter;
use super::kernel::Lanes;
use crate::emit::names::{item, local, numbered};
use crate::plan::tiling::{Division, Loop, Step};
use crate::syntax::hygienic;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The steps of `body` before its one loop, that loop, and those after it.
pub(super) fn around_loop(body: &[Step]) -> (&[Step], &Loop, &[Step]) {
    let found = body
        .iter()
        .enumerate()
        .find_map(|(at, step)| if let Step::Loop(inner) = step { Some((at, inner)) } else { None });
    let (position, inner) = found.expect("the body has a loop");
    (&body[..position], inner, &body[position + 1..])
}

/// The locals that `steps` declare for later ones.
pub(super) fn exports(steps: &[Step]) -> Vec<usize> {
    steps
        .iter()
        .flat_map(|step| if let Step::Segment(segment) = step { &segment.exports[..] } else { &[] })
        .copied()
        .collect()
}

fn named(name: &str, locals: &[usize]) -> Vec<Ident> {
    locals.iter().map(|&local| numbered(name, local)).collect()
}

impl Emitter<'_> {
    pub(super) fn is_wave(&self) -> bool {
        matches!(self.tiling.division, Division::Wave { .. })
    }

    /// Whether the row falls along a diagonal, as the column rises.
    fn falls(&self) -> bool {
        self.nest.levels[0].is_reversed == self.nest.levels[1].is_reversed
    }

    /// The skew of the wavefront as an `isize` of either sign. It is that of its stagger, or else the `least`.
    pub(super) fn wave_skew(&self, least: usize) -> TokenStream {
        let least = least as isize;
        if let [Step::Stagger(stagger)] = &self.tiling.steps[..] { self.skew(stagger) } else { quote!(#least) }
    }

    /// `steps`, for each window of the band if the nest is a wavefront.
    pub(super) fn in_windows(&self, steps: TokenStream) -> TokenStream {
        let Division::Wave { skew } = self.tiling.division else { return steps };
        let (Self { nest, names, .. }, [band, columns, wave, window]) =
            (self, ["band", "columns", "wave", "window"].map(local));
        let carried = match &self.tiling.steps[..] {
            [Step::Diagonals(body)] => exports(around_loop(body).0),
            [Step::Stagger(stagger)] => exports(around_loop(&stagger.body).0),
            _ => Vec::new(),
        };
        let (carries, copiers, falls) = (named("carry", &carried), named("copier", &carried), self.falls());
        let ([rows_fall, columns_fall], range, skew) =
            ([0, 1].map(|level| nest.levels[level].is_reversed), self.whole_range(1), self.wave_skew(skew));
        hygienic! {
            #(let mut #carries = #names::Carry::new(#copiers, #band.counters, #falls);)*
            let mut #wave = #names::Wave::new(#band, #rows_fall, #names::Axis { counters: #range, is_reversed: #columns_fall }, #skew.abs());
            while let ::core::option::Option::Some(#window) = #wave.advance() {
                let (#band, #columns) = (#window.rows(#band), #window.columns(#band));
                #steps
            }
        }
    }

    /// The statements that load the `locals` of `width` rows, and those that store them.
    fn carried(&self, locals: &[usize], width: usize, store: &str) -> [TokenStream; 2] {
        let (carries, locals, row, store) =
            (named("carry", locals), named("local", locals), numbered("counter", 0), item(store));
        [hygienic!(#(let mut #locals = #carries.get::<#width>(#row);)*), hygienic!(#(#carries.#store(#row, #locals);)*)]
    }

    /// What a row of a wavefront does before and after its part of the inner loop, where it has these `ends`.
    pub(super) fn resumed(&self, [before, after]: [TokenStream; 2], locals: &[usize]) -> [TokenStream; 2] {
        let (window, row, [load, store]) = (local("window"), numbered("counter", 0), self.carried(locals, 1, "put"));
        [
            hygienic!(if #window.opens(#row) { #before #store } #load),
            hygienic!(if #window.closes(#row) { #after } else { #store }),
        ]
    }

    pub(super) fn diagonals(&self, body: &[Step]) -> TokenStream {
        let ((before, inner, after), [row, column]) =
            (around_loop(body), [0, 1].map(|level| numbered("counter", level)));
        let [window, time, diagonal, left, pass, step, skew] =
            ["window", "time", "diagonal", "left", "pass", "step", "skew"].map(local);
        let (names, locals, some) = (&self.names, exports(before), quote!(::core::option::Option::Some));
        let passes = inner.widths.iter().map(|&width| {
            let lanes = Lanes { lanes: Some((0, width)), descends: self.falls(), skew: Some(1), groups: None };
            // The earliest row has come the furthest.
            let stride = if self.nest.levels[1].is_reversed { width as isize } else { -(width as isize) };
            let lines = inner.lines.iter().map(|&cell| self.line(cell, Some((0, stride)), lanes));
            let ([load, store], body) = (self.carried(&locals, width, "set"), self.steps(&inner.body, lanes));
            hygienic! {
                if let #some(#pass) = #left.pass(#stride) {
                    let (#row, #column) = (#window.row(#time, #pass.first), #pass.first);
                    #(#lines)*
                    for #step in 0..#pass.steps {
                        let (#row, #column) = (#window.row(#time, #pass.at(#step)), #pass.at(#step));
                        #load #body #store
                        #names::step_by_step();
                    }
                }
            }
        });
        let ([load, store], [before, after]) =
            (self.carried(&locals, 1, "put"), [before, after].map(|it| self.steps(it, Lanes::default())));
        hygienic! {
            for #time in #window.times.low..#window.times.high + 1 {
                let (#diagonal, #skew) = (#window.diagonal(#time), -1isize);
                if let #some(#row) = #diagonal.closing { #load #after }
                let mut #left = #diagonal.columns;
                #(#passes)*
                if let #some(#row) = #diagonal.opening { #before #store }
            }
        }
    }

    /// The statements that prepare the two rows of a swap, and those that make the swaps once the nest has run.
    pub(super) fn swap(&self) -> (TokenStream, TokenStream) {
        let Some(swap) = &self.nest.swap else { return Default::default() };
        let ([counters, origin, braid], [a, b]) =
            (["counters", "origin", "braid"].map(local), swap.arrays.map(|it| numbered("array", it)));
        let (end, early) =
            (item(if self.nest.levels[0].is_reversed { "high" } else { "low" }), isize::from(swap.is_first));
        let (braid, statement) = (
            self.tiling.has_diagonals().then(|| hygienic!(let #braid = #a.braid(#b, #origin);)),
            self.tree.tokens(swap.statement),
        );
        (
            hygienic!(let #origin = #counters.#end + #early; #braid),
            hygienic!(if #counters.trips() % 2 == 1 { #statement; }),
        )
    }

    /// Whether the name of the array of `access` stands for another in each row of a stagger.
    pub(super) fn alternates(&self, access: usize) -> bool {
        !self.tiling.has_diagonals() && self.nest.is_swapped(self.nest.accesses[access].array)
    }

    /// The source or the claim that has the element of `access`.
    pub(super) fn holder(&self, access: usize) -> TokenStream {
        let (nest, access) = (self.nest, &self.nest.accesses[access]);
        let Some(swap) = nest.swap.as_ref().filter(|swap| swap.arrays.contains(&access.array)) else {
            let name = numbered(if nest.arrays[access.array].is_written { "claim" } else { "array" }, access.array);
            return quote!(#name);
        };
        let other = swap.arrays[usize::from(swap.arrays[0] == access.array)];
        let ([own, other], row, origin) =
            ([access.array, other].map(|it| numbered("claim", it)), numbered("counter", 0), local("origin"));
        let shift = if self.tiling.has_diagonals() { self.number(&access.axes[0]) } else { quote!(#origin) };
        hygienic!((if (#row ^ #shift) & 1 == 0 { &#own } else { &#other }))
    }
}

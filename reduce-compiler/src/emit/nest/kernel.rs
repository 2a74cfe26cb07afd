//! The loops and the segments of a nest's kernel.
//!
//! Each counter is an `isize` that has its value in the first lane of the first group. Code for one lane is a closure that is
//! given to the runtime's `tile`, and in which the counters are that lane's.

use super::Emitter;
use crate::analysis::nest::LevelId;
use crate::emit::names::{local, numbered};
use crate::plan::tiling::{GROUPS, Loop, Segment, Step, Tile, VECTOR};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

/// The loops whose iterations run side by side, each with how many do.
#[derive(Clone, Copy, Default)]
pub(super) struct Lanes {
    pub groups: Option<(LevelId, usize)>,
    pub lanes: Option<(LevelId, usize)>,
}

impl Lanes {
    /// Those of them that `differ`.
    pub fn only(self, groups: impl Fn(LevelId) -> bool, lanes: impl Fn(LevelId) -> bool) -> Self {
        Self { groups: self.groups.filter(|it| groups(it.0)), lanes: self.lanes.filter(|it| lanes(it.0)) }
    }

    /// The subscripts by which one lane finds its own in a tile of this shape.
    pub fn index(self) -> TokenStream {
        let own = |side: Option<_>, name| side.map_or(quote!(0), |_| Some(local(name)).map(|it| quote!(#it)).unwrap_or_default());
        let (group, lane) = (own(self.groups, "group"), own(self.lanes, "lane"));
        quote!([#group][#lane])
    }
}

impl Emitter<'_> {
    /// The tile of what `code` gives in each of the `lanes`.
    pub(super) fn each(&self, lanes: Lanes, code: &TokenStream) -> TokenStream {
        let (names, sides @ [group, lane]) = (&self.names, &["group", "lane"].map(local));
        let [groups, count] = [lanes.groups, lanes.lanes].map(|side| side.map_or(1, |(_, count)| count));
        let counters = [lanes.groups, lanes.lanes].into_iter().zip(sides).filter_map(|(side, number)| {
            let counter = numbered("counter", side?.0);
            Some(hygienic!(let #counter = #counter.wrapping_add(#number as ::core::primitive::isize);))
        });
        hygienic!(#names::tile::<#groups, #count, _>(#[inline(always)] |#group, #lane| { #(#counters)* #code }))
    }

    pub(super) fn steps(&self, steps: &[Step], lanes: Lanes) -> TokenStream {
        let tokens = |step: &Step| match step {
            Step::Segment(segment) => self.segment(segment, lanes),
            Step::Loop(inner) => self.passes(inner, lanes),
            Step::Tile(tile) => self.tile(tile),
        };
        steps.iter().map(tokens).collect()
    }

    fn segment(&self, Segment { statements, lines, registers, exports }: &Segment, lanes: Lanes) -> TokenStream {
        let (result, index) = (local("exports"), lanes.index());
        let step = |cell: &usize| !lines.contains(cell);
        let loads = registers.iter().map(|cell| self.load(*cell, step(cell), lanes));
        let stores = registers.iter().map(|cell| self.store(*cell, step(cell), lanes));
        let lines = lines.iter().map(|&cell| self.line(cell, None, lanes));
        let (code, values) = (statements.iter().map(|&it| self.statement(it, statements, lanes)), exports.iter().map(|&it| self.variable(it)));
        let run = self.each(lanes, &quote!(#(#code)* (#(#values,)*)));
        let kept = exports.iter().enumerate().map(|(position, &number)| {
            let (name, copier, position) = (numbered("local", number), numbered("copier", number), syn::Index::from(position));
            let values = self.each(lanes, &quote!(#copier.copy(&#result #index.#position)));
            hygienic!(let mut #name = #values;)
        });
        hygienic!(let #result = { #(#lines)* #(#loads)* let #result = #run; #(#stores)* #result }; #(#kept)*)
    }

    /// A pass over what is left of the loop for each of its widths.
    fn passes(&self, inner @ Loop { level, widths, .. }: &Loop, outer: Lanes) -> TokenStream {
        let ([left, pass, step], counter, range) = (["left", "pass", "step"].map(local), numbered("counter", *level), self.range(*level));
        let passes = widths.iter().map(|&width| {
            let lanes = if widths.len() > 1 { Lanes { lanes: Some((*level, width)), ..outer } } else { outer };
            let stride = if self.nest.levels[*level].is_reversed { -(width as isize) } else { width as isize };
            let lines = inner.lines.iter().map(|&cell| self.line(cell, Some((*level, stride)), lanes));
            let loads = inner.registers.iter().map(|&(cell, _)| [self.line(cell, None, lanes), self.load(cell, false, lanes)]);
            let stores = inner.registers.iter().filter(|(_, is_stored)| *is_stored).map(|&(cell, _)| self.store(cell, false, lanes));
            let held = inner.held.iter().map(|&access| (numbered("held", access), self.copy(access, lanes)));
            let (loads, held) = (loads.flatten(), held.map(|(name, values)| hygienic!(let #name = #values;)));
            let (packed, body) = (inner.packed.iter().map(|&access| self.panel_line(access, lanes)), self.steps(&inner.body, lanes));
            hygienic! {
                if let ::core::option::Option::Some(#pass) = #left.pass(#stride) {
                    let #counter = #pass.first;
                    #(#held)* #(#lines)* #(#loads)* #(#packed)*
                    for #step in 0..#pass.steps {
                        let #counter = #pass.at(#step);
                        #body
                    }
                    #(#stores)*
                }
            }
        });
        hygienic!({ let mut #left = #range; #(#passes)* })
    }

    /// Statements that push the values of `access` to its panel, for each step of the loop `inner`.
    fn pack(&self, access: usize, inner: LevelId, values: &TokenStream) -> TokenStream {
        let ([pass, step], panel, counter, range) = (["pass", "step"].map(local), numbered("panel", access), numbered("counter", inner), self.range(inner));
        let stride = if self.nest.levels[inner].is_reversed { -1isize } else { 1 };
        hygienic! {
            if let ::core::option::Option::Some(#pass) = (#range).pass(#stride) {
                for #step in 0..#pass.steps {
                    let #counter = #pass.at(#step);
                    #panel.push(#values);
                }
            }
        }
    }

    /// The statements that pack the rows of a block for `access`. The last row fills the last group.
    fn row_panel(&self, rows: LevelId, (access, inner): (usize, LevelId)) -> TokenStream {
        let (names, [block, first, row], panel, counter) = (&self.names, ["block", "first", "row"].map(local), numbered("panel", access), numbered("counter", rows));
        let (value, range) = (self.copy(access, Lanes::default()), self.range(inner));
        let values = hygienic!(#names::tile::<1, { #names::PANEL_ROWS }, _>(#[inline(always)] |_, #row| {
            let #counter = #block.row(#first, #row);
            #value[0][0]
        }));
        let pack = self.pack(access, inner, &values);
        hygienic! {
            let mut #panel = #names::Panel::new((#range).trips().wrapping_mul(#block.panels()));
            for #first in 0..#block.panels() { #pack }
        }
    }

    /// The rows of a strip that has `width` columns.
    fn strip(&self, Tile { rows, columns, panels, body }: &Tile, width: usize) -> TokenStream {
        let (names, [strip, left, pass, step], counter) = (&self.names, ["strip", "left", "pass", "step"].map(local), numbered("counter", *rows));
        let lanes = Lanes { groups: None, lanes: Some((*columns, width)) };
        let panels = panels.iter().filter(|&&(access, _)| self.nest.moves(access, *columns)).map(|&(access, inner)| {
            let (panel, range, pack) = (numbered("panel", access), self.range(inner), self.pack(access, inner, &self.copy(access, lanes)));
            hygienic!(let mut #panel = #names::Panel::new((#range).trips()); #pack)
        });
        let passes = [GROUPS, 1].map(|height| {
            let (body, stride) = (self.steps(body, Lanes { groups: Some((*rows, height)), ..lanes }), height as isize);
            hygienic! {
                if let ::core::option::Option::Some(#pass) = #left.pass(#stride) {
                    for #step in 0..#pass.steps {
                        let #counter = #pass.at(#step);
                        #body
                    }
                }
            }
        });
        hygienic!(#(#panels)* let mut #left = #strip.rows; #(#passes)*)
    }

    fn tile(&self, tile @ Tile { rows, columns, panels, .. }: &Tile) -> TokenStream {
        let (Self { nest, names, .. }, [block, strip]) = (self, ["block", "strip"].map(local));
        let (row, column, range, width) = (numbered("counter", *rows), numbered("counter", *columns), self.range(*rows), VECTOR as isize);
        let [first, last] = nest.levels[*columns].ends.each_ref().map(|end| {
            let (slope, offset) = (self.number(&nest.slope(end, *rows)), self.number(end));
            hygienic!([#slope, { let #row = 0; #offset }])
        });
        let depths = panels.iter().map(|&(_, inner)| self.range(inner));
        let row_panels = panels.iter().filter(|&&(access, _)| nest.moves(access, *rows)).map(|&panel| self.row_panel(*rows, panel));
        let [wide, narrow] = [VECTOR, 1].map(|width| self.strip(tile, width));
        hygienic! {
            for #block in (#names::Trapezoid { rows: #range, first: #first, last: #last }).blocks(&[#(#depths),*]) {
                #(#row_panels)*
                for #strip in #block.strips(#width) {
                    let #column = #strip.column;
                    if #strip.is_wide { #wide } else { #narrow }
                }
            }
        }
    }
}

//! Two loops of a nest as blocks of rows, strips of columns, and the panels that those read.

use super::Emitter;
use super::kernel::Lanes;
use crate::analysis::nest::LevelId;
use crate::emit::names::{local, numbered};
use crate::plan::tiling::{GROUPS, Tile, VECTOR};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;

impl Emitter<'_> {
    /// Statements that push the values of `access` to its panel, for each step of the loop `inner`.
    fn pack(&self, access: usize, inner: LevelId, values: &TokenStream) -> TokenStream {
        let ([pass, step], panel, counter, range) =
            (["pass", "step"].map(local), numbered("panel", access), numbered("counter", inner), self.range(inner));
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
        let (names, [block, first, row], panel, counter) =
            (&self.names, ["block", "first", "row"].map(local), numbered("panel", access), numbered("counter", rows));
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

    /// The statement that makes a panel of `access` for `lanes`, and those that fill it.
    pub(super) fn lane_panel(&self, (access, inner): (usize, LevelId), lanes: Lanes) -> (TokenStream, TokenStream) {
        let (names, panel, range) = (&self.names, numbered("panel", access), self.range(inner));
        let pack = self.pack(access, inner, &self.copy(access, lanes));
        (hygienic!(let mut #panel = #names::Panel::new((#range).trips());), hygienic!(#panel.clear(); #pack))
    }

    /// The rows of a strip that has `width` columns.
    fn strip(&self, Tile { rows, columns, panels, body }: &Tile, width: usize) -> TokenStream {
        let ([strip, left, pass, step], counter) =
            (["strip", "left", "pass", "step"].map(local), numbered("counter", *rows));
        let lanes = Lanes { lanes: Some((*columns, width)), ..Lanes::default() };
        let panels = panels.iter().filter(|&&(access, _)| self.nest.moves(access, *columns));
        let (panels, fills): (Vec<_>, Vec<_>) = panels.map(|&panel| self.lane_panel(panel, lanes)).unzip();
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
        hygienic!(#(#panels)* #(#fills)* let mut #left = #strip.rows; #(#passes)*)
    }

    pub(super) fn tile(&self, tile @ Tile { rows, columns, panels, .. }: &Tile) -> TokenStream {
        let (Self { nest, names, .. }, [block, strip]) = (self, ["block", "strip"].map(local));
        let (row, column, range, width) =
            (numbered("counter", *rows), numbered("counter", *columns), self.range(*rows), VECTOR as isize);
        let [first, last] = nest.levels[*columns].ends.each_ref().map(|end| {
            let (slope, offset) = (self.number(&nest.slope(end, *rows)), self.number(end));
            hygienic!([#slope, { let #row = 0; #offset }])
        });
        let depths = panels.iter().map(|&(_, inner)| self.range(inner));
        let row_panels =
            panels.iter().filter(|&&(access, _)| nest.moves(access, *rows)).map(|&panel| self.row_panel(*rows, panel));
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

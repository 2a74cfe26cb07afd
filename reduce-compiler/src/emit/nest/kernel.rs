//! The loops and the segments of a nest's kernel.
//!
//! Each counter is an `isize` that has its value in the first lane of the first group. Code for one lane is a closure that is
//! given to the runtime's `tile`, and in which the counters are that lane's.

use super::Emitter;
use crate::analysis::nest::LevelId;
use crate::emit::names::{item, local, numbered};
use crate::ir::Id;
use crate::plan::tiling::{Loop, Segment, Step, VECTOR};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

/// The loops whose iterations run side by side, each with how many do.
#[derive(Clone, Copy, Default)]
pub(super) struct Lanes {
    pub groups: Option<(LevelId, usize)>,
    pub lanes: Option<(LevelId, usize)>,
    /// Whether the counter falls from lane to lane.
    pub descends: bool,
    /// An inner loop whose counter falls from lane to lane, by the expansion's variable `skew`.
    pub skew: Option<LevelId>,
}

impl Lanes {
    /// Those of them that `differ`.
    pub fn only(self, groups: impl Fn(LevelId) -> bool, lanes: impl Fn(LevelId) -> bool) -> Self {
        Self { groups: self.groups.filter(|it| groups(it.0)), lanes: self.lanes.filter(|it| lanes(it.0)), ..self }
    }

    /// The subscripts by which one lane finds its own in a tile of this shape.
    pub fn index(self) -> TokenStream {
        let own = |side: Option<_>, name| {
            side.map_or(quote!(0), |_| Some(local(name)).map(|it| quote!(#it)).unwrap_or_default())
        };
        let (group, lane) = (own(self.groups, "group"), own(self.lanes, "lane"));
        quote!([#group][#lane])
    }
}

impl Emitter<'_> {
    /// The tile of what `code` gives in each of the `lanes`.
    pub(super) fn each(&self, lanes: Lanes, code: &TokenStream) -> TokenStream {
        self.each_by("tile", lanes, code)
    }

    /// The same, by this `function` of the runtime.
    pub(super) fn each_by(&self, function: &str, lanes: Lanes, code: &TokenStream) -> TokenStream {
        let (names, function, [group, lane]) = (&self.names, item(function), ["group", "lane"].map(local));
        let [groups, count] = [lanes.groups, lanes.lanes].map(|side| side.map_or(1, |(_, count)| count));
        let (own, skew) = (
            lanes.lanes.map(|(level, _)| (level, &lane, if lanes.descends { quote!(-1) } else { quote!(1) })),
            local("skew"),
        );
        let skewed = lanes.skew.filter(|_| own.is_some()).map(|level| (level, &lane, quote!(-#skew)));
        let counters = lanes.groups.map(|(level, _)| (level, &group, quote!(1))).into_iter().chain(own).chain(skewed).map(|(level, number, step)| {
            let counter = numbered("counter", level);
            hygienic!(let #counter = #counter.wrapping_add((#number as ::core::primitive::isize).wrapping_mul(#step));)
        });
        hygienic!(#names::#function::<#groups, #count, _>(#[inline(always)] |#group, #lane| { #(#counters)* #code }))
    }

    pub(super) fn steps(&self, steps: &[Step], lanes: Lanes) -> TokenStream {
        let tokens = |step: &Step| match step {
            Step::Segment(segment) => self.segment(segment, lanes),
            Step::Loop(inner) => self.whole_loop(inner, lanes),
            Step::Stagger(stagger) => self.stagger(stagger),
            Step::Tile(tile) => self.tile(tile),
            Step::Diagonals(body) => self.diagonals(body),
            Step::Record(locals) => {
                let (counter, own) =
                    (numbered("counter", 0), |name| locals.iter().map(move |&local| numbered(name, local)));
                let (carries, locals) = (own("carry"), own("local"));
                hygienic!(#(#carries.put(#counter, #locals);)*)
            }
        };
        steps.iter().map(tokens).collect()
    }

    fn segment(&self, Segment { statements, lines, registers, exports }: &Segment, lanes: Lanes) -> TokenStream {
        let (result, index) = (local("exports"), lanes.index());
        let step = |cell: &usize| !lines.contains(cell);
        let loads = registers.iter().map(|(cell, _)| self.load(*cell, step(cell), lanes));
        let stores =
            registers.iter().filter(|(_, is_stored)| *is_stored).map(|(cell, _)| self.store(*cell, step(cell), lanes));
        let lines = lines.iter().map(|&cell| self.line(cell, None, lanes));
        let (code, values) = (
            statements.iter().map(|&it| self.statement(it, statements, lanes)),
            exports.iter().map(|&it| self.variable(it)),
        );
        let run = self.each(lanes, &quote!(#(#code)* (#(#values,)*)));
        let kept = exports.iter().enumerate().map(|(position, &number)| {
            let (name, copier, position) =
                (numbered("local", number), numbered("copier", number), syn::Index::from(position));
            let values = self.each(lanes, &quote!(#copier.copy(&#result #index.#position)));
            hygienic!(let mut #name = #values;)
        });
        hygienic!(let #result = { #(#lines)* #(#loads)* let #result = #run; #(#stores)* #result }; #(#kept)*)
    }

    /// A loop that has lanes runs in parts around its pivot. The runtime cuts the outermost.
    fn whole_loop(&self, inner: &Loop, lanes: Lanes) -> TokenStream {
        let (range, part) = (self.range(inner.level), local("part"));
        if inner.level == 0 || inner.widths.len() == 1 || self.nest.levels[inner.level].pivot.is_none() {
            return self.passes(inner, &range, lanes);
        }
        let (parts, passes) = (self.parts(inner.level, &range), self.passes(inner, &quote!(#part), lanes));
        hygienic!(for #part in #parts { #passes })
    }

    /// The statements that make LLVM store each of the `places` side by side, if there are whole vectors of them.
    fn pin(&self, places: &[Id], lanes: Lanes) -> TokenStream {
        let (names, pinned, index) = (&self.names, local("pinned"), lanes.index());
        let pin = |&place: &Id| {
            let place = self.laned_place(place, lanes)?;
            let (read, write) = (self.each(lanes, &place), self.each(lanes, &quote!(#place = #pinned #index)));
            Some(hygienic!(let #pinned = #names::pinned(#read); #write;))
        };
        places.iter().filter(|_| lanes.lanes.is_some_and(|(_, count)| count >= VECTOR)).filter_map(pin).collect()
    }

    /// The same for the lanes of the extremes, around a pass of this `width`. LLVM would cut them into uneven vectors, and the body with them.
    fn pin_extremes(&self, width: usize) -> TokenStream {
        let (names, count) = (&self.names, if width >= VECTOR { self.nest.extremes.len() } else { 0 });
        (0..count).map(|number| numbered("extreme", number)).map(|it| hygienic!(#it = #names::pinned(#it);)).collect()
    }

    /// A pass over what is left of `range` for each of the loop's widths.
    pub(super) fn passes(&self, inner: &Loop, range: &TokenStream, outer: Lanes) -> TokenStream {
        self.passes_of(&inner.widths, inner, range, outer)
    }

    /// The same, for some of its `widths`.
    pub(super) fn passes_of(
        &self,
        widths: &[usize],
        inner @ Loop { level, .. }: &Loop,
        range: &TokenStream,
        outer: Lanes,
    ) -> TokenStream {
        let ([left, pass, step], counter, pin) = (
            ["left", "pass", "step"].map(local),
            numbered("counter", *level),
            self.pin(&inner.pinned, Lanes { skew: None, ..outer }),
        );
        let passes = widths.iter().map(|&width| {
            let lanes = if widths.len() > 1 { Lanes { lanes: Some((*level, width)), ..outer } } else { outer };
            let stride = if self.nest.levels[*level].is_reversed { -(width as isize) } else { width as isize };
            let lines = inner.lines.iter().map(|&cell| self.line(cell, Some((*level, stride)), lanes));
            let loads =
                inner.registers.iter().map(|&(cell, _)| [self.line(cell, None, lanes), self.load(cell, false, lanes)]);
            let stores = inner
                .registers
                .iter()
                .filter(|(_, is_stored)| *is_stored)
                .map(|&(cell, _)| self.store(cell, false, lanes));
            let held = inner.held.iter().map(|&access| (numbered("held", access), self.copy(access, lanes)));
            let (loads, held) = (loads.flatten(), held.map(|(name, values)| hygienic!(let #name = #values;)));
            let (packed, body) =
                (inner.packed.iter().map(|&access| self.panel_line(access, lanes)), self.steps(&inner.body, lanes));
            let barrier = (width > 1).then_some("step_by_step").or(outer.skew.map(|_| "inner_loop"));
            let barrier =
                barrier.map(|it| (&self.names, item(it))).map(|(names, function)| quote!(#names::#function();));
            let (panels, fills): (Vec<_>, Vec<_>) =
                inner.panels.iter().map(|&panel| self.lane_panel(panel, lanes)).unzip();
            let extremes = self.pin_extremes(width);
            hygienic! {
                if let ::core::option::Option::Some(#pass) = #left.pass(#stride) {
                    let #counter = #pass.first;
                    #(#held)* #(#lines)* #(#loads)* #(#packed)* #(#panels)* #extremes
                    for #step in 0..#pass.steps {
                        let #counter = #pass.at(#step);
                        #(#fills)*
                        #body
                        #barrier
                    }
                    #(#stores)* #extremes
                }
            }
        });
        hygienic!({ let mut #left = #range; #pin #(#passes)* #pin })
    }
}

//! The user's statements as one lane of a kernel runs them, and the lines and registers that their elements are in.

use super::Emitter;
use super::kernel::Lanes;
use super::types::type_of_local;
use crate::analysis::nest::LevelId;
use crate::emit::names::{item, local, numbered};
use crate::emit::periodic::remainder;
use crate::ir::{Id, Kind};
use crate::plan::tiling::Route;
use crate::syntax::hygienic;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

impl Emitter<'_> {
    fn is_skewed(&self, access: usize, lanes: Lanes) -> bool {
        lanes.skew.is_some_and(|inner| self.nest.moves(access, inner))
    }

    /// Those of the `lanes` that have a line each for `cell`. The others share one.
    fn with_lines(&self, cell: usize, lanes: Lanes) -> Lanes {
        let changes_row = |level| self.nest.changes_row(cell, level);
        lanes.only(
            |level| self.nest.moves(cell, level),
            |level| changes_row(level) || lanes.skew.is_some_and(changes_row) || self.alternates(cell),
        )
    }

    /// Those that have different elements.
    fn with_elements(&self, access: usize, lanes: Lanes) -> Lanes {
        lanes.only(
            |level| self.nest.moves(access, level),
            |level| self.nest.moves(access, level) || self.is_skewed(access, lanes),
        )
    }

    /// The loop whose lanes are spread along each line of `cell`, and their number.
    fn along_line(&self, cell: usize, lanes: Lanes) -> Option<(LevelId, usize)> {
        self.with_elements(cell, lanes).lanes.filter(|_| self.with_lines(cell, lanes).lanes.is_none())
    }

    /// The statement that makes the lines of `cell`: for one step, or for the pass of a loop that has a stride.
    pub(super) fn line(&self, cell: usize, pass: Option<(LevelId, isize)>, lanes: Lanes) -> TokenStream {
        let (Self { nest, names, .. }, access, name) = (self, &self.nest.accesses[cell], numbered("line", cell));
        let slope = |level| self.number(&nest.slope(&access.axes[access.axes.len() - 1], level));
        let (count, spacing) = self.along_line(cell, lanes).map_or((1, quote!(0isize)), |(level, count)| {
            let (own, sign, skew) = (slope(level), if lanes.descends { -1isize } else { 1 }, local("skew"));
            let skewed = lanes.skew.map(slope).map(|slope| quote!(.wrapping_sub(#slope.wrapping_mul(#skew))));
            (count, quote!(#own.wrapping_mul(#sign) #skewed))
        });
        let (steps, stride) = pass.map_or((quote!(1), quote!(0)), |(level, stride)| {
            // A pass along a diagonal goes the way that its lanes do.
            let is_diagonal = lanes.skew.is_some_and(|inner| inner != level);
            let (pass, slope) = (local("pass"), if is_diagonal { spacing.clone() } else { slope(level) });
            (quote!(#pass.steps), quote!(#slope.wrapping_mul(#stride)))
        });
        let is_foreign = self.tiling.ownership.iter().flatten().flatten().any(|it| it.foreign.contains(&cell));
        let method = item(if nest.arrays[access.array].is_written && !is_foreign { "own_line" } else { "line" });
        let (array, first) = (self.holder(cell), access.axes.iter().map(|axis| self.number(axis)));
        let walk = quote!(#names::Walk { steps: #steps, stride: #stride, lanes: #count, spacing: #spacing });
        let own = self.with_lines(cell, lanes);
        let function = if own.groups.is_some() && own.lanes.is_some() { "rolled" } else { "tile" };
        let lines = self.each_by(function, own, &quote!(#array.#method([#(#first),*], #walk)));
        hygienic!(let #name = #lines;)
    }

    /// A lane's line of `cell`, and the arguments that find its element there. A `hoisted` line is for a whole pass.
    fn on_line(&self, cell: usize, hoisted: bool, lanes: Lanes) -> (TokenStream, TokenStream) {
        let (name, index) = (numbered("line", cell), self.with_lines(cell, lanes).index());
        let [step, lane] =
            [("step", hoisted), ("lane", self.along_line(cell, lanes).is_some())].map(|(name, varies)| {
                let name = local(name);
                if varies { quote!(#name) } else { quote!(0) }
            });
        (quote!(#name #index), quote!(#step, #lane))
    }

    pub(super) fn load(&self, cell: usize, hoisted: bool, lanes: Lanes) -> TokenStream {
        let (name, (line, at)) = (numbered("register", cell), self.on_line(cell, hoisted, lanes));
        let values = self.each(self.with_elements(cell, lanes), &quote!(#line.get(#at)));
        hygienic!(let mut #name = #values;)
    }

    pub(super) fn store(&self, cell: usize, hoisted: bool, lanes: Lanes) -> TokenStream {
        let (name, (line, at), own) =
            (numbered("register", cell), self.on_line(cell, hoisted, lanes), self.with_elements(cell, lanes));
        let index = own.index();
        let stores = self.each(own, &quote!(#line.set(#at, &#name #index)));
        quote!(#stores;)
    }

    /// The element of `access`, from its line.
    fn element(&self, access: usize, hoisted: bool, lanes: Lanes) -> TokenStream {
        let access = &self.nest.accesses[access];
        let (line, at) = self.on_line(access.cell, hoisted, lanes);
        if self.nest.arrays[access.array].is_written {
            return quote!(#line.get(#at));
        }
        let written = self.tree.fill(access.node, &mut |kid| self.value(kid, &[], lanes));
        hygienic!((*#line.at(#at, #[inline(always)] || &#written)))
    }

    /// The subscript `id`, if it is a known number. A variable that stands for that may be out of scope.
    fn literal(&self, id: Id) -> Option<TokenStream> {
        self.tree.integer(id).map(Literal::usize_unsuffixed).map(|index| quote!(#index))
    }

    /// The tile of the values that the place of `access` has.
    pub(super) fn copy(&self, access: usize, lanes: Lanes) -> TokenStream {
        let (tree, node, line) =
            (self.tree, self.nest.accesses[access].node, self.line(self.nest.accesses[access].cell, None, lanes));
        let place = tree.rewritten(tree.whole_place(node), &|id| {
            (id == node).then(|| self.element(access, false, lanes)).or_else(|| self.literal(id))
        });
        let values = self.each(self.with_elements(access, lanes), &place);
        quote!(({ #line #values }))
    }

    /// The statement that makes the lines of the panel of `access`, for one pass.
    pub(super) fn panel_line(&self, access: usize, lanes: Lanes) -> TokenStream {
        let (name, panel, [pass, block], own) = (
            numbered("packed", access),
            numbered("panel", access),
            ["pass", "block"].map(local),
            self.with_elements(access, lanes),
        );
        let number = own.groups.map_or(quote!(0), |(rows, _)| {
            Some(numbered("counter", rows)).map(|row| quote!(#block.number(#row))).unwrap_or_default()
        });
        let count = own.lanes.map_or(1, |(_, count)| count);
        let lines = self.each(Lanes { lanes: None, ..own }, &quote!(#panel.line(#number, #pass.steps, #count)));
        hygienic!(let #name = #lines;)
    }

    /// The name that the local `number` has in the segment that declares it.
    pub(super) fn variable(&self, number: usize) -> Ident {
        let local = &self.nest.locals[number];
        if self.tree[local.declaration].kind == Kind::Let {
            self.tree.vars[local.var].ident.clone()
        } else {
            numbered("scoped", number)
        }
    }

    /// What stands for `id`, if it is a counter or a length that is measured before the nest.
    pub(super) fn integer(&self, id: Id) -> Option<TokenStream> {
        let (proof, value) = match self.nest.lengths.iter().find(|(length, _)| *length == id) {
            Some(&(_, size)) => (numbered("integer", id), numbered("size", size)),
            None => {
                let level = self.nest.level_of(self.tree.var(id)?)?;
                (numbered("integer", self.nest.levels[level].node), numbered("counter", level))
            }
        };
        Some(quote!(#proof.at(#value)))
    }

    /// What stands for the variable or the outer place `id` in a `segment`, if it is one.
    fn place(&self, id: Id, segment: &[Id], lanes: Lanes) -> Option<TokenStream> {
        let Self { tree, nest, .. } = self;
        if let Some(capture) = nest.captures.iter().position(|nodes| nodes.contains(&id)) {
            return Some(numbered("capture", capture)).map(|name| quote!((*#name.get())));
        } else if let Some(integer) = self.integer(id) {
            return Some(integer);
        } else if let Some(number) = nest.extremes.iter().position(|extreme| extreme.uses.contains(&id)) {
            let (name, index) = (numbered("extreme", number), lanes.index());
            return Some(quote!(#name #index));
        }
        tree.var(id)?;
        let Some(number) = nest.locals.iter().position(|local| local.uses.contains(&id)) else {
            return self.alias(id, &|value| self.value(value, segment, lanes));
        };
        let is_outside = |level| self.tiling.laned.get(&number).is_some_and(|outer| outer.contains(&level));
        let (name, copier, own) = (numbered("local", number), numbered("copier", number), self.variable(number));
        let index = lanes.only(is_outside, is_outside).index();
        Some(match nest.locals[number].writes.contains(&id) {
            _ if segment.contains(&nest.locals[number].declaration) => quote!(#own),
            true => quote!(#name #index),
            false => quote!(#copier.copy(&#name #index)),
        })
    }

    /// The part `place` of a local, if each of the `lanes` has its own.
    pub(super) fn laned_place(&self, place: Id, lanes: Lanes) -> Option<TokenStream> {
        let number = self.nest.locals.iter().position(|local| local.writes.contains(&self.tree.base(place)))?;
        let tokens = self.tree.rewritten(place, &|id| self.literal(id).or_else(|| self.place(id, &[], lanes)));
        self.tiling.laned.get(&number)?.contains(&lanes.lanes?.0).then_some(tokens)
    }

    /// The tokens of the node `id` in a `segment`.
    fn value(&self, id: Id, segment: &[Id], lanes: Lanes) -> TokenStream {
        let Self { tree, nest, tiling, .. } = self;
        let routed = |id: Id| {
            let is_copied = |access: usize| matches!(tiling.routes[access], Route::Held | Route::Packed);
            let stands_at = |access: usize| {
                Some(nest.accesses[access].node).map(|it| if is_copied(access) { tree.whole_place(it) } else { it })
            };
            let access = (0..nest.accesses.len()).find(|&access| stands_at(access) == Some(id))?;
            let own = self.with_elements(access, lanes);
            let (index, [step, lane]) = (own.index(), ["step", "lane"].map(local));
            Some(match tiling.routes[access] {
                Route::Line { hoisted } => self.element(access, hoisted, lanes),
                Route::Register => {
                    Some(numbered("register", nest.accesses[access].cell)).map(|name| quote!(#name #index))?
                }
                Route::Held => Some(numbered("held", access)).map(|name| quote!(#name #index))?,
                Route::Packed => {
                    let (name, group) =
                        (numbered("packed", nest.twin(tree, access)), Lanes { lanes: None, ..own }.index());
                    let lane = own.lanes.map_or(quote!(0), |_| quote!(#lane));
                    quote!((*#name #group.borrow(#step, #lane)))
                }
            })
        };
        let dropped =
            |id: Id| (tree[id].kind == Kind::Let && nest.aliases.contains(&tree[id].kids[0])).then(TokenStream::new);
        let selected = |id: Id| {
            let value = |part| self.value(part, segment, lanes);
            let selection = nest.selections.iter().position(|it| it.branch == id).map(|it| self.selection(it, &value));
            let choice =
                nest.choices.iter().find(|it| it.branch == id && lanes.lanes.is_some_and(|(_, count)| count > 1));
            selection.or_else(|| choice.map(|it| self.choice(it, &value)))
        };
        let periodic = |id: Id| {
            nest.periodic
                .contains(&id)
                .then(|| remainder(tree, id, &|kid| self.value(kid, segment, lanes), &self.runtime))
        };
        tree.rewritten(id, &|id| {
            let named = routed(id).or_else(|| self.place(id, segment, lanes));
            named.or_else(|| dropped(id)).or_else(|| selected(id)).or_else(|| periodic(id))
        })
    }

    /// The tokens of the statement `id` of a `segment`.
    pub(super) fn statement(&self, id: Id, segment: &[Id], lanes: Lanes) -> TokenStream {
        let (tree, nest) = (self.tree, self.nest);
        match nest.locals.iter().position(|local| local.declaration == id).filter(|_| tree[id].kind != Kind::Let) {
            Some(number) => {
                let (name, typed) = (self.variable(number), type_of_local(number));
                let value = self.value(tree[tree[id].kids[0]].kids[1], segment, lanes);
                hygienic!(let mut #name = #typed.of(#value);)
            }
            None => Some(self.value(id, segment, lanes)).map(|code| quote!(#code;)).unwrap_or_default(),
        }
    }
}

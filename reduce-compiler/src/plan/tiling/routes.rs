//! Cuts a loop's statements into segments, and says where each element and variable is kept.
//!
//! An element that a loop does not move from stays in a register. Any other comes from a line, which is made before the loop
//! if the row stays the same.

use super::schedule::Shape;
use super::{Division, Loop, Route, Segment, Stagger, Step, Tile, Tiler, Tiling, VECTOR};
use crate::analysis::nest::{Item, LevelId, Local};
use crate::ir::Id;
use std::collections::BTreeSet;

/// A shorter loop does not pay for its lines, unless a loop around it has whole vectors.
const SHORTEST_INNER: usize = 16;

/// A shorter diagonal does not pay for its lines.
const SHORTEST_DIAGONAL: usize = 48;

/// This much more skew moves each lane to another line of the cache.
const SPREAD: usize = 16;

impl Tiler<'_> {
    fn cells(&self, accesses: impl Iterator<Item = usize>) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(accesses.map(|access| self.nest.accesses[access].cell)))
    }

    /// `cells`, each with whether one of the `accesses` writes it.
    fn with_stores(&self, cells: Vec<usize>, accesses: &[usize]) -> Vec<(usize, bool)> {
        let written = self.cells(accesses.iter().copied().filter(|&it| self.nest.accesses[it].write.is_some()));
        cells.into_iter().map(|cell| (cell, written.contains(&cell))).collect()
    }

    fn distinct(&self, panels: &[(usize, LevelId)]) -> Vec<(usize, LevelId)> {
        panels.iter().copied().filter(|&(access, _)| self.nest.twin(self.tree, access) == access).collect()
    }

    /// Whether the element that `first` writes may be that of another cell, `second`, which comes later in an iteration.
    fn is_stale(&self, first: usize, second: usize, outer: &[LevelId]) -> bool {
        let [ours, theirs] = [first, second].map(|access| &self.nest.accesses[access]);
        ours.write.is_some_and(|write| theirs.write.unwrap_or(theirs.node) >= write)
            && ours.cell != theirs.cell
            && self.nest.may_meet([first, second], outer, Vec::new())
    }

    /// `statements`, cut so that no segment has an element under two names after it has changed. `None` if one statement does.
    pub(super) fn cut(&self, statements: &[Id], outer: &[LevelId]) -> Option<Vec<Vec<Id>>> {
        let mut segments = Vec::<Vec<Id>>::new();
        for &statement in statements {
            let own = self.accesses_of(&[statement]);
            let follows = |earlier: &[usize]| {
                earlier.iter().any(|&first| own.iter().any(|&second| self.is_stale(first, second, outer)))
            };
            (!follows(&own)).then_some(())?;
            match segments.last_mut().filter(|last| !follows(&self.accesses_of(last))) {
                Some(last) => last.push(statement),
                None => segments.push(vec![statement]),
            }
        }
        Some(segments)
    }

    fn segment(&self, statements: Vec<Id>, outer: &[LevelId], tiling: &mut Tiling) -> Step {
        let (nest, accesses) = (self.nest, self.accesses_of(&statements));
        let those =
            |tiling: &Tiling, route| Vec::from_iter(accesses.iter().copied().filter(|&it| tiling.routes[it] == route));
        let (own, hoisted) =
            (those(tiling, Route::Line { hoisted: false }), those(tiling, Route::Line { hoisted: true }));
        // LLVM makes a selection of a branch only if that has no load.
        let is_early = |&access: &usize| {
            let access = &nest.accesses[access];
            access.write.is_some() || access.is_guarded && nest.arrays[access.array].is_written
        };
        let registers = self.cells(own.iter().chain(&hoisted).copied().filter(is_early));
        for &access in accesses.iter().filter(|&&access| registers.contains(&nest.accesses[access].cell)) {
            tiling.routes[access] = Route::Register;
        }
        let is_exported = |&local: &usize| {
            let local = &nest.locals[local];
            statements.contains(&local.declaration) && local.uses.iter().any(|&used| !self.is_in(&statements, used))
        };
        let exports = Vec::from_iter((0..nest.locals.len()).filter(is_exported));
        tiling.laned.extend(exports.iter().map(|&local| (local, outer.to_vec())));
        let registers = self.with_stores(registers, &accesses);
        Step::Segment(Segment { statements, lines: self.cells(own.into_iter()), registers, exports })
    }

    /// The fields and elements of outer locals that the statements of a loop's `body` assign, each once.
    fn updated_parts(&self, body: &[Item]) -> Vec<Id> {
        let (tree, statements) = (self.tree, Item::statements(body));
        let outer = self.nest.locals.iter().filter(|local| !statements.contains(&local.declaration));
        let places = outer
            .flat_map(|local| &local.writes)
            .filter(|&&it| self.is_in(&statements, it))
            .map(|&it| tree.whole_place(it));
        let key = |place: Id| {
            let indices =
                tree.indices(place).into_iter().map(|index| tree.integer(index)).collect::<Option<Vec<_>>>()?;
            Some((indices, Vec::from_iter(tree.bases(place).map(|part| &tree[part].kind))))
        };
        let parts = Vec::from_iter(places.filter(|&place| tree.var(place).is_none() && key(place).is_some()));
        parts
            .iter()
            .copied()
            .filter(|&place| parts.iter().find(|&&other| key(other) == key(place)) == Some(&place))
            .collect()
    }

    /// Routes the accesses that are directly in the loop `level`.
    fn routed(
        &self,
        level: LevelId,
        widths: &[usize],
        body: &[Item],
        outer: &[LevelId],
        panels: &[(usize, LevelId)],
        tiling: &mut Tiling,
    ) -> Loop {
        let (nest, all) = (self.nest, self.accesses(body));
        let own = super::own_statements(body);
        let (own, cell) = (self.accesses_of(&own), |access: usize| nest.accesses[access].cell);
        // No other name may reach an element while it is in a register, and no inner loop may need it.
        let is_alone = |access: usize| {
            let (same, others): (Vec<_>, Vec<_>) = all.iter().partition(|&&other| cell(other) == cell(access));
            let meets = |&first: &usize| others.iter().any(|&second| nest.may_meet([first, second], outer, Vec::new()));
            same.iter().all(|it| own.contains(it)) && !same.iter().any(meets)
        };
        for &access in &own {
            let is_still = widths == [1] && !nest.moves(access, level);
            tiling.routes[access] = match nest.arrays[nest.accesses[access].array].is_written {
                _ if panels.contains(&(access, level)) => Route::Packed,
                true if is_still && is_alone(access) => Route::Register,
                false if is_still && self.may_copy(access) => Route::Held,
                _ => Route::Line { hoisted: !nest.changes_row(access, level) },
            };
        }
        let routes = &tiling.routes;
        let those = |route| own.iter().copied().filter(move |&access| routes[access] == route);
        Loop {
            level,
            widths: widths.to_vec(),
            lines: self.cells(those(Route::Line { hoisted: true })),
            registers: self.with_stores(self.cells(those(Route::Register)), &own),
            held: those(Route::Held).collect(),
            packed: those(Route::Packed).filter(|&it| nest.twin(self.tree, it) == it).collect(),
            panels: Vec::new(),
            pinned: self.updated_parts(body),
            body: Vec::new(),
        }
    }

    /// The steps of a loop's body. Those of the outermost end by keeping what the sequel needs.
    fn body(
        &self,
        shapes: &[Shape],
        around: &[LevelId],
        panels: &[(usize, LevelId)],
        tiling: &mut Tiling,
    ) -> Option<Vec<Step>> {
        let mut steps = self.steps(shapes, around, panels, tiling)?;
        steps.extend((around == [0] && !self.nest.sequel.is_empty()).then(|| Step::Record(self.nest.taped(self.tree))));
        Some(steps)
    }

    /// The steps of `shapes`, which are inside the `outer` loops and a tile that has these `panels`.
    pub(super) fn steps(
        &self,
        shapes: &[Shape],
        outer: &[LevelId],
        panels: &[(usize, LevelId)],
        tiling: &mut Tiling,
    ) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        for run in shapes.chunk_by(|a, b| matches!((a, b), (Shape::Statement(_), Shape::Statement(_)))) {
            match &run[0] {
                Shape::Statement(_) => {
                    let items = Vec::from_iter(run.iter().map(Shape::item).filter(|item| !self.is_alias(item)));
                    steps.extend(
                        self.cut(&Item::statements(&items), outer)?
                            .into_iter()
                            .map(|it| self.segment(it, outer, tiling)),
                    );
                }
                Shape::Loop { level, widths, body } => {
                    let items = Vec::from_iter(body.iter().map(Shape::item));
                    let leaves = self.leaves(&items).into_iter().map(|(leaf, _)| (leaf, SHORTEST_INNER));
                    tiling.shortest.extend(
                        (widths[0] > 1)
                            .then_some((*level, widths[0].min(if leaves.len() > 0 { VECTOR } else { SHORTEST_INNER }))),
                    );
                    tiling.shortest.extend(leaves.filter(|_| (2..VECTOR).contains(&widths[0])));
                    let routed = self.routed(*level, widths, &items, outer, panels, tiling);
                    let own = if widths[0] >= VECTOR { self.transposed(*level, &items) } else { Vec::new() };
                    let body = self.body(body, &[outer, &[*level]].concat(), &[panels, &own].concat(), tiling)?;
                    steps.push(Step::Loop(Loop { body, panels: self.distinct(&own), ..routed }));
                }
                &Shape::Stagger { level, width, skew, fused_lead, ref body } => {
                    let (items, around) = (Vec::from_iter(body.iter().map(Shape::item)), [outer, &[level]].concat());
                    let (inner, inner_body) = self.leaves(&items)[0];
                    tiling.shortest.extend(
                        [(level, width), (inner, 2 * SHORTEST_INNER + 2 * skew * width)]
                            .into_iter()
                            .filter(|_| width > 1 && fused_lead.is_none()),
                    );
                    let (accesses, statements) = (self.accesses(inner_body), Item::statements(inner_body));
                    let is_chain = |local: &Local| {
                        !statements.contains(&local.declaration)
                            && local.writes.iter().any(|&it| self.is_in(&statements, it))
                    };
                    let is_only = self.nest.carried(&accesses, inner, &around).is_empty() && width < 2 * VECTOR;
                    let chain = self.nest.locals.iter().position(is_chain).filter(|_| is_only);
                    let written = accesses
                        .iter()
                        .map(|&it| &self.nest.accesses[it])
                        .find(|it| it.write.is_some() && skew > 0 && width > 1);
                    let spread = written.and_then(|it| {
                        let is_wave = level == 0 && matches!(tiling.division, Division::Wave { .. });
                        let is_sound =
                            is_wave || self.skew_among(skew + SPREAD..=skew + SPREAD, level, &items, outer).is_some();
                        is_sound.then_some((skew + SPREAD, it.array))
                    });
                    let body = self.body(body, &around, panels, tiling)?;
                    steps.push(Step::Stagger(Stagger { level, width, skew, spread, chain, fused_lead, body }));
                }
                Shape::Diagonals { widths, body } => {
                    tiling.shortest.extend([(0, SHORTEST_DIAGONAL), (1, SHORTEST_DIAGONAL)]);
                    let mut own = Vec::new();
                    for run in body.chunk_by(|a, b| matches!((a, b), (Shape::Statement(_), Shape::Statement(_)))) {
                        let [Shape::Loop { body, .. }] = run else {
                            own.extend(self.steps(run, &[0], &[], tiling)?);
                            continue;
                        };
                        let routed =
                            self.routed(1, widths, &Vec::from_iter(body.iter().map(Shape::item)), &[0], &[], tiling);
                        own.push(Step::Loop(Loop { body: self.steps(body, &[0, 1], &[], tiling)?, ..routed }));
                    }
                    steps.push(Step::Diagonals(own));
                }
                &Shape::Tile { rows, columns, ref panels, ref body } => {
                    tiling.shortest.push((rows, 1));
                    let body = self.steps(body, &[outer, &[rows, columns]].concat(), panels, tiling)?;
                    steps.push(Step::Tile(Tile { rows, columns, panels: self.distinct(panels), body }));
                }
            }
        }
        Some(steps)
    }
}

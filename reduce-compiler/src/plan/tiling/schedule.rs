//! Chooses the order of a nest's loops, and those whose iterations run side by side.
//!
//! An innermost loop has the lanes if it can, and if its elements are neighbours. Otherwise a loop around it has them, which
//! is known as unroll-and-jam. Two loops make a tile where a load of the inner one serves every iteration of the outer.

use super::stagger::WIDTHS;
use super::{GROUPS, Tiler, VECTOR};
use crate::analysis::nest::{Item, LevelId, is_moved};
use crate::analysis::trips;
use crate::ir::{Effect, Id, Kind, Op};

/// The lanes that fill the registers with the few values of a light body.
const WIDEST: usize = 4 * VECTOR;
/// A body with more operations than this has enough to do in one vector.
const LIGHT: usize = 12;
/// The operations that pay for loading one vector element by element.
const WORTH_A_GATHER: usize = 12;

/// A nest's loops in their new order.
pub(super) enum Shape {
    Statement(Id),
    Loop { level: LevelId, widths: Vec<usize>, body: Vec<Shape> },
    Tile { rows: LevelId, columns: LevelId, panels: Vec<(usize, LevelId)>, body: Vec<Shape> },
    Stagger { level: LevelId, width: usize, skew: usize, fused_lead: Option<usize>, body: Vec<Shape> },
    Diagonals { widths: Vec<usize>, body: Vec<Shape> },
}

/// The widths of a loop that runs on SIMD lanes.
pub(super) fn vector_widths(is_light: bool) -> Vec<usize> {
    [WIDEST, VECTOR, 1][usize::from(!is_light)..].to_vec()
}

/// How well an innermost loop runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pace {
    Scalar,
    /// A few independent iterations hide each other's latency.
    Interleaved,
    Vector,
}

impl Shape {
    /// `items` in their own order, with no lanes.
    pub(super) fn serial(items: &[Item]) -> Vec<Self> {
        let shape = |item: &Item| match item {
            Item::Statement(id) => Self::Statement(*id),
            Item::Loop(level, body) => Self::Loop { level: *level, widths: vec![1], body: Self::serial(body) },
        };
        items.iter().map(shape).collect()
    }

    pub(super) fn item(&self) -> Item {
        let items = |body: &[Self]| body.iter().map(Self::item).collect();
        match self {
            Self::Statement(id) => Item::Statement(*id),
            Self::Loop { level, body, .. } | Self::Stagger { level, body, .. } => Item::Loop(*level, items(body)),
            Self::Diagonals { body, .. } => Item::Loop(0, items(body)),
            Self::Tile { rows, columns, body, .. } => Item::Loop(*rows, vec![Item::Loop(*columns, items(body))]),
        }
    }
}

impl Tiler<'_> {
    /// The worst pace of the innermost loops of `shape`.
    fn pace(&self, shape: &Shape) -> Option<Pace> {
        match shape {
            Shape::Statement(_) => None,
            Shape::Tile { .. } | Shape::Diagonals { .. } | Shape::Stagger { fused_lead: Some(_), .. } => {
                Some(Pace::Vector)
            }
            Shape::Stagger { .. } => Some(Pace::Interleaved),
            Shape::Loop { widths, .. } if widths[0] > 1 => {
                Some(if widths[0] < VECTOR { Pace::Interleaved } else { Pace::Vector })
            }
            Shape::Loop { level, body, .. } => {
                let own = Some(Pace::Scalar).filter(|_| !self.nest.levels[*level].is_short);
                body.iter().filter_map(|inner| self.pace(inner)).min().or(own)
            }
        }
    }

    /// Whether the value of `access` may be read ahead of its statement, and kept. It is used by value, and so is `Copy`.
    pub(super) fn may_copy(&self, access: usize) -> bool {
        let (tree, access) = (self.tree, &self.nest.accesses[access]);
        let place = tree.whole_place(access.node);
        let is_fixed = tree
            .bases(place)
            .take_while(|&part| part != access.node)
            .all(|part| tree[part].kind != Kind::Index || tree.integer(tree[part].kids[1]).is_some());
        is_moved(tree, place) && is_fixed && !access.is_guarded && !self.nest.arrays[access.array].is_written
    }

    /// Whether lanes across `level` load most of what the loop `leaf` needs as whole vectors, the `packed` accesses aside.
    fn suits_vectors(&self, level: LevelId, (leaf, body): (LevelId, &[Item]), packed: &[(usize, LevelId)]) -> bool {
        let nest = self.nest;
        let is_gathered = |&access: &usize| {
            let is_held = leaf != level && !nest.moves(access, leaf);
            nest.moves(access, level)
                && !nest.is_contiguous(access, level)
                && !is_held
                && !packed.contains(&(access, leaf))
        };
        let inner = Item::loops(body);
        let times = |id: Id| {
            let around =
                inner.iter().map(|&(level, _)| nest.levels[level].node).filter(|&it| self.tree.contains(it, id));
            around.filter_map(|short| trips(self.tree, short)).fold(1, usize::saturating_mul).min(1 << 16)
        };
        let gathers = self.accesses(body).into_iter().filter(is_gathered).map(|it| times(nest.accesses[it].node));
        let is_inside = |&&id: &&Id| self.is_in(&Item::statements(body), id);
        let gathers = gathers.chain(nest.gathers.iter().filter(is_inside).map(|&id| times(id)));
        let work = Item::statements(body).into_iter().map(|id| times(id) * self.weight(&[id]));
        gathers.sum::<usize>() * WORTH_A_GATHER <= work.sum()
    }

    pub(super) fn is_light(&self, body: &[Item]) -> bool {
        self.weight(&Item::statements(body)) <= LIGHT
    }

    /// The accesses that lanes across `level` would gather again in each iteration of a loop in its `body`, each with the
    /// innermost loop that reads it. Such a one is gathered once, into a panel.
    pub(super) fn transposed(&self, level: LevelId, body: &[Item]) -> Vec<(usize, LevelId)> {
        let nest = self.nest;
        let is_packed = |&(access, leaf): &(usize, LevelId)| {
            let between = Vec::from_iter(nest.chain(leaf).skip(1).take_while(|&it| it != level));
            nest.accesses[access].level == leaf
                && nest.moves(access, leaf)
                && nest.moves(access, level)
                && !nest.is_contiguous(access, level)
                && between.iter().any(|&it| !nest.levels[it].is_short)
                && between.iter().all(|&it| !nest.moves(access, it))
                && nest.levels[leaf].ends.iter().all(|end| end.varying().next().is_none())
                && self.may_copy(access)
        };
        let leaves = self.leaves(body).into_iter();
        leaves
            .flat_map(|(leaf, body)| self.accesses(body).into_iter().map(move |it| (it, leaf)))
            .filter(is_packed)
            .collect()
    }

    /// Whether `id` is a `let` that may as well run in each iteration of the loop after it.
    fn may_sink(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_harmless = |part: Id| match tree[part].kind {
            Kind::Binary(op) => !(matches!(op, Op::Div | Op::Rem) || op.is_arithmetic() && self.checks_overflow),
            Kind::Neg => !self.checks_overflow,
            Kind::Call(_) => tree.effect(part) == Some(Effect::Trivial),
            ref kind => !matches!(kind, Kind::Assign(_)),
        };
        let reads_written =
            self.accesses_of(&[id]).iter().any(|&it| self.nest.arrays[self.nest.accesses[it].array].is_written);
        let changing = self.nest.locals.iter().filter(|local| !local.writes.is_empty());
        let is_steady = changing
            .clone()
            .all(|local| local.declaration != id && !local.uses.iter().any(|&it| tree.contains(id, it)));
        let is_alias = tree[id].kids.first().is_some_and(|value| self.nest.aliases.contains(value));
        tree[id].kind == Kind::Let && (is_alias || tree.subtree(id).all(is_harmless) && !reads_written && is_steady)
    }

    /// The one loop of `items`, with the `let`s before it moved into its body.
    fn sole_loop(&self, items: &[Item]) -> Option<(LevelId, Vec<Item>)> {
        let (Item::Loop(level, body), lets) = items.split_last()? else { return None };
        lets.iter()
            .all(|item| matches!(item, Item::Statement(id) if self.may_sink(*id)))
            .then(|| (*level, [lets, body].concat()))
    }

    /// The tile of the parallel loop `rows` and the loop `columns`, which is all its body, if they share a load.
    fn tile_of(&self, rows: LevelId, columns: LevelId, body: &[Item], outer: &[LevelId]) -> Option<Shape> {
        let (nest, leaves) = (self.nest, self.leaves(body));
        let hot = || {
            leaves.iter().flat_map(|&(leaf, body)| self.accesses(body).into_iter().map(move |access| (access, leaf)))
        };
        let is_own = |&(access, leaf): &(usize, LevelId), level, other| {
            nest.moves(access, leaf) && nest.moves(access, level) && !nest.moves(access, other)
        };
        let is_direct = |access: usize, leaf: LevelId| {
            let has = |inner: &Item| matches!(inner, Item::Statement(id) if self.tree.contains(*id, nest.accesses[access].node));
            body.iter().any(|item| matches!(item, Item::Loop(level, inner) if *level == leaf && inner.iter().any(has)))
        };
        let is_packed = |it @ &(access, leaf): &(usize, LevelId)| {
            let gains = is_own(it, columns, rows) || is_own(it, rows, columns) && !nest.is_contiguous(access, leaf);
            gains && self.may_copy(access) && is_direct(access, leaf)
        };
        let panels = Vec::from_iter(hot().filter(is_packed));
        let is_tile = hot().any(|it| is_own(&it, columns, rows))
            && !nest.levels[columns].is_short
            && nest.levels[columns].pivot.is_none()
            && leaves.iter().all(|&leaf| self.suits_vectors(columns, leaf, &panels))
            && Item::loops(body).iter().all(|&(inner, _)| !nest.is_bounded_by(inner, rows))
            && self.may_jam(columns, body, &[outer, &[rows]].concat());
        is_tile.then(|| Shape::Tile { rows, columns, panels, body: Shape::serial(body) })
    }

    /// The tile of the parallel loop `rows` with this `body`. In `for i { for k { for j` the last two change places.
    fn tile(&self, rows: LevelId, body: &[Item], outer: &[LevelId]) -> Option<Shape> {
        let (second, body) = self.sole_loop(body)?;
        self.tile_of(rows, second, &body, outer).or_else(|| {
            let (third, body) = self.sole_loop(&body).filter(|&(third, _)| !self.nest.is_bounded_by(third, second))?;
            self.tile_of(rows, third, &[Item::Loop(second, body)], outer)
        })
    }

    /// `items`, cut wherever no variable is still to be used.
    fn pieces<'i>(&self, items: &'i [Item]) -> Vec<&'i [Item]> {
        let is_cut = |&at: &usize| {
            let (before, after) = (Item::statements(&items[..at]), Item::statements(&items[at..]));
            let declared = self.nest.locals.iter().filter(|local| before.contains(&local.declaration));
            !declared.flat_map(|local| &local.uses).any(|&used| self.is_in(&after, used))
        };
        let cuts = Vec::from_iter((0..=items.len()).filter(is_cut));
        cuts.windows(2).map(|ends| &items[ends[0]..ends[1]]).collect()
    }

    /// The parallel loop `level` as one loop for each piece of its body that makes a tile, and others between them.
    fn distributed(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> Option<Vec<Shape>> {
        let tiles = Vec::from_iter(self.pieces(body).into_iter().map(|piece| (piece, self.tile(level, piece, outer))));
        let is_whole = if level == 0 { self.nest.sequel.is_empty() } else { self.nest.levels[level].pivot.is_none() };
        (tiles.iter().any(|(_, tile)| tile.is_some()) && is_whole && self.is_parallel(level, body, outer))
            .then_some(())?;
        let (mut shapes, mut rest) = (Vec::new(), Vec::new());
        for (piece, tile) in tiles.into_iter().chain([(&[][..], None)]) {
            if tile.is_none() && !piece.is_empty() {
                rest.extend_from_slice(piece);
                continue;
            }
            let between = std::mem::take(&mut rest);
            shapes
                .extend((!between.iter().all(|item| self.is_alias(item))).then(|| self.jammed(level, &between, outer)));
            shapes.extend(tile);
        }
        Some(shapes)
    }

    pub(super) fn is_alias(&self, item: &Item) -> bool {
        let is_let = |id: Id| self.tree[id].kind == Kind::Let && self.nest.aliases.contains(&self.tree[id].kids[0]);
        matches!(item, Item::Statement(id) if is_let(*id))
    }

    /// Whether a loop with no other in it may have lanes. It may read what a later iteration writes, if it is one segment.
    fn may_vectorize(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> bool {
        let statements = Item::statements(body);
        let carried = self.nest.carried(&self.accesses(body), level, outer);
        let is_one_segment = || self.cut(&statements, &[outer, &[level]].concat()).is_some_and(|cuts| cuts.len() == 1);
        let only_reads_ahead = carried.iter().all(|&[first, _]| self.nest.accesses[first].write.is_none());
        !self.carries_local(body) && (carried.is_empty() || only_reads_ahead && is_one_segment())
    }

    /// The loop `level`, which has the lanes if that serves its innermost loops better than their own plans do.
    fn jammed(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> Shape {
        let shape = |widths: Vec<usize>, body| Shape::Loop { level, widths, body };
        let (leaves, is_short) = (self.leaves(body), self.nest.levels[level].is_short);
        if leaves.is_empty() {
            let is_free = if Item::loops(body).is_empty() {
                self.may_vectorize(level, body, outer)
            } else {
                self.may_jam(level, body, outer)
            };
            // A vector of both colours would be loaded across the store of the last, which stalls.
            let has_colours = self.accesses(body).into_iter().any(|it| !self.nest.accesses[it].colours.is_empty());
            let has_lanes = !is_short && !has_colours && is_free && self.suits_vectors(level, (level, body), &[]);
            return shape(if has_lanes { vector_widths(self.is_light(body)) } else { vec![1] }, Shape::serial(body));
        }
        let deeper = shape(vec![1], self.schedule(body, &[outer, &[level]].concat()));
        let panels = self.transposed(level, body);
        let (pace, widths) = match leaves.iter().all(|&leaf| self.suits_vectors(level, leaf, &panels)) {
            true => (Pace::Vector, vector_widths(leaves.iter().all(|(_, body)| self.is_light(body)))),
            false => (Pace::Interleaved, vec![GROUPS, 1]),
        };
        // A CPU overlaps the iterations of an inner loop by itself, unless each waits for the last.
        let waits = |&(leaf, body): &(LevelId, &[Item])| {
            !self.is_parallel(leaf, body, &Vec::from_iter(self.nest.chain(leaf).skip(1)))
        };
        let gains = pace == Pace::Vector || leaves.iter().any(waits);
        if !is_short && gains && Some(pace) > self.pace(&deeper) && self.may_jam(level, body, outer) {
            return shape(widths, Shape::serial(body));
        }
        if let fused_lead @ Some(_) =
            (self.pace(&deeper) == Some(Pace::Vector)).then(|| self.fused_lead(level, body, outer)).flatten()
        {
            let in_vectors = |shape| match shape {
                Shape::Loop { level, body, .. } => Shape::Loop { level, widths: vec![VECTOR, 1], body },
                statement => statement,
            };
            let body = Shape::serial(body).into_iter().map(in_vectors).collect();
            return Shape::Stagger { level, width: GROUPS, skew: 0, fused_lead, body };
        }
        let Some(skew) = self.skew(level, body, outer) else { return deeper };
        // Each line that a lane has to itself takes a register.
        let is_own = |&access: &usize| self.nest.moves(access, level) && self.nest.moves(access, leaves[0].0);
        let is_lean = skew > 0 || self.accesses(leaves[0].1).into_iter().filter(is_own).count() <= 1;
        let width = WIDTHS[if pace == Pace::Vector && skew == 0 { widths.len() - 1 } else { usize::from(is_lean) }];
        Shape::Stagger { level, width, skew, fused_lead: None, body: Shape::serial(body) }
    }

    /// The shapes of `items`, which are inside the `outer` loops. None of those has lanes.
    pub(super) fn schedule(&self, items: &[Item], outer: &[LevelId]) -> Vec<Shape> {
        let shapes = |item: &Item| match item {
            Item::Statement(id) => vec![Shape::Statement(*id)],
            Item::Loop(level, body) => {
                let tiles = (!self.nest.levels[*level].is_short).then(|| self.distributed(*level, body, outer));
                tiles.flatten().unwrap_or_else(|| vec![self.jammed(*level, body, outer)])
            }
        };
        items.iter().flat_map(shapes).collect()
    }
}

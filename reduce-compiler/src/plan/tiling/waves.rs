//! Whether the two outermost loops of a nest make a wavefront, and how its lanes run.
//!
//! They do if each written array is used by rows of the outer loop, or within a few elements of the inner loop's column. Two
//! iterations can then meet only if their columns are at most a *gap* apart, whatever their rows. So a row may run at the same time
//! as the one above, if it stays that far behind.

use super::owners::Ownership;
use super::schedule::{Shape, vector_widths};
use super::{GROUPS, Tiler, VECTOR};
use crate::analysis::nest::Item;
use crate::ir::{Id, Kind};

/// An iteration with more operations than this has enough to do by itself, and lanes would only multiply its code.
const HEAVY: usize = 128;

pub(super) struct Wave {
    /// How many columns each row is behind the last.
    pub skew: usize,
    pub ownership: Vec<Option<Ownership>>,
    pub shape: Shape,
}

impl Tiler<'_> {
    /// Whether the iterations on a diagonal have neighbours in memory, and can run on SIMD lanes. That needs arrays whose rows
    /// are used again, since the diagonal of a full table is scattered.
    fn has_diagonals(&self, body: &[Item], ownership: &[Option<Ownership>]) -> bool {
        let nest = self.nest;
        let falls = if nest.levels[0].is_reversed == nest.levels[1].is_reversed { 1 } else { -1 };
        let is_dense = |&access: &usize| {
            let last = nest.accesses[access].axes.last();
            let [along, across] = [1, 0].map(|level| last.and_then(|axis| nest.slope(axis, level).constant()));
            let spacing = along.zip(across).map(|(along, across)| along - falls * across);
            !nest.changes_row(access, 0) && !nest.changes_row(access, 1) && spacing.is_some_and(|it| it.abs() <= 1)
        };
        // The lanes read before any stores, so one may read what the lane of the next row writes.
        let only_reads_behind = |it: &Ownership| it.gap() == 0 || it.gap() == 1 && !it.writes_behind;
        let is_inside = |id: Id| self.is_in(&Item::statements(body), id);
        self.accesses(body).iter().all(is_dense)
            && !nest.selections.iter().map(|it| it.branch).chain(nest.gathers.iter().copied()).any(is_inside)
            && ownership.iter().flatten().all(only_reads_behind)
            && self.cut(&Item::statements(body), &[0, 1]).is_some_and(|segments| segments.len() == 1)
    }

    /// Whether `body` has a branch that stays one. A CPU predicts that far better along a row than across rows.
    fn has_branches(&self, body: &[Item]) -> bool {
        let (tree, nest) = (self.tree, self.nest);
        let is_trivial = |id: Id| {
            let is_copy = |arm: Id| {
                tree.assignment(tree.sole(arm))
                    .map_or(vec![tree.sole(arm)], Vec::from)
                    .iter()
                    .all(|&it| tree[it].kind.is_leaf() || tree[it].kind == Kind::Neg)
            };
            tree[id].kids[1..].iter().all(|&arm| is_copy(arm))
        };
        let is_kept = |id: Id| {
            let is_replaced = nest
                .choices
                .iter()
                .map(|it| it.branch)
                .chain(nest.selections.iter().map(|it| it.branch))
                .any(|it| it == id);
            tree[id].kind == Kind::Match || tree[id].kind == Kind::If && !is_replaced && !is_trivial(id)
        };
        Item::statements(body).into_iter().flat_map(|statement| tree.subtree(statement)).any(is_kept)
    }

    /// The wavefront of a nest whose outermost loop has dependences.
    pub(super) fn wave(&self) -> Option<Wave> {
        let nest = self.nest;
        let (loops, others): (Vec<_>, Vec<_>) = nest.body.iter().partition(|item| matches!(item, Item::Loop(..)));
        let [Item::Loop(1, body)] = loops[..] else { return None };
        let is_plain = nest.levels[..2].iter().all(|level| !level.is_short && level.pivot.is_none())
            && !nest.is_bounded_by(1, 0)
            && !nest.arrays.iter().any(|array| array.is_buffer)
            && nest.sequel.is_empty();
        let ownership = is_plain.then(|| self.ownership(true))??;
        let (gap, serial) = (ownership.iter().flatten().map(Ownership::gap).max()?, Shape::serial(&nest.body));
        let (skew, shape) = if !Item::loops(body).is_empty() {
            // A loop over time steps stays as written.
            let moves = (0..nest.accesses.len()).any(|it| nest.accesses[it].write.is_some() && nest.moves(it, 0));
            let is_bare = others.iter().all(|item| self.is_alias(item)) && nest.swap.is_none();
            (moves && is_bare && self.skew(1, body, &[0]).is_some()).then_some(())?;
            (gap.max(1), Shape::Loop { level: 0, widths: vec![1], body: self.schedule(&nest.body, &[0]) })
        } else if self.is_parallel(1, body, &[0]) {
            return None;
        } else if self.has_branches(body) || self.weight(&Item::statements(body)) > HEAVY {
            (gap.max(1), Shape::Stagger { level: 0, width: 1, skew: gap.max(1), fused_lead: None, body: serial })
        } else if self.has_diagonals(body, &ownership) {
            (1, Shape::Diagonals { widths: vector_widths(self.is_light(body)), body: serial })
        } else {
            let width = if nest.selections.is_empty() { VECTOR } else { GROUPS };
            (gap + 1, Shape::Stagger { level: 0, width, skew: gap + 1, fused_lead: None, body: serial })
        };
        Some(Wave { skew, ownership, shape })
    }
}

//! Whether the inner sums of a nest keep the plain order. This is read from subscripts and dependences, and never from costs.

use super::Tiler;
use crate::analysis::nest::{Item, LevelId, Nest};
use crate::ir::Tree;

impl Tiler<'_> {
    /// Whether each iteration of `outer` has other elements of `access`, and not the same ones or a window that slides.
    fn is_new_in(&self, access: usize, outer: LevelId) -> bool {
        self.nest.moves(access, outer) && !self.nest.is_contiguous(access, outer)
    }

    /// Whether the inner loop `leaf` walks its memory contiguously, and reads some that no loop around it reads again.
    /// One that gathers may.
    fn streams(&self, leaf: LevelId, body: &[Item]) -> bool {
        let moving = Vec::from_iter(self.accesses(body).into_iter().filter(|&access| self.nest.moves(access, leaf)));
        let is_new = |&access: &usize| self.nest.chain(leaf).skip(1).all(|outer| self.is_new_in(access, outer));
        moving.iter().all(|&access| self.nest.is_contiguous(access, leaf)) && moving.iter().any(is_new)
            || self.nest.gathers.iter().any(|&id| self.is_in(&Item::statements(body), id))
    }
}

/// Whether the outermost loop of `nest` is parallel, no innermost loop streams, and each can have lanes across a loop around it;
/// or else whether it makes a wavefront or can be staggered.
pub fn keeps_plain_order(tree: &Tree, nest: &Nest) -> bool {
    let (tiler, whole) = (Tiler { tree, nest, checks_overflow: false }, [Item::Loop(0, nest.body.clone())]);
    let loops = Item::loops(&whole);
    let outer = |level| Vec::from_iter(nest.chain(level).skip(1));
    let may_jam = |level: LevelId| tiler.may_jam(level, loops[level].1, &outer(level));
    let is_served = |&(leaf, body): &(LevelId, &[Item])| {
        may_jam(leaf) || !tiler.streams(leaf, body) && outer(leaf).into_iter().any(may_jam)
    };
    if tiler.may_share() || tiler.seams().is_some() {
        tiler.leaves(&whole).iter().all(is_served)
    } else {
        tiler.wave().is_some() || nest.swap.is_none() && tiler.skew(0, &nest.body, &[]).is_some()
    }
}

/// Whether an innermost loop of `nest` has steps that depend on each other, as those of a sum do.
pub fn has_chains(tree: &Tree, nest: &Nest) -> bool {
    let (tiler, whole) = (Tiler { tree, nest, checks_overflow: false }, [Item::Loop(0, nest.body.clone())]);
    tiler
        .leaves(&whole)
        .into_iter()
        .any(|(leaf, body)| !tiler.is_parallel(leaf, body, &Vec::from_iter(nest.chain(leaf).skip(1))))
}

//! Work buffers, which each iteration of the outermost loop fills before it uses them.
//!
//! ```text
//! for i in 0..n { for k in 0..m { work[k] = f(i, k) } for k in 1..m { out[i] += work[k] * work[k - 1] } }
//! ```
//!
//! No value passes from one iteration to the next through `work`, so each band can have a copy. The band with the last iteration
//! has the buffer itself, which so ends as it does in the plain nest.

use super::{Access, LevelId, Nest, Side};
use crate::analysis::Affine;
use crate::ir::Tree;

impl Nest {
    /// The loop whose counter goes through `axis` one by one, if it is not an invariant.
    fn filler(&self, axis: &Affine, level: LevelId) -> Option<Option<LevelId>> {
        let filler = self.chain(level).find(|&level| self.slope(axis, level).constant() == Some(1));
        (axis.varying().count() == usize::from(filler.is_some())).then_some(filler)
    }

    /// Whether `other` only has elements that the loops of `first` fill.
    fn is_filled(&self, other: &Access, first: &Access, fillers: &[Option<LevelId>]) -> bool {
        let is_inside = |((ours, theirs), filler): ((&Affine, &Affine), &Option<LevelId>)| {
            let end = |side: usize| {
                let offset = self.linear(&ours.coefficient(None), Side::First);
                filler
                    .iter()
                    .fold(offset, |sum, &level| sum.plus(1, &self.linear(&self.levels[level].ends[side], Side::First)))
            };
            let at = self.linear(theirs, Side::First);
            [at.below(&end(0)), end(1).below(&at)]
                .into_iter()
                .all(|outside| !self.admits([other.level, first.level], Vec::new(), vec![outside]))
        };
        first.axes.iter().zip(&other.axes).zip(fillers).all(is_inside)
    }

    /// Whether it has buffers, and nothing else by which iterations of the outermost loop depend on each other.
    pub fn has_private_buffers(&self) -> bool {
        self.arrays.iter().any(|array| array.is_buffer) && self.first_dependence().is_none()
    }

    pub(super) fn is_buffer(&self, tree: &Tree, array: usize) -> bool {
        let accesses = Vec::from_iter(self.accesses.iter().filter(|access| access.array == array));
        let first = accesses[0];
        let Some(write) = first.write.filter(|_| tree.is_overwritten(first.node) && !first.is_guarded) else {
            return false;
        };
        let Some(fillers) = first.axes.iter().map(|axis| self.filler(axis, first.level)).collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        // The innermost loops fill the buffer, each along an axis of its own, and the others have all its uses.
        let chain = Vec::from_iter(self.chain(first.level));
        let (filling, scopes) = chain.split_at(fillers.iter().flatten().count().min(chain.len()));
        let filled = filling.last().map_or(write, |&level| self.levels[level].node);
        let is_later = |other: &Access| {
            other.node > write && other.cell == first.cell
                || other.node > filled && self.is_filled(other, first, &fillers)
        };
        !scopes.is_empty()
            && filling.iter().all(|&level| fillers.contains(&Some(level)))
            && chain.iter().all(|&level| self.levels[level].ends.iter().all(|end| end.varying().next().is_none()))
            && self.levels[0].pivot.is_none()
            && accesses[1..]
                .iter()
                .all(|other| is_later(other) && self.chain(other.level).any(|level| level == scopes[0]))
    }
}

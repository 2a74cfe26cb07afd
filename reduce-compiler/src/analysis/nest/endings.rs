//! What the body of the outermost loop may end with, beyond the statements that a kernel can have.
//!
//! A *swap* of two rows, as in dynamic programming, only says which of them the names stand for.
//!
//! A *sequel* is any code that nothing else in the nest depends on, such as `total += sum` or `out.push(sum)`. It runs later, in
//! order, on copies of the locals that it names.

use super::{Nest, Reader};
use crate::analysis::is_long;
use crate::ir::{Id, Kind, Tree};

/// A longer sequel is not looked for.
const LONGEST_SEQUEL: usize = 8;

pub struct Swap {
    pub statement: Id,
    /// Whether it is the first statement of the body, and not the last.
    pub is_first: bool,
    pub arrays: [usize; 2],
}

/// The two outer places that `statement` exchanges.
pub(super) fn exchanged(tree: &Tree, statement: Id) -> Option<[Id; 2]> {
    let id = tree.sole(statement);
    let places = match tree.function(id, "swap") {
        Some(&[a, b]) => [tree.lent(a)?, tree.lent(b)?],
        _ => {
            let sides = tree.assignment(id).filter(|sides| sides.iter().all(|&side| tree.is_list(side)))?;
            let [&[a, b], &[c, d]] = sides.map(|side| &tree[side].kids[..]) else { return None };
            (tree.path(a) == tree.path(d) && tree.path(b) == tree.path(c)).then_some([a, b])?
        }
    };
    (tree.outer_path(places[0])? != tree.outer_path(places[1])?).then_some(places)
}

/// The most statements at the end of the loop `id` that may be its sequel. That needs a long loop before them.
pub(super) fn longest_sequel(tree: &Tree, id: Id) -> usize {
    let body = tree[id].kids[1];
    let is_brief = |&&statement: &&Id| {
        let leaves = |part: Id| tree.leaves(part) || matches!(tree[part].kind, Kind::Try | Kind::Item { .. });
        !tree.subtree(statement).any(|part| leaves(part) || is_long(tree, part))
    };
    let count = tree[body].kids.iter().rev().take_while(is_brief).count();
    if tree.subtree(body).any(|part| is_long(tree, part)) { count.min(LONGEST_SEQUEL) } else { 0 }
}

impl Nest {
    pub fn is_in_sequel(&self, tree: &Tree, id: Id) -> bool {
        self.sequel.iter().any(|&statement| tree.contains(statement, id))
    }

    /// The locals that the sequel names.
    pub fn taped(&self, tree: &Tree) -> Vec<usize> {
        let is_taped = |&local: &usize| self.locals[local].uses.iter().any(|&used| self.is_in_sequel(tree, used));
        (0..self.locals.len()).filter(is_taped).collect()
    }

    pub fn is_swapped(&self, array: usize) -> bool {
        self.swap.as_ref().is_some_and(|swap| swap.arrays.contains(&array))
    }

    /// Whether the names `a` and `b` may stand for one array.
    pub fn may_alias(&self, a: usize, b: usize) -> bool {
        a == b || self.is_swapped(a) && self.is_swapped(b)
    }
}

impl Reader<'_> {
    /// Notes the swap that `statement` is, if it exchanges two of the arrays that have been found.
    pub(super) fn swap(&mut self, statement: Id, is_first: bool) -> Option<()> {
        let number = |place: Id| {
            let is_same = |array: &super::Array| array.depth == 1 && self.is_same_place(array.base, place);
            self.nest.arrays.iter().position(is_same)
        };
        let [a, b] = exchanged(self.tree, statement)?.map(number);
        let arrays = [a?, b?];
        arrays.iter().for_each(|&array| self.nest.arrays[array].is_written = true);
        let call = self.tree.sole(statement);
        self.nest
            .imports
            .extend(self.tree.callee(call).and(self.tree[call].kids.last()).map(|&it| (it, "core::mem::swap<")));
        self.nest.swap = Some(Swap { statement, is_first, arrays });
        Some(())
    }
}

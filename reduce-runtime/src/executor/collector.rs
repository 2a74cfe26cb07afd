//! The order of arithmetic. Steps and parts come in by iteration order, however they were cut.

use super::tree::Tree;
use crate::algebra::Redo;
use crate::fold::{Fold, LANES};
use std::ops::{Range, RangeFrom};

pub struct Collector<F: Fold> {
    block: usize,
    /// The next iteration.
    position: usize,
    /// The lanes of the block that `position` is inside of.
    open: Option<F::Lanes>,
    /// The addends of that block so far, if the fold needs them.
    addends: Vec<F::Addend>,
    /// Whether the fold must follow every step.
    follows: bool,
    tree: Tree<F::Part>,
    /// Whether steps are applied to `state` directly, as for a short loop.
    in_order: bool,
    /// `Err` once the result is known to be lost.
    state: Result<F::State, Redo>,
}

impl<F: Fold> Collector<F> {
    #[inline(always)]
    pub fn new(fold: &F, block: usize, in_order: bool, follows: bool) -> Self {
        Self {
            block,
            position: 0,
            open: None,
            addends: Vec::new(),
            follows,
            tree: Tree::new(),
            in_order,
            state: Ok(fold.start()),
        }
    }

    pub fn is_lost(&self) -> bool {
        self.state.is_err()
    }

    /// The iterations that must come as steps before a kernel may [`fill`](Self::fill) the lanes.
    pub fn until_round(&self) -> usize {
        if self.in_order || self.follows { usize::MAX } else { (self.position % self.block).wrapping_neg() % LANES }
    }

    /// Takes the step of the next iteration.
    #[inline]
    pub fn step(&mut self, fold: &F, step: F::Step) {
        let (at, offset): (usize, usize) = (self.position, self.position % self.block);
        if self.in_order {
            self.state =
                std::mem::replace(&mut self.state, Err(Redo)).and_then(|state: F::State| fold.step(state, at, step));
            self.position += 1;
            return;
        }
        self.note(fold, std::slice::from_ref(&step));
        self.fill(fold, at + 1, |lanes, _| fold.absorb_at(lanes, offset, step));
    }

    /// Takes the steps of the next iterations, which must all be in one block.
    pub fn steps(&mut self, fold: &F, steps: Vec<F::Step>) {
        if self.in_order || steps.is_empty() {
            return steps.into_iter().for_each(|step: F::Step| self.step(fold, step));
        }
        let offsets: RangeFrom<usize> = self.position % self.block..;
        self.note(fold, &steps);
        self.fill(fold, self.position + steps.len(), |lanes, _| {
            offsets.zip(steps).for_each(|(offset, step): (usize, F::Step)| fold.absorb_at(lanes, offset, step));
        });
    }

    /// Keeps what may be needed of steps that are about to go into the lanes.
    #[inline]
    fn note(&mut self, fold: &F, steps: &[F::Step]) {
        if F::CANCELS {
            self.addends.extend(steps.iter().map(F::addend));
        }
        if let (true, Ok(state)) = (self.follows, &mut self.state) {
            steps.iter().for_each(|step| fold.follow(state, step));
        }
    }

    /// Lets `absorb` take the iterations up to `end`, which must all be in one block, and add their addends.
    #[inline]
    pub fn fill(&mut self, fold: &F, end: usize, absorb: impl FnOnce(&mut F::Lanes, &mut Vec<F::Addend>)) {
        absorb(self.open.get_or_insert_with(|| fold.lanes()), &mut self.addends);
        self.position = end;
        if end.is_multiple_of(self.block) {
            self.close(fold);
        }
    }

    /// Takes the part of the whole block that ends at `end`. An exact fold may give nothing but parts, of any length.
    pub fn part(&mut self, fold: &F, end: usize, part: F::Part) {
        self.subtree(fold, end, 0, part);
    }

    /// The same for `2^level` blocks.
    pub fn subtree(&mut self, fold: &F, end: usize, level: u32, part: F::Part) {
        self.position = end;
        if fold.is_lost(self.tree.graft(part, level, |left: F::Part, right: F::Part| fold.merge(left, right))) {
            self.state = Err(Redo);
        }
    }

    fn close(&mut self, fold: &F) {
        if let Some(lanes) = &mut self.open {
            let block: Range<usize> = (self.position - 1) / self.block * self.block..self.position;
            let part: F::Part = fold.seal_kept(lanes, block, &self.addends);
            self.open = None;
            self.addends.clear();
            self.part(fold, self.position, part);
        }
    }

    pub fn finish(&mut self, fold: &F) -> Result<F::State, Redo> {
        self.close(fold);
        let state: F::State = std::mem::replace(&mut self.state, Err(Redo))?;
        match self.tree.root(|left: F::Part, right: F::Part| fold.merge(left, right)) {
            Some(root) => fold.apply(state, root),
            None => Ok(state),
        }
    }
}

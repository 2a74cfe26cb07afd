//! The strategy `ordered`: a fork lists its updates, and the lists are applied in iteration order. Floats
//! get the plain loop's bits.

use super::{Cells, Keeper};
use crate::executor::hands::Hands;
use crate::scatter::route::Route;
use crate::scatter::update::Update;

#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Log<S> {
    /// By cell.
    pub cells: Vec<(usize, S)>,
    /// By element and leaf, for the leaves that not every element is known to have.
    pub ragged: Vec<(usize, usize, S)>,
}

impl<S> Default for Log<S> {
    fn default() -> Self {
        Self { cells: Vec::new(), ragged: Vec::new() }
    }
}

impl<S> Log<S> {
    pub fn len(&self) -> usize {
        self.cells.len() + self.ragged.len()
    }

    /// Takes the updates out, each with its element and leaf. Those of one leaf stay in order.
    #[inline(always)]
    pub fn drain(&mut self, width: usize) -> impl Iterator<Item = (usize, usize, S)> {
        let place = move |(cell, step): (usize, S)| (cell / width, cell % width, step);
        self.cells.drain(..).map(place).chain(self.ragged.drain(..))
    }
}

impl<R: Route, U: Update<R::Leaf>> Keeper<R, U> for Log<U::Step> {
    fn merge(&mut self, mut later: Self, _: Hands) {
        self.cells.append(&mut later.cells);
        self.ragged.append(&mut later.ragged);
    }

    fn apply(&mut self, cells: Cells<R, U>, elements: &mut [R::Element], _: Hands) {
        for (cell, step) in self.cells.drain(..) {
            cells.step(&mut elements[cell / cells.width()], cell % cells.width(), step);
        }
        self.ragged.drain(..).for_each(|(k, d, step): (usize, usize, U::Step)| cells.step(&mut elements[k], d, step));
    }
}

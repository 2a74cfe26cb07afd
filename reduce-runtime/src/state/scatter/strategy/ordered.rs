//! The strategy `ordered`: a fork lists its updates, and the lists are applied in iteration order. Floats
//! get the plain loop's bits.

#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Log<S> {
    /// By cell.
    pub cells: Vec<(usize, S)>,
    /// By element and leaf, for the leaves that not every element is known to have.
    pub ragged: Vec<(usize, usize, S)>,
}

impl<S> Log<S> {
    pub const EMPTY: Self = Self { cells: Vec::new(), ragged: Vec::new() };

    pub fn append(&mut self, later: &mut Self) {
        self.cells.append(&mut later.cells);
        self.ragged.append(&mut later.ragged);
    }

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

//! The strategy `ordered`: a fork lists its updates, and the lists are applied in iteration order. Floats
//! get the plain loop's bits.

use crate::lean::drain;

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

    /// Moves the updates of `other`, whose element `k` has `width` leaves and is our `place(k)`. Those of one leaf stay in order.
    pub fn take(&mut self, other: &mut Self, width: usize, place: &dyn Fn(usize) -> usize) {
        drain(&mut other.cells, |(cell, step)| self.ragged.push((place(cell / width), cell % width, step)));
        drain(&mut other.ragged, |(k, d, step)| self.ragged.push((place(k), d, step)));
    }

    /// Takes the updates out, for elements of `width` leaves.
    pub fn queue(&mut self, width: usize) -> Queue<S> {
        let mut queue = Queue { steps: Vec::with_capacity(self.len()), places: Vec::with_capacity(self.len()) };
        drain(&mut self.cells, |(cell, step)| queue.push(cell / width, cell % width, step));
        drain(&mut self.ragged, |(k, d, step)| queue.push(k, d, step));
        last_first(&mut queue.places);
        queue
    }
}

/// Updates that are taken element by element.
pub struct Queue<S> {
    steps: Vec<Option<S>>,
    /// The element of each, its position among the steps, and its leaf. The next is last.
    places: Vec<[usize; 3]>,
}

/// Sorting is not generic, as it takes much code.
fn last_first(places: &mut [[usize; 3]]) {
    places.sort_unstable_by(|a, b| b.cmp(a));
}

impl<S> Queue<S> {
    fn push(&mut self, k: usize, d: usize, step: S) {
        self.places.push([k, self.steps.len(), d]);
        self.steps.push(Some(step));
    }

    /// The next update of element `k`, with its leaf. Elements must come in order.
    pub fn pop(&mut self, k: usize) -> Option<(usize, S)> {
        let &[_, position, d] = self.places.last().filter(|place| place[0] == k)?;
        self.places.pop();
        Some((d, self.steps[position].take()?))
    }
}

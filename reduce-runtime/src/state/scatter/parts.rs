//! The list of all the parts of a target's elements, and what its sink does with them together.

use super::part::Part;
use super::route::Route;
use super::sample::Sample;
use super::strategy::ordered::Queue;
use super::strategy::{Cells, merge_run};
use super::update::Update;
use crate::lean::counted;
use crate::pool::helpers::Helpers;
use crate::state::sinks::Holding;

pub trait Parts<E>: Sized {
    const EXACT: bool;
    const IS_ARITHMETIC: bool;
    const DECLINES: bool;
    /// Whether the type tells how many leaves each part has.
    const FIXED: bool;
    /// Whether each part is exact, or has no fixed width. A map knows no width for such a part, and so lists its updates in order.
    const EXACT_IN_MAPS: bool;
    /// Whether each part has one leaf, whose updates may come in any order.
    const SHAREABLE: bool;
    /// What is held for one element, if the parts are shareable.
    type Row;
    /// The logged updates, by element.
    type Queue;

    /// The number of leaves in `element`, if they can be reached.
    fn leaves(&self, element: &mut E) -> Option<usize>;
    /// Lets copies hold the leaves that all of `elements` have.
    fn measure(&mut self, elements: &mut [E]);
    /// The same parts, with nothing done to `len` elements.
    fn fork(&self, holding: Holding, len: usize) -> Self;
    /// Moves logged updates to the patch or the pages, and returns whether a patch had to take any.
    fn settle(&mut self, len: usize) -> bool;
    /// Takes in a fork with the same holding.
    fn merge(&mut self, later: Self, helpers: Helpers);
    fn apply(self, elements: &mut [E], helpers: Helpers);
    /// Applies what has been logged, and adds it to `sample`.
    fn sample(&mut self, sample: &mut Sample, elements: &mut [E]);
    fn logged(&self) -> usize;

    /// Whether each copy has just `len` elements.
    fn covers(&self, len: usize) -> bool;
    /// Makes a copy cover `len` elements, which are no fewer than before.
    fn grow(&mut self, len: usize);
    /// Moves what the copy `other` holds for its element `from` to our element `k`.
    fn take(&mut self, k: usize, other: &mut Self, from: usize);
    /// Moves the log of `other`, whose element `k` is our `place(k)`.
    fn take_log(&mut self, other: &mut Self, place: &dyn Fn(usize) -> usize);
    fn queue(&mut self) -> Self::Queue;
    /// Applies the updates of element `k`, or drops them. Elements must come in order.
    fn apply_to(&mut self, queue: &mut Self::Queue, k: usize, element: Option<&mut E>);

    fn take_row(&mut self, k: usize) -> Self::Row;
    fn put_row(&mut self, k: usize, row: Self::Row);
    fn merge_rows(row: &mut Self::Row, later: Self::Row);
}

impl<E> Parts<E> for () {
    const EXACT: bool = true;
    const IS_ARITHMETIC: bool = true;
    const DECLINES: bool = false;
    const FIXED: bool = true;
    const EXACT_IN_MAPS: bool = true;
    const SHAREABLE: bool = true;
    type Row = ();
    type Queue = ();

    #[inline]
    fn leaves(&self, _: &mut E) -> Option<usize> {
        Some(0)
    }
    fn measure(&mut self, _: &mut [E]) {}
    fn fork(&self, _: Holding, _: usize) {}
    fn settle(&mut self, _: usize) -> bool {
        false
    }
    fn merge(&mut self, (): (), _: Helpers) {}
    fn apply(self, _: &mut [E], _: Helpers) {}
    fn sample(&mut self, _: &mut Sample, _: &mut [E]) {}
    fn logged(&self) -> usize {
        0
    }
    #[inline(always)]
    fn covers(&self, _: usize) -> bool {
        true
    }
    fn grow(&mut self, _: usize) {}
    fn take(&mut self, _: usize, (): &mut (), _: usize) {}
    fn take_log(&mut self, (): &mut (), _: &dyn Fn(usize) -> usize) {}
    fn queue(&mut self) {}
    fn apply_to(&mut self, (): &mut (), _: usize, _: Option<&mut E>) {}
    fn take_row(&mut self, _: usize) {}
    fn put_row(&mut self, _: usize, (): ()) {}
    fn merge_rows((): &mut (), (): ()) {}
}

impl<E, R: Route<Element = E>, U: Update<R::Leaf>, Rest: Parts<E>> Parts<E> for (Part<R, U>, Rest) {
    const EXACT: bool = U::EXACT && Rest::EXACT;
    const IS_ARITHMETIC: bool = U::IS_ARITHMETIC && Rest::IS_ARITHMETIC;
    const DECLINES: bool = U::DECLINES || Rest::DECLINES;
    const FIXED: bool = R::WIDTH.is_some() && Rest::FIXED;
    const EXACT_IN_MAPS: bool = (U::EXACT || R::WIDTH.is_none()) && Rest::EXACT_IN_MAPS;
    const SHAREABLE: bool = U::COMMUTES && matches!(R::WIDTH, Some(1)) && Rest::SHAREABLE;
    type Row = (U::Held, Rest::Row);
    type Queue = (Queue<U::Step>, Rest::Queue);

    #[inline]
    fn leaves(&self, element: &mut E) -> Option<usize> {
        if let (Some(ours), Some(rest)) = (self.0.cells.route.width(element), self.1.leaves(element)) {
            Some(ours + rest)
        } else {
            None
        }
    }

    fn measure(&mut self, elements: &mut [E]) {
        if const { R::WIDTH.is_none() } {
            let mut measured = if elements.is_empty() { 0 } else { usize::MAX };
            counted!(for k in 0..(elements.len()) {
                measured = measured.min(self.0.cells.route.width(&mut elements[k]).unwrap_or(0));
            });
            self.0 = Part::new(Cells { measured, ..self.0.cells });
        }
        self.1.measure(elements);
    }

    fn fork(&self, holding: Holding, len: usize) -> Self {
        (Part { cells: self.0.cells, kept: self.0.kept.fork(holding, len) }, self.1.fork(holding, len))
    }

    fn settle(&mut self, len: usize) -> bool {
        self.0.kept.settle(len) | self.1.settle(len)
    }

    fn merge(&mut self, (later, rest): Self, helpers: Helpers) {
        self.0.kept.merge(later.kept, helpers);
        self.1.merge(rest, helpers);
    }

    fn apply(self, elements: &mut [E], helpers: Helpers) {
        let (Part { cells, mut kept }, rest) = self;
        kept.apply(elements, helpers, &|elements, first, held| cells.apply_run(elements, first, held));
        cells.apply_log(elements, kept.log());
        rest.apply(elements, helpers);
    }

    fn sample(&mut self, sample: &mut Sample, elements: &mut [E]) {
        self.0.kept.sample(sample);
        self.0.cells.apply_log(elements, self.0.kept.log());
        self.1.sample(sample, elements);
    }

    fn logged(&self) -> usize {
        self.0.kept.logged() + self.1.logged()
    }

    #[inline(always)]
    fn covers(&self, len: usize) -> bool {
        self.0.kept.copy.len() == len && self.1.covers(len)
    }

    fn grow(&mut self, len: usize) {
        self.0.kept.copy.cover(0..len, U::nothing);
        self.1.grow(len);
    }

    fn take(&mut self, k: usize, other: &mut Self, from: usize) {
        let (held, later) = (self.0.kept.copy.row(k), other.0.kept.copy.row(from));
        merge_run::<R::Leaf, U>(held, later);
        self.1.take(k, &mut other.1, from);
    }

    fn take_log(&mut self, other: &mut Self, place: &dyn Fn(usize) -> usize) {
        self.0.kept.log().take(other.0.kept.log(), self.0.cells.width(), place);
        self.1.take_log(&mut other.1, place);
    }

    fn queue(&mut self) -> Self::Queue {
        (self.0.kept.log().queue(self.0.cells.width()), self.1.queue())
    }

    fn apply_to(&mut self, (queue, rest): &mut Self::Queue, k: usize, mut element: Option<&mut E>) {
        let cells = self.0.cells;
        match (element.as_deref_mut(), if self.0.kept.copy.has(k) { self.0.kept.copy.row(k) } else { &mut [] }) {
            (Some(element), held) => cells.apply_row(element, 0, held),
            (None, held) => counted!(for d in 0..(held.len()) {
                held[d] = U::nothing();
            }),
        }
        while let Some((d, step)) = queue.pop(k) {
            if let Some(element) = &mut element {
                cells.step(element, d, step);
            }
        }
        self.1.apply_to(rest, k, element);
    }

    fn take_row(&mut self, k: usize) -> Self::Row {
        (std::mem::replace(&mut self.0.kept.copy.row(k)[0], U::nothing()), self.1.take_row(k))
    }

    fn put_row(&mut self, k: usize, (held, rest): Self::Row) {
        self.0.kept.copy.row(k)[0] = held;
        self.1.put_row(k, rest);
    }

    fn merge_rows(row: &mut Self::Row, later: Self::Row) {
        U::merge(&mut row.0, later.0);
        Rest::merge_rows(&mut row.1, later.1);
    }
}

/// Parts whose copies and logs can be rebuilt on another rank.
#[cfg(feature = "mpi")]
pub mod shipped {
    use super::*;
    use crate::state::scatter::strategy::ordered::Log;
    use crate::wire::Wire;
    use std::ops::Range;

    pub trait ShippedParts {
        type Cargo: Wire;

        fn unload(self) -> Self::Cargo;
        fn load(&mut self, cargo: Self::Cargo);
    }

    impl ShippedParts for () {
        type Cargo = ();

        fn unload(self) {}
        fn load(&mut self, (): ()) {}
    }

    impl<R: Route, U: Update<R::Leaf, Held: Wire, Step: Wire>, Rest: ShippedParts> ShippedParts for (Part<R, U>, Rest) {
        type Cargo = (Range<usize>, Vec<U::Held>, Log<U::Step>, Rest::Cargo);

        fn unload(mut self) -> Self::Cargo {
            let log = std::mem::replace(self.0.kept.log(), Log::EMPTY);
            (self.0.kept.copy.elements(), self.0.kept.copy.take_memory(), log, self.1.unload())
        }

        fn load(&mut self, (elements, held, log, rest): Self::Cargo) {
            let mut held = held.into_iter();
            self.0 = Part::new(self.0.cells);
            self.0.kept.copy.cover(elements, || held.next().expect("the cells of each element"));
            *self.0.kept.log() = log;
            self.1.load(rest);
        }
    }
}

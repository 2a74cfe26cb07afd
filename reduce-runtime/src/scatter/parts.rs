//! The parts of a target's elements that a loop updates: `a[k].mass`, `a[k].sum[d]`, `lists[k]`.
//!
//! A private copy holds only what is done to those, so it needs no copy of an element and no zero.

use super::update::{Combining, Update};
use crate::algebra::monoid::{Monoid, Partial};
use std::marker::PhantomData;

/// The leaves `leaf(&mut row(element)[d])`, which all take the update `U`. A part with no index of its own
/// has the element for a row of one.
pub struct Part<E, X, L, U: Update<L>, R, F> {
    row: R,
    leaf: F,
    /// How many leaves of each element are in `held`.
    width: usize,
    held: Vec<U::Held>,
    /// The updates of other leaves, in order.
    log: Vec<(usize, usize, U::Step)>,
    types: PhantomData<fn(E, X)>,
}

/// `_element` gives the closures their types.
#[inline(always)]
pub fn part<E, X, L, U: Update<L>, R, F>(_element: PhantomData<E>, row: R, leaf: F, _: U) -> Part<E, X, L, U, R, F>
where
    R: Fn(&mut E) -> Option<&mut [X]>,
    F: Fn(&mut X) -> &mut L,
{
    Part { row, leaf, width: 0, held: Vec::new(), log: Vec::new(), types: PhantomData }
}

/// `_borrow` takes all the parts at once, and is only there to be checked.
#[inline(always)]
pub fn apart<E>(_element: PhantomData<E>, _borrow: impl Fn(&mut E)) {}

/// The row of a part that has no index.
#[inline(always)]
pub fn only<E>(element: &mut E) -> Option<&mut [E]> {
    Some(std::slice::from_mut(element))
}

impl<E, X, L: crate::algebra::number::Scalar, M: Monoid<L>, R, F> Part<E, X, L, Combining<M>, R, F> {
    /// A leaf, before the update.
    #[inline(always)]
    pub fn blank(&self) -> Partial<M, L> {
        Partial::identity()
    }
}

impl<E, X, L, U: Update<L>, R: Fn(&mut E) -> Option<&mut [X]>, F: Fn(&mut X) -> &mut L> Part<E, X, L, U, R, F> {
    #[inline(always)]
    #[track_caller]
    fn leaf<'e>(&self, element: &'e mut E, d: usize) -> &'e mut L
    where
        X: 'e,
    {
        (self.leaf)(&mut (self.row)(element).expect("parallel_reduce: the rows of a target must be contiguous")[d])
    }

    /// Coerces a value to the type that is stored or pushed.
    #[inline(always)]
    pub fn step(&self, step: U::Step) -> U::Step {
        step
    }

    /// `elements` are the user's, or none in a fork. There are `len` in all.
    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, (elements, len): (&mut [E], usize), step: U::Step, k: usize, d: usize) {
        if let Some(element) = elements.get_mut(k) {
            return U::step(self.leaf(element, d), step);
        }
        assert!(k < len, "index out of bounds: the len is {len} but the index is {k}");
        match self.held.get_mut(k * self.width + d.min(self.width)).filter(|_| d < self.width) {
            Some(held) => U::hold(held, step),
            None => self.log.push((k, d, step)),
        }
    }
}

/// A list of the parts of an `E`.
pub trait Parts<E>: Sized {
    const EXACT: bool;

    /// The number of leaves in `element`, if they can be reached.
    fn leaves(&self, element: &mut E) -> Option<usize>;
    /// Lets copies hold the leaves that all of `elements` have.
    fn measure(&mut self, elements: &mut [E]);
    /// The same parts, with nothing done to `len` elements.
    fn fork(&self, len: usize) -> Self;
    /// Makes room for `len` elements, which have one leaf in each part.
    fn grow(&mut self, len: usize);
    /// Takes in a fork, whose element `k` is our `place(k)`.
    fn merge(&mut self, later: Self, place: &dyn Fn(usize) -> usize);
    /// Applies what is held for element `k`.
    fn apply_held(&mut self, k: usize, element: &mut E);
    /// Applies the updates that were not held.
    fn apply_log(&mut self, elements: &mut [E]);
}

impl<E> Parts<E> for () {
    const EXACT: bool = true;

    fn leaves(&self, _: &mut E) -> Option<usize> {
        Some(0)
    }
    fn measure(&mut self, _: &mut [E]) {}
    fn fork(&self, _: usize) {}
    #[inline(always)]
    fn grow(&mut self, _: usize) {}
    fn merge(&mut self, (): (), _: &dyn Fn(usize) -> usize) {}
    #[inline(always)]
    fn apply_held(&mut self, _: usize, _: &mut E) {}
    fn apply_log(&mut self, _: &mut [E]) {}
}

impl<E, X, L, U: Update<L>, R, F, Rest: Parts<E>> Parts<E> for (Part<E, X, L, U, R, F>, Rest)
where
    R: Copy + Fn(&mut E) -> Option<&mut [X]>,
    F: Copy + Fn(&mut X) -> &mut L,
{
    const EXACT: bool = U::EXACT && Rest::EXACT;

    fn leaves(&self, element: &mut E) -> Option<usize> {
        Some((self.0.row)(element)?.len() + self.1.leaves(element)?)
    }

    fn measure(&mut self, elements: &mut [E]) {
        let widths =
            elements.iter_mut().map(|element: &mut E| (self.0.row)(element).map_or(0, |row: &mut [X]| row.len()));
        self.0.width = widths.min().unwrap_or(0);
        self.1.measure(elements);
    }

    fn fork(&self, len: usize) -> Self {
        let held: Vec<U::Held> = std::iter::repeat_with(U::nothing).take(len * self.0.width).collect();
        (Part { held, log: Vec::new(), ..self.0 }, self.1.fork(len))
    }

    #[inline(always)]
    fn grow(&mut self, len: usize) {
        self.0.width = 1;
        self.0.held.resize_with(len, U::nothing);
        self.1.grow(len);
    }

    fn merge(&mut self, (part, rest): Self, place: &dyn Fn(usize) -> usize) {
        let (width, mut later) = (self.0.width, part.held.into_iter());
        for k in 0..later.len().checked_div(width).unwrap_or(0) {
            let ours: &mut [U::Held] = &mut self.0.held[place(k) * width..][..width];
            ours.iter_mut().zip(&mut later).for_each(|(held, later): (&mut U::Held, U::Held)| U::merge(held, later));
        }
        self.0.log.extend(part.log);
        self.1.merge(rest, place);
    }

    #[inline(always)]
    fn apply_held(&mut self, k: usize, element: &mut E) {
        for d in 0..if self.0.held.is_empty() { 0 } else { self.0.width } {
            let held: U::Held = std::mem::replace(&mut self.0.held[k * self.0.width + d], U::nothing());
            U::apply(self.0.leaf(element, d), held);
        }
        self.1.apply_held(k, element);
    }

    fn apply_log(&mut self, elements: &mut [E]) {
        for (k, d, step) in std::mem::take(&mut self.0.log) {
            U::step(self.0.leaf(&mut elements[k], d), step);
        }
        self.1.apply_log(elements);
    }
}

//! How updates that were made on different threads meet.
//!
//! | File | A fork |
//! |---|---|
//! | [`ordered`] | lists its updates |
//! | [`privatized`] | has a copy of the target |
//! | [`paged`] | has a copy of the pages that it touches |
//! | [`patch`] | has a copy of one short range |
//! | [`atomic`] | updates the user's slice |
//! | [`shared`] | updates a concurrent map |
//!
//! [`auto`] chooses at run time among the first four, which use [`Keeper`]s. A keeper knows the leaves
//! of one part as cells: leaf `d` of element `k` is cell `k * width + d`.

pub mod atomic;
pub mod auto;
pub mod ordered;
pub mod paged;
pub mod patch;
pub mod privatized;
pub mod shared;

use super::route::Route;
use super::update::Update;
use crate::executor::hands::Hands;

/// What a fork keeps of the updates `U` of one part.
pub trait Keeper<R: Route, U: Update<R::Leaf>> {
    /// Takes in what was kept of the next iterations.
    fn merge(&mut self, later: Self, hands: Hands);
    fn apply(&mut self, cells: Cells<R, U>, elements: &mut [R::Element], hands: Hands);
}

/// The cells of a part, and what is done to them.
#[derive(Clone, Copy)]
pub struct Cells<R, U> {
    pub route: R,
    pub update: U,
    /// The leaves that every element is known to have, if the route does not tell.
    pub measured: usize,
}

/// The elements that one thread merges at a time.
const SHARE: usize = 64 * paged::PAGE;

impl<R: Route, U: Update<R::Leaf>> Cells<R, U> {
    #[inline(always)]
    pub fn width(self) -> usize {
        R::WIDTH.unwrap_or(self.measured)
    }

    #[inline(always)]
    #[track_caller]
    pub fn step(self, element: &mut R::Element, d: usize, step: U::Step) {
        self.route.visit(element, d, |leaf: &mut R::Leaf| self.update.step(leaf, step));
    }

    /// Applies `held` to the leaves from `first` on, and leaves nothing in it.
    #[inline(always)]
    pub fn apply_row(self, element: &mut R::Element, first: usize, held: &mut [U::Held]) {
        for (d, held) in (first..).zip(held) {
            let held: U::Held = std::mem::replace(held, U::nothing());
            self.route.visit(element, d, |leaf: &mut R::Leaf| self.update.apply(leaf, held));
        }
    }

    /// As `apply_row`, for the cells from `first` on. Those past the last element hold nothing.
    fn apply_run(self, elements: &mut [R::Element], first: usize, held: &mut [U::Held]) {
        let width: usize = self.width();
        let (mut elements, d) = (elements[first / width..].iter_mut(), first % width);
        let (head, held): (&mut [U::Held], &mut [U::Held]) = held.split_at_mut(((width - d) % width).min(held.len()));
        if let Some(element) = (d > 0).then(|| elements.next()).flatten() {
            self.apply_row(element, d, head);
        }
        let (rows, tail): (&mut [U::Held], &mut [U::Held]) = held.split_at_mut(held.len() / width * width);
        let (elements, count): (&mut [R::Element], usize) = (elements.into_slice(), rows.len() / width);
        for (element, row) in elements.iter_mut().zip(rows.chunks_exact_mut(width)) {
            self.apply_row(element, 0, row);
        }
        if let Some(element) = elements.get_mut(count) {
            self.apply_row(element, 0, tail);
        }
    }
}

/// Merges `later` into `held`, cell by cell, and leaves nothing in it.
pub fn merge_run<L, U: Update<L>>(held: &mut [U::Held], later: &mut [U::Held]) {
    for (held, later) in held.iter_mut().zip(later) {
        U::merge(held, std::mem::replace(later, U::nothing()));
    }
}

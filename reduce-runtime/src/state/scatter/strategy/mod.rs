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
//! The schedule chooses at run time among the first four, whose state is [`kept`]. That knows the leaves
//! of one part as cells: leaf `d` of element `k` is cell `k * width + d`.

pub mod atomic;

pub mod kept;
pub mod ordered;
pub mod paged;
pub mod patch;
pub mod privatized;
pub mod shared;

use super::route::Route;
use super::update::Update;
use ordered::Log;

/// The cells of a part, and what is done to them.
#[derive(Clone, Copy)]
pub struct Cells<R, U> {
    pub route: R,
    pub update: U,
    /// The leaves that every element is known to have, if the route does not tell.
    pub measured: usize,
}

/// The elements that one thread merges at a time.
pub const SHARE: usize = 64 * paged::PAGE;

impl<R: Route, U: Update<R::Leaf>> Cells<R, U> {
    #[inline(always)]
    pub fn width(self) -> usize {
        if let Some(width) = R::WIDTH { width } else { self.measured }
    }

    #[inline(always)]
    #[track_caller]
    pub fn step(self, element: &mut R::Element, d: usize, step: U::Step) {
        self.route.visit(
            element,
            d,
            #[inline(always)]
            |leaf| self.update.step(leaf, step),
        );
    }

    /// Applies `held` to the leaves from `first` on, and leaves nothing in it.
    #[inline(always)]
    pub fn apply_row(self, element: &mut R::Element, first: usize, held: &mut [U::Held]) {
        let mut d = 0;
        while d < held.len() {
            let held = std::mem::replace(&mut held[d], U::nothing());
            self.route.visit(element, first + d, |leaf| self.update.apply(leaf, held));
            d += 1;
        }
    }

    /// As `apply_row`, for the cells from `first` on. Those past the last element hold nothing.
    pub fn apply_run(self, elements: &mut [R::Element], first: usize, held: &mut [U::Held]) {
        let width = self.width();
        let (head, mut next) = (((width - first % width) % width).min(held.len()), first / width);
        let (head, held) = held.split_at_mut(head);
        if first % width > 0 {
            self.apply_row(&mut elements[next], first % width, head);
            next += 1;
        }
        let rows = (held.len() / width).min(elements.len() - next);
        let ((whole, tail), (elements, later)) = (held.split_at_mut(rows * width), elements[next..].split_at_mut(rows));
        let mut k = 0;
        while k < rows {
            self.apply_row(&mut elements[k], 0, &mut whole[k * width..(k + 1) * width]);
            k += 1;
        }
        if let [element, ..] = later {
            self.apply_row(element, 0, tail);
        }
    }

    /// Applies the updates in `log`, and leaves it empty.
    pub fn apply_log(self, elements: &mut [R::Element], log: &mut Log<U::Step>) {
        for (cell, step) in log.cells.drain(..) {
            self.step(&mut elements[cell / self.width()], cell % self.width(), step);
        }
        for (k, d, step) in log.ragged.drain(..) {
            self.step(&mut elements[k], d, step);
        }
    }
}

/// Merges `later` into `held`, cell by cell, and leaves nothing in it.
pub fn merge_run<L, U: Update<L>>(held: &mut [U::Held], later: &mut [U::Held]) {
    for (held, later) in held.iter_mut().zip(later) {
        U::merge(held, std::mem::replace(later, U::nothing()));
    }
}

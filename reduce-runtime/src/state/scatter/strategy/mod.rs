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
mod spare;

use super::route::Route;
use super::update::Update;
use crate::lean::{counted, drain};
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
        self.update.step(self.route.leaf(element, d), step);
    }

    /// Applies `held` to the leaves from `first` on, and leaves nothing in it.
    #[inline(always)]
    pub fn apply_row(self, element: &mut R::Element, first: usize, held: &mut [U::Held]) {
        counted!(for d in 0..(held.len()) {
            self.update.apply(self.route.leaf(element, first + d), std::mem::replace(&mut held[d], U::nothing()));
        });
    }

    /// As `apply_row`, for the cells from `first` on. Those past the last element hold nothing.
    pub fn apply_run(self, elements: &mut [R::Element], first: usize, held: &mut [U::Held]) {
        let width = self.width();
        let (k, d) = (first / width, first % width);
        let head = if const { matches!(R::WIDTH, Some(1)) } || d == 0 { 0 } else { (width - d).min(held.len()) };
        let (head, held) = held.split_at_mut(head);
        if const { !matches!(R::WIDTH, Some(1)) } && d > 0 {
            self.apply_row(&mut elements[k], d, head);
        }
        let elements = elements.split_at_mut(k + usize::from(d > 0)).1;
        let rows = (held.len() / width).min(elements.len());
        let (whole, tail) = held.split_at_mut(rows * width);
        counted!(for k in 0..rows {
            counted!(for d in 0..width {
                self.update.apply(
                    self.route.leaf(&mut elements[k], d),
                    std::mem::replace(&mut whole[k * width + d], U::nothing()),
                );
            });
        });
        if const { !matches!(R::WIDTH, Some(1)) } && rows < elements.len() {
            self.apply_row(&mut elements[rows], 0, tail);
        }
    }

    /// Applies the updates in `log`, and leaves it empty.
    pub fn apply_log(self, elements: &mut [R::Element], log: &mut Log<U::Step>) {
        let width = self.width();
        drain(
            &mut log.cells,
            #[inline(always)]
            |(cell, step)| self.step(&mut elements[cell / width], cell % width, step),
        );
        if const { R::WIDTH.is_none() } {
            drain(&mut log.ragged, |(k, d, step)| self.step(&mut elements[k], d, step));
        }
    }
}

/// Merges `later` into `held`, cell by cell, and leaves nothing in it.
pub fn merge_run<L, U: Update<L>>(held: &mut [U::Held], later: &mut [U::Held]) {
    counted!(for cell in 0..(held.len().min(later.len())) {
        U::merge(&mut held[cell], std::mem::replace(&mut later[cell], U::nothing()));
    });
}

//! The strategy `privatized` on a large target: a copy that has only the pages that it touches.

use super::ordered::Log;
use super::{Cells, Keeper, SHARE, merge_run};
use crate::executor::hands::Hands;
use crate::scatter::route::Route;
use crate::scatter::update::Update;

/// Cells.
pub const PAGE: usize = 256;

type Pages<H> = [Option<Box<[H]>>];

pub struct Paged<H>(Box<Pages<H>>);

impl<H> Default for Paged<H> {
    fn default() -> Self {
        Self(Box::default())
    }
}

impl<H> Paged<H> {
    pub fn new(cells: usize) -> Self {
        Self((0..cells.div_ceil(PAGE)).map(|_| None).collect())
    }

    /// Takes the updates out of `log`, unless this is a copy of nothing.
    pub fn settle<L, U: Update<L, Held = H>>(&mut self, log: &mut Log<U::Step>) {
        if self.0.is_empty() {
            return;
        }
        for (cell, step) in log.cells.drain(..) {
            let page: &mut [H] = self.0[cell / PAGE].get_or_insert_with(|| (0..PAGE).map(|_| U::nothing()).collect());
            U::hold(&mut page[cell % PAGE], step);
        }
    }
}

impl<R: Route, U: Update<R::Leaf>> Keeper<R, U> for Paged<U::Held> {
    fn merge(&mut self, mut later: Self, hands: Hands) {
        let merge = |(pages, later): (&mut Pages<U::Held>, &mut Pages<U::Held>)| {
            for (page, later) in pages.iter_mut().zip(later) {
                match (page, later.take()) {
                    (Some(page), Some(mut later)) => merge_run::<R::Leaf, U>(page, &mut later),
                    (page, later) => *page = page.take().or(later),
                }
            }
        };
        // SAFETY: only parts of sinks are passed.
        unsafe { hands.each(self.0.chunks_mut(SHARE / PAGE).zip(later.0.chunks_mut(SHARE / PAGE)), merge) };
    }

    fn apply(&mut self, cells: Cells<R, U>, elements: &mut [R::Element], hands: Hands) {
        let apply = |(elements, pages): (&mut [R::Element], &mut Pages<U::Held>)| {
            for (number, page) in pages.iter_mut().enumerate() {
                page.take().into_iter().for_each(|mut page| cells.apply_run(elements, number * PAGE, &mut page));
            }
        };
        let shares = elements.chunks_mut(SHARE).zip(self.0.chunks_mut(SHARE / PAGE * cells.width().max(1)));
        // SAFETY: as above.
        unsafe { hands.each(shares, apply) };
    }
}

//! The strategy `privatized` on a large target: a copy that has only the pages that it touches.

use super::kept::ApplyRun;
use super::ordered::Log;
use super::{SHARE, merge_run};
use crate::lean::{counted, drain, refill};
use crate::pool::helpers::Helpers;
use crate::state::scatter::update::Update;

/// Cells.
pub const PAGE: usize = 256;

/// A page that has not been touched is empty.
pub struct Paged<H>(Vec<Vec<H>>);

impl<H> Paged<H> {
    pub const EMPTY: Self = Self(Vec::new());

    pub fn cover(&mut self, cells: usize) {
        refill(&mut self.0, cells.div_ceil(PAGE), Vec::new);
    }

    /// Takes the updates out of `log`, unless this is a copy of nothing.
    pub fn settle<L, U: Update<L, Held = H>>(&mut self, log: &mut Log<U::Step>) {
        if self.0.is_empty() {
            return;
        }
        let pages = &mut *self.0;
        drain(&mut log.cells, |(cell, step)| {
            let page = &mut pages[cell / PAGE];
            if page.is_empty() {
                refill(page, PAGE, U::nothing);
            }
            U::hold(&mut (**page)[cell % PAGE], step);
        });
    }

    pub fn merge<L, U: Update<L, Held = H>>(&mut self, later: &mut Self, helpers: Helpers) {
        let merge = |pages: &mut [Vec<H>], later: &mut [Vec<H>]| {
            counted!(for number in 0..(pages.len()) {
                let (page, mut later) = (&mut pages[number], std::mem::take(&mut later[number]));
                if page.is_empty() { *page = later } else { merge_run::<L, U>(page, &mut later) }
            });
        };
        // SAFETY: only parts of sinks are passed.
        unsafe { helpers.zip((&mut self.0, SHARE / PAGE), (&mut later.0, SHARE / PAGE), &merge) };
    }

    pub fn apply<E>(&mut self, elements: &mut [E], width: usize, helpers: Helpers, apply_run: ApplyRun<'_, E, H>) {
        let apply = |elements: &mut [E], pages: &mut [Vec<H>]| {
            counted!(for number in 0..(pages.len()) {
                if !pages[number].is_empty() {
                    apply_run(elements, number * PAGE, &mut std::mem::take(&mut pages[number]));
                }
            });
        };
        // SAFETY: only parts of sinks are passed.
        unsafe { helpers.zip((elements, SHARE), (&mut self.0, SHARE / PAGE * width.max(1)), &apply) };
    }
}

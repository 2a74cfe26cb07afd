//! One part of a target's elements that a loop updates: `a[k]`, `a[k].mass`, `a[k].sum[d]`.

use super::out_of_bounds;
use super::route::Route;
use super::strategy::Cells;
use super::strategy::kept::{Aside, Kept};
use super::update::{Operator, Update};
use crate::state::sinks::Access;

pub struct Part<R: Route, U: Update<R::Leaf>> {
    pub(crate) cells: Cells<R, U>,
    /// Its copy has the width of the cells.
    pub(crate) kept: Kept<R::Leaf, U>,
}

/// Where the updates of all the parts of a target go.
pub struct At<'e, E> {
    pub(super) access: Access,
    /// The user's, under [`Access::Direct`]. Otherwise there are none.
    pub(super) elements: &'e mut [E],
    pub(super) len: usize,
}

#[inline]
pub fn part<R: Route, U: Update<R::Leaf>>(route: R, update: U) -> Part<R, U> {
    Part::new(Cells { route, update, measured: 0 })
}

impl<R: Route, U: Update<R::Leaf>> Part<R, U> {
    #[inline]
    pub(crate) fn new(cells: Cells<R, U>) -> Self {
        Self { cells, kept: Kept::new(cells.width()) }
    }

    /// A leaf, before the update.
    #[inline(always)]
    pub fn blank(&self) -> U::Step
    where
        U: Operator<R::Leaf>,
    {
        U::blank()
    }

    /// Coerces a value to the type that is stored or pushed.
    #[inline(always)]
    pub fn step(&self, step: U::Step) -> U::Step {
        step
    }

    /// Whether element `k` is not beyond a patch. It only tells the compiler what `holds` will find.
    #[inline(always)]
    pub fn is_near(&self, at: &At<'_, R::Element>, k: usize) -> bool {
        !matches!(at.access, Access::Patch) || self.kept.copy.has(k)
    }

    /// Whether what a fork holds for leaf `d` of element `k` is at hand.
    #[inline(always)]
    #[track_caller]
    pub(super) fn holds(&self, at: &At<'_, R::Element>, k: usize, d: usize) -> bool {
        if let Access::Patch = at.access {
            return self.kept.copy.has(k) && d < self.cells.width();
        } else if k >= self.kept.copy.len() {
            out_of_bounds(at.len, k);
        }
        (const { R::WIDTH.is_some() }) || d < self.cells.width()
    }

    /// What a fork [`holds`](Self::holds).
    #[inline(always)]
    #[track_caller]
    pub(super) fn held(&mut self, at: &At<'_, R::Element>, k: usize, d: usize) -> &mut U::Held {
        // SAFETY: the copy has the width of the cells.
        unsafe { self.kept.copy.cell(k, !matches!(at.access, Access::Patch), d, self.cells.width()) }
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, at: &mut At<'_, R::Element>, step: U::Step, k: usize, d: usize) {
        if let Access::Direct = at.access {
            self.cells.step(&mut at.elements[k], d, step);
        } else if self.holds(at, k, d) {
            U::hold(self.held(at, k, d), step);
        } else {
            log(
                if let Some(aside) = &mut self.kept.aside { Some(aside) } else { None },
                step,
                [k, d],
                at.len,
                self.cells.width(),
                const { R::WIDTH.is_some() },
            );
        }
    }
}

/// Lists an update of leaf `d` of element `k`, among `len` elements that have `width` leaves, and no more if that `is_fixed`.
#[cold]
#[inline(never)]
#[track_caller]
fn log<H, S>(aside: Option<&mut Aside<H, S>>, step: S, [k, d]: [usize; 2], len: usize, width: usize, is_fixed: bool) {
    let log = &mut aside.expect("a fork has a log").log;
    if k >= len {
        out_of_bounds(len, k);
    } else if d < width {
        log.cells.push((k * width + d, step));
    } else if is_fixed {
        out_of_bounds(width, d);
    } else {
        log.ragged.push((k, d, step));
    }
}

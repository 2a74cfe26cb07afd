//! One part of a target's elements that a loop updates: `a[k]`, `a[k].mass`, `a[k].sum[d]`.

use super::out_of_bounds;
use super::route::Route;
use super::strategy::Cells;
use super::strategy::ordered::Log;
use super::strategy::paged::Paged;
use super::strategy::patch::{Patch, Spares};
use super::strategy::privatized::Private;
use super::update::{Operator, Update};
use crate::sinks::Access;

/// The keepers that are not in use are empty.
pub struct Part<R: Route, U: Update<R::Leaf>> {
    pub(super) cells: Cells<R, U>,
    pub(super) copy: Private<R, U::Held>,
    /// Boxed, so that the compiler can see that logging leaves the rest of the sink alone.
    aside: Option<Box<Aside<U::Held, U::Step>>>,
}

/// An update that the copy does not cover goes to the log, and may move on from there.
pub(super) struct Aside<H, S> {
    pub log: Log<S>,
    pub pages: Paged<H>,
    pub patch: Option<Patch<H>>,
    /// Once the loop may use patches.
    pub spares: Option<Spares<H>>,
}

type Keepers<'p, R, H, S> = (&'p mut Private<R, H>, &'p mut Aside<H, S>);

/// Where the updates of all the parts of a target go.
pub struct At<'e, E> {
    pub(super) access: Access,
    /// The user's, under [`Access::Direct`].
    pub(super) elements: &'e mut [E],
    pub(super) len: usize,
}

#[inline(always)]
pub fn part<R: Route, U: Update<R::Leaf>>(route: R, update: U) -> Part<R, U> {
    Part::new(Cells { route, update, measured: 0 })
}

impl<R: Route, U: Update<R::Leaf>> Part<R, U> {
    #[inline(always)]
    pub(super) fn new(cells: Cells<R, U>) -> Self {
        Self { cells, copy: Private::new(cells.measured, Vec::new()), aside: None }
    }

    /// Must be called before an update is logged.
    pub(super) fn aside_mut(&mut self) -> &mut Aside<U::Held, U::Step> {
        self.split().1
    }

    pub(super) fn split(&mut self) -> Keepers<'_, R, U::Held, U::Step> {
        let new = || Box::new(Aside { log: Log::default(), pages: Paged::default(), patch: None, spares: None });
        (&mut self.copy, self.aside.get_or_insert_with(new))
    }

    pub(super) fn aside(&self) -> Option<&Aside<U::Held, U::Step>> {
        self.aside.as_deref()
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
    pub fn is_near(&self, at: At<'_, R::Element>, k: usize) -> bool {
        at.access != Access::Patch || self.copy.has(k)
    }

    /// Whether what a fork holds for leaf `d` of element `k` is at hand.
    #[inline(always)]
    #[track_caller]
    pub(super) fn holds(&self, at: &At<'_, R::Element>, k: usize, d: usize) -> bool {
        if at.access == Access::Patch {
            return self.copy.has(k) && d < self.copy.width();
        } else if k >= self.copy.len() {
            out_of_bounds(at.len, k);
        }
        R::WIDTH.is_some() || d < self.copy.width()
    }

    /// What a fork [`holds`](Self::holds).
    #[inline(always)]
    #[track_caller]
    pub(super) fn held(&mut self, at: &At<'_, R::Element>, k: usize, d: usize) -> &mut U::Held {
        let row: &mut [U::Held] = if at.access == Access::Patch { self.copy.row(k) } else { self.copy.nth_row(k) };
        &mut row[d]
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, at: At<'_, R::Element>, step: U::Step, k: usize, d: usize) {
        if at.access == Access::Direct {
            self.cells.step(&mut at.elements[k], d, step);
        } else if self.holds(&at, k, d) {
            U::hold(self.held(&at, k, d), step);
        } else {
            log::<R, U::Held, U::Step>(self.aside.as_deref_mut(), step, k, d, at.len, self.cells.measured);
        }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn log<R: Route, H, S>(aside: Option<&mut Aside<H, S>>, step: S, k: usize, d: usize, len: usize, measured: usize) {
    let (log, width): (&mut Log<S>, usize) = (&mut aside.expect("a fork has a log").log, R::WIDTH.unwrap_or(measured));
    if k >= len {
        out_of_bounds(len, k);
    } else if d < width {
        log.cells.push((k * width + d, step));
    } else if R::WIDTH.is_some() {
        out_of_bounds(width, d);
    } else {
        log.ragged.push((k, d, step));
    }
}

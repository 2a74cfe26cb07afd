//! The strategy `privatized` where neighbouring iterations update neighbouring elements, as in a mesh.
//!
//! A patch is a copy, for a short run of iterations, of the elements around the first one that they update.
//! It is applied while it is still in the cache, and its memory then serves the next patch.
//!
//! The hot loop is as fast as the plain one only if the copy stands still. So it logs an update that the copy
//! does not cover yet, and the copy grows when the loop pauses. How far it has grown changes no result.

use super::Cells;
use super::ordered::Log;
use super::privatized::Private;
use crate::scatter::route::Route;
use crate::scatter::update::Update;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The cells on each side of the first update. Part of the documented order of arithmetic.
pub const REACH: usize = 1 << 17;

/// The least by which a copy grows, in cells.
const MARGIN: usize = 256;

/// What a patch leaves for the next.
pub struct Spare<H> {
    memory: Vec<H>,
    /// The elements that it covered below its first update, and from there on.
    extent: (usize, usize),
}

pub type Spares<H> = Arc<Mutex<Vec<Spare<H>>>>;

const NOT_POISONED: &str = "nothing panics under the lock of the spares";

pub struct Patch<H> {
    spares: Spares<H>,
    extent: (usize, usize),
    /// The element of the first update.
    anchor: Option<usize>,
    /// The entries at the start of the log that are out of reach.
    far: usize,
}

impl<H> Patch<H> {
    /// A patch, and the memory for its copy.
    pub fn new(spares: &Spares<H>) -> (Self, Vec<H>) {
        let spare: Option<Spare<H>> = spares.lock().expect(NOT_POISONED).pop();
        let Spare { memory, extent } = spare.unwrap_or(Spare { memory: Vec::new(), extent: (0, 1) });
        (Self { spares: Arc::clone(spares), extent, anchor: None, far: 0 }, memory)
    }

    /// Moves the updates that are within reach from `log` to `copy`, and returns whether there were any. The
    /// target has `len` elements.
    pub fn settle<R: Route, U: Update<R::Leaf, Held = H>>(
        &mut self,
        cells: Cells<R, U>,
        copy: &mut Private<R, H>,
        log: &mut Log<U::Step>,
        len: usize,
    ) -> bool {
        let (width, Some(&(cell, _))): (usize, _) = (cells.width(), log.cells.get(self.far)) else { return false };
        let anchor: usize = *self.anchor.get_or_insert(cell / width);
        let reach: Range<usize> = anchor.saturating_sub(REACH / width)..len.min(anchor + REACH / width + 1);
        let margin: usize = (MARGIN / width).max(copy.elements().len() / 4);
        let mut wanted: Range<usize> = anchor.saturating_sub(self.extent.0)..anchor + self.extent.1;
        for k in log.cells[self.far..].iter().map(|&(cell, _)| cell / width).filter(|k: &usize| reach.contains(k)) {
            if k < wanted.start {
                wanted.start = k.saturating_sub(margin);
            } else if k >= wanted.end {
                wanted.end = k + 1 + margin;
            }
        }
        self.extent = (anchor - wanted.start, wanted.end - anchor);
        copy.cover(wanted.start.max(reach.start)..wanted.end.min(reach.end), U::nothing);

        let logged: usize = log.cells.len();
        for (cell, step) in log.cells.extract_if(self.far.., |(cell, _)| reach.contains(&(*cell / width))) {
            U::hold(&mut copy.row(cell / width)[cell % width], step);
        }
        self.far = log.cells.len();
        self.far < logged
    }

    pub fn retire(self, memory: Vec<H>) {
        self.spares.lock().expect(NOT_POISONED).push(Spare { memory, extent: self.extent });
    }
}

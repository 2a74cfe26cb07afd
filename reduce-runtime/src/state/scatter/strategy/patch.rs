//! The strategy `privatized` where neighbouring iterations update neighbouring elements, as in a mesh.
//!
//! A patch is a copy, for a short run of iterations, of the elements around the first one that they update.
//! It is applied while it is still in the cache, and its memory then serves the next patch.
//!
//! The hot loop is as fast as the plain one only if the copy stands still. So it logs an update that the copy
//! does not cover yet, and the copy grows when the loop pauses. How far it has grown changes no result.

use super::ordered::Log;
use super::privatized::Private;
use super::spare::Memory;
use crate::lean::drain;
use crate::order::PATCH_REACH;
use crate::pool::lock_awake;
use crate::state::scatter::update::Update;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The least by which a copy grows, in cells.
const MARGIN: usize = 256;

/// What a patch leaves for the next.
pub struct Spare {
    memory: Memory,
    /// The elements that it covered below its first update, and from there on.
    extent: (usize, usize),
}

pub type Spares = Arc<Mutex<Vec<Spare>>>;

pub struct Patch {
    spares: Spares,
    span: Span,
}

/// Where a patch lies.
struct Span {
    extent: (usize, usize),
    /// The element of the first update.
    anchor: Option<usize>,
    /// The entries at the start of the log that are out of reach.
    far: usize,
}

impl Span {
    /// Grows for `count` updates, each of an `element` of `width` cells, among `len` of which `covered` are so now. Returns the
    /// elements that are within reach, and those to cover.
    fn grow(
        &mut self,
        count: usize,
        element: &dyn Fn(usize) -> usize,
        width: usize,
        len: usize,
        covered: usize,
    ) -> (Range<usize>, Range<usize>) {
        let anchor = *self.anchor.get_or_insert(element(0));
        let reach = anchor.saturating_sub(PATCH_REACH / width)..len.min(anchor + PATCH_REACH / width + 1);
        let margin = (MARGIN / width).max(covered / 4);
        let mut wanted = anchor.saturating_sub(self.extent.0)..anchor + self.extent.1;
        for k in (0..count).map(element).filter(|k| reach.contains(k)) {
            if k < wanted.start {
                wanted.start = k.saturating_sub(margin);
            } else if k >= wanted.end {
                wanted.end = k + 1 + margin;
            }
        }
        self.extent = (anchor - wanted.start, wanted.end - anchor);
        (reach.clone(), wanted.start.max(reach.start)..wanted.end.min(reach.end))
    }
}

impl Patch {
    /// Puts a patch in `place`, and returns the memory for its copy.
    pub fn start(place: &mut Option<Self>, spares: &Spares) -> Memory {
        let spare = lock_awake(spares).pop();
        let Spare { memory, extent } = spare.unwrap_or(Spare { memory: Memory::NONE, extent: (0, 1) });
        *place = Some(Self { spares: Arc::clone(spares), span: Span { extent, anchor: None, far: 0 } });
        memory
    }

    /// Moves the updates that are within reach from `log` to `copy`, and returns whether there were any. The
    /// target has `len` elements.
    pub fn settle<L, U: Update<L>>(&mut self, copy: &mut Private<U::Held>, log: &mut Log<U::Step>, len: usize) -> bool {
        let (width, logged, cells) = (copy.width(), log.cells.len(), &log.cells[self.span.far..]);
        if cells.is_empty() {
            return false;
        }
        let (reach, wanted) = self.span.grow(cells.len(), &|update| cells[update].0 / width, width, len, copy.len());
        copy.cover(wanted, U::nothing);
        let mut later = log.cells.split_off(self.span.far);
        drain(&mut later, |(cell, step)| match cell / width {
            k if reach.start <= k && k < reach.end => U::hold(&mut copy.row(k)[cell % width], step),
            _ => log.cells.push((cell, step)),
        });
        self.span.far = log.cells.len();
        self.span.far < logged
    }

    pub fn retire(self, memory: Memory) {
        lock_awake(&self.spares).push(Spare { memory, extent: self.span.extent });
    }
}

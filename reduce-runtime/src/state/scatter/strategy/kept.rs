//! All that a fork keeps of the updates of one part. It does not know the part's route, so loops that make the same kind of
//! update share this code.

use super::ordered::Log;
use super::paged::Paged;
use super::patch::{Patch, Spares};
use super::privatized::Private;
use super::spare::Memory;
use crate::lean::{counted, drain};
use crate::pool::helpers::Helpers;
use crate::state::scatter::sample::Sample;
use crate::state::scatter::update::Update;
use crate::state::sinks::Holding;

/// Applies some held values to the cells of some elements, from the cell with this number on.
pub type ApplyRun<'a, E, H> = &'a dyn Fn(&mut [E], usize, &mut [H]);

/// The keepers that are not in use are empty.
pub struct Kept<L, U: Update<L>> {
    pub copy: Private<U::Held>,
    /// Boxed, so that the compiler can see that logging leaves the rest of the sink alone.
    pub aside: Option<Box<AsideOf<L, U>>>,
}

/// An update that the copy does not cover goes to the log, and may move on from there.
pub struct Aside<H, S> {
    pub log: Log<S>,
    pages: Paged<H>,
    patch: Option<Patch>,
    /// Once the loop may use patches.
    spares: Option<Spares>,
}

type AsideOf<L, U> = Aside<<U as Update<L>>::Held, <U as Update<L>>::Step>;

impl<H, S> Aside<H, S> {
    #[inline(never)]
    fn new() -> Box<Self> {
        Box::new(Self { log: Log::EMPTY, pages: Paged::EMPTY, patch: None, spares: None })
    }
}

impl<L, U: Update<L>> Kept<L, U> {
    /// For elements of `width` cells.
    #[inline]
    pub fn new(width: usize) -> Self {
        Self { copy: Private::new(width, Vec::new()), aside: None }
    }

    fn split(&mut self) -> (&mut Private<U::Held>, &mut AsideOf<L, U>) {
        match &mut self.aside {
            Some(aside) => (&mut self.copy, aside),
            none => (&mut self.copy, none.insert(Aside::new())),
        }
    }

    /// Must be called before an update is logged.
    pub fn log(&mut self) -> &mut Log<U::Step> {
        &mut self.split().1.log
    }

    pub fn logged(&self) -> usize {
        if let Some(aside) = &self.aside { aside.log.len() } else { 0 }
    }

    /// The same keepers, with nothing done to `len` elements.
    #[inline(never)]
    pub fn fork(&self, holding: Holding, len: usize) -> Self {
        let (width, mut aside) = (self.copy.width(), Aside::new());
        let mut copy = Private::new(width, Vec::new());
        match (holding, if let Some(aside) = &self.aside { &aside.spares } else { &None }) {
            (Holding::Copy, _) => copy.cover(0..len, U::nothing),
            (Holding::Pages, _) => aside.pages.cover(len * width),
            (Holding::Patch, Some(spares)) => {
                copy = Private::new(width, Patch::start(&mut aside.patch, spares).into_vec())
            }
            (_, spares) => aside.spares.clone_from(spares),
        }
        Self { copy, aside: Some(aside) }
    }

    /// Moves logged updates to the patch or the pages, and returns whether a patch had to take any.
    #[inline(never)]
    pub fn settle(&mut self, len: usize) -> bool {
        let (copy, Aside { log, pages, patch, .. }) = self.split();
        pages.settle::<L, U>(log);
        if let Some(patch) = patch { patch.settle::<L, U>(copy, log, len) } else { false }
    }

    /// Takes in what a fork has kept of the next iterations. It has the same holding, or has listed updates for our copy.
    #[inline(never)]
    pub fn merge(&mut self, mut later: Self, helpers: Helpers) {
        let ((copy, ours), (later, theirs)) = (self.split(), later.split());
        ours.pages.merge::<L, U>(&mut theirs.pages, helpers);
        if later.len() == copy.len() {
            copy.merge::<L, U>(later, helpers);
        } else {
            let width = copy.width();
            drain(&mut theirs.log.cells, |(cell, step)| U::hold(&mut copy.row(cell / width)[cell % width], step));
        }
        ours.log.append(&mut theirs.log);
    }

    /// Applies all but the log to `elements`.
    #[inline(never)]
    pub fn apply<E>(&mut self, elements: &mut [E], helpers: Helpers, apply_run: ApplyRun<'_, E, U::Held>) {
        let (copy, Aside { pages, patch, .. }) = self.split();
        copy.apply(elements, helpers, apply_run);
        pages.apply(elements, copy.width(), helpers, apply_run);
        if let Some(patch) = patch.take() {
            patch.retire(Memory::of(copy.take_memory()));
        }
    }

    /// Adds what has been logged to `sample`, which may lead to patches.
    #[inline(never)]
    pub fn sample(&mut self, sample: &mut Sample) {
        let (aside, mut cells) = (self.split().1, Vec::new());
        let logged = &*aside.log.cells;
        counted!(for update in 0..(logged.len()) {
            cells.push(logged[update].0);
        });
        sample.add_cells(cells);
        if aside.spares.is_none() {
            aside.spares = Some(Spares::default());
        }
    }
}

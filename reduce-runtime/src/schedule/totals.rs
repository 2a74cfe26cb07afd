//! What finished batches leave behind. Everything here is entered in iteration order.

use super::batch::Batch;
use super::table::{AnySinks, Erased, Fork};
use crate::order::Tree;
use crate::pool::Flow;
use crate::pool::helpers::Helpers;
use crate::state::Holding;
use std::panic::resume_unwind;

pub struct Totals<'l> {
    /// The folds, and the scanned variables after iteration `done - 1`.
    pub summary: Erased<'l>,
    /// Once there is one. Setting the tree up would take a short loop a tenth of its time.
    copies: Option<Box<Tree<Fork<'l>>>>,
    /// The copy of a segment whose batches list their updates, until it has them all.
    gathered: Option<Fork<'l>>,
    /// The user's targets.
    pub sinks: &'l mut dyn AnySinks,
    /// Those that may merge large forks.
    pub helpers: Helpers,
    /// The updates that have passed through logs, but for those of a sample.
    pub logged: usize,
    pub done: usize,
    /// Whether the executor must go no further.
    pub is_stopped: bool,
    /// Whether that is because a scan could not be trusted.
    pub is_redone: bool,
}

/// Joins two forks of one loop.
fn joined<'l>(helpers: Helpers) -> impl Fn(Fork<'l>, Fork<'l>) -> Fork<'l> {
    move |mut left, right| {
        // SAFETY: the tree is given only forks of the one `sinks`.
        unsafe { left.join(right, helpers) };
        left
    }
}

impl<'l> Totals<'l> {
    pub fn new(summary: Erased<'l>, sinks: &'l mut dyn AnySinks) -> Self {
        Self {
            summary,
            copies: None,
            gathered: None,
            sinks,
            helpers: Helpers::NONE,
            logged: 0,
            done: 0,
            is_stopped: false,
            is_redone: false,
        }
    }

    /// # Safety
    /// `fork` is one of `sinks`.
    pub unsafe fn enter_fork(&mut self, fork: Fork<'l>, holding: Holding) {
        if matches!(holding, Holding::Copy | Holding::Pages) {
            self.copies.get_or_insert_with(|| Box::new(Tree::EMPTY)).push(fork, 0, joined(self.helpers));
            return;
        } else if holding != Holding::Sample {
            self.logged += fork.status().logged;
        }
        // SAFETY: the caller's.
        unsafe { self.sinks.join(fork, Helpers::NONE) };
    }

    /// Adds the updates that `fork` has listed, from the iteration `first` on, to the copy of their segment.
    ///
    /// # Safety
    /// `fork` is one of `sinks`.
    pub unsafe fn gather(&mut self, fork: Fork<'l>, first: usize) {
        // SAFETY: the copy has no iterations of its own, and is a fork of the same sinks.
        unsafe {
            self.gathered.get_or_insert_with(|| self.sinks.fork(Holding::Copy, first..first)).join(fork, Helpers::NONE)
        };
    }

    /// Enters the copy that has been gathered, if there is one.
    pub fn end_segment(&mut self) {
        if let Some(copy) = self.gathered.take() {
            // SAFETY: the copy is a fork of the sinks.
            unsafe { self.enter_fork(copy, Holding::Copy) };
        }
    }

    /// Takes in all that `batch` has done, which may be in a `fork`.
    ///
    /// # Safety
    /// `fork` is one of `sinks`.
    pub unsafe fn enter(&mut self, batch: &mut Batch<'_>, fork: Option<Fork<'l>>, holding: Holding) {
        let flow = batch.enter(self.summary.reborrow());
        if let Some(fork) = fork {
            // SAFETY: the caller's.
            unsafe { self.enter_fork(fork, holding) };
        }
        if let Some(payload) = batch.panic.take() {
            resume_unwind(payload);
        }
        (self.done, self.is_redone) = (batch.range.end, batch.is_redone);
        self.is_stopped = batch.is_stopped || flow == Flow::Last || self.sinks.status().is_lost;
    }

    /// Applies the private copies to the user's targets.
    pub fn finish(&mut self) {
        if let Some(copy) = self.copies.take().and_then(|mut copies| copies.root(joined(self.helpers))) {
            // SAFETY: the tree has only forks of these sinks.
            unsafe { self.sinks.join(copy, self.helpers) };
        }
    }
}

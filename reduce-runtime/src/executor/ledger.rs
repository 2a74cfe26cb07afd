//! What finished batches leave behind. Everything here is entered in iteration order.

use super::batch::Batch;
use super::collector::Collector;
use super::hands::Hands;
use super::program::{Cursors, Program};
use super::spread::Piecework;
use super::tree::Tree;
use crate::algebra::Redo;
use crate::fold::Fold;
use crate::sinks::{Holding, Sinks};
use std::ops::Range;

pub struct Ledger<P: Program> {
    pub collector: Collector<P::Fold>,
    /// Forks are dropped before the sinks that they came from.
    copies: Tree<P::Sinks>,
    /// The user's targets.
    pub sinks: P::Sinks,
    pub hands: Hands,
    /// Takes what threads have made, where it must go to other ranks before it is entered.
    pub outbox: Option<Outbox<P>>,
    /// The updates that have passed through logs, but for those of a sample.
    pub logged: usize,
    /// The scanned variables after iteration `done - 1`.
    pub cursors: Cursors<P>,
    pub done: usize,
    /// Whether the executor must go no further.
    pub stopped: bool,
    /// Whether that is because a scan could not be trusted.
    pub is_redone: bool,
}

pub struct Outbox<P: Program> {
    pub results: Vec<Piecework<P>>,
    pub forks: Vec<P::Sinks>,
}

pub fn joined<K: Sinks>(hands: Hands) -> impl Fn(K, K) -> K {
    move |mut left: K, right: K| {
        left.join(right, hands);
        left
    }
}

/// Cuts `range` where blocks end.
pub fn by_block(range: Range<usize>, block: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start: usize = range.start;
    std::iter::from_fn(move || {
        let end: usize = (start - start % block).saturating_add(block).min(range.end);
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

impl<P: Program> Ledger<P> {
    #[inline(always)]
    pub fn new(program: &P, sinks: P::Sinks, in_order: bool) -> Self {
        use crate::fold::scan::Scans;
        let collector: Collector<P::Fold> = Collector::new(program.fold(), P::SHAPE.block, in_order, P::FOLLOWS);
        Self {
            collector,
            sinks,
            copies: Tree::new(),
            hands: Hands::ALONE,
            outbox: None,
            logged: 0,
            cursors: program.scans().cursors(),
            done: 0,
            stopped: false,
            is_redone: false,
        }
    }

    /// Runs the last stage of the next batch, straight into the ledger.
    pub fn commit(&mut self, program: &P, batch: &mut Batch<'_, P>, holding: Holding) {
        let (fold, block): (&P::Fold, usize) = (program.fold(), P::SHAPE.block);
        // SAFETY: the batch has its iterations to itself, and the fork ends in the ledger.
        let mut copy: Option<P::Sinks> =
            (holding != Holding::Log).then(|| unsafe { self.sinks.fork(holding, batch.range()) });
        let sinks: &mut P::Sinks = copy.as_mut().unwrap_or(&mut self.sinks);
        for range in by_block(batch.range(), block) {
            if const { P::Fold::EXACT } {
                self.collector.part(fold, range.end, batch.block(program, range, sinks));
            } else {
                let round: usize = range.start + self.collector.until_round().min(range.len());
                if range.start < round {
                    self.collector.steps(fold, batch.steps(program, range.start..round, sinks));
                }
                if round < range.end {
                    self.collector.fill(fold, range.end, |lanes, addends| {
                        batch.absorb(program, round..range.end, round % block, sinks, (lanes, addends), None);
                    });
                }
            }
            if self.collector.is_lost() {
                break;
            }
        }
        if let Some(mut copy) = copy {
            copy.seal();
            self.enter_sinks(copy, holding);
        }
        self.enter(batch);
    }

    pub fn enter_sinks(&mut self, fork: P::Sinks, holding: Holding) {
        match holding {
            Holding::Copy | Holding::Pages => _ = self.copies.push(fork, joined(self.hands)),
            Holding::Sample => self.sinks.join(fork, Hands::ALONE),
            Holding::Log | Holding::Patch => {
                self.logged += fork.logged();
                self.sinks.join(fork, Hands::ALONE);
            }
        }
    }

    /// Notes that the steps and updates of `batch` have been entered.
    pub fn enter(&mut self, batch: &mut Batch<'_, P>) {
        if let Some(payload) = batch.panic.take() {
            std::panic::resume_unwind(payload);
        }
        if !batch.range().is_empty() {
            self.cursors = batch.cursors;
        }
        (self.done, self.is_redone) = (batch.range().end, batch.is_redone);
        self.stopped = batch.stopped || self.collector.is_lost() || self.sinks.is_lost();
    }

    pub fn finish(&mut self, program: &P) -> Result<<P::Fold as Fold>::State, Redo> {
        if let Some(copy) = self.copies.root(joined(self.hands)) {
            self.sinks.join(copy, self.hands);
        }
        self.collector.finish(program.fold())
    }
}

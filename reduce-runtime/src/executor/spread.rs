//! Batches as tasks of the pipeline.

use super::batch::Batch;
use super::clock::Moment;
use super::cuts::Cuts;
use super::flat;
use super::hands::Hands;
use super::ledger::{Ledger, by_block};
use super::pipeline::{self, Flow, Task};
use super::pool;
use super::program::{Part, Program, Step};
use super::shares::{self, Mapped};
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::sinks::{Holding, Sinks};
use crate::source::piece::Piece;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

/// The iterations that are left, and all that is needed to run them.
pub struct Work<'w, 'p, P: Program> {
    pub program: &'w P,
    pub ledger: &'w mut Ledger<P>,
    pub carry: &'w mut <P::Scans as Scans>::Carry,
    pub piece: Piece<'p, P::Source>,
    pub cuts: Cuts,
    /// About how many iterations to put in a batch.
    pub batch: usize,
    pub holding: Holding,
    /// Whether the loop runs in plain order, and so has no blocks.
    pub short: bool,
    /// Where the loop ends, if that is known.
    pub len: usize,
}

/// Who may run a loop. The `Send` and `Sync` bounds are on the implementation alone.
pub trait Spread<P: Program> {
    /// Whether to share the loop even if that cannot pay.
    const HURRIES: bool = false;

    fn threads() -> usize;
    /// Runs `work` to its end, and returns the time that its batches took in all.
    fn spread(work: Work<'_, '_, P>, helpers: usize) -> Duration;
    /// Summarizes each `len` iterations of a flat loop. Only a loop that has helpers and is not checked gets here.
    fn summarize(_: &P, _: Piece<'_, P::Source>, _: &P::Sinks, _len: usize, _helpers: usize) -> Mapped<Part<P>> {
        unreachable!("a flat loop is shared only by threads")
    }
}

/// The calling thread, under `threads = false`.
pub struct Alone;

impl<P: Program> Spread<P> for Alone {
    fn threads() -> usize {
        1
    }

    /// Only a loop that ranks share, or a hurried one, gets here.
    fn spread(work: Work<'_, '_, P>, _: usize) -> Duration {
        out_of_order(work, 1)
    }
}

/// Runs `work` on this thread. Of each `group` of batches, the last has its effects first.
fn out_of_order<P: Program>(work: Work<'_, '_, P>, group: usize) -> Duration {
    let (cuts, batch): (Cuts, usize) = (work.cuts, work.batch);
    let (shared, mut piece): (Shared<'_, P>, Piece<'_, P::Source>) = Shared::of(work);
    let mut is_over: bool = false;
    while !is_over {
        let mut tasks: Vec<BatchTask<'_, '_, '_, P>> = Vec::new();
        while tasks.len() < group && !is_over {
            let end: usize = cuts.end(piece.range().start, batch);
            let mut task: BatchTask<'_, '_, '_, P> = shared.task(piece.take_front(end), cuts.strip);
            for stage in 0..P::AHEAD {
                task.batch.run_ahead(shared.program, stage);
                task.take_turn(stage);
            }
            is_over = task.batch.stopped || piece.range().is_empty();
            tasks.push(task);
        }
        tasks.iter_mut().rev().for_each(BatchTask::commit);
        is_over |= tasks.iter_mut().any(BatchTask::enter);
    }
    Duration::ZERO
}

/// `X`, under the option `check`. Some batches run out of order even on one thread, as they might on several.
pub struct Checked<X>(X);

impl<P: Program, X: Spread<P>> Spread<P> for Checked<X> {
    const HURRIES: bool = true;

    fn threads() -> usize {
        X::threads()
    }

    fn spread(mut work: Work<'_, '_, P>, helpers: usize) -> Duration {
        const GROUP: usize = 4;
        let all: Range<usize> = work.piece.range();
        let end: usize = if helpers == 0 { all.end } else { work.cuts.end(all.start, all.len() / GROUP) };
        let batch: usize = all.len() / (GROUP * GROUP);
        out_of_order(
            Work { ledger: work.ledger, carry: work.carry, piece: work.piece.take_front(end), batch, ..work },
            GROUP,
        );
        if work.ledger.stopped || work.piece.range().is_empty() { Duration::ZERO } else { X::spread(work, helpers) }
    }
}

/// rayon's current pool.
pub struct Threads;

impl<P> Spread<P> for Threads
where
    P: Sync + Program<Source: Send, Tape: Send, Sinks: Send + Sync>,
    P::Scans: Scans<Carry: Send, Cursors: Send>,
    P::Fold: Fold<State: Send, Step: Send, Lanes: Send, Part: Send>,
{
    fn threads() -> usize {
        pool::threads()
    }

    fn spread(work: Work<'_, '_, P>, helpers: usize) -> Duration {
        let (cuts, batch): (Cuts, usize) = (work.cuts, work.batch);
        // SAFETY: the ledger gives its hands only to its own sinks and their forks.
        work.ledger.hands = unsafe { Hands::of(&work.ledger.sinks, pool::start()) };
        let (shared, mut piece): (Shared<'_, P>, Piece<'_, P::Source>) = Shared::of(work);
        let mut deal = || {
            let range: Range<usize> = piece.range();
            (!range.is_empty()).then(|| -> Box<dyn Task + '_> {
                Box::new(shared.task(piece.take_front(cuts.end(range.start, batch)), cuts.strip))
            })
        };
        pipeline::run(P::AHEAD + 1, helpers, cuts.most_open, &mut deal);
        shared.ledger.lock().expect(NOT_POISONED).1
    }

    #[inline(always)]
    fn summarize(
        program: &P,
        whole: Piece<'_, P::Source>,
        sinks: &P::Sinks,
        len: usize,
        helpers: usize,
    ) -> Mapped<Part<P>> {
        shares::map(whole, len, helpers, |piece: Piece<'_, P::Source>| {
            let part: Part<P> = flat::summarize(program, piece, &mut sinks.empty_fork(Holding::Log));
            let is_lost: bool = program.fold().is_lost(&part);
            (part, Flow::last_if(is_lost))
        })
    }
}

/// A panic in a turn ends the loop, and only one task has the turn at each stage.
const NOT_POISONED: &str = "no turn follows one that panicked";

struct Shared<'w, P: Program> {
    program: &'w P,
    /// An empty sink, to fork.
    pattern: P::Sinks,
    holding: Holding,
    short: bool,
    len: usize,
    carry: Mutex<&'w mut <P::Scans as Scans>::Carry>,
    ledger: Mutex<(&'w mut Ledger<P>, Duration)>,
}

impl<'w, P: Program> Shared<'w, P> {
    fn of<'p>(work: Work<'w, 'p, P>) -> (Self, Piece<'p, P::Source>) {
        let Work { program, ledger, carry, piece, holding, short, len, .. } = work;
        let pattern: P::Sinks = ledger.sinks.empty_fork(Holding::Log);
        let (carry, ledger) = (Mutex::new(carry), Mutex::new((ledger, Duration::ZERO)));
        (Self { program, pattern, holding, short, len, carry, ledger }, piece)
    }

    fn task<'p>(&self, piece: Piece<'p, P::Source>, strip: usize) -> BatchTask<'_, 'w, 'p, P> {
        let batch: Batch<'_, P> = Batch::new(self.program, piece, strip);
        BatchTask { shared: self, batch, results: Vec::new(), sinks: None, busy: Duration::ZERO }
    }
}

pub enum Piecework<P: Program> {
    /// A whole block, or any stretch of an exact fold, which ends at this iteration.
    Block(usize, Part<P>),
    /// Less than a block. Only the ledger has the lanes that these go into.
    Steps(Vec<Step<P>>),
}

struct BatchTask<'s, 'w, 'p, P: Program> {
    shared: &'s Shared<'w, P>,
    batch: Batch<'p, P>,
    results: Vec<Piecework<P>>,
    sinks: Option<P::Sinks>,
    busy: Duration,
}

impl<P: Program> BatchTask<'_, '_, '_, P> {
    fn commit(&mut self) {
        let Shared { program, holding, short, len, .. } = *self.shared;
        let block: usize = P::SHAPE.block;
        // SAFETY: the batch has its iterations to itself and is committed once, and the task borrows the first sink.
        let sinks: &mut P::Sinks = self.sinks.insert(unsafe { self.shared.pattern.fork(holding, self.batch.range()) });
        let end: usize = if self.batch.stopped { self.batch.range().end } else { len };
        self.results.reserve_exact(self.batch.range().len().div_ceil(block));
        for range in by_block(self.batch.range(), block) {
            if const { P::Fold::EXACT }
                || (!short
                    && !P::FOLLOWS
                    && range.start.is_multiple_of(block)
                    && (range.len() == block || range.end == end))
            {
                let mut part = self.batch.block(program, range.clone(), sinks);
                if let Some(Piecework::Block(_, earlier)) = self.results.last_mut() {
                    P::Fold::supersede_part(earlier, &mut part);
                }
                self.results.push(Piecework::Block(range.end, part));
            } else {
                self.results.push(Piecework::Steps(self.batch.steps(program, range, sinks)));
            }
        }
        sinks.seal();
    }

    fn take_turn(&mut self, stage: usize) {
        self.batch.take_turn(self.shared.program, stage, *self.shared.carry.lock().expect(NOT_POISONED));
    }

    fn enter(&mut self) -> bool {
        let fold: &P::Fold = self.shared.program.fold();
        let (ledger, busy) = &mut *self.shared.ledger.lock().expect(NOT_POISONED);
        if cfg!(feature = "mpi")
            && let Some(outbox) = &mut ledger.outbox
        {
            outbox.results.append(&mut self.results);
            outbox.forks.extend(self.sinks.take());
            return false;
        }
        for result in self.results.drain(..) {
            match result {
                Piecework::Block(end, part) => ledger.collector.part(fold, end, part),
                Piecework::Steps(steps) => ledger.collector.steps(fold, steps),
            }
        }
        if let Some(sinks) = self.sinks.take() {
            ledger.enter_sinks(sinks, self.shared.holding);
        }
        ledger.enter(&mut self.batch);
        *busy += self.busy;
        ledger.stopped
    }
}

impl<P: Program> Task for BatchTask<'_, '_, '_, P>
where
    Self: Send,
{
    fn work(&mut self, stage: usize) -> Flow {
        let started: Moment = Moment::now();
        if const { P::AHEAD > 0 } && stage < P::AHEAD {
            self.batch.run_ahead(self.shared.program, stage);
        } else {
            self.commit();
        }
        self.busy += started.elapsed();
        Flow::last_if(self.batch.stopped)
    }

    fn turn(&mut self, stage: usize) -> Flow {
        if const { P::AHEAD == 0 } || stage == P::AHEAD {
            return Flow::last_if(self.enter());
        }
        self.take_turn(stage);
        Flow::last_if(self.batch.stopped)
    }
}

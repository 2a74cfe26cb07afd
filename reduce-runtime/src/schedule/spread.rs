//! Batches as tasks of the pipeline, or of work stealing if they need take no turns.

use super::batch::{Batch, Memory};
use super::cuts::Cuts;
use super::pacer::paying_batch;
use super::plan::Plan;
use super::profile::cost_of;
use super::table::{Erased, Fork, Stages};
use crate::pool::{Flow, Moment, Task, pipeline, stealing};
use crate::schedule::table::Chore;
use crate::state::Holding;
use crate::tuning::{BATCHES_PER_THREAD, SHUFFLED};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

/// Takes in a finished batch and its fork, and says `Last` if the loop stops there.
pub type Enter<'e, 'l> = &'e mut dyn FnMut(&mut Batch<'_>, Fork<'l>) -> Flow;

/// Gives a stage's turn to some batches whose predecessors run elsewhere. It gets the carry and a function that takes the turn.
/// That is told whether the loop has stopped before these batches, and says whether it has after them.
pub type Relay<'r> = &'r mut dyn FnMut(Erased<'_>, &mut dyn FnMut(Erased<'_>, bool) -> bool);

/// A panic in a turn ends the loop, and only one task has the turn at each stage.
const NOT_POISONED: &str = "no turn follows one that panicked";

/// What the batches of one run have in common.
pub struct Spread<'s, 'l> {
    pub plan: &'s Plan,
    pub stages: &'s dyn Stages,
    /// Empty sinks, to fork.
    pub pattern: Fork<'l>,
    pub cuts: Cuts,
    pub holding: Holding,
    pub is_short: bool,
    /// Where the loop ends, if that is known.
    pub len: usize,
    pub carry: Mutex<Erased<'s>>,
    /// With the time that the batches have taken.
    pub enter: Mutex<(Enter<'s, 'l>, Duration)>,
}

struct BatchTask<'t, 's, 'l> {
    spread: &'t Spread<'s, 'l>,
    batch: Batch<'t>,
    fork: Option<Fork<'l>>,
    busy: Duration,
}

// SAFETY: `Spread::run` has helpers only if the loop may be shared.
unsafe impl Sync for Spread<'_, '_> {}
// SAFETY: as above.
unsafe impl Send for BatchTask<'_, '_, '_> {}

impl Task for BatchTask<'_, '_, '_> {
    fn work(&mut self, stage: usize) -> Flow {
        let (&Spread { plan, ref pattern, holding, is_short, len, .. }, started) = (self.spread, Moment::now());
        if stage < plan.ahead {
            self.batch.run_ahead(stage);
        } else {
            // SAFETY: the batch has its iterations to itself and is committed once, and the driver outlives its tasks.
            let fork = self.fork.insert(unsafe { pattern.fork(holding, self.batch.range.clone()) });
            self.batch.commit_apart(&mut **fork, is_short, len);
            fork.tend(Chore::Seal);
        }
        self.busy += started.elapsed();
        Flow::last_if(self.batch.is_stopped)
    }

    fn turn(&mut self, stage: usize) -> Flow {
        let Some(fork) = self.fork.take() else {
            self.batch.take_turn(stage, self.spread.carry.lock().expect(NOT_POISONED).reborrow());
            return Flow::last_if(self.batch.is_stopped);
        };
        let (enter, busy) = &mut *self.spread.enter.lock().expect(NOT_POISONED);
        *busy += self.busy;
        enter(&mut self.batch, fork)
    }
}

impl<'s, 'l> Spread<'s, 'l> {
    /// # Safety
    /// Nothing else runs the iterations in this `range`.
    unsafe fn task<'t>(&'t self, range: Range<usize>) -> BatchTask<'t, 's, 'l> {
        // SAFETY: the caller's. A task takes its stages in order.
        let batch = unsafe { Batch::new(self.plan, Memory::Own(self.stages.another()), range, self.cuts.strip) };
        BatchTask { spread: self, batch, fork: None, busy: Duration::ZERO }
    }

    /// Runs `left` on this thread, for the option `check`. Of each few batches the last has its effects first, as it might
    /// on several threads.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn out_of_order(&self, left: Range<usize>, len: usize) -> Flow {
        let mut batches = self.cuts.batches(left, len).peekable();
        while batches.peek().is_some() {
            let mut tasks = Vec::<BatchTask<'_, '_, '_>>::new();
            while tasks.len() < SHUFFLED && tasks.last().is_none_or(|task| !task.batch.is_stopped) {
                // SAFETY: the caller's.
                let Some(mut task) = batches.next().map(|range| unsafe { self.task(range) }) else { break };
                for stage in 0..self.plan.ahead {
                    task.work(stage);
                    task.turn(stage);
                }
                tasks.push(task);
            }
            tasks.iter_mut().rev().for_each(|task| _ = task.work(self.plan.ahead));
            if tasks.iter_mut().any(|task| task.turn(self.plan.ahead) == Flow::Last) {
                return Flow::Last;
            }
        }
        Flow::Continue
    }

    /// Runs all the batches of a `round` through one stage before the next, and then enters them. Each thread thus has consecutive
    /// iterations, and finds their items in its cache in the next stage, and in the next loop over them.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    pub unsafe fn by_stage(&self, round: &[Range<usize>], helpers: usize, relay: Relay<'_>) -> Flow {
        // SAFETY: the caller's.
        let mut tasks = Vec::from_iter(round.iter().map(|range| Mutex::new(unsafe { self.task(range.clone()) })));
        let (mut has_stopped, last_stage) = (false, self.plan.ahead);
        for stage in 0..last_stage {
            stealing::for_each(tasks.len(), helpers, &|index| {
                tasks[index].lock().expect(NOT_POISONED).work(stage);
                Flow::Continue
            });
            relay(self.carry.lock().expect(NOT_POISONED).reborrow(), &mut |mut carry, has_stopped_before| {
                if has_stopped_before {
                    tasks.clear();
                }
                let mut batches = tasks.iter_mut().map(|task| &mut task.get_mut().expect(NOT_POISONED).batch);
                let last = batches.position(|batch| {
                    batch.take_turn(stage, carry.reborrow());
                    batch.is_stopped
                });
                tasks.truncate(last.map_or(usize::MAX, |last| last + 1));
                has_stopped |= has_stopped_before || last.is_some();
                has_stopped
            });
        }
        stealing::for_each(tasks.len(), helpers, &|index| tasks[index].lock().expect(NOT_POISONED).work(last_stage));
        let mut tasks = tasks.into_iter().map(|task| task.into_inner().expect(NOT_POISONED));
        Flow::last_if(tasks.any(|mut task| task.turn(last_stage) == Flow::Last))
    }

    /// Runs `left` in batches of about `len`, and returns the time that they took in all.
    ///
    /// # Safety
    /// Nothing else runs these iterations, and all the fields are of one loop. If there are `helpers`, it may be shared.
    pub unsafe fn run(&self, mut left: Range<usize>, mut len: usize, helpers: usize) -> Duration {
        if self.plan.shape.is_checked {
            let (all, short) = (left.len(), left.len() / (SHUFFLED * SHUFFLED));
            let end = if helpers == 0 { left.end } else { self.cuts.end(left.start, all / SHUFFLED).min(left.end) };
            // SAFETY: the caller's.
            if unsafe { self.out_of_order(std::mem::replace(&mut left.start, end)..end, short) } == Flow::Last {
                return Duration::ZERO;
            }
        }
        let (takes_turns, busy) = (self.plan.takes_turns(), || self.enter.lock().expect(NOT_POISONED).1);
        // A pipeline holds few of its batches at a time, and runs dry at the end of each round.
        let count = if takes_turns { 8 } else { 2 } * BATCHES_PER_THREAD * (helpers + 1);
        while !left.is_empty() {
            let (round, before) = (Vec::from_iter(self.cuts.batches(left.clone(), len).take(count)), busy());
            let done = round[round.len() - 1].end - left.start;
            left.start += done;
            // SAFETY: the caller's, and each batch is in one round, and is dealt once.
            let flow = unsafe {
                if takes_turns {
                    let deal = |ticket: usize| Box::new(self.task(round[ticket].clone())) as Box<dyn Task>;
                    pipeline::run(round.len(), self.plan.ahead + 1, helpers, self.cuts.most_open, &deal)
                } else {
                    self.by_stage(&round, helpers, &mut |carry, turn| _ = turn(carry, false))
                }
            };
            if flow == Flow::Last {
                break;
            }
            // The iterations that were timed may have been far slower than the rest.
            len = len.max(paying_batch(cost_of(busy() - before, done), helpers + 1));
        }
        busy()
    }
}

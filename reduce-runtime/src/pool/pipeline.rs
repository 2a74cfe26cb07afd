//! The ordered pipeline: the scheduler for tasks that take turns.
//!
//! Tasks are dealt in order. At each stage a task first works, beside any others, and then takes a turn, after all earlier tasks
//! have taken theirs at that stage. A thread keeps its task through all the stages, and so in its cache, as long as the turns come
//! soon. Otherwise it *parks* the task and finds other work, and whoever ends the turn before takes that one too.
//!
//! A helper that finds no work goes away, and the caller invites it again. So only the caller ever blocks, and only on threads
//! that are running.

use super::Flow;
use super::ending::Ending;
use super::sync::{AtomicUsize, Bell, Mutex, Padded, lock, spin_until};
use super::team::{Team, with_team};
use crate::tuning::{AWAKE, PATIENCE, WINDOW_PER_THREAD};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

pub trait Task: Send {
    fn work(&mut self, stage: usize) -> Flow;
    fn turn(&mut self, stage: usize) -> Flow;
}

/// Makes the task that has a ticket.
pub type Deal<'d, 't> = &'d (dyn Fn(usize) -> Box<dyn Task + 't> + Sync);

/// Runs `count` tasks, or those up to the last one, through `stages` stages, and says whether one was the last. At most
/// `most_open` are dealt and not yet finished.
///
/// If tasks panic, the first one that is not void is resumed here, once all before it have finished.
pub fn run(count: usize, stages: usize, helpers: usize, most_open: usize, deal: Deal<'_, '_>) -> Flow {
    let window = count.min(most_open).min(WINDOW_PER_THREAD * (helpers + 1));
    let helpers = helpers.min(window.saturating_sub(1));
    // With more threads than cores, the one that is awaited is likely not to be running.
    let if_running = |wait| if helpers < super::cores() { wait } else { Duration::ZERO };
    let pipeline = Pipeline {
        count,
        deal,
        dealt: Padded::default(),
        turns: (0..stages).map(|_| Padded::default()).collect(),
        parked: (0..window).map(|_| Mutex::new(None)).collect(),
        ready: Padded::default(),
        void: Mutex::default(),
        wait_for_turn: if_running(PATIENCE * (helpers as u32 + 1)),
        wait_for_work: if_running(AWAKE),
        ending: Ending::new(),
        changed: Bell::default(),
    };
    with_team(helpers, &|seat| pipeline.help(seat + 1), |team| pipeline.lead(team));
    pipeline.ending.resume();
    Flow::last_if(pipeline.ending.is_known())
}

struct Job<'t> {
    task: Box<dyn Task + 't>,
    ticket: usize,
    stage: usize,
    /// The worker in whose cache the task is.
    owner: usize,
}

/// The jobs that have had a turn while they were parked, and can work.
#[derive(Default)]
struct Ready<'t> {
    jobs: Mutex<Vec<Job<'t>>>,
    /// Those that no thread has spoken for. So only a thread that gets a job takes the lock.
    unclaimed: AtomicUsize,
}

struct Pipeline<'d, 't> {
    count: usize,
    deal: Deal<'d, 't>,
    dealt: Padded<AtomicUsize>,
    /// For each stage, the ticket whose turn it is.
    turns: Vec<Padded<AtomicUsize>>,
    /// A place for each job that may be open at once, in a ring.
    parked: Vec<Mutex<Option<Job<'t>>>>,
    ready: Padded<Ready<'t>>,
    /// Jobs past the end, which the caller drops.
    void: Mutex<Vec<Job<'t>>>,
    wait_for_turn: Duration,
    wait_for_work: Duration,
    ending: Ending,
    changed: Bell,
}

impl<'t> Pipeline<'_, 't> {
    fn turn(&self, stage: usize) -> usize {
        self.turns[stage].0.load(Acquire)
    }

    fn last_stage(&self) -> usize {
        self.turns.len() - 1
    }

    /// No task from this ticket on has a turn.
    fn end(&self) -> usize {
        self.count.min(self.ending.end())
    }

    fn can_deal(&self, ticket: usize) -> bool {
        ticket < self.end() && (ticket < self.parked.len() || ticket < self.turn(self.last_stage()) + self.parked.len())
    }

    fn has_work(&self) -> bool {
        self.ready.0.unclaimed.load(Relaxed) > 0 || self.can_deal(self.dealt.0.load(Relaxed))
    }

    /// Returns once every task has finished.
    fn lead(&self, team: &Team) {
        let is_over = || self.turn(self.last_stage()) >= self.end();
        while !is_over() {
            if self.has_work() {
                team.invite();
                self.perform(0);
            }
            self.changed.wait_until(|| self.has_work() || is_over());
        }
    }

    /// Returns once there has been no work for a while, or all that is left is for threads that already have a task.
    fn help(&self, worker: usize) {
        let is_over = || match self.last_stage() {
            0 => self.dealt.0.load(Relaxed) >= self.end(),
            last => self.turn(last - 1) >= self.end(),
        };
        while spin_until(self.wait_for_work, || self.has_work() || is_over()) && !is_over() || self.has_work() {
            self.perform(worker);
        }
    }

    /// Jobs that are under way come first, and of those the worker's own.
    fn pick(&self, worker: usize) -> Option<Job<'t>> {
        let Ready { jobs, unclaimed } = &self.ready.0;
        if unclaimed.fetch_update(Acquire, Relaxed, |count| count.checked_sub(1)).is_ok() {
            let mut jobs = lock(jobs);
            let index = jobs.iter().position(|job| job.owner == worker).unwrap_or(0);
            return Some(Job { owner: worker, ..jobs.remove(index) });
        }
        let ticket = self.dealt.0.fetch_update(Relaxed, Relaxed, |it| self.can_deal(it).then_some(it + 1)).ok()?;
        let task = self.ending.attempt(ticket, || (Flow::Continue, (self.deal)(ticket)));
        if task.is_none() {
            self.changed.ring();
        }
        task.map(|task| Job { task, ticket, stage: 0, owner: worker })
    }

    /// Picks a job, and takes it through as many stages as it can go without a long wait.
    fn perform(&self, worker: usize) -> Option<()> {
        let mut job = self.pick(worker)?;
        loop {
            let (ticket, stage) = (job.ticket, job.stage);
            job = self.attempt(job, |mut job| (job.task.work(stage), job))?;
            // The last turn is better taken by a thread that has the totals in its cache.
            if stage < self.last_stage() {
                spin_until(self.wait_for_turn, || self.turn(stage) == ticket || ticket >= self.end());
            }
            job = self.take_turns(self.park(job)?)?;
        }
    }

    /// Does some `work` of a job, unless that is void. The job is moved in, so that a panic while it is dropped is caught as well.
    fn attempt<R>(&self, job: Job<'t>, work: impl FnOnce(Job<'t>) -> (Flow, R)) -> Option<R> {
        let result = if job.ticket < self.ending.end() {
            self.ending.attempt(job.ticket, || work(job))
        } else {
            lock(&self.void).push(job);
            None
        };
        if self.ending.is_known() {
            self.changed.ring();
        }
        result
    }

    /// Gives the job back if its turn has come. The lock settles a race with the thread that ends the turn before.
    fn park(&self, job: Job<'t>) -> Option<Job<'t>> {
        if self.turn(job.stage) == job.ticket {
            return Some(job);
        }
        let mut place = lock(&self.parked[job.ticket % self.parked.len()]);
        if self.turn(job.stage) == job.ticket {
            return Some(job);
        }
        *place = Some(job);
        None
    }

    /// Takes the turn of a job, and those of the parked ones that follow. Gives the job back if it has another stage.
    fn take_turns(&self, job: Job<'t>) -> Option<Job<'t>> {
        let (own, mut next) = self.take_turn(job);
        while let Some(job) = next {
            let ready;
            (ready, next) = self.take_turn(job);
            if let Some(job) = ready {
                lock(&self.ready.0.jobs).push(job);
                self.ready.0.unclaimed.fetch_add(1, Release);
                self.changed.ring();
            }
        }
        own
    }

    /// Returns the job if it has another stage, and the next one if that is parked at this stage.
    fn take_turn(&self, job: Job<'t>) -> (Option<Job<'t>>, Option<Job<'t>>) {
        let (next, stage) = (job.ticket + 1, job.stage);
        let turn = |mut job: Job<'t>| {
            (job.task.turn(stage), (stage < self.last_stage()).then_some(Job { stage: stage + 1, ..job }))
        };
        let Some(job) = self.attempt(job, turn) else { return (None, None) };
        self.turns[stage].0.store(next, Release);
        self.changed.ring();
        let mut place = lock(&self.parked[next % self.parked.len()]);
        (job, place.take_if(|parked| (parked.ticket, parked.stage) == (next, stage)))
    }
}

#[cfg(test)]
#[cfg(reduce_loom)]
mod model;

#[cfg(test)]
#[cfg(not(reduce_loom))]
mod tests;

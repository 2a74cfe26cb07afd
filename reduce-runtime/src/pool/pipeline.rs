//! The ordered pipeline: the scheduler for tasks that take turns.
//!
//! Tasks are dealt in order. At each stage a task first works, beside any others, and then takes a
//! turn, after all earlier tasks have taken theirs at that stage. No thread waits for a turn: it
//! leaves the task on the board and finds other work. A helper that finds none goes away, and the
//! caller invites it again. So only the caller ever blocks, and only on threads that are running.

use super::sync::{AtomicUsize, Condvar, Mutex, MutexGuard, NOT_POISONED, lock, spin_until};
use super::team::{Team, with_team};
use crate::tuning::WINDOW_PER_THREAD;
use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// This task goes on, and every later one is void.
    Last,
}

impl Flow {
    pub fn last_if(last: bool) -> Self {
        if last { Self::Last } else { Self::Continue }
    }
}

pub trait Task: Send {
    fn work(&mut self, stage: usize) -> Flow;
    fn turn(&mut self, stage: usize) -> Flow;
}

pub type Deal<'d, 't> = &'d mut (dyn FnMut() -> Option<Box<dyn Task + 't>> + Send);

/// Runs every task that `deal` gives, up to the last one, through `stages` stages. At most `most_open`
/// are dealt and not yet finished.
///
/// If tasks panic, the first one that is not void is resumed here, once all before it have finished.
pub fn run(stages: usize, helpers: usize, most_open: usize, deal: Deal<'_, '_>) {
    let board: Board<'_, '_> = Board {
        deal,
        window: most_open.min(WINDOW_PER_THREAD * (helpers + 1)),
        dealt: 0,
        end: usize::MAX,
        turns: vec![0; stages],
        ready: Vec::new(),
        waiting: BTreeMap::new(),
        panic: None,
        workers: 0,
        caller_asleep: false,
    };
    let pipeline = Pipeline { board: Mutex::new(board), changes: AtomicUsize::new(0), changed: Condvar::new() };
    with_team(helpers, &|| pipeline.serve(None), |team: &Team| pipeline.serve(Some(team)));
    let panic = lock(&pipeline.board).panic.take();
    if let Some(payload) = panic {
        resume_unwind(payload);
    }
}

struct Job<'t> {
    task: Box<dyn Task + 't>,
    ticket: usize,
    stage: usize,
    at_turn: bool,
    /// The worker in whose cache the task is.
    owner: usize,
}

struct Board<'d, 't> {
    deal: Deal<'d, 't>,
    window: usize,
    dealt: usize,
    /// Tickets from here on are void. Their tasks stay on the board until it is dropped.
    end: usize,
    /// For each stage, the ticket whose turn it is.
    turns: Vec<usize>,
    /// Jobs that can work.
    ready: Vec<Job<'t>>,
    /// Jobs that wait for a turn, by stage and ticket.
    waiting: BTreeMap<(usize, usize), Job<'t>>,
    /// What the task with the ticket `end` panicked with, if it did.
    panic: Option<Box<dyn Any + Send>>,
    workers: usize,
    caller_asleep: bool,
}

impl<'t> Board<'_, 't> {
    fn finished(&self) -> usize {
        self.turns[self.turns.len() - 1]
    }

    /// Turns come first, since others depend on them; then the worker's own tasks, new ones, and any.
    fn pick(&mut self, worker: usize) -> Option<Job<'t>> {
        let end = self.end;
        let mut turns = self.turns.iter().copied().enumerate().filter(|&(_, ticket)| ticket < end);
        if let Some(job) = turns.find_map(|key| self.waiting.remove(&key)) {
            return Some(job);
        }
        self.take_ready(|job| job.owner == worker)
            .or_else(|| self.take_new(worker))
            .or_else(|| self.take_ready(|_| true))
            .map(|job| Job { owner: worker, ..job })
    }

    fn take_ready(&mut self, wanted: impl Fn(&Job<'t>) -> bool) -> Option<Job<'t>> {
        let index = self.ready.iter().position(|job| job.ticket < self.end && wanted(job))?;
        Some(self.ready.remove(index))
    }

    fn take_new(&mut self, owner: usize) -> Option<Job<'t>> {
        if self.dealt >= self.end || self.dealt - self.finished() >= self.window {
            return None;
        }
        let Some(task) = (self.deal)() else {
            self.end = self.dealt;
            return None;
        };
        self.dealt += 1;
        Some(Job { task, ticket: self.dealt - 1, stage: 0, at_turn: false, owner })
    }

    /// Whether all that is left is for threads that already have a task.
    fn needs_no_help(&self) -> bool {
        self.dealt >= self.end && self.turns.iter().rev().nth(1).is_none_or(|&turn| turn >= self.end)
    }
}

struct Pipeline<'d, 't> {
    board: Mutex<Board<'d, 't>>,
    /// Counts the finished jobs, so that an idle thread can watch without taking the lock.
    changes: AtomicUsize,
    changed: Condvar,
}

impl<'d, 't> Pipeline<'d, 't> {
    /// Runs jobs. The caller has the `team`, and returns only when every task has finished.
    fn serve(&self, team: Option<&Team>) {
        team.inspect(|team| team.invite());
        let mut board = lock(&self.board);
        let worker = board.workers;
        board.workers += 1;
        loop {
            if let Some(job) = board.pick(worker) {
                let inviter = team.filter(|_| !board.needs_no_help());
                board = self.perform(board, job, inviter);
                continue;
            }
            if board.finished() >= board.end || (team.is_none() && board.needs_no_help()) {
                return;
            }
            let seen = self.changes.load(Relaxed);
            drop(board);
            if !spin_until(|| self.changes.load(Relaxed) != seen) && team.is_none() {
                return;
            }
            board = lock(&self.board);
            while team.is_some() && self.changes.load(Relaxed) == seen {
                board.caller_asleep = true;
                board = self.changed.wait(board).expect(NOT_POISONED);
            }
        }
    }

    /// Runs one job outside the lock, and puts the task back on the board.
    fn perform<'g>(
        &'g self,
        board: MutexGuard<'g, Board<'d, 't>>,
        mut job: Job<'t>,
        inviter: Option<&Team>,
    ) -> MutexGuard<'g, Board<'d, 't>> {
        let (ticket, stage, at_turn) = (job.ticket, job.stage, job.at_turn);
        let is_final = at_turn && stage + 1 == board.turns.len();
        drop(board);
        inviter.inspect(|team| team.invite());
        // The task is moved in, so that a panic while it is dropped is caught as well.
        let result = catch_unwind(AssertUnwindSafe(move || {
            let flow = if at_turn { job.task.turn(stage) } else { job.task.work(stage) };
            (flow, (!is_final).then_some(job))
        }));

        let mut board = lock(&self.board);
        match result {
            Ok((flow, job)) => {
                if flow == Flow::Last && ticket < board.end {
                    board.end = ticket + 1;
                    board.panic = None;
                }
                board.turns[stage] += usize::from(at_turn);
                match job {
                    Some(job) if at_turn => board.ready.push(Job { stage: stage + 1, at_turn: false, ..job }),
                    Some(job) => _ = board.waiting.insert((stage, ticket), Job { at_turn: true, ..job }),
                    None => {}
                }
            }
            Err(payload) if ticket < board.end => (board.end, board.panic) = (ticket, Some(payload)),
            Err(_) => {}
        }
        self.changes.fetch_add(1, Relaxed);
        if std::mem::take(&mut board.caller_asleep) {
            self.changed.notify_one();
        }
        board
    }
}

#[cfg(test)]
#[cfg(reduce_loom)]
mod model;

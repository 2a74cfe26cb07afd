//! An exact scan or an ordered scatter may run either way, and its two passes may be slower than the plain
//! loop even on several threads. So each long run times a little of the plain loop and then itself, and a site that
//! has lost sits out some calls.

use super::clock::Moment;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// A shorter loop is over before the trial would pay.
const SHORTEST: usize = 16_384;
/// The same for a body that is not light, where the timed iterations must be a small part.
pub const SHORTEST_COSTLY: usize = 65_536;
/// The most calls that a site sits out, as a power of two.
const LONGEST_REST: u32 = 8;

pub struct Record {
    /// In a row.
    losses: AtomicU32,
    /// The calls that are still to be left to the plain loop.
    resting: AtomicU32,
}

thread_local! {
    /// The record for which the plain loop is being timed, the iterations that it is to run, and its start.
    static TIMED: Cell<Option<(*const Record, std::ops::Range<usize>, Moment)>> = const { Cell::new(None) };
}

pub enum Trial {
    /// Leave this many iterations to the plain loop.
    Plain(usize),
    Run(Option<Race>),
}

pub struct Race {
    /// Seconds for each iteration.
    plain: f64,
    started: Moment,
}

impl Record {
    pub const fn new() -> Self {
        Self { losses: AtomicU32::new(0), resting: AtomicU32::new(0) }
    }

    /// What to do with the `len` iterations after the first `behind`.
    pub fn trial(&self, behind: usize, len: usize, is_in_doubt: bool) -> Trial {
        if let Some((record, iterations, started)) = TIMED.take()
            && std::ptr::eq(record, self)
            && iterations.end == behind
        {
            return Trial::Run(Some(Race {
                plain: started.elapsed().as_secs_f64() / iterations.len() as f64,
                started: Moment::now(),
            }));
        }
        if !is_in_doubt {
            return Trial::Run(None);
        }
        if len < SHORTEST || self.resting.try_update(Relaxed, Relaxed, |calls: u32| calls.checked_sub(1)).is_ok() {
            return Trial::Plain(usize::MAX);
        }
        let timed: usize = (len / 256).clamp(2048, 16_384);
        TIMED.set(Some((self, behind..behind + timed, Moment::now())));
        Trial::Plain(timed)
    }

    /// Ends a race in which the executor ran `done` iterations.
    pub fn judge(&self, race: Race, done: usize) {
        let took: Duration = race.started.elapsed();
        let has_lost: bool = done >= SHORTEST / 2 && took.as_secs_f64() > 1.05 * race.plain * done as f64;
        let losses: u32 = if has_lost { self.losses.load(Relaxed).wrapping_add(1) } else { 0 };
        self.losses.store(losses, Relaxed);
        // One loss may be a cold cache, or a pool that was asleep, as it is after every rest.
        let rests: bool = has_lost && losses.is_multiple_of(2);
        self.resting.store(if rests { 1 << (losses / 2 + 1).min(LONGEST_REST) } else { 0 }, Relaxed);
    }
}

//! Work stealing: the scheduler for pieces of work that are all known at the start, and take no turns.
//!
//! Each thread has a share of consecutive pieces. Once that is done, it takes over the later half of another, so that
//! each goes on reading one stream. A thread asks for the same share each time, so a loop that runs again finds its
//! items in that thread's cache. Every other loop goes through its shares backwards, and so starts with the items that
//! the one before left there, even if the cache cannot hold them all.

use super::clock::Moment;
use super::pipeline::Flow;
use super::sync::{AtomicUsize, Mutex, lock};
use super::team::{Team, with_team};
use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

thread_local! {
    /// Whether the latest loop that this thread led went backwards.
    static WENT_BACKWARDS: Cell<bool> = const { Cell::new(false) };
}

/// A thread that goes backwards does so in runs of rising pieces, since CPUs fetch ahead.
const SHORTEST_RUN: usize = 8;
const MOST_RUNS: usize = 32;

/// Pieces that are not started.
struct Walk {
    run: Range<usize>,
    /// Further runs are cut from the end of this.
    rest: Range<usize>,
}

impl Walk {
    fn of(rest: Range<usize>) -> Self {
        Self { run: 0..0, rest }
    }

    fn next(&mut self, longest_run: usize) -> Option<usize> {
        if self.run.is_empty() {
            self.run = self.rest.end - self.rest.len().min(longest_run)..self.rest.end;
            self.rest.end = self.run.start;
        }
        self.run.next()
    }

    /// Gives up about the later half of what is left, and surely one piece.
    fn give_half(&mut self) -> Option<Self> {
        let given = if self.rest.is_empty() {
            let middle = self.run.start + self.run.len() / 2;
            middle..std::mem::replace(&mut self.run.end, middle)
        } else {
            let middle = self.rest.start + (self.run.len() + self.rest.len()).div_ceil(2).min(self.rest.len());
            std::mem::replace(&mut self.rest.start, middle)..middle
        };
        (!given.is_empty()).then(|| Self::of(given))
    }
}

/// Two cache lines, since CPUs fetch them in pairs.
#[repr(align(128))]
struct Share {
    /// Only the thread that has the share adds to it.
    walk: Mutex<Walk>,
    /// The threads that have asked for it. The first has it.
    askers: AtomicUsize,
}

struct Table<'w> {
    shares: Vec<Share>,
    longest_run: usize,
    work: &'w (dyn Fn(usize) -> Flow + Sync),
    /// Pieces from here on are void.
    end: AtomicUsize,
    /// The earliest panic, and its piece.
    panic: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

impl Table<'_> {
    /// Runs pieces until none is left, and returns how many.
    fn serve(&self, home: usize) -> usize {
        let mut served = 0;
        while let Some(index) = self.claim(home) {
            if index < self.end.load(Relaxed) {
                self.perform(index);
                served += 1;
            }
        }
        served
    }

    fn claim(&self, home: usize) -> Option<usize> {
        // Going on backwards after a panic would be likely to print another for each run.
        let longest_run = if self.end.load(Relaxed) == usize::MAX { self.longest_run } else { usize::MAX };
        let own = lock(&self.shares[home].walk).next(longest_run);
        own.or_else(|| {
            let mut others = self.shares[home + 1..].iter().chain(&self.shares[..home]);
            let mut taken = others.find_map(|other| lock(&other.walk).give_half())?;
            let first = taken.next(longest_run);
            *lock(&self.shares[home].walk) = taken;
            first
        })
    }

    fn perform(&self, index: usize) {
        match catch_unwind(AssertUnwindSafe(|| (self.work)(index))) {
            Ok(Flow::Continue) => return,
            Ok(Flow::Last) => {}
            Err(payload) => {
                let mut panic = lock(&self.panic);
                if panic.as_ref().is_none_or(|&(earlier, _)| index < earlier) {
                    *panic = Some((index, payload));
                }
            }
        }
        self.end.fetch_min(index + 1, Relaxed);
    }

    fn help(&self) {
        let (wanted, count) = (rayon::current_thread_index().unwrap_or(0), self.shares.len() - 1);
        let mut homes = (wanted..wanted + count).map(|number| 1 + number % count);
        if let Some(home) = homes.find(|&home| self.shares[home].askers.fetch_add(1, Relaxed) == 0) {
            self.serve(home);
        }
    }
}

/// Calls `work` at most once with each index below `count`, and surely with all up to the first that is the last or
/// panics. That panic is resumed here. Returns the usual time of a call, if this thread made any.
fn run(count: usize, helpers: usize, longest_run: usize, work: &(dyn Fn(usize) -> Flow + Sync)) -> Option<Duration> {
    let cut = |share: usize| (count * share).div_ceil(helpers + 1);
    let share = |k: usize| Share { walk: Mutex::new(Walk::of(cut(k)..cut(k + 1))), askers: AtomicUsize::new(0) };
    let shares: Vec<Share> = (0..=helpers).map(share).collect();
    let table = Table { shares, longest_run, work, end: AtomicUsize::new(usize::MAX), panic: Mutex::new(None) };
    let usual = with_team(helpers, &|| table.help(), |team: &Team| {
        team.invite();
        let started = Moment::now();
        let served = table.serve(0);
        started.elapsed().checked_div(served as u32)
    });
    let panic = lock(&table.panic).take();
    match panic {
        Some((index, payload)) if index < table.end.load(Relaxed) => resume_unwind(payload),
        _ => usual,
    }
}

/// The longest run for this thread's next loop, whose shares have so many `pieces`.
fn next_run(pieces: usize) -> usize {
    // A model must run the same way each time.
    if cfg!(reduce_loom) || WENT_BACKWARDS.replace(!WENT_BACKWARDS.get()) {
        usize::MAX
    } else {
        SHORTEST_RUN.max(pieces / MOST_RUNS)
    }
}

/// As [`run`], in the direction that is due.
pub fn for_each(count: usize, helpers: usize, work: &(dyn Fn(usize) -> Flow + Sync)) -> Option<Duration> {
    run(count, helpers, next_run(count / (helpers + 1)), work)
}

/// Lends a value that need not be `Sync` to the threads of one loop.
pub struct Vouched<T>(T);

// SAFETY: the caller of `new` vouches for it.
unsafe impl<T> Sync for Vouched<T> {}

impl<T> Vouched<T> {
    /// # Safety
    /// What the threads do through a shared reference to the result makes no data race.
    pub unsafe fn new(value: T) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &T {
        &self.0
    }
}

#[cfg(test)]
#[cfg(reduce_loom)]
mod model;

#[cfg(test)]
#[cfg(not(reduce_loom))]
mod tests {
    use super::{Flow, Walk, run};
    use std::panic::{catch_unwind, resume_unwind};

    #[test]
    fn a_walk_goes_backwards_in_rising_runs() {
        let mut walk = Walk::of(2..10);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| walk.next(3))), [7, 8, 9, 4, 5, 6, 2, 3]);
    }

    #[test]
    fn a_walk_and_the_half_it_gives_up_have_each_piece_once() {
        for (len, longest_run) in (0..24).flat_map(|len| [1, 3, 8, usize::MAX].map(|longest| (len, longest))) {
            for started in 0..=len {
                let mut walk = Walk::of(5..5 + len);
                let mut pieces = Vec::from_iter((0..started).map(|_| walk.next(longest_run).unwrap()));
                let given = walk.give_half();
                assert_eq!(given.is_some(), started < len);
                for mut walk in given.into_iter().chain([walk]) {
                    pieces.extend(std::iter::from_fn(|| walk.next(longest_run)));
                }
                pieces.sort();
                assert_eq!(pieces, Vec::from_iter(5..5 + len));
            }
        }
    }

    #[test]
    fn the_earliest_panic_is_resumed_in_either_direction() {
        let work = |index: usize| if index % 25 == 7 { resume_unwind(Box::new(index)) } else { Flow::Continue };
        for (helpers, longest_run) in [(0, 8), (1, 8), (3, 1), (3, usize::MAX)] {
            let payload = catch_unwind(|| run(200, helpers, longest_run, &work)).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&7_usize));
        }
    }
}

//! Work stealing: the scheduler for pieces of work that are all known at the start, and take no turns.
//!
//! Each thread has a share of consecutive pieces. Once that is done, it takes over the later half of another, so that
//! each goes on reading one stream. A thread asks for the same share each time, so a loop that runs again finds its
//! items in that thread's cache. Every other loop goes through its shares backwards, and so starts with the items that
//! the one before left there, even if the cache cannot hold them all.

use super::Flow;
use super::clock::Moment;
use super::ending::Ending;
use super::sync::{AtomicUsize, Padded};
use super::team::{Team, with_team};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

thread_local! {
    /// Whether the latest loop that this thread led went backwards.
    static WENT_BACKWARDS: Cell<bool> = const { Cell::new(false) };
}

/// A thread that goes backwards does so in runs of rising pieces, since CPUs fetch ahead.
const SHORTEST_RUN: usize = 8;
const MOST_RUNS: usize = 32;

/// The most pieces of a loop, as two of their numbers share a word.
pub const MOST_PIECES: usize = (1 << (usize::BITS / 2)) - 1;

/// The order in which the pieces are run. Each has a *place* in it.
#[derive(Clone, Copy)]
struct Walk {
    count: usize,
    threads: usize,
    longest_run: usize,
}

impl Walk {
    /// The pieces that a thread starts with, and their places.
    fn share(self, thread: usize) -> Range<usize> {
        (self.count * thread).div_ceil(self.threads)..(self.count * (thread + 1)).div_ceil(self.threads)
    }

    fn piece(self, place: usize) -> usize {
        if self.longest_run >= self.count.div_ceil(self.threads) {
            return place;
        }
        let Range { start, end } = self.share(place * self.threads / self.count);
        let within = (place - start) % self.longest_run;
        (end - (place - start - within)).saturating_sub(self.longest_run).max(start) + within
    }
}

/// The places that a thread has not started. Only that thread adds to them.
struct Share(Padded<AtomicUsize>);

impl Share {
    fn packed(Range { start, end }: Range<usize>) -> usize {
        start * (MOST_PIECES + 1) + end
    }

    /// Takes the places that `split` gives first, and leaves the others. An empty share is only looked at.
    fn take(&self, split: fn(Range<usize>) -> [Range<usize>; 2]) -> Option<Range<usize>> {
        let parts = |word| Some(word / (MOST_PIECES + 1)..word & MOST_PIECES).filter(|all| !all.is_empty()).map(split);
        let before = self.0.0.fetch_update(Relaxed, Relaxed, |word| parts(word).map(|[_, left]| Self::packed(left)));
        before.ok().and_then(parts).map(|[taken, _]| taken)
    }
}

struct Table<'w> {
    shares: Vec<Share>,
    walk: Walk,
    work: &'w (dyn Fn(usize) -> Flow + Sync),
    ending: Ending,
}

impl Table<'_> {
    /// Runs pieces until none is left, and returns how many.
    fn serve(&self, home: usize) -> usize {
        let mut served = 0;
        while let Some(place) = self.claim(home) {
            self.perform(self.walk.piece(place));
            served += 1;
            // Going on backwards after a panic would be likely to print another for each run.
            if self.ending.is_known() {
                let rest = self.shares[home].take(|all| [all, 0..0]).unwrap_or_default();
                let mut pieces = Vec::from_iter(rest.map(|place| self.walk.piece(place)));
                pieces.sort_unstable();
                pieces.into_iter().for_each(|piece| self.perform(piece));
            }
        }
        served
    }

    fn claim(&self, home: usize) -> Option<usize> {
        let own = self.shares[home].take(|Range { start, end }| [start..start + 1, start + 1..end]);
        own.map(|own| own.start).or_else(|| {
            let half = |Range { start, end }: Range<usize>| [start.midpoint(end)..end, start..start.midpoint(end)];
            let mut others = self.shares[home + 1..].iter().chain(&self.shares[..home]);
            let mut taken = others.find_map(|other| other.take(half))?;
            let first = taken.next();
            self.shares[home].0.0.store(Share::packed(taken), Relaxed);
            first
        })
    }

    fn perform(&self, piece: usize) {
        if piece < self.ending.end() {
            self.ending.attempt(piece, || ((self.work)(piece), ()));
        }
    }
}

/// Calls `work` at most once with each index below `count`, and surely with all up to the first that is the last or
/// panics. That panic is resumed here. Returns the usual time of a call, if this thread made any.
fn run(count: usize, helpers: usize, longest_run: usize, work: &(dyn Fn(usize) -> Flow + Sync)) -> Option<Duration> {
    assert!(count <= MOST_PIECES);
    let walk = Walk { count, threads: helpers.min(count.saturating_sub(1)) + 1, longest_run };
    let shares = Vec::from_iter((0..walk.threads).map(|it| Share(Padded(Share::packed(walk.share(it)).into()))));
    let table = Padded(Table { shares, walk, work, ending: Ending::new() });
    let usual = with_team(walk.threads - 1, &|seat| _ = table.0.serve(seat + 1), |team: &Team| {
        team.invite();
        let started = Moment::now();
        let served = table.0.serve(0);
        started.elapsed().checked_div(served as u32).filter(|_| !table.0.ending.is_known())
    });
    table.0.ending.resume();
    usual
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
        let walk = Walk { count: 15, threads: 2, longest_run: 3 };
        assert_eq!(
            Vec::from_iter((0..15).map(|it| walk.piece(it))),
            [5, 6, 7, 2, 3, 4, 0, 1, 12, 13, 14, 9, 10, 11, 8]
        );
    }

    #[test]
    fn a_share_has_the_same_pieces_in_either_direction() {
        for (count, longest_run) in (1..60).flat_map(|count| [1, 3, 8, usize::MAX].map(|longest| (count, longest))) {
            for walk in (1..=count).map(|threads| Walk { count, threads, longest_run }) {
                for share in (0..walk.threads).map(|thread| walk.share(thread)) {
                    let mut pieces = Vec::from_iter(share.clone().map(|place| walk.piece(place)));
                    pieces.sort();
                    assert_eq!(pieces, Vec::from_iter(share));
                }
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

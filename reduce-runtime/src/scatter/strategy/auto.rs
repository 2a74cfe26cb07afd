//! Which keeper a loop uses, and for how many iterations each. The choice changes the bits of a float
//! target, so it depends only on the subscripts, the lengths, and the indices of the first iterations.

use super::patch::REACH;
use crate::executor::shape::{Shape, Strategy};
use crate::sinks::{Holding, Sinks};
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::hash::Hash;
use std::ops::AddAssign;

const MOST_COPIES: usize = 64;

/// Under `auto`, copies beyond the second have at most this many cells in all.
const MOST_CELLS: usize = 1 << 22;

/// Under `auto`, a copy must take this many iterations for each of its cells, to pay for clearing
/// and merging it.
const ITERATIONS_PER_CELL: usize = 8;

/// Under `auto`, a copy must also take this many iterations, to pay for allocating it.
const ITERATIONS_PER_COPY: usize = 8192;

/// Beyond two, copies of a map must take this many times more iterations for each key than for a cell.
const KEY_COST: usize = 8;

/// Where the copies do not change the result: enough of them for uneven threads to even out.
const COPIES_PER_THREAD: usize = 4;

/// In memory, a key counts as this many cells.
const CELLS_PER_KEY: usize = 8;

/// A staged loop keeps a tape for each copy's iterations, and may never reach its end.
const LONGEST_STAGED: usize = 1 << 16;

/// Where each iteration updates about every element, a copy must take this many, and this many updates.
const SWEEPS_PER_COPY: usize = 32;
const UPDATES_PER_COPY: usize = 32_768;

/// A target with fewer cells than this is copied whole.
const FEWEST_PAGED: usize = 1 << 15;

/// The iterations in a sample.
pub const SAMPLE: usize = 1024;

/// The shortest loops that pay for a sample: of keys, of indices, and of indices where the body does little else.
const SHORTEST_KEYED: usize = 1 << 14;
const SHORTEST_INDEXED: usize = 1 << 17;
const SHORTEST_LIGHT: usize = 1 << 18;

/// With this many whole copies, patches have nothing to add.
const ENOUGH_COPIES: usize = 16;

/// The most updates, and the most iterations, in a patch.
const UPDATES_PER_PATCH: usize = 1 << 17;
const LONGEST_PATCH: usize = 1 << 16;

/// How forks hold their updates, and the iterations that each one takes, unless any number will do.
#[derive(Clone, Copy)]
pub struct Choice {
    pub holding: Holding,
    pub segment: Option<usize>,
}

impl Choice {
    pub const IN_ORDER: Self = Self { holding: Holding::Log, segment: None };
}

/// What is known of a loop before it starts.
#[derive(Clone, Copy)]
pub struct Outlook<'s> {
    pub shape: &'s Shape,
    pub is_staged: bool,
    pub len: usize,
    /// In all the slices.
    pub cells: usize,
    /// The threads, if every grouping of the updates gives the same answer.
    pub threads: Option<usize>,
}

/// What the first iterations of a loop did.
#[derive(Default)]
pub struct Sample {
    /// Of slices.
    updates: usize,
    /// The cells that most of those are among, in the first half and in all.
    reach: [usize; 2],
    pub keys: Distinct,
}

/// How many different things are in the halves of a list, and in all of it.
#[derive(Default, Clone, Copy)]
pub struct Distinct {
    early: usize,
    late: usize,
    all: usize,
}

impl Distinct {
    pub fn by<T>(items: &[T], count: impl Fn(&[T]) -> usize) -> Self {
        let (early, late): (&[T], &[T]) = items.split_at(items.len() / 2);
        Self { early: count(early), late: count(late), all: count(items) }
    }

    pub fn of<'i, T, K: Hash + Eq>(items: &'i [T], key: impl Fn(&'i T) -> K, hasher: impl BuildHasher) -> Self {
        // For each thing, whether it has been seen in the later half.
        let mut seen = HashMap::with_hasher(hasher);
        seen.reserve(items.len().min(SAMPLE));
        let (early, late): (&[T], &[T]) = items.split_at(items.len() / 2);
        seen.extend(early.iter().map(|item: &'i T| (key(item), false)));
        let early: usize = seen.len();
        let late: usize = late.iter().filter(|&item: &&'i T| seen.insert(key(item), true) != Some(true)).count();
        Self { early, late, all: seen.len() }
    }

    /// How many there are, if the halves are drawn from the same ones.
    fn population(self) -> usize {
        (self.early * self.late).checked_div(self.early + self.late - self.all).unwrap_or(usize::MAX)
    }
}

impl AddAssign for Distinct {
    fn add_assign(&mut self, other: Self) {
        *self = Self { early: self.early + other.early, late: self.late + other.late, all: self.all + other.all };
    }
}

/// What a count would be after `iterations`, if it kept growing as it did from half the sample to all of it.
fn extrapolated(half: usize, all: usize, iterations: usize) -> usize {
    all.saturating_sub(half).saturating_mul(iterations / (SAMPLE / 2)).saturating_add(all)
}

/// The length of the range that has all of `cells` but the lowest and the highest 32nd.
fn reach(cells: &mut [usize]) -> usize {
    let Some(last) = cells.len().checked_sub(1) else { return 0 };
    *cells.select_nth_unstable(last - last / 32).1 - *cells.select_nth_unstable(last / 32).1
}

impl Sample {
    /// Adds the updates of one part, in order.
    pub fn add_cells(&mut self, mut cells: Vec<usize>) {
        let half: usize = cells.len() / 2;
        self.updates += cells.len();
        self.reach[0] += reach(&mut cells[..half]);
        self.reach[1] += reach(&mut cells);
    }

    /// About how many cells a patch of `iterations` covers.
    fn cells_in(&self, iterations: usize) -> usize {
        extrapolated(self.reach[0], self.reach[1], iterations)
    }

    /// About how many keys `iterations` meet.
    fn keys_in(&self, iterations: usize) -> usize {
        self.keys.population().min(extrapolated(self.keys.early, self.keys.all, iterations))
    }

    /// Whether `iterations` that listed `logged` of their updates were too widely spread for patches.
    pub fn is_exceeded(&self, iterations: usize, logged: usize) -> bool {
        logged > iterations / SAMPLE * self.updates / 8
    }
}

/// Whether `len` iterations are too few for copies or a sample, whatever their targets.
#[inline(always)]
pub fn is_always_in_order(shape: &Shape, len: usize) -> bool {
    len < 2 * ITERATIONS_PER_COPY && !shape.sweeps && shape.strategy != Strategy::Privatized
}

/// The light iterations that pay for one copy of `cells`.
fn price(cells: usize) -> usize {
    cells.saturating_mul(ITERATIONS_PER_CELL).saturating_add(ITERATIONS_PER_COPY)
}

/// The most copies of `cells` that `auto` keeps in memory.
fn fitting(cells: usize) -> usize {
    (MOST_CELLS / cells.max(1)).max(2)
}

/// The copies of `cells` that `nanoseconds` of work pay for, where they do not change the result. An iteration with inner
/// loops may be worth thousands of others.
pub fn timed_copies(cells: usize, nanoseconds: usize, threads: usize) -> usize {
    (nanoseconds / price(cells)).min(COPIES_PER_THREAD * threads).min(MOST_COPIES).min(fitting(cells))
}

impl Outlook<'_> {
    /// Whether the body is taken to do little but update. How it looks must not change the bits of a float.
    fn is_light(&self) -> bool {
        self.shape.only_updates || self.threads.is_none()
    }

    /// Whether the choice waits for a sample.
    pub fn wants_sample<K: Sinks>(&self) -> bool {
        let Self { shape, len, cells, .. } = *self;
        let shortest: usize = if self.is_light() { SHORTEST_LIGHT } else { SHORTEST_INDEXED };
        let is_large: bool =
            cells >= FEWEST_PAGED && (len / self.worthwhile(0)).min(MOST_CELLS / cells) < ENOUGH_COPIES;
        matches!(shape.strategy, Strategy::Auto | Strategy::Privatized)
            && !self.is_staged
            && !shape.sweeps
            && (K::KEYED && len >= SHORTEST_KEYED || K::PATCHES && is_large && len >= shortest)
    }

    /// The iterations that pay for one copy.
    fn worthwhile(&self, keys: usize) -> usize {
        if self.shape.sweeps {
            return SWEEPS_PER_COPY.max(UPDATES_PER_COPY / self.cells.max(1));
        }
        price(self.cells.saturating_add(keys))
    }

    fn copies(&self, keys: usize) -> usize {
        let size: usize = keys.saturating_mul(CELLS_PER_KEY).saturating_add(self.cells).max(1);
        let paying: usize = match self.len / self.worthwhile(keys) {
            // The second copy gains the most, and so may take half as many for each cell.
            1 if self.len - self.worthwhile(keys) >= ITERATIONS_PER_COPY && !self.shape.sweeps => 2,
            paying => paying,
        };
        let paying: usize = match self.threads {
            Some(threads) if keys > 0 => paying.min(COPIES_PER_THREAD / 2 * threads),
            Some(threads) if !self.shape.costly => paying.min(COPIES_PER_THREAD * threads),
            _ => paying.min((self.len / self.worthwhile(keys.saturating_mul(KEY_COST))).max(2)),
        };
        match self.shape.strategy {
            Strategy::Auto => paying.min(fitting(size)),
            Strategy::Privatized if self.threads.is_none() => (self.len / size / ITERATIONS_PER_CELL).max(2),
            Strategy::Privatized if self.shape.costly => (self.len / size).max(2),
            Strategy::Privatized => paying.max(2),
            Strategy::Atomic | Strategy::Ordered => 0,
        }
    }

    /// The choice where patches will not do. The sample may be empty.
    pub fn whole(&self, sample: &Sample) -> Choice {
        let (block, keys): (usize, usize) = (self.shape.block, sample.keys_in(self.len));
        let copies @ 2.. = self.copies(keys).min(MOST_COPIES) else { return Choice::IN_ORDER };
        // A power of two divides evenly among the usual numbers of threads.
        let even: usize = self.len.div_ceil(1 << copies.ilog2());
        let segment: usize = if self.is_staged { even.min(self.worthwhile(keys).max(LONGEST_STAGED)) } else { even };
        // The two give the same bits.
        let is_sparse: bool = self.cells >= FEWEST_PAGED && segment < self.cells / 4 && !self.shape.sweeps;
        Choice {
            holding: if is_sparse { Holding::Pages } else { Holding::Copy },
            segment: Some(if segment >= block { segment.next_multiple_of(block) } else { segment }),
        }
    }

    /// The iterations in a patch, if the indices of the sample are close enough together.
    pub fn patch<K: Sinks>(&self, sample: &Sample) -> Option<usize> {
        let longest: usize = (UPDATES_PER_PATCH * SAMPLE).checked_div(sample.updates)?.min(LONGEST_PATCH);
        let per_cell: usize = if self.is_light() { 2 } else { 1 };
        let pays = |&segment: &usize| {
            sample.cells_in(segment) <= (segment / SAMPLE * sample.updates / per_cell).min(REACH)
                && sample.keys_in(segment) * ITERATIONS_PER_CELL <= segment
        };
        // Where threads share a block, the steps of a sum beside the scatter pass through memory.
        let segments: [usize; 2] = [Shape::BLOCK, SAMPLE].map(|least: usize| 1 << longest.max(least).ilog2());
        segments.into_iter().find(pays).filter(|_| K::PATCHES && self.cells >= FEWEST_PAGED)
    }
}

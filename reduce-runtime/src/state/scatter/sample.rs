//! What the first iterations of a scatter updated, from which its strategy is chosen.

use crate::order::SAMPLE;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::ops::AddAssign;

/// What the first iterations of a loop did.
#[derive(Default)]
pub struct Sample {
    /// Of slices.
    pub updates: usize,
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
        let (early, late) = items.split_at(items.len() / 2);
        Self { early: count(early), late: count(late), all: count(items) }
    }

    pub fn of<'i, T, K: Hash + Eq>(items: &'i [T], key: impl Fn(&'i T) -> K, hasher: impl BuildHasher) -> Self {
        // For each thing, whether it has been seen in the later half.
        let mut seen = HashMap::with_hasher(hasher);
        seen.reserve(items.len().min(SAMPLE));
        let (early, late) = items.split_at(items.len() / 2);
        seen.extend(early.iter().map(|item| (key(item), false)));
        let early = seen.len();
        let late = late.iter().filter(|&item| seen.insert(key(item), true) != Some(true)).count();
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
        let half = cells.len() / 2;
        self.updates += cells.len();
        self.reach[0] += reach(&mut cells[..half]);
        self.reach[1] += reach(&mut cells);
    }

    /// About how many cells a patch of `iterations` covers.
    pub fn cells_in(&self, iterations: usize) -> usize {
        extrapolated(self.reach[0], self.reach[1], iterations)
    }

    /// About how many keys `iterations` meet.
    pub fn keys_in(&self, iterations: usize) -> usize {
        self.keys.population().min(extrapolated(self.keys.early, self.keys.all, iterations))
    }

    /// Whether `iterations` that listed `logged` of their updates were too widely spread for patches.
    pub fn is_exceeded(&self, iterations: usize, logged: usize) -> bool {
        logged > iterations / SAMPLE * self.updates / 8
    }
}

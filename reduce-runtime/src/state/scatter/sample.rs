//! What the first iterations of a scatter updated, from which its strategy is chosen.

use crate::order::{FEWEST_SHARED_KEYS, SAMPLE};
use std::cmp::Ordering;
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
    /// Of the things at the `sorted` positions. Those that are the `same` are among neighbours that are `alike`.
    fn of_sorted(sorted: &[usize], alike: &dyn Fn(usize, usize) -> bool, same: &dyn Fn(usize, usize) -> bool) -> Self {
        let (mut counts, mut seen) = (Self::default(), Vec::<(usize, [bool; 2])>::new());
        for group in sorted.chunk_by(|&a, &b| alike(a, b)) {
            for &thing in group {
                let found = seen
                    .iter()
                    .position(|&(other, _)| same(other, thing))
                    .unwrap_or_else(|| (seen.push((thing, [false; 2])), seen.len() - 1).1);
                seen[found].1[usize::from(thing >= sorted.len() / 2)] = true;
            }
            seen.drain(..)
                .for_each(|(_, [early, late])| counts += Self { early: early.into(), late: late.into(), all: 1 });
        }
        counts
    }

    /// Of `len` things that have an order. Each is known by its position, so that this is compiled once.
    pub fn of_ordered(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Self {
        let mut sorted = Vec::from_iter(0..len);
        sorted.sort_unstable_by(|&a, &b| compare(a, b));
        Self::of_sorted(&sorted, &|a, b| compare(a, b).is_eq(), &|_, _| true)
    }

    /// The same for things that have a hash.
    pub fn of_hashed(len: usize, hash: &dyn Fn(usize) -> u64, same: &dyn Fn(usize, usize) -> bool) -> Self {
        let (hashes, mut sorted) = (Vec::from_iter((0..len).map(hash)), Vec::from_iter(0..len));
        sorted.sort_unstable_by_key(|&thing| hashes[thing]);
        Self::of_sorted(&sorted, &|a, b| hashes[a] == hashes[b], same)
    }

    /// How many there are, if the halves are drawn from the same ones.
    fn population(self) -> usize {
        match self.early + self.late - self.all {
            shared @ FEWEST_SHARED_KEYS.. => self.early * self.late / shared,
            _ => usize::MAX,
        }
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

    /// The same if a few keys are far more frequent than the rest, as the words of a text are, and else zero. Their number then
    /// grows as a power of the iterations (Heaps' law), which falls off after the first. This must decide no bit.
    pub fn skewed_keys_in(&self, iterations: usize) -> usize {
        let [early, all, population] =
            [self.keys.early, self.keys.all, self.keys.population()].map(|count| count as f64);
        let if_uniform = -population * (-((SAMPLE / 2) as f64) / population).exp_m1();
        let power = 0.65 * (all / early).log2();
        if early < 0.9 * if_uniform { (all * (iterations as f64 / SAMPLE as f64).powf(power)) as usize } else { 0 }
    }

    /// Whether `iterations` that listed `logged` of their updates were too widely spread for patches.
    pub fn is_exceeded(&self, iterations: usize, logged: usize) -> bool {
        logged > iterations / SAMPLE * self.updates / 8
    }
}

#[cfg(test)]
mod tests {
    use super::{Distinct, SAMPLE, Sample};

    /// The keys that a sample expects in a million, where `key` makes each from a fraction that is spread evenly.
    fn expected(key: fn(f64) -> u32) -> usize {
        let mixed = |i: u64| std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), i);
        let keys = Vec::from_iter((0..SAMPLE as u64).map(|i| key(mixed(i) as f64 / u64::MAX as f64)));
        let sample = Sample { keys: Distinct::of_ordered(SAMPLE, &|a, b| keys[a].cmp(&keys[b])), ..Sample::default() };
        sample.keys_in(1 << 20).max(sample.skewed_keys_in(1 << 20))
    }

    #[test]
    fn the_number_of_keys_is_about_right_for_even_and_for_skewed_ones() {
        assert_eq!(expected(|x| (x * 10.0) as u32), 10);
        assert!((700..1400).contains(&expected(|x| (x * 1000.0) as u32)));
        let skewed = expected(|x| 50_000f64.powf(x) as u32);
        assert!((25_000..100_000).contains(&skewed), "{skewed}");
    }
}

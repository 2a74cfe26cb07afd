//! The functions over slices, against sequential models and annotated loops.

mod bits;
mod errors;
mod exact;
mod models;
mod ownership;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::{Rng, SeedableRng, rngs::StdRng};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

static POOLS: LazyLock<[ThreadPool; 3]> =
    LazyLock::new(|| [1, 2, 7].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap()));

/// Checks `property` at random lengths and at those around every change of method, on pools in turn.
fn for_all(property: impl Fn(usize, &mut StdRng) + Sync) {
    let check =
        |n: usize, seed: u64| POOLS[seed as usize % 3].install(|| property(n, &mut StdRng::seed_from_u64(seed)));
    for (seed, n) in
        [0, 1, 2, 1023, 1024, 8192, 8193, 65_535, 65_536, 65_537, 131_071, 300_001, 300_001].into_iter().enumerate()
    {
        check(n, seed as u64);
    }
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let run = |(n, seed)| {
        check(n, seed);
        Ok(())
    };
    TestRunner::new(config).run(&(prop_oneof![0..70usize, 0..20_000usize], any::<u64>()), run).unwrap();
}

/// The map `x -> a x + b`. Such maps compose associatively, and do not commute.
type Affine = (u32, u32);

fn then(first: Affine, second: Affine) -> Affine {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}

fn maps(n: usize, rng: &mut StdRng) -> Vec<Affine> {
    (0..n).map(|_| (rng.random::<u32>() | 1, rng.random())).collect()
}

fn floats(n: usize, rng: &mut StdRng) -> Vec<f64> {
    (0..n).map(|_| rng.random_range(-1.0..1.0)).collect()
}

/// Lengths that add up to `n`: empty, short and huge ones.
fn ragged(n: usize, rng: &mut StdRng) -> Vec<usize> {
    let (mut lengths, mut left) = (vec![0; rng.random_range(0..3)], n);
    while left > 0 {
        let len = match rng.random_range(0..400) {
            0 => left - left / 8,
            1 => rng.random_range(0..=left),
            2 => {
                lengths.extend([0; 3000]);
                1
            }
            _ => rng.random_range(0..20),
        };
        lengths.push(len.min(left));
        left -= len.min(left);
    }
    lengths.extend(vec![0; rng.random_range(0..3)]);
    lengths
}

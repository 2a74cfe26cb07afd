//! Large targets, where the strategy depends on the indices.

use crate::harness::{hash, panic_message, pool};
use parallel_reduce::parallel_reduce;

const N: usize = 600_000;
const M: usize = 150_001;

/// Each index is below `M`.
const PATTERNS: [fn(usize) -> usize; 7] = [
    |i| hash(i) as usize % M,
    |i| i / 5 + hash(i) as usize % 700,
    |i| M - 1 - i / 5 - hash(i) as usize % 700,
    |_| M - 1,
    |i| if i < 40_000 { i / 9 } else { hash(i) as usize % M },
    |i| if i % 50 == 7 { M - 1 - i % 3 } else { i / 100 },
    |i| i % 4 * 40_000,
];

macro_rules! scatters {
    ($($name:ident $(#[$attribute:meta])?;)*) => {$(
        $(#[$attribute])?
        fn $name(rows: &mut [[f64; 3]], counts: &mut [u32], keys: &[usize], x: &[f64]) -> f64 {
            let mut total = 0.0;
            for (i, &k) in keys.iter().enumerate() {
                rows[k][i % 3] += x[i];
                counts[k] += 1;
                total += x[i];
            }
            total
        }
    )*};
}
scatters! {
    plain;
    auto #[parallel_reduce];
    privatized #[parallel_reduce(strategy = privatized)];
    ordered #[parallel_reduce(strategy = ordered)];
}

type Scatter = fn(&mut [[f64; 3]], &mut [u32], &[usize], &[f64]) -> f64;

fn run(scatter: Scatter, len: usize, keys: &[usize], x: &[f64]) -> (Vec<[f64; 3]>, Vec<u32>, f64) {
    let (mut rows, mut counts) = (vec![[0.25; 3]; len], vec![1; len]);
    let total = scatter(&mut rows, &mut counts, keys, x);
    (rows, counts, total)
}

#[test]
fn every_pattern_gets_the_plain_answer_and_the_same_bits() {
    // Sums of the first are exact, and sums of the second show their order.
    let whole: Vec<f64> = (0..N).map(|i| (hash(i) % 100) as f64).collect();
    let thirds: Vec<f64> = whole.iter().map(|x| x / 3.0).collect();
    let pools = [1, 2, 7].map(pool);
    for (number, pattern) in PATTERNS.iter().enumerate() {
        let keys: Vec<usize> = (0..N).map(pattern).collect();
        let expected = run(plain, M, &keys, &whole);
        for scatter in [auto, privatized] {
            assert!(pools[1].install(|| run(scatter, M, &keys, &whole)) == expected, "pattern {number}");
            let [one, many] = [0, 2].map(|at| pools[at].install(|| run(scatter, M, &keys, &thirds)));
            assert!(one == many, "pattern {number}: the bits depend on the pool");
        }
    }
}

#[test]
fn only_neighbouring_indices_are_regrouped() {
    let x: Vec<f64> = (0..N).map(|i| (hash(i) % 100) as f64 / 3.0).collect();
    let is_plain = |scatter: Scatter, pattern: usize| {
        let keys: Vec<usize> = (0..N).map(PATTERNS[pattern]).collect();
        pool(2).install(|| run(scatter, M, &keys, &x).0) == run(plain, M, &keys, &x).0
    };
    assert_eq!(
        [is_plain(auto, 0), is_plain(auto, 1), is_plain(auto, 3), is_plain(ordered, 1)],
        [true, false, false, true]
    );
}

#[test]
fn pages_of_a_huge_target_are_merged() {
    let (len, x) = (1_000_003, vec![1.0; 100_000]);
    let keys: Vec<usize> = (0..x.len()).map(|i| len - 1 - hash(i) as usize % 200 * 4999).collect();
    assert!(pool(3).install(|| run(privatized, len, &keys, &x)) == run(plain, len, &keys, &x));
}

#[test]
fn an_index_out_of_range_panics_under_every_keeper() {
    for (pattern, at) in [(0, 500), (0, N - 9), (1, N - 9)] {
        let mut keys: Vec<usize> = (0..N).map(PATTERNS[pattern]).collect();
        keys[at] = M;
        for scatter in [auto, privatized, ordered] {
            let message = pool(2).install(|| panic_message(|| run(scatter, M, &keys, &vec![1.0; N])));
            assert!(message.contains("the len is 150001 but the index is 150001"), "{message}");
        }
    }
}

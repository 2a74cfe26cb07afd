//! `.ci/targets` runs this on wasm32, which has 32-bit addresses, and where reading the clock is a trap.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/loops/data.rs"]
mod data;
#[path = "../../../tests/loops/golden.rs"]
mod golden;

use parallel_reduce::parallel_reduce;
use std::collections::HashMap;
use std::hint::black_box;

#[parallel_reduce]
fn wide_ranges(end: u64) -> [u64; 4] {
    let (mut clock, mut ticks) = (0u64, 0);
    while clock < end {
        ticks += 1;
        clock += 1 << 25;
    }
    let last = (0..end).rev().take(1000).map(|i| end - i).sum();
    let stepped = (0..end).step_by(1 << 28).map(|i| i >> 28).sum();
    [ticks, last, stepped, (5..end).find(|&i| i == 100_000).unwrap_or(0)]
}

#[parallel_reduce]
fn costly(n: u32, term: impl Fn(u32) -> u32 + Sync) -> (u32, u32) {
    let (mut sum, mut counts) = (0, HashMap::new());
    for i in 0..n {
        sum += term(i);
        *counts.entry(i % 5).or_insert(0) += 1;
    }
    (sum, counts[&0])
}

fn main() {
    assert_eq!(golden::one_of_each(&data::Data::new(golden::LENGTH)).map(f64::to_bits), golden::GOLDEN);
    assert_eq!(wide_ranges(black_box(1 << 40)), [1 << 15, 500_500, 2048 * 4095, 100_000]);
    for n in [10, 100_000] {
        assert_eq!(costly(n, |i| black_box(i % 2)), (n / 2, n / 5));
        let ones = vec![1u32; n as usize];
        assert_eq!(parallel_reduce::map_reduce(&ones, |&one| one, |a, b| a + b), Some(n));
        assert_eq!(parallel_reduce::scan(&ones, |a, b| a + b).last(), Some(&n));
    }
}

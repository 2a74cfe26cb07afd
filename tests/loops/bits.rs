//! The order of float arithmetic, which `docs/order.md` describes and no release may change.

use crate::golden::{GOLDEN, LENGTH, one_of_each};
use crate::harness::{Data, pool};
use parallel_reduce::__private::{Level, limit_instructions};
use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn sum(values: &[f32]) -> f32 {
    let mut sum = 0.5;
    for v in values {
        sum += v;
    }
    sum
}

/// The manual's description, written out.
fn documented_sum(values: &[f32]) -> f32 {
    fn tree(blocks: &[f32]) -> f32 {
        let [_, _, ..] = blocks else { return blocks[0] };
        let (left, right) = blocks.split_at(1 << (blocks.len() - 1).ilog2());
        tree(left) + tree(right)
    }
    fn block(values: &[f32]) -> f32 {
        let mut lanes = [-0.0; 32];
        values.iter().enumerate().for_each(|(i, v)| lanes[i % 32] += v);
        for width in [16, 8, 4, 2, 1] {
            (0..width).for_each(|j| lanes[j] += lanes[j + width]);
        }
        lanes[0]
    }
    if values.len() < 128 {
        return values.iter().fold(0.5, |sum, v| sum + v);
    }
    0.5 + tree(&Vec::from_iter(values.chunks(8192).map(block)))
}

#[test]
fn a_sum_follows_the_documented_order() {
    let values = Data::new(200_000).singles;
    for (start, len) in [(0, 127), (1, 128), (2, 159), (3, 8193), (0, 3 * 8192), (5, 199_001)] {
        let values = &values[start..start + len];
        assert_eq!(sum(values).to_bits(), documented_sum(values).to_bits(), "{len} items");
    }
}

#[test]
fn golden_bits_on_any_pool_and_instruction_set() {
    let data = Data::new(LENGTH);
    for level in [Level::Portable, Level::Avx2, Level::Avx512] {
        limit_instructions(level);
        for threads in [1, 2, 3, 7, 64] {
            let bits = pool(threads).install(|| one_of_each(&data)).map(f64::to_bits);
            assert_eq!(bits, GOLDEN, "{threads} threads, {level:?}");
        }
    }
}

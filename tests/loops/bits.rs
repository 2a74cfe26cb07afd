//! The order of float arithmetic, which `docs/order.md` describes and no release may change.

use crate::golden::{GOLDEN, LENGTH, one_of_each};
use crate::harness::{Data, pool};
use parallel_reduce::__private::{Level, limit_instructions};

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

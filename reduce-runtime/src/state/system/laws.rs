//! The laws of each semiring, as far as they can be seen through its rows.

use super::row::Row;
use super::{Algebra, bits::bits, lattice::lattice, residues::residues, rings::Rings, system, tropical::tropical};
use crate::algebra::ring::Modular;
use crate::state::fold::scan::Scan;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fmt::Debug;

type Operator<'f, T> = &'f dyn Fn(T, T) -> T;
type Rows<A> = Row<A, <A as Algebra>::Of, 3>;

/// `plus` and `times` are the semiring's operators on plain values, and `scale` is `times` on a row.
fn check<A: Algebra<Of: PartialEq + Debug>>(
    algebra: A,
    [a, b, c, j, k]: [A::Of; 5],
    [plus, times]: [Operator<'_, A::Of>; 2],
    scale: impl Fn(Rows<A>, A::Of) -> Rows<A>,
) {
    let value = |make: &dyn Fn([Rows<A>; 3]) -> Rows<A>| {
        let scan = system::<3, 9, 0x07_07_07, false, true, _, _>(algebra, [a, b, c]);
        let (mut map, mut state) = (scan.blank(), scan.start(1));
        map.set_row(0, &make([0, 1, 2].map(|i| map.row(i))));
        scan.cross(&mut state, &map).unwrap();
        state.values[0]
    };
    let zero = Row::of(algebra, A::NOTHING);
    assert_eq!(value(&|[a, ..]| a), a, "one");
    assert_eq!(value(&|[a, ..]| a.joined(zero)), a, "zero");
    assert_eq!(value(&|[a, ..]| a.joined(scale(zero, k))), a, "zero absorbs");
    assert_eq!(value(&|[a, b, _]| b.joined(a)), plus(a, b), "commutes");
    assert_eq!(value(&|[a, b, c]| a.joined(b.joined(c))), plus(plus(a, b), c), "sums associate");
    assert_eq!(value(&|[a, ..]| scale(scale(a, j), k)), times(a, times(j, k)), "products associate");
    assert_eq!(value(&|[a, b, _]| scale(a.joined(b), k)), plus(times(a, k), times(b, k)), "distributes over rows");
    assert_eq!(value(&|[a, ..]| scale(a, j).joined(scale(a, k))), times(a, plus(j, k)), "distributes over gains");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn wrapping_integers(values: [i16; 5]) {
        check(Rings::<Modular<i16>>(std::marker::PhantomData), values, [&i16::wrapping_add, &i16::wrapping_mul], |row, k| row.times(k));
    }

    #[test]
    fn integers_modulo(values: [u64; 5], m in 1..1u128 << 60) {
        let algebra = residues(|| (m as i128, false), &0u128);
        check(algebra, values.map(|v| u128::from(v) % m), [&|a, b| (a + b) % m, &|a, b| a * b % m], |row, k| row.times(k).remainder(m));
    }

    #[test]
    fn max_plus_and_min_plus(values: [i32; 5]) {
        let values = values.map(i64::from);
        check(tropical::<false, _>(&0i64), values, [&i64::max, &|a, b| a + b], |row, k| row.with(k));
        check(tropical::<true, _>(&0i64), values, [&i64::min, &|a, b| a + b], |row, k| row.with(k));
    }

    #[test]
    fn max_min_and_min_max(values: [i8; 5]) {
        check(lattice::<false, _>(&0i8), values, [&i8::max, &i8::min], |row, k| row.min(k));
        check(lattice::<true, _>(&0i8), values, [&i8::min, &i8::max], |row, k| row.max(k));
    }

    #[test]
    fn xor_and_or_with_and(values: [u32; 5]) {
        check(bits::<true, _>(&0u32), values, [&|a, b| a ^ b, &|a, b| a & b], |row, k| row.and(k));
        check(bits::<false, _>(&0u32), values, [&|a, b| a | b, &|a, b| a & b], |row, k| row.and(k));
    }
}

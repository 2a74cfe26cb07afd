use parallel_reduce::parallel_reduce;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[parallel_reduce(block = 2)]
fn fold(k: i64, from: i64, items: &[i64]) -> i64 {
    let mut acc = from;
    for &x in items {
        acc = k.wrapping_mul(acc).wrapping_add(x);
    }
    acc
}

#[test]
fn one_to_eight_by_two_gives_502() {
    #[parallel_reduce(block = 2)]
    fn doubling() -> i32 {
        let mut acc = 0;
        for x in 1..=8 {
            acc = 2 * acc + x;
        }
        acc
    }
    assert_eq!(doubling(), 502);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(502), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_wrapping_fold(k: i64, from: i64, items in prop::collection::vec(any::<i64>(), 0..200)) {
        prop_assert_eq!(fold(k, from, &items), items.iter().fold(from, |acc, &x| k.wrapping_mul(acc).wrapping_add(x)));
    }
}

cases! {
    close fn an_invariant_coefficient(d) -> [f64; 6] {
        let (k, alpha) = (0.9999, 0.05);
        let (mut a, mut b, mut c, mut e, mut f, mut g) = (0.25, 1.0, 2.0, 3.0, 4.0f64, 5.0);
        for &x in &d.x {
            a = k * a + x;
            b *= k;
            b -= x;
            c += alpha * (x - c);
            e = x - e;
            f = f.mul_add(k, x);
            g = (g + x) / 2.0;
        }
        [a, b, c, e, f, g]
    }

    close fn a_varying_coefficient(d) -> [f64; 4] {
        let (mut a, mut b, mut c, mut e) = (100.0, 1.0, 2.0, 3.0);
        for i in 0..d.n {
            a = a * (1.0 + d.y[i] * 1e-3) + d.x[i];
            b = b + d.y[i] * 1e-3 * b;
            if d.y[i] > 0.0 {
                c = 0.999 * c + d.x[i];
            }
            e = if d.keys[i] == 0 { 0.0 } else { e + d.x[i] };
        }
        [a, b, c, e]
    }

    rough fn single_precision_powers_stay_accurate(d) -> f32 {
        let mut acc = 1000.0;
        for &x in &d.singles {
            acc = 0.99999 * acc + x;
        }
        acc
    }

    exact fn wrapping_hashes(d) -> (u32, u64, u8) {
        let (mut a, mut b, mut c) = (7u32, 5381u64, 1u8);
        for &byte in &d.bytes {
            a = a.wrapping_mul(31).wrapping_add(byte as u32);
            b = (b << 5).wrapping_add(b).wrapping_add(byte.into());
            c = c.wrapping_mul(byte | 1).wrapping_sub(byte);
        }
        (a, b, c)
    }

    exact fn integer_coefficients_may_overflow_alone(d) -> (i64, u32) {
        let (mut alternating, mut digits) = (3, 0);
        for &v in &d.ints {
            alternating = v - alternating;
        }
        for i in 0..d.n {
            digits = 10 * digits + u32::from(i + 4 > d.n);
        }
        (alternating, digits)
    }

    close fn an_unstable_fixed_point_is_redone(d) -> [f64; 3] {
        let (mut doubling, mut gentle, mut varying) = (1.0, 1.0, 1.0);
        for _ in 0..d.n {
            doubling = 2.0 * doubling - 1.0;
        }
        for _ in 0..d.n {
            gentle = 1.125 * gentle - 0.125;
        }
        for &key in &d.keys {
            let k = 1.0 + key as f64 / 64.0;
            varying = k * varying + (1.0 - k);
        }
        [doubling, gentle, varying]
    }

    close fn items_that_are_not_finite(d) -> (f64, f64) {
        let (mut infinite, mut undefined) = (0.0, 0.0);
        for x in d.x_with(f64::INFINITY) {
            infinite = 0.5 * infinite + x;
        }
        for x in d.x_with(f64::NAN) {
            undefined = 0.5 * undefined + x;
        }
        (infinite, undefined)
    }

    close fn coefficients_that_leave_the_range_together(d) -> f64 {
        let mut acc = 1e300;
        for i in 0..d.n / 4 * 4 {
            acc = acc * 2f64.powi(if i % 4 < 2 { -700 } else { 700 }) + 0.0;
        }
        acc
    }
}

//! Exact sums against big integers.

use crate::{floats, for_all};
use num_bigint::BigInt;
use parallel_reduce::*;
use rand::{Rng, rngs::StdRng, seq::SliceRandom};

/// `x` in units of 2^-1074. An infinity counts as 2^1024.
fn units(x: f64) -> BigInt {
    let (field, fraction) = (x.to_bits() >> 52 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
    let magnitude = BigInt::from(fraction | u64::from(field > 0) << 52) << (field.max(1) - 1);
    if x.is_sign_negative() { -magnitude } else { magnitude }
}

/// Asserts that no neighbour of `got` is nearer to `truth`, in units of 2^-2148, and that a tie went to the even one.
macro_rules! assert_nearest {
    ($got:expr, $truth:expr, $limit:expr) => {{
        let (got, truth) = ($got, $truth);
        assert!(!got.is_nan());
        let value = |x: f64| {
            if x.is_infinite() { BigInt::from(x.signum() as i32) << ($limit + 2148) } else { units(x) << 1074 }
        };
        let distance = |x| BigInt::into_parts(value(f64::from(x)) - &truth).1;
        for other in [got.next_up(), got.next_down()].into_iter().filter(|&other| other != got) {
            assert!(
                distance(got) < distance(other) || distance(got) == distance(other) && got.to_bits() & 1 == 0,
                "{got:e}"
            );
        }
    }};
}

/// Terms of about one size, or of many; many of which cancel.
fn awkward(n: usize, rng: &mut StdRng) -> Vec<f64> {
    let fields = [0..3, 0..120, 1000..1040, 900..1100, 2040..2047, 0..2047][rng.random_range(0..6)].clone();
    let mask = [u64::MAX, u64::MAX << 50][rng.random_range(0..2)] & !(0x7ff << 52);
    let mut items: Vec<f64> =
        (0..n).map(|_| f64::from_bits(rng.random::<u64>() & mask | rng.random_range(fields.clone()) << 52)).collect();
    for i in 0..(n / 2).saturating_sub(rng.random_range(0..3)) * rng.random_range(0..2) {
        items[n - 1 - i] = -items[i];
    }
    items.shuffle(rng);
    items
}

#[test]
fn sums_and_dot_products_are_correctly_rounded() {
    for_all(|n, rng| {
        for _ in 0..if n < 2000 { 30 } else { 1 } {
            let (x, y) = (awkward(n.min(40_000), rng), awkward(n.min(40_000), rng));
            let sum_of = |x: &[f64]| x.iter().map(|&x| units(x)).sum::<BigInt>() << 1074;
            let dot_of = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(&x, &y)| units(x) * units(y)).sum::<BigInt>();
            assert_nearest!(exact_sum(&x), sum_of(&x), 1024);
            assert_nearest!(exact_dot(&x, &y).unwrap(), dot_of(&x, &y), 1024);

            let narrow = |x: &f64| f32::from_bits((x.to_bits() >> 32) as u32).clamp(f32::MIN, f32::MAX).max(f32::MIN);
            let (x, y) = (map(&x, narrow), map(&y, narrow));
            let wide = |x: &[f32]| map(x, |&x| f64::from(x));
            assert_nearest!(exact_sum(&x), sum_of(&wide(&x)), 128);
            assert_nearest!(exact_dot(&x, &y).unwrap(), dot_of(&wide(&x), &wide(&y)), 128);
        }
    });
}

#[test]
fn ties_zeros_and_infinities() {
    let (half, tiny, infinity) = (f64::EPSILON / 2.0, f64::from_bits(1), f64::INFINITY);
    let cases: [(&[f64], f64); 9] = [
        (&[1.0, half], 1.0),
        (&[1.0, half, tiny], 1.0 + f64::EPSILON),
        (&[1.0 + f64::EPSILON, half], 1.0 + 2.0 * f64::EPSILON),
        (&[f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
        (&[f64::MAX, 2f64.powi(970)], infinity),
        (&[-0.0], -0.0),
        (&[1.0, -1.0], 0.0),
        (&[f64::MAX, f64::MAX, -infinity], -infinity),
        (&[infinity, -infinity], f64::NAN),
    ];
    for (items, expected) in cases {
        for padding in [0, 1000] {
            let got = exact_sum(&[items, &vec![-0.0; padding]].concat());
            assert!(got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(), "{items:?}: {got}");
        }
    }
    // Rounding to an `f64` first would make this a tie.
    assert_eq!(exact_sum(&[1.0, f32::EPSILON / 2.0, 1e-30]), 1.0 + f32::EPSILON);
}

#[test]
fn a_sum_may_pass_through_a_temporary() {
    #[parallel_reduce(exact)]
    fn total(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for x in x {
            let next = sum + x;
            sum = next;
        }
        sum
    }
    assert_eq!(total(&[1e100, 0.25, -1e100].repeat(20_000)), 5000.0);
}

#[derive(Default)]
struct Books {
    balance: f64,
    entries: u32,
}

impl Books {
    #[parallel_reduce(exact)]
    fn post(&mut self, x: &[f64], stop: usize) -> Option<()> {
        for (i, x) in x.iter().enumerate() {
            self.balance -= x;
            self.entries += 1;
            (i != stop).then_some(())?;
        }
        Some(())
    }
}

#[parallel_reduce(exact)]
fn spellings(x: &[f64], y: &[f64]) -> ([f64; 4], Vec<f64>, f64) {
    let (mut a, mut b, mut c, mut peak) = (1e20, 0.0, 0.0, 0.0f64);
    for i in 0..x.len() {
        a = x[i] + a - y[i];
        c = x[i].mul_add(y[i], c);
        peak = peak.max(x[i]);
        for _ in 0..2 {
            b += x[i] * y[i];
        }
    }
    let mut rows = vec![0.0; x.len() / 7];
    for (out, row) in rows.iter_mut().zip(x.chunks(7)) {
        let mut total = 0.0;
        for x in row {
            total += x;
        }
        *out = total - row[..3].iter().sum::<f64>();
    }
    ([a, b, c, x.iter().filter(|x| **x > 0.0).sum::<f64>()], rows, peak)
}

#[test]
fn the_option_rounds_each_sum_of_a_loop_once() {
    for_all(|n, rng| {
        let (x, y) = (floats(n.min(70_000), rng), floats(n.min(70_000), rng));
        let products = zip_with(&x, &y, |x, y| 2.0 * x * y).unwrap();
        let sums = [
            exact_sum(&[&[1e20], &x[..], &map(&y, |y| -y)].concat()),
            exact_sum(&products),
            exact_dot(&x, &y).unwrap(),
            exact_sum(&filter(&x, |&x| x > 0.0)),
        ];
        let rows = x.chunks_exact(7).map(|row| exact_sum(row) - exact_sum(&row[..3])).collect();
        assert!(spellings(&x, &y) == (sums, rows, x.iter().copied().fold(0.0, f64::max)));

        let (mut books, stop) = (Books::default(), rng.random_range(0..=2 * x.len()));
        let posted = &x[..x.len().min(stop + 1)];
        assert_eq!(books.post(&x, stop).is_none(), stop < x.len());
        assert_eq!((books.balance, books.entries as usize), (-exact_sum(posted), posted.len()));
    });
}

#[parallel_reduce(exact)]
fn lookalikes(rows: &[[f64; 3]]) -> (Vec<f64>, f64, Vec<u8>) {
    let (twice, mut out) = (|s: usize| 2 * s, vec![0.0; rows.len()]);
    for (y, row) in out.iter_mut().zip(rows) {
        let mut s = twice(0) as f64;
        for &x in row {
            assert!(x.is_finite(), "s needs a finite term, not {x}");
            s += Some(x).map_or(0.0, |s| s.max(f64::MIN));
        }
        *y = s;
    }
    let (mut plain, mut zero, mut order) = (0.0, 0.0, Vec::new());
    #[reduce(skip)]
    let mut note = |n: u8| (order.push(n), 0.0).1;
    while f64::is_finite(plain) && zero == 0.0 {
        loop {
            #[reduce(exact = false)]
            for x in &rows[0] {
                plain += x;
            }
            zero = note(1) + (note(2) + zero);
            if rows.len() < 9 {
                break;
            }
        }
        zero += 1.0;
    }
    (out, plain, order)
}

#[test]
fn names_are_resolved_and_marks_are_heeded() {
    assert_eq!(lookalikes(&[[1e100, 1.0, -1e100]; 2]), (vec![1.0; 2], 0.0, vec![1, 2]));
}

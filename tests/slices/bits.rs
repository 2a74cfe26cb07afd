//! Each function has the bits of its annotated loop.

use crate::{floats, for_all};
use parallel_reduce::*;
use rand::Rng;
use std::collections::HashMap;

#[derive(Clone, Copy)]
struct Metres(f64);

impl std::ops::AddAssign for Metres {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

#[parallel_reduce(sum(length))]
fn totals(x: &[f64], y: &[f64]) -> [f64; 3] {
    let (mut s, mut d, mut length) = (0.0, 0.0, Metres(0.0));
    for i in 0..x.len() {
        s += x[i];
    }
    for i in 0..x.len() {
        d += x[i] * y[i];
    }
    for &x in x {
        length += Metres(x);
    }
    [s, d, length.0]
}

#[parallel_reduce]
fn prefixes(x: &[f64]) -> [Vec<f64>; 2] {
    let (mut inclusive, mut exclusive, mut s, mut t) = (x.to_vec(), x.to_vec(), 0.0, 0.1);
    for (out, x) in inclusive.iter_mut().zip(x) {
        s += x;
        *out = s;
    }
    for (out, x) in exclusive.iter_mut().zip(x) {
        *out = t;
        t += x;
    }
    [inclusive, exclusive]
}

#[parallel_reduce]
fn scattered(x: &[f64], keys: &[usize], len: usize) -> (Vec<f64>, HashMap<usize, f64>) {
    let (mut cells, mut groups) = (vec![0.0; len], HashMap::new());
    for (&k, x) in keys.iter().zip(x) {
        cells[k] += x;
    }
    for (&k, x) in keys.iter().zip(x) {
        *groups.entry(k).or_default() += x;
    }
    (cells, groups)
}

#[test]
fn functions_match_loops() {
    for_all(|n, rng| {
        let (x, y, add) = (floats(n, rng), floats(n, rng), |a: f64, b: f64| a + b);
        assert_eq!([sum(&x), dot(&x, &y).unwrap(), reduce(&x, add).unwrap_or(0.0)], totals(&x, &y));
        assert!([scan(&x, add), exclusive_scan(&x, 0.1, add)] == prefixes(&x));
        for len in [50, 1 + n / 5] {
            let keys: Vec<usize> = (0..n).map(|i| (i / 5 + rng.random_range(0..40)) % len).collect();
            let groups = HashMap::from_iter(reduce_by_key(&keys, &x, add).unwrap());
            assert!((permute(&x, &keys, len, 0.0, add).unwrap(), groups) == scattered(&x, &keys, len), "{n} {len}");
        }
    });
}

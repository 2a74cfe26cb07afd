//! What every kernel reads and writes.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// The most columns in the matrix, and the most bins that `keys` reach. `peers/call.h` has them too.
pub const COLUMNS: usize = 256;
pub const BINS: usize = 4096;

pub struct Data {
    /// In `-1.0..1.0`, as are `b` and `x`.
    a: Vec<f32>,
    b: Vec<f32>,
    x: Vec<f64>,
    /// In `0.9..1.0`.
    y: Vec<f64>,
    ints: Vec<i32>,
    bytes: Vec<u8>,
    keys: Vec<u32>,
}

/// The first `n` items of each.
#[derive(Clone, Copy)]
pub struct Input<'d> {
    pub a: &'d [f32],
    pub b: &'d [f32],
    pub x: &'d [f64],
    pub y: &'d [f64],
    pub ints: &'d [i32],
    pub bytes: &'d [u8],
    pub keys: &'d [u32],
}

#[derive(Clone)]
pub struct Output {
    /// One for each item, or for each bin if those are more.
    pub values: Vec<f64>,
    pub counts: [u32; 256],
}

impl Data {
    pub fn new(n: usize) -> Self {
        fn list<T>(n: usize, seed: u64, make: fn(&mut StdRng) -> T) -> Vec<T> {
            let mut random: StdRng = StdRng::seed_from_u64(seed);
            (0..n).map(|_| make(&mut random)).collect()
        }
        Self {
            a: list(n, 1, |random| random.random_range(-1.0..1.0)),
            b: list(n, 2, |random| random.random_range(-1.0..1.0)),
            x: list(n, 3, |random| random.random_range(-1.0..1.0)),
            y: list(n, 4, |random| random.random_range(0.9..1.0)),
            ints: list(n, 5, StdRng::random),
            bytes: list(n, 6, StdRng::random),
            keys: list(n, 7, |random| random.random_range(0..BINS as u32)),
        }
    }

    pub fn first(&self, n: usize) -> Input<'_> {
        let Self { a, b, x, y, ints, bytes, keys } = self;
        Input { a: &a[..n], b: &b[..n], x: &x[..n], y: &y[..n], ints: &ints[..n], bytes: &bytes[..n], keys: &keys[..n] }
    }
}

impl Output {
    pub fn new(n: usize) -> Self {
        Self { values: vec![1.0; n.max(BINS)], counts: [0; 256] }
    }

    pub fn reset(&mut self) {
        self.values.fill(1.0);
        self.counts.fill(0);
    }
}

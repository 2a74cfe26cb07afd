//! The inputs of the tests.

/// Seeded inputs, `n` of each.
pub struct Data {
    pub n: usize,
    /// In `-1.0..1.0`.
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub singles: Vec<f32>,
    /// In `-100..=100`.
    pub ints: Vec<i64>,
    pub bytes: Vec<u8>,
    /// Below `KEYS`.
    pub keys: Vec<usize>,
}

pub const KEYS: usize = 50;

pub fn hash(index: usize) -> u64 {
    let z = (index as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z ^ (z >> 27)
}

impl Data {
    pub fn new(n: usize) -> Self {
        let stream = |seed: usize| (0..n).map(move |i| hash(8 * (i + n) + seed) >> 11);
        let floats = |seed| stream(seed).map(|bits| bits as f64 / (1u64 << 52) as f64 - 1.0);
        Self {
            n,
            x: floats(0).collect(),
            y: floats(1).collect(),
            singles: floats(2).map(|x| x as f32).collect(),
            ints: stream(3).map(|bits| (bits % 201) as i64 - 100).collect(),
            bytes: stream(4).map(|bits| bits as u8).collect(),
            keys: stream(5).map(|bits| (bits % KEYS as u64) as usize).collect(),
        }
    }

    /// `x`, with `value` three quarters of the way through.
    pub fn x_with(&self, value: f64) -> Vec<f64> {
        (0..self.n).map(|i| if i == self.n * 3 / 4 { value } else { self.x[i] }).collect()
    }
}

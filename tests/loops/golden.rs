//! A loop of each class, and the bits that it must give on every target.

use crate::data::Data;
use parallel_reduce::parallel_reduce;

pub const LENGTH: usize = 300_007;
pub const GOLDEN: [u64; 7] = [
    0x40F86BD8E0000000,
    0x3FE50C59000D8574,
    0xC0590E0DE5EDC6D7,
    0xC05905A8252CBFF4,
    0xC019C5456EABB1D6,
    0xC068EEB59216200A,
    0xC0770F6EDABB42D3,
];

#[parallel_reduce]
pub fn one_of_each(d: &Data) -> [f64; 7] {
    let (mut dot, mut product, mut steady, mut varying, mut running) = (0.0f32, 1.0, 0.25, 100.0, 0.0);
    let (mut bins, mut out) = ([0.0; 50], vec![0.0; d.n]);
    for i in 0..d.n {
        dot += d.singles[i] * d.singles[i];
    }
    for i in 0..d.n {
        product *= 1.0 + d.x[i] * 1e-3;
        steady = 0.9999 * steady + d.x[i];
        varying = varying * (0.9999 + d.y[i] * 1e-4) + d.x[i];
    }
    for i in 0..d.n {
        bins[d.keys[i]] += d.x[i];
    }
    for i in 0..d.n {
        running += d.x[i];
        out[i] = running;
    }
    [f64::from(dot), product, steady, varying, bins[7], out[d.n / 3], running]
}

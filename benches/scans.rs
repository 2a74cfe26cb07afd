//! Recurrences and scans, plain and annotated. `cargo bench --bench scans`.

#[path = "../examples/support/mod.rs"]
mod support;

use parallel_reduce::parallel_reduce;
use support::{both_ways, race, uniform};

both_ways! {
    #[parallel_reduce]
    fn prefix_sum(out: &mut [f64], values: &[f64]) {
        let mut sum: f64 = 0.0;
        for i in 0..values.len() {
            sum += values[i];
            out[i] = sum;
        }
    }

    #[parallel_reduce]
    fn low_pass(y: &mut [f64], x: &[f64], alpha: f64) {
        for i in 1..x.len() {
            y[i] = (1.0 - alpha) * y[i - 1] + alpha * x[i];
        }
    }

    #[parallel_reduce]
    fn biquad(out: &mut [f64], input: &[f64], b: [f64; 3], a: [f64; 2]) {
        let (mut s1, mut s2): (f64, f64) = (0.0, 0.0);
        for (y, &x) in out.iter_mut().zip(input) {
            *y = b[0] * x + s1;
            s1 = b[1] * x - a[0] * *y + s2;
            s2 = b[2] * x - a[1] * *y;
        }
    }

    #[parallel_reduce]
    fn adler32(bytes: &[u8]) -> (u32, u32) {
        let (mut low, mut high): (u32, u32) = (1, 0);
        for &byte in bytes {
            low = (low + u32::from(byte)) % 65521;
            high = (high + low) % 65521;
        }
        (high, low)
    }

    #[parallel_reduce]
    fn modular_hash(bytes: &[u8]) -> u64 {
        bytes.iter().fold(0, |hash: u64, &byte: &u8| (hash * 257 + u64::from(byte)) % 1_000_000_007)
    }

    #[parallel_reduce]
    fn segment_sum(values: &[i64]) -> i64 {
        let (mut tail, mut best): (i64, i64) = (0, 0);
        for &v in values {
            tail = (tail + v).max(0);
            best = best.max(tail);
        }
        best
    }
}

fn main() {
    let x: Vec<f64> = (0..1 << 20).map(|i: u64| 2.0 * uniform(i) - 1.0).collect();
    let integers: Vec<i64> = x.iter().map(|x: &f64| (x * 100.0) as i64).collect();
    let bytes: Vec<u8> = integers.iter().map(|&v: &i64| v as u8).collect();
    let mut out: Vec<f64> = x.clone();

    race! { n =>
        prefix_sum(&mut out[..n], &x[..n]);
        low_pass(&mut out[..n], &x[..n], 0.05);
        biquad(&mut out[..n], &x[..n], [0.2, 0.4, 0.2], [-0.9, 0.3]);
        adler32(&bytes[..n]);
        modular_hash(&bytes[..n]);
        segment_sum(&integers[..n]);
    }
}

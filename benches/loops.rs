//! The headline loops: plain, annotated, and rewritten by hand for rayon. `cargo bench --bench loops`.

#[path = "../examples/support/mod.rs"]
mod support;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use parallel_reduce::parallel_reduce;
use rayon::prelude::*;
use std::hint::black_box;
use std::time::Duration;
use support::{both_ways, uniform};

/// About a millisecond.
fn simulate(seed: f64) -> f64 {
    (0..100_000).fold(seed, |y: f64, _| (y * y + 1.0).sqrt())
}

both_ways! {
    #[parallel_reduce]
    fn dot_indexed(a: &[f32], b: &[f32]) -> f32 {
        let mut sum: f32 = 0.0;
        for i in 0..a.len() {
            sum += a[i] * b[i];
        }
        sum
    }

    #[parallel_reduce]
    fn dot_zipped(a: &[f32], b: &[f32]) -> f32 {
        let mut sum: f32 = 0.0;
        for (x, y) in a.iter().zip(b) {
            sum += x * y;
        }
        sum
    }

    #[parallel_reduce]
    fn guarded_moments(values: &[f32]) -> (f32, f32, u32) {
        let (mut sum, mut squares, mut count): (f32, f32, u32) = (0.0, 0.0, 0);
        for &v in values {
            if v >= -0.5 {
                sum += v;
                squares += v * v;
                count += 1;
            }
        }
        (sum, squares, count)
    }

    #[parallel_reduce]
    fn argmax(values: &[f32]) -> (usize, f32) {
        let (mut at, mut best): (usize, f32) = (0, f32::NEG_INFINITY);
        for (i, &v) in values.iter().enumerate() {
            if v > best {
                (at, best) = (i, v);
            }
        }
        (at, best)
    }

    #[parallel_reduce]
    fn invariant_k(values: &[f64], k: f64) -> f64 {
        let mut acc: f64 = 0.0;
        for &x in values {
            acc = k * acc + x;
        }
        acc
    }

    #[parallel_reduce]
    fn varying_k(k: &[f64], x: &[f64]) -> f64 {
        let mut acc: f64 = 0.0;
        for i in 0..x.len() {
            acc = k[i] * acc + x[i];
        }
        acc
    }

    #[parallel_reduce]
    fn hash(bytes: &[u8]) -> u32 {
        let mut hash: u32 = 0;
        for &byte in bytes {
            hash = hash.wrapping_mul(31).wrapping_add(u32::from(byte));
        }
        hash
    }

    #[parallel_reduce]
    fn histogram(bytes: &[u8]) -> [u32; 256] {
        let mut counts: [u32; 256] = [0; 256];
        for &byte in bytes {
            counts[byte as usize] += 1;
        }
        counts
    }

    #[parallel_reduce]
    fn heavy(seeds: &[f64]) -> f64 {
        let mut total: f64 = 0.0;
        for &seed in seeds {
            total += simulate(seed);
        }
        total
    }
}

mod by_hand {
    use super::*;

    /// Enough for one of rayon's tasks to pay for itself.
    const CHUNK: usize = 1 << 14;

    pub fn dot_indexed(a: &[f32], b: &[f32]) -> f32 {
        a.par_iter().zip(b).with_min_len(CHUNK).map(|(x, y): (&f32, &f32)| x * y).sum()
    }
    pub use dot_indexed as dot_zipped;

    pub fn guarded_moments(values: &[f32]) -> (f32, f32, u32) {
        values
            .par_chunks(CHUNK)
            .map(plain::guarded_moments)
            .reduce(|| (0.0, 0.0, 0), |a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2))
    }

    pub fn argmax(values: &[f32]) -> (usize, f32) {
        let in_chunk = |(index, chunk): (usize, &[f32])| {
            let (at, best): (usize, f32) = plain::argmax(chunk);
            (index * CHUNK + at, best)
        };
        values
            .par_chunks(CHUNK)
            .enumerate()
            .map(in_chunk)
            .reduce(|| (0, f32::NEG_INFINITY), |a, b| if b.1 > a.1 { b } else { a })
    }

    fn then(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
        (a.0 * b.0, a.1 * b.0 + b.1)
    }

    pub fn invariant_k(values: &[f64], k: f64) -> f64 {
        let map = |chunk: &[f64]| (k.powi(chunk.len() as i32), plain::invariant_k(chunk, k));
        values.par_chunks(CHUNK).map(map).reduce(|| (1.0, 0.0), then).1
    }

    pub fn varying_k(k: &[f64], x: &[f64]) -> f64 {
        k.par_iter().copied().zip(x.par_iter().copied()).with_min_len(CHUNK).reduce(|| (1.0, 0.0), then).1
    }

    pub fn hash(bytes: &[u8]) -> u32 {
        let map = |chunk: &[u8]| (31u32.wrapping_pow(chunk.len() as u32), plain::hash(chunk));
        bytes
            .par_chunks(CHUNK)
            .map(map)
            .reduce(|| (1, 0), |a, b| (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1)))
            .1
    }

    pub fn histogram(bytes: &[u8]) -> [u32; 256] {
        bytes
            .par_chunks(4 * CHUNK)
            .map(plain::histogram)
            .reduce(|| [0; 256], |a, b| std::array::from_fn(|bin: usize| a[bin] + b[bin]))
    }

    pub fn heavy(seeds: &[f64]) -> f64 {
        seeds.par_iter().map(|&seed: &f64| simulate(seed)).sum()
    }
}

fn headline(criterion: &mut Criterion) {
    const K: usize = 1 << 10;
    const M: usize = 1 << 20;
    let x: Vec<f64> = (0..M as u64).map(|i: u64| 2.0 * uniform(i) - 1.0).collect();
    let rates: Vec<f64> = x.iter().rev().map(|x: &f64| 0.9999 + x * 1e-4).collect();
    let a: Vec<f32> = (0..32 * M as u64).map(|i: u64| 2.0 * uniform(i) as f32 - 1.0).collect();
    let b: Vec<f32> = a.iter().rev().copied().collect();
    let bytes: Vec<u8> = (0..4 * M as u64).map(|i: u64| (uniform(i) * 256.0) as u8).collect();

    macro_rules! race {
        ($function:ident($($argument:expr),*) for $n:ident in $sizes:expr) => {
            let mut group = criterion.benchmark_group(stringify!($function));
            for $n in $sizes {
                group.bench_function(BenchmarkId::new("plain", $n), |run| run.iter(|| plain::$function($(black_box($argument)),*)));
                group.bench_function(BenchmarkId::new("annotated", $n), |run| run.iter(|| annotated::$function($(black_box($argument)),*)));
                group.bench_function(BenchmarkId::new("rayon", $n), |run| run.iter(|| by_hand::$function($(black_box($argument)),*)));
            }
            group.finish();
        };
    }
    race!(dot_indexed(&a[..n], &b[..n]) for n in [8, 64, 4 * K, M, 32 * M]);
    race!(dot_zipped(&a[..n], &b[..n]) for n in [8, 64, 4 * K, M, 32 * M]);
    race!(guarded_moments(&a[..n]) for n in [8, 16 * K, M]);
    race!(argmax(&a[..n]) for n in [8, K, M]);
    race!(invariant_k(&x[..n], 0.9) for n in [8, K, M]);
    race!(varying_k(&rates[..n], &x[..n]) for n in [8, K, M]);
    race!(hash(&bytes[..n]) for n in [8, K, M]);
    race!(histogram(&bytes[..n]) for n in [8, K, 4 * M]);
    race!(heavy(&x[..n]) for n in [64]);
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(600));
    targets = headline
}
criterion_main!(benches);

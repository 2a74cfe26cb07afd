//! The kernels rewritten for rayon: item by item, and as the plain loop over chunks.

use crate::data::{BINS, COLUMNS};
use crate::loops::{ADLER, DECAY, plain};
use rayon::prelude::*;

/// A stretch of a recurrence, as its gain and its offset.
fn then(left: (f64, f64), right: (f64, f64)) -> (f64, f64) {
    (left.0 * right.0, left.1 * right.0 + right.1)
}

/// As [`then`], where a gain that has all but vanished is dropped before it becomes subnormal and slow.
fn then_flushed(left: (f64, f64), right: (f64, f64)) -> (f64, f64) {
    then((if left.0 < 1e-150 { 0.0 } else { left.0 }, left.1), right)
}

fn hash_then(left: (u32, u32), right: (u32, u32)) -> (u32, u32) {
    (left.0.wrapping_mul(right.0), left.1.wrapping_mul(right.0).wrapping_add(right.1))
}

/// Of Adler's two sums, and the length.
fn adler_then((a, b, n): (u32, u32, u32), (c, d, m): (u32, u32, u32)) -> (u32, u32, u32) {
    ((a + c) % ADLER, (b + d + a * m % ADLER) % ADLER, (n + m) % ADLER)
}

fn add_moments(left: (f64, f64, u64), right: (f64, f64, u64)) -> (f64, f64, u64) {
    (left.0 + right.0, left.1 + right.1, left.2 + right.2)
}

fn widen(left: (f32, f32), right: (f32, f32)) -> (f32, f32) {
    (left.0.min(right.0), left.1.max(right.1))
}

fn higher(left: (f32, usize), right: (f32, usize)) -> (f32, usize) {
    if right.0 > left.0 { right } else { left }
}

fn lower(left: (f64, usize), right: (f64, usize)) -> (f64, usize) {
    if right.0 < left.0 { right } else { left }
}

fn add_counts(left: [u32; 256], right: [u32; 256]) -> [u32; 256] {
    std::array::from_fn(|bin: usize| left[bin].wrapping_add(right[bin]))
}

fn add_bins(bins: &mut [f64], more: &[f64]) {
    bins.iter_mut().zip(more).for_each(|(bin, more): (&mut f64, &f64)| *bin += more);
}

fn merge_bins(copies: impl ParallelIterator<Item = Vec<f64>>, bins: &mut [f64]) {
    let all: Option<Vec<f64>> =
        copies.reduce_with(|mut left: Vec<f64>, right: Vec<f64>| (add_bins(&mut left, &right), left).1);
    add_bins(bins, &all.unwrap_or_default());
}

/// rayon has no scan, so those are the plain loops.
pub mod idiomatic {
    use super::*;
    pub use plain::{prefix_sum, smooth};

    pub fn sum(a: &[f32]) -> f32 {
        a.par_iter().sum()
    }

    pub fn dot(x: &[f64], y: &[f64]) -> f64 {
        x.par_iter().zip(y).map(|(x, y)| x * y).sum()
    }

    pub fn integer_sum(ints: &[i32]) -> i64 {
        ints.par_iter().map(|&v| i64::from(v)).sum()
    }

    pub fn moments(x: &[f64]) -> (f64, f64, u64) {
        x.par_iter().filter(|&&v| v >= -0.5).map(|&v| (v, v * v, 1)).reduce(Default::default, add_moments)
    }

    pub fn arc_length(x: &[f64]) -> f64 {
        x.par_iter().map(|slope| (1.0 + slope * slope).sqrt()).sum()
    }

    pub fn extent(a: &[f32]) -> (f32, f32) {
        a.par_iter().map(|&v| (v, v)).reduce(|| plain::extent(&[]), widen)
    }

    pub fn argmax(a: &[f32]) -> (f32, usize) {
        a.par_iter().enumerate().map(|(i, &v)| (v, i)).reduce(|| plain::argmax(&[]), higher)
    }

    pub fn nearest(x: &[f64], y: &[f64]) -> (f64, usize) {
        let distances = x.par_iter().zip(y).map(|(x, y)| (x - 0.25) * (x - 0.25) + (y - 0.95) * (y - 0.95));
        distances.enumerate().map(|(i, distance)| (distance, i)).reduce(|| (f64::INFINITY, 0), lower)
    }

    pub fn matvec(matrix: &[f32], vector: &[f32], out: &mut [f64]) {
        chunked::matvec(1, matrix, vector, out);
    }

    pub fn row_maxima(matrix: &[f32], columns: usize) -> f64 {
        chunked::row_maxima(1, matrix, columns)
    }

    pub fn decay(x: &[f64]) -> f64 {
        x.par_iter().map(|&v| (DECAY, v)).reduce(|| (1.0, 0.0), then_flushed).1
    }

    pub fn discount(x: &[f64], rates: &[f64]) -> f64 {
        rates.par_iter().zip(x).map(|(&rate, &v)| (rate, v)).reduce(|| (1.0, 0.0), then_flushed).1
    }

    pub fn hash(bytes: &[u8]) -> u32 {
        bytes.par_iter().map(|&byte| (31, u32::from(byte))).reduce(|| (1, 0), hash_then).1
    }

    pub fn adler(bytes: &[u8]) -> (u32, u32) {
        let (a, b, _) =
            bytes.par_iter().map(|&byte| (byte.into(), byte.into(), 1)).reduce(Default::default, adler_then);
        (a, b)
    }

    pub fn histogram(bytes: &[u8], counts: &mut [u32; 256]) {
        let count = |mut own: Box<[u32; 256]>, &byte: &u8| (own[byte as usize] += 1, own).1;
        let copies = bytes.par_iter().fold(|| Box::new([0; 256]), count);
        *counts = add_counts(*counts, copies.map(|own| *own).reduce(|| [0; 256], add_counts));
    }

    pub fn binning(keys: &[u32], x: &[f64], bins: &mut [f64]) {
        let add = |mut own: Vec<f64>, (&key, v): (&u32, &f64)| (own[key as usize] += v, own).1;
        merge_bins(keys.par_iter().zip(x).fold(|| vec![0.0; BINS], add), bins);
    }

    pub fn axpy(x: &[f64], out: &mut [f64]) {
        out.par_iter_mut().zip(x).for_each(|(out, v)| *out += 1.5 * v);
    }

    pub fn hypot(x: &[f64], y: &[f64], out: &mut [f64]) {
        out.par_iter_mut().zip(x).zip(y).for_each(|((out, x), y)| *out = (x * x + y * y).sqrt());
    }
}

/// `size` is the items in a chunk.
pub mod chunked {
    use super::*;

    pub fn sum(size: usize, a: &[f32]) -> f32 {
        a.par_chunks(size).map(plain::sum).sum()
    }

    pub fn dot(size: usize, x: &[f64], y: &[f64]) -> f64 {
        x.par_chunks(size).zip(y.par_chunks(size)).map(|(x, y)| plain::dot(x, y)).sum()
    }

    pub fn integer_sum(size: usize, ints: &[i32]) -> i64 {
        ints.par_chunks(size).map(plain::integer_sum).sum()
    }

    pub fn moments(size: usize, x: &[f64]) -> (f64, f64, u64) {
        x.par_chunks(size).map(plain::moments).reduce(Default::default, add_moments)
    }

    pub fn arc_length(size: usize, x: &[f64]) -> f64 {
        x.par_chunks(size).map(plain::arc_length).sum()
    }

    pub fn extent(size: usize, a: &[f32]) -> (f32, f32) {
        a.par_chunks(size).map(plain::extent).reduce(|| plain::extent(&[]), widen)
    }

    pub fn argmax(size: usize, a: &[f32]) -> (f32, usize) {
        let each = a.par_chunks(size).map(plain::argmax).enumerate();
        each.map(|(chunk, (best, at))| (best, chunk * size + at)).reduce(|| plain::argmax(&[]), higher)
    }

    pub fn nearest(size: usize, x: &[f64], y: &[f64]) -> (f64, usize) {
        let each = x.par_chunks(size).zip(y.par_chunks(size)).map(|(x, y)| plain::nearest(x, y)).enumerate();
        each.map(|(chunk, (best, at))| (best, chunk * size + at)).reduce(|| (f64::INFINITY, 0), lower)
    }

    pub fn matvec(size: usize, matrix: &[f32], vector: &[f32], out: &mut [f64]) {
        let columns: usize = vector.len().min(COLUMNS);
        let rows: usize = size.div_ceil(columns);
        let chunks = matrix.par_chunks(rows * columns).zip(out.par_chunks_mut(rows));
        chunks.for_each(|(matrix, out)| plain::matvec(matrix, vector, out));
    }

    pub fn row_maxima(size: usize, matrix: &[f32], columns: usize) -> f64 {
        matrix.par_chunks(size.next_multiple_of(columns)).map(|rows| plain::row_maxima(rows, columns)).sum()
    }

    fn decay_of(x: &[f64]) -> (f64, f64) {
        (DECAY.powi(x.len() as i32), plain::decay(x))
    }

    pub fn decay(size: usize, x: &[f64]) -> f64 {
        x.par_chunks(size).map(decay_of).reduce(|| (1.0, 0.0), then).1
    }

    pub fn discount(size: usize, x: &[f64], rates: &[f64]) -> f64 {
        let step = |map: (f64, f64), (&rate, &v): (&f64, &f64)| then(map, (rate, v));
        let run = |(rates, x): (&[f64], &[f64])| rates.iter().zip(x).fold((1.0, 0.0), step);
        let chunk =
            |(rates, x): (&[f64], &[f64])| rates.chunks(512).zip(x.chunks(512)).map(run).fold((1.0, 0.0), then_flushed);
        rates.par_chunks(size).zip(x.par_chunks(size)).map(chunk).reduce(|| (1.0, 0.0), then_flushed).1
    }

    pub fn hash(size: usize, bytes: &[u8]) -> u32 {
        let chunk = |bytes: &[u8]| (31u32.wrapping_pow(bytes.len() as u32), plain::hash(bytes));
        bytes.par_chunks(size).map(chunk).reduce(|| (1, 0), hash_then).1
    }

    pub fn adler(size: usize, bytes: &[u8]) -> (u32, u32) {
        let each = bytes.par_chunks(size).map(|bytes| (plain::adler(bytes), bytes.len() as u32 % ADLER));
        let (a, b, _) = each.map(|((a, b), len)| (a, b, len)).reduce(Default::default, adler_then);
        (a, b)
    }

    /// Summarizes each chunk but the last, and then runs each from its incoming value.
    fn scan(
        size: usize,
        x: &[f64],
        start: f64,
        out: &mut [f64],
        summary: fn(&[f64]) -> (f64, f64),
        run: fn(&[f64], f64, &mut [f64]),
    ) {
        let summaries: Vec<(f64, f64)> = x[..(x.len() - 1) / size * size].par_chunks(size).map(summary).collect();
        let mut starts: Vec<f64> = vec![start];
        summaries.iter().for_each(|(gain, offset)| starts.push(gain * starts[starts.len() - 1] + offset));
        x.par_chunks(size).zip(out.par_chunks_mut(size)).zip(starts).for_each(|((x, out), start)| run(x, start, out));
    }

    pub fn prefix_sum(size: usize, x: &[f64], start: f64, out: &mut [f64]) {
        scan(size, x, start, out, |x| (1.0, x.iter().sum()), plain::prefix_sum);
    }

    pub fn smooth(size: usize, x: &[f64], start: f64, out: &mut [f64]) {
        scan(size, x, start, out, decay_of, plain::smooth);
    }

    pub fn histogram(size: usize, bytes: &[u8], counts: &mut [u32; 256]) {
        let count = |mut own: [u32; 256], bytes: &[u8]| (plain::histogram(bytes, &mut own), own).1;
        *counts = add_counts(*counts, bytes.par_chunks(size).fold(|| [0; 256], count).reduce(|| [0; 256], add_counts));
    }

    pub fn binning(size: usize, keys: &[u32], x: &[f64], bins: &mut [f64]) {
        let add = |mut own: Vec<f64>, (keys, x): (&[u32], &[f64])| (plain::binning(keys, x, &mut own), own).1;
        merge_bins(keys.par_chunks(size).zip(x.par_chunks(size)).fold(|| vec![0.0; BINS], add), bins);
    }

    pub fn axpy(size: usize, x: &[f64], out: &mut [f64]) {
        x.par_chunks(size).zip(out.par_chunks_mut(size)).for_each(|(x, out)| plain::axpy(x, out));
    }

    pub fn hypot(size: usize, x: &[f64], y: &[f64], out: &mut [f64]) {
        let chunks = x.par_chunks(size).zip(y.par_chunks(size)).zip(out.par_chunks_mut(size));
        chunks.for_each(|((x, y), out)| plain::hypot(x, y, out));
    }
}

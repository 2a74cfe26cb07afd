//! A loop of each kind, with a limit on its instructions for each item. The limits leave a margin of a third to a half.

use parallel_reduce::parallel_reduce;

pub struct Kernel {
    pub name: &'static str,
    pub run: fn(&[f32], &mut [f32]) -> f32,
    pub most: f64,
    pub most_unoptimized: f64,
}

pub const KERNELS: &[Kernel] = &[
    Kernel { name: "dot", run: dot, most: 0.9, most_unoptimized: 160.0 },
    Kernel { name: "moments", run: moments, most: 2.4, most_unoptimized: 190.0 },
    Kernel { name: "argmax", run: argmax, most: 1.9, most_unoptimized: 130.0 },
    Kernel { name: "horner", run: horner, most: 1.6, most_unoptimized: 160.0 },
    Kernel { name: "hash", run: hash, most: 0.8, most_unoptimized: 80.0 },
    Kernel { name: "discount", run: discount, most: 12.0, most_unoptimized: 320.0 },
    Kernel { name: "matvec", run: matvec, most: 2.2, most_unoptimized: 180.0 },
    Kernel { name: "product", run: product, most: 14.0, most_unoptimized: 2900.0 },
    Kernel { name: "filter", run: filter, most: 10.0, most_unoptimized: 1900.0 },
    Kernel { name: "warping", run: warping, most: 55.0, most_unoptimized: 4700.0 },
    Kernel { name: "low_pass", run: low_pass, most: 14.0, most_unoptimized: 340.0 },
    Kernel { name: "binning", run: binning, most: 9.0, most_unoptimized: 190.0 },
];

#[parallel_reduce]
fn dot(x: &[f32], y: &mut [f32]) -> f32 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

#[parallel_reduce]
fn moments(x: &[f32], _: &mut [f32]) -> f32 {
    let (mut sum, mut squares, mut count) = (0.0, 0.0, 0u32);
    for &x in x {
        if x > 0.25 {
            sum += x;
            squares += x * x;
            count += 1;
        }
    }
    sum + squares + count as f32
}

#[parallel_reduce]
fn argmax(x: &[f32], _: &mut [f32]) -> f32 {
    let (mut at, mut best) = (0, f32::MIN);
    for (i, &x) in x.iter().enumerate() {
        if x > best {
            best = x;
            at = i;
        }
    }
    at as f32
}

#[parallel_reduce]
fn horner(x: &[f32], _: &mut [f32]) -> f32 {
    let mut value = 0.0;
    for &x in x {
        value = 0.9 * value + x;
    }
    value
}

#[parallel_reduce]
fn hash(x: &[f32], _: &mut [f32]) -> f32 {
    let mut hash = 7u32;
    for x in x {
        hash = hash.wrapping_mul(31).wrapping_add(x.to_bits());
    }
    hash as f32
}

#[parallel_reduce]
fn discount(x: &[f32], _: &mut [f32]) -> f32 {
    let mut value = 0.0;
    for &x in x {
        value = value * (0.9 + 0.01 * x) + x;
    }
    value
}

#[parallel_reduce]
fn matvec(x: &[f32], out: &mut [f32]) -> f32 {
    let width = 700;
    for i in 0..x.len() / width {
        let mut sum = 0.0;
        for j in 0..width {
            sum += x[i * width + j] * x[j];
        }
        out[i] = sum;
    }
    out[0]
}

/// It has about sixteen products for each item.
#[parallel_reduce]
fn product(x: &[f32], out: &mut [f32]) -> f32 {
    let side = (16.0 * x.len() as f32).cbrt().round() as usize;
    for i in 0..side {
        for j in 0..side {
            for k in 0..side {
                out[i * side + j] += x[i * side + k] * x[k * side + j];
            }
        }
    }
    out[0]
}

#[parallel_reduce]
fn filter(x: &[f32], out: &mut [f32]) -> f32 {
    let taps = &x[..x.len() / 4375];
    for i in 0..x.len() - taps.len() {
        let mut sum = 0.0;
        for t in 0..taps.len() {
            sum += taps[t] * x[i + t];
        }
        out[i] = sum;
    }
    out[0]
}

/// It has about sixteen cells for each item. The imported names must be found to be std's.
#[parallel_reduce]
fn warping(x: &[f32], _: &mut [f32]) -> f32 {
    use std::{cmp::min, mem::swap};
    let side = (16 * x.len()).isqrt();
    let (mut above, mut row) = (vec![0; side], vec![0; side]);
    for i in 1..side {
        for j in 1..side {
            row[j] = if x[i] == x[j] { above[j - 1] } else { 1 + min(above[j], row[j - 1]) };
        }
        swap(&mut above, &mut row);
    }
    above[side - 1] as f32
}

#[parallel_reduce]
fn low_pass(x: &[f32], out: &mut [f32]) -> f32 {
    let mut level = 0.0;
    for i in 0..x.len() {
        level = 0.9 * level + x[i];
        out[i] = level;
    }
    level
}

#[parallel_reduce]
fn binning(x: &[f32], _: &mut [f32]) -> f32 {
    let mut bins = [0.0; 256];
    for &x in x {
        bins[usize::from((x.to_bits() >> 8) as u8)] += x;
    }
    bins[0]
}

#![deny(warnings, deprecated)]

use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn one_loop_is_left(values: &[f64]) -> f64 {
    let (mut x, mut sum) = (0.3, 0.0);
    for _ in 0..10 {
        x = 3.2 * x * (1.0 - x);
    }
    for v in values {
        sum += v * x;
    }
    sum
}

#[parallel_reduce(explain)]
fn explained(out: &mut [f64], bins: &mut [u32], values: &[f64]) -> (f64, usize) {
    let (mut sum, mut level, mut best, mut at) = (0.0, 0.0, 0.0, 0);
    for (i, &v) in values.iter().enumerate() {
        if v.is_nan() {
            break;
        }
        sum += v;
        out[i] = sum;
        bins[v as usize] += 1;
        if v > best {
            (best, at) = (v, i);
        }
    }
    while values.len() < at {
        for v in values {
            level = 0.5 * level + v;
        }
    }
    (level, at)
}

fn main() {}

//! `docs/order.md`, written out. Each class must have the bits of its model, which shares no code with the runtime.

use crate::harness::{Data, KEYS, pool};
use parallel_reduce::parallel_reduce;
use std::collections::{BTreeMap, BTreeSet};

const BLOCK: usize = 8192;

fn tree<T: Clone>(leaves: &[T], join: &impl Fn(T, T) -> T) -> T {
    let [_, _, ..] = leaves else { return leaves[0].clone() };
    let (left, right) = leaves.split_at(1 << (leaves.len() - 1).ilog2());
    join(tree(left, join), tree(right, join))
}

/// The lanes, blocks and tree of `terms`.
fn laned<T: Copy>(terms: &[T], identity: T, join: impl Fn(T, T) -> T) -> T {
    let block = |terms: &[T]| {
        let mut lanes = [identity; 32];
        terms.iter().enumerate().for_each(|(i, &term)| lanes[i % 32] = join(lanes[i % 32], term));
        for width in [16, 8, 4, 2, 1] {
            (0..width).for_each(|j| lanes[j] = join(lanes[j], lanes[j + width]));
        }
        lanes[0]
    };
    tree(&Vec::from_iter(terms.chunks(BLOCK).map(block)), &join)
}

fn sum(start: f64, terms: &[f64]) -> f64 {
    if terms.len() < 128 {
        terms.iter().fold(start, |sum, x| sum + x)
    } else {
        start + laned(terms, -0.0, |a, b| a + b)
    }
}

type Map = (f64, f64);

fn then((k, x): Map, (l, y): Map) -> Map {
    (k * l, x * l + y)
}

fn recurrence(start: f64, steps: &[Map], block: fn(&[Map]) -> Map) -> f64 {
    if steps.len() < 256 {
        return steps.iter().fold(start, |acc, (k, x)| k * acc + x);
    }
    let (k, x) = tree(&Vec::from_iter(steps.chunks(BLOCK).map(block)), &then);
    start * k + x
}

fn invariant_block(steps: &[Map]) -> Map {
    let (k, len, mut lanes) = (steps[0].0, steps.len(), [0.0; 32]);
    let stride = (0..5).fold(k, |power, _| power * power);
    steps.iter().enumerate().for_each(|(i, (_, x))| lanes[i % 32] = lanes[i % 32] * stride + x);
    lanes.rotate_left(len % 32);
    let power = (0..len.ilog2())
        .rev()
        .fold(k, |power, bit| if len >> bit & 1 == 1 { power * power * k } else { power * power });
    (power, tree(&lanes.map(|lane| (k, lane)), &then).1)
}

fn varying_block(steps: &[Map]) -> Map {
    let mut maps = steps.to_vec();
    maps.resize(steps.len().next_multiple_of(64), (1.0, 0.0));
    for _ in 0..3 {
        maps = maps.chunks(4).map(|four| (tree(four, &then).0, four.iter().copied().reduce(then).unwrap().1)).collect();
    }
    maps.into_iter().reduce(then).unwrap()
}

/// Requires the bits of `model` from `annotated`, for inputs of these lengths.
fn follows<R: PartialEq + Send>(lengths: &[usize], annotated: fn(&Data) -> R, model: impl Fn(&Data) -> R) {
    for data in lengths.iter().map(|&n| Data::new(n)) {
        for threads in [1, 3] {
            assert!(pool(threads).install(|| annotated(&data)) == model(&data), "n = {}", data.n);
        }
    }
}

const LENGTHS: [usize; 8] = [127, 128, 255, 256, 1001, 8193, 3 * BLOCK, 70_001];

#[test]
fn sums() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> f64 {
        let mut sum = 0.5;
        for x in &d.x {
            sum += x;
        }
        sum
    }
    follows(&LENGTHS, annotated, |d| sum(0.5, &d.x));
}

#[test]
fn sums_with_an_exit() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> f64 {
        let mut sum = 0.5;
        for &x in &d.x {
            if x > 2.0 {
                break;
            }
            sum += x;
        }
        sum
    }
    let head = |d: &Data| d.n.min(128);
    follows(&LENGTHS, annotated, |d| sum(d.x[..head(d)].iter().fold(0.5, |sum, x| sum + x), &d.x[head(d)..]));
}

#[test]
fn inner_sums() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let mut out = vec![0.0; 300];
        for (i, total) in out.iter_mut().enumerate() {
            let mut sum = 0.5;
            for j in 0..d.n {
                sum += d.x[j] * d.y[i % d.n];
            }
            *total = sum;
        }
        out
    }
    follows(&[63, 64, 1001], annotated, |d| {
        let terms = |i: usize| Vec::from_iter(d.x.iter().map(|x| x * d.y[i % d.n]));
        let row = |terms: Vec<f64>| if d.n < 64 { sum(0.5, &terms) } else { 0.5 + laned(&terms, -0.0, |a, b| a + b) };
        (0..300).map(terms).map(row).collect()
    });
}

#[test]
fn products() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> f64 {
        let mut product = 0.7;
        for x in &d.x {
            product *= 1.0 + x / 64.0;
        }
        product
    }
    follows(&LENGTHS, annotated, |d| {
        let factors = Vec::from_iter(d.x.iter().map(|x| 1.0 + x / 64.0));
        if d.n < 256 { factors.iter().fold(0.7, |p, x| p * x) } else { 0.7 * laned(&factors, 1.0, |a, b| a * b) }
    });
}

#[test]
fn recurrences() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> [f64; 2] {
        let (mut steady, mut varying) = (0.5, 0.5);
        for i in 0..d.n {
            steady = 0.9999 * steady + d.x[i];
            varying = (1.0 - d.y[i].abs() / 4096.0) * varying + d.x[i];
        }
        [steady, varying]
    }
    follows(&LENGTHS, annotated, |d| {
        let steady = Vec::from_iter(d.x.iter().map(|&x| (0.9999, x)));
        let varying = Vec::from_iter(d.y.iter().zip(&d.x).map(|(y, &x)| (1.0 - y.abs() / 4096.0, x)));
        [recurrence(0.5, &steady, invariant_block), recurrence(0.5, &varying, varying_block)]
    });
}

#[test]
fn running_sums() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let (mut sum, mut out) = (0.5, vec![0.0; d.n]);
        for i in 0..d.n {
            sum += d.x[i];
            out[i] = sum;
        }
        out
    }
    #[parallel_reduce]
    fn beside_a_count(d: &Data) -> Vec<f64> {
        let (mut sum, mut out, mut positive) = (0.5, vec![0.0; d.n], 0);
        for i in 0..d.n {
            sum += d.x[i];
            positive += usize::from(d.x[i] > 0.0);
            out[i] = sum;
        }
        assert!(positive > 0);
        out
    }
    #[parallel_reduce]
    fn before_and_after(d: &Data) -> Vec<f64> {
        let (mut sum, mut other, mut out, mut before) = (0.5, 0.5, vec![0.0; d.n], vec![0.0; d.n]);
        for i in 0..d.n {
            before[i] = other;
            other += d.x[i];
            sum += d.x[i];
            out[i] = sum;
        }
        assert_eq!(before[1..], out[..d.n - 1]);
        out
    }
    let model = |d: &Data, short: usize| {
        let mut out = vec![0.5];
        for strip in d.x.chunks(if d.n < short { 1 } else { 32 }) {
            let (incoming, mut own) = (out[out.len() - 1], -0.0);
            for x in strip {
                own += x;
                out.push(incoming + own);
            }
        }
        out.split_off(1)
    };
    follows(&[1023, 1024, 8193, 70_001], annotated, |d| model(d, 1024));
    follows(&[1023, 1024, 8193, 70_001], before_and_after, |d| model(d, 1024));
    follows(&[65_535, 65_536, 70_001], beside_a_count, |d| model(d, 65_536));
}

#[test]
fn recurrences_with_resets() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let (mut level, mut out) = (0.5, vec![0.0; d.n]);
        for i in 0..d.n {
            level = if d.x[i] > 0.99 { d.x[i] } else { 0.999 * level + d.x[i] };
            out[i] = level;
        }
        out
    }
    fn step(level: f64, x: f64) -> f64 {
        if x > 0.99 { x } else { 0.999 * level + x }
    }
    let cross = |incoming: f64, strip: &[f64]| {
        let gain = strip.iter().fold(1.0, |gain, &x| if x > 0.99 { 0.0 } else { gain * 0.999 });
        strip.iter().copied().fold(0.0, step) + incoming * gain
    };
    follows(&[8191, 8192, 70_001], annotated, |d| in_strips(d, 256, step, cross));
}

#[test]
fn coupled_variables() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let (mut a, mut b, mut out) = (0.5, 0.25, vec![0.0; d.n]);
        for i in 0..d.n {
            a = 0.9 * a - 0.3 * b + d.x[i];
            b = 0.2 * a + 0.95 * b;
            out[i] = b;
        }
        out
    }
    let step = |[a, b]: [f64; 2], &x: &f64| {
        let a = 0.9 * a - 0.3 * b + x;
        [a, 0.2 * a + 0.95 * b]
    };
    follows(&[8191, 8192, 20_001], annotated, |d| {
        let (mut incoming, mut out) = ([0.5, 0.25], Vec::new());
        for strip in d.x.chunks(if d.n < 8192 { d.n } else { 32 }) {
            out.extend(
                strip
                    .iter()
                    .scan(incoming, |state, x| Some(std::mem::replace(state, step(*state, x))).map(|_| state[1])),
            );
            let columns = [[1.0, 0.0], [0.0, 1.0]].map(|unit| strip.iter().fold(unit, |state, _| step(state, &0.0)));
            let vector = strip.iter().fold([0.0; 2], step);
            incoming = [0, 1].map(|i| vector[i] + columns[0][i] * incoming[0] + columns[1][i] * incoming[1]);
        }
        out
    });
}

/// A scan in strips. Each runs as written, from the value that `cross` makes of the strip before it.
fn in_strips(d: &Data, len: usize, step: fn(f64, f64) -> f64, cross: fn(f64, &[f64]) -> f64) -> Vec<f64> {
    let (mut incoming, mut out) = (0.5, Vec::new());
    for strip in d.x.chunks(if d.n < 8192 { d.n } else { len }) {
        out.extend(strip.iter().scan(incoming, |level, &x| {
            *level = step(*level, x);
            Some(*level)
        }));
        incoming = cross(incoming, strip);
    }
    out
}

#[test]
fn max_plus_scans() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let (mut queue, mut out) = (0.5f64, vec![0.0; d.n]);
        for i in 0..d.n {
            queue = (queue + d.x[i] / 3.0).max(0.0);
            out[i] = queue;
        }
        out
    }
    fn step(queue: f64, x: f64) -> f64 {
        (queue + x / 3.0).max(0.0)
    }
    let cross = |incoming: f64, strip: &[f64]| {
        let (shift, floor) =
            strip.iter().fold((0.0, f64::NEG_INFINITY), |(shift, floor), &x| (shift + x / 3.0, step(floor, x)));
        (incoming + shift).max(floor)
    };
    follows(&[8191, 8192, 70_001], annotated, |d| in_strips(d, 32, step, cross));
}

#[test]
fn clamped_scans() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let (mut charge, mut out) = (0.5f64, vec![0.0; d.n]);
        for i in 0..d.n {
            charge = (charge + d.x[i] / 3.0).clamp(0.0, 5.0);
            out[i] = charge;
        }
        out
    }
    fn step(charge: f64, x: f64) -> f64 {
        (charge + x / 3.0).clamp(0.0, 5.0)
    }
    let cross = |incoming: f64, strip: &[f64]| {
        let (shift, cap, floor) =
            strip.iter().fold((0.0, f64::INFINITY, f64::NEG_INFINITY), |(shift, cap, floor), &x| {
                (shift + x / 3.0, (cap + x / 3.0).min(5.0), step(floor, x))
            });
        (incoming + shift).min(cap).max(floor)
    };
    follows(&[8191, 8192, 70_001], annotated, |d| in_strips(d, 32, step, cross));
}

/// `d.x`, summed by `d.keys` in about this many copies, after the first `sample` iterations.
fn scatter(d: &Data, initial: f64, sample: usize, copies: usize) -> Vec<f64> {
    let added = |mut bins: Vec<f64>, (keys, terms): (&[usize], &[f64])| {
        keys.iter().zip(terms).for_each(|(&key, x)| bins[key] += x);
        bins
    };
    if copies < 2 {
        return added(vec![initial; KEYS], (&d.keys, &d.x));
    }
    let share = d.n.div_ceil(1 << copies.min(64).ilog2());
    let share = if share < BLOCK { share } else { share.next_multiple_of(BLOCK) };
    let part = |start: usize, end: usize| (&d.keys[start..end], &d.x[start..end]);
    let copy = |start: usize| added(vec![-0.0; KEYS], part(start.max(sample), d.n.min(start + share)));
    let copies = Vec::from_iter((0..d.n).step_by(share).map(copy));
    let join = |left: Vec<f64>, right: Vec<f64>| left.iter().zip(right).map(|(a, b)| a + b).collect();
    join(added(vec![initial; KEYS], part(0, sample)), tree(&copies, &join))
}

fn copies(n: usize, cells: usize) -> usize {
    (n / (8 * cells + 8192)).max(if n >= 8 * cells + 16_384 { 2 } else { 0 })
}

#[test]
fn scatters() {
    macro_rules! annotated {
        ($strategy:ident) => {{
            #[parallel_reduce(strategy = $strategy)]
            fn annotated(d: &Data) -> Vec<f64> {
                let mut bins = vec![0.5; KEYS];
                for i in 0..d.n {
                    bins[d.keys[i]] += d.x[i];
                }
                bins
            }
            annotated
        }};
    }

    follows(&[1001, 16_783, 16_784, 70_001, 200_000], annotated!(auto), |d| scatter(d, 0.5, 0, copies(d.n, KEYS)));
    follows(&[300, 5000, 70_001], annotated!(privatized), |d| scatter(d, 0.5, 0, (d.n / (8 * KEYS)).max(2)));
}

#[test]
fn maps() {
    #[parallel_reduce]
    fn annotated(d: &Data) -> Vec<f64> {
        let mut bins = BTreeMap::new();
        for i in 0..d.n {
            *bins.entry(d.keys[i]).or_insert(0.0) += d.x[i];
        }
        bins.into_values().collect()
    }
    follows(&[16_383, 16_784, 70_001, 200_000], annotated, |d| {
        let [early, late, all] = [0..512, 512..1024, 0..1024].map(|part| BTreeSet::from_iter(&d.keys[part]).len());
        let population = if early + late - all < 4 { usize::MAX } else { early * late / (early + late - all) };
        let keys = population.min(all + (all - early) * (d.n / 512));
        scatter(d, 0.0, 1024, copies(d.n, keys).min((d.n / (64 * keys + 8192)).max(2)))
    });
}

#[test]
fn custom() {
    #[parallel_reduce(custom(norm, identity = 0.0, merge = f64::hypot))]
    fn annotated(d: &Data) -> f64 {
        let mut norm = 0.0f64;
        for &x in &d.x {
            norm = norm.hypot(x);
        }
        norm
    }
    follows(&LENGTHS, annotated, |d| {
        let stretch = 1 << (d.n / 64).clamp(256, BLOCK).ilog2();
        tree(&Vec::from_iter(d.x.chunks(stretch).map(|part| part.iter().copied().fold(0.0, f64::hypot))), &f64::hypot)
    });
}

//! Recurrences over each semiring, with one variable or several.

use crate::harness::{Data, hash, panic_message};
use parallel_reduce::{Semiring, parallel_reduce};
use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug)]
struct Matrix([u8; 4]);

impl Add for Matrix {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| self.0[k].wrapping_add(other.0[k])))
    }
}

impl Mul for Matrix {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let term = |k: usize, j: usize| self.0[k / 2 * 2 + j].wrapping_mul(other.0[2 * j + k % 2]);
        Self(std::array::from_fn(|k| term(k, 0).wrapping_add(term(k, 1))))
    }
}

impl Semiring for Matrix {
    const ZERO: Self = Self([0; 4]);
    const ONE: Self = Self([1, 0, 0, 1]);
}

/// It is invertible, so that no item is forgotten.
fn shear(byte: u8) -> Matrix {
    Matrix(if byte.is_multiple_of(2) { [1, byte, 0, 1] } else { [1, 0, byte, 1] })
}

cases! {
    close fn biquads_in_both_forms(d) -> (Vec<f64>, Vec<f64>, [f64; 4]) {
        let (b, a, mut first, mut second) = ([0.2, 0.4, 0.2], [-1.9, 0.95], vec![0.0; d.n], vec![0.0; d.n]);
        let (mut s1, mut s2, mut x1, mut x2, mut y1, mut y2) = (0.0, 0.0, 0.0, 0.0, 0.5, 0.0);
        for (y, &x) in second.iter_mut().zip(&d.x) {
            *y = b[0] * x + s1;
            s1 = b[1] * x - a[0] * *y + s2;
            s2 = b[2] * x - a[1] * *y;
        }
        for i in 0..d.n {
            let y = b[0] * d.x[i] + b[1] * x1 + b[2] * x2 - a[0] * y1 - a[1] * y2;
            (x2, x1, y2, y1) = (x1, d.x[i], y1, y);
            first[i] = y;
        }
        (first, second, [s1, s2, x2, y2])
    }

    close fn a_rotation_by_varying_angles(d) -> (f64, f64) {
        let (mut re, mut im) = (1.0, 0.0);
        for x in &d.x {
            let (sin, cos) = x.sin_cos();
            (re, im) = (re * cos - im * sin, re * sin + im * cos);
        }
        (re, im)
    }

    exact fn fibonacci_and_swaps(d) -> [u64; 4] {
        let (mut a, mut b, mut p, mut q) = (0u64, 1u64, 3u64, 4u64);
        for _ in 0..d.n {
            (a, b) = (b, a.wrapping_add(b));
        }
        for &byte in &d.bytes {
            if byte > 100 {
                std::mem::swap(&mut p, &mut q);
            }
            p += u64::from(byte);
        }
        [a, b, p, q]
    }

    close fn a_temporary_joins_the_cycle_late(d) -> f64 {
        let mut acc = 1.0;
        for &x in &d.x {
            let mut t = x;
            t = t + 0.999 * acc;
            acc = t;
        }
        acc
    }

    close fn welford_and_running_powers(d) -> [f64; 4] {
        let (mut count, mut mean, mut m2, mut value, mut power) = (0u64, 0.0, 0.0, 0.0, 1.0);
        for &x in &d.x {
            count += 1;
            let delta = x - mean;
            mean += delta / count as f64;
            m2 += delta * (x - mean);
            value += x * power;
            power *= 0.25;
        }
        [mean, m2, value, power]
    }

    exact fn residues(d) -> (u32, u32, u64, u64, i64, u32) {
        const PRIME: u64 = (1 << 61) - 1;
        let (mut a, mut b, mut wide, mut large, mut signed, mut masked) = (1u32, 0u32, 0u64, 5381u64, 0i64, 7u32);
        let m = d.n as u64 % 1000 + 11;
        for (&byte, v) in d.bytes.iter().zip(&d.ints) {
            a = (a + u32::from(byte)) % 65521;
            b += a;
            b %= 65521;
            wide = ((wide as u128 * 0x1234_5678_9ABC + byte as u128) % PRIME as u128) as u64;
            large = (large * (u64::from(byte) * m + 1) + 2 * m - 3) % m;
            signed = (v - 3 * signed).rem_euclid(1009);
            masked = masked.wrapping_mul(1_103_515_245).wrapping_add(byte.into()) & 0x7FFF_FFFF;
        }
        (a, b, wide, large, signed, masked)
    }

    exact fn residues_that_wrap_or_go_negative_run_in_order(d) -> (u32, i64) {
        let (mut wraps, mut negative) = (0u32, 0i64);
        for &byte in &d.bytes {
            wraps = wraps.wrapping_mul(31).wrapping_add(byte.into()) % 1_000_000_007;
        }
        for v in &d.ints {
            negative = (negative + v) % 1009;
        }
        (wraps, negative)
    }

    exact fn max_plus_in_every_spelling(d) -> [i64; 8] {
        let (mut a, mut b, mut c, mut e, mut f, mut best, mut take, mut skip) = (0, 0, 0, 0, 0, i64::MIN, 0, 0);
        for &v in &d.ints {
            a += v;
            if a < 0 {
                a = 0;
            }
            best = best.max(a);
            b = std::cmp::max(v, b + v);
            c = if c > 0 { c + v } else { v };
            let sum = e - v;
            e = if sum >= 7 { 7 } else { sum };
            if f + v < 0 { f = 0 } else { f += v }
        }
        for &v in &d.ints {
            (take, skip) = (skip + v, take.max(skip));
        }
        [a, b, c, e, f, best, take, skip]
    }

    close fn waiting_times(d) -> (Vec<f64>, f64) {
        let (mut waits, mut wait, mut peak) = (vec![0.0; d.n], 0.0f64, 0.0);
        for (out, x) in waits.iter_mut().zip(d.x_with(f64::NAN)) {
            wait = (wait + x).max(0.0);
            *out = wait;
        }
        for x in d.x_with(f64::NAN) {
            peak += x;
            if peak < 0.0 {
                peak = 0.0;
            }
        }
        (waits, peak)
    }

    exact fn max_plus_that_wraps_runs_in_order(d) -> (i8, i64) {
        let (mut small, mut large) = (0i8, 0i64);
        for &v in &d.ints {
            small = small.wrapping_add(v as i8).max(-5);
        }
        for i in 0..d.n {
            large = large.wrapping_add(hash(i) as i64).max(-5);
        }
        (small, large)
    }

    exact fn limits_and_saturation(d) -> (i32, i8, u64, u8, Vec<i64>) {
        let (mut level, mut signed, mut total, mut left, mut held, mut out) = (50, 0i8, u64::MAX - 99_999, 200u8, 0, vec![]);
        for (&v, &key) in d.ints.iter().zip(&d.keys) {
            level = (level + v as i32).clamp(0, 1000);
            signed = signed.saturating_add(v as i8);
            total = total.saturating_add(key as u64);
            left = left.saturating_sub(key as u8).saturating_add(25);
            held = if key == 0 { v } else { held.max(v - 150).min(v + 150) };
            out.push(held);
        }
        (level, signed, total, left, out)
    }

    exact fn bits_with_shifts_and_rotations(d) -> (u32, u64, u16, i32, u8) {
        let (mut a, mut b, mut c, mut e, mut f) = (0xDEAD_BEEFu32, 1u64, 0u16, -1i32, 0u8);
        for &byte in &d.bytes {
            a = a.rotate_left(5) ^ u32::from(byte);
            b ^= b << 13;
            b ^= (b >> 7) ^ u64::from(byte);
            c = (c << 1) | u16::from(byte & 1);
            e = !(e.rotate_right(byte.into()) ^ (e >> 31 & 6)) | i32::from(byte == 0);
            f = (f | f >> 1) & (byte | 0xF0) | (byte & 0x81);
        }
        (a, b, c, e, f)
    }

    exact fn a_semiring_that_does_not_commute(d) -> ([Matrix; 5], Vec<Matrix>) {
        let (mut left, mut right, mut steady, mut p, mut q) = (Matrix::ONE, Matrix::ONE, Matrix::ONE, Matrix::ONE, shear(3));
        let (k, mut out) = (shear(1) * shear(2), vec![]);
        for &byte in &d.bytes {
            left = shear(byte) * left + shear(byte / 2);
            right = right * shear(byte) + shear(byte / 2);
            steady = k * steady + shear(byte);
        }
        for &byte in &d.bytes {
            (p, q) = (shear(byte) * p + q, p);
            out.push(q);
        }
        ([left, right, steady, p, q], out)
    }

    exact fn ordered_systems_have_the_plain_bits [strategy = ordered] (d) -> (f64, f64, f64) {
        let (mut p, mut q, mut tail) = (1.0, 0.0, 0.0f64);
        for x in &d.x {
            (p, q) = (0.5 * p - 0.3 * q + x.exp(), p);
            tail = (tail + x).max(0.0);
        }
        (p, q, tail)
    }

    exact fn gently_unstable_orbits_stay_exact(d) -> (Vec<f64>, Vec<f64>, Vec<f64>) {
        let (mut a, mut b, mut p, mut q) = (1.0, 1.0, 1.0, 1.0);
        let (mut steady, mut varying, mut coupled) = (vec![0.0; d.n], vec![0.0; d.n], vec![0.0; d.n]);
        for (i, y) in steady.iter_mut().enumerate() {
            a = 1.125 * a + [0.875, 0.75, -2.375][i % 3];
            *y = a;
        }
        for (y, &key) in varying.iter_mut().zip(&d.keys) {
            let k = 1.0 + key as f64 / 512.0;
            b = k * b + (1.0 - k);
            *y = b;
        }
        for y in &mut coupled {
            (p, q) = (p + 0.125 * q - 0.125, p);
            *y = p;
        }
        (steady, varying, coupled)
    }

    close fn gains_that_leave_the_range(d) -> (Vec<f64>, Vec<f64>) {
        let (mut out, mut fading, mut acc, mut level) = (vec![0.0; d.n], vec![0.0; d.n], 1e300, 1e300f64);
        for i in 0..d.n {
            acc = acc * if i % 4 < 2 { 2f64.powi(-700) } else { 2f64.powi(700) } + 0.0;
            out[i] = acc;
        }
        for i in 0..d.n {
            level = level * 1e-11 + 0.0;
            fading[i] = level.max(1e-200).ln();
        }
        (out, fading)
    }
}

#[test]
fn a_stable_filter_is_never_redone() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    fn counted(x: f64) -> f64 {
        CALLS.fetch_add(1, Relaxed);
        x
    }
    #[parallel_reduce]
    fn filters(out: &mut [f64], x: &[f64]) {
        let (mut fast, mut varying, mut p, mut q) = (1.0, 1.0, 0.0, 0.0);
        for i in 0..x.len() {
            let input = counted(x[i]);
            fast = 1e-12 * fast + input;
            varying = x[i].abs() * 1e-11 * varying + input;
            (p, q) = (1.9998 * p - 0.999_801 * q + input, p);
            out[i] = fast + varying + p;
        }
    }
    let x = [Data::new(50_000).x, vec![1.0; 50_000], vec![0.0; 50_000]].concat();
    filters(&mut vec![0.0; x.len()], &x);
    assert_eq!(CALLS.load(Relaxed), x.len());
}

#[test]
fn a_zero_modulus_and_crossed_limits_still_panic() {
    #[parallel_reduce]
    fn both(m: u64, low: i32) -> (u64, i32) {
        let (mut residue, mut level) = (0, 0);
        for i in 0..100_000 {
            residue = (residue * 3 + i) % m;
            level = (level + 1).clamp(if i == 90_000 { low } else { 0 }, 10);
        }
        (residue, level)
    }
    assert!(panic_message(|| both(0, 0)).contains("divisor of zero"));
    assert!(panic_message(|| both(7, 11)).contains("min"));
}

spreads! {
    fn a_modular_recurrence_spreads(w) = 1.0, {
        let mut residue = 0;
        for i in 0..60 {
            residue = (residue + w.see(i) as u64) % 29;
        }
        residue as f64
    }

    fn a_machine_spreads [pure(see)] (w) = 20.0, {
        let (mut odd, mut count) = (false, 0.0);
        for i in 0..60 {
            if odd {
                odd = false;
            } else if w.see(i) % 3.0 == 0.0 {
                odd = true;
                count += 1.0;
            }
        }
        count
    }
}

cases! {
    exact fn a_floor_and_a_ceiling_in_one_if (d) -> (i64, i64, i64) {
        let (mut level, mut tail, mut best) = (0, 0, 0);
        for &x in &d.ints {
            level += x;
            if level > 150 { level = 150; } else if level < -150 { level = -150; }
            tail += x;
            if tail < 0 { tail = 0; continue; }
            best = best.max(tail);
        }
        (level, tail, best)
    }

    exact fn a_reset_keeps_the_sign_of_zero (d) -> Vec<bool> {
        let (mut tail, mut tails) = (0.0f64, Vec::new());
        for &x in &d.ints {
            let x = if x < 0 { -0.0 } else { -(x as f64) };
            tail = if tail > 0.0 { tail + x } else { x };
            tails.push(tail);
        }
        Vec::from_iter(tails.into_iter().map(f64::is_sign_negative))
    }

    exact fn moduli_that_take_their_type_from_the_variable (d) -> (u128, u64, i64, u64, u64, u64, u32) {
        let (mut a, mut b, mut c, mut e, mut f, mut g) = (0u128, 0u64, 0i64, 0u64, 0u64, 0u64);
        let (small, borrowed, mut h) = (1009u32, &1013u64, std::num::Wrapping(7u32));
        for &byte in &d.bytes {
            b = (b * 31 + u64::from(byte)) % (!0 >> 40);
            e = (e * 31 + u64::from(byte)).rem_euclid(small.into());
            f = (f * 31 + u64::from(byte)) % borrowed;
            g = (g * 31 + u64::from(byte)) & ((1 << 20) - 1);
            h = (h << 5usize) + std::num::Wrapping(u32::from(byte));
        }
        for &byte in &d.bytes {
            a = (a + u128::from(byte)) % ((1 << 127) - 1);
            c = (c * 31 + i64::from(byte)).rem_euclid(-5_000_000_000);
        }
        (a, b, c, e, f, g, h.0)
    }

    exact fn elements_that_are_compared_with_their_neighbours (d) -> [Vec<i64>; 3] {
        let [mut floored, mut relaxed, mut peaks] = [(); 3].map(|()| d.ints.clone());
        for i in 1..d.n {
            floored[i] = floored[i - 1] + d.ints[i];
            if floored[i] < 0 { floored[i] = 0; }
        }
        for i in 1..d.n {
            if relaxed[i - 1] + 1 < relaxed[i] { relaxed[i] = relaxed[i - 1] + 1; }
        }
        for i in 1..d.n {
            if peaks[i - 1] > peaks[i] { peaks[i] = peaks[i - 1]; }
        }
        [floored, relaxed, peaks]
    }
}

cases! {
    exact fn the_two_largest_keep_the_signs_of_their_zeros(d) -> (f64, f64, Vec<f64>) {
        let signed_zero = |i: usize| if i > d.n / 2 && d.bytes[i] < 9 { 0.0 * d.y[i] } else { -1.0 - d.x[i].abs() };
        let x = Vec::from_iter((0..d.n).map(signed_zero));
        let (mut first, mut second, mut seconds) = (f64::MIN, f64::MIN, vec![0.0; d.n]);
        for (&x, out) in x.iter().zip(&mut seconds) {
            if x > first {
                second = first;
                first = x;
            } else if x > second {
                second = x;
            }
            *out = second;
        }
        (first, second, seconds)
    }

    exact fn the_two_largest_floats(d) -> (f32, f32) {
        let (mut first, mut second) = (0.0, 0.0);
        for &x in &d.singles {
            if x > first {
                (first, second) = (x, first);
            } else if x > second {
                second = x;
            }
        }
        (first, second)
    }
}

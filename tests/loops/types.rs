use glam::DVec3;
use nalgebra::{DVector, Vector3};
use parallel_reduce::{Associative, Number, op, parallel_reduce};
use std::num::Wrapping;
use std::time::Duration;

/// A permutation of three things. Composing them does not commute.
#[derive(Clone, Copy, Debug)]
struct Shuffle([usize; 3]);

impl std::ops::Mul for Shuffle {
    type Output = Self;
    fn mul(self, right: Self) -> Self {
        Self(self.0.map(|i| right.0[i]))
    }
}

impl Associative<op::Mul> for Shuffle {
    fn combine(&mut self, right: Self) {
        *self = *self * right;
    }
}

const SHUFFLES: [Shuffle; 3] = [Shuffle([1, 0, 2]), Shuffle([1, 2, 0]), Shuffle([0, 2, 1])];

cases! {
    exact fn standard_types(d) -> (Duration, Wrapping<u8>, Wrapping<u32>) {
        let (mut left, mut sum, mut hash) = (Duration::from_secs(1 << 30), Wrapping(0), Wrapping(1));
        for &b in &d.bytes {
            left -= Duration::from_millis(u64::from(b));
            left += Duration::from_nanos(1);
            sum += Wrapping(b);
            hash = hash * Wrapping(31) + Wrapping(u32::from(b));
        }
        (left, sum, hash)
    }

    exact fn an_operator_that_does_not_commute(d) -> [Shuffle; 3] {
        let (mut after, mut before, mut both) = (SHUFFLES[0], SHUFFLES[1], SHUFFLES[2]);
        for &k in &d.keys {
            after = after * SHUFFLES[k % 3];
            before = SHUFFLES[k % 3] * before;
            both = SHUFFLES[k % 2] * both * SHUFFLES[k % 3];
        }
        [after, before, both]
    }

    close fn vector_sums [sum(centre, moment, long, forces, total)] (d) -> String {
        let (mut centre, mut moment, mut long) = (DVec3::ONE, Vector3::new(1.0, 2.0, 3.0), DVector::from_element(2, 1.0));
        let mut forces = vec![DVec3::X; 50];
        for i in 0..d.n {
            let p = DVec3::new(d.x[i], d.y[i], 1.0);
            centre += p;
            moment -= Vector3::new(p.x, p.y, 0.5);
            long += &DVector::from_element(2, p.x);
            forces[d.keys[i]] += p;
            forces[i % 50] -= p;
        }
        let total: DVec3 = d.x.iter().map(|&x| DVec3::splat(x)).sum();
        format!("{centre:?} {:?} {:?} {forces:?} {total:?}", moment.as_slice(), long.as_slice())
    }

    close fn an_inner_loop_may_sum_any_type(d) -> Vec<DVec3> {
        let mut out = vec![DVec3::ZERO; d.n / 100];
        for i in 0..out.len() {
            let mut force = DVec3::ZERO;
            for j in 0..100 {
                force += DVec3::splat(d.x[i * 100 + j]);
            }
            out[i] = d.x[..100].iter().map(|&x| DVec3::splat(x)).sum();
            out[i] += force;
        }
        out
    }
}

#[test]
fn generic_code_needs_one_bound() {
    #[parallel_reduce]
    fn total<'a, T: std::iter::Sum<&'a T> + Number>(values: &'a [T]) -> T {
        values.iter().sum()
    }
    #[parallel_reduce]
    fn greatest<T: PartialOrd + Number>(values: &[T]) -> (usize, T) {
        let (mut at, mut best) = (0, values[0]);
        for (i, &v) in values.iter().enumerate() {
            if v > best {
                (at, best) = (i, v);
            }
        }
        (at, best)
    }
    assert_eq!(total(&Vec::from_iter(1..=100_000u64)), 5_000_050_000);
    assert_eq!(total(&vec![0.5f32; 100_000]), 50_000.0);
    assert_eq!(greatest(&Vec::from_iter((0..100_000).map(|i| i % 77_777))), (77_776, 77_776));
}

#[cfg(feature = "num-complex")]
cases! {
    close fn complex_numbers(d) -> [num_complex::Complex64; 4] {
        use num_complex::Complex64;
        let (mut sum, mut turn, mut steady, mut varying) = (Complex64::I, Complex64::ONE, Complex64::ZERO, Complex64::ONE);
        let z = Complex64::from_polar(0.9999, 0.3);
        for i in 0..d.n {
            sum += Complex64::new(d.x[i], d.y[i]);
            turn *= Complex64::cis(d.x[i]);
            steady = steady * z + d.x[i];
            varying = varying * Complex64::from_polar(0.999, d.y[i]) + Complex64::I;
        }
        [sum, turn, steady, varying]
    }
}

#[cfg(feature = "ndarray")]
cases! {
    close fn ndarray_views_rows_and_indices(d) -> (f64, [Vec<f64>; 5]) {
        use ndarray::{Array1, Array2, s};
        let rows = d.n / 7;
        let a = Array2::from_shape_vec((rows, 7), d.x[..rows * 7].to_vec()).unwrap();
        let (mut out, mut turned, mut sums, mut columns) = (a.clone(), a.t().to_owned(), Array1::zeros(rows), Array1::zeros(7));
        let (mut wide, mut total) = (Array1::from(d.y.clone()), 0.0);
        for i in 0..rows {
            for j in 0..7 {
                out[[i, j]] *= 2.0;
                turned[(j, i)] += a[[i, j]];
                sums[i] += a[[i, j]];
                columns[j] += a[[i, j]];
            }
        }
        for (row, mut target) in a.rows().into_iter().zip(out.rows_mut()) {
            target[0] = row.sum();
            total += row.dot(&row);
        }
        total += a.column(1).iter().map(|x| x * x).sum::<f64>();
        let mut strided = wide.slice_mut(s![..;2]);
        for i in 0..strided.len() {
            strided[i] += 1.0;
        }
        (total, [Vec::from_iter(out), Vec::from_iter(turned), sums.to_vec(), columns.to_vec(), wide.to_vec()])
    }

    exact fn rows_that_are_not_contiguous(d) -> Vec<Vec<i64>> {
        let mut rows = vec![ndarray::Array1::<i64>::zeros(3); 50];
        rows[1].invert_axis(ndarray::Axis(0));
        for (i, &key) in d.keys.iter().enumerate() {
            rows[key][i % 3] += d.ints[i];
        }
        rows.iter().map(|row| row.to_vec()).collect()
    }

    exact fn ndarray_scatters(d) -> [Vec<i64>; 3] {
        use ndarray::{Array2, Array3, ShapeBuilder, s};
        let (mut counts, mut peaks) = (Array2::<i64>::zeros((50, 4)), Array3::<i64>::zeros((2, 50, 3).f()));
        let mut wide = Array2::<i64>::zeros((50, 4));
        for (i, &key) in d.keys.iter().enumerate() {
            let column = usize::from(d.bytes[i]) % counts.ncols();
            counts[[key, column]] += 1;
            let at = (i % 2, key, i % 3);
            peaks[at] = peaks[at].max(d.ints[i]);
        }
        let mut gaps = wide.slice_mut(s![..;-1, ..;2]);
        for (i, &key) in d.keys.iter().enumerate() {
            gaps[[key, i % 2]] -= d.ints[i];
        }
        [Vec::from_iter(counts), Vec::from_iter(peaks), Vec::from_iter(wide)]
    }
}

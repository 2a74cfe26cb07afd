//! Affine nests, which are tiled and must have the plain nest's bits.

#![deny(deprecated)]
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, reason = "these are the loops that are tested")]

use crate::harness::{hash, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::ops::Index;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// From nests that run as written to those that have several bands, with every kind of leftover.
pub const SIZES: [usize; 6] = [0, 1, 5, 47, 128, 203];

pub fn floats(len: usize, seed: usize) -> Vec<f64> {
    (0..len).map(|i| (hash(i + (seed << 24)) % 2001) as f64 / 997.0 - 1.0).collect()
}

pub fn rows(height: usize, width: usize, seed: usize) -> Vec<Vec<f64>> {
    (0..height).map(|row| floats(width, seed * 1000 + row)).collect()
}

/// A matrix whose diagonal dominates.
fn dominant(n: usize) -> Vec<Vec<f64>> {
    let mut matrix = rows(n, n, 3);
    (0..n).for_each(|i| matrix[i][i] += 2.0 * n as f64);
    matrix
}

macro_rules! nests {
    ($($(#[$attribute:meta])* fn $name:ident($n:ident) -> $result:ty $body:block)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            fn plain($n: usize) -> $result $body
            #[parallel_reduce]
            fn annotated($n: usize) -> $result $body
            for (pool, n) in [1, 3].map(crate::harness::pool).iter().flat_map(|pool| crate::tiles::SIZES.map(|n| (pool, n))) {
                assert!(format!("{:?}", pool.install(|| annotated(n))) == format!("{:?}", plain(n)), "n = {n}");
            }
        }
    )*};
}

pub(crate) use nests;

fn relu(x: f64) -> f64 {
    x.max(0.0)
}

nests! {
    fn a_product_with_a_call_after_each_sum(n) -> Vec<f64> {
        let (a, b, mut c) = (floats(n * (n + 3), 1), floats((n + 3) * n, 2), vec![0.0; n * n]);
        for i in 0..n {
            for j in 0..n {
                let mut sum = 0.0;
                for k in 0..n + 3 {
                    sum += a[i * (n + 3) + k] * b[j * (n + 3) + k];
                }
                c[i * n + j] = relu(sum);
            }
        }
        c
    }

    fn a_product_of_rows_changes_the_order_of_its_loops(n) -> Vec<Vec<f64>> {
        let (a, b, mut c) = (rows(n, 9, 1), rows(9, n + 1, 2), rows(n, n + 1, 3));
        for i in 0..a.len() {
            let row = &mut c[i];
            for k in (0..b.len()).rev() {
                let factor = a[i][k];
                for j in 0..b[0].len() {
                    row[j] += factor * b[k][j];
                }
            }
        }
        c
    }

    fn a_triangle_is_mirrored(n) -> Vec<f64> {
        let (data, mut out) = (floats(20 * n, 1), vec![0.0; n * n]);
        for i in 0..n {
            out[i * n + i] = 1.0;
            for j in i + 1..n {
                for s in 0..20 {
                    out[i * n + j] += data[s * n + i] * data[s * n + j];
                }
                out[j * n + i] = out[i * n + j];
            }
        }
        out
    }

    fn a_convolution_has_narrow_counters(n) -> Vec<f64> {
        let (side, image, mut out) = (n as u32, floats(n * n, 1), vec![0.0; n * n]);
        const WEIGHTS: [[f64; 3]; 3] = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]];
        for y in 1..side.saturating_sub(1) {
            for x in 1..side - 1 {
                let mut sum = f64::from(x);
                for dy in 0..3 {
                    for dx in 0..3 {
                        sum += WEIGHTS[dy as usize][dx as usize] * image[((y + dy - 1) * side + x + dx - 1) as usize];
                    }
                }
                out[(y * side + x) as usize] = sum;
            }
        }
        out
    }

    fn recurrences_run_down_columns_in_variables_from_outside(n) -> Vec<Vec<f64>> {
        let (mut image, mut level, mut earlier);
        image = rows(n, n, 1);
        for x in 0..n {
            level = 0.0;
            earlier = 1.0;
            for y in (0..n).rev() {
                (level, earlier) = (image[y][x] + 0.6 * level - 0.2 * earlier, level);
                image[y][x] = level;
            }
        }
        image
    }

    fn bodies_pull_each_other(n) -> Vec<[f64; 2]> {
        let (at, mut pull) = (rows(n, 2, 1), vec![[0.0; 2]; n]);
        for i in 0..n {
            let mut sum = [0.0; 2];
            for j in 0..n {
                if i == j {
                    continue;
                }
                let gap = [at[j][0] - at[i][0], at[j][1] - at[i][1]];
                for axis in 0..2 {
                    sum[axis] += gap[axis] / (gap[0] * gap[0] + gap[1] * gap[1] + 0.1);
                }
            }
            pull[i] = sum;
        }
        pull
    }

    fn a_stencil_finds_its_largest_change(n) -> (Vec<f64>, f64) {
        let (w, mut change) = (n + 2, f64::NAN);
        let (mut old, mut new) = (floats(w * w, 1), floats(w * w, 1));
        for _ in 0..3 {
            for i in 1..=n {
                for j in 1..=n {
                    let at = i * w + j;
                    new[at] = 0.25 * (old[at - 1] + old[at + 1] + old[at - w] + old[at + w]);
                    change = change.max((new[at] - old[at]).abs());
                }
            }
            std::mem::swap(&mut old, &mut new);
        }
        (old, change)
    }

    fn a_stencil_in_place_is_a_wavefront(n) -> Vec<Vec<f64>> {
        // The rows of the largest are a way of the cache apart, and so get a larger skew.
        let width = if n == 203 { 511 } else { n + 2 };
        let mut grid = rows(n + 2, width, 1);
        for i in 1..=n {
            for j in 1..width - 1 {
                grid[i][j] = (grid[i - 1][j + 1] + grid[i][j - 1] + grid[i + 1][j - 1] + grid[i][j + 1]) / 4.0;
            }
        }
        grid
    }

    fn elimination_reads_the_pivot_row(n) -> Vec<f64> {
        let mut a = dominant(n).concat();
        for k in 0..n {
            for i in k + 1..n {
                let factor = a[i * n + k] / a[k * n + k];
                a[i * n + k] = factor;
                for j in k + 1..n {
                    a[i * n + j] -= factor * a[k * n + j];
                }
            }
        }
        a
    }

    fn elimination_may_clear_the_pivot_column_and_have_a_right_side(n) -> (Vec<Vec<f64>>, Vec<f64>) {
        let (mut a, mut side) = (dominant(n), floats(n, 1));
        for k in 0..n {
            for i in k + 1..n {
                let factor = a[i][k] / a[k][k];
                for j in k..n {
                    a[i][j] -= factor * a[k][j];
                }
                side[i] -= factor * side[k];
            }
        }
        (a, side)
    }

    fn substitutions_are_staggered(n) -> (Vec<Vec<f64>>, Vec<f64>) {
        let (mut a, mut x) = (dominant(n), floats(n, 1));
        for i in 0..n {
            for j in 0..i {
                for k in 0..j {
                    a[i][j] -= a[i][k] * a[k][j];
                }
                a[i][j] /= a[j][j];
            }
        }
        for i in (0..n).rev() {
            let mut rest = x[i];
            for j in (i + 1..n).rev() {
                rest -= a[i][j] * x[j];
            }
            x[i] = rest / a[i][i];
        }
        (a, x)
    }

    fn a_factorization_by_rows_is_cut_into_strips(n) -> Vec<Vec<f64>> {
        let (a, mut l) = (dominant(n), vec![vec![0.0; n]; n]);
        for i in 0..n {
            for j in 0..i {
                let mut sum = a[i][j];
                for k in 0..j {
                    sum -= l[i][k] * l[j][k];
                }
                l[i][j] = sum / l[j][j];
            }
            l[i][i] = a[i][i] + l[i][0];
            l[i][i] *= 0.5;
        }
        for i in 1..n {
            for j in 1..=i {
                for k in 0..j {
                    l[i][j] -= l[i][k] * l[j - 1][k];
                }
            }
        }
        l
    }

    fn one_written_element_becomes_a_variable(n) -> Vec<Vec<u64>> {
        let mut best = Vec::from_iter((0..n).map(|i| Vec::from_iter((0..n).map(|j| hash(i * n + j) % 50))));
        for i in (0..n).rev() {
            for j in i + 1..n {
                for k in i + 1..j {
                    best[i][j] = best[i][j].max(best[i][k] + best[k + 1][j]);
                }
            }
        }
        best
    }

    fn shortest_paths_change_their_pivots(n) -> Vec<Vec<i64>> {
        let mut d = Vec::from_iter((0..n).map(|i| Vec::from_iter((0..n).map(|j| (hash(i * n + j) % 99) as i64 - 9))));
        for k in 0..n {
            for i in 0..n {
                for j in 0..n {
                    d[i][j] = d[i][j].min(d[i][k].wrapping_add(d[k][j]));
                }
            }
        }
        d
    }

    fn loops_read_elements_that_they_have_not_reached(n) -> Vec<f64> {
        let (len, mut a) = (n * n, floats(2 * n * n + 1, 1));
        for weight in [0, 1, 7, 40] {
            for room in (weight..len).rev() {
                a[room] = a[room].max(a[room - weight] + 0.3);
            }
        }
        for i in 0..len {
            a[i] += a[len + i] * a[2 * len];
        }
        for i in 0..len {
            a[i] = a[i + 1] - a[i];
        }
        a
    }

    fn a_work_buffer_ends_as_the_last_iteration_leaves_it(n) -> (Vec<Vec<f64>>, Vec<f64>) {
        let (mut a, c, mut work) = (rows(n, 40, 1), rows(40, 40, 2), vec![7.0; 41]);
        for r in 0..n {
            for p in 0..40 {
                work[p] = 0.0;
                for s in 0..40 {
                    work[p] += a[r][s] * c[s][p];
                }
            }
            for p in 1..40 {
                a[r][p] = work[p] - work[p - 1];
            }
        }
        (a, work)
    }

    fn rows_that_overlap_or_are_ragged_run_in_order(n) -> (Vec<f64>, Vec<Vec<f64>>) {
        let (stride, mut flat, mut ragged) = (n / 2, floats(n * n + n, 1), Vec::from_iter((0..n).map(|i| floats(i + 1, i))));
        for i in 0..n {
            for j in 0..n {
                flat[i * stride + j] = 0.5 * flat[i * stride + j] + i as f64;
            }
        }
        for i in 0..n {
            for j in 0..=i {
                ragged[i][j] *= flat[j];
            }
        }
        (flat, ragged)
    }

    fn elements_that_are_not_copy_compile(n) -> Vec<Vec<String>> {
        let (words, mut table) = (["a", "bc"].repeat(n), vec![vec![String::new(); n]; n]);
        for i in 0..n {
            for j in 0..n {
                table[i][j] += words[i + j];
            }
        }
        table
    }

    #[cfg(feature = "ndarray")]
    fn ndarrays_are_tiled_in_any_layout(n) -> [ndarray::Array2<f64>; 2] {
        let a = ndarray::Array2::from_shape_vec((n, n), floats(n * n, 1)).unwrap();
        let (transposed, mut c, mut d) = (a.t(), a.clone(), a.clone().reversed_axes());
        for i in 0..n {
            for j in 0..n {
                for k in 0..n {
                    c[[i, j]] += a[[i, k]] * a[(k, j)];
                }
            }
        }
        for i in 0..n {
            for j in 0..n {
                d[[i, j]] -= transposed[[i, j]] * c[[i, j]];
            }
        }
        [c, d]
    }
}

/// Counts how often it is indexed.
struct Counting(Vec<f64>, AtomicUsize);

impl Index<usize> for Counting {
    type Output = f64;
    fn index(&self, at: usize) -> &f64 {
        self.1.fetch_add(1, Relaxed);
        &self.0[at]
    }
}

#[parallel_reduce]
fn product<B: Index<usize, Output = f64> + Sync + ?Sized>(a: &[f64], b: &B, n: usize) -> Vec<f64> {
    let mut c = vec![0.0; n * n];
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
    c
}

#[test]
fn a_container_of_any_type_is_packed_once_for_many_rows() {
    let (n, b) = (64, Counting(floats(64 * 64, 2), AtomicUsize::new(0)));
    let c = pool(1).install(|| product(&floats(n * n, 1), &b, n));
    let a = floats(n * n, 1);
    assert_eq!(c[n + 2], (0..n).fold(0.0, |sum, k| sum + a[n + k] * b.0[k * n + 2]));
    assert_eq!(b.1.into_inner(), n * n);
}

#[test]
fn an_index_out_of_range_in_one_corner_panics_as_in_the_plain_nest() {
    let (a, b) = (floats(64 * 64 - 1, 1), floats(64 * 64, 2));
    let message = pool(3).install(|| panic_message(|| product(&a, &b[..], 64)));
    assert_eq!(message, "index out of bounds: the len is 4095 but the index is 4095");
}

#[test]
fn a_bound_that_would_panic_is_not_evaluated_early() {
    #[parallel_reduce]
    fn scale(a: &mut [Vec<f64>], factors: &[Vec<f64>], step: usize) -> usize {
        for i in 0..a.len() {
            for j in 0..factors[0].len() / step {
                a[i][j] *= factors[0][j];
            }
        }
        a.len()
    }
    assert_eq!(scale(&mut [], &[], 0), 0);
}

#[test]
fn the_calls_of_one_row_keep_their_order() {
    fn draw(counter: &AtomicUsize) -> usize {
        counter.fetch_add(1, Relaxed)
    }
    #[parallel_reduce]
    fn tickets(counters: &[AtomicUsize], weights: &[usize], out: &mut [usize], n: usize) {
        for i in 0..n {
            for j in 0..n {
                for k in 0..n {
                    out[i * n + j] += weights[k * n + j] * draw(&counters[i]);
                }
            }
        }
    }
    let (n, mut out) = (40, vec![0; 1600]);
    pool(3).install(|| tickets(&[const { AtomicUsize::new(0) }; 40], &[1; 1600], &mut out, n));
    assert!(out.iter().enumerate().all(|(at, &sum)| sum == (0..n).map(|k| at % n * n + k).sum()));
}

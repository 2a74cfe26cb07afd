//! Loops that read one part of a container and write another, where the parts are apart and where they are not.

use crate::harness::{Data, hash, panic_message, pool};
use parallel_reduce::parallel_reduce;

/// A square matrix of at most 150 rows, whose diagonal dominates.
fn matrix(d: &Data) -> Vec<Vec<f64>> {
    let side = d.n.isqrt().min(150);
    let entry = |i: usize, j: usize| if i == j { side as f64 } else { d.x[i * side + j].max(-0.5) + 0.5 };
    (0..side).map(|i| (0..side).map(|j| entry(i, j)).collect()).collect()
}

#[derive(Clone, Debug)]
struct Layer {
    buffers: [Vec<f64>; 2],
    bias: Vec<f64>,
}

cases! {
    exact fn runs_of_stores_that_may_overlap(d) -> [Vec<f64>; 3] {
        let mut all = [0; 3].map(|_| vec![0.0; 3 * d.n]);
        let mut round = 0;
        while let Some(&half) = [d.n, d.n / 2, 0].get(round) {
            let out = &mut all[round];
            for i in 0..d.n {
                out[i] = d.x[i] + d.y[i];
                out[half + i] = d.x[i] - d.y[i];
                out[3 * d.n - 1 - i] = d.y[i];
            }
            round += 1;
        }
        all
    }

    exact fn planes_are_filled_from_numbered_pixels(d) -> [Vec<u8>; 3] {
        let pixels = d.n / 3;
        [pixels, pixels / 2, pixels + 1].map(|plane| {
            let mut planes = vec![0; 3 * pixels + 2];
            for (i, pixel) in d.bytes.chunks_exact(3).enumerate() {
                planes[i] = pixel[0];
                planes[plane + i] = pixel[1];
                planes[2 * plane + i] = pixel[2];
            }
            planes
        })
    }

    exact fn rows_are_filled_from_chunks_of_any_size(d) -> Vec<i64> {
        let (mut out, rows) = (vec![0; d.n + 1], d.n / 8);
        for size in [0, 1, 3] {
            let (taps, rows) = (&d.ints[..d.n.min(7)], rows * size.min(1));
            for row in 0..rows {
                for (column, pair) in taps.chunks(size).enumerate() {
                    out[row * 8 + column] += pair[0] ^ d.ints[row];
                }
            }
        }
        out
    }

    exact fn counts_go_to_one_row_that_may_be_missing(d) -> Vec<Vec<u32>> {
        let mut counts = vec![vec![0; 256]; 3];
        for (row, len) in [(1, d.n), (7, 0), (2, d.n / 2)] {
            for &byte in &d.bytes[..len] {
                counts[row][usize::from(byte)] += 1;
            }
        }
        counts
    }

    close fn two_rows_take_turns_beside_a_sum(d) -> (Vec<Vec<f64>>, f64) {
        let (mut rows, mut change) = (vec![d.x.clone(); 2], 0.0);
        for step in 1..4 {
            for i in 1..d.n.max(1) - 1 {
                rows[step & 1][i] = 0.5 * (rows[(step - 1) % 2][i - 1] + rows[(step - 1) % 2][i + 1]);
                change += (rows[step & 1][i] - rows[(step - 1) % 2][i]).abs();
            }
        }
        (rows, change)
    }

    exact fn rows_that_are_the_same_run_as_written(d) -> [Vec<f64>; 2] {
        let mut rows = [d.x.clone(), d.y.clone()];
        for (from, to) in [(0, 1), (1, 1), (1, 0)] {
            for i in 0..rows[to].len() {
                rows[to][i] = 0.5 * rows[from][i / 2] + 0.25;
            }
        }
        rows
    }

    exact fn ranges_of_one_slice_may_touch_or_overlap(d) -> Vec<f64> {
        let (mut pool, n) = (d.x.repeat(3), d.n);
        for (from, to) in [(0, n), (n, 0), (1, n), (n, 1), (n / 2, n / 2), (2 * n, n)] {
            for i in 0..n {
                pool[to + i] = 0.5 * pool[from + n - 1 - i] + 0.25;
            }
        }
        pool
    }

    exact fn the_levels_of_a_tree_start_where_a_table_says(d) -> Vec<f64> {
        let (mut tree, starts) = (d.x.repeat(2), [0, d.n, d.n + d.n / 2, d.n + d.n / 2 + d.n / 4]);
        for level in 1..4 {
            for i in 0..d.n >> level {
                tree[starts[level] + i] = tree[starts[level - 1] + (i << 1)].max(tree[starts[level - 1] + (i << 1) + 1]).sin();
            }
        }
        tree
    }

    exact fn subscripts_may_be_kept_in_outer_variables(d) -> (Vec<f64>, usize, usize) {
        let (mut pool, side) = (d.x.repeat(2), d.n.isqrt());
        let (fine, coarse, half) = (1, d.n + 1, side / 2);
        let (mut row, mut start, mut column) = (0, 0, 0);
        for i in 0..half {
            row = 2 * i + 1;
            start = fine + row * side;
            for j in 0..half {
                column = (j << 1) + 1;
                pool[coarse + i * half + j] = pool[start + column - 1] - pool[fine + (row - 1) * side + column];
            }
        }
        (pool, row + start, column)
    }

    exact fn a_check_makes_each_update_once [check] (d) -> (Vec<Vec<i64>>, Vec<i64>) {
        let (mut rows, mut pool, (from, to)) = (vec![d.ints.clone(); 2], d.ints.repeat(3), (1, d.n + 1));
        for i in 0..d.n {
            rows[1][i] += rows[0][d.n - 1 - i];
        }
        for i in 0..d.n {
            pool[to + i] += pool[from + i];
        }
        for i in 1..d.n {
            rows[1][0] += rows[1][i];
        }
        (rows, pool)
    }

    close fn interleaved_elements_are_read_and_stored(d) -> (Vec<f64>, Vec<u8>, f64) {
        let (mut pairs, mut pixels, mut sum) = (d.x.clone(), vec![0; 4 * (d.n / 3)], 0.0);
        for i in (0..d.n / 2).rev() {
            pairs[i << 1 | 1] += d.y[2 * i] * pairs[i << 1];
            sum += d.y[d.n - 1 - 2 * i];
        }
        for i in 0..(d.n / 3) as i32 {
            pixels[(4 * i + 3) as usize] = d.bytes[(3 * i) as usize];
            pixels[(4 * i + 1) as usize] = d.bytes[(3 * i + 2) as usize] ^ pixels[(4 * i + 3) as usize] >> 1;
        }
        (pairs, pixels, sum)
    }

    exact fn an_inner_loop_may_count_letters(d) -> Vec<Vec<i64>> {
        let mut rows = vec![vec![0; 128]; d.n.min(500)];
        for i in 0..rows.len() {
            for letter in 'a'..'y' {
                rows[i][letter as usize] += d.ints[i];
            }
        }
        rows
    }

    exact fn subscripts_are_not_evaluated_for_a_loop_that_is_empty(d) -> Vec<Vec<f64>> {
        let (mut rows, order) = (vec![d.x.clone(); 3], [2, 1]);
        for step in 0..3usize {
            let len = if step == 1 { d.n } else { 0 };
            for i in 0..len {
                rows[order[step]][i] = rows[(step - 1) % 3][len - 1 - i];
            }
        }
        rows
    }

    exact fn parts_of_parts_are_borrowed_too(d) -> (Vec<Layer>, Vec<[Vec<f64>; 2]>) {
        let mut layers = vec![Layer { buffers: [d.x.clone(), d.y.clone()], bias: d.y.clone() }; 2];
        let (mut deep, one) = (vec![[d.x.clone(), d.y.clone()]; 2], std::hint::black_box(1));
        for i in 0..d.n {
            layers[one].bias[i] += layers[one].buffers[0][d.n - 1 - i] * layers[one - 1].bias[i / 2];
            deep[one][one][i] = deep[one][one - 1][i / 3] + layers.len() as f64;
        }
        (layers, deep)
    }

    exact fn the_same_plane_is_read_at_another_time(d) -> Vec<Vec<Vec<f64>>> {
        let mut planes = vec![matrix(d); 2];
        let (side, mut now) = (planes[0].len(), 0);
        for _ in 0..3 {
            for i in 1..side {
                for j in 1..side {
                    planes[now ^ 1][i][j] = 0.5 * (planes[now][i - 1][j] + planes[now][j][i]);
                }
            }
            now ^= 1;
        }
        planes
    }

    exact fn an_elimination_passes_over_zeros(d) -> Vec<Vec<f64>> {
        let mut a = matrix(d);
        for k in 0..a.len() {
            for i in k + 1..a.len() {
                if a[i][k] != 0.0 {
                    let factor = a[i][k] / a[k][k];
                    for j in k..a[k].len() {
                        a[i][j] -= factor * a[k][j];
                    }
                }
            }
        }
        a
    }

    exact fn a_loop_passes_over_its_pivot_in_any_spelling(d) -> (Vec<Vec<f64>>, Vec<f64>, Vec<usize>) {
        let (mut a, mut seen) = (matrix(d), Vec::new());
        let (mut flat, n) = (a.concat(), a.len());
        for k in 0..n {
            for i in (0..=n - 1).rev() {
                if i == k || a[i][k] == 0.0 {
                    continue;
                }
                let factor = a[i][k] / a[k][k];
                for j in 0..n {
                    a[i][j] -= factor * a[k][j];
                }
                seen.push(i);
            }
            for i in (0..n).filter(|&i| i != k) {
                let factor = flat[i * n + k] / flat[k * n + k];
                for j in k..n {
                    flat[i * n + j] -= factor * flat[k * n + j];
                }
            }
            for i in 1..n - 1 {
                if k != i {
                    for j in 0..n {
                        a[i][j] += 1e-3 * a[k][j];
                    }
                }
            }
        }
        (a, flat, seen)
    }

    exact fn inner_loops_store_to_rows_that_are_items_or_elements(d) -> Vec<Vec<f64>> {
        let mut a = matrix(d);
        for (row, &weight) in a.iter_mut().zip(&d.y) {
            for j in (0..row.len()).filter(|_| weight > 0.0) {
                row[j] += weight * d.x[j];
            }
        }
        for i in 0..a.len() {
            for j in 0..a[i].len() * usize::from(d.y[i] < 0.5) {
                a[i][j] *= d.y[j];
            }
        }
        a
    }
}

spreads! {
    fn rows_that_are_apart_spread(w) = 59.0, {
        let mut rows = [Vec::from_iter(0..60), vec![0; 60]];
        for i in 0..rows[1].len() {
            rows[1][i] = w.see(rows[0][59 - i]) as usize;
        }
        rows[1][0] as f64
    }

    fn ranges_that_touch_spread(w) = 59.0, {
        let (mut pool, from, to, n) = (Vec::from_iter(0..121), 1, 61, 60);
        for i in 0..n {
            pool[to + i] = w.see(pool[from + n - 1 - i] - 1) as usize;
        }
        pool[to] as f64
    }

    fn the_sides_of_a_pivot_spread(w) = 1740.0, {
        let (mut x, pivot) = (Vec::from_iter(0..60), 30);
        for i in 0..x.len() {
            if i != pivot {
                x[i] = w.see(x[i] + x[pivot]) as usize - 30;
            }
        }
        (x.into_iter().sum::<usize>() - pivot) as f64
    }
}

#[test]
fn a_subscript_that_wraps_keeps_its_container_whole() {
    #[parallel_reduce]
    fn copy(pool: &mut [u64], to: u16, from: usize, n: u16) {
        for i in 0..n {
            pool[(to + i) as usize] = pool[from + i as usize];
        }
    }
    let mut all = Vec::from_iter(0..200_000);
    if cfg!(debug_assertions) {
        assert_eq!(panic_message(|| copy(&mut all, 65_530, 100_000, 1000)), "attempt to add with overflow");
    } else {
        copy(&mut all, 65_530, 100_000, 1000);
        assert_eq!([all[65_535], all[65_536], all[0], all[993]], [100_005, 65_536, 100_006, 100_999]);
    }
}

#[cfg(not(debug_assertions))]
cases! {
    exact fn a_subscript_of_literals_wraps (d) -> (Vec<usize>, Vec<usize>) {
        let (mut pool, mut rows) = (Vec::from_iter(0..200_000), vec![0; 100 * d.n + 1000]);
        let (to, from) = (d.n % 7, 100_000 + d.n % 7);
        for i in 0..1000u16 {
            pool[to + (65_530 + i) as usize] = pool[from + i as usize];
        }
        for row in 0..d.n {
            for j in 0..100u8 {
                rows[row * 100 + (200 + j) as usize] = row + j as usize;
            }
        }
        (pool, rows)
    }

    exact fn a_subscript_wraps_below_zero (d) -> Vec<usize> {
        let (mut rows, width) = (vec![0; 20 * d.n + 1000], 20 * d.n.min(1) as u8);
        for row in 0..d.n {
            for j in 0..width {
                rows[row * 20 + 7 + (j - 5) as usize] = row + j as usize;
            }
        }
        rows
    }
}

#[test]
fn interleaved_elements_that_are_missing_panic_as_in_the_plain_loop() {
    #[parallel_reduce]
    fn swap(out: &mut [u64], pairs: &[u64], n: usize) {
        for i in 0..n {
            out[2 * i] = pairs[2 * i + 1];
            out[2 * i + 1] = pairs[2 * i];
        }
    }
    let pairs = Vec::from_iter(0..10_000);
    for (stored, read) in [(9999, 10_000), (10_000, 9999)] {
        let mut out = vec![0; stored];
        let message = panic_message(|| swap(&mut out, &pairs[..read], 5000));
        assert_eq!(message, "index out of bounds: the len is 9999 but the index is 9999");
        assert!((0..9998).all(|i| out[i] == i as u64 ^ 1));
    }
}

#[test]
fn a_row_that_is_missing_panics_as_in_the_plain_loop() {
    #[parallel_reduce]
    fn copy(rows: &mut [Vec<u64>], from: usize, to: usize, n: usize) {
        for i in 0..n {
            rows[to][i] = rows[from][n - 1 - i];
        }
    }
    let mut rows = vec![Vec::from_iter((0..1000).map(hash)); 2];
    let mut message = |from, to, n| pool(2).install(|| panic_message(|| copy(&mut rows, from, to, n)));
    assert_eq!(message(2, 0, 1000), "index out of bounds: the len is 2 but the index is 2");
    assert_eq!(message(1, 0, 1001), "index out of bounds: the len is 1000 but the index is 1000");
}

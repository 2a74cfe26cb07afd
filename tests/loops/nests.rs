use crate::harness::{Data, pool};
use parallel_reduce::parallel_reduce;

/// Rows of this many are long enough for lanes.
const WIDTH: usize = 70;

cases! {
    close fn row_sums_in_each_layout(d) -> [Vec<f64>; 4] {
        let (rows, nested) = (d.n / WIDTH, Vec::from_iter(d.x.chunks_exact(WIDTH).map(<[f64]>::to_vec)));
        let [mut a, mut b, mut c, mut e] = [(); 4].map(|()| vec![1.0; rows]);
        for i in 0..rows {
            for j in 0..WIDTH {
                a[i] += d.x[i * WIDTH + j] * d.y[j];
            }
        }
        for (i, row) in nested.iter().enumerate() {
            b[i] = row.iter().zip(&d.y).map(|(w, x)| w * x).sum();
        }
        for (out, row) in c.iter_mut().zip(d.x.chunks(WIDTH)) {
            let (mut most, mut j) = (0.0f64, 0);
            while j < row.len() {
                most = most.max(row[j]);
                j += 1;
            }
            *out = most;
        }
        for i in 0..rows {
            for k in i * WIDTH..i * WIDTH + d.keys[i] {
                e[i] -= d.x[k];
            }
        }
        [a, b, c, e]
    }

    close fn segments_on_both_sides_of_the_length_for_lanes(d) -> [Vec<f64>; 3] {
        let ends = d.keys.iter().scan(0, |end, key| Some(std::mem::replace(end, *end + 3 * key)));
        let starts = Vec::from_iter(ends.take_while(|&end| end <= d.n));
        let [mut a, mut b, mut c] = [(); 3].map(|()| vec![1.0; starts.len().saturating_sub(1)]);
        for row in 0..a.len() {
            for k in starts[row]..starts[row + 1] {
                a[row] += d.x[k] * d.y[d.keys[k] % d.n];
            }
        }
        for (out, ends) in b.iter_mut().zip(starts.windows(2)) {
            *out = d.x[ends[0]..ends[1]].iter().map(|x| x * x).sum();
        }
        for (row, (&first, &last)) in starts.iter().zip(starts.iter().skip(1)).enumerate() {
            let (segment, mut least) = (&d.x[first..last], 1.0f64);
            for x in segment {
                least = least.min(*x);
            }
            c[row] = least;
        }
        [a, b, c]
    }

    close fn rows_that_are_read_beside_stores(d) -> [Vec<f64>; 4] {
        struct Point { at: Box<[f64]>, other: usize }
        let rows = Vec::from_iter(d.x.chunks_exact(2 * WIDTH).map(<[f64]>::to_vec));
        let queues = Vec::from_iter(rows.iter().cloned().map(std::collections::VecDeque::from));
        let point = |(row, &other): (&Vec<f64>, _)| Point { at: row[..].into(), other };
        let points = Vec::from_iter(rows.iter().zip(&d.keys).map(point));
        let [mut a, mut b, mut c, mut e] = [(); 4].map(|()| vec![1.0; 2 * WIDTH]);
        for i in 0..rows.len() {
            for j in (0..a.len()).rev() {
                a[j] += rows[i][j] * d.y[j] + points[i].at[j];
            }
        }
        for i in 0..rows.len() {
            for j in 0..b.len() {
                b[j] += queues[i][j];
            }
        }
        // A row that does not exist is never read.
        for point in &points {
            for j in 0..if point.other < rows.len() { c.len() } else { 0 } {
                c[j] += rows[point.other][j];
            }
        }
        for (i, point) in points.iter().enumerate() {
            let next = i + 1;
            for j in 0..e.len() {
                if next < rows.len() {
                    e[j] += rows[next][j] - point.at[j];
                }
            }
        }
        [a, b, c, e]
    }

    close fn column_sums_in_each_layout(d) -> [Vec<f64>; 3] {
        let [mut a, mut b, mut c] = [(); 3].map(|()| vec![1.0; WIDTH]);
        for i in 0..d.n / WIDTH {
            for j in 0..a.len() {
                a[j] += d.x[i * WIDTH + j];
            }
        }
        for row in d.x.chunks_exact(WIDTH) {
            for (sum, x) in b.iter_mut().zip(row) {
                *sum += x;
            }
        }
        for row in d.x.chunks_exact(WIDTH) {
            c.iter_mut().zip(row).for_each(|(most, x)| *most = most.max(*x + 1.0));
        }
        [a, b, c]
    }

    close fn one_accumulator_across_a_triangle(d) -> (f64, u32) {
        let (n, mut sum, mut left) = (d.n.min(300), 0.0, u32::MAX);
        for i in 0..n {
            for j in i + 1..n {
                sum += d.x[i] * d.x[j];
                left -= u32::from(d.bytes[j]);
            }
        }
        (sum, left)
    }

    close fn flat_rows(d) -> [Vec<f64>; 4] {
        let (rows, width) = (d.n / 7, 7);
        let [mut a, mut b, mut c, mut e] = [(); 4].map(|()| d.y.clone());
        for i in (1..rows).rev() {
            for j in 1..width - 1 {
                a[i * width + j] = d.x[(i - 1) * width + j] + a[i * width + j - 1];
            }
        }
        for i in 0..rows {
            let row = &mut b[i * width..(i + 1) * width];
            row.reverse();
        }
        for i in 0..d.n / 2 {
            (c[2 * i], c[2 * i + 1]) = (c[2 * i + 1], d.x[i]);
        }
        for i in (0..d.n).step_by(3) {
            if i > 0 {
                e[i - 1] = d.x[i];
            }
        }
        [a, b, c, e]
    }

    exact fn rows_that_overlap_run_in_order(d) -> Vec<i64> {
        let (mut out, stride) = (vec![0; 2 * d.n + 3], 2);
        for i in 0..d.n {
            for j in 0..3 {
                out[i * stride + j] = out[i * stride + j] / 2 + d.ints[i];
            }
        }
        out
    }

    close fn the_nearest_row(d) -> (usize, f64, f64) {
        let (mut at, mut least, mut copy) = (0, f64::MAX, 0.0);
        for (i, row) in d.x.chunks_exact(WIDTH).enumerate() {
            let mut distance = 0.0;
            for j in 0..WIDTH {
                distance += (row[j] - d.y[j]).powi(2);
            }
            if distance < least {
                (at, least, copy) = (i, distance, distance);
            }
        }
        assert!(d.n < WIDTH || copy == least);
        (at, least, copy)
    }
}

#[test]
fn an_inner_sum_has_the_bits_of_a_loop_of_its_own() {
    #[parallel_reduce]
    fn sum(row: &[f32]) -> f32 {
        row.iter().sum()
    }
    #[parallel_reduce]
    fn sums(values: &[f32], width: usize) -> Vec<f32> {
        values.chunks(width).map(|row| row.iter().sum()).collect()
    }
    let values = Data::new(40_000).singles;
    for width in [200, 20_000] {
        assert_eq!(pool(2).install(|| sums(&values, width)), Vec::from_iter(values.chunks(width).map(sum)));
    }
}

spreads! {
    fn flat_rows_spread(w) = 59.0, {
        let mut out = [0.0; 120];
        for i in 0..60 {
            for j in 0..2 {
                out[i * 2 + j] = w.see(i);
            }
        }
        out[119]
    }
}

cases! {
    exact fn a_small_nest_has_the_plain_bits(d) -> f64 {
        let (side, mut sum) = (d.n.min(20), 0.0);
        for i in 0..side {
            for j in i..side {
                sum += d.x[i] * d.y[j];
            }
        }
        sum
    }

    exact fn so_has_one_over_slices(d) -> f64 {
        let (side, mut sum) = (d.n.min(15), 0.0);
        let (x, y, set) = (&d.x[..side], d.y[..side].to_vec(), std::collections::BTreeSet::from([1, 2]));
        for a in x {
            for (k, (b, c)) in y.iter().zip(&d.x).enumerate().skip(1) {
                sum += a * b + c * k as f64;
            }
            for b in &y {
                sum += a / b;
            }
        }
        let mut count = 0;
        for _ in x {
            for member in &set {
                count += member;
            }
        }
        sum + f64::from(count)
    }
}

struct Padded(Vec<i64>);

impl Padded {
    fn iter_mut(&mut self) -> std::slice::IterMut<'_, i64> {
        self.0[1..].iter_mut()
    }
}

impl std::ops::Deref for Padded {
    type Target = [i64];
    fn deref(&self) -> &[i64] {
        &self.0
    }
}

impl std::ops::DerefMut for Padded {
    fn deref_mut(&mut self) -> &mut [i64] {
        &mut self.0
    }
}

cases! {
    exact fn a_type_with_its_own_iter_mut(d) -> Vec<i64> {
        let mut sums = Padded(vec![0; 4]);
        for row in d.ints.chunks(3) {
            for (sum, v) in sums.iter_mut().zip(row) {
                *sum += v;
            }
        }
        sums.0
    }
}

/// Few iterations with many updates each, which only their time shows to be worth copies or too many for logs.
#[test]
fn counts_and_sums_over_pairs() {
    macro_rules! pairs {
        ($name:ident $(#[$attribute:meta])?) => {
            $(#[$attribute])?
            fn $name(x: &[f64]) -> (Vec<u32>, f64, Vec<f64>) {
                let (mut counts, mut widest, mut sums) = (vec![7; 41], 0.0f64, vec![0.5; 41]);
                for i in 0..x.len() {
                    for j in 0..i {
                        counts[((x[i] - x[j]).abs() * 20.0) as usize] += 1;
                        widest = widest.max(x[i] - x[j]);
                    }
                }
                for i in 0..x.len() {
                    for j in 0..i {
                        sums[((x[i] - x[j]).abs() * 20.0) as usize] += x[j];
                    }
                }
                (counts, widest, sums)
            }
        };
    }
    pairs!(plain);
    pairs!(annotated #[parallel_reduce::parallel_reduce]);
    let pool = crate::harness::pool(3);
    for n in [900, 200, 900, 30] {
        let x = crate::harness::Data::new(n).x;
        assert_eq!(pool.install(|| annotated(&x)), plain(&x), "n = {n}");
    }
}

/// One thread may leave a nest with short rows to the plain loop, which must never change a bit.
#[test]
fn rows_around_the_shortest_with_lanes_have_the_same_bits_on_any_pool() {
    macro_rules! nests {
        ($($name:ident $(#[$attribute:meta])?;)*) => {$(
            $(#[$attribute])?
            fn $name(x: &[f64], w: &[f64], backs: &[i32]) -> [Vec<f64>; 4] {
                let (d, last, end) = (w.len(), w.len() - 1, 1i32);
                let [mut open, mut closed, mut chained, mut signed] = [(); 4].map(|()| vec![0.0; backs.len()]);
                for i in 0..backs.len() {
                    let mut sum = 0.0;
                    for j in 0..d {
                        sum += x[i * d + j] * w[j];
                    }
                    open[i] = sum;
                }
                for i in 0..backs.len() {
                    let mut sum = 0.0;
                    for j in 0..=last {
                        sum += x[i * d + j] * w[j];
                    }
                    closed[i] = sum;
                }
                for (out, row) in chained.iter_mut().zip(x.chunks(d)) {
                    *out = row.iter().zip(w).map(|(a, b)| a * b).sum::<f64>() / 1.0;
                }
                for i in 0..backs.len() {
                    let mut sum = 0.0;
                    for j in backs[i]..end {
                        sum += x[i * d + (j + last as i32) as usize] * w[(j + last as i32) as usize];
                    }
                    signed[i] = sum;
                }
                [open, closed, chained, signed]
            }
        )*};
    }
    nests! {
        plain;
        annotated #[parallel_reduce::parallel_reduce];
    }
    let data = crate::harness::Data::new(70 * 3000);
    for d in [3, 63, 64, 70] {
        let (w, backs) = (&data.y[..d], vec![1 - d as i32; 3000]);
        let expected = plain(&data.x, w, &backs);
        let [alone, shared] =
            [1, 3].map(|threads| crate::harness::pool(threads).install(|| annotated(&data.x, w, &backs)));
        assert!(alone == shared, "rows of {d}");
        for (got, expected) in alone.iter().zip(&expected) {
            assert_eq!(got == expected, d < 64, "rows of {d}");
            assert!(got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-12));
        }
    }
}

#[test]
fn a_short_segment_that_leaves_its_slice_panics_where_the_plain_loop_does() {
    #[parallel_reduce::parallel_reduce]
    fn sums(out: &mut [f64], start: &[usize], values: &[f64]) {
        for (row, out) in out.iter_mut().enumerate() {
            for k in start[row]..start[row + 1] {
                *out += values[k];
            }
        }
    }
    let mut out = [0.0; 4];
    let message = crate::harness::panic_message(|| sums(&mut out, &[9, 9, 0, 2, 5], &[1.0, 2.0, 4.0]));
    assert_eq!(message, "index out of bounds: the len is 3 but the index is 3");
    assert_eq!(out, [0.0, 0.0, 3.0, 4.0]);
}

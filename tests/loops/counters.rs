//! `while` loops with a counter.

cases! {
    close fn ascending(d) -> [(f64, usize); 4] {
        let (mut a, mut b, mut c, mut e) = (0.0, 0.0, 0.0, 0.0);
        let (mut i, mut j, mut k, mut l) = (0, 1, 0, 0);
        while i < d.n {
            a += d.x[i];
            i += 1;
        }
        let step = 3;
        while d.x.len() > j {
            b += d.x[j] * d.x[j - 1];
            j = j + step;
        }
        while k + 4 <= d.n {
            c += d.x[k] + d.x[k + 3];
            k += 4;
        }
        while l < d.n {
            l += 1;
            if d.x[l - 1] < 0.0 {
                continue;
            }
            e += d.x[l - 1];
        }
        [(a, i), (b, j), (c, k), (e, l)]
    }

    exact fn descending(d) -> (u32, usize, i64, isize) {
        let (mut hash, mut i, mut sum, mut j) = (0u32, d.n, 0, d.n as isize - 1);
        while i > 0 {
            i -= 1;
            hash = hash.wrapping_mul(31).wrapping_add(u32::from(d.bytes[i]));
        }
        while j >= 0 {
            sum += d.ints[j as usize];
            j -= 1;
        }
        (hash, i, sum, j)
    }

    exact fn a_break_leaves_the_counter_where_it_was(d) -> (Vec<i64>, usize) {
        let (values, mut out, mut i) = (d.x_with(2.0), vec![0; d.n], 0);
        while i < out.len() {
            if values[i] > 1.0 {
                break;
            }
            out[i] = d.ints[i];
            i += 1;
        }
        (out, i)
    }
}

cases! {
    exact fn named_margins_and_further_conditions(d) -> (usize, usize, i64, usize) {
        const WIDTH: usize = 4;
        let (mut i, mut j, mut sum, mut indices) = (0, 0, 0, 0);
        while i + WIDTH <= d.n {
            indices += i;
            i += WIDTH;
        }
        while j < d.n && j != d.n * 3 / 4 {
            sum += d.ints[j];
            j += 1;
        }
        (i, j, sum, indices)
    }
}

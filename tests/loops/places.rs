#[derive(Debug, Default)]
struct Stats {
    sum: f64,
    range: (f64, f64),
    counts: [u32; 2],
}

cases! {
    close fn fields_elements_and_aliases(d) -> (Stats, [f64; 3], Vec<i64>) {
        let (mut stats, mut acc, mut bins) = (Stats::default(), [0.0, 1.0, -2.0], vec![0; 50]);
        for (i, &x) in d.x.iter().enumerate() {
            let s = &mut stats;
            s.sum += x;
            let low = &mut s.range.0;
            *low = low.min(x);
            s.counts[usize::from(x > 0.0)] += 1;
            acc[0] += x;
            acc[1] = 0.5 * acc[1] + x;
            if x > acc[2] {
                acc[2] = x;
            }
            let bin = &mut bins[d.keys[i]];
            *bin += d.ints[i];
        }
        (stats, acc, bins)
    }

    exact fn a_bounding_box(d) -> ([f64; 3], [f64; 3], Vec<f64>) {
        let (mut low, mut high, mut widest) = ([f64::MAX; 3], [f64::MIN; 3], vec![0.0; 11]);
        for point in d.x_with(f64::NAN).chunks_exact(3) {
            for axis in 0..3 {
                low[axis] = low[axis].min(point[axis]);
                if point[axis] > high[axis] {
                    high[axis] = point[axis];
                }
            }
        }
        for row in d.x_with(f64::NAN).chunks_exact(11) {
            for (j, &v) in row.iter().enumerate() {
                if v > widest[j] {
                    widest[j] = v;
                }
            }
        }
        (low, high, widest)
    }

    close fn an_element_under_a_driver_loop(d) -> [f64; 3] {
        let mut y = [1.0; 3];
        for i in 1..3 {
            y[i] = y[i - 1] * y[i - 1] * 1e-3;
            for x in &d.x {
                y[i] += x;
            }
        }
        y
    }

    exact fn a_guarded_element_is_not_reached_early(d) -> Vec<i64> {
        let mut counts = vec![0];
        for &v in &d.ints {
            counts[0] += v;
            if v > 1000 {
                counts[7] += 1;
            }
        }
        counts
    }

    close fn through_match_and_let_else(d) -> (f64, i64) {
        let (mut sum, mut count) = (0.0, 0);
        for i in 0..d.n {
            let Some(next) = d.x.get(i + 1) else { continue };
            assert!(next.is_finite(), "item {i}");
            if let Some(k) = d.keys[i].checked_sub(10) {
                count += k as i64;
            }
            sum = match d.bytes[i] {
                0..100 => sum + next,
                _ => sum - 1.0,
            };
        }
        (sum, count)
    }
}

use itertools::izip;
use std::cmp::Ordering;
use std::time::Duration;

fn halved(x: &f64) -> f64 {
    x / 2.0
}

cases! {
    close fn sums_and_products(d) -> (f64, f64, i64, f64, usize) {
        let dot: f64 = d.x.iter().zip(&d.y).map(|(a, b)| a * b).sum();
        let norm = d.x.iter().map(halved).map(|h| h * h).sum::<f64>().sqrt();
        let odd = d.ints.iter().filter(|v| *v % 2 != 0).sum();
        let growth = (0..d.n).map(|i| 1.0 + d.x[i] * 1e-3).product::<f64>();
        (dot, norm, odd, growth, d.bytes.iter().filter(|&&b| b > 100).count())
    }

    close fn folds(d) -> (f64, (f64, u32), u32, (usize, f64), [i64; 2]) {
        let peak = d.x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mean = d.x.iter().fold((0.0, 0), |(sum, n), x| if *x > 0.0 { (sum + x, n + 1) } else { (sum, n) });
        let hash = d.bytes.iter().fold(7u32, |h, &b| h.wrapping_mul(31).wrapping_add(u32::from(b)));
        let best = d.x.iter().enumerate().fold((0, 2.0), |best, (i, &x)| if x < best.1 { (i, x) } else { best });
        let both = d.ints.iter().fold([0, 0], |acc, v| [acc[0] + v, acc[1].max(*v)]);
        (peak, mean, hash, best, both)
    }

    exact fn a_fold_that_owns_its_accumulator(d) -> (Vec<i64>, [u32; 50]) {
        let kept = d.ints.iter().fold(vec![1], |mut kept, &v| {
            if v > 90 {
                kept.push(v);
            }
            kept
        });
        let bins = d.keys.iter().fold([0; 50], |mut bins, &k| {
            bins[k] += 1;
            bins
        });
        (kept, bins)
    }

    close fn reductions_from_the_first_item(d) -> (Option<f64>, Option<f64>, Option<(usize, f64)>, Option<i64>) {
        let nans: Vec<f64> = (0..d.n).map(|i| if i % 40 == 1 { f64::NAN } else { d.x[i] }).collect();
        let sum = d.x.iter().copied().reduce(|a, b| a + b);
        let top = nans.iter().copied().reduce(|a, b| if b > a { b } else { a });
        let at = nans.iter().copied().enumerate().reduce(|a, b| if b.1 < a.1 { b } else { a });
        (sum, top, at, d.ints.iter().copied().filter(|v| *v < 0).reduce(i64::max))
    }

    exact fn extremes_break_ties_as_std_does(d) -> String {
        let pairs: Vec<(i64, usize)> = d.ints.iter().copied().zip(0..).collect();
        let position = |v: Option<&i64>| v.map(|v| (v as *const i64 as usize - d.ints.as_ptr() as usize) / 8);
        let a = (position(d.ints.iter().min()), position(d.ints.iter().max()), d.bytes.iter().copied().max());
        let b = (pairs.iter().max_by_key(|p| p.0), pairs.iter().min_by_key(|(v, _)| v.abs()));
        let c = (pairs.iter().max_by(|p, q| p.0.cmp(&q.0)), pairs.iter().min_by(|p, q| p.0.cmp(&q.0)));
        let text = d.keys.iter().map(|k| k.to_string()).max();
        format!("{a:?} {b:?} {c:?} {text:?}")
    }

    exact fn a_comparator_that_makes_up_an_answer_for_nan(d) -> [Option<usize>; 3] {
        let values = d.x_with(f64::NAN);
        [
            values.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap_or(Ordering::Equal)).map(|p| p.0),
            values.iter().enumerate().min_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap_or(Ordering::Less)).map(|p| p.0),
            (0..d.n).max_by(|&i, &j| values[i].partial_cmp(&values[j]).unwrap_or(Ordering::Greater)),
        ]
    }

    exact fn searches(d) -> (bool, bool, Option<usize>, Option<(usize, &'static str)>, Option<usize>) {
        let values = d.x_with(2.0);
        let found = values.iter().enumerate().find(|&(_, v)| *v > 1.5).map(|(i, _)| (i, "here"));
        let among_positive = values.iter().filter(|v| **v > 0.0).position(|v| *v > 1.5);
        (values.iter().any(|v| *v > 1.5), values.iter().all(|v| *v < 2.5), values.iter().position(|v| *v > 1.5), found, among_positive)
    }

    exact fn collects(d) -> (Vec<f64>, Vec<String>, Vec<usize>, Vec<(usize, i64)>) {
        let scaled = d.x.iter().map(|x| x * 2.0).collect::<Vec<_>>();
        let names: Vec<String> = d.ints.iter().filter_map(|v| (*v > 95).then(|| v.to_string())).collect();
        let runs: Vec<usize> = d.keys.iter().flat_map(|&k| 0..k % 3).collect();
        let numbered: Vec<_> = d.ints.iter().copied().filter(|v| *v > 50).enumerate().collect();
        (scaled, names, runs, numbered)
    }

    close fn for_each(d) -> (Vec<f64>, f64, i64) {
        let (mut out, mut sum, mut nested) = (d.x.clone(), 0.0, 0);
        out.iter_mut().zip(&d.y).for_each(|(o, y)| {
            if *y < 0.0 {
                return;
            }
            *o *= y;
            sum += *o;
        });
        for row in d.ints.chunks(5) {
            row.iter().for_each(|v| nested += v);
        }
        (out, sum, nested)
    }

    exact fn closures_keep_their_scopes(d) -> (i64, i64) {
        let (x, k) = (3, 5);
        let sum = d.ints.iter().map(|x| x * k).map(|k| k + x).sum::<i64>();
        (sum, d.ints.iter().map(|acc| acc + 1).fold(0, |acc, v| { let acc = acc + v; acc + x }))
    }

    exact fn adapters_in_a_for_loop(d) -> [i64; 6] {
        let mut sums = [0; 6];
        for (i, (v, k)) in d.ints.iter().map(|v| v * 2).zip(&d.keys).enumerate().skip(2).rev() {
            sums[0] += i as i64 * v + *k as i64;
        }
        for (i, v) in d.ints.iter().filter(|v| **v > 0).enumerate() {
            sums[1] += i as i64 * v;
        }
        for (i, v) in d.ints.iter().enumerate().filter(|(i, _)| i % 3 == 0).take(d.n / 5) {
            sums[2] += i as i64 * v;
        }
        'all: for (i, j) in (0..d.n).flat_map(|i| (0..3).map(move |j| (i, j))) {
            if j == 1 {
                continue 'all;
            }
            if i == d.n * 3 / 4 {
                break;
            }
            sums[3] += d.ints[i] * j;
        }
        for (v, k, b) in izip!(&d.ints, &d.keys, d.bytes.iter().skip(1)) {
            sums[4] += v * *k as i64 + i64::from(*b);
        }
        for v in d.ints.iter().enumerate().take_while(|(i, _)| *i < d.n / 2).map(|p| p.1) {
            sums[5] += v;
        }
        sums
    }

    exact fn the_expected_type_reaches_the_sum(d) -> Option<Duration> {
        Some(d.keys.iter().map(|&k| Duration::from_millis(k as u64)).sum())
    }

    exact fn a_result_may_borrow_a_temporary(d) -> i64 {
        let least = *d.ints.repeat(2).iter().min().unwrap_or(&0);
        least + 1
    }
}

spreads! {
    fn a_chain_spreads(w) = 1770.0, {
        (0..60).map(|i| w.see(i)).sum()
    }

    fn an_extreme_by_key_spreads(w) = 59.0, {
        (0..60).max_by_key(|&i| w.see(i) as u64).unwrap() as f64
    }

    fn a_collect_spreads(w) = 7.0, {
        (0..60).map(|i| w.see(i)).collect::<Vec<f64>>()[7]
    }
}

fn gaps(values: &[i64]) -> impl Iterator<Item = i64> {
    values.windows(2).map(|pair| pair[1] - pair[0])
}

cases! {
    exact fn a_chain_may_start_at_any_call(d) -> i64 {
        gaps(&d.ints).map(|gap| gap * gap).sum::<i64>() + gaps(&d.ints).fold(0, i64::max)
    }
}

cases! {
    exact fn a_closure_with_state_sees_the_items_that_are_skipped(d) -> (Vec<i64>, i64) {
        let (mut previous, mut count) = (0, 0);
        let steps: Vec<i64> = d.ints.iter().map(|&v| { let step = v - previous; previous = v; step }).skip(1).collect();
        (steps, d.ints.iter().map(|&v| { count += 1; v * count }).step_by(3).sum())
    }

    exact fn a_move_closure_keeps_its_own_copy(d) -> (i64, i64) {
        let (mut k, mut sum) = (3, 0);
        for y in d.ints.iter().map(move |v| v * k) {
            k += 1;
            sum += y;
        }
        (k, sum)
    }

    exact fn types_come_from_the_use_of_the_result(d) -> (Option<u8>, Option<u32>, usize, Vec<i64>, Vec<i64>) {
        let texts = Vec::from_iter(d.ints.iter().map(|v| (v - 99).to_string()));
        let small: Option<u8> = d.ints.iter().find_map(|&v| (v - 99).try_into().ok());
        let parsed = texts.iter().find_map(|text| text.parse().ok());
        let (above, rest): (Vec<&i64>, Vec<_>) = d.ints.iter().partition(|v| **v > 0);
        let (copies, doubles): (Vec<i64>, Vec<_>) = d.ints.iter().map(|v| (v, v * 2)).unzip();
        (small, parsed, above.len() * 3 + rest.len(), copies, doubles)
    }

    exact fn options_and_tuples_of_numbers_are_replaced(d) -> (usize, i64) {
        use std::mem;
        let (mut previous, mut pair, mut repeats, mut sum) = (None, (0, 0), 0, 0);
        for &v in &d.ints {
            repeats += usize::from(mem::replace(&mut previous, Some(v)) == Some(v));
            let (a, b) = mem::replace(&mut pair, (v, v + 1));
            sum += a * b * v;
        }
        (repeats, sum)
    }

    close fn folds_over_arrays_and_operator_paths(d) -> ([f64; 2], f64) {
        (d.x.iter().fold([0.0, 0.0], |[a, b], x| [a + x, b + x * x]), d.y.iter().copied().fold(0.0, std::ops::Add::add))
    }
}

#[test]
fn a_skipped_item_still_panics() {
    #[parallel_reduce::parallel_reduce]
    fn sum(values: &[Option<u32>]) -> u32 {
        values.iter().map(|v| v.expect("a header")).skip(1).sum()
    }
    assert!(crate::harness::panic_message(|| sum(&[None, Some(1)])).contains("a header"));
}

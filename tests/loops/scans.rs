use crate::harness::Data;
use parallel_reduce::parallel_reduce;

fn costly(x: f64) -> f64 {
    x.exp()
}

/// Terms under which a running sum goes from one end of the range to the other, and back, in every `period`. None is rounded.
fn swings(n: usize, period: usize) -> Vec<f32> {
    let term = |i: usize| [1.0, 1.0, 0.0, 0.0, -1.0, -1.0].get(i % period).map_or(0.0, |sign| sign * HUGE);
    (0..n).map(term).collect()
}

const HUGE: f32 = 1.5 * (1u128 << 127) as f32;

cases! {
    exact fn a_running_sum_is_finite_where_the_terms_of_a_strip_overflow(d) -> (Vec<f32>, f32) {
        let (terms, mut out, mut sum) = (swings(d.n, 101), vec![0.0; d.n], -HUGE);
        for (y, x) in out.iter_mut().zip(&terms) {
            sum += x;
            *y = sum;
        }
        (out, sum)
    }

    exact fn so_it_is_behind_a_call_and_from_a_small_start(d) -> Vec<f32> {
        let (terms, mut out, mut sum) = (swings(d.n, 37), Vec::new(), 0.0);
        for (i, &x) in terms.iter().enumerate() {
            sum -= std::hint::black_box(if i < 300 { 0.0 } else if i == 300 { -HUGE } else if i < 333 { 0.0 } else { x });
            out.push(sum);
        }
        out
    }

    exact fn so_it_is_between_resets(d) -> Vec<f32> {
        let (terms, mut out, mut sum) = (swings(d.n, 101), vec![0.0; d.n], 0.0);
        for i in 0..d.n {
            if i % 1010 == 0 {
                sum = -HUGE;
            }
            sum += terms[i];
            out[i] = sum;
        }
        out
    }

    exact fn an_infinite_running_sum_stays_so(d) -> Vec<f32> {
        let (terms, mut out, mut sum) = (swings(d.n, 101), vec![0.0; d.n], f32::NEG_INFINITY);
        for i in 0..d.n {
            sum += terms[i];
            out[i] = sum;
        }
        out
    }

    close fn a_running_sum_beside_a_maximum_and_bits(d) -> Vec<f64> {
        let (mut out, mut sum, mut peak, mut bits, mut wrapped) = (vec![0.0; d.n], 0.0, -2.0f64, 0u8, 0u8);
        for (i, (y, (&x, &byte))) in out.iter_mut().zip(d.x.iter().zip(&d.bytes)).enumerate() {
            sum += x;
            peak = peak.max(x + i as f64);
            bits ^= byte;
            wrapped = wrapped.wrapping_add(byte);
            *y = sum + peak + f64::from(bits) + f64::from(wrapped);
        }
        out
    }

    exact fn a_running_maximum_may_start_as_nan(d) -> Vec<f64> {
        let (mut out, mut peak) = (vec![0.0; d.n], f64::NAN);
        for i in 0..d.n {
            peak = peak.max(if i < d.n / 50 || i % 7 == 0 { f64::NAN } else { d.x[i] + i as f64 });
            out[i] = peak;
        }
        out
    }

    close fn a_running_sum_is_stored_where_the_data_says(d) -> (Vec<f64>, Vec<f64>, usize) {
        let (mut by_key, mut picked, mut count, mut sum) = (vec![0.0; d.n + 50], vec![0.0; d.n], 0, 0.0);
        for i in 0..d.n {
            sum += d.x[i];
            by_key[d.keys[i] + i / 2] = sum;
            if d.bytes[i] > 99 {
                picked[count] = sum;
                count += 1;
            }
        }
        (by_key, picked, count)
    }

    close fn inclusive_and_exclusive(d) -> (Vec<f64>, Vec<f64>, f64) {
        let (mut before, mut after, mut sum) = (vec![0.0; d.n], vec![0.0; d.n], 0.5);
        for i in 0..d.n {
            before[i] = sum;
            let next = sum + costly(d.x[i]);
            after[i] = next;
            sum = next;
        }
        (before, after, sum)
    }

    exact fn offsets_in_place(d) -> (Vec<usize>, usize) {
        let (mut counts, mut next) = (d.keys.clone(), 0);
        for slot in &mut counts {
            let count = *slot;
            *slot = next;
            next += count;
        }
        (counts, next)
    }

    close fn a_filter_stores_its_output(d) -> (Vec<f64>, f64) {
        let (mut out, mut level) = (vec![0.0; d.n], 0.0);
        for (y, x) in out.iter_mut().zip(&d.x) {
            level += 0.05 * (x - level);
            *y = level;
        }
        (out, level)
    }

    exact fn an_unstable_scan_is_redone(d) -> Vec<f64> {
        let (mut out, mut acc) = (vec![0.0; d.n], 1.0);
        for y in &mut out {
            acc = 1.5 * acc - 0.5;
            *y = acc;
        }
        out
    }

    close fn a_product_beside_a_store_is_redone_before_it(d) -> (Vec<f64>, f64) {
        let (mut values, mut product) = (d.x_with(-1000.0), 1.0);
        for v in &mut values {
            product *= 1.0 + *v / 1000.0;
            *v += 1.0;
        }
        (values, product)
    }

    exact fn one_scan_feeds_another(d) -> (i64, usize, usize, u32) {
        let (mut sum, mut best, mut end, mut previous, mut descents, mut run, mut longest) = (0, 0, 0, 0, 0, 0, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            sum += v;
            if sum > best {
                (best, end) = (sum, i);
            }
            descents += usize::from(v < previous);
            previous = v;
            run = if v > 0 { run + 1 } else { 0 };
            longest = longest.max(run);
        }
        (best, end, descents, longest)
    }

    exact fn running_values_that_are_only_reduced(d) -> [i64; 6] {
        let (mut level, mut highest, mut area, mut run, mut longest, mut runs) = (5, 0, 0, 0, 0, 0);
        for &v in &d.ints {
            level += v;
            highest = highest.max(level);
            area += level;
        }
        for &v in &d.ints {
            run = if v > -90 { run + 1 } else { 0 };
            longest = longest.max(run);
            runs += run;
        }
        [level, highest, area, run, longest, runs]
    }

    close fn calls_in_an_inner_loop_are_taped(d) -> Vec<f64> {
        let (mut out, mut sum) = (vec![0.0; d.n], 0.0);
        for i in 0..d.n {
            for step in 0..d.keys[i] % 3 {
                sum += costly(d.x[i] * step as f64);
            }
            out[i] = sum;
        }
        out
    }
}

#[test]
fn a_running_sum_of_weights_never_decreases() {
    #[parallel_reduce]
    fn accumulate(out: &mut [f32], weights: &[f32]) -> f32 {
        let mut total = 0.0;
        for i in 0..weights.len() {
            total += weights[i].max(0.0);
            out[i] = total;
        }
        total
    }
    let weights = Data::new(300_007).singles;
    let mut out = vec![0.0; weights.len()];
    let total = accumulate(&mut out, &weights);
    assert!(out.is_sorted());
    assert_eq!(out.last(), Some(&total));
}

cases! {
    close fn elements_at_fixed_distances(d) -> [Vec<f64>; 5] {
        let [mut a, mut b, mut c, mut e, mut f] = [(); 5].map(|()| d.y.clone());
        for i in 1..d.n {
            a[i] += a[i - 1];
        }
        for i in 0..d.n.saturating_sub(3) {
            b[i + 3] = 0.5 * b[i] - 0.25 * b[i + 2] + d.x[i];
        }
        for i in (1..d.n).rev() {
            c[i - 1] -= d.x[i] * c[i];
        }
        for i in 0..d.n {
            if i == 0 || d.keys[i] == 0 {
                continue;
            }
            e[i] = e[i - 1].max(d.x[i]);
            e[i] -= 0.01;
        }
        for (i, x) in d.x.iter().enumerate() {
            f[i] = if i > 1 { f[i - 2] + x } else { *x };
        }
        [a, b, c, e, f]
    }

    exact fn running_positions(d) -> (Vec<String>, Vec<u8>, Vec<usize>, usize, usize) {
        let (mut kept, mut runs, mut last) = (vec![String::new(); d.n], vec![0; 3 * d.n], vec![0; 50]);
        let (mut count, mut end) = (0, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            if v > 0 {
                kept[count] = v.to_string();
                count += 1;
            }
            last[d.keys[i]] = i;
        }
        for &byte in &d.bytes {
            for _ in 0..byte % 4 {
                runs[end] = byte;
                end += 1;
            }
        }
        (kept, runs, last, count, end)
    }

    exact fn a_replaced_value_is_the_previous_one(d) -> i64 {
        let (mut previous, mut travel) = (0, 0);
        for &v in &d.ints {
            travel += (v - std::mem::replace(&mut previous, v)).abs();
        }
        travel
    }
}

#[test]
fn sums_in_place_and_in_segments_never_decrease() {
    #[parallel_reduce]
    fn accumulate(whole: &mut [f32], parts: &mut [f32]) {
        for i in 1..whole.len() {
            whole[i] += whole[i - 1];
        }
        let mut sum = 0.0;
        for (i, part) in parts.iter_mut().enumerate() {
            if i % 10_000 == 0 {
                sum = 0.0;
            }
            sum += *part;
            *part = sum;
        }
    }
    let mut whole = Vec::from_iter(Data::new(300_007).singles.iter().map(|x| x.max(0.0)));
    let mut parts = whole.clone();
    accumulate(&mut whole, &mut parts);
    assert!(whole.is_sorted() && whole[300_006] > 70_000.0);
    assert!(parts.chunks(10_000).all(<[f32]>::is_sorted) && parts[19_999] < 3000.0);
}

#[test]
fn a_running_position_past_the_end_panics() {
    #[parallel_reduce]
    fn evens(out: &mut [usize], n: usize) {
        let mut next = 0;
        for i in 0..n {
            if i % 2 == 0 {
                out[next] = i;
                next += 1;
            }
        }
    }
    let message = crate::harness::panic_message(|| evens(&mut vec![0; 90_000], 200_000));
    assert_eq!(message, "index out of bounds: the len is 90000 but the index is 90000");
}

cases! {
    close fn running_sums_keep_costly_terms_between_their_stages(d) -> (f64, Vec<f64>) {
        let (mut first, mut second, mut total, mut out) = (0.5, 0.0, 0.0, Vec::new());
        for &x in &d.x {
            first += x.exp() - 1.0;
            second += (first / 1e3).abs().sqrt();
            total += second;
            out.push(second - first);
        }
        (total, out)
    }

    close fn running_sums_go_on_beside_counts_and_earlier_items(d) -> (u32, Vec<(f64, f64, u32)>) {
        let (mut sum, mut since, mut last, mut rises, mut out) = (0.5, 0.0, 0.0, 0, vec![(0.0, 0.0, 0); d.n]);
        for i in 0..d.n {
            sum += d.x[i] * last;
            since = if d.y[i] > 0.9 { 0.0 } else { since + d.x[i] };
            rises += u32::from(d.x[i] > last);
            last = d.x[i];
            out[i] = (sum, since, rises);
        }
        (rises, out)
    }

    exact fn resets_are_found_however_far_back_they_are(d) -> Vec<Vec<(u32, u64, usize)>> {
        let mut all = Vec::new();
        for limit in [-2.0, 0.0, 0.99, 0.9995, 2.0] {
            let (mut run, mut hash, mut latest, mut out) = (3, 1u64, 0, vec![(0, 0, 0); d.n]);
            for i in 0..d.n {
                if d.x[i] > limit {
                    (run, hash, latest) = (0, d.keys[i] as u64, i);
                }
                run += 1;
                hash = hash.wrapping_mul(31).wrapping_add(d.keys[i] as u64);
                out[i] = (run, hash, latest);
            }
            all.push(out);
        }
        all
    }

    close fn a_value_that_outlives_its_reset_is_not_forgotten(d) -> Vec<f64> {
        let (mut level, mut out) = (0.5, vec![0.0; d.n]);
        for i in 0..d.n {
            let kept = 0.9 * level;
            if d.x[i] > 0.0 {
                level = d.y[i];
            }
            level = 0.09 * level + kept;
            out[i] = level;
        }
        out
    }

    exact fn elements_are_taken_apart_by_patterns(d) -> (Vec<usize>, usize, Option<usize>) {
        let pairs = Vec::from_iter(d.keys.iter().map(|&key| (key, [key % 3, key % 5], Some(key).filter(|key| key % 2 == 0))));
        let (mut sum, mut out, mut count, mut latest) = (0, vec![0; d.n], 0, None);
        for i in 0..d.n {
            let (key, [a, b], _) = pairs[i];
            sum += key + a * b;
            out[i] = sum;
            count += match d.keys[i] {
                0 => 5,
                small @ 1..4 => small,
                _ => 0,
            };
            if let (_, _, Some(ref even)) = pairs[i] {
                latest = Some(even);
            }
        }
        (out, count, latest.copied())
    }
}

cases! {
    close fn a_running_sum_has_running_extremes(d) -> (f64, f64, f64) {
        let (mut sum, mut peak, mut low, mut worst, mut best) = (0.25, 0.25, 0.25f64, 0.0, 0.0f64);
        for &x in &d.x {
            sum += x;
            if sum > peak {
                peak = sum;
            }
            low = low.min(sum);
            if peak - sum > worst {
                worst = peak - sum;
            }
            best = best.max(sum - low);
        }
        (peak, worst, best)
    }
}

#[test]
fn a_running_sum_stops_at_its_exit_on_any_pool() {
    #[parallel_reduce::parallel_reduce]
    fn annotated(x: &[f64], out: &mut [f64]) -> (f64, f64) {
        let (mut sum, mut total) = (0.0, 0.0);
        for i in 0..x.len() {
            if x[i] > 2.0 {
                break;
            }
            sum += x[i];
            total += sum;
            out[i] = sum;
        }
        (sum, total)
    }
    for exit in [65_536, 65_537, 65_536 + 8192, 65_536 + 8192 + 32, 150_001] {
        let x = Vec::from_iter((0..200_000).map(|i| if i == exit { 3.0 } else { 0.1 }));
        let [alone, shared] = [1, 3].map(crate::harness::pool).map(|pool| {
            let mut out = vec![-1.0; x.len()];
            (pool.install(|| annotated(&x, &mut out)), out)
        });
        let ((sum, total), out) = &alone;
        assert!(alone == shared && out[exit - 1] == *sum && out[exit] == -1.0);
        let count = exit as f64;
        assert!(
            (sum / (0.1 * count) - 1.0).abs() < 1e-9 && (total / (0.05 * count * (count + 1.0)) - 1.0).abs() < 1e-9
        );
    }
}

/// A short scan with a call may run as written, on one thread or on several, as timing decides.
#[test]
fn a_short_costly_scan_has_the_plain_bits_however_it_runs() {
    fn plain(returns: &[f64]) -> (f64, f64) {
        let levels = returns.iter().scan(0.0, |level, rate| (*level += (rate * 0.01).ln_1p(), Some(*level)).1);
        let (level, _, worst) = levels
            .fold((0.0, 0.0f64, 0.0f64), |(_, peak, worst), level| (level, peak.max(level), worst.max(peak - level)));
        (level, worst)
    }
    #[parallel_reduce::parallel_reduce]
    fn drawdown(returns: &[f64]) -> (f64, f64) {
        let (mut level, mut peak, mut worst) = (0.0, 0.0f64, 0.0f64);
        for rate in returns {
            level += (rate * 0.01).ln_1p();
            peak = peak.max(level);
            worst = worst.max(peak - level);
        }
        (level, worst)
    }
    for (threads, len) in [(1, 300), (1, 65_535), (3, 300), (3, 5000), (3, 65_535)] {
        let (returns, pool) = (crate::harness::Data::new(len).x, crate::harness::pool(threads));
        (0..20).for_each(|_| assert_eq!(pool.install(|| drawdown(&returns)), plain(&returns)));
    }
}

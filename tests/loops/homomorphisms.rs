//! The 22 single-loop problems of Farzan and Nicolet (PLDI 2017), as plain loops. Each must be taken.

cases! {
    exact fn sum_min_max_length_average_and_hamming_distance(d) -> (i64, i64, i64, usize, Option<i64>, usize) {
        let (mut sum, mut min, mut max, mut length, mut distance) = (0, i64::MAX, i64::MIN, 0, 0);
        for (&v, &byte) in d.ints.iter().zip(&d.bytes) {
            sum += v;
            min = min.min(v);
            max = max.max(v);
            length += 1;
            if v != i64::from(byte) {
                distance += 1;
            }
        }
        (sum, min, max, length, sum.checked_div(length as i64), distance)
    }

    exact fn second_minimum(d) -> (f64, f64) {
        let (mut least, mut second) = (f64::INFINITY, f64::INFINITY);
        for &x in &d.x {
            if x < least {
                second = least;
                least = x;
            } else if x < second {
                second = x;
            }
        }
        for &y in &d.y {
            second = second.min(least.max(y));
            least = least.min(y);
        }
        (least, second)
    }

    exact fn maximum_prefix_tail_and_segment_sums(d) -> [i64; 3] {
        let (mut sum, mut prefix, mut tail, mut segment) = (0, 0, 0, 0);
        for &v in &d.ints {
            sum += v;
            prefix = prefix.max(sum);
            tail = (tail + v).max(0);
            segment = segment.max(tail);
        }
        [prefix, tail, segment]
    }

    exact fn maximum_prefix_and_tail_sums_with_their_positions(d) -> (i64, usize, i64, usize) {
        let (mut sum, mut prefix, mut end, mut tail, mut start) = (0, 0, 0, 0, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            sum += v;
            if sum > prefix {
                prefix = sum;
                end = i + 1;
            }
            tail += v;
            if tail <= 0 {
                tail = 0;
                start = i + 1;
            }
        }
        (prefix, end, tail, start)
    }

    close fn polynomial_value(d) -> f64 {
        let (mut value, mut power) = (0.0, 1.0);
        for c in &d.x {
            value += c * power;
            power *= 0.9999;
        }
        value
    }

    exact fn atoi(d) -> u64 {
        let mut number = 0;
        for digit in format!("{}{}", "0".repeat(d.n), d.n).bytes() {
            number = number * 10 + u64::from(digit - b'0');
        }
        number
    }

    exact fn is_sorted(d) -> (bool, bool) {
        let (mut sorted, mut ascends, mut previous, mut last) = (true, true, i64::MIN, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            sorted = sorted && previous <= v;
            previous = v;
            ascends &= last <= i / 3;
            last = i / 3;
        }
        (sorted, ascends)
    }

    exact fn runs_of_ones_and_the_longest(d) -> (u32, u32) {
        let (mut runs, mut inside, mut run, mut longest) = (0, false, 0, 0);
        for &v in &d.ints {
            if v > 0 && !inside {
                runs += 1;
            }
            inside = v > 0;
            run = if v > 0 { run + 1 } else { 0 };
            longest = longest.max(run);
        }
        (runs, longest)
    }

    exact fn drop_while(d) -> (usize, Option<usize>, i64) {
        let (values, mut dropping, mut dropped, mut first, mut at) = (d.x_with(2.0), true, 0, None, -1);
        for &x in &values {
            dropping = dropping && x < 1.0;
            if dropping {
                dropped += 1;
            }
        }
        for (i, &x) in values.iter().enumerate() {
            if first.is_none() && x > 1.0 {
                first = Some(i);
            }
        }
        for (i, &x) in values.iter().enumerate() {
            if at == -1 && x > 1.0 {
                at = i as i64;
            }
        }
        (dropped, first, at)
    }

    exact fn balanced_brackets(d) -> (bool, i32) {
        let (mut depth, mut balanced) = (0, true);
        for i in 0..d.n {
            depth += if i < d.n / 2 { 1 } else { -1 };
            if depth < 0 {
                balanced = false;
            }
        }
        (balanced, depth)
    }

    exact fn zeros_then_ones_and_a_zero_after_a_one(d) -> [bool; 4] {
        let (mut only_zeros, mut matches, mut seen, mut follows) = (true, true, false, false);
        for i in 0..d.n {
            let bit = i > d.n / 2 && i != 60_000;
            only_zeros = only_zeros && !bit;
            matches = matches && (bit || only_zeros);
            if seen && !bit {
                follows = true;
            }
            seen = seen || bit;
        }
        [only_zeros, matches, seen, follows]
    }

    exact fn line_of_sight(d) -> (bool, u32) {
        let (mut highest, mut visible, mut count) = (f64::NEG_INFINITY, true, 0);
        for (i, x) in d.x.iter().enumerate() {
            let height = x + i as f64 / 100.0;
            visible = highest <= height;
            highest = highest.max(height);
            count += u32::from(visible);
        }
        (visible, count)
    }
}

use parallel_reduce::parallel_reduce;
use std::cmp::min;

cases! {
    close fn sums_in_every_spelling(d) -> [f64; 5] {
        let (mut a, mut b, mut c, mut e, mut f) = (100.0, 1.0, 2.0, 3.0, 4.0);
        for (x, &y) in d.x.iter().zip(&d.y) {
            a += x;
            b = x + b - y;
            let next = (c) - x * y;
            c = next;
            e = if y > 0.0 { e + y } else { e };
            f = x.mul_add(y, f);
        }
        [a, b, c, e, f]
    }

    exact fn extremes_that_start_as_nan(d) -> [f64; 6] {
        let (mut late, mut never, mut lowest, mut drawn) = (f64::NAN, f64::NAN, f64::NAN, f64::NAN);
        let (mut floor, values) = (f64::NEG_INFINITY, d.x_with(f64::NAN));
        for i in 0..d.n {
            late = late.min(if i < d.n / 2 { f64::NAN } else { values[i] });
        }
        for v in &values {
            never = never.max(v * f64::NAN);
        }
        for v in &values {
            lowest = lowest.max(v + f64::NEG_INFINITY);
        }
        for &v in values.iter().chain(&d.y) {
            drawn = drawn.max(v);
        }
        for v in &values {
            floor = floor.max(v * f64::NAN);
        }
        let mut by_row = f64::INFINITY;
        for row in values.chunks(300) {
            by_row = by_row.min(row.iter().fold(f64::NAN, |most, &v| most.max(v)));
        }
        [late, never, lowest, drawn, floor, by_row]
    }

    rough fn guarded_moments(d) -> (f32, f32, u32) {
        let (mut sum, mut squares, mut count) = (0.0, 0.0, 0);
        for &v in &d.singles {
            if v < -0.5 {
                continue;
            }
            sum += v;
            squares += v * v;
            count += 1;
        }
        (sum, squares, count)
    }

    exact fn integer_operators(d) -> (i64, i64, i64, i64, i64, u64, u8, i64) {
        let (mut low, mut high, mut all, mut any, mut parity) = (50, -500, -1, 1 << 40, 7);
        let (mut product, mut checksum, mut sign) = (3u64, 0u8, 1);
        for &v in &d.ints {
            low = min(v, low);
            high = i64::max(high, v);
            all &= v | 5;
            any = any | (v & 12);
            parity ^= v;
            product = product.wrapping_mul(v as u64 | 1);
            checksum = checksum.wrapping_sub(v as u8).wrapping_add(3);
            sign *= if v < 0 { -1 } else { 1 };
        }
        (low, high, all, any, parity, product, checksum, sign)
    }

    exact fn flags(d) -> [bool; 5] {
        let (mut all, mut any, mut found, mut clean, mut odd) = (true, false, false, true, false);
        for &v in &d.ints {
            all = all && v < 100;
            any = v == -100 || any;
            if v == 7 {
                found = true;
            }
            clean &= v != 1000;
            if v > 0 {
                odd = !odd;
            }
        }
        [all, any, found, clean, odd]
    }

    exact fn the_right_side_of_and_is_spared(d) -> (bool, i64) {
        let divisors: Vec<i64> = (0..d.n).map(|i| if i < d.n / 2 { 1 } else if i == d.n / 2 { 1000 } else { 0 }).collect();
        let (mut ok, mut sum) = (true, 0);
        for i in 0..d.n {
            ok = ok && 100 / divisors[i] > 0;
            sum += d.ints[i];
        }
        (ok, sum)
    }

    exact fn the_first_match_sets_a_flag(d) -> (bool, usize, usize) {
        let (mut found, mut at, mut before) = (false, 0, 0);
        for (i, &v) in d.x.iter().enumerate() {
            if !found && v > 0.9999 {
                found = true;
                at = i;
            }
            before += usize::from(!found);
        }
        (found, at, before)
    }

    exact fn zero_keeps_its_sign(d) -> (f64, f64, f64) {
        let (mut negative, mut positive, mut subtracted) = (-0.0, 0.0, -0.0);
        for _ in 0..d.n {
            negative += -0.0;
            positive += -0.0;
            subtracted -= 0.0;
        }
        (negative, positive, subtracted)
    }

    exact fn partial_sums_do_not_overflow(d) -> (i32, usize) {
        let (mut sum, mut left) = (0, d.n);
        for i in 0..d.n {
            sum += if i % 2 == 0 { i32::MAX } else { -i32::MAX };
            left -= 1;
        }
        (sum, left)
    }

    close fn products(d) -> (f64, f64) {
        let (mut grown, mut shrunk) = (2.0, 3.0);
        for x in &d.x {
            grown *= 1.0 + x * 1e-3;
            shrunk /= 1.0 + x * 1e-3;
        }
        (grown, shrunk)
    }

    exact fn products_at_the_ends_of_the_range(d) -> [f64; 3] {
        let (mut seesaw, mut vanishing, mut exploding) = (1.0, 1.0, 1.0);
        for i in 0..d.n {
            seesaw *= 2f64.powi(if i % 2 == 0 { 600 } else { -600 });
        }
        for _ in 0..d.n {
            vanishing *= -0.25;
        }
        for _ in 0..d.n {
            exploding *= 4.0;
        }
        [seesaw, vanishing, exploding]
    }

    close fn under_match_and_in_inner_loops(d) -> (f64, i64) {
        let (mut sum, mut count) = (0.0, 0);
        'items: for (i, &key) in d.keys.iter().enumerate() {
            let Some(steps) = key.checked_sub(45) else { continue };
            for step in 0..steps {
                match step {
                    0 => sum += d.x[i],
                    s if s == 2 && d.y[i] > 0.0 => continue 'items,
                    _ => count -= 1,
                }
            }
            count += 10;
        }
        (sum, count)
    }

    close fn fields_references_and_temporaries(d) -> ((f64, usize), f64, f64) {
        let (mut pair, mut boxed, mut difference) = ((0.5, 0), Box::new(1.0f64), 9.0);
        let mut square;
        let peak = &mut *boxed;
        for i in 0..d.n {
            difference = d.x[i] - d.y[i];
            square = difference * difference;
            pair.0 += square;
            pair.1 += 1;
            *peak = peak.max(square);
        }
        (pair, *boxed, difference)
    }

    exact fn guarded_code_runs_only_under_its_guard(d) -> i64 {
        let (half, none, weighted) = (&d.ints[..d.n / 2], &d.ints[..0], d.n == usize::MAX);
        let mut sum = 0;
        for i in 0..d.n {
            if i < half.len() && half[i] != 0 {
                sum += 1000 / half[i];
            }
            sum += if weighted { none[i] } else { 1 };
        }
        sum
    }
}

#[test]
fn an_f32_sum_of_ones_does_not_stall() {
    #[parallel_reduce]
    fn ones(n: u32) -> f32 {
        let mut sum = 0.0;
        for _ in 0..n {
            sum += 1.0;
        }
        sum
    }
    assert_eq!((0..1 << 25).fold(0.0f32, |sum, _| sum + 1.0), 16_777_216.0);
    assert_eq!(ones(1 << 25), 33_554_432.0);
}

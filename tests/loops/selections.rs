cases! {
    exact fn ties_go_to_the_first_or_the_last(d) -> [usize; 5] {
        let (mut first, mut last, mut never, mut low, mut skipped) = (0, 0, 77, 0, 0);
        let (mut a, mut b, mut c, mut e, mut f) = (0, 0, 255, 255, 0);
        for (i, &v) in d.bytes.iter().enumerate() {
            if v > a {
                (a, first) = (v, i);
            }
            if b <= v {
                last = i;
                b = v;
            }
            if v > c {
                (c, never) = (v, i);
            }
            let better = v <= e;
            if better && v % 2 == 1 {
                (e, low) = (v, i);
            }
            if v <= f {
                continue;
            }
            (f, skipped) = (v, i);
        }
        [first, last, never, low, skipped]
    }

    exact fn nan_three_ways(d) -> [f64; 4] {
        let values = d.x_with(f64::NAN);
        let (mut ignored, mut compared, mut replaced, mut stuck) = (-2.0f64, -2.0, -2.0, f64::NAN);
        for &x in &values {
            ignored = ignored.max(x);
            if x > compared {
                compared = x;
            }
            if x > stuck {
                stuck = x;
            }
        }
        for &x in &values {
            replaced = if replaced > x { replaced } else { x };
        }
        [ignored, compared, replaced, stuck]
    }

    exact fn equal_zeros_keep_their_sign(d) -> (f64, f64) {
        let (mut first, mut last) = (-1.0, -1.0);
        for x in &d.x {
            let zero = if *x > 0.5 { x * 0.0 } else if *x > 0.0 { -0.0 } else { -0.5 };
            if zero > first {
                first = zero;
            }
            if zero >= last {
                last = zero;
            }
        }
        (first, last)
    }

    exact fn only_minus_infinity(d) -> (usize, usize) {
        let (mut strict, mut loose, mut a, mut b) = (7, 7, f64::NEG_INFINITY, f64::NEG_INFINITY);
        for i in 0..d.n {
            let v = f64::NEG_INFINITY;
            if v > a {
                (a, strict) = (v, i);
            }
            if v >= b {
                (b, loose) = (v, i);
            }
        }
        (strict, loose)
    }

    exact fn payloads_that_borrow_or_own(d) -> (Option<(usize, f64)>, String) {
        let (mut least, mut found, mut name) = (f64::MAX, None, String::from("none"));
        for (i, x) in d.x.iter().enumerate() {
            if x.sin().abs() < least {
                least = x.sin().abs();
                found = Some((i, x));
                name = i.to_string();
            }
        }
        (found.map(|(i, x)| (i, *x)), name)
    }

    exact fn across_a_nest(d) -> (usize, usize, i64) {
        let (mut row, mut column, mut best) = (0, 0, i64::MIN);
        for i in 0..d.n / 7 {
            for j in 0..7 {
                if d.ints[7 * i + j] > best {
                    best = d.ints[7 * i + j];
                    row = i;
                    column = j;
                }
            }
        }
        (row, column, best)
    }

    exact fn records_are_counted(d) -> (f64, f64, u32, usize) {
        let (mut low, mut high, mut records, mut key) = (0.0, 0.0, 0, 0);
        for (i, &v) in d.x.iter().enumerate() {
            if v < low {
                low = v;
                records += 1;
            } else if v > high {
                high = v;
                key = d.keys[d.keys[i] % d.n];
            }
        }
        (low, high, records, key)
    }

    exact fn the_winner_is_overwritten_in_place(d) -> (usize, f64, Vec<f64>) {
        let (mut values, mut at, mut best) = (d.x.clone(), 0, -2.0);
        for (i, v) in values.iter_mut().enumerate() {
            if *v > best {
                (at, best) = (i, *v);
            }
            *v = -3.0;
        }
        (at, best, values)
    }
}

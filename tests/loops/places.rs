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

cases! {
    exact fn patterns_write_elements_through_ref_mut(d) -> (u32, Vec<Option<usize>>, Vec<(usize, u8)>) {
        let mut options = Vec::from_iter(d.keys.iter().map(|&key| Some(key).filter(|key| key % 3 > 0)));
        let (mut missing, mut pairs) = (0, Vec::from_iter(d.keys.iter().map(|&key| (key, 1))));
        #[allow(clippy::needless_range_loop)]
        for i in 0..options.len() {
            match options[i] {
                Some(ref mut key) => *key += i,
                None => missing += 1,
            }
        }
        for option in &mut options {
            if let Some(ref mut key) = *option {
                *key *= 3;
            }
        }
        #[allow(clippy::needless_range_loop)]
        for i in 0..pairs.len() {
            let (ref mut key, step) = pairs[i];
            *key += usize::from(step);
        }
        (missing, options, pairs)
    }

    #[expect(deprecated)]
    exact fn a_variable_that_is_written_through_ref_mut_is_not_handed_on(d) -> (u64, Vec<u64>, usize) {
        let (mut total, mut run, mut pair, mut out) = (0, None, (0, 0), vec![0; d.n]);
        for i in 0..d.n {
            if i % 1000 == 0 {
                run = Some(0);
            }
            if let Some(ref mut len) = run {
                *len += 1;
                total += *len;
            }
        }
        for (i, out) in out.iter_mut().enumerate() {
            if i % 5000 == 0 {
                pair = (0, 7);
            }
            let (ref mut count, step) = pair;
            *count += step;
            *out = pair.0;
        }
        (total, out, d.keys.iter().sum())
    }

    exact fn any_type_is_filled_forwards_in_place(d) -> (Vec<Option<usize>>, Vec<char>) {
        let mut options = Vec::from_iter(d.keys.iter().map(|&key| Some(key).filter(|&key| key == 7)));
        let mut letters = Vec::from_iter(d.keys.iter().map(|&key| ['a', ' ', 'b', ' ', ' '][key % 5]));
        for i in 1..options.len() {
            if options[i].is_none() {
                options[i] = options[i - 1];
            }
        }
        for i in 1..letters.len() {
            letters[i] = if letters[i] == ' ' { letters[i - 1] } else { letters[i] };
        }
        (options, letters)
    }

    #[expect(deprecated)]
    exact fn borrows_that_methods_give_are_collected_as_written(d) -> (usize, usize, usize) {
        let mut options = Vec::from_iter(d.keys.iter().map(|&key| Some(key).filter(|key| key % 3 > 0)));
        let all: Vec<Option<&mut usize>> = options.iter_mut().map(|it| it.as_mut()).collect();
        let (first, mut some) = (all.len(), Vec::new());
        for option in &mut options {
            if let Some(key) = option.as_mut() {
                some.push(key);
            }
        }
        (first, some.len(), d.keys.iter().sum())
    }
}

#[derive(Clone, Copy)]
struct Counter {
    last: usize,
}

impl Counter {
    fn next_id(&mut self) -> usize {
        self.last += 1;
        self.last
    }

    fn distance(&self, other: usize) -> usize {
        self.last.abs_diff(other)
    }
}

cases! {
    #[expect(deprecated)]
    exact fn a_method_changes_a_variable_that_is_also_assigned(d) -> (Vec<usize>, usize, usize) {
        let (mut ids, mut counter, mut pair, mut total) = (vec![0; d.n], Counter { last: 0 }, (Counter { last: 0 }, 0), 0);
        for (id, &key) in ids.iter_mut().zip(&d.keys) {
            if key == 7 {
                counter = Counter { last: 0 };
            }
            *id = counter.next_id();
        }
        for &key in &d.keys {
            if key == 7 {
                pair = (Counter { last: 0 }, 1);
            }
            total += pair.0.next_id() + pair.1;
        }
        (ids, counter.last, total)
    }

    exact fn a_method_only_reads_the_previous_value(d) -> usize {
        let (mut previous, mut total) = (Counter { last: 0 }, 0);
        for &key in &d.keys {
            total += previous.distance(key);
            previous = Counter { last: key };
        }
        total
    }
}

cases! {
    #[expect(deprecated)]
    exact fn a_pattern_on_a_mutable_reference_writes_through_it(d) -> (Option<usize>, (usize, Vec<usize>), usize) {
        let (mut option, mut pair, mut total) = (Some(0), (0, Vec::new()), 0);
        let (run, both) = (&mut option, &mut pair);
        for &key in &d.keys {
            if let Some(count) = run {
                *count += key;
            }
            total += key;
        }
        for &key in &d.keys {
            let (step, list) = both;
            list.push(*step + key);
            total += key;
        }
        (option, pair, total + d.keys.iter().sum::<usize>())
    }
}

//! Selections whose key is an `Option`, is derived from the payload, or is not a primitive.

use std::cmp::Ordering;
use std::time::Duration;

/// A NaN starts every short block.
fn with_nans(values: &[f64]) -> Vec<f64> {
    values.iter().enumerate().map(|(i, &v)| if i > 0 && i % 40 < 2 { f64::NAN } else { v }).collect()
}

#[derive(Clone, Debug)]
struct Entry {
    #[expect(dead_code, reason = "results are compared by their `Debug` form")]
    name: String,
    score: i64,
}

cases! {
    exact fn an_optional_key(d) -> String {
        let values = with_nans(&d.x);
        let (mut a, mut b, mut c, mut e): (Option<f64>, Option<(usize, f64)>, Option<f64>, Option<i64>) = Default::default();
        let (mut f, mut g): (Option<usize>, Option<f64>) = (None, None);
        for &v in &values {
            if a.is_none() || v > a.unwrap() {
                a = Some(v);
            }
        }
        for (i, &v) in values.iter().enumerate() {
            if v > 0.0 && b.is_none_or(|(_, least)| v < least) {
                b = Some((i, v));
            }
        }
        for &v in &values {
            match c {
                Some(best) if best >= v => {}
                _ => c = Some(v),
            }
        }
        for &v in &d.ints {
            e = Some(e.map_or(v, |least| least.min(v)));
        }
        for i in 0..d.n {
            if let Some(at) = f {
                if values[i] >= values[at] {
                    f = Some(i);
                }
            } else {
                f = Some(i);
            }
        }
        for &v in &values {
            g = match g {
                None => Some(v),
                Some(best) => Some(if v < best { v } else { best }),
            };
        }
        format!("{a:?} {b:?} {c:?} {e:?} {f:?} {g:?}")
    }

    exact fn a_derived_key(d) -> (usize, String, f64, Entry, Vec<usize>) {
        let (values, words) = (with_nans(&d.x), Vec::from_iter(d.ints.iter().map(i64::to_string)));
        let (mut at, mut longest, mut farthest, mut lengths) = (0, "", 0.0f64, vec![]);
        let mut best = Entry { name: String::new(), score: 0 };
        for i in 0..d.n {
            if values[i] > values[at] {
                at = i;
            }
            if values[i].abs() >= farthest.abs() {
                farthest = values[i];
            }
        }
        for word in &words {
            lengths.push(word.len());
            if word.len() >= longest.len() {
                longest = word;
            }
        }
        for (i, &score) in d.ints.iter().enumerate() {
            let entry = Entry { name: format!("#{i}"), score };
            if entry.score > best.score {
                best = entry;
            }
        }
        (at, longest.to_owned(), farthest, best, lengths)
    }

    exact fn other_comparisons(d) -> (usize, f64, usize, String) {
        let (values, mut at, mut most, mut least, mut place, mut last) = (with_nans(&d.x), 0, 0.0f64, 2.0, 0, String::new());
        for (i, v) in values.iter().enumerate() {
            if v.total_cmp(&most).is_gt() {
                (most, at) = (*v, i);
            }
            if v.partial_cmp(&least) == Some(Ordering::Less) {
                (least, place) = (*v, i);
            }
        }
        for v in &d.ints {
            let name = v.to_string();
            if name.as_str() > last.as_str() {
                last = name.clone();
            }
        }
        (at, least, place, last)
    }

    exact fn a_key_that_is_not_primitive(d) -> (i64, (f64, f64), usize, Duration) {
        let (mut most, mut pair, mut at, mut longest) = (&0, (-1.0, 0.0), 0, Duration::ZERO);
        let seconds = with_nans(&d.y);
        for v in &d.ints {
            if v > most {
                most = v;
            }
        }
        for i in 0..d.n {
            let candidate = (d.keys[i] as f64, seconds[i]);
            if candidate > pair {
                (pair, at) = (candidate, i);
            }
        }
        for &k in &d.keys {
            longest = longest.max(Duration::from_secs(k as u64));
        }
        (*most, pair, at, longest)
    }

    exact fn the_first_item_always_wins(d) -> (f64, usize, f64) {
        let (values, mut least, mut at, mut most, mut first) = (with_nans(&d.x), 0.0, 0, 0.0, true);
        for (i, &v) in values.iter().enumerate() {
            if i == 0 || v < least {
                (least, at) = (v, i);
            }
        }
        for &v in &values {
            if first || v > most {
                (most, first) = (v, false);
            }
        }
        (least, at, most)
    }
}

spreads! {
    fn a_derived_key_spreads(w) = 59.0, {
        let mut best = (0, 0.0f64);
        for i in 0..60 {
            let seen = (i, w.see(i));
            if seen.1.abs() > best.1.abs() {
                best = seen;
            }
        }
        best.1
    }
}

cases! {
    exact fn options_in_more_spellings(d) -> (Option<i64>, Option<i64>, Option<i64>) {
        let (mut a, mut best, mut c): (Option<i64>, Option<i64>, Option<i64>) = (None, None, None);
        for &v in &d.ints {
            match a {
                Some(high) if high >= v => {}
                Some(_) | None => a = Some(v),
            }
            if best.is_none_or(|best| v < best) {
                best = Some(v);
            }
            debug_assert!(best.is_some());
            if !matches!(c, Some(high) if high >= v) {
                c = Some(v);
            }
        }
        (a, best, c)
    }

    close fn a_second_key_may_be_nan_in_a_loop_that_sums_and_stores(d) -> [(usize, f64, Option<i64>); 4] {
        let with_rarity = |rarity: usize| {
            let seconds = with_rare_nans(&d.x, rarity);
            let (mut high, mut second, mut at, mut sum, mut out) = (i64::MIN, 0.0, 0, 0.0, vec![0; d.n]);
            for i in 0..d.n {
                let score = d.ints[i] / 40;
                out[i] = score;
                sum += d.y[i];
                if score > high || (score == high && seconds[i] < second) {
                    (high, second, at) = (score, seconds[i], i);
                }
            }
            (at, sum, out.get(9).copied())
        };
        [2, 3, 7, 1000].map(with_rarity)
    }
    exact fn a_tie_is_broken_the_other_way(d) -> [(i64, usize, usize); 2] {
        let (mut high, mut second, mut at) = (i64::MIN, 0, 0);
        for i in 0..d.n {
            if d.ints[i] > high || (d.ints[i] == high && d.keys[i] < second) {
                (high, second, at) = (d.ints[i], d.keys[i], i);
            }
        }
        let first = (high, second, at);
        for (i, (&v, &key)) in d.ints.iter().zip(&d.keys).enumerate() {
            if v < high || high == v && second <= key {
                (high, second, at) = (v, key, i);
            }
        }
        [first, (high, second, at)]
    }
    exact fn a_second_key_may_be_missing_where_nothing_ties(d) -> (usize, f64) {
        let (mut high, mut second, few) = (0, 0.0, &d.x[..d.n.min(300)]);
        for i in 0..d.n {
            let score = if i < 300 { 1 + d.keys[i] % 3 } else { 0 };
            if score > high || (score == high && few[i] > second) {
                (high, second) = (score, few[i]);
            }
        }
        (high, second)
    }
    exact fn a_tie_is_broken_by_a_second_key(d) -> (i64, usize, usize) {
        let (mut low, mut second, mut at) = (i64::MAX, 0, 0);
        for (i, (&v, &key)) in d.ints.iter().zip(&d.keys).enumerate() {
            if v < low || (v == low && key < second) {
                (low, second, at) = (v, key, i);
            }
        }
        (low, second, at)
    }
}

fn with_rare_nans(x: &[f64], rarity: usize) -> Vec<f64> {
    x.iter()
        .enumerate()
        .map(|(i, &x)| if crate::harness::hash(i) as usize % rarity == 1 { f64::NAN } else { x })
        .collect()
}

//! Loops that say what another test says, in other words.

use crate::harness::{Data, KEYS, pool};
use parallel_reduce::parallel_reduce;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MASK: u64 = (1 << 20) - 1;
const NO_MASK: u64 = 0xF0F0;
const LAG: usize = 3;

#[derive(Debug, Clone, Copy)]
struct Totals {
    sum: i64,
    count: u64,
    most: i64,
}

fn twice(v: i64) -> i64 {
    2 * v
}

cases! {
    exact fn temporaries_for_values_and_tests(d) -> (Vec<i64>, i64, usize, Option<(usize, i64)>) {
        let (mut bins, mut low, mut at, mut best) = (vec![0; KEYS], i64::MAX, 0, None::<(usize, i64)>);
        for i in 0..d.n {
            let old = bins[d.keys[i]];
            let new = old + d.ints[i];
            bins[d.keys[i]] = new;
        }
        for i in 0..d.n {
            let is_better = d.ints[i] < low;
            if !is_better {
                continue;
            }
            (low, at) = (d.ints[i], i);
        }
        for (i, &v) in d.ints.iter().enumerate() {
            if best.is_none_or(|(_, most)| v > most) {
                let found = Some((i, v));
                best = found;
            }
        }
        (bins, low, at, best)
    }

    exact fn a_temporary_keeps_its_place(d) -> ([i64; 4], Vec<(String, usize)>) {
        let (mut sums, mut named, mut offset) = ([0; 4], Vec::new(), 0);
        for &v in &d.ints {
            let t = sums[0] + twice(v);
            let twice = |v: i64| v + 1;
            sums[0] = t + twice(v);
        }
        for &v in &d.ints {
            let t = sums[1] + twice(v);
            {
                fn twice(v: i64) -> i64 { v + 1 }
                sums[1] = t + twice(v);
            }
        }
        for &v in &d.ints {
            let cell = std::cell::Cell::new(v);
            let alias = &cell;
            let t = sums[2] + cell.get();
            alias.set(0);
            sums[2] = t;
        }
        for &v in &d.ints {
            let cell = std::cell::RefCell::new(v);
            let t = sums[3] + *cell.borrow();
            sums[3] = t + cell.replace(1);
        }
        for &v in &d.ints {
            let name = v.to_string();
            let end = offset + name.len();
            named.push((name, offset));
            offset = end;
        }
        (sums, named)
    }

    exact fn variables_that_every_branch_sets(d) -> (i64, i64) {
        let (mut total, mut last) = (0, 0);
        for &v in &d.ints {
            let term;
            if v > 0 { term = v } else { term = -2 * v }
            match v % 3 {
                0 => last = term,
                _ => last = term + 1,
            }
            total += last;
        }
        (total, last)
    }

    exact fn values_that_are_swapped_out(d) -> (Vec<i64>, Vec<i64>, [i64; 3]) {
        let (mut offsets, mut drained, mut total, mut previous, mut jumps, mut taken) = (d.ints.clone(), d.ints.clone(), 0, 0, 0, 0);
        for count in &mut offsets {
            total += std::mem::replace(count, total);
        }
        for &v in &d.ints {
            jumps += (v - std::mem::replace(&mut previous, v)).abs();
        }
        for v in &mut drained {
            taken += std::mem::take(v);
        }
        (offsets, drained, [total, jumps, taken])
    }

    exact fn struct_updates(d) -> (Totals, Totals) {
        let start = Totals { sum: 1, count: 2, most: -500 };
        let mut totals = start;
        for &v in &d.ints {
            totals = Totals { sum: totals.sum + v, most: totals.most.max(v), ..totals };
        }
        (totals, d.ints.iter().fold(start, |all, _| Totals { count: all.count + 1, ..all }))
    }

    exact fn a_struct_update_of_an_element(d) -> Vec<Totals> {
        let mut bins = vec![Totals { sum: 1, count: 2, most: -500 }; KEYS];
        for (&k, &v) in d.keys.iter().zip(&d.ints) {
            bins[k] = Totals { sum: bins[k].sum + v, count: bins[k].count + 1, ..bins[k] };
        }
        bins
    }

    exact fn while_with_other_tests(d) -> ([i64; 3], [usize; 4]) {
        let (mut up, mut down, mut sums) = (0, d.n, [0; 3]);
        while up != d.n {
            sums[0] += d.ints[up];
            let next = up + 1;
            up = next;
        }
        while down != 0 {
            down -= 1;
            sums[1] += d.ints[down] * down as i64;
        }
        let (mut i, mut j) = (0, d.n.saturating_sub(1));
        while i < j {
            sums[2] += d.ints[i] * d.ints[j];
            i += 1;
            j -= 1;
        }
        (sums, [up, down, i, j])
    }

    exact fn a_second_counter(d) -> (Vec<i64>, usize) {
        let (mut out, mut k) = (vec![0; d.n + 2], d.n + 1);
        for &v in &d.ints {
            out[k] = 2 * v;
            k -= 1;
        }
        (out, k)
    }

    exact fn casts_in_subscripts(d) -> (Vec<i64>, Vec<i64>, i64) {
        let (mut sums, mut wrapped, mut total) = (d.ints.clone(), vec![0; 256], 0);
        for i in 1..d.n as u32 {
            sums[i as usize] += sums[(i - 1) as usize];
        }
        // These subscripts start again after 256 iterations.
        for i in 0..d.n {
            total += d.ints[i as u8 as usize];
        }
        for i in 0..d.n {
            wrapped[i as u8 as usize] += d.ints[i];
        }
        (sums, wrapped, total)
    }

    exact fn constant_masks_and_distances(d) -> (u64, u64, Vec<i64>) {
        let (mut hash, mut other, mut sums) = (1u64, 1u64, d.ints.clone());
        for &b in &d.bytes {
            hash = (hash * 31 + u64::from(b)) & MASK;
        }
        for &b in &d.bytes {
            other = (other * 31 + u64::from(b)) & NO_MASK;
        }
        for i in LAG..d.n {
            sums[i] += sums[i - LAG];
        }
        (hash, other, sums)
    }

    exact fn searches_from_either_end(d) -> (Option<i64>, Option<usize>, Option<(usize, i64)>) {
        let late = d.n / 3;
        let mapped = d.ints.iter().enumerate().find_map(|(i, &v)| (i > late && v > 90).then_some(v + i as i64));
        let position = d.ints.iter().rposition(|&v| v == 1000);
        (mapped, position, d.ints.iter().copied().enumerate().rfind(|&(i, v)| i < late && v > 90))
    }

    exact fn folds_that_may_fail(d) -> (Option<i64>, Result<i64, usize>, ControlFlow<usize>, Option<u64>) {
        let late = d.n * 3 / 4;
        let whole = d.ints.iter().try_fold(0, |sum, &v| if v > 1000 { None } else { Some(sum + v) });
        let cut = d.ints.iter().enumerate().try_fold(0, |sum, (i, &v)| {
            if i > late && v > 0 {
                return Err(i);
            }
            Ok(sum + v)
        });
        let stopped = (0..d.n).try_for_each(|i| if i > late { ControlFlow::Break(i) } else { ControlFlow::Continue(()) });
        (whole, cut, stopped, d.ints.iter().try_fold(0, |sum, &v| Some(sum + u64::from(v.checked_abs()? > 50))))
    }

    exact fn chains_that_make_two_vectors(d) -> [Vec<i64>; 4] {
        let (doubled, squared): (Vec<i64>, Vec<i64>) = d.ints.iter().map(|&v| (2 * v, v * v)).unzip();
        let (even, odd): (Vec<i64>, Vec<i64>) = d.ints.iter().partition(|&&v| v % 2 == 0);
        [doubled, squared, even, odd]
    }
}

#[test]
fn a_call_in_a_subscript_is_made() {
    #[parallel_reduce]
    fn copied(from: &[i64], to: &mut [i64], note: impl Fn() -> usize + Sync) -> i64 {
        let mut sum = 0;
        for i in 0..from.len() {
            sum += from[{
                let _made = note();
                i
            }];
            to[{
                let _made = note();
                i
            }] += 1;
        }
        sum
    }
    let (calls, mut to) = (AtomicUsize::new(0), vec![0; 70_001]);
    assert_eq!(pool(3).install(|| copied(&vec![1; 70_001], &mut to, || calls.fetch_add(1, Relaxed))), 70_001);
    assert_eq!((calls.into_inner(), to), (2 * 70_001, vec![1; 70_001]));
}

#[test]
fn an_element_that_is_false_skips_its_call() {
    #[allow(deprecated, reason = "the loop is held back")]
    #[parallel_reduce]
    fn all(keys: &[usize], holds: &mut [bool], test: impl Fn() -> bool + Sync) {
        for &k in keys {
            holds[k] = holds[k] && test();
        }
    }
    let (calls, mut holds) = (AtomicUsize::new(0), [true; KEYS]);
    pool(3).install(|| all(&Data::new(70_001).keys, &mut holds, || calls.fetch_add(1, Relaxed) == usize::MAX));
    assert_eq!((calls.into_inner(), holds), (KEYS, [false; KEYS]));
}

fn weight(x: f64) -> f64 {
    x * x + 0.1
}

/// Defines `$name` twice, with its `$term` written out and behind a call, and requires the same bits of both.
macro_rules! same_bits {
    ($(fn $name:ident [$($option:tt)*] ($d:ident, $out:ident, $i:ident, $term:ident) $start:tt { $($body:tt)* } $result:expr;)*) => {$(
        #[test]
        fn $name() {
            #[parallel_reduce($($option)*)]
            fn written_out($d: &Data, $out: &mut [f64]) -> f64 {
                let mut $start = 0.5;
                for $i in 0..$d.n {
                    let $term = $d.x[$i] * $d.x[$i] + 0.1;
                    $($body)*
                }
                $result
            }
            #[parallel_reduce($($option)*)]
            fn called($d: &Data, $out: &mut [f64]) -> f64 {
                let mut $start = 0.5;
                for $i in 0..$d.n {
                    let $term = weight($d.x[$i]);
                    $($body)*
                }
                $result
            }
            for data in [100, 1000, 1024, 5000, 65_536, 140_000, 270_000].map(Data::new) {
                let [first, second] = [written_out, called].map(|function| {
                    let mut out = vec![0.25; data.n];
                    (pool(3).install(|| function(&data, &mut out)), out)
                });
                assert!(first == second, "n = {}", data.n);
            }
        }
    )*};
}

same_bits! {
    fn a_running_sum_behind_a_call [] (d, out, i, term) sum { sum += term; out[i] = sum; } sum;
    fn two_terms_behind_a_call [] (d, out, i, term) sum { sum += term; sum += d.y[i]; out[i] = sum; } sum;
    fn a_filter_behind_a_call [pure] (d, out, i, term) level { level = 0.9 * level + term; out[i] = level; } level;
    fn an_exit_behind_a_call [] (d, out, i, term) sum { if i == 269_000 { break; } sum += term; out[i] = sum; } sum;
    fn patches_behind_a_call [] (d, out, i, term) sum { out[i / 4 + d.keys[i]] += term; sum += term; } sum;
    fn copies_behind_a_call [strategy = privatized] (d, out, i, term) sum { out[d.keys[i]] += term; sum += term; } sum;
}

cases! {
    exact fn an_inner_sum_with_no_semicolon(d) -> (u64, Vec<u64>) {
        let (mut total, mut sums) = (0, vec![0; d.n.div_ceil(4)]);
        for chunk in d.bytes.chunks(4) {
            total += chunk.iter().map(|&byte| u64::from(byte)).sum::<u64>()
        }
        for (i, chunk) in d.bytes.chunks(4).enumerate() {
            sums[i] = chunk.iter().fold(0, |sum, &byte| sum + u64::from(byte))
        }
        (total, sums)
    }
}

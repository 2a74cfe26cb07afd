//! The contract for opaque calls: as often as in the plain loop, in the order of its iteration, and never past an exit.

use crate::harness::{Data, hash, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counts the calls, and sums a hash of their arguments.
#[derive(Default)]
struct Log(AtomicU64, AtomicU64);

impl Log {
    fn note<T>(&self, i: usize, value: T) -> T {
        self.0.fetch_add(1, Relaxed);
        self.1.fetch_add(hash(i), Relaxed);
        value
    }

    fn calls(self) -> (u64, u64) {
        (self.0.into_inner(), self.1.into_inner())
    }
}

cases! {
    exact fn the_index_of_a_winner_needs_no_second_call(d) -> (f64, usize, f64, (u64, u64)) {
        let (log, mut best, mut at, mut with) = (Log::default(), 2.0, 0, 0.0);
        for (i, &x) in d.x.iter().enumerate() {
            let cost = log.note(i, x);
            if cost < best {
                (best, at, with) = (cost, i + 1, d.y[i]);
            }
        }
        (best, at, with, log.calls())
    }

    #[expect(deprecated)]
    exact fn a_winner_is_not_made_again(d) -> (f64, Vec<f64>, (u64, u64)) {
        let (log, mut best, mut at) = (Log::default(), 2.0, Vec::new());
        for i in 0..d.n {
            let point = log.note(i, vec![d.x[i]]);
            if point[0] < best {
                best = point[0];
                at = point;
            }
        }
        (best, at, log.calls())
    }

    exact fn a_payload_is_made_only_for_a_new_best(d) -> (i64, usize, (u64, u64)) {
        let (log, mut best, mut at) = (Log::default(), -200, 0);
        for i in 0..d.n {
            if d.ints[i] > best {
                best = d.ints[i];
                at = log.note(i, i);
            }
        }
        (best, at, log.calls())
    }

    #[expect(deprecated)]
    exact fn a_call_that_is_written_twice_runs_twice(d) -> (i64, i64, (u64, u64)) {
        let (log, mut best, mut tail) = (Log::default(), -200, 0);
        for i in 0..d.n {
            if log.note(i, d.ints[i]) > best {
                best = log.note(i, d.ints[i]);
            }
        }
        for i in 0..d.n {
            tail += d.ints[i];
            if tail < log.note(i, 0) {
                tail = log.note(i, 0);
            }
        }
        (best, tail, log.calls())
    }

    #[expect(deprecated)]
    exact fn a_key_is_not_computed_for_a_merge(d) -> (usize, (u64, u64)) {
        let (log, mut at) = (Log::default(), 0);
        for i in 0..d.n {
            if log.note(i, d.x[i]) > log.note(at, d.x[at]) {
                at = i;
            }
        }
        (at, log.calls())
    }

    #[expect(deprecated)]
    exact fn nothing_is_called_past_an_exit(d) -> (i64, Option<usize>, (u64, u64)) {
        let (log, mut sum) = (Log::default(), 0);
        for i in 0..d.n {
            if log.note(i, i) == d.n / 2 {
                break;
            }
            sum += d.ints[i];
        }
        (sum, (0..d.n).position(|i| log.note(i, i) == d.n / 3), log.calls())
    }

    exact fn an_item_that_is_passed_over_still_gets_its_call(d) -> ([i64; 3], (u64, u64)) {
        let log = Log::default();
        let noted = |i: usize| log.note(i, d.ints[i]);
        let sums = [
            (0..d.n).map(noted).skip(5).sum(),
            (0..d.n).map(|i| noted(i) + 1).step_by(3).sum(),
            (0..d.n).map(noted).rev().skip(3).sum(),
        ];
        (sums, log.calls())
    }

    exact fn a_call_that_the_exit_does_not_need_waits_for_it(d) -> (i64, (u64, u64)) {
        let (log, mut sum) = (Log::default(), 0);
        for i in 0..d.n {
            sum += log.note(i, d.ints[i]);
            if i == d.n / 2 {
                break;
            }
        }
        (sum, log.calls())
    }

    #[expect(deprecated)]
    exact fn only_a_missing_value_is_made(d) -> (BTreeMap<usize, u64>, (u64, u64)) {
        let (log, mut first) = (Log::default(), HashMap::new());
        for i in 0..d.n {
            *first.entry(d.keys[i]).or_insert_with(|| log.note(i, 0)) += 1;
        }
        (BTreeMap::from_iter(first), log.calls())
    }

    #[expect(deprecated)]
    exact fn a_payload_that_loses_may_panic(d) -> ([usize; 1], [i64; 1]) {
        let (mut best, mut with) = ([usize::MAX], [0]);
        for i in 0..d.n {
            let k = d.keys[i] / 50;
            if i < best[k] {
                best[k] = i;
                with[k] = [7][i];
            }
        }
        (best, with)
    }

    #[expect(deprecated)]
    exact fn a_guessed_state_makes_no_call(d) -> (u32, (u64, u64)) {
        let (log, mut is_escaped, mut count) = (Log::default(), false, 0);
        for i in 0..d.n {
            if is_escaped {
                is_escaped = false;
            } else if log.note(i, d.bytes[i]) < 100 {
                is_escaped = true;
                count += 1;
            }
        }
        (count, log.calls())
    }

    close fn a_nan_in_a_product_or_a_recurrence_calls_nothing_again(d) -> (f64, f64, f64, (u64, u64)) {
        let (log, x) = (Log::default(), d.x_with(f64::INFINITY));
        let (mut product, mut level, mut filtered, mut out) = (1.0, 0.0, 0.0, vec![0.0; d.n]);
        for i in 0..d.n {
            let x = log.note(i, x[i]);
            product *= x;
            level = 0.5 * level + x;
        }
        for i in 0..d.n {
            filtered = d.y[i] * filtered + log.note(i, x[i]);
            out[i] = filtered;
        }
        (product, level, out.get(d.n / 2).map_or(0.0, |x| *x), log.calls())
    }

    close fn a_reset_beside_a_call_clears_a_nan(d) -> (f64, f64, (u64, u64)) {
        let (log, spoiled, infinite) = (Log::default(), d.x_with(f64::NAN), d.x_with(f64::NEG_INFINITY));
        let (mut sum, mut level) = (0.0, 0.0);
        for i in 0..d.n {
            if d.keys[i] == 0 {
                sum = 0.0;
            }
            sum += log.note(i, spoiled[i]);
        }
        for i in 0..d.n {
            level += (log.note(i, infinite[i]) - level) / 4.0;
        }
        (sum, level, log.calls())
    }

    exact fn a_search_may_keep_an_inner_chain_for_its_last_stage(d) -> Option<usize> {
        (0..d.n).flat_map(|i| (0..d.keys[i] % 3).map(move |j| i + j)).position(|k| k > d.n / 2)
    }

    exact fn lanes_that_cancel_call_nothing_again(d) -> (f32, (u64, u64)) {
        let (log, mut sum) = (Log::default(), 0.0f32);
        for i in 0..d.n / 2 * 2 {
            sum += log.note(i, if i % 2 == 0 { 1e6 + (i % 7) as f32 } else { -1e6 });
        }
        (sum, log.calls())
    }

    exact fn keys_with_a_nan_inside_end_in_no_panic(d) -> (String, Vec<usize>, Vec<i64>) {
        let (ratios, mut best, mut late, mut out) = (d.x_with(f64::NAN), (0, 0.0), Vec::new(), vec![0; d.n]);
        for i in 0..d.n {
            let score = (if i < 5 { 9 } else { 1 + i32::from(i == d.n * 3 / 4) }, ratios[i]);
            if d.keys[i] == 0 {
                late.push(i);
            }
            out[i] = d.ints[i];
            if score > best {
                best = score;
            }
        }
        (format!("{best:?}"), late, out)
    }
}

spreads! {
    fn an_argmax_of_calls_spreads(w) = 59.0, {
        let (mut best, mut at) = (-1.0, 0);
        for i in 0..60 {
            let value = w.see(i);
            if value > best {
                (best, at) = (value, i);
            }
        }
        at as f64
    }

    fn a_filter_of_calls_spreads(w) = 4.25, {
        let (mut out, mut level) = ([0.0; 60], 0.0);
        for i in 0..60 {
            level = 0.5 * level + w.see(i);
            out[i] = level;
        }
        out[3]
    }

    fn a_guarded_search_spreads [pure] (w) = 58.0, {
        let table = Vec::from_iter(0..60usize);
        for i in 0..600 {
            let value = table[w.see(i) as usize];
            assert_eq!(value, i);
            if (0..1).all(|j| table[value | j] / table.len().checked_sub(2).unwrap() == 1) {
                return i as f64;
            }
        }
        0.0
    }
}

fn require_positive(x: u64) {
    assert!(x > 0, "not positive");
}

#[test]
fn a_call_waits_for_the_guard_before_it() {
    fn halvings(x: u64) -> u64 {
        assert!(x > 0, "the guard was skipped");
        x.ilog2().into()
    }
    #[expect(deprecated)]
    #[parallel_reduce(block = 16)]
    fn offsets(starts: &[u64], out: &mut [u64]) {
        let mut sum = 0;
        for i in 0..starts.len() {
            require_positive(starts[i]);
            sum += halvings(starts[i]);
            out[i] = sum;
        }
    }
    let starts = Vec::from_iter((0..5000).rev());
    assert_eq!(panic_message(|| pool(2).install(|| offsets(&starts, &mut [0; 5000]))), "not positive");
}

#[test]
fn an_inner_loop_waits_for_the_guard_before_it() {
    #[expect(deprecated)]
    #[parallel_reduce(block = 16)]
    fn offsets(starts: &[u64], out: &mut [u64]) {
        let mut sum = 0;
        for i in 0..starts.len() {
            require_positive(starts[i]);
            let (mut m, mut twos) = (starts[i], 0);
            while m & 1 == 0 {
                (m, twos) = (m >> 1, twos | 1);
            }
            sum += twos;
            out[i] = sum;
        }
    }
    let starts = Vec::from_iter((0..5000).rev());
    assert_eq!(panic_message(|| pool(2).install(|| offsets(&starts, &mut [0; 5000]))), "not positive");
}

#[test]
fn an_inner_range_past_an_exit_is_not_waited_for() {
    #[parallel_reduce(block = 16)]
    fn first_empty(lengths: &[u64]) -> [Option<usize>; 2] {
        let by_loop = lengths.iter().position(|&len| {
            let mut bits = 0;
            for j in 0..len {
                bits |= std::hint::black_box(j);
            }
            bits == 0
        });
        [by_loop, lengths.iter().position(|&len| (0..len).all(|j| std::hint::black_box(j) != 1 || len == u64::MAX))]
    }
    let lengths = [vec![300; 20_000], vec![0], vec![u64::MAX; 20_000]].concat();
    assert_eq!(pool(2).install(|| first_empty(&lengths)), [Some(20_000); 2]);
}

#[test]
fn a_thread_local_is_the_callers() {
    thread_local!(static SCALE: Cell<i64> = const { Cell::new(1) });
    fn scaled(key: &'static std::thread::LocalKey<Cell<i64>>, x: i64) -> i64 {
        std::thread::sleep(std::time::Duration::from_micros(50));
        key.get() * x
    }
    #[expect(deprecated)]
    #[parallel_reduce(block = 4)]
    fn sums(values: &[i64]) -> [i64; 4] {
        let slow = |x| scaled(&SCALE, 0) + x;
        let scale = || SCALE.get();
        let through = |x| scale() * slow(x);
        [
            values.iter().map(|&x| through(x)).sum(),
            values.iter().map(|&x| slow(x) * SCALE.get()).sum(),
            values.iter().map(|&x| SCALE.with(|scale| scale.get() * slow(x))).sum(),
            values.iter().map(|&x| scaled(&SCALE, x)).sum(),
        ]
    }
    let values = Data::new(300).ints;
    let sums = pool(2).install(|| (SCALE.set(3), sums(&values)).1);
    assert_eq!(sums, [3 * values.iter().sum::<i64>(); 4]);
}

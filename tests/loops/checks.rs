//! The option `check`: what it must catch, and what it must let pass.

use crate::harness::{Data, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// On one thread and on three, the panic has all these words.
fn fails(words: &[&str], run: impl Fn(&Data) + Sync) {
    let data = Data::new(5000);
    for threads in [1, 3] {
        let message = pool(threads).install(|| panic_message(|| run(&data)));
        assert!(message.starts_with(&format!("check failed in the loop at {}:", file!())), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_merge_that_is_not_associative_is_caught() {
    #[parallel_reduce(check, custom(mean, identity = 0.0, merge = |a, b| (a + b) / 2.0))]
    fn halving(data: &Data) {
        let mut mean = 0.0;
        for x in &data.x {
            mean = (mean + x) / 2.0;
        }
    }
    fails(&[&format!(":{}: `mean` is ", line!() - 4), "in the plain loop", "rounding explains"], halving);
}

#[test]
fn a_wrong_identity_is_caught_with_both_values() {
    #[derive(Clone, Debug)]
    struct Tally {
        items: u64,
    }
    #[parallel_reduce(check, custom(tally, identity = Tally { items: 1 }, merge = |a, b| Tally { items: a.items + b.items }))]
    fn counting(data: &Data) -> u64 {
        let mut tally = Tally { items: 0 };
        for _ in &data.x {
            tally.items += 1;
        }
        tally.items
    }
    // There are 20 stretches of 256.
    fails(&["`tally.items` is 5020 in parallel, and 5000 in the plain loop"], |data| _ = counting(data));
}

#[test]
fn scratch_that_carries_state_is_caught() {
    #[parallel_reduce(check, scratch(window))]
    fn never_cleared(data: &Data) {
        let (mut window, mut out) = (vec![0], vec![0; data.n]);
        for i in 0..data.n {
            window.push(data.ints[i]);
            out[i] = window[window.len() - 2];
        }
    }
    fails(&["`out` at `["], never_cleared);
}

#[test]
fn a_call_whose_order_matters_is_caught() {
    // It starts afresh with each loop, so only a change of order shows.
    fn previous(i: usize) -> u64 {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let last = LAST.swap(i as u64, Relaxed);
        if i == 0 { 0 } else { last }
    }
    #[parallel_reduce(check)]
    fn in_items(data: &Data) {
        let mut out = vec![0; data.n];
        for (i, slot) in out.iter_mut().enumerate() {
            *slot = previous(i);
        }
    }
    fails(&["the list of items at `["], in_items);
}

#[test]
fn an_exit_that_differs_is_caught() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    fn is_late() -> bool {
        CALLS.fetch_add(1, Relaxed) > 6000
    }
    #[parallel_reduce(check, pure(is_late))]
    fn searching(data: &Data) {
        for _ in 0..data.n {
            if is_late() {
                return;
            }
        }
    }
    fails(&["the plain loop exits earlier"], |data| {
        CALLS.store(0, Relaxed);
        searching(data);
    });
}

#[test]
fn the_bits_are_those_without_the_option() {
    macro_rules! with {
        ($($option:tt)*) => {{
            #[parallel_reduce($($option)*)]
            fn run(data: &Data) -> (f64, f32, Vec<f64>) {
                let (mut sum, mut level, mut bins) = (0.0, 0.0, vec![0.0; 50]);
                for i in 0..data.n {
                    sum += data.x[i];
                    level = 0.9 * level + data.singles[i];
                    bins[data.keys[i]] += data.y[i];
                }
                (sum, level, bins)
            }
            run(&Data::new(100_000))
        }};
    }
    assert_eq!(with!(check), with!());
}

#[test]
fn the_bound_follows_the_terms_and_not_the_result() {
    #[parallel_reduce(check, sum(force))]
    fn cancelling(n: usize) -> (f64, glam::Vec3, f64) {
        let (mut sum, mut force) = (0.0, glam::Vec3::ZERO);
        let term = |i: usize| (1e9 + (i % (n / 2)) as f64 / 3.0) * if i < n / 2 { 1.0 } else { -1.0 };
        for i in 0..n {
            sum = sum + term(i);
            force += glam::Vec3 { x: term(i) as f32, y: 0.0, z: 1.0 };
        }
        (sum, force, (0..n).map(term).sum())
    }
    // The terms cancel, so all that is left is rounding.
    let (sum, _, chained) = cancelling(10_000);
    assert!(sum != 0.0 && sum.abs() < 1.0 && chained == sum, "{sum}");

    #[parallel_reduce(check)]
    fn stalling(n: usize) -> f32 {
        let mut sum = 16_777_216.0;
        for _ in 0..n {
            sum += 1.0;
        }
        sum
    }
    assert_eq!(stalling(1000), 16_778_216.0);
}

#[test]
fn generic_code_needs_no_other_bound() {
    #[parallel_reduce(check)]
    fn total<T: parallel_reduce::Number + std::iter::Sum>(values: &[T]) -> T {
        values.iter().copied().sum()
    }
    assert_eq!(total(&[2u32; 3000]), 6000);
}

fn union<T: Eq + std::hash::Hash>(mut left: HashSet<T>, right: HashSet<T>) -> HashSet<T> {
    left.extend(right);
    left
}

fn heaped(left: BinaryHeap<i64>, mut right: BinaryHeap<i64>) -> BinaryHeap<i64> {
    right.extend(left);
    right
}

cases! {
    close fn sound_loops_pass[check, threads = false](d) -> Survey {
        let (mut total, mut prefix, mut rows) = (0.0, vec![0.0; d.n], vec![0.0; d.n.min(100)]);
        let (mut names, mut best, mut last): (HashMap<String, f64>, _, _);
        (names, best) = (HashMap::new(), None);
        for (i, &x) in d.x.iter().enumerate() {
            total += x;
            prefix[i] = total;
            last = d.keys[i];
            *names.entry(format!("\"{}\", [", last)).or_default() += d.y[i];
            if best.is_none_or(|(_, high)| x > high) {
                best = Some((i, x));
            }
        }
        for (r, row) in rows.iter_mut().enumerate() {
            *row = d.x[..d.n.min(200)].iter().map(|x| x * d.y[r]).sum();
        }
        (total, prefix, rows, names.len(), best)
    }

    exact fn unordered_collections_pass[check, custom(seen, identity = HashSet::new(), merge = union),
        custom(heap, identity = BinaryHeap::new(), merge = heaped)](d) -> (BTreeSet<i64>, Vec<i64>) {
        let (mut seen, mut heap) = (HashSet::new(), BinaryHeap::new());
        for v in d.ints.iter().chain(&d.ints[..d.n / 2]).take(3000) {
            seen.insert(*v);
            heap.push(*v);
        }
        (BTreeSet::from_iter(seen), heap.into_sorted_vec())
    }

    exact fn borrowed_and_guarded_state_passes[check](d) -> Option<(Vec<i64>, Vec<i64>, i64)> {
        struct Borrowed<'a> {
            counts: &'a mut [i64],
        }
        let (mut counts, locked, mut sum) = (vec![0; 50], Mutex::new(vec![0; 50]), 0);
        let (borrowed, mut guard) = (Borrowed { counts: &mut counts }, locked.lock().unwrap());
        let mut i = 0;
        while i < d.n {
            borrowed.counts[d.keys[i]] += 1;
            guard[d.keys[i]] -= d.ints[i];
            sum += d.ints[i].checked_mul(3)?;
            if i == 2000 {
                break;
            }
            i += 1;
        }
        Some((counts, guard.clone(), sum))
    }
}

type Survey = (f64, Vec<f64>, Vec<f64>, usize, Option<(usize, f64)>);

#[test]
fn the_plain_loop_gets_the_values_of_per_block() {
    #[parallel_reduce(check, block = 100, per_block(state = |block| block as u64))]
    fn total(n: usize) -> u64 {
        let (mut state, mut total) = (7, 0);
        for _ in 0..n {
            state += 1;
            total += state;
        }
        total
    }
    assert_eq!(total(1000), 10 * 5050 + 100 * 45);
}

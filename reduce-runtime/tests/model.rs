//! Annotated loops on the real executor, in every interleaving of two threads that loom finds.
#![cfg(reduce_loom)]

use parallel_reduce::parallel_reduce;
use std::collections::HashMap;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Its floats show any change of order.
const X: [f64; 3] = [1e16, 1.0, -1e16];

/// `run` is given a function to call in the loop, by which it is seen that a helper has taken part.
fn always<R: PartialEq + Debug + Send + Sync + 'static>(expected: R, run: fn(&(dyn Fn(usize) -> usize + Sync)) -> R) {
    _ = rayon::ThreadPoolBuilder::new().num_threads(2).build_global();
    parallel_reduce::__private::hurry(true);
    let (expected, was_shared): (&R, &AtomicBool) = (Box::leak(Box::new(expected)), Box::leak(Box::default()));
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(move || {
        let caller = loom::thread::Builder::new().stack_size(1 << 16).spawn(move || {
            let own = loom::thread::current().id();
            let seen = |i| (was_shared.fetch_or(loom::thread::current().id() != own, Relaxed), i).1;
            assert_eq!(run(&seen), *expected);
        });
        caller.unwrap().join().unwrap();
    });
    assert!(was_shared.load(Relaxed));
}

#[test]
fn the_blocks_of_a_flat_loop_are_each_counted_once() {
    #[parallel_reduce(block = 1)]
    fn run(seen: &(dyn Fn(usize) -> usize + Sync)) -> usize {
        let mut sum = 0;
        for i in 0..3 {
            sum += 1 << seen(i);
        }
        sum
    }
    always(7, run);
}

#[test]
fn a_scan_of_a_scan() {
    #[parallel_reduce(block = 1)]
    fn run(seen: &(dyn Fn(usize) -> usize + Sync)) -> ([usize; 3], usize) {
        let (mut out, mut sum, mut total) = ([0; 3], 1, 0);
        for i in 0..3 {
            sum += seen(i);
            total += sum;
            out[i] = total;
        }
        (out, sum)
    }
    always(([1, 3, 7], 4), run);
}

#[test]
fn an_exit_on_a_running_value_stops_the_stores() {
    #[parallel_reduce(block = 1, pure(seen))]
    fn run(seen: &(dyn Fn(usize) -> usize + Sync)) -> ([usize; 3], usize) {
        let (mut out, mut sum) = ([9; 3], 0);
        for i in 0..3 {
            sum += seen(i);
            if sum > 0 {
                break;
            }
            out[i] = sum;
        }
        (out, sum)
    }
    always(([0, 9, 9], 1), run);
}

#[test]
fn a_panic_past_an_exit_is_discarded_with_its_scatters() {
    #[parallel_reduce(block = 1, pure(is_last))]
    fn run(seen: &(dyn Fn(usize) -> usize + Sync)) -> [u32; 2] {
        let (mut bins, is_last) = ([0; 2], |i| if seen(i) == 2 { resume_unwind(Box::new(())) } else { i == 1 });
        for i in 0..3 {
            if is_last(i) {
                break;
            }
            bins[i % 2] += 1;
        }
        bins
    }
    always([1, 0], run);
}

#[test]
fn scatters_are_applied_in_order() {
    #[parallel_reduce(block = 1, strategy = ordered)]
    fn run(seen: &(dyn Fn(usize) -> usize + Sync)) -> ([f64; 1], HashMap<usize, Vec<usize>>) {
        let (mut bins, mut lists) = ([0.0], HashMap::<usize, Vec<usize>>::new());
        for i in 0..3 {
            bins[seen(i) / 3] += X[i];
            lists.entry(i % 2).or_default().push(i);
        }
        (bins, lists)
    }
    always(([0.0], [(0, vec![0, 2]), (1, vec![1])].into()), run);
}

#[test]
fn the_first_panic_of_an_atomic_scatter_is_the_one_resumed() {
    #[parallel_reduce(block = 1, strategy = atomic)]
    fn count(key: &(dyn Fn(usize) -> usize + Sync), bins: &mut [u32]) {
        for i in 0..3 {
            bins[key(i)] += 1;
        }
    }
    always(1, |seen| {
        let key = |i| if seen(i) > 0 { resume_unwind(Box::new(i)) } else { 0 };
        *catch_unwind(AssertUnwindSafe(|| count(&key, &mut [0]))).unwrap_err().downcast::<usize>().unwrap()
    });
}

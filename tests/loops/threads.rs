//! Who runs a loop, and from where it may be called.

use crate::harness::pool;
use parallel_reduce::parallel_reduce;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

/// Notes the threads that call it, and is slow until it has seen two.
#[derive(Default)]
pub struct Witness(Mutex<HashSet<ThreadId>>);

impl Witness {
    pub fn see(&self, value: usize) -> f64 {
        self.0.lock().unwrap().insert(thread::current().id());
        if self.threads() < 2 {
            thread::sleep(Duration::from_millis(5));
        }
        value as f64
    }

    pub fn threads(&self) -> usize {
        self.0.lock().unwrap().len()
    }
}

/// Each function must use a second thread, though it has only 60 iterations.
macro_rules! spreads {
    ($(fn $name:ident $([$($option:tt)*])? ($witness:ident) = $expected:expr, $body:block)*) => {$(
        #[test]
        fn $name() {
            #[parallel_reduce::parallel_reduce($($($option)*)?)]
            fn run($witness: &$crate::threads::Witness) -> f64 $body
            let witness = $crate::threads::Witness::default();
            assert_eq!($crate::harness::pool(2).install(|| run(&witness)), $expected);
            assert_eq!(witness.threads(), 2);
        }
    )*};
}

spreads! {
    fn a_short_heavy_sum_spreads(w) = 1770.0, {
        let mut sum = 0.0;
        for i in 0..60 {
            sum += w.see(i);
        }
        sum
    }

    fn a_short_heavy_count_spreads(w) = 1770.0, {
        let mut sum = 0;
        for i in 0..60 {
            sum += w.see(i) as u32;
        }
        f64::from(sum)
    }

    fn a_short_heavy_scan_spreads(w) = 55.0, {
        let (mut out, mut sum) = ([0.0; 60], 0.0);
        for i in 0..60 {
            sum += w.see(i);
            out[i] = sum;
        }
        out[10]
    }

    fn a_scan_of_values_with_a_destructor_spreads(w) = 110.0, {
        let (mut ends, mut end) = (Vec::new(), 0);
        for i in 0..60 {
            let text = w.see(i).to_string();
            end += text.len();
            ends.push((end, text));
        }
        ends[59].0 as f64
    }

    fn a_short_heavy_scatter_spreads(w) = 900.0, {
        let mut halves = [0.0; 2];
        for i in 0..60 {
            halves[i % 2] += w.see(i);
        }
        halves[1]
    }

    fn a_short_heavy_search_spreads [pure(see)] (w) = 58.0, {
        for i in 0..60 {
            if w.see(i) > 57.5 {
                return i as f64;
            }
        }
        0.0
    }
}

#[parallel_reduce]
fn triangle(n: u64) -> u64 {
    let mut sum = 0;
    for i in 0..n {
        sum += std::hint::black_box(i);
    }
    sum
}

/// A caller that ran other jobs while it waited would try to take the lock a second time.
#[test]
fn a_call_under_a_lock_inside_rayon_does_not_deadlock() {
    let total = Mutex::new(0);
    pool(4).install(|| {
        (0..200).into_par_iter().with_max_len(1).for_each(|_| {
            let mut total = total.lock().unwrap();
            *total += triangle(100_000);
        });
    });
    assert_eq!(*total.lock().unwrap(), 200 * 4_999_950_000);
}

#[test]
fn a_body_may_use_rayon_and_other_annotated_loops() {
    fn nested(i: u64) -> u64 {
        let (a, b) = rayon::join(|| triangle(20_000), || triangle(i));
        a + b
    }
    #[parallel_reduce]
    fn running(out: &mut [u64]) {
        let mut sum = 0;
        for i in 0..out.len() {
            sum += nested(i as u64);
            out[i] = sum;
        }
    }
    let mut out = [0; 100];
    pool(3).install(|| running(&mut out));
    assert_eq!(out[99], 100 * 199_990_000 + 161_700);
}

#[test]
fn many_callers_and_recursion_get_the_same_bits() {
    #[parallel_reduce]
    fn harmonic(depth: u32) -> f32 {
        let mut sum = 0.0;
        for i in 1..20_000 {
            sum += if depth > 0 && i % 5000 == 0 { harmonic(depth - 1) } else { 1.0 / i as f32 };
        }
        sum
    }
    let expected = pool(1).install(|| harmonic(2));
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(harmonic(2).to_bits(), expected.to_bits()));
        }
    });
}

/// With so many iterations, the batches are dealt in several rounds.
#[test]
fn a_long_scan_with_an_exit_goes_from_round_to_round() {
    #[parallel_reduce]
    fn reach(limit: usize) -> (f64, Vec<f64>) {
        let (mut count, mut marks) = (0.0, Vec::new());
        for i in 0..12_000_000 {
            if i == limit {
                break;
            }
            count += 1.0;
            if i % 1_000_000 == 0 {
                marks.push(count);
            }
        }
        (count, marks)
    }
    for limit in [9_500_001, 12_000_000] {
        let marks = Vec::from_iter((1..=limit).step_by(1_000_000).map(|it| it as f64));
        assert_eq!(pool(2).install(|| reach(limit)), (limit as f64, marks));
    }
}

/// A broadcast needs the calling thread too, which is waiting for the iteration that has made it.
#[test]
fn a_body_may_broadcast() {
    /// The caller makes none. rayon would give it the job that is meant for its helper while it waits for the answers.
    fn ask(caller: ThreadId, witness: &Witness) -> usize {
        witness.see(0);
        if thread::current().id() == caller {
            return 2;
        }
        thread::sleep(Duration::from_millis(30));
        rayon::broadcast(|_| ()).len()
    }
    #[parallel_reduce]
    fn answers(caller: ThreadId, [first, second]: &[Witness; 2]) -> (usize, Vec<usize>) {
        let (mut sum, mut all) = (0, Vec::new());
        for _ in 0..60 {
            sum += ask(caller, first);
        }
        for _ in 0..60 {
            all.push(ask(caller, second));
        }
        (sum, all)
    }
    let witnesses = Default::default();
    assert_eq!(pool(2).install(|| answers(thread::current().id(), &witnesses)), (120, vec![2; 60]));
    assert_eq!(witnesses.map(|witness| witness.threads()), [2, 2]);
}

//! Closures, functions and methods that the macro sees into.

use crate::harness::{Data, KEYS, agree, pool};
use parallel_reduce::parallel_reduce;

cases! {
    close fn a_closure_updates_what_it_captures(d) -> (f64, usize) {
        let (mut sum, mut count) = (0.0, 0);
        let mut add = |x: f64| {
            sum += x;
            count += 1;
        };
        for &x in &d.x {
            add(x);
            add(x * x);
        }
        (sum, count)
    }

    exact fn a_closure_keeps_a_variable_that_is_shadowed_later(d) -> i64 {
        let (scale, mut sum) = (3, 0);
        let scaled = |v: i64| v * scale;
        for &v in &d.ints {
            let scale = v % 5;
            sum += scaled(v) + scale;
        }
        sum
    }

    exact fn a_function_returns_early_and_changes_its_own_parameter(d) -> (i64, Vec<i64>) {
        fn deposit(bins: &mut [i64], key: usize, mut v: i64) -> i64 {
            if v < 0 {
                return 1;
            }
            v *= 2;
            bins[key] += v;
            v
        }
        let (mut sum, mut bins) = (0, vec![0; KEYS]);
        for (&key, &v) in d.keys.iter().zip(&d.ints) {
            sum += deposit(&mut bins, key, v) - v;
        }
        (sum, bins)
    }

    exact fn a_literal_has_the_type_of_its_parameter(d) -> u64 {
        fn flipped(bits: u8, by: u8) -> u64 {
            (!bits ^ by) as u64 + (!bits).count_ones() as u64
        }
        let mut sum = 0;
        for &byte in &d.bytes {
            sum += flipped(1, byte);
        }
        sum
    }
}

/// The same items with and without the attribute.
macro_rules! twins {
    ($($item:item)*) => {
        mod plain { use super::*; $($item)* }
        #[parallel_reduce]
        mod annotated { use super::*; $($item)* }
    };
}

twins! {
    #[derive(Debug, Default)]
    pub struct Smoother {
        level: f64,
        peak: f64,
    }

    impl Smoother {
        fn step(&mut self, x: f64) -> f64 {
            self.level = 0.9 * self.level + x;
            self.peak = self.peak.max(x.abs());
            self.level
        }

        fn run(&mut self, input: &[f64], out: &mut [f64]) {
            for (x, y) in input.iter().zip(out) {
                *y = self.step(*x);
            }
        }
    }

    pub fn smoothed(d: &Data) -> String {
        let (mut smoother, mut out) = (Smoother::default(), vec![0.0; d.n]);
        smoother.run(&d.x, &mut out);
        format!("{smoother:?} {out:?}")
    }

    /// No loop here can be taken.
    pub fn sequential<T: Clone + std::ops::Sub<Output = T>>(d: &Data, mut rest: T, step: T) -> (u64, T) {
        let mut hash = 1u64;
        for &byte in &d.bytes {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
        }
        for _ in 0..d.n {
            rest = step.clone() - rest;
        }
        (hash, rest)
    }

    pub fn harmonic(n: usize) -> f32 {
        fn term(i: usize) -> f32 {
            1.0 / i as f32
        }
        let mut sum = 0.0;
        for i in 1..n {
            sum += term(i);
        }
        sum
    }
}

#[test]
fn a_method_shows_its_recurrence() {
    agree(1e-9, plain::smoothed, &[annotated::smoothed]);
    let data = Data::new(70_001);
    assert!(annotated::smoothed(&data) != plain::smoothed(&data), "the recurrence was not regrouped");
}

#[test]
fn a_module_leaves_what_it_cannot_take_in_silence() {
    agree(0.0, |d| plain::sequential(d, 5, 9), &[|d| annotated::sequential(d, 5, 9)]);
}

#[test]
fn a_helper_changes_no_bit() {
    #[parallel_reduce]
    fn written_out(n: usize) -> f32 {
        let mut sum = 0.0;
        for i in 1..n {
            sum += 1.0 / i as f32;
        }
        sum
    }
    assert_eq!(annotated::harmonic(100_000), written_out(100_000));
    assert_ne!(annotated::harmonic(100_000), plain::harmonic(100_000));
}

#[test]
fn a_counter_in_a_helper_keeps_the_order() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    struct Desk(AtomicUsize);
    #[parallel_reduce]
    impl Desk {
        fn ticket(&self) -> usize {
            self.0.fetch_add(1, Relaxed)
        }

        fn serve(&self, out: &mut [usize]) {
            for slot in out {
                *slot = self.ticket();
            }
        }
    }
    let mut out = vec![0; 300_000];
    pool(3).install(|| Desk(AtomicUsize::new(0)).serve(&mut out));
    assert!(out.into_iter().eq(0..300_000));
}

cases! {
    close fn unchecked_reads_are_indexing(d) -> (f64, Vec<f64>) {
        let (mut sum, mut out) = (0.0, vec![0.0; d.n]);
        // SAFETY: both vectors have `d.n` elements.
        unsafe {
            for i in 0..d.n {
                sum += *d.x.get_unchecked(i);
            }
            for i in 0..d.n {
                *out.get_unchecked_mut(i) = sum.signum();
            }
        }
        (sum, out)
    }
}

/// Each function stores tickets that are drawn by a function which the attribute covers.
#[parallel_reduce]
mod desks {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static mut NEXT: usize = 0;

    fn unsafely() -> usize {
        // SAFETY: only one test gets here, on one thread.
        unsafe {
            NEXT += 1;
            NEXT - 1
        }
    }

    fn draw(counter: &AtomicUsize) -> usize {
        counter.fetch_add(1, Relaxed)
    }

    pub fn from_a_static(out: &mut [usize], _: &AtomicUsize) {
        out.iter_mut().for_each(|slot| *slot = unsafely());
    }

    pub fn by_another_name(out: &mut [usize], counter: &AtomicUsize) {
        let next = draw;
        out.iter_mut().for_each(|slot| *slot = next(counter));
    }

    pub fn from_a_child(out: &mut [usize], counter: &AtomicUsize) {
        out.iter_mut().for_each(|slot| *slot = child::take(counter));
    }

    struct Slip<'c>(&'c AtomicUsize, &'c mut usize);

    impl Drop for Slip<'_> {
        fn drop(&mut self) {
            *self.1 = draw(self.0);
        }
    }

    pub fn in_a_destructor(out: &mut [usize], counter: &AtomicUsize) {
        for slot in out.iter_mut() {
            *slot = 0;
            drop(Slip(counter, slot));
        }
    }

    struct Roll<'c>(&'c AtomicUsize);

    impl Roll<'_> {
        fn get(&self, _: usize) -> usize {
            draw(self.0)
        }
    }

    pub fn under_a_known_name(out: &mut [usize], counter: &AtomicUsize) {
        let roll = Roll(counter);
        out.iter_mut().for_each(|slot| *slot = roll.get(0));
    }

    pub mod child {
        use super::{AtomicUsize, Relaxed, draw};

        pub fn take(counter: &AtomicUsize) -> usize {
            counter.fetch_add(1, Relaxed)
        }

        pub fn from_the_parent(out: &mut [usize], counter: &AtomicUsize) {
            out.iter_mut().for_each(|slot| *slot = draw(counter));
        }
    }
}

#[test]
fn an_effect_is_seen_wherever_the_attribute_covers_it() {
    use desks::*;
    for fill in
        [from_a_static, by_another_name, from_a_child, child::from_the_parent, in_a_destructor, under_a_known_name]
    {
        let mut out = vec![0; 1_000_000];
        pool(3).install(|| fill(&mut out, &0.into()));
        assert!(out.into_iter().eq(0..1_000_000));
    }
}

#[test]
fn an_operator_from_a_macro_is_not_joined_to_the_next() {
    struct Gate;
    macro_rules! gate {
        ($operator:tt, $name:ident) => {
            #[parallel_reduce]
            impl Gate {
                fn $name(a: bool, b: bool, c: bool) -> bool {
                    a $operator &b ^ c
                }
            }
        };
    }
    gate!(&, and_then_xor);
    assert!(Gate::and_then_xor(false, true, true));
}

#[test]
fn what_cannot_be_borrowed_apart_stays_as_written() {
    struct Tally<F> {
        next: F,
        totals: std::cell::RefCell<(usize, Vec<usize>)>,
    }
    fn shift(values: &mut [usize]) -> usize {
        values[0] += 1;
        values[0]
    }
    #[parallel_reduce]
    impl<F: FnMut() -> usize> Tally<F> {
        fn run(&mut self, values: &mut [usize]) -> usize {
            let mut sum = 0;
            let moved = values;
            for _ in 0..100 {
                sum += (self.next)();
            }
            for _ in 0..100 {
                sum += shift(moved);
            }
            let mut guard = self.totals.borrow_mut();
            for i in 0..100 {
                guard.0 += i;
                guard.1[i] = i;
            }
            guard.0 + sum
        }
    }
    let mut tally = Tally { next: || 1, totals: (0, vec![0; 100]).into() };
    assert_eq!(tally.run(&mut [0]), 100 + 5050 + 4950);
}

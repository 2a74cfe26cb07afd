//! Loops whose types lack a bound or a trait. Each gives a warning, and the plain loop's answer.

#![expect(deprecated)]

use crate::harness::{Data, pool};
use parallel_reduce::{Number, parallel_reduce};
use std::cell::Cell;
use std::ops::{Add, Index, IndexMut};
use std::rc::Rc;

#[parallel_reduce]
fn unbounded<T: Copy + Add<Output = T>>(values: &[T], zero: T) -> T {
    let mut sum = zero;
    for &v in values {
        sum = sum + v;
    }
    sum
}

#[parallel_reduce]
fn bounded<T: Number + Add<Output = T>>(values: &[T], zero: T) -> T {
    let mut sum = zero;
    for &v in values {
        sum = sum + v;
    }
    sum
}

#[test]
fn a_type_parameter_that_is_a_float_has_its_bits() {
    for data in [0, 100, 1000, 8193, 300_001].map(Data::new) {
        assert_eq!(pool(3).install(|| unbounded(&data.singles, 0.5)), bounded(&data.singles, 0.5));
        assert_eq!(unbounded(&data.x, 0.5), bounded(&data.x, 0.5));
        assert_eq!(unbounded(&data.ints, 7), data.ints.iter().sum::<i64>() + 7);
    }
}

/// Has the size of an `f64`, and a `+` that is not associative.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Halving(f64);

impl Add for Halving {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 / 2.0 + other.0)
    }
}

#[test]
fn any_other_type_runs_in_order() {
    let values = Vec::from_iter(Data::new(70_001).x.into_iter().map(Halving));
    assert_eq!(unbounded(&values, Halving(1.0)), values.iter().copied().fold(Halving(1.0), Add::add));
}

#[test]
fn a_loop_on_one_thread_has_the_same_bits() {
    #[parallel_reduce]
    fn shared(values: &[f32], scale: &Rc<f32>) -> f32 {
        let mut sum = 0.0;
        for v in values {
            sum += v * **scale;
        }
        sum
    }
    let singles = Data::new(300_001).singles;
    assert_eq!(shared(&singles, &Rc::new(1.0)), bounded(&singles, 0.0));
}

#[test]
fn a_vector_sum_has_the_same_bits_on_one_thread() {
    macro_rules! total {
        ($name:ident $($option:tt)*) => {
            #[parallel_reduce(sum(sum), $($option)*)]
            fn $name(values: &[f32]) -> glam::Vec2 {
                let mut sum = glam::Vec2::ONE;
                for &v in values {
                    sum += glam::vec2(v, v * v);
                }
                sum
            }
        };
    }
    total!(alone threads = false);
    total!(shared);
    for data in [0, 100, 127, 128, 1000, 8192, 8193, 70_001].map(Data::new) {
        assert_eq!(alone(&data.singles), pool(3).install(|| shared(&data.singles)), "n = {}", data.n);
    }
}

/// Numbers its elements from the end, and has a slice as its `Deref` target.
#[derive(Debug)]
struct Backwards(Vec<i64>);

impl std::ops::Deref for Backwards {
    type Target = [i64];
    fn deref(&self) -> &[i64] {
        &self.0
    }
}

impl Index<usize> for Backwards {
    type Output = i64;
    fn index(&self, at: usize) -> &i64 {
        &self.0[self.0.len() - 1 - at]
    }
}

impl IndexMut<usize> for Backwards {
    fn index_mut(&mut self, at: usize) -> &mut i64 {
        self.0.iter_mut().nth_back(at).unwrap()
    }
}

cases! {
    exact fn a_container_with_its_own_index_is_written_in_order(d) -> (Backwards, Backwards) {
        let (mut copy, mut bins) = (Backwards(vec![0; d.n]), Backwards(vec![0; 50]));
        for i in 0..d.n {
            copy[i] = d.ints[i];
        }
        for i in 0..d.n {
            bins[d.keys[i]] += d.ints[i];
        }
        (copy, bins)
    }

    exact fn a_cell_that_a_call_changes_is_changed_in_order(d) -> (Vec<i64>, i64) {
        let (state, mut out) = (Cell::new(0), vec![0; d.n]);
        for i in 0..d.n {
            out[i] = stirred(&state, d.ints[i]);
        }
        (out, state.get())
    }
}

fn stirred(state: &Cell<i64>, v: i64) -> i64 {
    state.replace(state.get() / 2 + v)
}

/// Takes no `usize`, and has a slice as its `Deref` target.
#[derive(Debug)]
struct Numbered<I>(Vec<i64>, fn(I) -> usize);
#[derive(Clone, Copy, Debug)]
struct Node(usize);

impl<I> Index<I> for Numbered<I> {
    type Output = i64;
    fn index(&self, at: I) -> &i64 {
        &self.0[self.1(at)]
    }
}

impl<I> IndexMut<I> for Numbered<I> {
    fn index_mut(&mut self, at: I) -> &mut i64 {
        &mut self.0[self.1(at)]
    }
}

#[derive(Debug)]
struct Digest(i64);

impl std::ops::AddAssign<i64> for Digest {
    fn add_assign(&mut self, v: i64) {
        self.0 = self.0.wrapping_mul(31).wrapping_add(v);
    }
}

struct Holder<'a> {
    state: &'a mut i64,
    weight: i64,
}

fn advanced(state: &mut i64, weight: i64) -> i64 {
    *state = (*state * 5 + weight) % 1009;
    *state
}

trait Float: Copy {
    fn max(self, other: Self) -> Self;
}

impl Float for f64 {
    fn max(self, other: Self) -> Self {
        f64::max(self, other)
    }
}

cases! {
    exact fn a_container_with_other_subscripts_is_written_in_order(d) -> (Vec<i64>, Vec<i64>) {
        let mut copy = Numbered::<u32>(vec![0; d.n + 1], |at| at as usize);
        let mut bins = Numbered::<Node>(vec![0; 51], |at| at.0 + 1);
        for i in 0..d.n as u32 {
            copy[i] = d.ints[i as usize];
        }
        for i in 1..d.n as u32 {
            copy[i] += copy[i - 1];
        }
        for i in 0..d.n {
            bins[Node(d.keys[i])] += d.ints[i];
        }
        (copy.0, bins.0)
    }

    exact fn an_operator_may_take_another_type(d) -> Digest {
        let mut digest = Digest(1);
        for &v in &d.ints {
            digest += v;
        }
        digest
    }

    exact fn a_field_that_a_call_reborrows_is_changed_in_order(d) -> (i64, i64) {
        let (holder, mut total, mut chain) = (Holder { state: &mut 1, weight: 3 }, 0, 0i64);
        for &v in &d.ints {
            total += v * advanced(holder.state, holder.weight);
        }
        for &v in &d.ints {
            chain = (chain ^ advanced(holder.state, v)).wrapping_mul(31);
        }
        (total, chain)
    }

    exact fn a_number_trait_names_the_maximum(d) -> f64 {
        let mut peak = 0.0;
        for &v in &d.x {
            peak = Float::max(peak, v);
        }
        peak
    }
}

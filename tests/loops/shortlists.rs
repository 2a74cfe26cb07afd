//! The best few: bounded heaps and cascades.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

/// Its order ignores its name, so which of two equal ones a heap keeps depends on its layout.
#[derive(Clone, Debug)]
struct Near {
    distance: f64,
    name: usize,
}

impl Ord for Near {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance)
    }
}

impl PartialOrd for Near {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Near {}

impl PartialEq for Near {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

/// Its derived `PartialOrd` disagrees with its `Ord` about a NaN.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Loose(f64);

impl Eq for Loose {}

#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for Loose {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

cases! {
    exact fn a_heap_of_references_keeps_the_same_ones_on_ties(d) -> Vec<usize> {
        let mut heap = BinaryHeap::new();
        for key in &d.ints {
            heap.push(key);
            if heap.len() > 40 {
                heap.pop();
            }
        }
        let address = |key: &i64| std::ptr::from_ref(key).addr() - d.ints.as_ptr().addr();
        heap.into_sorted_vec().into_iter().map(address).collect()
    }

    exact fn a_heap_that_starts_with_a_nan(d) -> Vec<u64> {
        let mut heap = BinaryHeap::from([Loose(f64::NAN)]);
        for &x in &d.x {
            heap.push(Loose(x));
            if heap.len() > 30 {
                heap.pop();
            }
        }
        heap.into_sorted_vec().into_iter().map(|it| it.0.to_bits()).collect()
    }

    exact fn a_heap_pushes_and_pops(d) -> Vec<(i64, usize)> {
        let mut heap = BinaryHeap::new();
        for (i, &v) in d.ints.iter().enumerate() {
            heap.push((v, i));
            if heap.len() > 10 {
                heap.pop();
            }
        }
        heap.into_sorted_vec()
    }

    exact fn a_heap_of_the_largest_tests_its_top(d) -> Vec<u64> {
        let (mut heap, most) = (BinaryHeap::from([Reverse(3)]), d.n / 100 + 1);
        for &x in &d.x {
            let bits = x.to_bits();
            if heap.len() < most {
                heap.push(Reverse(bits));
            } else if let Some(&Reverse(least)) = heap.peek() && bits > least {
                heap.pop();
                heap.push(Reverse(bits));
            }
        }
        let mut all: Vec<u64> = heap.into_iter().map(|item| item.0).collect();
        all.sort_unstable();
        all
    }

    exact fn equal_items_that_differ_are_the_plain_loop_s(d) -> Vec<usize> {
        let (mut apart, mut tied) = (BinaryHeap::new(), BinaryHeap::new());
        for (name, &distance) in d.x.iter().enumerate() {
            apart.push(Near { distance, name });
            if apart.len() > 5 {
                apart.pop();
            }
        }
        for (name, &v) in d.ints.iter().enumerate() {
            let near = Near { distance: v as f64, name };
            if tied.len() < 5 {
                tied.push(near);
            } else {
                let mut top = tied.peek_mut().unwrap();
                if near < *top {
                    *top = near;
                }
            }
        }
        [apart.into_sorted_vec(), tied.into_sorted_vec()].concat().iter().map(|near| near.name).collect()
    }

    exact fn the_three_largest_with_a_nan(d) -> ([f64; 3], usize) {
        let (mut top, mut at, x) = ([f64::NEG_INFINITY; 3], 0, d.x_with(f64::NAN));
        for i in 0..d.n {
            if x[i] > top[0] {
                (top[2], top[1], top[0], at) = (top[1], top[0], x[i], i);
            } else if x[i] > top[1] {
                (top[2], top[1]) = (top[1], x[i]);
            } else if x[i] > top[2] {
                top[2] = x[i];
            }
        }
        (top, at)
    }

    exact fn the_last_two_of_the_smallest_beside_a_sum(d) -> ([usize; 2], i64) {
        let (mut first, mut second, mut first_at, mut second_at, mut sum) = (i64::MAX, i64::MAX, 0, 0, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            sum += v;
            if v <= second {
                (second, second_at) = (v, i);
                if second <= first {
                    std::mem::swap(&mut first, &mut second);
                    std::mem::swap(&mut first_at, &mut second_at);
                }
            }
        }
        ([first_at, second_at], sum)
    }

    close fn sorted_items_and_keys_that_start_out_of_order(d) -> (usize, usize, f64) {
        let (mut first, mut second, mut sum) = (0, 5, 0.0);
        for i in 0..d.n {
            sum += d.x[i] / 3.0;
            if i > first {
                second = first;
                first = i;
            } else if i > second {
                second = i;
            }
        }
        (first, second, sum)
    }
}

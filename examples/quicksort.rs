//! Quicksort as three filters. It shows the primitives at work, and is no rival to a real sort.

mod support;

use parallel_reduce::{filter, map};
use support::{timed, uniform};

fn quicksort(items: &[u32]) -> Vec<u32> {
    let [_, _, ..] = items else { return items.to_vec() };
    let pivot: u32 = items[items.len() / 2];
    let sides: [Vec<u32>; 2] = [filter(items, |&x: &u32| x < pivot), filter(items, |&x: &u32| x > pivot)];
    // Primitives nest: the two sides may be sorted at once.
    let sorted: Vec<Vec<u32>> = map(&sides, |side: &Vec<u32>| quicksort(side));
    [&sorted[0][..], &filter(items, |&x: &u32| x == pivot), &sorted[1]].concat()
}

fn main() {
    let mut items: Vec<u32> = (0..1_000_000).map(|i: u64| (uniform(i) * 1e5) as u32).collect();
    let (sorted, time) = timed(3, || quicksort(&items));
    items.sort_unstable();
    assert!(sorted == items);
    println!("sorted {} numbers in {time:.1?}", items.len());
}

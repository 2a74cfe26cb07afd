//! Expansions in the strictest surroundings: no prelude, no `unsafe`, and every lint an error.

#![no_implicit_prelude]
#![forbid(unsafe_code, unused_must_use)]
#![deny(warnings, clippy::pedantic, unused_qualifications, trivial_casts, trivial_numeric_casts)]

use crate::library::parallel_reduce;
use ::std::assert_eq;
use ::std::convert::From;

const N: usize = 20_000;

fn numbers() -> ::std::vec::Vec<u32> {
    ::std::iter::Iterator::collect(0..20_000)
}

#[parallel_reduce(crate = crate::library)]
fn classes(values: &[u32], bins: &mut [u64], running: &mut [u64]) -> (u64, u32, usize, u32, bool) {
    let (mut sum, mut best, mut at, mut hash, mut odd) = (0, 0, 0, 0, false);
    for i in 0..N {
        let next = sum + u64::from(values[i]);
        sum = next;
        running[i] = sum;
        bins[values[i] as usize % 2] += 1;
        if values[i] > best {
            (best, at) = (values[i], i);
        }
        hash = (hash * 2 + values[i] % 2) % 3;
        odd = !odd;
        if values[i] == 19_999 {
            break;
        }
    }
    (sum, best, at, hash, odd)
}

#[parallel_reduce(crate = crate::library, check)]
fn others(values: &[u32], rows: &mut [u32], counts: &mut ::std::collections::BTreeMap<u32, u32>) -> (u32, u64) {
    let (mut i, mut total) = (0, 0);
    while i < values.len() {
        *counts.entry(values[i] % 2).or_insert(0) += 1;
        let wider = total + u64::from(values[i]);
        total = wider;
        i += 1;
    }
    for i in 0..N / 2 {
        for j in 0..2 {
            rows[2 * i + j] = values[i];
        }
    }
    (rows[N - 1], total)
}

#[test]
fn every_class_needs_no_prelude() {
    let (mut bins, mut running) = ([0; 2], ::std::vec![0; N]);
    assert_eq!(classes(&numbers(), &mut bins, &mut running), (199_990_000, 19_999, 19_999, 1, false));
    assert_eq!((bins, running[4]), ([10_000; 2], 10));
    let mut counts = ::std::collections::BTreeMap::new();
    assert_eq!(others(&numbers(), &mut numbers(), &mut counts), (9_999, 199_990_000));
    assert_eq!(counts[&1], 10_000);
}

#[test]
fn chains_need_only_their_trait() {
    use ::std::iter::Iterator;
    use ::std::option::Option;
    #[parallel_reduce(crate = crate::library)]
    fn chains(values: &[u32]) -> (usize, Option<u32>, Option<&u32>, Option<usize>) {
        let even = values.iter().filter(|&&value| value % 2 == 0).count();
        let least = values.iter().map(|value| value + 1).min();
        let nearest = values.iter().min_by_key(|value| value.abs_diff(77));
        (even, least, nearest, values.iter().position(|&value| value == 9000))
    }
    assert_eq!(
        chains(&(0..20_000).collect::<::std::vec::Vec<u32>>()),
        (10_000, Option::Some(1), Option::Some(&77), Option::Some(9000))
    );
}

trait Weighed: ::std::marker::Sync {
    fn weight(&self, i: usize) -> usize;

    #[parallel_reduce(crate = crate::library)]
    fn total(&self) -> usize {
        let mut total = 0;
        for i in 0..N {
            total += self.weight(i);
        }
        total
    }
}

macro_rules! weighed {
    ($name:ident, $sum:ident, $factor:expr) => {
        struct $name;

        impl Weighed for $name {
            #[parallel_reduce(crate = $crate::library)]
            fn weight(&self, i: usize) -> usize {
                let (mut $sum, mut sum) = (0, 0);
                #[reduce]
                for _ in 0..i % 2 * 300 {
                    $sum += $factor * 2;
                    sum += 1;
                }
                $sum - sum
            }
        }
    };
}

weighed!(Odd, sum, 1 + 2);

#[test]
fn default_methods_and_macros_are_taken() {
    assert_eq!(Odd.total(), 10_000 * 300 * 5);
}

#[test]
fn a_loop_between_awaits_leaves_the_future_sendable() {
    use ::std::future::{Future, ready};
    use ::std::task::{Context, Poll, Waker};
    #[parallel_reduce(crate = crate::library)]
    async fn total() -> usize {
        let mut total = ready(1).await;
        for i in 0..ready(N).await {
            total += i;
        }
        ready(total).await
    }
    fn finish(future: impl Future<Output = usize> + ::std::marker::Send) -> Poll<usize> {
        ::std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
    }
    assert_eq!(finish(total()), Poll::Ready(199_990_001));
}

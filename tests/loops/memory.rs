//! Loops too long for the cache, whose kernels stop now and then to ask for items. Every sum here is exact in any order.

use crate::harness::{hash, panic_message, pool};
use parallel_reduce::parallel_reduce;

const N: usize = 1_100_003;

macro_rules! loops {
    ($($module:ident $(#[$attribute:meta])?;)*) => {$(
        mod $module {
            $(#[$attribute])?
            pub fn all(x: &[f64], keys: &[u32]) -> ([Vec<f64>; 4], u32, f64) {
                let (mut mapped, mut sums, mut cut) = (x.to_vec(), vec![0.0; x.len()], vec![0.0; x.len()]);
                let mut bins = vec![0.0; 100];
                for (out, v) in mapped.iter_mut().zip(x.iter().rev().skip(3)) {
                    *out += 2.0 * v;
                }
                let mut mixed = 0u32;
                for &key in keys {
                    mixed = mixed.wrapping_add(key * key);
                }
                let mut total = 0.0;
                for i in 0..x.len() {
                    bins[keys[i] as usize] += x[i];
                    total += x[i];
                }
                let mut sum = 0.0;
                for i in 0..x.len() {
                    sum += x[i];
                    sums[i] = sum;
                }
                for i in 0..x.len() {
                    let doubled = 2.0 * x[i];
                    if doubled > 1000.0 {
                        break;
                    }
                    cut[i] = doubled;
                }
                ([mapped, sums, cut, bins], mixed, total)
            }
        }
    )*};
}
loops! {
    plain;
    annotated #[super::parallel_reduce];
}

fn inputs() -> (Vec<f64>, Vec<u32>) {
    let x = (0..N).map(|i| if i == N - 777 { 501.0 } else { (hash(i) % 64) as f64 - 30.0 });
    (x.collect(), (0..N).map(|i| (hash(i + N) % 100) as u32).collect())
}

#[test]
fn each_kind_gets_the_plain_answer_in_call_after_call() {
    let (x, keys) = inputs();
    let expected = plain::all(&x, &keys);
    for pool in [1, 3].map(pool) {
        assert!(pool.install(|| (0..3).all(|_| annotated::all(&x, &keys) == expected)));
    }
}

#[test]
fn a_late_index_out_of_range_panics() {
    let (x, mut keys) = inputs();
    (keys[N - 70], keys[N - 9]) = (100, 101);
    let expected = panic_message(|| plain::all(&x, &keys));
    for pool in [1, 3].map(pool) {
        assert_eq!(pool.install(|| panic_message(|| annotated::all(&x, &keys))), expected);
    }
}

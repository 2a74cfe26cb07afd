//! What makes the plain loop panic makes the annotated one panic.

use crate::harness::{Data, panic_message, pool};
use crate::threads::Witness;
use parallel_reduce::parallel_reduce;

const N: usize = 300_000;

#[test]
fn the_first_panic_reaches_the_caller() {
    #[parallel_reduce]
    fn checked(from: usize) -> f64 {
        let mut sum = 0.0;
        for i in 0..N {
            assert!(i < from, "item {i}");
            sum += (i as f64).sin();
        }
        sum
    }
    for from in [0, 100, 8192, N - 1] {
        assert_eq!(panic_message(|| pool(3).install(|| checked(from))), format!("item {from}"));
    }
}

#[test]
fn the_first_panic_wins_over_that_of_an_earlier_stage() {
    #[parallel_reduce]
    fn spend(prices: &[u64], keys: &[usize], budget: u64, out: &mut [u64]) {
        let mut spent = 0;
        for i in 0..keys.len() {
            let listed = prices.get(keys[i]).expect("no such key");
            spent += prices[keys[i]];
            assert!(spent <= budget, "over budget at {i}");
            out[i] = spent + listed;
        }
    }
    #[parallel_reduce]
    fn drawn(prices: &[u64], keys: impl Iterator<Item = usize>, budget: u64, witness: &Witness) {
        let mut spent = 0;
        for (i, key) in keys.enumerate() {
            let listed = prices.get(key).expect("no such key");
            spent += prices[key] + (0.0 * witness.see(i)) as u64;
            assert!(spent + listed - 1 <= budget, "over budget at {i}");
        }
    }
    let mut keys = vec![0; N];
    keys[N / 2] = 9;
    for threads in [1, 3].map(pool) {
        for (budget, expected) in [(N as u64 / 2 - 5, "over budget at 149995"), (N as u64, "no such key")] {
            assert_eq!(panic_message(|| threads.install(|| spend(&[1], &keys, budget, &mut vec![0; N]))), expected);
        }
        for (budget, expected) in [(95, "over budget at 95"), (200, "no such key")] {
            let few = keys[N / 2 - 100..N / 2 + 100].iter().copied().filter(|_| true);
            let run = || drawn(&[1], few, budget, &Witness::default());
            assert_eq!(panic_message(|| threads.install(run)), expected);
        }
    }
}

#[test]
fn a_short_slice_is_out_of_bounds() {
    #[parallel_reduce]
    fn dot(a: &[f64], b: &[f64]) -> f64 {
        let mut sum = 0.0;
        for i in 0..a.len() {
            sum += a[i] * b[i];
        }
        sum
    }
    let x = Data::new(N).x;
    assert_eq!(panic_message(|| dot(&x, &x[1..])), "index out of bounds: the len is 299999 but the index is 299999");
}

macro_rules! under_each_strategy {
    ($($strategy:ident)*) => {$(
        #[test]
        fn $strategy() {
            #[parallel_reduce(strategy = $strategy)]
            fn count(target: &mut [u16], keys: &[usize]) {
                for &key in keys {
                    target[key] += 1;
                }
            }
            let mut keys = Data::new(N).keys;
            keys[N - 9] = 50;
            let message = panic_message(|| pool(2).install(|| count(&mut [0; 50], &keys)));
            assert_eq!(message, "index out of bounds: the len is 50 but the index is 50");

            let wrapped = || pool(2).install(|| { let mut one = [0]; count(&mut one, &vec![0; N]); one[0] });
            if cfg!(debug_assertions) {
                assert_eq!(panic_message(wrapped), "attempt to add with overflow");
            } else {
                assert_eq!(wrapped(), N as u16);
            }
        }
    )*};
}
under_each_strategy!(auto privatized atomic ordered);

#[test]
fn only_a_debug_build_reports_overflow() {
    #[parallel_reduce]
    fn sum(n: usize) -> u16 {
        let mut sum = 0;
        for _ in 0..n {
            sum += 1;
        }
        sum
    }
    #[parallel_reduce]
    fn power(n: usize) -> u32 {
        let mut power = 1;
        for _ in 0..n {
            power *= 3;
        }
        power
    }
    if cfg!(debug_assertions) {
        assert_eq!(panic_message(|| sum(N)), "attempt to add with overflow");
        assert_eq!(panic_message(|| power(N)), "attempt to multiply with overflow");
    } else {
        assert_eq!((sum(N), power(N)), (N as u16, 3u32.wrapping_pow(N as u32)));
    }
}

#[test]
fn the_first_panic_of_a_light_loop_reaches_the_caller() {
    #[parallel_reduce(block = 64)]
    fn gather(table: &[f64], keys: &[usize]) -> f64 {
        let mut sum = 0.0;
        for &key in keys {
            sum += table[key];
        }
        sum
    }
    for from in [0, 100, N / 3 + 1, N / 2, N - 1] {
        let keys = Vec::from_iter((0..N).map(|i| if i < from { 0 } else { i + 1 }));
        let expected = format!("index out of bounds: the len is 1 but the index is {}", from + 1);
        assert_eq!(panic_message(|| pool(3).install(|| gather(&[1.0], &keys))), expected);
    }
}

#[test]
fn a_candidate_that_cannot_win_has_its_indices_checked() {
    #[parallel_reduce(strategy = ordered)]
    fn choose(best: &mut [Vec<(f64, usize)>], items: &[(usize, usize, f64)], witness: &Witness) {
        for (i, &(k, d, x)) in items.iter().enumerate() {
            let x = x + witness.see(0);
            if x <= best[k][d].0 {
                best[k][d] = (x, i);
            }
        }
    }
    for (k, d, len) in [(5, 0, 2), (1, 5, 3)] {
        let mut items = vec![(0, 0, 1.0); 60];
        items[59] = (k, d, f64::NAN);
        let run = || choose(&mut vec![vec![(0.0, 0); 3]; 2], &items, &Witness::default());
        let expected = format!("index out of bounds: the len is {len} but the index is 5");
        assert_eq!(panic_message(|| pool(2).install(run)), expected);
    }
}

#[test]
fn a_panic_in_the_body_comes_before_a_later_one_in_the_iterator() {
    #[parallel_reduce]
    fn sum(items: impl Iterator<Item = usize>, fatal: usize, witness: &Witness) -> f64 {
        let mut sum = 0.0;
        for i in items {
            assert!(i != fatal, "body");
            sum += witness.see(i);
        }
        sum
    }
    for (fatal, expected) in [(800, "body"), (950, "iterator")] {
        let run = || sum((0..2000).inspect(|&i| assert!(i != 900, "iterator")), fatal, &Witness::default());
        assert_eq!(panic_message(|| pool(2).install(run)), expected);
    }
}

#[test]
fn a_scan_keeps_the_panics_of_its_early_stage() {
    #[parallel_reduce]
    fn in_one_pass(x: &[f64], out: &mut [f64]) {
        let mut sum = 0.0;
        for i in 0..x.len() {
            assert!(x[i] >= 0.0, "a negative item");
            sum += x[i];
            out[i] = sum;
        }
    }
    #[parallel_reduce]
    fn asserted_before_a_reset(x: &[f64], out: &mut [f64]) {
        let mut level = 0.0;
        for i in 0..x.len() {
            assert!(x[i] >= 0.0, "a negative item");
            level = if i % 3 == 0 { 1.0 } else { 0.5 * level + x[i] };
            out[i] = level;
        }
    }
    #[parallel_reduce]
    fn divided_before_a_reset(x: &[f64], out: &mut [f64]) {
        let (mut hash, mut older) = (0u32, 0.0);
        for (i, &item) in x.iter().enumerate() {
            hash = if i % 3 == 0 { 1 } else { hash.wrapping_mul(31).wrapping_add(7 / item as u32) };
            out[i] = older;
            older = item;
        }
        out[0] = f64::from(hash);
    }
    let mut x = Vec::from_iter((0..300_000).map(|i| f64::from(1 + i % 7)));
    x[200_002] = -1.0;
    for pool in [1, 3].map(pool) {
        let message = |run: fn(&[f64], &mut [f64])| pool.install(|| panic_message(|| run(&x, &mut vec![0.0; x.len()])));
        assert_eq!([message(in_one_pass), message(asserted_before_a_reset)], ["a negative item"; 2]);
        assert_eq!(message(divided_before_a_reset), "attempt to divide by zero");
    }
}

//! With overflow checks, a loop panics exactly if the plain one does. Without them it wraps alike.

use crate::harness::pool;
use std::panic::catch_unwind;

/// Each function of `n` and `fault` must agree with its plain twin, wherever the fault is, and with none.
macro_rules! overflows {
    ($(fn $name:ident($n:ident, $fault:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain($n: usize, $fault: usize) -> i128 $body
            #[parallel_reduce::parallel_reduce(block = 64)]
            fn annotated($n: usize, $fault: usize) -> i128 $body
            const N: usize = 100_000;
            for (threads, fault) in [(1, N), (3, N), (1, 70), (3, 4097), (3, N - 9)] {
                let expected = catch_unwind(|| plain(N, fault)).ok();
                assert_eq!(expected.is_none(), cfg!(debug_assertions) && fault < N, "the plain loop, at {fault}");
                assert_eq!(pool(threads).install(|| catch_unwind(|| annotated(N, fault)).ok()), expected, "at {fault}");
            }
        }
    )*};
}

overflows! {
    fn a_depth_that_comes_back(n, fault) {
        let mut depth = 0usize;
        for i in 0..n {
            if (i % 2 == 0) != (i / 2 == fault / 2) { depth += 1 } else { depth -= 1 }
        }
        depth as i128
    }

    fn a_signed_sum_that_comes_back(n, fault) {
        let mut sum = i32::MAX - 1;
        for i in 0..n {
            sum += (1 - 2 * (i % 2) as i32) * if i / 2 == fault / 2 { 2 } else { 1 };
        }
        sum.into()
    }

    fn lanes_that_overflow_alone(n, fault) {
        (0..n).map(|i| if i % 2 == 0 || i == fault | 1 { 100i8 } else { -100 }).sum::<i8>().into()
    }

    fn a_product_that_is_zeroed_later(n, fault) {
        let mut product = 200u8;
        for i in 0..n {
            product *= if i == fault { 2 } else { u8::from(i != n - 1) };
        }
        product.into()
    }

    fn a_recurrence_that_forgets(n, fault) {
        let mut acc = 0u8;
        for i in 0..n {
            acc = acc * u8::from(i == fault) + 200;
        }
        acc.into()
    }

    fn an_element_that_comes_back(n, fault) {
        let mut stock = [0u32; 3];
        for i in 0..n {
            if (i % 2 == 0) != (i / 2 == fault / 2) { stock[i / 2 % 3] += 1 } else { stock[i / 2 % 3] -= 1 }
        }
        stock[0].into()
    }

    fn a_running_sum_that_comes_back(n, fault) {
        let (mut depth, mut out) = (0u32, vec![0; n]);
        for i in 0..n {
            if (i % 2 == 0) != (i / 2 == fault / 2) { depth += 1 } else { depth -= 1 }
            out[i] = depth;
        }
        out[n / 2].into()
    }

    fn an_open_range_that_ends(n, fault) {
        let mut bits = 0;
        for (i, _) in (u32::MAX - (fault + 3 * usize::from(fault == n)) as u32..).zip(0..n) {
            bits ^= i;
        }
        bits.into()
    }

    fn the_payload_of_a_winner_that_is_beaten(n, fault) {
        let (mut best, mut at) = (0, 0);
        for i in 0..n {
            if i > best {
                (best, at) = (i, i.abs_diff(fault) - 1);
            }
        }
        at as i128
    }

    fn an_operand_past_an_exit(n, fault) {
        for i in 0..2 * n {
            if fault - i.min(n) * usize::from(i != n) - usize::from(i > n) * 2 * n == n && i > 0 {
                return i as i128;
            }
        }
        0
    }
}

//! Subscripts that wrap around the end of their container.

use crate::harness::pool;
use parallel_reduce::parallel_reduce;

cases! {
    exact fn neighbours_on_a_ring(d) -> Vec<u32> {
        let (n, mut out) = (d.n, vec![0; d.n]);
        for i in 0..n {
            out[i] = u32::from(d.bytes[(i + n - 1) % n]) * 256 + u32::from(d.bytes[(i + 1) % n]);
        }
        out
    }

    exact fn a_short_key_takes_many_turns(d) -> u64 {
        let (key, mut sum) = (std::hint::black_box(vec![3, 1, 4, 1, 5, 9, 2]), 0);
        for i in 0..d.n {
            sum += u64::from(d.bytes[i]) * key[(i + 3) % key.len()];
        }
        sum
    }

    exact fn a_signed_remainder_keeps_its_sign(d) -> i64 {
        let (period, mut sum) = (std::hint::black_box(200), 0);
        for &byte in &d.bytes {
            sum += (i64::from(byte) - 128) % period;
        }
        sum
    }

    exact fn a_circular_filter_in_a_nest(d) -> Vec<u32> {
        let (n, taps, mut out) = (d.n, d.n.min(40), vec![0; d.n]);
        for i in 0..n {
            let mut sum = 0;
            for k in 0..taps {
                sum += u32::from(d.bytes[k]) * u32::from(d.bytes[(i + n - k) % n]);
            }
            out[i] = sum;
        }
        out
    }
}

#[test]
#[should_panic = "remainder with a divisor of zero"]
fn a_period_of_zero_panics() {
    #[parallel_reduce]
    fn total(x: &[u32], period: usize) -> u32 {
        (0..x.len()).map(|i| x[(i + 1) % period]).sum()
    }
    pool(2).install(|| total(&[1; 10_000], 0));
}

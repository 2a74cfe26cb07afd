//! Every range that std runs.

cases! {
    exact fn a_while_over_more_than_a_usize(d) -> (u32, u128, u32, i128) {
        let (mut t, end, mut ticks) = (0u128, (d.n as u128) << 70, 0);
        while t < end {
            ticks += 1;
            t += 1 << 70;
        }
        let (mut down, mut tocks) = (i128::MAX, 0);
        while down > i128::MAX - ((d.n as i128) << 100) {
            tocks += 1;
            down -= 1 << 100;
        }
        (ticks, t, tocks, down)
    }

    exact fn adapters_of_wide_ranges(d) -> [u128; 6] {
        let mut bits = [0u128; 6];
        for i in (0..=u64::MAX).step_by(1 << 50).take(d.n) {
            bits[0] += u128::from(i);
        }
        for i in (0..=u64::MAX).rev().take(d.n) {
            bits[1] += u128::from(i);
        }
        for i in (0u64..).skip(5000).take(d.n) {
            bits[2] += u128::from(i);
        }
        for (offset, chunk) in (0usize..).step_by(8).zip(d.bytes.chunks(8)) {
            bits[3] += (offset + chunk.len()) as u128;
        }
        for (i, x) in (i128::MIN..i128::MAX).rev().skip(7).step_by(usize::MAX).zip(&d.bytes) {
            bits[4] ^= i as u128 ^ u128::from(*x);
        }
        for (i, k) in (0..u128::MAX).skip(usize::MAX).skip(usize::MAX).take(d.n).enumerate() {
            bits[5] += k ^ i as u128;
        }
        bits
    }

    exact fn an_exit_from_a_range_with_no_length(d) -> Option<u128> {
        (5..u128::MAX).find(|&i| i == 5 + d.n as u128)
    }

    exact fn an_iterator_in_a_variable_is_not_skipped_item_by_item(d) -> i64 {
        let long = d.ints.repeat(8);
        let (items, mut sum) = (long.iter().cloned(), 0);
        for v in items {
            sum += v;
        }
        sum
    }
}

#[test]
fn a_chunk_size_is_evaluated_once() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static SIZE: AtomicUsize = AtomicUsize::new(2);
    struct Shrinking;
    impl std::ops::Mul<usize> for Shrinking {
        type Output = usize;
        fn mul(self, by: usize) -> usize {
            SIZE.swap(1000, Relaxed) * by
        }
    }
    const K: Shrinking = Shrinking;
    #[parallel_reduce::parallel_reduce(block = 8)]
    fn number(cells: &mut [usize]) {
        for (i, chunk) in cells.chunks_mut(K * 2).enumerate() {
            chunk.fill(i);
        }
    }
    let mut cells = vec![0; 4000];
    number(&mut cells);
    assert_eq!(cells, Vec::from_iter((0..4000).map(|i| i / 4)));
}

use std::collections::VecDeque;

cases! {
    close fn beside_a_sum(d) -> (Vec<f64>, f64) {
        let (mut out, mut sum) = (vec![9.0; d.n], 0.0);
        for i in 0..d.n {
            out[i] = d.x[i].exp();
            sum += out[i] / out.len() as f64;
        }
        (out, sum)
    }

    exact fn at_an_offset_and_backwards(d) -> (Vec<f64>, Vec<f64>) {
        let (mut smooth, mut mirrored) = (vec![9.0; d.n], vec![9.0; d.n]);
        for i in 1..d.n.max(1) - 1 {
            let next = i + 1;
            smooth[next] = d.x[i - 1] + d.x[next];
        }
        for i in (0..d.n as u32).rev() {
            mirrored[d.n - 1 - i as usize] += d.x[i as usize];
        }
        (smooth, mirrored)
    }

    exact fn under_a_guard_into_a_short_target(d) -> Vec<[i64; 2]> {
        let mut out = vec![[0; 2]; d.n / 2];
        for (i, &v) in d.ints.iter().enumerate() {
            if i < out.len() && v > 0 {
                out[i][1] = v;
            }
        }
        out
    }

    exact fn a_deque_is_read_by_its_own_index(d) -> Vec<i64> {
        let mut queue = VecDeque::from(d.ints.clone());
        queue.rotate_left(d.n / 3);
        let mut out = vec![0; d.n];
        for i in 0..d.n {
            out[i] = queue[i];
        }
        out
    }
}

#[test]
fn unchecked_access_counts_as_indexing() {
    #[parallel_reduce::parallel_reduce]
    fn doubled_until_negative(values: &[i64], out: &mut [i64]) {
        for i in 0..usize::MAX {
            // SAFETY: the caller puts a negative value within both slices.
            let value = unsafe { *values.get_unchecked(i) };
            if value < 0 {
                break;
            }
            // SAFETY: as above.
            unsafe { *out.get_unchecked_mut(i) = 2 * value };
        }
    }
    let (values, mut out) = (Vec::from_iter((-1..100_000).rev()), vec![-7; 100_001]);
    doubled_until_negative(&values, &mut out);
    assert!(out.into_iter().eq((0..100_000).rev().map(|v| 2 * v).chain([-7])));
}

#[test]
fn a_type_with_its_own_index_is_not_taken_for_its_slice() {
    struct OneBased(Vec<u64>);
    impl std::ops::Deref for OneBased {
        type Target = [u64];
        fn deref(&self) -> &[u64] {
            &self.0
        }
    }
    impl std::ops::Index<usize> for OneBased {
        type Output = u64;
        fn index(&self, i: usize) -> &u64 {
            &self.0[i - 1]
        }
    }
    #[parallel_reduce::parallel_reduce]
    fn weighted(values: &OneBased) -> u64 {
        let mut sum = 0;
        for i in 1..values.len() {
            sum += i as u64 * values[i];
        }
        sum
    }
    assert_eq!(weighted(&OneBased(Vec::from_iter(1..=1001))), 333_833_500);
}

cases! {
    exact fn an_unsafe_block_around_the_loop(d) -> i64 {
        let mut sum = 0;
        // SAFETY: every vector has `n` items.
        unsafe {
            for i in 0..d.n {
                sum += *d.ints.get_unchecked(i);
            }
        }
        sum
    }
}

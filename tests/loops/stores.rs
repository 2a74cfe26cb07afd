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

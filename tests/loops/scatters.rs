use crate::harness::KEYS;

macro_rules! under_each_strategy {
    ($($strategy:ident: $floats:ident)*) => {$(
        mod $strategy {
            use super::*;
            cases! {
                $floats fn colliding_floats [strategy = $strategy] (d) -> Vec<f64> {
                    let mut target = vec![0.5; KEYS];
                    for i in 0..d.n {
                        let other = (d.keys[i] + 1) % target.len();
                        target[d.keys[i]] += d.x[i].sin();
                        target[other] = target[other] - d.y[i];
                        target[0] += 1.0;
                    }
                    target
                }

                close fn several_targets_and_a_sum [strategy = $strategy] (d) -> (Vec<usize>, [i64; 256], f64) {
                    let (mut left, mut peaks, mut total) = (vec![d.n; KEYS], [-50; 256], 0.0);
                    for (i, &key) in d.keys.iter().enumerate() {
                        left[key] -= 1;
                        let bin = usize::from(d.bytes[i]);
                        peaks[bin] = peaks[bin].max(d.ints[i]);
                        total += d.x[i];
                    }
                    (left, peaks, total)
                }

                exact fn up_to_a_break [strategy = $strategy] (d) -> [u32; KEYS] {
                    let mut counts = [0; KEYS];
                    for (i, &key) in d.keys.iter().enumerate() {
                        counts[key] += 1;
                        if i == d.n - d.n / 20 {
                            break;
                        }
                    }
                    counts
                }
            }
        }
    )*};
}
under_each_strategy!(auto: close privatized: close ordered: exact);

cases! {
    exact fn atomics [strategy = atomic] (d) -> (Vec<i64>, Vec<f64>, Vec<u8>) {
        let (mut sums, mut counts, mut bits) = (vec![5; KEYS], vec![0.5; KEYS], vec![0; KEYS]);
        for (i, &key) in d.keys.iter().enumerate() {
            sums[key] -= d.ints[i];
            counts[key] += 1.0;
            bits[key] ^= d.bytes[i];
        }
        (sums, counts, bits)
    }

    exact fn a_block_may_hold_the_element(d) -> (Vec<i64>, Vec<i64>, Vec<i64>) {
        let (mut least, mut sums, mut most) = (vec![0; KEYS], vec![0; KEYS], vec![0i64; KEYS]);
        for (i, &key) in d.keys.iter().enumerate() {
            let v = d.ints[i];
            let lesser = if !(v < least[key]) { least[key] } else { v };
            least[key] = lesser;
            sums[key] = { sums[key] } + v;
            most[key] = { let _next = key + 1; most[key] }.max(v);
        }
        (least, sums, most)
    }

    close fn stores_beside_copies [strategy = privatized] (d) -> (Vec<f64>, Vec<usize>, Vec<i64>) {
        let (mut sums, mut last, mut kept, mut count) = (vec![0.0; KEYS], vec![0; KEYS], vec![0; d.n], 0);
        for (i, &key) in d.keys.iter().enumerate() {
            sums[key] += d.x[i];
            last[key] = i;
            if d.ints[i] > 0 {
                kept[count] = d.ints[i];
                count += 1;
            }
        }
        (sums, last, kept)
    }

    exact fn a_large_target_gets_the_plain_bits(d) -> Vec<f64> {
        let mut target = vec![0.0; d.n];
        for (i, x) in d.x.iter().enumerate() {
            target[i * 7919 % (d.n / 2 + 1)] += x.exp();
        }
        target
    }
}

/// The first calls try interleaved tables, among other variants.
#[test]
fn every_variant_of_a_histogram_counts_alike() {
    #[parallel_reduce::parallel_reduce]
    fn count(bytes: &[u8], counts: &mut [u32], masks: &mut [u8; 16]) {
        for &byte in bytes {
            counts[byte as usize] = counts[byte as usize].wrapping_add(1);
            masks[byte as usize % 16] ^= byte;
        }
    }
    for (n, threads) in [(4099, 1), (70_001, 1), (70_001, 3)] {
        let (bytes, mut counts, mut masks) = (crate::harness::Data::new(n).bytes, vec![0; 256], [0; 16]);
        crate::harness::pool(threads).install(|| (0..401).for_each(|_| count(&bytes, &mut counts, &mut masks)));
        let having = |mask: u8, value: u8| bytes.iter().filter(move |&&byte| byte & mask == value);
        assert!((0..=255).all(|value| counts[value as usize] == 401 * having(255, value).count() as u32));
        assert!((0..16).all(|low| masks[low as usize] == having(15, low).fold(0, |mask, byte| mask ^ byte)));
    }
}

//! Loops with `comm`, against the same loops without it.

use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::{self, mpi::topology::SimpleCommunicator};
use rand::{Rng, SeedableRng, rngs::StdRng};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

macro_rules! same_bits {
    ($($sizes:tt fn $name:ident [$($option:tt)*] ($x:ident) -> $result:ty $body:block)*) => {
        fn compare(world: &SimpleCommunicator) {$(
            #[parallel_reduce($($option)*)]
            fn $name($x: &[f64]) -> $result $body
            for n in $sizes {
                #[parallel_reduce(comm = world, $($option)*)]
                fn shared(world: &SimpleCommunicator, $x: &[f64]) -> $result $body
                let x = crate::floats(n);
                assert!(shared(world, &x) == $name(&x), "{} at {n}", stringify!($name));
            }
        )*}
    };
}

same_bits! {
    [0, 1, 200, 1000, 8192, 70_001] fn dense [] (x) -> (f64, f64, f64, usize, u64) {
        let (mut sum, mut acc, mut best, mut at, mut count) = (0.5, 1.0, -2.0, 0, 0);
        for (i, &x) in x.iter().enumerate() {
            sum += x;
            acc = 0.999 * acc + x;
            count += u64::from(x > 0.0);
            if (x * 50.0).round() > best {
                (best, at) = ((x * 50.0).round(), i);
            }
        }
        (sum, acc, best, at, count)
    }

    [3, 39, 40, 1000, 20_001] fn short_blocks [block = 40, threads = false] (x) -> (f32, f64, f64) {
        let (mut product, mut acc) = (1.0, 0.0);
        for &x in x {
            product *= 1.0 + x as f32 / 100.0;
            acc = x * acc + f64::from(x.to_string().len() as u8);
        }
        (product, acc, x.iter().map(|x| x.sin()).sum::<f64>())
    }

    [5, 30_000] fn appends_and_contests [] (x) -> (Vec<f64>, Vec<u8>, String) {
        let (mut large, mut all, mut longest) = (vec![9.0], Vec::new(), String::new());
        for &x in x {
            if x > 0.9 {
                large.push(x);
            }
            all.push((x * 100.0) as u8);
            let word = format!("{:.1}", 1.0 / x);
            if word.len() > longest.len() {
                longest = word;
            }
        }
        (large, all, longest)
    }

    [300, 70_001] fn exact_sums [exact] (x) -> (f64, i64) {
        let (mut sum, mut whole) = (1e10, 0);
        for &x in x {
            sum += x;
            whole += (x * 100.0) as i64;
        }
        (sum, whole)
    }

    [300, 70_001] fn small_targets [] (x) -> (Vec<f64>, Vec<usize>, BTreeMap<i8, f64>, BTreeMap<i8, Vec<usize>>) {
        let (mut bins, mut last, mut sums) = (vec![0.1; 20], vec![0; 20], BTreeMap::new());
        let mut groups = BTreeMap::<i8, Vec<usize>>::new();
        for (i, &x) in x.iter().enumerate() {
            bins[(x * 10.0 + 10.0) as usize] += x;
            last[i % 17] = i;
        }
        for (i, &x) in x.iter().enumerate() {
            *sums.entry((x * 9.0) as i8).or_insert(0.1) += x;
            groups.entry((x * 3.0) as i8).or_default().push(i);
        }
        (bins, last, sums, groups)
    }

    [1000, 140_000] fn mesh [] (x) -> (Vec<[f64; 2]>, f64) {
        let (mut force, mut energy) = (vec![[0.0; 2]; x.len() / 2 + 102], 0.0);
        for (t, &x) in x.iter().enumerate() {
            let pull = x.sin();
            energy += pull * pull;
            for node in [t / 2 + t % 2 * 101, t / 2 + 1, t / 2 + 100] {
                force[node][t % 2] += pull;
            }
        }
        (force, energy)
    }

    [100, 9000, 70_001, 300_000] fn recurrence_beside_updates [] (x) -> (f64, Vec<f64>, f64, Vec<f64>) {
        let (mut level, mut bins, mut gain, mut large) = (1.0, vec![0.0; 20], 1.0, Vec::new());
        for &x in x {
            level = 0.99 * level + x;
            bins[(x * 10.0 + 10.0) as usize] += x;
        }
        for &x in x {
            gain *= 1.0 + x / 1000.0;
            if x > 0.9 {
                large.push(x);
            }
        }
        (level, bins, gain, large)
    }

    [100, 9000, 70_001, 2_200_000] fn coupled [] (x) -> (f64, f64, u32, u32) {
        let (mut position, mut speed, mut a, mut b) = (1.0, 0.0, 1u32, 0u32);
        for &x in x {
            speed = 0.9 * speed - 0.01 * position + x;
            position += 0.1 * speed;
        }
        for &x in x {
            a = (a + u32::from((x * 200.0) as u8)) % 65_521;
            b = (b + a) % 65_521;
        }
        (position, speed, a, b)
    }

    [100, 70_001, 200_000] fn running_values [] (x) -> (Vec<f64>, f64, f64, i64, usize) {
        let (mut sums, mut sum, mut peak, mut fall) = (Vec::new(), 0.0, 0.0f64, 0.0f64);
        let (mut best, mut run, mut words, mut is_inside) = (0, 0, 0, false);
        for &x in x {
            sum += x;
            sums.push(sum);
            peak = peak.max(sum);
            fall = fall.max(peak - sum);
        }
        for &x in x {
            run = (run + (x * 100.0) as i64).max(0);
            best = best.max(run);
            words += usize::from(x > 0.0 && !is_inside);
            is_inside = x > 0.0;
        }
        (sums, peak, fall, best, words)
    }

    [100, 70_001] fn in_order [strategy = ordered] (x) -> (f64, f64) {
        let (mut sum, mut level) = (0.0, 0.0);
        for &x in x {
            sum += x.sin();
            level = 0.5 * level + x;
        }
        (sum, level)
    }

    // The level overflows a third of the way in, where the plain loop must take over on every rank.
    [300_000] fn untrusted_strips [] (x) -> (u64, Vec<usize>) {
        let (mut level, mut large) = (1.0f64, Vec::new());
        for (i, &x) in x.iter().enumerate() {
            level = if i / 40 == 2500 { 1e300 } else { 0.5 } * level + x;
            if x > 0.9 {
                large.push(i);
            }
        }
        (level.to_bits(), large)
    }

    [50_000] fn random_streams [per_block(rng = |block| StdRng::seed_from_u64(block as u64)), custom(text, identity = String::new(), merge = |a, b| a + &b)] (x) -> (f64, String) {
        let (mut rng, mut sum, mut text) = (StdRng::seed_from_u64(0), 0.0, String::new());
        for &x in x {
            sum += x * rng.random::<f64>();
            text.push(if x > 0.0 { '+' } else { '-' });
        }
        (sum, text)
    }
}

/// The ranks divide even a short loop, and do not each run it.
fn check_shares(world: &SimpleCommunicator) {
    #[parallel_reduce]
    fn total(world: &SimpleCommunicator, n: usize, call: &(dyn Fn() -> f64 + Sync)) -> f64 {
        let mut sum = 0.0;
        #[reduce(comm = world)]
        for _ in 0..n {
            sum += call();
        }
        sum
    }
    for n in [24, 100_000] {
        let calls = AtomicUsize::new(0);
        assert_eq!(total(world, n, &|| (calls.fetch_add(1, Relaxed), 1.0).1), n as f64);
        let (ours, size) = (calls.into_inner(), ranks::all_sum(world, &[1]));
        assert!(ranks::all_sum(world, &[ours]) == n && ours <= n.div_ceil(size) + n / 10);
    }
}

pub fn run(world: &SimpleCommunicator) {
    compare(world);
    check_shares(world);
}

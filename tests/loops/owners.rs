//! Values with a destructor, large frames, and maps with a hasher of their own.

use crate::harness::pool;
use parallel_reduce::parallel_reduce;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

#[derive(Default)]
struct Census {
    alive: AtomicUsize,
    most: AtomicUsize,
}

struct Image<'c>(usize, &'c Census);

impl Census {
    fn render(&self, i: usize) -> Image<'_> {
        self.most.fetch_max(self.alive.fetch_add(1, Relaxed) + 1, Relaxed);
        Image(i, self)
    }
}

impl Clone for Image<'_> {
    fn clone(&self) -> Self {
        self.1.render(self.0)
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        self.1.alive.fetch_sub(1, Relaxed);
    }
}

fn ink(image: &Image<'_>) -> usize {
    (0..100).fold(image.0, |z, _| black_box(z)) % 9
}

#[test]
fn few_owned_values_are_alive() {
    #[parallel_reduce]
    fn three_ways<'c>(
        census: &'c Census,
        images: impl Iterator<Item = Image<'c>>,
        out: &mut [usize],
    ) -> (usize, usize) {
        let (mut total, mut last) = (0, census.render(0));
        for image in images {
            total += ink(&image);
        }
        for i in 0..out.len() {
            let image = census.render(i);
            total += ink(&image);
            out[i] = total + image.0;
        }
        for i in 0..out.len() {
            last = census.render(i);
            total += ink(&last);
        }
        (total, last.0)
    }
    const N: usize = 45_000;
    let census = Census::default();
    let result = pool(3).install(|| three_ways(&census, (0..N).map(|i| census.render(i)), &mut vec![0; N]));
    assert_eq!(result, (3 * 4 * N, N - 1));
    assert!(census.most.into_inner() <= 3 * 16);
}

#[test]
fn an_inner_loop_keeps_few_owned_values_alive() {
    #[parallel_reduce]
    fn running_totals(census: &Census, out: &mut [usize], steps: usize) {
        let mut total = 0;
        for i in 0..out.len() {
            for step in 0..steps {
                let image = census.render(step);
                total += ink(&image);
                out[i] += total + image.0;
            }
        }
    }
    let (census, mut out) = (Census::default(), vec![0; 300]);
    pool(3).install(|| running_totals(&census, &mut out, 900));
    assert!(out.windows(2).all(|pair| pair[1] - pair[0] == 900 * 4 * 900));
    assert!(census.most.into_inner() <= 3 * 16);
}

#[test]
fn few_last_values_are_alive_beside_a_scatter() {
    #[parallel_reduce(block = 8)]
    fn latest(census: &Census, n: usize, bins: &mut [usize]) -> usize {
        let mut last = census.render(0);
        for i in 0..n {
            last = census.render(i);
            bins[ink(&last)] += 1;
        }
        last.0
    }
    let (census, mut bins) = (Census::default(), [0; 9]);
    assert_eq!(pool(3).install(|| latest(&census, 45_000, &mut bins)), 44_999);
    assert_eq!(bins, [5000; 9]);
    assert!(census.most.into_inner() <= 3 * 16);
}

#[test]
fn an_item_never_waits_for_the_next() {
    #[parallel_reduce]
    fn serve(jobs: mpsc::Receiver<usize>, answer: impl Fn(usize) -> usize + Sync) -> usize {
        let mut total = 0;
        for job in jobs {
            total += answer(job);
        }
        total
    }
    let ((send, jobs), (answer, answers)) = (mpsc::channel(), mpsc::channel());
    let client = std::thread::spawn(move || {
        let patience = std::time::Duration::from_secs(60);
        (0..500).all(|job| send.send(job).is_ok() && answers.recv_timeout(patience) == Ok(job))
    });
    assert_eq!(pool(2).install(|| serve(jobs, |job| answer.send(job).map_or(0, |()| job))), 124_750);
    assert!(client.join().unwrap());
}

fn on_stack<R: Send + 'static>(bytes: usize, run: fn() -> R) -> R {
    std::thread::Builder::new().stack_size(bytes).spawn(run).unwrap().join().unwrap()
}

#[test]
fn a_frame_that_fits_the_caller_fits_its_helpers() {
    const CELLS: usize = 750_000;
    fn deep(seed: usize) -> usize {
        black_box(&[seed as u32; CELLS])[seed] as usize
    }
    #[parallel_reduce(block = 2)]
    fn sieves() -> usize {
        let mut total = 0;
        for seed in 0..100 {
            let sieve = [seed as u32; CELLS];
            total += black_box(&sieve)[seed] as usize;
        }
        total
    }
    #[parallel_reduce(block = 2)]
    fn calls() -> usize {
        (0..100).map(deep).sum()
    }
    assert_eq!(on_stack(4 << 20, calls), 4950);
    assert_eq!(on_stack(4 << 20, sieves), 4950);
}

#[test]
fn a_large_accumulator_fits_a_small_thread() {
    #[derive(Clone, Copy)]
    struct Bins([u64; 2048]);
    impl std::ops::AddAssign for Bins {
        fn add_assign(&mut self, other: Self) {
            self.0.iter_mut().zip(other.0).for_each(|(bin, count)| *bin += count);
        }
    }
    #[parallel_reduce(block = 16, sum(total))]
    fn total() -> u64 {
        let (one, mut total) = (Bins([1; 2048]), Bins([0; 2048]));
        for _ in 0..1000 {
            total += one;
        }
        total.0[2047]
    }
    assert_eq!(on_stack(2 << 20, total), 1000);
}

cases! {
    exact fn a_map_with_a_fixed_hasher_ends_in_the_same_order(d) -> [Vec<(usize, usize)>; 2] {
        let mut latest = HashMap::<_, _, BuildHasherDefault<DefaultHasher>>::default();
        let mut counts = latest.clone();
        for i in 0..d.n {
            latest.insert(i % 14, black_box(i));
        }
        for i in 0..d.n {
            *counts.entry(i % 14).or_insert(0) += black_box(1);
        }
        [latest, counts].map(Vec::from_iter)
    }
}

#[test]
fn keys_meet_only_the_hasher_of_their_map() {
    #[derive(PartialEq, Eq)]
    struct Key(usize);
    impl std::hash::Hash for Key {
        fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
            let name = std::any::type_name::<H>();
            assert!(name.ends_with("DefaultHasher"), "{name}");
            hasher.write_usize(self.0);
        }
    }
    #[parallel_reduce(block = 64, strategy = privatized)]
    fn count(counts: &mut HashMap<Key, usize>) {
        for i in 0..100_000 {
            *counts.entry(Key(i % 100)).or_insert(0) += 1;
        }
    }
    let mut counts = HashMap::new();
    pool(3).install(|| count(&mut counts));
    assert_eq!(counts[&Key(7)], 1000);
}

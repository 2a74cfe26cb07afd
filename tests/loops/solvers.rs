//! The outer loops of solvers: work arrays, sweeps along another axis, reports under a switch, and helpers beside the function.

use crate::harness::{Data, pool};
use parallel_reduce::parallel_reduce;

const DEPTH: usize = 6;

fn next_random(seed: &mut f64) -> f64 {
    *seed = (*seed * 1_220_703_125.0) % 70_368_744_177_664.0;
    *seed / 70_368_744_177_664.0
}

fn halve(value: f64) -> f64 {
    value / 2.0
}

static STEP: fn(f64) -> f64 = halve;

cases! {
    exact fn a_borrowed_slice_is_scratch [scratch(work)] (d) -> (Vec<f64>, [f64; DEPTH]) {
        let (mut out, mut memory) = (vec![0.0; d.n], [9.0; DEPTH]);
        let work: &mut [f64] = &mut memory[..];
        for i in 0..d.n {
            work.fill(d.x[i]);
            work.rotate_left(d.keys[i] % DEPTH);
            work[d.keys[i] % DEPTH] = d.y[i].sin();
            out[i] = work[0] + work[1];
        }
        (out, memory)
    }

    exact fn each_iteration_sweeps_a_column_of_vectors (d) -> Vec<Vec<f64>> {
        let mut grid: Vec<Vec<f64>> = vec![d.x.clone(); DEPTH];
        for j in 0..d.n {
            for k in 1..DEPTH {
                grid[k][j] = next_random(&mut grid[k - 1][j].abs()) + grid[k][j];
            }
        }
        grid
    }

    exact fn each_iteration_sweeps_a_column_of_arrays (d) -> Vec<[f64; 300]> {
        let mut grid: Vec<[f64; 300]> = vec![[0.5; 300]; 40];
        for j in 1..d.n.min(299) {
            for k in (0..39).rev() {
                grid[k][j] = next_random(&mut grid[k + 1][j].abs()) + d.x[j];
            }
        }
        grid
    }

    exact fn each_iteration_sweeps_a_short_column (d) -> Vec<Vec<f64>> {
        let mut grid: Vec<Vec<f64>> = vec![d.x.clone(); 6];
        for j in 0..d.n {
            for k in 1..6 {
                grid[k][j] = halve(grid[k - 1][j]);
            }
        }
        grid
    }

    exact fn a_macro_may_shadow_a_helper (d) -> (i64, i64) {
        macro_rules! bind {
            ($name:ident = $value:expr) => { let $name = $value; };
        }
        let (factor, weigh) = (2, |x: i64| x * 2);
        let scale = |x: i64| x * factor;
        let (mut first, mut second) = (weigh(1), 0);
        bind!(weigh = |x: i64| x * 3);
        bind!(factor = 5);
        for &x in &d.ints {
            first += weigh(x);
            second += scale(x) + factor;
        }
        (first, second)
    }

    exact fn a_number_is_set_and_then_lent (d) -> (Vec<f64>, f64) {
        let (mut out, mut seed): (Vec<f64>, f64) = (vec![0.0; d.n], 7.0);
        for i in 0..d.n {
            seed = 1.0 + i as f64;
            if d.keys[i] == 3 {
                continue;
            }
            out[i] = next_random(&mut seed);
        }
        (out, seed)
    }

    close fn a_static_may_hold_a_function (d) -> f64 {
        let mut sum = 0.0;
        for &x in &d.x {
            sum += STEP(x);
        }
        sum
    }

    exact fn the_first_of_two_zeros_is_the_extreme (d) -> [u64; 2] {
        let zeros = Vec::from_iter(d.x.iter().map(|&x| if x.abs() > 0.99 { 0.0 * x } else { x.abs() + 0.5 }));
        let (mut least, mut greatest) = (1.0, -1.0);
        for &x in &zeros {
            if x < least {
                least = x;
            }
            if -x > greatest {
                greatest = -x;
            }
        }
        [least, greatest].map(f64::to_bits)
    }
}

#[test]
fn a_ragged_column_panics_as_the_plain_loop_does() {
    #[parallel_reduce]
    fn sweep(grid: &mut [Vec<f64>], width: usize) {
        for j in 0..width {
            for k in 1..DEPTH {
                grid[k][j] = next_random(&mut grid[k - 1][j].abs());
            }
        }
    }
    let mut grid = vec![vec![0.5; 70_000]; DEPTH];
    grid[3].truncate(50_000);
    let message = crate::harness::panic_message(|| pool(3).install(|| sweep(&mut grid, 70_000)));
    assert_eq!(message, "index out of bounds: the len is 50000 but the index is 50000");
    assert!(grid[2][50_000] != 0.5 && grid[2][50_001..].iter().all(|&x| x == 0.5));
}

#[test]
fn reports_under_a_switch_come_in_order_when_it_is_on() {
    #[parallel_reduce]
    fn count(ints: &[i64], log: &mut Vec<String>, is_verbose: bool) -> i64 {
        let mut total = 0;
        for &x in ints {
            total += x;
            if is_verbose && x > 98 {
                log.insert(0, format!("{total}"));
            }
        }
        total
    }
    let (ints, mut log) = (Data::new(70_001).ints, Vec::new());
    let totals = Vec::from_iter(ints.iter().scan(0, |total, x| Some((*total += x, *total).1)));
    let expected = Vec::from_iter((0..ints.len()).rev().filter(|&i| ints[i] > 98).map(|i| totals[i].to_string()));
    assert_eq!((pool(3).install(|| count(&ints, &mut log, false)), log.len()), (totals[70_000], 0));
    assert_eq!((pool(3).install(|| count(&ints, &mut log, true)), log), (totals[70_000], expected));
}

fn deposit(bins: &mut [i64], key: usize, weight: i64) {
    bins[key] += weight;
}

#[parallel_reduce(helpers)]
fn deposit_all(keys: &[usize], weights: &[i64], bins: &mut [i64; 50]) {
    for i in 0..keys.len() {
        deposit(&mut bins[..], keys[i], weights[i]);
    }
}

#[test]
fn helpers_are_found_beside_the_function() {
    let (Data { keys, ints, .. }, mut bins, mut expected) = (Data::new(300_000), [0; 50], [0; 50]);
    keys.iter().zip(&ints).for_each(|(&key, &weight)| deposit(&mut expected, key, weight));
    pool(3).install(|| deposit_all(&keys, &ints, &mut bins));
    assert_eq!(bins, expected);
}

#[test]
fn more_threads_than_copies_share_a_costly_scatter() {
    #[parallel_reduce]
    fn assemble(keys: &[usize], weight: &(dyn Fn(usize) -> f64 + Sync)) -> ([f64; 50], Vec<f64>) {
        let (mut bins, mut all) = ([0.1; 50], Vec::new());
        for i in 0..keys.len() {
            let weight = weight(i);
            bins[keys[i]] += weight;
            all.push(weight);
        }
        (bins, all)
    }
    // These are enough for two copies.
    let (Data { keys, x, .. }, threads) = (Data::new(20_001), std::sync::Mutex::new(std::collections::HashSet::new()));
    let slowly = |i: usize| {
        if i.is_multiple_of(64) {
            threads.lock().unwrap().insert(std::thread::current().id());
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        x[i]
    };
    let (alone, many) = (pool(1).install(|| assemble(&keys, &|i| x[i])), pool(8));
    let is_shared = |_| {
        threads.lock().unwrap().clear();
        assert!(many.install(|| assemble(&keys, &slowly)) == alone);
        threads.lock().unwrap().len() > 2
    };
    assert!((0..20).any(is_shared));
}

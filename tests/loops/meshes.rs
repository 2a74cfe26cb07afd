//! Bodies with many updates of neighbouring elements, whose inner loops are written out and whose patches are long.

use crate::harness::{KEYS, hash, panic_message, pool};
use parallel_reduce::parallel_reduce;

const N: usize = 270_000;
const NODES: usize = N / 2 + 1002;

struct Edge {
    from: u32,
    to: u32,
}

macro_rules! meshes {
    ($module:ident $(#[$attribute:meta])?) => {
        mod $module {
            use super::*;

            $(#[$attribute])?
            pub fn edges(force: &mut [[f64; 3]], cells: &[[usize; 3]], x: &[f64]) -> f64 {
                let mut energy = 0.0;
                for (t, &x) in cells.iter().zip(x) {
                    for edge in 0..3 {
                        let (p, q) = (t[edge], t[(edge + 1) % 3]);
                        let (a, b) = ((x - 3.0) * (x + 5.0) - x * x, (x + 1.0) * (x - 2.0) - x * x);
                        let x = (a * a - b * b) * 0.5 + (a - b) * 3.0 - (a + b).abs();
                        energy += x;
                        for axis in 0..3 {
                            force[p][axis] += x * [1.0, 2.0, 4.0][axis];
                            force[q][axis] -= x * [0.5, 1.0, 8.0][edge];
                        }
                    }
                }
                energy
            }

            $(#[$attribute])?
            pub fn jumps(force: &mut [[f64; 3]], cells: &[[usize; 3]], x: &[f64]) -> f64 {
                let mut count = 0.0;
                'cells: for (t, &x) in cells.iter().zip(x) {
                    'corners: for corner in 1..=3u8 {
                        let p = t[corner as usize - 1];
                        for axis in 0..3 {
                            match (p + axis) % 11 {
                                0 => continue,
                                1 => continue 'corners,
                                2 => continue 'cells,
                                3 => break,
                                _ => force[p][axis] += x * corner as f64,
                            }
                        }
                        force[p][0] += 1.0;
                        let p = t[0];
                        force[p][1] += x;
                        count += 1.0;
                    }
                }
                count
            }

            $(#[$attribute])?
            pub fn fields(force: &mut [[f64; 3]], cells: &[[usize; 3]], x: &[f64]) -> f64 {
                let edges = Vec::from_iter(cells.iter().map(|t| Edge { from: t[0] as u32, to: t[2] as u32 }));
                let mut last = 0.0;
                for (edge, &x) in edges.iter().zip(x) {
                    let twice;
                    force[edge.from as usize][0] += x;
                    twice = 2.0 * x;
                    force[edge.from as usize][1] += twice;
                    if x > 20.0 {
                        last = x;
                    }
                    force[edge.to as usize][0] -= x;
                    force[edge.to as usize][2] -= twice
                }
                last
            }
        }
    };
}
meshes!(plain);
meshes!(annotated #[parallel_reduce]);

type Assembly = fn(&mut [[f64; 3]], &[[usize; 3]], &[f64]) -> f64;

const PAIRS: [(Assembly, Assembly); 3] =
    [(plain::edges, annotated::edges), (plain::jumps, annotated::jumps), (plain::fields, annotated::fields)];

fn triangle(i: usize) -> [usize; 3] {
    [i / 2 + i % 2 * 1001, i / 2 + 1, i / 2 + 1000]
}

fn run(assembly: Assembly, cells: &[[usize; 3]], x: &[f64]) -> (Vec<[f64; 3]>, f64) {
    let mut force = vec![[0.25; 3]; cells.iter().flatten().fold(NODES, |len, &node| len.max(node + 1))];
    let total = assembly(&mut force, cells, x);
    (force, total)
}

#[test]
fn every_spelling_gets_the_plain_answer() {
    // Some corners are beyond the reach of any patch, and some cells have one corner twice.
    let corners = |i: usize| match (i % 97, triangle(i)) {
        (5, [a, b, _]) => [a, b, (a + NODES / 2) % NODES],
        (6, [a, ..]) => [a; 3],
        (_, cell) => cell,
    };
    let (cells, x) = (Vec::from_iter((0..N).map(corners)), Vec::from_iter((0..N).map(|i| (hash(i) % 100) as f64)));
    for (number, (plain, annotated)) in PAIRS.into_iter().enumerate() {
        for (len, threads) in [(100, 2), (N, 1), (N, 3)] {
            let ours = pool(threads).install(|| run(annotated, &cells[..len], &x));
            assert!(ours == run(plain, &cells[..len], &x), "loop {number}, {len} cells, {threads} threads");
        }
    }
}

/// The sample runs in order, and then each patch is summed by itself.
fn in_patches(patch: usize, cells: &[[usize; 3]], x: &[f64]) -> Vec<[f64; 3]> {
    let mut force = vec![[0.25; 3]; cells.iter().flatten().fold(NODES, |len, &node| len.max(node + 1))];
    plain::edges(&mut force, &cells[..1024], x);
    for start in (0..cells.len()).step_by(patch) {
        let range = start.max(1024)..cells.len().min(start + patch);
        let first = *cells[range.clone()].iter().flatten().min().unwrap();
        let local = Vec::from_iter(cells[range.clone()].iter().map(|t| t.map(|node| node - first)));
        let mut sums = vec![[-0.0; 3]; local.iter().flatten().max().unwrap() + 1];
        plain::edges(&mut sums, &local, &x[range]);
        for (total, sum) in force[first..].as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total += sum;
        }
    }
    force
}

#[test]
fn a_patch_is_a_block_unless_its_cells_are_too_many() {
    let x = Vec::from_iter((0..1 << 18).map(|i| (hash(i) % 100) as f64 / 3.0));
    let narrow = Vec::from_iter((0..x.len()).map(triangle));
    let wide = Vec::from_iter((0..x.len()).map(|i| [7 * i, 7 * i + 5, 7 * i + 11]));
    for (cells, patch) in [(narrow, Some(8192)), (wide, None)] {
        let [one, many] = [1, 3].map(|threads| pool(threads).install(|| run(annotated::edges, &cells, &x)));
        assert!(one == many, "the bits depend on the pool");
        let expected = patch.map_or_else(|| run(plain::edges, &cells, &x).0, |patch| in_patches(patch, &cells, &x));
        assert!(one.0 == expected, "not in patches of {patch:?}");
    }
}

#[test]
fn a_corner_out_of_range_panics_as_in_the_plain_loop() {
    let (mut cells, x) = (Vec::from_iter((0..N).map(triangle)), vec![1.0; N]);
    cells[N - 9] = [NODES + 8; 3];
    for (plain, annotated) in PAIRS {
        let message = |assembly: Assembly| panic_message(|| assembly(&mut vec![[0.0; 3]; NODES], &cells, &x));
        assert_eq!(pool(2).install(|| message(annotated)), message(plain));
    }
}

/// Panics if it is read when empty.
struct Slot(Option<usize>);

impl std::ops::Deref for Slot {
    type Target = usize;
    fn deref(&self) -> &usize {
        self.0.as_ref().expect("an empty slot")
    }
}

enum Side {
    Left,
    Right,
}

cases! {
    exact fn an_index_is_read_only_where_the_plain_loop_reads_it(d) -> [[i64; 2]; KEYS] {
        let mut rows = [[0; 2]; KEYS];
        for (&k, &x) in d.keys.iter().zip(&d.ints) {
            let slot = Slot((x != 0).then_some(k));
            if x > 0 {
                rows[*slot][0] += x;
            }
            if x < 0 {
                rows[*slot][1] += x;
            }
        }
        rows
    }

    exact fn an_index_that_is_moved_in_each_arm(d) -> [[i64; 2]; 2] {
        let mut rows = [[0; 2]; 2];
        for &x in &d.ints {
            let side = if x % 3 == 0 { Side::Left } else { Side::Right };
            if x > 0 {
                rows[side as usize][0] += x;
            } else {
                rows[side as usize][1] += x;
            }
        }
        rows
    }

    exact fn an_index_that_is_on_loan_at_an_earlier_update(d) -> [[i64; 2]; KEYS] {
        let (mut rows, mut keys) = ([[0; 2]; KEYS], Vec::from_iter(d.keys.iter().map(|&k| (k, ()))));
        for key in keys.iter_mut() {
            let (ref mut half, ()) = *key;
            rows[0][0] += 1;
            *half /= 2;
            rows[key.0][0] += 1;
            rows[key.0][1] += 2;
        }
        rows
    }

    exact fn arms_with_values_and_inner_attributes(d) -> [[i64; 2]; KEYS] {
        #[allow(non_upper_case_globals)]
        const counter: i64 = 3;
        let mut rows = [[0; 2]; KEYS];
        for &k in &d.keys {
            #![allow(unused_variables)]
            match k % 3 {
                0 => {
                    rows[k][0] += 1;
                    rows[k][1] += 2;
                    1
                }
                _ => 2,
            };
            for axis in 0..2 {
                #![allow(unused_mut)]
                rows[k / 2][axis] += counter;
            }
        }
        rows
    }
}

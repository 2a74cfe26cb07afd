//! Scatters into fields, rows and lists.

use crate::harness::{Data, KEYS, panic_message, pool};
use parallel_reduce::parallel_reduce;

#[derive(Debug, Clone, Default)]
struct Cell {
    sum: [f64; 2],
    members: u32,
    peak: i64,
    last: Option<usize>,
    seen: Vec<u8>,
}

cases! {
    close fn fields_with_their_own_operators (d) -> Vec<Cell> {
        let mut cells = vec![Cell::default(); KEYS + 1];
        for (i, &k) in d.keys.iter().enumerate() {
            cells[k].members += 1;
            cells[k].sum[0] += d.x[i];
            cells[k + 1].sum[1] = cells[k + 1].sum[1] - d.y[i];
            let cell = &mut cells[k];
            if d.ints[i] > cell.peak {
                cell.peak = d.ints[i];
            }
            if d.bytes[i] < 4 {
                cell.last = Some(i);
                cell.seen.push(d.bytes[i]);
            }
        }
        cells
    }

    exact fn ordered_rows [strategy = ordered] (d) -> Vec<[f64; 3]> {
        let mut force = vec![[0.25; 3]; KEYS];
        for i in 1..d.n {
            for axis in 0..3 {
                let pull = (d.x[i] * axis as f64).sin();
                force[d.keys[i]][axis] += pull;
                force[d.keys[i - 1]][axis] -= pull;
            }
        }
        force
    }

    exact fn ragged_rows (d) -> Vec<Vec<u32>> {
        let mut table: Vec<Vec<u32>> = (0..KEYS).map(|k| vec![1; k + 2]).collect();
        for (&k, &byte) in d.keys.iter().zip(&d.bytes) {
            table[k][usize::from(byte) % (k + 2)] += 1;
        }
        table
    }

    exact fn lists_keep_their_order [strategy = privatized] (d) -> (Vec<Vec<usize>>, Vec<String>) {
        let (mut lists, mut texts) = (vec![vec![7]; KEYS], vec![String::new(); 2]);
        for (i, &k) in d.keys.iter().enumerate() {
            lists[k].push(i);
            if k < 2 {
                texts[k].push(char::from(b'a' + d.bytes[i] % 26));
                lists[0].push(k);
            }
        }
        (lists, texts)
    }

    exact fn running_values_up_to_an_exit (d) -> (Vec<Vec<i64>>, Vec<(u32, Box<i64>)>) {
        let (mut lists, mut pairs, mut level) = (vec![Vec::new(); KEYS], vec![(0, Box::new(0)); 2], 0);
        for i in 0..d.n {
            level += d.ints[i];
            if i == d.n - d.n / 9 {
                break;
            }
            lists[d.keys[i]].push(level);
            pairs[usize::from(level > 0)].0 += 1;
            *pairs[i % 2].1 += level;
        }
        (lists, pairs)
    }
}

#[test]
fn an_index_out_of_range_panics_with_the_length() {
    #[parallel_reduce(strategy = privatized)]
    fn count(table: &mut [[u32; 3]], cells: &[(usize, usize)]) {
        for &(row, column) in cells {
            table[row][column] += 1;
        }
    }
    for (bad, expected) in
        [((KEYS, 0), "the len is 50 but the index is 50"), ((1, 3), "the len is 3 but the index is 3")]
    {
        let mut cells: Vec<_> = Data::new(400_000).keys.iter().map(|&k| (k, k % 3)).collect();
        cells[390_000] = bad;
        let message = pool(2).install(|| panic_message(|| count(&mut [[0; 3]; KEYS], &cells)));
        assert!(message.contains(expected), "{message}");
    }
}

cases! {
    exact fn borrowed_elements (d) -> (Vec<(u32, i64)>, Vec<Cell>, Vec<u32>) {
        let (mut pairs, mut cells, mut rare) = (vec![(0, 0); KEYS], vec![Cell::default(); KEYS], vec![0; KEYS]);
        for (&k, &x) in d.keys.iter().zip(&d.ints) {
            let (count, sum) = &mut pairs[k];
            *count += 1;
            *sum += x;
            let Cell { members, peak: top, .. } = &mut cells[k];
            *members += 2;
            *top = x.max(*top);
            let cell = &mut rare[k];
            if x > 90 {
                *cell += 1;
            }
        }
        (pairs, cells, rare)
    }
}

#[test]
fn a_borrow_that_is_not_used_still_checks_its_index() {
    #[parallel_reduce]
    fn count(counts: &mut [u32], keys: &[usize]) {
        for &k in keys {
            let count = &mut counts[k];
            if k < 9 {
                *count += 1;
            }
        }
    }
    let mut keys = Data::new(400_000).keys;
    keys[390_000] = 77;
    let message = pool(2).install(|| panic_message(|| count(&mut [0; KEYS], &keys)));
    assert!(message.contains("the len is 50 but the index is 77"), "{message}");
}

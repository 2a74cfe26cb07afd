//! Running sums by key, the stores that they and other counts lead, and selections by key that break ties.

use crate::harness::{Data, KEYS, panic_message, pool};
use parallel_reduce::parallel_reduce;

/// Where the items of each key end, once they are sorted.
fn ends(keys: &[usize]) -> Vec<usize> {
    (0..KEYS).map(|key| keys.iter().filter(|&&other| other <= key).count()).collect()
}

fn starts(keys: &[usize]) -> Vec<usize> {
    [0].into_iter().chain(ends(keys)).take(KEYS).collect()
}

#[parallel_reduce]
fn place(keys: &[usize], next: &mut [usize], order: &mut [usize]) {
    for (i, &key) in keys.iter().enumerate() {
        order[next[key]] = i;
        next[key] += 1;
    }
}

#[test]
fn a_counting_sort_is_stable() {
    let keys = Data::new(300_001).keys;
    let (mut next, mut order, mut expected) = (starts(&keys), vec![0; keys.len()], Vec::from_iter(0..keys.len()));
    pool(3).install(|| place(&keys, &mut next, &mut order));
    expected.sort_by_key(|&i| keys[i]);
    assert_eq!((order, next), (expected, ends(&keys)));
}

#[test]
fn a_key_past_the_counts_panics_as_in_the_plain_loop() {
    let mut keys = Data::new(300_001).keys;
    let mut next = starts(&keys);
    keys[250_000] = KEYS;
    let message = panic_message(|| pool(3).install(|| place(&keys, &mut next, &mut vec![0; keys.len()])));
    assert_eq!(message, "index out of bounds: the len is 50 but the index is 50");
}

fn bucket(v: i64) -> usize {
    v.unsigned_abs() as usize % KEYS
}

cases! {
    exact fn one_bucket_is_filled_through_a_reference(d) -> (Vec<usize>, Vec<i64>) {
        let (mut next, mut out, bucket) = (vec![0, 3], vec![0; d.n + 3], d.n % 2);
        for &v in &d.ints {
            let slot = &mut next[bucket];
            out[*slot] = v;
            *slot += 1;
        }
        (next, out)
    }

    exact fn buckets_that_overlap_keep_the_last_store(d) -> (Vec<i64>, Vec<u32>) {
        let (mut next, mut out) = (Vec::from_iter((0..KEYS).map(|key| (key * d.n / 70) as u32)), vec![0; d.n + 1]);
        for i in 0..d.n {
            let slot = &mut next[d.keys[i]];
            out[*slot as usize] = d.ints[i];
            *slot += 1;
        }
        (out, next)
    }

    exact fn buckets_are_filled_from_their_ends(d) -> (Vec<String>, Vec<usize>) {
        let (mut end, mut out) = (ends(&d.keys), vec![String::new(); d.n]);
        for (&key, v) in d.keys.iter().zip(&d.ints).rev() {
            end[key] -= 1;
            out[end[key]] = v.to_string();
        }
        (out, end)
    }

    exact fn a_sparse_matrix_is_transposed(d) -> (Vec<usize>, Vec<f64>) {
        let offsets = Vec::from_iter((0..=d.n / 3).map(|row| 3 * row - row % 2));
        let (mut next, mut rows, mut values) = (starts(&d.keys[..offsets[d.n / 3]]), vec![0; d.n], vec![0.0; d.n]);
        for row in 0..d.n / 3 {
            for entry in offsets[row]..offsets[row + 1] {
                let column = d.keys[entry];
                let to = next[column];
                rows[to] = row;
                values[to] = d.x[entry];
                next[column] = to + 1;
            }
        }
        (rows, values)
    }

    exact fn running_totals_by_an_opaque_key(d) -> (Vec<i64>, [i64; KEYS]) {
        let (mut totals, mut after) = ([7; KEYS], Vec::new());
        for &v in &d.ints {
            let key = bucket(v);
            totals[key] += v;
            after.push(totals[key]);
        }
        (after, totals)
    }

    exact fn running_counts_decide_a_selection_and_an_exit(d) -> (usize, u32, Vec<u32>) {
        let (mut counts, mut mode, mut most) = (vec![0u32; KEYS], 0, 0);
        for &key in &d.keys {
            counts[key] += 1;
            if counts[key] > most {
                (mode, most) = (key, counts[key]);
            }
            if counts[key] == 1400 {
                break;
            }
        }
        (mode, most, counts)
    }

    exact fn runs_are_expanded(d) -> (Vec<usize>, usize) {
        let (mut out, mut cursor) = (vec![0; 5 * d.n], 0);
        for (symbol, &key) in d.keys.iter().enumerate() {
            for _ in 0..key % 5 {
                out[cursor] = symbol;
                cursor += 1;
            }
        }
        (out, cursor)
    }

    exact fn a_compaction_may_drop_few_items_and_count_them(d) -> (Vec<i64>, usize, [i64; 4]) {
        let (mut values, mut kept, mut counts) = (d.ints.clone(), 0, [0; 4]);
        for i in 0..values.len() {
            counts[usize::from(d.bytes[i] % 4)] += 1;
            if i % 97 != 96 || i < 3000 {
                values[kept] = values[i] + 1;
                kept += 1;
            }
        }
        (values, kept, counts)
    }

    exact fn a_slice_is_compacted_in_place(d) -> (Vec<i64>, usize, Vec<String>) {
        let (mut values, mut kept) = (d.ints.clone(), 0);
        let (mut words, mut long) = (Vec::from_iter(d.ints.iter().map(i64::to_string)), 1);
        for i in 0..values.len() {
            if values[i] > -90 {
                values[kept] = 2 * values[i];
                kept += 1;
            }
        }
        for i in 1..d.n {
            if words[i].len() > 2 {
                words[long] = words[i].clone();
                long += 1;
            }
        }
        (values, kept, words)
    }

    exact fn stores_that_start_ahead_of_the_reads(d) -> Vec<i64> {
        let (mut values, mut kept) = ([&d.ints[..], &[0; 9]].concat(), 9);
        for i in 0..d.n {
            if values[i] > -90 {
                values[kept] = values[i];
                kept += 1;
            }
        }
        values
    }

    exact fn a_pair_is_chosen_for_each_key(d) -> Vec<(i64, u8)> {
        let mut best = vec![(i64::MAX, 0); KEYS];
        for i in 0..d.n {
            if (d.ints[i], d.bytes[i]) < best[d.keys[i]] {
                best[d.keys[i]] = (d.ints[i], d.bytes[i]);
            }
        }
        best
    }

    exact fn a_tie_is_broken_across_two_targets(d) -> (Vec<f64>, Vec<u8>, Vec<usize>) {
        let (mut best, mut rank, mut at) = (vec![-1.0; KEYS], vec![0; KEYS], vec![0; KEYS]);
        for (i, &byte) in d.bytes.iter().enumerate() {
            let (key, score) = (d.keys[i], (d.x[i] * 4.0).round());
            if score > best[key] || (score == best[key] && byte < rank[key]) {
                (best[key], rank[key], at[key]) = (score, byte, i);
            }
        }
        (best, rank, at)
    }
}

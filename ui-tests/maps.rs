use parallel_reduce::parallel_reduce;
use std::collections::{HashMap, HashSet};

#[parallel_reduce]
fn numbers(words: &[&'static str], ids: &mut HashMap<&str, usize>) {
    for &word in words {
        let next = ids.len();
        ids.entry(word).or_insert(next);
    }
}

#[parallel_reduce]
fn commonest(keys: &[u32], counts: &mut HashMap<u32, u32>) -> u32 {
    let mut most = 0;
    for &key in keys {
        let count = counts.entry(key).or_insert(0);
        *count += 1;
        most = most.max(*count);
    }
    most
}

#[parallel_reduce]
fn resets(keys: &[u32], counts: &mut HashMap<u32, u32>) {
    for &key in keys {
        *counts.entry(key).or_default() += 1;
        counts.insert(key + 1, 0);
    }
}

#[parallel_reduce]
fn firsts(keys: &[u32], seen: &mut HashSet<u32>, out: &mut Vec<u32>) {
    for &key in keys {
        if seen.insert(key) {
            out.push(key);
        }
    }
}

#[parallel_reduce]
fn whole_and_part(keys: &[usize], pairs: &mut [(u32, u32)]) {
    for &k in keys {
        pairs[k].0 += 1;
        pairs[k + 1] = (0, 0);
    }
}

/// A thread would run each of these closures where the plain loop does not.
#[parallel_reduce]
fn closures(keys: &[u32], counts: &mut HashMap<u32, u32>) -> u32 {
    let mut repeats = 0;
    #[reduce]
    for &key in keys {
        counts.entry(key).and_modify(|_count| repeats += 1).or_insert(1);
    }
    #[reduce]
    for &key in keys {
        let mut is_new = false;
        *counts.entry(key).or_insert_with(|| {
            is_new = true;
            0
        }) += 1;
        repeats += u32::from(!is_new);
    }
    #[reduce]
    for &key in keys {
        counts.entry(key).and_modify(|count| *count += 9 / key).or_insert(if key > 0 { 9 / key } else { 0 });
    }
    repeats
}

fn main() {}

#[parallel_reduce]
fn map_in_each_element(keys: &[usize], maps: &mut [HashMap<usize, u32>]) {
    for &key in keys {
        *maps[key % 4].entry(key).or_insert(0) += 1;
    }
}

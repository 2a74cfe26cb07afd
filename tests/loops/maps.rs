//! Reductions by key.

use crate::harness::KEYS;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher};

#[derive(Debug, Default)]
struct Account {
    total: f64,
    least: i64,
    days: Vec<usize>,
}

cases! {
    exact fn counts_from_an_initial_value (d) -> BTreeMap<usize, u64> {
        let mut counts = HashMap::from([(3, 100), (999, 1)]);
        for (i, &key) in d.keys.iter().enumerate() {
            *counts.entry(key + i / 1000).or_insert(i as u64) += 1;
        }
        BTreeMap::from_iter(counts)
    }

    exact fn rows_of_floats_keep_the_plain_order [strategy = privatized] (d) -> BTreeMap<usize, (Vec<f64>, u32)> {
        let mut rows = BTreeMap::new();
        for (i, &key) in d.keys.iter().enumerate() {
            let (row, count) = rows.entry(key).or_insert_with(|| (vec![0.5; 3], 0));
            row[i % 3] += d.x[i];
            *count += 1;
        }
        rows
    }

    exact fn plain_keys_that_are_few_and_then_many [strategy = privatized] (d) -> [BTreeMap<String, i64>; 2] {
        let texts = Vec::from_iter((0..d.n).map(|i| (if i < 3000 { d.keys[i] } else { i % 20_000 }).to_string()));
        let (mut by_text, mut by_pair) = (HashMap::new(), HashMap::new());
        for (i, text) in texts.iter().enumerate() {
            let x = d.ints[i];
            by_text.entry(text.as_str()).and_modify(|total| *total += x).or_insert(7);
            *by_pair.entry((d.bytes[i], d.bytes[i / 2] % 8)).or_insert(i as i64) += 1;
        }
        let by_pair = by_pair.into_iter().map(|(pair, count)| (format!("{pair:?}"), count));
        [by_text.into_iter().map(|(text, total)| (text.to_owned(), total)).collect(), by_pair.collect()]
    }

    close fn a_map_beside_a_float_total (d) -> (BTreeMap<usize, i64>, BTreeMap<u8, usize>, f64) {
        let (mut totals, mut latest, mut sum) = (HashMap::from([(1, 5)]), HashMap::new(), 0.0);
        for i in 0..d.n {
            let x = d.ints[i];
            totals.entry(d.keys[i] + i / 50).and_modify(|total| *total -= x).or_insert(1000);
            latest.insert(d.bytes[i], i);
            sum += d.x[i];
        }
        (BTreeMap::from_iter(totals), BTreeMap::from_iter(latest), sum)
    }

    exact fn a_fixed_hasher_keeps_its_order (d) -> Vec<(String, usize)> {
        let mut lengths: HashMap<String, usize, BuildHasherDefault<DefaultHasher>> = HashMap::default();
        for x in &d.ints {
            let word = x.to_string();
            *lengths.entry(word).or_default() += word.len();
        }
        Vec::from_iter(lengths)
    }

    exact fn and_modify_skips_a_new_key (d) -> (BTreeMap<usize, i64>, BTreeMap<u8, i64>) {
        let (mut totals, mut peaks) = (BTreeMap::from([(1, 5), (60, 5)]), BTreeMap::<u8, i64>::new());
        for i in 0..d.n {
            totals.entry(d.keys[i] + i / 3000).and_modify(|total| *total -= d.ints[i]).or_insert(1000 * d.ints[i]);
            let x = d.ints[i];
            peaks.entry(d.bytes[i]).and_modify(|peak| *peak = (*peak).max(x)).or_insert_with(|| x - 7);
            if i % 5 == 0 {
                *totals.entry(d.keys[i] + i / 2000).or_insert(3) += 2;
            }
        }
        (totals, peaks)
    }

    close fn struct_values (d) -> BTreeMap<u8, Account> {
        let mut accounts: BTreeMap<u8, Account> = BTreeMap::new();
        for i in 0..d.n {
            let account = accounts.entry(d.bytes[i]).or_insert_with(Account::default);
            account.total += d.x[i];
            account.least = account.least.min(d.ints[i]);
            if d.x[i] > 0.9 {
                account.days.push(i);
            }
        }
        accounts
    }

    exact fn ordered_floats [strategy = ordered] (d) -> BTreeMap<usize, f64> {
        let mut weights = BTreeMap::new();
        for (&key, x) in d.keys.iter().zip(&d.x) {
            *weights.entry(key).or_insert(0.1) += x;
        }
        weights
    }

    exact fn groups_of_borrowed_keys [strategy = atomic] (d) -> BTreeMap<Vec<u8>, Vec<usize>> {
        let mut groups: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for (i, pair) in d.bytes.windows(2).enumerate() {
            groups.entry(&pair[..1]).or_default().push(i);
        }
        groups.into_iter().map(|(key, group)| (key.to_vec(), group)).collect()
    }

    exact fn the_last_insert_wins (d) -> (BTreeMap<usize, usize>, BTreeMap<u8, usize>, BTreeSet<i64>) {
        let (mut last, mut first, mut levels) = (BTreeMap::from([(0, 0)]), BTreeMap::new(), HashSet::new());
        let mut level = 0;
        for i in 0..d.n {
            last.insert(d.keys[i], i);
            first.entry(d.bytes[i]).or_insert(i);
            level += d.ints[i];
            levels.insert(level / 10);
            if i == d.n - d.n / 7 {
                break;
            }
        }
        (last, first, BTreeSet::from_iter(levels))
    }

    exact fn words_of_a_plain_iterator (d) -> BTreeMap<String, u32> {
        let text: String = String::from_iter(d.keys.iter().map(|&k| char::from(b"ab c"[k % 4])));
        let mut counts = BTreeMap::new();
        let into = &mut counts;
        for word in text.split_whitespace() {
            *into.entry(word.to_uppercase()).or_insert(0) += 1;
        }
        counts
    }
}

cases! {
    exact fn entries_that_are_updated_in_branches (d) -> (BTreeMap<usize, (u32, i64)>, BTreeMap<u8, String>, BTreeSet<i64>) {
        let (mut tallies, mut seen) = (BTreeMap::<usize, (u32, i64)>::new(), BTreeSet::new());
        let (mut names, all): (BTreeMap<u8, &str>, Vec<String>) = (BTreeMap::new(), Vec::from_iter((0..KEYS).map(|k| k.to_string())));
        for i in 0..d.n {
            let tally = tallies.entry(d.keys[i] + i / 100).or_default();
            if d.ints[i] > 90 {
                tally.0 += 1;
            } else if d.ints[i] < -90 {
                tally.1 += d.ints[i];
            }
            names.entry(d.bytes[i]).or_insert(&all[d.keys[i]]);
            match d.keys[i] {
                0 => seen.insert(d.ints[i]),
                _ => false,
            };
        }
        (tallies, BTreeMap::from_iter(names.into_iter().map(|(key, name)| (key, name.to_owned()))), seen)
    }
}

cases! {
    close fn values_that_are_taken_apart (d) -> (BTreeMap<usize, (f64, u32)>, BTreeMap<u8, (u32, i64)>) {
        let (mut means, mut sums) = (BTreeMap::new(), BTreeMap::new());
        for (i, &x) in d.ints.iter().enumerate() {
            let (sum, count) = means.entry(d.keys[i]).or_insert((0.0, 0));
            *sum += d.x[i];
            *count += 1;
            sums.entry(d.bytes[i]).and_modify(|(count, sum)| (*count += 1, *sum += x).0).or_insert((1, x));
        }
        (means, sums)
    }

    exact fn get_mut_or_insert (d) -> (BTreeMap<String, u32>, BTreeMap<u8, Vec<usize>>, BTreeSet<i64>) {
        let (mut counts, mut lists, mut seen) = (BTreeMap::new(), BTreeMap::<u8, Vec<usize>>::new(), BTreeSet::new());
        for (i, &byte) in d.bytes.iter().enumerate() {
            let word = ["a", "b", "c"][d.keys[i] % 3];
            if let Some(count) = counts.get_mut(word) {
                *count += 1;
            } else {
                counts.insert(word.to_string(), 7);
            }
            match lists.get_mut(&byte) {
                None => {
                    lists.insert(byte, vec![i, i]);
                }
                Some(list) => list.push(i),
            }
            let _ = seen.insert(d.ints[i]);
        }
        (counts, lists, seen)
    }

    exact fn rows_and_sets_in_values (d) -> (BTreeMap<usize, [u32; 3]>, BTreeMap<u8, Vec<i64>>, BTreeMap<u8, BTreeSet<usize>>) {
        let (mut arrays, mut rows, mut sets) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::<u8, BTreeSet<usize>>::new());
        for (i, &byte) in d.bytes.iter().enumerate() {
            arrays.entry(d.keys[i]).or_insert([1; 3])[i % 3] += 1;
            rows.entry(byte).or_insert_with(|| vec![5; 4])[i % 4] -= d.ints[i];
            sets.entry(byte % 8).or_default().insert(d.keys[i] + i / 9000);
        }
        (arrays, rows, sets)
    }

    exact fn one_shared_map [strategy = atomic] (d) -> (Vec<(usize, i64)>, BTreeMap<u8, usize>, BTreeMap<u8, f64>) {
        let mut totals: HashMap<usize, i64, BuildHasherDefault<DefaultHasher>> = HashMap::from_iter([(3, 100)]);
        let (mut last, mut halves) = (BTreeMap::new(), BTreeMap::new());
        for (i, &x) in d.ints.iter().enumerate() {
            totals.entry(d.keys[i] + i / 100).and_modify(|total| *total += x).or_insert(i as i64);
            last.insert(d.bytes[i], i);
            *halves.entry(d.bytes[i]).or_insert(0.0) += (d.x[i].sin() * 8.0).round() / 2.0;
        }
        (Vec::from_iter(totals), last, halves)
    }

    exact fn floats_by_rare_keys_get_the_plain_bits (d) -> BTreeMap<u64, f64> {
        let mut sums = BTreeMap::new();
        for (i, x) in d.x.iter().enumerate() {
            *sums.entry(crate::harness::hash(i) % 20_000).or_insert(0.1) += x.sin();
        }
        sums
    }
}

cases! {
    #[expect(deprecated)]
    exact fn a_value_that_is_not_needed_may_panic (d) -> BTreeMap<usize, usize> {
        let (mut counts, first) = (BTreeMap::from_iter((0..KEYS).map(|k| (k, 0))), [1, 2]);
        for (i, &k) in d.keys.iter().enumerate() {
            let key = if i == 1 { KEYS } else { k % 2 };
            if let Some(count) = counts.get_mut(&key) {
                *count += 1;
            } else {
                counts.insert(key, first[i]);
            }
        }
        counts
    }

    exact fn lists_that_start_with_their_first_item (d) -> [BTreeMap<usize, Vec<String>>; 2] {
        let (mut a, mut b) = (BTreeMap::<usize, Vec<String>>::new(), BTreeMap::<usize, Vec<String>>::new());
        for (&k, x) in d.keys.iter().zip(&d.ints) {
            let (s, t) = (x.to_string(), k.to_string());
            a.entry(k).and_modify(|list| list.push(s.clone())).or_insert(vec![s]);
            if let Some(list) = b.get_mut(&k) { list.push(t) } else { b.insert(k, vec![t]); }
        }
        [a, b]
    }

    exact fn vouched_values [sum(times)] (d) -> BTreeMap<usize, std::time::Duration> {
        let mut times = BTreeMap::<usize, std::time::Duration>::new();
        for (&k, &byte) in d.keys.iter().zip(&d.bytes) {
            #[allow(unused_mut)]
            let mut time = times.entry(k).or_default();
            *time += std::time::Duration::from_millis(byte.into());
        }
        times
    }
}

//! Sources that are cut into chunks, and plain iterators.

use crate::harness::{Data, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

cases! {
    close fn chunks_and_windows(d) -> (f64, f64, i64, Vec<i64>, u64) {
        let (mut a, mut b, mut c, mut out, mut e) = (0.0, 0.0, 0, d.ints.clone(), 0);
        for w in d.x.windows(3) {
            a += w[0] * w[2];
        }
        for (pair, y) in d.x.chunks_exact(2).zip(&d.y).rev() {
            b += pair[0] * pair[1] * y;
        }
        for (i, chunk) in d.ints.chunks(d.n / 100 + 1).enumerate() {
            c += i as i64 * chunk[chunk.len() - 1];
        }
        for chunk in out.chunks_mut(7) {
            chunk.reverse();
        }
        for chunk in out.chunks_exact_mut(3) {
            chunk[0] += chunk[2];
        }
        for byte in "añb".repeat(d.n).bytes() {
            e += u64::from(byte);
        }
        (a, b, c, out, e)
    }

    close fn other_collections(d) -> (f64, f64, usize, (usize, f64)) {
        let (map, ring): (BTreeMap<usize, f64>, VecDeque<f64>) = (BTreeMap::from_iter((0..).zip(d.x.clone())), d.y.clone().into());
        let (mut a, mut b, mut length, mut best) = (0.0, 0.0, 0, (0, -2.0));
        for (key, value) in &map {
            a += *key as f64 * value;
        }
        for (i, (y, x)) in ring.iter().zip(&d.x).enumerate() {
            b += (y * x).exp() * d.x[i];
        }
        for text in Vec::from_iter(d.keys.iter().map(usize::to_string)) {
            length += text.len();
        }
        for (i, &v) in map.values().enumerate() {
            if v.sin() > best.1 {
                best = (i, v.sin());
            }
        }
        (a, b, length, best)
    }

    close fn stores_scatters_and_appends_from_a_plain_iterator(d) -> (Vec<f64>, [f64; 50], Vec<f64>, f64) {
        let (mut out, mut bins, mut all, mut sum) = (vec![0.0; d.n], [0.0; 50], vec![], 0.0);
        for (i, x) in VecDeque::from(d.x.clone()).into_iter().enumerate() {
            out[i] = x.exp();
            bins[d.keys[i]] += x;
            all.push(x);
            sum += x;
        }
        (out, bins, all, sum)
    }

    exact fn an_iterator_is_left_where_the_plain_loop_leaves_it(d) -> (i64, usize, usize, Vec<i64>) {
        let (mut items, mut sum, mut rest) = (d.ints.iter(), 0, d.ints.clone());
        for v in items.by_ref().take(d.n / 4) {
            sum += v;
        }
        let left = items.len();
        for (i, v) in (&mut items).enumerate() {
            if i == d.n / 4 {
                break;
            }
            sum += v;
        }
        for v in rest.drain(d.n / 2..) {
            sum += v;
        }
        (sum, left, items.len(), rest)
    }
}

#[parallel_reduce]
fn light(values: impl Iterator<Item = f32>) -> f32 {
    values.sum()
}

#[parallel_reduce]
fn heavy(values: impl IntoIterator<Item = f32>) -> f32 {
    let mut sum = 0.0;
    for v in values {
        sum += std::hint::black_box(v);
    }
    sum
}

#[test]
fn a_plain_iterator_gives_the_bits_of_a_slice() {
    #[parallel_reduce]
    fn of_slice(values: &[f32]) -> f32 {
        values.iter().sum()
    }
    let all = Data::new(100_000).singles;
    for values in [127, 128, 129, 8192, 8193, 32_768, 32_769, 100_000].map(|n| &all[..n]) {
        let unsized_items = || values.iter().copied().filter(|_| true);
        let sums = pool(3).install(|| [light(unsized_items()), heavy(unsized_items()), heavy(values.to_vec())]);
        assert_eq!(sums.map(f32::to_bits), [of_slice(values).to_bits(); 3], "{} items", values.len());
    }
}

#[test]
fn owned_items_are_dropped_once_after_a_panic() {
    #[parallel_reduce]
    fn keep(items: Vec<(usize, Arc<()>)>, kept: &mut Vec<Arc<()>>) {
        for (i, token) in items {
            assert!(std::hint::black_box(i) != 70_000, "bad item");
            kept.push(token);
        }
    }
    #[parallel_reduce]
    fn copies(token: &Arc<()>) -> Vec<Arc<()>> {
        (0..100_000).map(|i| if i == 70_000 { panic!("bad index") } else { token.clone() }).collect()
    }
    let (token, mut kept) = (Arc::new(()), Vec::new());
    let items = Vec::from_iter((0..100_000).map(|i| (i, token.clone())));
    assert_eq!(panic_message(|| pool(3).install(|| keep(items, &mut kept))), "bad item");
    assert_eq!(Arc::strong_count(&token), 1 + kept.len());
    kept.clear();
    assert_eq!(panic_message(|| pool(3).install(|| copies(&token))), "bad index");
    assert_eq!(Arc::strong_count(&token), 1);
}

spreads! {
    fn a_heavy_body_on_a_plain_iterator_spreads(w) = 1770.0, {
        let mut sum = 0.0;
        for i in VecDeque::from_iter(0..60) {
            sum += w.see(i);
        }
        sum
    }
}

/// A first call has not been timed, and so draws its items into buffers, whose ends cut a block.
#[test]
fn a_light_body_loses_no_item_between_buffers() {
    #[parallel_reduce::parallel_reduce(block = 40)]
    fn total(items: &VecDeque<f64>) -> f64 {
        let mut sum = 0.0;
        for x in items {
            sum += x;
        }
        sum
    }
    let items = VecDeque::from_iter((1..=100_000).map(f64::from));
    assert_eq!(crate::harness::pool(2).install(|| total(&items)), 5_000_050_000.0);
}

//! Each function against the obvious sequential code.

use crate::{Affine, floats, for_all, maps, ragged, then};
use parallel_reduce::*;
use rand::Rng;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const JUNK: Affine = (2, 7);

fn running<T: Copy>(items: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    items
        .iter()
        .scan(None, |total: &mut Option<T>, &x| Some(*total.insert(total.map_or(x, |total| op(total, x)))))
        .collect()
}

fn before(items: &[Affine], initial: Affine) -> Vec<Affine> {
    running(&[&[initial], items].concat(), then)[..items.len()].to_vec()
}

/// What `write` leaves in a buffer of `len`.
fn written(len: usize, write: impl FnOnce(&mut [Affine]) -> Result<(), Error>) -> Vec<Affine> {
    let mut out = vec![JUNK; len];
    write(&mut out).unwrap();
    out
}

#[test]
fn reductions_apply_the_operator_once_less_than_there_are_items() {
    for_all(|n, rng| {
        let (items, block, calls) = (maps(n, rng), rng.random_range(1..300), AtomicUsize::new(0));
        let op = |a, b| (calls.fetch_add(1, Relaxed), then(a, b)).1;
        let f = |&x: &Affine| (calls.fetch_add(1 << 24, Relaxed), x).1;
        let results = [
            reduce(&items, op),
            reduce_in_blocks(&items, block, op),
            map_reduce(&items, f, op),
            map_reduce_in_blocks(&items, block, f, op),
        ];
        assert_eq!(results, [items.iter().copied().reduce(then); 4]);
        assert_eq!(calls.into_inner(), 4 * n.saturating_sub(1) + ((2 * n) << 24));
    });
}

#[test]
fn a_reduction_has_the_documented_shape() {
    fn tree(leaves: &[u64], op: fn(u64, u64) -> u64) -> u64 {
        let [_, _, ..] = leaves else { return leaves[0] };
        let (left, right) = leaves.split_at(1 << (leaves.len() - 1).ilog2());
        op(tree(left, op), tree(right, op))
    }
    // No two groupings agree.
    let op = |a: u64, b: u64| (a.rotate_left(7) ^ b).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    for_all(|n, rng| {
        let (items, block): (Vec<u64>, usize) = ((0..=n).map(|_| rng.random()).collect(), rng.random_range(1..300));
        let leaves: Vec<u64> = items.chunks(block).flat_map(|block| block.iter().copied().reduce(op)).collect();
        let results = [reduce_in_blocks(&items, block, op), map_reduce_in_blocks(&items, block, |&x| x, op)];
        assert_eq!(results, [Some(tree(&leaves, op)); 2]);
    });
}

#[test]
fn numbers() {
    for_all(|n, rng| {
        let whole: Vec<i64> = (0..n).map(|_| rng.random_range(-500..500)).collect();
        assert_eq!((sum(&whole), dot(&whole, &whole)), (whole.iter().sum(), Ok(whole.iter().map(|x| x * x).sum())));
        let holed: Vec<f32> = whole.iter().map(|&x| if x % 3 == 0 { f32::NAN } else { x as f32 }).collect();
        let sound = || holed.iter().copied().filter(|x| !x.is_nan());
        let (least, greatest) = (sound().reduce(f32::min), sound().reduce(f32::max));
        let at = |best: Option<f32>| holed.iter().position(|&x| Some(x) == best);
        assert_eq!(
            (min(&holed), max(&holed), argmin(&holed), argmax(&holed)),
            (least, greatest, at(least), at(greatest))
        );
    });
}

#[test]
fn moments_are_stable_far_from_zero() {
    for_all(|n, rng| {
        let whole: Vec<i64> = (0..n).map(|_| rng.random_range(-500..500)).collect();
        let (total, squares) = (whole.iter().sum::<i64>(), whole.iter().map(|x| x * x).sum::<i64>());
        let spread = (squares * n as i64 - total * total) as f64 / n as f64;
        let items: Vec<f64> = whole.iter().map(|&x| 1e14 + x as f64).collect();
        let is_close = |got: Option<f64>, expected: f64, tolerance: f64| match got {
            Some(got) => (got - expected).abs() <= tolerance * expected,
            None => expected.is_nan(),
        };
        assert!(is_close(mean(&items), 1e14 + total as f64 / n as f64, 1e-14));
        assert!(is_close(variance(&items), spread / n as f64, 1e-12));
        assert!(is_close(sample_variance(&items), spread / (n as f64 - 1.0), 1e-12));
    });
    assert_eq!(
        [variance(&[1e170; 5]), variance(&[2f64.powi(511), -2f64.powi(511)].repeat(9))],
        [0.0, 2f64.powi(1022)].map(Some)
    );
    assert_eq!((variance(&[0.1f32; 1000]), variance(&[f64::MAX, -f64::MAX])), (Some(0.0), Some(f64::INFINITY)));
}

#[test]
fn maps_and_filters() {
    for_all(|n, rng| {
        let (a, b) = (maps(n, rng), maps(n, rng));
        let squares: Vec<Affine> = a.iter().map(|&x| then(x, x)).collect();
        assert!(map(&a, |&x| then(x, x)) == squares && written(n, |out| map_into(&a, out, |&x| then(x, x))) == squares);
        let pairs: Vec<Affine> = a.iter().zip(&b).map(|(&a, &b)| then(a, b)).collect();
        assert!(zip_with(&a, &b, |&a, &b| then(a, b)).unwrap() == pairs);
        assert!(written(n, |out| zip_with_into(&a, &b, out, |&a, &b| then(a, b))) == pairs);
        let (kept, mut out): (Vec<Affine>, _) = (a.iter().copied().filter(|x| x.1 % 3 == 0).collect(), vec![JUNK]);
        filter_into(&a, &mut out, |x| x.1 % 3 == 0);
        assert!(filter(&a, |x| x.1 % 3 == 0) == kept && out == kept);
    });
}

#[test]
fn scans() {
    for_all(|n, rng| {
        let items = maps(n, rng);
        let (inclusive, exclusive) = (running(&items, then), before(&items, (3, 1)));
        assert!(scan(&items, then) == inclusive && written(n, |out| scan_into(&items, out, then)) == inclusive);
        assert!(exclusive_scan(&items, (3, 1), then) == exclusive);
        assert!(written(n, |out| exclusive_scan_into(&items, (3, 1), out, then)) == exclusive);
        let (whole, latest) = (map(&items, |x| x.1 % 5000), |a: u32, b: u32| if b < 9 { b } else { a });
        assert!(scan(&whole, latest) == running(&whole, latest));
    });
}

#[test]
fn a_scan_of_several_rounds_never_decreases() {
    let items: Vec<f64> = (0..1_200_003).map(|i| if i % 1000 == 0 { 1e3 } else { 1e-11 }).collect();
    let totals = scan(&items, |a, b| a + b);
    assert!(totals.is_sorted() && (totals[items.len() - 1] - 1_201_000.0).abs() < 1e-3);
}

#[test]
fn permutations() {
    for_all(|n, rng| {
        let (items, len) = (maps(n, rng), 1 + rng.random_range(0..=n) / [1, 100][rng.random_range(0..2)]);
        let is_local = rng.random();
        let indices: Vec<usize> =
            (0..n).map(|i| if is_local { i / 9 % len } else { rng.random_range(0..len) }).collect();
        let mut cells = vec![None; len];
        indices.iter().zip(&items).for_each(|(&k, &x)| cells[k] = Some(cells[k].map_or(x, |old| then(old, x))));
        let sent: Vec<Affine> = cells.iter().map(|cell| cell.unwrap_or(JUNK)).collect();
        assert!(permute(&items, &indices, len, JUNK, then).unwrap() == sent);
        assert!(written(len, |out| permute_into(&items, &indices, out, then)) == sent);

        let fetched: Vec<Affine> = indices.iter().map(|&k| sent[k]).collect();
        assert!(backpermute(&sent, &indices).unwrap() == fetched);
        assert!(written(n, |out| backpermute_into(&sent, &indices, out)) == fetched);

        let mut unseen: HashMap<usize, Affine> = indices.iter().map(|&k| (k, sent[k])).collect();
        let groups: Vec<(usize, Affine)> = indices.iter().filter_map(|k| unseen.remove_entry(k)).collect();
        assert!(reduce_by_key(&indices, &items, then).unwrap() == groups);
    });
}

#[test]
fn axes() {
    for_all(|n, rng| {
        let (a, b) = (rng.random_range(1..4), [1, 2, 3000][rng.random_range(0..3)]);
        let mut shape = [a, b, 1 + n / (a * b)];
        shape.rotate_left(rng.random_range(0..3));
        let array = ndarray::Array3::from_shape_vec(shape, maps(shape.iter().product(), rng)).unwrap();
        for axis in 0..3 {
            let lanes = array.lanes(ndarray::Axis(axis)).into_iter();
            let expected: Vec<Affine> = lanes.flat_map(|lane| lane.iter().copied().reduce(then)).collect();
            let items = array.as_slice().unwrap();
            assert!(reduce_axis(items, &shape, axis, then).unwrap() == expected, "{shape:?} {axis}");
            assert!(written(expected.len(), |out| reduce_axis_into(items, &shape, axis, out, then)) == expected);
        }
    });
}

#[test]
fn segments() {
    for_all(|n, rng| {
        let (a, b, lengths) = (maps(n, rng), maps(n, rng), ragged(n, rng));
        let rows = Segments::from_lengths(&lengths).unwrap();
        assert_eq!(Segments::from_offsets(rows.offsets()).as_ref(), Ok(&rows));
        let slices = || rows.offsets().windows(2).map(|pair| &a[pair[0]..pair[1]]);
        let owners: Vec<u32> = lengths.iter().zip(0..).flat_map(|(&len, row)| vec![row; len]).collect();

        let (f, g) =
            (|row: usize, x: &Affine| (row as u32, x.1), |row: usize, a: &Affine, b: &Affine| (row as u32, a.1 ^ b.0));
        let mapped: Vec<Affine> = (0..n).map(|i| (owners[i], a[i].1)).collect();
        assert!(rows.map(&a, f).unwrap() == mapped && written(n, |out| rows.map_into(&a, out, f)) == mapped);
        let zipped: Vec<Affine> = (0..n).map(|i| (owners[i], a[i].1 ^ b[i].0)).collect();
        assert!(
            rows.zip_with(&a, &b, g).unwrap() == zipped
                && written(n, |out| rows.zip_with_into(&a, &b, out, g)) == zipped
        );

        let totals: Vec<Affine> = slices().map(|row| row.iter().copied().reduce(then).unwrap_or((5, 5))).collect();
        assert!(rows.reduce(&a, (5, 5), then).unwrap() == totals);
        assert!(written(rows.len(), |out| rows.reduce_into(&a, (5, 5), out, then)) == totals);
        let inclusive: Vec<Affine> = slices().flat_map(|row| running(row, then)).collect();
        assert!(
            rows.scan(&a, then).unwrap() == inclusive && written(n, |out| rows.scan_into(&a, out, then)) == inclusive
        );
        let exclusive: Vec<Affine> = slices().flat_map(|row| before(row, (3, 1))).collect();
        assert!(rows.exclusive_scan(&a, (3, 1), then).unwrap() == exclusive);
        assert!(written(n, |out| rows.exclusive_scan_into(&a, (3, 1), out, then)) == exclusive);

        let x = floats(n, rng);
        let each = rows.offsets().windows(2).map(|pair| reduce(&x[pair[0]..pair[1]], |a, b| a + b).unwrap_or(0.0));
        assert!(rows.reduce(&x, 0.0, |a, b| a + b).unwrap() == Vec::from_iter(each));
    });
}

#[test]
fn a_giant_among_empty_segments_uses_other_threads() {
    let mut lengths = vec![0; 1_000_000];
    lengths[700_000] = 400_000;
    let (rows, items) = (Segments::from_lengths(&lengths).unwrap(), vec![0u8; 400_000]);
    let thread = || 1 << rayon::current_thread_index().unwrap();
    let is_shared = || {
        let reduced = rows.reduce(&items, 0, |a, b| a | b | thread()).unwrap()[700_000];
        let scanned = rows.scan(&items, |a, b| a | b | thread()).unwrap()[399_999];
        let mapped = rows.map(&items, |_, _| thread()).unwrap().into_iter().fold(0, |a: u8, b| a | b);
        [reduced, scanned, mapped]
    };
    // A helper may be late on a busy machine, but not every time. A scan of numbers needs a pool of three or more.
    let mut seen = [false; 3];
    assert!(crate::POOLS[2].install(|| (0..2000).any(|_| {
        seen.iter_mut().zip(is_shared()).for_each(|(seen, threads)| *seen |= threads.count_ones() > 1);
        seen == [true; 3]
    })));
}

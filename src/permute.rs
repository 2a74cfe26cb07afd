//! Functions that move items by an index or a key.

use crate::error::{Error, check_len};
use crate::map;
use reduce_macros::library_loops;
use reduce_runtime::primitives::{Out, by_key, cold_path, scatter};
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Finds the first index that is not below `len`.
#[cold]
fn find_outside(indices: &[usize], len: usize) -> Result<(), Error> {
    let outside = indices.iter().enumerate().find(|&(_, &index): &(usize, &usize)| index >= len);
    outside.map_or(Ok(()), |(position, &index): (usize, &usize)| Err(Error::Index { position, index, len }))
}

#[library_loops]
#[inline]
fn check_indices(indices: &[usize], len: usize) -> Result<(), Error> {
    // An index out of range sets the top bit. Vectors compute this faster than a maximum.
    let mut bits: usize = len;
    for &k in indices {
        bits |= k | len.wrapping_sub(k).wrapping_sub(1);
    }
    if bits.cast_signed() < 0 { find_outside(indices, len) } else { Ok(()) }
}

/// The indices that one thread takes at a time.
const RUN: usize = 2048;

/// Adds what `fetch` gives for each index to `out`. The fewer instructions an index takes, the more loads are in flight.
#[library_loops]
#[inline]
fn gather<T: Send>(indices: &[usize], out: &mut Out<'_, T>, fetch: impl Fn(&usize) -> T + Copy + Sync) {
    if indices.len() <= 4 * RUN {
        return out.extend(indices.iter(), fetch);
    }
    out.share(indices.chunks(RUN).map(<[usize]>::len), |shares: &mut [Out<'_, T>]| {
        for (share, run) in shares.iter_mut().zip(indices.chunks(RUN)) {
            share.extend(run.iter(), fetch);
        }
    });
}

/// Gathers `items[k]` for each index `k`.
///
/// ```
/// assert_eq!(parallel_reduce::backpermute(&['a', 'b', 'c'], &[2, 2, 0])?, ['c', 'c', 'a']);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If an index is out of range.
#[inline]
pub fn backpermute<T: Clone + Send + Sync>(items: &[T], indices: &[usize]) -> Result<Vec<T>, Error> {
    let Some(first) = items.first() else { return find_outside(indices, 0).map(|()| Vec::new()) };
    let has_missed: AtomicBool = AtomicBool::new(false);
    let miss = || {
        cold_path();
        has_missed.store(true, Relaxed);
        first
    };
    let fetch = move |&k: &usize| items.get(k).unwrap_or_else(miss).clone();
    let out: Vec<T> = Out::collect(indices.len(), |out: &mut Out<'_, T>| gather(indices, out, fetch));
    if has_missed.into_inner() {
        find_outside(indices, items.len())?;
    }
    Ok(out)
}

/// As [`backpermute`], into `out`.
///
/// ```
/// let mut out = ['-'; 2];
/// parallel_reduce::backpermute_into(&['a', 'b', 'c'], &[2, 0], &mut out)?;
/// assert_eq!(out, ['c', 'a']);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If an index is out of range, or `out` is not as long as `indices`.
#[inline]
pub fn backpermute_into<T: Clone + Send + Sync>(items: &[T], indices: &[usize], out: &mut [T]) -> Result<(), Error> {
    check_len("out", out.len(), indices.len())?;
    check_indices(indices, items.len())?;
    Out::overwrite(out, |out: &mut Out<'_, T>| gather(indices, out, move |&k: &usize| items[k].clone()));
    Ok(())
}

/// What lands at each of `len` places.
#[inline]
fn landed<T: Clone + Send + Sync>(
    items: &[T],
    indices: &[usize],
    len: usize,
    combine: impl Fn(T, T) -> T + Sync,
) -> Result<Vec<Option<T>>, Error> {
    check_len("indices", indices.len(), items.len())?;
    let mut cells: Vec<Option<T>> = map(&vec![(); len], |(): &()| None);
    if !scatter(&mut cells, indices, items, &combine) {
        find_outside(indices, len)?;
    }
    Ok(cells)
}

/// Sends each item to its index, in a vector of `len`.
///
/// Items that collide are joined in order by `combine`, which must be associative. A place that gets no item has
/// `default`, which is never combined.
///
/// ```
/// assert_eq!(parallel_reduce::permute(&[5, 6, 7], &[2, 0, 2], 4, -1, |a, b| a + b)?, [6, -1, 12, -1]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If an index is out of range, or `indices` is not as long as `items`.
#[library_loops]
pub fn permute<T: Clone + Send + Sync>(
    items: &[T],
    indices: &[usize],
    len: usize,
    default: T,
    combine: impl Fn(T, T) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let mut cells: Vec<Option<T>> = landed(items, indices, len, combine)?;
    let out: Vec<T> =
        cells.iter_mut().map(|cell: &mut Option<T>| cell.take().unwrap_or_else(|| default.clone())).collect();
    Ok(out)
}

/// As [`permute`], into `out`. A place that gets no item keeps its value.
///
/// ```
/// let mut out = [1, 2, 3];
/// parallel_reduce::permute_into(&[5, 6], &[2, 2], &mut out, |_, later| later)?;
/// assert_eq!(out, [1, 2, 6]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// As for [`permute`].
#[library_loops]
pub fn permute_into<T: Clone + Send + Sync>(
    items: &[T],
    indices: &[usize],
    out: &mut [T],
    combine: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    let mut cells: Vec<Option<T>> = landed(items, indices, out.len(), combine)?;
    for (place, cell) in out.iter_mut().zip(&mut cells) {
        if let Some(value) = cell.take() {
            *place = value;
        }
    }
    Ok(())
}

/// Joins the items that have equal keys, in order, by the associative `op`.
///
/// Equal keys need not be neighbours. The result has each key once, in the order of their first occurrence.
///
/// ```
/// let totals = parallel_reduce::reduce_by_key(&["b", "a", "b"], &[1, 2, 3], |a, b| a + b)?;
/// assert_eq!(totals, [("b", 4), ("a", 2)]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
pub fn reduce_by_key<K: Clone + Hash + Eq + Sync, T: Clone + Send + Sync>(
    keys: &[K],
    items: &[T],
    op: impl Fn(T, T) -> T + Sync,
) -> Result<Vec<(K, T)>, Error> {
    let mut groups: Vec<(K, T)> = Vec::new();
    reduce_by_key_into(keys, items, &mut groups, op)?;
    Ok(groups)
}

/// As [`reduce_by_key`], into `out`, which is cleared first and keeps its capacity.
///
/// ```
/// let mut totals = vec![('z', 0)];
/// parallel_reduce::reduce_by_key_into(&['b', 'b'], &[1, 2], &mut totals, i32::max)?;
/// assert_eq!(totals, [('b', 2)]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
pub fn reduce_by_key_into<K: Clone + Hash + Eq + Sync, T: Clone + Send + Sync>(
    keys: &[K],
    items: &[T],
    out: &mut Vec<(K, T)>,
    op: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    check_len("items", items.len(), keys.len())?;
    out.clear();
    out.extend(by_key(keys, items, &op).map(|(key, total): (&K, T)| (key.clone(), total)));
    Ok(())
}

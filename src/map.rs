//! Functions that treat each item by itself.

use crate::error::{Error, check_len};
use reduce_macros::library_loops;
use std::mem::needs_drop;

/// Applies `f` to each item.
///
/// ```
/// assert_eq!(parallel_reduce::map(&[1, 2, 3], |x| x * x), [1, 4, 9]);
/// ```
#[library_loops]
#[inline]
#[must_use]
pub fn map<'a, T: Sync, U: Send>(items: &'a [T], f: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    items.iter().map(|x: &'a T| f(x)).collect()
}

/// As [`map`], into `out`.
///
/// ```
/// let mut squares = [0; 3];
/// parallel_reduce::map_into(&[1, 2, 3], &mut squares, |x| x * x)?;
/// assert_eq!(squares, [1, 4, 9]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[library_loops]
#[inline]
pub fn map_into<'a, T: Sync, U: Send>(
    items: &'a [T],
    out: &mut [U],
    f: impl Fn(&'a T) -> U + Sync,
) -> Result<(), Error> {
    check_len("out", out.len(), items.len())?;
    for (y, x) in out.iter_mut().zip(items) {
        *y = f(x);
    }
    Ok(())
}

/// Applies `f` to each pair of items at the same index.
///
/// ```
/// assert_eq!(parallel_reduce::zip_with(&[1, 2], &[10, 20], |a, b| a + b)?, [11, 22]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[library_loops]
#[inline]
pub fn zip_with<'a, A: Sync, B: Sync, U: Send>(
    left: &'a [A],
    right: &'a [B],
    f: impl Fn(&'a A, &'a B) -> U + Sync,
) -> Result<Vec<U>, Error> {
    check_len("right", right.len(), left.len())?;
    let results: Vec<U> = left.iter().zip(right).map(|(a, b): (&'a A, &'a B)| f(a, b)).collect();
    Ok(results)
}

/// As [`zip_with`], into `out`.
///
/// ```
/// let mut sums = [0; 2];
/// parallel_reduce::zip_with_into(&[1, 2], &[10, 20], &mut sums, |a, b| a + b)?;
/// assert_eq!(sums, [11, 22]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[library_loops]
#[inline]
pub fn zip_with_into<'a, A: Sync, B: Sync, U: Send>(
    left: &'a [A],
    right: &'a [B],
    out: &mut [U],
    f: impl Fn(&'a A, &'a B) -> U + Sync,
) -> Result<(), Error> {
    check_len("right", right.len(), left.len())?;
    check_len("out", out.len(), left.len())?;
    for ((y, a), b) in out.iter_mut().zip(left).zip(right) {
        *y = f(a, b);
    }
    Ok(())
}

/// The items for which `keep` holds, in order.
///
/// ```
/// assert_eq!(parallel_reduce::filter(&[1, 2, 3, 4], |x| x % 2 == 0), [2, 4]);
/// ```
#[inline]
#[must_use]
pub fn filter<T: Clone + Send + Sync>(items: &[T], keep: impl Fn(&T) -> bool + Sync) -> Vec<T> {
    let mut kept: Vec<T> = Vec::new();
    filter_into(items, &mut kept, keep);
    kept
}

/// As [`filter`], into `out`, which is cleared first and keeps its capacity.
///
/// ```
/// let mut even = vec![7];
/// parallel_reduce::filter_into(&[1, 2, 3, 4], &mut even, |x| x % 2 == 0);
/// assert_eq!(even, [2, 4]);
/// ```
#[inline]
pub fn filter_into<T: Clone + Send + Sync>(items: &[T], out: &mut Vec<T>, keep: impl Fn(&T) -> bool + Sync) {
    out.clear();
    if needs_drop::<T>() || size_of::<T>() > 2 * size_of::<u64>() || items.len() < RUN {
        filter_each(items, out, keep);
    } else {
        filter_runs(items, out, keep);
    }
}

#[library_loops]
#[inline]
fn filter_each<T: Clone + Send + Sync>(items: &[T], out: &mut Vec<T>, keep: impl Fn(&T) -> bool + Sync) {
    for x in items {
        if keep(x) {
            out.push(x.clone());
        }
    }
}

#[library_loops]
fn filter_runs<T: Clone + Send + Sync>(items: &[T], out: &mut Vec<T>, keep: impl Fn(&T) -> bool + Sync) {
    for run in items.chunks(RUN) {
        let (kept, count): ([T; RUN], usize) = compacted(run, &keep);
        out.extend_from_slice(&kept[..count]);
    }
}

/// The small items that are filtered at a time.
const RUN: usize = 128;

/// The items of `run` to keep, and their number. Copying all of them costs less than branching on each.
#[inline(always)]
fn compacted<T: Clone>(run: &[T], keep: impl Fn(&T) -> bool) -> ([T; RUN], usize) {
    let (mut kept, mut count): ([T; RUN], usize) = (std::array::repeat(run[0].clone()), 0);
    for x in run {
        kept[count % RUN] = x.clone();
        count += usize::from(keep(x));
    }
    (kept, count)
}

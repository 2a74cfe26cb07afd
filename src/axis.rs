//! Reduction along one axis of an array that is stored row by row.

use crate::error::{Error, check_len};
use crate::reduce::in_tree;
use crate::{DEFAULT_BLOCK, reduce};
use reduce_macros::library_loops;
use reduce_runtime::primitives::{Out, threads};
use std::ops::Range;

/// The least items that one thread takes at a time.
const SHARE: usize = 4096;
/// The outputs that are updated side by side. They stay in the cache, and each row is still a long read.
const TILE: Range<usize> = 128..2048;

/// The array as `outer × len × inner`, where `len` is that of the axis.
#[derive(Clone, Copy)]
struct Slabs {
    outer: usize,
    len: usize,
    inner: usize,
}

fn product(lens: &[usize]) -> Result<usize, Error> {
    if lens.contains(&0) {
        return Ok(0);
    }
    lens.iter().try_fold(1, |items: usize, &len: &usize| items.checked_mul(len).ok_or(Error::TooLong { items, len }))
}

impl Slabs {
    #[inline]
    fn of(items: usize, shape: &[usize], axis: usize) -> Result<Self, Error> {
        let len: usize = *shape.get(axis).ok_or(Error::Axis { axis, axes: shape.len() })?;
        check_len("items", items, product(shape)?)?;
        match (&shape[..axis], &shape[axis + 1..]) {
            (before, after) if before.contains(&0) || after.contains(&0) => Ok(Self { outer: 0, len: 1, inner: 1 }),
            _ if len == 0 => Err(Error::EmptyAxis { axis }),
            (before, after) => Ok(Self { outer: product(before)?, len, inner: product(after)? }),
        }
    }

    /// Adds the totals of some `columns` of `rows` to `out`.
    #[inline(always)]
    fn fold<T: Clone>(self, rows: &[T], columns: Range<usize>, out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
        out.extend(rows[columns.clone()].iter(), T::clone);
        let totals: &mut [T] = out.latest(columns.len());
        for row in rows[self.inner..].chunks_exact(self.inner) {
            for (total, x) in totals.iter_mut().zip(&row[columns.clone()]) {
                *total = op(total.clone(), x.clone());
            }
        }
    }

    /// Adds the `outputs` to `out`.
    fn fill<T: Clone + Send + Sync>(
        self,
        items: &[T],
        outputs: Range<usize>,
        out: &mut Out<'_, T>,
        op: &(impl Fn(T, T) -> T + Sync),
    ) {
        if self.inner == 1 {
            let rows = items[outputs.start * self.len..outputs.end * self.len].chunks_exact(self.len);
            return out.extend(rows, |row: &[T]| reduce(row, op).expect("an axis that has items"));
        }
        let (mut slab, mut start, mut left): (usize, usize, usize) =
            (outputs.start / self.inner, outputs.start % self.inner, outputs.len());
        while left > 0 {
            let rows: &[T] = &items[slab * self.len * self.inner..][..self.len * self.inner];
            let columns: Range<usize> = start..self.inner.min(start + left.min(TILE.end));
            left -= columns.len();
            (slab, start) = if columns.end == self.inner { (slab + 1, 0) } else { (slab, columns.end) };
            if self.len <= DEFAULT_BLOCK {
                self.fold(rows, columns, out, op);
            } else {
                out.extend(self.in_blocks(rows, columns, op).into_iter(), |total: T| total);
            }
        }
    }

    fn in_blocks<T: Clone + Send + Sync>(
        self,
        rows: &[T],
        columns: Range<usize>,
        op: &(impl Fn(T, T) -> T + Sync),
    ) -> Vec<T> {
        let block = |number: usize| {
            let rows: &[T] = rows.chunks(DEFAULT_BLOCK * self.inner).nth(number)?;
            Some(Out::collect(columns.len(), |out: &mut Out<'_, T>| self.fold(rows, columns.clone(), out, op)))
        };
        let join = |left: Vec<T>, right: Vec<T>| left.into_iter().zip(right).map(|(a, b): (T, T)| op(a, b)).collect();
        in_tree(self.len.div_ceil(DEFAULT_BLOCK), block, &join).expect("an axis that has items")
    }

    #[library_loops]
    #[inline]
    fn reduce<T: Clone + Send + Sync>(self, items: &[T], out: &mut Out<'_, T>, op: &(impl Fn(T, T) -> T + Sync)) {
        let outputs: usize = self.outer * self.inner;
        // The blocks of a long axis are shared among the threads instead.
        if items.len() <= 4 * SHARE || self.len / DEFAULT_BLOCK >= 4 * threads() {
            return self.fill(items, 0..outputs, out, op);
        }
        let tile: usize = (outputs / (2 * threads())).clamp(TILE.start, TILE.end).min(self.inner);
        let share: usize = tile.max(SHARE.max(items.len() >> 10) / self.len);
        let run = |number: usize| number * share..outputs.min((number + 1) * share);
        out.share(
            (0..outputs.div_ceil(share)).map(|number: usize| run(number).len()),
            |shares: &mut [Out<'_, T>]| {
                for (number, out) in shares.iter_mut().enumerate() {
                    self.fill(items, run(number), out, op);
                }
            },
        );
    }
}

/// Reduces an array along `axis`. The array has this `shape`, and its last axis is contiguous.
///
/// The result has the shape of the other axes. Each of its elements is what [`reduce`] gives for its items.
///
/// ```
/// let matrix = [1, 2, 3, 4, 5, 6];
/// assert_eq!(parallel_reduce::reduce_axis(&matrix, &[2, 3], 0, |a, b| a + b)?, [5, 7, 9]);
/// assert_eq!(parallel_reduce::reduce_axis(&matrix, &[2, 3], 1, |a, b| a + b)?, [6, 15]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If `shape` does not match the number of items, or the axis is missing or has length zero.
#[inline]
pub fn reduce_axis<T: Clone + Send + Sync>(
    items: &[T],
    shape: &[usize],
    axis: usize,
    op: impl Fn(T, T) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let slabs: Slabs = Slabs::of(items.len(), shape, axis)?;
    Ok(Out::collect(slabs.outer * slabs.inner, |out: &mut Out<'_, T>| slabs.reduce(items, out, &op)))
}

/// As [`reduce_axis`], into `out`.
///
/// ```
/// let mut peaks = [0; 2];
/// parallel_reduce::reduce_axis_into(&[1, 4, 3, 2], &[2, 2], 0, &mut peaks, i32::max)?;
/// assert_eq!(peaks, [3, 4]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// As for [`reduce_axis`], and if `out` does not have the length of the result.
#[inline]
pub fn reduce_axis_into<T: Clone + Send + Sync>(
    items: &[T],
    shape: &[usize],
    axis: usize,
    out: &mut [T],
    op: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    let slabs: Slabs = Slabs::of(items.len(), shape, axis)?;
    check_len("out", out.len(), slabs.outer * slabs.inner)?;
    Out::overwrite(out, |out: &mut Out<'_, T>| slabs.reduce(items, out, &op));
    Ok(())
}

//! Running totals by an operator that is a closure.
//!
//! A long input is taken in rounds that fit the cache. In each, one loop totals the strips, the totals are joined in
//! order, and a second loop runs each strip from its incoming value.

use crate::error::{Error, check_len};
use crate::parallel_reduce;
use reduce_runtime::primitives::{Out, threads};

/// Shorter inputs are scanned in plain order. This and the strip are those of an annotated running sum.
pub(crate) const SHORT: usize = 1 << 16;
const STRIP: usize = 32;

/// Integers are scanned at an item a cycle, so two passes pay only from here on.
const SHORT_INTEGERS: usize = 1 << 18;

/// The items that one thread takes at a time.
const RUN: usize = 128 * STRIP;
const BYTES_PER_ROUND: usize = 1 << 22;

/// Whether `T` is one of some types. The compiler knows the answer.
macro_rules! is_among {
    ($t:ty: $($other:ty)*) => {
        [$(typeid::of::<$other>()),*].contains(&typeid::of::<$t>())
    };
}

/// Every grouping of an associative operator on these gives the same answer.
#[inline(always)]
fn is_integer<T>() -> bool {
    is_among!(T: u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool)
}

/// Adds the running totals of `items` that follow `total` to `out`.
#[inline(always)]
fn in_order<T: Clone>(total: T, items: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let mut total: Option<T> = Some(total);
    out.extend(items.iter(), |x: &T| {
        let next: T = op(total.take().expect("a running total"), x.clone());
        total.insert(next).clone()
    });
}

/// As `in_order`, for a strip.
#[inline(always)]
fn from_incoming<T: Clone>(incoming: &T, strip: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    if !is_among!(T: f32 f64) {
        return in_order(incoming.clone(), strip, out, op);
    }
    // The last output is then the next strip's incoming value, so a sum of non-negative floats never decreases.
    let mut own: T = strip[0].clone();
    out.push(op(incoming.clone(), own.clone()));
    out.extend(strip[1..].iter(), |x: &T| {
        own = op(own.clone(), x.clone());
        op(incoming.clone(), own.clone())
    });
}

#[inline(always)]
fn strip_len<T>() -> usize {
    if is_integer::<T>() { RUN } else { STRIP }
}

fn total_strips<T: Clone>(run: &[T], totals: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let total = |strip: &[T]| strip[1..].iter().cloned().fold(strip[0].clone(), &op);
    let strips = run.chunks_exact(strip_len::<T>());
    let last: &[T] = strips.remainder();
    totals.extend(strips, total);
    totals.extend(last.chunks(RUN), total);
}

fn finish_strips<T: Clone>(run: &[T], incoming: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let strips = run.chunks_exact(strip_len::<T>());
    let last: &[T] = strips.remainder();
    strips.zip(incoming).for_each(|(strip, incoming): (&[T], &T)| from_incoming(incoming, strip, out, &op));
    if !last.is_empty() {
        from_incoming(&incoming[run.len() / strip_len::<T>()], last, out, &op);
    }
}

/// Calls `fill` with each run of `items`, its number, and its share of `out`, which has a place for every `per` items.
#[parallel_reduce]
fn by_run<T: Send + Sync>(
    items: &[T],
    per: usize,
    out: &mut Out<'_, T>,
    fill: impl Fn(usize, &[T], &mut Out<'_, T>) + Sync,
) {
    out.share(items.chunks(RUN).map(|run: &[T]| run.len().div_ceil(per)), |shares: &mut [Out<'_, T>]| {
        for (number, (share, run)) in shares.iter_mut().zip(items.chunks(RUN)).enumerate() {
            fill(number, run, share);
        }
    });
}

/// Without a `start`, the first strip is the first of the items' own.
#[inline(never)]
fn in_rounds<T: Clone + Send + Sync>(
    mut start: Option<T>,
    items: &[T],
    out: &mut Out<'_, T>,
    op: &(impl Fn(T, T) -> T + Sync),
) {
    let (strip, mut items): (usize, &[T]) = (strip_len::<T>(), items);
    if start.is_none() {
        let first: &[T] = items.split_off(..strip).expect("a long input");
        out.push(first[0].clone());
        in_order(first[0].clone(), &first[1..], out, op);
        start = out.latest(1).first().cloned();
    }
    for round in items.chunks((BYTES_PER_ROUND / size_of::<T>().max(1)).max(SHORT).next_multiple_of(RUN)) {
        let mut totals: Vec<T> = Out::collect(round.len().div_ceil(strip), |totals: &mut Out<'_, T>| {
            by_run(round, strip, totals, |_, run: &[T], totals: &mut Out<'_, T>| total_strips(run, totals, op));
        });
        // Each total gives way to its strip's incoming value.
        start = start.map(|start: T| {
            totals
                .iter_mut()
                .fold(start, |incoming: T, total: &mut T| op(incoming.clone(), std::mem::replace(total, incoming)))
        });
        by_run(round, 1, out, |number: usize, run: &[T], out: &mut Out<'_, T>| {
            finish_strips(run, &totals[number * (RUN / strip)..], out, op);
        });
    }
}

/// Adds the running totals of `items` to `out`. `len` is that of the whole scan, which decides its order.
#[inline(always)]
pub(crate) fn running<T: Clone + Send + Sync>(
    start: Option<T>,
    items: &[T],
    len: usize,
    out: &mut Out<'_, T>,
    op: &(impl Fn(T, T) -> T + Sync),
) {
    if len >= SHORT && !(is_integer::<T>() && (len < SHORT_INTEGERS || threads() == 1)) {
        return in_rounds(start, items, out, op);
    }
    match (start, items) {
        (Some(start), _) => in_order(start, items, out, op),
        (None, [first, rest @ ..]) => {
            out.push(first.clone());
            in_order(first.clone(), rest, out, op);
        }
        (None, []) => {}
    }
}

#[inline(always)]
pub(crate) fn exclusive<T: Clone + Send + Sync>(
    items: &[T],
    initial: T,
    out: &mut Out<'_, T>,
    op: &(impl Fn(T, T) -> T + Sync),
) {
    if let Some((_, earlier)) = items.split_last() {
        out.push(initial.clone());
        running(Some(initial), earlier, items.len(), out, op);
    }
}

/// The inclusive scan: output `i` combines the items up to and including `i`.
///
/// `op` must be associative, and need not commute. On a long input it is applied two or three times for each item.
///
/// ```
/// assert_eq!(parallel_reduce::scan(&[1, 2, 3], |a, b| a + b), [1, 3, 6]);
/// ```
#[inline]
#[must_use]
pub fn scan<T: Clone + Send + Sync>(items: &[T], op: impl Fn(T, T) -> T + Sync) -> Vec<T> {
    Out::collect(items.len(), |out: &mut Out<'_, T>| running(None, items, items.len(), out, &op))
}

/// As [`scan`], into `out`.
///
/// ```
/// let mut peaks = [0; 3];
/// parallel_reduce::scan_into(&[2, 1, 3], &mut peaks, i32::max)?;
/// assert_eq!(peaks, [2, 2, 3]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[inline]
pub fn scan_into<T: Clone + Send + Sync>(
    items: &[T],
    out: &mut [T],
    op: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    check_len("out", out.len(), items.len())?;
    Out::overwrite(out, |out: &mut Out<'_, T>| running(None, items, items.len(), out, &op));
    Ok(())
}

/// The exclusive scan: output `i` combines `initial` and the items before `i`. See also [`scan`].
///
/// ```
/// assert_eq!(parallel_reduce::exclusive_scan(&[1, 2, 3], 10, |a, b| a + b), [10, 11, 13]);
/// ```
#[inline]
#[must_use]
pub fn exclusive_scan<T: Clone + Send + Sync>(items: &[T], initial: T, op: impl Fn(T, T) -> T + Sync) -> Vec<T> {
    Out::collect(items.len(), |out: &mut Out<'_, T>| exclusive(items, initial, out, &op))
}

/// As [`exclusive_scan`], into `out`.
///
/// ```
/// let mut starts = [9; 3];
/// parallel_reduce::exclusive_scan_into(&[1, 2, 3], 0, &mut starts, |a, b| a + b)?;
/// assert_eq!(starts, [0, 1, 3]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
#[inline]
pub fn exclusive_scan_into<T: Clone + Send + Sync>(
    items: &[T],
    initial: T,
    out: &mut [T],
    op: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    check_len("out", out.len(), items.len())?;
    Out::overwrite(out, |out: &mut Out<'_, T>| exclusive(items, initial, out, &op));
    Ok(())
}

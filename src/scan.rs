//! Running totals by an operator that is a closure.
//!
//! A long input is cut into runs. A thread totals the strips of a run, waits its turn to join those totals in order,
//! and then runs each strip from its incoming value, while the run is still in its cache.

use crate::error::{Error, check_len};

use reduce_runtime::primitives::{LANES, Out, SHORT_BARE_SCAN, is_float, relay, threads};

/// Shorter inputs stay on one thread.
const SHORT: usize = 1 << 16;
/// The strip is that of an annotated running sum, as is the length below which floats keep the plain order.
pub(crate) const STRIP: usize = LANES;

/// Numbers take two passes on threads, so two threads are no quicker than one that makes a single pass.
const FEWEST_THREADS: usize = 3;

/// Integers are scanned at an item a cycle, so two passes pay only from here on.
const SHORT_INTEGERS: usize = 1 << 18;

/// The items that one thread takes at a time.
pub(crate) const RUN: usize = 128 * STRIP;
/// The executor gives each thread about 16 batches of a loop, and each should fit the cache.
const BYTES_PER_THREAD: usize = 16 << 17;

/// Every grouping of an associative operator on these gives the same answer.
#[inline(always)]
fn is_integer<T>() -> bool {
    macro_rules! ids {
        ($($t:ty)*) => { [$(typeid::of::<$t>()),*] };
    }
    ids!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool).contains(&typeid::of::<T>())
}

/// Whether a scan of `len` items has the plain order.
#[inline(always)]
pub(crate) fn is_short<T>(len: usize) -> bool {
    len < if is_float::<T>() { SHORT_BARE_SCAN } else { SHORT }
}

/// Adds the running totals of `items` that follow `total` to `out`.
#[inline(always)]
pub(crate) fn in_order<T: Clone>(total: T, items: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let mut total: Option<T> = Some(total);
    out.extend(items.iter(), |x: &T| {
        let next: T = op(total.take().expect("a running total"), x.clone());
        total.insert(next).clone()
    });
}

/// As `in_order`, for a strip.
#[inline(always)]
pub(crate) fn from_incoming<T: Clone>(incoming: &T, strip: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    if !is_float::<T>() {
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

fn total_strips<T: Clone>(run: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    let total = |strip: &[T]| strip[1..].iter().cloned().fold(strip[0].clone(), &op);
    let strips = run.chunks_exact(strip_len::<T>());
    let last: &[T] = strips.remainder();
    Out::collect(run.len().div_ceil(strip_len::<T>()), |totals: &mut Out<'_, T>| {
        totals.extend(strips, total);
        totals.extend(last.chunks(RUN), total);
    })
}

fn finish_strips<T: Clone>(run: &[T], incoming: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let strips = run.chunks_exact(strip_len::<T>());
    let last: &[T] = strips.remainder();
    strips.zip(incoming).for_each(|(strip, incoming): (&[T], &T)| from_incoming(incoming, strip, out, &op));
    if !last.is_empty() {
        from_incoming(&incoming[run.len() / strip_len::<T>()], last, out, &op);
    }
}

/// A strip of floats ends on the next one's incoming value, so one thread needs no totals.
fn in_one_pass<T: Clone>(mut incoming: T, items: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    let (strips, last): (&[[T; STRIP]], &[T]) = items.as_chunks();
    for strip in strips {
        from_incoming(&incoming, strip, out, &op);
        incoming = out.latest(1)[0].clone();
    }
    if !last.is_empty() {
        from_incoming(&incoming, last, out, &op);
    }
}

/// Without a `start`, the first strip is the first of the items' own.
#[inline(never)]
fn in_strips<T: Clone + Send + Sync>(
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
    if is_float::<T>() && (items.len() < SHORT || threads() < FEWEST_THREADS) {
        return in_one_pass(start.expect("the first strip has run"), items, out, op);
    }
    // Each total gives way to its strip's incoming value.
    let mut pass = |totals: &mut Vec<T>| {
        let cross = |incoming: T, total: &mut T| op(incoming.clone(), std::mem::replace(total, incoming));
        start = start.take().map(|start: T| totals.iter_mut().fold(start, cross));
    };
    let round: usize = (BYTES_PER_THREAD / size_of::<T>().max(1)).max(SHORT) * threads();
    for runs in Vec::from_iter(items.chunks(RUN)).chunks(round / RUN) {
        out.share(runs.iter().map(|run: &&[T]| run.len()), |outs: &mut [Out<'_, T>]| {
            let finish = |run: &&[T], incoming: Vec<T>, out: &mut Out<'_, T>| finish_strips(run, &incoming, out, op);
            relay(runs, outs, |run: &&[T]| total_strips(run, op), &mut pass, finish);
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
    if !is_short::<T>(len) && !(is_integer::<T>() && (len < SHORT_INTEGERS || threads() < FEWEST_THREADS)) {
        return in_strips(start, items, out, op);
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

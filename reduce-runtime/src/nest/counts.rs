//! What the compiler writes in the place of iterators and slicings, so that a nest has only counters and subscripts.

use super::domain::LARGEST_SIZE;
use crate::source::dense::Dense;
use crate::source::range::Integer;
use std::iter::{Sum, empty, once};
use std::ops::Range;

/// The count of what a counter cannot stand for. It fails the tests before a nest, which then runs as the user wrote it.
const UNEVEN: usize = usize::MAX / 2;

/// The items of `(start..end).step_by(STEP)`, where the range may be `INCLUSIVE`. For a nest that cannot be tiled, as it has a
/// negative or a huge bound, this is zero.
#[inline(always)]
pub fn steps<const STEP: usize, const INCLUSIVE: bool, T: Default + TryFrom<usize> + TryInto<usize>>(
    start: T,
    end: T,
) -> T {
    let count = || {
        let [start, end]: [usize; 2] = [start.try_into().ok()?, end.try_into().ok()?];
        T::try_from(end.checked_add(INCLUSIVE.into())?.saturating_sub(start).div_ceil(STEP)).ok()
    };
    count().unwrap_or_default()
}

/// The ends of the pieces of `range` that have `width` items, and of the last.
#[inline(always)]
pub fn strips<T: Integer>(Range { mut start, end }: Range<T>, width: usize) -> impl Iterator<Item = (T, T)> {
    std::iter::from_fn(move || {
        let left = (start < end).then(|| start.distance(end).unwrap_or(width))?;
        let first = start;
        start = start.ahead(left.min(width));
        Some((first, start))
    })
}

#[inline(always)]
pub fn chunks(len: usize, size: usize) -> usize {
    if len.checked_rem(size) == Some(0) { len / size } else { UNEVEN }
}

#[inline(always)]
pub fn exact_chunks(len: usize, size: usize) -> usize {
    len.checked_div(size).unwrap_or(UNEVEN)
}

#[inline(always)]
pub fn windows(len: usize, size: usize) -> usize {
    size.checked_sub(1).map_or(UNEVEN, |overhang| len.saturating_sub(overhang))
}

#[inline(always)]
pub fn shorter(a: usize, b: usize) -> usize {
    if a.max(b) < LARGEST_SIZE as usize { a.min(b) } else { UNEVEN }
}

/// The length that all `rows` have.
#[inline(always)]
pub fn row_len<C: Dense<Element: Dense> + ?Sized>(rows: &C) -> usize {
    let mut lengths = rows.elements().unwrap_or_default().iter().map(|row| row.elements().map_or(UNEVEN, <[_]>::len));
    lengths.next().filter(|&first| lengths.all(|len| len == first)).unwrap_or(UNEVEN)
}

/// `index`, which must be in a slicing of `len` elements that has `room` for them.
#[inline(always)]
#[track_caller]
pub fn within(index: usize, len: usize, room: usize) -> usize {
    let () = [(); usize::MAX][..room][..len][index];
    index
}

#[inline(always)]
pub fn no_terms<S: Sum>() -> S {
    empty().sum()
}

/// `sum + term`, as std adds up primitive numbers. That `S` is one is tested before the nest.
#[inline(always)]
pub fn summed<S: Sum + Sum<T>, T>(sum: S, term: T) -> S {
    once(sum).chain(once(once(term).sum::<S>())).sum()
}

/// The ends of the range from `start` to `end`, which may be `INCLUSIVE`, on each side of `pivot`.
#[inline(always)]
pub fn sides<const INCLUSIVE: bool, T: Copy + PartialOrd>(
    start: T,
    end: T,
    pivot: T,
) -> impl DoubleEndedIterator<Item = (T, T)>
where
    Range<T>: DoubleEndedIterator<Item = T>,
{
    let below = (start..pivot).next_back().map(|last| {
        (
            start,
            if end < pivot {
                end
            } else if INCLUSIVE {
                last
            } else {
                pivot
            },
        )
    });
    let next = if pivot < start { start } else { (pivot..end).nth(1).unwrap_or(end) };
    [below, (pivot < end).then_some((next, end))].into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::sides;

    #[test]
    fn the_sides_have_every_value_but_the_pivot() {
        let values = [0u8, 1, 2, 3, 254, 255];
        for (start, end, pivot) in
            values.iter().flat_map(|&a| values.iter().flat_map(move |&b| values.map(|c| (a, b, c))))
        {
            assert!(
                sides::<false, _>(start, end, pivot).flat_map(|(a, b)| a..b).eq((start..end).filter(|&it| it != pivot))
            );
            assert!(
                sides::<true, _>(start, end, pivot)
                    .flat_map(|(a, b)| a..=b)
                    .eq((start..=end).filter(|&it| it != pivot))
            );
        }
    }
}

//! Ragged data: one slice of items, cut into consecutive segments.

mod maps;
mod shares;
mod totals;

use crate::error::{Error, check_len};
use std::borrow::Cow;
use std::ops::Range;

/// How a slice is cut into consecutive segments, any of which may be empty.
///
/// Its methods share the work by items and not by segments, so the lengths may be as uneven as they like. Each takes
/// slices with exactly [`item_count`](Self::item_count) items, and returns an [`Error`] for any other.
///
/// ```
/// use parallel_reduce::Segments;
///
/// let rows = Segments::from_lengths(&[2, 0, 3])?;
/// assert_eq!(rows.reduce(&[1, 2, 3, 4, 5], 0, |a, b| a + b)?, [3, 0, 12]);
/// # Ok::<(), parallel_reduce::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Segments<'o> {
    /// They start with zero and never decrease.
    offsets: Cow<'o, [usize]>,
}

impl<'o> Segments<'o> {
    /// Segment `s` has the items from `offsets[s]` to `offsets[s + 1]`, as in a compressed sparse matrix.
    ///
    /// ```
    /// assert_eq!(parallel_reduce::Segments::from_offsets(&[0, 2, 2, 5])?.len(), 3);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the offsets do not start with zero, or decrease.
    pub fn from_offsets(offsets: &'o [usize]) -> Result<Self, Error> {
        if offsets.first() != Some(&0) {
            return Err(Error::FirstOffset { offset: offsets.first().copied() });
        }
        match offsets.windows(2).position(|pair: &[usize]| pair[1] < pair[0]) {
            Some(at) => {
                Err(Error::OffsetsDecrease { position: at + 1, offset: offsets[at + 1], previous: offsets[at] })
            }
            None => Ok(Self { offsets: Cow::Borrowed(offsets) }),
        }
    }

    /// Segments of these lengths.
    ///
    /// ```
    /// assert_eq!(parallel_reduce::Segments::from_lengths(&[2, 0, 3])?.offsets(), [0, 2, 2, 5]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If their sum overflows.
    pub fn from_lengths(lengths: &[usize]) -> Result<Self, Error> {
        let (mut offsets, mut items): (Vec<usize>, usize) = (Vec::with_capacity(lengths.len() + 1), 0);
        offsets.push(0);
        for &len in lengths {
            items = items.checked_add(len).ok_or(Error::TooLong { items, len })?;
            offsets.push(items);
        }
        Ok(Self { offsets: Cow::Owned(offsets) })
    }

    /// Where each segment starts, and then where the last one ends.
    #[inline]
    #[must_use]
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The number of segments.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no segments.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items in all the segments.
    #[inline]
    #[must_use]
    pub fn item_count(&self) -> usize {
        self.offsets[self.len()]
    }

    /// The items of each of `segments`.
    #[inline(always)]
    fn ranges(&self, segments: Range<usize>) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.offsets[segments.start..=segments.end].windows(2).map(|pair: &[usize]| pair[0]..pair[1])
    }

    #[inline(always)]
    fn check<T>(&self, argument: &'static str, items: &[T]) -> Result<(), Error> {
        check_len(argument, items.len(), self.item_count())
    }
}

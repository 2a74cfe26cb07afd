//! The parts of one container that a loop names, each borrowed by itself.

use super::reach::{Band, Reach};
use std::ops::RangeInclusive;

#[inline(always)]
fn range(reach: Reach) -> RangeInclusive<usize> {
    // No slice has an index that was negative.
    reach.0.map_or(usize::MAX..=usize::MAX, |Band { low, high, .. }| low.cast_unsigned()..=high.cast_unsigned())
}

/// The elements in each of the `reaches`, with the index of the first. `None` if some are out of range, or overlap.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn parts<T, const N: usize>(elements: Option<&mut [T]>, reaches: [Reach; N]) -> Option<[(usize, &mut [T]); N]> {
    let ranges = reaches.map(range);
    let mut origins = ranges.each_ref().map(|range| *range.start()).into_iter();
    Some(elements?.get_disjoint_mut(ranges).ok()?.map(|part| (origins.next().unwrap_or(0), part)))
}

/// `Row(row).sliced()` finds the inherent method for a `&mut Vec`, and that of [`Unsliced`] for any other type.
pub struct Row<R>(pub R);

impl<'r, T> Row<&'r mut Vec<T>> {
    #[inline(always)]
    pub fn sliced(self) -> &'r mut [T] {
        self.0
    }
}

pub trait Unsliced<R> {
    fn sliced(self) -> R;
}

impl<R> Unsliced<R> for Row<R> {
    #[inline(always)]
    fn sliced(self) -> R {
        self.0
    }
}

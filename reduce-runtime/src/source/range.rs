//! Ranges of integers.

use super::{Source, View};

pub trait Integer: Copy + PartialOrd + 'static {
    const MAX: Self;
    /// `self + steps`, wrapped.
    fn ahead(self, steps: usize) -> Self;
    /// `end - self`, for an `end` that is not below `self`, if it fits.
    fn distance(self, end: Self) -> Option<usize>;
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl Integer for $t {
            const MAX: Self = <$t>::MAX;
            #[inline(always)]
            fn ahead(self, steps: usize) -> Self {
                self.wrapping_add(steps as $t)
            }
            #[inline(always)]
            fn distance(self, end: Self) -> Option<usize> {
                usize::try_from(end.abs_diff(self)).ok()
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[derive(Clone, Copy)]
pub struct Counting<T> {
    start: T,
    len: usize,
    is_cut: bool,
}

impl<T: Integer> Counting<T> {
    #[inline(always)]
    fn new(start: T, len: Option<usize>) -> Self {
        Self { start, len: len.unwrap_or(usize::MAX), is_cut: len.is_none() }
    }

    #[inline(always)]
    pub(super) fn half_open(range: std::ops::Range<T>) -> Self {
        Self::new(range.start, if range.start < range.end { range.start.distance(range.end) } else { Some(0) })
    }

    #[inline(always)]
    pub(super) fn closed(range: std::ops::RangeInclusive<T>) -> Self {
        let (start, end): (T, T) = (*range.start(), *range.end());
        Self::new(
            start,
            if range.is_empty() { Some(0) } else { start.distance(end).and_then(|d: usize| d.checked_add(1)) },
        )
    }
}

/// `start..`, which overflows where the standard iterator does.
#[derive(Clone, Copy)]
pub struct Endless<T>(pub(super) T);

impl<T: Integer, M> View<'_, M> for Endless<T> {
    type Item = T;
    #[inline(always)]
    unsafe fn get(self, i: usize) -> T {
        debug_assert!(self.0.distance(T::MAX).is_none_or(|room: usize| i < room), "attempt to add with overflow");
        self.0.ahead(i)
    }
}

impl<T: Integer> Source for Endless<T> {
    #[inline(always)]
    fn len(&self) -> usize {
        usize::MAX
    }
    #[inline(always)]
    fn is_cut(&self) -> bool {
        true
    }
}

impl<T: Integer, M> View<'_, M> for Counting<T> {
    type Item = T;
    #[inline(always)]
    unsafe fn get(self, i: usize) -> T {
        self.start.ahead(i)
    }
}

impl<T: Integer> Source for Counting<T> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }
    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.is_cut
    }
}

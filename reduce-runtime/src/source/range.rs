//! Ranges of integers.

use super::indexed::Indexed;
use super::items::Progress;
use super::{Source, View};

#[diagnostic::on_unimplemented(
    message = "this `while` loop cannot be split among threads: its counter is a `{Self}`, not an integer",
    note = "count with an integer, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Integer: Copy + PartialOrd + 'static {
    const ZERO: Self;
    /// Wrapped, if there is no sign.
    const MINUS_ONE: Self;
    const MAX: Self;
    /// `self + steps`, wrapped.
    fn ahead(self, steps: usize) -> Self;
    /// `end - self`, for an `end` that is not below `self`, if it fits.
    fn distance(self, end: Self) -> Option<usize>;
    /// `self + count * step`, wrapped.
    fn strides(self, count: usize, step: Self) -> Self;
    /// `self - other`, saturated.
    fn less(self, other: Self) -> Self;
    fn low_bits(self) -> u64;
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl Integer for $t {
            const ZERO: Self = 0;
            const MINUS_ONE: Self = !0;
            const MAX: Self = <$t>::MAX;
            #[inline(always)]
            fn ahead(self, steps: usize) -> Self {
                self.wrapping_add(steps as $t)
            }
            #[inline(always)]
            fn distance(self, end: Self) -> Option<usize> {
                usize::try_from(end.abs_diff(self)).ok()
            }
            #[inline(always)]
            fn strides(self, count: usize, step: Self) -> Self {
                self.wrapping_add((count as $t).wrapping_mul(step))
            }
            #[inline(always)]
            fn less(self, other: Self) -> Self {
                self.saturating_sub(other)
            }
            fn low_bits(self) -> u64 {
                self as u64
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
    unsafe fn get(&self, i: usize) -> T {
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
    unsafe fn get(&self, i: usize) -> T {
        self.start.ahead(i)
    }
}

impl<T: Integer> Source for Counting<T> {
    fn position(&self, i: usize) -> u64 {
        self.start.ahead(i).low_bits()
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }
    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.is_cut
    }
}

/// The values of the counter in `while i < end { …; i += step }`.
#[derive(Clone, Copy)]
pub struct Stepping<T> {
    start: T,
    step: T,
    len: usize,
}

impl<T: Integer> Indexed<Counting<T>> {
    /// Every `step`th item. A step that is not positive never leaves the range.
    #[inline(always)]
    pub fn stepping(self, step: T) -> Indexed<Stepping<T>> {
        let len: usize = match self.0.len {
            0 => 0,
            len if step > T::ZERO => len.div_ceil(T::ZERO.distance(step).unwrap_or(usize::MAX)),
            _ => usize::MAX,
        };
        Indexed(Stepping { start: self.0.start, step, len })
    }
}

/// The bound of `i` in `while i + margin < end`.
#[inline(always)]
pub fn short_of<T: Integer>(end: T, margin: T) -> T {
    end.less(margin)
}

/// The bound of `i` in `while i + margin <= end`.
#[inline(always)]
pub fn up_to<T: Integer>(end: T, margin: T) -> T {
    if margin > T::ZERO { end.less(margin.strides(1, T::MINUS_ONE)) } else { end.less(margin).ahead(1) }
}

/// The counter of a `while` loop, once the executor has made `progress`.
#[inline(always)]
pub fn stepped<T: Integer>(counter: T, step: T, progress: Progress) -> T {
    counter.strides(progress.done, step)
}

/// As [`stepped`], for a counter that goes down by one.
#[inline(always)]
pub fn stepped_down<T: Integer>(counter: T, progress: Progress) -> T {
    counter.strides(progress.done, T::MINUS_ONE)
}

impl<T: Integer, M> View<'_, M> for Stepping<T> {
    type Item = T;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> T {
        self.start.strides(i, self.step)
    }
}

impl<T: Integer> Source for Stepping<T> {
    fn position(&self, i: usize) -> u64 {
        self.start.strides(i, self.step).low_bits()
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }
}

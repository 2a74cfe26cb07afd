//! Ranges of integers.

use super::count::Count;
use super::indexed::Indexed;
use super::{Source, View};

#[diagnostic::on_unimplemented(
    message = "this `while` loop cannot be split among threads: its counter is a `{Self}`, not an integer",
    note = "count with an integer, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Integer: Copy + PartialOrd + 'static {
    const ZERO: Self;
    /// Wrapped, if there is no sign.
    const MINUS_ONE: Self;
    const MIN: Self;
    const MAX: Self;

    /// `self + steps`, wrapped.
    fn ahead(self, steps: usize) -> Self;
    /// The same for more steps.
    fn far_ahead(self, steps: u128) -> Self;
    /// `end - self`, for an `end` that is not below `self`, if it fits.
    fn distance(self, end: Self) -> Option<usize>;
    /// The same in a type that it always fits.
    fn span(self, end: Self) -> u128;
    /// `self + other`, if it fits.
    fn plus(self, other: Self) -> Option<Self>;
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
            const MIN: Self = <$t>::MIN;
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
            fn far_ahead(self, steps: u128) -> Self {
                self.wrapping_add(steps as $t)
            }
            #[inline(always)]
            fn span(self, end: Self) -> u128 {
                end.abs_diff(self) as u128
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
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

/// Implements [`View`] for a source whose item `i` is `$near`, or `$far` if `i` is a `u128`.
macro_rules! progression {
    ($source:ident, |$this:ident, $i:ident| $near:expr, $far:expr) => {
        impl<T: Integer, M> View<'_, M> for $source<T> {
            type Item = T;
            const IS_WIDE: bool = size_of::<T>() > size_of::<usize>();
            #[inline(always)]
            unsafe fn get(&self, $i: usize) -> T {
                let $this = self;
                $near
            }
            #[inline(always)]
            unsafe fn get_far(&self, $i: u128) -> T {
                let $this = self;
                $far
            }
        }
    };
}

/// A range that has both ends.
#[derive(Clone, Copy)]
pub struct Counting<T> {
    start: T,
    /// The last item, if there is one.
    last: T,
    len: usize,
}

impl<T: Integer> Counting<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn half_open(range: std::ops::Range<T>) -> Self {
        let len = if range.start < range.end { range.start.distance(range.end).unwrap_or(usize::MAX) } else { 0 };
        Self { start: range.start, last: range.end.strides(1, T::MINUS_ONE), len }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn closed(range: std::ops::RangeInclusive<T>) -> Self {
        let (start, last) = (*range.start(), *range.end());
        let len = if range.is_empty() { 0 } else { start.distance(last).map_or(usize::MAX, |d| d.saturating_add(1)) };
        Self { start, last, len }
    }
}

progression!(Counting, |this, i| this.start.ahead(i), this.start.far_ahead(i));

// SAFETY: no item is read from memory.
unsafe impl<T: Integer> Source for Counting<T> {
    fn position(&self, i: usize) -> u64 {
        self.start.ahead(i).low_bits()
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        if self.len == 0 { Count::Zero } else { Count::Through(self.start.span(self.last)) }
    }
}

/// `start..`. As the standard iterator does, it wraps, or with overflow checks panics in place of the type's last value.
#[derive(Clone, Copy)]
pub struct Endless<T> {
    start: T,
    checks_overflow: bool,
}

impl<T: Integer> Endless<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(start: T, checks_overflow: bool) -> Self {
        Self { start, checks_overflow }
    }
}

progression!(Endless, |this, i| this.start.ahead(i), this.start.far_ahead(i));

// SAFETY: no item is read from memory.
unsafe impl<T: Integer> Source for Endless<T> {
    const IS_OPEN: bool = true;

    #[inline(always)]
    fn len(&self) -> usize {
        if self.checks_overflow { Counting::half_open(self.start..T::MAX).len } else { usize::MAX }
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        if self.checks_overflow { Counting::half_open(self.start..T::MAX).count() } else { Count::Endless }
    }
    #[inline(always)]
    fn ends_in_overflow(&self) -> bool {
        self.checks_overflow
    }
}

/// The values of the counter in `while i < end { …; i += step }`.
#[derive(Clone, Copy)]
pub struct Stepping<T> {
    step: T,
    range: Counting<T>,
    len: usize,
}

impl<T: Integer> Indexed<Counting<T>> {
    /// Every `step`th item. The step is positive, as [`overshoots`](super::counters::overshoots) has found.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn stepping(self, step: T) -> Indexed<Stepping<T>> {
        let range = self.0;
        let len = match T::ZERO.distance(step) {
            Some(step) if range.len < usize::MAX => range.len.div_ceil(step),
            _ => range.count().step_by(T::ZERO.span(step)).len(),
        };
        Indexed(Stepping { step, range, len })
    }
}

progression!(
    Stepping,
    |this, i| this.range.start.strides(i, this.step),
    this.range.start.far_ahead(i * T::ZERO.span(this.step))
);

// SAFETY: no item is read from memory.
unsafe impl<T: Integer> Source for Stepping<T> {
    fn position(&self, i: usize) -> u64 {
        self.range.start.strides(i, self.step).low_bits()
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        self.range.count().step_by(T::ZERO.span(self.step))
    }
    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }
}

//! The indices that an expression like `i * n + j` can take, worked out before the loop.

use std::ops::{Add, Mul, Sub};

/// In the iteration numbered `k`, the value is from `low + k * slope` to `high + k * slope`.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub slope: isize,
    pub low: isize,
    pub high: isize,
}

impl Band {
    /// The least and the greatest value in `len` iterations.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn whole(self, len: usize) -> Option<(isize, isize)> {
        let travel = self.slope.checked_mul(isize::try_from(len.saturating_sub(1)).unwrap_or(isize::MAX))?;
        Some((self.low.checked_add(travel.min(0))?, self.high.checked_add(travel.max(0))?))
    }
}

/// `None` if the value is no integer, is too large, or is not linear in the counter. Beside it are the least and the
/// greatest value that all the types of its operands can hold.
#[derive(Clone, Copy)]
pub struct Reach(pub(super) Option<Band>, [isize; 2]);

/// An integer in an index, or a reference to one.
pub trait Term {
    const IS_SIGNED: bool;
    /// The least and the greatest value of a narrow type, or else of an `isize`. A wide one wraps as an index does.
    const LIMITS: [isize; 2];
    fn value(&self) -> Option<isize>;
}

macro_rules! terms {
    ($($t:ty)*) => {$(
        impl Term for $t {
            const IS_SIGNED: bool = <$t>::MIN != 0;
            const LIMITS: [isize; 2] =
                if <$t>::BITS < isize::BITS { [<$t>::MIN as isize, <$t>::MAX as isize] } else { [isize::MIN, isize::MAX] };
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value(&self) -> Option<isize> {
                isize::try_from(*self).ok()
            }
        }
    )*};
}
terms!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl<T: Term> Term for &T {
    const IS_SIGNED: bool = T::IS_SIGNED;
    const LIMITS: [isize; 2] = T::LIMITS;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&self) -> Option<isize> {
        T::value(self)
    }
}

impl Reach {
    pub const UNKNOWN: Self = Self(None, [0; 2]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of<T: Term>(invariant: T) -> Self {
        Self(invariant.value().map(|low| Band { slope: 0, low, high: low }), T::LIMITS)
    }

    /// A counter that starts at `first`, if the loop has an iteration.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn counter<T: Term>(first: Option<T>, step: impl Term, ascending: bool) -> Self {
        let slope = step.value().and_then(|step| if ascending { Some(step) } else { step.checked_neg() });
        Self(
            first.and_then(|first| first.value()).zip(slope).map(|(low, slope)| Band { slope, low, high: low }),
            T::LIMITS,
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with(self, other: Self, combine: impl FnOnce(Band, Band) -> Option<Band>) -> Self {
        let limits = [self.1[0].max(other.1[0]), self.1[1].min(other.1[1])];
        Self(self.0.zip(other.0).and_then(|(a, b)| combine(a, b)), limits)
    }

    /// The same values, in a type that may hold no more than `0..=most`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn within(self, most: usize) -> Self {
        Self(self.0, [0, isize::try_from(most).unwrap_or(isize::MAX)])
    }

    /// The values in `self..=last`. Bounds that move apart are taken over all `len` iterations.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn through(self, last: Self, len: usize) -> Self {
        self.with(last, |a, b| {
            let (slope, low, high) =
                if a.slope == b.slope { (a.slope, a.low, b.high) } else { (0, a.whole(len)?.0, b.whole(len)?.1) };
            Some(Band { slope, low, high: high.max(low) })
        })
    }

    /// This reach, unless a `part` of its expression may leave its type in `len` iterations.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn unless_wraps(self, part: Self, len: usize) -> Self {
        if part.0.and_then(|band| band.whole(len)).is_some_and(|(low, high)| part.1[0] <= low && high <= part.1[1]) {
            self
        } else {
            Self::UNKNOWN
        }
    }

    /// An invariant as an index. No slice has one that is not known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn index(self) -> usize {
        self.0.map_or(usize::MAX, |band| band.low.cast_unsigned())
    }

    /// The sum of some products.
    pub fn sum(terms: &[&[Self]]) -> Self {
        terms
            .iter()
            .map(|factors| factors.iter().copied().fold(Self::of(1isize), Self::mul))
            .fold(Self::of(0isize), Self::add)
    }

    /// The remainder of an invariant, unless that is negative.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn remainder(self, divisor: usize) -> Self {
        let dividend = self.0.and_then(|band| usize::try_from(band.low).ok());
        Self(dividend.and_then(|dividend| Self::of(dividend % divisor).0), self.1)
    }

    /// The values of both.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn or(self, other: Self) -> Self {
        self.with(other, |a, b| {
            (a.slope == b.slope).then_some(Band { slope: a.slope, low: a.low.min(b.low), high: a.high.max(b.high) })
        })
    }
}

impl Add for Reach {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(self, other: Self) -> Self {
        self.with(other, |a, b| {
            Some(Band {
                slope: a.slope.checked_add(b.slope)?,
                low: a.low.checked_add(b.low)?,
                high: a.high.checked_add(b.high)?,
            })
        })
    }
}

impl Sub for Reach {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sub(self, other: Self) -> Self {
        self.add(other.mul(Self::of(-1isize)))
    }
}

impl Mul for Reach {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        let is_fixed = |band: Band| band.slope == 0 && band.low == band.high;
        self.with(other, |a, b| {
            let (band, by) = if is_fixed(b) { (a, b.low) } else { (b, is_fixed(a).then_some(a.low)?) };
            let ends = (band.low.checked_mul(by)?, band.high.checked_mul(by)?);
            Some(Band { slope: band.slope.checked_mul(by)?, low: ends.0.min(ends.1), high: ends.0.max(ends.1) })
        })
    }
}

/// The length of a range that goes `past` its `end`, or more.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn trips(start: impl Term, end: impl Term, past: u8) -> usize {
    let length = |(start, end): (isize, isize)| end.saturating_sub(start).max(0).unsigned_abs() + usize::from(past);
    start.value().zip(end.value()).map_or(usize::MAX, length)
}

/// The same for any start.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn most_trips<T: Term>(end: T, past: u8) -> usize {
    if T::IS_SIGNED { usize::MAX } else { trips(0, end, past) }
}

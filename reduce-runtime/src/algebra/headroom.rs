//! Finds exactly the overflows that a plain sum of integers would meet, without knowing where the sum starts.

use crate::lean::pick;

/// The values at which a run of additions can end without overflowing on its way.
pub trait Headroom<T>: Copy + Send + Sync + 'static {
    /// Whether any value is ruled out. Additions must then be joined in their order.
    const IS_LIMITED: bool;
    /// That of no additions.
    const ALL: Self;
    /// That of additions which overflow from every start.
    const NONE: Self;

    fn adding(self, term: T) -> Self;

    fn subtracting(self, term: T) -> Self;

    /// The values at which the additions can start instead, where their wrapped total is `sum`.
    fn rewound(self, sum: T) -> Self;

    /// That of these additions followed by the `later` ones, whose wrapped total is `sum`.
    fn then(self, later: Self, sum: T) -> Self;

    fn admits(self, value: T) -> bool;
}

/// Floats, wrapping integers and unchecked builds never overflow.
impl<T> Headroom<T> for () {
    const IS_LIMITED: bool = false;
    const ALL: Self = ();
    const NONE: Self = ();

    #[inline(always)]
    fn adding(self, _: T) {}

    #[inline(always)]
    fn subtracting(self, _: T) {}

    #[inline(always)]
    fn rewound(self, _: T) {}

    #[inline(always)]
    fn then(self, (): (), _: T) {}

    #[inline(always)]
    fn admits(self, _: T) -> bool {
        true
    }
}

/// The values from `low` through `high`, or none unless `lost` is zero. Each field waits for only an instruction or two of the
/// addition before, and there is no branch.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval<T> {
    low: T,
    high: T,
    lost: T,
}

/// One more operation. A value is ruled out if it would leave the type, so all are if both ends would.
macro_rules! step {
    ($t:ty, $name:ident, $overflowing:ident, $saturating:ident) => {
        #[inline(always)]
        fn $name(self, term: $t) -> Self {
            let (low, is_under) = self.low.$overflowing(term);
            let (high, is_over) = self.high.$overflowing(term);
            // An end can leave on the other side only if both do, and then neither matters.
            let lost = self.lost | (is_under & is_over) as $t;
            Self { low: pick(is_under, <$t>::MIN, low), high: pick(is_over, <$t>::MAX, high), lost }
        }
    };
    // With no sign, the `near` end is the last to leave.
    ($t:ty, $name:ident, $overflowing:ident, $saturating:ident, $near:ident, $far:ident) => {
        #[inline(always)]
        fn $name(self, term: $t) -> Self {
            let (near, is_lost) = self.$near.$overflowing(term);
            Self { $near: near, $far: self.$far.$saturating(term), lost: self.lost | is_lost as $t }
        }
    };
}

macro_rules! intervals {
    ($($t:ty $(: $low:ident $high:ident)?),*) => {$(
        impl Headroom<$t> for Interval<$t> {
            const IS_LIMITED: bool = true;
            const ALL: Self = Self { low: <$t>::MIN, high: <$t>::MAX, lost: 0 };
            const NONE: Self = Self { lost: 1, ..Self::ALL };

            step!($t, adding, overflowing_add, saturating_add $(, $low, $high)?);
            step!($t, subtracting, overflowing_sub, saturating_sub $(, $high, $low)?);

            #[inline(always)]
            fn rewound(self, sum: $t) -> Self {
                // Between the ends of the interval nothing overflows, so wrapping arithmetic is exact there.
                Self { low: self.low.wrapping_sub(sum), high: self.high.wrapping_sub(sum), lost: self.lost }
            }

            #[inline]
            fn then(self, later: Self, sum: $t) -> Self {
                let starts = later.rewound(sum);
                let low = if starts.low > self.low { starts.low } else { self.low };
                let high = if starts.high < self.high { starts.high } else { self.high };
                Self { low: low.wrapping_add(sum), high: high.wrapping_add(sum), lost: self.lost | later.lost | (low > high) as $t }
            }

            #[inline(always)]
            fn admits(self, value: $t) -> bool {
                (self.lost == 0) & (self.low <= value) & (value <= self.high)
            }
        }
    )*};
}

intervals!(u8: low high, u16: low high, u32: low high, u64: low high, u128: low high, usize: low high);
intervals!(i8, i16, i32, i64, i128, isize);

#[cfg(test)]
mod tests {
    use crate::algebra::monoid::{CheckedSum, Partial};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    macro_rules! as_the_plain_sum {
        ($($name:ident: $t:ty),*) => {proptest! {
            #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]
            $(#[test]
            fn $name(terms in prop::collection::vec((any::<$t>(), 0..4u32, any::<bool>()), 0..7), cut in 0..7usize) {
                let terms = Vec::from_iter(terms.iter().map(|&(x, shift, adds)| (x >> shift, adds)));
                let of = |terms: &[($t, bool)]| {
                    let blank = Partial::<CheckedSum, $t>::identity();
                    terms.iter().fold(blank, |sum, &(x, adds)| if adds { sum.with(x) } else { sum.minus(x) })
                };
                let (left, right) = terms.split_at(cut.min(terms.len()));
                for start in <$t>::MIN..=<$t>::MAX {
                    let step = |sum: $t, &(x, adds): &($t, bool)| if adds { sum.checked_add(x) } else { sum.checked_sub(x) };
                    prop_assert_eq!(of(left).merge(of(right)).apply(start).ok(), terms.iter().try_fold(start, step));
                }
            })*
        }};
    }
    as_the_plain_sum!(unsigned_sums_overflow_as_plain_ones_do: u8, signed_sums_overflow_as_plain_ones_do: i8);
}

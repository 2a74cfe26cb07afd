//! Finds exactly the overflows that a plain sum of integers would meet, without knowing where the sum starts.

/// The values from which a run of additions can start without overflowing on its way.
pub trait Headroom<T>: Copy + Send + Sync + 'static {
    /// Whether any value is ruled out. Additions must then be joined in their order.
    const IS_LIMITED: bool;
    /// That of no additions.
    const ALL: Self;
    /// That of additions which overflow from every start.
    const NONE: Self;

    /// That of these additions, whose wrapped total is `sum`, followed by one of `term`.
    fn adding(self, sum: T, term: T) -> Self;

    fn subtracting(self, sum: T, term: T) -> Self;
    /// That of these additions, whose wrapped total is `sum`, followed by the `later` ones.
    fn then(self, sum: T, later: Self) -> Self;
    fn admits(self, start: T) -> bool;
}

/// Floats, wrapping integers and unchecked builds never overflow.
impl<T> Headroom<T> for () {
    const IS_LIMITED: bool = false;
    const ALL: Self = ();
    const NONE: Self = ();

    #[inline(always)]
    fn adding(self, _: T, _: T) {}

    #[inline(always)]
    fn subtracting(self, _: T, _: T) {}
    #[inline(always)]
    fn then(self, _: T, (): ()) {}
    #[inline(always)]
    fn admits(self, _: T) -> bool {
        true
    }
}

/// The starts from `low` through `high`.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval<T> {
    low: T,
    high: T,
}

/// One more operation. It has no branch, as unoptimized code would pass all its values through memory at each.
macro_rules! step {
    ($t:ty, $name:ident, $wrapping:ident, $overflowing:ident, $saturating:ident) => {
        #[inline(always)]
        fn $name(self, sum: $t, term: $t) -> Self {
            // As in `then`. A start is ruled out if its value would leave the type, so all are if both ends would.
            let low = self.low.wrapping_add(sum);
            let high = self.high.wrapping_add(sum);
            let are_lost = low.$overflowing(term).1 & high.$overflowing(term).1 | (self.low > self.high);
            let kept = (are_lost as $t).wrapping_sub(1);
            let sum = sum.$wrapping(term);
            Self {
                low: low.$saturating(term).wrapping_sub(sum) & kept | <$t>::MAX & !kept,
                high: high.$saturating(term).wrapping_sub(sum) & kept | <$t>::MIN & !kept,
            }
        }
    };
}

macro_rules! intervals {
    ($($t:ty)*) => {$(
        impl Headroom<$t> for Interval<$t> {
            const IS_LIMITED: bool = true;
            const ALL: Self = Self { low: <$t>::MIN, high: <$t>::MAX };
            const NONE: Self = Self { low: <$t>::MAX, high: <$t>::MIN };

            step!($t, adding, wrapping_add, overflowing_add, saturating_add);
            step!($t, subtracting, wrapping_sub, overflowing_sub, saturating_sub);

            #[inline]
            fn then(self, sum: $t, later: Self) -> Self {
                // Between the ends of the interval nothing overflows, so wrapping arithmetic is exact there.
                let (low, high) = (self.low.wrapping_add(sum), self.high.wrapping_add(sum));
                let low = if later.low > low { later.low } else { low };
                let high = if later.high < high { later.high } else { high };
                if self.low > self.high || low > high {
                    return Self::NONE;
                }
                Self { low: low.wrapping_sub(sum), high: high.wrapping_sub(sum) }
            }
            #[inline(always)]
            fn admits(self, start: $t) -> bool {
                self.low <= start && start <= self.high
            }
        }
    )*};
}
intervals!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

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

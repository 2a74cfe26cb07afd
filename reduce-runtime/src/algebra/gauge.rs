//! Bounds on the operands of updates that add and compare.

use super::line::Point;

/// Bounds some operands.
pub trait Gauge<P>: Copy + Send {
    /// That of no operands.
    const NONE: Self;

    /// An operand of the user's `+` or `-`.
    fn moved(by: P) -> Self;
    /// Any other operand.
    fn compared(with: P) -> Self;
    fn and(self, other: Self) -> Self;
    /// At least the sum of the sizes of the first kind, of which there are `moves`, and at least the size
    /// of each of the second.
    fn bounds(self, moves: u64) -> Option<(P, P)>;
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Sizes<P> {
    travel: P,
    level: P,
}

impl<P: Point> Gauge<P> for Sizes<P> {
    const NONE: Self = Self { travel: P::ZERO, level: P::ZERO };

    /// The level tells if the travel may have wrapped.
    #[inline(always)]
    fn moved(by: P) -> Self {
        Self { travel: by.size(), level: if size_of::<P>() > 8 { by.size() } else { P::ZERO } }
    }
    #[inline(always)]
    fn compared(with: P) -> Self {
        Self { travel: P::ZERO, level: with.size() }
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self { travel: self.travel.plus(other.travel), level: self.level.covering(other.level) }
    }
    #[inline]
    fn bounds(self, _: u64) -> Option<(P, P)> {
        (self.travel < P::HORIZON && self.level < P::HORIZON).then_some((self.travel, self.level))
    }
}

/// For types with room to spare. An operand plus its limit is below twice that limit if it is within it,
/// which takes two instructions to note.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Coarse {
    travel: u64,
    level: u64,
}

const MOST_MOVED: i64 = 1 << 40;
const MOST_COMPARED: i64 = 1 << 59;

impl Gauge<i64> for Coarse {
    const NONE: Self = Self { travel: 0, level: 0 };

    #[inline(always)]
    fn moved(by: i64) -> Self {
        Self { travel: by.wrapping_add(MOST_MOVED).cast_unsigned(), level: 0 }
    }
    #[inline(always)]
    fn compared(with: i64) -> Self {
        Self { travel: 0, level: with.wrapping_add(MOST_COMPARED).cast_unsigned() }
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self { travel: self.travel | other.travel, level: self.level | other.level }
    }
    #[inline]
    fn bounds(self, moves: u64) -> Option<(i64, i64)> {
        let is_within = self.travel / 2 < MOST_MOVED.cast_unsigned() && self.level / 2 < MOST_COMPARED.cast_unsigned();
        is_within.then_some((moves.cast_signed() * MOST_MOVED, MOST_COMPARED))
    }
}

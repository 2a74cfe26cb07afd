//! Updates that add and compare regroup only while the user's additions do not overflow. So a strip
//! notes how far its operands can take a value, and is redone if that could leave the type.

use crate::algebra::line::{Line, Point};

/// Bounds some operands.
pub trait Gauge<P>: Copy + Default + Send {
    /// An operand of the user's `+` or `-`.
    fn moved(by: P) -> Self;
    /// Any other operand.
    fn compared(with: P) -> Self;
    fn and(self, other: Self) -> Self;
    /// At least the sum of the sizes of the first kind, of which there are `moves`, and at least the size
    /// of each of the second.
    fn bounds(self, moves: u64) -> Option<(P, P)>;
}

#[derive(Clone, Copy, Default)]
pub struct Sizes<P> {
    travel: P,
    level: P,
}

impl<P: Point> Gauge<P> for Sizes<P> {
    /// The level tells if the travel may have wrapped.
    #[inline(always)]
    fn moved(by: P) -> Self {
        Self { travel: by.size(), level: if size_of::<P>() > 8 { by.size() } else { P::default() } }
    }
    #[inline(always)]
    fn compared(with: P) -> Self {
        Self { travel: P::default(), level: with.size() }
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
#[derive(Clone, Copy, Default)]
pub struct Coarse {
    travel: u64,
    level: u64,
}

const MOST_MOVED: i64 = 1 << 40;
const MOST_COMPARED: i64 = 1 << 59;

impl Gauge<i64> for Coarse {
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

/// With no more operations than this in a strip, their sum stays within the horizon.
const MOST_MOVES: u64 = 1 << 18;

#[derive(Clone, Copy, Default)]
pub struct Reach<G> {
    gauge: G,
    moves: u64,
    /// Whether some of the travel may be downwards.
    descends: bool,
}

impl<G> Reach<G> {
    #[inline(always)]
    pub(super) fn moved<P>(self, by: P, descends: bool) -> Self
    where
        G: Gauge<P>,
    {
        self.and(Self { gauge: G::moved(by), moves: 1, descends })
    }

    #[inline(always)]
    pub(super) fn compared<P>(self, with: P) -> Self
    where
        G: Gauge<P>,
    {
        Self { gauge: self.gauge.and(G::compared(with)), ..self }
    }

    /// The reach of both, one after the other.
    #[inline(always)]
    pub(super) fn and<P>(self, other: Self) -> Self
    where
        G: Gauge<P>,
    {
        Self {
            gauge: self.gauge.and(other.gauge),
            moves: self.moves.wrapping_add(other.moves),
            descends: self.descends | other.descends,
        }
    }

    /// Whether the operands are finite, and nothing overflows on the way from any of `starts`.
    #[inline]
    pub(super) fn is_safe<T: Copy, L: Line<T>, P: Into<L::Wide>>(self, starts: impl Iterator<Item = L::Wide>) -> bool
    where
        G: Gauge<P>,
    {
        let Some((travel, level)) = (self.moves <= MOST_MOVES).then(|| self.gauge.bounds(self.moves)).flatten() else {
            return false;
        };
        let (travel, level, [least, most]): (L::Wide, L::Wide, [L::Wide; 2]) =
            (travel.into(), level.into(), L::ENDS.map(L::wide));
        let fits =
            |start: L::Wide| start.plus(travel) <= most && (!self.descends || start.plus(travel.negated()) >= least);
        self.moves == 0 || starts.chain([level, level.negated().higher(least)]).all(fits)
    }
}

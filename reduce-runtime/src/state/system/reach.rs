//! Updates that add and compare regroup only while the user's additions do not overflow. So a strip
//! notes how far its operands can take a value, and is redone if that could leave the type.

use crate::algebra::{Gauge, Line, Point};

/// With no more operations than this in a strip, their sum stays within the horizon.
const MOST_MOVES: u64 = 1 << 18;

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Reach<G> {
    gauge: G,
    moves: u64,
    /// One if some of the travel may be downwards. Unoptimized code is slow to copy a struct with a byte in it.
    descents: u64,
}

impl<G> Reach<G> {
    pub(super) const fn of(gauge: G) -> Self {
        Self { gauge, moves: 0, descents: 0 }
    }

    #[inline(always)]
    pub(super) fn moved<P>(self, by: P, descends: bool) -> Self
    where
        G: Gauge<P>,
    {
        self.and(Self { gauge: G::moved(by), moves: 1, descents: descends as u64 })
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
            descents: self.descents | other.descents,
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
        let fits = |start: L::Wide| {
            start.plus(travel) <= most && (self.descents == 0 || start.plus(travel.negated()) >= least)
        };
        self.moves == 0 || starts.chain([level, level.negated().higher(least)]).all(fits)
    }
}

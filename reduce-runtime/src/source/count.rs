//! The number of items in a source, which a `usize` may be too small for.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    Zero,
    /// The index of the last item. `0..=u128::MAX` has more items than a `u128` can count.
    Through(u128),
    Endless,
}

impl Count {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(len: usize) -> Self {
        if len == 0 { Self::Zero } else { Self::Through(len as u128 - 1) }
    }

    /// The count, or `usize::MAX` if it is greater.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn len(self) -> usize {
        match self {
            Self::Zero => 0,
            Self::Through(last) if last < usize::MAX as u128 => last as usize + 1,
            _ => usize::MAX,
        }
    }

    /// The index of the last item, of a source that has one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn last(self) -> u128 {
        if let Self::Through(last) = self { last } else { 0 }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn skip(self, skipped: usize) -> Self {
        match self {
            Self::Through(last) => last.checked_sub(skipped as u128).map_or(Self::Zero, Self::Through),
            other => other,
        }
    }

    /// `step` is not zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step_by(self, step: u128) -> Self {
        match self {
            Self::Through(last) => Self::Through(last / step),
            other => other,
        }
    }
}

//! `for j in offsets[i]..offsets[i + 1] { out[j] = … }`: each iteration has a range of a slice to itself.
//!
//! If the ranges do not follow each other, the column is empty, and the plain loop runs.

use super::dense::Dense;
use super::indexed::Indexed;
use super::rows::{Layout, Rows};

/// An integer that an offset can be.
pub trait Offset: Sized {
    fn ends(offsets: &[Self]) -> Ends<'_>;
}

macro_rules! ends {
    ($($variant:ident $t:ty),*) => {
        /// One end of each range.
        #[derive(Clone, Copy)]
        pub enum Ends<'e> {
            $($variant(&'e [$t])),*
        }

        $(impl Offset for $t {
            fn ends(offsets: &[$t]) -> Ends<'_> {
                Ends::$variant(offsets)
            }
        })*

        #[allow(clippy::unnecessary_cast)]
        impl Ends<'_> {
            /// The end of range `i` as the user's code makes an index of it.
            #[inline(always)]
            fn at(self, i: usize) -> usize {
                match self {
                    $(Self::$variant(offsets) => offsets[i] as usize),*
                }
            }

            /// The number of the ranges from `self` to `ends`, if they follow each other in a slice of `len` elements.
            fn count(self, ends: Self, len: usize) -> Option<usize> {
                match (self, ends) {
                    $((Self::$variant(starts), Self::$variant(ends)) => {
                        let rise = |low: &[$t], high: &[$t]| low.iter().zip(high).fold(true, |all, (low, high)| all & (low <= high));
                        let is_inside = |end: &$t| usize::try_from(*end).is_ok_and(|end| end <= len);
                        let (first, last) = (starts.first()?, ends.last()?);
                        (starts.len() == ends.len() && is_inside(first) && is_inside(last) && rise(starts, ends) && rise(ends, &starts[1..]))
                            .then_some(starts.len())
                    })*
                    _ => None,
                }
            }
        }
    };
}
ends!(Word usize, U16 u16, U32 u32, U64 u64, I32 i32, I64 i64);

/// Asks whether a container is a slice of integers.
pub struct Offsets<'o, C: ?Sized>(pub &'o C);

impl<'o, C: Dense<Element: Offset> + ?Sized> Offsets<'o, C> {
    /// The `count` offsets from `first` on, if it has them.
    #[inline(always)]
    pub fn reduce_ends(self, first: Option<usize>, count: usize) -> Option<Ends<'o>> {
        self.0.elements()?.get(first?..)?.get(..count).map(Offset::ends)
    }
}

/// The answer for any other container.
pub trait Unranged: Sized {
    fn reduce_ends<I>(self, _: Option<I>, _: usize) -> Option<Ends<'static>> {
        None
    }
}

impl<C: ?Sized> Unranged for Offsets<'_, C> {}

/// Rows whose ends are listed.
#[derive(Clone, Copy)]
pub struct Ragged<'a> {
    ends: [Ends<'a>; 2],
    count: usize,
}

// SAFETY: `ragged` has checked that the ranges are inside the slice and do not overlap, and their ends are borrowed.
unsafe impl Layout for Ragged<'_> {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn row(self, i: usize, _: usize) -> (usize, usize) {
        let [start, end] = self.ends.map(|it| it.at(i));
        (start, end - start)
    }
}

/// The ranges of `target` that have these `ends`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ragged<'a, T>(target: Option<&'a mut [T]>, ends: [Option<Ends<'a>>; 2]) -> Indexed<Rows<'a, T, Ragged<'a>>> {
    let ends = ends.map(|it| it.unwrap_or(Ends::Word(&[])));
    Rows::of(target, |len| Ragged { ends, count: ends[0].count(ends[1], len).unwrap_or(0) })
}

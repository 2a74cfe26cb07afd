//! What the functions over slices refuse.

use std::fmt;

/// Arguments that do not fit together. A function that returns one has changed no output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A slice has the wrong length.
    Length {
        /// The name of its parameter.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The length that the other arguments call for.
        expected: usize,
    },
    /// An index is out of range. It is the first such.
    Index {
        /// Where it is among the indices.
        position: usize,
        /// Its value.
        index: usize,
        /// The length that it must be below.
        len: usize,
    },
    /// The offsets do not start with zero.
    FirstOffset {
        /// `None` if there are no offsets at all.
        offset: Option<usize>,
    },
    /// An offset is below the one before it.
    OffsetsDecrease {
        /// Where it is among the offsets.
        position: usize,
        /// Its value.
        offset: usize,
        /// The one before.
        previous: usize,
    },
    /// The lengths of some segments or axes make more items than a `usize` can count.
    TooLong {
        /// The items so far.
        items: usize,
        /// The length that is too much for them.
        len: usize,
    },
    /// An array has no such axis.
    Axis {
        /// The axis.
        axis: usize,
        /// The number of axes.
        axes: usize,
    },
    /// The axis to reduce has no items, and an operator has no identity.
    EmptyAxis {
        /// The axis.
        axis: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { argument, len, expected } => {
                write!(f, "`{argument}` has length {len}, but must have length {expected}")
            }
            Self::Index { position, index, len } => {
                write!(f, "`indices[{position}]` is {index}, but must be below {len}")
            }
            Self::FirstOffset { offset: Some(offset) } => write!(f, "the first offset is {offset}, but must be 0"),
            Self::FirstOffset { offset: None } => {
                write!(f, "there are no offsets, but there must be a first one, which is 0")
            }
            Self::OffsetsDecrease { position, offset, previous } => {
                write!(f, "`offsets[{position}]` is {offset}, which is below the offset {previous} before it")
            }
            Self::TooLong { items, len } => write!(f, "a length of {len} after {items} items overflows a `usize`"),
            Self::Axis { axis, axes } => write!(f, "there is no axis {axis} in an array with {axes} axes"),
            Self::EmptyAxis { axis } => write!(f, "axis {axis} has length 0, so there is nothing to reduce"),
        }
    }
}

impl std::error::Error for Error {}

#[inline(always)]
pub(crate) fn check_len(argument: &'static str, len: usize, expected: usize) -> Result<(), Error> {
    if len == expected { Ok(()) } else { Err(Error::Length { argument, len, expected }) }
}

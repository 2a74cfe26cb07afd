//! `chunks`, `chunks_exact`, their `_mut` forms, and `windows`.
//!
//! The standard iterators do not give their slice back. So the expansion calls the user's own method
//! with `usize::MAX`: the type of the result proves that it is the standard one, and the one chunk is
//! the whole slice.

use super::indexed::Indexed;
use super::slice::SliceMut;
use super::{Lend, Peek, Source, View};
use std::slice;

/// The length of a chunk. A constant comes as a closure, so that a kernel is compiled for it.
pub trait Size: Copy {
    fn get(self) -> usize;
}

impl Size for usize {
    #[inline(always)]
    fn get(self) -> usize {
        self
    }
}

impl<F: Fn() -> usize + Copy> Size for F {
    #[inline(always)]
    fn get(self) -> usize {
        self()
    }
}

/// The last chunk may be short.
const RAGGED: u8 = 0;
const EXACT: u8 = 1;
/// Only ever made of a shared slice.
const OVERLAPPING: u8 = 2;

#[derive(Clone, Copy)]
pub struct Chunks<S, Z, const KIND: u8> {
    slice: S,
    size: Z,
    /// What `size` first gave, from which the count was made.
    first_size: usize,
    count: usize,
}

impl<S: Source, Z: Size, const KIND: u8> Chunks<S, Z, KIND> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn of(slice: S, size: Z) -> Indexed<Self> {
        let first_size = size.get();
        let count = match (KIND, first_size) {
            (OVERLAPPING, 0) => panic!("window size must be non-zero"),
            (_, 0) => panic!("chunk size must be non-zero"),
            (RAGGED, size) => slice.len().div_ceil(size),
            (EXACT, size) => slice.len() / size,
            (_, size) => slice.len().saturating_sub(size - 1),
        };
        Indexed(Self { slice, size, first_size, count })
    }

    /// The start and length of chunk `i`, which lies within the slice if `i` is below the count.
    #[inline(always)]
    fn bounds(self, i: usize) -> (usize, usize) {
        let size = self.size.get();
        assert!(size == self.first_size, "the size of a chunk is a constant");
        let start = if KIND == OVERLAPPING { i } else { i * size };
        (start, if KIND == RAGGED { size.min(self.slice.len() - start) } else { size })
    }
}

impl<'a, T, M, Z: Size, const KIND: u8> View<'_, M> for Chunks<&'a [T], Z, KIND> {
    type Item = &'a [T];
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'a [T] {
        let (start, len) = self.bounds(i);
        // SAFETY: `i` is below the count, so the chunk is in range.
        unsafe { self.slice.get_unchecked(start..start + len) }
    }
}

impl<'b, T, Z: Size, const KIND: u8> View<'b, Lend> for Chunks<SliceMut<'_, T>, Z, KIND> {
    type Item = &'b mut [T];
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'b mut [T] {
        let (start, len) = self.bounds(i);
        // SAFETY: the chunk is in range and overlaps no other, and the caller has sole use of it.
        unsafe { &mut *self.slice.part(start, len) }
    }
}

impl<'b, T, Z: Size, const KIND: u8> View<'b, Peek> for Chunks<SliceMut<'_, T>, Z, KIND> {
    type Item = &'b [T];
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> &'b [T] {
        let (start, len) = self.bounds(i);
        // SAFETY: as for `Lend`.
        unsafe { &*self.slice.part(start, len) }
    }
}

// SAFETY: the count is that of the chunks of the size that `bounds` checks, and only shared ones overlap.
unsafe impl<S: Source, Z: Size, const KIND: u8> Source for Chunks<S, Z, KIND>
where
    Self: for<'b> View<'b, Lend> + for<'b> View<'b, Peek>,
{
    const WRITES: bool = S::WRITES;
    #[inline(always)]
    fn len(&self) -> usize {
        self.count
    }
    #[inline(always)]
    fn spacing(&self) -> usize {
        self.slice.spacing().saturating_mul(if KIND == OVERLAPPING { 1 } else { self.size.get() })
    }
}

#[diagnostic::on_unimplemented(
    message = "this is not the method of a slice, so its chunks cannot be split among threads",
    note = "bind the iterator to a variable before the loop, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Whole {
    type Cut<Z: Size>;
    fn cut<Z: Size>(self, size: Z) -> Indexed<Self::Cut<Z>>;
}

macro_rules! wholes {
    ($($iterator:ident => $slice:ty, $kind:ident, $whole:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T> Whole for slice::$iterator<'a, T> {
            type Cut<Z: Size> = Chunks<$slice, Z, $kind>;
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn cut<Z: Size>(self, size: Z) -> Indexed<Self::Cut<Z>> {
                Chunks::of($whole(self), size)
            }
        }
    )*};
}
wholes! {
    Chunks => &'a [T], RAGGED, |mut all: Self| all.next().unwrap_or_default();
    ChunksExact => &'a [T], EXACT, |mut all: Self| all.next().unwrap_or(all.remainder());
    ChunksMut => SliceMut<'a, T>, RAGGED, |mut all: Self| SliceMut::new(all.next().unwrap_or_default());
    ChunksExactMut => SliceMut<'a, T>, EXACT, |mut all: Self| SliceMut::new(all.next().unwrap_or(all.into_remainder()));
}

/// The chunks of `size` items, from the same method's result for `usize::MAX`.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn chunks<W: Whole, Z: Size>(whole: W, size: Z) -> Indexed<W::Cut<Z>> {
    whole.cut(size)
}

/// Compiles only for the standard `windows`, and is never called.
pub fn proof<T>(_: slice::Windows<'_, T>) -> Option<()> {
    None
}

/// The windows of a slice.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn windows<'a, T, Z: Size>(
    _proof: Option<()>,
    mut whole: slice::Chunks<'a, T>,
    size: Z,
) -> Indexed<Chunks<&'a [T], Z, OVERLAPPING>> {
    Chunks::of(whole.next().unwrap_or_default(), size)
}

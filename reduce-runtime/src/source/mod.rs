//! What a loop iterates over: item `i` of `n`.
//!
//! A [`Source`] is a plain view that can be copied and indexed without checks. Safe code never holds
//! one. It holds an [`Indexed`](indexed::Indexed), an [`Items`](items::Items) or a
//! [`Piece`](piece::Piece), each of which owns a set of indices and keeps to it.

pub mod across;
pub mod adapters;
pub mod chunks;
pub mod column;
mod count;
pub mod counters;
pub mod dense;
pub mod indexed;
pub mod items;
pub mod leaf;
mod libraries;
pub mod parts;
pub mod piece;
pub mod planes;
pub mod prefetch;
pub mod ragged;
pub mod range;
pub mod reach;
pub mod restore;
pub mod rows;
pub mod skipping;
pub mod slice;
pub mod slots;
pub mod stream;
mod transposed;

pub(crate) use adapters::{Window, Zip};
pub(crate) use dense::{Dense, DenseMut};
pub(crate) use indexed::{Every, Indexed};
pub(crate) use items::{Items, Progress};
pub(crate) use leaf::{IntoSource, keep};
pub(crate) use piece::{JAMMED, Piece, VECTOR_STRIPS};
pub(crate) use restore::Restore;
pub(crate) use slots::{Fed, Slots};
pub(crate) use stream::{Drawn, Stream};

use count::Count;
use prefetch::Lead;

/// The items as the user's loop sees them.
pub struct Lend;

/// The items with every `&mut` made shared. Code that runs ahead gets these, so it cannot write.
pub struct Peek;

/// The items of a source under the mode `M`. Mutable ones are borrowed for `'b`.
///
/// `Implied` tells rustc that `Self` outlives `'b`, so that `for<'b>` does not demand `'static`.
pub trait View<'b, M, Implied = &'b Self> {
    type Item;

    /// Whether the items are integers wider than a `usize`. Any others depend only on the low bits of their index, so
    /// an adapter may let an index wrap.
    const IS_WIDE: bool = false;

    /// # Safety
    /// `i` is the low bits of an index below the source's count, and the caller has sole use of that index for `'b`.
    unsafe fn get(&self, i: usize) -> Self::Item;

    /// The item at an index that a `usize` may be too small for.
    ///
    /// # Safety
    /// As for `get`, where `i` is below the source's [`count`](Source::count).
    #[inline(always)]
    unsafe fn get_far(&self, i: u128) -> Self::Item {
        // SAFETY: the caller's.
        unsafe { self.get(i as usize) }
    }
}

/// # Safety
/// [`len`](Self::len) and [`count`](Self::count) always give the same answer, which unchecked reads trust. Different
/// indices give mutable items that do not overlap.
pub unsafe trait Source: Copy + for<'b> View<'b, Lend> + for<'b> View<'b, Peek> {
    /// Whether an item can be changed, so that an iteration cannot be run twice.
    const WRITES: bool = false;

    /// Whether every item is at hand. Those of a plain iterator are not, nor is their number known.
    const IS_COUNTED: bool = true;
    /// Whether it may [end in an overflow](Self::ends_in_overflow).
    const IS_OPEN: bool = false;
    /// The bytes of the widest value that [`prefetch`](Self::prefetch) would ask for.
    const WIDEST: usize = 0;

    /// The number of items, or `usize::MAX` if there are more.
    fn len(&self) -> usize;

    /// The true number of items. Only a range of integers has more than a `usize` can count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&self) -> Count {
        Count::of(self.len())
    }

    /// Whether asking for one more item than there are panics, as it does of `0u8..` with overflow checks.
    #[inline(always)]
    fn ends_in_overflow(&self) -> bool {
        false
    }

    /// The number that item `i` has in its range or slice. MPI ranks compare it.
    fn position(&self, i: usize) -> u64 {
        i as u64
    }

    /// About how many numbers on from one item the next is in memory. `usize::MAX` if they point elsewhere.
    #[inline(always)]
    fn spacing(&self) -> usize {
        1
    }

    /// Hints that a loop has come to the `N` items from `i` on, which may be out of range.
    #[inline(always)]
    fn prefetch<const N: usize>(&self, _i: usize, _lead: Lead) {}
}

pub type Item<'b, S> = <S as View<'b, Lend>>::Item;
pub type Peeked<'b, S> = <S as View<'b, Peek>>::Item;

/// The items that follow the first [`len`](Source::len). No loop gets that far into a range where a `usize` has 64 bits.
struct Beyond {
    taken: u64,
}

impl Beyond {
    /// # Safety
    /// The caller has sole use, for `'s`, of the indices from `usize::MAX` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn next<'s, S: Source + 's>(&mut self, source: &S) -> Option<Item<'s, S>> {
        let index = usize::MAX as u128 + u128::from(self.taken);
        if usize::BITS < 64 && Count::Through(index) <= source.count() {
            self.taken += 1;
            // SAFETY: the index is below the count, and is given away once.
            return Some(unsafe { <S as View<'s, Lend>>::get_far(source, index) });
        }
        if source.ends_in_overflow() {
            crate::algebra::monoid::overflow();
        }
        None
    }
}

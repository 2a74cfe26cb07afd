//! What a loop iterates over: item `i` of `n`.
//!
//! A [`Source`] is a plain view that can be copied and indexed without checks. Safe code never holds
//! one. It holds an [`Indexed`](indexed::Indexed), an [`Items`](items::Items) or a
//! [`Piece`](piece::Piece), each of which owns a set of indices and keeps to it.

pub mod adapters;
pub mod chunks;
pub mod column;
pub mod dense;
pub mod indexed;
pub mod items;
pub mod leaf;
pub mod piece;
pub mod planes;
pub mod prefetch;
pub mod range;
pub mod reach;
pub mod restore;
pub mod rows;
pub mod skipping;
pub mod slice;
pub mod slots;
pub mod stream;
mod transposed;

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

    /// # Safety
    /// `i` is below the source's length, and the caller has sole use of that index for `'b`.
    unsafe fn get(&self, i: usize) -> Self::Item;
}

pub trait Source: Copy + for<'b> View<'b, Lend> + for<'b> View<'b, Peek> {
    /// Whether an item can be changed, so that an iteration cannot be run twice.
    const WRITES: bool = false;

    /// The bytes of the widest value that [`prefetch`](Self::prefetch) would ask for.
    const WIDEST: usize = 0;

    /// The number of items, or `usize::MAX` if there are more.
    fn len(&self) -> usize;

    /// Whether there are more items than [`len`](Self::len) can tell.
    #[inline(always)]
    fn is_cut(&self) -> bool {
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

//! Standard iterators that hide their slice, but can be cloned and skip ahead in constant time.

use super::indexed::Indexed;
use super::leaf::{IntoSource, Keep};
use super::{Source, View};
use std::iter::Copied;
use std::slice::{Chunks, ChunksExact, Iter, RChunks, RChunksExact, Windows};

/// Only for the iterators below, whose lengths can be trusted.
pub struct Skipping<'k, I>(&'k I, usize);

impl<I> Copy for Skipping<'_, I> {}
impl<I> Clone for Skipping<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M, I: Clone + Iterator> View<'_, M> for Skipping<'_, I> {
    type Item = I::Item;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> I::Item {
        // SAFETY: `i` is below the iterator's length. Unless it is told so first, LLVM keeps a test before each load.
        unsafe {
            std::hint::assert_unchecked(i < self.0.size_hint().0);
            self.0.clone().nth(i).unwrap_unchecked()
        }
    }
}

// SAFETY: only standard iterators, whose lengths can be trusted, are made into this.
unsafe impl<I: Clone + Iterator> Source for Skipping<'_, I> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.1
    }
}

macro_rules! skipping {
    ($([$($generics:tt)*] $iterator:ty;)*) => {$(
        impl<'k, 'a: 'k, $($generics)*> IntoSource<'k> for $iterator {
            type Kept = Self;
            type Source = Skipping<'k, Self>;
            #[inline(always)]
            fn into_source(self, keep: &'k mut Keep<Self>) -> Indexed<Self::Source> {
                let len: usize = self.len();
                Indexed(Skipping(keep.kept.insert(self), len))
            }
        }
    )*};
}
skipping! {
    [] std::str::Bytes<'a>;
    [T] Chunks<'a, T>;
    [T] ChunksExact<'a, T>;
    [T] RChunks<'a, T>;
    [T] RChunksExact<'a, T>;
    [T] Windows<'a, T>;
    [T: Copy] Copied<Iter<'a, T>>;
}

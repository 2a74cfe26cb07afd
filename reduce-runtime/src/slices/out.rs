//! Places that are filled from left to right: those of a new vector, or of the caller's buffer.

use std::marker::PhantomData;
use std::mem::needs_drop;

/// Each is made only for a closure, and `'o` is invariant, so one that must end up full cannot be exchanged for one
/// from elsewhere. The alignment keeps the counts of different threads off each other's cache lines.
#[repr(align(128))]
pub struct Out<'o, T> {
    first: *mut T,
    len: usize,
    filled: usize,
    /// Whether every place has a value already, which stays with its owner. If not, we own the first `filled`.
    overwrites: bool,
    brand: PhantomData<fn(&'o ()) -> &'o ()>,
}

// SAFETY: this has the sole use of its places, as a `&mut [T]` does.
unsafe impl<T: Send> Send for Out<'_, T> {}

const FULL: &str = "every place has been filled";

impl<T> Out<'_, T> {
    #[inline(always)]
    fn new(first: *mut T, len: usize, overwrites: bool) -> Self {
        Self { first, len, filled: 0, overwrites, brand: PhantomData }
    }

    /// The vector of the `len` values that `fill` gives.
    #[inline(always)]
    pub fn collect(len: usize, fill: impl FnOnce(&mut Out<'_, T>)) -> Vec<T> {
        let mut vec = Vec::with_capacity(len);
        let mut out = Out::new(vec.as_mut_ptr(), len, false);
        fill(&mut out);
        assert!(out.filled == len, "{FULL}");
        std::mem::forget(out);
        // SAFETY: the first `len` places have values, which no longer have another owner.
        unsafe { vec.set_len(len) };
        vec
    }

    #[inline(always)]
    pub fn overwrite(buffer: &mut [T], fill: impl FnOnce(&mut Out<'_, T>)) {
        let mut out = Out::new(buffer.as_mut_ptr(), buffer.len(), true);
        fill(&mut out);
        assert!(out.filled == out.len, "{FULL}");
    }

    /// Adds `value(item)` for each item. The compiler sees a plain loop over two slices.
    #[inline(always)]
    pub fn extend<I: ExactSizeIterator>(&mut self, items: I, mut value: impl FnMut(I::Item) -> T) {
        let (start, len) = (self.filled, items.len());
        assert!(len <= self.len - start);
        let mut count = 0;
        for (offset, item) in (0..len).zip(items) {
            let (place, value) = (self.first.wrapping_add(start + offset), value(item));
            // SAFETY: the place is ours, and has a value just if we overwrite.
            unsafe { if self.overwrites { *place = value } else { place.write(value) } };
            count = offset + 1;
            if needs_drop::<T>() {
                self.filled = start + count;
            }
        }
        self.filled = start + count;
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.extend(std::iter::once(value), |value| value);
    }

    /// The latest `len` values.
    #[inline(always)]
    pub fn latest(&mut self, len: usize) -> &mut [T] {
        // SAFETY: these places are ours, and have been filled.
        unsafe { std::slice::from_raw_parts_mut(self.first.add(self.filled.strict_sub(len)), len) }
    }

    /// Lets `fill` fill the next runs of places, which have these lengths, in any order.
    pub fn share(&mut self, lens: impl Iterator<Item = usize>, fill: impl FnOnce(&mut [Out<'_, T>])) {
        let mut end = self.filled;
        let run = |len: usize| {
            assert!(len <= self.len - end);
            end += len;
            Out::new(self.first.wrapping_add(end - len), len, self.overwrites)
        };
        let mut runs: Vec<Out<'_, T>> = lens.map(run).collect();
        fill(&mut runs);
        assert!(runs.iter().all(|run: &Out<'_, T>| run.filled == run.len), "{FULL}");
        runs.into_iter().for_each(std::mem::forget);
        self.filled = end;
    }
}

impl<T> Drop for Out<'_, T> {
    fn drop(&mut self) {
        if !self.overwrites {
            // SAFETY: we own these values.
            unsafe { std::ptr::slice_from_raw_parts_mut(self.first, self.filled).drop_in_place() };
        }
    }
}

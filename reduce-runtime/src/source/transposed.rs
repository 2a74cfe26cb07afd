//! Values that are stored word by word, so that a loop over them reads and writes whole vectors.

use std::mem::MaybeUninit;

type Word = MaybeUninit<u64>;

/// A `T` that is a whole number of words.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
struct Padded<T>(T);

/// `N` values. Word `w` of value `i` is word `w * N + i` of the whole.
pub struct Transposed<T, const N: usize>(MaybeUninit<[Padded<T>; N]>);

impl<T: Copy, const N: usize> Transposed<T, N> {
    const WORDS: usize = size_of::<Padded<T>>() / size_of::<Word>();

    #[inline(always)]
    pub fn new(values: &[T; N]) -> Self {
        let mut all = Self(MaybeUninit::uninit());
        for (i, &value) in values.iter().enumerate() {
            // SAFETY: `i` is below `N`.
            unsafe { all.set(i, value) };
        }
        all
    }

    /// Replaces each value with what `change` makes of it and its number.
    #[inline(always)]
    pub fn update(&mut self, mut change: impl FnMut(usize, T) -> T) {
        // A loop that is known to be short gets no vectors.
        for i in 0..std::hint::black_box(N) {
            // SAFETY: `i` is below `N`.
            unsafe { self.set(i, change(i, self.get(i))) };
        }
    }

    #[inline(always)]
    pub fn copy_to(&self, values: &mut [T; N]) {
        for (i, value) in values.iter_mut().enumerate() {
            // SAFETY: `i` is below `N`.
            *value = unsafe { self.get(i) };
        }
    }

    /// # Safety
    /// `i` is below `N`.
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> T {
        let mut value = MaybeUninit::<Padded<T>>::uninit();
        for w in 0..Self::WORDS {
            // SAFETY: both words are in bounds and aligned, and may hold any bytes.
            unsafe { *value.as_mut_ptr().cast::<Word>().add(w) = *self.0.as_ptr().cast::<Word>().add(w * N + i) };
        }
        // SAFETY: these are the words that `set` took from a `T`.
        unsafe { value.assume_init().0 }
    }

    /// # Safety
    /// `i` is below `N`.
    #[inline(always)]
    unsafe fn set(&mut self, i: usize, value: T) {
        let value = Padded(value);
        for w in 0..Self::WORDS {
            // SAFETY: as in `get`.
            unsafe { *self.0.as_mut_ptr().cast::<Word>().add(w * N + i) = *(&raw const value).cast::<Word>().add(w) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Transposed;

    #[test]
    fn values_with_padding_keep_their_places() {
        let mut values = [0u8, 1, 2, 3, 4].map(|i| (i, u128::from(i) << 100, [i % 2 == 0; 3]));
        let expected = values.map(|(i, wide, flags)| (i + 2 * i, wide + 2, flags));
        let mut stored = Transposed::new(&values);
        for _ in 0..2 {
            stored.update(|number, (i, wide, flags)| (i + number as u8, wide + 1, flags));
        }
        stored.copy_to(&mut values);
        assert_eq!(values, expected);
    }
}

//! A maximum or a minimum over a nest. Taking a value twice changes neither, so every lane starts from the variable's value.

use super::tiles::tile;
use crate::pool::lock_awake;
use std::sync::Mutex;

/// Asks whether the variable that has this value is a primitive number.
pub struct Start<'s, T>(pub &'s T);

/// A type whose `max` and `min` are std's.
pub trait Ordered: Copy + Send {
    const GREATER: fn(Self, Self) -> Self;
    const LESSER: fn(Self, Self) -> Self;
}

macro_rules! ordered {
    ($($t:ty),*) => {$(
        impl Ordered for $t {
            const GREATER: fn(Self, Self) -> Self = Self::max;
            const LESSER: fn(Self, Self) -> Self = Self::min;
        }
    )*};
}
ordered!(f32, f64, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// The extreme of the bands that have ended.
pub struct Extreme<T> {
    start: T,
    value: Mutex<T>,
    join: fn(T, T) -> T,
}

impl<T: Ordered> Start<'_, T> {
    #[inline(always)]
    pub fn reduce_extreme(self, is_maximum: bool) -> Option<Extreme<T>> {
        Some(Extreme {
            start: *self.0,
            value: Mutex::new(*self.0),
            join: if is_maximum { T::GREATER } else { T::LESSER },
        })
    }
}

/// The answer for any other type.
pub trait Unordered<T>: Sized {
    fn reduce_extreme(self, _: bool) -> Option<Extreme<T>> {
        None
    }
}

impl<T> Unordered<T> for Start<'_, T> {}

// SAFETY: `T` is a primitive number, which changes only behind a mutex.
unsafe impl<T> Sync for Extreme<T> {}

impl<T> Extreme<T> {
    /// What the lanes of a band start with.
    #[inline(always)]
    pub fn lanes<const GROUPS: usize, const LANES: usize>(&self) -> [[T; LANES]; GROUPS] {
        // SAFETY: `T` is a primitive number.
        std::array::from_fn(|_| tile::<1, LANES, _>(|_, _| unsafe { std::ptr::read(&self.start) })).map(|[lanes]| lanes)
    }

    /// Takes in the `lanes` of a band, and returns the extreme so far.
    pub fn join(&self, lanes: &[T]) -> T {
        // SAFETY: `T` is a primitive number.
        let copy = |value: &T| unsafe { std::ptr::read(value) };
        let mut value = lock_awake(&self.value);
        *value = lanes.iter().map(copy).fold(copy(&value), self.join);
        copy(&value)
    }
}

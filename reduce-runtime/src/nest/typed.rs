//! The types in a nest, as the user's own code infers them.
//!
//! An expansion has a copy of the nest that never runs, in which each value of interest passes through a [`Typed`]. What the
//! kernel needs of a type is then asked of that. The answer is a proof or `None`, so no type is ever a compile error.

use super::domain::Span;
use super::extreme::Ordered;
use crate::tuning::{BULKY, LARGEST_IN_LANES};
use std::marker::PhantomData;

/// Stands for the type `T`.
pub struct Typed<T>(PhantomData<fn(T) -> T>);

/// Proves that `T` is a primitive integer.
pub struct Integral<T>(Typed<T>);

/// Proves that `T` is `Copy`.
pub struct Copier<T>(Typed<T>);

/// A `&T` that may go to any thread.
pub struct Shared<'s, T: ?Sized>(&'s T);

/// A copy of a small value that the nest reads, which may go to any thread.
pub struct Copied<T>(T);

macro_rules! copies {
    ($([$($generics:tt)*] $t:ty),*) => {$(
        impl<$($generics)*> Copy for $t {}
        impl<$($generics)*> Clone for $t {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}
pub(super) use copies;
copies!([T] Typed<T>, [T] Integral<T>, [T] Copier<T>, [T: ?Sized] Shared<'_, T>);

impl<T> Typed<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn of(self, value: T) -> T {
        value
    }

    pub fn of_place(self, place: &T) -> &T {
        place
    }

    pub fn of_items<I: Iterator<Item = T>>(self, items: I) -> I {
        items
    }

    #[inline(always)]
    pub fn none(self) -> Option<T> {
        None
    }

    /// `Some` if the name of the type has this `start`. One that rustc spelled otherwise would only cost speed.
    pub fn named(self, start: &str) -> Option<()> {
        std::any::type_name::<T>().starts_with(start).then_some(())
    }

    /// A value for code that never runs.
    pub fn any(self) -> T {
        unreachable!("this code only has types")
    }
}

/// The primitive integers of up to 64 bits.
pub trait Integer: Copy + TryFrom<isize> + TryInto<isize> {}

/// Those, and references to them.
pub trait Size {
    fn size(self) -> isize;
}

macro_rules! integers {
    ($($t:ty),*) => {$(
        impl Integer for $t {}
        impl Size for $t {
            #[inline(always)]
            #[allow(clippy::unnecessary_cast, clippy::useless_conversion, clippy::unnecessary_fallible_conversions)]
            fn size(self) -> isize {
                // A word that wraps to a negative number is no size either.
                if size_of::<Self>() <= size_of::<isize>() { self as isize } else { self.try_into().unwrap_or(isize::MAX) }
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T: Size + Copy> Size for &T {
    #[inline(always)]
    fn size(self) -> isize {
        T::size(*self)
    }
}

impl<T: Size> Typed<T> {
    /// The value of an invariant, or one that is too large for any nest.
    #[inline(always)]
    pub fn reduce_size(self, value: T) -> isize {
        value.size()
    }
}

impl<T: Integer> Typed<T> {
    /// The proof, if the type has all of `span`.
    pub fn reduce_holding(self, span: Span) -> Option<Integral<T>> {
        (T::try_from(span.low).is_ok() && T::try_from(span.high).is_ok()).then_some(Integral(self))
    }
}

impl<T: Ordered> Typed<T> {
    pub fn reduce_number(self) -> Option<()> {
        Some(())
    }
}

/// A type none of whose operators panics, but for an overflow or a division.
pub trait Primitive {}

impl<T: Ordered> Primitive for T {}
impl Primitive for bool {}
impl Primitive for char {}

impl<T: Primitive> Typed<T> {
    #[inline(always)]
    pub fn reduce_is_primitive(self) -> bool {
        true
    }
}

impl<T: Copy> Typed<T> {
    /// The proof, if a value is small enough to have one in each lane.
    pub fn reduce_copier(self) -> Option<Copier<T>> {
        (size_of::<T>() <= LARGEST_IN_LANES).then_some(Copier(self))
    }
}

/// The answers for a type that lacks the bound of the inherent method.
pub trait Untyped<T>: Sized {
    fn reduce_size(self, _: T) -> isize {
        isize::MAX
    }

    fn reduce_holding(self, _: Span) -> Option<Integral<T>> {
        None
    }

    #[inline(always)]
    fn reduce_is_primitive(self) -> bool {
        false
    }

    fn reduce_number(self) -> Option<()> {
        None
    }

    fn reduce_copier(self) -> Option<Copier<T>> {
        None
    }
}

impl<T> Untyped<T> for Typed<T> {}

impl<T> Integral<T> {
    /// `value as T`.
    #[inline(always)]
    pub fn at(self, value: isize) -> T {
        use std::mem::transmute_copy;
        // SAFETY: `T` is a primitive integer, and so has one of these sizes and every pattern of bits.
        unsafe {
            match size_of::<T>() {
                1 => transmute_copy(&(value as i8)),
                2 => transmute_copy(&(value as i16)),
                4 => transmute_copy(&(value as i32)),
                _ => transmute_copy(&(value as i64)),
            }
        }
    }
}

impl<T> Copier<T> {
    #[inline(always)]
    pub fn copy(self, value: &T) -> T {
        // SAFETY: `T` is `Copy`.
        unsafe { std::ptr::read(value) }
    }
}

/// Asks whether a value that the nest reads is `Sync`.
pub struct Capture<'s, T: ?Sized>(pub &'s T);

impl<'s, T: Sync + ?Sized> Capture<'s, T> {
    #[inline(always)]
    pub fn reduce_shared(self) -> Option<Shared<'s, T>> {
        Some(Shared(self.0))
    }
}

/// The answer for a type that is not known to be.
pub trait Unshared<'s, T: ?Sized>: Sized {
    fn reduce_shared(self) -> Option<Shared<'s, T>> {
        None
    }

    fn reduce_copied(self) -> Option<Copied<T>>
    where
        T: Sized,
    {
        None
    }
}

impl<'s, T: ?Sized> Unshared<'s, T> for Capture<'s, T> {}

impl<T: Copy + Sync> Capture<'_, T> {
    /// For a value that the nest only moves. Its variable can then stay in a register.
    #[inline(always)]
    pub fn reduce_copied(self) -> Option<Copied<T>> {
        (size_of::<T>() < BULKY).then_some(Copied(*self.0))
    }
}

// SAFETY: only a `Sync` type becomes a `Copied`.
unsafe impl<T> Sync for Copied<T> {}

impl<T> Copied<T> {
    #[inline(always)]
    pub fn get(&self) -> &T {
        &self.0
    }
}

// SAFETY: only a reference to a `Sync` type becomes a `Shared`.
unsafe impl<T: ?Sized> Sync for Shared<'_, T> {}

impl<'s, T: ?Sized> Shared<'s, T> {
    #[inline(always)]
    pub fn get(self) -> &'s T {
        self.0
    }
}

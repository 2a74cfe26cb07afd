//! The variables of a machine, as values that can be copied and compared whatever traits they have.
//!
//! Two states count as one if they have the same bytes. A user's `==` may be missing, or may hold for states that behave differently.

use crate::state::fold::declined::never_runs;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::ops::Deref;

/// One variable, or a pair of states.
pub trait State: Copy {
    /// Whether each variable could be copied.
    const FITS: bool;

    /// Whether the two are sure to be one. Padding may make equal states look different.
    fn is(&self, other: &Self) -> bool;
}

impl<A: State, B: State> State for (A, B) {
    const FITS: bool = A::FITS && B::FITS;

    #[inline]
    fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0) && self.1.is(&other.1)
    }
}

#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
#[inline]
fn have_same_bytes<T: Copy>(left: T, right: T) -> bool {
    let mut pair = [left, right].map(MaybeUninit::new);
    let bytes = pair.as_mut_ptr().cast::<u8>();
    // SAFETY: this is no instruction at all. The compiler must take it to have written all of `pair`, whose padding therefore has a value.
    let (left, right) = unsafe {
        std::arch::asm!("/* {0} */", in(reg) bytes, options(nostack, preserves_flags));
        std::slice::from_raw_parts(bytes, 2 * size_of::<T>()).split_at(size_of::<T>())
    };
    left == right
}

/// Without assembly, nothing can read padding. Every guess then counts as wrong.
#[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri))))]
fn have_same_bytes<T: Copy>(_: T, _: T) -> bool {
    false
}

#[derive(Clone, Copy)]
pub struct Copied<T>(pub(super) T);

impl<T: Copy> Copied<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0
    }

    #[inline(always)]
    pub fn place(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Copy> State for Copied<T> {
    const FITS: bool = true;

    #[inline]
    fn is(&self, other: &Self) -> bool {
        have_same_bytes(self.0, other.0)
    }
}

/// A value that is not `Copy`, such as that of an enum with no `derive`. It is kept only if it has no destructor and no room for a
/// pointer, so that it owns nothing.
pub struct Small<T>(MaybeUninit<u16>, PhantomData<T>);

impl<T> Copy for Small<T> {}

impl<T> Clone for Small<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Small<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        if !Self::FITS {
            never_runs();
        }
        // SAFETY: the bytes are those of a `T`, which fits them and owns nothing.
        unsafe { self.0.as_ptr().cast::<T>().read() }
    }

    #[inline(always)]
    pub fn place(&mut self) -> &mut T {
        if !Self::FITS {
            never_runs();
        }
        // SAFETY: as in `get`.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }
}

impl<T> State for Small<T> {
    const FITS: bool = matches!(size_of::<T>(), 1 | 2) && !needs_drop::<T>();

    #[inline]
    fn is(&self, other: &Self) -> bool {
        have_same_bytes(self.0, other.0)
    }
}

/// `member(&place).state()` finds the inherent method if the type is `Copy`, and that of [`Uncopied`] through `Deref` if not.
pub struct Member<'m, T>(Uncopied<'m, T>);
pub struct Uncopied<'m, T>(&'m T);

#[inline(always)]
pub fn member<T>(place: &T) -> Member<'_, T> {
    Member(Uncopied(place))
}

impl<'m, T> Deref for Member<'m, T> {
    type Target = Uncopied<'m, T>;

    #[inline(always)]
    fn deref(&self) -> &Uncopied<'m, T> {
        &self.0
    }
}

impl<T: Copy> Member<'_, T> {
    #[inline(always)]
    pub fn state(&self) -> Copied<T> {
        Copied(*self.0.0)
    }

    #[inline(always)]
    pub fn fits(&self) -> bool {
        true
    }
}

impl<T> Uncopied<'_, T> {
    #[inline(always)]
    pub fn state(&self) -> Small<T> {
        let mut bytes = MaybeUninit::new(0u16);
        if Small::<T>::FITS {
            // SAFETY: a `T` is no larger than the bytes, and so no more aligned.
            unsafe { bytes.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(self.0, 1) };
        }
        Small(bytes, PhantomData)
    }

    #[inline(always)]
    pub fn fits(&self) -> bool {
        Small::<T>::FITS
    }
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
mod tests {
    use super::{State, member};

    #[derive(Debug, PartialEq)]
    enum Bare {
        First,
        Second,
    }

    #[test]
    fn states_are_told_apart_by_their_bytes() {
        let (first, mut other) = (member(&Bare::First).state(), member(&Bare::Second).state());
        assert!(!first.is(&other));
        *other.place() = Bare::First;
        assert!(first.is(&other) && other.get() == Bare::First);
        assert!(!member(&0.0f64).state().is(&member(&-0.0f64).state()));
        assert!(!member(&String::new()).fits());
    }
}

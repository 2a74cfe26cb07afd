//! The invariants that a stage gets by value.
//!
//! A closure holds only references to what it reads. LLVM cannot load through one of those ahead of a test, so it would gather
//! the `k` of `if x > 0 { x * k }` for each vector, at a fraction of the plain speed. It can load ahead from the loop's own memory.

use crate::algebra::Scalar;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

/// A place that is read before the loop, unless a `Deref` leads to it. That may panic or fill a lazy value, so it is left to the
/// iterations that ask for it.
#[derive(Clone, Copy)]
pub struct Given<T: Copy, F, P> {
    value: MaybeUninit<T>,
    read: Option<F>,
    route: PhantomData<fn() -> P>,
}

/// The place that `read` gives. The closure `P` only names it, and so captures nothing unless that calls a `Deref`.
#[inline(always)]
pub fn given<T: Copy, F: Fn() -> T, P: FnOnce()>(_: P, read: F) -> Given<T, F, P> {
    match size_of::<P>() {
        0 => Given { value: MaybeUninit::new(read()), read: None, route: PhantomData },
        _ => Given { value: MaybeUninit::uninit(), read: Some(read), route: PhantomData },
    }
}

impl<T: Copy, F: Fn() -> T, P> Given<T, F, P> {
    #[inline(always)]
    pub fn get(&self) -> T {
        match &self.read {
            Some(read) if size_of::<P>() > 0 => read(),
            // SAFETY: `given` leaves the value out only where it keeps `read`, and `P` has a size.
            _ => unsafe { self.value.assume_init() },
        }
    }
}

/// A place whose uses do not show that it is `Copy`. Its method gives something that is, and that a `*` leads back from.
pub struct Invariant<'i, T: ?Sized>(pub &'i T);

impl<T: Scalar> Invariant<'_, T> {
    /// rustc finds this method before that of [`Ungiven`].
    #[inline(always)]
    pub fn reduce_given(self) -> ManuallyDrop<T> {
        ManuallyDrop::new(*self.0)
    }
}

pub trait Ungiven<'i, T: ?Sized> {
    fn reduce_given(self) -> &'i T;
}

impl<'i, T: ?Sized> Ungiven<'i, T> for Invariant<'i, T> {
    #[inline(always)]
    fn reduce_given(self) -> &'i T {
        self.0
    }
}

/// An operand that may refer to a number. A stage is given that number, and so is a tape, which outlives what an iteration lends.
pub struct Term<T>(pub T);

impl<T: Scalar> Term<&T> {
    /// rustc finds this method before that of [`Unborrowed`].
    #[inline(always)]
    pub fn reduce_term(self) -> T {
        *self.0
    }
}

pub trait Unborrowed<T> {
    fn reduce_term(self) -> T;
}

impl<T> Unborrowed<T> for Term<T> {
    #[inline(always)]
    fn reduce_term(self) -> T {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::given;
    use std::cell::{Cell, LazyCell};

    #[test]
    fn a_place_is_read_early_unless_a_deref_leads_to_it() {
        let (reads, pair) = (Cell::new(0), &(1, 2));
        let lazy = LazyCell::new(|| (reads.set(reads.get() + 10), 3));
        let near = given(|| _ = pair.1, || (reads.set(reads.get() + 1), pair.1).1);
        let far = given(|| _ = lazy.1, || lazy.1);
        assert_eq!(reads.get(), 1);
        assert_eq!((near.get(), far.get(), reads.get()), (2, 3, 11));
    }
}

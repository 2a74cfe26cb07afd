//! Whether a loop may leave the calling thread, by its types.
//!
//! rustc cannot be asked whether a closure is `Sync`, so the question is about the places that the stages name. The answer
//! only chooses whether the bounds are asked for. If it is wrongly yes, rustc still refuses the loop.

use super::{Answer, never};
use crate::entry::builder::Crosses;
use crate::entry::feed::Round;
use std::marker::PhantomData;
use std::ops::Deref;

/// A loop, and references to what its stages capture.
pub struct Crossing<'c, B, C>(pub &'c B, pub C);
pub struct Confined;

impl<B: Crosses, C: Sync> Crossing<'_, B, C> {
    pub fn on_threads(&self) -> Answer<true> {
        Answer
    }
}

impl<I: Iterator<Item: Send>, T: Send, P, C: Sync> Crossing<'_, Round<'_, I, T, P>, C> {
    pub fn fed_by_threads(&self) -> Answer<true> {
        Answer
    }
}

impl<B, C> Deref for Crossing<'_, B, C> {
    type Target = Confined;

    fn deref(&self) -> &Confined {
        &Confined
    }
}

impl Confined {
    #[deprecated(
        note = "this loop runs in order, as its costly values or what they use are not known to be `Send` and `Sync`
help: add `Send + Sync` to the bounds of generic types and closures; read an `Rc` or a `Cell` before the loop; or keep the loop sequential with `#[reduce(skip)]`"
    )]
    pub fn fed_by_threads(&self) -> Answer<false> {
        Answer
    }

    #[deprecated(note = "this loop stays on one thread, as what it uses is not known to be `Send` and `Sync`
help: add `Send + Sync` to the bounds of generic types and closures, and `parallel_reduce::Number` to that of an accumulator; read an `Rc` or a `Cell` before the loop; or add the option `threads = false`")]
    pub fn on_threads(&self) -> Answer<false> {
        Answer
    }
}

/// The type of a place `p`. For `p.field`, a closure captures all of `p` if that has a `Deref`, as a shared reference does.
pub struct Place<T: ?Sized>(PhantomData<T>);

pub fn place<T: ?Sized>(_: *const T) -> Place<T> {
    Place(PhantomData)
}

impl<T: ?Sized> Place<&mut T> {
    pub fn reduce_referent(self) -> Place<T> {
        Place(PhantomData)
    }
}

impl<T: ?Sized> Place<T> {
    pub fn reduce_lent<'p>(self) -> &'p mut T {
        never()
    }
}

impl<T: Deref + ?Sized> Place<T> {
    pub fn reduce_captured(self) -> Self {
        self
    }
}

/// The answers for a place that is no reference, or has no `Deref`.
pub trait Direct: Sized {
    fn reduce_referent(self) -> Self {
        self
    }

    fn reduce_captured(self) {}
}

impl<T: ?Sized> Direct for Place<T> {}

/// The answer to whether a method only reads the place that it is called on.
impl Answer<true> {
    #[inline(always)]
    pub fn receiver<'p, T: ?Sized>(&self, place: &'p T) -> &'p T {
        place
    }

    #[inline(always)]
    pub fn method_that_writes(&self) -> bool {
        false
    }
}

impl Answer<false> {
    /// This only lets the stage compile.
    pub fn receiver<'p, T: ?Sized>(&self, _: &'p T) -> &'p mut T {
        never()
    }

    #[deprecated(note = "a method changes this in a way that the macro cannot see, so the loop runs in order
help: put the attribute on the `impl`, so that it sees into the method; add `scratch(x)` if each iteration resets it, or `per_block(x = …)` for a random generator")]
    pub fn method_that_writes(&self) -> bool {
        true
    }
}

/// A field that is passed to a call. Unless it is `Copy`, it is a `&mut` that the call reborrows.
pub struct Argument<'a, T>(Copied<'a, T>);
pub struct Copied<'a, T>(&'a T);

#[inline(always)]
pub fn argument<T>(field: &T) -> Argument<'_, T> {
    Argument(Copied(field))
}

impl<'a, T> Deref for Argument<'a, T> {
    type Target = Copied<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Copied<'a, T> {
        &self.0
    }
}

impl<'p, T: ?Sized> Argument<'_, &'p mut T> {
    /// This only lets the stage compile.
    pub fn passed(&self) -> &'p mut T {
        never()
    }

    #[deprecated(note = "this is a `&mut`, through which the call may change something, so the loop runs in order
help: pass a shared reference, add `scratch(x)` if each iteration resets it, or `per_block(x = …)` for a random generator")]
    pub fn argument_that_is_lent(&self) -> bool {
        true
    }
}

impl<T: Copy> Copied<'_, T> {
    #[inline(always)]
    pub fn passed(&self) -> T {
        *self.0
    }

    #[inline(always)]
    pub fn argument_that_is_lent(&self) -> bool {
        false
    }
}

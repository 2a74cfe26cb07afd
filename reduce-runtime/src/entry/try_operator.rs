//! `?` in a stage. The stage only notes that the iteration exits; the user's own loop then returns.

use std::marker::PhantomData;
use std::ops::ControlFlow;

#[diagnostic::on_unimplemented(
    message = "`?` on a `{Self}` is not understood in a parallel loop",
    note = "it is understood on an `Option`, a `Result` or a `ControlFlow`"
)]
pub trait Tried: Sized {
    type Output;
    /// The value of `self?`; or `self`, if that returns.
    fn split(self) -> Result<Self::Output, Self>;
    fn success(output: Self::Output) -> Self;
}

macro_rules! tried {
    ($(<$($parameter:ident),*> $type:ty => $success:path;)*) => {$(
        impl<$($parameter),*> Tried for $type {
            type Output = T;
            #[inline(always)]
            fn split(self) -> Result<T, Self> {
                if let $success(output) = self { Ok(output) } else { Err(self) }
            }
            #[inline(always)]
            fn success(output: T) -> Self {
                $success(output)
            }
        }
    )*};
}
tried! {
    <T> Option<T> => Some;
    <T, E> Result<T, E> => Ok;
    <B, T> ControlFlow<B, T> => ControlFlow::Continue;
}

#[inline(always)]
pub fn output<O>(value: impl Tried<Output = O>) -> Option<O> {
    value.split().ok()
}

/// Ties the result of a `try_fold` or a `try_for_each` to that of its function.
pub struct Trying<R>(PhantomData<fn() -> R>);

impl<R: Tried> Trying<R> {
    pub const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn fold<A, I>(&self, state: A, item: I, function: impl FnOnce(A, I) -> R) -> Result<A, R>
    where
        R: Tried<Output = A>,
    {
        function(state, item).split()
    }

    #[inline(always)]
    pub fn call<I>(&self, item: I, function: impl FnOnce(I) -> R) -> Result<(), R>
    where
        R: Tried<Output = ()>,
    {
        function(item).split()
    }

    #[inline(always)]
    pub fn succeed(&self, output: R::Output) -> R {
        R::success(output)
    }
}

//! `?` in a stage. The stage only notes that the iteration exits; the user's own loop then returns.

use std::ops::ControlFlow;

#[diagnostic::on_unimplemented(
    message = "`?` on a `{Self}` is not understood in a parallel loop",
    note = "it is understood on an `Option`, a `Result` or a `ControlFlow`"
)]
pub trait Tried {
    type Output;
    /// The value of `self?`, if that does not return.
    fn output(self) -> Option<Self::Output>;
}

impl<T> Tried for Option<T> {
    type Output = T;
    #[inline(always)]
    fn output(self) -> Option<T> {
        self
    }
}

impl<T, E> Tried for Result<T, E> {
    type Output = T;
    #[inline(always)]
    fn output(self) -> Option<T> {
        self.ok()
    }
}

impl<B, T> Tried for ControlFlow<B, T> {
    type Output = T;
    #[inline(always)]
    fn output(self) -> Option<T> {
        self.continue_value()
    }
}

#[inline(always)]
pub fn output<O>(value: impl Tried<Output = O>) -> Option<O> {
    value.output()
}

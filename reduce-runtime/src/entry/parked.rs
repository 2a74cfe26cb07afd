//! Keeps a float in memory while the executor runs.
//!
//! No float register survives a call on x86-64. LLVM may therefore keep a variable that lives across the executor on the stack, in the
//! user's own loop too, where each addition then waits for a store. A copy that is stored and loaded by hand ends that life early.

use crate::state::fold::unbounded::{Float, is_float};

/// `None` for any other type.
pub struct Parked<T>(Option<Float<T>>);

impl<T> Parked<T> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn park(&mut self, variable: &T) {
        self.0 = Float::of(variable);
        if let Some(copy) = &mut self.0 {
            std::hint::black_box(copy);
        }
    }

    #[inline(always)]
    pub fn restore(&mut self, variable: &mut T) {
        // No path may leave a float its old value, or that would still be alive.
        if is_float::<T>() {
            *variable = self.0.take().expect("a float has been parked").into_inner();
        }
    }
}

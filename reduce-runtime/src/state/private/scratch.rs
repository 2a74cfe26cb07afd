//! `scratch(x)`: each batch has a clone, and the user's variable ends as the last that was used.

use super::{Copyable, Slot};
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;

pub struct Scratch<'t, T> {
    value: Slot<'t, T>,
    is_used: bool,
}

#[inline]
pub fn scratch<T: Copyable>(place: &mut T) -> Scratch<'_, T> {
    Scratch { value: Slot::Home(place), is_used: false }
}

impl<T> Scratch<'_, T> {
    /// The variable, and a flag to set where it is used.
    #[inline(always)]
    pub fn get(&mut self) -> (&mut T, &mut bool) {
        (self.value.get(), &mut self.is_used)
    }
}

impl<T: Copyable> Sinks for Scratch<'_, T> {
    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        let value = match &self.value {
            Slot::Home(value) => value,
            Slot::Own(value) => value,
        };
        Self { value: Slot::Own(value.clone()), is_used: false }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        if later.is_used {
            std::mem::swap(self.value.get(), later.value.get());
            self.is_used = true;
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;

    impl<T: Copyable> Shipped for Scratch<'_, T> {
        type Cargo = ();

        fn unload(self) {}

        fn load(&mut self, (): ()) {}
    }
}

//! The sink of an exact sum. Even the first has its own accumulator, which the hot loop thus reaches directly.

use crate::algebra::{Exact, Group, Number};
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;

pub struct ExactSink<'t, T: Number, M: Group<T>> {
    own: Exact<T, M>,
    /// `None` in a fork. This field is last, so that rustc knows the sink to have a size even where `T` is no number, and
    /// reports only that.
    home: Option<&'t mut Exact<T, M>>,
}

#[inline]
pub fn exact_sink<T: Number, M: Group<T>>(home: &mut Exact<T, M>) -> ExactSink<'_, T, M> {
    ExactSink { home: Some(home), own: Exact::zero() }
}

impl<T: Number, M: Group<T>> ExactSink<'_, T, M> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut Exact<T, M> {
        &mut self.own
    }
}

impl<T: Number, M: Group<T>> Sinks for ExactSink<'_, T, M> {
    const WRITES: bool = false;

    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { home: None, own: Exact::zero() }
    }

    fn join(&mut self, later: Self, _: Helpers) {
        self.own.merge(later.own);
    }

    fn finish(&mut self) {
        if let Some(home) = &mut self.home {
            home.merge(std::mem::replace(&mut self.own, Exact::zero()));
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<T: Number, M: Group<T>> Shipped for ExactSink<'_, T, M>
    where
        Exact<T, M>: Wire,
    {
        type Cargo = Exact<T, M>;

        fn unload(self) -> Exact<T, M> {
            self.own
        }

        fn load(&mut self, sum: Exact<T, M>) {
            self.own = sum;
        }
    }
}

//! The sink of an exact sum. Even the first has its own accumulator, which the hot loop thus reaches directly.

use super::{Accumulator, Exact};
use crate::algebra::number::Number;
use crate::executor::hands::Hands;
use crate::sinks::{Holding, Sinks};
use std::ops::Range;

pub struct ExactSink<'t, T: Number> {
    /// `None` in a fork.
    home: Option<&'t mut Exact<T>>,
    own: Exact<T>,
}

#[inline(always)]
pub fn exact_sink<T: Number>(home: &mut Exact<T>) -> ExactSink<'_, T> {
    ExactSink { home: Some(home), own: Exact::zero() }
}

impl<T: Number> ExactSink<'_, T> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut Exact<T> {
        &mut self.own
    }
}

impl<T: Number> Sinks for ExactSink<'_, T> {
    const WRITES: bool = false;

    fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { home: None, own: Exact::zero() }
    }

    fn join(&mut self, later: Self, _: Hands) {
        self.own.0.merge(later.own.0);
    }

    fn finish(&mut self) {
        if let Some(home) = &mut self.home {
            home.0.merge(std::mem::replace(&mut self.own, Exact::zero()).0);
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::ranks::wire::{Shipped, Wire};

    impl<T: Number> Shipped for ExactSink<'_, T>
    where
        Exact<T>: Wire,
    {
        type Cargo = Exact<T>;

        fn unload(self) -> Exact<T> {
            self.own
        }

        fn load(&mut self, sum: Exact<T>) {
            self.own = sum;
        }
    }
}

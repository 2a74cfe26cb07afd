//! The sink of the strategies `auto`, `privatized` and `ordered`. It is one type, because the body is
//! a closure and so cannot be generic, and `auto` chooses at run time.

use super::{Holding, Sinks};
use crate::algebra::monoid::{Monoid, Partial};
use crate::algebra::number::Scalar;

pub struct Sink<'t, M, T> {
    holding: Option<Holding>,
    len: usize,
    /// Of these three, only the one that `holding` names is in use.
    target: &'t mut [T],
    copy: Vec<Partial<M, T>>,
    log: Vec<(usize, Partial<M, T>)>,
}

/// The sink that updates `target` under the operator `M`.
#[inline(always)]
pub fn sink<M: Monoid<T>, T>(_: M, target: &mut [T]) -> Sink<'_, M, T> {
    Sink { holding: None, len: target.len(), target, copy: Vec::new(), log: Vec::new() }
}

impl<M: Monoid<T>, T: Scalar> Sink<'_, M, T> {
    /// An element, before the update.
    #[inline(always)]
    pub fn blank(&self) -> Partial<M, T> {
        Partial::identity()
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, update: Partial<M, T>, index: usize) {
        // A copy comes first, so that the bounds check is the only test on its path.
        if let Some(cell) = self.copy.get_mut(index) {
            *cell = cell.merge(update);
        } else if let Some(cell) = self.target.get_mut(index) {
            *cell = update.apply_or_overflow(*cell);
        } else if index < self.len {
            self.log.push((index, update));
        } else {
            out_of_bounds(index, self.len);
        }
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

impl<M: Monoid<T>, T: Scalar> Sinks for Sink<'_, M, T> {
    const EXACT: bool = !T::SCALAR_FACTS.is_float;

    #[inline(always)]
    fn cells(&self) -> usize {
        self.len
    }

    fn fork(&self, holding: Holding) -> Self {
        let copy: Vec<Partial<M, T>> = vec![Partial::identity(); if holding == Holding::Copy { self.len } else { 0 }];
        Self { holding: Some(holding), len: self.len, target: &mut [], copy, log: Vec::new() }
    }

    fn join(&mut self, later: Self) {
        if self.holding == Some(Holding::Copy) {
            for (cell, update) in self.copy.iter_mut().zip(later.copy) {
                *cell = cell.merge(update);
            }
            return;
        }
        for (cell, update) in self.target.iter_mut().zip(later.copy) {
            *cell = update.apply_or_overflow(*cell);
        }
        for (index, update) in later.log {
            self.target[index] = update.apply_or_overflow(self.target[index]);
        }
    }
}

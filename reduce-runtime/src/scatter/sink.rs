//! The sink of the strategies `auto`, `privatized` and `ordered`. It is one type, because the body is
//! a closure and so cannot be generic, and `auto` chooses at run time.

use super::cells::Cells;
use super::{Holding, Sinks};
use crate::algebra::monoid::{Monoid, Partial, Wraps, overflow};
use crate::algebra::number::Scalar;

pub struct Sink<'t, M, T> {
    /// The length of the target.
    len: usize,
    /// The target or a copy. A sink that logs has no cells.
    cells: Cells<'t, T>,
    /// In a debug build, how each cell of a copy has wrapped.
    wraps: Vec<Wraps>,
    /// Boxed, so that the compiler can see that a push leaves the other fields alone.
    log: Option<Box<Log<M, T>>>,
}

struct Log<M, T>(Vec<(usize, Partial<M, T>)>);

/// The sink that updates `target` under the operator `M`.
#[inline(always)]
pub fn sink<M: Monoid<T>, T>(_: M, target: &mut [T]) -> Sink<'_, M, T> {
    Sink { len: target.len(), cells: Cells::borrowed(target), wraps: Vec::new(), log: None }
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
        let Some(cell) = self.cells.get().get_mut(index) else {
            return log(self.log.as_deref_mut(), self.len, update, index);
        };
        let updated: Partial<M, T> = Partial::of(*cell).merge(update);
        *cell = updated.value;
        if M::CHECKED && updated.wraps.any() {
            let wraps: &mut Wraps = self.wraps.get_mut(index).unwrap_or_else(|| overflow());
            *wraps = wraps.plus(updated.wraps, 0);
        }
    }
}

/// Only a body that is slow anyway has its updates logged.
#[cold]
#[track_caller]
fn log<M, T>(log: Option<&mut Log<M, T>>, len: usize, update: Partial<M, T>, index: usize) {
    match log {
        Some(log) if index < len => log.0.push((index, update)),
        _ => panic!("index out of bounds: the len is {len} but the index is {index}"),
    }
}

impl<M: Monoid<T>, T: Scalar> Sinks for Sink<'_, M, T> {
    const EXACT: bool = !T::SCALAR_FACTS.is_float;

    #[inline(always)]
    fn cells(&self) -> usize {
        self.len
    }

    fn fork(&self, holding: Holding) -> Self {
        let len: usize = self.len;
        match holding {
            Holding::Log => {
                Self { len, cells: Cells::borrowed(&mut []), wraps: Vec::new(), log: Some(Box::new(Log(Vec::new()))) }
            }
            Holding::Copy => {
                Self { len, cells: Cells::filled(len, M::identity()), wraps: vec![Wraps::default(); len], log: None }
            }
        }
    }

    fn join(&mut self, mut later: Self) {
        for (index, &value) in later.cells.get().iter().enumerate() {
            let wraps: Wraps = if M::CHECKED { later.wraps[index] } else { Wraps::default() };
            self.emit(Partial::wrapped(value, wraps), index);
        }
        for (index, update) in later.log.map_or_else(Vec::new, |log: Box<Log<M, T>>| log.0) {
            self.emit(update, index);
        }
    }
}

//! The sink of the strategies `auto`, `privatized` and `ordered`. It is one type, because the body is
//! a closure and so cannot be generic, and `auto` chooses at run time.

use super::cells::Cells;
use crate::algebra::monoid::{Monoid, Partial, Wraps, overflow};
use crate::algebra::number::Scalar;
use crate::sinks::{Holding, Sinks};
use std::ops::Range;

/// Without `LOGS` there is no call in an update, so an inner loop of them can use vectors.
pub struct Sink<'t, M, T, const LOGS: bool> {
    /// The length of the target, if it can be reached.
    len: Option<usize>,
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
pub fn sink<const LOGS: bool, M: Monoid<T>, T>(_: M, target: Option<&mut [T]>) -> Sink<'_, M, T, LOGS> {
    let len: Option<usize> = target.as_deref().map(<[T]>::len);
    Sink { len, cells: Cells::borrowed(target.unwrap_or_default()), wraps: Vec::new(), log: None }
}

impl<M: Monoid<T>, T: Scalar, const LOGS: bool> Sink<'_, M, T, LOGS> {
    /// An element, before the update.
    #[inline(always)]
    pub fn blank(&self) -> Partial<M, T> {
        Partial::identity()
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, update: Partial<M, T>, index: usize) {
        let cells: &mut [T] = self.cells.get();
        if LOGS && index >= cells.len() {
            return log(self.log.as_deref_mut(), self.len.unwrap_or(0), update, index);
        }
        let cell: &mut T = &mut cells[index];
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

impl<M: Monoid<T>, T: Scalar, const LOGS: bool> Sinks for Sink<'_, M, T, LOGS> {
    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const SCATTERS: bool = true;
    const LOGS: bool = LOGS;

    #[inline(always)]
    fn cells(&self) -> Option<usize> {
        self.len
    }

    fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        let (len, cells): (Option<usize>, usize) = (self.len, self.len.unwrap_or(0));
        match holding {
            Holding::Log => {
                Self { len, cells: Cells::borrowed(&mut []), wraps: Vec::new(), log: Some(Box::new(Log(Vec::new()))) }
            }
            Holding::Copy => Self {
                len,
                cells: Cells::filled(cells, M::identity()),
                wraps: vec![Wraps::default(); cells],
                log: None,
            },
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

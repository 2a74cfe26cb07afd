//! The sink of a target under `sum(x)`, whose elements have no known zero.

use crate::fold::terms::{Terms, Vouched};
use crate::sinks::{Holding, Sinks};
use std::ops::{AddAssign, Range};

type Sums<T> = Terms<T, Vouched>;

pub enum TermSink<'t, T> {
    Target(Option<&'t mut [T]>),
    Copy(Vec<Sums<T>>),
    /// The length of the target, and the updates.
    Log(usize, Vec<(usize, Sums<T>)>),
}

#[inline(always)]
pub fn term_sink<T: AddAssign>(target: Option<&mut [T]>) -> TermSink<'_, T> {
    TermSink::Target(target)
}

impl<T: AddAssign> TermSink<'_, T> {
    /// An element, before the update.
    #[inline(always)]
    pub fn blank(&self) -> Sums<T> {
        Terms::NONE
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, update: Sums<T>, index: usize) {
        match self {
            Self::Target(target) => update.apply(&mut target.as_deref_mut().unwrap_or_default()[index]),
            Self::Copy(cells) => cells[index].append(update),
            Self::Log(len, log) => {
                assert!(index < *len, "index out of bounds: the len is {len} but the index is {index}");
                log.push((index, update));
            }
        }
    }
}

impl<T: AddAssign> Sinks for TermSink<'_, T> {
    const EXACT: bool = false;
    const SCATTERS: bool = true;

    fn cells(&self) -> Option<usize> {
        match self {
            Self::Target(target) => target.as_deref().map(<[T]>::len),
            Self::Copy(cells) => Some(cells.len()),
            Self::Log(len, _) => Some(*len),
        }
    }

    fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        let len: usize = self.cells().unwrap_or(0);
        match holding {
            Holding::Log => Self::Log(len, Vec::new()),
            Holding::Copy => Self::Copy((0..len).map(|_| Terms::NONE).collect()),
        }
    }

    fn join(&mut self, later: Self) {
        match later {
            Self::Copy(cells) => cells.into_iter().enumerate().for_each(|(index, update)| self.emit(update, index)),
            Self::Log(_, log) => log.into_iter().for_each(|(index, update)| self.emit(update, index)),
            Self::Target(_) => unreachable!("only a fork is joined"),
        }
    }
}

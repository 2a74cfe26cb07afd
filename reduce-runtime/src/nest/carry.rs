//! Keeps a local variable for each iteration of the outermost loop: from one window of a wavefront to the next, or for the
//! statements that run afterwards, in order.

use super::domain::{Axis, Span};
use super::line::strayed;
use super::tiles::tile;
use super::typed::{Copier, Typed};
use crate::pool::lock_awake;
use std::sync::Mutex;

/// A value for each of some rows.
pub struct Carry<T> {
    /// Empty until the first is put.
    values: Vec<T>,
    rows: Axis,
    copier: Copier<T>,
}

impl<T> Carry<T> {
    #[inline(always)]
    pub fn new(copier: Copier<T>, rows: Span, descends: bool) -> Self {
        Self { values: Vec::new(), rows: Axis { counters: rows, is_reversed: descends }, copier }
    }

    /// The values of `LANES` rows, from `row` on.
    #[inline(always)]
    pub fn get<const LANES: usize>(&self, row: isize) -> [[T; LANES]; 1] {
        let Some(values) = self.values.get(self.rows.number(row) as usize..).and_then(<[T]>::first_chunk::<LANES>)
        else {
            strayed()
        };
        tile(
            #[inline(always)]
            |_, lane| self.copier.copy(&values[lane]),
        )
    }

    /// Replaces values that have been put.
    #[inline(always)]
    pub fn set<const LANES: usize>(&mut self, row: isize, [new]: [[T; LANES]; 1]) {
        let index = self.rows.number(row) as usize;
        let Some(values) = self.values.get_mut(index..).and_then(<[T]>::first_chunk_mut) else { strayed() };
        *values = new;
    }

    #[inline(always)]
    pub fn put<const LANES: usize>(&mut self, row: isize, new: [[T; LANES]; 1]) {
        if self.values.is_empty() {
            self.values = filled(self.copier, self.copier.copy(&new[0][0]), self.rows.counters.len());
        }
        self.set(row, new);
    }
}

#[cold]
fn filled<T>(copier: Copier<T>, value: T, len: usize) -> Vec<T> {
    (0..len).map(|_| copier.copy(&value)).collect()
}

/// The values that the bands have left.
pub struct Tape<T>(Mutex<Vec<Carry<T>>>);

// SAFETY: only a `Send` type gets a tape, which has its values behind a mutex.
unsafe impl<T> Sync for Tape<T> {}

impl<T: Send> Typed<T> {
    pub fn reduce_tape(self) -> Option<Tape<T>> {
        Some(Tape(Mutex::default()))
    }
}

/// The answer for a type that is not `Send`.
pub trait Untaped<T>: Sized {
    fn reduce_tape(self) -> Option<Tape<T>> {
        None
    }
}

impl<T> Untaped<T> for Typed<T> {}

impl<T> Tape<T> {
    pub fn keep(&self, band: Carry<T>) {
        lock_awake(&self.0).push(band);
    }

    /// Takes the values of all the bands, which have had consecutive rows that ascend.
    pub fn take(&self) -> Carry<T> {
        let mut bands = std::mem::take(&mut *lock_awake(&self.0));
        bands.sort_unstable_by_key(|band| band.rows.counters.low);
        let join = |mut all: Carry<T>, band: Carry<T>| {
            all.rows.counters.high = band.rows.counters.high;
            all.values.extend(band.values);
            all
        };
        bands.into_iter().reduce(join).unwrap_or_else(|| strayed())
    }
}

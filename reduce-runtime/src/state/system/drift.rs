//! Whether the rounding errors of crossing strips stay small.
//!
//! The plain loop may hold an unstable recurrence at a fixed point, or on an orbit, by arithmetic that
//! happens to be exact. Any error of ours would grow without limit there. Strips that have been
//! crossed have also been stored, so this must be foreseen.

use super::Crossing;
use super::rings::Rings;
use super::row::Entry;
use crate::algebra::Redo;
use crate::algebra::ring::{Ring, larger};
use crate::order::{AMPLIFICATION, COUPLED_CANCELLATION, EARLY_STRIPS, STILL, STRIP_ERROR, TRANSIENT};

#[derive(Clone, Copy)]
pub struct Drift<R, const N: usize> {
    /// The largest earlier values, amplified as their rounding errors have been since.
    noise: [R; N],
    /// The largest earlier magnitude of each variable.
    high: [f64; N],
    strips: usize,
    /// The strips that have drawn a variable towards their data, as far as they are counted.
    pulls: usize,
    /// For steady gains, once they are known.
    is_stable: Option<bool>,
}

#[inline]
fn norm<R: Ring, const N: usize>(values: &[R; N]) -> f64 {
    values.iter().fold(0.0, |norm, value| larger(norm, value.size()))
}

/// Whether `gains` amplify little in `strips` repetitions. The trace of a power is the sum of the
/// powers of the eigenvalues, so it does not depend on the units of the variables.
#[cold]
fn is_stable<R: Ring, const N: usize>(gains: [[R; N]; N], strips: usize) -> bool {
    let square = |power: &[[R; N]; N]| {
        let entry = |i: usize, j: usize| (0..N).fold(R::ZERO, |sum, k| sum.plus(power[i][k].times(power[k][j])));
        Some(std::array::from_fn(|i: usize| std::array::from_fn(|j: usize| entry(i, j))))
    };
    let trace = |power: [[R; N]; N]| (0..N).fold(R::ZERO, |sum, i| sum.plus(power[i][i]));
    let mut powers = std::iter::successors(Some(gains), square).take(strips.max(1).ilog2() as usize + 2);
    powers.all(|power| trace(power).size() <= AMPLIFICATION)
}

impl<R: Ring, const N: usize> Drift<R, N> {
    #[inline(always)]
    pub(super) fn new(start: [R; N], strips: usize) -> Self {
        Self { noise: start, high: start.map(R::size), strips, pulls: 0, is_stable: None }
    }

    /// Judges a strip that took the variables from `before` to `after`.
    #[inline]
    pub(super) fn follow(
        &mut self,
        strip: &Crossing<'_, Rings<R>, N, impl Fn(usize, usize) -> Entry<R>>,
        before: &[R; N],
        after: &[R; N],
    ) -> Result<(), Redo> {
        let gain = |i: usize, j: usize| (strip.gain)(i, j).gain(Rings::<R>(std::marker::PhantomData));
        // The plain loop may hold an average exactly at constant data, where crossing strips would let it drift.
        if self.pulls < EARLY_STRIPS {
            let mut pulled = (0..N).filter(|&i| gain(i, i).distance(R::ONE) != 0.0).peekable();
            self.pulls += usize::from(pulled.peek().is_some());
            if pulled.any(|i| after[i].distance(before[i]) < STRIP_ERROR * R::EPSILON * after[i].size()) {
                return Err(Redo);
            }
        }
        let mut cancels = false;
        for (i, high) in self.high.iter_mut().enumerate() {
            *high = larger(*high, after[i].size());
            cancels |= N > 1 && (0..N).any(|j| gain(i, j).size() * before[j].size() > COUPLED_CANCELLATION * *high);
        }
        if strip.steady.is_some() {
            let gains = || std::array::from_fn(|i: usize| std::array::from_fn(|j: usize| gain(i, j)));
            if *self.is_stable.get_or_insert_with(|| is_stable::<R, N>(gains(), self.strips)) {
                return if cancels { Err(Redo) } else { Ok(()) };
            }
            // One variable is sound for as long as it grows at least half as fast as its errors.
            cancels |= N > 1 || 2.0 * after[0].size() < before[0].size() * (1.0 + gain(0, 0).size());
        }
        let mut noise = self.noise;
        for (i, amplified) in noise.iter_mut().enumerate() {
            *amplified = strip.sum(i, &self.noise, R::ZERO, |gain, value| value.times(gain), R::plus);
        }
        let is_still = |i: usize| after[i].distance(before[i]) < STILL * after[i].size();
        let is_poised = norm(&noise) > norm(&self.noise) && (0..N).all(is_still);
        let limit = if N == 1 { AMPLIFICATION } else { TRANSIENT } * self.high.into_iter().fold(0.0, larger);
        self.noise = if norm(&noise) > norm(after) { noise } else { *after };
        if cancels || is_poised || norm(&noise) > limit { Err(Redo) } else { Ok(()) }
    }
}

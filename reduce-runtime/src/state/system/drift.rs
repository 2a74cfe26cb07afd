//! Whether the rounding errors of crossing strips stay small.
//!
//! The plain loop may hold an unstable recurrence at a fixed point, or on an orbit, by arithmetic that
//! happens to be exact. Any error of ours would grow without limit there. Strips that have been
//! crossed have also been stored, so this must be foreseen.

use super::Crossing;
use super::rings::Rings;
use super::row::Entry;
use crate::algebra::{Ring, larger};
use crate::lean::counted;
use crate::order::{AMPLIFICATION, COUPLED_CANCELLATION, EARLY_STRIPS, STILL, STRIP_ERROR, TRANSIENT};

#[derive(Clone, Copy)]
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "[R; N]: crate::wire::Wire, [f64; N]: crate::wire::Wire")
)]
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

/// The largest magnitude among `values`.
#[inline]
pub fn norm<R: Ring, const N: usize>(values: &[R; N]) -> f64 {
    let mut norm = 0.0;
    counted!(for i in 0..N {
        norm = larger(norm, values[i].size());
    });
    norm
}

/// Whether `gains` amplify little in `strips` repetitions. The trace of a power is the sum of the
/// powers of the eigenvalues, so it does not depend on the units of the variables.
#[cold]
fn is_stable<R: Ring, const N: usize>(mut power: [[R; N]; N], strips: usize) -> bool {
    counted!(for _squarings in 0..(strips.max(1).ilog2() as usize + 2) {
        let (mut trace, mut square) = (R::ZERO, [[R::ZERO; N]; N]);
        counted!(for i in 0..N {
            trace = trace.plus(power[i][i]);
            counted!(for n in 0..(N * N) {
                let (j, k) = (n / N, n % N);
                square[i][j] = square[i][j].plus(power[i][k].times(power[k][j]));
            });
        });
        let is_modest = trace.size() <= AMPLIFICATION;
        if !is_modest {
            return false;
        }
        power = square;
    });
    true
}

impl<R: Ring, const N: usize> Drift<R, N> {
    #[inline(always)]
    pub(super) fn new(start: [R; N], strips: usize) -> Self {
        let mut high = [0.0; N];
        counted!(for i in 0..N {
            high[i] = start[i].size();
        });
        Self { noise: start, high, strips, pulls: 0, is_stable: None }
    }

    /// Whether a strip that took the variables from `before` to `after` can be trusted.
    #[inline]
    pub(super) fn follows(
        &mut self,
        strip: &Crossing<'_, Rings<R>, N, impl Fn(usize, usize) -> Entry<R>>,
        before: &[R; N],
        after: &[R; N],
    ) -> bool {
        let (mut gains, mut cancels, mut is_pulled, mut highest) = ([[R::ZERO; N]; N], false, false, 0.0);
        counted!(for i in 0..N {
            let size = after[i].size();
            self.high[i] = larger(self.high[i], size);
            highest = larger(highest, self.high[i]);
            counted!(for j in 0..N {
                gains[i][j] = (strip.gain)(i, j).gain::<Rings<R>>();
                cancels |= N > 1 && gains[i][j].size() * before[j].size() > COUPLED_CANCELLATION * self.high[i];
            });
            // The plain loop may hold an average exactly at constant data, where crossing strips would let it drift.
            if self.pulls < EARLY_STRIPS && gains[i][i].distance(R::ONE) != 0.0 {
                is_pulled = true;
                if after[i].distance(before[i]) < STRIP_ERROR * R::EPSILON * size {
                    return false;
                }
            }
        });
        self.pulls += is_pulled as usize;
        if strip.steady.is_some() {
            let is_stable = if let Some(known) = self.is_stable { known } else { is_stable(gains, self.strips) };
            self.is_stable = Some(is_stable);
            if is_stable {
                return !cancels;
            }
            // One variable is sound for as long as it grows at least half as fast as its errors.
            cancels |= N > 1 || 2.0 * after[0].size() < before[0].size() * (1.0 + gains[0][0].size());
        }
        let (mut noise, mut is_still) = (self.noise, true);
        counted!(for i in 0..N {
            noise[i] = strip.sum(i, &self.noise, R::ZERO, |gain, value| value.times(gain), R::plus);
            is_still &= after[i].distance(before[i]) < STILL * after[i].size();
        });
        let (size, limit) = (norm(&noise), if N == 1 { AMPLIFICATION } else { TRANSIENT } * highest);
        let is_poised = size > norm(&self.noise) && is_still;
        self.noise = if size > norm(after) { noise } else { *after };
        !(cancels || is_poised || size > limit)
    }
}

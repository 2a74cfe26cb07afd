//! Sums modulo `m` that put off their remainder.
//!
//! Where every iteration has the gains `G`, a strip's offsets are `Σ Gᵏ·u`: each iteration's own offsets `u`, times the power of `G`
//! for the iterations after it. Those powers are listed once, so a strip is a few dot products, which take vectors and no division.

use super::Map;
use super::residues::{Modulus, Residues, Whole};
use crate::lean::unrolled;
use crate::state::fold::scan::{Cursor, Scan};
use crate::state::trial::Trial;
use crate::tuning::{KEPT_WEIGHTS, LONGEST_STRIP};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

const POWERS: usize = LONGEST_STRIP + 1;

/// For each gain that is kept, its value in each power of `G`, the highest first.
pub struct Weights {
    /// All that they depend on: the modulus, which gains are kept, and the gains.
    key: Vec<u64>,
    wide: Vec<[u32; POWERS]>,
    /// The same, if all are so small that sums of their products with bytes fit an `i32`.
    narrow: Option<Vec<[i16; POWERS]>>,
}

thread_local! {
    /// The weights that this thread has listed last. Listing them takes as long as thousands of plain iterations.
    static LATEST: RefCell<VecDeque<Arc<Weights>>> = const { RefCell::new(VecDeque::new()) };
}

/// The type of a weight.
trait Weight: Copy {
    type Sum: Copy + Default + std::ops::AddAssign;

    /// No sum of a strip overflows if the offsets are below this.
    const LIMIT: u64;

    fn times(self, offset: u64) -> Self::Sum;
    fn once(offset: u64) -> Self::Sum;
    fn total(sum: Self::Sum) -> u64;
}

impl Weight for i16 {
    type Sum = std::num::Wrapping<i32>;

    const LIMIT: u64 = 1 << 8;

    #[inline(always)]
    fn times(self, offset: u64) -> Self::Sum {
        std::num::Wrapping(i32::from(self) * i32::from(offset as i16))
    }
    #[inline(always)]
    fn once(offset: u64) -> Self::Sum {
        std::num::Wrapping(offset as i32)
    }
    #[inline(always)]
    fn total(sum: Self::Sum) -> u64 {
        sum.0 as u64
    }
}

impl Weight for u32 {
    type Sum = std::num::Wrapping<u64>;

    const LIMIT: u64 = 1 << 19;

    #[inline(always)]
    fn times(self, offset: u64) -> Self::Sum {
        std::num::Wrapping(u64::from(self) * u64::from(offset as u32))
    }
    #[inline(always)]
    fn once(offset: u64) -> Self::Sum {
        std::num::Wrapping(offset)
    }
    #[inline(always)]
    fn total(sum: Self::Sum) -> u64 {
        sum.0
    }
}

impl<T: Whole, M: Modulus, const N: usize, const K: usize, const KEPT: u64> Map<Residues<T, M>, N, K, KEPT> {
    /// The powers of this map's gains, unless the modulus is too large.
    #[inline(never)]
    pub(super) fn weights(&self, modulus: u64) -> Option<Arc<Weights>> {
        (K == 0 || modulus <= 1 << 32).then_some(())?;
        let gain = |i, j| Self::entry(&self.gains, i, j).gain::<Residues<T, M>>() % modulus;
        let gains: [[u64; N]; N] = std::array::from_fn(|i| std::array::from_fn(|j| gain(i, j)));
        let key = || [modulus, KEPT].into_iter().chain(gains.into_iter().flatten());
        let kept = |latest: &RefCell<VecDeque<Arc<Weights>>>| {
            let mut latest = latest.borrow_mut();
            latest.iter().find(|it| it.key.iter().copied().eq(key())).cloned().unwrap_or_else(|| {
                latest.truncate(KEPT_WEIGHTS - 1);
                latest.push_front(Self::listed(key().collect(), modulus, gains));
                Arc::clone(&latest[0])
            })
        };
        // A thread that is ending has no list.
        LATEST.try_with(kept).ok()
    }

    #[cold]
    fn listed(key: Vec<u64>, modulus: u64, gains: [[u64; N]; N]) -> Arc<Weights> {
        let mut power: [[u64; N]; N] = std::array::from_fn(|i| std::array::from_fn(|j| u64::from(i == j)));
        let reduced = |value: u64| if value < modulus { value } else { value % modulus };
        let mut wide = vec![[0; POWERS]; K];
        for position in (0..if K == 0 { 0 } else { POWERS }).rev() {
            let before = power;
            for (i, j) in (0..N).flat_map(|i| (0..N).map(move |j| (i, j))).filter(|&(i, j)| Self::is_kept(i, j)) {
                wide[Self::slot(i, j)][position] = before[i][j] as u32;
                power[i][j] = (0..N).fold(0, |sum, k| reduced(sum + gains[i][k] * before[k][j]));
            }
        }
        let is_narrow = wide.iter().flatten().all(|&weight| weight < 1 << 13);
        Arc::new(Weights {
            key,
            narrow: is_narrow.then(|| wide.iter().map(|row| row.map(|it| it as i16)).collect()),
            wide,
        })
    }

    /// Gives each strip its map, unless an offset is too large for `W`.
    #[inline(always)]
    fn weigh_by<W: Weight, F: Scan<Step = Self>>(
        blank: Cursor<F>,
        rows: &[[W; POWERS]],
        wide: &[[u32; POWERS]],
        trial: &mut impl Trial<F>,
    ) -> bool {
        let bare = Cursor { step: Self { has_gains: false, ..blank.step }, ..blank };
        // Without weights, nothing is multiplied.
        let limit = if K == 0 && W::LIMIT > 1 << 8 { 1 << 50 } else { W::LIMIT };
        for strip in 0..trial.strips() {
            let len = trial.len(strip);
            let weights: [&[W]; K] = std::array::from_fn(|slot| &rows[slot][POWERS - len..][..len]);
            let (mut sums, mut log, mut excess) = ([[W::Sum::default(); N]; N], false, 0);
            trial.each::<true>(
                strip,
                bare,
                #[inline(always)]
                |offset, Cursor { step, .. }| {
                    log |= step.log;
                    unrolled!(for j in 0..N {
                        excess |= step.offsets[j] / limit;
                        unrolled!(for i in 0..N {
                            if Self::is_kept(i, j) {
                                sums[i][j] += weights[Self::slot(i, j)][offset].times(step.offsets[j]);
                            } else if i == j {
                                sums[i][j] += W::once(step.offsets[j]);
                            }
                        });
                    });
                },
            );
            if excess != 0 {
                return false;
            }
            let gains = std::array::from_fn(|slot| u64::from(wide[slot][POWERS - 1 - len]));
            trial.save(
                strip,
                Cursor {
                    step: Self {
                        gains,
                        offsets: sums.map(|row| row.into_iter().map(W::total).sum()),
                        log,
                        ..blank.step
                    },
                    ..blank
                },
            );
        }
        true
    }

    /// Gives each strip its map, unless the offsets are too large.
    #[inline(always)]
    pub(super) fn weigh<F: Scan<Step = Self>>(blank: Cursor<F>, weights: &Weights, trial: &mut impl Trial<F>) -> bool {
        let Weights { wide, narrow, .. } = weights;
        narrow.as_ref().is_some_and(
            #[inline(always)]
            |narrow| Self::weigh_by(blank, narrow, wide, trial),
        ) || Self::weigh_by(blank, wide, wide, trial)
    }
}

const _: () = assert!(LONGEST_STRIP <= 1 << 10, "the limits leave ten bits for the terms of a strip");

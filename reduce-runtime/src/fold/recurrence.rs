//! `p = k·p + x`. How a block is summarized depends on whether `k` is the same in every iteration.

use super::affine::{Affine, Running, Stretch};
use super::scan::Scan;
use super::{Fold, LANES, halve};
use crate::algebra::Redo;
use crate::algebra::number::Number;
use crate::algebra::ring::{Overflow, Ring, larger};
use std::marker::PhantomData;
use std::ops::Range;

/// A way to compose the steps of a block.
pub trait Composer<R: Ring> {
    fn new() -> Self;
    fn absorb(&mut self, lane: usize, step: Affine<R>);
    fn end_round(&mut self);
    fn seal(&mut self, len: usize) -> Stretch<R>;
}

/// Whether a product of [`LANES`] such coefficients stays in the range of an `f64`.
#[inline(always)]
fn is_tame<R: Ring>(k: R) -> bool {
    const LIMIT: f64 = (1u64 << 30) as f64;
    ((k.size() >= 1.0 / LIMIT) | (k.size() == 0.0)) & (k.size() <= LIMIT)
}

/// Composes neighbours, which halves the number of maps.
#[inline(always)]
fn pairs<R: Ring, const N: usize>(k: &[R], x: &[R]) -> ([R; N], [R; N]) {
    let (mut gains, mut offsets): ([R; N], [R; N]) = ([R::ZERO; N], [R::ZERO; N]);
    for j in 0..N {
        gains[j] = k[2 * j].times(k[2 * j + 1]);
        offsets[j] = x[2 * j].times(k[2 * j + 1]).plus(x[2 * j + 1]);
    }
    (gains, offsets)
}

/// Composes a round of maps in a balanced tree.
#[inline(always)]
fn compose<R: Ring>(k: &[R; LANES], x: &[R; LANES]) -> (R, R) {
    let (k, x) = pairs::<R, 16>(k, x);
    let (k, x) = pairs::<R, 8>(&k, &x);
    let (k, x) = pairs::<R, 4>(&k, &x);
    let (k, x) = pairs::<R, 2>(&k, &x);
    let ([k], [x]) = pairs::<R, 1>(&k, &x);
    (k, x)
}

/// For an invariant `k`: each lane takes every 32nd item, and steps by `k^32`.
pub struct Steady<R> {
    sums: [R; LANES],
    k: R,
    underflowed: bool,
}

impl<R: Ring> Composer<R> for Steady<R> {
    #[inline(always)]
    fn new() -> Self {
        Self { sums: [R::ZERO; LANES], k: R::ONE, underflowed: false }
    }

    #[inline(always)]
    fn absorb(&mut self, lane: usize, step: Affine<R>) {
        // The compiler hoists this out of the loop, along with `k` itself.
        let square = |k: R| k.times(k);
        let stride: R = square(square(square(square(square(step.k)))));
        self.sums[lane] = self.sums[lane].times(stride).plus(step.x);
        (self.k, self.underflowed) = (step.k, step.underflowed);
    }

    #[inline(always)]
    fn end_round(&mut self) {}

    #[inline]
    fn seal(&mut self, len: usize) -> Stretch<R> {
        // The lanes of an unfinished round hold the newest items.
        let sums: [R; LANES] = std::array::from_fn(|j: usize| self.sums[(j + len) % LANES]);
        let (stride, offset): (R, R) = compose(&[self.k; LANES], &sums);
        let k: R::Gain = self.k.gain();
        let gain: R::Gain = (0..len.ilog2()).rev().fold(k, |power: R::Gain, bit: u32| {
            let square: R::Gain = R::chain(power, power);
            if len >> bit & 1 == 1 { R::chain(square, k) } else { square }
        });
        Stretch {
            peak: halve(&self.sums.map(R::size), larger) * larger(1.0, stride.size()),
            lost: self.underflowed || !is_tame(self.k),
            ..Stretch::new(gain, offset)
        }
    }
}

/// For a `k` that varies: the maps of a round are composed in a tree, and the rounds in order.
pub struct Varying<R: Ring> {
    k: [R; LANES],
    x: [R; LANES],
    /// The largest `x` that each lane has seen.
    largest: [f64; LANES],
    underflowed: bool,
    rounds: Stretch<R>,
}

impl<R: Ring> Varying<R> {
    /// Composes the first `len` maps of the round one by one, which no coefficient can upset.
    #[inline(never)]
    fn compose_in_order(&mut self, len: usize) {
        for lane in 0..len {
            self.rounds = self.rounds.then(Stretch::new(self.k[lane].gain(), self.x[lane]));
        }
    }
}

impl<R: Ring> Composer<R> for Varying<R> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            k: [R::ONE; LANES],
            x: [R::ZERO; LANES],
            largest: [0.0; LANES],
            underflowed: false,
            rounds: Stretch::new(R::ONE.gain(), R::ZERO),
        }
    }

    #[inline(always)]
    fn absorb(&mut self, lane: usize, step: Affine<R>) {
        (self.k[lane], self.x[lane]) = (step.k, step.x);
        if !R::EXACT {
            self.largest[lane] = larger(self.largest[lane], step.x.size());
            self.underflowed |= step.underflowed;
        }
    }

    #[inline(always)]
    fn end_round(&mut self) {
        if self.k.iter().fold(true, |all: bool, &k: &R| all & is_tame(k)) {
            let (k, x): (R, R) = compose(&self.k, &self.x);
            self.rounds = self.rounds.then(Stretch::new(k.gain(), x));
        } else {
            self.compose_in_order(LANES);
        }
    }

    #[inline]
    fn seal(&mut self, len: usize) -> Stretch<R> {
        if !len.is_multiple_of(LANES) {
            self.k[len % LANES..].fill(R::ONE);
            self.x[len % LANES..].fill(R::ZERO);
            self.end_round();
        }
        // Terms may have cancelled inside a round, where they were not watched.
        let hidden: f64 = halve(&self.largest, larger) * self.rounds.growth;
        Stretch { peak: larger(self.rounds.peak, hidden), lost: self.underflowed, ..self.rounds }
    }
}

pub struct Recurrence<R: Ring, C> {
    start: R::Of,
    composer: PhantomData<fn() -> C>,
}

/// The fold of `place` where `k` is the same in every iteration.
#[inline(always)]
pub fn steady_recurrence<O: Overflow<T>, T: Number>(_: O, place: &T) -> Recurrence<O::Ring, Steady<O::Ring>> {
    Recurrence { start: *place, composer: PhantomData }
}

/// The fold of `place` where `k` may vary.
#[inline(always)]
pub fn varying_recurrence<O: Overflow<T>, T: Number>(_: O, place: &T) -> Recurrence<O::Ring, Varying<O::Ring>> {
    Recurrence { start: *place, composer: PhantomData }
}

impl<R: Ring, C: Composer<R>> Fold for Recurrence<R, C> {
    type State = Running<R>;
    type Step = Affine<R>;
    type Lanes = C;
    type Part = Stretch<R>;
    const EXACT: bool = R::EXACT;
    const FALLIBLE: bool = R::FALLIBLE;
    const LANED: bool = true;

    #[inline(always)]
    fn start(&self) -> Running<R> {
        Running::new(self.start)
    }
    #[inline(always)]
    fn blank(&self) -> Affine<R> {
        Affine::IDENTITY
    }
    #[inline(always)]
    fn lanes(&self) -> C {
        C::new()
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut C, _: u32, lane: usize, step: Affine<R>) {
        lanes.absorb(lane, step);
    }
    #[inline(always)]
    fn end_round(&self, lanes: &mut C) {
        lanes.end_round();
    }
    #[inline(always)]
    fn seal(&self, lanes: &mut C, block: Range<usize>) -> Stretch<R> {
        lanes.seal(block.len())
    }
    #[inline(always)]
    fn merge(&self, left: Stretch<R>, right: Stretch<R>) -> Stretch<R> {
        left.then(right)
    }
    #[inline(always)]
    fn is_lost(&self, part: &Stretch<R>) -> bool {
        part.is_lost()
    }
    #[inline(always)]
    fn apply(&self, state: Running<R>, part: Stretch<R>) -> Result<Running<R>, Redo> {
        part.apply(state.value)
    }
    #[inline(always)]
    fn step(&self, state: Running<R>, _: usize, step: Affine<R>) -> Result<Running<R>, Redo> {
        state.step(step)
    }
}

impl<R: Ring, C: Composer<R>> Scan for Recurrence<R, C> {
    type Value = R::Of;

    #[inline(always)]
    fn value(state: &Running<R>) -> R::Of {
        state.value
    }
}

//! `p = k·p + x`. How a block is summarized depends on whether `k` is the same in every iteration.

use super::affine::{Affine, Running, Stretch};
use crate::algebra::{Redo, Ring, larger};
use crate::lean::counted;
use crate::order::{LANES, LEVEL};
use crate::state::system::rings::Rings;

use super::Fold;
use std::marker::PhantomData;
use std::ops::Range;

/// A way to compose the steps of a block.
pub trait Composer<R: Ring> {
    /// Whether each lane sums terms of its own.
    const IS_LANED: bool;

    fn new() -> Self;
    fn absorb(&mut self, round: u32, lane: usize, step: &Affine<R>);
    #[inline(always)]
    fn end_round(&mut self, _round: u32) {}
    fn seal(&mut self, len: usize) -> Stretch<R>;
}

/// Whether `k` is zero, or within a factor of `2^bits` of one.
#[inline(always)]
fn is_within<R: Ring>(k: R, bits: u32) -> bool {
    let limit = (1u64 << bits) as f64;
    ((k.size() >= 1.0 / limit) | (k.size() == 0.0)) & (k.size() <= limit)
}

/// For an invariant `k`: each lane takes every 32nd item, and steps by `k^32`.
pub struct Steady<R> {
    sums: [R; LANES],
    k: R,
    underflowed: bool,
}

impl<R: Ring> Steady<R> {
    /// Whether the `len` steps seem to have added one value, other than zero. Lanes that took as many are then equal.
    fn is_level(&self, len: usize) -> bool {
        let mut are_equal = self.sums[0].size() != 0.0 && self.k.distance(R::ONE) != 0.0;
        let mut lane = 1;
        while are_equal && lane < LANES {
            are_equal = lane == len % LANES || self.sums[lane - 1].distance(self.sums[lane]) == 0.0;
            lane += 1;
        }
        are_equal
    }
}

impl<R: Ring> Composer<R> for Steady<R> {
    const IS_LANED: bool = true;

    #[inline(always)]
    fn new() -> Self {
        Self { sums: [R::ZERO; LANES], k: R::ONE, underflowed: false }
    }

    #[inline(always)]
    fn absorb(&mut self, _: u32, lane: usize, step: &Affine<R>) {
        // The compiler hoists this out of the loop, along with `k` itself.
        let k2 = step.k.times(step.k);
        let k4 = k2.times(k2);
        let k8 = k4.times(k4);
        let k16 = k8.times(k8);
        let sum = &mut self.sums[lane];
        *sum = sum.times(k16.times(k16)).plus(step.x);
        // A store for each lane would come between those of the sums, and cost them their vectors.
        if lane == 0 {
            (self.k, self.underflowed) = (step.k, step.has_underflowed());
        }
    }

    #[inline]
    fn seal(&mut self, len: usize) -> Stretch<R> {
        let (mut sums, mut peak, mut stride, mut width) = (self.sums, 0.0, self.k, LANES);
        // The lanes of an unfinished round hold the newest items.
        counted!(for j in 0..LANES {
            (sums[j], peak) = (self.sums[(j + len) % LANES], larger(peak, self.sums[j].size()));
        });
        // Composing neighbours halves the number of maps.
        while width > 1 {
            width /= 2;
            counted!(for j in 0..width {
                sums[j] = sums[2 * j].times(stride).plus(sums[2 * j + 1]);
            });
            stride = stride.times(stride);
        }
        let (k, bits, offset) = (self.k.gain(), len.ilog2() as usize, sums[0]);
        let mut gain = k;
        counted!(for done in 0..bits {
            gain = R::chain(gain, gain);
            if len >> (bits - 1 - done) & 1 == 1 {
                gain = R::chain(gain, k);
            }
        });
        Stretch {
            peak: peak * larger(1.0, stride.size()),
            lost: self.underflowed || !is_within(self.k, 31),
            is_level: R::ROUNDS && self.is_level(len),
            ..Stretch::new(gain, offset)
        }
    }
}

/// The rounds that are composed together, so that the compiler has a loop to turn into vectors.
const ROUNDS: usize = 4;
const BUFFERED: usize = ROUNDS * LANES;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Maps<R, const N: usize> {
    k: [R; N],
    x: [R; N],
}

impl<R: Ring, const N: usize> Maps<R, N> {
    const IDENTITY: Self = Self { k: [R::ONE; N], x: [R::ZERO; N] };

    /// Composes the maps one by one after `composed`, which no coefficient can upset. A kernel calls this on a copy, as it
    /// loses its vectors if a call is given the address of its lanes.
    #[inline(never)]
    fn after(&self, mut composed: Stretch<R>) -> Stretch<R> {
        counted!(for j in 0..N {
            composed = composed.then(Stretch::new(self.k[j].gain(), self.x[j]));
        });
        composed
    }

    /// Becomes the compositions of each four of `maps`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compose<const M: usize>(&mut self, maps: &Maps<R, M>) {
        let (k, x) = (&maps.k, &maps.x);
        counted!(for j in 0..N {
            let [a, b, c, d] = [4 * j, 4 * j + 1, 4 * j + 2, 4 * j + 3];
            self.k[j] = k[a].times(k[b]).times(k[c].times(k[d]));
            self.x[j] = x[a].times(k[b]).plus(x[b]).times(k[c]).plus(x[c]).times(k[d]).plus(x[d]);
        });
    }
}

/// For a `k` that varies: maps are composed in fours, three times over, and the results in order.
pub struct Varying<R: Ring> {
    steps: Maps<R, BUFFERED>,
    fours: Maps<R, { BUFFERED / 4 }>,
    sixteens: Maps<R, { BUFFERED / 16 }>,
    underflowed: bool,
    /// The largest offset of four steps so far.
    largest: f64,
    composed: Stretch<R>,
}

impl<R: Ring> Varying<R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flush(&mut self) {
        // Exponents from -8 to 7 are those that leave these bits clear.
        let mut excess = 0;
        counted!(for j in 0..BUFFERED {
            excess |= self.steps.k[j].bits().wrapping_sub((1023 - 8) << 52);
        });
        if R::ROUNDS && excess & 0x7F0 << 52 != 0 && !self.is_in_range() {
            let steps = self.steps;
            return self.composed = steps.after(self.composed);
        }
        self.fours.compose(&self.steps);
        self.sixteens.compose(&self.fours);
        let mut halves = Maps::<R, 2>::IDENTITY;
        halves.compose(&self.sixteens);
        let mut largest = 0;
        counted!(for j in 0..(BUFFERED / 4) {
            let size = (self.fours.x[j].bits() >> 31) as u32;
            largest = if size > largest { size } else { largest };
        });
        self.largest = larger(self.largest, f64::from_bits(u64::from(largest) << 31));
        self.composed = self
            .composed
            .then(Stretch::new(halves.k[0].gain(), halves.x[0]))
            .then(Stretch::new(halves.k[1].gain(), halves.x[1]));
    }

    /// Whether every product of 64 of the coefficients is zero or a normal `f64`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_in_range(&self) -> bool {
        let mut all = true;
        counted!(for j in 0..BUFFERED {
            all &= is_within(self.steps.k[j], 15);
        });
        all
    }

    /// Whether the first `len` buffered steps have one fixed point, `x / (1 - k)`, other than zero. Those that change
    /// nothing agree with any.
    fn is_level(&self, len: usize) -> bool {
        let mut first = None;
        counted!(for j in 0..len {
            let (pull, x) = (R::ONE.plus(self.steps.k[j].negated()), self.steps.x[j]);
            if pull.size() != 0.0 || x.size() != 0.0 {
                let (first_pull, first_x) = *first.get_or_insert((pull, x));
                let (left, right) = (x.times(first_pull), first_x.times(pull));
                let agrees = left.distance(right) < LEVEL * left.size();
                if !agrees {
                    return false;
                }
            }
        });
        true
    }
}

impl<R: Ring> Composer<R> for Varying<R> {
    const IS_LANED: bool = false;

    #[inline(always)]
    fn new() -> Self {
        let composed = Stretch::new(R::ONE.gain(), R::ZERO);
        Self {
            steps: Maps::IDENTITY,
            fours: Maps::IDENTITY,
            sixteens: Maps::IDENTITY,
            underflowed: false,
            largest: 0.0,
            composed,
        }
    }

    #[inline(always)]
    fn absorb(&mut self, round: u32, lane: usize, step: &Affine<R>) {
        let at = round as usize % ROUNDS * LANES + lane;
        (self.steps.k[at], self.steps.x[at]) = (step.k, step.x);
        self.underflowed |= step.has_underflowed();
    }

    #[inline(always)]
    fn end_round(&mut self, round: u32) {
        if round as usize % ROUNDS == ROUNDS - 1 {
            self.flush();
        }
    }

    #[inline(never)]
    fn seal(&mut self, len: usize) -> Stretch<R> {
        let is_level = R::ROUNDS && self.is_level((len - 1) % BUFFERED + 1);
        if let left @ 1.. = len % BUFFERED {
            counted!(for j in 0..(BUFFERED - left) {
                (self.steps.k[left + j], self.steps.x[left + j]) = (R::ONE, R::ZERO);
            });
            self.flush();
        }
        // Terms may have cancelled between one flush and the next, where they were not watched.
        let hidden = self.largest * self.composed.growth;
        Stretch { peak: larger(self.composed.peak, hidden), lost: self.underflowed, is_level, ..self.composed }
    }
}

pub struct Recurrence<R: Ring, C> {
    start: R::Of,
    /// Whether iterations can be run again.
    can_redo: bool,
    composer: PhantomData<fn() -> C>,
}

impl<R: Ring> Rings<R> {
    /// The fold of `place` where `k` is the same in every iteration.
    #[inline]
    pub fn steady<T: Copy>(self, place: &T) -> Recurrence<R, Steady<R>>
    where
        R: Ring<Of = T>,
    {
        Recurrence { start: *place, can_redo: true, composer: PhantomData }
    }

    /// The fold of `place` where `k` may vary.
    #[inline]
    pub fn varying<T: Copy>(self, place: &T) -> Recurrence<R, Varying<R>>
    where
        R: Ring<Of = T>,
    {
        Recurrence { start: *place, can_redo: true, composer: PhantomData }
    }
}

impl<R: Ring, C: Composer<R>> Fold for Recurrence<R, C> {
    type State = Running<R>;
    type Step = Affine<R>;
    type Lanes = C;
    type Part = Stretch<R>;
    super::no_addends!();
    const EXACT: bool = R::EXACT;
    const FALLIBLE: bool = R::FALLIBLE;
    const LANED: bool = true;
    const INTERLEAVES: bool = false;
    const ENDS_ROUNDS: bool = !C::IS_LANED;

    #[inline]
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
    fn absorb(&self, lanes: &mut C, round: u32, lane: usize, step: Affine<R>) {
        lanes.absorb(round, lane, &step);
    }
    #[inline(always)]
    fn renew(&self, lanes: &mut C, offset: usize, step: &mut Affine<R>) {
        lanes.absorb((offset / LANES) as u32, offset % LANES, step);
        *step = Affine::IDENTITY;
    }

    #[inline(always)]
    fn end_round(&self, lanes: &mut C, round: u32) {
        lanes.end_round(round);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut C, block: Range<usize>) -> Stretch<R> {
        lanes.seal(block.len())
    }
    fn merge(&self, left: Stretch<R>, right: Stretch<R>) -> Stretch<R> {
        left.then(right)
    }
    fn is_lost(&self, part: &Stretch<R>) -> bool {
        self.can_redo && part.is_lost()
    }
    fn forbid_redo(&mut self) {
        self.can_redo = !R::FALLIBLE;
    }
    #[inline(always)]
    fn follow(&self, state: &mut Running<R>, step: &Affine<R>) {
        if R::FALLIBLE {
            state.value = step.applied(R::lift(state.value)).rounded().unwrap_or(state.value);
        }
    }
    #[inline]
    fn apply(&self, state: Running<R>, part: Stretch<R>) -> Result<Running<R>, Redo> {
        let regrouped = |start| part.apply(start, C::IS_LANED);
        if self.can_redo { regrouped(state.value) } else { regrouped(self.start).or(Ok(state)) }
    }
    #[inline(always)]
    fn step(&self, mut state: Running<R>, _: usize, step: Affine<R>) -> Result<Running<R>, Redo> {
        if self.can_redo {
            return state.step(step);
        }
        self.follow(&mut state, &step);
        Ok(state)
    }
}

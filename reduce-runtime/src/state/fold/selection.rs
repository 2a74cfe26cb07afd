//! `if e > best { best = e; … }`.
//!
//! Only the key and the winner's position are carried. The expansion gets the payload by running
//! the winning iteration again. Every step and lane starts from the initial key, which can count any
//! number of times; so a NaN never seeds a block, and an initial NaN is never beaten.

use super::Fold;
use super::scan::Observable;
use crate::algebra::{Order, Redo, Scalar, is_nan};
use crate::lean::{counted, pick};
use crate::order::LANES;
use std::marker::PhantomData;
use std::ops::Range;

/// The key as one iteration sees and leaves it.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Offer<T> {
    pub key: T,
    pub(super) won: bool,
    saw_nan: bool,
}

impl<T: Copy + PartialEq> Offer<T> {
    #[inline(always)]
    pub(super) fn new(key: T) -> Self {
        Self { key, won: false, saw_nan: false }
    }

    #[inline(always)]
    pub fn set(&mut self, key: T) {
        self.key = key;
        self.won = true;
        self.saw_nan |= is_nan(key);
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Best<T> {
    pub value: T,
    /// The iteration that set the key, if one did and positions are tracked.
    pub winner: Option<usize>,
    pub(super) saw_nan: bool,
}

pub struct KeyLanes<T> {
    keys: [T; LANES],
    /// One more than the round in which each lane was last won.
    rounds: [u32; LANES],
    saw_nan: [bool; LANES],
}

/// The offset in its block of the iteration that wins, of those that have left a lane with the `best` key. `rounds` is as in [`KeyLanes`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn winner<O: Order, T: Copy + PartialEq>(
    keys: &[T; LANES],
    rounds: &[u32; LANES],
    best: T,
) -> Option<usize> {
    // A rank orders the tied lanes by position, the preferred one highest. Zero is for the others.
    let (flip, mut ranks) = (if O::TIES { 0 } else { u32::MAX }, [0; LANES]);
    counted!(for lane in 0..LANES {
        let is_tied = (rounds[lane] != 0) & (keys[lane] == best);
        ranks[lane] = if is_tied { (rounds[lane] * LANES as u32 + lane as u32) ^ flip } else { 0 };
    });
    let rank = super::halve(&ranks, u32::max);
    if rank == 0 { None } else { Some((rank ^ flip) as usize - LANES) }
}

pub struct Selection<O, T, const PAYLOAD: bool> {
    pub(super) start: T,
    pub(super) order: PhantomData<fn() -> O>,
}

impl<O: Order, T: Scalar, const PAYLOAD: bool> Selection<O, T, PAYLOAD> {
    /// Equal floats can still differ in the sign of zero, so their ties are broken by position too.
    const TRACKED: bool = PAYLOAD || T::SCALAR_FACTS.is_float;
}

impl<O: Order, T: Scalar + PartialOrd, const PAYLOAD: bool> Fold for Selection<O, T, PAYLOAD> {
    type State = Best<T>;
    type Step = Offer<T>;
    type Lanes = KeyLanes<T>;
    type Part = Best<T>;
    super::no_addends!();

    const EXACT: bool = true;
    const FALLIBLE: bool = O::WINS.unordered && T::SCALAR_FACTS.is_float;
    const MAY_TIE: bool = Self::TRACKED && !(PAYLOAD || O::TIES || Self::FALLIBLE);
    const LANED: bool = Self::TRACKED;
    const INTERLEAVES: bool = true;

    #[inline]
    fn start(&self) -> Best<T> {
        Best { value: self.start, winner: None, saw_nan: is_nan(self.start) }
    }
    #[inline(always)]
    fn blank(&self) -> Offer<T> {
        Offer::new(self.start)
    }
    #[inline(always)]
    fn lanes(&self) -> KeyLanes<T> {
        KeyLanes { keys: [self.start; LANES], rounds: [0; LANES], saw_nan: [false; LANES] }
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut KeyLanes<T>, round: u32, lane: usize, step: Offer<T>) {
        let (key, since) = (lanes.keys[lane], lanes.rounds[lane]);
        // A step that did not win holds the initial key, which beats a lane only by a tie.
        let wins = O::beats(step.key, key) & (step.won | !(O::TIES && Self::TRACKED));
        // An `if` would become a masked store, which is ten times slower on some CPUs.
        lanes.keys[lane] = pick(wins, step.key, key);
        if Self::TRACKED {
            lanes.rounds[lane] = pick(wins, round + 1, since);
        }
        if Self::FALLIBLE {
            lanes.saw_nan[lane] |= step.saw_nan;
        }
    }
    /// The body's own comparison is then the only one. A NaN that may win would hide the later keys of its lane.
    #[inline(always)]
    fn prime(&self, lanes: &KeyLanes<T>, lane: usize, step: &mut Offer<T>) {
        if !Self::FALLIBLE {
            step.key = lanes.keys[lane];
        }
    }
    #[inline(always)]
    fn absorb_primed(&self, lanes: &mut KeyLanes<T>, round: u32, lane: usize, step: &mut Offer<T>, may_rerun: bool) {
        if Self::FALLIBLE {
            return self.absorb(lanes, round, lane, *step);
        }
        // With a comparison of its own for the round, that of the body can become a `min` or a `max`, which is quicker than a blend.
        let won = if O::TIES { step.won } else { O::beats(step.key, lanes.keys[lane]) };
        lanes.keys[lane] = step.key;
        if Self::TRACKED && !(Self::MAY_TIE && may_rerun) {
            lanes.rounds[lane] = pick(won, round + 1, lanes.rounds[lane]);
        }
    }
    /// Without a payload, only zeros of both signs show which of equal keys was first.
    #[inline(always)]
    fn has_tied(&self, lanes: &KeyLanes<T>) -> bool {
        let mut zeros = 0u32;
        counted!(for lane in 0..(if Self::MAY_TIE { LANES } else { 0 }) {
            zeros += u32::from(lanes.keys[lane] == T::SCALAR_FACTS.zero);
        });
        let negative = || lanes.keys.iter().filter(|&&key| (T::SCALAR_FACTS.is_negative_zero)(key)).count() as u32;
        zeros > 1 && (1..zeros).contains(&negative())
    }
    /// One by one, the next iteration starts from the best key so far, which it seldom beats. A NaN that may win would hide the
    /// later keys.
    #[inline(always)]
    fn renew(&self, lanes: &mut KeyLanes<T>, offset: usize, step: &mut Offer<T>) {
        let keeps_key = Self::TRACKED && !Self::FALLIBLE;
        if !keeps_key || step.won {
            self.absorb(lanes, (offset / LANES) as u32, if Self::TRACKED { offset % LANES } else { 0 }, *step);
        }
        (step.key, step.won, step.saw_nan) = (if keeps_key { step.key } else { self.start }, false, false);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut KeyLanes<T>, block: Range<usize>) -> Best<T> {
        let best = super::halve(&lanes.keys, |a: T, b: T| if O::beats(b, a) { b } else { a });
        if !Self::TRACKED || Self::MAY_TIE && !self.has_tied(lanes) {
            return Best { value: best, winner: Some(block.start), saw_nan: false };
        }
        let saw_nan = Self::FALLIBLE && lanes.saw_nan != [false; LANES];
        let Some(offset) = winner::<O, T>(&lanes.keys, &lanes.rounds, best) else {
            return Best { value: self.start, winner: None, saw_nan };
        };
        Best { value: lanes.keys[offset % LANES], winner: Some(block.start + offset), saw_nan }
    }

    fn merge(&self, left: Best<T>, right: Best<T>) -> Best<T> {
        let kept = if right.winner.is_some() && O::beats(right.value, left.value) { right } else { left };
        Best { saw_nan: left.saw_nan | right.saw_nan, ..kept }
    }
    fn is_lost(&self, part: &Best<T>) -> bool {
        Self::FALLIBLE && part.saw_nan
    }
    #[inline]
    fn apply(&self, state: Best<T>, part: Best<T>) -> Result<Best<T>, Redo> {
        let best = self.merge(state, part);
        if self.is_lost(&best) { Err(Redo) } else { Ok(best) }
    }
    #[inline(always)]
    fn step(&self, state: Best<T>, at: usize, step: Offer<T>) -> Result<Best<T>, Redo> {
        self.apply(state, Best { value: step.key, winner: step.won.then_some(at), saw_nan: step.saw_nan })
    }
}

impl<O: Order, T: Scalar + PartialOrd, const PAYLOAD: bool> Observable for Selection<O, T, PAYLOAD> {
    type Value = T;

    const CHAINS: bool = !<Self as Fold>::FALLIBLE;

    #[inline(always)]
    fn value(state: &Best<T>) -> T {
        state.value
    }
}

//! As [`selection`](super::selection), for a key that is not primitive: a reference, a tuple, a `Duration`.

use super::Fold;
use super::selection::{Best, Offer};
use crate::algebra::{Order, Redo, is_sound};
use std::marker::PhantomData;
use std::ops::Range;

pub struct Ranked<O, T> {
    pub(super) start: T,
    pub(super) order: PhantomData<fn() -> O>,
}

impl<O: Order, T: Copy + PartialOrd> Ranked<O, T> {
    #[inline(always)]
    fn meet(best: &mut Best<T>, later: Best<T>) {
        best.saw_nan |= later.saw_nan;
        if later.winner.is_some() {
            best.saw_nan |= !is_sound(O::WINS, later.value.partial_cmp(&best.value), &later.value, &best.value);
            if O::beats(later.value, best.value) {
                (best.value, best.winner) = (later.value, later.winner);
            }
        }
    }

    #[inline(always)]
    fn at(at: usize, step: Offer<T>) -> Best<T> {
        Best { value: step.key, winner: step.won.then_some(at), saw_nan: false }
    }
}

impl<O: Order, T: Copy + PartialOrd> Fold for Ranked<O, T> {
    type State = Best<T>;
    type Step = Offer<T>;
    type Lanes = (Best<T>, usize);
    type Part = Best<T>;
    super::no_addends!();
    const EXACT: bool = true;
    const FALLIBLE: bool = O::WINS.unordered;
    const LANED: bool = false;

    #[inline]
    fn start(&self) -> Best<T> {
        Best { value: self.start, winner: None, saw_nan: false }
    }
    #[inline(always)]
    fn blank(&self) -> Offer<T> {
        Offer::new(self.start)
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        (self.start(), 0)
    }
    #[inline(always)]
    fn absorb(&self, (best, count): &mut Self::Lanes, _: u32, _: usize, step: Offer<T>) {
        Self::meet(best, Self::at(*count, step));
        *count += 1;
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, (best, _): &mut Self::Lanes, block: Range<usize>) -> Best<T> {
        Best { winner: best.winner.map(|offset| block.start + offset), ..*best }
    }
    fn merge(&self, mut left: Best<T>, right: Best<T>) -> Best<T> {
        Self::meet(&mut left, right);
        left
    }
    fn is_lost(&self, part: &Best<T>) -> bool {
        part.saw_nan
    }
    #[inline]
    fn apply(&self, state: Best<T>, part: Best<T>) -> Result<Best<T>, Redo> {
        Some(self.merge(state, part)).filter(|best| !best.saw_nan).ok_or(Redo)
    }
    #[inline(always)]
    fn step(&self, state: Best<T>, at: usize, step: Offer<T>) -> Result<Best<T>, Redo> {
        self.apply(state, Self::at(at, step))
    }
}

impl<O: Order, T: Copy + PartialOrd> super::scan::Observable for Ranked<O, T> {
    type Value = T;

    #[inline(always)]
    fn value(state: &Best<T>) -> T {
        state.value
    }
}

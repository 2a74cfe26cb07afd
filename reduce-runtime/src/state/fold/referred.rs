//! The `min` or the `max` of references to integers, as in `x.iter().max()`.
//!
//! Lanes hold the integers, so that no comparison waits for a load. They also hold where each came from, as equal ones have
//! different addresses.

use super::Fold;
use super::selection::winner;
use super::terms::{Joiner, Joining, Ordered, Terms};
use crate::algebra::comparison::Beats;
use crate::algebra::{Order, Redo, Scalar, halve, op};
use crate::lean::pick;
use crate::order::LANES;
use std::ops::Range;

pub struct Referred<'r, T, Op>(Joining<&'r T, Ordered<Op>>);

impl<'r, T: Scalar + Ord, Op> Joining<&'r T, Ordered<Op>> {
    /// rustc finds this method before that of [`Unreferred`].
    #[inline(always)]
    pub fn reduce_referred(self) -> Referred<'r, T, Op> {
        Referred(self)
    }
}

pub trait Unreferred: Sized {
    #[inline(always)]
    fn reduce_referred(self) -> Self {
        self
    }
}

impl<F> Unreferred for F {}

type Extreme<'r, T, Op> = Terms<&'r T, Ordered<Op>>;

pub struct Leaders<'r, T, Op> {
    keys: [T; LANES],
    items: [Option<&'r T>; LANES],
    /// One more than the round in which each lane was last won.
    rounds: [u32; LANES],
    /// The terms that come before the accumulator, in order.
    others: Extreme<'r, T, Op>,
}

impl<'r, T: Scalar + Ord, Op: Extremum> Fold for Referred<'r, T, Op>
where
    Ordered<Op>: Joiner<&'r T>,
{
    type State = Extreme<'r, T, Op>;
    type Step = Extreme<'r, T, Op>;
    type Lanes = Leaders<'r, T, Op>;
    type Part = Extreme<'r, T, Op>;
    super::no_addends!();
    const EXACT: bool = true;
    const LANED: bool = true;
    const INTERLEAVES: bool = false;

    #[inline]
    fn start(&self) -> Self::State {
        Terms::NONE
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        Terms::NONE
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        let (least, greatest) = (T::SCALAR_FACTS.least, T::SCALAR_FACTS.greatest);
        let worst = if Op::Order::beats(greatest, least) { least } else { greatest };
        Leaders { keys: [worst; LANES], items: [None; LANES], rounds: [0; LANES], others: Terms::NONE }
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, round: u32, lane: usize, mut step: Self::Step) {
        let item = step.take_after();
        let key = item.map_or(T::SCALAR_FACTS.zero, |item| *item);
        let wins = item.is_some() & ((lanes.rounds[lane] == 0) | Op::Order::beats(key, lanes.keys[lane]));
        lanes.keys[lane] = pick(wins, key, lanes.keys[lane]);
        lanes.items[lane] = pick(wins, item, lanes.items[lane]);
        lanes.rounds[lane] = pick(wins, round + 1, lanes.rounds[lane]);
        lanes.others.append(step);
    }
    fn seal(&self, Leaders { keys, items, rounds, others }: &mut Self::Lanes, _: Range<usize>) -> Self::Part {
        let mut part = std::mem::replace(others, Terms::NONE);
        let best = halve(keys, |a, b| pick(Op::Order::beats(b, a), b, a));
        if let Some(item) = winner::<Op::Order, T>(keys, rounds, best).and_then(|offset| items[offset % LANES]) {
            part.include(item);
        }
        part
    }
    fn merge(&self, left: Self::Part, right: Self::Part) -> Self::Part {
        self.0.merge(left, right)
    }
    #[inline]
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo> {
        self.0.apply(state, part)
    }
    #[inline(always)]
    fn step(&self, state: Self::State, at: usize, step: Self::Step) -> Result<Self::State, Redo> {
        self.0.step(state, at, step)
    }
}

/// std's `min`, which keeps the first of equal values, or its `max`, which keeps the last.
pub trait Extremum {
    type Order: Order;
}

impl Extremum for op::Min {
    type Order = Beats<false, false, false>;
}

impl Extremum for op::Max {
    type Order = Beats<true, true, false>;
}

//! Lanes, then blocks, then the tree. Steps and parts come in by iteration order, however they were cut.
//!
//! These depend only on the fold, so loops with the same accumulators share them.

use super::call_if;
use super::steps::Steps;
use crate::algebra::{InOrder, Redo};
use crate::cpu::dispatch;
use crate::lean::{counted, drain, refill};
use crate::order::{LANES, Tree};
use crate::pool::{Flow, Vouched, stealing};
use crate::schedule::Plan;
use crate::state::Fold;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::time::Duration;

/// The addends of a block so far, in case it has to be summed in order.
pub struct Addends<A> {
    /// The sum of the earlier ones.
    pub earlier: A,
    /// A kernel lists them, as a running sum would keep it from using vectors.
    later: Vec<A>,
}

impl<A: InOrder> Addends<A> {
    pub const NONE: Self = Self { earlier: A::ZERO, later: Vec::new() };

    /// Makes room for `len` more.
    #[inline]
    pub fn reserve(&mut self, len: usize) {
        self.later.reserve(len);
    }

    /// Places for the next `len`.
    #[inline]
    pub fn places(&mut self, len: usize) -> &mut [MaybeUninit<A>] {
        if len == 0 {
            return &mut [];
        }
        self.later.reserve(len);
        &mut self.later.spare_capacity_mut()[..len]
    }

    /// # Safety
    /// The first `len` of the latest [`places`](Self::places) have been written.
    #[inline]
    pub unsafe fn fill(&mut self, len: usize) {
        // SAFETY: the caller's.
        unsafe { self.later.set_len(self.later.len() + len) };
    }

    pub fn total(&mut self) -> A {
        let mut next = 0;
        while next < self.later.len() {
            (self.earlier, next) = (self.earlier.then(self.later[next]), next + 1);
        }
        self.later.clear();
        self.earlier
    }
}

/// A block that has not ended.
pub struct Open<F: Fold> {
    pub lanes: F::Lanes,
    pub addends: Addends<F::Addend>,
}

impl<F: Fold> Open<F> {
    pub fn new(fold: &F) -> Self {
        Self { lanes: fold.lanes(), addends: Addends::NONE }
    }

    /// Takes the step that is `offset` places into the block. No addend may be listed.
    #[inline(always)]
    pub fn absorb(&mut self, fold: &F, offset: usize, step: F::Step) {
        self.addends.earlier = self.addends.earlier.then(F::addend(&step));
        self.absorb_in_lane(fold, offset, step);
    }

    /// The same, where the caller adds the addend.
    #[inline(always)]
    pub fn absorb_in_lane(&mut self, fold: &F, offset: usize, step: F::Step) {
        fold.absorb(&mut self.lanes, (offset / LANES) as u32, if F::LANED { offset % LANES } else { 0 }, step);
        if F::ENDS_ROUNDS && offset % LANES == LANES - 1 {
            fold.end_round(&mut self.lanes, (offset / LANES) as u32);
        }
    }

    /// Takes all the `steps`, and lists their addends. The first starts a round, `offset` places into the block.
    #[inline(never)]
    pub fn absorb_all(&mut self, fold: &F, offset: usize, steps: &mut Steps<F::Step>) {
        dispatch(
            fold,
            self,
            steps,
            offset,
            #[inline(always)]
            |fold, open, steps, offset, _| open.absorb_rounds(fold, offset, steps),
        );
    }

    #[inline(always)]
    fn absorb_rounds(&mut self, fold: &F, offset: usize, steps: &mut Steps<F::Step>) {
        let (all, Self { lanes, addends }) = (steps.as_slice(), self);
        let listed = if F::CANCELS { all.len() } else { 0 };
        let places = addends.places(listed);
        counted!(for at in 0..listed {
            places[at].write(F::addend(&all[at]));
        });
        // SAFETY: each place has just been written.
        unsafe { addends.fill(listed) };
        steps.drain(
            #[inline(always)]
            |round, lane, step| {
                let round = (offset / LANES + round) as u32;
                fold.absorb(lanes, round, if F::LANED { lane } else { 0 }, step);
                if F::ENDS_ROUNDS && lane == LANES - 1 {
                    fold.end_round(lanes, round);
                }
            },
        );
    }

    /// Summarizes the iterations `block`, and starts afresh.
    pub fn seal(&mut self, fold: &F, block: Range<usize>) -> F::Part {
        let mut part = fold.seal(&mut self.lanes, block);
        if F::CANCELS {
            if fold.has_cancelled(&self.lanes, &part) {
                fold.resum(&self.lanes, &mut part, self.addends.total());
            }
            self.addends.earlier = InOrder::ZERO;
            self.addends.later.clear();
        }
        self.lanes = fold.lanes();
        part
    }
}

/// The blocks that have ended.
pub struct Parts<F: Fold> {
    tree: Tree<F::Part>,
    is_lost: bool,
}

impl<F: Fold> Parts<F> {
    pub const NONE: Self = Self { tree: Tree::EMPTY, is_lost: false };

    /// Adds the part of the next `2^level` blocks, and says `Last` if the result is lost.
    #[inline(never)]
    pub fn enter(&mut self, fold: &F, part: F::Part, level: usize) -> Flow {
        self.is_lost |= fold.is_lost(self.tree.push(part, level, |left, right| fold.merge(left, right)));
        Flow::last_if(self.is_lost)
    }

    /// Adds the parts that `summarize` makes of each `len` iterations of `all`, here and on `helpers`. Also returns the usual
    /// time of one.
    ///
    /// # Safety
    /// The fold and `summarize` may be shared with the helpers, and parts may be sent.
    pub unsafe fn spread(
        &mut self,
        fold: &F,
        all: Range<usize>,
        len: usize,
        helpers: usize,
        summarize: impl Fn(Range<usize>) -> F::Part,
    ) -> (Flow, Option<Duration>) {
        let (count, mut parts) = (all.len().div_ceil(len), Vec::new());
        refill(&mut parts, count, || None);
        // SAFETY: the caller's, and each slot is written by one thread.
        let shared = unsafe { Vouched::new((fold, &summarize, parts.as_mut_ptr())) };
        let usual = stealing::for_each(count, helpers, &|index| {
            let (&(fold, summarize, slots), start) = (shared.get(), all.start + index * len);
            let part = summarize(start..start + len.min(all.end - start));
            let flow = Flow::last_if(fold.is_lost(&part));
            // SAFETY: the index is below the count, and comes once.
            unsafe { *slots.add(index) = Some(part) };
            flow
        });
        let mut next = 0;
        while next < count && !self.is_lost {
            let Some(part) = parts[next].take() else {
                unreachable!("every part up to the first that is lost is made")
            };
            self.enter(fold, part, 0);
            next += 1;
        }
        (Flow::last_if(self.is_lost), usual)
    }

    /// Applies all the parts to `state`.
    #[inline(never)]
    pub fn finish(&mut self, fold: &F, state: F::State) -> Result<F::State, Redo> {
        match self.tree.root(|left, right| fold.merge(left, right)) {
            _ if self.is_lost => Err(Redo),
            Some(root) => fold.apply(state, root),
            None => Ok(state),
        }
    }
}

/// What a batch has made of some iterations in one block, which end here.
pub enum Piecework<F: Fold> {
    /// The whole block, or any stretch of an exact fold.
    Part(usize, F::Part),
    Steps(Vec<F::Step>),
}

pub struct Collector<F: Fold> {
    block: usize,
    /// The iterations whose steps are in `open`. The next one follows them.
    filled: Range<usize>,
    pub open: Open<F>,
    parts: Parts<F>,
    /// Whether steps are applied to `state` directly, as for a short loop.
    is_short: bool,
    /// Whether the fold must follow every step.
    follows: bool,
    state: Option<F::State>,
}

impl<F: Fold> Collector<F> {
    pub fn new(fold: &F, plan: &Plan, is_short: bool) -> Self {
        let (block, follows) = (plan.shape.block, plan.follows());
        Self {
            block,
            filled: 0..0,
            open: Open::new(fold),
            parts: Parts::NONE,
            is_short,
            follows,
            state: Some(fold.start()),
        }
    }

    /// Says `Last` if the result is known to be lost.
    pub fn flow(&self) -> Flow {
        Flow::last_if(self.parts.is_lost)
    }

    /// Notes that the lanes have taken the iterations up to `end`.
    #[inline(never)]
    pub fn fill(&mut self, fold: &F, end: usize) -> Flow {
        self.filled.end = end;
        if F::EXACT || end.is_multiple_of(self.block) {
            self.close(fold);
        }
        self.flow()
    }

    fn close(&mut self, fold: &F) {
        let Range { start, end } = self.filled;
        if start < end {
            let part = self.open.seal(fold, start..end);
            self.subtree(fold, end, 0, part);
        }
    }

    /// Takes the part of the `2^level` blocks that end at `end`.
    pub fn subtree(&mut self, fold: &F, end: usize, level: usize, part: F::Part) {
        self.filled = end..end;
        self.parts.enter(fold, part, level);
    }

    /// Takes the steps of the next iterations, which must all be in one block.
    fn steps(&mut self, fold: &F, steps: &mut Vec<F::Step>) {
        let mut at = self.filled.end;
        if self.is_short {
            drain(steps, |step| {
                self.state = self.state.take().and_then(|state| fold.step(state, at, step).ok());
                at += 1;
            });
            self.parts.is_lost |= self.state.is_none();
            self.filled = at..at;
            return;
        }
        let (mut total, origin, mut followed) =
            (self.open.addends.total(), self.filled.start, if self.follows { self.state.as_mut() } else { None });
        drain(steps, |step| {
            if F::FALLIBLE
                && let Some(state) = &mut followed
            {
                fold.follow(state, &step);
            }
            total = total.then(F::addend(&step));
            self.open.absorb_in_lane(fold, at - origin, step);
            at += 1;
        });
        self.open.addends.earlier = total;
        self.fill(fold, at);
    }

    /// Takes `results` in, and says `Last` if the result is lost.
    #[inline(never)]
    pub fn take(&mut self, fold: &F, results: &mut Vec<Piecework<F>>) -> Flow {
        drain(results, |result| match result {
            Piecework::Part(end, part) => self.subtree(fold, end, 0, part),
            Piecework::Steps(mut steps) => call_if!(!F::EXACT, Self::steps, (self, fold, &mut steps), unreachable!()),
        });
        self.flow()
    }

    #[inline(never)]
    pub fn finish(&mut self, fold: &F) -> Result<F::State, Redo> {
        self.close(fold);
        match self.state.take() {
            Some(state) => self.parts.finish(fold, state),
            None => Err(Redo),
        }
    }
}

/// The results of a batch that wait for its turn.
pub struct Held<F: Fold> {
    pub open: Open<F>,
    /// A place for the step of each iteration, while the last stage keeps them.
    pub steps: Vec<F::Step>,
    pub results: Vec<Piecework<F>>,
}

impl<F: Fold> Held<F> {
    pub fn new(fold: &F) -> Self {
        Self { open: Open::new(fold), steps: Vec::new(), results: Vec::new() }
    }

    /// Ends the iterations `whole`.
    #[inline(never)]
    pub fn close(&mut self, fold: &F, whole: Range<usize>, keeps_steps: bool) -> Flow {
        let end = whole.end;
        let result = if !F::EXACT && keeps_steps {
            self.open.addends = Addends::NONE;
            Piecework::Steps(std::mem::take(&mut self.steps))
        } else {
            let mut part = self.open.seal(fold, whole);
            if F::OWNS_WRITES
                && let [.., Piecework::Part(_, earlier)] = &mut self.results[..]
            {
                F::supersede_part(earlier, &mut part);
            }
            Piecework::Part(end, part)
        };
        self.results.push(result);
        Flow::Continue
    }
}

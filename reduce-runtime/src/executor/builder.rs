//! The builder that an expansion calls.
//!
//! Each closure is the direct argument of a method with an `Fn` bound, which is what lets rustc infer
//! the types of its parameters.

use super::driver::{AtHand, Supply};
use super::outcome::Outcome;
use super::outcome::decline;
use super::outcome::fall_back;
use super::program::Program;
use super::program::{Closures, Stages};
use super::report::report;
use super::shape::{Shape, Shaped};
use super::sites::Sites;
use super::spread::{Alone, Checked, Spread, Threads};
use super::stack;
use super::tape::Tape;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::probes::findings::Findings;
use crate::sinks::Sinks;
use crate::source::adapters::{Window, Zip};
use crate::source::indexed::Indexed;
use crate::source::items::{Items, Progress};
use crate::source::piece::Piece;
use crate::source::slots::Slots;
use crate::source::stream::{Drawn, Stream};
use crate::source::{Item, Peeked, Source};
use std::marker::PhantomData;

/// A loop whose state has this many bytes runs on a stack of its own.
const BULKY: usize = 2048;
/// The tree holds 64 copies of that state, and unoptimized code several hundred more.
const BULKY_COPIES: usize = 1024;

impl<S: Source> Indexed<S> {
    /// Starts the user's loop.
    #[inline(always)]
    pub fn start<'s>(self, shape: &Shape) -> Items<'s, S> {
        self.items(|len: usize| {
            if !shape.inner {
                report!(
                    trace,
                    shape,
                    "{len} iterations, of which the first {} run as written",
                    shape.head(len).min(len)
                );
            }
            shape.head(len)
        })
    }

    /// As `start`, where the body is light but for inner loops of these lengths.
    #[inline(always)]
    pub fn start_nest<'s, const N: usize>(self, shape: &Shape, inner: [usize; N]) -> Items<'s, S> {
        let mut items: Items<'s, S> = self.items(|len: usize| if shape.is_small_nest(len, inner) { len } else { 0 });
        items.longest_inner = inner.into_iter().max().unwrap_or(0);
        items
    }
}

impl<S: Source> Items<'_, S> {
    /// The item `offset` places on, to read.
    #[inline(always)]
    pub fn peek_at(&mut self, offset: usize) -> Peeked<'_, Window<S, false>> {
        self.rest().peek(offset)
    }

    /// What `look` makes of the next item.
    #[inline(always)]
    pub fn first<R>(&mut self, look: impl FnOnce(&Peeked<'_, Window<S, false>>) -> R) -> Option<R> {
        Some(look(&self.peek_at(0)))
    }

    /// The most items that are left.
    #[inline(always)]
    pub fn left(&mut self) -> usize {
        self.rest().range().len()
    }

    /// Leaves some iterations to the plain loop, as the executor cannot start yet.
    #[inline(always)]
    pub fn defer(&self) -> Progress {
        Progress::deferred(self.behind())
    }

    /// Hands the rest of the loop to the executor.
    #[inline(always)]
    pub fn hand_over(&mut self) -> Handover<'_, Window<S, false>, AtHand> {
        Handover {
            behind: self.behind(),
            is_in_order: self.is_in_order(),
            writes: S::WRITES,
            longest_inner: self.longest_inner,
            piece: self.rest(),
            supply: AtHand,
            findings: Findings::NONE,
        }
    }
}

impl<I: Iterator> Stream<I> {
    #[inline(always)]
    pub fn start(self, shape: &Shape) -> Drawn<I> {
        self.items(|most: usize| !shape.costly && shape.is_short(most))
    }

    /// The length is not known, so it cannot decide the order.
    #[inline(always)]
    pub fn start_nest<const N: usize>(self, shape: &Shape, _: [usize; N]) -> Drawn<I> {
        self.start(shape)
    }
}

impl<I: Iterator> Drawn<I> {
    #[inline(always)]
    pub fn left(&mut self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    pub fn defer(&self) -> Progress {
        Progress::deferred(0)
    }

    #[inline(always)]
    pub fn hand_over(&mut self) -> Handover<'_, Slots<I::Item>, &mut Self> {
        Handover {
            behind: 0,
            is_in_order: true,
            writes: true,
            longest_inner: usize::MAX,
            piece: Self::indices(),
            supply: self,
            findings: Findings::NONE,
        }
    }
}

/// The rest of a loop's source.
pub struct Handover<'p, S, D> {
    pub(super) piece: Piece<'p, S>,
    /// Where the items come from.
    pub(super) supply: D,
    /// The iterations that have already run.
    pub(super) behind: usize,
    /// As in [`Progress`].
    pub(super) is_in_order: bool,
    /// Whether the items themselves can be changed, as opposed to a column.
    pub(super) writes: bool,
    /// As in [`Items`].
    longest_inner: usize,
    pub(super) findings: Findings,
}

impl<'p, S: Source, D> Handover<'p, S, D> {
    #[inline(always)]
    pub fn given(self, findings: Findings) -> Self {
        Self { findings, ..self }
    }

    #[inline(always)]
    pub fn column<C: Source>(self, column: Indexed<C>) -> Handover<'p, Zip<S, C>, D> {
        Handover {
            piece: self.piece.zip(column),
            supply: self.supply,
            behind: self.behind,
            is_in_order: self.is_in_order,
            writes: self.writes,
            longest_inner: self.longest_inner,
            findings: self.findings,
        }
    }

    /// Names what the loop carries. The shape and the tape are given only for their types.
    #[inline(always)]
    pub fn carrying<H: Shaped, T, Sc: Scans, F: Fold, K: Sinks>(
        self,
        _: H,
        _: T,
        scans: Sc,
        fold: F,
        sinks: K,
    ) -> Builder<'p, H, S, D, T, Sc, F, K, (), ()> {
        let fold = if const { H::SHAPE.call_stage.is_some() } { fold.without_redo() } else { fold };
        let closures =
            Closures { scans, fold, ahead: (), body: (), longest_inner: self.longest_inner, types: PhantomData };
        Builder { source: self, sinks, closures }
    }
}

pub struct Builder<'p, H, S, D, T, Sc, F, K, A, B> {
    pub(super) source: Handover<'p, S, D>,
    pub(super) sinks: K,
    pub(super) closures: Closures<H, S, T, Sc, F, K, A, B>,
}

impl<'p, H, S: Source, D, T, Sc: Scans, F: Fold, K, A> Builder<'p, H, S, D, T, Sc, F, K, A, ()> {
    #[inline(always)]
    fn with<A2, B>(self, make: impl FnOnce(A) -> A2, body: B) -> Builder<'p, H, S, D, T, Sc, F, K, A2, B> {
        let Closures { scans, fold, ahead, longest_inner, .. } = self.closures;
        let closures = Closures { scans, fold, ahead: make(ahead), body, longest_inner, types: PhantomData };
        Builder { source: self.source, sinks: self.sinks, closures }
    }

    /// Adds a stage that runs ahead.
    #[inline(always)]
    pub fn ahead<G>(self, stage: G) -> Builder<'p, H, S, D, T, Sc, F, K, (A, G), ()>
    where
        G: Fn(Peeked<'_, S>, &mut T, &mut Sc::Cursors) -> bool,
    {
        self.with(|earlier: A| (earlier, stage), ())
    }

    /// Adds the last stage.
    #[inline(always)]
    pub fn commit<B>(self, body: B) -> Builder<'p, H, S, D, T, Sc, F, K, A, B>
    where
        B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
    {
        self.with(|ahead: A| ahead, body)
    }
}

impl<H: Shaped, S: Source, D: Supply<S>, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, B>
    Builder<'_, H, S, D, T, Sc, F, K, A, B>
where
    A: Stages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    /// Runs the loop on rayon's current pool. rustc quotes the line of a bound that fails, with its comment.
    #[rustfmt::skip]
    #[inline(always)]
    pub fn run(self, sites: &Sites) -> Outcome<F::State, Sc::Values>
    where
        S: Send, // not needed under `threads = false`
        T: Send, // not needed under `threads = false`
        Sc: Sync + Scans<Carry: Send, Cursors: Send>, // not needed under `threads = false`
        F: Sync + Fold<State: Send, Step: Send, Lanes: Send, Part: Send>, // not needed under `threads = false`
        K: Send + Sync, // not needed under `threads = false`
        A: Sync, // not needed under `threads = false`
        B: Sync, // not needed under `threads = false`
    {
        self.run_on::<Threads>(sites)
    }

    /// Runs the loop on the calling thread.
    #[inline(always)]
    pub fn run_alone(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        self.run_on::<Alone>(sites)
    }

    /// Runs the loop for the option `check`.
    #[inline(always)]
    pub fn run_checked<X: Spread<Closures<H, S, T, Sc, F, K, A, B>>>(
        self,
        _: X,
        sites: &Sites,
    ) -> Outcome<F::State, Sc::Values> {
        self.run_on::<Checked<X>>(sites)
    }

    #[inline(always)]
    fn run_on<X: Spread<Closures<H, S, T, Sc, F, K, A, B>>>(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        if !self.closures.fold.is_ready() {
            return Outcome::deferred(self.source.behind);
        }
        if let Some(why) = self.obstacle() {
            return fall_back::<Closures<H, S, T, Sc, F, K, A, B>>(why);
        }
        if const { <Closures<H, S, T, Sc, F, K, A, B>>::LARGEST < BULKY }
            && (const { !H::SHAPE.has_arrays } || !self.source.findings.is_bulky)
        {
            return D::run::<_, X>(self.closures, self.source, self.sinks, sites);
        }
        let room = stack::wanted().max(BULKY_COPIES * <Closures<H, S, T, Sc, F, K, A, B>>::LARGEST);
        stack::with_room(
            room,
            #[inline(never)]
            || D::run::<_, X>(self.closures, self.source, self.sinks, sites),
        )
        .unwrap_or_else(|run| run())
    }

    /// Why the user's types leave only the plain loop, if they do.
    #[inline(always)]
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        if self.source.findings.obstacle.is_some() {
            self.source.findings.obstacle
        } else if self.source.findings.has_partial_keys && !<Closures<H, S, T, Sc, F, K, A, B>>::CAN_REDO {
            Some("the keys of a selection may have no order, and its iterations cannot run again")
        } else if T::OWNS {
            Some("a value with a destructor would have to wait for a later stage")
        } else if F::IS_UNSIGNED && H::SHAPE.subtracts {
            Some("only the plain order shows whether a difference is negative")
        } else {
            None
        }
    }

    /// Runs an inner loop, which has one stage and only reductions.
    #[inline(always)]
    pub fn run_inner(self) -> Outcome<F::State, Sc::Values> {
        if !self.closures.fold.is_ready() {
            return Outcome::deferred(self.source.behind);
        }
        if self.source.findings.obstacle.is_some() {
            return decline::<Closures<H, S, T, Sc, F, K, A, B>>(usize::MAX);
        }
        D::run_inner(self.closures, self.source, self.sinks)
    }
}

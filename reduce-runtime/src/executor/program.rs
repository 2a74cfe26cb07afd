//! The builder that an expansion calls, and the [`Program`] that it makes.
//!
//! Each closure is the direct argument of a method with an `Fn` bound, which is what lets rustc infer
//! the types of its parameters.

use super::driver::{self, Outcome};
use super::pace::Site;
use super::shape::Shape;
use super::spread::Threads;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::scatter::Sinks;
use crate::source::adapters::{Window, Zip};
use crate::source::indexed::Indexed;
use crate::source::items::Items;
use crate::source::piece::Piece;
use crate::source::{Item, Peeked, Source};
use std::marker::PhantomData;

pub type Cursors<P> = <<P as Program>::Scans as Scans>::Cursors;
pub type Step<P> = <<P as Program>::Fold as Fold>::Step;
pub type Part<P> = <<P as Program>::Fold as Fold>::Part;
pub type Lanes<P> = <<P as Program>::Fold as Fold>::Lanes;

/// A loop's stages and carried state.
pub trait Program {
    type Source: Source;
    type Tape: Default;
    type Scans: Scans;
    type Fold: Fold;
    type Sinks: Sinks;
    /// The number of stages before the last.
    const AHEAD: usize;

    fn shape(&self) -> &'static Shape;
    fn scans(&self) -> &Self::Scans;
    fn fold(&self) -> &Self::Fold;
    /// Runs an early stage of one iteration, and returns whether it exits.
    fn ahead(
        &self,
        stage: usize,
        item: Peeked<'_, Self::Source>,
        tape: &mut Self::Tape,
        cursors: &mut Cursors<Self>,
    ) -> bool;
    /// Runs the last stage of one iteration.
    fn commit(
        &self,
        item: Item<'_, Self::Source>,
        tape: &mut Self::Tape,
        cursors: &mut Cursors<Self>,
        sinks: &mut Self::Sinks,
    ) -> Step<Self>;
}

/// A list of early stages, the latest last.
pub trait Stages<S: Source, T, C> {
    const COUNT: usize;
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool;
}

impl<S: Source, T, C> Stages<S, T, C> for () {
    const COUNT: usize = 0;
    #[inline(always)]
    fn run(&self, _: usize, _: Peeked<'_, S>, _: &mut T, _: &mut C) -> bool {
        false
    }
}

impl<S: Source, T, C, Earlier: Stages<S, T, C>, F> Stages<S, T, C> for (Earlier, F)
where
    F: Fn(Peeked<'_, S>, &mut T, &mut C) -> bool,
{
    const COUNT: usize = Earlier::COUNT + 1;
    #[inline(always)]
    fn run(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut C) -> bool {
        if stage < Earlier::COUNT { self.0.run(stage, item, tape, cursors) } else { self.1(item, tape, cursors) }
    }
}

pub struct Closures<S, T, Sc, F, K, A, B> {
    shape: &'static Shape,
    scans: Sc,
    fold: F,
    ahead: A,
    body: B,
    types: PhantomData<fn(S, T, K)>,
}

impl<S: Source, T: Default, Sc: Scans, F: Fold, K: Sinks, A, B> Program for Closures<S, T, Sc, F, K, A, B>
where
    A: Stages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step),
{
    type Source = S;
    type Tape = T;
    type Scans = Sc;
    type Fold = F;
    type Sinks = K;
    const AHEAD: usize = A::COUNT;

    #[inline(always)]
    fn shape(&self) -> &'static Shape {
        self.shape
    }
    #[inline(always)]
    fn scans(&self) -> &Sc {
        &self.scans
    }
    #[inline(always)]
    fn fold(&self) -> &F {
        &self.fold
    }
    #[inline(always)]
    fn ahead(&self, stage: usize, item: Peeked<'_, S>, tape: &mut T, cursors: &mut Sc::Cursors) -> bool {
        self.ahead.run(stage, item, tape, cursors)
    }
    #[inline(always)]
    fn commit(&self, item: Item<'_, S>, tape: &mut T, cursors: &mut Sc::Cursors, sinks: &mut K) -> F::Step {
        let mut step: F::Step = self.fold.blank();
        (self.body)(item, tape, cursors, sinks, &mut step);
        step
    }
}

impl<S: Source> Indexed<S> {
    /// Starts the user's loop.
    #[inline(always)]
    pub fn start<'s>(self, shape: &Shape) -> Items<'s, S> {
        self.items(|len: usize| shape.head(len))
    }
}

impl<S: Source> Items<'_, S> {
    /// The item `offset` places on, to read.
    #[inline(always)]
    pub fn peek_at(&mut self, offset: usize) -> Peeked<'_, Window<S, false>> {
        self.rest().peek(offset)
    }

    /// Hands the rest of the loop to the executor.
    #[inline(always)]
    pub fn hand_over(&mut self) -> Handover<'_, Window<S, false>> {
        Handover { behind: self.behind(), writes: S::WRITES, piece: self.rest() }
    }
}

/// The rest of a loop's source.
pub struct Handover<'p, S> {
    pub(super) piece: Piece<'p, S>,
    /// The iterations that have already run.
    pub(super) behind: usize,
    /// Whether the items themselves can be changed, as opposed to a column.
    pub(super) writes: bool,
}

impl<'p, S: Source> Handover<'p, S> {
    #[inline(always)]
    pub fn column<C: Source>(self, column: Indexed<C>) -> Handover<'p, Zip<S, C>> {
        Handover { piece: self.piece.zip(column), behind: self.behind, writes: self.writes }
    }

    /// Names what the loop carries. The tape is given only for its type.
    #[inline(always)]
    pub fn carrying<T, Sc: Scans, F: Fold, K: Sinks>(
        self,
        shape: &'static Shape,
        _: T,
        scans: Sc,
        fold: F,
        sinks: K,
    ) -> Builder<'p, S, T, Sc, F, K, (), ()> {
        Builder {
            source: self,
            sinks,
            closures: Closures { shape, scans, fold, ahead: (), body: (), types: PhantomData },
        }
    }
}

pub struct Builder<'p, S, T, Sc, F, K, A, B> {
    source: Handover<'p, S>,
    sinks: K,
    closures: Closures<S, T, Sc, F, K, A, B>,
}

impl<'p, S: Source, T, Sc: Scans, F: Fold, K, A> Builder<'p, S, T, Sc, F, K, A, ()> {
    #[inline(always)]
    fn with<A2, B>(self, make: impl FnOnce(A) -> A2, body: B) -> Builder<'p, S, T, Sc, F, K, A2, B> {
        let Closures { shape, scans, fold, ahead, .. } = self.closures;
        let closures = Closures { shape, scans, fold, ahead: make(ahead), body, types: PhantomData };
        Builder { source: self.source, sinks: self.sinks, closures }
    }

    /// Adds a stage that runs ahead.
    #[inline(always)]
    pub fn ahead<G>(self, stage: G) -> Builder<'p, S, T, Sc, F, K, (A, G), ()>
    where
        G: Fn(Peeked<'_, S>, &mut T, &mut Sc::Cursors) -> bool,
    {
        self.with(|earlier: A| (earlier, stage), ())
    }

    /// Adds the last stage.
    #[inline(always)]
    pub fn commit<B>(self, body: B) -> Builder<'p, S, T, Sc, F, K, A, B>
    where
        B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step),
    {
        self.with(|ahead: A| ahead, body)
    }
}

impl<S: Source, T: Default, Sc: Scans, F: Fold, K: Sinks, A, B> Builder<'_, S, T, Sc, F, K, A, B>
where
    A: Stages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step),
{
    /// Runs the loop on rayon's current pool.
    #[inline(always)]
    pub fn run(self, site: &Site) -> Outcome<F::State, Sc::Values>
    where
        S: Send,
        T: Send,
        Sc: Sync + Scans<Carry: Send, Cursors: Send>,
        F: Sync + Fold<State: Send, Step: Send, Lanes: Send, Part: Send>,
        K: Send + Sync,
        A: Sync,
        B: Sync,
    {
        driver::run::<_, Threads>(self.closures, self.source, self.sinks, site)
    }
}

//! The builder that an expansion calls.
//!
//! Each closure is the direct argument of a method with an `Fn` bound, which is what lets rustc infer
//! the types of its parameters.

use crate::entry::probes::findings::Findings;
use crate::kernel::blocks::inner;
use crate::kernel::call_if;
use crate::kernel::outcome::Outcome;
use crate::kernel::program::{Closures, EarlyStages, Program};
use crate::kernel::start::{AtHand, Supply, start};
use crate::kernel::tape::Tape;
use crate::pool::Sharing;
use crate::report::report;
use crate::schedule::decide::Call;
use crate::schedule::sites::Sites;
use crate::shape::{Shape, Shaped};
use crate::source::adapters::{Window, Zip};
use crate::source::indexed::Indexed;
use crate::source::items::{Items, Progress};
use crate::source::piece::Piece;
use crate::source::slots::Slots;
use crate::source::stream::{Drawn, Stream};
use crate::source::{Item, Peeked, Source};
use crate::state::fold::Fold;
use crate::state::fold::scan::Scans;
use crate::state::sinks::Sinks;
use std::marker::PhantomData;

impl<S: Source> Indexed<S> {
    /// Starts the user's loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start<'s>(self, shape: &Shape) -> Items<'s, S> {
        self.items(|len| {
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start_nest<'s, const N: usize>(self, shape: &Shape, inner: [usize; N]) -> Items<'s, S> {
        let mut items = self.items(|len| if shape.is_small_nest(len, inner) { len } else { 0 });
        items.longest_inner = inner.into_iter().max().unwrap_or(0);
        items
    }
}

impl<S: Source> Items<'_, S> {
    /// The item `offset` places on, to read.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn peek_at(&mut self, offset: usize) -> Peeked<'_, Window<S, false>> {
        self.rest().peek(offset)
    }

    /// What `look` makes of the next item.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn first<R>(&mut self, look: impl FnOnce(&Peeked<'_, Window<S, false>>) -> R) -> Option<R> {
        Some(look(&self.peek_at(0)))
    }

    /// The most items that are left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn left(&mut self) -> usize {
        self.rest().range().len()
    }

    /// Leaves some iterations to the plain loop, as the executor cannot start yet.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn defer(&self) -> Progress {
        Progress::after(self.behind(), 0)
    }

    /// Helpers the rest of the loop to the executor.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start(self, shape: &Shape) -> Drawn<I> {
        self.items(|most| !shape.costly && shape.is_short(most))
    }

    /// The length is not known, so it cannot decide the order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start_nest<const N: usize>(self, shape: &Shape, _: [usize; N]) -> Drawn<I> {
        self.start(shape)
    }
}

impl<I: Iterator> Drawn<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn left(&mut self) -> usize {
        usize::MAX
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn defer(&self) -> Progress {
        Progress::after(0, 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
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
    pub(crate) piece: Piece<'p, S>,
    /// Where the items come from.
    pub(crate) supply: D,
    /// The iterations that have already run.
    pub(crate) behind: usize,
    /// As in [`Progress`].
    pub(crate) is_in_order: bool,
    /// Whether the items themselves can be changed, as opposed to a column.
    pub(crate) writes: bool,
    /// As in [`Items`].
    longest_inner: usize,
    pub(crate) findings: Findings,
}

impl<'p, S: Source, D> Handover<'p, S, D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn given(self, findings: Findings) -> Self {
        Self { findings, ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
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
    #[cfg_attr(not(debug_assertions), inline(always))]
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
        Builder { source: self, sinks, closures, sharing: Sharing::ALONE }
    }
}

pub struct Builder<'p, H, S, D, T, Sc, F, K, A, B> {
    pub(crate) source: Handover<'p, S, D>,
    pub(crate) sinks: K,
    pub(crate) closures: Closures<H, S, T, Sc, F, K, A, B>,
    pub(crate) sharing: Sharing,
}

impl<'p, H, S: Source, D, T, Sc: Scans, F: Fold, K, A> Builder<'p, H, S, D, T, Sc, F, K, A, ()> {
    /// Adds a stage that runs ahead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ahead<G>(self, stage: G) -> Builder<'p, H, S, D, T, Sc, F, K, (A, G), ()>
    where
        G: Fn(Peeked<'_, S>, &mut T, &mut Sc::Cursors) -> bool,
    {
        let Self { source, sinks, closures: Closures { scans, fold, ahead, longest_inner, types, .. }, .. } = self;
        Builder {
            source,
            sinks,
            closures: Closures { scans, fold, ahead: (ahead, stage), body: (), longest_inner, types },
            sharing: Sharing::ALONE,
        }
    }

    /// Adds the last stage.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn commit<B>(self, body: B) -> Builder<'p, H, S, D, T, Sc, F, K, A, B>
    where
        B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
    {
        let Self { source, sinks, closures: Closures { scans, fold, ahead, longest_inner, types, .. }, .. } = self;
        Builder {
            source,
            sinks,
            closures: Closures { scans, fold, ahead, body, longest_inner, types },
            sharing: Sharing::ALONE,
        }
    }
}

impl<H, S, D, T, Sc: Scans, F: Fold, K, A, B> Builder<'_, H, S, D, T, Sc, F, K, A, B> {
    /// Lets the loop run on rayon's current pool. rustc quotes the line of a bound that fails, with its comment.
    #[rustfmt::skip]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shared(self) -> Self
    where
        S: Send, // not needed under `threads = false`
        T: Send, // not needed under `threads = false`
        Sc: Sync + Scans<Carry: Send, Cursors: Send>, // not needed under `threads = false`
        F: Sync + Fold<State: Send, Step: Send, Lanes: Send, Part: Send>, // not needed under `threads = false`
        K: Send + Sync, // not needed under `threads = false`
        A: Sync, // not needed under `threads = false`
        B: Sync, // not needed under `threads = false`
    {
        // SAFETY: those are the bounds. `ahead` and `commit`, which add closures, start again from a loop that is alone.
        Self { sharing: unsafe { Sharing::vouched() }, ..self }
    }
}

impl<H: Shaped, S: Source, D: Supply<S>, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, B>
    Builder<'_, H, S, D, T, Sc, F, K, A, B>
where
    A: EarlyStages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    /// What is known of this call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn call(&self) -> Call {
        let (source, plan) = (&self.source, <Closures<H, S, T, Sc, F, K, A, B>>::PLAN);
        Call {
            len: if D::IS_COUNTED { Some(source.piece.end()) } else { None },
            behind: source.behind,
            is_in_order: source.is_in_order,
            changes_items: source.writes,
            // An iterator may wait for what a call or a destructor does with the item before, or may make each item anew.
            may_buffer: source.findings.is_stored || !D::OWNS_ITEMS && H::SHAPE.call_stage.is_none(),
            longest_inner: self.closures.longest_inner(),
            cells: self.sinks.cells(),
            is_ready: self.closures.fold.is_ready(),
            obstacle: source.findings.obstacle(plan),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        let (call, Self { source, sinks, closures, sharing }) = (self.call(), self);
        start((closures, source.piece, sinks, source.supply), call, source.findings.is_bulky, sites, sharing)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        call_if!(<Closures<H, S, T, Sc, F, K, A, B>>::PLAN.needs_executor(), Self::start, (self, sites), {
            let plan = <Closures<H, S, T, Sc, F, K, A, B>>::PLAN;
            Outcome { progress: self.source.findings.leave(plan), carried: None }
        })
    }

    /// Runs an inner loop, which has one stage and only reductions. The compiler's own vectors serve exact operators.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run_inner(self) -> Outcome<F::State, Sc::Values> {
        let plain = Outcome { progress: Progress::plain(usize::MAX), carried: None };
        let Handover { piece, behind, findings: Findings { obstacle: None, .. }, .. } = self.source else {
            return plain;
        };
        call_if!(
            D::IS_COUNTED && !F::EXACT && !F::DECLINES,
            inner::<Closures<H, S, T, Sc, F, K, A, B>>,
            (self.closures, piece, self.sinks, behind),
            plain
        )
    }
}

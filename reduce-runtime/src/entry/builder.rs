//! The builder that an expansion calls.
//!
//! Each closure is the direct argument of a method with an `Fn` bound, which is what lets rustc infer
//! the types of its parameters.

use crate::entry::probes::Answer;
use crate::entry::probes::findings::Findings;
use crate::kernel::inner::inner;
use crate::kernel::{AtHand, EarlyStages, Loop, Outcome, Program, Ready, Supply, Tape, call_if};
use crate::pool::Sharing;
use crate::report::report;
use crate::schedule::{Call, Plan, Reason, Sites, Variant};
use crate::shape::{Shape, Shaped};
use crate::source::{Drawn, Indexed, Item, Items, Peeked, Piece, Progress, Slots, Source, Stream, Window, Zip};
use crate::state::{Fold, Scans, Sinks};
use std::marker::PhantomData;

const DECLINED: &str = "the type of an accumulator is not known to be a number";

/// How many of `len` iterations the user's loop runs first.
#[cfg_attr(not(debug_assertions), inline(always))]
fn head(shape: &Shape, len: usize) -> usize {
    if !shape.inner {
        report!(trace, shape, "{len} iterations, of which the first {} run as written", shape.head(len).min(len));
    }
    shape.head(len)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn longest(lengths: &[usize]) -> usize {
    lengths.iter().copied().max().unwrap_or(0)
}

impl<S: Source> Indexed<S> {
    /// Starts the user's loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start<'s>(self, shape: &Shape) -> Items<'s, S> {
        let head = head(shape, self.len());
        self.items(head)
    }

    /// As `start`, where the body is light but for inner loops of these lengths.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start_nest<'s, const N: usize>(self, shape: &Shape, inner: [usize; N]) -> Items<'s, S> {
        let head = if shape.is_small_nest(self.len(), &inner) { usize::MAX } else { 0 };
        let mut items = self.items(head);
        items.longest_inner = if shape.measures_rows { longest(&inner) } else { usize::MAX };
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
        Progress::after(self.behind, 0)
    }

    /// Hands the rest of the loop to the executor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hand_over(&mut self, findings: Findings) -> Handover<'_, Window<S, false>, AtHand> {
        let setting = Setting {
            findings,
            behind: self.behind,
            is_in_order: self.is_in_order,
            writes: S::WRITES,
            longest_inner: self.longest_inner,
        };
        Handover { piece: self.rest(), supply: AtHand, setting }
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
    pub fn hand_over(&mut self, findings: Findings) -> Handover<'_, Slots<I::Item>, &mut Self> {
        let setting = Setting { findings, behind: 0, is_in_order: true, writes: true, longest_inner: usize::MAX };
        Handover { piece: Self::indices(), supply: self, setting }
    }
}

/// What is known of a call before its columns and its state are.
#[derive(Clone, Copy)]
struct Setting {
    findings: Findings,
    /// The iterations that have already run.
    behind: usize,
    /// As in [`Progress`].
    is_in_order: bool,
    /// Whether the items themselves can be changed, as opposed to a column.
    writes: bool,
    /// As in [`Items`].
    longest_inner: usize,
}

impl Setting {
    /// Leaves the rest to the plain loop, where no executor has been compiled.
    fn leave(&self, plan: &Plan) -> Progress {
        self.findings.obstacle(plan).map_or(Reason::AsFast, Reason::Obstacle).progress(plan.shape, 0)
    }

    #[inline]
    fn call(&self, plan: &Plan, len: Option<usize>, owns_items: bool, cells: Option<usize>, is_ready: bool) -> Call {
        Call {
            len,
            behind: self.behind,
            is_in_order: self.is_in_order,
            changes_items: self.writes,
            // An iterator may wait for what a call or a destructor does with the item before, or may make each item anew.
            may_buffer: self.findings.is_stored || !owns_items && plan.shape.call_stage.is_none(),
            longest_inner: if plan.shape.costly { self.longest_inner } else { usize::MAX },
            cells,
            keys: Some(0),
            is_bulky: self.findings.is_bulky,
            is_ready,
            obstacle: self.findings.obstacle(plan),
        }
    }
}

/// The rest of a loop's source.
pub struct Handover<'p, S, D> {
    piece: Piece<'p, S>,
    /// Where the items come from.
    supply: D,
    setting: Setting,
}

impl<'p, S: Source, D> Handover<'p, S, D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn column<C: Source>(self, column: Indexed<C>) -> Handover<'p, Zip<S, C>, D> {
        Handover { piece: self.piece.zip(column), supply: self.supply, setting: self.setting }
    }

    /// Names what the loop carries. The shape and the tape are given only for their types.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn carrying<H, T, Sc: Scans, F: Fold, K>(
        self,
        _: H,
        _: T,
        scans: Sc,
        fold: F,
        sinks: K,
    ) -> Builder<'p, H, S, D, T, Sc, F, K, (), ()> {
        Builder { parts: (self, scans, fold, sinks), early: (), last: (), sharing: Sharing::ALONE, types: PhantomData }
    }
}

/// It has no bounds, as rustc would prove them again for each call in the user's function.
pub struct Builder<'p, H, S, D, T, Sc, F, K, A, B> {
    parts: (Handover<'p, S, D>, Sc, F, K),
    early: A,
    last: B,
    sharing: Sharing,
    types: PhantomData<fn(H, T)>,
}

impl<'p, H, S: Source, D, T, Sc: Scans, F: Fold, K, A> Builder<'p, H, S, D, T, Sc, F, K, A, ()> {
    /// Adds a stage that runs ahead, with the invariants that it is [given](super::given).
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[expect(clippy::type_complexity, reason = "the builder is the one list of a loop's types")]
    pub fn ahead<V, G>(self, given: V, stage: G) -> Builder<'p, H, S, D, T, Sc, F, K, (A, V, G), ()>
    where
        G: Fn(&V, Peeked<'_, S>, &mut T, &mut Sc::Cursors) -> bool,
    {
        Builder {
            parts: self.parts,
            early: (self.early, given, stage),
            last: (),
            sharing: Sharing::ALONE,
            types: PhantomData,
        }
    }

    /// Adds the last stage.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn commit<V, B>(self, given: V, last: B) -> Builder<'p, H, S, D, T, Sc, F, K, A, (V, B)>
    where
        B: Fn(&V, Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
    {
        Builder {
            parts: self.parts,
            early: self.early,
            last: (given, last),
            sharing: Sharing::ALONE,
            types: PhantomData,
        }
    }
}

/// A loop whose items and state may go to other threads. Its closures are asked apart, as no probe can name them.
pub trait Crosses {}

impl<H, S: Send, D, T: Send, Sc, F, K: Send + Sync, A, B> Crosses for Builder<'_, H, S, D, T, Sc, F, K, A, B>
where
    Sc: Sync + Scans<Carry: Send, Cursors: Send>,
    F: Sync + Fold<State: Send, Step: Send, Lanes: Send, Part: Send>,
{
}

impl<H, S, D, T, Sc, F, K, A, B> Builder<'_, H, S, D, T, Sc, F, K, A, B> {
    /// Lets the loop run on rayon's current pool.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shared(mut self) -> Self
    where
        Self: Crosses,
        A: Sync,
        B: Sync,
    {
        // SAFETY: those are the bounds. `ahead` and `commit`, which add closures, start again from a loop that is alone.
        self.sharing = const { unsafe { Sharing::vouched() } };
        self
    }
}

impl Answer<true> {
    /// As [`Builder::shared`], for a loop whose types seem to allow it. rustc quotes the line of a bound that fails, with its comment.
    #[rustfmt::skip]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn share<'p, H, S, D, T, Sc, F, K, A, B>(self, builder: Builder<'p, H, S, D, T, Sc, F, K, A, B>, _: bool) -> Builder<'p, H, S, D, T, Sc, F, K, A, B>
    where
        Builder<'p, H, S, D, T, Sc, F, K, A, B>: Crosses,
        A: Sync, // not needed under `threads = false`
        B: Sync, // not needed under `threads = false`
    {
        builder.shared()
    }
}

impl Answer<false> {
    /// Keeps the loop on the calling thread. It runs as written unless its stages `keep_order`, as they may share a `Cell`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn share<'p, H, S, D, T, Sc, F, K, A, B>(
        self,
        mut builder: Builder<'p, H, S, D, T, Sc, F, K, A, B>,
        keep_order: bool,
    ) -> Builder<'p, H, S, D, T, Sc, F, K, A, B> {
        let findings = &mut builder.parts.0.setting.findings;
        *findings = findings.unless(!keep_order, "its calls may share state, and would be made in another order");
        builder
    }
}

impl<'p, H: Shaped, S: Source, D: Supply<S>, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, V, B>
    Builder<'p, H, S, D, T, Sc, F, K, A, (V, B)>
where
    A: EarlyStages<S, T, Sc::Cursors>,
    B: Fn(&V, Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    const PLAN: &'static Plan = <(H, S, T, Sc, F, K, A, V, B)>::PLAN;

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[expect(clippy::type_complexity, reason = "the tuple is the one list of a loop's types")]
    pub(crate) fn ready(mut self) -> Ready<'p, (H, S, T, Sc, F, K, A, V, B), D> {
        let (source, scans, fold, sinks) = &mut self.parts;
        if const { H::SHAPE.call_stage.is_some() && F::FALLIBLE } {
            fold.forbid_redo();
        }
        source.setting.findings = source.setting.findings.unless(fold.declines(), DECLINED);
        let may_be_lost = call_if!(K::BUFFERS && !Self::PLAN.may_abandon(), K::may_be_lost, (sinks), false);
        source.setting.findings =
            source.setting.findings.unless(may_be_lost, "its best few may tie, and its iterations cannot run again");
        let len = if S::IS_COUNTED { Some(source.piece.end()) } else { None };
        let call =
            source.setting.call(Self::PLAN, len, D::OWNS_ITEMS, sinks.cells(), fold.is_ready() && scans.is_ready());
        let call = Call { keys: call_if!(Sc::TRIES, Sc::keys, (scans), call.keys), ..call };
        let Self {
            parts: (Handover { piece: items, supply, .. }, scans, fold, sinks),
            early,
            last: (given, last),
            sharing,
            ..
        } = self;
        Ready {
            program: Loop {
                scans,
                fold,
                early,
                given,
                last,
                longest_inner: call.longest_inner,
                variant: Variant::USUAL,
            },
            items,
            sinks,
            supply,
            call,
            sharing,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        self.ready().start(sites)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start_inner(self) -> Outcome<F::State, Sc::Values> {
        inner(self.ready())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(self, sites: &Sites) -> Outcome<F::State, Sc::Values> {
        if const { F::DECLINES || Sc::DECLINES } {
            return Outcome { progress: Reason::Obstacle(DECLINED).progress(H::SHAPE, 0), carried: None };
        }
        call_if!(
            Self::PLAN.needs_executor() && !F::DECLINES && !Sc::DECLINES,
            Self::start,
            (self, sites),
            Outcome { progress: self.parts.0.setting.leave(Self::PLAN), carried: None }
        )
    }

    /// Runs an inner loop. The compiler's own vectors serve exact operators.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run_inner(self) -> Outcome<F::State, Sc::Values> {
        call_if!(
            S::IS_COUNTED && !F::EXACT && !F::DECLINES,
            Self::start_inner,
            (self),
            Outcome { progress: Progress::plain(usize::MAX), carried: None }
        )
    }
}

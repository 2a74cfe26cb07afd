//! A loop whose iterations the ranks share. Every rank has the inputs, and gets the whole result.
//!
//! The choices that decide the bits are those of one process. Each rank runs its share into an outbox, and the
//! outboxes are joined and then entered on every rank, as the batches of threads would be.

use super::builder::Builder;
use super::driver::AtHand;
use super::hands::Hands;
use super::ledger::{Outbox, joined};
use super::outcome::fall_back;
use super::outcome::{Outcome, Ran, decline, has_effects};
use super::passes::Passes;
use super::pool;
use super::program::{Closures, Lanes, Part, Program, Stages, Step};
use super::sampled;
use super::shape::{Shape, Shaped, Stretches};
use super::spread::{Piecework, Spread, Work};
use super::tape::Tape;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::ranks::link::Link;
use crate::ranks::stretch::{Node, Rules, Stretch};
use crate::ranks::wire::{Shipped, Wire};
use crate::scatter::strategy::auto::{Choice, Outlook, Sample};
use crate::sinks::{Extent, Holding, Sinks};
use crate::source::items::Items;
use crate::source::piece::Piece;
use crate::source::{Item, Source};
use std::ops::Range;

/// Batches for each thread, so that uneven ones even out.
const BATCHES: usize = 16;

#[diagnostic::on_unimplemented(
    message = "the ranks cannot share this loop: its source is a plain iterator, whose items come only in order",
    note = "loop over a range or a slice, or collect the items first"
)]
pub trait Counted {
    fn start_and_len(&self) -> [u64; 2];
}

#[diagnostic::do_not_recommend]
impl<S: Source> Counted for Items<'_, S> {
    fn start_and_len(&self) -> [u64; 2] {
        self.span()
    }
}

impl Link {
    /// Checks that all ranks are about to run the same loop. `text` is a hash of it and its options.
    pub fn begin(&self, items: &mut impl Counted, text: u64) {
        let [start, len]: [u64; 2] = items.start_and_len();
        let terms = [
            ("which loop to run, or its options", text),
            ("the length of a loop", len),
            ("where a loop starts", start),
        ];
        self.agree(terms, 0, (), |(), ()| ());
    }
}

/// The iterations of `all` that `link`'s rank runs.
fn share<P: Program>(passes: &Passes<'_, P>, all: Range<usize>, link: &Link) -> Range<usize> {
    let cuts = passes.cuts;
    let part = |count: usize, rank: usize| (count as u128 * rank as u128).div_ceil(link.size as u128) as usize;
    if cuts.segment.is_some() {
        let next = |&start: &usize| (start < all.end).then(|| cuts.end(start, 1).min(all.end));
        let ends: Vec<usize> = std::iter::successors(Some(all.start), next).collect();
        return ends[part(ends.len() - 1, link.rank)]..ends[part(ends.len() - 1, link.rank + 1)];
    }
    // Cutting a block sends its steps, which only a loop of few blocks needs.
    let unit: usize =
        if all.len() / cuts.block >= BATCHES * link.size { cuts.block } else { cuts.stretch.unwrap_or(1) };
    let cut = |rank: usize| match part(all.len(), rank) {
        0 => all.start,
        offset => (all.start + offset).next_multiple_of(unit).min(all.end),
    };
    cut(link.rank)..cut(link.rank + 1)
}

/// Runs this rank's share of `piece`.
fn run_share<P: Program, X: Spread<P>>(
    passes: &mut Passes<'_, P>,
    piece: Piece<'_, P::Source>,
    len: usize,
) -> Outbox<P> {
    let Passes { program, ref mut ledger, ref mut carry, cuts, holding, short } = *passes;
    let (count, threads) = (piece.range().len(), if X::threads() > 1 { pool::start() } else { 1 });
    let is_slow: bool = P::SHAPE.costly && count < threads * cuts.block;
    let batch: usize = (count / (threads * BATCHES)).max(if is_slow { 1 } else { cuts.block });
    ledger.outbox = Some(Outbox { results: Vec::new(), forks: Vec::new() });
    let helpers: usize = (threads - 1).min(count / batch.max(1) / 2);
    X::spread(Work { program, ledger, carry, piece, cuts, batch, holding, short, len }, helpers);
    ledger.outbox.take().expect("the outbox of this run")
}

/// Runs all of `piece`, in a loop that has `len` iterations.
fn run<P, X: Spread<P>>(passes: &mut Passes<'_, P>, mut piece: Piece<'_, P::Source>, len: usize, link: &Link)
where
    P: Program<Sinks: Shipped, Fold: Fold<Step: Wire, Part: Wire>>,
{
    let (fold, all, ours): (&P::Fold, Range<usize>, Range<usize>) =
        (passes.program.fold(), piece.range(), share(passes, piece.range(), link));
    let Outbox { results, forks } = run_share::<P, X>(passes, piece.lend(ours.clone()), len);

    let holding: Holding = passes.holding;
    let leaf = |start: usize, steps: Vec<Step<P>>| {
        let (mut lanes, block): (Lanes<P>, Range<usize>) = (fold.lanes(), start..start + steps.len());
        let addends = Vec::from_iter(steps.iter().map(P::Fold::addend));
        for (offset, step) in steps.into_iter().enumerate() {
            fold.absorb_at(&mut lanes, offset, step);
        }
        fold.seal_kept(&mut lanes, block, &addends)
    };
    let merge = |left: Part<P>, right: Part<P>| fold.merge(left, right);
    let rules: Rules<_, _> = Rules { block: passes.cuts.block, leaf, merge };
    // An exact fold has parts of any length, and no use for the tree.
    let mut stretch: Stretch<Step<P>, Part<P>> = Stretch::new(ours.start);
    let mut exact: Option<Part<P>> = None;
    for result in results {
        match result {
            Piecework::Block(_, part) if P::Fold::EXACT => exact = exact.into_iter().chain([part]).reduce(merge),
            Piecework::Block(end, value) => {
                rules.push_node(&mut stretch, Node { first_block: (end - 1) / rules.block, level: 0, value }, end)
            }
            Piecework::Steps(steps) => rules.push_items(&mut stretch, steps),
        }
    }
    let loaded = |first: &P::Sinks, cargo| {
        // A patch is the fork that allocates least, and that adds up what it is joined with.
        let mut fork: P::Sinks = first.empty_fork(if holding == Holding::Log { Holding::Log } else { Holding::Patch });
        fork.load(cargo);
        fork
    };
    // Where the grouping of the forks is free, only their join travels on.
    let is_free: bool = !P::Sinks::SCATTERS && passes.cuts.stretch.is_none();
    let packed = |forks: Vec<P::Sinks>| -> Vec<_> {
        let forks = forks.into_iter();
        if is_free {
            Vec::from_iter(forks.reduce(joined(Hands::ALONE)).map(Shipped::unload))
        } else {
            forks.map(Shipped::unload).collect()
        }
    };
    let cargo: Vec<_> = packed(forks);

    let all_ranks = link.join(None, (stretch, exact, cargo), |mut left, right| {
        left.2.extend(right.2);
        if is_free {
            left.2 = packed(left.2.into_iter().map(|cargo| loaded(&passes.ledger.sinks, cargo)).collect());
        }
        let stretch: Stretch<Step<P>, Part<P>> = if P::Fold::EXACT { left.0 } else { rules.join(left.0, right.0) };
        (stretch, left.1.into_iter().chain(right.1).reduce(merge), left.2)
    });
    let (Stretch { head, nodes, tail, .. }, exact, cargo) = all_ranks.expect("every rank gets the result");
    let ledger = &mut passes.ledger;
    head.into_iter().for_each(|step: Step<P>| ledger.collector.step(fold, step));
    for Node { first_block, level, value } in nodes {
        ledger.collector.subtree(fold, all.end.min((first_block + (1 << level)) * rules.block), level, value);
    }
    tail.into_iter().for_each(|step: Step<P>| ledger.collector.step(fold, step));
    exact.into_iter().for_each(|part: Part<P>| ledger.collector.part(fold, all.end, part));
    for cargo in cargo {
        ledger.enter_sinks(loaded(&ledger.sinks, cargo), holding);
    }
    (ledger.done, ledger.stopped) = (all.end, ledger.collector.is_lost() || ledger.sinks.is_lost());
}

#[inline(never)]
fn drive<P, X: Spread<P>>(
    program: &P,
    mut piece: Piece<'_, P::Source>,
    behind: usize,
    sinks: P::Sinks,
    link: &Link,
) -> Ran<P>
where
    P: Program<Sinks: Shipped, Fold: Fold<Step: Wire, Part: Wire>>,
{
    let (shape, len, cells): (&Shape, usize, Option<usize>) = (P::SHAPE, piece.range().len(), sinks.cells());
    let is_ready: bool = program.fold().is_ready();
    let terms = [
        ("whether a minimum or a maximum starts as NaN", u64::from(is_ready)),
        ("how far the slices of a loop reach", len as u64),
        ("the length of a target", cells.map_or(u64::MAX, |cells: usize| cells as u64)),
    ];
    link.agree(terms, 0, (), |(), ()| ());
    if len == 0 || !is_ready {
        return Outcome::deferred(behind);
    }
    let (short, extent): (bool, Extent) =
        (shape.is_short(len), Extent { len: Some(len), behind, stretch: shape.stretch(Some(len)) });
    let is_whole: bool = (short && !shape.costly) || (shape.stretches != Stretches::Never && extent.stretch.is_none());
    // The macro cannot see that `v` is a `&mut [T]`, whose items every rank must then change.
    let is_unrepeatable: bool = P::Source::WRITES || (P::Fold::FALLIBLE && has_effects::<P>());
    let Some(cells) = cells.filter(|_| !is_whole && !is_unrepeatable) else {
        return decline::<P>(usize::MAX);
    };
    let outlook: Outlook<'_> = Outlook { shape, is_staged: false, len, cells, threads: None };
    let mut passes: Passes<'_, P> = Passes::new(program, sinks, extent, short);
    let choice: Choice = if !P::Sinks::SCATTERS || short {
        Choice::IN_ORDER
    } else if extent.stretch.is_none() && outlook.wants_sample::<P::Sinks>() {
        // Every rank runs the sample itself.
        sampled::run::<P, X>(&mut passes, &mut piece, outlook, |passes: &mut Passes<'_, P>, piece| {
            run::<P, X>(passes, piece, len, link)
        })
    } else {
        outlook.whole(&Sample::default())
    };
    // Pages give the bits of a copy, which is simpler to send.
    passes.choose::<X>(Choice {
        holding: if choice.holding == Holding::Pages { Holding::Copy } else { choice.holding },
        ..choice
    });
    if !passes.ledger.stopped && !piece.range().is_empty() {
        run::<P, X>(&mut passes, piece, len, link);
    }
    passes.conclude(behind)
}

impl<H: Shaped, S: Source, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, B> Builder<'_, H, S, AtHand, T, Sc, F, K, A, B>
where
    A: Stages<S, T, Sc::Cursors>,
    B: Fn(Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    /// Runs a loop of one stage on all the ranks, each with the threads that `X` gives it.
    pub fn run_across<X: Spread<Closures<H, S, T, Sc, F, K, A, B>>>(
        self,
        link: &Link,
        _: X,
    ) -> Outcome<F::State, Sc::Values>
    where
        K: Shipped,
        F: Fold<Step: Wire, Part: Wire>,
    {
        if let Some(why) = self.obstacle() {
            return fall_back::<Closures<H, S, T, Sc, F, K, A, B>>(why);
        }
        drive::<_, X>(&self.closures, self.source.piece, self.source.behind, self.sinks, link)
    }
}

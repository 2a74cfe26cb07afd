//! A loop whose iterations the ranks share. Every rank has the inputs, and gets the whole result.
//!
//! The choices that decide the bits are those of one process. Each rank runs its share into an outbox, and the
//! outboxes are joined and then entered on every rank, as the batches of threads would be. Between two stages, what the
//! scans carry passes from each rank to the next.

use super::link::Link;
use super::runs::no_runs;
use super::stretch::{Node, Rules, Stretch};
use crate::entry::builder::Builder;
use crate::kernel::batches::{State, Summary, Typed};
use crate::kernel::collector::{Open, Piecework};
use crate::kernel::handle::Bound;
use crate::kernel::outcome::Ran;
use crate::kernel::program::{Part, Step};
use crate::kernel::{AtHand, EarlyStages, Loop, Outcome, Program, Ready, Tape};
use crate::pool;
use crate::pool::Flow;
use crate::pool::helpers::Helpers;
use crate::schedule::batch::Batch;
use crate::schedule::copies::Outlook;
use crate::schedule::cuts::Cuts;
use crate::schedule::decide::{MAY_PANIC_AHEAD, Scatter, scatter};
use crate::schedule::profile::Glance;
use crate::schedule::table::{Erased, unbox};
use crate::schedule::{Call, Choice, Driver, Job, Plan, Reason, Site, Stages};
use crate::shape::{Shaped, Stretches};
use crate::source::{Item, Items, Source};
use crate::state::shipped::Shipped;
use crate::state::{Fold, Holding, Scans, Sinks};
use crate::wire::Wire;

use std::ops::Range;

/// Batches for each thread, so that uneven ones even out.
const BATCHES: usize = 16;

/// A rank keeps what its early stages have computed until its turn comes, for about this many iterations at a time.
const LONGEST_SHARE: usize = 1 << 20;

type Carry<P> = <<P as Program>::Scans as Scans>::Carry;
type Values<P> = <<P as Program>::Scans as Scans>::Values;

/// A loop whose state can pass between ranks.
trait Sendable:
    Program<Sinks: Shipped, Fold: Fold<Step: Wire, Part: Wire>, Scans: Scans<Carry: Wire + Clone, Values: Wire>>
{
}

impl<P> Sendable for P where
    P: Program<Sinks: Shipped, Fold: Fold<Step: Wire, Part: Wire>, Scans: Scans<Carry: Wire + Clone, Values: Wire>>
{
}

/// How far some consecutive ranks have got.
#[derive(serde::Serialize, serde::Deserialize)]
struct Reached<C, V> {
    /// The first iteration that is left to the plain loop, and whether that is because a scan could not be trusted.
    stop: Option<(usize, bool)>,
    carry: C,
    /// The scanned variables after the latest iteration, if there was one.
    values: Option<V>,
}

/// What a rank's share has come to.
struct Outbox<P: Program> {
    results: Vec<Piecework<P::Fold>>,
    forks: Vec<P::Sinks>,
    reached: Reached<Carry<P>, Values<P>>,
}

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
        let [start, len] = items.start_and_len();
        let terms = [
            ("which loop to run, or its options", text),
            ("the length of a loop", len),
            ("where a loop starts", start),
        ];
        self.agree(terms, 0, (), |(), ()| ());
    }
}

/// The iterations of `all` that `link`'s rank runs.
fn share(cuts: Cuts, all: Range<usize>, link: &Link) -> Range<usize> {
    let part = |count: usize, rank: usize| (count as u128 * rank as u128).div_ceil(link.size as u128) as usize;
    if cuts.segment.is_some() {
        let next = |&start: &usize| (start < all.end).then(|| cuts.end(start, 1).min(all.end));
        let ends: Vec<usize> = std::iter::successors(Some(all.start), next).collect();
        return ends[part(ends.len() - 1, link.rank)]..ends[part(ends.len() - 1, link.rank + 1)];
    }
    // Cutting a block sends its steps, which only a loop of few blocks needs.
    let unit = if all.len() / cuts.block >= BATCHES * link.size {
        cuts.block
    } else {
        cuts.stretch.unwrap_or(1).max(cuts.strip)
    };
    let cut = |rank: usize| match part(all.len(), rank) {
        0 => all.start,
        offset => (all.start + offset).next_multiple_of(unit).min(all.end),
    };
    cut(link.rank)..cut(link.rank + 1)
}

/// Runs `ours`, of a loop that has `len` iterations.
///
/// # Safety
/// The driver and the stages are those of a `P`.
unsafe fn run_share<P: Sendable>(
    driver: &mut Driver<'_>,
    stages: &dyn Stages,
    ours: Range<usize>,
    len: usize,
    link: &Link,
) -> Outbox<P> {
    let (block, threads) = (driver.cuts.block, if driver.job.sharing.threads() > 1 { pool::start() } else { 1 });
    let is_slow = P::SHAPE.costly && ours.len() < threads * block;
    let batch = (ours.len() / (threads * BATCHES)).max(if is_slow { 1 } else { block });
    let helpers = driver.job.sharing.allow((threads - 1).min(ours.len() / batch / 2));
    let (mut results, mut forks, mut stop, mut values) = (Vec::new(), Vec::new(), None, None);
    let mut to_outbox = |batch: &mut Batch<'_>, fork| {
        if let Some(payload) = batch.panic.take() {
            std::panic::resume_unwind(payload);
        }
        // SAFETY: the caller's.
        let (typed, fork) = unsafe {
            (&mut *std::ptr::from_mut(batch.stages()).cast::<Typed<'_, P::Tape, P::Scans, P::Fold>>(), unbox(fork))
        };
        results.append(&mut typed.held.results);
        forks.push(fork);
        if !batch.range.is_empty() {
            values = Some(P::Scans::values(&typed.cursors));
        }
        stop = batch.is_stopped.then_some((batch.range.end, batch.is_redone));
        Flow::last_if(batch.is_stopped)
    };
    let mut is_dropped = false;
    let mut relay = |carry: Erased<'_>, take_turn: &mut dyn FnMut(Erased<'_>, bool) -> bool| {
        // SAFETY: the caller's.
        let carry = unsafe { carry.restore::<Carry<P>>() };
        link.hand_on(|incoming| {
            if let Some(incoming) = incoming {
                (*carry, is_dropped) = incoming;
            }
            let has_stopped = take_turn(Erased::of(carry), is_dropped);
            (carry.clone(), has_stopped)
        });
    };
    // SAFETY: only this rank runs these iterations, and there are helpers only if the loop may be shared.
    driver.with_spread(stages, driver.cuts, len, Some(&mut to_outbox), |spread| unsafe {
        match P::AHEAD {
            0 => _ = spread.run(ours.clone(), batch, helpers),
            _ => _ = spread.by_stage(&Vec::from_iter(spread.cuts.batches(ours.clone(), batch)), helpers, &mut relay),
        }
    });
    // SAFETY: the caller's.
    let carry = unsafe { driver.carry.reborrow().restore::<Carry<P>>() }.clone();
    Outbox {
        results,
        forks,
        reached: Reached { stop: stop.or(is_dropped.then_some((ours.start, false))), carry, values },
    }
}

/// Runs the iterations up to `end`, in a loop that has `len`, unless a scan stops it. Returns the scanned variables, if it has
/// got any further.
///
/// # Safety
/// The driver and the stages are those of `program`.
unsafe fn run_round<'l, P: Sendable>(
    program: &'l Loop<P>,
    driver: &mut Driver<'l>,
    stages: &dyn Stages,
    end: usize,
    len: usize,
    link: &Link,
) -> Option<Values<P>> {
    let (fold, Driver { cuts, holding, .. }) = (&program.fold, &*driver);
    let (cuts, holding) = (*cuts, *holding);
    let ours = share(cuts, driver.totals.done..end, link);
    // SAFETY: the caller's.
    let Outbox { results, forks, reached } = unsafe { run_share::<P>(driver, stages, ours.clone(), len, link) };
    let totals = &mut driver.totals;
    // SAFETY: as above.
    let pattern = unsafe { totals.sinks.erased().restore::<P::Sinks>() }.empty_fork(Holding::Log);
    let leaf = |start: usize, steps: Vec<Step<P>>| {
        let (mut open, block) = (Open::new(fold), start..start + steps.len());
        steps.into_iter().enumerate().for_each(|(offset, step)| open.absorb(fold, offset, step));
        open.seal(fold, block)
    };
    let merge = |left: Part<P>, right: Part<P>| fold.merge(left, right);
    let rules = Rules { block: cuts.block, leaf, merge };
    // An exact fold has parts of any length, and no use for the tree.
    let mut stretch = Stretch::new(ours.start);
    let mut exact = None;
    for result in results {
        match result {
            Piecework::Part(_, part) if P::Fold::EXACT => exact = exact.into_iter().chain([part]).reduce(merge),
            Piecework::Part(end, value) => {
                rules.push_node(&mut stretch, Node { first_block: (end - 1) / rules.block, level: 0, value }, end)
            }
            Piecework::Steps(steps) => rules.push_items(&mut stretch, steps),
        }
    }
    let loaded = |cargo| {
        // A patch is the fork that allocates least, and that adds up what it is joined with.
        let mut fork = pattern.empty_fork(if holding == Holding::Log { Holding::Log } else { Holding::Patch });
        fork.load(cargo);
        fork
    };
    // Where the grouping of the forks is free, only their join travels on.
    let is_free = !P::Sinks::SCATTERS && cuts.stretch.is_none();
    let packed = |forks: Vec<P::Sinks>| -> Vec<_> {
        let forks = forks.into_iter();
        if is_free {
            Vec::from_iter(
                forks.reduce(|mut left, right| (left.join(right, Helpers::NONE), left).1).map(Shipped::unload),
            )
        } else {
            forks.map(Shipped::unload).collect()
        }
    };
    let cargo = packed(forks);

    let all_ranks = link.join(None, (stretch, exact, cargo, reached), no_runs, |mut left, right| {
        if left.3.stop.is_some() {
            return left;
        }
        left.2.extend(right.2);
        if is_free {
            left.2 = packed(left.2.into_iter().map(loaded).collect());
        }
        let stretch = if P::Fold::EXACT { left.0 } else { rules.join(left.0, right.0) };
        (
            stretch,
            left.1.into_iter().chain(right.1).reduce(merge),
            left.2,
            Reached { values: right.3.values.or(left.3.values), ..right.3 },
        )
    });
    let (Stretch { head, nodes, tail, .. }, exact, cargo, reached) = all_ranks.expect("every rank gets the result");
    let (end, is_redone) = reached.stop.unwrap_or((end, false));
    // SAFETY: as above.
    *unsafe { driver.carry.reborrow().restore::<Carry<P>>() } = reached.carry;
    // SAFETY: as above.
    let collector = &mut unsafe { totals.summary.reborrow().restore::<Summary<P::Scans, P::Fold>>() }.collector;
    collector.take(fold, &mut Vec::from_iter((!head.is_empty()).then_some(Piecework::Steps(head))));
    for Node { first_block, level, value } in nodes {
        collector.subtree(fold, end.min((first_block + (1 << level)) * cuts.block), level as usize, value);
    }
    collector.take(fold, &mut Vec::from_iter((!tail.is_empty()).then_some(Piecework::Steps(tail))));
    exact.into_iter().for_each(|part| collector.subtree(fold, end, 0, part));
    let is_lost = collector.flow() == Flow::Last;
    for cargo in cargo {
        // SAFETY: the fork has the type of the sinks, and no iterations.
        unsafe { totals.enter_fork(Box::new(loaded(cargo)), holding) };
    }
    (totals.done, totals.is_redone) = (end, is_redone);
    totals.is_stopped = reached.stop.is_some() || is_lost || totals.sinks.status().is_lost;
    reached.values
}

/// Why every rank must run the whole of `call` by itself, if it must. This is collective.
fn obstacle(plan: &Plan, call: &Call, link: &Link) -> Option<Reason> {
    let (shape, len) = (plan.shape, call.len.unwrap_or(0));
    if let Some(why) = call.obstacle {
        return Some(Reason::Obstacle(why));
    }
    let terms = [
        ("whether a minimum or a maximum starts as NaN", u64::from(call.is_ready)),
        ("how far the slices of a loop reach", len as u64),
        ("the length of a target", call.cells.map_or(u64::MAX, |cells| cells as u64)),
    ];
    link.agree(terms, 0, (), |(), ()| ());
    if len == 0 || !call.is_ready {
        return Some(Reason::NotReady);
    } else if plan.may_panic_ahead() {
        return Some(Reason::Obstacle(MAY_PANIC_AHEAD));
    }
    let is_whole = plan.is_left_short(len) || shape.stretches != Stretches::Never && shape.stretch(call.len).is_none();
    // The macro cannot see that `v` is a `&mut [T]`, whose items every rank must then change.
    let is_unrepeatable = plan.writes_items || plan.fold.is_fallible && plan.has_effects();
    (is_whole || is_unrepeatable || call.cells.is_none()).then_some(Reason::AsFast)
}

#[inline(never)]
fn drive<P: Sendable>(
    Ready { program, items, sinks, .. }: &mut Ready<'_, P, AtHand>,
    job: &Job<'_>,
    link: &Link,
) -> Ran<P> {
    let (&Job { plan, call, .. }, program, len) = (job, &*program, items.end());
    let (bound, is_short) = (Bound(program, items.reborrow()), plan.shape.is_short(len));
    let handle = bound.handle();
    let (mut state, mut stages) = (State::new(&program.scans, &program.fold, job, is_short), Typed::new(&handle));
    // SAFETY: all is of this loop, and each iteration runs once.
    let mut driver = unsafe { Driver::new(job, is_short, state.erased(), sinks) };
    let mut values = None;
    let mut run = |driver: &mut _, stages: &mut dyn Stages, end| {
        let driver: &mut Driver<'_> = driver;
        while !driver.totals.is_stopped && driver.totals.done < end {
            let (cuts, left) = (&driver.cuts, driver.totals.done..end);
            let batches = link.size * LONGEST_SHARE.div_ceil(cuts.end(0, LONGEST_SHARE));
            let last = || cuts.batches(left, LONGEST_SHARE).take(batches).last().map_or(end, |last| last.end);
            let until = if P::AHEAD == 0 { end } else { last() };
            // SAFETY: as above.
            values = unsafe { run_round(program, driver, stages, until, len, link) }.or(values.take());
        }
    };
    let choice = match scatter(plan, len, call.cells.unwrap_or(0), None) {
        Scatter::Chosen(choice) => choice,
        // Every rank runs the sample itself.
        Scatter::Sampled { cells, threads } => {
            driver.inspect(&mut stages, Outlook { plan, len, cells, threads }, &mut run)
        }
    };
    // Pages give the bits of a copy, which is simpler to send.
    driver.choose(Choice {
        holding: if choice.holding == Holding::Pages { Holding::Copy } else { choice.holding },
        ..choice
    });
    run(&mut driver, &mut stages, len);
    let progress = driver.finish();
    drop(driver);
    let Outcome { progress, carried } = state.conclude(&program.fold, plan, sinks, progress);
    Outcome { progress, carried: carried.map(|(folds, after_sample)| (folds, values.unwrap_or(after_sample))) }
}

impl<H: Shaped, S: Source, T: Tape, Sc: Scans, F: Fold, K: Sinks, A, V, B>
    Builder<'_, H, S, AtHand, T, Sc, F, K, A, (V, B)>
where
    A: EarlyStages<S, T, Sc::Cursors>,
    B: Fn(&V, Item<'_, S>, &mut T, &mut Sc::Cursors, &mut K, &mut F::Step, bool),
{
    /// Runs the loop on all the ranks.
    pub fn run_across(self, link: &Link) -> Outcome<F::State, Sc::Values>
    where
        K: Shipped,
        F: Fold<Step: Wire, Part: Wire>,
        Sc: Scans<Carry: Wire + Clone, Values: Wire>,
    {
        let ready = &mut self.ready();
        let (plan, call) = (<(H, S, T, Sc, F, K, A, V, B)>::PLAN, ready.call);
        if let Some(reason) = obstacle(plan, &call, link) {
            return Outcome { progress: reason.progress(plan.shape, call.behind), carried: None };
        }
        let (glance, sharing) = (Glance { is_brief: false, is_hurried: false, thinning: 1 }, ready.sharing);
        drive(ready, &Job { plan, call, site: &Site::new(), glance, shortcut: None, head: None, sharing }, link)
    }
}

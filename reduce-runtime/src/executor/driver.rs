//! Chooses how a loop runs: as the plain loop, in plain order, as one block, flat, or in batches.

use super::builder::Handover;
use super::flat;
use super::kernel::{LONGEST_NARROW, only_block};
use super::outcome::{Outcome, Ran, UNREACHABLE, conclude, decline, fall_back, forgo, has_effects};
use super::pace::{Pacer, Site, is_hurried};
use super::passes::Passes;
use super::pool;
use super::program::{Carry, Cursors, Program};
use super::report::report;
use super::sampled;
use super::shape::{SHORT, SHORT_INNER_SUM, Shape, Strategy, Stretches};
use super::sites::Sites;
use super::spread::{Alone, Spread};
use super::stack;
use super::trial::{self, Race, Trial};
use crate::algebra::Redo;
use crate::algebra::monoid::overflow;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::scatter::strategy::auto::{Choice, Outlook, Sample, is_always_in_order};
use crate::sinks::{Extent, Sinks};
use crate::source::items::Progress;
use crate::source::{Item, Peeked, Source};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Below this length the compiler's own vectors are as good as ours, where any order will do.
const SHORT_EXACT: usize = 512;

/// The operations that pay for calling a kernel, however few the iterations.
const WORTH_A_KERNEL: usize = 2048;

/// With no optimization, it takes about this many threads to make up for what the executor adds to a light body.
const UNOPTIMIZED_THREADS: usize = 6;

/// The plain loop looks this far for an exit, where any order will do, before threads are woken.
const NEARBY_EXIT: usize = 1 << 16;
/// A scatter of this length is sure to want threads, and must know their number to choose its copies.
const LONG_SCATTER: usize = 1 << 18;

/// Whether the plain loop gives all but the scatter targets the very values that we do.
#[inline(always)]
pub fn is_exact<P: Program>(extent: Extent) -> bool {
    P::Fold::EXACT && P::Scans::EXACT && !P::SHAPE.nested && extent.stretch.is_none()
}

/// Whether one thread has nothing to gain over the plain loop.
#[inline(always)]
const fn needs_threads<P: Program>() -> bool {
    P::AHEAD > 0 || P::Sinks::ANY
}

/// Whether the loop does little but make an update or two of slices. Our kernel has fewer bounds checks than the plain loop, and is
/// unrolled. With more updates it loses, as it must load its inputs again after each store.
#[inline(always)]
const fn is_bare_scatter<P: Program>() -> bool {
    P::AHEAD == 0
        && P::Sinks::ACCESSES
        && !P::Sinks::KEYED
        && P::SHAPE.only_updates
        && P::SHAPE.updates <= 2
        && !P::SHAPE.costly
}

/// Where a loop's items come from, which decides how it is driven.
pub trait Supply<S>: Sized {
    fn run<P: Program<Source = S>, X: Spread<P>>(
        program: P,
        source: Handover<'_, S, Self>,
        sinks: P::Sinks,
        sites: &Sites,
    ) -> Ran<P>;

    #[inline(always)]
    fn run_inner<P: Program<Source = S>>(_: P, _: Handover<'_, S, Self>, _: P::Sinks) -> Ran<P> {
        decline::<P>(usize::MAX)
    }
}

/// The source has them all.
pub struct AtHand;

type Rest<'p, P> = Handover<'p, <P as Program>::Source, AtHand>;

/// What a path that calls out of line takes with it. Packed where that path starts, these stay in
/// registers on the others.
pub type Packed<'p, P> = (P, Rest<'p, P>, <P as Program>::Sinks);

impl<S: Source> Supply<S> for AtHand {
    #[inline(always)]
    fn run<P: Program<Source = S>, X: Spread<P>>(
        program: P,
        mut source: Rest<'_, P>,
        sinks: P::Sinks,
        sites: &Sites,
    ) -> Ran<P> {
        // A light loop with an exit has run its head as written. A costly one takes that in short pieces, which have the same order.
        let head = P::SHAPE.short().saturating_sub(source.behind);
        let piece = head.min(P::SHAPE.short() - 1);
        let is_head = const { shares_its_head::<P>() } && (1..source.piece.range().len()).contains(&piece);
        if is_head {
            source.piece.truncate(piece);
        }
        let mut ran = begin::<P, X>((program, source, sinks), sites);
        if is_head {
            ran.progress.plain =
                if ran.progress.done == piece { 0 } else { ran.progress.plain.min(head - ran.progress.done) };
        }
        ran
    }

    #[inline(always)]
    fn run_inner<P: Program<Source = S>>(program: P, source: Rest<'_, P>, sinks: P::Sinks) -> Ran<P> {
        match source.piece.range().len() {
            // The compiler's own vectors serve exact operators.
            len if P::Fold::EXACT || P::Fold::DECLINES || P::SHAPE.is_short(len) => decline::<P>(usize::MAX),
            len if len <= P::SHAPE.block => one_block((program, source, sinks)),
            _ => in_blocks((program, source, sinks)),
        }
    }
}

/// Whether a costly loop's floats must have the order that a light one with an exit gives them. A flat sum keeps its own.
const fn shares_its_head<P: Program>() -> bool {
    let (shape, is_exact) = (P::SHAPE, P::Fold::EXACT && P::Scans::EXACT && P::Sinks::EXACT);
    shape.costly
        && shape.exit_stage.is_some()
        && (shape.scans || P::Sinks::SCATTERS)
        && matches!(shape.stretches, Stretches::Never)
        && !is_exact
}

#[inline(always)]
fn begin<P: Program, X: Spread<P>>((program, source, sinks): Packed<'_, P>, sites: &Sites) -> Ran<P> {
    let shape: &Shape = P::SHAPE;
    let len: usize = source.piece.range().len();
    // The macro moves what may be redone to an early stage, but cannot see that `v` is a `&mut [T]`.
    let unrepeatable: bool = (P::Fold::FALLIBLE && has_effects::<P>()) || (shape.replays && source.writes);
    let short: bool = shape.is_short(len);
    if len == 0 {
        // A column may come into range, as in `if i > 0 { out[i - 1] = … }`.
        report!(
            info,
            shape,
            "runs in order from iteration {}, where an index is out of range or rows overlap",
            source.behind
        );
        return Outcome::deferred(source.behind);
    }
    if unrepeatable {
        return fall_back::<P>("it changes its items, and an iteration may have to run twice");
    } else if shape.is_cautious() && shape.speculates(0) {
        return fall_back::<P>("code that may panic would have to run ahead");
    } else if short && const { !P::SHAPE.costly || lacks_plain_strips::<P>() } {
        return forgo::<P>();
    } else if sinks.cells().is_none() {
        return fall_back::<P>(UNREACHABLE);
    }
    if const { cfg!(unoptimized) && !P::SHAPE.costly && P::SHAPE.block == Shape::BLOCK }
        && is_plain::<P>(len)
        && X::threads() < UNOPTIMIZED_THREADS
        && !is_hurried::<P, X>()
    {
        return forgo::<P>();
    }
    if const { P::SHAPE.costly } {
        return choose::<P, X>((program, source, sinks), sites);
    }
    if len < SHORT_EXACT
        && is_plain::<P>(len)
        && gains_nothing_alone::<P>(len)
        && shape.is_few(len)
        && !is_hurried::<P, X>()
    {
        return forgo::<P>();
    }
    choose_apart::<P, X>((program, source, sinks), sites)
}

/// Whether only the user's own loop gives a short scan the plain order.
const fn lacks_plain_strips<P: Program>() -> bool {
    let is_exact = P::Fold::EXACT && P::Scans::EXACT;
    P::SHAPE.scans && !(is_exact || P::SHAPE.is_stepwise || P::SHAPE.nested)
}

/// Whether the plain loop gives `len` iterations the very values that we do, those of scatter targets too.
#[inline(always)]
fn is_plain<P: Program>(len: usize) -> bool {
    let shape: &Shape = P::SHAPE;
    is_exact::<P>(Extent { len: Some(len), behind: 0, stretch: shape.stretch(Some(len)) })
        && (P::Sinks::EXACT || shape.is_short(len) || (P::Sinks::SCATTERS && is_always_in_order(shape, len)))
}

/// Whether a nest has the plain loop's values, and rows so short that a kernel only adds to them.
#[inline(always)]
fn has_plain_rows<P: Program>(program: &P, extent: Extent) -> bool {
    (const { P::SHAPE.costly && P::Fold::EXACT && P::Scans::EXACT && P::Sinks::EXACT })
        && extent.stretch.is_none()
        && program.longest_inner() <= if P::SHAPE.nested { SHORT_INNER_SUM - 1 } else { LONGEST_NARROW }
}

/// Whether one thread runs `len` such iterations no faster than the plain loop does.
#[inline(always)]
fn gains_nothing_alone<P: Program>(len: usize) -> bool {
    let least: usize = match P::SHAPE.weight {
        _ if P::SHAPE.costly => SHORT_EXACT,
        _ if P::Fold::LANED => SHORT,
        weight => (WORTH_A_KERNEL / weight.max(1)).min(SHORT_EXACT),
    };
    (needs_threads::<P>() && !is_bare_scatter::<P>()) || len < least
}

/// A light loop gets here only if it is long. The call keeps the user's function small, and so its short loops fast.
#[inline(never)]
fn choose_apart<P: Program, X: Spread<P>>(packed: Packed<'_, P>, sites: &Sites) -> Ran<P> {
    choose::<P, X>(packed, sites)
}

#[inline(always)]
fn choose<P: Program, X: Spread<P>>((program, source, mut sinks): Packed<'_, P>, sites: &Sites) -> Ran<P> {
    let (shape, len): (&Shape, usize) = (P::SHAPE, source.piece.range().len());
    let extent: Extent = Extent { len: Some(len), behind: source.behind, stretch: shape.stretch(Some(len)) };
    let site: &Site = sites.of(if const { P::IS_FLAT && !X::HURRIES } {
        in_parts::<P, X> as *const ()
    } else {
        in_batches::<P, X> as *const ()
    });
    let is_vain: bool =
        P::Sinks::SCATTERS && !P::COPIES_BY_TIME && shape.logs_in_vain() && is_always_in_order(shape, len);
    // A `custom` variable that is updated in place cannot be shared out.
    let brief: bool = (shape.stretches != Stretches::Never && extent.stretch.is_none())
        || ((is_vain || site.is_brief(shape, len)) && !is_hurried::<P, X>());
    if brief && is_plain::<P>(len) && gains_nothing_alone::<P>(len) {
        return forgo::<P>();
    }
    if has_plain_rows(&program, extent) {
        let pacer: Pacer<'_> = Pacer::of::<P, X>(site, brief, false);
        if !pacer.is_hurried && pacer.will_stay_alone(len) {
            pacer.stand_aside(len);
            return forgo::<P>();
        }
    }
    if const { P::SHAPE.costly && (P::SHAPE.nested || !P::IS_FLAT) } && brief && shape.is_short(len) {
        sinks.prepare(extent);
        report!(debug, shape, "{len} iterations on 1 thread, in plain order");
        return in_order(&program, source, sinks);
    }
    let is_deep = const { P::SHAPE.costly } && stack::is_deep();
    let is_one_block: bool = if P::Sinks::SCATTERS {
        is_always_in_order(shape, len) && (len <= shape.block || is_exact::<P>(extent))
    } else {
        len <= shape.block
    };
    if const { P::AHEAD == 0 && !P::FOLLOWS && (!P::Sinks::SCATTERS || is_bare_scatter::<P>()) }
        && brief
        && is_one_block
        && !is_deep
    {
        sinks.prepare(extent);
        report!(debug, shape, "{len} iterations on 1 thread");
        return one_block((program, source, sinks));
    }
    stack::with_room_if(
        is_deep,
        #[inline(always)]
        || {
            if const { P::IS_FLAT && !X::HURRIES } {
                in_parts::<P, X>((program, source, sinks), site, brief)
            } else {
                in_batches::<P, X>((program, source, sinks), site, extent, brief)
            }
        },
    )
}

#[inline(never)]
fn in_parts<P: Program, X: Spread<P>>(packed: Packed<'_, P>, site: &Site, brief: bool) -> Ran<P> {
    flat::run::<P, X>(packed, &mut Pacer::of::<P, X>(site, brief, false))
}

/// Takes each iteration through all the stages, as strips of one.
#[inline(always)]
fn in_order<P: Program>(program: &P, source: Rest<'_, P>, mut sinks: P::Sinks) -> Ran<P> {
    let Handover { mut piece, behind, .. } = source;
    let (fold, scans): (&P::Fold, &P::Scans) = (program.fold(), program.scans());
    let mut state: Result<<P::Fold as Fold>::State, Redo> = Ok(fold.start());
    let (mut carry, mut last): (Carry<P>, Cursors<P>) = (scans.start(piece.range().len()), scans.cursors());
    let mut done: usize = 0;
    'iterations: for i in piece.range() {
        let (mut tape, mut cursors): (P::Tape, Cursors<P>) = (P::Tape::default(), scans.cursors());
        for stage in 0..P::AHEAD {
            let is_serial: bool = P::SHAPE.is_serial(stage);
            if is_serial {
                _ = scans.advance(stage, &mut carry, &mut cursors);
            }
            let mut ran: Cursors<P> = cursors;
            let exits = |_, item: Peeked<'_, P::Source>| program.ahead(stage, item, &mut tape, &mut ran);
            let run = AssertUnwindSafe(|| piece.lend(i..i + 1).find(exits).is_some());
            let is_left = if P::SHAPE.may_give_up(stage) { catch_unwind(run).unwrap_or(true) } else { run() };
            if is_left {
                break 'iterations;
            }
            let strip: &mut Cursors<P> = if is_serial {
                &mut ran
            } else {
                scans.keep(stage, &mut cursors, &ran);
                &mut cursors
            };
            if scans.advance(stage, &mut carry, strip).is_err() {
                if P::SHAPE.has_called(stage) {
                    overflow();
                }
                break 'iterations;
            }
        }
        piece.lend(i..i + 1).each(|_, item: Item<'_, P::Source>| {
            sinks.at(i);
            let step = program.commit(item, &mut tape, &mut cursors, &mut sinks);
            state = std::mem::replace(&mut state, Err(Redo)).and_then(|state| fold.step(state, i, step));
        });
        (last, done) = (cursors, i + 1);
    }
    conclude::<P>(state, &mut sinks, &last, behind, done)
}

#[inline(always)]
fn one_block<P: Program>((program, source, mut sinks): Packed<'_, P>) -> Ran<P> {
    let Handover { piece, behind, .. } = source;
    let (fold, len): (&P::Fold, usize) = (program.fold(), piece.range().end);
    let part = if const { P::SHAPE.inner && P::SHAPE.call_stage.is_none() } {
        // An inner loop whose lanes cancel runs as written, which takes no more code, unless that would repeat a call.
        only_block(&program, piece, &mut sinks, |_, _| Err(Redo))
    } else {
        Ok(flat::summarize(&program, piece, &mut sinks))
    };
    conclude::<P>(
        part.and_then(|part| fold.apply(fold.start(), part)),
        &mut sinks,
        &program.scans().cursors(),
        behind,
        len,
    )
}

/// For a long inner loop.
#[inline(never)]
fn in_blocks<P: Program>(packed: Packed<'_, P>) -> Ran<P> {
    flat::run::<P, Alone>(packed, &mut Pacer::of::<P, Alone>(&Site::new(), true, false))
}

#[inline(never)]
fn in_batches<P: Program, X: Spread<P>>(
    (ref program, mut source, sinks): Packed<'_, P>,
    site: &Site,
    extent: Extent,
    brief: bool,
) -> Ran<P> {
    let (shape, len): (&Shape, usize) = (P::SHAPE, source.piece.range().len());
    let (short, exact): (bool, bool) = (shape.is_short(len), is_exact::<P>(extent));
    let outlook: Option<Outlook<'_>> = (P::Sinks::SCATTERS && !short && !source.is_in_order).then(|| Outlook {
        shape,
        is_staged: P::AHEAD > 0,
        len,
        cells: sinks.cells().unwrap_or(0),
        threads: P::Sinks::EXACT
            .then(|| if len >= LONG_SCATTER && X::threads() > 1 { pool::start() } else { X::threads() }),
    });
    let sampled: Option<Outlook<'_>> =
        outlook.filter(|outlook: &Outlook<'_>| extent.stretch.is_none() && outlook.wants_sample::<P::Sinks>());
    let mut choice: Choice = outlook.map_or(Choice::IN_ORDER, |outlook: Outlook<'_>| outlook.whole(&Sample::default()));
    // One thread stops at the first exit, and so runs nothing past it.
    let alone: bool = brief || shape.is_cautious();
    let logs: bool = P::Sinks::SCATTERS && choice.segment.is_none() && sampled.is_none();
    let mut pacer: Pacer<'_> = Pacer::of::<P, X>(site, alone, logs);
    if const { P::COPIES_BY_TIME } && logs {
        pacer.allow_copies(sinks.cells());
    }

    let mut race: Option<Race> = None;
    if const { P::Fold::EXACT && P::Scans::EXACT && needs_threads::<P>() }
        && exact
        && (P::Sinks::EXACT || logs)
        && !pacer.is_hurried
    {
        match against_plain::<P>(site, &pacer, &source, logs) {
            Trial::Plain(usize::MAX) => return forgo::<P>(),
            Trial::Plain(iterations) => return decline::<P>(iterations),
            Trial::Run(started) => race = started,
        }
    }
    let mut passes: Passes<'_, P> = Passes::new(program, sinks, extent, short);
    if const { P::Sinks::SCATTERS && P::AHEAD == 0 }
        && let Some(outlook) = sampled
    {
        choice = sampled::run::<P, X>(&mut passes, &mut source.piece, outlook, |passes: &mut Passes<'_, P>, piece| {
            passes.run::<X>(piece, &mut Pacer::of::<P, X>(site, false, false), len);
        });
        // From here on the plain loop gives the same bits, so timing may choose.
        if exact && choice.segment.is_none() && !source.piece.range().is_empty() && !passes.ledger.stopped {
            let ran: Ran<P> = passes.conclude(source.behind);
            return Outcome { progress: Progress { plain: 0, is_in_order: true, ..ran.progress }, ..ran };
        }
        pacer = Pacer::of::<P, X>(site, alone, choice.segment.is_none());
    }
    passes.choose::<X>(choice);
    passes.run::<X>(source.piece, &mut pacer, len);
    let ran: Ran<P> = passes.conclude(source.behind);
    if let Some(race) = race {
        site.record.judge(race, ran.progress.done);
    }
    ran
}

/// Whether to run a loop whose result is the plain loop's either way.
#[inline(always)]
fn against_plain<P: Program>(site: &Site, pacer: &Pacer<'_>, source: &Rest<'_, P>, logs: bool) -> Trial {
    let (shape, len): (&Shape, usize) = (P::SHAPE, source.piece.range().len());
    let is_one_pass: bool = P::ABREAST && !P::Scans::OBSERVED;
    if !is_one_pass && pacer.will_stay_alone(len) {
        pacer.stand_aside(len);
        return Trial::Plain(usize::MAX);
    }
    if shape.exit_stage.is_some() && !shape.costly && source.behind < NEARBY_EXIT && P::Sinks::EXACT {
        return Trial::Plain(NEARBY_EXIT);
    }
    let is_twice: bool = (P::Scans::ANY || P::Sinks::BUFFERS) && P::Sinks::EXACT;
    let is_copied: bool = P::Sinks::BUFFERS || (logs && shape.strategy == Strategy::Auto);
    // A loop with a block of its own runs in those blocks, whatever that costs.
    if !(is_twice || is_copied) || shape.block != Shape::BLOCK {
        return Trial::Run(None);
    }
    let is_first: bool = source.behind == 0 || source.is_in_order;
    let is_in_doubt: bool =
        (is_twice && site.is_slight(shape)) || (is_copied && is_first && len >= trial::SHORTEST_COSTLY);
    site.record.trial(source.behind, len, is_in_doubt)
}

//! A loop that the driver runs in batches.

use super::ahead::Ahead;
use super::call_if;
use super::collector::{Collector, Held};
use super::commit::Work;
use super::outcome::{Ran, conclude};
use super::program::{Carry, Cursors, Program};
use crate::algebra::Redo;
use crate::pool::pipeline::Flow;
use crate::schedule::decide::{Call, Paced};
use crate::schedule::driver::{Driver, Job};
use crate::schedule::table::{Commit, Erased, Pass, Stages};
use crate::source::items::Progress;
use crate::source::piece::Piece;
use crate::state::fold::scan::Scans;
use crate::state::sinks::Sinks;

/// What the batches of a run add up to.
pub struct Summary<P: Program> {
    pub collector: Collector<P::Fold>,
    /// The scanned variables after the latest iteration.
    cursors: Cursors<P>,
}

/// The state that a driver holds without its types.
pub struct State<P: Program> {
    summary: Summary<P>,
    carry: Carry<P>,
    is_short: bool,
}

impl<P: Program> State<P> {
    /// A loop that `is_short` runs in plain order.
    pub fn new(program: &P, sinks: &mut P::Sinks, call: &Call, is_short: bool) -> Self {
        sinks.prepare(call.extent(P::PLAN));
        let summary = Summary {
            collector: Collector::new(program.fold(), P::PLAN, is_short),
            cursors: program.scans().cursors(),
        };
        Self { summary, carry: program.scans().start(call.strips(P::PLAN)), is_short }
    }

    /// # Safety
    /// As for [`Driver::new`], where the stages are a `Typed<P>`.
    pub unsafe fn driver<'l>(&'l mut self, job: &'l Job<'l>, sinks: &'l mut P::Sinks) -> Driver<'l> {
        // SAFETY: the caller's.
        unsafe { Driver::new(job, self.is_short, Erased::of(&mut self.summary), Erased::of(&mut self.carry), sinks) }
    }

    pub fn conclude(&mut self, program: &P, sinks: &mut P::Sinks, progress: Progress) -> Ran<P> {
        conclude::<P>(self.summary.collector.finish(program.fold()), sinks, &self.summary.cursors, progress)
    }
}

/// A loop, with the memory of one batch.
pub struct Typed<'t, P: Program> {
    program: &'t P,
    /// Every batch has all the items, and uses those that it is told to.
    items: Piece<'t, P::Source>,
    /// One for each iteration, unless there is nothing to tape.
    tapes: Vec<P::Tape>,
    /// One for each strip, if there are scans.
    strips: Vec<Cursors<P>>,
    /// The scanned variables after the latest iteration of the last stage.
    cursors: Cursors<P>,
    pub held: Held<P::Fold>,
}

impl<'t, P: Program> Typed<'t, P> {
    pub fn new(program: &'t P, items: Piece<'t, P::Source>) -> Self {
        Self {
            program,
            items,
            tapes: Vec::new(),
            strips: Vec::new(),
            cursors: program.scans().cursors(),
            held: Held::new(program.fold()),
        }
    }

    fn ahead(&mut self, pass: &mut Pass, piece: Piece<'_, P::Source>, carry: Option<&mut Carry<P>>) -> Option<usize> {
        let len = piece.end() - piece.start();
        if pass.stage == 0 && const { P::PLAN.has_tape } {
            self.tapes.clear();
            self.tapes.reserve_exact(len);
        }
        if pass.stage == 0 && P::Scans::ANY {
            self.strips.clear();
            self.strips.resize(len.div_ceil(pass.strip), self.program.scans().cursors());
        }
        let ahead = Ahead { stage: pass.stage, piece, tapes: &mut self.tapes, strip: pass.strip, carry };
        ahead.run(
            self.program,
            &mut self.strips[..len.div_ceil(pass.strip) * usize::from(P::Scans::ANY)],
            &mut pass.reached,
        )
    }
}

impl<P: Program> Stages for Typed<'_, P> {
    fn another(&self) -> Box<dyn Stages + '_> {
        // SAFETY: a batch uses only the items that are its alone.
        Box::new(Typed::new(self.program, unsafe { self.items.alias(self.items.range()) }))
    }

    unsafe fn run_ahead(&mut self, pass: &mut Pass, carry: Option<Erased<'_>>) -> Option<usize> {
        // SAFETY: the iterations are the batch's alone, and the carry is this loop's.
        let (piece, carry) = unsafe {
            (self.items.alias(pass.range.clone()), if let Some(carry) = carry { Some(carry.restore()) } else { None })
        };
        call_if!(P::AHEAD > 0, Self::ahead, (self, pass, piece, carry), None)
    }

    unsafe fn cross(&mut self, stage: usize, strips: usize, carry: Erased<'_>) -> Option<usize> {
        // SAFETY: the carry is this loop's.
        let (carry, all, mut index) = (unsafe { carry.restore() }, &mut *self.strips, 0);
        while P::Scans::ANY && index < strips {
            if let Err(Redo) = self.program.scans().advance(stage, carry, &mut all[index]) {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    unsafe fn commit(&mut self, commit: &Commit, sinks: Erased<'_>, totals: Option<Erased<'_>>) -> Flow {
        let (&Commit { ref range, first, strip, ref whole, keeps_steps }, fold) = (commit, self.program.fold());
        // SAFETY: the iterations are the batch's alone, and the sinks and the totals are this loop's.
        let (piece, sinks, mut summary) = unsafe {
            (
                self.items.alias(range.clone()),
                sinks.restore(),
                if let Some(totals) = totals { Some(totals.restore::<Summary<P>>()) } else { None },
            )
        };
        if keeps_steps {
            call_if!(P::KEEPS_STEPS, Held::make_places, (&mut self.held, fold, whole.len()), ());
        }
        let work = Work {
            piece,
            offset: range.start - whole.start,
            tapes: if const { P::PLAN.has_tape } { &mut self.tapes[range.start - first..] } else { &mut [] },
            strips: if P::Scans::ANY { &self.strips[(range.start - first) / strip..] } else { &[] },
            strip,
            cursors: &mut self.cursors,
            kept: if P::KEEPS_STEPS && keeps_steps { Some(&mut self.held.steps) } else { None },
            addends: &mut [],
        };
        let open = if let Some(summary) = &mut summary { &mut summary.collector.open } else { &mut self.held.open };
        work.run(self.program, &mut open.lanes, &mut open.addends, sinks);
        match summary {
            _ if range.end < whole.end => {}
            Some(Summary { collector, .. }) => {
                collector.fill(fold, range.end);
                return collector.flow();
            }
            None => self.held.close(fold, whole.clone(), keeps_steps),
        }
        Flow::Continue
    }

    unsafe fn enter(&mut self, has_run: bool, totals: Erased<'_>) -> Flow {
        // SAFETY: the totals are this loop's.
        let Summary::<P> { collector, cursors } = unsafe { totals.restore() };
        if has_run {
            *cursors = self.cursors;
        }
        collector.take(self.program.fold(), std::mem::take(&mut self.held.results));
        collector.flow()
    }
}

pub fn in_batches<P: Program>(
    program: &P,
    mut piece: Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
    job: &Job<'_>,
    paced: Paced,
) -> Ran<P> {
    let mut state = State::new(program, sinks, &job.call, P::SHAPE.is_short(piece.end()));
    // SAFETY: all is of this loop, and `run_paced` runs each iteration at most once.
    let progress = unsafe { state.driver(job, sinks) }.run_paced(&mut Typed::new(program, piece.reborrow()), paced);
    state.conclude(program, sinks, progress)
}

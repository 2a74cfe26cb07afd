//! A run of consecutive iterations on its way through the stages.

use super::ahead::{Found, Pass};
use super::flat;
use super::kernel::{Kept, Stretch};
use super::program::{Addend, Carry, Cursors, Lanes, Part, Program, Step};
use super::simd::dispatch;
use crate::algebra::monoid::overflow;
use crate::fold::scan::Scans;
use crate::fold::{Fold, LANES};
use crate::sinks::{Access, Sinks};
use crate::source::piece::Piece;
use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The iterations that run before a patch may grow again.
const BETWEEN_PAUSES: usize = 16 * LANES;

pub struct Batch<'p, P: Program> {
    piece: Piece<'p, P::Source>,
    strip: usize,
    /// One for each iteration, unless there is nothing to tape.
    tapes: Vec<P::Tape>,
    /// One for each strip, if there are scans.
    strips: Vec<Cursors<P>>,
    /// The scanned variables after the latest iteration of the last stage.
    pub cursors: Cursors<P>,
    /// Whether the batch was cut short, so that the plain loop must go on from its end.
    pub stopped: bool,
    /// Whether that is because a scan could not be trusted, or a stage panicked.
    pub is_redone: bool,
    /// The panic that ends the loop there, if the plain loop would have to make a call again to meet it.
    pub panic: Option<Box<dyn Any + Send>>,
}

impl<'p, P: Program> Batch<'p, P> {
    /// `piece` must start at a multiple of `strip`.
    #[inline(always)]
    pub fn new(program: &P, piece: Piece<'p, P::Source>, strip: usize) -> Self {
        Self {
            piece,
            strip,
            tapes: Vec::new(),
            strips: Vec::new(),
            cursors: program.scans().cursors(),
            stopped: false,
            is_redone: false,
            panic: None,
        }
    }

    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.piece.range()
    }

    fn stop_at(&mut self, at: usize) {
        self.piece.truncate(at);
        self.strips.truncate(self.range().len().div_ceil(self.strip));
        (self.stopped, self.panic) = (true, None);
    }

    /// Runs an early stage, up to the first exit.
    pub fn run_ahead(&mut self, program: &P, stage: usize) {
        if !P::SHAPE.is_serial(stage) {
            self.run_stage(program, stage, None);
        }
    }

    /// A serial stage has the `carry`.
    fn run_stage(&mut self, program: &P, stage: usize, carry: Option<&mut Carry<P>>) {
        let range: Range<usize> = self.range();
        if stage == 0 && size_of::<P::Tape>() != 0 {
            self.tapes.reserve_exact(range.len());
        }
        if stage == 0 && P::Scans::ANY {
            self.strips = vec![program.scans().cursors(); range.len().div_ceil(self.strip)];
        }
        let mut found: Found = Found { reached: range.start, exit: None };
        let pass: Pass<'_, P> =
            Pass { stage, piece: self.piece.lend(range), tapes: &mut self.tapes, strip: self.strip, carry };
        let run = || pass.dispatch(program, &mut self.strips, &mut found);
        if P::SHAPE.has_called(stage) {
            // The iterations before the one that panics must still have their effects, and may panic first.
            if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
                self.stop_at(found.reached);
                self.panic = Some(payload);
            }
            return;
        }
        // The plain loop may not reach the code that panicked, or may panic before it, and will tell.
        let is_ahead = P::SHAPE.speculates(stage) || P::SHAPE.may_give_up(stage);
        let exit: Option<usize> = if is_ahead || P::SHAPE.fails_in_stages {
            let has_panicked: bool = catch_unwind(AssertUnwindSafe(run)).is_err();
            self.is_redone |= has_panicked && !is_ahead;
            if has_panicked { Some(found.reached) } else { found.exit }
        } else {
            run();
            found.exit
        };
        if let Some(at) = exit {
            self.stop_at(at);
        }
    }

    /// Gives each strip its incoming values. Batches must do this in iteration order.
    pub fn take_turn(&mut self, program: &P, stage: usize, carry: &mut Carry<P>) {
        if P::SHAPE.is_serial(stage) {
            return self.run_stage(program, stage, Some(carry));
        }
        let redo = |strip: &mut Cursors<P>| program.scans().advance(stage, carry, strip).is_err();
        if let Some(index) = self.strips.iter_mut().position(redo) {
            self.stop_at(self.range().start + index * self.strip);
            self.is_redone = true;
            // The macro leaves only checked sums to be crossed after a call.
            self.panic = P::SHAPE.has_called(stage).then(|| catch_unwind(|| overflow()).unwrap_err());
        }
    }

    #[inline(always)]
    fn stretch<'b>(&'b mut self, range: Range<usize>, offset: usize, kept: Kept<'b, P>) -> Stretch<'b, P> {
        let skipped: usize = range.start - self.range().start;
        Stretch {
            piece: self.piece.lend(range),
            offset,
            tapes: if size_of::<P::Tape>() == 0 { &mut [] } else { &mut self.tapes[skipped..] },
            strips: if const { P::Scans::ANY } { &self.strips[skipped / self.strip..] } else { &[] },
            strip: self.strip,
            cursors: &mut self.cursors,
            kept,
            addends: &mut [],
        }
    }

    /// Runs the last stage of `range`, and returns the step of each iteration.
    #[inline(never)]
    pub fn steps(&mut self, program: &P, range: Range<usize>, sinks: &mut P::Sinks) -> Vec<Step<P>> {
        let mut steps: Vec<Step<P>> = Vec::with_capacity(range.len());
        if const { P::Sinks::ACCESSES } {
            steps.resize_with(range.len(), || program.fold().blank());
            let mut unused = (program.fold().lanes(), Vec::new());
            self.absorb(program, range, 0, sinks, (&mut unused.0, &mut unused.1), Some(&mut steps));
        } else if const { P::SHAPE.nested } {
            // Only inner loops gain from vectors here.
            dispatch(
                program,
                sinks,
                &mut steps,
                self.stretch(range, 0, None),
                #[inline(always)]
                |program: &P, sinks: &mut P::Sinks, steps: &mut Vec<Step<P>>, stretch: Stretch<'_, P>| {
                    stretch.each(program, sinks, |_, step: Step<P>| push::<P::Fold>(steps, step));
                },
            );
        } else {
            self.stretch(range, 0, None).each(program, sinks, |_, step: Step<P>| push::<P::Fold>(&mut steps, step));
        }
        steps
    }

    /// Runs the last stage of the block `range`, and summarizes it.
    #[inline(always)]
    pub fn block(&mut self, program: &P, range: Range<usize>, sinks: &mut P::Sinks) -> Part<P> {
        let (mut lanes, mut addends) = (program.fold().lanes(), Vec::new());
        self.absorb(program, range.clone(), 0, sinks, (&mut lanes, &mut addends), None);
        program.fold().seal_kept(&mut lanes, range, &addends)
    }

    /// Runs the last stage of `range` into `lanes`, or into `kept`. The range starts a round, `offset` into its block.
    #[inline(always)]
    pub fn absorb(
        &mut self,
        program: &P,
        range: Range<usize>,
        offset: usize,
        sinks: &mut P::Sinks,
        (lanes, addends): (&mut Lanes<P>, &mut Vec<Addend<P>>),
        mut kept: Kept<'_, P>,
    ) {
        let is_paused: bool = P::Sinks::ACCESSES && P::AHEAD == 0 && sinks.access() == Access::Patch;
        let (mut start, mut run): (usize, usize) = (range.start, if is_paused { LANES } else { range.len() });
        loop {
            let end: usize = range.end.min(start + run);
            let stretch = self.stretch(start..end, offset + (start - range.start), kept.as_deref_mut());
            stretch.keeping(addends, program, lanes, sinks);
            // A flat loop comes this way only under `check`, or across ranks.
            if const { P::Fold::CANCELS && !P::KEEPS_ADDENDS } {
                addends.extend(flat::addends(program, self.piece.lend(start..end), sinks));
            }
            if !is_paused || end == range.end {
                return;
            }
            (start, run) = (end, if sinks.settle() { LANES } else { BETWEEN_PAUSES });
        }
    }
}

/// Appends the step of the next iteration.
#[inline(always)]
fn push<F: Fold>(steps: &mut Vec<F::Step>, mut step: F::Step) {
    if const { F::OWNS_WRITES }
        && let Some(earlier) = steps.last_mut()
    {
        F::supersede(earlier, &mut step);
    }
    steps.push(step);
}

//! The kernel of a stage that runs ahead: it finds an exit, or composes the steps of each strip.

use super::program::{Carry, Cursors, Program};
use super::{call_if, hints};
use crate::cpu::{Load, dispatch};
use crate::order::LANES;
use crate::source::Peek;
use crate::source::piece::{JAMMED, Piece, VECTOR_STRIPS};
use crate::source::prefetch::Lead;
use crate::state::fold::scan::Scans;

pub struct Ahead<'b, P: Program> {
    pub stage: usize,
    pub piece: Piece<'b, P::Source>,
    pub tapes: &'b mut Vec<P::Tape>,
    pub strip: usize,
    /// For a serial stage.
    pub carry: Option<&'b mut Carry<P>>,
}

impl<P: Program> Load for Ahead<'_, P> {}

impl<P: Program> Ahead<'_, P> {
    /// Returns the first iteration that exits. `reached` is as in [`Pass`](crate::schedule::table::Pass).
    #[inline(always)]
    pub fn run(self, program: &P, strips: &mut [Cursors<P>], reached: &mut usize) -> Option<usize> {
        call_if!(P::SHAPE.is_unoptimized, Self::strips, else Self::dispatch, (self, program, strips, reached))
    }

    #[inline(always)]
    fn dispatch(self, program: &P, mut strips: &mut [Cursors<P>], reached: &mut usize) -> Option<usize> {
        let mut found = (reached, None);
        dispatch(
            program,
            &mut strips,
            &mut found,
            self,
            #[inline(always)]
            |program, strips, (reached, exit), ahead| *exit = ahead.strips(program, strips, reached),
        );
        found.1
    }

    /// Runs the iterations up to `end`. The batch starts at `first`.
    #[inline(always)]
    fn search(
        &mut self,
        program: &P,
        first: usize,
        end: usize,
        cursors: &mut Cursors<P>,
        reached: &mut usize,
    ) -> Option<usize> {
        let (stage, mut piece) = (if P::AHEAD == 1 { 0 } else { self.stage }, self.piece.take_front(end));
        let has_called = P::SHAPE.has_called(stage);
        while piece.start() < piece.end() {
            let i = piece.start();
            if has_called {
                *reached = i;
            }
            let mut fresh = P::Tape::default();
            let is_fresh = stage == 0 || const { !P::PLAN.has_tape };
            let exits = program.ahead(
                stage,
                piece.pop_as::<Peek>(),
                if is_fresh { &mut fresh } else { &mut self.tapes[i - first] },
                cursors,
            );
            if const { P::PLAN.has_tape } && is_fresh {
                self.tapes.push(fresh);
            }
            if exits {
                return Some(i);
            }
        }
        None
    }

    /// Runs whole groups of strips side by side, and returns how many strips that was.
    #[inline(always)]
    fn jammed(&mut self, program: &P, strips: &mut [Cursors<P>]) -> usize {
        let (stage, scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, program.scans());
        let mut count = 0;
        for saved in strips.as_chunks_mut::<JAMMED>().0 {
            let mut cursors = scans.jammed(saved);
            if const { P::STRIP == LANES } && hints::come_in_bursts(&self.piece) {
                self.piece.prefetch::<{ JAMMED * LANES }>(Lead::FAR);
            }
            let ran: bool = self.piece.jammed::<Peek>(
                P::STRIP,
                // The CPU does not see a stream in strips that are this short.
                P::STRIP == LANES,
                #[inline(always)]
                |strip, _, item| _ = program.ahead(stage, item, &mut P::Tape::default(), &mut cursors[strip]),
            );
            if !ran {
                break;
            }
            for strip in 0..JAMMED {
                scans.keep(stage, &mut saved[strip], &cursors[strip]);
            }
            count += JAMMED;
        }
        count
    }

    /// As `jammed`, in vectors.
    #[inline(always)]
    fn outer_vectorized(&mut self, program: &P, strips: &mut [Cursors<P>]) -> usize {
        let (stage, scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, program.scans());
        let mut count = 0;
        for saved in strips.as_chunks_mut::<VECTOR_STRIPS>().0 {
            let mut cursors = saved.map(|saved| scans.resumed(&saved, true));
            let ran: bool = self.piece.outer_vectorized::<Peek, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors, item| _ = program.ahead(stage, item, &mut P::Tape::default(), cursors),
            );
            if !ran {
                break;
            }
            for strip in 0..VECTOR_STRIPS {
                scans.keep(stage, &mut saved[strip], &cursors[strip]);
            }
            count += VECTOR_STRIPS;
        }
        count
    }

    #[inline(always)]
    fn strips(mut self, program: &P, strips: &mut [Cursors<P>], reached: &mut usize) -> Option<usize> {
        let (stage, scans, first) = (self.stage, program.scans(), self.piece.start());
        if !P::Scans::ANY {
            return self.search(program, first, usize::MAX, &mut scans.cursors(), reached);
        }
        let mut next = 0;
        loop {
            // The loop's first strip gives what the others may leave out.
            let is_usual = self.strip == P::STRIP && (next > 0 || first > 0);
            if is_usual && next == usize::from(first == 0) {
                let later = &mut strips[next..];
                next += call_if!(
                    P::OUTER_VECTORS && P::Scans::NEEDS_OUTER_VECTORS,
                    Self::outer_vectorized,
                    (&mut self, program, later),
                    call_if!(
                        P::PLAN.scans.jams && !(P::OUTER_VECTORS && P::Scans::NEEDS_OUTER_VECTORS),
                        Self::jammed,
                        (&mut self, program, later),
                        0
                    )
                );
            }
            if next >= strips.len() {
                return None;
            }
            let saved = &mut strips[next];
            *reached = self.piece.range().start;
            if const { P::SHAPE.ordered }
                && let Some(carry) = &mut self.carry
            {
                _ = scans.advance(stage, carry, saved);
            }
            let is_abridged = const { P::SHAPE.is_unoptimized && P::Scans::INTERLEAVES }
                && is_usual
                && self.piece.end() - *reached >= P::STRIP;
            let mut cursors = scans.resumed(saved, is_abridged);
            if let Some(exit) = self.search(program, first, *reached + self.strip, &mut cursors, reached) {
                // The strip is the last, and its steps include the iteration that exits.
                return Some(exit);
            }
            match &mut self.carry {
                Some(carry) if const { P::SHAPE.ordered } => _ = scans.advance(stage, carry, &mut cursors),
                _ => scans.keep(stage, saved, &cursors),
            }
            next += 1;
        }
    }
}

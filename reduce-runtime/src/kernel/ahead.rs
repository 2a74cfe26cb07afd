//! The kernel of a stage that runs ahead: it finds an exit, or composes the steps of each strip.

use super::program::{Carry, Cursors, Program};
use super::{call_if, hints};
use crate::cpu::{Level, Load, dispatch};
use crate::kernel::program::{EarlyStages, Loop};
use crate::lean::{counted, refill};
use crate::order::LANES;
use crate::source::prefetch::Lead;
use crate::source::{JAMMED, Peek, Piece, VECTOR_STRIPS};
use crate::state::Scans;
use crate::state::trial::Strips;
use crate::tuning::{LONGEST_STRIP, WIDEST_SHUFFLED};
use std::cell::Cell;
use std::ops::Range;

pub struct Ahead<'b, P: Program> {
    pub stage: usize,
    pub piece: Piece<'b, P::Source>,
    pub tapes: &'b mut Vec<P::Tape>,
    /// The first iteration of the batch.
    pub origin: usize,
    pub strip: usize,
    /// For a serial stage.
    pub carry: Option<&'b mut Carry<P>>,
}

impl<P: Program> Load for Ahead<'_, P> {
    /// The trials of a scan that guesses nothing are dot products.
    const MAY_BE_WIDE: bool = P::Scans::TRIES && !P::SHAPE.guesses && P::INTERLEAVES;

    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.piece.spacing() <= WIDEST_SHUFFLED
    }
}

impl<P: Program> Ahead<'_, P> {
    /// Returns the first iteration that exits. `reached` is as in [`Pass`](crate::schedule::table::Pass).
    #[inline(always)]
    pub fn run(self, program: &Loop<P>, strips: &mut [Cursors<P>], reached: &mut usize) -> Option<usize> {
        call_if!(P::SHAPE.is_unoptimized, Self::strips, else Self::dispatch, (self, program, strips, reached, Level::Portable))
    }

    #[inline(always)]
    fn dispatch(
        self,
        program: &Loop<P>,
        mut strips: &mut [Cursors<P>],
        reached: &mut usize,
        _: Level,
    ) -> Option<usize> {
        let mut found = (reached, None);
        dispatch(
            program,
            &mut strips,
            &mut found,
            self,
            #[inline(always)]
            |program, strips, (reached, exit), ahead, level| *exit = ahead.strips(program, strips, reached, level),
        );
        found.1
    }

    /// Runs the iterations up to `end`. The batch starts at `first`.
    #[inline(always)]
    fn search(
        &mut self,
        program: &Loop<P>,
        first: usize,
        end: usize,
        cursors: &mut Cursors<P>,
        reached: &mut usize,
    ) -> Option<usize> {
        let (stage, piece) = (if P::AHEAD == 1 { 0 } else { self.stage }, self.piece.take_front(end));
        let (has_called, mut i, end) = (P::SHAPE.has_called(stage), piece.start(), piece.end());
        while i < end {
            if const { P::SHAPE.call_stage.is_some() } && has_called {
                *reached = i;
            }
            let mut fresh = P::Tape::default();
            let is_fresh =
                const { !P::PLAN.has_tape } || stage == 0 && (!P::Scans::TRIES || self.tapes.len() == i - first);
            let tape = if const { !P::PLAN.has_tape } || is_fresh { &mut fresh } else { &mut self.tapes[i - first] };
            // SAFETY: the index is the piece's, and comes once.
            let exits = program.early.run(stage, unsafe { piece.item::<Peek>(i) }, tape, cursors);
            if const { P::PLAN.has_tape } && is_fresh {
                self.tapes.push(fresh);
            }
            if exits {
                return Some(i);
            }
            i = i.wrapping_add(1);
        }
        None
    }

    /// Composes only the end of each strip, back to a reset, for as long as most strips have one there. Returns how many strips
    /// that was. Their steps are those that whole strips would have.
    #[inline(always)]
    fn looked_back(&mut self, program: &Loop<P>, strips: &mut [Cursors<P>]) -> usize {
        let (scans, mut count, mut missed) = (&program.scans, 0, 0);
        while count < strips.len() && self.piece.range().len() >= P::STRIP && 2 * missed <= count + 1 {
            let mut piece = self.piece.take_front(self.piece.start() + P::STRIP);
            let (end, items, mut reach) = (piece.end(), piece.repeatable(), 1);
            let cursors = loop {
                let mut cursors = scans.resumed(&strips[count], false);
                counted!(for offset in 0..reach {
                    // SAFETY: the strip has at least `reach` iterations.
                    let item = unsafe { items.peek(end - reach + offset) };
                    program.early.run(0, item, &mut P::Tape::default(), &mut cursors);
                });
                if reach == P::STRIP || P::Scans::forget(&cursors) {
                    break cursors;
                }
                reach = (4 * reach).min(P::STRIP);
            };
            scans.keep(0, &mut strips[count], &cursors);
            (count, missed) = (count + 1, missed + usize::from(reach == P::STRIP));
        }
        count
    }

    /// Runs whole groups of strips side by side, up to one that needs a quarter of a sum, and returns how many strips that was.
    #[inline(always)]
    fn jammed(&mut self, program: &Loop<P>, strips: &mut [Cursors<P>]) -> usize {
        let (stage, scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, &program.scans);
        let mut count = 0;
        for saved in strips.as_chunks_mut::<JAMMED>().0 {
            let mut cursors = scans.jammed(saved);
            if const { P::Scans::ROUNDS_SUM && P::AHEAD > 1 } && cursors.iter().any(P::Scans::are_large) {
                break;
            }
            if const { P::STRIP == LANES } && hints::come_in_bursts(&self.piece, program.variant) {
                self.piece.prefetch::<{ JAMMED * LANES }>(Lead::FAR);
            }
            let ran = self.piece.reborrow().jammed::<Peek>(
                P::STRIP,
                // The CPU does not see a stream in strips that are this short.
                P::STRIP == LANES,
                #[inline(always)]
                |strip, _, item| _ = program.early.run(stage, item, &mut P::Tape::default(), &mut cursors[strip]),
            );
            if !ran {
                break;
            }
            for strip in 0..JAMMED {
                let Some(cursors) = P::Scans::rederived(&cursors[strip]) else { return count };
                scans.keep(stage, &mut saved[strip], &cursors);
            }
            self.piece.take_front(self.piece.start() + JAMMED * P::STRIP);
            count += JAMMED;
        }
        count
    }

    /// As `jammed`, in vectors.
    #[inline(always)]
    fn outer_vectorized(&mut self, program: &Loop<P>, strips: &mut [Cursors<P>], level: Level) -> usize {
        if !level.has_integer_vectors() {
            return 0;
        }
        let (stage, scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, &program.scans);
        let mut count = 0;
        for saved in strips.as_chunks_mut::<VECTOR_STRIPS>().0 {
            let mut cursors = saved.map(|saved| scans.resumed(&saved, true));
            let ran = self.piece.outer_vectorized::<Peek, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors, item| _ = program.early.run(stage, item, &mut P::Tape::default(), cursors),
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

    /// Lets the scan of the stage run the strips as it sees fit, and returns whether it did.
    #[inline(always)]
    fn tried(&mut self, program: &Loop<P>, strips: &mut [Cursors<P>], reached: &mut usize) -> bool {
        let (stage, scans, Range { start, end }) =
            (if P::AHEAD == 1 { 0 } else { self.stage }, &program.scans, self.piece.range());
        if start == end || scans.in_stage(stage) != 1 {
            return false;
        } else if const { P::PLAN.has_tape } {
            refill(self.tapes, end - self.origin, P::Tape::default);
        }
        let (piece, has_called, reached) =
            (self.piece.repeatable(), P::SHAPE.has_called(stage), Cell::from_mut(reached));
        let tapes =
            Cell::from_mut(if const { P::PLAN.has_tape } { &mut self.tapes[start - self.origin..] } else { &mut [] })
                .as_slice_of_cells();
        let batch = &mut Strips::new(
            strips,
            end - start,
            self.strip,
            P::INTERLEAVES,
            #[inline(always)]
            move |offset: usize, cursors: &mut Cursors<P>| {
                if const { P::SHAPE.call_stage.is_some() } && has_called {
                    reached.set(start + offset);
                }
                let mut tape = if const { P::PLAN.has_tape } { tapes[offset].take() } else { P::Tape::default() };
                // SAFETY: `Strips` keeps to the piece's indices.
                let exits = program.early.run(stage, unsafe { piece.peek(start + offset) }, &mut tape, cursors);
                if const { P::PLAN.has_tape } {
                    tapes[offset].set(tape);
                }
                exits
            },
        );
        scans.summarize(stage, batch, |cursors| *cursors, |cursors, new| *cursors = new)
    }

    #[inline(always)]
    fn strips(
        mut self,
        program: &Loop<P>,
        strips: &mut [Cursors<P>],
        reached: &mut usize,
        level: Level,
    ) -> Option<usize> {
        let (stage, scans, first) = (self.stage, &program.scans, self.piece.start());
        if !P::Scans::ANY {
            return self.search(program, first, usize::MAX, &mut scans.cursors(), reached);
        }
        if call_if!(P::Scans::TRIES, Self::tried, (&mut self, program, strips, reached), false) {
            return None;
        }
        let mut next = 0;
        if stage > 0 && self.strip == LONGEST_STRIP && !P::SHAPE.has_called(stage) {
            next = call_if!(P::SIFTS && P::AHEAD > 1, Self::sifted, (&mut self, program, strips, reached), 0);
        }
        loop {
            // The loop's first strip gives what the others may leave out.
            let is_usual = self.strip == P::STRIP && (next > 0 || first > 0);
            if is_usual && next == usize::from(first == 0) {
                next += call_if!(P::LOOKS_BACK, Self::looked_back, (&mut self, program, &mut strips[next..]), 0);
                let later = &mut strips[next..];
                next += call_if!(
                    P::OUTER_VECTORS && P::Scans::NEEDS_OUTER_VECTORS,
                    Self::outer_vectorized,
                    (&mut self, program, later, level),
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
            *reached = self.piece.start();
            if const { P::SHAPE.ordered }
                && let Some(carry) = &mut self.carry
            {
                _ = scans.advance(stage, carry, saved);
            }
            let is_abridged = const { P::SHAPE.is_unoptimized && P::SHAPE.interleaves }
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

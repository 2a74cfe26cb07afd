//! The kernel of a stage that runs ahead: it finds an exit, or composes the steps of each strip.

use super::hints;
use super::kernel::tape;
use super::program::{Carry, Cursors, Program};
use super::simd::{Load, dispatch};
use crate::fold::LANES;
use crate::fold::scan::Scans;
use crate::source::piece::{ABREAST, Piece, WOVEN};
use crate::source::prefetch::Lead;
use crate::source::{Peek, Peeked};

pub struct Pass<'b, P: Program> {
    pub stage: usize,
    pub piece: Piece<'b, P::Source>,
    pub tapes: &'b mut Vec<P::Tape>,
    pub strip: usize,
    /// For a serial stage.
    pub carry: Option<&'b mut Carry<P>>,
}

pub struct Found {
    /// The start of the strip that was running last, or the very iteration once there have been opaque calls.
    pub reached: usize,
    /// The first iteration that exits.
    pub exit: Option<usize>,
}

impl<P: Program> Load for Pass<'_, P> {}

impl<P: Program> Pass<'_, P> {
    #[inline(always)]
    pub fn dispatch(self, program: &P, mut strips: &mut [Cursors<P>], found: &mut Found) {
        dispatch(
            program,
            &mut strips,
            found,
            self,
            #[inline(always)]
            |program: &P, strips: &mut &mut [Cursors<P>], found: &mut Found, pass: Self| {
                found.exit = pass.run(program, strips, &mut found.reached)
            },
        );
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
        let (stage, tapes): (usize, &mut Vec<P::Tape>) = (if P::AHEAD == 1 { 0 } else { self.stage }, self.tapes);
        self.piece.take_front(end).find(
            #[inline(always)]
            |i: usize, item: Peeked<'_, P::Source>| {
                if P::SHAPE.has_called(stage) {
                    *reached = i;
                }
                if stage > 0 || size_of::<P::Tape>() == 0 {
                    return program.ahead(stage, item, tape(tapes, i - first, &mut P::Tape::default()), cursors);
                }
                let mut fresh: P::Tape = P::Tape::default();
                let exits: bool = program.ahead(stage, item, &mut fresh, cursors);
                tapes.push(fresh);
                exits
            },
        )
    }

    /// Runs whole groups of strips side by side, and returns how many strips that was.
    #[inline(always)]
    fn abreast(&mut self, program: &P, strips: &mut [Cursors<P>]) -> usize {
        let (stage, scans): (usize, &P::Scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, program.scans());
        let mut count: usize = 0;
        for saved in strips.as_chunks_mut::<ABREAST>().0 {
            let mut cursors: [Cursors<P>; ABREAST] = scans.abreast(saved);
            if const { P::STRIP == LANES } && hints::come_in_bursts(&self.piece) {
                self.piece.prefetch::<{ ABREAST * LANES }>(Lead::FAR);
            }
            let ran: bool = self.piece.abreast::<Peek>(
                P::STRIP,
                // The CPU does not see a stream in strips that are this short.
                P::STRIP == LANES,
                #[inline(always)]
                |strip: usize, _, item: Peeked<'_, P::Source>| {
                    _ = program.ahead(stage, item, &mut P::Tape::default(), &mut cursors[strip])
                },
            );
            if !ran {
                break;
            }
            for strip in 0..ABREAST {
                scans.keep(stage, &mut saved[strip], &cursors[strip]);
            }
            count += ABREAST;
        }
        count
    }

    /// As `abreast`, in vectors.
    #[inline(always)]
    fn woven(&mut self, program: &P, strips: &mut [Cursors<P>]) -> usize {
        let (stage, scans): (usize, &P::Scans) = (if P::AHEAD == 1 { 0 } else { self.stage }, program.scans());
        let mut count: usize = 0;
        for saved in strips.as_chunks_mut::<WOVEN>().0 {
            let mut cursors: [Cursors<P>; WOVEN] = saved.map(|saved: Cursors<P>| scans.resumed(&saved, true));
            let ran: bool = self.piece.woven::<Peek, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors: &mut Cursors<P>, item: Peeked<'_, P::Source>| {
                    _ = program.ahead(stage, item, &mut P::Tape::default(), cursors)
                },
            );
            if !ran {
                break;
            }
            for strip in 0..WOVEN {
                scans.keep(stage, &mut saved[strip], &cursors[strip]);
            }
            count += WOVEN;
        }
        count
    }

    #[inline(always)]
    fn run(mut self, program: &P, strips: &mut [Cursors<P>], reached: &mut usize) -> Option<usize> {
        let (stage, scans, first): (usize, &P::Scans, usize) = (self.stage, program.scans(), self.piece.range().start);
        if !P::Scans::ANY {
            return self.search(program, first, usize::MAX, &mut scans.cursors(), reached);
        }
        let mut next: usize = 0;
        loop {
            // The loop's first strip gives what the others may leave out.
            if next == usize::from(first == 0) && self.strip == P::STRIP {
                if const { P::WOVEN && P::Scans::WEAVES } {
                    next += self.woven(program, &mut strips[next..]);
                } else if const { P::ABREAST } {
                    next += self.abreast(program, &mut strips[next..]);
                }
            }
            let saved: &mut Cursors<P> = strips.get_mut(next)?;
            *reached = self.piece.range().start;
            if let Some(carry) = &mut self.carry {
                _ = scans.advance(stage, carry, saved);
            }
            let mut cursors: Cursors<P> = scans.resumed(saved, false);
            if let Some(exit) = self.search(program, first, *reached + self.strip, &mut cursors, reached) {
                // The strip is the last, and its steps include the iteration that exits.
                return Some(exit);
            }
            match &mut self.carry {
                Some(carry) => _ = scans.advance(stage, carry, &mut cursors),
                None => scans.keep(stage, saved, &cursors),
            }
            next += 1;
        }
    }
}

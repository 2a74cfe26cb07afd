//! The later stages of a machine's loop, which run only the iterations that its [sieve](crate::state::trial::sieve) has left.

use super::ahead::Ahead;
use super::commit::LastStage;
use super::program::{Cursors, EarlyStages, Lanes, Loop, Program};
use crate::source::{JAMMED, Lend, Peek, Piece, View};
use crate::state::trial::Strips;
use crate::state::trial::sieve::Sifted;
use crate::state::{Fold, Scans, Sinks};
use crate::tuning::{LONGEST_STRIP, MOST_SIFTED};

impl<P: Program> Loop<P> {
    /// Lists the work of the first whole strips of `piece`, which start at `saved`. Returns how many those are, if that pays.
    #[inline(never)]
    fn sift(&self, piece: &mut Piece<'_, P::Source>, saved: &[Cursors<P>], sifted: &mut Sifted) -> Option<usize> {
        let count = JAMMED.min(saved.len()).min(piece.range().len() / LONGEST_STRIP);
        let mut starts = [*saved[..count].first()?; JAMMED];
        starts[..count].copy_from_slice(&saved[..count]);
        let (first, items) = (piece.start(), piece.repeatable());
        let batch = &mut Strips::new(
            &mut starts[..count],
            count * LONGEST_STRIP,
            LONGEST_STRIP,
            false,
            #[inline(always)]
            move |offset: usize, cursors: &mut Cursors<P>| {
                // SAFETY: `Strips` keeps to the piece's indices.
                self.early.run(0, unsafe { items.peek(first + offset) }, &mut P::Tape::default(), cursors)
            },
        );
        self.scans.sift(batch, |cursors| *cursors, |cursors, new| *cursors = new, sifted)?;
        ((0..count).map(|strip| sifted.of(strip).len()).sum::<usize>() <= count * MOST_SIFTED).then_some(count)
    }

    /// Takes the `strip` of `sifted` from `piece`, and gives `run` each index and item that has work. Returns the cursors at its end.
    #[inline(always)]
    fn run_sifted<M>(
        &self,
        piece: &mut Piece<'_, P::Source>,
        saved: &Cursors<P>,
        (sifted, strip): (&Sifted, usize),
        mut run: impl FnMut(usize, <P::Source as View<'_, M>>::Item, &mut Cursors<P>),
    ) -> Cursors<P>
    where
        P::Source: for<'b> View<'b, M>,
    {
        let (own, mut cursors) = (piece.take_front(piece.start() + LONGEST_STRIP), self.scans.resumed(saved, false));
        assert!(own.range().len() == LONGEST_STRIP);
        for offset in sifted.of(strip) {
            self.scans.enter(&mut cursors, sifted.state(strip, offset));
            // SAFETY: the offsets rise, and are in the strip.
            run(own.start() + offset, unsafe { own.item::<M>(own.start() + offset) }, &mut cursors);
        }
        self.scans.enter(&mut cursors, sifted.state(strip, LONGEST_STRIP));
        cursors
    }
}

impl<P: Program> Ahead<'_, P> {
    /// Runs whole strips for as long as they have little work, and returns how many that was.
    #[inline(always)]
    pub(super) fn sifted(&mut self, program: &Loop<P>, strips: &mut [Cursors<P>], reached: &mut usize) -> usize {
        let (stage, mut sifted, mut done) = (self.stage, Sifted::NONE, 0);
        while let Some(count) = program.sift(&mut self.piece, &strips[done..], &mut sifted) {
            for (strip, saved) in strips[done..][..count].iter_mut().enumerate() {
                *reached = self.piece.start();
                let ran = program.run_sifted::<Peek>(
                    &mut self.piece,
                    saved,
                    (&sifted, strip),
                    #[inline(always)]
                    |_, item, cursors| _ = program.early.run(stage, item, &mut P::Tape::default(), cursors),
                );
                program.scans.keep(stage, saved, &ran);
            }
            done += count;
        }
        done
    }
}

impl<P: Program> LastStage<'_, '_, P> {
    /// The same for the last stage, from the start of the work. Returns whether any strip has run.
    #[inline(always)]
    pub(super) fn sifted(&mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) -> bool {
        if self.work.strip != LONGEST_STRIP {
            return false;
        }
        let (first, mut strips, mut sifted) = (self.piece.start(), self.work.strips, Sifted::NONE);
        let origin = first.wrapping_sub(self.work.offset);
        while let Some(count) = program.sift(&mut self.piece, strips, &mut sifted) {
            for (strip, saved) in strips[..count].iter().enumerate() {
                *self.work.cursors = program.run_sifted::<Lend>(
                    &mut self.piece,
                    saved,
                    (&sifted, strip),
                    #[inline(always)]
                    |i, item, cursors| {
                        sinks.at(i);
                        let mut step = program.commit(item, &mut P::Tape::default(), cursors, sinks);
                        program.fold.renew(lanes, i.wrapping_sub(origin), &mut step);
                    },
                );
            }
            strips = &strips[count..];
        }
        self.piece.start() > first
    }
}

//! Running sums in vectors.
//!
//! A running sum is its strip's incoming value plus the strip's own sum so far, and only the second is a chain. So the early
//! stage runs a few strips side by side, and notes that sum before each iteration. No iteration of the last stage then waits for
//! another, and the compiler gives each an element of a vector. The additions are those of the scalar kernel, and so are the bits.

use super::commit::LastStage;
use super::program::{EarlyStages, Lanes, Loop, Program};
use crate::cpu::Aligned;
use crate::lean::counted;
use crate::order::LANES;
use crate::source::{JAMMED, Lend, Peek};
use crate::state::{Fold, Scans};
use std::mem::MaybeUninit;

impl<P: Program> LastStage<'_, '_, P> {
    /// Runs whole groups of strips, from the start of the work. Each strip is a round.
    #[inline(always)]
    pub(super) fn retraced(&mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        let (Loop { scans, fold, early, .. }, first, mut cursors) = (program, self.piece.start(), *self.work.cursors);
        let Aligned(notes) = &mut Aligned([[MaybeUninit::uninit(); LANES]; JAMMED]);
        // The compiler would write a round of constant length out, and then cannot test whether its stores overlap its loads.
        let len = std::hint::black_box(LANES);
        'groups: loop {
            let mut ended = scans.jammed(&[cursors; JAMMED]);
            let is_noted = self.piece.reborrow().jammed::<Peek>(
                LANES,
                false,
                #[inline(always)]
                |strip, offset, item| {
                    notes[strip][offset].write(P::Scans::notes(&ended[strip]));
                    early.run(0, item, &mut P::Tape::default(), &mut ended[strip]);
                },
            );
            if !is_noted {
                break;
            }
            for strip in 0..JAMMED {
                let done = self.piece.start() - first;
                let start = match self.work.strips.get(done / LANES) {
                    Some(saved) => *saved,
                    None => scans.chained(&cursors),
                };
                if P::Scans::are_large(&start) {
                    break 'groups;
                }
                let round = ((self.work.offset + done) / LANES) as u32;
                let addends = if P::LISTS_ADDENDS { &mut self.work.addends[done..][..LANES] } else { &mut [] };
                let piece = self.piece.take_front(self.piece.start() + LANES);
                counted!(for lane in 0..len {
                    // SAFETY: the lane is one of the strip's, which the early stage has just noted, and it comes once.
                    let (note, item) = unsafe {
                        (notes[strip].as_ptr().add(lane).read().assume_init(), piece.item::<Lend>(piece.start() + lane))
                    };
                    let step = program.commit(item, &mut P::Tape::default(), &mut P::Scans::after(&start, note), sinks);
                    if const { P::LISTS_ADDENDS } {
                        addends[lane].write(P::Fold::addend(&step));
                    }
                    fold.absorb(lanes, round, if P::Fold::LANED { lane } else { 0 }, step);
                });
                fold.end_round(lanes, round);
                cursors = P::Scans::after(&start, P::Scans::notes(&ended[strip]));
            }
        }
        *self.work.cursors = cursors;
    }
}

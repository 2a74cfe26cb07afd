//! Scans whose steps do not compose. Their stage runs the user's own updates on values of the scan's choosing, and the scan makes
//! a summary of each strip from what comes out.
//!
//! | Scan | Runs a strip from | Crosses it by |
//! |---|---|---|
//! | [`machine`] | A guess, or every state of an [`automaton`] | Looking the true state up, or running the strip again |
//! | [`checksum`] | Zero | Adding what the incoming value becomes |
//! | [`keyed`] | A table of zeros | Adding the tables |

mod automaton;
pub mod checksum;
pub mod keyed;
pub mod machine;
pub mod member;
mod shuffle;
pub mod sieve;

use crate::lean::unrolled;
use crate::state::fold::scan::{Cursor, Scan};
use std::ops::Range;

/// The strips of one batch, in the stage of the scan `F`. An iteration may run any number of times.
pub trait Trial<F: Scan> {
    /// A strip that is being run, with the running values of the earlier stages.
    type Lane: Copy;

    /// Whether the body is light and can neither exit nor panic, so that a trial that fails costs only time.
    fn may_repeat(&self) -> bool;
    fn strips(&self) -> usize;
    /// The iterations of `strip`. Only the last may have fewer than the first.
    fn len(&self, strip: usize) -> usize;
    fn saved(&self, strip: usize) -> Cursor<F>;
    fn save(&mut self, strip: usize, cursor: Cursor<F>);

    /// The start of `strip`, where the scan has `cursor`.
    fn open(&self, strip: usize, cursor: Cursor<F>) -> Self::Lane;
    fn cursor(&self, lane: &Self::Lane) -> Cursor<F>;

    /// Runs the iterations at these `offsets` of `N` strips side by side. Returns false if one of them would exit or panic.
    fn run<const N: usize>(&mut self, lanes: &mut [Self::Lane; N], offsets: Range<usize>) -> bool;
    /// As `run`, with one copy of the body for all callers.
    fn run_one(&mut self, lane: &mut Self::Lane, offsets: Range<usize>) -> bool;
    /// Runs each iteration of `strip` from `cursor`, and gives `visit` its offset and what it leaves.
    /// Unless the iterations `READ` running values of earlier stages, those are not carried, as they would keep the loop from vectors.
    fn each<const READ: bool>(&mut self, strip: usize, cursor: Cursor<F>, visit: impl FnMut(usize, Cursor<F>));

    /// What the first iteration makes of `cursor`, unless it would exit or panic.
    #[inline(always)]
    fn probe(&mut self, cursor: Cursor<F>) -> Option<Cursor<F>> {
        let mut lane = self.open(0, cursor);
        self.run_one(&mut lane, 0..1).then(|| self.cursor(&lane))
    }

    /// How many strips are as long as the first.
    #[inline(always)]
    fn whole(&self) -> usize {
        self.strips() - usize::from(self.len(self.strips() - 1) < self.len(0))
    }
}

/// Runs the iteration at an offset in a batch, and says whether it exits. A hot loop has a copy, whose fields stay in registers.
pub trait Iteration<C>: Fn(usize, &mut C) -> bool + Copy {}

impl<C, R: Fn(usize, &mut C) -> bool + Copy> Iteration<C> for R {}

/// A batch in an early stage. Its strips have the cursors `C`.
pub struct Strips<'s, C, R> {
    saved: &'s mut [C],
    iterations: usize,
    strip: usize,
    may_repeat: bool,
    /// It is only given offsets below `iterations`.
    run: R,
}

impl<'s, C, R: Iteration<C>> Strips<'s, C, R> {
    #[inline(always)]
    pub fn new(saved: &'s mut [C], iterations: usize, strip: usize, may_repeat: bool, run: R) -> Self {
        Self { saved, iterations, strip, may_repeat, run }
    }
}

/// A batch as one scan sees it, whose cursor `get` and `set` find among the others.
pub(crate) struct View<'v, 's, C, R, G, S> {
    pub batch: &'v mut Strips<'s, C, R>,
    pub get: G,
    pub set: S,
}

impl<F: Scan, C: Copy, R, G, S> Trial<F> for View<'_, '_, C, R, G, S>
where
    R: Iteration<C>,
    G: Fn(&C) -> Cursor<F>,
    S: Fn(&mut C, Cursor<F>),
{
    /// The offset of the strip in the batch, and its cursors.
    type Lane = (usize, C);

    #[inline(always)]
    fn may_repeat(&self) -> bool {
        self.batch.may_repeat
    }
    #[inline(always)]
    fn strips(&self) -> usize {
        self.batch.saved.len()
    }
    #[inline(always)]
    fn len(&self, strip: usize) -> usize {
        self.batch.iterations.saturating_sub(strip * self.batch.strip).min(self.batch.strip)
    }
    #[inline(always)]
    fn saved(&self, strip: usize) -> Cursor<F> {
        (self.get)(&self.batch.saved[strip])
    }
    #[inline(always)]
    fn save(&mut self, strip: usize, cursor: Cursor<F>) {
        (self.set)(&mut self.batch.saved[strip], cursor);
    }
    #[inline(always)]
    fn open(&self, strip: usize, cursor: Cursor<F>) -> (usize, C) {
        let mut cursors = self.batch.saved[strip];
        (self.set)(&mut cursors, cursor);
        (strip * self.batch.strip, cursors)
    }
    #[inline(always)]
    fn cursor(&self, (_, cursors): &(usize, C)) -> Cursor<F> {
        (self.get)(cursors)
    }

    #[inline(always)]
    fn run<const N: usize>(&mut self, lanes: &mut [(usize, C); N], offsets: Range<usize>) -> bool {
        let (run, mut running, mut offset) = (self.batch.run, *lanes, offsets.start);
        unrolled!(for lane in 0..N {
            assert!(offsets.end <= self.batch.iterations.saturating_sub(running[lane].0));
        });
        while offset < offsets.end {
            unrolled!(for lane in 0..N {
                if run(running[lane].0 + offset, &mut running[lane].1) {
                    return false;
                }
            });
            offset += 1;
        }
        *lanes = running;
        true
    }

    #[inline(never)]
    fn run_one(&mut self, lane: &mut (usize, C), offsets: Range<usize>) -> bool {
        self.run(std::array::from_mut(lane), offsets)
    }

    #[inline(always)]
    fn each<const READ: bool>(&mut self, strip: usize, cursor: Cursor<F>, mut visit: impl FnMut(usize, Cursor<F>)) {
        let (run, (first, mut opened)) = (self.batch.run, self.open(strip, cursor));
        for offset in 0..self.len(strip) {
            let mut cursors = opened;
            run(first + offset, &mut cursors);
            visit(offset, (self.get)(&cursors));
            if READ {
                (self.set)(&mut cursors, cursor);
                opened = cursors;
            }
        }
    }
}

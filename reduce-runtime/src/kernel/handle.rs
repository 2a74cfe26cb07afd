//! A loop without the types of its items, its sinks and its closures.
//!
//! Code that goes through a [`Handle`] depends only on what the loop carries, so all loops with the same accumulators share it.

use super::ahead::Ahead;
use super::call_if;
use super::collector::Addends;
use super::commit::LastStage;
use super::program::{Carry, Cursors, Lanes, Loop, Program};
use crate::schedule::{Erased, Pass, Plan};
use crate::source::Piece;
use crate::state::{Fold, Scans, Sinks};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Some iterations of the last stage, which are all in one block.
pub struct Work<'w, T, Sc: Scans, F: Fold> {
    pub range: Range<usize>,
    /// The offset of the first in its block.
    pub offset: usize,
    pub tapes: &'w mut [T],
    pub strips: &'w [Sc::Cursors],
    pub strip: usize,
    /// The scanned variables after the last iteration.
    pub cursors: &'w mut Sc::Cursors,
    /// Where each step goes, by its offset, in place of the lanes.
    pub kept: Option<&'w mut [F::Step]>,
    /// A place for the addend of each iteration, if the loop [lists](Plan::lists_addends) them.
    pub addends: &'w mut [MaybeUninit<F::Addend>],
    /// What to add the addends to in order, if the lanes have cancelled or tied in an earlier run of the same iterations.
    pub total: Option<&'w mut F::Addend>,
}

pub type WorkOf<'w, P> = Work<'w, <P as Program>::Tape, <P as Program>::Scans, <P as Program>::Fold>;

impl<'w, T, Sc: Scans, F: Fold> Work<'w, T, Sc, F> {
    /// A block of a loop that has one stage.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn alone(range: Range<usize>, cursors: &'w mut Sc::Cursors) -> Self {
        Self {
            range,
            offset: 0,
            tapes: &mut [],
            strips: &[],
            strip: 1,
            cursors,
            kept: None,
            addends: &mut [],
            total: None,
        }
    }
}

/// All that is compiled for each loop, once it has been handed over.
///
/// Each method is given iterations that nothing else is using.
pub trait Kernels<T, Sc: Scans, F: Fold> {
    /// Runs an early stage, and returns the first iteration that exits. A serial stage has the `carry`.
    unsafe fn ahead(
        &self,
        pass: &mut Pass,
        tapes: &mut Vec<T>,
        strips: &mut [Sc::Cursors],
        carry: Option<&mut Sc::Carry>,
    ) -> Option<usize>;

    /// Runs the last stage. The `sinks` are of this loop.
    unsafe fn commit(&self, work: &mut Work<'_, T, Sc, F>, lanes: &mut F::Lanes, sinks: Erased<'_>);
}

/// A loop and its items.
pub struct Bound<'b, P: Program>(pub &'b Loop<P>, pub Piece<'b, P::Source>);

impl<P: Program> Kernels<P::Tape, P::Scans, P::Fold> for Bound<'_, P> {
    unsafe fn ahead(
        &self,
        pass: &mut Pass,
        tapes: &mut Vec<P::Tape>,
        strips: &mut [Cursors<P>],
        carry: Option<&mut Carry<P>>,
    ) -> Option<usize> {
        if const { P::AHEAD == 0 } {
            return None;
        }
        // SAFETY: nothing else is using the iterations.
        let piece = unsafe { self.1.alias(&pass.range) };
        let ahead = Ahead { stage: pass.stage, piece, tapes, origin: pass.origin, strip: pass.strip, carry };
        call_if!(P::AHEAD > 0, Ahead::run, (ahead, self.0, strips, &mut pass.reached), None)
    }

    unsafe fn commit(&self, work: &mut WorkOf<'_, P>, lanes: &mut Lanes<P>, sinks: Erased<'_>) {
        // SAFETY: nothing else is using the iterations, and the sinks are of this loop.
        let (piece, sinks) = unsafe { (self.1.alias(&work.range), sinks.restore()) };
        call_if!(P::Sinks::BUFFERS, P::Sinks::before, (sinks, work.range.start..work.range.end), ());
        call_if!(P::SHAPE.is_unoptimized, LastStage::one_by_one::<false>, else LastStage::run, (LastStage { piece, work }, self.0, lanes, sinks));
    }
}

pub struct Handle<'h, T, Sc, F> {
    pub kernels: &'h dyn Kernels<T, Sc, F>,
    pub scans: &'h Sc,
    pub fold: &'h F,
    pub plan: &'static Plan,
    /// As the plan has it. A short call would feel the tests of that.
    pub reruns_blocks: bool,
}

impl<P: Program> Bound<'_, P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn handle(&self) -> Handle<'_, P::Tape, P::Scans, P::Fold> {
        let reruns_blocks = const { P::PLAN.reruns_blocks() };
        Handle { kernels: self, scans: &self.0.scans, fold: &self.0.fold, plan: P::PLAN, reruns_blocks }
    }
}

impl<T, Sc: Scans, F: Fold> Handle<'_, T, Sc, F> {
    /// Runs `work` into `lanes`, and lists its `addends` if the loop does that. Returns the end of what has run, which only a scan
    /// in one pass cuts short, at an exit.
    ///
    /// # Safety
    /// As for [`Kernels::commit`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn commit(
        &self,
        work: Work<'_, T, Sc, F>,
        lanes: &mut F::Lanes,
        addends: &mut Addends<F::Addend>,
        sinks: Erased<'_>,
    ) -> usize {
        let listed = |range: &Range<usize>| if F::CANCELS && !self.reruns_blocks { range.end - range.start } else { 0 };
        let work = &mut Work { addends: addends.places(listed(&work.range)), ..work };
        // SAFETY: the caller's.
        unsafe { self.kernels.commit(work, lanes, sinks) };
        let range = work.range.start..work.range.end;
        // SAFETY: a kernel that lists addends fills the place of each iteration that it runs.
        unsafe { addends.fill(listed(&range)) };
        range.end
    }
}

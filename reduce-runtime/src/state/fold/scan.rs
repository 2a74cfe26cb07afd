//! Folds whose running value other code reads.
//!
//! The iterations are cut into strips. One stage composes the steps of each strip; the steps are
//! then applied in order, which gives each strip its incoming value; later stages start from that.

use super::Fold;
use crate::algebra::Redo;
use crate::state::trial::Trial;
use crate::state::trial::sieve::Sifted;

pub trait Scan: Sized {
    /// The user's variable, or an array of them.
    type Value: Copy;
    /// What passes from strip to strip.
    type State;
    /// What the iterations of a strip have done so far.
    type Step: Copy;

    /// Whether every grouping gives the same answer.
    const EXACT: bool;
    /// Whether each iteration waits several cycles for the one before.
    const SLOW: bool;
    /// Whether the steps of an exact scan are composed in vectors only if those span strips.
    const NEEDS_OUTER_VECTORS: bool = false;
    /// If nothing reads the running value, no later stage computes it, and a strip is given its outgoing value.
    const OBSERVED: bool = true;
    /// Whether the loop must run as it was written.
    const DECLINES: bool = false;
    /// Whether it [summarizes](Self::summarize) its strips itself.
    const TRIES: bool = false;
    /// Whether what the last stage [reads](Self::read) at the end of a strip is just what crossing it gives, which cannot fail.
    const CHAINS: bool = false;
    /// Whether it is a sum of floats.
    const ROUNDS_SUM: bool = false;
    /// Whether the last stage can start any iteration from the [note](Self::note) of the early stage's step so far.
    const RETRACES: bool = false;

    /// As [`Fold::is_ready`].
    #[inline]
    fn is_ready(&self) -> bool {
        true
    }
    fn initial(&self) -> Self::Value;
    /// The state before the first of this many strips.
    fn start(&self, strips: usize) -> Self::State;
    fn blank(&self) -> Self::Step;

    /// Lets a blank step leave out what is the same as in the strip before.
    #[inline(always)]
    fn abridge(_: &mut Self::Step) {}

    /// Whether the iterations of `step` have reset the variable, so that any before them would leave the same step.
    #[inline(always)]
    fn forgets(_step: &Self::Step) -> bool {
        false
    }

    fn value(state: &Self::State) -> Self::Value;
    fn cross(&self, state: &mut Self::State, step: &Self::Step) -> Result<(), Redo>;

    /// The value that the strip with this `step` starts from.
    #[inline(always)]
    fn incoming(state: &Self::State, _: &Self::Step) -> Self::Value {
        Self::value(state)
    }

    /// Gives each strip of a batch its step. If this returns false, the steps are composed.
    #[inline(always)]
    fn summarize(&self, _: &mut impl Trial<Self>) -> bool {
        false
    }
    /// Lists the iterations of some whole strips, which have been crossed, in which later stages have work.
    #[inline(always)]
    fn sift(&self, _: &mut impl Trial<Self>, _: &mut Sifted) -> Option<()> {
        None
    }
    /// Gives the variable the state that has this number in such a list.
    #[inline(always)]
    fn enter(&self, _: &mut Self::Value, _number: usize) {}
    /// Prepares a strip that could not be crossed to be summarized again, if that would help. Unless the scan `may_give_up`,
    /// that must not depend on where the batches start.
    #[inline]
    fn retry(&self, _: &Self::State, _: &mut Cursor<Self>, _may_give_up: bool) -> bool {
        false
    }
    /// The size of the table that each batch has, or `None` if it cannot have one.
    #[inline]
    fn keys(&self) -> Option<usize> {
        Some(0)
    }
    /// Takes a batch's table back to its incoming values, before a later stage.
    #[inline]
    fn rewind(&self, _: Self::Value) {}
    /// Takes the table of a batch that has ended.
    #[inline]
    fn release(&self, _: Self::Value) {}

    /// The running value. Most classes update `value` itself, with the user's own code, and leave
    /// the step blank.
    #[inline(always)]
    fn read(value: Self::Value, _: Self::Step) -> Self::Value {
        value
    }

    /// What a scan that [retraces](Self::RETRACES) must keep of a step.
    fn note(_: Self::Step) -> Self::Value {
        unreachable!("the scan does not retrace")
    }
    /// The cursor of a strip whose steps have left this `note`. Its `incoming` value is not [large](Self::is_large).
    fn retraced(_incoming: Self::Value, _note: Self::Value) -> Cursor<Self> {
        unreachable!("the scan does not retrace")
    }
    /// Whether a strip that starts from this value needs its [quarter](crate::algebra::quarter).
    #[inline(always)]
    fn is_large(_incoming: Self::Value) -> bool {
        false
    }
    /// The same step, but without a use of its quarter, which the compiler then need not compute. `None` if it has overflowed.
    #[inline(always)]
    fn rederived(step: Self::Step) -> Option<Self::Step> {
        Some(step)
    }
}

/// A fold whose step can stand for a whole strip.
pub trait Observable: Fold<State: Copy, Step: Copy> {
    type Value: Copy;

    /// These are as in [`Scan`].
    const CHAINS: bool = false;
    #[inline(always)]
    fn forgets(_step: &Self::Step) -> bool {
        false
    }

    fn value(state: &Self::State) -> Self::Value;

    #[inline(always)]
    fn read(value: Self::Value, _: Self::Step) -> Self::Value {
        value
    }
}

impl<F: Observable> Scan for F {
    type Value = F::Value;
    type State = F::State;
    type Step = F::Step;

    const EXACT: bool = F::EXACT;
    const SLOW: bool = F::LANED;
    const CHAINS: bool = <F as Observable>::CHAINS;

    #[inline(always)]
    fn forgets(step: &F::Step) -> bool {
        <F as Observable>::forgets(step)
    }
    #[inline]
    fn initial(&self) -> F::Value {
        F::value(&Fold::start(self))
    }
    #[inline]
    fn start(&self, _: usize) -> F::State {
        Fold::start(self)
    }
    #[inline(always)]
    fn blank(&self) -> F::Step {
        Fold::blank(self)
    }
    #[inline(always)]
    fn value(state: &F::State) -> F::Value {
        F::value(state)
    }
    #[inline]
    fn cross(&self, state: &mut F::State, step: &F::Step) -> Result<(), Redo> {
        let Ok(next) = self.step(*state, 0, *step) else { return Err(Redo) };
        *state = next;
        Ok(())
    }
    #[inline(always)]
    fn read(value: F::Value, step: F::Step) -> F::Value {
        F::read(value, step)
    }
}

/// A scanned variable inside one strip.
pub struct Cursor<F: Scan> {
    pub value: F::Value,
    pub step: F::Step,
}

impl<F: Scan> Copy for Cursor<F> {}
impl<F: Scan> Clone for Cursor<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Scan> Cursor<F> {
    /// The running value that `step` stands for.
    #[inline(always)]
    pub fn read(&self, step: F::Step) -> F::Value {
        F::read(self.value, step)
    }
}

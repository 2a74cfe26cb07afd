//! Folds whose running value other code reads.
//!
//! The iterations are cut into strips. One stage composes the steps of each strip; the steps are
//! then applied in order, which gives each strip its incoming value; later stages start from that.

use super::Fold;
use crate::algebra::Redo;

pub trait Scan: Fold<State: Copy, Step: Copy> {
    /// The user's variable.
    type Value: Copy;
    fn value(state: &Self::State) -> Self::Value;

    /// The running value. Most classes update `value` itself, with the user's own code, and leave
    /// the step blank.
    #[inline(always)]
    fn read(value: Self::Value, _: Self::Step) -> Self::Value {
        value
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

/// A fold, and the stage that composes its steps.
pub struct Scanned<F> {
    fold: F,
    stage: usize,
}

/// Scans `fold` in the stage numbered `stage`.
#[inline(always)]
pub fn scanned<F: Scan>(fold: F, stage: usize) -> Scanned<F> {
    Scanned { fold, stage }
}

/// All the scanned variables of a loop.
pub trait Scans {
    type Carry;
    type Cursors: Copy;
    type Values;
    const ANY: bool;
    const EXACT: bool;

    fn start(&self) -> Self::Carry;
    fn cursors(&self) -> Self::Cursors;
    /// Copies the steps that `stage` composed, and leaves the incoming values of earlier stages.
    fn keep(&self, stage: usize, saved: &mut Self::Cursors, ran: &Self::Cursors);
    /// Gives a strip its incoming values for `stage`, and moves `carry` past the strip.
    fn advance(&self, stage: usize, carry: &mut Self::Carry, strip: &mut Self::Cursors) -> Result<(), Redo>;
    fn values(cursors: &Self::Cursors) -> Self::Values;
}

impl Scans for () {
    type Carry = ();
    type Cursors = ();
    type Values = ();
    const ANY: bool = false;
    const EXACT: bool = true;

    #[inline(always)]
    fn start(&self) {}
    #[inline(always)]
    fn cursors(&self) {}
    #[inline(always)]
    fn keep(&self, _: usize, (): &mut (), (): &()) {}
    #[inline(always)]
    fn advance(&self, _: usize, (): &mut (), (): &mut ()) -> Result<(), Redo> {
        Ok(())
    }
    #[inline(always)]
    fn values((): &()) {}
}

impl<F: Scan, Rest: Scans> Scans for (Scanned<F>, Rest) {
    type Carry = (F::State, Rest::Carry);
    type Cursors = (Cursor<F>, Rest::Cursors);
    type Values = (F::Value, Rest::Values);
    const ANY: bool = true;
    const EXACT: bool = F::EXACT && Rest::EXACT;

    #[inline(always)]
    fn start(&self) -> Self::Carry {
        (self.0.fold.start(), self.1.start())
    }
    #[inline(always)]
    fn cursors(&self) -> Self::Cursors {
        let fold: &F = &self.0.fold;
        (Cursor { value: F::value(&fold.start()), step: fold.blank() }, self.1.cursors())
    }
    #[inline(always)]
    fn keep(&self, stage: usize, saved: &mut Self::Cursors, ran: &Self::Cursors) {
        if stage == self.0.stage {
            saved.0.step = ran.0.step;
        }
        self.1.keep(stage, &mut saved.1, &ran.1);
    }
    #[inline(always)]
    fn advance(&self, stage: usize, carry: &mut Self::Carry, strip: &mut Self::Cursors) -> Result<(), Redo> {
        let fold: &F = &self.0.fold;
        if stage == self.0.stage {
            let step: F::Step = strip.0.step;
            strip.0 = Cursor { value: F::value(&carry.0), step: fold.blank() };
            carry.0 = fold.step(carry.0, 0, step)?;
        }
        self.1.advance(stage, &mut carry.1, &mut strip.1)
    }
    #[inline(always)]
    fn values(cursors: &Self::Cursors) -> Self::Values {
        (cursors.0.read(cursors.0.step), Rest::values(&cursors.1))
    }
}

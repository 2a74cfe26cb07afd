//! Folds whose running value other code reads.
//!
//! The iterations are cut into strips. One stage composes the steps of each strip; the steps are
//! then applied in order, which gives each strip its incoming value; later stages start from that.

use super::Fold;
use crate::algebra::Redo;

pub trait Scan {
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

    fn initial(&self) -> Self::Value;
    /// The state before the first of this many strips.
    fn start(&self, strips: usize) -> Self::State;
    fn blank(&self) -> Self::Step;

    /// Lets a blank step leave out what is the same as in the strip before.
    #[inline(always)]
    fn abridge(_: &mut Self::Step) {}

    fn value(state: &Self::State) -> Self::Value;
    fn cross(&self, state: &mut Self::State, step: &Self::Step) -> Result<(), Redo>;

    /// The running value. Most classes update `value` itself, with the user's own code, and leave
    /// the step blank.
    #[inline(always)]
    fn read(value: Self::Value, _: Self::Step) -> Self::Value {
        value
    }
}

/// A fold whose step can stand for a whole strip.
pub trait Observable: Fold<State: Copy, Step: Copy> {
    type Value: Copy;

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

/// A scan, and the stage that composes its steps.
pub struct Scanned<F> {
    scan: F,
    stage: usize,
}

#[inline]
pub fn scanned<F: Scan>(scan: F, stage: usize) -> Scanned<F> {
    Scanned { scan, stage }
}

/// All the scanned variables of a loop.
pub trait Scans {
    type Carry;
    type Cursors: Copy;
    type Values;

    const ANY: bool;
    const EXACT: bool;
    const SLOW: bool;
    const NEEDS_OUTER_VECTORS: bool;
    const OBSERVED: bool;
    const DECLINES: bool = false;

    fn start(&self, strips: usize) -> Self::Carry;
    fn cursors(&self) -> Self::Cursors;
    /// The values in `saved`, with steps that the compiler knows to be blank. They are `abridged` only for a
    /// strip that follows another of its length.
    fn resumed(&self, saved: &Self::Cursors, abridged: bool) -> Self::Cursors;

    #[inline(always)]
    fn jammed(&self, [a, b, c, d]: &[Self::Cursors; 4]) -> [Self::Cursors; 4] {
        [self.resumed(a, true), self.resumed(b, true), self.resumed(c, true), self.resumed(d, true)]
    }

    /// `saved`, from the middle of a strip that the compiler knows to be abridged.
    fn continued(saved: &Self::Cursors) -> Self::Cursors;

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
    const SLOW: bool = false;
    const NEEDS_OUTER_VECTORS: bool = false;
    const OBSERVED: bool = false;

    #[inline]
    fn start(&self, _: usize) {}
    #[inline(always)]
    fn cursors(&self) {}
    #[inline(always)]
    fn resumed(&self, (): &(), _: bool) {}
    #[inline(always)]
    fn continued((): &()) {}
    #[inline]
    fn keep(&self, _: usize, (): &mut (), (): &()) {}
    #[inline]
    fn advance(&self, _: usize, (): &mut (), (): &mut ()) -> Result<(), Redo> {
        Ok(())
    }
    #[inline]
    fn values((): &()) {}
}

impl<F: Scan> Scans for Scanned<F> {
    type Carry = F::State;
    type Cursors = Cursor<F>;
    type Values = F::Value;

    const ANY: bool = true;
    const EXACT: bool = F::EXACT;
    const SLOW: bool = F::SLOW;
    const NEEDS_OUTER_VECTORS: bool = F::NEEDS_OUTER_VECTORS;
    const OBSERVED: bool = F::OBSERVED;
    const DECLINES: bool = F::DECLINES;

    #[inline]
    fn start(&self, strips: usize) -> F::State {
        self.scan.start(strips)
    }
    #[inline(always)]
    fn cursors(&self) -> Cursor<F> {
        Cursor { value: self.scan.initial(), step: self.scan.blank() }
    }
    #[inline(always)]
    fn resumed(&self, saved: &Cursor<F>, abridged: bool) -> Cursor<F> {
        let mut step = self.scan.blank();
        if abridged {
            F::abridge(&mut step);
        }
        Cursor { value: saved.value, step }
    }
    #[inline(always)]
    fn continued(saved: &Cursor<F>) -> Cursor<F> {
        let mut cursor = *saved;
        F::abridge(&mut cursor.step);
        cursor
    }
    #[inline]
    fn keep(&self, stage: usize, saved: &mut Cursor<F>, ran: &Cursor<F>) {
        if stage == self.stage {
            saved.step = ran.step;
        }
    }
    #[inline]
    fn advance(&self, stage: usize, carry: &mut F::State, strip: &mut Cursor<F>) -> Result<(), Redo> {
        if stage == self.stage {
            let incoming = F::value(carry);
            let Ok(()) = self.scan.cross(carry, &strip.step) else { return Err(Redo) };
            *strip = Cursor { value: if F::OBSERVED { incoming } else { F::value(carry) }, step: self.scan.blank() };
        }
        Ok(())
    }
    #[inline]
    fn values(cursor: &Cursor<F>) -> F::Value {
        cursor.read(cursor.step)
    }
}

impl<A: Scans, B: Scans> Scans for (A, B) {
    type Carry = (A::Carry, B::Carry);
    type Cursors = (A::Cursors, B::Cursors);
    type Values = (A::Values, B::Values);

    const ANY: bool = A::ANY || B::ANY;
    const EXACT: bool = A::EXACT && B::EXACT;
    const SLOW: bool = A::SLOW || B::SLOW;
    const NEEDS_OUTER_VECTORS: bool = A::NEEDS_OUTER_VECTORS || B::NEEDS_OUTER_VECTORS;
    const OBSERVED: bool = A::OBSERVED || B::OBSERVED;
    const DECLINES: bool = A::DECLINES || B::DECLINES;

    #[inline]
    fn start(&self, strips: usize) -> Self::Carry {
        (self.0.start(strips), self.1.start(strips))
    }
    #[inline(always)]
    fn cursors(&self) -> Self::Cursors {
        (self.0.cursors(), self.1.cursors())
    }
    #[inline(always)]
    fn resumed(&self, saved: &Self::Cursors, abridged: bool) -> Self::Cursors {
        (self.0.resumed(&saved.0, abridged), self.1.resumed(&saved.1, abridged))
    }
    #[inline(always)]
    fn continued(saved: &Self::Cursors) -> Self::Cursors {
        (A::continued(&saved.0), B::continued(&saved.1))
    }
    #[inline]
    fn keep(&self, stage: usize, saved: &mut Self::Cursors, ran: &Self::Cursors) {
        self.0.keep(stage, &mut saved.0, &ran.0);
        self.1.keep(stage, &mut saved.1, &ran.1);
    }
    #[inline]
    fn advance(&self, stage: usize, carry: &mut Self::Carry, strip: &mut Self::Cursors) -> Result<(), Redo> {
        let Ok(()) = self.0.advance(stage, &mut carry.0, &mut strip.0) else { return Err(Redo) };
        self.1.advance(stage, &mut carry.1, &mut strip.1)
    }
    #[inline]
    fn values(cursors: &Self::Cursors) -> Self::Values {
        (A::values(&cursors.0), B::values(&cursors.1))
    }
}

//! All the scans of a loop, each with its stage, as one list.

use super::scan::{Cursor, Scan};
use crate::algebra::Redo;
use crate::state::trial::sieve::Sifted;
use crate::state::trial::{Iteration, Strips, View};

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
    type Values: Copy;

    const ANY: bool;
    const EXACT: bool;
    const SLOW: bool;
    const NEEDS_OUTER_VECTORS: bool;
    const OBSERVED: bool;
    const DECLINES: bool = false;
    const TRIES: bool = false;
    const CHAINS: bool;
    const ROUNDS_SUM: bool = false;
    const RETRACES: bool = false;

    #[inline]
    fn is_ready(&self) -> bool {
        true
    }
    fn start(&self, strips: usize) -> Self::Carry;
    fn cursors(&self) -> Self::Cursors;
    /// The values in `saved`, with steps that the compiler knows to be blank. They are `abridged` only for a
    /// strip that follows another of its length.
    fn resumed(&self, saved: &Self::Cursors, abridged: bool) -> Self::Cursors;

    #[inline(always)]
    fn jammed(&self, [a, b, c, d]: &[Self::Cursors; 4]) -> [Self::Cursors; 4] {
        [self.resumed(a, true), self.resumed(b, true), self.resumed(c, true), self.resumed(d, true)]
    }

    /// The cursors for the strip after the one that the last stage has left at `ended`, if the scans [chain](Scan::CHAINS).
    fn chained(&self, ended: &Self::Cursors) -> Self::Cursors;
    /// The [note](Scan::note) of each step.
    fn notes(cursors: &Self::Cursors) -> Self::Values;
    /// The cursors of the strip that starts at `start`, once it has left these `notes`.
    fn after(start: &Self::Cursors, notes: Self::Values) -> Self::Cursors;
    /// Whether any strip starts [large](Scan::is_large).
    fn are_large(cursors: &Self::Cursors) -> bool;
    /// The cursors with each step [rederived](Scan::rederived).
    fn rederived(cursors: &Self::Cursors) -> Option<Self::Cursors>;
    /// Whether each step [forgets](Scan::forgets).
    fn forget(cursors: &Self::Cursors) -> bool;

    /// `saved`, from the middle of a strip that the compiler knows to be abridged.
    fn continued(saved: &Self::Cursors) -> Self::Cursors;

    /// Copies the steps that `stage` composed, and leaves the incoming values of earlier stages.
    fn keep(&self, stage: usize, saved: &mut Self::Cursors, ran: &Self::Cursors);
    /// Gives a strip its incoming values for `stage`, and moves `carry` past the strip.
    fn advance(&self, stage: usize, carry: &mut Self::Carry, strip: &mut Self::Cursors) -> Result<(), Redo>;
    fn values(cursors: &Self::Cursors) -> Self::Values;

    /// How many of the scans `stage` composes.
    #[inline(always)]
    fn in_stage(&self, _stage: usize) -> usize {
        0
    }
    /// As in [`Scan`], for the one scan of `stage`. `get` and `set` find these cursors among all those of a strip.
    #[inline(always)]
    fn summarize<C: Copy, R: Iteration<C>>(
        &self,
        _stage: usize,
        _: &mut Strips<'_, C, R>,
        _get: impl Fn(&C) -> Self::Cursors + Copy,
        _set: impl Fn(&mut C, Self::Cursors) + Copy,
    ) -> bool {
        false
    }
    /// The same, for the one scan of the first stage.
    #[inline(always)]
    fn sift<C: Copy, R: Iteration<C>>(
        &self,
        _: &mut Strips<'_, C, R>,
        _get: impl Fn(&C) -> Self::Cursors + Copy,
        _set: impl Fn(&mut C, Self::Cursors) + Copy,
        _: &mut Sifted,
    ) -> Option<()> {
        None
    }
    #[inline(always)]
    fn enter(&self, _: &mut Self::Cursors, _number: usize) {}
    #[inline]
    fn retry(&self, _stage: usize, _: &Self::Carry, _: &mut Self::Cursors, _may_give_up: bool) -> bool {
        false
    }
    #[inline]
    fn keys(&self) -> Option<usize> {
        Some(0)
    }
    /// As in [`Scan`], for those before `stage`.
    #[inline]
    fn rewind(&self, _stage: usize, _: &Self::Cursors) {}
    #[inline]
    fn release(&self, _: &Self::Cursors) {}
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
    const CHAINS: bool = true;
    const RETRACES: bool = true;

    #[inline(always)]
    fn notes((): &()) {}
    #[inline(always)]
    fn after((): &(), (): ()) {}
    #[inline(always)]
    fn are_large((): &()) -> bool {
        false
    }
    #[inline(always)]
    fn rederived((): &()) -> Option<()> {
        Some(())
    }
    #[inline(always)]
    fn chained(&self, (): &()) {}
    #[inline(always)]
    fn forget((): &()) -> bool {
        true
    }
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
    const TRIES: bool = F::TRIES;
    const CHAINS: bool = F::CHAINS;
    const ROUNDS_SUM: bool = F::ROUNDS_SUM;
    const RETRACES: bool = F::RETRACES;

    #[inline(always)]
    fn notes(cursor: &Cursor<F>) -> F::Value {
        F::note(cursor.step)
    }
    #[inline(always)]
    fn after(start: &Cursor<F>, note: F::Value) -> Cursor<F> {
        F::retraced(start.value, note)
    }
    #[inline(always)]
    fn are_large(cursor: &Cursor<F>) -> bool {
        F::is_large(cursor.value)
    }
    #[inline(always)]
    fn rederived(cursor: &Cursor<F>) -> Option<Cursor<F>> {
        Some(Cursor { value: cursor.value, step: F::rederived(cursor.step)? })
    }
    #[inline(always)]
    fn chained(&self, ended: &Cursor<F>) -> Cursor<F> {
        Cursor { value: ended.read(ended.step), step: self.scan.blank() }
    }
    #[inline(always)]
    fn forget(cursor: &Cursor<F>) -> bool {
        F::forgets(&cursor.step)
    }
    #[inline]
    fn is_ready(&self) -> bool {
        self.scan.is_ready()
    }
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
            let incoming = F::incoming(carry, &strip.step);
            let Ok(()) = self.scan.cross(carry, &strip.step) else { return Err(Redo) };
            *strip = Cursor { value: if F::OBSERVED { incoming } else { F::value(carry) }, step: self.scan.blank() };
        }
        Ok(())
    }
    #[inline]
    fn values(cursor: &Cursor<F>) -> F::Value {
        cursor.read(cursor.step)
    }

    #[inline(always)]
    fn in_stage(&self, stage: usize) -> usize {
        usize::from(stage == self.stage)
    }
    #[inline(always)]
    fn summarize<C: Copy, R: Iteration<C>>(
        &self,
        stage: usize,
        batch: &mut Strips<'_, C, R>,
        get: impl Fn(&C) -> Cursor<F> + Copy,
        set: impl Fn(&mut C, Cursor<F>) + Copy,
    ) -> bool {
        F::TRIES && stage == self.stage && self.scan.summarize(&mut View { batch, get, set })
    }
    #[inline(always)]
    fn sift<C: Copy, R: Iteration<C>>(
        &self,
        batch: &mut Strips<'_, C, R>,
        get: impl Fn(&C) -> Cursor<F> + Copy,
        set: impl Fn(&mut C, Cursor<F>) + Copy,
        sifted: &mut Sifted,
    ) -> Option<()> {
        if self.stage == 0 { self.scan.sift(&mut View { batch, get, set }, sifted) } else { None }
    }
    #[inline(always)]
    fn enter(&self, cursor: &mut Cursor<F>, number: usize) {
        if self.stage == 0 {
            self.scan.enter(&mut cursor.value, number);
        }
    }
    #[inline]
    fn retry(&self, stage: usize, carry: &F::State, strip: &mut Cursor<F>, may_give_up: bool) -> bool {
        stage == self.stage && self.scan.retry(carry, strip, may_give_up)
    }
    #[inline]
    fn keys(&self) -> Option<usize> {
        self.scan.keys()
    }
    #[inline]
    fn rewind(&self, stage: usize, strip: &Cursor<F>) {
        if stage > self.stage {
            self.scan.rewind(strip.value);
        }
    }
    #[inline]
    fn release(&self, strip: &Cursor<F>) {
        self.scan.release(strip.value);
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
    const TRIES: bool = A::TRIES || B::TRIES;
    const CHAINS: bool = A::CHAINS && B::CHAINS;
    const ROUNDS_SUM: bool = A::ROUNDS_SUM || B::ROUNDS_SUM;
    const RETRACES: bool = A::RETRACES && B::RETRACES;

    #[inline(always)]
    fn notes(cursors: &Self::Cursors) -> Self::Values {
        (A::notes(&cursors.0), B::notes(&cursors.1))
    }
    #[inline(always)]
    fn after(start: &Self::Cursors, notes: Self::Values) -> Self::Cursors {
        (A::after(&start.0, notes.0), B::after(&start.1, notes.1))
    }
    #[inline(always)]
    fn are_large(cursors: &Self::Cursors) -> bool {
        A::are_large(&cursors.0) || B::are_large(&cursors.1)
    }
    #[inline(always)]
    fn rederived(cursors: &Self::Cursors) -> Option<Self::Cursors> {
        Some((A::rederived(&cursors.0)?, B::rederived(&cursors.1)?))
    }
    #[inline(always)]
    fn chained(&self, ended: &Self::Cursors) -> Self::Cursors {
        (self.0.chained(&ended.0), self.1.chained(&ended.1))
    }
    #[inline(always)]
    fn forget(cursors: &Self::Cursors) -> bool {
        A::forget(&cursors.0) && B::forget(&cursors.1)
    }
    #[inline]
    fn is_ready(&self) -> bool {
        self.0.is_ready() && self.1.is_ready()
    }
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

    #[inline(always)]
    fn in_stage(&self, stage: usize) -> usize {
        self.0.in_stage(stage) + self.1.in_stage(stage)
    }
    #[inline(always)]
    fn summarize<C: Copy, R: Iteration<C>>(
        &self,
        stage: usize,
        batch: &mut Strips<'_, C, R>,
        get: impl Fn(&C) -> Self::Cursors + Copy,
        set: impl Fn(&mut C, Self::Cursors) + Copy,
    ) -> bool {
        self.0.summarize(stage, batch, move |all| get(all).0, move |all, own| set(all, (own, get(all).1)))
            || self.1.summarize(stage, batch, move |all| get(all).1, move |all, own| set(all, (get(all).0, own)))
    }
    #[inline(always)]
    fn sift<C: Copy, R: Iteration<C>>(
        &self,
        batch: &mut Strips<'_, C, R>,
        get: impl Fn(&C) -> Self::Cursors + Copy,
        set: impl Fn(&mut C, Self::Cursors) + Copy,
        sifted: &mut Sifted,
    ) -> Option<()> {
        let first = self.0.sift(batch, move |all| get(all).0, move |all, own| set(all, (own, get(all).1)), sifted);
        first.or_else(|| self.1.sift(batch, move |all| get(all).1, move |all, own| set(all, (get(all).0, own)), sifted))
    }
    #[inline(always)]
    fn enter(&self, cursors: &mut Self::Cursors, number: usize) {
        self.0.enter(&mut cursors.0, number);
        self.1.enter(&mut cursors.1, number);
    }
    #[inline]
    fn retry(&self, stage: usize, carry: &Self::Carry, strip: &mut Self::Cursors, may_give_up: bool) -> bool {
        self.0.retry(stage, &carry.0, &mut strip.0, may_give_up)
            || self.1.retry(stage, &carry.1, &mut strip.1, may_give_up)
    }
    #[inline]
    fn keys(&self) -> Option<usize> {
        if let (Some(first), Some(second)) = (self.0.keys(), self.1.keys()) { Some(first + second) } else { None }
    }
    #[inline]
    fn rewind(&self, stage: usize, strip: &Self::Cursors) {
        self.0.rewind(stage, &strip.0);
        self.1.rewind(stage, &strip.1);
    }
    #[inline]
    fn release(&self, strip: &Self::Cursors) {
        self.0.release(&strip.0);
        self.1.release(&strip.1);
    }
}

//! A running sum that some iterations reset.

use super::scan::Scan;
use crate::algebra::{Group, Headroom, Lifted, Monoid, Number, Operand, Partial, Quarter, Redo, Running};
use crate::lean::pick;
use std::marker::PhantomData;

/// The sum since the start of the strip, or since the latest reset.
pub struct Tail<M: Monoid<T>, T> {
    sum: Running<M, T>,
    is_reset: bool,
    /// The incoming values from which nothing overflows before the latest reset.
    earlier: M::Headroom,
}

impl<M: Monoid<T>, T: Copy> Copy for Tail<M, T> {}
impl<M: Monoid<T>, T: Copy> Clone for Tail<M, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Monoid<T>, T> Lifted for Tail<M, T> {
    type Value = T;
}

impl<M: Group<T>, T: Number> Tail<M, T> {
    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        Self { sum: self.sum.with(operand), ..self }
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self {
        Self { sum: self.sum.minus(operand), ..self }
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        let earlier = match self.is_reset {
            false => self.sum.headroom(),
            true if self.sum.headroom().admits(M::identity()) => self.earlier,
            true => Headroom::NONE,
        };
        Self { sum: Partial::of(value), is_reset: true, earlier }
    }

    #[inline(always)]
    fn base(self, incoming: T) -> T {
        pick(self.is_reset, M::identity(), incoming)
    }
}

pub struct Segmented<M, T> {
    start: T,
    operator: PhantomData<fn() -> M>,
}

#[inline]
pub fn segmented<M: Group<T>, T: Number>(_: M, place: &T) -> Segmented<M, T> {
    Segmented { start: *place, operator: PhantomData }
}

impl<M: Group<T>, T: Number> Scan for Segmented<M, T> {
    type Value = T;
    type State = T;
    type Step = Tail<M, T>;

    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const SLOW: bool = T::SCALAR_FACTS.is_float;
    const NEEDS_OUTER_VECTORS: bool = true;
    const CHAINS: bool = <Partial<M, T>>::COMMUTES;
    const ROUNDS_SUM: bool = !Self::EXACT;

    #[inline(always)]
    fn forgets(step: &Tail<M, T>) -> bool {
        <Partial<M, T>>::COMMUTES && step.is_reset
    }
    #[inline]
    fn initial(&self) -> T {
        self.start
    }
    #[inline]
    fn start(&self, _: usize) -> T {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Tail<M, T> {
        Tail { sum: Partial::identity(), is_reset: false, earlier: Headroom::ALL }
    }
    #[inline(always)]
    fn value(state: &T) -> T {
        *state
    }
    #[inline]
    fn cross(&self, state: &mut T, step: &Tail<M, T>) -> Result<(), Redo> {
        if !step.earlier.admits(*state) {
            return Err(Redo);
        }
        step.sum.apply(step.base(*state)).map(|next| *state = next)
    }

    /// As for a plain running sum, this never decreases between resets if the items are not negative.
    #[inline(always)]
    fn read(incoming: T, since: Tail<M, T>) -> T {
        if const { !Self::EXACT } && !Self::is_large(incoming) {
            return M::combine(since.base(incoming), since.sum.value);
        }
        since.sum.apply_or_overflow(since.base(incoming))
    }
    #[inline(always)]
    fn is_large(incoming: T) -> bool {
        M::Addend::is_needed(incoming)
    }
    #[inline(always)]
    fn rederived(step: Tail<M, T>) -> Option<Tail<M, T>> {
        Some(Tail { sum: step.sum.rederived()?, ..step })
    }
}

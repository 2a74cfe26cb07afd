//! `p ↦ max(min(p + shift, cap), floor)`: one variable that is added to, and held from both sides.
//! Such maps compose, though the maximum of two of them is not one.

use super::reach::Reach;
use super::row::{Entry, Row};
use super::{Algebra, Crossing, all, no_memory};
use crate::algebra::{Gauge, Line, LineOf, Number, Operand, Point, Redo, Sizes, Wide, is_nan};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Clamped<T>(PhantomData<T>);

#[inline(always)]
pub fn clamped<T: Number>(_: &T) -> Clamped<T> {
    Clamped(PhantomData)
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Capped<P> {
    shift: P,
    cap: P,
}

impl<T: Number> Algebra for Clamped<T> {
    type Of = T;
    type Gain = Capped<Wide<T>>;
    /// The floor.
    type Offset = Wide<T>;
    type Watch = Reach<Sizes<Wide<T>>>;
    type Log = Reach<Sizes<Wide<T>>>;
    type Shared = ();
    no_memory!();

    const ZERO: Self::Gain = Capped { shift: Wide::<T>::ZERO, cap: Self::NOTHING };
    const ONE: Self::Gain = Capped { shift: Wide::<T>::ZERO, cap: Wide::<T>::FAR };
    const NOTHING: Self::Offset = Wide::<T>::FAR_BELOW;
    const EMPTY: Self::Log = Reach::of(Sizes::NONE);
    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const SLOW: bool = T::SCALAR_FACTS.is_float;

    fn join_gains(self, _: Self::Gain, _: Self::Gain) -> Self::Gain {
        unreachable!("these rows are never joined")
    }
    #[inline(always)]
    fn join(self, left: Wide<T>, right: Wide<T>) -> Wide<T> {
        left.higher(right)
    }
    #[inline(always)]
    fn watch(self) -> Self::Watch {
        Self::EMPTY
    }
    #[inline(always)]
    fn note(self, log: Self::Log, watch: Self::Watch) -> Self::Log {
        log.and(watch)
    }

    #[inline]
    fn cross<const N: usize>(
        self,
        (): &mut (),
        before: [T; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<Self::Gain>>,
    ) -> Result<[T; N], Redo> {
        let before = all(|i: usize| {
            Some(LineOf::<T>::wide(before[i])).filter(|&point| !is_nan(point) && LineOf::<T>::back(point).is_some())
        })?;
        let is_safe = strip.log.is_safe::<T, LineOf<T>, Wide<T>>(before.into_iter());
        let act = |gain: Self::Gain, value: Wide<T>| value.plus(gain.shift).lower(gain.cap);
        all(|i: usize| {
            LineOf::<T>::back(strip.sum(i, &before, strip.offsets[i], act, Point::higher)).filter(|_| is_safe)
        })
    }
}

impl<T: Number, const N: usize> Row<Clamped<T>, T, N> {
    #[inline(always)]
    fn shifted(self, by: Wide<T>) -> Self {
        self.scaled(|gain| Capped { shift: gain.shift.plus(by), cap: gain.cap.plus(by) }, self.offset.plus(by))
    }

    #[inline(always)]
    fn capped(self, cap: Wide<T>) -> Self {
        self.scaled(|gain| Capped { cap: gain.cap.lower(cap), ..gain }, self.offset.lower(cap))
    }

    /// An addition that cannot overflow. Its operand must only be within the horizon.
    #[inline(always)]
    fn saturating(self, by: Wide<T>) -> Self {
        let [least, most] = LineOf::<T>::ENDS.map(LineOf::<T>::wide);
        self.shifted(by).capped(most).offset_by(least).watching(self.watch.compared(most).compared(by))
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        let by = LineOf::<T>::wide(operand.value());
        self.shifted(by).watching(self.watch.moved(by, by < Wide::<T>::ZERO))
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self {
        let by = LineOf::<T>::wide(operand.value());
        self.shifted(by.negated()).watching(self.watch.moved(by, true))
    }

    #[inline(always)]
    pub fn saturating_add(self, operand: impl Operand<T>) -> Self {
        self.saturating(LineOf::<T>::wide(operand.value()))
    }

    #[inline(always)]
    pub fn saturating_sub(self, operand: impl Operand<T>) -> Self {
        self.saturating(LineOf::<T>::wide(operand.value()).negated())
    }

    #[inline(always)]
    pub fn min(self, operand: impl Operand<T>) -> Self {
        let cap = LineOf::<T>::wide(operand.value());
        self.capped(cap).watching(self.watch.compared(cap))
    }

    #[inline(always)]
    pub fn max(self, operand: impl Operand<T>) -> Self {
        let floor = LineOf::<T>::wide(operand.value());
        self.offset_by(floor).watching(self.watch.compared(floor))
    }

    /// The plain loop panics if the limits are the wrong way round.
    #[inline(always)]
    pub fn clamp(self, low: T, high: T) -> Self {
        let is_sound = LineOf::<T>::wide(low) <= LineOf::<T>::wide(high);
        let row = self.max(low).min(high);
        if is_sound { row } else { row.watching(row.watch.compared(Wide::<T>::FAR)) }
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, Clamped::<T>::NOTHING).watching(self.watch).max(value)
    }
}

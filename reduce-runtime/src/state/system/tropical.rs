//! (max, +), and (min, +) as its mirror image.

use super::reach::Reach;
use super::row::{Entry, Row};
use super::{Algebra, Crossing, all, no_memory};
use crate::algebra::{Gauge, Line, LineOf, Near, Number, Operand, Point, Redo, Wide, is_nan};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Tropical<T, const MIN: bool>(PhantomData<T>);

#[inline(always)]
pub fn tropical<const MIN: bool, T: Number>(_: &T) -> Tropical<T, MIN> {
    Tropical(PhantomData)
}

impl<T, const MIN: bool> Tropical<T, MIN> {
    #[inline(always)]
    fn mirrored<P: Point>(point: P) -> P {
        if MIN { point.negated() } else { point }
    }
}

impl<T: Number, const MIN: bool> Algebra for Tropical<T, MIN> {
    type Of = T;
    type Gain = Near<T>;
    type Offset = Near<T>;
    type Watch = Reach<<LineOf<T> as Line<T>>::Gauge>;
    type Log = Reach<<LineOf<T> as Line<T>>::Gauge>;
    type Shared = ();
    no_memory!();

    const ZERO: Self::Gain = Near::<T>::FAR_BELOW;
    const ONE: Self::Gain = Near::<T>::ZERO;
    const NOTHING: Self::Offset = Self::ZERO;
    const EMPTY: Self::Log = Reach::of(<LineOf<T> as Line<T>>::Gauge::NONE);
    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const SLOW: bool = T::SCALAR_FACTS.is_float;

    #[inline(always)]
    fn join_gains(self, left: Near<T>, right: Near<T>) -> Near<T> {
        left.higher(right)
    }
    #[inline(always)]
    fn join(self, left: Near<T>, right: Near<T>) -> Near<T> {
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
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<Near<T>>>,
    ) -> Result<[T; N], Redo> {
        let before = all(|i: usize| Some(LineOf::<T>::wide(before[i])).filter(|&point| !is_nan(point)))?;
        // A variable that is only compared, such as a best that starts at the type's minimum, cannot overflow.
        let is_moved = |&j: &usize| (0..N).any(|i| matches!((strip.gain)(i, j), Entry::Kept(_)));
        if !strip.log.is_safe::<T, LineOf<T>, Near<T>>((0..N).filter(is_moved).map(|j| before[j])) {
            return Err(Redo);
        }
        let is_absent = |point: Near<T>| point <= Near::<T>::HORIZON.negated();
        let absent = Wide::<T>::FAR_BELOW;
        let act = |gain: Near<T>, value: Wide<T>| if is_absent(gain) { absent } else { value.plus(gain.into()) };
        let before = before.map(Self::mirrored);
        all(|i: usize| {
            let offset: Wide<T> = if is_absent(strip.offsets[i]) { absent } else { strip.offsets[i].into() };
            LineOf::<T>::back(Self::mirrored(strip.sum(i, &before, offset, act, Point::higher)))
        })
    }
}

impl<T: Number, const MIN: bool, const N: usize> Row<Tropical<T, MIN>, T, N> {
    #[inline(always)]
    fn shifted(self, by: Near<T>, subtracts: bool) -> Self {
        let is_signed: bool = LineOf::<T>::wide(LineOf::<T>::ENDS[0]) < Wide::<T>::ZERO;
        let shift = Tropical::<T, MIN>::mirrored(if subtracts { by.negated() } else { by });
        self.scaled(|gain| gain.plus(shift), self.offset.plus(shift))
            .watching(self.watch.moved(by, subtracts | is_signed))
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        self.shifted(LineOf::<T>::near(operand.value()), false)
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self {
        self.shifted(LineOf::<T>::near(operand.value()), true)
    }

    /// `max` in (max, +), and `min` in (min, +).
    #[inline(always)]
    pub fn extreme(self, operand: impl Operand<T>) -> Self {
        let point = LineOf::<T>::near(operand.value());
        self.offset_by(Tropical::<T, MIN>::mirrored(point)).watching(self.watch.compared(point))
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        self.joined(other).watching(self.watch.and(other.watch))
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, Tropical::<T, MIN>::NOTHING).watching(self.watch).extreme(value)
    }
}

//! The sum of a generic `T` that has no bound of ours. Once rustc has put a type in its place, an `f32` or an `f64` gets the
//! lanes and the bits that it has elsewhere. Any other type runs as written, where LLVM finds the vectors for integers.

use super::declined::never_runs;
use super::terms::Term;
use super::{Fold, halve};
use crate::algebra::{Addend, InOrder, Lifted, Redo};
use crate::lean::is;
use crate::order::LANES;
use std::mem::{ManuallyDrop, transmute_copy};
use std::ops::{AddAssign, Range, SubAssign};

#[inline(always)]
pub fn is_float<T>() -> bool {
    is::<T, f32>() || is::<T, f64>()
}

/// A `T` that is an `f32` or an `f64`. Its size tells which.
#[repr(transparent)]
pub struct Float<T>(T);

/// Evaluates `$body` with `$F` for the float that `$T` is.
macro_rules! as_float {
    ($T:ty, $F:ident => $body:expr) => {
        if const { size_of::<$T>() == 4 } {
            type $F = f32;
            $body
        } else {
            type $F = f64;
            $body
        }
    };
}

/// The power that has this `exponent`, if that is a float and zero.
#[inline(always)]
pub fn zeroth_power<T, Power>(exponent: &T) -> Option<Power> {
    // SAFETY: each type is tested before it is taken for a float.
    unsafe {
        let is_zero = is_float::<T>() && as_float!(T, F => transmute_copy::<T, F>(exponent) == 0.0);
        (is_zero && is_float::<Power>()).then(|| as_float!(Power, F => Float::new::<F>(1.0).into_inner()))
    }
}

impl<T> Float<T> {
    #[inline(always)]
    pub(crate) fn of(value: &T) -> Option<Self> {
        // SAFETY: a float is `Copy`.
        is_float::<T>().then(|| Self(unsafe { std::ptr::read(value) }))
    }

    /// # Safety
    /// `F` is the float that `T` is.
    #[inline(always)]
    unsafe fn new<F>(value: F) -> Self {
        // SAFETY: the caller's.
        Self(unsafe { transmute_copy(&ManuallyDrop::new(value)) })
    }

    #[inline(always)]
    fn zero(&self) -> Self {
        // SAFETY: `self` shows that `T` is a float.
        as_float!(T, F => unsafe { Self::new::<F>(-0.0) })
    }

    #[inline(always)]
    fn plus(&self, term: &T, is_negated: bool) -> Self {
        // SAFETY: `self` shows that `T` is a float.
        as_float!(T, F => unsafe {
            let (left, right) = (transmute_copy::<T, F>(&self.0), transmute_copy::<T, F>(term));
            Self::new(if is_negated { left - right } else { left + right })
        })
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> T {
        self.0
    }

    #[inline(always)]
    pub fn with(self, operand: impl Term<T>) -> Self {
        self.plus(&operand.owned(), false)
    }

    #[inline(always)]
    pub fn before(self, operand: impl Term<T>) -> Self {
        self.with(operand)
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Term<T>) -> Self {
        self.plus(&operand.owned(), true)
    }

    #[inline(always)]
    pub fn include(&mut self, operand: impl Term<T>) {
        *self = self.plus(&operand.owned(), false);
    }

    #[inline(always)]
    pub fn include_before(&mut self, operand: impl Term<T>) {
        self.include(operand);
    }
}

impl<T> Clone for Float<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: a float is `Copy`.
        unsafe { std::ptr::read(self) }
    }
}

impl<T> Lifted for Float<T> {
    type Value = T;
}

impl<T, X: Term<T>> AddAssign<X> for Float<T> {
    #[inline(always)]
    fn add_assign(&mut self, operand: X) {
        self.include(operand);
    }
}

impl<T, X: Term<T>> SubAssign<X> for Float<T> {
    #[inline(always)]
    fn sub_assign(&mut self, operand: X) {
        *self = self.plus(&operand.owned(), true);
    }
}

/// It starts from `None` unless `T` is a float.
pub struct Unbounded<T>(pub(crate) Option<Float<T>>);

impl<T> Unbounded<T> {
    #[inline(always)]
    fn start_value(&self) -> &Float<T> {
        if let Some(start) = &self.0 { start } else { never_runs() }
    }
}

/// `lanes` as those of the float `F`.
///
/// # Safety
/// `F` is the float that `T` is.
#[inline(always)]
unsafe fn floats<T, F>(lanes: &[Float<T>; LANES]) -> &[F; LANES] {
    // SAFETY: the caller's, and a `Float` is transparent.
    unsafe { &*std::ptr::from_ref(lanes).cast() }
}

impl<T> Fold for Unbounded<T> {
    type State = Float<T>;
    type Step = Float<T>;
    type Lanes = [Float<T>; LANES];
    type Part = Float<T>;
    /// One of the two is used.
    type Addend = (f32, f64);

    const EXACT: bool = false;
    const LANED: bool = true;
    const CANCELS: bool = true;
    const DECLINES: bool = !matches!(size_of::<T>(), 4 | 8) || std::mem::needs_drop::<T>();

    #[inline(always)]
    fn declines(&self) -> bool {
        !is_float::<T>()
    }
    #[inline(always)]
    fn start(&self) -> Float<T> {
        self.start_value().clone()
    }
    #[inline(always)]
    fn blank(&self) -> Float<T> {
        if !is_float::<T>() {
            never_runs();
        }
        // SAFETY: `T` is a float.
        as_float!(T, F => unsafe { Float::new::<F>(-0.0) })
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        let zero = self.blank();
        std::array::from_fn(|_| zero.clone())
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, _: u32, lane: usize, step: Float<T>) {
        lanes[lane] = lanes[lane].plus(&step.0, false);
    }
    #[inline(always)]
    fn renew(&self, lanes: &mut Self::Lanes, offset: usize, step: &mut Float<T>) {
        lanes[offset % LANES] = lanes[offset % LANES].plus(&step.0, false);
        *step = step.zero();
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, _: Range<usize>) -> Float<T> {
        // SAFETY: a lane shows that `T` is a float.
        as_float!(T, F => unsafe { Float::new(halve(floats::<T, F>(lanes), |left, right| left + right)) })
    }
    fn merge(&self, left: Float<T>, right: Float<T>) -> Float<T> {
        left.plus(&right.0, false)
    }
    #[inline(always)]
    fn addend(step: &Float<T>) -> (f32, f64) {
        let (single, double) = <(f32, f64)>::ZERO;
        // SAFETY: `step` shows that `T` is a float.
        unsafe {
            if const { size_of::<T>() == 4 } { (transmute_copy(step), double) } else { (single, transmute_copy(step)) }
        }
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_cancelled(&self, lanes: &Self::Lanes, part: &Float<T>) -> bool {
        // SAFETY: `part` shows that `T` is a float.
        as_float!(T, F => unsafe { <F as Addend<F>>::cancel(#[inline(always)] |lane| floats::<T, F>(lanes)[lane], transmute_copy(part)) })
    }
    fn resum(&self, lanes: &Self::Lanes, part: &mut Float<T>, (single, double): (f32, f64)) {
        if self.has_cancelled(lanes, part) {
            // SAFETY: `part` shows that `T` is a float.
            *part = unsafe { if const { size_of::<T>() == 4 } { Float::new(single) } else { Float::new(double) } };
        }
    }
    #[inline(always)]
    fn apply(&self, state: Float<T>, part: Float<T>) -> Result<Float<T>, Redo> {
        Ok(state.plus(&part.0, false))
    }
    #[inline(always)]
    fn step(&self, state: Float<T>, _: usize, step: Float<T>) -> Result<Float<T>, Redo> {
        self.apply(state, step)
    }
}

//! An associative operator with no known identity, which need not commute.

use super::Fold;
use crate::algebra::{Associative, Lifted, Redo, keep_greatest, keep_least, op};
use std::marker::PhantomData;
use std::ops::{AddAssign, Range, SubAssign};

/// An operator, and the reason to trust it.
pub trait Joiner<T> {
    const EXACT: bool;
    /// As in [`Associative`].
    const IS_UNSIGNED: bool;
    fn join(left: &mut T, right: T);
}

/// By [`Associative`].
pub struct Declared<Op>(PhantomData<Op>);
/// By the option `sum(x)`.
pub struct Vouched;
#[diagnostic::on_unimplemented(
    message = "`sum(…)` needs `+=` on two values of `{Self}`",
    note = "implement `AddAssign`, or use `custom(x, identity = …, merge = |a, b| a + b)`"
)]
pub trait Summed: AddAssign + Sized {}

#[diagnostic::do_not_recommend]
impl<T: AddAssign> Summed for T {}

/// The standard `min` or `max`.
pub struct Ordered<Op>(PhantomData<Op>);

macro_rules! joiners {
    ($([$($generics:tt)*] $joiner:ty, $exact:expr, $is_unsigned:expr, $join:expr;)*) => {$(
        impl<$($generics)*> Joiner<T> for $joiner {
            const EXACT: bool = $exact;
            const IS_UNSIGNED: bool = $is_unsigned;
            #[inline(always)]
            fn join(left: &mut T, right: T) {
                $join(left, right);
            }
        }
    )*};
}
joiners! {
    [Op, T: Associative<Op>] Declared<Op>, T::EXACT, T::IS_UNSIGNED, T::combine;
    [T: AddAssign] Vouched, false, false, T::add_assign;
    [T: Ord] Ordered<op::Min>, true, false, keep_least;
    [T: Ord] Ordered<op::Max>, true, false, keep_greatest;
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be accumulated into a `{T}` in parallel",
    note = "convert it to `{T}` first, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Term<T> {
    fn owned(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Term<T> for T {
    #[inline(always)]
    fn owned(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Term<T> for &T {
    #[inline(always)]
    fn owned(self) -> T {
        self.clone()
    }
}

/// `-=`, which is asked of a type only where a loop uses it.
type Subtract<T> = fn(&mut T, T);

/// What some iterations do to an accumulator `p`: they make it `before ⊕ p ⊕ after - taken`.
pub struct Terms<T, J> {
    before: Option<T>,
    after: Option<T>,
    taken: Option<(T, Subtract<T>)>,
    joiner: PhantomData<fn() -> J>,
}

impl<T: Clone, J> Clone for Terms<T, J> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { before: self.before.clone(), after: self.after.clone(), taken: self.taken.clone(), ..*self }
    }
}

impl<T, J> Lifted for Terms<T, J> {
    type Value = T;
}

impl<T, J: Joiner<T>> Terms<T, J> {
    pub(crate) const NONE: Self = Self { before: None, after: None, taken: None, joiner: PhantomData };

    #[inline(always)]
    fn take_away(&mut self, (value, subtract): (T, Subtract<T>)) {
        match &mut self.taken {
            Some((taken, _)) => J::join(taken, value),
            None => self.taken = Some((value, subtract)),
        }
    }

    #[inline(always)]
    pub fn include(&mut self, operand: impl Term<T>) {
        match &mut self.after {
            Some(after) => J::join(after, operand.owned()),
            None => self.after = Some(operand.owned()),
        }
    }

    #[inline(always)]
    pub fn include_before(&mut self, operand: impl Term<T>) {
        let mut before = operand.owned();
        if let Some(earlier) = self.before.take() {
            J::join(&mut before, earlier);
        }
        self.before = Some(before);
    }

    #[inline(always)]
    pub fn with(mut self, operand: impl Term<T>) -> Self {
        self.include(operand);
        self
    }

    #[inline(always)]
    pub fn times(self, operand: impl Term<T>) -> Self {
        self.with(operand)
    }

    #[inline(always)]
    pub fn before(mut self, operand: impl Term<T>) -> Self {
        self.include_before(operand);
        self
    }

    #[inline(always)]
    pub fn minus(mut self, operand: impl Term<T>) -> Self
    where
        T: SubAssign,
    {
        self -= operand;
        self
    }

    /// Takes out what comes after the accumulator.
    #[inline(always)]
    pub(super) fn take_after(&mut self) -> Option<T> {
        self.after.take()
    }

    /// Takes in the terms of later iterations.
    #[inline(always)]
    pub(crate) fn append(&mut self, later: Self) {
        if let Some(before) = later.before {
            self.include_before(before);
        }
        if let Some(after) = later.after {
            self.include(after);
        }
        if let Some(taken) = later.taken {
            self.take_away(taken);
        }
    }

    #[inline]
    pub(crate) fn apply(self, place: &mut T) {
        if let Some(before) = self.before {
            let old = std::mem::replace(place, before);
            J::join(place, old);
        }
        if let Some(after) = self.after {
            J::join(place, after);
        }
        if let Some((taken, subtract)) = self.taken {
            subtract(place, taken);
        }
    }
}

impl<T, J: Joiner<T>, X: Term<T>> AddAssign<X> for Terms<T, J> {
    #[inline(always)]
    fn add_assign(&mut self, operand: X) {
        self.include(operand);
    }
}

impl<T: SubAssign, J: Joiner<T>, X: Term<T>> SubAssign<X> for Terms<T, J> {
    #[inline(always)]
    fn sub_assign(&mut self, operand: X) {
        self.take_away((operand.owned(), T::sub_assign));
    }
}

/// The fold of terms. The expansion applies them to the user's variable, which is thus never copied.
pub struct Joining<T, J>(PhantomData<fn() -> (T, J)>);

impl<T, J> Joining<T, J> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

impl<T, J: Joiner<T>> Fold for Joining<T, J> {
    type State = Terms<T, J>;
    type Step = Terms<T, J>;
    type Lanes = Terms<T, J>;
    type Part = Terms<T, J>;
    super::no_addends!();
    const EXACT: bool = J::EXACT;
    const IS_UNSIGNED: bool = J::IS_UNSIGNED;
    const LANED: bool = false;

    #[inline]
    fn start(&self) -> Self::State {
        Terms::NONE
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        Terms::NONE
    }
    #[inline(always)]
    fn lanes(&self) -> Self::Lanes {
        Terms::NONE
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Self::Lanes, _: u32, _: usize, step: Self::Step) {
        lanes.append(step);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Self::Lanes, _: Range<usize>) -> Self::Part {
        std::mem::replace(lanes, Terms::NONE)
    }
    fn merge(&self, mut left: Self::Part, right: Self::Part) -> Self::Part {
        left.append(right);
        left
    }
    #[inline]
    fn apply(&self, state: Self::State, part: Self::Part) -> Result<Self::State, Redo> {
        Ok(self.merge(state, part))
    }
    #[inline(always)]
    fn step(&self, state: Self::State, _: usize, step: Self::Step) -> Result<Self::State, Redo> {
        Ok(self.merge(state, step))
    }
}

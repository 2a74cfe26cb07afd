//! Chooses an accumulator's fold by its type.
//!
//! `kind(&place).of()` finds the inherent method if the type is primitive, or is not known yet, and
//! that of [`Other`] through `Deref` if not. Both results have the same methods.

use super::declined::{Absent, Declined};
use super::product::Product;
use super::ranked::Ranked;
use super::reduction::Reduction;
use super::selection::Selection;
use super::terms::{Joiner, Joining, Ordered, Summed, Term, Terms, Vouched};
use super::unbounded::{Float, Unbounded};

use crate::algebra::{Arithmetic, Associative, Monoid, Number, Operand, Order, Partial, RingOf, Scalar, monoid, op};
use crate::state::fold::last::Handed;
use crate::state::system::rings::Rings;
use std::iter::Sum;
use std::marker::PhantomData;

pub struct Kind<T>(PhantomData<fn() -> T>);

#[inline]
pub fn kind<T>(_: &T) -> Kind<T> {
    Kind(PhantomData)
}

impl<T: Scalar> Kind<T> {
    #[inline(always)]
    pub fn of(&self) -> Primitive {
        Primitive
    }

    /// As `of`, for an update that only a number can have regrouped.
    #[inline(always)]
    pub fn of_number(&self) -> Primitive {
        Primitive
    }
}

impl<M: Monoid<T>, T, Q> Kind<Partial<M, T, Q>> {
    /// As `of`, for the accumulator of an inner loop that is a step of the outer one.
    #[inline]
    pub fn of_step(&self) -> OuterStep {
        OuterStep
    }
}

impl<T> std::ops::Deref for Kind<T> {
    type Target = Other;
    #[inline]
    fn deref(&self) -> &Other {
        &Other
    }
}

pub struct Primitive;

impl Primitive {
    #[inline]
    pub fn reduction<M: Monoid<T>, T: Copy>(&self, _: M, place: &T) -> Reduction<M, T> {
        Reduction { start: *place, operator: PhantomData }
    }

    /// By the standard `min` or `max` function.
    #[inline]
    pub fn extreme<M: Monoid<T>, T: Copy>(&self, monoid: M, place: &T) -> Reduction<M, T> {
        self.reduction(monoid, place)
    }

    /// In a function that has no generic parameter.
    #[inline]
    pub fn concrete_sum<M: Monoid<T>, T: Copy>(&self, _: M, place: &T) -> Reduction<M, T> {
        Reduction { start: *place, operator: PhantomData }
    }

    /// Under `sum(x)`.
    #[inline]
    pub fn vector_sum<M: Monoid<T>, T: Copy>(&self, monoid: M, place: &T) -> Reduction<M, T> {
        self.reduction(monoid, place)
    }

    /// In an inner loop, which need not be regrouped.
    #[inline]
    pub fn inner<M: Monoid<T>, T: Copy>(&self, monoid: M, place: &T) -> Reduction<M, T> {
        self.reduction(monoid, place)
    }

    /// The same, where the accumulator has a generic type.
    #[inline]
    pub fn generic_inner<M: Monoid<T>, T: Copy>(&self, monoid: M, place: &T) -> Reduction<M, T> {
        self.reduction(monoid, place)
    }

    #[inline]
    pub fn product<O, T: Number>(&self, _: O, place: &T) -> Product<RingOf<T>> {
        Product { start: *place, can_redo: true }
    }
    #[inline]
    pub fn rings<O, S, T: Number>(&self, _: O, _: S, _: &T) -> Rings<RingOf<T>> {
        Rings(PhantomData)
    }

    #[inline]
    pub fn selection<const PAYLOAD: bool, O: Order, T: Scalar>(&self, _: O, place: &T) -> Selection<O, T, PAYLOAD> {
        Selection { start: *place, order: PhantomData }
    }
    /// One step of a chain's `sum`, in code that may have no bound for `+`, and that `checks` for overflow or not.
    #[inline(always)]
    pub fn sum_step<T: Number>(&self, sum: T, item: impl Operand<T>, checks: bool) -> T {
        T::Arithmetic::plus(sum, item.value(), checks)
    }
    #[inline(always)]
    pub fn inner_sum_step<T: Number>(&self, sum: T, item: impl Operand<T>, checks: bool) -> T {
        self.sum_step(sum, item, checks)
    }
    #[inline(always)]
    pub fn product_step<T: Number>(&self, product: T, item: impl Operand<T>, checks: bool) -> T {
        T::Arithmetic::times(product, item.value(), checks)
    }
    /// Runs a short inner loop on a copy of its accumulator. The compiler cannot tell that an item of a
    /// split slice overlaps nothing, so it would store and load that in every iteration.
    #[inline(always)]
    pub fn nearby<T: Copy>(&self, place: &mut T, run: impl FnOnce(&mut T)) {
        let mut copy = *place;
        run(&mut copy);
        *place = copy;
    }

    /// Whether the operators of `place` panic on overflow, in a crate that checks for that.
    #[inline]
    pub fn can_overflow<T: Scalar>(&self, _place: &T) -> bool {
        const { T::SCALAR_FACTS.can_overflow }
    }
    /// Whether regrouping may change the value of `place`.
    #[inline]
    pub fn rounds<T: Scalar>(&self, _place: &T) -> bool {
        const { T::SCALAR_FACTS.is_float }
    }

    /// Gives `place` the result of a reduction or a product.
    #[inline]
    pub fn settle<T>(&self, place: &mut T, state: T) {
        *place = state;
    }
}

pub struct OuterStep;

impl OuterStep {
    #[inline]
    pub fn inner<M: Monoid<T>, T: Copy, Q: Copy>(
        &self,
        _: impl Spelled<Op = op::Add>,
        place: &Partial<M, T, Q>,
    ) -> Reduction<M, T, Partial<M, T, Q>> {
        Reduction { start: *place, operator: PhantomData }
    }
    #[inline]
    pub fn settle<T>(&self, place: &mut T, state: T) {
        *place = state;
    }
}

/// The public name of a monoid's operator.
pub trait Spelled {
    type Op;
    /// The fold of a type on which that is not known to be associative.
    type Instead<T>;

    fn instead<T>(place: &T) -> Self::Instead<T>;
}

macro_rules! spelled {
    (|$place:ident| $instead:expr => $fold:ident; $($monoid:ty: $op:ty),*) => {$(
        impl Spelled for $monoid {
            type Op = $op;
            type Instead<T> = $fold<T>;

            #[inline(always)]
            fn instead<T>($place: &T) -> $fold<T> {
                $instead
            }
        }
    )*};
}

spelled!(|place| Unbounded(Float::of(place)) => Unbounded; monoid::Sum: op::Add, monoid::CheckedSum: op::Add);
spelled!(|_place| Declined::NEW => Declined; monoid::WrappingSum: monoid::WrappingSum, op::Add: op::Add, op::Mul: op::Mul);
spelled!(|_place| Declined::NEW => Declined; monoid::Min: op::Min, monoid::Max: op::Max);
spelled!(|_place| Declined::NEW => Declined; monoid::And: op::BitAnd, monoid::Or: op::BitOr, monoid::Xor: op::BitXor);

/// A reduction by `M` of a type that is not primitive. Its bounds choose the fold.
pub struct OnOther<'p, M, T>(pub(crate) &'p T, PhantomData<M>);
/// The same for a recurrence, whose coefficient is on the side `S`.
pub struct OnSides<S, T>(PhantomData<fn(S, T)>);
/// An accumulator that would have to be a number.
pub struct NoNumber<T>(PhantomData<fn(T)>);

/// What `of_number` gives for any other type.
pub struct NotPrimitive;

impl NotPrimitive {
    pub fn reduction<M, T>(&self, _: M, _: &T) -> NoNumber<T> {
        NoNumber(PhantomData)
    }

    pub fn extreme<M, T>(&self, _: M, _: &T) -> NoNumber<T> {
        NoNumber(PhantomData)
    }

    pub fn vector_sum<M, T>(&self, _: M, _: &T) -> NoNumber<T> {
        NoNumber(PhantomData)
    }

    pub fn product<O, T>(&self, _: O, _: &T) -> NoNumber<T> {
        NoNumber(PhantomData)
    }

    pub fn rings<O, S, T>(&self, _: O, _: S, _: &T) -> NoNumber<T> {
        NoNumber(PhantomData)
    }

    pub fn inner<M, T>(&self, _: M, _: &T) -> Declined<T> {
        Declined::NEW
    }

    pub fn settle<T>(&self, _: &mut T, _: Absent<T>) {}
}

/// What a fold of another type leaves to be done to the user's variable.
pub trait Settles<T> {
    fn settle(self, place: &mut T);
}

impl<T, J: Joiner<T>> Settles<T> for Terms<T, J> {
    #[inline]
    fn settle(self, place: &mut T) {
        self.apply(place);
    }
}

impl<T> Settles<T> for Float<T> {
    #[inline]
    fn settle(self, place: &mut T) {
        *place = self.into_inner();
    }
}

impl<T> Settles<T> for Absent<T> {
    #[inline]
    fn settle(self, _: &mut T) {}
}

pub struct Other;

impl Other {
    #[inline(always)]
    pub fn of(&self) -> Self {
        Self
    }
    #[inline(always)]
    pub fn of_number(&self) -> NotPrimitive {
        NotPrimitive
    }

    #[inline]
    pub fn of_step(&self) -> Self {
        Self
    }
    #[inline]
    pub fn can_overflow<T>(&self, _place: &T) -> bool {
        false
    }

    #[inline]
    pub fn rounds<T>(&self, _place: &T) -> bool {
        true
    }
    #[inline]
    pub fn reduction<'p, M, T>(&self, _: M, place: &'p T) -> OnOther<'p, M, T> {
        OnOther(place, PhantomData)
    }

    /// Such a type cannot turn out to be a float, so its terms may have any type.
    #[inline]
    pub fn concrete_sum<'p, M, T>(&self, _: M, place: &'p T) -> OnOther<'p, op::Add, T> {
        OnOther(place, PhantomData)
    }

    #[inline]
    pub fn extreme<M: Spelled, T>(&self, _: M, _: &T) -> Joining<T, Ordered<M::Op>> {
        Joining::NEW
    }
    #[inline]
    pub fn vector_sum<T: Summed>(&self, _: impl Spelled<Op = op::Add>, _: &T) -> Joining<T, Vouched> {
        Joining::NEW
    }
    #[inline]
    pub fn inner<M, T>(&self, _: M, _: &T) -> Declined<T> {
        Declined::NEW
    }

    #[inline(always)]
    pub fn nearby<T>(&self, place: &mut T, run: impl FnOnce(&mut T)) {
        run(place);
    }
    #[inline]
    pub fn product<'p, T>(&self, _: crate::algebra::ring::Plain, place: &'p T) -> OnOther<'p, op::Mul, T> {
        OnOther(place, PhantomData)
    }

    #[inline]
    pub fn generic_inner<M: Spelled, T>(&self, _: M, place: &T) -> M::Instead<T> {
        M::instead(place)
    }

    #[inline]
    pub fn rings<S, T>(&self, _: crate::algebra::ring::Plain, _: S, _: &T) -> OnSides<S, T> {
        OnSides(PhantomData)
    }

    #[inline]
    pub fn selection<const PAYLOAD: bool, O: Order, T: Handed>(&self, _: O, place: &T) -> Ranked<O, T> {
        Ranked { start: *place, order: PhantomData }
    }
    #[inline(always)]
    pub fn sum_step<T: Associative<op::Add>>(&self, mut sum: T, item: impl Term<T>, _: bool) -> T {
        sum.combine(item.owned());
        sum
    }
    #[inline(always)]
    pub fn inner_sum_step<T: Sum<A> + Sum, A>(&self, sum: T, item: A, _: bool) -> T {
        [sum, std::iter::once(item).sum()].into_iter().sum()
    }
    #[inline(always)]
    pub fn product_step<T: Associative<op::Mul>>(&self, mut product: T, item: impl Term<T>, _: bool) -> T {
        product.combine(item.owned());
        product
    }
    #[inline]
    pub fn settle<T>(&self, place: &mut T, state: impl Settles<T>) {
        state.settle(place);
    }
}

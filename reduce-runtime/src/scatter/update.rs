//! What can be done to a part of an element, and how a private copy holds that.

use crate::algebra::monoid::{Monoid, Partial};
use crate::algebra::number::Scalar;
use crate::private::append::Sequence;
use std::collections::VecDeque;

pub trait Update<Leaf> {
    /// What one statement does.
    type Step;
    /// What any number of them do.
    type Held;

    /// Whether every grouping gives the same answer.
    const EXACT: bool = true;

    fn nothing() -> Self::Held;
    fn step(leaf: &mut Leaf, step: Self::Step);
    fn hold(held: &mut Self::Held, step: Self::Step);
    fn merge(held: &mut Self::Held, later: Self::Held);
    fn apply(leaf: &mut Leaf, held: Self::Held);
}

/// `leaf ⊕= x`.
pub struct Combining<M>(pub M);

impl<M: Monoid<T>, T: Scalar> Update<T> for Combining<M> {
    type Step = Partial<M, T>;
    type Held = Partial<M, T>;

    const EXACT: bool = !T::SCALAR_FACTS.is_float;

    #[inline(always)]
    fn nothing() -> Self::Held {
        Partial::identity()
    }
    #[inline(always)]
    fn step(leaf: &mut T, step: Self::Step) {
        *leaf = step.apply_or_overflow(*leaf);
    }
    #[inline(always)]
    fn hold(held: &mut Self::Held, step: Self::Step) {
        *held = held.merge(step);
    }
    #[inline(always)]
    fn merge(held: &mut Self::Held, later: Self::Held) {
        Self::hold(held, later);
    }
    #[inline(always)]
    fn apply(leaf: &mut T, held: Self::Held) {
        Self::step(leaf, held);
    }
}

/// `leaf = x`.
pub struct Storing;

impl<T> Update<T> for Storing {
    type Step = T;
    type Held = Option<T>;

    #[inline(always)]
    fn nothing() -> Option<T> {
        None
    }
    #[inline(always)]
    fn step(leaf: &mut T, step: T) {
        *leaf = step;
    }
    #[inline(always)]
    fn hold(held: &mut Option<T>, step: T) {
        *held = Some(step);
    }
    #[inline(always)]
    fn merge(held: &mut Option<T>, later: Option<T>) {
        *held = later.or(held.take());
    }
    #[inline(always)]
    fn apply(leaf: &mut T, held: Option<T>) {
        held.into_iter().for_each(|value: T| *leaf = value);
    }
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be pushed to in parallel",
    note = "only on a `Vec`, a `VecDeque` and a `String` is `push` known to append",
    note = "collect into a `Vec`, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Pushed: Sequence {
    type Item;

    fn push_item(&mut self, item: Self::Item);
}

macro_rules! pushed {
    ($([$($generics:tt)*] $sequence:ty, $item:ty, $push:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Pushed for $sequence {
            type Item = $item;

            #[inline(always)]
            fn push_item(&mut self, item: $item) { self.$push(item); }
        }
    )*};
}
pushed! {
    [T] Vec<T>, T, push;
    [T] VecDeque<T>, T, push_back;
    [] String, char, push;
}

/// `leaf.push(x)`.
pub struct Pushing;

impl<C: Pushed> Update<C> for Pushing {
    type Step = C::Item;
    type Held = C;

    #[inline(always)]
    fn nothing() -> C {
        C::default()
    }
    #[inline(always)]
    fn step(leaf: &mut C, item: C::Item) {
        leaf.push_item(item);
    }
    #[inline(always)]
    fn hold(held: &mut C, item: C::Item) {
        held.push_item(item);
    }
    #[inline(always)]
    fn merge(held: &mut C, mut later: C) {
        held.concatenate(&mut later);
    }
    #[inline(always)]
    fn apply(leaf: &mut C, held: C) {
        Self::merge(leaf, held);
    }
}

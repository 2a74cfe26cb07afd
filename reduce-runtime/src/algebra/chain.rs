//! What the loop that stands for an iterator chain is made of.

use std::cmp::Ordering;
use std::iter::{Product, Sum, empty};

/// Carries the type of a chain's items from its loop to its starting value.
pub struct Items<A>(std::marker::PhantomData<fn() -> A>);

impl<A> Items<A> {
    pub const NONE: Self = Self(std::marker::PhantomData);

    #[inline(always)]
    pub fn sum<S: Sum<A>>(&self) -> S {
        empty::<A>().sum()
    }

    #[inline(always)]
    pub fn product<S: Product<A>>(&self) -> S {
        empty::<A>().product()
    }

    #[inline(always)]
    pub fn one(&self, item: A) -> A {
        item
    }
}

/// Gives `value` one type wherever it is computed.
#[inline(always)]
pub fn tied<A>(_: &Items<A>, value: A) -> A {
    value
}

/// Has the type of `_value`, and is never called. It lets the type that is expected of a chain reach its
/// accumulator before the loop is checked.
pub fn typed_as<T>(_value: &T) -> T {
    unreachable!()
}

/// One step of `max_by` if `MAX`, and of `min_by` if not.
#[inline(always)]
pub fn offer<const MAX: bool, T>(best: &mut Option<T>, item: T, compare: impl FnOnce(&T, &T) -> Ordering) {
    match best {
        Some(old) if compare(old, &item).is_gt() == MAX => {}
        Some(old) => *old = item,
        None => *best = Some(item),
    }
}

/// Merges the results of `offer` on neighbouring stretches.
#[inline(always)]
pub fn better<const MAX: bool, T>(
    mut left: Option<T>,
    right: Option<T>,
    compare: impl FnOnce(&T, &T) -> Ordering,
) -> Option<T> {
    if let Some(item) = right {
        offer::<MAX, T>(&mut left, item, compare);
    }
    left
}

#[inline(always)]
pub fn by_key<K: Ord, T>(left: &(K, T), right: &(K, T)) -> Ordering {
    left.0.cmp(&right.0)
}

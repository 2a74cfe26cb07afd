//! What can be done to a leaf of an element, and how a private copy holds that.

use crate::algebra::{Monoid, Partial, Scalar};
use crate::state::fold::terms::{Terms, Vouched};
use crate::state::private::append::Sequence;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::ops::AddAssign;

pub trait Update<Leaf>: Copy {
    /// What one statement does.
    type Step;
    /// What any number of them do.
    type Held;

    /// Whether every grouping gives the same answer.
    const EXACT: bool = true;
    /// Whether the order of the updates is free.
    const COMMUTES: bool = false;
    /// Whether holding an update costs as little as making it.
    const IS_ARITHMETIC: bool = Self::COMMUTES;
    /// Whether the loop must run as it was written.
    const DECLINES: bool = false;

    fn nothing() -> Self::Held;
    fn hold(held: &mut Self::Held, step: Self::Step);
    fn merge(held: &mut Self::Held, later: Self::Held);
    fn step(self, leaf: &mut Leaf, step: Self::Step);
    fn apply(self, leaf: &mut Leaf, held: Self::Held);
}

/// An update whose step is made by running the user's operator on a blank one.
pub trait Operator<Leaf>: Update<Leaf> {
    fn blank() -> Self::Step;
}

/// `leaf ⊕= x`.
#[derive(Clone, Copy)]
pub struct Combining<M>(pub M);

impl<M: Monoid<T> + Copy, T: Scalar> Update<T> for Combining<M> {
    type Step = Partial<M, T>;
    type Held = Partial<M, T>;

    const EXACT: bool = !T::SCALAR_FACTS.is_float;
    const COMMUTES: bool = <Partial<M, T>>::COMMUTES;
    const IS_ARITHMETIC: bool = true;

    #[inline(always)]
    fn nothing() -> Self::Held {
        Partial::identity()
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
    fn step(self, leaf: &mut T, step: Self::Step) {
        *leaf = step.apply_or_overflow(*leaf);
    }
    #[inline(always)]
    fn apply(self, leaf: &mut T, held: Self::Held) {
        self.step(leaf, held);
    }
}

impl<M: Monoid<T> + Copy, T: Scalar> Operator<T> for Combining<M> {
    #[inline(always)]
    fn blank() -> Self::Step {
        Partial::identity()
    }
}

/// `leaf += x` under `sum(…)`, where the type has no known zero.
#[derive(Clone, Copy)]
pub struct Summing;

impl<T: AddAssign> Update<T> for Summing {
    type Step = Terms<T, Vouched>;
    type Held = Terms<T, Vouched>;

    const EXACT: bool = false;
    const COMMUTES: bool = true;

    #[inline(always)]
    fn nothing() -> Self::Held {
        Terms::NONE
    }
    #[inline(always)]
    fn hold(held: &mut Self::Held, step: Self::Step) {
        held.append(step);
    }
    #[inline(always)]
    fn merge(held: &mut Self::Held, later: Self::Held) {
        held.append(later);
    }
    #[inline(always)]
    fn step(self, leaf: &mut T, step: Self::Step) {
        step.apply(leaf);
    }
    #[inline(always)]
    fn apply(self, leaf: &mut T, held: Self::Held) {
        held.apply(leaf);
    }
}

impl<T: AddAssign> Operator<T> for Summing {
    #[inline(always)]
    fn blank() -> Self::Step {
        Terms::NONE
    }
}

/// `leaf = x`.
#[derive(Clone, Copy)]
pub struct Storing;

impl<T> Update<T> for Storing {
    type Step = T;
    type Held = Option<T>;

    #[inline(always)]
    fn nothing() -> Option<T> {
        None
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
    fn step(self, leaf: &mut T, step: T) {
        *leaf = step;
    }
    #[inline(always)]
    fn apply(self, leaf: &mut T, held: Option<T>) {
        if let Some(value) = held {
            *leaf = value;
        }
    }
}

pub trait Pushed: Sequence {
    type Item;

    fn push_item(&mut self, item: Self::Item);
}

macro_rules! pushed {
    ($([$($generics:tt)*] $sequence:ty, $item:ty, $push:ident;)*) => {$(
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
#[derive(Clone, Copy)]
pub struct Pushing;

impl<C: Pushed> Update<C> for Pushing {
    type Step = C::Item;
    type Held = C;

    #[inline(always)]
    fn nothing() -> C {
        C::default()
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
    fn step(self, leaf: &mut C, item: C::Item) {
        leaf.push_item(item);
    }
    #[inline(always)]
    fn apply(self, leaf: &mut C, held: C) {
        Self::merge(leaf, held);
    }
}

pub trait Set {
    type Item;
    /// What some insertions come to.
    type Held: Default;

    fn insert_item(&mut self, item: Self::Item);
    fn hold(held: &mut Self::Held, item: Self::Item);
    fn merge(held: &mut Self::Held, later: Self::Held);
    fn insert_held(&mut self, held: Self::Held);
}

/// Insertions into a hash set. Its order depends on that of their first occurrences, and on whether a repeat finds it full.
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "T: crate::wire::Wire + Hash + Eq, S: BuildHasher + Default")
)]
pub struct Insertions<T, S> {
    numbers: HashMap<T, usize, S>,
    ends_in_repeat: bool,
}

impl<T, S: Default> Default for Insertions<T, S> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), ends_in_repeat: false }
    }
}

impl<T, S> Insertions<T, S> {
    fn in_order(self) -> impl Iterator<Item = T> {
        let mut numbered = Vec::from_iter(self.numbers);
        numbered.sort_unstable_by_key(|&(_, number)| number);
        numbered.into_iter().map(|(item, _)| item)
    }
}

impl<T: Hash + Eq, S: BuildHasher + Default> Set for HashSet<T, S> {
    type Item = T;
    type Held = Insertions<T, S>;

    #[inline(always)]
    fn insert_item(&mut self, item: T) {
        self.insert(item);
    }
    #[inline]
    fn hold(held: &mut Self::Held, item: T) {
        let next = held.numbers.len();
        held.ends_in_repeat = *held.numbers.entry(item).or_insert(next) != next;
    }
    fn merge(held: &mut Self::Held, later: Self::Held) {
        let ends_in_repeat = later.ends_in_repeat;
        later.in_order().for_each(|item| Self::hold(held, item));
        held.ends_in_repeat |= ends_in_repeat;
    }
    fn insert_held(&mut self, held: Self::Held) {
        let ends_in_repeat = held.ends_in_repeat;
        held.in_order().for_each(|item| self.insert_item(item));
        self.reserve(usize::from(ends_in_repeat));
    }
}

impl<T: Ord> Set for BTreeSet<T> {
    type Item = T;
    type Held = Self;

    #[inline(always)]
    fn insert_item(&mut self, item: T) {
        self.insert(item);
    }
    #[inline(always)]
    fn hold(held: &mut Self, item: T) {
        held.insert(item);
    }
    fn merge(held: &mut Self, later: Self) {
        held.extend(later);
    }
    fn insert_held(&mut self, held: Self) {
        self.extend(held);
    }
}

/// `leaf.insert(x)`.
#[derive(Clone, Copy)]
pub struct Inserting;

impl<C: Set> Update<C> for Inserting {
    type Step = C::Item;
    type Held = C::Held;

    #[inline(always)]
    fn nothing() -> C::Held {
        C::Held::default()
    }
    #[inline(always)]
    fn hold(held: &mut C::Held, item: C::Item) {
        C::hold(held, item);
    }
    #[inline(always)]
    fn merge(held: &mut C::Held, later: C::Held) {
        C::merge(held, later);
    }
    #[inline(always)]
    fn step(self, leaf: &mut C, item: C::Item) {
        leaf.insert_item(item);
    }
    #[inline(always)]
    fn apply(self, leaf: &mut C, held: C::Held) {
        leaf.insert_held(held);
    }
}

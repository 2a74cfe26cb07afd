//! `if x < best[k] { best[k] = x; at[k] = i }`: the best key for each element, and what goes with it.

use super::part::{At, Part};
use super::route::Route;
use super::update::Update;
use crate::algebra::comparison::Total;
use crate::algebra::{Operand, Order, Scalar, is_ordered};
use crate::state::sinks::Access;
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// `key` finds the key in a leaf, and `follow` makes the user's other assignments. The loop runs as written unless the key [`Ranks`].
pub struct Choosing<C, K, V, G, F, const RANKS: bool = true> {
    key: G,
    follow: F,
    types: PhantomData<fn(C, K, V)>,
}

impl<C, K, V, G: Copy, F: Copy, const RANKS: bool> Copy for Choosing<C, K, V, G, F, RANKS> {}
impl<C, K, V, G: Copy, F: Copy, const RANKS: bool> Clone for Choosing<C, K, V, G, F, RANKS> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The part that `route` leads to, under such an update.
#[inline]
pub fn choice<R: Route, C: Order, K: Copy + PartialOrd, V, G, F>(
    route: R,
    _: C,
    key: G,
    follow: F,
) -> Part<R, Choosing<C, K, V, G, F>>
where
    G: Copy + Fn(&mut R::Leaf) -> &mut K,
    F: Copy + Fn(&mut R::Leaf, V),
{
    super::part::part(route, Choosing { key, follow, types: PhantomData })
}

/// A key that beats nothing if it is not ordered with itself. A tuple with a NaN after its first part may still win by that part.
pub trait Ranks {}

impl<T: Scalar> Ranks for T {}
impl<T: Scalar> Ranks for Reverse<T> {}
impl<A: Ranks, B: Total> Ranks for (A, B) {}
impl<A: Ranks, B: Total, C: Total> Ranks for (A, B, C) {}
impl<A: Ranks, B: Total, C: Total, D: Total> Ranks for (A, B, C, D) {}

impl<R: Route, C: Order, K: Ranks + Copy + PartialOrd, V, G, F> Part<R, Choosing<C, K, V, G, F>>
where
    G: Copy + Fn(&mut R::Leaf) -> &mut K,
    F: Copy + Fn(&mut R::Leaf, V),
{
    /// rustc finds this method before that of [`Unranked`].
    #[inline(always)]
    pub fn ranked(self) -> Self {
        self
    }
}

pub trait Unranked {
    type Declined;

    #[deprecated(note = "this key is not known to have a plain order, so its elements are chosen in order
help: compare numbers, or tuples in which only the first part is a float; in generic code, add the bound `T: parallel_reduce::Number`")]
    fn ranked(self) -> Self::Declined;
}

impl<R: Route, C: Order, K: Copy + PartialOrd, V, G, F> Unranked for Part<R, Choosing<C, K, V, G, F>>
where
    G: Copy + Fn(&mut R::Leaf) -> &mut K,
    F: Copy + Fn(&mut R::Leaf, V),
{
    type Declined = Part<R, Choosing<C, K, V, G, F, false>>;

    fn ranked(self) -> Self::Declined {
        let Choosing { key, follow, types } = self.cells.update;
        super::part::part(self.cells.route, Choosing { key, follow, types })
    }
}

/// A NaN never wins, and is never beaten.
#[inline(always)]
fn wins<C: Order, K: Copy + PartialOrd>(candidate: K, key: Option<K>) -> bool {
    if let Some(key) = key { C::beats(candidate, key) } else { is_ordered(&candidate) }
}

impl<L, C: Order, K: Copy + PartialOrd, V, G, F, const RANKS: bool> Update<L> for Choosing<C, K, V, G, F, RANKS>
where
    G: Copy + Fn(&mut L) -> &mut K,
    F: Copy + Fn(&mut L, V),
{
    type Step = (K, V);
    type Held = Option<(K, V)>;

    const DECLINES: bool = !RANKS;

    #[inline(always)]
    fn nothing() -> Self::Held {
        None
    }
    #[inline(always)]
    fn hold(held: &mut Self::Held, step: (K, V)) {
        if wins::<C, K>(step.0, held.as_ref().map(|held| held.0)) {
            *held = Some(step);
        }
    }
    #[inline(always)]
    fn merge(held: &mut Self::Held, later: Self::Held) {
        if let Some(step) = later {
            <Self as Update<L>>::hold(held, step);
        }
    }
    #[inline(always)]
    fn step(self, leaf: &mut L, (candidate, payload): (K, V)) {
        if wins::<C, K>(candidate, Some(*(self.key)(leaf))) {
            *(self.key)(leaf) = candidate;
            (self.follow)(leaf, payload);
        }
    }
    #[inline(always)]
    fn apply(self, leaf: &mut L, held: Self::Held) {
        if let Some(step) = held {
            self.step(leaf, step);
        }
    }
}

impl<R: Route, C: Order, K: Copy + PartialOrd, V, G, F, const RANKS: bool> Part<R, Choosing<C, K, V, G, F, RANKS>>
where
    G: Copy + Fn(&mut R::Leaf) -> &mut K,
    F: Copy + Fn(&mut R::Leaf, V),
{
    /// Coerces a candidate to the type of the key.
    #[inline(always)]
    pub fn key(&self, candidate: impl Operand<K>) -> K {
        candidate.value()
    }

    /// Whether `candidate` may win, so that its payload is worth computing.
    #[inline(always)]
    #[track_caller]
    pub fn admits(&mut self, at: &mut At<'_, R::Element>, candidate: K, k: usize, d: usize) -> bool {
        let key = if at.access == Access::Direct {
            Some(*(self.cells.update.key)(self.cells.route.leaf(&mut at.elements[k], d)))
        } else if self.holds(at, k, d) {
            self.held(at, k, d).as_ref().map(|held| held.0)
        } else {
            // Even a NaN goes to the log, which checks its indices.
            return true;
        };
        wins::<C, K>(candidate, key)
    }
}

/// Another target, which is assigned to where a candidate wins. That is rare enough for a lock.
pub struct Follower<'t, E> {
    elements: Mutex<&'t mut [E]>,
    pub is_reachable: bool,
}

#[inline]
pub fn follower<E>(target: Option<&mut [E]>) -> Follower<'_, E> {
    Follower { is_reachable: target.is_some(), elements: Mutex::new(target.unwrap_or_default()) }
}

impl<E> Follower<'_, E> {
    #[inline(always)]
    pub fn with(&self, assign: impl FnOnce(&mut [E])) {
        assign(&mut self.elements.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

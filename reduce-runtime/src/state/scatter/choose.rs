//! `if x < best[k] { best[k] = x; at[k] = i }`: the best key for each element, and what goes with it.

use super::part::{At, Part};
use super::route::Route;
use super::update::Update;
use crate::algebra::{Operand, Order, Scalar, is_nan};
use crate::state::sinks::Access;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// `key` finds the key in a leaf, and `follow` makes the user's other assignments.
pub struct Choosing<C, K, V, G, F> {
    key: G,
    follow: F,
    types: PhantomData<fn(C, K, V)>,
}

impl<C, K, V, G: Copy, F: Copy> Copy for Choosing<C, K, V, G, F> {}
impl<C, K, V, G: Copy, F: Copy> Clone for Choosing<C, K, V, G, F> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The part that `route` leads to, under such an update.
#[inline]
pub fn choice<R: Route, C: Order, K: Scalar + PartialOrd, V, G, F>(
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

/// A NaN never wins, and is never beaten.
#[inline(always)]
fn wins<C: Order, K: Scalar + PartialOrd>(candidate: K, key: Option<K>) -> bool {
    if let Some(key) = key { C::beats(candidate, key) } else { !is_nan(candidate) }
}

impl<L, C: Order, K: Scalar + PartialOrd, V, G, F> Update<L> for Choosing<C, K, V, G, F>
where
    G: Copy + Fn(&mut L) -> &mut K,
    F: Copy + Fn(&mut L, V),
{
    type Step = (K, V);
    type Held = Option<(K, V)>;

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

impl<R: Route, C: Order, K: Scalar + PartialOrd, V, G, F> Part<R, Choosing<C, K, V, G, F>>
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

//! `if x > best { best = x; at = (i, j) }` in a nest that is reordered. A candidate has its position in the plain order, which
//! settles ties.

use super::extreme::{Ordered, Start};
use super::typed::Typed;
use crate::cpu::cold_path;
use crate::pool::lock_awake;
use std::sync::Mutex;

/// The best candidate of a band, or of all that have ended. There are `DEPTH` loops around the selection.
pub struct Leader<K, P, const DEPTH: usize> {
    key: K,
    /// The counters, negated where they fall. Until there is a candidate, this is before all others.
    position: [isize; DEPTH],
    payload: Option<P>,
}

/// The test by which the plain nest takes a candidate.
#[derive(Clone, Copy)]
pub struct Rule {
    pub is_maximum: bool,
    /// Whether an equal key wins too.
    pub takes_ties: bool,
}

impl<K: PartialOrd, P, const DEPTH: usize> Leader<K, P, DEPTH> {
    /// Whether the plain nest, if it had only the two, would end with the candidate.
    #[inline(always)]
    pub fn yields(&self, rule: Rule, key: &K, position: [isize; DEPTH]) -> bool {
        let is_as_good = if rule.is_maximum { *key >= self.key } else { *key <= self.key };
        is_as_good && (cold_path(), *key != self.key || (position > self.position) == rule.takes_ties).1
    }

    #[inline(always)]
    pub fn take(&mut self, key: K, position: [isize; DEPTH], payload: P) {
        *self = Self { key, position, payload: Some(payload) };
    }
}

/// Has a primitive number as its key, and a payload that is `Send`.
pub struct Selection<K, P, const DEPTH: usize>(Mutex<Leader<K, P, DEPTH>>);

// SAFETY: both types are `Send`, and their values are behind a mutex.
unsafe impl<K, P, const DEPTH: usize> Sync for Selection<K, P, DEPTH> {}

/// Asks whether a key that has this value, and a payload of this type, can make a selection.
pub struct Contest<'c, K, P>(pub Start<'c, K>, pub Typed<P>);

impl<K: Ordered, P: Copy + Send> Contest<'_, K, P> {
    #[inline(always)]
    pub fn reduce_selection<const DEPTH: usize>(self) -> Option<Selection<K, P, DEPTH>> {
        Some(Selection(Mutex::new(Leader { key: *self.0.0, position: [isize::MIN; DEPTH], payload: None })))
    }
}

/// The answer for any other types.
pub trait Unselected<K, P>: Sized {
    fn reduce_selection<const DEPTH: usize>(self) -> Option<Selection<K, P, DEPTH>> {
        None
    }
}

impl<K, P> Unselected<K, P> for Contest<'_, K, P> {}

impl<K, P, const DEPTH: usize> Selection<K, P, DEPTH> {
    /// The leader of the bands that have ended. A band starts from that, as a candidate may be offered twice.
    pub fn leader(&self) -> Leader<K, P, DEPTH> {
        // SAFETY: both types are `Copy`.
        unsafe { std::ptr::read(&*lock_awake(&self.0)) }
    }

    /// The key and the payload of the best candidate, if any has been taken.
    pub fn winner(&self) -> Option<(K, P)> {
        let Leader { key, payload, .. } = self.leader();
        Some((key, payload?))
    }

    /// Takes in the `leader` of a band.
    pub fn join(&self, rule: Rule, leader: Leader<K, P, DEPTH>)
    where
        K: PartialOrd,
    {
        let mut best = lock_awake(&self.0);
        if leader.payload.is_some() && best.yields(rule, &leader.key, leader.position) {
            *best = leader;
        }
    }
}

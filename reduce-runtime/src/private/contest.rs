//! A selection whose key is derived from its variables, as in `if word.len() > longest.len() { … }`.
//!
//! Each batch runs the user's own code on a clone of the variables. A later batch's winner then meets
//! the earlier ones' under the same comparison. The initial value can count any number of times.

use crate::algebra::order::{Outcomes, is_sound};
use crate::executor::hands::Hands;
use crate::sinks::{Holding, Sinks};
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The outcomes of comparing a candidate with the key under which the candidate wins.
    wins: Outcomes,
    /// Whether the variables have been assigned.
    pub won: bool,
    lost: bool,
}

impl Verdict {
    /// Notes a comparison that the user's code makes under a partial order.
    #[inline(always)]
    pub fn watch<C, K>(&mut self, outcome: Option<Ordering>, candidate: &C, key: &K)
    where
        C: PartialOrd + ?Sized,
        K: PartialOrd + ?Sized,
    {
        if !is_sound(self.wins, outcome, candidate, key) {
            std::hint::cold_path();
            self.lost = true;
        }
    }
}

pub struct Contest<'t, S, F> {
    variables: S,
    verdict: Verdict,
    /// Compares the keys of a later and an earlier winner.
    compare: &'t F,
    result: Option<&'t mut Option<S>>,
}

/// Leaves the variables in `result`, if they were ever assigned.
#[inline(always)]
pub fn contest<'t, S, F: Fn(&S, &S) -> Option<Ordering>>(
    variables: S,
    result: &'t mut Option<S>,
    wins: Outcomes,
    compare: &'t F,
) -> Contest<'t, S, F> {
    Contest { variables, verdict: Verdict { wins, won: false, lost: false }, compare, result: Some(result) }
}

impl<S, F> Contest<'_, S, F> {
    #[inline(always)]
    pub fn get(&mut self) -> (&mut S, &mut Verdict) {
        (&mut self.variables, &mut self.verdict)
    }
}

impl<S: Clone, F: Fn(&S, &S) -> Option<Ordering>> Sinks for Contest<'_, S, F> {
    const WRITES: bool = false;

    fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        let verdict: Verdict = Verdict { won: false, ..self.verdict };
        Self { variables: self.variables.clone(), verdict, compare: self.compare, result: None }
    }

    fn join(&mut self, later: Self, _: Hands) {
        self.verdict.lost |= later.verdict.lost;
        if later.verdict.won && self.verdict.wins.has((self.compare)(&later.variables, &self.variables)) {
            (self.variables, self.verdict.won) = (later.variables, true);
        }
    }

    fn is_lost(&self) -> bool {
        self.verdict.lost
    }

    fn finish(&mut self) {
        if let Some(result) = self.result.take().filter(|_| self.verdict.won) {
            *result = Some(self.variables.clone());
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::ranks::wire::{Shipped, Wire};

    impl<S: Clone + Wire, F: Fn(&S, &S) -> Option<Ordering>> Shipped for Contest<'_, S, F> {
        type Cargo = (S, bool, bool);

        fn unload(self) -> Self::Cargo {
            (self.variables, self.verdict.won, self.verdict.lost)
        }

        fn load(&mut self, cargo: Self::Cargo) {
            (self.variables, self.verdict.won, self.verdict.lost) = cargo;
        }
    }
}

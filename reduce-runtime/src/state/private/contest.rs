//! A selection whose key is derived from its variables, as in `if word.len() > longest.len() { … }`.
//!
//! Each batch runs the user's own code on a clone of the variables. A later batch's winner then meets
//! the earlier ones' under the same comparison. The initial value can count any number of times.
//!
//! A key such as `(1.0, NaN)` can win by its first part, and then no tie beats it. Whether it does win depends on the
//! batches before, so a batch sets such a winner aside and starts afresh, and all that it set aside are offered in order.

use crate::algebra::{Outcomes, is_ordered, is_sound};
use crate::cpu::cold_path;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The outcomes of comparing a candidate with the key under which the candidate wins.
    wins: Outcomes,
    /// Whether the variables have been assigned.
    pub won: bool,
    lost: bool,
    /// Whether these are the first iterations, which meet the same keys as in the plain loop.
    is_first: bool,
    /// Whether a key with a NaN in it has won since the last was set aside.
    has_nan: bool,
}

impl Verdict {
    /// Notes a comparison that the user's code makes under a partial order.
    #[inline(always)]
    pub fn watch<C, K>(&mut self, outcome: Option<Ordering>, candidate: &C, key: &K)
    where
        C: PartialOrd + ?Sized,
        K: PartialOrd + ?Sized,
    {
        if outcome.is_none() {
            cold_path();
            // In an inner loop, a winner is not set aside at once.
            self.lost |= !is_sound(self.wins, outcome, candidate, key) || (self.has_nan && !self.is_first);
        } else if self.wins.has(outcome) && !is_ordered(candidate) {
            cold_path();
            self.has_nan = true;
            self.lost |= self.wins.unordered;
        }
    }
}

pub struct Contest<'t, S, F> {
    variables: S,
    verdict: Verdict,
    /// Compares the keys of a later and an earlier winner.
    compare: &'t F,
    result: Option<&'t mut Option<S>>,
    /// What a later batch started from.
    start: Option<S>,
    /// The winners that came before `variables`.
    aside: Vec<S>,
}

/// Leaves the variables in `result`, if they were ever assigned.
#[inline]
pub fn contest<'t, S, F: Fn(&S, &S) -> Option<Ordering>>(
    variables: S,
    result: &'t mut Option<S>,
    wins: Outcomes,
    compare: &'t F,
) -> Contest<'t, S, F> {
    let verdict = Verdict { wins, won: false, lost: false, is_first: true, has_nan: false };
    Contest { variables, verdict, compare, result: Some(result), start: None, aside: Vec::new() }
}

impl<S: Clone, F> Contest<'_, S, F> {
    #[inline(always)]
    pub fn get(&mut self) -> (&mut S, &mut Verdict) {
        if self.verdict.has_nan {
            cold_path();
            self.set_aside();
        }
        (&mut self.variables, &mut self.verdict)
    }

    #[inline(always)]
    fn set_aside(&mut self) {
        if let Some(start) = &self.start {
            let winner = std::mem::replace(&mut self.variables, start.clone());
            self.aside.extend(std::mem::take(&mut self.verdict.won).then_some(winner));
            self.verdict.has_nan = false;
        }
    }
}

impl<S: Clone, F: Fn(&S, &S) -> Option<Ordering>> Sinks for Contest<'_, S, F> {
    const WRITES: bool = false;

    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        let verdict = Verdict { won: false, is_first: false, has_nan: false, ..self.verdict };
        let start = self.start.as_ref().unwrap_or(&self.variables);
        Self {
            variables: start.clone(),
            verdict,
            compare: self.compare,
            result: None,
            start: Some(start.clone()),
            aside: Vec::new(),
        }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        self.verdict.lost |= later.verdict.lost;
        if later.verdict.has_nan {
            later.set_aside();
        }
        if !self.verdict.is_first && (self.verdict.has_nan || !later.aside.is_empty()) {
            self.set_aside();
            self.aside.append(&mut later.aside);
        }
        self.verdict.has_nan |= !later.aside.is_empty();
        for winner in later.aside.into_iter().chain(later.verdict.won.then_some(later.variables)) {
            if self.verdict.wins.has((self.compare)(&winner, &self.variables)) {
                (self.variables, self.verdict.won) = (winner, true);
            }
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
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<S: Clone + Wire, F: Fn(&S, &S) -> Option<Ordering>> Shipped for Contest<'_, S, F> {
        type Cargo = (S, bool, bool);

        fn unload(self) -> Self::Cargo {
            // A rank's first iterations are not the loop's.
            (self.variables, self.verdict.won, self.verdict.lost || self.verdict.has_nan || !self.aside.is_empty())
        }

        fn load(&mut self, cargo: Self::Cargo) {
            (self.variables, self.verdict.won, self.verdict.lost) = cargo;
        }
    }
}

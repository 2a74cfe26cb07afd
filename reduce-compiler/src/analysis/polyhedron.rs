//! Whether some linear constraints have a solution in integers.
//!
//! This is Fourier-Motzkin elimination, with each constraint tightened to the integers. It may find a solution where there is
//! none, and never the reverse, so a dependence is never missed.

use std::collections::{BTreeMap, BTreeSet};

/// With more constraints than this, the search gives up.
const MOST_CONSTRAINTS: usize = 256;
/// The same for a factor. Two such can be multiplied and added without overflow.
const LARGEST_FACTOR: i128 = 1 << 60;

/// A sum of multiples of unknowns, and a constant.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Linear<U> {
    pub factors: BTreeMap<U, i128>,
    pub constant: i128,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl<U: Ord + Clone> Linear<U> {
    pub fn number(constant: i128) -> Self {
        Self { factors: BTreeMap::new(), constant }
    }

    pub fn unknown(unknown: U) -> Self {
        Self { factors: [(unknown, 1)].into(), constant: 0 }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i128, other: &Self) -> Self {
        other.factors.iter().for_each(|(unknown, it)| *self.factors.entry(unknown.clone()).or_default() += factor * it);
        self.factors.retain(|_, factor| *factor != 0);
        Self { constant: self.constant + factor * other.constant, ..self }
    }

    /// The constraint that `self` is below `other`.
    pub fn below(&self, other: &Self) -> Self {
        other.clone().plus(-1, self).plus(-1, &Self::number(1))
    }

    fn factor(&self, unknown: &U) -> i128 {
        self.factors.get(unknown).copied().unwrap_or(0)
    }

    /// The constraint `self >= 0`, divided by what its factors have in common.
    fn tightened(mut self) -> Self {
        let divisor = self.factors.values().fold(0, |divisor, &factor| gcd(divisor, factor)).max(1);
        self.factors.values_mut().for_each(|factor| *factor /= divisor);
        Self { constant: self.constant.div_euclid(divisor), ..self }
    }

    fn is_modest(&self) -> bool {
        self.factors.values().chain([&self.constant]).all(|factor| factor.abs() < LARGEST_FACTOR)
    }
}

/// Whether there may be integers for which each of `zeros` is zero, and none of `bounds` is negative.
pub fn is_feasible<U: Ord + Clone>(mut zeros: Vec<Linear<U>>, mut bounds: Vec<Linear<U>>) -> bool {
    while let Some(zero) = zeros.pop() {
        if !zeros.iter().chain(&bounds).chain([&zero]).all(Linear::is_modest) {
            return true;
        }
        match zero.factors.iter().find(|(_, factor)| factor.abs() == 1) {
            Some((unknown, sign)) => {
                for other in zeros.iter_mut().chain(&mut bounds) {
                    *other = other.clone().plus(-sign * other.factor(unknown), &zero);
                }
            }
            None => bounds.extend([Linear::number(0).plus(-1, &zero), zero]),
        }
    }
    loop {
        let mut open = BTreeSet::from_iter(bounds.into_iter().map(Linear::tightened));
        if open.iter().any(|bound| bound.factors.is_empty() && bound.constant < 0) {
            return false;
        }
        open.retain(|bound| !bound.factors.is_empty());
        let side =
            |unknown: &U, sign: i128| Vec::from_iter(open.iter().filter(|it| it.factor(unknown).signum() == sign));
        let unknowns = BTreeSet::from_iter(open.iter().flat_map(|bound| bound.factors.keys()));
        let cheapest = unknowns.into_iter().min_by_key(|unknown| side(unknown, 1).len() * side(unknown, -1).len());
        let Some(unknown) = cheapest.filter(|_| open.len() <= MOST_CONSTRAINTS && open.iter().all(Linear::is_modest))
        else {
            return true;
        };
        bounds = Vec::from_iter(side(unknown, 0).into_iter().cloned());
        for lower in side(unknown, 1) {
            let joined = |upper| {
                Linear::number(0).plus(-Linear::factor(upper, unknown), lower).plus(lower.factor(unknown), upper)
            };
            bounds.extend(side(unknown, -1).into_iter().map(joined));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Linear, is_feasible};

    fn linear([x, y, z, constant]: [i128; 4]) -> Linear<usize> {
        [x, y, z]
            .into_iter()
            .enumerate()
            .fold(Linear::number(constant), |sum, (k, it)| sum.plus(it, &Linear::unknown(k)))
    }

    #[test]
    fn a_solution_is_never_missed_and_seldom_invented() {
        let (mut state, mut invented, mut refuted) = (1u64, 0, 0);
        let mut row = || {
            [3, 3, 3, 6].map(|most: i128| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                i128::from(state >> 33) % (2 * most + 1) - most
            })
        };
        let cube = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [-1, 0, 0, 4], [0, -1, 0, 4], [0, 0, -1, 4]];
        for _ in 0..2000 {
            let (zero, bounds) = (row(), [row(), row()]);
            let value =
                |[x, y, z, constant]: [i128; 4], at: i128| x * (at % 5) + y * (at / 5 % 5) + z * (at / 25) + constant;
            let exists = (0..125).any(|at| value(zero, at) == 0 && bounds.iter().all(|&it| value(it, at) >= 0));
            let found = is_feasible(vec![linear(zero)], cube.into_iter().chain(bounds).map(linear).collect());
            assert!(found || !exists, "{zero:?} {bounds:?}");
            (invented, refuted) = (invented + usize::from(found && !exists), refuted + usize::from(!found));
        }
        assert!(refuted > 500 && invented < refuted / 20, "{invented} invented, {refuted} refuted");
    }
}

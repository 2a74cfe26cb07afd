//! Whether two accesses of a nest can meet in one element.
//!
//! Each access has its own copy of the counters, within their bounds. The sizes are unknown, but not negative.

use super::{Access, LevelId, Nest};
use crate::analysis::polyhedron::{Linear, is_feasible};
use crate::analysis::{Affine, Atom};

/// Which of two iterations a counter belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Side {
    First,
    Second,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Unknown {
    Counter(Side, LevelId),
    /// Any number that a question has besides.
    Extra,
    /// How many times the modulus of a colour lies between two iterations.
    Multiple(usize),
    /// A product of sizes.
    Size(Vec<Atom>),
}

impl Side {
    pub fn counter(self, level: LevelId) -> Linear<Unknown> {
        Linear::unknown(Unknown::Counter(self, level))
    }
}

impl Nest {
    /// `form`, in which each counter is multiplied by a number, in the iteration `side`.
    pub fn linear(&self, form: &Affine, side: Side) -> Linear<Unknown> {
        let term = |atoms: &Vec<Atom>| match atoms[..] {
            [] => Linear::number(1),
            [Atom::Inner(var)] => side.counter(self.level_of(var).expect("a counter is of a level")),
            _ => Linear::unknown(Unknown::Size(atoms.clone())),
        };
        form.terms.iter().fold(Linear::number(0), |sum, (atoms, &factor)| sum.plus(factor, &term(atoms)))
    }

    /// Whether the bodies of two `levels` may have an iteration each for which all `zeros` are zero and no `bounds` negative.
    pub fn admits(&self, levels: [LevelId; 2], zeros: Vec<Linear<Unknown>>, mut bounds: Vec<Linear<Unknown>>) -> bool {
        for (side, innermost) in [Side::First, Side::Second].into_iter().zip(levels) {
            for level in self.chain(innermost) {
                let ([low, high], counter) =
                    (self.levels[level].ends.each_ref().map(|end| self.linear(end, side)), side.counter(level));
                bounds.extend([high.plus(-1, &counter), counter.plus(-1, &low)]);
            }
        }
        let unknowns = zeros.iter().chain(&bounds).flat_map(|constraint| constraint.factors.keys());
        bounds
            .extend(Vec::from_iter(unknowns.filter(|it| matches!(it, Unknown::Size(_))).cloned().map(Linear::unknown)));
        is_feasible(zeros, bounds)
    }

    /// Whether two `accesses`, one of which writes, may have one element in iterations that agree in the counters of the
    /// `same` loops, and for which no `bounds` are negative.
    pub fn may_meet(&self, accesses: [usize; 2], same: &[LevelId], bounds: Vec<Linear<Unknown>>) -> bool {
        let [first, second] = accesses.map(|access| &self.accesses[access]);
        let gap = |(a, b)| self.linear(a, Side::First).plus(-1, &self.linear(b, Side::Second));
        let counters = same.iter().map(|&level| Side::First.counter(level).plus(-1, &Side::Second.counter(level)));
        let colours =
            first.colours.iter().enumerate().filter(|(_, ours)| second.colours.iter().any(|it| it.test == ours.test));
        let colours = colours.map(|(number, it)| {
            gap((&it.form, &it.form)).plus(it.modulus, &Linear::unknown(Unknown::Multiple(number)))
        });
        first.array == second.array
            && first.write.or(second.write).is_some()
            && self.admits(
                [first.level, second.level],
                first.axes.iter().zip(&second.axes).map(gap).chain(counters).chain(colours).collect(),
                bounds,
            )
    }

    /// The constraint that the first iteration of `level` runs before the second.
    pub fn precedes(&self, level: LevelId) -> Linear<Unknown> {
        let [first, second] = [Side::First, Side::Second].map(|side| side.counter(level));
        if self.levels[level].is_reversed { second.below(&first) } else { first.below(&second) }
    }

    /// The pairs of `accesses` whose first may meet the second in a later iteration of `level`, and the same of the `outer` loops.
    pub fn carried(&self, accesses: &[usize], level: LevelId, outer: &[LevelId]) -> Vec<[usize; 2]> {
        let key = |access: usize| {
            let Access { node, cell, level, write, colours, .. } = &self.accesses[access];
            // A stagger runs what stands before an inner loop at another time than what follows it.
            let loops_before = self.levels.iter().filter(|it| it.node < *node).count();
            (cell, level, loops_before, write.is_some(), Vec::from_iter(colours.iter().map(|it| it.test)))
        };
        let distinct =
            Vec::from_iter(accesses.iter().filter(|&&a| accesses.iter().find(|&&b| key(a) == key(b)) == Some(&a)));
        let pairs = distinct.iter().flat_map(|&&first| distinct.iter().map(move |&&second| [first, second]));
        let meets = |pair, side: &Vec<_>| self.may_meet(pair, outer, [&side[..], &[self.precedes(level)]].concat());
        let sides = self.sides(level);
        pairs.filter(|&pair| sides.iter().any(|side| meets(pair, side))).collect()
    }

    /// Two accesses by which iterations of the outermost loop may meet, buffers aside. The second one writes.
    pub fn first_dependence(&self) -> Option<[&Access; 2]> {
        let shared = (0..self.accesses.len()).filter(|&access| !self.arrays[self.accesses[access].array].is_buffer);
        let [first, second] =
            self.carried(&Vec::from_iter(shared), 0, &[]).first()?.map(|access| &self.accesses[access]);
        Some(if second.write.is_some() { [first, second] } else { [second, first] })
    }

    /// For each part of `level` that has several iterations: the constraints that both are in it.
    pub fn sides(&self, level: LevelId) -> Vec<Vec<Linear<Unknown>>> {
        let Some(pivot) = &self.levels[level].pivot else { return vec![Vec::new()] };
        let both = [Side::First, Side::Second].map(|side| (side.counter(level), self.linear(pivot, side)));
        let below = both.iter().map(|(counter, pivot)| counter.below(pivot));
        vec![below.collect(), both.iter().map(|(counter, pivot)| pivot.below(counter)).collect()]
    }

    /// Gives `level` a pivot, if that is all that makes its iterations depend on each other.
    pub(super) fn find_pivot(&mut self, level: LevelId) {
        let inside = Vec::from_iter(
            (0..self.accesses.len()).filter(|&it| self.chain(self.accesses[it].level).any(|it| it == level)),
        );
        let outer = Vec::from_iter(self.chain(level).skip(1));
        let is_outer = |form: &Affine| {
            form.varying().all(
                |atom| matches!(atom, Atom::Inner(var) if self.level_of(var).is_some_and(|it| outer.contains(&it))),
            )
        };
        let candidate = |(ours, theirs): (&Affine, &Affine)| {
            let gap = theirs.clone().plus(-1, ours)?.plus(1, &Affine::counter(self.levels[level].counter?))?;
            (is_outer(&gap) && is_outer(theirs)).then_some(gap)
        };
        let first =
            self.carried(&inside, level, &outer).first().map(|pair| pair.map(|access| &self.accesses[access].axes));
        let pivot = first.and_then(|[a, b]| a.iter().zip(b).chain(b.iter().zip(a)).find_map(candidate));
        self.levels[level].pivot = pivot;
        if self.levels[level].pivot.is_some() && !self.carried(&inside, level, &outer).is_empty() {
            self.levels[level].pivot = None;
        }
    }
}

//! Subscripts as sums of terms, each a product of invariants and at most one counter.
//!
//! `(i + 1) * n + j` is `i·n + n + j`. Unit strides, distances between accesses and the bounds of rows are all read from
//! this form.

use super::Facts;
use crate::ir::{Counter, Id, Intrinsic, Kind, Op, Origin, Value, VarId};
use std::collections::BTreeMap;

/// A longer sum is no affine form.
const MOST_TERMS: usize = 16;
/// A longer shift is more likely to drop bits than to multiply.
const LONGEST_SHIFT: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Atom {
    Invariant(Value),
    /// A counter of the loop itself.
    Counter(VarId),
    /// A variable that an inner `for` binds.
    Inner(VarId),
}

#[derive(Clone, Default, Debug)]
pub struct Affine {
    /// The coefficient of each product. The atoms of a product are sorted, so its counter comes last.
    pub terms: BTreeMap<Vec<Atom>, i128>,
    /// A node for each invariant.
    pub nodes: BTreeMap<Value, Id>,
    /// The operations on a counter that may wrap where the subscript does not, as they have another type.
    pub narrow: Vec<Id>,
    /// The other operations on a counter.
    wide: Vec<Id>,
}

/// A subscript that moves by a literal `distance` in each iteration, as long as its `narrow` parts do not wrap.
#[derive(Clone, Debug)]
pub struct Stride {
    pub counter: VarId,
    pub ascending: bool,
    pub distance: usize,
    /// Each with whether it ascends.
    pub narrow: Vec<(Id, bool)>,
}

fn varying(atoms: &[Atom]) -> Option<Atom> {
    atoms.last().copied().filter(|atom| !matches!(atom, Atom::Invariant(_)))
}

impl Affine {
    fn term(atoms: Vec<Atom>, coefficient: i128) -> Self {
        Self { terms: [(atoms, coefficient)].into_iter().filter(|_| coefficient != 0).collect(), ..Self::default() }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        for (atoms, coefficient) in &other.terms {
            let sum = self.terms.entry(atoms.clone()).or_default();
            *sum = sum.checked_add(factor.checked_mul(*coefficient)?)?;
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        self.nodes.extend(&other.nodes);
        self.narrow.extend(&other.narrow);
        self.wide.extend(&other.wide);
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default().plus(0, self)?.plus(0, other)?;
        for ((ours, a), (theirs, b)) in
            self.terms.iter().flat_map(|ours| other.terms.iter().map(move |theirs| (ours, theirs)))
        {
            let mut atoms = [&ours[..], theirs].concat();
            atoms.sort();
            varying(ours).and(varying(theirs)).is_none().then_some(())?;
            product = product.plus(*a, &Self::term(atoms, *b))?;
        }
        Some(product)
    }

    pub fn number(value: i128) -> Self {
        Self::term(Vec::new(), value)
    }

    /// The counter `var` of an inner loop.
    pub fn counter(var: VarId) -> Self {
        Self::term(vec![Atom::Inner(var)], 1)
    }

    /// The quotient and the remainder by `divisor`, as polynomials. A constant is rounded to the nearest multiple.
    pub fn divided(&self, divisor: &Self) -> Option<(Self, Self)> {
        let (leading, &factor) = divisor.terms.iter().max_by_key(|(atoms, _)| atoms.len())?;
        let share = |(atoms, &coefficient): (&Vec<Atom>, &i128)| {
            let mut rest = atoms.clone();
            for atom in leading {
                rest.remove(rest.iter().position(|other| other == atom)?);
            }
            let times =
                if atoms.is_empty() { (coefficient + factor / 2).div_euclid(factor) } else { coefficient / factor };
            (times != 0 && (atoms.is_empty() || coefficient % factor == 0)).then(|| Self::term(rest, times))
        };
        let (mut quotient, mut remainder) = (Self::default(), self.clone());
        for _ in 0..MOST_TERMS {
            let Some(part) = remainder.terms.iter().find_map(share) else { return Some((quotient, remainder)) };
            (quotient, remainder) = (quotient.plus(1, &part)?, remainder.plus(-1, &part.times(divisor)?)?);
        }
        None
    }

    /// Those of `forms` that have the least or the greatest constant, among those that differ in nothing else. The rest lie between.
    pub fn extremes<'f>(forms: impl IntoIterator<Item = &'f Self>) -> impl Iterator<Item = &'f Self> {
        let mut families = BTreeMap::<_, BTreeMap<_, _>>::new();
        for form in forms {
            let mut rest = form.terms.clone();
            let constant = rest.remove(&[][..]).unwrap_or(0);
            families.entry(rest).or_default().insert(constant, form);
        }
        families.into_values().flat_map(|mut family| [family.pop_first(), family.pop_last()]).flatten().map(|it| it.1)
    }

    /// The value, if it is a number.
    pub fn constant(&self) -> Option<i128> {
        self.terms.keys().all(Vec::is_empty).then(|| self.terms.values().sum())
    }

    /// The counter of each term that has one.
    pub fn varying(&self) -> impl Iterator<Item = Atom> {
        self.terms.keys().filter_map(|atoms| varying(atoms))
    }

    /// What multiplies `counter`; or, given none, the terms that have no counter.
    pub fn coefficient(&self, counter: Option<Atom>) -> Self {
        let terms = self.terms.iter().filter(|(atoms, _)| varying(atoms) == counter);
        let terms =
            terms.map(|(atoms, &factor)| (atoms[..atoms.len() - usize::from(counter.is_some())].to_vec(), factor));
        Self { terms: terms.collect(), nodes: self.nodes.clone(), ..Self::default() }
    }
}

impl Facts<'_> {
    pub fn counter(&self, var: VarId) -> Option<&Counter> {
        self.counters.iter().find(|counter| counter.var == var)
    }

    pub fn affine(&self, id: Id) -> Option<Affine> {
        (!self.tree.hides_effects(id)).then_some(())?;
        let (tree, id) = (self.tree, self.tree.resolve(id));
        // A subscript is written out before the loop, where a constant of the body is not in scope.
        (!self.names_item(id)).then_some(())?;
        let invariant = || {
            let value = self.graph.values[id];
            self.is_invariant(id)
                .then(|| Affine { nodes: [(value, id)].into(), ..Affine::term(vec![Atom::Invariant(value)], 1) })
        };
        if let Some(number) = tree.integer(id) {
            return Some(Affine::term(Vec::new(), number as i128));
        }
        let form = match (&tree[id].kind, &tree[id].kids[..]) {
            (Kind::Binary(Op::Mul), &[left, right]) => self.affine(left)?.times(&self.affine(right)?),
            (Kind::Binary(Op::Shl), &[left, right]) if tree.integer(right).is_some_and(|by| by <= LONGEST_SHIFT) => {
                self.affine(left)?.times(&Affine::number(1 << tree.integer(right)?))
            }
            // In `i << 1 | 1` the bits do not meet.
            (Kind::Binary(Op::BitOr), &[left, right]) if !self.is_invariant(id) => {
                let (form, low) = (self.affine(left)?, tree.integer(right)? as i128);
                let is_above = |factor: &i128| factor.trailing_zeros() >= i128::BITS - low.leading_zeros();
                form.terms.values().all(is_above).then(|| form.plus(1, &Affine::number(low)))?
            }
            (Kind::Binary(op @ (Op::Add | Op::Sub)), &[left, right]) => {
                self.affine(left)?.plus(if *op == Op::Add { 1 } else { -1 }, &self.affine(right)?)
            }
            (_, &[index, _, _]) if tree.intrinsic(id) == Some(Intrinsic::Within) => self.affine(index),
            _ if self.is_invariant(id) => return invariant(),
            (&Kind::Var(var), _) if self.counter(var).is_some() => {
                return Some(Affine::term(vec![Atom::Counter(var)], 1));
            }
            (&Kind::Var(var), _) => {
                let is_inner =
                    matches!(tree.origin(var), Origin::Local { binder, .. } if tree[binder].kind == Kind::For);
                return (is_inner && !tree.vars[var].mutable).then(|| Affine::counter(var));
            }
            (Kind::Cast(_), &[operand]) if tree.is_cast_to_integer(id) => {
                let mut form = self.affine(operand)?;
                let is_endless =
                    |atom| matches!(atom, Atom::Counter(var) if self.counter(var).is_some_and(|it| it.endless));
                form.narrow.append(&mut form.wide);
                // A cast to `usize` that wraps gives an index that no slice has.
                form.narrow.extend((!tree.is_cast_to(id, "usize")).then_some(id));
                return Some(form).filter(|form| !form.varying().any(is_endless));
            }
            (_, &[start, count]) if tree.intrinsic(id).is_some() => {
                let Some(Intrinsic::Induction(step)) = tree.intrinsic(id) else { return invariant() };
                let mut form = self.affine(start)?.plus(step.into(), &self.affine(count)?)?;
                form.narrow.push(id);
                return Some(form);
            }
            _ => None,
        };
        let Some(mut form) = form else { return invariant() };
        form.wide.extend((!self.is_invariant(id)).then_some(id));
        Some(form)
    }

    /// How many iterations after the one that has the element `a` another has it as `b`, if that is always the same number.
    pub fn distance(&self, a: Id, b: Id) -> Option<i128> {
        let along = |(a, b): (Id, Id)| {
            let (a, b) = (self.affine(a)?, self.affine(b)?);
            let counter = self
                .counters
                .iter()
                .find(|it| it.step.is_none() && a.varying().any(|atom| atom == Atom::Counter(it.var)))?;
            let slope = a.coefficient(Some(Atom::Counter(counter.var)));
            let (steps, rest) = a.plus(-1, &b)?.divided(&slope)?;
            let is_exact = rest.varying().next().is_none() && (slope.constant().is_none() || rest.terms.is_empty());
            steps.constant().filter(|_| is_exact).map(|steps| if counter.ascending { steps } else { -steps })
        };
        self.tree.indices(a).into_iter().zip(self.tree.indices(b)).find_map(along).filter(|&steps| steps != 0)
    }

    /// The counters, and the variables that follow them, whose tests may keep `access` in range, as `if i > 0` does `a[i - 1]`.
    pub fn protecting_counters(&self, access: Id) -> impl Iterator<Item = Id> {
        let tests = self.graph.guards_of(access).filter(|guard| !guard.repeats).filter_map(|guard| guard.test);
        tests.flat_map(|test| self.tree.subtree(test)).filter(|&id| self.moves(id) && !self.tree.is_in_subscript(id))
    }

    /// Whether `id` is a variable whose value comes from counters and invariants, and changes.
    fn moves(&self, id: Id) -> bool {
        self.tree.var(id).is_some() && self.affine(id).is_some_and(|form| form.varying().next().is_some())
    }

    /// How the subscript `id` moves, if that is by one in each iteration.
    pub fn unit_step(&self, id: Id) -> Option<Stride> {
        self.stride(id, 1)
    }

    /// The same, if that is by a literal of at `most` this.
    pub fn stride(&self, id: Id, most: usize) -> Option<Stride> {
        let motion = |form: &Affine, most: usize| {
            let [atom @ Atom::Counter(var)] = Vec::from_iter(form.varying())[..] else { return None };
            let (counter, slope) = (self.counter(var)?, form.coefficient(Some(atom)).constant()?);
            let distance =
                usize::try_from(slope.unsigned_abs()).ok().filter(|&it| it <= most && counter.step.is_none())?;
            Some((var, counter.ascending == (slope > 0), distance))
        };
        let form = self.affine(id)?;
        let (counter, ascending, distance) = motion(&form, most)?;
        let of_part = |&part: &Id| Some((part, motion(&self.affine(part)?, distance)?.1));
        let narrow = form.narrow.iter().map(of_part).collect::<Option<_>>()?;
        // The subscript is written out before the loop, where no inner counter is in scope even if it cancels.
        form.wide.iter().all(|part| of_part(part).is_some()).then_some(Stride { counter, ascending, distance, narrow })
    }
}

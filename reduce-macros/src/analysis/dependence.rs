//! Which carried places' old values each node depends on, through data or through a condition.

use super::Facts;
use super::class::Class;
use super::control::{Guard, branches};
use super::places::Symbol;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind, Origin};

/// A set of scalars, by their numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Set(u128);

impl Set {
    pub fn of(scalar: usize) -> Self {
        Self(1 << scalar)
    }
    pub fn contains(self, scalar: usize) -> bool {
        self.0 >> scalar & 1 == 1
    }
    pub fn without(self, scalar: usize) -> Self {
        Self(self.0 & !(1 << scalar))
    }
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..u128::BITS as usize).filter(move |&scalar: &usize| self.contains(scalar))
    }
}

impl std::ops::BitOr for Set {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Set> for Set {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), |all: Self, set: Self| all | set)
    }
}

pub struct Dependence {
    /// By node: what its value depends on.
    pub data: Vec<Set>,
    /// By node: what decides whether it runs.
    pub control: Vec<Set>,
    /// By scalar: what its updates depend on.
    pub edges: Vec<Set>,
    /// The scalars, each after those that it depends on.
    pub order: Vec<usize>,
}

/// The nodes that one node's dependences are made from.
#[derive(Default)]
struct Inputs {
    own: Set,
    values: Vec<Id>,
    /// Nodes whose running, and all that they compute, matters to the value.
    effects: Vec<Id>,
    tests: Vec<Id>,
    jumps: Vec<Id>,
}

fn inputs(facts: &Facts<'_>, settled: &[Option<Class>], id: Id) -> Inputs {
    let body: &Body = facts.body;
    let mut inputs: Inputs = Inputs {
        tests: branches(body, id).into_iter().map(|guard: Guard| guard.test).collect(),
        jumps: facts.control.skipping(body, id).collect(),
        ..Inputs::default()
    };
    let is_overwritten: bool =
        body.assignment_to(id).is_some_and(|assignment: Id| body[assignment].kind == Kind::Assign(None));
    match (facts.places.symbols[id], &body[id].kind) {
        (Some(Symbol::Scatter(_)), _) => inputs.values.push(body[id].kids[1]),
        (Some(_), _) if is_overwritten => {}
        (Some(Symbol::Scalar(scalar)), _) if settled[scalar].is_none() => inputs.own = Set::of(scalar),
        (Some(Symbol::Scalar(scalar)), _) if settled[scalar] == Some(Class::Latch) => {}
        (Some(symbol), _) => {
            inputs.effects.extend(facts.writers.reaching(body, symbol, id));
            if let Symbol::Local(var) = symbol
                && let Origin::Local { value, .. } = body.vars[var].origin
            {
                inputs.values.extend(value);
            }
        }
        (None, Kind::Statement | Kind::Let { .. } | Kind::Assign(_) | Kind::Jump { .. } | Kind::Exit | Kind::For) => {}
        (None, Kind::Closure) => inputs.values.extend(body[id].first..id),
        (None, Kind::While) => {
            inputs.effects.extend(facts.control.jumps_to(body, id).filter(|&jump: &Id| !body[jump].kids.is_empty()))
        }
        (None, _) => {
            inputs.values.extend(&body[id].kids);
            if body[id].is_breakable {
                inputs.effects.extend(facts.control.jumps_to(body, id));
            }
        }
    }
    inputs
}

impl Dependence {
    /// `settled` has the classes of the scalars whose old value is known not to matter.
    pub fn of(facts: &Facts<'_>, settled: &[Option<Class>]) -> Self {
        let body: &Body = facts.body;
        let inputs: Vec<Inputs> = body.ids().map(|id: Id| inputs(facts, settled, id)).collect();
        let empty: Vec<Set> = vec![Set::default(); inputs.len()];
        let mut this: Self = Self { data: empty.clone(), control: empty, edges: Vec::new(), order: Vec::new() };
        // Only an inner loop carries a dependence backwards, so this takes few rounds.
        let mut changed: bool = true;
        while std::mem::take(&mut changed) {
            for (id, inputs) in inputs.iter().enumerate() {
                let values = inputs.values.iter().map(|&value: &Id| this.data[value]);
                let data: Set = values
                    .chain(inputs.effects.iter().map(|&effect: &Id| this.of_effect(body, effect)))
                    .collect::<Set>()
                    | inputs.own;
                let tests = inputs.tests.iter().map(|&test: &Id| this.data[test]);
                let control: Set = tests.chain(inputs.jumps.iter().map(|&jump: &Id| this.control[jump])).collect();
                changed |= (data, control) != (this.data[id], this.control[id]);
                (this.data[id], this.control[id]) = (data, control);
            }
        }
        let of_updates =
            |updates: &[Id]| updates.iter().map(|&update: &Id| this.of_effect(body, update)).collect::<Set>();
        this.edges = facts.places.scalars.iter().map(|scalar| of_updates(&scalar.updates)).collect();
        this
    }

    /// All that running the assignment, call or jump `id` depends on.
    pub fn of_effect(&self, body: &Body, id: Id) -> Set {
        body[id].kids.iter().map(|&kid: &Id| self.data[kid]).collect::<Set>() | self.data[id] | self.control[id]
    }

    /// Fills in the order, unless scalars depend on each other.
    pub fn sort(&mut self, facts: &Facts<'_>) -> Result<(), Refusal> {
        let mut left: Vec<usize> = (0..self.edges.len()).collect();
        while !left.is_empty() {
            let waits_for =
                |scalar: usize| self.edges[scalar].without(scalar).iter().find(|other: &usize| left.contains(other));
            let Some(position) = left.iter().position(|&scalar: &usize| waits_for(scalar).is_none()) else {
                // Following the edges for long enough ends on a cycle.
                let mut walk =
                    std::iter::successors(Some(left[0]), |&scalar: &usize| waits_for(scalar)).skip(left.len());
                let (first, second): (usize, usize) =
                    walk.next().zip(walk.next()).expect("every scalar that is left waits");
                let scalars = &facts.places.scalars;
                return Err(diagnostics::coupled(facts.body, &scalars[first.min(second)], &scalars[first.max(second)]));
            };
            self.order.push(left.remove(position));
        }
        Ok(())
    }
}

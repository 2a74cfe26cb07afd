//! Which carried places' old values each node depends on, through data or through a condition.

use super::Facts;
use super::class::Class;
use super::control::{Guard, branches};
use super::places::Symbol;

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
    /// `start`, and all that `next` leads to from there.
    pub fn closure(start: Self, next: impl Fn(usize) -> Self) -> Self {
        let (mut all, mut new): (Self, Self) = (start, start);
        while !new.is_empty() {
            new = new.iter().map(&next).collect::<Self>().less(all);
            all = all | new;
        }
        all
    }

    pub fn less(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn all(scalars: &[usize]) -> Self {
        scalars.iter().copied().map(Self::of).collect()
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
        jumps: facts.control.nearest_skipping(body, id).collect(),
        ..Inputs::default()
    };
    let is_overwritten: bool =
        body.assignment_to(id).is_some_and(|assignment: Id| body[assignment].kind == Kind::Assign(None));
    match (facts.places.symbols[id], &body[id].kind) {
        (Some(Symbol::Scatter(_)), _) => inputs.values.extend(super::targets::indices(body, id)),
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

    /// A jump that `set` decides, and that keeps later candidates of an inner loop from the update `id`. A thread that
    /// has an older best would take it at other times.
    pub fn hiding_jump(&self, facts: &Facts<'_>, id: Id, set: Set) -> Option<Id> {
        facts.control.cutting_short(facts.body, id).find(|&jump: &Id| self.control[jump].meets(set))
    }

    /// All the scalars that `set` depends on, and `set` itself.
    pub fn sources(&self, set: Set) -> Set {
        Set::closure(set, |scalar: usize| self.edges[scalar])
    }

    /// The groups of scalars that depend on each other, each after those that it depends on.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let sources: Vec<Set> = (0..self.edges.len()).map(|scalar: usize| self.sources(Set::of(scalar))).collect();
        let component = |scalar: usize| {
            Vec::from_iter(sources[scalar].iter().filter(|&other: &usize| sources[other].contains(scalar)))
        };
        let mut components: Vec<Vec<usize>> = (0..sources.len())
            .map(component)
            .enumerate()
            .filter_map(|(scalar, members)| (members[0] == scalar).then_some(members))
            .collect();
        components.sort_by_key(|members: &Vec<usize>| sources[members[0]].iter().count());
        components
    }

    /// Makes `members` one node of the graph.
    pub fn unite(&mut self, members: &[usize]) {
        let all: Set = Set::all(members);
        let edges: Set = members.iter().map(|&member: &usize| self.edges[member]).collect::<Set>().less(all);
        for (scalar, set) in self.edges.iter_mut().enumerate() {
            *set = if all.contains(scalar) {
                edges
            } else if set.meets(all) {
                *set | all
            } else {
                *set
            };
        }
    }
}

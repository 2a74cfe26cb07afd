//! Which scalars' old values each node depends on, through data or through a condition.

use super::Facts;
use crate::ir::{Event, Id, Kind, Literal, Provenance, Tree};

/// A set of scalars is one word.
pub const MOST_SCALARS: usize = 128;

/// A set of scalars, by their numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Set(u128);

impl Set {
    pub fn of(scalar: usize) -> Self {
        Self(1 << scalar)
    }

    pub fn contains(self, scalar: usize) -> bool {
        self.meets(Self::of(scalar))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn less(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// `start`, and all that `next` leads to from there.
    pub fn closure(start: Self, next: impl Fn(usize) -> Self) -> Self {
        let (mut all, mut new) = (start, start);
        while !new.is_empty() {
            new = new.iter().map(&next).collect::<Self>().less(all);
            all = all | new;
        }
        all
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let rests = std::iter::successors(Some(self.0), |&rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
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
        sets.into_iter().fold(Self::default(), |all, set| all | set)
    }
}

impl FromIterator<usize> for Set {
    fn from_iter<I: IntoIterator<Item = usize>>(scalars: I) -> Self {
        scalars.into_iter().map(Self::of).collect()
    }
}

/// What a read of an outer cell depends on.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Reading {
    /// The old value of the scalar with this number.
    Carried(usize),
    /// The writes that reach it in its own iteration.
    Written,
    Nothing,
}

pub struct Dependence {
    /// The sets of the nodes' values, then those of the definitions, and then those of the guards.
    sets: Vec<Set>,
    /// For each of those, the others that it is made from.
    inputs: Vec<Vec<usize>>,
    /// By node: the position of its guard among them.
    guards: Vec<usize>,
    /// By scalar: what its updates depend on.
    pub edges: Vec<Set>,
}

impl Dependence {
    /// `readings` has one for each outer cell, and `updates` those of each scalar.
    pub fn of<'u>(facts: &Facts<'_>, readings: &[Reading], updates: impl Iterator<Item = &'u [Id]>) -> Self {
        let (tree, graph) = (facts.tree, &facts.graph);
        let (definitions, guards) = (tree.size(), tree.size() + graph.definitions.len());
        let size = guards + graph.guards.len();
        let guards_of = graph.guard_of.iter().map(|guard| guards + guard).collect();
        let (sets, inputs) = (vec![Set::default(); size], vec![Vec::new(); size]);
        let mut this = Self { sets, inputs, guards: guards_of, edges: Vec::new() };
        let mut order = Vec::new();
        for &event in &graph.timeline {
            let (position, inputs) = match event {
                Event::Node(id) if facts.effects.cell_at[id].is_some() => {
                    let Some(cell) = facts.effects.cell_at[id] else { continue };
                    let (reading, place) = (readings.get(cell), tree.whole_place(id));
                    let is_read = !tree.is_overwritten(if reading.is_some() { place } else { id });
                    this.sets[id] = if let (Some(&Reading::Carried(scalar)), true) = (reading, is_read) {
                        Set::of(scalar)
                    } else {
                        Set::default()
                    };
                    let reaching = graph.reaching[id]
                        .filter(|_| is_read && reading.is_none_or(|&reading| reading == Reading::Written));
                    (id, Vec::from_iter(reaching.map(|definition| definitions + definition)))
                }
                Event::Node(id) => (id, this.operands(facts, id)),
                Event::Definition(number) => (
                    definitions + number,
                    match &graph.definitions[number].source {
                        Provenance::Entry => Vec::new(),
                        Provenance::Binding { value, .. } => Vec::from_iter(*value),
                        Provenance::Write { at, previous } => {
                            this.running(tree, *at).chain([definitions + previous]).collect()
                        }
                        Provenance::Phi(incoming) => incoming.iter().map(|other| definitions + other).collect(),
                    },
                ),
                Event::Guard(number) => {
                    let guard = &graph.guards[number];
                    let jumps = guard.jumps.iter().map(|&jump| this.guards[jump]);
                    let parent = guard.parent.map(|parent| guards + parent);
                    (guards + number, jumps.chain(guard.test).chain(parent).collect())
                }
            };
            this.inputs[position] = inputs;
            order.push(position);
        }
        // Only an inner loop carries a dependence backwards, so this takes few rounds.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &position in &order {
                let set = this.inputs[position].iter().fold(this.sets[position], |set, &input| set | this.sets[input]);
                has_changed |= std::mem::replace(&mut this.sets[position], set) != set;
            }
        }
        this.edges =
            updates.map(|updates| updates.iter().map(|&update| this.of_effect(tree, update)).collect()).collect();
        this
    }

    /// What the value of `id`, which names no cell, is made from.
    fn operands(&self, facts: &Facts<'_>, id: Id) -> Vec<usize> {
        let tree = facts.tree;
        let gives_value = |&&jump: &&Id| tree.is_breakable(id) && (tree.is_block(id) || !tree[jump].kids.is_empty());
        let results = facts.graph.jumps_to(id).iter().filter(gives_value);
        let results = results.flat_map(|&jump| self.running(tree, jump));
        match tree[id].kind {
            Kind::Statement | Kind::Let | Kind::Assign(_) | Kind::Jump { .. } | Kind::For => Vec::new(),
            Kind::Closure { .. } => (tree[id].first..id).collect(),
            Kind::While => results.collect(),
            _ => results.chain(tree[id].kids.iter().copied()).collect(),
        }
    }

    /// What running the assignment, call or jump `id` is made from.
    fn running<'a>(&self, tree: &'a Tree, id: Id) -> impl Iterator<Item = usize> + use<'a> {
        tree[id].kids.iter().copied().chain([id, self.guards[id]])
    }

    /// What the value of `id` depends on.
    pub fn data(&self, id: Id) -> Set {
        self.sets[id]
    }

    /// What decides whether `id` runs.
    pub fn control(&self, id: Id) -> Set {
        self.sets[self.guards[id]]
    }

    /// Whether a test of the value of `scalar` decides whether one of its `updates` runs.
    pub fn is_self_tested(&self, scalar: usize, updates: &[Id]) -> bool {
        updates.iter().any(|&update| self.control(update).contains(scalar))
    }

    /// All that running the assignment, call or jump `id` depends on.
    pub fn of_effect(&self, tree: &Tree, id: Id) -> Set {
        self.running(tree, id).map(|input| self.sets[input]).collect()
    }

    pub fn of_literal(&self, tree: &Tree, literal: &Literal) -> Set {
        if tree.is_jump(literal.test) { self.control(literal.test) } else { self.data(literal.test) }
    }

    /// By node: whether running one of `updates` depends on its value.
    pub fn feeding(&self, tree: &Tree, updates: impl Iterator<Item = Id>) -> Vec<bool> {
        let mut reached = vec![false; self.sets.len()];
        let mut work = Vec::from_iter(updates.flat_map(|update| self.running(tree, update)));
        while let Some(position) = work.pop() {
            if !std::mem::replace(&mut reached[position], true) {
                work.extend(&self.inputs[position]);
            }
        }
        reached
    }

    /// A jump that `set` decides, and that keeps later candidates of an inner loop from the update `id`. A thread that
    /// has an older best would take it at other times.
    pub fn hiding_jump(&self, facts: &Facts<'_>, id: Id, set: Set) -> Option<Id> {
        let loops = facts.graph.guards_of(id).filter(|guard| guard.repeats);
        loops.flat_map(|guard| &guard.jumps).copied().find(|&jump| self.control(jump).meets(set))
    }

    /// All the scalars that `set` depends on, and `set` itself.
    pub fn sources(&self, set: Set) -> Set {
        Set::closure(set, |scalar| self.edges[scalar])
    }

    /// The groups of scalars that depend on each other, each after those that it depends on.
    pub fn components(&self) -> Vec<Set> {
        let sources = Vec::from_iter((0..self.edges.len()).map(|scalar| self.sources(Set::of(scalar))));
        let component =
            |scalar: usize| sources[scalar].iter().filter(|&other| sources[other].contains(scalar)).collect::<Set>();
        let mut leaders =
            Vec::from_iter((0..sources.len()).filter(|&scalar| component(scalar).iter().next() == Some(scalar)));
        leaders.sort_by_key(|&leader| sources[leader].iter().count());
        leaders.into_iter().map(component).collect()
    }

    /// Makes `members` one node of the graph.
    pub fn unite(&mut self, members: Set) {
        let edges = members.iter().map(|member| self.edges[member]).collect::<Set>().less(members);
        for (scalar, set) in self.edges.iter_mut().enumerate() {
            if members.contains(scalar) {
                *set = edges;
            } else if set.meets(members) {
                *set = *set | members;
            }
        }
    }
}

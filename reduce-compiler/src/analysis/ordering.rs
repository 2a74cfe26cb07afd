//! The one recogniser for "keep the better one".
//!
//! Some code keeps the better of two things if what it does when a test holds turns one operand of that test, the key,
//! into the other, the candidate. In `if word.len() > longest.len() { longest = word }`, putting `word` for `longest` in
//! `longest.len()` gives `word.len()`. Selections of every kind, and the `if`s that are a `min` or a `max`, all pass here.

use super::{Comparator, Comparison, Dependence, Facts, OUTCOMES, Set, holds};
use crate::ir::{Id, Kind, Literal, Op, Proof, Tree, Value};

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Choice {
    pub comparison: Comparison,
    /// The operands of the comparison.
    pub key: Id,
    pub candidate: Id,
    /// Whether the candidate wins when it is less, equal, greater, or unordered.
    pub wins: [bool; 4],
    /// Whether the key is the very thing that is kept, and the candidate the very thing that replaces it.
    pub is_direct: bool,
    pub proof: Proof,
}

impl Choice {
    /// The choice that `test` makes if, when it is `holds`, each old value in `changes` gives way to the new one.
    pub fn of(facts: &Facts<'_>, test: Id, holds: bool, changes: &[(Value, Value)]) -> Option<Self> {
        let (graph, comparison) = (&facts.graph, Comparison::of(facts.tree, test)?);
        fn changed(facts: &Facts<'_>, changes: &[(Value, Value)], value: Value) -> Option<Value> {
            match (changes.iter().find(|(old, _)| *old == value), facts.graph.applied(value)) {
                (Some(&(_, new)), _) => Some(new),
                (_, Some((Kind::Field(member), &[base]))) => {
                    facts.graph.field(facts.graph.original(changed(facts, changes, base)?), member)
                }
                (_, Some((Kind::Call(_), _))) => Some(facts.graph.original(value))
                    .filter(|&it| it != value)
                    .and_then(|it| changed(facts, changes, it)),
                _ => None,
            }
        }
        let substitute = |value| changed(facts, changes, value);
        [1, 0].into_iter().find_map(|side| {
            let [key, candidate] = [side, 1 - side].map(|side| facts.tree[comparison.node].kids[side]);
            let (ours, theirs) = (graph.values[key], graph.values[candidate]);
            let proof = graph
                .matches(ours, theirs, &substitute)
                .filter(|_| graph.has(ours, &|part| substitute(part).is_some()))?;
            let mut wins = comparison.values.map(|value| value == Some(holds));
            if side == 0 {
                wins.swap(0, 2);
            }
            let is_direct = changes.iter().any(|&(old, new)| old == ours && graph.equate(new, theirs).is_some());
            (wins[0] != wins[2]).then_some(Self { comparison, key, candidate, wins, is_direct, proof })
        })
    }

    /// The choice that `literal` makes by running the assignments `updates`.
    pub fn of_updates(facts: &Facts<'_>, literal: &Literal, updates: &[Id]) -> Option<Self> {
        let change =
            |&update: &Id| facts.tree.assignment(update).map(|sides| sides.map(|side| facts.graph.values[side]).into());
        Self::of(facts, literal.test, literal.holds?, &updates.iter().map(change).collect::<Option<Vec<_>>>()?)
    }

    /// The `OP` for which `candidate OP key` makes the candidate win, if the choice is direct and by an operator. An
    /// unordered candidate may win too.
    pub fn operator(&self) -> Option<Op> {
        let is_it = |&op: &Op| (0..3).all(|outcome| holds(op, OUTCOMES[outcome]) == self.wins[outcome]);
        let is_plain = self.is_direct && matches!(self.comparison.comparator, Comparator::Operator(_));
        [Op::Lt, Op::Le, Op::Gt, Op::Ge].into_iter().find(is_it).filter(|_| is_plain)
    }

    pub fn unordered_wins(&self) -> bool {
        self.wins[3]
    }
}

/// The literals of `update` that depend on `set`.
pub fn tests_of(facts: &Facts<'_>, dependence: &Dependence, update: Id, set: Set) -> Vec<Literal> {
    let depends = |literal: &Literal| dependence.of_literal(facts.tree, literal).meets(set);
    facts.graph.literals(update).into_iter().filter(depends).collect()
}

/// An `if` that takes the lesser or the greater of two values.
pub struct Pick {
    /// The candidate is taken if `candidate OP default`.
    pub op: Op,
    pub default: Id,
    pub candidate: Id,
    /// The assignment that each branch makes of it. There are none if it is the value of the `if`.
    pub updates: Vec<Id>,
    /// In `if t > 0 { t + x } else { x }`, the `x` that is added to the greater of `t` and 0, and that zero.
    pub addend: Option<(Id, Id)>,
    pub proof: Proof,
}

/// The assignments that the branch `id` always makes.
pub fn assignments(tree: &Tree, id: Id) -> Vec<Id> {
    match tree[id].kind {
        Kind::Assign(_) => vec![id],
        Kind::Block { .. } | Kind::Statement => tree[id].kids.iter().flat_map(|&kid| assignments(tree, kid)).collect(),
        _ => Vec::new(),
    }
}

/// The value of the literal `id`, with its sign.
pub fn number(tree: &Tree, id: Id) -> Option<f64> {
    let id = tree.resolve(id);
    match &tree[id].kind {
        Kind::Neg => number(tree, tree[id].kids[0]).map(|value| -value),
        Kind::Literal(syn::Lit::Int(literal)) => literal.base10_parse().ok(),
        Kind::Literal(syn::Lit::Float(literal)) => literal.base10_parse().ok(),
        _ => None,
    }
}

/// What one branch gives, and the node that has that value if there is one.
type Outcome = (Value, Option<Id>);

impl Pick {
    pub fn of(facts: &Facts<'_>, branch: Id) -> Option<Self> {
        let (tree, graph) = (facts.tree, &facts.graph);
        let arms = tree[branch].kids.get(1..).filter(|_| tree[branch].kind == Kind::If)?;
        let outcome = |id: Id| (graph.values[id], Some(id));
        if let &[then, otherwise] = arms
            && arms.iter().all(|&arm| tree.definition(arm).is_some() && tree[arm].kids.len() == 1)
            && !tree.is_discarded(branch)
        {
            return Self::between(facts, branch, [then, otherwise].map(|arm| outcome(tree[arm].kids[0])), Vec::new());
        }
        let made = [0, 1].map(|arm| arms.get(arm).map_or_else(Vec::new, |&arm| assignments(tree, arm)));
        // An element that only gets a copy of a variable's new value is not what the branch chooses for.
        let mut places = Vec::from_iter(made.iter().flatten().map(|&update| tree[update].kids[0]));
        places.sort_by_key(|&place| tree.path(place).is_none());
        places.into_iter().find_map(|place| {
            let is_it = |&update: &Id| {
                let other = tree[update].kids[0];
                facts.effects.root(tree, other) == facts.effects.root(tree, place) && graph.same(other, place)
            };
            let updates = made.each_ref().map(|arm| arm.iter().copied().find(is_it));
            let stored = |update: Id| (graph.values[update], tree.assignment(update).map(|[_, value]| value));
            let outcomes = updates.map(|update| update.map_or(outcome(place), stored));
            let is_outer = tree.var(tree.base(place)).is_some_and(|var| !tree.is_bound_in(var, branch));
            Self::between(facts, branch, outcomes, updates.into_iter().flatten().collect()).filter(|_| is_outer)
        })
    }

    fn between(facts: &Facts<'_>, branch: Id, mut outcomes: [Outcome; 2], updates: Vec<Id>) -> Option<Self> {
        let (tree, graph, test) = (facts.tree, &facts.graph, facts.tree[branch].kids[0]);
        let sides =
            &tree[Comparison::of(tree, test).filter(|comparison| tree.contains(test, comparison.node))?.node].kids;
        let is_sum = |sum: Value, a: Value, b: Value| matches!(graph.applied(sum), Some((Kind::Binary(Op::Add), terms)) if terms == [a, b] || terms == [b, a]);
        let is_inner = |id: Id| tree.subtree(id).any(|part| tree.is_local_to(part, branch));
        let mut addend = None;
        for (side, other, position) in
            [(0, 1, 0), (0, 1, 1), (1, 0, 0), (1, 0, 1)].map(|(a, b, position)| (sides[a], sides[b], position))
        {
            let (value, (rest, rest_node)) = (graph.values[side], outcomes[1 - position]);
            if number(tree, other) == Some(0.0)
                && is_sum(outcomes[position].0, value, rest)
                && let Some(node) = rest_node.filter(|&it| !is_inner(it))
            {
                (outcomes[position], outcomes[1 - position], addend) =
                    ((value, None), (graph.values[other], None), Some((node, other)));
            } else if matches!(graph.applied(value), Some((_, &[a, b])) if is_sum(value, a, b) && is_sum(outcomes[position].0, a, b))
            {
                // The operands of a pick are numbers, whose sums commute.
                outcomes[position].0 = value;
            }
        }
        // An unordered pair must leave the default, so that is the outcome of the branch that such a pair takes.
        [true, false].into_iter().find_map(|holds| {
            let [chosen, other] = if holds { outcomes } else { [outcomes[1], outcomes[0]] };
            let choice =
                Choice::of(facts, test, holds, &[(other.0, chosen.0)]).filter(|choice| !choice.unordered_wins())?;
            let written = |(_, node): Outcome, side: Id| node.filter(|&node| !is_inner(node)).unwrap_or(side);
            let (default, candidate) = (written(other, choice.key), written(chosen, choice.candidate));
            let Choice { proof, .. } = choice;
            Some(Self { op: choice.operator()?, default, candidate, updates: updates.clone(), addend, proof })
        })
    }
}

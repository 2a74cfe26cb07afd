//! A word whose update is linear over bits, with the same coefficients in every iteration: a CRC, by a table or bit by bit.
//!
//! A value is *affine* if it is `A·c ^ d`, where `c` is the word, `A` is fixed and `d` comes from the data. Shifts, casts, `^`, fixed
//! masks and linear tables keep that form. So does any function of a value that is one of two, since that is `v ^ bit·w`; and so does
//! an `if` on such a value whose branches differ by a constant.

use super::{Classifier, Group, Method, System};
use crate::analysis::{Dependence, Facts, Set};
use crate::diagnostics::Refusal;
use crate::ir::graph::Operator;
use crate::ir::{Effect, Id, Kind, Op, Provenance, Tree, Value};
use crate::syntax::is_in;
use std::collections::{BTreeMap, BTreeSet};

/// The proof recurses, and `let`s can make an update longer than any expression.
const MOST_STEPS: usize = 2048;

/// What only the user's types and data can show.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Condition {
    /// This table is affine in its index.
    Table(Id),
    /// This mask has one bit.
    Bit(Id),
    /// The word has one bit more than this.
    Top(usize),
}

struct Prover<'p> {
    facts: &'p Facts<'p>,
    /// A node for each value that does not depend on the word, with whether it is invariant.
    free: BTreeMap<Value, (Id, bool)>,
    /// The values that are affine, or that are taken to be while an inner loop is followed back.
    affine: BTreeSet<Value>,
    conditions: Vec<Condition>,
    steps: usize,
}

impl Prover<'_> {
    fn invariant(&self, value: Value) -> Option<Id> {
        self.free.get(&value).filter(|(_, is_invariant)| *is_invariant).map(|&(node, _)| node)
    }

    fn integer(&self, value: Value) -> Option<usize> {
        self.facts.tree.integer(self.invariant(value)?)
    }

    /// What `value` applies to its one operand that is not invariant, and that operand with its position.
    fn unary(&self, value: Value) -> Option<(&Kind, usize, Value)> {
        let Operator::Apply(kind) = &self.facts.graph[value].operator else { return None };
        let mut varying =
            self.facts.graph[value].operands.iter().enumerate().filter(|&(_, &it)| self.invariant(it).is_none());
        let (position, &operand) = varying.next().filter(|_| varying.next().is_none())?;
        Some((kind, position, operand))
    }

    /// The operand of `value`, if that applies a fixed linear map which needs no condition.
    fn linear_operand(&self, value: Value) -> Option<Value> {
        let (kind, position, operand) = self.unary(value)?;
        let is_linear = match kind {
            Kind::Binary(Op::BitAnd | Op::BitOr) | Kind::Not => true,
            Kind::Binary(Op::Shl | Op::Shr) => position == 0,
            Kind::Cast(ty) => crate::ir::type_name(ty).is_some_and(|name| name.starts_with(['i', 'u'])),
            Kind::Call(callee) => {
                let names = "from into reverse_bits rotate_left rotate_right swap_bytes to_be_bytes to_le_bytes wrapping_shl wrapping_shr";
                position == 0
                    && is_in(names, &callee.name)
                    && (callee.is_method() || callee.is_of_primitive() && !callee.is_of("f32") && !callee.is_of("f64"))
            }
            // This takes one of the bytes that `to_le_bytes` gives.
            Kind::Index => position == 0 && self.linear_operand(operand).is_some(),
            _ => false,
        };
        is_linear.then_some(operand)
    }

    /// Runs `prove`, and forgets its conditions and assumptions if it fails.
    fn attempt(&mut self, prove: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = (self.conditions.clone(), self.affine.clone());
        self.steps += 1;
        let holds = self.steps < MOST_STEPS && prove(self);
        if !holds {
            (self.conditions, self.affine) = before;
        }
        holds
    }

    fn requiring(&mut self, condition: Condition) -> bool {
        self.conditions.extend((!self.conditions.contains(&condition)).then_some(condition));
        true
    }

    /// The terms of `value`, which is their `^`.
    fn toggle_terms(&self, value: Value, terms: &mut BTreeSet<Value>, fuel: &mut usize) {
        match self.facts.graph.applied(value) {
            Some((Kind::Binary(Op::BitXor), &[left, right])) if *fuel > 0 => {
                *fuel -= 1;
                [left, right].into_iter().for_each(|side| self.toggle_terms(side, terms, fuel));
            }
            _ => _ = terms.remove(&value) || terms.insert(value),
        }
    }

    /// Whether `a ^ b` has only terms that are `allowed`.
    fn differ_by(&self, a: Value, b: Value, allowed: &dyn Fn(Value) -> bool) -> bool {
        let (graph, mut terms) = (&self.facts.graph, BTreeSet::new());
        [a, b].into_iter().for_each(|side| self.toggle_terms(side, &mut terms, &mut { MOST_STEPS }));
        match Vec::from_iter(terms.into_iter().filter(|&term| !allowed(term)))[..] {
            [] => true,
            [a, b] => self.linear_operand(a).zip(self.linear_operand(b)).is_some_and(|(x, y)| {
                let others = |value: Value, own: Value| {
                    Vec::from_iter(graph[value].operands.iter().copied().filter(|&it| it != own))
                };
                graph[a].operator == graph[b].operator && others(a, x) == others(b, y) && self.differ_by(x, y, allowed)
            }),
            _ => false,
        }
    }

    fn is_affine(&mut self, value: Value) -> bool {
        if self.free.contains_key(&value) || self.affine.contains(&value) {
            return true;
        }
        let graph = &self.facts.graph;
        let holds = self.attempt(|this| match (&graph[value].operator, &graph[value].operands[..]) {
            (Operator::Apply(Kind::Binary(Op::BitXor)), &[left, right]) => {
                this.is_affine(left) && this.is_affine(right)
            }
            (Operator::Apply(Kind::Index), &[table, index]) if this.invariant(table).is_some() => {
                this.is_affine(index)
                    && this.invariant(table).is_some_and(|table| this.requiring(Condition::Table(table)))
            }
            (Operator::Select, &[test, then, otherwise]) => {
                let is_balanced = match this.free.get(&test) {
                    Some(&(_, is_invariant)) => {
                        is_invariant || this.differ_by(then, otherwise, &|it| this.free.contains_key(&it))
                    }
                    None => {
                        this.differ_by(then, otherwise, &|it| this.invariant(it).is_some()) && this.is_one_of_two(test)
                    }
                };
                is_balanced && this.is_affine(then) && this.is_affine(otherwise)
            }
            // Every join that is not a select is at the head or the end of an inner loop.
            (Operator::Unknown(_), _) => {
                match graph.definitions.iter().find(|it| it.value == value).map(|it| &it.source) {
                    Some(Provenance::Phi(incoming)) => {
                        this.affine.insert(value);
                        incoming.iter().all(|&it| this.is_affine(graph.definitions[it].value))
                    }
                    _ => false,
                }
            }
            _ => this.linear_operand(value).is_some_and(|operand| this.is_affine(operand)),
        }) || self.is_one_of_two(value);
        self.affine.extend(holds.then_some(value));
        holds
    }

    /// Whether `value` is affine, and is a `bool`, or is 0 or 1.
    fn is_unit(&mut self, value: Value) -> bool {
        match self.facts.graph.applied(value) {
            Some((Kind::Binary(Op::BitXor), &[left, right])) => self.is_unit(left) && self.is_unit(right),
            Some((Kind::Cast(_), &[operand])) => self.is_unit(operand),
            Some((Kind::Binary(Op::BitAnd), sides)) if sides.iter().any(|&it| self.integer(it) == Some(1)) => {
                self.is_affine(value)
            }
            Some((&Kind::Binary(op), _)) if op.is_comparison() => self.is_affine(value),
            _ => false,
        }
    }

    /// Whether `value` is the word, whose type has not changed on the way.
    fn has_own_type(&self, value: Value) -> bool {
        match self.facts.graph.applied(value) {
            Some((Kind::Binary(Op::Shl | Op::Shr), &[operand, _]) | (Kind::Not, &[operand])) => {
                self.has_own_type(operand)
            }
            Some((Kind::Binary(Op::BitXor | Op::BitAnd), sides)) => {
                sides.iter().any(|&it| !self.free.contains_key(&it) && self.has_own_type(it))
            }
            _ => self
                .facts
                .tree
                .ids()
                .any(|id| self.facts.graph.values[id] == value && self.facts.places.scalar_at(id).is_some()),
        }
    }

    /// Whether `value` is one of two fixed values, between which an affine bit chooses.
    fn is_one_of_two(&mut self, value: Value) -> bool {
        let (graph, tree) = (&self.facts.graph, self.facts.tree);
        let (operator, operands) = (&graph[value].operator, &graph[value].operands[..]);
        let is_bit = self.attempt(|this| match (operator, operands, this.unary(value)) {
            (Operator::Select, &[test, then, otherwise], _) => {
                this.invariant(then).and(this.invariant(otherwise)).is_some() && this.is_one_of_two(test)
            }
            (Operator::Apply(Kind::Binary(Op::BitXor | Op::Eq | Op::Ne)), &[left, right], None) => {
                this.is_unit(left) && this.is_unit(right)
            }
            (.., Some((Kind::Binary(Op::BitAnd), position, word))) => {
                let Some(mask) = this.invariant(operands[1 - position]) else { return false };
                tree.integer(mask).map_or_else(
                    || !tree.is_literal(mask) && this.requiring(Condition::Bit(mask)),
                    usize::is_power_of_two,
                ) && this.is_affine(word)
            }
            (_, &[_, by], Some((Kind::Binary(Op::Shr), 0, word))) => {
                let by =
                    this.integer(by).filter(|by| (by + 1).is_power_of_two() && *by >= 7 && this.has_own_type(word));
                by.is_some_and(|by| this.requiring(Condition::Top(by))) && this.is_affine(word)
            }
            // The sign is the top bit.
            (_, &[word, zero], Some((Kind::Binary(Op::Lt), 0, _)))
            | (_, &[zero, word], Some((Kind::Binary(Op::Le), 1, _))) => {
                this.integer(zero) == Some(0) && this.is_affine(word)
            }
            _ => false,
        });
        is_bit
            || self.attempt(|this| {
                let is_fixed = |kind: &Kind| match kind {
                    Kind::Call(callee) => callee.effect == Effect::Trivial,
                    kind => kind.is_operator(),
                };
                this.unary(value)
                    .filter(|(kind, ..)| is_fixed(kind))
                    .map(|(.., operand)| operand)
                    .is_some_and(|it| this.is_one_of_two(it))
            })
    }
}

/// Whether `write` runs under nothing but `if`s, and inner loops that are as long in every iteration.
fn is_regular(facts: &Facts<'_>, write: Id) -> bool {
    let tree: &Tree = facts.tree;
    let is_fixed =
        |source: Id| facts.is_invariant(source) || tree.method(source, "to_be_bytes to_le_bytes to_ne_bytes").is_some();
    let is_plain = |outer: Id| match tree[outer].kind {
        Kind::For => tree.forward_source(outer).is_some_and(|(source, _)| is_fixed(source)),
        Kind::If => true,
        Kind::Block { .. } => !tree.is_breakable(outer),
        ref kind => *kind == Kind::Statement,
    };
    let branch = tree.ancestors(write).filter(|&outer| matches!(tree[outer].kind, Kind::If | Kind::For)).last();
    let leaves = |id: Id| tree.leaves(id) || tree.effect(id) == Some(Effect::Panic);
    tree.ancestors(write).all(is_plain)
        && facts.graph.guards_of(write).all(|guard| guard.jumps.is_empty())
        && branch.is_none_or(|branch| !tree.subtree(branch).any(leaves))
}

fn conditions(facts: &Facts<'_>, dependence: &Dependence, scalar: usize) -> Option<Vec<Condition>> {
    let (tree, graph, own) = (facts.tree, &facts.graph, &facts.places.scalars[scalar]);
    let (feeding, mut free) = (dependence.feeding(tree, own.updates.iter().copied()), BTreeMap::new());
    let mut writes = facts
        .effects
        .writes
        .iter()
        .filter(|write| feeding[write.at] && dependence.of_effect(tree, write.at).contains(scalar));
    (writes.all(|write| tree.is_assignment(write.at) && is_regular(facts, write.at))
        && own.updates.iter().all(|&it| is_regular(facts, it)))
    .then_some(())?;
    let has_value = |&id: &Id| !tree.is_assignment(id) && !tree.is_overwritten(tree.whole_place(id));
    for id in tree.ids().filter(has_value).filter(|&id| !dependence.data(id).contains(scalar)) {
        let known = free.entry(graph.values[id]).or_insert((id, false));
        *known = if facts.is_invariant(id) && !known.1 { (id, true) } else { *known };
    }
    let mut versions = graph.definitions.iter().filter(|it| it.cell == own.cell).map(|it| it.value);
    let (first, last) = (versions.next()?, versions.next_back()?);
    let mut prover = Prover { facts, free, affine: [first].into(), conditions: Vec::new(), steps: 0 };
    prover.is_affine(last).then_some(prover.conditions)
}

impl Classifier<'_> {
    /// The group of `members`, if that is one such word.
    pub(super) fn checksum(&self, members: Set) -> Option<Result<Group, Refusal>> {
        let [scalar] = Vec::from_iter(members.iter())[..] else { return None };
        let conditions = conditions(self.facts, &self.dependence, scalar)?;
        let with_conditions = |group: Group| match group.class.system() {
            Some(system) => System { conditions, ..system.clone() }.into(),
            None => group,
        };
        Some(self.run_by(members, Method::Checksum).map(with_conditions))
    }
}

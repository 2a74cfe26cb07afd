//! Variables that have few states, whatever steps them: a `match`, some `if`s or a table.
//!
//! The runtime is exact for any update, so nothing here bears on a result. A guess only pays if the state is soon forgotten or takes
//! few values. So an update whose values the syntax does not bound, such as that of a hash, keeps its refusal.

use super::{Classifier, Group, Method, System};
use crate::analysis::{Facts, Set};
use crate::diagnostics;
use crate::diagnostics::{Breach, Refusal};
use crate::ir::{Assumption, Effect, Id, Intrinsic, Kind, Op, Origin, Shape, Tree, VarId};
use std::collections::BTreeSet;

/// The largest limit of a counter, and the largest mask, under which a value counts as a state.
const MOST_COUNTED: usize = 255;
const WIDEST_MASK: usize = 63;
/// A remainder does not forget its start, so it must have few enough values to run from each.
const LARGEST_MODULUS: usize = 15;

struct Bounds<'b> {
    classifier: &'b Classifier<'b>,
    facts: &'b Facts<'b>,
    tree: &'b Tree,
    members: Set,
    /// By node: whether an update depends on it.
    feeding: &'b [bool],
    /// The variables of the body that have been followed.
    followed: BTreeSet<VarId>,
}

impl Bounds<'_> {
    fn has_state(&self, id: Id) -> bool {
        self.classifier.dependence.data(id).meets(self.members)
    }

    fn is_small(&self, id: Id, most: usize) -> bool {
        let id = self.tree.resolve(id);
        self.tree.integer(id).map_or(matches!(self.tree[id].kind, Kind::Constant(_)), |value| value <= most)
    }

    /// Whether the machine tests the variable `counter` against a small limit. Zero limits only one that falls.
    fn is_limited(&self, counter: Id, rises: bool) -> bool {
        let (tree, places) = (self.tree, &self.facts.places);
        let Some(scalar) = places.scalar_at(tree.resolve(counter)).filter(|&it| self.members.contains(it)) else {
            return false;
        };
        let is_limit = |limit: Id| self.is_small(limit, MOST_COUNTED) && !(rises && tree.integer(limit) == Some(0));
        let is_tested = |&read: &Id| {
            let passes = |&(user, _): &(Id, Id)| {
                tree.is_list(user) || matches!(tree[user].kind, Kind::Binary(Op::Add | Op::Sub))
            };
            tree.ancestry(read).find(|it| !passes(it)).is_some_and(|(user, side)| match tree[user].kind {
                Kind::Binary(op) if op.is_comparison() => tree[user].kids.iter().any(|&it| it != side && is_limit(it)),
                Kind::Match => side == tree[user].kids[0],
                Kind::Call(_) => {
                    tree.method(user, "clamp min").is_some() && is_limit(*tree[user].kids.last().unwrap_or(&side))
                }
                _ => false,
            })
        };
        places.scalars[scalar].uses.iter().filter(|&&read| self.feeding[read]).any(is_tested)
    }

    /// Whether `value` is what the body compares the state with, as in `if value != previous { previous = value }`.
    fn is_compared(&self, value: Id) -> bool {
        let (tree, graph) = (self.tree, &self.facts.graph);
        let inner = |id: Id| tree.function(tree.resolve(id), "Some").and_then(|it| it.first().copied()).unwrap_or(id);
        let is_it = |state: Id, other: Id| self.has_state(state) && graph.same(inner(other), inner(value));
        let compares = |id: Id| {
            tree.operands(id, Op::Eq).or(tree.operands(id, Op::Ne)).is_some_and(|[a, b]| is_it(a, b) || is_it(b, a))
        };
        !self.has_state(value) && tree.ids().any(|id| self.feeding[id] && compares(id))
    }

    fn are_bounded(&mut self, ids: &[Id]) -> bool {
        ids.iter().all(|&id| self.is_bounded(id))
    }

    fn is_bounded_variable(&mut self, var: VarId) -> bool {
        let Origin::Local { binder, value, .. } = self.tree.origin(var) else { return false };
        // In `match (state, byte) { (other, _) => other }` the variable has only one part of the value.
        let parts = self.tree[binder].syntax.patterns.iter().filter_map(|pattern| match &pattern.shape {
            Shape::Parts { parts, is_tuple: true } => parts.iter().position(|(_, part)| part.vars().contains(&var)),
            _ => None,
        });
        let value = match (value, &Vec::from_iter(parts)[..]) {
            (Some(tuple), &[part]) if self.tree.is_aggregate(tuple) => self.tree[tuple].kids.get(part).copied(),
            _ => value,
        };
        let writers = self.facts.effects.writers(self.facts.effects.locals[&var]);
        !self.followed.insert(var)
            || self.tree[binder].kind != Kind::For
                && value.is_none_or(|value| self.is_bounded(value))
                && self.are_bounded(&writers)
    }

    /// Whether the expression or assignment `id` takes few values.
    fn is_bounded(&mut self, id: Id) -> bool {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        if let Some(scalar) = self.facts.places.scalar_at(id) {
            return self.members.contains(scalar);
        }
        match &tree[id].kind {
            _ if self.facts.is_invariant(id) || self.is_compared(id) || super::bools::is_bool(tree, id) => true,
            Kind::Exit | Kind::Jump { .. } | Kind::Block { has_tail: false } => true,
            &Kind::Var(var) => self.is_bounded_variable(var),
            Kind::Index => {
                self.facts.is_invariant(tree.base(id)) && self.has_state(id)
                    || self.has_state(kids[0]) && self.is_bounded(kids[0])
            }
            Kind::Field(_) | Kind::Deref | Kind::Borrow { .. } | Kind::Cast(_) | Kind::Not | Kind::Neg | Kind::Try => {
                self.is_bounded(kids[0])
            }
            Kind::Assign(None) | Kind::If | Kind::Match => self.are_bounded(&kids[1..]),
            Kind::Block { .. } | Kind::Arm => self.are_bounded(&kids[kids.len() - 1..]),
            Kind::Aggregate(_) => self.are_bounded(kids),
            &Kind::Binary(op) | &Kind::Assign(Some(op)) => match op {
                Op::BitAnd if self.is_small(kids[1], WIDEST_MASK) && tree.integer(kids[1]).is_some() => true,
                Op::Rem => tree.integer(kids[1]).is_some_and(|modulus| modulus <= LARGEST_MODULUS),
                Op::Add | Op::Sub if self.has_state(kids[1]) => {
                    op == Op::Sub && self.facts.is_invariant(kids[0]) && self.is_bounded(kids[1])
                }
                Op::Add | Op::Sub => tree.integer(kids[1]).is_some() && self.is_limited(kids[0], op == Op::Add),
                Op::BitAnd | Op::BitOr | Op::BitXor | Op::Shr => self.are_bounded(kids),
                _ => false,
            },
            Kind::Call(callee) => match (callee.name.as_str(), tree.arguments(id)) {
                _ if callee.effect == Effect::Panic => true,
                (_, arguments) if callee.is_constructor() || matches!(callee.intrinsic, Some(Intrinsic::Pick(_))) => {
                    self.are_bounded(arguments)
                }
                ("saturating_sub", &[counter, step]) => self.is_bounded(counter) && tree.integer(step).is_some(),
                (
                    "clamp" | "from" | "into" | "max" | "min" | "unwrap" | "unwrap_or" | "clone" | "copied",
                    arguments,
                ) => self.are_bounded(arguments),
                ("get", &[table, _]) => self.facts.is_invariant(tree.base(table)) && self.has_state(id),
                // Whatever the call does, it gives a value of the variable's type.
                (_, arguments) => arguments.iter().any(|&it| {
                    let state = tree.borrowed(it).unwrap_or(it);
                    self.has_state(state) && tree.hints(state).is_variant
                }),
            },
            _ => false,
        }
    }
}

impl Classifier<'_> {
    pub(super) fn updates_of(&self, members: Set) -> Vec<Id> {
        members.iter().flat_map(|member| self.facts.places.scalars[member].updates.iter().copied()).collect()
    }

    /// The group of `members`, whose own updates a stage runs by `method`. An opaque call in them must not depend on the state.
    pub(super) fn run_by(&self, members: Set, method: Method) -> Result<Group, Refusal> {
        let (tree, feeding) =
            (self.facts.tree, self.dependence.feeding(self.facts.tree, self.updates_of(members).into_iter()));
        let calls = Vec::from_iter(tree.ids().filter(|&id| feeding[id] && tree.is_opaque(id)));
        match calls.iter().find(|&&call| self.dependence.of_effect(tree, call).meets(members)) {
            Some(&call) => Err(diagnostics::needs_pure(&Assumption::of(tree, call), Breach::Needlessly)),
            None => Ok(System { calls, ..System::run(members, method) }.into()),
        }
    }

    /// The group of `members`, if they are a machine that the items step.
    pub(super) fn machine(&self, members: Set) -> Option<Result<Group, Refusal>> {
        let (facts, tree, updates) = (self.facts, self.facts.tree, self.updates_of(members));
        let feeding = &self.dependence.feeding(tree, updates.iter().copied());
        let mut bounds = Bounds { classifier: self, facts, tree, members, feeding, followed: BTreeSet::new() };
        let fed = || tree.ids().filter(|&id| feeding[id]);
        let has_input = fed().any(|id| {
            tree.var(id).is_some_and(|var| tree.origin(var) == Origin::Item)
                || facts.places.scalar_at(id).is_some_and(|other| !members.contains(other))
        });
        let looks_up = fed().any(|id| tree[id].kind == Kind::Index && bounds.has_state(id));
        (has_input && (super::bools::suits(facts, members) || bounds.are_bounded(&updates)))
            .then(|| self.run_by(members, Method::Machine { looks_up }))
    }
}

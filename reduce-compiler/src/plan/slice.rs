//! The part of the body that one stage runs.
//!
//! A stage has roots: the updates, stores and exits that are its job. It also runs all that they need: operands, the
//! definitions that reach those, and the guards around them. What an earlier stage has computed is computed again if it
//! is cheap, and read from the tape if not.

use super::Planner;
use crate::analysis::nest::is_moved;
use crate::analysis::{Precondition, Set, Symbol, Write, full_expression};
use crate::classify::Class;
use crate::ir::{DefinitionId, Effect, GuardId, Id, Kind, Op, Origin, Provenance};
use crate::syntax::is_in;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Slice {
    /// By node: whether the stage evaluates it, or takes its value from the tape.
    pub needed: Vec<bool>,
    /// The needed nodes whose values come from the tape.
    pub taped: BTreeSet<Id>,
    /// The scalars that the stage runs from values that they may never have.
    pub guessed: Set,
    /// Whether it may run an iteration any number of times, and so keeps nothing on the tape.
    pub is_trial: bool,
    /// The one input of the machine that it runs.
    pub input: Option<super::Input>,
    /// The statements and branches at which a machine reports that later stages have [work](super::sifting).
    pub work: BTreeSet<Id>,
    /// The scalars whose steps the stage composes. What it sees of them is not their running value.
    pub composed: Set,
    /// The uses of each stored place that the stage keeps in a variable, as it may store nothing.
    pub forwarded: Vec<Vec<Id>>,
    /// The tests that keep the stage from a panic past an exit, or in a guessed state.
    pub tests: BTreeMap<Id, Precondition>,
    /// The inner loops whose steps it counts, as they need not end past an exit.
    pub fueled: BTreeSet<Id>,
}

impl Slice {
    /// Whether the stage evaluates `id` itself.
    pub fn runs(&self, id: Id) -> bool {
        self.needed[id] && !self.taped.contains(&id)
    }
}

/// Something that a stage needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Node(Id),
    Definition(DefinitionId),
    Guard(GuardId),
    /// Every update of a scalar.
    Scalar(usize),
    /// The first so many `unwraps`.
    Unwraps(usize),
}

pub(super) struct Slicer<'a> {
    planner: &'a Planner<'a>,
    /// The stages before this one.
    earlier: &'a [Slice],
    /// Values that come from the tape, however cheap they look.
    kept: &'a [Id],
    /// The assertions that this stage can run. One that has held need not run again.
    checks: Vec<Id>,
    /// The same for the calls of `unwrap` and `expect`.
    unwraps: Vec<Id>,
    work: Vec<Need>,
}

impl<'a> Slicer<'a> {
    /// `is_available` tells whether all that a node depends on is known in this stage.
    pub fn new(
        planner: &'a Planner<'a>,
        earlier: &'a [Slice],
        is_available: &dyn Fn(Id) -> bool,
        kept: &'a [Id],
    ) -> Self {
        let is_due = |&check: &Id| is_available(check) && !earlier.iter().any(|stage| stage.runs(check));
        let (tree, places) = (planner.tree, planner.places);
        // One that may read a store or a private variable must wait for the last stage.
        let private = places.scalars.iter().filter(|scalar| scalar.private.is_some()).flat_map(|scalar| &scalar.uses);
        let first_effect = private.chain(&places.effects).min().copied().unwrap_or(tree.size());
        let unwraps = (0..first_effect).filter(|&id| tree.is_check(id)).filter(is_due).collect();
        let checks = planner.facts.effects.checks.iter().copied().filter(is_due).collect();
        Self { unwraps, planner, earlier, kept, checks, work: Vec::new() }
    }

    fn need(&mut self, nodes: impl IntoIterator<Item = Id>) {
        self.work.extend(nodes.into_iter().map(Need::Node));
    }

    /// The slice that decides whether `id` runs.
    pub fn context_of(mut self, id: Id) -> Slice {
        self.context(id);
        self.slice([])
    }

    pub fn slice(mut self, roots: impl IntoIterator<Item = Id>) -> Slice {
        let (tree, graph) = (self.planner.tree, &self.planner.facts.graph);
        let (mut slice, mut seen) = (Slice { needed: vec![false; tree.size()], ..Slice::default() }, BTreeSet::new());
        self.need(roots);
        while let Some(need) = self.work.pop() {
            match need {
                Need::Node(id) if std::mem::replace(&mut slice.needed[id], true) => {}
                Need::Node(id) => {
                    self.context(id);
                    if self.earlier.iter().any(|stage| stage.runs(id) && !stage.is_trial) && self.is_worth_taping(id) {
                        slice.taped.insert(id);
                    } else {
                        self.operands(id);
                    }
                }
                _ if !seen.insert(need) => {}
                Need::Scalar(scalar) => self.need(self.planner.places.scalars[scalar].updates.iter().copied()),
                Need::Unwraps(0) => {}
                Need::Unwraps(count) => {
                    self.work.extend([Need::Node(self.unwraps[count - 1]), Need::Unwraps(count - 1)])
                }
                Need::Guard(number) => {
                    let guard = &graph.guards[number];
                    self.work.extend(guard.parent.map(Need::Guard));
                    self.need(guard.jumps.iter().copied().chain(guard.test));
                }
                Need::Definition(number) => match &graph.definitions[number].source {
                    Provenance::Entry => {}
                    Provenance::Binding { binder, value } => {
                        self.need(if tree[*binder].kind == Kind::Let { Some(*binder) } else { *value })
                    }
                    // The writes that this one hides may fix the variable's type.
                    Provenance::Write { at, previous } => {
                        self.work.extend([Need::Node(*at), Need::Definition(*previous)])
                    }
                    Provenance::Phi(incoming) => self.work.extend(incoming.iter().copied().map(Need::Definition)),
                },
            }
        }
        slice
    }

    /// Adds what decides whether `id` runs.
    fn context(&mut self, id: Id) {
        let tree = self.planner.tree;
        self.work.push(Need::Guard(self.planner.facts.graph.guard_of[id]));
        // An assertion protects the code after it. The nearest one brings in those before it.
        let (before, after) = self.checks.split_at(self.checks.partition_point(|&check| check < id));
        let end = tree.repeaters(id).last().unwrap_or(id);
        let repeated = after.iter().take_while(|&&check| check < end).filter(|&&check| tree.may_precede(check, id));
        self.work.extend(before.last().into_iter().chain(repeated).copied().map(Need::Node));
        // These cannot be run in part.
        let whole = |(parent, child): (Id, Id)| match tree[parent].kind {
            Kind::Closure { .. } => Some(full_expression(tree, parent)),
            Kind::Let | Kind::Binary(Op::And | Op::Or) if child != tree[parent].kids[0] => Some(parent),
            Kind::Call(_) if tree.effect(parent) == Some(Effect::Assert) => Some(parent),
            Kind::Arm if tree[parent].kids.last() != Some(&child) => Some(tree[parent].kids[0]),
            _ => None,
        };
        self.need(tree.ancestry(id).filter_map(whole));
    }

    /// Adds what `id` needs in order to run.
    fn operands(&mut self, id: Id) {
        let (Planner { facts, tree, places, classes, .. }, kids) = (self.planner, &self.planner.tree[id].kids[..]);
        let reaching = || facts.reaching(id).filter(|_| !tree.is_overwritten(id)).map(Need::Definition);
        let values = |kids: &'a [Id]| kids.iter().copied().filter(|&kid| !tree.is_assignment(kid));
        match (places.symbol(id), &tree[id].kind) {
            (Some(Symbol::Part(_)), _) => self.need(tree.indices(id)),
            (Some(Symbol::Scalar(scalar)), _) => match classes.groups[scalar].class {
                Class::Flag { .. } => {}
                Class::Private | Class::LastWrite => self.work.extend(reaching()),
                Class::Reduction(_) | Class::Product { .. } | Class::Recurrence { .. } | Class::Segmented { .. } => {
                    self.work.push(Need::Scalar(scalar))
                }
                Class::System(_) | Class::Selection(_) | Class::Derived(_) | Class::Previous => {
                    self.work.push(Need::Scalar(scalar))
                }
            },
            (Some(Symbol::Store(_)), _) => self.work.extend(reaching()),
            (Some(Symbol::Local(var)), _) => {
                self.work.extend(reaching());
                if let Origin::Local { binder, value, .. } = tree.origin(var) {
                    self.need(if tree[binder].kind == Kind::Let { Some(binder) } else { value });
                }
            }
            (None, Kind::Closure { .. }) => self.need(tree.subtree(id)),
            // Wanting the value of a block is no reason to run the assignments in it.
            (None, Kind::Block { .. }) => self.need(values(&kids[kids.len().saturating_sub(1)..])),
            (None, Kind::Statement | Kind::Arm) => self.need(values(kids)),
            (None, Kind::For | Kind::While) => self.need(kids[..kids.len() - 1].iter().copied()),
            (None, Kind::Jump { .. }) => {
                self.need(kids.iter().copied().chain(tree[id].target.filter(|_| !kids.is_empty())))
            }
            (None, _) => self.need(kids.iter().copied()),
        }
        if tree.is_opaque(id) {
            self.work.push(Need::Unwraps(self.unwraps.partition_point(|&check| check < id)));
        } else if tree.is_breakable(id) {
            self.need(facts.graph.jumps_to(id).iter().copied());
        }
    }

    /// Whether `id` is a costly expression that has a value and no other effect on the iteration.
    fn is_worth_taping(&self, id: Id) -> bool {
        let Planner { facts, tree, places, classes, dependence, .. } = *self.planner;
        let is_value = match &tree[id].kind {
            Kind::Call(callee) => {
                matches!(callee.effect, Effect::Unknown | Effect::Math | Effect::Copy)
                    || callee.is_check()
                    || is_in("abs len powi sqrt", &callee.name)
                    || callee.effect == Effect::Trivial && callee.name.starts_with("is_")
            }
            Kind::Binary(_) | Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Try => true,
            // What a call gives may borrow from the iteration, where a copy of a part of that cannot.
            Kind::Deref | Kind::Field(_) if tree.callee(tree.base(id)).is_some() && is_moved(tree, id) => true,
            _ => self.kept.contains(&id),
        };
        let is_costly = |inner| matches!(tree.effect(inner), Some(Effect::Unknown | Effect::Math));
        if !is_value
            || tree.closure_around(id).is_some()
            || !(self.kept.contains(&id) || tree.subtree(id).any(is_costly))
        {
            return false;
        }
        let links = |inner| classes.groups.iter().filter_map(move |it| it.cycle.links.get(&inner));
        let is_on_cycle = |inner| links(inner).any(|link| link.base.is_some() || link.operations.is_empty());
        // A selection's candidate is also kept in a variable, for the assignment.
        let is_candidate = |inner| classes.repeats().any(|(compared, _)| compared == inner);
        let reaches_out = |inner: Id| {
            let is_effect = tree[inner].kind == Kind::Matches
                || tree[inner].target.is_some_and(|target| !tree.contains(id, target));
            tree.closure_around(inner).is_none()
                && (is_effect || is_on_cycle(inner) || inner != id && is_candidate(inner))
        };
        // What may write an item only because its type is unknown is taken not to, unless it plainly does.
        let is_kept = |write: &Write| tree.is_assignment(write.at) || places.other_writes.contains(&write.at);
        let is_private = |inner| places.scalar_at(inner).is_some_and(|scalar| places.scalars[scalar].private.is_some());
        // In an inner loop, the values are taken in the order in which they were put, so the same ones must be made.
        let needs = if tree[id].repeater.is_some() {
            dependence.data(id) | dependence.control(id)
        } else {
            dependence.data(id)
        };
        !self.earlier.iter().any(|stage| stage.runs(id) && needs.meets(stage.composed))
            && !facts.effects.escaping(tree, id).any(is_kept)
            && !tree.subtree(id).any(|inner| reaches_out(inner) || is_private(inner))
    }
}

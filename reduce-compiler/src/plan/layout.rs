//! Lays a loop out in stages, and gives each scalar its role in them.

use super::slice::Slicer;
use super::{Planner, Slice};
use crate::analysis::{Operation, Set, Symbol, is_long, is_open, may_lend_term};
use crate::classify::{Class, Group, Method, Semiring, System, observers};
use crate::diagnostics;
use crate::diagnostics::{Obstacle, Refusal};
use crate::ir::{Id, Kind, Mutability, Origin, Pattern, Tree};
use crate::syntax::Strategy;
use std::collections::{BTreeMap, BTreeSet};

/// How a scalar gets its value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// The last stage contributes to it.
    Folded,
    /// This stage composes its steps, and later ones see its running value.
    Scanned(usize),
    /// Running the winning iteration of a selection again assigns it.
    Replayed,
    /// It keeps its value, or the iteration exits.
    Held,
    /// The last stage changes a copy of it in place.
    Private,
}

#[derive(Default)]
pub struct Layout {
    /// By scalar.
    pub roles: Vec<Role>,
    /// The stage that decides each exit.
    pub exits: BTreeMap<Id, usize>,
    /// The last one is the stage that commits.
    pub stages: Vec<Slice>,
    /// The nodes whose values pass from stage to stage.
    pub tape: Vec<Id>,
    /// Those that may refer to a number, which is then kept in their place.
    pub terms: BTreeSet<Id>,
    /// For each key whose payload is replayed, the code to run; or `None` to assign the payload and run nothing else.
    pub replays: BTreeMap<usize, Option<Slice>>,
    /// Whether the odd stages run in iteration order.
    pub is_ordered: bool,
    /// The scalars whose running values a stage after their own uses.
    pub read: Set,
    /// The last stage that can exit.
    pub exit_stage: Option<usize>,
}

impl Layout {
    /// The first stage that evaluates `id`.
    pub fn first_to_run(&self, id: Id) -> Option<usize> {
        self.stages.iter().position(|stage| stage.runs(id))
    }

    /// The first stage that makes an opaque call.
    pub fn call_stage(&self, tree: &Tree) -> Option<usize> {
        tree.ids().filter(|&id| tree.is_opaque(id)).filter_map(|id| self.first_to_run(id)).min()
    }

    /// Whether `stage` runs before the first exit is known, and so for iterations past it.
    pub fn looks_for_exit(&self, stage: usize) -> bool {
        self.exit_stage.is_some_and(|last| stage <= last)
    }

    pub fn runs_past_exit(&self, id: Id) -> bool {
        self.first_to_run(id).is_some_and(|stage| self.looks_for_exit(stage))
    }

    /// Whether `scalar` is updated in iteration order, by the user's own arithmetic.
    pub fn is_serial(&self, scalar: usize) -> bool {
        matches!(self.roles[scalar], Role::Scanned(stage) if self.is_ordered && stage % 2 == 1)
    }

    pub fn has_scans(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Scanned(_)))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> + Clone {
        (0..self.roles.len()).filter(move |&scalar| self.roles[scalar] == role)
    }

    /// The earliest stage in which the running values of `set` are all known.
    fn first_stage(&self, set: Set) -> usize {
        let first = |scalar: usize| if let Role::Scanned(stage) = self.roles[scalar] { stage + 1 } else { usize::MAX };
        set.iter().map(first).max().unwrap_or(0)
    }
}

impl Planner<'_> {
    pub(super) fn layout(&self, strategy: Strategy) -> Result<Layout, Refusal> {
        let groups = &self.classes.groups;
        let mut serial = Set::from_iter(
            (0..groups.len()).filter(|&it| strategy == Strategy::Ordered && groups[it].class.traits().may_round),
        );
        // A scan that fails is left to the plain loop, which must not make a call again. One that runs in order cannot fail.
        // A recurrence can follow its steps instead, if each is the arithmetic that the user wrote.
        loop {
            let layout = self.lay_out(serial)?;
            let Some(first_call) = layout.call_stage(self.tree) else { return Ok(layout) };
            let is_at_risk = |&scalar: &usize| match (layout.roles[scalar], &groups[scalar]) {
                (Role::Scanned(stage), group) => stage >= first_call && group.class.traits().has_fallible_scan,
                (Role::Folded, group) => {
                    matches!(group.class, Class::Recurrence { wraps: false, .. }) && !self.is_one_step(group)
                }
                _ => false,
            };
            match Set::from_iter((0..groups.len()).filter(is_at_risk)).less(serial) {
                more if more.is_empty() => return Ok(layout),
                more => serial = serial | more,
            }
        }
    }

    /// Whether an iteration does no more than `k * acc + x`. Any other update meets an infinity or a NaN differently once
    /// it is composed into that form: a reset becomes a product with zero, which keeps a NaN.
    fn is_one_step(&self, Group { cycle, .. }: &Group) -> bool {
        let operations = Vec::from_iter(cycle.operations().map(|(_, operation)| operation));
        matches!(operations[..], [Operation::Multiply(_), last] if last.is_additive())
            && cycle.links.keys().all(|&id| self.tree[id].repeater.is_none())
    }

    /// The layout in which the `serial` scalars are updated in iteration order.
    fn lay_out(&self, serial: Set) -> Result<Layout, Refusal> {
        let (groups, has_effects) = (&self.classes.groups, self.facts.has_effects());
        let those = |wanted: &dyn Fn(&Group) -> bool| {
            Set::from_iter((0..groups.len()).filter(|&scalar| wanted(&groups[scalar])))
        };
        // What may have to be redone is settled before anything is stored.
        let mut scanned = serial
            | those(&|it| it.observed || it.class.system().is_some() || has_effects && it.class.traits().is_fallible);
        let replays = self.replays(&mut scanned);
        // Composed steps may not leave a running average of constant data constant, where the user's own update does.
        let is_average = |system: &System| {
            system.members.len() == 1 && !system.is_invariant && system.semiring == Semiring::Ring { wraps: false }
        };
        let read = those(&|it| it.observed || it.class.system().is_some_and(is_average));
        let mut layout = Layout { replays, is_ordered: !serial.is_empty(), read, ..Layout::default() };
        self.assign_stages(&mut layout, scanned, serial);
        let payloads =
            layout.replays.keys().filter_map(|&key| groups[key].class.selection()).flat_map(|it| &it.payload);
        payloads.for_each(|&scalar| layout.roles[scalar] = Role::Replayed);
        loop {
            layout.stages = self.stages(&layout)?;
            match self.read_later(&layout).less(layout.read) {
                more if more.is_empty() => break,
                more => layout.read = layout.read | more,
            }
        }
        if let Some(stage) = self.reporting(&layout) {
            layout.stages[0] = stage;
        }
        let mut tape = BTreeSet::from_iter(layout.stages.iter().flat_map(|stage| stage.taped.iter().copied()));
        layout.stages.iter().try_for_each(|stage| self.check_guesses(stage, &tape))?;
        // A stage assigns the candidate that it has compared, so nothing in the second copy is ever computed.
        for (_, assigned) in self.classes.repeats() {
            tape.retain(|&id| id == assigned || !self.tree.contains(assigned, id));
        }
        let terms = tape.iter().copied().filter(|&id| may_lend_term(self.tree, id)).collect();
        Ok(Layout { tape: Vec::from_iter(tape), terms, ..layout })
    }

    /// The systems that a later stage runs again. It may do so for a value that is then dropped, whose operands still count.
    fn read_later(&self, layout: &Layout) -> Set {
        let is_read = |&scalar: &usize| {
            let is_used = |stage: &Slice| self.places.scalars[scalar].uses.iter().any(|&id| stage.needed[id]);
            matches!(layout.roles[scalar], Role::Scanned(own) if layout.stages[own + 1..].iter().any(is_used))
        };
        let read = (0..layout.roles.len()).filter(is_read);
        read.filter_map(|scalar| self.classes.system_of(scalar)).map(System::set).collect()
    }

    /// The selections whose winning iteration can be run again. The others with a payload join `scanned`.
    fn replays(&self, scanned: &mut Set) -> BTreeMap<usize, Option<Slice>> {
        let (tree, places, groups, mut replays) = (self.tree, self.places, &self.classes.groups, BTreeMap::new());
        let payloads =
            groups.iter().enumerate().filter_map(|(key, group)| Some((key, &group.class.selection()?.payload)));
        for (key, payload) in payloads.filter(|(_, payload)| !payload.is_empty()) {
            let roots = payload.iter().chain([&key]).flat_map(|&scalar| places.scalars[scalar].updates.iter().copied());
            let slice = Slicer::new(self, &[], &|_| false, &[]).slice(roots);
            let may_have_changed = |id| match places.symbol(id) {
                Some(Symbol::Scalar(other)) => other != key && groups[other].class != Class::LastWrite,
                symbol => matches!(symbol, Some(Symbol::Store(_))),
            };
            let changes_item =
                |&effect: &Id| !matches!(places.root(tree, tree[effect].kids[0]), Some(Symbol::Store(_)));
            if self.facts.code.source.mutability() == Mutability::Mutable
                || places.effects.iter().any(changes_item)
                || tree.ids().any(|id| slice.needed[id] && may_have_changed(id))
            {
                *scanned = *scanned | Set::of(key);
            } else if !scanned.contains(key) {
                let is_direct = |&scalar: &usize| matches!(places.scalars[scalar].updates[..], [update] if self.is_of_item(tree[update].kids[1]));
                let has_calls = tree.ids().any(|id| slice.runs(id) && tree.is_opaque(id));
                replays.insert(key, (!(has_calls && payload.iter().all(is_direct))).then_some(slice));
            }
        }
        replays
    }

    /// Whether `id` can be written out in terms of the item and what the loop does not change, with no opaque call.
    fn is_of_item(&self, id: Id) -> bool {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let is_plain = match tree[id].kind {
            Kind::Var(var) if tree.origin(var) == Origin::Item => !tree.vars[var].mutable,
            Kind::Var(_) => self.facts.is_invariant(id),
            Kind::Call(_) => !tree.is_opaque(id),
            ref kind => kind.is_leaf() || kind.is_operator() || tree.is_aggregate(id) || tree.borrowed(id).is_some(),
        };
        is_plain && !self.facts.names_item(id) && tree[id].kids.iter().all(|&kid| self.is_of_item(kid))
    }

    /// Gives each scalar its role, and each exit its stage. A scan that no exit needs comes after them all.
    fn assign_stages(&self, layout: &mut Layout, scanned: Set, serial: Set) {
        let (tree, dependence, groups) = (self.tree, self.dependence, &self.classes.groups);
        let role = |group: &Group| match group.class {
            Class::Flag { .. } => Role::Held,
            Class::Private | Class::Derived(_) => Role::Private,
            Class::Reduction(_)
            | Class::Product { .. }
            | Class::Recurrence { .. }
            | Class::Segmented { .. }
            | Class::System(_) => Role::Folded,
            Class::Selection(_) | Class::LastWrite | Class::Previous => Role::Folded,
        };
        layout.roles = groups.iter().map(role).collect();
        let exits = Vec::from_iter(self.updates(layout, Role::Held).chain(self.facts.effects.exits.iter().copied()));
        let mates = |scalar: usize| groups[scalar].class.system().map_or(Set::of(scalar), System::set);
        let deciding = dependence
            .sources(exits.iter().flat_map(|&exit| dependence.of_effect(tree, exit).iter()).map(mates).collect());
        // A serial stage follows the one that computes its operands. One that runs the user's own updates has one scan.
        let period = 1 + usize::from(!serial.is_empty());
        let free = |layout: &Layout, first: usize, is_alone: bool| {
            let is_taken =
                |stage| layout.with_role(Role::Scanned(stage)).any(|other| is_alone || self.method(other).is_some());
            (first..).step_by(period).find(|&stage| !is_taken(stage)).unwrap_or(first)
        };
        let place = |layout: &mut Layout, decides: bool, earliest: usize| {
            let is_due = |&&scalar: &&usize| scanned.contains(scalar) && deciding.contains(scalar) == decides;
            for &scalar in self.classes.order.iter().filter(is_due) {
                if layout.roles[scalar] == Role::Folded {
                    let first = layout.first_stage(dependence.edges[scalar].less(Set::of(scalar))).max(earliest);
                    let first = first.next_multiple_of(period) + usize::from(serial.contains(scalar));
                    let stage = free(layout, first, self.method(scalar).is_some());
                    mates(scalar).iter().for_each(|mate| layout.roles[mate] = Role::Scanned(stage));
                }
            }
        };
        place(layout, true, 0);
        // A machine decides the exits that wait only for it, as a path through one is of no use either.
        let stage = |&exit: &Id| {
            let (needs, first) =
                (dependence.of_effect(tree, exit), layout.first_stage(dependence.of_effect(tree, exit)));
            let is_latest = |it: usize| {
                matches!(self.method(it), Some(Method::Machine { .. }))
                    && !serial.contains(it)
                    && layout.first_stage(Set::of(it)) == first
            };
            (
                exit,
                if needs.iter().any(is_latest) {
                    first - 1
                } else {
                    free(layout, first.next_multiple_of(period), false)
                },
            )
        };
        layout.exits = exits.iter().map(stage).collect();
        layout.exit_stage = layout.exits.values().max().copied();
        place(layout, false, layout.exit_stage.map_or(0, |last| last + 1));
    }

    fn updates(&self, layout: &Layout, role: Role) -> impl Iterator<Item = Id> {
        layout.with_role(role).flat_map(|scalar| self.places.scalars[scalar].updates.iter().copied())
    }

    /// The operands of the serial updates in `stage`, which the stage before it computes.
    fn operands(&self, layout: &Layout, stage: usize) -> Vec<Id> {
        let serial = layout.with_role(Role::Scanned(stage)).filter(|&scalar| layout.is_serial(scalar));
        let calls =
            serial.clone().filter_map(|scalar| self.classes.system_of(scalar)).flat_map(|system| system.calls.clone());
        let operands = serial
            .flat_map(|scalar| self.classes.groups[scalar].cycle.operations())
            .flat_map(|(_, operation)| operation.nodes())
            .chain(calls);
        // A reference would not outlive the stage that made it.
        let referent = |id| self.tree.borrowed(id).unwrap_or(id);
        operands.map(referent).filter(|&id| !self.facts.is_invariant(id)).collect()
    }

    fn stages(&self, layout: &Layout) -> Result<Vec<Slice>, Refusal> {
        let tree = self.tree;
        let scans =
            layout.roles.iter().filter_map(|role| if let Role::Scanned(stage) = role { Some(*stage) } else { None });
        let ahead = scans.chain(layout.exit_stage).max().map_or(0, |last| last + 1);
        // The result of an inner loop is worth the tape, though it is a mere variable.
        let has_loops = tree.ids().any(|id| is_long(tree, id));
        let kept = Vec::from_iter((0..ahead).filter(|_| has_loops).flat_map(|stage| self.operands(layout, stage)));
        let mut stages = Vec::new();
        for stage in 0..ahead {
            let scanned = layout.with_role(Role::Scanned(stage));
            let machine =
                Set::from_iter(scanned.clone().filter(|&it| matches!(self.method(it), Some(Method::Machine { .. }))));
            let is_available = |id| layout.first_stage(self.dependence.of_effect(tree, id).less(machine)) <= stage;
            let exits = layout.exits.iter().filter(|&(_, &decider)| decider == stage).map(|(&exit, _)| exit);
            let roots = self.updates(layout, Role::Scanned(stage)).chain(exits).chain(self.operands(layout, stage + 1));
            let mut slice = Slicer::new(self, &stages, &is_available, &kept).slice(roots);
            // The stage that composes the steps has no values to give.
            slice.composed = scanned.filter(|&scalar| !layout.is_serial(scalar)).collect();
            slice.forwarded = self.forwarded(&slice)?;
            self.check_ahead(layout, &slice)?;
            if layout.looks_for_exit(stage) {
                let needed = tree.ids().filter(|&id| slice.needed[id]);
                slice.tests = needed.filter_map(|id| Some((id, self.facts.precondition(id)?))).collect();
                slice.fueled = tree.ids().filter(|&id| is_open(self.facts, id)).collect();
            }
            let composed = slice.composed;
            self.prepare_trial(&mut slice, composed)?;
            stages.push(slice);
        }
        let roots = self.last_roots(layout, &stages);
        stages.push(Slicer::new(self, &stages, &|_| true, &kept).slice(roots));
        let runs_twice = |&id: &Id| {
            tree.is_unknown(id) && stages.iter().filter(|stage| stage.runs(id) && !stage.is_trial).count() > 1
        };
        tree.ids().find(runs_twice).map_or(Ok(()), |call| Err(diagnostics::call_in_two_stages(tree, call)))?;
        Ok(stages)
    }

    /// A stage before the last has no running value of what it composes, no private variables and no `&mut` to its item.
    fn check_ahead(&self, layout: &Layout, slice: &Slice) -> Result<(), Refusal> {
        for scalar in slice.composed.iter() {
            if let Some(read) =
                observers(self.facts, Set::default(), &self.classes.groups[scalar].cycle).find(|&id| slice.runs(id))
            {
                let place = self.places.scalars[scalar].place;
                return Err(diagnostics::not_associative(self.tree, &self.facts.graph, place, read, Obstacle::Storage));
            }
        }
        if let Some(value) = self.matched_as_exclusive(slice) {
            return Err(diagnostics::matches_exclusive_ahead(self.tree, value));
        }
        let mut private = layout.with_role(Role::Private).flat_map(|scalar| &self.places.scalars[scalar].uses);
        private
            .find(|&&used| slice.needed[used])
            .map_or(Ok(()), |&used| Err(diagnostics::private_runs_ahead(self.tree, used)))
    }

    /// A value that has the item, and that `slice` matches as a `&mut`. The body stands for the loop's own pattern.
    fn matched_as_exclusive(&self, slice: &Slice) -> Option<Id> {
        let (tree, code) = (self.tree, self.facts.code);
        (code.source.mutability() == Mutability::Mutable).then_some(())?;
        let is_item = |id: Id| tree.var(id).is_some_and(|var| tree.origin(var) == Origin::Item);
        let value = |binder: Id| {
            let owner = if tree[binder].kind == Kind::Arm { tree[binder].parent? } else { binder };
            tree[owner].kids.first().copied().filter(|&it| slice.needed[it] && tree.subtree(it).any(is_item))
        };
        let mut binders = tree.ids().filter(|&id| tree[id].syntax.patterns.iter().any(Pattern::wants_exclusive));
        binders.find_map(value).or(code.pattern.wants_exclusive().then(|| tree.root()))
    }

    /// The last stage has the effects, and whatever else may call or panic and has not run in one of the `earlier`.
    fn last_roots(&self, layout: &Layout, earlier: &[Slice]) -> Vec<Id> {
        let (tree, facts, places) = (self.tree, self.facts, self.places);
        let exits = facts.effects.exits.iter().copied().filter(|&exit| tree[exit].kind == Kind::Exit);
        let left_out = self.updates(layout, Role::Replayed).chain(self.updates(layout, Role::Held)).chain(exits);
        let left_out = BTreeSet::from_iter(left_out.flat_map(|outer| tree.subtree(outer)));
        // A system that nothing reads is finished once its strips are crossed.
        let is_finished =
            |it| self.classes.system_of(it).is_some() && !layout.read.contains(it) && !layout.is_serial(it);
        let scalars = (0..places.scalars.len())
            .filter(|&scalar| !is_finished(scalar))
            .flat_map(|scalar| &places.scalars[scalar].updates);
        let scattered = self.classes.scattered();
        let carried =
            BTreeSet::from_iter(scalars.chain(&places.effects).copied().chain(scattered).chain(places.lookups()));
        let is_root = |&id: &Id| {
            let matters = tree.is_assignment(id)
                || facts.may_fail(id)
                || self.options.environment.checks_overflow && facts.may_overflow(id);
            let is_place_part = tree[id].kind == Kind::Index && tree.assignment_to(tree.whole_place(id)).is_some();
            earlier.is_empty()
                || carried.contains(&id)
                || matters && !is_place_part && !earlier.iter().any(|stage| stage.needed[id])
        };
        tree.ids().filter(|id| !left_out.contains(id)).filter(is_root).collect()
    }

    /// The stage `slice` runs once for each state of its machine. No call in it may run more than once, and nothing may
    /// fail in a state that the plain loop is not in.
    fn check_guesses(&self, slice: &Slice, tape: &BTreeSet<Id>) -> Result<(), Refusal> {
        let (tree, Some(first)) = (self.tree, slice.guessed.iter().find(|_| !slice.is_trial)) else { return Ok(()) };
        let is_kept = |id| tree.ancestors(id).chain([id]).any(|taped| tape.contains(&taped) && slice.runs(taped));
        let is_unsound = |id: Id| match tree.is_unknown(id) {
            _ if tape.contains(&id) && tree[id].repeater.is_some() => true,
            true => !is_kept(id),
            false => self.facts.may_fail(id) && self.dependence.of_effect(tree, id).meets(slice.guessed),
        };
        let unsound = tree.ids().find(|&id| slice.runs(id) && is_unsound(id));
        unsound.map_or(Ok(()), |id| Err(diagnostics::in_every_state(tree, self.places.scalars[first].place, id)))
    }
}

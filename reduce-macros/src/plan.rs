//! Lays a loop out in stages.
//!
//! ```text
//! for i in 0..n { if x[i] < 0.0 { break } sum += f(x[i]); out[i] = sum; }
//! ```
//!
//! Stage 0 finds the exit. Stage 1 calls `f`, tapes the results and sums each strip. The last stage
//! runs from each strip's incoming sum, and stores. Only the last stage has effects, and it runs only
//! on iterations that the plain loop is sure to reach.

use crate::analysis::Facts;
use crate::analysis::class::{Class, Group};
use crate::analysis::dependence::Set;
use crate::analysis::places::Symbol;
use crate::analysis::semiring::Semiring;
use crate::analysis::slice::{Slice, Slicer};
use crate::analysis::system::System;
use crate::analysis::{Analysis, cost, groups, machine, nest};
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::Origin;
use crate::lower::ir::{Body, Id, Kind};
use crate::lower::source::Mutability;
use crate::syntax::options::Strategy;
use crate::syntax::profile::checks_overflow;
use proc_macro2::Span;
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

impl Role {
    /// Whether the scalar is updated in iteration order, in a plan that is `ordered` or not.
    fn is_serial(self, ordered: bool) -> bool {
        matches!(self, Self::Scanned(stage) if ordered && stage % 2 == 1)
    }
}

pub struct Plan {
    /// By scalar.
    pub roles: Vec<Role>,
    /// The stage that decides each exit.
    pub exits: BTreeMap<Id, usize>,
    /// The last one is the stage that commits.
    pub stages: Vec<Slice>,
    /// The nodes whose values pass from stage to stage.
    pub tape: Vec<Id>,
    /// For each key whose payload is replayed, the code to run; or `None` to assign the payload and run nothing else.
    pub replays: BTreeMap<usize, Option<Slice>>,
    /// The operations in an iteration, if that can be told.
    pub weight: Option<usize>,
    /// Whether the odd stages run in iteration order.
    pub ordered: bool,
    /// The scalars whose running values a stage after their own uses.
    pub read: Set,
    /// The inner loops that may get lanes.
    pub nests: Vec<Id>,
}

impl Plan {
    /// The first stage that evaluates `id`.
    pub fn first_to_run(&self, id: Id) -> Option<usize> {
        self.stages.iter().position(|stage| stage.runs(id))
    }

    /// The first stage that makes an opaque call.
    pub fn call_stage(&self, body: &Body) -> Option<usize> {
        body.ids().filter(|&id| body.is_opaque(id)).filter_map(|id| self.first_to_run(id)).min()
    }

    pub fn runs_past_exit(&self, id: Id) -> bool {
        self.first_to_run(id).is_some_and(|stage| self.looks_for_exit(stage))
    }

    /// Whether `stage` runs before the first exit is known, and so for iterations past it.
    pub fn looks_for_exit(&self, stage: usize) -> bool {
        self.exits.values().any(|&last| stage <= last)
    }
    /// Whether `scalar` is updated in iteration order, by the user's own arithmetic.
    pub fn is_serial(&self, scalar: usize) -> bool {
        self.roles[scalar].is_serial(self.ordered)
    }
}

pub fn plan(analysis: &Analysis<'_>, keyword: Span, strategy: Strategy) -> Result<Plan, Refusal> {
    let facts = &analysis.facts;
    let has_effects: bool = facts.has_effects();
    if !has_effects && analysis.groups.is_empty() && facts.control.exits.is_empty() {
        return Err(diagnostics::nothing_carried(keyword));
    }
    if let Some(contest) = analysis.contests.iter().find(|contest| has_effects && contest.wins[3]) {
        return Err(diagnostics::nan_wins(facts.body, contest.comparison.node));
    }
    if let Some(scalar) = facts
        .places
        .scalars
        .iter()
        .find(|scalar| strategy == Strategy::Ordered && scalar.has_stretches() && scalar.is_custom())
    {
        return Err(diagnostics::ordered_custom(facts.body, scalar.place));
    }
    let mut serial =
        Vec::from_iter(analysis.groups.iter().map(|group| strategy == Strategy::Ordered && group.class.may_round()));
    // A scan that fails is left to the plain loop, which must not make a call again. One that runs in order cannot fail.
    // A recurrence can follow its steps instead, if each is the arithmetic that the user wrote.
    loop {
        let plan = lay_out(analysis, &serial, strategy)?;
        let first_call = plan.call_stage(facts.body).unwrap_or(usize::MAX);
        let is_at_risk = |&scalar: &usize| match (plan.roles[scalar], &analysis.groups[scalar]) {
            (Role::Scanned(stage), group) => stage >= first_call && group.class.has_fallible_scan(),
            (Role::Folded, Group { class: Class::Recurrence { wraps: false, .. }, spine, .. }) => {
                first_call != usize::MAX && !spine.is_one_step(facts.body)
            }
            _ => false,
        };
        let at_risk = Vec::from_iter((0..serial.len()).filter(|&scalar| !serial[scalar]).filter(is_at_risk));
        if at_risk.is_empty() {
            return Ok(plan);
        }
        at_risk.into_iter().for_each(|scalar| serial[scalar] = true);
    }
}

/// The plan in which the `serial` scalars are updated in iteration order.
fn lay_out(analysis: &Analysis<'_>, serial: &[bool], strategy: Strategy) -> Result<Plan, Refusal> {
    let (facts, has_effects) = (&analysis.facts, analysis.facts.has_effects());
    let ordered: bool = serial.contains(&true);
    // What may have to be redone is settled before anything is stored.
    let is_scanned = |(group, &serial): (&Group, &bool)| {
        serial || group.observed || group.class.system().is_some() || (has_effects && group.class.is_fallible())
    };
    let mut scanned: Vec<bool> = analysis.groups.iter().zip(serial).map(is_scanned).collect();
    let replays = replays(analysis, &mut scanned);
    let (mut roles, exits): (Vec<Role>, BTreeMap<Id, usize>) = levels(analysis, &scanned, serial);
    for &key in replays.keys() {
        payload(analysis, key).iter().for_each(|&scalar: &usize| roles[scalar] = Role::Replayed);
    }
    // Composed steps may not leave a running average of constant data constant, where the user's own update does.
    let is_average = |system: &System| {
        system.members.len() == 1 && !system.steady && system.semiring == Semiring::Ring { wraps: false }
    };
    let is_read = |group: &Group| group.observed || group.class.system().is_some_and(is_average);
    let mut read: Set = (0..roles.len()).filter(|&scalar| is_read(&analysis.groups[scalar])).map(Set::of).collect();
    let stages: Vec<Slice> = loop {
        let stages: Vec<Slice> = stages(analysis, &roles, &exits, read, ordered)?;
        match read_later(analysis, &roles, &stages).less(read) {
            more if more.is_empty() => break stages,
            more => read = read | more,
        }
    };
    let mut tape: BTreeSet<Id> = stages.iter().flat_map(|stage: &Slice| stage.taped.iter().copied()).collect();
    stages.iter().try_for_each(|stage: &Slice| machine::check(facts, &analysis.dependence, stage, &tape))?;
    // A stage assigns the candidate that it has compared, so nothing in the second copy is ever computed.
    for group in &analysis.groups {
        let Class::Selection(selection) = &group.class else { continue };
        for &(_, assigned) in &selection.repeats {
            tape.retain(|&id: &Id| id == assigned || !facts.body.contains(assigned, id));
        }
    }
    let weight: Option<usize> = cost::weight(facts.body);
    let mut plan: Plan =
        Plan { roles, exits, stages, tape: Vec::from_iter(tape), replays, weight, ordered, read, nests: Vec::new() };
    if strategy != Strategy::Ordered {
        plan.nests = nest::candidates(analysis, &plan);
    }
    Ok(plan)
}

/// The systems that a later stage runs again. It may do so for a value that is then dropped, whose operands still count.
fn read_later(analysis: &Analysis<'_>, roles: &[Role], stages: &[Slice]) -> Set {
    let is_read = |&scalar: &usize| {
        let uses: &[Id] = &analysis.facts.places.scalars[scalar].uses;
        matches!(roles[scalar], Role::Scanned(own) if stages[own + 1..].iter().any(|stage: &Slice| uses.iter().any(|&id: &Id| stage.needed[id])))
    };
    let systems = (0..roles.len()).filter(is_read).filter_map(|scalar: usize| analysis.groups[scalar].class.system());
    systems.map(|system: &System| Set::all(&system.members)).collect()
}

pub fn payload<'a>(analysis: &'a Analysis<'_>, key: usize) -> &'a [usize] {
    if let Class::Selection(selection) = &analysis.groups[key].class { &selection.payload } else { &[] }
}

/// The selections whose winning iteration can be run again. The others with a payload become scans.
fn replays(analysis: &Analysis<'_>, scanned: &mut [bool]) -> BTreeMap<usize, Option<Slice>> {
    let (facts, mut replays) = (&analysis.facts, BTreeMap::new());
    for key in (0..scanned.len()).filter(|&key: &usize| !payload(analysis, key).is_empty()) {
        let roots = payload(analysis, key)
            .iter()
            .chain([&key])
            .flat_map(|&scalar: &usize| facts.places.scalars[scalar].updates.clone());
        let slice: Slice = Slicer { analysis, earlier: &[], is_available: &|_| false, kept: &[] }.slice(roots);
        let may_have_changed = |id: Id| match facts.places.symbols[id] {
            Some(Symbol::Store(_)) => true,
            Some(Symbol::Scalar(other)) => other != key && analysis.groups[other].class != Class::LastWrite,
            _ => false,
        };
        scanned[key] |= facts.lowered.mutability == Mutability::Mutable
            || facts.writers.effects.iter().any(|&effect: &Id| {
                !matches!(facts.places.root(facts.body, facts.body[effect].kids[0]), Some((_, Symbol::Store(_))))
            })
            || facts.body.ids().any(|id: Id| slice.needed[id] && may_have_changed(id));
        if !scanned[key] {
            let is_direct = |&scalar: &usize| matches!(facts.places.scalars[scalar].updates[..], [update] if is_of_item(facts, facts.body[update].kids[1]));
            let has_calls = facts.body.ids().any(|id| slice.runs(id) && facts.body.is_opaque(id));
            replays.insert(key, (!(has_calls && payload(analysis, key).iter().all(is_direct))).then_some(slice));
        }
    }
    replays
}

/// Whether `id` can be written out in terms of the item and what the loop does not change, with no opaque call.
fn is_of_item(facts: &Facts<'_>, id: Id) -> bool {
    let body = facts.body;
    let id = body.resolve(id);
    let is_plain = match body[id].kind {
        Kind::Var(var) if body.vars[var].origin == Origin::Item => !body.vars[var].mutable,
        Kind::Var(_) => facts.values().is_invariant(id),
        Kind::Call(_) => !body.is_opaque(id),
        Kind::Literal(_)
        | Kind::Constant
        | Kind::Field(_)
        | Kind::Deref
        | Kind::Index
        | Kind::Borrow { mutable: false } => true,
        Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Binary(_) | Kind::Aggregate => true,
        _ => false,
    };
    is_plain && !body[id].names_item && body[id].kids.iter().all(|&kid| is_of_item(facts, kid))
}

/// The earliest stage in which the running values of `set` are all known.
fn first_stage(roles: &[Role], set: Set) -> usize {
    set.iter()
        .map(|scalar: usize| if let Role::Scanned(stage) = roles[scalar] { stage + 1 } else { usize::MAX })
        .max()
        .unwrap_or(0)
}

fn is_machine(analysis: &Analysis<'_>, scalar: usize) -> bool {
    analysis.groups[scalar].class.system().is_some_and(|system: &System| system.semiring == Semiring::Machine)
}

/// Gives each scan and each exit its stage. A scan that no exit needs comes after them all.
fn levels(analysis: &Analysis<'_>, scanned: &[bool], serial: &[bool]) -> (Vec<Role>, BTreeMap<Id, usize>) {
    let (facts, dependence) = (&analysis.facts, &analysis.dependence);
    let mut roles: Vec<Role> = analysis
        .groups
        .iter()
        .map(|group| match group.class {
            Class::Latch => Role::Held,
            Class::Private | Class::Contested(_) => Role::Private,
            _ => Role::Folded,
        })
        .collect();
    let latches = (0..roles.len()).filter(|&scalar: &usize| roles[scalar] == Role::Held);
    let exits: Vec<Id> = latches
        .flat_map(|scalar: usize| &facts.places.scalars[scalar].updates)
        .chain(&facts.control.exits)
        .copied()
        .collect();
    let needs = |exit: Id| {
        if facts.body[exit].kind == Kind::Exit {
            dependence.control[exit]
        } else {
            dependence.of_effect(facts.body, exit)
        }
    };

    let mates = |scalar: usize| {
        analysis.groups[scalar].class.system().map_or(Set::of(scalar), |system: &System| Set::all(&system.members))
    };
    let deciding: Set = dependence.sources(exits.iter().flat_map(|&exit: &Id| needs(exit).iter()).map(mates).collect());

    // A serial stage follows the one that computes its operands. A machine has a stage to itself.
    let period: usize = if serial.contains(&true) { 2 } else { 1 };
    let free = |roles: &[Role], first: usize, is_alone: bool| {
        let is_taken = |&stage: &usize| {
            (0..roles.len())
                .any(|other: usize| roles[other] == Role::Scanned(stage) && (is_alone || is_machine(analysis, other)))
        };
        (first..).step_by(period).find(|stage: &usize| !is_taken(stage)).unwrap_or(first)
    };
    let place = |roles: &mut [Role], decides: bool, earliest: usize| {
        for &scalar in
            dependence.order.iter().filter(|&&scalar: &&usize| scanned[scalar] && deciding.contains(scalar) == decides)
        {
            if roles[scalar] == Role::Folded {
                let first: usize = first_stage(roles, dependence.edges[scalar].without(scalar)).max(earliest);
                let stage: usize = free(
                    roles,
                    first.next_multiple_of(period) + usize::from(serial[scalar]),
                    is_machine(analysis, scalar),
                );
                mates(scalar).iter().for_each(|mate: usize| roles[mate] = Role::Scanned(stage));
            }
        }
    };
    place(&mut roles, true, 0);
    let exits: BTreeMap<Id, usize> = exits
        .into_iter()
        .map(|exit: Id| (exit, free(&roles, first_stage(&roles, needs(exit)).next_multiple_of(period), false)))
        .collect();
    place(&mut roles, false, exits.values().max().map_or(0, |last: &usize| last + 1));
    (roles, exits)
}

fn stages(
    analysis: &Analysis<'_>,
    roles: &[Role],
    exits: &BTreeMap<Id, usize>,
    read: Set,
    ordered: bool,
) -> Result<Vec<Slice>, Refusal> {
    let facts = &analysis.facts;
    let body: &Body = facts.body;
    let updates = |role: Role| {
        (0..roles.len())
            .filter(move |&scalar: &usize| roles[scalar] == role)
            .flat_map(|scalar: usize| facts.places.scalars[scalar].updates.clone())
    };
    let scans = roles.iter().filter_map(|role: &Role| if let Role::Scanned(stage) = role { Some(stage) } else { None });
    let ahead: usize = scans.chain(exits.values()).max().map_or(0, |last: &usize| last + 1);

    let operands = |stage: usize| {
        let serial = analysis
            .groups
            .iter()
            .zip(roles)
            .filter(move |&(_, &role)| role == Role::Scanned(stage) && role.is_serial(ordered));
        let operands =
            serial.flat_map(|(group, _)| group.spine.operations()).flat_map(|(_, operation)| operation.nodes());
        // A reference would not outlive the stage that made it.
        let referent = |id: Id| if body[id].kind == (Kind::Borrow { mutable: false }) { body[id].kids[0] } else { id };
        operands.map(referent).filter(|&id: &Id| !facts.values().is_invariant(id))
    };
    // The result of an inner loop is worth the tape, though it is a mere variable.
    let has_loops: bool = body.ids().any(|id: Id| nest::is_long_loop(body, id));
    let kept: Vec<Id> = (0..ahead).flat_map(operands).filter(|_| has_loops).collect();

    let mut stages: Vec<Slice> = Vec::new();
    for stage in 0..ahead {
        let is_available = |id: Id| first_stage(roles, analysis.dependence.of_effect(body, id)) <= stage;
        let roots = updates(Role::Scanned(stage))
            .chain(exits.keys().copied().filter(|exit: &Id| exits[exit] == stage))
            .chain(operands(stage + 1));
        let mut slice: Slice =
            Slicer { analysis, earlier: &stages, is_available: &is_available, kept: &kept }.slice(roots);
        let scanned = || (0..roles.len()).filter(|&scalar: &usize| roles[scalar] == Role::Scanned(stage));
        slice.guessed = scanned().filter(|&scalar: &usize| is_machine(analysis, scalar)).map(Set::of).collect();
        // The stage that composes the steps has no values to give.
        slice.composed = scanned().filter(|_| !ordered || stage % 2 == 0).map(Set::of).collect();
        for scalar in slice.composed.iter() {
            if let Some(read) =
                groups::observers(facts, &[], &analysis.groups[scalar].spine).find(|&id: &Id| slice.runs(id))
            {
                return Err(diagnostics::not_associative(
                    body,
                    facts.places.scalars[scalar].place,
                    read,
                    diagnostics::Obstacle::Storage,
                ));
            }
        }
        let scattered = analysis.scatters.iter().flat_map(|scatter| &scatter.updates);
        let scattered = scattered.chain(facts.places.scattered.iter().flat_map(|part| &part.accesses));
        let mut effects = facts.writers.effects.iter().chain(scattered).copied().chain(facts.places.slots());
        if let Some(effect) = effects.find(|&effect: &Id| slice.needed[effect]) {
            return Err(diagnostics::reads_own_store(body, effect));
        }
        let private = facts.places.scalars.iter().zip(roles).filter(|&(_, &role)| role == Role::Private);
        if let Some(&used) = private.flat_map(|(scalar, _)| &scalar.uses).find(|&&used: &&Id| slice.needed[used]) {
            return Err(diagnostics::private_runs_ahead(body, used));
        }
        stages.push(slice);
    }

    // The last stage has the effects, and whatever else may call or panic and has not run yet.
    let left_out: Vec<Id> = updates(Role::Replayed)
        .chain(updates(Role::Held))
        .chain(facts.control.exits.iter().copied().filter(|&exit: &Id| body[exit].kind == Kind::Exit))
        .collect();
    let is_root = |&id: &Id| {
        let has_run: bool = stages.iter().any(|stage: &Slice| stage.needed[id]);
        // A system that nothing reads is finished once its strips are crossed.
        let is_finished = |scalar: usize| {
            let class: &Class = &analysis.groups[scalar].class;
            class.system().is_some() && !read.contains(scalar) && !roles[scalar].is_serial(ordered)
        };
        let is_carried: bool = matches!(body[id].kind, Kind::Assign(_))
            && matches!(facts.places.root(body, body[id].kids[0]), Some((_, Symbol::Scalar(scalar))) if !is_finished(scalar))
            || updates(Role::Private).chain(facts.places.slots()).any(|update: Id| update == id)
            || analysis.scatters.iter().any(|scatter| scatter.updates.contains(&id));
        let matters: bool = ahead == 0
            || matches!(body[id].kind, Kind::Assign(_))
            || facts.may_fail(id)
            || checks_overflow() && facts.may_overflow(id)
            || facts.writers.effects.contains(&id);
        let is_place_part: bool =
            ahead > 0 && body[id].kind == Kind::Index && body.assignment_to(body.whole_place(id)).is_some();
        (is_carried || (matters && !has_run && !is_place_part))
            && !left_out.iter().any(|&outer: &Id| body.contains(outer, id))
    };
    let roots: Vec<Id> = body.ids().filter(is_root).collect();
    stages.push(Slicer { analysis, earlier: &stages, is_available: &|_| true, kept: &kept }.slice(roots));

    let runs_twice =
        |&id: &Id| cost::is_unknown(body, id) && stages.iter().filter(|stage: &&Slice| stage.runs(id)).count() > 1;
    match body.ids().find(runs_twice) {
        Some(call) => Err(diagnostics::call_in_two_stages(body, call)),
        None => Ok(stages),
    }
}

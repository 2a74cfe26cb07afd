//! Lays a loop out in stages.
//!
//! ```text
//! for i in 0..n { if x[i] < 0.0 { break } sum += f(x[i]); out[i] = sum; }
//! ```
//!
//! Stage 0 finds the exit. Stage 1 calls `f`, tapes the results and sums each strip. The last stage
//! runs from each strip's incoming sum, and stores. Only the last stage has effects, and it runs only
//! on iterations that the plain loop is sure to reach.

use crate::analysis::class::Class;
use crate::analysis::dependence::Set;
use crate::analysis::places::Symbol;
use crate::analysis::slice::{Slice, Slicer};
use crate::analysis::{Analysis, cost};
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::{Body, Id, Kind};
use crate::lower::source::Mutability;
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
    /// For each key whose payload is replayed, the code to run.
    pub replays: BTreeMap<usize, Slice>,
    /// The operations in an iteration, if that can be told.
    pub weight: Option<usize>,
}

pub fn plan(analysis: &Analysis<'_>, keyword: Span) -> Result<Plan, Refusal> {
    let facts = &analysis.facts;
    let has_effects: bool = !facts.writers.effects.is_empty()
        || !facts.places.stores.is_empty()
        || !analysis.scatters.is_empty()
        || facts.lowered.mutability == Mutability::Mutable;
    if !has_effects && analysis.groups.is_empty() && facts.control.exits.is_empty() {
        return Err(diagnostics::nothing_carried(keyword));
    }
    // What may have to be redone is settled before anything is stored.
    let mut scanned: Vec<bool> =
        analysis.groups.iter().map(|group| group.observed || (has_effects && group.class.is_fallible())).collect();
    let replays: BTreeMap<usize, Slice> = replays(analysis, &mut scanned);
    let (mut roles, exits): (Vec<Role>, BTreeMap<Id, usize>) = levels(analysis, &scanned);
    for &key in replays.keys() {
        payload(analysis, key).iter().for_each(|&scalar: &usize| roles[scalar] = Role::Replayed);
    }
    let stages: Vec<Slice> = stages(analysis, &roles, &exits)?;
    let tape: BTreeSet<Id> = stages.iter().flat_map(|stage: &Slice| stage.taped.iter().copied()).collect();
    Ok(Plan { roles, exits, stages, tape: Vec::from_iter(tape), replays, weight: cost::weight(facts.body) })
}

fn payload<'a>(analysis: &'a Analysis<'_>, key: usize) -> &'a [usize] {
    if let Class::Selection(selection) = &analysis.groups[key].class { &selection.payload } else { &[] }
}

/// The selections whose winning iteration can be run again. The others with a payload become scans.
fn replays(analysis: &Analysis<'_>, scanned: &mut [bool]) -> BTreeMap<usize, Slice> {
    let (facts, mut replays): (_, BTreeMap<usize, Slice>) = (&analysis.facts, BTreeMap::new());
    for key in (0..scanned.len()).filter(|&key: &usize| !payload(analysis, key).is_empty()) {
        let roots = payload(analysis, key)
            .iter()
            .chain([&key])
            .flat_map(|&scalar: &usize| facts.places.scalars[scalar].updates.clone());
        let slice: Slice = Slicer { analysis, earlier: &[], is_available: &|_| false }.slice(roots);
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
            replays.insert(key, slice);
        }
    }
    replays
}

/// The earliest stage in which the running values of `set` are all known.
fn first_stage(roles: &[Role], set: Set) -> usize {
    set.iter()
        .map(|scalar: usize| if let Role::Scanned(stage) = roles[scalar] { stage + 1 } else { usize::MAX })
        .max()
        .unwrap_or(0)
}

/// Gives each scan and each exit its stage. A scan that no exit needs comes after them all.
fn levels(analysis: &Analysis<'_>, scanned: &[bool]) -> (Vec<Role>, BTreeMap<Id, usize>) {
    let (facts, dependence) = (&analysis.facts, &analysis.dependence);
    let mut roles: Vec<Role> = analysis
        .groups
        .iter()
        .map(|group| if group.class == Class::Latch { Role::Held } else { Role::Folded })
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

    let direct: Set = exits.iter().map(|&exit: &Id| needs(exit)).collect();
    let deciding: Set = dependence.order.iter().rev().fold(direct, |set: Set, &scalar: &usize| {
        if set.contains(scalar) { set | dependence.edges[scalar] } else { set }
    });
    let place = |roles: &mut [Role], decides: bool, earliest: usize| {
        for &scalar in
            dependence.order.iter().filter(|&&scalar: &&usize| scanned[scalar] && deciding.contains(scalar) == decides)
        {
            roles[scalar] = Role::Scanned(first_stage(roles, dependence.edges[scalar].without(scalar)).max(earliest));
        }
    };
    place(&mut roles, true, 0);
    let exits: BTreeMap<Id, usize> =
        exits.into_iter().map(|exit: Id| (exit, first_stage(&roles, needs(exit)))).collect();
    place(&mut roles, false, exits.values().max().map_or(0, |last: &usize| last + 1));
    (roles, exits)
}

fn stages(analysis: &Analysis<'_>, roles: &[Role], exits: &BTreeMap<Id, usize>) -> Result<Vec<Slice>, Refusal> {
    let facts = &analysis.facts;
    let body: &Body = facts.body;
    let updates = |role: Role| {
        (0..roles.len())
            .filter(move |&scalar: &usize| roles[scalar] == role)
            .flat_map(|scalar: usize| facts.places.scalars[scalar].updates.clone())
    };
    let scans = roles.iter().filter_map(|role: &Role| if let Role::Scanned(stage) = role { Some(stage) } else { None });
    let ahead: usize = scans.chain(exits.values()).max().map_or(0, |last: &usize| last + 1);

    let mut stages: Vec<Slice> = Vec::new();
    for stage in 0..ahead {
        let is_available = |id: Id| first_stage(roles, analysis.dependence.of_effect(body, id)) <= stage;
        let roots = updates(Role::Scanned(stage)).chain(exits.keys().copied().filter(|exit: &Id| exits[exit] == stage));
        let slice: Slice = Slicer { analysis, earlier: &stages, is_available: &is_available }.slice(roots);
        if let Some(&effect) = facts.writers.effects.iter().find(|&&effect: &&Id| slice.needed[effect]) {
            return Err(diagnostics::reads_own_store(body, effect));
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
        let is_carried: bool = matches!(body[id].kind, Kind::Assign(_))
            && matches!(facts.places.root(body, body[id].kids[0]), Some((_, Symbol::Scalar(_))));
        let matters: bool = ahead == 0
            || matches!(body[id].kind, Kind::Assign(_))
            || facts.may_fail(id)
            || facts.writers.effects.contains(&id);
        let is_place_part: bool =
            ahead > 0 && body[id].kind == Kind::Index && body.assignment_to(body.whole_place(id)).is_some();
        (is_carried || (matters && !has_run && !is_place_part))
            && !left_out.iter().any(|&outer: &Id| body.contains(outer, id))
    };
    let roots: Vec<Id> = body.ids().filter(is_root).collect();
    stages.push(Slicer { analysis, earlier: &stages, is_available: &|_| true }.slice(roots));

    let runs_twice =
        |&id: &Id| cost::is_opaque(body, id) && stages.iter().filter(|stage: &&Slice| stage.runs(id)).count() > 1;
    match body.ids().find(runs_twice) {
        Some(call) => Err(diagnostics::call_in_two_stages(body, call)),
        None => Ok(stages),
    }
}

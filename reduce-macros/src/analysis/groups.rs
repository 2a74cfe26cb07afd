//! Gives each group of scalars that depend on each other its class.

use super::class::{self, Class, Group};
use super::dependence::{Dependence, Set};
use super::places::{Scalar, Symbol};
use super::semiring::Semiring;
use super::system::{self, MOST_COUPLED, System};
use super::update::{Operation, Spine};
use super::{Facts, machine, selection, trace};
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::ir::{Body, Id};
use std::mem::discriminant;
use std::rc::Rc;

/// The uses of `members`, and of the variables on their spine, that are not part of an update.
pub fn observers<'a>(
    facts: &'a Facts<'_>,
    members: &'a [usize],
    spine: &'a Spine,
) -> impl Iterator<Item = Id> + Clone + 'a {
    let is_ours = move |id: Id| match facts.places.symbols[id] {
        Some(Symbol::Local(var)) => spine.vars.contains(&var),
        symbol => matches!(symbol, Some(Symbol::Scalar(scalar)) if members.contains(&scalar)),
    };
    facts.body.ids().filter(move |&id: &Id| is_ours(id) && !spine.links.contains_key(&id))
}

/// The spine of `members`, and whether other code reads their running values.
fn traced(facts: &Facts<'_>, dependence: &Dependence, members: &[usize]) -> Result<(Spine, bool), Refusal> {
    let (body, scalars, all): (&Body, &[Scalar], Set) = (facts.body, &facts.places.scalars, Set::all(members));
    let symbols: Vec<Symbol> = members.iter().copied().map(Symbol::Scalar).collect();
    let mut updates: Vec<Id> = members.iter().flat_map(|&member: &usize| scalars[member].updates.clone()).collect();
    updates.sort_unstable();
    let spine: Spine =
        trace::trace(facts, &symbols, scalars[members[0]].place, &updates, &|id: Id| dependence.data[id].meets(all))?;
    if let Some(&write) = spine.writes.iter().find(|&&write: &&Id| dependence.control[write].meets(all)) {
        let guard =
            facts.control.literals(body, write).into_iter().find(|guard| dependence.data[guard.test].meets(all));
        let tested: usize =
            dependence.control[write].iter().find(|&scalar: &usize| all.contains(scalar)).unwrap_or(members[0]);
        return Err(diagnostics::not_associative(
            body,
            scalars[tested].place,
            guard.map_or(write, |guard| guard.test),
            Obstacle::Condition,
        ));
    }
    if let Some(hidden) = observers(facts, members, &spine).find(|&id: &Id| body.is_captured(id)) {
        return Err(diagnostics::hidden_use(body, hidden));
    }
    let observed: bool = observers(facts, members, &spine).next().is_some();
    Ok((spine, observed))
}

fn linear(facts: &Facts<'_>, dependence: &Dependence, members: &[usize]) -> Result<Group, Refusal> {
    if members.len() > MOST_COUPLED {
        return Err(diagnostics::too_many_coupled(
            facts.body,
            &facts.places.scalars,
            members,
            "variables",
            MOST_COUPLED,
        ));
    }
    let (spine, observed): (Spine, bool) = traced(facts, dependence, members)?;
    Ok(Group { class: Class::Member(Rc::new(system::recognize(facts, dependence, members, &spine)?)), spine, observed })
}

/// The group of a scalar that depends on no other that depends on it. `None` if it needs a system.
fn single(
    facts: &Facts<'_>,
    dependence: &Dependence,
    is_last_write: &[bool],
    index: usize,
) -> Result<Option<Group>, Refusal> {
    if facts.places.scalars[index].updates.iter().any(|&update: &Id| dependence.control[update].contains(index)) {
        let (selection, observed) = selection::recognize(facts, dependence, is_last_write, index)?;
        return Ok(Some(Group { class: Class::Selection(selection), spine: Spine::default(), observed }));
    }
    let (spine, observed): (Spine, bool) = traced(facts, dependence, &[index])?;
    let is_additive: bool = spine.operations().all(|(_, operation): (Id, Operation)| {
        matches!(operation, Operation::Add(_) | Operation::Subtract(_) | Operation::Reset(_))
    });
    Ok(match class::by_operations(facts, &spine) {
        Some(Class::Previous) => Some(Group { class: Class::Previous, spine: Spine::default(), observed }),
        // What may have to be redone is settled before anything is stored, and so is a scan.
        Some(Class::Recurrence { wraps, .. }) if observed || (!wraps && facts.has_effects()) => {
            is_additive.then_some(Group { class: Class::Segmented { wraps }, spine, observed: true })
        }
        class => class.map(|class: Class| Group { class, spine, observed }),
    })
}

fn component(
    facts: &Facts<'_>,
    dependence: &Dependence,
    settled: &[Option<Class>],
    members: &[usize],
) -> Result<Group, Refusal> {
    let scalars: &[Scalar] = &facts.places.scalars;
    let given = |member: usize| settled[member].clone().or(scalars[member].is_custom().then_some(Class::Private));
    let is_last_write: Vec<bool> =
        settled.iter().map(|class: &Option<Class>| *class == Some(Class::LastWrite)).collect();
    let simple: Result<Option<Group>, Refusal> =
        match (members, members.iter().find_map(|&member: &usize| given(member))) {
            ([_], Some(class)) => return Ok(Group { class, spine: Spine::default(), observed: false }),
            (&[only], None) => single(facts, dependence, &is_last_write, only),
            (_, Some(_)) => return Err(diagnostics::coupled(facts.body, &scalars[members[0]], &scalars[members[1]])),
            (_, None) => Ok(None),
        };
    match simple {
        Ok(Some(group)) => Ok(group),
        // The last stage takes the results of the machine's calls from the tape.
        _ if machine::suits(facts, members) => Ok(Group {
            class: Class::Member(Rc::new(machine::recognize(facts, members)?)),
            spine: Spine::default(),
            observed: true,
        }),
        Ok(None) => linear(facts, dependence, members),
        Err(refusal) => Err(refusal),
    }
}

/// `members` together with `upstream`, if that is one system. It then takes one pass where it took two.
fn joined(facts: &Facts<'_>, dependence: &Dependence, upstream: &System, members: &[usize]) -> Option<Group> {
    let all: Set = Set::all(members) | Set::all(&upstream.members);
    let edges: Set = members.iter().map(|&member: &usize| dependence.edges[member]).collect();
    // In (+, ×), `total += price * count` may have two types.
    let is_of_one_type: bool = matches!(upstream.semiring, Semiring::Residues { .. } | Semiring::Tropical { .. });
    (is_of_one_type && !dependence.sources(edges.less(all)).meets(all)).then_some(())?;
    let group: Group = linear(facts, dependence, &Vec::from_iter(all.iter())).ok()?;
    let is_cast: bool = group.spine.operations().any(|(_, operation): (Id, Operation)| operation == Operation::Cast);
    (discriminant(&group.class.system()?.semiring) == discriminant(&upstream.semiring) && !is_cast).then_some(group)
}

/// One group for each scalar. Also puts the scalars in order.
pub fn classify(
    facts: &Facts<'_>,
    dependence: &mut Dependence,
    settled: &[Option<Class>],
) -> Result<Vec<Group>, Refusal> {
    let mut groups: Vec<Option<Group>> = vec![None; settled.len()];
    for members in dependence.components() {
        let own: Group = component(facts, dependence, settled, &members)?;
        let may_join: bool = matches!(own.class, Class::Member(_) | Class::Reduction(_));
        let upstream = members
            .iter()
            .flat_map(|&member: &usize| dependence.edges[member].iter())
            .filter_map(|other: usize| groups[other].as_ref()?.class.system());
        let group: Group = upstream
            .filter(|_| may_join)
            .find_map(|upstream: &System| joined(facts, dependence, upstream, &members))
            .unwrap_or(own);
        let members: Vec<usize> = group.class.system().map_or(members, |system: &System| system.members.clone());
        dependence.unite(&members);
        for &member in &members[1..] {
            groups[member] =
                Some(Group { class: group.class.clone(), spine: Spine::default(), observed: group.observed });
        }
        groups[members[0]] = Some(group);
    }
    dependence.order = dependence.components().concat();
    Ok(groups.into_iter().flatten().collect())
}

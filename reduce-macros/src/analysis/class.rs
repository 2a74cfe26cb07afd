//! Gives each carried scalar one class, from what the body computes.

use super::dependence::Dependence;
use super::places::{Scalar, Symbol};
use super::selection::{self, Selection};
use super::update::{self, Operation, Spine};
use super::{Facts, latch};
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::ir::{Body, Id, Kind};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Monoid {
    Sum,
    WrappingSum,
    Min,
    Max,
    /// `if x < p { p = x }`, on an element.
    Least,
    Greatest,
    And,
    Or,
    Xor,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Class {
    Reduction(Monoid),
    Product {
        wraps: bool,
    },
    /// `steady` if the coefficient is the same in every iteration.
    Recurrence {
        steady: bool,
        wraps: bool,
    },
    Selection(Selection),
    /// Every iteration that reads it has assigned it first.
    LastWrite,
    /// Only assigned, but later iterations read it.
    Previous,
    /// A flag that changes at most once, and guards code that must not run after that.
    Latch,
    /// A member of the contest with this number.
    Contested(usize),
    /// The scalar says how.
    Private,
}

pub struct Group {
    pub class: Class,
    pub spine: Spine,
    /// Whether other code reads the running value.
    pub observed: bool,
}

impl Class {
    /// Whether regrouping may change a float's bits.
    pub fn may_round(&self) -> bool {
        matches!(
            self,
            Self::Reduction(Monoid::Sum) | Self::Product { wraps: false } | Self::Recurrence { wraps: false, .. }
        )
    }

    /// Whether the summary may turn out useless, so that iterations must be redone.
    pub fn is_fallible(&self) -> bool {
        match self {
            Self::Product { wraps } | Self::Recurrence { wraps, .. } => !wraps,
            Self::Selection(selection) => selection.negated,
            _ => false,
        }
    }
}

pub fn bool_literal(body: &Body, id: Id) -> Option<bool> {
    if let Kind::Literal(syn::Lit::Bool(literal)) = &body[id].kind { Some(literal.value) } else { None }
}

/// The uses of `scalar` that read it.
pub fn reads<'a>(body: &'a Body, scalar: &'a Scalar) -> impl Iterator<Item = Id> + 'a {
    scalar
        .uses
        .iter()
        .copied()
        .filter(|&id: &Id| !body.assignment_to(id).is_some_and(|update: Id| body[update].kind == Kind::Assign(None)))
}

/// The class of a scalar, if nothing depends on its running value.
pub fn without_dependence(facts: &Facts<'_>, index: usize) -> Option<Class> {
    let (body, scalar): (&Body, &Scalar) = (facts.body, &facts.places.scalars[index]);
    if scalar.private.is_some() {
        return (!scalar.is_custom()).then_some(Class::Private);
    }
    // An assignment in a statement of its own precedes all that follows it in the block.
    let precedes = |update: Id, read: Id| {
        let mut around = body.ancestry(update).map(|(parent, _): (Id, Id)| parent);
        let is_straight =
            |&id: &Id| matches!(body[id].kind, Kind::Statement | Kind::Block { .. }) && !body[id].is_breakable;
        body[update].kind == Kind::Assign(None)
            && update < read
            && around.by_ref().take_while(is_straight).any(|block: Id| body.contains(block, read))
    };
    // `if c { found = true }` is an `|=`, which suits vectors better.
    let is_flag: bool = scalar.updates.iter().all(|&update: &Id| {
        !facts.control.is_unconditional(body, update)
            && bool_literal(body, body[update].kids[1])
                .is_some_and(|value: bool| Some(value) == bool_literal(body, body[scalar.updates[0]].kids[1]))
    });
    if !is_flag && reads(body, scalar).all(|read: Id| scalar.updates.iter().any(|&update: &Id| precedes(update, read)))
    {
        return Some(Class::LastWrite);
    }
    latch::is_latch(facts, index).then_some(Class::Latch)
}

pub fn classify(
    facts: &Facts<'_>,
    dependence: &Dependence,
    settled: Vec<Option<Class>>,
) -> Result<Vec<Group>, Refusal> {
    let is_last_write: Vec<bool> =
        settled.iter().map(|class: &Option<Class>| *class == Some(Class::LastWrite)).collect();
    let group = |(index, class): (usize, Option<Class>)| match class {
        Some(class) => Ok(Group { class, spine: Spine::default(), observed: false }),
        None if facts.places.scalars[index].is_custom() => {
            Ok(Group { class: Class::Private, spine: Spine::default(), observed: false })
        }
        None => carried(facts, dependence, &is_last_write, index),
    };
    settled.into_iter().enumerate().map(group).collect()
}

fn carried(facts: &Facts<'_>, dependence: &Dependence, is_last_write: &[bool], index: usize) -> Result<Group, Refusal> {
    let (body, scalar): (&Body, &Scalar) = (facts.body, &facts.places.scalars[index]);
    if scalar.updates.iter().any(|&update: &Id| dependence.control[update].contains(index)) {
        let (selection, observed): (Selection, bool) = selection::recognize(facts, dependence, is_last_write, index)?;
        return Ok(Group { class: Class::Selection(selection), spine: Spine::default(), observed });
    }
    let spine: Spine = update::trace(facts, Symbol::Scalar(index), scalar.place, &scalar.updates, &|id: Id| {
        dependence.data[id].contains(index)
    })?;
    if let Some(&write) = spine.writes.iter().find(|&&write: &&Id| dependence.control[write].contains(index)) {
        let guard =
            facts.control.literals(body, write).into_iter().find(|guard| dependence.data[guard.test].contains(index));
        return Err(diagnostics::not_associative(
            body,
            scalar.place,
            guard.map_or(write, |guard| guard.test),
            Obstacle::Condition,
        ));
    }
    let class: Class = by_operations(facts, scalar.place, &spine)?;
    let is_ours = |id: Id| match facts.places.symbols[id] {
        Some(Symbol::Local(var)) => spine.vars.contains(&var),
        symbol => symbol == Some(Symbol::Scalar(index)),
    };
    let mut observers = body.ids().filter(|&id: &Id| is_ours(id) && !spine.links.contains_key(&id));
    if let Some(hidden) = observers.clone().find(|&id: &Id| body.is_captured(id)) {
        return Err(diagnostics::hidden_use(body, hidden));
    }
    let observed: bool = observers.next().is_some();
    Ok(Group { spine: if class == Class::Previous { Spine::default() } else { spine }, class, observed })
}

/// The monoid that has `operation`.
fn monoid(body: &Body, operation: Operation, wraps: bool) -> Option<Monoid> {
    match operation {
        Operation::Add(_) | Operation::Subtract(_) => Some(if wraps { Monoid::WrappingSum } else { Monoid::Sum }),
        Operation::Min(_) => Some(Monoid::Min),
        Operation::Max(_) => Some(Monoid::Max),
        Operation::Least(_) => Some(Monoid::Least),
        Operation::Greatest(_) => Some(Monoid::Greatest),
        Operation::And(_) => Some(Monoid::And),
        Operation::Or(_) => Some(Monoid::Or),
        Operation::Xor(_) | Operation::Invert => Some(Monoid::Xor),
        Operation::Reset(value) => {
            bool_literal(body, value).map(|value: bool| if value { Monoid::Or } else { Monoid::And })
        }
        _ => None,
    }
}

pub fn by_operations(facts: &Facts<'_>, place: Id, spine: &Spine) -> Result<Class, Refusal> {
    use Operation::{Add, AddSpine, Divide, Multiply, Negate, Reset, Subtract};
    let body: &Body = facts.body;
    let operations: Vec<(Id, Operation)> = spine.operations().collect();
    let all =
        |wanted: fn(&Operation) -> bool| operations.iter().all(|(_, operation): &(Id, Operation)| wanted(operation));
    let monoids: Vec<Option<Monoid>> = operations
        .iter()
        .map(|&(id, operation): &(Id, Operation)| monoid(body, operation, spine.links[&id].wraps))
        .collect();
    let wraps: bool = operations
        .iter()
        .all(|(id, operation): &(Id, Operation)| spine.links[id].wraps || matches!(operation, Reset(_)));

    if let Some(&Some(first)) =
        monoids.first().filter(|&first: &&Option<Monoid>| monoids.iter().all(|other: &Option<Monoid>| other == first))
    {
        return Ok(Class::Reduction(first));
    }
    if all(|operation| matches!(operation, Reset(_)))
        && spine.vars.is_empty()
        && spine.links.iter().all(|(&id, link)| !link.operations.is_empty() || body.assignment_to(id).is_some())
    {
        return Ok(Class::Previous);
    }
    if all(|operation| matches!(operation, Multiply(_) | Divide(_) | Negate)) {
        return Ok(Class::Product { wraps });
    }
    let is_linear = |operation: &Operation| {
        matches!(operation, Add(_) | Subtract(_) | Multiply(_) | Divide(_) | Negate | AddSpine { .. } | Reset(_))
    };
    if let Some(odd) = operations.iter().position(|(_, operation): &(Id, Operation)| !is_linear(operation)) {
        let other: usize = monoids.iter().position(|monoid: &Option<Monoid>| *monoid != monoids[odd]).unwrap_or(odd);
        return Err(diagnostics::not_associative(body, place, operations[odd.max(other)].0, Obstacle::Mixed));
    }
    let is_steady = |&(_, operation): &(Id, Operation)| match operation {
        Multiply(factor) | Divide(factor) => factor.nodes().into_iter().all(|id: Id| facts.values().is_invariant(id)),
        Reset(_) => false,
        _ => true,
    };
    let has_one_path: bool =
        spine.links.keys().chain(&spine.writes).all(|&id: &Id| facts.control.is_unconditional(body, id));
    Ok(Class::Recurrence { steady: has_one_path && operations.iter().all(is_steady), wraps })
}

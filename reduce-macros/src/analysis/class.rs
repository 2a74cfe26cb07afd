//! Gives each carried scalar one class, from what the body computes.

use super::places::Scalar;
use super::selection::Selection;
use super::semiring::Semiring;
use super::system::System;
use super::update::{Operation, Spine};
use super::{Facts, latch};
use crate::lower::ir::{Body, Id, Kind};
use std::rc::Rc;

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
    /// A running sum that some iterations reset.
    Segmented {
        wraps: bool,
    },
    /// One of some variables that are scanned together.
    Member(Rc<System>),
    Selection(Selection),
    /// Every iteration that reads it has assigned it first.
    LastWrite,
    /// Only assigned, but later iterations read it.
    Previous,
    /// It changes at most once, and guards code that must not run after that.
    Latch,
    /// A member of the contest with this number.
    Contested(usize),
    /// The scalar says how.
    Private,
}

#[derive(Clone)]
pub struct Group {
    pub class: Class,
    pub spine: Spine,
    /// Whether other code reads the running value.
    pub observed: bool,
}

impl Class {
    /// Whether regrouping may change a float's bits.
    pub fn may_round(&self) -> bool {
        match self {
            Self::Product { wraps } | Self::Recurrence { wraps, .. } | Self::Segmented { wraps } => !wraps,
            Self::Member(system) => matches!(
                system.semiring,
                Semiring::Ring { wraps: false } | Semiring::Tropical { .. } | Semiring::Clamped
            ),
            _ => *self == Self::Reduction(Monoid::Sum),
        }
    }

    pub fn system(&self) -> Option<&System> {
        if let Self::Member(system) = self { Some(system) } else { None }
    }

    /// Whether a strip's composed steps may turn out useless, other than by an overflow that the plain loop has too.
    pub fn has_fallible_scan(&self) -> bool {
        match self {
            Self::Product { wraps } => !wraps,
            Self::Member(system) => {
                !matches!(system.semiring, Semiring::Ring { wraps: true } | Semiring::Bits { .. } | Semiring::Machine)
            }
            _ => false,
        }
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
    (latch::is_latch(facts, index) || latch::is_set_once(facts, index)).then_some(Class::Latch)
}

/// The monoid that has `operation`.
pub fn monoid(body: &Body, operation: Operation, wraps: bool) -> Option<Monoid> {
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

/// The class of one variable, unless it needs a semiring other than (+, ×).
pub fn by_operations(facts: &Facts<'_>, spine: &Spine) -> Option<Class> {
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
        return Some(Class::Reduction(first));
    }
    if all(|operation| matches!(operation, Reset(_)))
        && spine.vars.is_empty()
        && spine.links.iter().all(|(&id, link)| !link.operations.is_empty() || body.assignment_to(id).is_some())
    {
        return Some(Class::Previous);
    }
    if all(|operation| matches!(operation, Multiply(_) | Divide(_) | Negate)) {
        return Some(Class::Product { wraps });
    }
    let is_linear = |operation: &Operation| {
        matches!(operation, Add(_) | Subtract(_) | Multiply(_) | Divide(_) | Negate | AddSpine { .. } | Reset(_))
    };
    all(is_linear).then_some(())?;
    let is_steady = |&(_, operation): &(Id, Operation)| match operation {
        Multiply(factor) | Divide(factor) => factor.nodes().into_iter().all(|id: Id| facts.values().is_invariant(id)),
        Reset(_) => false,
        _ => true,
    };
    let has_one_path: bool =
        spine.links.keys().chain(&spine.writes).all(|&id: &Id| facts.control.is_unconditional(body, id));
    Some(Class::Recurrence { steady: has_one_path && operations.iter().all(is_steady), wraps })
}

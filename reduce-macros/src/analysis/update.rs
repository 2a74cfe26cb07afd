//! An update as a function of the old value.
//!
//! In `let t = s * k; s = t + x;` the *spine* is the path from the old `s` to the new one: `s`, `s * k`,
//! `t` and `t + x`. Everything else is an operand. The operators on the spine give the place its class,
//! and the expansion applies them to a step that stands for `s`.

use super::class::Monoid;
use crate::lower::ir::{Body, Id, Kind, VarId};
use std::collections::{BTreeMap, BTreeSet};

/// One thing that is done to the value on the spine.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operation {
    Add(Operand),
    Subtract(Operand),
    Multiply(Operand),
    Divide(Operand),
    Min(Operand),
    Max(Operand),
    Least(Operand),
    Greatest(Operand),
    And(Operand),
    Or(Operand),
    Xor(Operand),
    Negate,
    Invert,
    /// Adds another expression of the spine, or its negation.
    AddSpine {
        other: Id,
        negated: bool,
    },
    /// Forgets the old value.
    Reset(Id),
    /// Combines it with another expression of the spine, by `min`, `max`, `|` or `^`.
    Join {
        other: Id,
        by: Monoid,
    },
    /// An `if` that takes the lesser or the greater.
    Pick {
        greatest: bool,
        operand: Operand,
    },
    Clamp(Id, Id),
    Saturating {
        subtracts: bool,
        operand: Operand,
    },
    Remainder {
        euclid: bool,
        modulus: Id,
    },
    ShiftRight(Id),
    Rotate {
        left: bool,
        by: Id,
    },
    Cast,
}

impl Operation {
    /// The other expression of the spine that it takes.
    pub fn other(self) -> Option<Id> {
        if let Self::AddSpine { other, .. } | Self::Join { other, .. } = self { Some(other) } else { None }
    }

    /// The expressions off the spine that it takes.
    pub fn nodes(self) -> Vec<Id> {
        if let Self::Clamp(low, high) = self {
            vec![low, high]
        } else {
            self.operand().map_or_else(Vec::new, Operand::nodes)
        }
    }

    pub fn operand(self) -> Option<Operand> {
        match self {
            Self::Add(x) | Self::Subtract(x) | Self::Multiply(x) | Self::Divide(x) | Self::Min(x) | Self::Max(x) => {
                Some(x)
            }
            Self::Least(x) | Self::Greatest(x) | Self::And(x) | Self::Or(x) | Self::Xor(x) => Some(x),
            Self::Pick { operand, .. } | Self::Saturating { operand, .. } => Some(operand),
            Self::Reset(value) => Some(Operand::Typed(value)),
            Self::Remainder { modulus: id, .. } | Self::ShiftRight(id) | Self::Rotate { by: id, .. } => {
                Some(Operand::Loose(id))
            }
            Self::Negate | Self::Invert | Self::AddSpine { .. } | Self::Join { .. } | Self::Clamp(..) | Self::Cast => {
                None
            }
        }
    }
}

/// An update that applies one operation to the place itself.
pub struct Single {
    pub link: Id,
    pub operation: Operation,
    /// Whether the operand is on the left.
    pub is_before: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand {
    /// Of the accumulator's type, or a reference to it.
    Loose(Id),
    /// An argument, which takes its type from the accumulator.
    Typed(Id),
    Product(Id, Id),
    PowerOfTwo(Id),
}

impl Operand {
    pub fn nodes(self) -> Vec<Id> {
        match self {
            Self::Loose(id) | Self::Typed(id) | Self::PowerOfTwo(id) => vec![id],
            Self::Product(a, b) => vec![a, b],
        }
    }
}

/// A node of the spine: `base`, and then `operations`.
#[derive(Clone, Default, Debug)]
pub struct Link {
    /// `None` for the place itself, a variable, a branch, or a reset.
    pub base: Option<Id>,
    pub operations: Vec<Operation>,
    /// Whether it is a `wrapping_` method.
    pub wraps: bool,
    /// The function, for a `min` or `max` that must be proved to be the standard one.
    pub function: Option<Id>,
}

#[derive(Clone, Default)]
pub struct Spine {
    /// A compound assignment is a link too.
    pub links: BTreeMap<Id, Link>,
    /// The variables that hold a value of the spine.
    pub vars: BTreeSet<VarId>,
    /// The assignments to the place and to those variables, and their `let`s.
    pub writes: BTreeSet<Id>,
}

impl Spine {
    pub fn single(&self, body: &Body, update: Id) -> Option<Single> {
        let link: Id = if body[update].kind == Kind::Assign(None) { body[update].kids[1] } else { update };
        let Link { base: Some(base), operations, .. } = self.links.get(&link)? else { return None };
        let is_place = |id: Id| {
            self.links.get(&id).is_some_and(|link: &Link| link.operations.is_empty() && link.base.is_none())
                && !matches!(body[id].kind, Kind::Var(var) if self.vars.contains(&var))
        };
        let &[operation] = operations.as_slice() else { return None };
        (is_place(*base) && is_place(body[update].kids[0])).then(|| Single {
            link,
            operation,
            is_before: body[link].kids[0] != *base,
        })
    }

    /// Whether an iteration does no more than `k * acc + x`. Any other update meets an infinity or a NaN differently once it
    /// is composed into that form: a reset becomes a product with zero, which keeps a NaN.
    pub fn is_one_step(&self, body: &Body) -> bool {
        use Operation::{Add, Multiply, Subtract};
        let operations = Vec::from_iter(self.operations().map(|(_, operation)| operation));
        matches!(operations[..], [Multiply(_), Add(_) | Subtract(_)])
            && self.links.keys().all(|&id| body.repeaters(id).next().is_none())
    }

    /// Whether an operator on the spine panics if an integer overflows, in a crate that checks for that.
    pub fn may_overflow(&self) -> bool {
        use Operation::{Add, AddSpine, Multiply, Negate, Subtract};
        self.operations().any(|(id, operation)| {
            matches!(operation, Add(_) | Subtract(_) | Multiply(_) | Negate | AddSpine { .. }) && !self.links[&id].wraps
        })
    }

    pub fn operations(&self) -> impl Iterator<Item = (Id, Operation)> {
        self.links.iter().flat_map(|(&id, link): (&Id, &Link)| {
            link.operations.iter().map(move |&operation: &Operation| (id, operation))
        })
    }
}

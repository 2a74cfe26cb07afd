//! An update as a function of the old value.
//!
//! In `let t = s * k; s = t + x;` the *cycle* is the path from the old `s` to the new one: `s`, `s * k`, `t` and `t + x`.
//! Everything else is an operand. The operations on the cycle give the place its class, and the expansion applies them
//! to a step that stands for `s`.

use crate::ir::{Id, Op, Tree, VarId};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Monoid {
    Sum,
    WrappingSum,
    Min,
    Max,
    /// `if x < p { p = x }`, which leaves a NaN in `p` where `min` would not.
    Least,
    Greatest,
    And,
    Or,
    Xor,
}

pub use crate::ir::Remaining;

/// One thing that is done to the value on the cycle.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operation {
    Add(Operand),
    Subtract(Operand),
    Multiply(Operand),
    Divide(Operand),
    Min(Operand),
    Max(Operand),
    And(Operand),
    Or(Operand),
    Xor(Operand),
    Negate,
    Invert,
    /// Adds another expression of the cycle, or its negation.
    AddOther {
        other: Id,
        negated: bool,
    },
    /// Forgets the old value.
    Reset(Id),
    /// Combines it with another expression of the cycle, by `min`, `max`, `|` or `^`.
    Join {
        other: Id,
        by: Monoid,
    },
    /// An `if` that takes the candidate if `candidate OP default`. `is_default` if the cycle is the default.
    Pick {
        op: Op,
        is_default: bool,
        operand: Operand,
    },
    Clamp(Id, Id),
    Saturating {
        subtracts: bool,
        operand: Operand,
    },
    Remainder {
        how: Remaining,
        modulus: Id,
    },
    ShiftRight(Id),
    Rotate {
        left: bool,
        by: Id,
    },
    Cast,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand {
    /// It has the accumulator's type, or is a reference to that.
    Loose(Id),
    /// It is an argument, which takes its type from the accumulator.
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

impl Operation {
    /// The other expression of the cycle that it takes.
    pub fn other(self) -> Option<Id> {
        if let Self::AddOther { other, .. } | Self::Join { other, .. } = self { Some(other) } else { None }
    }

    /// The expressions off the cycle that it takes.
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
            Self::And(x)
            | Self::Or(x)
            | Self::Xor(x)
            | Self::Pick { operand: x, .. }
            | Self::Saturating { operand: x, .. } => Some(x),
            Self::Reset(value) => Some(Operand::Typed(value)),
            Self::Remainder { modulus: id, .. } | Self::ShiftRight(id) | Self::Rotate { by: id, .. } => {
                Some(Operand::Loose(id))
            }
            Self::Negate | Self::Invert | Self::AddOther { .. } | Self::Join { .. } | Self::Clamp(..) | Self::Cast => {
                None
            }
        }
    }

    /// Which way it takes an extreme, and whether both of its operands are on the cycle.
    pub fn extreme(self) -> Option<(Monoid, bool)> {
        match self {
            Self::Min(_) | Self::Pick { op: Op::Lt | Op::Le, .. } => Some((Monoid::Min, false)),
            Self::Max(_) | Self::Pick { .. } => Some((Monoid::Max, false)),
            Self::Join { by: by @ (Monoid::Min | Monoid::Max), .. } => Some((by, true)),
            _ => None,
        }
    }

    pub fn is_additive(self) -> bool {
        matches!(self, Self::Add(_) | Self::Subtract(_))
    }

    pub fn is_reset(self) -> bool {
        matches!(self, Self::Reset(_))
    }
}

/// A node of the cycle: `base`, and then `operations`.
#[derive(Clone, Default, Debug)]
pub struct Link {
    /// `None` for the place itself, a variable, or a reset.
    pub base: Option<Id>,
    pub operations: Vec<Operation>,
    /// Whether it is a `wrapping_` method.
    pub wraps: bool,
    /// The function, for a `min` or `max` that must be proved to be the standard one.
    pub function: Option<Id>,
    /// The value, for a reset to `true` or `false`.
    pub boolean: Option<bool>,
}

/// An update that applies one operation to the place itself.
pub struct Single {
    pub link: Id,
    pub operation: Operation,
    /// Whether the operand is on the left.
    pub is_before: bool,
}

#[derive(Clone, Default)]
pub struct Cycle {
    /// A compound assignment is a link too.
    pub links: BTreeMap<Id, Link>,
    /// The variables that hold a value of the cycle.
    pub vars: BTreeSet<VarId>,
    /// The assignments to the place and to those variables, and their `let`s.
    pub writes: BTreeSet<Id>,
}

/// The node whose value the assignment `id` stores.
pub fn assigned(tree: &Tree, id: Id) -> Id {
    tree.assignment(id).map_or(id, |[_, value]| value)
}

impl Cycle {
    pub fn single(&self, tree: &Tree, update: Id) -> Option<Single> {
        let link = assigned(tree, update);
        let (Some(base), &[operation]) = self.links.get(&link).map(|link| (link.base, &link.operations[..]))? else {
            return None;
        };
        let is_place = |id: Id| {
            self.links.get(&id).is_some_and(|link| link.operations.is_empty() && link.base.is_none())
                && tree.var(id).is_none_or(|var| !self.vars.contains(&var))
        };
        let is_before = tree[link].kids[0] != base;
        (is_place(base) && is_place(tree[update].kids[0])).then_some(Single { link, operation, is_before })
    }

    pub fn operations(&self) -> impl Iterator<Item = (Id, Operation)> + Clone {
        self.operations_in(0..=Id::MAX)
    }

    pub fn operations_in(&self, nodes: RangeInclusive<Id>) -> impl Iterator<Item = (Id, Operation)> + Clone {
        self.links.range(nodes).flat_map(|(&id, link)| link.operations.iter().map(move |&operation| (id, operation)))
    }

    /// Whether the place only keeps its value or gets a new one, and so need not be a number.
    pub fn only_resets(&self) -> bool {
        !self.has(|operation| !operation.is_reset())
    }

    pub fn has(&self, wanted: impl Fn(Operation) -> bool) -> bool {
        self.operations().any(|(_, operation)| wanted(operation))
    }

    pub fn has_only(&self, wanted: impl Fn(Operation) -> bool) -> bool {
        !self.has(|operation| !wanted(operation))
    }

    /// Whether every operator is a `wrapping_` method.
    pub fn wraps(&self) -> bool {
        self.operations().all(|(id, operation)| self.links[&id].wraps || operation.is_reset())
    }

    /// Whether an operator on the cycle panics if an integer overflows, in a crate that checks for that.
    pub fn may_overflow(&self) -> bool {
        use Operation::{Add, AddOther, Multiply, Negate, Subtract};
        self.operations().any(|(id, it)| {
            matches!(it, Add(_) | Subtract(_) | Multiply(_) | Negate | AddOther { .. }) && !self.links[&id].wraps
        })
    }
}

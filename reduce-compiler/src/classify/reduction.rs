//! `s += x`, `m = m.max(x)`, `ok = ok && p`: every update applies one associative and commutative operator.

use crate::analysis::{Cycle, Facts, Monoid, Operation};
use crate::ir::{Id, unanimous};

/// The monoid that has the `operation` of the link `id`.
pub fn monoid(facts: &Facts<'_>, cycle: &Cycle, id: Id, operation: Operation) -> Option<Monoid> {
    match operation {
        Operation::Add(_) | Operation::Subtract(_) => {
            Some(if cycle.links[&id].wraps { Monoid::WrappingSum } else { Monoid::Sum })
        }
        Operation::Min(_) => Some(Monoid::Min),
        Operation::Max(_) => Some(Monoid::Max),
        Operation::And(_) => Some(Monoid::And),
        Operation::Or(_) => Some(Monoid::Or),
        Operation::Xor(_) | Operation::Invert => Some(Monoid::Xor),
        Operation::Reset(value) => facts.graph.boolean(value).map(|value| if value { Monoid::Or } else { Monoid::And }),
        _ => None,
    }
}

/// The one monoid that has every operation of `cycle`.
pub fn monoid_of(facts: &Facts<'_>, cycle: &Cycle) -> Option<Monoid> {
    unanimous(cycle.operations().map(|(id, operation)| monoid(facts, cycle, id, operation)))
}

//! Variables that are only assigned: a temporary that is declared outside the loop, and the `previous` item.

use super::Class;
use crate::analysis::{Cycle, Facts, Scalar};
use crate::ir::{Tree, unanimous};

/// The class of `scalar`, if no read of it sees an earlier iteration's value.
pub fn class(facts: &Facts<'_>, scalar: &Scalar) -> Option<Class> {
    let (tree, graph) = (facts.tree, &facts.graph);
    // `if c { found = true }` is an `|=`, which suits vectors better.
    let literal = |update| graph.boolean(tree.assignment(update)?[1]).filter(|_| !graph.is_unconditional(update));
    let is_flag = unanimous(scalar.updates.iter().copied().map(literal)).is_some();
    let is_exposed = |read| facts.reaching(read).is_none_or(|definition| graph.definitions[definition].is_exposed);
    (scalar.private.is_none() && !is_flag && !scalar.reads(tree).any(is_exposed)).then_some(Class::LastWrite)
}

/// Whether the new values on `cycle` never come from the old one.
pub fn is_only_assigned(tree: &Tree, cycle: &Cycle) -> bool {
    cycle.has_only(|operation| operation.is_reset())
        && cycle.vars.is_empty()
        && cycle.links.iter().all(|(&id, link)| !link.operations.is_empty() || tree.assignment_to(id).is_some())
}

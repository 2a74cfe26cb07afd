//! One variable that is linear over (+, ×): a product, `acc = k * acc + x`, or a running sum with resets.

use super::{Class, Group};
use crate::analysis::cycle::Operation::{Add, AddOther, Divide, Multiply, Negate, Reset, Subtract};
use crate::analysis::{Cycle, Facts};

pub fn is_product(cycle: &Cycle) -> bool {
    cycle.has_only(|operation| matches!(operation, Multiply(_) | Divide(_) | Negate))
}

/// Whether every link of `cycle` runs exactly once in each iteration.
pub fn has_one_path(facts: &Facts<'_>, cycle: &Cycle) -> bool {
    cycle.links.keys().chain(&cycle.writes).all(|&id| facts.graph.is_unconditional(id))
}

/// The group of a variable with `cycle`. `None` if it needs a system.
pub fn group(facts: &Facts<'_>, cycle: Cycle, observed: bool) -> Option<Group> {
    let wraps = cycle.wraps();
    if is_product(&cycle) {
        return Some(Group { class: Class::Product { wraps }, cycle, observed });
    }
    let is_linear =
        |it| matches!(it, Add(_) | Subtract(_) | Multiply(_) | Divide(_) | Negate | AddOther { .. } | Reset(_));
    cycle.has_only(is_linear).then_some(())?;
    // What may have to be redone is settled before anything is stored, and so is a scan.
    if observed || !wraps && facts.has_effects() {
        let is_segmented = cycle.has_only(|it| it.is_additive() || it.is_reset());
        return is_segmented.then_some(Group { class: Class::Segmented { wraps }, cycle, observed: true });
    }
    let is_fixed = |operation| match operation {
        Multiply(factor) | Divide(factor) => factor.nodes().into_iter().all(|id| facts.is_invariant(id)),
        _ => !operation.is_reset(),
    };
    let is_invariant = has_one_path(facts, &cycle) && cycle.has_only(is_fixed);
    Some(Group { class: Class::Recurrence { is_invariant, wraps }, cycle, observed })
}

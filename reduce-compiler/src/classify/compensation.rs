//! Finds a value that is zero but for rounding, such as `(t - sum) - y` in a Kahan sum.
//!
//! Such a loop is linear, and regrouping it would silently drop the compensation. A polynomial that is zero at a random
//! point is all but sure to be zero everywhere, so the graph is evaluated on hashes.

use crate::analysis::{Cycle, Facts};
use crate::ir::{Id, Kind, Op};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::Wrapping;

pub fn find(facts: &Facts<'_>, cycle: &Cycle) -> Option<Id> {
    let mut known = BTreeMap::new();
    // The nodes come in the order in which they run, so the operands of a link have been evaluated.
    cycle.links.keys().copied().find(|&id| {
        // A hash is odd, so that no product is zero.
        let hash = |value| Wrapping(BuildHasherDefault::<DefaultHasher>::new().hash_one(value) | 1);
        let of = |value| known.get(&value).copied().unwrap_or_else(|| hash(value));
        let value = facts.graph.values[id];
        let result = match facts.graph.applied(value) {
            Some((Kind::Binary(Op::Add), &[a, b])) => of(a) + of(b),
            Some((Kind::Binary(Op::Sub), &[a, b])) => of(a) - of(b),
            Some((Kind::Binary(Op::Mul), &[a, b])) => of(a) * of(b),
            Some((Kind::Neg, &[a])) => -of(a),
            _ => of(value),
        };
        known.insert(value, result);
        result.0 == 0
    })
}

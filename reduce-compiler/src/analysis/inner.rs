//! What the syntax shows of the lengths of inner loops.

use super::Facts;
use crate::ir::{ADAPTERS, Aggregate, Id, Kind, Origin, Tree};
use crate::syntax::is_in;
use std::ops::Range;

/// An inner loop with literal bounds and fewer iterations than this counts as straight code.
const UNROLLED: usize = 32;

/// The values of the counter of an inner `for` over a range of literals.
pub fn counter_values(tree: &Tree, inner: Id) -> Option<Range<usize>> {
    let (start, end, is_inclusive) =
        tree.range(*tree[inner].kids.first().filter(|_| tree[inner].kind == Kind::For)?)?;
    Some(tree.integer(start)?..tree.integer(end)?.checked_add(usize::from(is_inclusive))?)
}

/// The iterations of an inner `for` that counts as straight code.
pub fn trips(tree: &Tree, inner: Id) -> Option<usize> {
    counter_values(tree, inner).map(|values| values.len()).filter(|&trips| trips < UNROLLED)
}

/// Whether `id` is a loop, or a chain that accumulates, and is not known to be short.
pub fn is_long(tree: &Tree, id: Id) -> bool {
    if tree.is_loop(id) { trips(tree, id).is_none() } else { tree.method(id, "fold product reduce sum").is_some() }
}

/// Whether the value of `id` comes from the data of an iteration, and not just from its counter.
fn is_data(facts: &Facts<'_>, id: Id) -> bool {
    let (tree, id) = (facts.tree, facts.tree.resolve(id));
    let is_datum = |id: Id| match tree[id].kind {
        Kind::Var(var) => tree.origin(var) == Origin::Item && facts.counter(var).is_none(),
        ref kind => *kind == Kind::Index && !facts.is_invariant(id),
    };
    match tree.var(id).map(|var| tree.origin(var)) {
        // A `mut` variable or a part of a tuple is not followed further, which could take exponential time.
        Some(Origin::Local { value: Some(value), .. }) => tree.subtree(value).any(is_datum),
        _ => is_datum(id) || tree[id].kids.iter().any(|&kid| is_data(facts, kid)),
    }
}

/// Whether the loop or chain `id` runs over a range that the data places, such as `start[row]..start[row + 1]`.
pub fn is_segment(facts: &Facts<'_>, id: Id) -> bool {
    let (tree, id) = (facts.tree, facts.tree.resolve(id));
    match (&tree[id].kind, &tree[id].kids[..]) {
        (Kind::While, &[test, _]) => tree[test].kids.iter().all(|&end| is_data(facts, end)),
        (Kind::Index, &[_, source]) | (Kind::For | Kind::Call(_) | Kind::Borrow { .. }, &[source, ..]) => {
            is_segment(facts, source)
        }
        _ => tree.range(id).is_some_and(|(start, ..)| is_data(facts, start)),
    }
}

/// Whether the items of `source` may be too many to wait for, on an item that the plain loop never reaches.
fn is_unbounded(facts: &Facts<'_>, source: Id) -> bool {
    let (tree, source) = (facts.tree, facts.tree.resolve(source));
    let is_modest = |end| {
        facts.is_invariant(end) || facts.unit_step(end).is_some() || tree.method(tree.resolve(end), "len").is_some()
    };
    match &tree[source].kind {
        Kind::Call(callee) if is_in("cycle from_fn repeat repeat_with successors", &callee.name) => true,
        Kind::Call(callee) => callee.is_method() && is_unbounded(facts, tree[source].kids[0]),
        Kind::Aggregate(Aggregate::Range { .. }) => tree.range(source).is_none_or(|(_, end, _)| !is_modest(end)),
        _ => false,
    }
}

/// Whether `id` is a loop, or the closure of a chain, that may take any number of steps.
pub fn is_open(facts: &Facts<'_>, id: Id) -> bool {
    let tree = facts.tree;
    match tree[id].kind {
        Kind::While => true,
        Kind::For => is_unbounded(facts, tree[id].kids[0]),
        // A chain that is not consumed at once may outlive its stage on the tape, and must not borrow the fuel.
        Kind::Closure { .. } => tree[id].parent.is_some_and(|call| {
            let last = std::iter::successors(Some(call), |&call| Some(tree.method_on(call)?.0)).last().unwrap_or(call);
            tree.callee(last).is_some_and(|callee| !is_in(ADAPTERS, &callee.name)) && is_unbounded(facts, call)
        }),
        _ => false,
    }
}

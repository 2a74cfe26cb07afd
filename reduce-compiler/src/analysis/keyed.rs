//! Containers whose elements are both updated and read, and that can be split all the same.
//!
//! In `order[next[k]] = i; next[k] += 1`, `next` has a running sum for each key, and counts as one scalar. In `values[kept] = values[i];
//! kept += 1`, the stores stay behind the reads, so `values` counts as a store and a target at once.

use super::{Facts, Share, Store, stores};
use crate::ir::{Id, Increment, Kind, Op, Origin};

/// What the assignment `update` adds to its element, and whether it subtracts that.
pub fn addend(facts: &Facts<'_>, update: Id) -> Option<(Id, bool)> {
    let (tree, graph) = (facts.tree, &facts.graph);
    let (Kind::Assign(op), &[place, value]) = (&tree[update].kind, &tree[update].kids[..]) else { return None };
    let sum = tree.resolve(value);
    let (sides, subtracts) = match (op, &tree[sum].kind) {
        (Some(op @ (Op::Add | Op::Sub)), _) => return Some((value, *op == Op::Sub)),
        (None, Kind::Binary(op @ (Op::Add | Op::Sub))) => (&tree[sum].kids[..], *op == Op::Sub),
        (None, _) => (tree.method(sum, "wrapping_add wrapping_sub")?, tree.method(sum, "wrapping_sub").is_some()),
        _ => return None,
    };
    let &[left, right] = sides else { return None };
    let other =
        if graph.same(left, place) { Some(right) } else { (!subtracts && graph.same(right, place)).then_some(left) };
    other.map(|other| (other, subtracts))
}

/// Whether `key` comes from the data, and does not merely count a loop.
fn is_data(facts: &Facts<'_>, key: Id) -> bool {
    let (tree, key) = (facts.tree, facts.tree.resolve(key));
    let is_drawn = |var| match tree.origin(var) {
        Origin::Item => facts.counter(var).is_none(),
        Origin::Local { binder, value: Some(source), .. } if tree[binder].kind == Kind::For => {
            let is_index =
                tree.method(source, "enumerate").is_some() && tree.pattern(binder).vars().first() == Some(&var);
            let counts = std::iter::successors(Some(source), |&it| Some(tree.method(it, "rev skip step_by take")?[0]));
            !is_index && counts.last().is_some_and(|range| tree.range(tree.resolve(range)).is_none())
        }
        Origin::Local { value, .. } => value.is_some_and(|value| value < key && is_data(facts, value)),
        Origin::Outer => false,
    };
    !facts.is_invariant(key)
        && (tree[key].kind == Kind::Index
            || tree.var(key).is_some_and(is_drawn)
            || tree[key].kids.iter().any(|&kid| is_data(facts, kid)))
}

/// The updates of the container that has these `accesses`, if it has a running sum for each key.
pub fn running_sums(facts: &Facts<'_>, accesses: &[Id]) -> Option<Vec<Id>> {
    let (tree, graph) = (facts.tree, &facts.graph);
    let key = |access: Id| tree[access].kids[1];
    let (written, read): (Vec<Id>, Vec<Id>) = accesses.iter().partition(|&&it| tree.changer_of(it).is_some());
    let updates = written.iter().map(|&it| tree.assignment_to(it)).collect::<Option<Vec<_>>>()?;
    let is_element = |value| accesses.iter().any(|&it| graph.values[it] == value);
    let is_free = |id: Id| !graph.has(graph.values[id], &is_element);
    let is_sum = |&update: &Id| {
        let is_counted = |(term, _)| is_free(term) && !super::is_float(tree, term);
        addend(facts, update).is_some_and(is_counted) && graph.tests(update).all(is_free)
    };
    let is_plain = |&it: &Id| {
        let is_named = tree.projection_of(it).is_none()
            && tree.closure_around(it).is_none()
            && !tree.is_aggregate(tree.resolve(key(it)));
        is_named && is_data(facts, key(it)) && written.iter().any(|&other| graph.equal(key(it), key(other)).is_some())
    };
    let is_observed = read.iter().any(|&it| !updates.iter().any(|&update| tree.contains(update, it)));
    (is_observed && updates.iter().all(is_sum) && accesses.iter().all(is_plain)).then_some(updates)
}

/// The reads among `accesses` as a store, with the one that is written, if that compacts the container in place.
pub fn compaction(facts: &Facts<'_>, accesses: &[Id]) -> Option<(Store, Id)> {
    let (tree, graph) = (facts.tree, &facts.graph);
    let (written, read): (Vec<Id>, Vec<Id>) =
        accesses.iter().partition(|&&it| tree.changer_of(tree.whole_place(it)).is_some());
    let (&[place], [_, ..]) = (&written[..], &read[..]) else { return None };
    let (update, index) = (tree.assignment_to(place).filter(|_| tree.is_overwritten(place))?, tree[place].kids[1]);
    let [step] = facts.effects.writers(facts.effects.cell_of(&tree.outer_path(index)?)?)[..] else { return None };
    let is_next = Increment::of(tree, step).is_some_and(|it| it.ascends && tree.integer(it.step) == Some(1));
    let is_behind = is_next && update < step && graph.run_together(update, step) && tree[update].repeater.is_none();
    let store = stores::owned(facts, &read).filter(|it| matches!(&it.share, Share::Element(step) if step.ascending))?;
    (is_behind && read.iter().all(|&it| it < update)).then_some((store, place))
}

//! Variables whose update cannot be regrouped.

use super::{Refusal, not_reducible};
use crate::ir::{Graph, Id, Kind, Op, Tree};

/// What stands between an update and a class.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Rounding,
    FloatRemainder,
    Modulus,
    Unreduced,
    Compensation,
    NotLinear,
    Condition,
    NotAnOrder,
    Mixed,
    Cast,
    Saturation,
    Checked,
    Call,
    Lookup,
    Storage,
}

/// Whether the body asks of two values which is greater, and has a further test for when they are equal.
fn breaks_tie(tree: &Tree, graph: &Graph) -> bool {
    let orders = || tree.ids().filter(|&id| matches!(tree[id].kind, Kind::Binary(Op::Lt | Op::Gt)));
    let is_tie = |id: Id| tree[id].kind == Kind::Binary(Op::Eq) && tree.user(id) == Some(&Kind::Binary(Op::And));
    tree.ids().filter(|&id| is_tie(id)).any(|tie| {
        let [a, b] = [tree[tie].kids[0], tree[tie].kids[1]];
        let compares =
            |order: Id, x: Id, y: Id| graph.same(tree[order].kids[0], x) && graph.same(tree[order].kids[1], y);
        orders().any(|order| compares(order, a, b) || compares(order, b, a))
    })
}

pub fn not_associative(tree: &Tree, graph: &Graph, place: Id, at: Id, obstacle: Obstacle) -> Refusal {
    let name = tree.text(place);
    let (k, x) = if name == "k" || name == "x" { ("a", "b") } else { ("k", "x") };
    let linear = format!("give it the form `{name} = {k} * {name} + {x}`, where `{k}` and `{x}` do not use `{name}`");
    let plainer_test = || {
        if breaks_tie(tree, graph) {
            "to break ties, compare tuples in one `if`, as in `(x, y) > (best, second)`, with `Reverse(y)` and `Reverse(second)` if the lesser wins".into()
        } else {
            format!(
                "test it only to take the lesser or the greater of two values, as in `if {x} > {name} {{ {name} = {x}; }}` (from a NaN start, call `max` or `min`)"
            )
        }
    };
    let (why, note, help): (&str, String, String) = match obstacle {
        Obstacle::Rounding => ("its update is not associative", "integer division rounds at every step, so regrouping the steps changes the result".into(), "use a float, which makes this a linear recurrence".into()),
        Obstacle::FloatRemainder => ("its update takes a remainder of a float", "only on integers does `%` commute with `+` and `*`".into(), "take the remainder after the loop".into()),
        Obstacle::Modulus => ("its update has no single modulus", "remainders regroup only if they all have one modulus, which is known before the loop".into(), "bind the modulus to a variable before the loop".into()),
        Obstacle::Unreduced => ("this update does not end in the remainder", format!("threads keep only the remainder of `{name}`, which tells its value only if every update ends in `%`"), format!("write it as `{name} = ({k} * {name} + {x}) % modulus`")),
        Obstacle::Compensation => ("it is part of a compensated (Kahan) sum", "this is zero but for rounding errors, which regrouping would change".into(), "write a plain sum under the option `exact`, which rounds it correctly".into()),
        Obstacle::NotLinear => ("its update is not associative", format!("this is not linear in `{name}`, so two iterations do not combine into one of the same form"), linear),
        Obstacle::Condition => ("its update depends on a test of its own value", format!("a thread cannot decide this test until all earlier iterations have finished with `{name}`"), plainer_test()),
        Obstacle::NotAnOrder => ("this comparison is not a plain order", format!("a minimum or maximum compares `{name}` itself with the very value that it is then given; a function of `{name}` may be compared only if nothing else depends on the outcome"), format!("keep what is compared in a variable of its own, as in `if {x} < least {{ least = {x}; … }}`")),
        Obstacle::Mixed => ("its updates mix operators that do not regroup", "two steps combine into one only if their operators are of one family, and this operator is not of the family of those before it".into(), "keep to one family: `+ - *` with at most one `% m`; `+ -` with `min` and `max`; or `&`, shifts and rotations with either `^` or `|` (`^` also joins bits that do not overlap)".into()),
        Obstacle::Cast => ("its update is not associative", "a cast may round or wrap at every step, so regrouping the steps changes the result".into(), format!("cast the other operand, so that `{name}` keeps its type")),
        Obstacle::Saturation => ("its update saturates", "only `saturating_add` and `saturating_sub` regroup, on one variable, beside `+`, `-`, `min` and `max`".into(), "accumulate in a wider type and clamp after the loop".into()),
        Obstacle::Checked => ("its update checks for overflow", "whether a running value overflows depends on the order of the items".into(), "accumulate in a wider type and check after the loop".into()),
        Obstacle::Call => ("its update is not known to be associative", format!("`{name}` passes through a call that the macro cannot regroup"), format!("move this call to the items or after the loop, so that `{name}` passes only through operators, `min`, `max`, `clamp` and the `wrapping_` methods")),
        Obstacle::Lookup => ("it is an index into a table", format!("the next entry is found by the running `{name}`, and the macro cannot see how the entries follow from each other"), "let the entries of a fixed table be the states themselves, as in `state = next[state][symbol]`, or compute the next value with operators".into()),
        Obstacle::Storage => ("its new value cannot be traced to its old one", "the value is followed through operators, branches and `let` variables, but not through a closure's `return`, arrays, structs, references or outer variables".into(), "compute it in `let` variables inside the loop".into()),
    };
    Refusal { is_about_update: true, ..not_reducible(tree[at].extent, &name, why).note(note).help(help) }
}

pub fn coupled(tree: &Tree, first: Id, second: Id, update: Id) -> Refusal {
    let (a, b) = (tree.text(first), tree.text(second));
    let note = "a thread that starts in the middle of the loop knows neither, and needs each to work out the other";
    Refusal::new(
        tree[update].extent,
        format!("`{a}` and `{b}` cannot be reduced in parallel: each depends on the other"),
    )
    .note(note)
    .help("update one of them without reading the other")
}

pub fn too_many_coupled(tree: &Tree, members: &[Id], most: usize) -> Refusal {
    let names: Vec<String> = members.iter().map(|&member| tree.text(member)).collect();
    Refusal::new(
        tree[members[most]].extent,
        format!("{} variables depend on each other, and the most that are taken is {most}", members.len()),
    )
    .note(format!("they are `{}`; the work of combining iterations grows faster than their number", names.join("`, `")))
    .help("move those that the others do not read to a loop of their own")
}

pub fn in_every_state(tree: &Tree, flag: Id, at: Id) -> Refusal {
    let name = tree.text(flag);
    let note = format!(
        "a thread does not know `{name}`, so it runs the update from other states too, and this could panic or would be called more than once"
    );
    not_reducible(tree[at].extent, &name, "it decides whether this code runs")
        .note(note)
        .help(format!("compute this in a `let` that does not use `{name}`, before the test"))
}

pub fn test_after_comparison(tree: &Tree, key: Id, test: Id) -> Refusal {
    let name = tree.text(key);
    let note = format!(
        "a thread does not know the running `{name}`, so it would run this on items that the plain loop spares"
    );
    not_reducible(tree[test].extent, &name, "code that may panic follows its comparison")
        .note(note)
        .help("compute this before the comparison")
}

pub fn nan_wins(tree: &Tree, comparison: Id) -> Refusal {
    let note = "a NaN would win this comparison, and the loop would have to be run again, which its stores rule out";
    Refusal::new(tree[comparison].extent, "this comparison is not a plain order")
        .note(note)
        .help("write it with `<` or `>` and no negation, or with `total_cmp`")
}

pub fn hides_candidates(tree: &Tree, key: Id, jump: Id) -> Refusal {
    let name = tree.text(key);
    not_reducible(tree[jump].extent, &name, "it decides when an inner loop ends")
        .note(format!("which candidates are seen depends on the running `{name}`, and a thread does not know that"))
        .help("let the inner loop run to its end")
}

pub fn remainder_put_off(tree: &Tree, step: Id) -> Refusal {
    let refusal = Refusal::new(tree[step].extent, "this loop runs in order, as its inner loop puts off the remainder")
        .note("threads would have to take a remainder in each of its steps, which is slower than the loop as written")
        .help("write one loop that takes the remainder in every step, which the macro then puts off by itself");
    Refusal { is_held: true, ..refusal }
}

//! The rule for a remainder that is taken by a test.
//!
//! `if total >= M { total -= M }` is `total %= M` for as long as `total` is below `2 * M`. The rule marks it as such a remainder, and the
//! runtime leaves to the plain loop any strip in which that may not be so.

use super::Rewriter;
use crate::analysis::{Remaining, is_float};
use crate::ir::graph::Operator;
use crate::ir::{Id, Increment, Intrinsic, Kind, Op, Value, hole, node};
use crate::syntax::own;
use quote::quote;

/// The remainder that a branch takes by giving `new` for `old` where `test` is `holds`, with the nodes of `old` and of the modulus.
fn remainder(rewriter: &Rewriter<'_>, test: Id, holds: bool, new: Id) -> Option<(Remaining, Op, Id, Id)> {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    let (Kind::Binary(op), &[left, right]) = (&tree[test].kind, &tree[test].kids[..]) else { return None };
    let (op, old, bound) =
        if rewriter.is_on_cycle(left) { (*op, left, right) } else { (op.mirrored().unwrap_or(*op), right, left) };
    let op = match (op, holds) {
        (op, true) => op,
        (Op::Lt, false) => Op::Ge,
        (Op::Ge, false) => Op::Lt,
        (Op::Ne, false) => Op::Eq,
        _ => return None,
    };
    let node_of = |value: Value| {
        tree.subtree(new).chain([bound]).find(|&id| graph.values[id] == value && !tree.is_assignment(id))
    };
    let (operator, operands) = (&graph[graph.values[new]].operator, &graph[graph.values[new]].operands[..]);
    let (how, modulus) = match (op, operator, operands) {
        (Op::Ge, Operator::Apply(Kind::Binary(Op::Sub)), &[from, by])
            if [from, by] == [old, bound].map(|it| graph.values[it]) =>
        {
            (Remaining::SubtractOnce, node_of(by)?)
        }
        (Op::Lt, Operator::Apply(Kind::Binary(Op::Add)), &[a, b])
            if tree.integer(bound) == Some(0) && operands.contains(&graph.values[old]) =>
        {
            (Remaining::AddOnce, node_of(if a == graph.values[old] { b } else { a })?)
        }
        (Op::Ge | Op::Eq, ..) if node_of(graph.values[new]).and_then(|it| tree.integer(it)) == Some(0) => {
            (Remaining::Restart, bound)
        }
        _ => return None,
    };
    let is_number = |id: Id| {
        !is_float(tree, id) && !tree.hints(id).is_generic && tree.user(id) != Some(&Kind::Borrow { mutable: false })
    };
    let is_sound = rewriter.is_on_cycle(old) && rewriter.is_repeatable(old) && rewriter.facts.is_invariant(modulus);
    (is_sound && is_number(old) && is_number(modulus)).then_some((how, op, old, modulus))
}

/// Whether every update of the variable `place`, other than those in `branch`, adds one. A larger step may pass the modulus.
fn only_counts(rewriter: &Rewriter<'_>, place: Id, branch: Id) -> bool {
    let tree = rewriter.tree;
    let counts =
        |&update: &Id| Increment::of(tree, update).is_some_and(|it| it.ascends && tree.integer(it.step) == Some(1));
    let writers = rewriter.open_cell(place).map(|cell| rewriter.facts.effects.writers(cell));
    writers.is_some_and(|all| all.iter().all(|it| tree.contains(branch, *it) || counts(it)))
}

pub fn as_remainders(rewriter: &mut Rewriter<'_>) {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    rewriter.replace_each(|rewriter, branch| {
        let (kind, kids) = (&tree[branch].kind, &tree[branch].kids[..]);
        let (&test, arms) = kids.split_first().filter(|_| matches!(kind, Kind::If | Kind::While) && kids.len() > 1)?;
        let arms = Vec::from_iter(arms.iter().map(|&arm| tree.sole(arm)));
        let ((how, op, old, modulus), place) = match arms[..] {
            [update] if tree.is_assignment(update) => {
                let (found @ (.., old, _), place) = (remainder(rewriter, test, true, update)?, tree[update].kids[0]);
                (graph.same(place, old) && tree.path(place).is_some()).then_some((found, Some(place)))?
            }
            [then, otherwise] if !tree.is_assignment(then) && !tree.is_assignment(otherwise) => {
                let given = |holds, new, other| {
                    remainder(rewriter, test, holds, new).filter(|&(.., old, _)| graph.same(old, other))
                };
                let is_plain = rewriter.is_repeatable(then) && rewriter.is_repeatable(otherwise);
                (given(true, then, otherwise).or_else(|| given(false, otherwise, then)).filter(|_| is_plain)?, None)
            }
            _ => return None,
        };
        (how != Remaining::Restart || place.is_some_and(|place| only_counts(rewriter, place, branch))).then_some(())?;
        let ([value, by], [first, second]) =
            (["value", "modulus"].map(|name| own(name, tree.span(branch))), [0, 1].map(hole));
        let keyword = if *kind == Kind::While { quote!(while) } else { quote!(if) };
        let step = match how {
            Remaining::SubtractOnce => quote!(#value >= #by { #value = #value - #by }),
            Remaining::AddOnce => quote!(#value < 0 { #value = #value + #by }),
            _ => quote!(#value #op #by { #value = 0 }),
        };
        let template = quote!((match (#first, #second) { (mut #value, #by) => { #keyword #step #value } }));
        let reduced = rewriter.edit.step(Intrinsic::Remainder(how), template, vec![node(old), node(modulus)]);
        Some(place.map(node).map_or_else(|| quote!(#reduced), |place| quote!({ #place = #reduced; })))
    });
}

//! Rules that make a minimum or a maximum of an `if`, as those are linear in some semirings and combine in a scatter.
//!
//! `if t < 0 { t = 0 }` becomes `t = if_above(t, 0)`. The functions choose exactly as the `if` does, so the stages that
//! run on real values keep its meaning for NaN.

use super::Rewriter;
use crate::analysis::{Choice, How, Pick, Set, Write, number, tests_of};
use crate::ir::{Effect, Id, Intrinsic, Kind, Op, Tree, node, unanimous};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// Whether `members` is one scalar, and each of its updates keeps the better of it and a candidate in one way.
fn is_selection(rewriter: &Rewriter<'_>, members: Set) -> bool {
    let (facts, carried) = (rewriter.facts, rewriter.carried());
    let wins = |&update: &Id| {
        let [test] = tests_of(facts, &carried.dependence, update, members)[..] else { return None };
        let choice = Choice::of_updates(facts, &test, &[update])?;
        (!carried.dependence.data(choice.candidate).meets(members)).then_some(choice.wins)
    };
    members.iter().count() == 1 && unanimous(members.iter().flat_map(|it| &carried.scalars[it].1).map(wins)).is_some()
}

/// Whether the test of `branch` is on the cycle of some scalars that are no plain selection.
fn is_on_system(rewriter: &Rewriter<'_>, branch: Id, known: &mut Vec<(Set, bool)>) -> bool {
    let members = rewriter.carried().on_cycle[rewriter.tree[branch].kids[0]];
    if let Some(&(_, is_system)) = known.iter().find(|(other, _)| *other == members) {
        return is_system;
    }
    known.push((members, !members.is_empty() && !is_selection(rewriter, members)));
    known[known.len() - 1].1
}

/// The variable, the comparison and the bound of `if s > 9 { s = 9 }`.
fn limit(rewriter: &Rewriter<'_>, branch: Id) -> Option<(Id, Op, f64)> {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let &[test, arm, ..] = tree[branch].kids.get(..).filter(|_| tree[branch].kind == Kind::If)? else { return None };
    let [place, bound] = tree.assignment(tree.sole(arm))?;
    let choice = Choice::of(facts, test, true, &[(facts.graph.values[place], facts.graph.values[bound])])?;
    Some((place, choice.operator().filter(|_| !choice.unordered_wins())?, number(tree, bound)?))
}

/// `if s > 9 { s = 9 } else if s < 0 { s = 0 }` becomes two statements.
pub fn unchain(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, branch| {
        let &[test, arm, second] = &tree[branch].kids[..] else { return None };
        let ((first, _, value), (other, op, bound)) = (limit(rewriter, branch)?, limit(rewriter, tree.sole(second))?);
        // The second test must fail on the value that the first branch leaves.
        let is_passed = if matches!(op, Op::Gt | Op::Ge) { value > bound } else { value < bound };
        let is_chain = is_passed && rewriter.facts.graph.same(first, other) && tree[tree.sole(second)].kids.len() == 2;
        let [whole, arm, second] = [test, arm, second].map(node);
        (is_chain && rewriter.is_on_cycle(test)).then(|| quote!({ if #whole { #arm }; #second }))
    });
}

/// The nodes of `branch` that `pick` does not account for. `None` if they could see its place, change what it reads, or
/// jump past it.
fn rest(rewriter: &Rewriter<'_>, branch: Id, pick: &Pick) -> Option<Vec<Id>> {
    let (tree, effects) = (rewriter.tree, &rewriter.facts.effects);
    let values = pick.updates.iter().map(|&update| tree.resolve(tree[update].kids[1]));
    let picked = Vec::from_iter(pick.updates.iter().copied().chain(values).chain([tree[branch].kids[0]]));
    let is_picked = |id| picked.iter().any(|&part| tree.contains(part, id));
    let is_read = |cell| picked.iter().flat_map(|&part| tree.subtree(part)).any(|id| effects.cell_at[id] == Some(cell));
    let own = effects.root(tree, tree[pick.updates[0]].kids[0]);
    let skips_update = |id| tree.is_jump(id) && pick.updates.iter().any(|&it| id < it && !tree.are_exclusive(id, it));
    let disturbs = |id| effects.between(id, id).iter().any(|write| is_read(write.cell));
    let interferes = |id: Id| tree.is_exit(id) || skips_update(id) || effects.cell_at[id] == own || disturbs(id);
    let rest = Vec::from_iter(
        (tree[branch].first..branch)
            .filter(|&id| !is_picked(id) && !matches!(tree[id].kind, Kind::Block { .. } | Kind::Statement)),
    );
    (!rest.iter().any(|&id| interferes(id))).then_some(rest)
}

/// The value that `pick` gives.
fn picked(rewriter: &mut Rewriter<'_>, branch: Id, pick: &Pick) -> TokenStream {
    let tree = rewriter.tree;
    let name = match pick.op {
        Op::Gt => "if_above",
        Op::Lt => "if_below",
        Op::Ge => "if_at_least",
        _ => "if_at_most",
    };
    let (runtime, name) = (rewriter.options.runtime(tree.span(branch)), Ident::new(name, tree.span(branch)));
    // Only a negative zero adds nothing to every float.
    let operand = |id: Id| {
        let sign = pick.addend.is_some_and(|(_, zero)| id == zero && tree.is_float_literal(id)).then(|| quote!(-));
        {
            let value = node(id);
            quote!(#sign #value)
        }
    };
    let operands = vec![operand(pick.default), operand(pick.candidate)];
    let value = rewriter.edit.intrinsic(Intrinsic::Pick(pick.op), quote!(#runtime::#name), operands);
    let addend = pick.addend.map(|(rest, _)| node(rest)).into_iter();
    rewriter.assumed = rewriter.assumed.or(pick.proof.assumed);
    quote!(#value #(+ #addend)*)
}

/// Whether `id` is a tuple with no part that is cloned. Such a key makes a selection, as it is no number.
fn is_plain_tuple(tree: &Tree, id: Id) -> bool {
    tree.is_list(tree.resolve(id))
        && !tree.subtree(tree.resolve(id)).any(|part| tree.effect(part) == Some(Effect::Copy))
}

pub fn as_picks(rewriter: &mut Rewriter<'_>) {
    let (tree, facts, mut known) = (rewriter.tree, rewriter.facts, Vec::new());
    rewriter.replace_each(|rewriter, branch| {
        // A pick evaluates the operands of the test once, where the `if` may do so twice.
        let test =
            *tree[branch].kids.first().filter(|&&test| tree[branch].kind == Kind::If && rewriter.reads_state(test))?;
        let is_certain = |write: &Write| write.how != How::Reached;
        let pick = Pick::of(facts, branch)
            .filter(|_| !facts.effects.between(tree[test].first, test).iter().any(is_certain))?;
        let update =
            pick.updates.first().copied().or(tree[branch].parent.filter(|&user| tree.assignment(user).is_some()));
        // An element's own value must be the default of a strict pick, for the updates to combine in any order.
        let is_element = update.map(|update| tree[update].kids[0]).is_some_and(|place| {
            rewriter.is_shared_element(place)
                && facts.graph.same(place, pick.default)
                && matches!(pick.op, Op::Lt | Op::Gt)
                && pick.addend.is_none()
                && !is_plain_tuple(tree, pick.candidate)
        });
        let is_system = is_on_system(rewriter, branch, &mut known);
        if pick.updates.is_empty() {
            return (is_element || is_system).then(|| picked(rewriter, branch, &pick));
        }
        let rest = rest(rewriter, branch, &pick).filter(|rest| is_system || is_element && rest.is_empty())?;
        let (place, value) = (node(tree[pick.updates[0]].kids[0]), picked(rewriter, branch, &pick));
        if rest.is_empty() {
            return Some(quote!({ #place = #value; }));
        }
        let (flag, tested, whole) =
            (rewriter.edit.fresh("the test", tree[test].extent.0), rewriter.edit.original(test), node(branch));
        rewriter.edit.replace(test, &flag);
        pick.updates.iter().for_each(|&update| rewriter.edit.replace(update, quote!({})));
        Some(quote!({ let #flag = #tested; #place = #value; #whole }))
    });
}

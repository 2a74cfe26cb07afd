//! The rules for a tie-break: `a < x || (a == x && b < y)` becomes `(a, b) < (x, y)`, which is one order.

use super::Rewriter;
use crate::analysis::Choice;
use crate::analysis::ordering::assignments;
use crate::ir::{Id, Kind, Literal, Op, Setup, Tree, node};
use crate::syntax::own;
use proc_macro2::TokenStream;
use quote::quote;

/// The operands of a comparison by `op` or by its mirror image, the lesser first.
fn ascending(tree: &Tree, id: Id, op: Op) -> Option<[Id; 2]> {
    let id = tree.resolve(id);
    tree.operands(id, op).or_else(|| tree.operands(id, op.mirrored()?).map(|[a, b]| [b, a]))
}

/// Whether `id` can be computed where there is no tie, as a tuple has it. The executor leaves an iteration to the plain
/// loop if a slice lacks the element at its counter.
fn is_plain(rewriter: &Rewriter<'_>, id: Id) -> bool {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    match (&tree[id].kind, &tree[id].kids[..]) {
        (Kind::Var(_), _) => true,
        _ if rewriter.is_shared_element(id) => true,
        (Kind::Index, &[slice, index]) => {
            facts.is_invariant(slice)
                && facts.is_harmless(slice)
                && tree.var(index).is_some()
                && facts.unit_step(index).is_some()
        }
        (Kind::Field(_), &[base]) => is_plain(rewriter, base),
        _ => facts.is_harmless(id),
    }
}

pub fn as_tuples(rewriter: &mut Rewriter<'_>) {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    rewriter.replace_each(|rewriter, id| {
        let [first, tie] = tree.operands(id, Op::Or).filter(|_| rewriter.reads_state(id))?;
        let [equal, second] = tree.operands(tie, Op::And)?;
        let ([a, x], [p, q], strict) =
            (ascending(tree, first, Op::Lt)?, tree.operands(equal, Op::Eq)?, ascending(tree, second, Op::Lt));
        let [b, y] = strict.or_else(|| ascending(tree, second, Op::Le))?;
        let proof = graph.all_equal(&[a, x], &[p, q]).or_else(|| graph.all_equal(&[a, x], &[q, p]))?;
        ([a, x, b, y].iter().all(|&part| tree.contains(id, part)) && is_plain(rewriter, b) && is_plain(rewriter, y))
            .then_some(())?;
        rewriter.assumed = rewriter.assumed.or(proof.assumed);
        // As in "the highest score, and then the lowest number".
        let (is_opposed, [a, b, x, y]) = (rewriter.reads_state(a) != rewriter.reads_state(b), [a, b, x, y].map(node));
        let [b, y] = if is_opposed {
            [y, b].map(|key| quote!(::core::cmp::Reverse(&#key)))
        } else {
            [b, y].map(|key| quote!(&#key))
        };
        let op = if strict.is_some() { Op::Lt } else { Op::Le };
        Some(quote!((&#a, #b) #op (&#x, #y)))
    });
}

/// The place in the part `id` of a tuple, less its `&` and its `Reverse`, and whether it has the latter.
fn bare(tree: &Tree, id: Id) -> (Id, bool) {
    let reversed = tree.function(id, "Reverse").and_then(|it| it.first().copied());
    let part = reversed.unwrap_or(id);
    (tree.borrowed(part).unwrap_or(part), reversed.is_some())
}

/// A selection by key compares one part of one target. Where it compares a tuple of several, a list of those tuples becomes that target:
///
/// ```text
/// if (s, n) < (best[k], at[k]) { best[k] = s; at[k] = n }        if (s, n) < both[k] { both[k] = (s, n); best[k] = s; at[k] = n }
/// ```
pub fn as_one_key(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    rewriter.replace_each(|rewriter, branch| {
        let (Kind::If, &[test, then]) = (&tree[branch].kind, &tree[branch].kids[..]) else { return None };
        let test = tree.operands(test, Op::And).map_or(test, |[_, comparison]| comparison);
        let Kind::Binary(op) = tree[test].kind else { return None };
 ( tree[test].kids.iter().all(|&side| tree.is_list(side)) && rewriter.reads_state(test)).then_some(())?;
        let literal = Literal { test, value: facts.graph.values[test], holds: Some(true) };
        let Choice { key, candidate, proof, .. } = Choice::of_updates(facts, &literal, &assignments(tree, then))?;
        let [keys, candidates] = [key, candidate].map(|side| Vec::from_iter(tree[side].kids.iter().map(|&part| bare(tree, part))));
        let access = |&(place, _): &(Id, bool)| {
            let [access] = tree.accesses(place)[..] else { return None };
            (rewriter.is_shared_element(place) && tree.outer_path(tree[access].kids[0]).is_some()).then_some(access)
        };
        let accesses = keys.iter().map(access).collect::<Option<Vec<_>>>()?;
        let index = tree[accesses[0]].kids[1];
        let is_repeatable = candidates.iter().map(|it| it.0).chain([index]).all(|id| rewriter.is_repeatable(id) && !rewriter.reads_state(id));
        let is_alone = |&access: &Id| tree.outer_path(tree[access].kids[0]).is_some_and(|it| facts.effects.related(&it).iter().all(|it| tree.contains(branch, it.top)));
        let is_one = accesses.iter().all(|it| facts.graph.same(tree[*it].kids[1], index) && is_alone(it));
        // A key that is cloned as it is assigned cannot be moved into the tuple too.
 let is_copied = !tree.subtree(then).any(|id| tree.effect(id) == Some(crate::ir::Effect::Copy));
 (is_repeatable && is_copied && is_one && proof.assumed.is_none() && !tree.is_list(tree.resolve(index))).then_some(())?;
        let (span, both) = (tree.span(key), rewriter.edit.variable(&tree.text(key), tree[key].extent.0));
        let (runtime, [at, len, items]) = (rewriter.options.runtime(span), ["at", "len", "items"].map(|name| own(name, span)));
        let wrapped = |part: TokenStream, is_reversed| if is_reversed { quote!(::core::cmp::Reverse(#part)) } else { part };
        let old = keys.iter().zip(&accesses).map(|(&(place, is_reversed), &access)| {
            let place = tree.rewritten(place, &|id| (id == tree[access].kids[1]).then(|| quote!(#at)));
            wrapped(quote!(#runtime::copy_of(&#place)), is_reversed)
        });
        let lengths = accesses.iter().map(|&access| tree.tokens(tree[access].kids[0]));
        // The list must cost little beside the loop.
        rewriter.setups.push(Setup::Once(quote!(let ::core::option::Option::Some(mut #both) = {
            use #runtime::Probed as _;
            let #len = [#(#lengths.parallel_reduce_probe().length()),*];
            (#len.iter().all(|#at| *#at == #len[0]) && #len[0] <= #items.left() / 8)
                .then(|| <::std::vec::Vec<_> as ::core::iter::FromIterator<_>>::from_iter(::core::iter::Iterator::map(0..#len[0], |#at| (#(#old,)*))))
        })));
        let new = Vec::from_iter(candidates.iter().map(|&(part, is_reversed)| wrapped(node(part), is_reversed)));
        let (index, rest) = (node(index), node(then));
        let sides = if tree[test].kids[0] == key { [quote!(#both[#index]), quote!((#(#new,)*))] } else { [quote!((#(#new,)*)), quote!(#both[#index])] };
        let (guard, [left, right]) = (tree.operands(tree[branch].kids[0], Op::And).map(|[guard, _]| node(guard)).into_iter(), sides);
        Some(quote!(if #(#guard &&)* #left #op #right { #both[#index] = (#(#new,)*); #rest }))
    });
}

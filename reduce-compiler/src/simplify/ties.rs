//! The rule for a tie-break: `a < x || (a == x && b < y)` becomes `(a, b) < (x, y)`, which is one order.

use super::Rewriter;
use crate::ir::{Id, Kind, Op, Tree, node};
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
        let [first, tie] = tree.operands(id, Op::Or).filter(|_| rewriter.is_on_cycle(id))?;
        let [equal, second] = tree.operands(tie, Op::And)?;
        let ([a, x], [p, q], strict) =
            (ascending(tree, first, Op::Lt)?, tree.operands(equal, Op::Eq)?, ascending(tree, second, Op::Lt));
        let [b, y] = strict.or_else(|| ascending(tree, second, Op::Le))?;
        let proof = graph.all_equal(&[a, x], &[p, q]).or_else(|| graph.all_equal(&[a, x], &[q, p]))?;
        ([a, x, b, y].iter().all(|&part| tree.contains(id, part)) && is_plain(rewriter, b) && is_plain(rewriter, y))
            .then_some(())?;
        rewriter.assumed = rewriter.assumed.or(proof.assumed);
        // As in "the highest score, and then the lowest number".
        let (is_opposed, [a, b, x, y]) = (rewriter.is_on_cycle(a) != rewriter.is_on_cycle(b), [a, b, x, y].map(node));
        let [b, y] = if is_opposed {
            [y, b].map(|key| quote!(::core::cmp::Reverse(&#key)))
        } else {
            [b, y].map(|key| quote!(&#key))
        };
        let op = if strict.is_some() { Op::Lt } else { Op::Le };
        Some(quote!((&#a, #b) #op (&#x, #y)))
    });
}

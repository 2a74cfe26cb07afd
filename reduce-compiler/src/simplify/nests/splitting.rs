//! Splits one loop where a test of its counter changes, so that a subscript which the test protects is in range in all of a loop.
//!
//! ```text
//! for j in 0..n { b[j] = if j >= w { a[j - w] } else { 0 } }
//! for _ in 0..1 { for j in 0..min(w, n) { b[j] = 0 } for j in max(w, 0)..n { b[j] = a[j - w] } }
//! ```
//!
//! The new bounds are evaluated only if the range has an item, as the expansion of one loop asks that first.

use crate::ir::{Edit, Id, Kind, Op, Origin, Tree, node};
use quote::quote;

/// Whether `id` is made of variables from outside, once those of `let`s are written out.
fn is_outer(tree: &Tree, id: Id) -> bool {
    let id = tree.resolve(id);
    tree.var(id).is_none_or(|var| tree.origin(var) == Origin::Outer)
        && tree[id].kids.iter().all(|&kid| is_outer(tree, kid))
}

pub(super) fn splitting(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let tree = edit.tree;
    let (Kind::For, &[_, body], false) = (&tree[id].kind, &tree[id].kids[..], tree[id].is_edited) else {
        return None;
    };
    let (((start, end, is_inclusive), is_reversed), counter) = (tree.range_of(id)?, tree.pattern(id).variable()?);
    (tree.subtree(body).all(|part| !tree.is_loop(part) && !tree.is_jump(part))).then_some(())?;
    let is_shifted = |part: Id| tree.operands(part, Op::Sub).is_some_and(|[it, _]| tree.var(it) == Some(counter));
    let threshold = |&statement: &Id| {
        let [place, branch] =
            tree.assignment(tree.sole(statement)).map_or([None, Some(tree.sole(statement))], |it| it.map(Some));
        let (test, arms) =
            tree[branch?].kids.split_first().filter(|_| branch.is_some_and(|it| tree[it].kind == Kind::If))?;
        let (&Kind::Binary(op), &[left, right]) = (&tree[*test].kind, &tree[*test].kids[..]) else { return None };
        let (op, threshold) = if tree.var(left) == Some(counter) { (op, right) } else { (op.mirrored()?, left) };
        let (then, otherwise) = (arms.first().copied(), arms.get(1).copied());
        let [below, above] = match op {
            Op::Ge => [otherwise, then],
            Op::Lt => [then, otherwise],
            _ => return None,
        };
        let is_tested = [left, right].iter().any(|&side| tree.var(side) == Some(counter)) && is_outer(tree, threshold);
        (is_tested && tree.subtree(above?).any(is_shifted)).then_some((statement, place, threshold, [below, above]))
    };
    let (statement, place, threshold, arms) = tree[body].kids.iter().find_map(threshold)?;
    let (pattern, threshold, [start, end]) =
        (edit.pattern(tree.pattern(id)), edit.written_out(threshold), [start, end].map(node));
    let (rev, to) = (is_reversed.then(|| quote!(.rev())), if is_inclusive { quote!(..=) } else { quote!(..) });
    // An inclusive range that ends below the threshold has an empty second part, and so runs as written.
    let ranges =
        [quote!(#start..::core::cmp::min(#threshold, #end)), quote!(::core::cmp::max(#threshold, #start) #to #end)];
    let part = |(range, arm): (_, Option<Id>)| {
        let (place, arm) = (place.map(node).into_iter(), arm.map(node));
        let own = quote!(#(#place =)* #arm);
        let statements = tree[body].kids.iter().map(|&it| if it == statement { own.clone() } else { node(it) });
        (!own.is_empty() || tree[body].kids.len() > 1)
            .then(|| quote!(for #pattern in (#range) #rev { #(#statements;)* }))
    };
    let mut loops = Vec::from_iter(ranges.into_iter().zip(arms).filter_map(part));
    if is_reversed {
        loops.reverse();
    }
    edit.replace(id, if loops.len() > 1 { quote!(for _ in 0..1 { #(#loops)* }) } else { quote!(#(#loops)*) });
    Some(())
}

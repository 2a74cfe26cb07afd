//! Rules that turn writes through a `&mut` into writes of the place that it names.

use super::Rewriter;
use crate::ir::{Fresh, Id, Intrinsic, Kind, Pattern, Setup, node};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

/// `let p = &mut self.total; *p += x` becomes `self.total += x`.
pub fn inline(rewriter: &mut Rewriter<'_>) {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    rewriter.replace_each(|rewriter, binder| {
        let (Kind::Let, &[value]) = (&tree[binder].kind, &tree[binder].kids[..]) else { return None };
        let var = tree.pattern(binder).variable()?;
        let place = tree.lent(value)?;
        (rewriter.open_cell(place).is_some() || rewriter.is_shared_element(place)).then_some(())?;
        let uses = Vec::from_iter((binder..=tree[binder].parent?).filter(|&id| tree.var(id) == Some(var)));
        let indices = tree.indices(place);
        let is_plain = |&id: &Id| {
            tree.assignment_to(id).or(tree.lender_of(id)).is_none()
                && !tree.is_captured(id)
                && !rewriter.edit.touches(id)
        };
        (uses.iter().all(is_plain) && indices.iter().all(|&index| tree.range(index).is_none())).then_some(())?;
        // The borrow checks the index, so some use must be sure to. A key needs no check.
        let is_key = |&index: &Id| tree.callee(tree.resolve(index)).is_some_and(|callee| callee.is_lookup());
        let is_checked = indices.iter().all(is_key) || uses.iter().any(|&id| graph.run_together(id, binder));
        (is_checked || matches!(indices[..], [index] if !tree.is_aggregate(tree.resolve(index)))).then_some(())?;
        // The type of the `let` may take the place through a `Deref`, to other elements than its own `Index` gives.
        if let Some(ty) = tree.pattern(binder).ty().filter(|_| indices.is_empty()) {
            let (runtime, place) = (rewriter.options.runtime(tree.span(place)), tree.tokens(place));
            let coerced = quote!(#runtime::coerced::<#ty, _>(&#place));
            rewriter.setups.push(Setup::Once(quote!(#runtime::answer(|| #runtime::ask(&#coerced).is_faithful()))));
        }
        let names = Vec::from_iter(indices.iter().map(|&index| rewriter.edit.fresh_for(index)));
        let check = (!is_checked).then(|| {
            let (target, index) = (tree[tree.accesses(place)[0]].kids[0], &names[0]);
            let (runtime, target) = (rewriter.options.runtime(tree.span(target)), node(target));
            let operands = vec![quote!(#index), quote!(#target.len())];
            let check = rewriter.edit.intrinsic(Intrinsic::InBounds, quote!(#runtime::in_bounds), operands);
            quote!(let _ = #check;)
        });
        let values = Vec::from_iter(indices.iter().map(|&index| rewriter.edit.original(index)));
        indices.iter().zip(&names).for_each(|(&index, name)| rewriter.edit.replace(index, name));
        let place = node(place);
        for id in uses {
            match tree.projection_of(id) {
                Some(deref) if tree[deref].kind == Kind::Deref => rewriter.edit.relocate(deref, &place),
                None if tree.method_on(id).is_none() => rewriter.edit.relocate(id, quote!(&mut #place)),
                _ => rewriter.edit.relocate(id, &place),
            }
        }
        Some(quote!(#(let #names = #values;)* #check))
    });
}

/// An `iter_mut()` in the source of an inner loop.
struct Lending {
    items: Id,
    target: Id,
    item: Pattern,
}

/// Finds the first `target.iter_mut()` in `source`, and quotes `pattern` with `index` in the place of its item.
fn by_index(
    rewriter: &mut Rewriter<'_>,
    source: Id,
    pattern: &Pattern,
    index: &Fresh,
) -> Option<(Lending, TokenStream)> {
    let (tree, kids) = (rewriter.tree, &rewriter.tree[source].kids);
    let lends = tree.method(source, "iter_mut").is_some() || tree.lent(source).is_some();
    if lends && pattern.variable().is_some() && rewriter.open_path(kids[0]).is_some() {
        return Some((Lending { items: source, target: kids[0], item: pattern.clone() }, quote!(#index)));
    } else if tree.method(source, "take skip").is_some() {
        return by_index(rewriter, kids[0], pattern, index);
    }
    let parts = pattern.tuple().filter(|parts| parts.len() == 2)?;
    let sides = if tree.method(source, "zip").is_some() {
        vec![(kids[0], 0), (*kids.get(1)?, 1)]
    } else {
        vec![(tree.method(source, "enumerate")?[0], 1)]
    };
    sides.into_iter().find_map(|(side, position)| {
        let (lending, own) = by_index(rewriter, side, parts[position], index)?;
        let other = rewriter.edit.pattern(parts[1 - position]);
        Some((lending, if position == 0 { quote!((#own, #other)) } else { quote!((#other, #own)) }))
    })
}

/// An inner `for (s, x) in sums.iter_mut().zip(row)` becomes a loop over the indices of `sums`.
pub fn index_inner_loops(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, inner| {
        let (Kind::For, &[source, body]) = (&tree[inner].kind, &tree[inner].kids[..]) else { return None };
        let index = rewriter.edit.fresh("_", tree[source].extent.0);
        let (Lending { items, target, item }, pattern) = by_index(rewriter, source, tree.pattern(inner), &index)?;
        // Any other type would be an error, which a loop that the user has not asked for must never get.
        (!rewriter.options.is_quiet || tree.hints(target).nesting.depth > 0).then_some(())?;
        let (span, [lent, whole]) = (tree[items].extent.0, [items, target].map(|id| tree.tokens(id)));
        let runtime = rewriter.options.runtime(span);
        // A type may have an `iter_mut` of its own, over other elements.
        rewriter
            .setups
            .push(Setup::Once(quote_spanned!(span=> #runtime::layout(#lent).is((#whole).len(), || &(#whole)[0]))));
        let (label, item, [source, body, target]) =
            (tree[inner].syntax.label.iter(), rewriter.edit.pattern(&item), [source, body, target].map(node));
        rewriter.edit.replace(items, quote!(0..#target.len()));
        Some(
            quote!(#(#label:)* for #pattern in #source { let #item = &mut #target[#index]; #body }).into_token_stream(),
        )
    });
}

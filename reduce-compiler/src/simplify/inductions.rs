//! The rule for a second counter.
//!
//! In `for x in xs { out[k] = f(x); k += 1 }` the value of `k` follows from the number of the iteration. Written so, it is
//! no scan, and `out[k]` has a unit stride.

use super::Rewriter;
use crate::ir::{Id, Increment, Intrinsic, Kind, Op, Setup, Tree, node};
use crate::syntax::own;
use proc_macro2::Span;
use quote::quote;

/// Whether the value of `id` goes into a subscript, which shows that it is an integer.
fn is_in_subscript(tree: &Tree, id: Id) -> bool {
    let passes = |&(parent, _): &(Id, Id)| {
        matches!(tree[parent].kind, Kind::Binary(Op::Add | Op::Sub | Op::Mul) | Kind::Cast(_))
    };
    tree.ancestry(id).find(|pair| !passes(pair)).is_some_and(|(_, child)| tree.is_subscript(child))
}

pub fn replace(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    // The setups of other rules name the fields of an item, which a new counter would move.
    if facts.code.source.is_plain() || facts.code.setups.iter().any(|setup| matches!(setup, Setup::Once(_))) {
        return;
    }
    for (cell, updates) in &rewriter.carried().scalars {
        let (&[update], path) = (&updates[..], &facts.effects.cells[*cell]) else { continue };
        let Some(Increment { place, ascends, step, .. }) =
            Increment::of(tree, update).filter(|_| facts.graph.is_unconditional(update))
        else {
            continue;
        };
        let Some(size) = tree.integer(step).and_then(|size| i8::try_from(size).ok()) else { continue };
        let (step, related) = (if ascends { size } else { -size }, facts.effects.related(path));
        let reads = Vec::from_iter(related.iter().map(|mention| mention.top).filter(|&id| !tree.contains(update, id)));
        let is_plain =
            |&id: &Id| tree.path(id).as_ref() == Some(path) && tree.bases(id).count() == tree.bases(place).count();
        let is_indexing = |id| tree.path(tree.resolve(id)).as_ref() == Some(path) && is_in_subscript(tree, id);
        // A variable that a rule has brought in is not there yet where the start is taken.
        let is_late = tree.vars[path.var].is_ours;
        if is_late || !reads.iter().all(is_plain) || !tree.ids().any(is_indexing) || facts.code.claim(path).is_some() {
            continue;
        }
        let ordinal =
            rewriter.ordinal.get_or_insert_with(|| rewriter.edit.fresh("the index", facts.code.keyword)).clone();
        let (start, runtime, variable) =
            (rewriter.edit.fresh_for(place), rewriter.options.runtime(tree.span(place)), tree.tokens(place));
        let kids = vec![quote!(#start), quote!(#ordinal)];
        let before = rewriter.edit.intrinsic(Intrinsic::Induction(step), quote!(#runtime::advanced::<#step, _>), kids);
        let size = node(Increment::of(tree, update).map_or(update, |it| it.step));
        let progress = own("progress", Span::mixed_site());
        let after = if ascends { quote!(#before + #size) } else { quote!(#before - #size) };
        reads
            .iter()
            .for_each(|&read| rewriter.edit.replace(read, if read < update { quote!(#before) } else { after.clone() }));
        // The step still panics if it overflows.
        rewriter.edit.replace(update, quote!({ let _ = #after; }));
        rewriter.before.extend(quote!(let #start = #variable;));
        let after = quote!(#variable = #runtime::stepped_by(#variable, #step, #progress););
        rewriter.setups.push(Setup::Around { before: quote!(), after });
    }
}

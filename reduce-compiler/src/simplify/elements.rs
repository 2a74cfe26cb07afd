//! Rules for an element whose index is the same in every iteration, like `acc[0]` or `y[i]` in a loop over `j`. It is a
//! scalar like any other.

use super::Rewriter;
use crate::analysis::counter_values;
use crate::ir::{Id, Kind, Setup, Tree, node};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

/// The most iterations of an inner loop that is written out, and the most nodes that it may then have.
const MOST_UNROLLED: usize = 8;
const MOST_NODES: usize = 2000;

/// Writes out `for d in 0..3 { low[d] = … }`, so that each index is a literal.
pub fn unroll(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let written = facts.effects.mentions.iter().filter(|mention| mention.writer.is_some());
    let counted = BTreeSet::from_iter(
        written.filter_map(|mention| tree.binder(tree.var(tree.resolve(tree[mention.access?].kids[1]))?)),
    );
    rewriter.replace_each(|rewriter, inner| {
        let values = counted.get(&inner).and_then(|_| counter_values(tree, inner))?;
        let is_small = values.len() <= MOST_UNROLLED && values.len() * tree.subtree(inner).count() <= MOST_NODES;
        let is_straight = !tree.subtree(inner).any(|id| tree.is_exit(id)) && facts.graph.jumps_to(inner).is_empty();
        tree.pattern(inner).variable().filter(|&counter| is_small && is_straight && !tree.vars[counter].mutable)?;
        let counter = rewriter.edit.pattern(tree.pattern(inner));
        let block = node(tree[inner].kids[1]);
        let values = values.map(Literal::usize_suffixed);
        Some(quote!({ #({ let #counter = #values; #block };)* }))
    });
}

/// Puts variables in the place of the elements of a container whose indices are all invariant.
pub fn as_scalars(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    for path in facts.effects.cells[..facts.effects.outer].iter().filter(|path| facts.code.claim(path).is_none()) {
        let fixed = |access: Id| facts.is_invariant(tree[access].kids[1]);
        let related = facts.effects.related(path).into_iter();
        let accesses = related.map(|it| it.access.filter(|&access| it.path == *path && fixed(access)));
        if let Some(accesses) = accesses.collect::<Option<Vec<_>>>()
            && let Some(setup) = borrowed(rewriter, &accesses).or_else(|| copied(rewriter, &accesses))
        {
            rewriter.setups.push(setup);
        }
    }
}

/// The test that the elements at `accesses` exist, if the body compares them and hands them on to each other, as a cascade does.
fn test_of_length(rewriter: &Rewriter<'_>, accesses: &[Id]) -> Option<Setup> {
    let (tree, runtime) = (rewriter.tree, rewriter.options.runtime(rewriter.tree.span(accesses[0])));
    let is_compared = accesses.iter().any(|&it| matches!(tree.user(it), Some(Kind::Binary(op)) if op.is_comparison()));
    let is_handed = |&access: &Id| {
        tree.assignment_to(access)
            .and_then(|it| tree.assignment(it))
            .is_some_and(|[_, value]| accesses.contains(&tree.resolve(value)))
    };
    let last =
        accesses.iter().map(|&it| tree.integer(tree[it].kids[1])).collect::<Option<Vec<_>>>()?.into_iter().max()?;
    let container = tree.hoisted(tree[accesses[0]].kids[0]);
    (is_compared && accesses.iter().any(is_handed)).then(|| {
        Setup::Once(quote!((#last + 1..usize::MAX).contains(&{ use #runtime::Probed as _; #container.parallel_reduce_probe().length() })))
    })
}

/// One element is borrowed for the whole run. That must not panic where the plain loop would not.
fn borrowed(rewriter: &mut Rewriter<'_>, accesses: &[Id]) -> Option<Setup> {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let is_one = accesses.iter().all(|&access| facts.graph.same(tree[access].kids[1], tree[accesses[0]].kids[1]));
    (is_one && accesses.iter().any(|&access| facts.is_certain(access))).then_some(())?;
    let (name, place) = (rewriter.edit.fresh_for(accesses[0]), tree.hoisted(accesses[0]));
    accesses.iter().for_each(|&access| rewriter.edit.replace(access, quote!(*#name)));
    Some(Setup::Around { before: quote!(let #name = &mut #place;), after: TokenStream::new() })
}

#[derive(PartialEq)]
enum Step<'t> {
    Index(usize),
    Field(&'t syn::Member),
}

/// The fields and literal indices from the element `access` down to the place `id`, the last first.
fn route(tree: &Tree, id: Id, access: Id) -> Option<Vec<Step<'_>>> {
    let step = |id: Id| match &tree[id].kind {
        Kind::Index => tree.integer(tree[id].kids[1]).map(Step::Index),
        Kind::Field(member) => Some(Step::Field(member)),
        _ => None,
    };
    tree.bases(id).take_while(|&base| base >= access).map(step).collect()
}

/// Several elements with literal indices are copied, and written back.
fn copied(rewriter: &mut Rewriter<'_>, accesses: &[Id]) -> Option<Setup> {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let routed = |&access: &Id| Some((tree.whole_place(access), route(tree, tree.whole_place(access), access)?));
    let places = accesses.iter().map(routed).collect::<Option<Vec<_>>>()?;
    let index = |access: &Id| tree.integer(tree[*access].kids[1]);
    let reached = accesses.iter().filter(|&&access| facts.is_certain(access)).filter_map(index).max();
    let test = test_of_length(rewriter, accesses).filter(|_| accesses.iter().any(|access| index(access) > reached));
    let is_safe = |(access, (place, route)): (&Id, &(Id, Vec<Step<'_>>))| {
        let is_in_range = match tree.accesses(*place).len() {
            1 => index(access) <= reached || test.is_some(),
            _ => places.iter().any(|(id, other)| other == route && facts.is_certain(*id)),
        };
        is_in_range
            && tree.changer_of(*place) == tree.assignment_to(*place)
            && places.iter().all(|(_, other)| other == route || !other.ends_with(route))
    };
    accesses.iter().zip(&places).all(is_safe).then_some(())?;
    rewriter.setups.extend(test);
    let (mut before, mut after, mut done) = (TokenStream::new(), TokenStream::new(), Vec::new());
    for (place, route) in places.iter().filter(|(place, _)| tree.assignment_to(*place).is_some()) {
        if !done.contains(&route) {
            let (name, element) = (rewriter.edit.fresh_for(*place), tree.hoisted(*place));
            let name = rewriter.edit.mutable(name);
            places.iter().filter(|(_, other)| other == route).for_each(|(id, _)| rewriter.edit.replace(*id, &name));
            before.extend(quote!(let mut #name = #element;));
            after.extend(quote!(#element = #name;));
            done.push(route);
        }
    }
    Some(Setup::Around { before, after })
}

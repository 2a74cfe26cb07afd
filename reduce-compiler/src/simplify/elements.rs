//! Rules for an element whose index is the same in every iteration, like `acc[0]` or `y[i]` in a loop over `j`. It is a
//! scalar like any other.

use super::Rewriter;
use crate::analysis::{Facts, Mention, counter_values};
use crate::ir::{Id, Kind, Nesting, Setup, Tree, node};
use crate::syntax::Strategy;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

/// The most iterations of an inner loop that is written out, and the most nodes that it may then have.
const MOST_UNROLLED: usize = 8;
const MOST_NODES: usize = 2000;
/// The most elements of a matrix that become scalars.
const LARGEST_MATRIX: usize = 16;

/// The inner loop whose counter is the first subscript of `mention`. In a row of a small matrix it is the last.
fn counting_loop(facts: &Facts<'_>, mention: &Mention) -> Option<Id> {
    let tree = facts.tree;
    let binder = |index: Id| tree.binder(tree.var(tree.resolve(index))?);
    match tree.indices(tree.whole_place(mention.access?))[..] {
        [row, column] if tree.integer(row).is_some() => {
            let updates = facts.effects.related(&mention.path).into_iter().filter(|it| it.writer.is_some()).count();
            let is_small =
                |&inner: &Id| counter_values(tree, inner).is_some_and(|it| it.len() * updates <= LARGEST_MATRIX);
            binder(column).filter(is_small)
        }
        ref indices => binder(*indices.first()?),
    }
}

/// Writes out `for d in 0..3 { low[d] = … }`, so that each index is a literal.
pub fn unroll(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let written = facts.effects.mentions.iter().filter(|mention| mention.writer.is_some());
    let counted = BTreeSet::from_iter(written.filter_map(|mention| counting_loop(facts, mention)));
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

/// Whether the elements at `accesses` should be copied, though the body may pass them by: they are a few that are declared as numbers, or the
/// body compares them and hands them on to each other, as a cascade does. Every iteration pays for each scalar, but for only one cell of a scatter.
fn are_copied(tree: &Tree, accesses: &[Id]) -> bool {
    let is_compared = accesses.iter().any(|&it| matches!(tree.user(it), Some(Kind::Binary(op)) if op.is_comparison()));
    let is_handed = |&access: &Id| {
        tree.assignment_to(access)
            .and_then(|it| tree.assignment(it))
            .is_some_and(|[_, value]| accesses.contains(&tree.resolve(value)))
    };
    let Nesting { depth, has_numbers, .. } = tree.hints(tree[accesses[0]].kids[0]).nesting;
    let is_number = |&access: &Id| tree.accesses(tree.whole_place(access)).len() == depth;
    let updates = accesses.iter().filter_map(|&access| tree.assignment_to(tree.whole_place(access))).count();
    has_numbers && updates <= LARGEST_MATRIX && accesses.iter().all(is_number)
        || is_compared && accesses.iter().any(is_handed)
}

/// The test that these `places` exist, whose subscripts are literals.
fn test_of_lengths(rewriter: &Rewriter<'_>, places: &[Id]) -> Setup {
    let (tree, runtime) = (rewriter.tree, rewriter.options.runtime(rewriter.tree.span(places[0])));
    let mut tests = Vec::<TokenStream>::new();
    for access in places.iter().flat_map(|&place| BTreeSet::from_iter(tree.accesses(place))) {
        let (container, index) = (tree.hoisted(tree[access].kids[0]), tree.integer(tree[access].kids[1]));
        let length = quote!({ use #runtime::Probed as _; #container.parallel_reduce_probe().length() });
        let test = quote!((#index + 1..usize::MAX).contains(&#length));
        tests.extend(tests.iter().all(|it| it.to_string() != test.to_string()).then_some(test));
    }
    Setup::Once(quote!(#(#tests)&&*))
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
    let is_reached = |(access, (place, route)): &(&Id, &(Id, Vec<Step<'_>>))| match tree.accesses(*place).len() {
        1 => index(access) <= reached,
        _ => places.iter().any(|(id, other)| other == route && facts.is_certain(*id)),
    };
    let doubtful =
        Vec::from_iter(accesses.iter().zip(&places).filter(|it| !is_reached(it)).map(|(_, (place, _))| *place));
    let is_apart = |(place, route): &(Id, Vec<Step<'_>>)| {
        tree.changer_of(*place) == tree.assignment_to(*place)
            && places.iter().all(|(_, other)| other == route || !other.ends_with(route))
    };
    let may_test =
        || are_copied(tree, accesses) && matches!(rewriter.options.strategy, Strategy::Auto | Strategy::Ordered);
    (places.iter().all(is_apart) && (doubtful.is_empty() || may_test())).then_some(())?;
    let test = (!doubtful.is_empty()).then(|| test_of_lengths(rewriter, &doubtful));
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

//! Cuts the outermost loop of a triangular nest into strips, so that most of its work is in a nest whose rows are independent.
//!
//! In an elimination, the rows below a strip take all its pivots at once, while they are in the cache:
//!
//! ```text
//! for k in 0..n { for i in k + 1..n { B } }
//! for s in strips(0..n) { for k in s { for i in k + 1..s.end { B } } for i in s.end..n { for k in s { B } } }
//! ```
//!
//! In a factorization by rows, those of a strip first take all the columns that earlier strips have finished:
//!
//! ```text
//! for i in 0..n { for j in 0..=i { B } }
//! for s in strips(0..n) { for i in s { for j in 0..s.start { B } } for i in s { for j in s.start..=i { B } } }
//! ```
//!
//! Both keep the order of any two iterations that meet, if none of those is later in one loop and earlier in the other.

use super::{affine, has_kernel};
use crate::analysis::Affine;
use crate::analysis::nest::{Item, Nest, Side};
use crate::emit;
use crate::findings::Summary;
use crate::ir::{Edit, Id, Kind, Tree, node};
use crate::parts::at_hand;
use crate::pipeline::Taken;
use crate::plan::Surroundings;
use crate::plan::tiling::{Tiling, keeps_plain_order};
use crate::syntax::Options;
use proc_macro2::Span;
use quote::quote;

/// The pivots whose rows stay in the first cache, and the rows that give each of a few threads some work.
const PIVOTS: usize = 8;
const ROWS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Triangle {
    /// The inner loop starts at the outer counter.
    Upper,
    /// It ends there.
    Lower,
}

/// The shape of the two outermost loops of `nest`, if they may be cut into strips.
fn triangle(nest: &Nest) -> Option<Triangle> {
    let (Item::Loop(1, body), rest) = nest.body.split_first()? else { return None };
    let ([low, high], counter) = (&nest.levels[1].ends, Affine::counter(nest.levels[0].counter?));
    let offset = |end: &Affine| end.clone().plus(-1, &counter)?.constant();
    let triangle = match (offset(low), offset(high)) {
        (Some(0 | 1), _) if !nest.has(high, 0) && rest.is_empty() => Triangle::Upper,
        // What follows the inner loop runs as written, so it must not be a nest with as much work.
        (_, Some(-1 | 0)) if !nest.has(low, 0) && Item::loops(rest).len() < 2 => Triangle::Lower,
        _ => return None,
    };
    let is_inner = |access: usize| nest.chain(nest.accesses[access].level).any(|level| level == 1);
    let is_overtaken = |pair @ [first, _]: [usize; 2]| {
        let before = Side::First.counter(if is_inner(first) { 1 } else { 0 });
        nest.may_meet(pair, &[], vec![nest.precedes(0), Side::Second.counter(1).below(&before)])
    };
    let all = || 0..nest.accesses.len();
    let mut pairs = all().flat_map(|first| all().filter(|&second| is_inner(second)).map(move |second| [first, second]));
    let is_plain = nest.levels[..2].iter().all(|level| !level.is_reversed && !level.is_short)
        && !Item::loops(body).is_empty()
        && nest.extremes.is_empty()
        && nest.selections.is_empty()
        && nest.sequel.is_empty()
        && nest.swap.is_none()
        && !nest.has_opaque_calls;
    (is_plain && !pairs.any(is_overtaken)).then_some(triangle)
}

/// The loop `id` of a function's `tree` in strips, and the number of its parallel nest among the statements for each.
fn cut(tree: &Tree, id: Id, triangle: Triangle, options: &Options) -> Option<(Tree, usize)> {
    let (&first, rest) = tree[tree[id].kids[1]].kids.split_first()?;
    let inner = Some(tree.sole(first)).filter(|&it| tree[it].kind == Kind::For)?;
    let ((_, _, false), (start, end, is_inclusive)) = (tree.range(tree[id].kids[0])?, tree.range(tree[inner].kids[0])?)
    else {
        return None;
    };
    // The two counters must have one type.
    let is_cast = |part: Id| matches!(tree[part].kind, Kind::Cast(_));
    (!tree.subtree(tree[inner].kids[0]).any(is_cast)
        && !tree.subtree(id).any(|part| tree[part].syntax.label.is_some()))
    .then_some(())?;
    let (mut edit, runtime) = (Edit::new(tree, tree.keyword(id)), options.runtime(Span::mixed_site()));
    let [low, high] =
        ["the start of the strip", "the end of the strip"].map(|shown| edit.fresh(shown, tree.keyword(id)));
    let [outer_pattern, pattern] = [id, inner].map(|it| edit.pattern(tree.pattern(it)));
    let [range, start, end] = [tree[id].kids[0], start, end].map(node);
    let [body, rest] =
        [&tree[tree[inner].kids[1]].kids, rest].map(|parts| Vec::from_iter(parts.iter().map(|&it| node(it))));
    let (to, bound) = if is_inclusive { (quote!(..=), quote!(#end + 1)) } else { (quote!(..), end.clone()) };
    let (width, parallel, statements) = match triangle {
        Triangle::Upper => (
            PIVOTS,
            1,
            quote! {
                for #outer_pattern in #low..#high { for #pattern in #start..::core::cmp::min(#high, #bound) { #(#body;)* } }
                for #pattern in #high #to #end { for #outer_pattern in #low..#high { #(#body;)* } }
            },
        ),
        Triangle::Lower => (
            ROWS,
            0,
            quote! {
                for #outer_pattern in #low..#high { for #pattern in #start..#low { #(#body;)* } }
                for #outer_pattern in #low..#high { for #pattern in ::core::cmp::max(#start, #low) #to #end { #(#body;)* } #(#rest;)* }
            },
        ),
    };
    (triangle == Triangle::Lower || !is_inclusive).then_some(())?;
    let strips = quote!({ for (#low, #high) in #runtime::nest::strips(#range, #width) { #statements } });
    Some((edit.body(strips, None, quote!(_)).0, parallel))
}

/// Takes the loop `id` of a function's `tree`, which is the affine `nest` of `body`, in strips.
pub(super) fn take(
    tree: &Tree,
    id: Id,
    (body, nest): (&Tree, &Nest),
    surroundings: &Surroundings<'_>,
    options: &Options,
) -> Option<Taken> {
    let (strips, parallel) = cut(tree, id, triangle(nest).filter(|_| !options.alone)?, options)?;
    let whole = strips.sole(strips.root());
    let rows = strips.sole(strips[strips[whole].kids[1]].kids[parallel]);
    let (ref own_body, ref own) = affine(&strips, rows, surroundings, options)?;
    let tiling = Tiling::of(own_body, own, true, options.environment.checks_overflow)?;
    (tiling.ownership.is_some() && own.first_dependence().is_none() && keeps_plain_order(own_body, own))
        .then_some(())?;
    let name = nest.levels[0].counter.map_or("_", |var| &body.vars[var].shown);
    let explanation = format!(
        "`{name}` is cut into strips. For the iterations that are independent within one:\n{}",
        tiling.explanation(own_body, own)
    );
    let expansion = if !(has_kernel(nest, options) && has_kernel(own, options)) {
        tree.unparenthesized(id)
    } else {
        let tiled = emit::nest::expansion(own_body, own, &tiling, options, None, &strips.unparenthesized(rows));
        emit::nest::if_tests_pass(
            body,
            nest,
            options,
            &strips.faithful(whole, &|id| (id == rows).then(|| tiled.clone())),
            &at_hand::written(tree, id, options),
        )
    };
    Some(Taken::settled(expansion, explanation, Summary::of_nest(options.alone)))
}

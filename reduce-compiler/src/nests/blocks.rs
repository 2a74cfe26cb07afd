//! Sweeps over a grid of small blocks, as in a block Gauss-Seidel method.
//!
//! ```text
//! let mut t = [0.0; 5]; for j in 1..n { for i in 1..n { for m in 0..5 { t[m] = v[j][i - 1][m] + v[j - 1][i][m] } … } }
//! for j in 1..n { for i in 1..n { let mut own = t; own[0] = v[j][i - 1][0] + v[j - 1][i][0]; own[1] = … } }
//! ```
//!
//! With the short loops written out, a block is one element, and each subscript of a work array is a literal. That shows whether
//! an iteration fills the array before it reads it. What is left may be a wavefront.

use super::{as_nest, simplified, tiled};
use crate::analysis::nest::{is_scoped, subscripts};
use crate::ir::{Aggregate, Edit, Id, Kind, Loop, Origin, Tree, VarId, node};
use crate::pipeline::Taken;
use crate::plan::Surroundings;
use crate::plan::tiling::{Division, Tiling};
use crate::simplify::nests::Unrolled;
use crate::syntax::Options;
use quote::quote;

const UNROLLED: Unrolled = Unrolled { trips: 8, nodes: 4096 };
/// Most of these name the same few blocks.
const MOST_ACCESSES: usize = 384;

/// Whether `id` is an array of literals, at any depth, which can thus be copied.
fn is_filled_array(tree: &Tree, id: Id) -> bool {
    let is_filled = |&part: &Id| tree.is_literal(part) || is_filled_array(tree, part);
    match tree[id].kind {
        Kind::Aggregate(Aggregate::Repeat) => is_filled(&tree[id].kids[0]),
        Kind::Aggregate(Aggregate::Array) => tree[id].kids.iter().all(is_filled),
        _ => false,
    }
}

/// Whether the `uses` of an array are all in `block`, which assigns each element before it reads it.
fn is_filled_first(tree: &Tree, block: Id, uses: &[Id]) -> bool {
    let element = |&used: &Id| {
        let place =
            Some(tree.whole_place(used)).filter(|&it| tree.contains(block, it) && tree[it].kind == Kind::Index)?;
        let (base, indices) = subscripts(tree, place);
        let literals = indices.into_iter().map(|index| tree.integer(index)).collect::<Option<Vec<_>>>()?;
        (base == used).then_some((place, literals))
    };
    let Some(elements) = uses.iter().map(element).collect::<Option<Vec<_>>>() else { return false };
    let is_sure = |id: Id| {
        let mut around = tree.ancestors(id).take_while(|&outer| outer != block);
        around.all(|outer| matches!(tree[outer].kind, Kind::Block { .. } | Kind::Statement))
    };
    let fills = |place: Id| tree.assignment_to(place).filter(|&write| tree.is_overwritten(place) && is_sure(write));
    elements.iter().all(|(place, read)| {
        let is_filler = |(other, written): &(Id, Vec<usize>)| {
            read.starts_with(written) && fills(*other).is_some_and(|write| write < *place)
        };
        tree.is_overwritten(*place) || elements.iter().any(is_filler)
    })
}

/// `code`, where each iteration of the inner of its two loops has its own copy of the work arrays that are `free`.
fn with_own_arrays(mut code: Loop, is_free: &dyn Fn(VarId) -> bool) -> Option<Loop> {
    let (tree, mut edit) = (&code.body, Edit::new(&code.body, code.keyword));
    let [inner, _] = Vec::from_iter(tree.ids().filter(|&id| tree.is_loop(id)))[..] else { return None };
    let (block, mut copies) = (*tree[inner].kids.last()?, Vec::new());
    for (var, uses) in tree.uses() {
        if tree.origin(var) == Origin::Outer && is_free(var) && is_filled_first(tree, block, &uses) {
            let (own, outer) = (edit.fresh_for(uses[0]), edit.original(uses[0]));
            let own = edit.mutable(own);
            uses.iter().for_each(|&used| edit.replace(used, &own));
            copies.push(quote!(let mut #own = #outer;));
        }
    }
    let statements = tree[block].kids.iter().map(|&it| node(it));
    edit.replace(block, quote!({ #(#copies)* #(#statements;)* }));
    code.body = edit.apply(&code);
    Some(code)
}

/// Takes the loop `id` of a function's `tree`, if it is such a sweep.
pub(super) fn take(tree: &Tree, id: Id, surroundings: &Surroundings<'_>, options: &Options) -> Option<Taken> {
    let is_long = |&it: &Id| tree.is_loop(it) && !UNROLLED.has(tree, it);
    (tree.subtree(id).filter(is_long).count() == 2 && !options.alone).then_some(())?;
    let is_free =
        |var: VarId| tree.initializer(var).is_some_and(|it| is_filled_array(tree, it)) && is_scoped(tree, id, var);
    let code = with_own_arrays(simplified(tree, id, surroundings, options, UNROLLED)?, &is_free)?;
    let (body, nest) = as_nest(tree, id, code, options, MOST_ACCESSES)?;
    let tiling = Tiling::of(&body, &nest, true, options.environment.checks_overflow)?;
    (matches!(tiling.division, Division::Wave { .. }) && !nest.has_opaque_calls)
        .then(|| tiled(tree, id, (&body, &nest), &tiling, None, options))
}

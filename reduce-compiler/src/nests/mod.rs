//! Chooses between the two plans of an affine nest: a tiling of the whole, and that of its outermost loop.
//!
//! Dependences and subscripts say whether the nest keeps the plain order. Only then do costs choose, among plans that have it.

mod blocks;
mod element;
mod strips;

use crate::analysis::nest::{self, Nest};
use crate::diagnostics::{Breach, Refusal};
use crate::findings::Summary;
use crate::form::Setting;
use crate::ir::{Assumption, Id, Loop, Tree};
use crate::parts::at_hand;
use crate::pipeline::{Standing, Taken, Trace};
use crate::plan::tiling::{Tiling, has_chains, keeps_plain_order};
use crate::plan::{Position, Surroundings};
use crate::simplify::nests::Unrolled;
use crate::syntax::{Check, Declaration, Options, Strategy, identifiers, path_of};
use crate::{diagnostics, emit, form, pipeline, simplify};
use proc_macro2::Span;

const UNROLLED: Unrolled = Unrolled { trips: 4, nodes: 512 };
/// Accesses are compared in pairs.
const MOST_ACCESSES: usize = 96;

/// The loop `id` as the only statement of a body, with its short inner loops `unrolled`, if it looks like a nest and the options
/// let it be reordered.
fn simplified(
    tree: &Tree,
    id: Id,
    surroundings: &Surroundings<'_>,
    options: &Options,
    unrolled: Unrolled,
) -> Option<Loop> {
    let is_free =
        options.comm.is_none() && !options.exact && matches!(options.strategy, Strategy::Auto | Strategy::Ordered);
    let written = (is_free && nest::is_candidate(tree, id)).then(|| tree.tokens(id))?;
    let names = identifiers(written.clone());
    let is_named = |declared: &Declaration| path_of(&declared.place).is_some_and(|(root, _)| names.contains(root));
    (!options.declared.iter().any(is_named) && surroundings.hygiene.conditions(written).is_empty()).then_some(())?;
    let code = form::admit(form::around(tree, id), options).ok()?;
    Some(simplify::nests::run(code, &options.runtime(Span::mixed_site()), unrolled))
}

/// The `code` of the loop `id` as an affine nest with its tree, if it is one with no more than so many `accesses`.
fn as_nest(tree: &Tree, id: Id, code: Loop, options: &Options, accesses: usize) -> Option<(Tree, Nest)> {
    let nest = Nest::of(&code, &|var| nest::is_scoped(tree, id, var), options.environment.checks_overflow, accesses)?;
    Some((code.body, nest))
}

/// The loop `id` as such a nest, within the usual limits.
fn affine(tree: &Tree, id: Id, surroundings: &Surroundings<'_>, options: &Options) -> Option<(Tree, Nest)> {
    as_nest(tree, id, simplified(tree, id, surroundings, options, UNROLLED)?, options, MOST_ACCESSES)
}

/// Whether to tile a nest that `is_plain` or is one loop, given the plan of its `outer` loop.
fn is_tiled(tree: &Tree, nest: &Nest, tiling: &Tiling, outer: Result<Standing, &Refusal>, options: &Options) -> bool {
    let is_deep = nest.levels.iter().filter(|level| !level.is_short).count() > 1;
    let is_faster = is_deep && tiling.has_lanes() && !tiling.is_scalar && (tiling.ownership.is_some() || options.alone);
    // The other plan has checked how the calls are made, and with `threads = false` they keep the plain order.
    let allows_calls = || outer.is_ok() && !options.alone && tiling.jams() && tiling.keeps_calls(tree, nest);
    match outer {
        _ if nest.has_opaque_calls && !allows_calls() => false,
        // A plan that gives each iteration a row would find at run time that those overlap, if the nest leaves them.
        Ok(Standing::Exact) => is_faster || tiling.leaves_rows,
        // Whether calls allow tiles depends on costs, which must not decide any bit.
        Ok(Standing::Regrouped) => is_deep && !nest.has_opaque_calls,
        Ok(Standing::Final) => false,
        Err(refusal) => is_open(refusal),
    }
}

/// Takes the loop or chain `id` of a function's `tree`, as [`pipeline::take`] does or else in tiles.
///
/// Where the tests before a tiled nest fail, the plan of its outermost loop runs if that is exact, and otherwise the plain loop.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    choose(tree, id, setting, surroundings, options, trace.as_deref_mut()).or_else(|refusal| {
        let may_sweep = is_open(&refusal) && setting.unsafety.is_none();
        let sweep = may_sweep.then(|| blocks::take(tree, id, surroundings, options)).flatten();
        sweep.map(|taken| traced(taken, trace)).ok_or(refusal)
    })
}

/// Whether a loop that has this `refusal` may still be taken in another way.
pub fn is_open(refusal: &Refusal) -> bool {
    !refusal.is_fatal && !refusal.is_held
}

/// `taken`, which has the plain order, once it is noted in the `trace`.
fn traced(taken: Taken, trace: Option<&mut Trace>) -> Taken {
    if let Some(trace) = trace {
        (trace.plan, trace.order) = (Some(taken.explanation.clone()), Some("plain".to_owned()));
    }
    taken
}

/// Takes the loop as it is written, in strips or in tiles.
fn choose(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let mut outer = |regroups_rows| {
        pipeline::take(
            tree,
            id,
            setting,
            Position::Outer { regroups_rows },
            surroundings,
            options,
            trace.as_deref_mut(),
        )
    };
    let Some((ref body, ref nest)) = affine(tree, id, surroundings, options).filter(|_| setting.unsafety.is_none())
    else {
        return outer(true);
    };
    let (is_plain, is_dependent) = (keeps_plain_order(body, nest), nest.first_dependence().is_some());
    let outer = outer(is_dependent || !(is_plain && has_chains(body, nest)));
    let is_refused = outer.as_ref().is_err_and(is_open);
    // A plan that gives each iteration its own elements would find at run time that they overlap.
    if (is_refused || outer.as_ref().is_ok_and(|outer| outer.standing == Standing::Exact))
        && is_dependent
        && !is_plain
        && let Some(taken) = strips::take(tree, id, (body, nest), surroundings, options)
    {
        return Ok(traced(taken, trace));
    }
    let Some(ref tiling) = Tiling::of(body, nest, !options.alone, options.environment.checks_overflow) else {
        let promoted = is_refused.then(|| element::take(tree, id, (body, nest), surroundings, options));
        return promoted.flatten().filter(Result::is_ok).unwrap_or(outer);
    };
    let standing = outer.as_ref().map(|outer| outer.standing);
    if is_dependent && matches!(standing, Ok(Standing::Regrouped)) {
        // Its dependences are those of sums, which that plan takes apart.
        return outer;
    } else if !is_plain && nest.levels.len() > 1 && !(standing.is_err() && nest.has_private_buffers()) {
        // Its rows would overlap, and the loops inside can do better.
        let is_vain = matches!(standing, Ok(Standing::Exact))
            && tiling.has_lanes()
            && !options.is_marked
            && !nest.has_opaque_calls;
        let Some([read, written]) = nest.first_dependence().filter(|_| is_vain) else { return outer };
        return Err(diagnostics::reads_target(body, read.node, written.node, nest.arrays[read.array].base, None));
    } else if !is_tiled(body, nest, tiling, standing, options) {
        let is_only_obstacle = standing.is_err_and(is_open) && !options.is_marked && nest.levels.len() > 1;
        let call = body.ids().find(|&id| is_only_obstacle && nest.is_opaque(body, id));
        return call.map_or(outer, |call| Err(diagnostics::needs_pure(&Assumption::of(body, call), Breach::Reordered)));
    }
    let exact = outer.ok().filter(|outer| outer.standing == Standing::Exact);
    Ok(traced(tiled(tree, id, (body, nest), tiling, exact, options), trace))
}

/// The loop `id` by `tiling`. Where the tests before it fail, its `exact` plan as a loop runs, or else the plain loop.
fn tiled(
    tree: &Tree,
    id: Id,
    (body, nest): (&Tree, &Nest),
    tiling: &Tiling,
    exact: Option<Taken>,
    options: &Options,
) -> Taken {
    let (written, explanation) = (tree.unparenthesized(id), tiling.explanation(body, nest));
    let (otherwise, doubts) = exact.map(|outer| (outer.expansion, outer.doubts)).unzip();
    let expansion = if !has_kernel(nest, options) {
        otherwise.unwrap_or(written)
    } else {
        let written = at_hand::written(tree, id, options);
        let small = Some(&written).filter(|_| otherwise.is_some() && !nest.has_opaque_calls);
        let tiled = emit::nest::expansion(body, nest, tiling, options, small, otherwise.as_ref().unwrap_or(&written));
        emit::nest::unless_empty(tree, id, tiled)
    };
    let summary = Summary::of_nest(options.alone || tiling.ownership.is_none());
    Taken { doubts: doubts.unwrap_or_default(), ..Taken::settled(expansion, explanation, summary) }
}

/// Whether this build has a kernel for `nest`. Unoptimized, that would only add calls to each iteration. The option `check` audits
/// the other plan.
fn has_kernel(nest: &Nest, options: &Options) -> bool {
    let environment = options.environment;
    !environment.is_unoptimized && options.check == Check::Never && !(nest.may_overflow && environment.checks_overflow)
}

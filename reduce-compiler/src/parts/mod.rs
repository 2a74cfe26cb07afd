//! Takes a loop that reads one part of a container and writes another, by giving each part a variable.
//!
//! ```text
//! for i in 1..n { g[next][i] = g[now][i - 1] }
//! let (a, b) = the rows `next` and `now` of `g`, if they differ; for i in 1..n { a[i] = b[i - 1] }
//!
//! for i in 0..n { g[to + i] = g[from + 2 * i] }
//! let (a, b) = two ranges of `g` from `x` and from `y`, if they are apart; for i in 0..n { a[to + i - x] = b[from + 2 * i - y] }
//! ```
//!
//! Where the parts overlap, the loop runs as written.

pub mod at_hand;
pub mod pivots;
mod version;

use crate::analysis::parts::Cut;
use crate::diagnostics::Refusal;
use crate::form::Setting;
use crate::ir::{Effect, Id, Tree};
use crate::pipeline::{Standing, Taken, Trace};
use crate::plan::{Scattering, Surroundings};
use crate::syntax::{Options, Strategy};
use crate::{emit, nests};
use proc_macro2::TokenStream;
use version::Version;

/// Takes the loop or chain `id` of a function's `tree`, as [`nests::take`] does, in parts where that helps.
///
/// Several rows are tried first, as even a loop that runs as written is faster on them. But a scatter into several rows has one
/// order for its whole target, so it gets rows only if it counts. Ranges are more likely to overlap, so they are only for a loop that would be refused, or for a scatter
/// of which they leave nothing.
fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings<'_>,
    options: &Options,
    trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let version = |cut: Cut| {
        (setting.unsafety.is_none() && options.comm.is_none()).then(|| version::of(tree, id, cut, options))?
    };
    let attempt = |version: Option<&Version>| {
        let (mut trace, (own, own_id)) =
            (trace.as_deref().cloned(), version.map_or((tree, id), |it| (&it.tree, it.id)));
        let taken = nests::take(own, own_id, setting, surroundings, options, trace.as_mut());
        (taken.map(|taken| version.into_iter().fold(taken, |taken, it| in_parts(tree, id, it, taken, options))), trace)
    };
    let rows = version(Cut::Rows);
    let is_first = |(taken, _): &mut (Result<Taken, _>, _)| {
        taken
            .as_ref()
            .is_ok_and(|it| it.standing == Standing::Exact || rows.as_ref().is_some_and(|rows| rows.has_source))
    };
    let mut in_rows = rows.as_ref().filter(|rows| rows.has_several).map(|rows| attempt(Some(rows)));
    let (taken, own) = in_rows.take_if(is_first).unwrap_or_else(|| {
        let (whole, is_better) = (attempt(None), |(taken, _): &(Result<_, Refusal>, _)| {
            taken.as_ref().err().is_none_or(|it| it.is_about_update || it.is_held)
        });
        let scattering = whole.0.as_ref().map_or(Scattering::None, |it| it.scattering);
        if options.strategy == Strategy::Auto && scattering != Scattering::None {
            let is_exact =
                |(taken, _): &(Result<Taken, _>, _)| taken.as_ref().is_ok_and(|it| it.standing == Standing::Exact);
            let counts =
                |(taken, _): &(Result<Taken, _>, _)| taken.as_ref().is_ok_and(|it| it.scattering == Scattering::Counts);
            let in_rows = || in_rows.or_else(|| Some(attempt(Some(rows.as_ref()?))));
            let in_ranges = version(Cut::Ranges).map(|ranges| attempt(Some(&ranges))).filter(is_exact);
            return in_ranges
                .or_else(|| (scattering == Scattering::Counts).then(in_rows)?.filter(counts))
                .unwrap_or(whole);
        }
        let cut = || in_rows.or_else(|| Some(attempt(Some(&rows.or_else(|| version(Cut::Ranges))?))));
        whole.0.as_ref().is_err_and(nests::is_open).then(cut).flatten().filter(is_better).unwrap_or(whole)
    });
    trace.into_iter().zip(own).for_each(|(trace, own)| *trace = own);
    taken
}

/// The condition that the loop `id` has fewer iterations than the runtime's constant of this `name`, if its range can be evaluated twice.
fn has_fewer(tree: &Tree, id: Id, name: &str, options: &Options) -> Option<TokenStream> {
    let ((start, end, _), _) = tree.range_of(id)?;
    let is_repeatable = |part: Id| {
        tree[part].kind.is_leaf() || tree[part].kind.is_operator() || tree.callee(part).is_some_and(|it| !it.is_opaque)
    };
    tree.subtree(start)
        .chain(tree.subtree(end))
        .all(is_repeatable)
        .then(|| emit::parts::has_fewer(tree, [start, end], name, options))
}

/// The loop `id` as it is `taken` in a `version`, or as written where its parts overlap.
fn in_parts(tree: &Tree, id: Id, version: &Version, taken: Taken, options: &Options) -> Taken {
    if taken.is_trifle {
        return Taken { expansion: tree.unparenthesized(id), doubts: Vec::new(), ..taken };
    }
    let borrowings = &version.borrowings;
    let is_light =
        |part: Id| !tree.is_loop(part) && matches!(tree.effect(part), None | Some(Effect::Trivial | Effect::Cheap));
    let may_be_short =
        version.cut == Cut::Ranges && taken.standing == Standing::Exact && (tree[id].first..id).all(is_light);
    let is_short = has_fewer(tree, id, "FEWEST_IN_RANGES", options).filter(|_| may_be_short);
    let caveats = borrowings.iter().filter_map(|it| it.caveat.clone());
    Taken {
        expansion: emit::parts::expansion(tree, id, borrowings, is_short, &taken.expansion, options),
        explanation: Vec::from_iter([taken.explanation].into_iter().chain(caveats)).join("\n"),
        doubts: borrowings.iter().filter_map(|it| it.doubt.clone()).collect(),
        ..taken
    }
}

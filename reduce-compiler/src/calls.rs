//! Chooses between a loop with its calls inlined, and the loop as it is written.

use crate::analysis::{Partners, behind_deref};
use crate::diagnostics::Refusal;
use crate::emit;
use crate::form::Setting;
use crate::inline::{Helpers, Inlined};
use crate::ir::{Id, Tree};
use crate::parts::pivots;
use crate::pipeline::{Taken, Trace};
use crate::plan::Surroundings;
use crate::syntax::Options;
use proc_macro2::TokenStream;

/// The ends of chains whose results cannot borrow from a temporary, which a branch would drop too early.
const OWNING: &str = "all any count for_each position product sum";

/// The condition that the fields in the loop or chain `id` can be reached before it, if it may run as written otherwise.
fn are_reachable(tree: &Tree, id: Id, setting: &Setting, options: &Options) -> Option<TokenStream> {
    let has_own_result = options.comm.is_some() || options.exact;
    let may_branch = tree.is_loop(id) || tree.method(id, OWNING).is_some() && setting.is_iterator.is_none();
    let is_safe = setting.unsafety.is_none() && !options.is_unsafe;
    let places = if may_branch && is_safe && !has_own_result { behind_deref(tree, id) } else { Vec::new() };
    (!places.is_empty()).then(|| emit::are_reachable(tree, &places, options))
}

/// Takes the loop or chain `id` of a function's `tree`, as [`pivots::take`] does.
///
/// An inlined body may have something that the analysis refuses, and that does not matter behind a call.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    helpers: &Helpers,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    if let Some(refusal) = helpers.visible_effect(id, options).filter(|_| !options.alone) {
        return Err(pivots::take(tree, id, setting, surroundings, options, trace).err().unwrap_or(refusal));
    }
    let inlined = helpers.inlined(id, options).filter(|_| setting.unsafety.is_none());
    let attempt = inlined.map(|Inlined { tree: inlined, id: new, mut conditions }| {
        let (hygiene, definitions) = (surroundings.hygiene, surroundings.definitions);
        let surroundings = &Surroundings { hygiene, partners: Partners::of(&inlined), definitions };
        let taken = pivots::take(&inlined, new, setting, surroundings, options, trace.as_deref_mut())?;
        conditions.extend(are_reachable(&inlined, new, setting, options));
        Ok(Taken { expansion: emit::beside_original(tree, id, &conditions, &taken.expansion), ..taken })
    });
    let with_calls = |trace: Option<&mut Trace>| {
        let taken = pivots::take(tree, id, setting, surroundings, options, trace)?;
        Ok(match are_reachable(tree, id, setting, options).filter(|_| !taken.is_trifle) {
            Some(condition) => {
                Taken { expansion: emit::beside_original(tree, id, &[condition], &taken.expansion), ..taken }
            }
            None => taken,
        })
    };
    match attempt {
        Some(Ok(taken)) => Ok(taken),
        Some(Err::<_, Refusal>(first)) => {
            trace.iter_mut().for_each(|trace| trace.passes.clear());
            with_calls(trace).map_err(|second: Refusal| if second.is_held { second } else { first })
        }
        None => with_calls(trace),
    }
}

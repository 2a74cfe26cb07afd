//! Chooses between a loop with its calls inlined, and the loop as it is written.

use crate::analysis::Partners;
use crate::diagnostics::Refusal;
use crate::emit;
use crate::form::Setting;
use crate::inline::{Helpers, Inlined};
use crate::ir::{Id, Tree};
use crate::parts::pivots;
use crate::pipeline::{Taken, Trace};
use crate::plan::Surroundings;
use crate::syntax::Options;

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
    let attempt = inlined.map(|Inlined { tree: inlined, id: new, conditions }| {
        let surroundings = &Surroundings { partners: &Partners::of(&inlined), ..*surroundings };
        let taken = pivots::take(&inlined, new, setting, surroundings, options, trace.as_deref_mut())?;
        Ok(Taken { expansion: emit::beside_original(tree, id, &conditions, &taken.expansion), ..taken })
    });
    match attempt {
        Some(Ok(taken)) => Ok(taken),
        Some(Err::<_, Refusal>(first)) => {
            trace.iter_mut().for_each(|trace| trace.passes.clear());
            pivots::take(tree, id, setting, surroundings, options, trace)
                .map_err(|second| if second.is_held { second } else { first })
        }
        None => pivots::take(tree, id, setting, surroundings, options, trace),
    }
}

//! Takes a loop that cannot be regrouped by its costly values, which threads compute for the rest of it.

use crate::diagnostics::Refusal;
use crate::emit;
use crate::findings::{Level, Summary};
use crate::inline::{Helpers, Inlined};
use crate::ir::{Id, Tree};
use crate::pipeline::Taken;
use crate::plan::{Surroundings, feed};
use crate::syntax::Options;
use proc_macro2::TokenStream;
use std::collections::BTreeMap;

/// The expansion of a loop that has been taken, and whether it is only fed.
pub type Expansions = BTreeMap<Id, (TokenStream, bool)>;

/// Takes the loop `id` of a function's `tree` in that way. The loops in it keep their `expansions`, but for those that are fed.
pub fn take(
    tree: &Tree,
    id: Id,
    expansions: &Expansions,
    helpers: &Helpers,
    surroundings: &Surroundings<'_>,
    options: &Options,
) -> Result<Taken, Option<Refusal>> {
    let effectful = &helpers.effectful();
    let split = |tree: &Tree, id: Id, expansions: &Expansions| {
        let inner = |id: Id| expansions.get(&id).filter(|(_, is_fed)| !is_fed).map(|(tokens, _)| tokens.clone());
        let feed =
            feed::of(tree, id, &feed::Setting { surroundings, options, taken: &|id| inner(id).is_some(), effectful })?;
        let (expansion, explanation) =
            (emit::feed::expansion(tree, id, &feed, &inner, options), feed.explanation(tree));
        let summary = Summary { level: Level::Fed, classes: vec!["ordered part"] };
        Ok((Taken::settled(expansion, explanation, summary), feed.captured.has_closure))
    };
    let inlined = || {
        let has_inner = expansions.range(tree.subtree(id)).any(|(_, (_, is_fed))| !is_fed);
        let Inlined { tree: inlined, id: new, conditions } = helpers.inlined(id, options).filter(|_| !has_inner)?;
        let (taken, _) = split(&inlined, new, &Expansions::new()).ok()?;
        Some(Taken { expansion: emit::beside_original(tree, id, &conditions, &taken.expansion), ..taken })
    };
    match split(tree, id, expansions) {
        // rustc cannot be asked whether a closure is `Sync`, but it can about what that captures.
        Ok((taken, has_closure)) => Ok(has_closure.then(inlined).flatten().unwrap_or(taken)),
        // A method that reads other fields than the loop changes is free only once it is inlined.
        Err(held) => inlined().ok_or(held),
    }
}

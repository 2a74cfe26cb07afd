//! Variables that the user's own code changes in place, and of which each batch has its own: sequences that are appended
//! to, and those named by `custom`, `scratch` and `per_block`.

use super::{Class, Classifier};
use crate::analysis::{Scalar, Set};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::Id;

/// The class of `scalar`, unless what it holds at the start of an iteration may matter.
pub fn class(scalar: &Scalar) -> Option<Class> {
    (scalar.private.is_some() && !scalar.is_custom()).then_some(Class::Private)
}

impl Classifier<'_> {
    /// The first effect that depends on a scalar in `set`, other than an update of those.
    pub(super) fn observer(&self, set: Set) -> Option<Id> {
        let (tree, places, effects) = (self.facts.tree, &self.facts.places, &self.facts.effects);
        let outside = (0..places.scalars.len()).filter(|&scalar| !set.contains(scalar));
        let updates = outside.flat_map(|scalar| &places.scalars[scalar].updates);
        let targets = places.targets.iter().filter_map(|target| effects.root(tree, target.base));
        let scattered = targets.flat_map(|cell| effects.writers(cell));
        let others =
            updates.chain(&places.effects).chain(&effects.exits).chain(&effects.checks).copied().chain(scattered);
        others.filter(|&id| self.dependence.of_effect(tree, id).meets(set)).min()
    }

    /// A `custom` variable holds only a partial result, so nothing else may depend on it.
    pub(super) fn check_custom(&self) -> Result<(), Refusal> {
        let mut customs = self.facts.places.scalars.iter().enumerate().filter(|(_, scalar)| scalar.is_custom());
        let observed = customs.find_map(|(number, scalar)| Some((self.observer(Set::of(number))?, scalar.place)));
        observed.map_or(Ok(()), |(observer, place)| Err(diagnostics::observes_custom(self.facts.tree, observer, place)))
    }
}

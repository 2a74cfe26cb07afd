//! Store-to-load forwarding for the stages that run ahead.
//!
//! In `out[i] = f(x); p *= out[i];` the stage that composes `p` needs the stored value, but may store nothing. It keeps
//! `out[i]` in a variable instead.

use super::{Planner, Slice};
use crate::analysis::copies;
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::Id;

impl Planner<'_> {
    /// The places that `slice` must keep in variables, as it needs their stores. The first use of each is assigned.
    pub(super) fn forwarded(&self, slice: &Slice) -> Result<Vec<Vec<Id>>, Refusal> {
        let (tree, mut forwarded) = (self.tree, Vec::<Vec<Id>>::new());
        for &effect in self.places.effects.iter().filter(|&&effect| slice.needed[effect]) {
            let place = tree[effect].kids.first().copied().filter(|_| tree.is_assignment(effect));
            if !forwarded.iter().flatten().any(|&used| Some(used) == place) {
                let copies = place.and_then(|place| copies::of(self.facts, place));
                let copies = copies.ok_or_else(|| diagnostics::reads_own_store(tree, effect))?;
                forwarded.extend(copies.into_iter().filter(|uses| tree.assignment_to(uses[0]).is_some()));
            }
        }
        let updates = self.classes.scattered();
        let accesses = self.places.parts.iter().flat_map(|part| &part.accesses).copied();
        let mut scattered = updates.chain(accesses).chain(self.places.lookups());
        scattered
            .find(|&effect| slice.needed[effect])
            .map_or(Ok(forwarded), |effect| Err(diagnostics::reads_own_store(tree, effect)))
    }
}

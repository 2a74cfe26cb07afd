//! What the ranks of a communicator cannot share.

use super::{Layout, Planner, Role};
use crate::diagnostics::{Refusal, not_across_ranks};
use crate::ir::{Id, Mutability};
use crate::syntax::Strategy;

impl Planner<'_> {
    pub(super) fn check_ranks(&self, layout: &Layout) -> Result<(), Refusal> {
        let places = self.places;
        let refuse = |id: Id, what, why| Err(not_across_ranks(self.tree[id].extent, what, why));
        let is_tried = |&scalar: &usize| matches!(layout.roles[scalar], Role::Scanned(stage) if layout.stages[stage].is_trial || places.scalars[scalar].is_keyed);
        if self.options.comm.is_none() {
            Ok(())
        } else if let Some(&exit) = layout.exits.keys().next() {
            refuse(exit, "an early exit", "each rank would have to wait for those before it")
        } else if let Some(scalar) = (0..layout.roles.len()).find(is_tried) {
            let why = "its strips are run on trial, or have a table of keys, and neither passes between ranks";
            refuse(places.scalars[scalar].place, "a state machine, a checksum or a scan by key", why)
        } else if let Some(&store) = places.effects.first().or(places.stores.first().map(|store| &store.accesses[0])) {
            let why = "each rank would be left with only its own; `push` gives every rank all of them";
            refuse(store, "a store for each iteration", why)
        } else if self.facts.code.source.mutability() == Mutability::Mutable {
            let why = "each rank would change only its own; loop over `iter()`";
            refuse(self.tree.root(), "items that can be changed", why)
        } else if let Some(target) = places.targets.first().filter(|_| self.options.strategy == Strategy::Atomic) {
            refuse(target.base, "`strategy = atomic`", "the ranks share no memory")
        } else {
            Ok(())
        }
    }
}

//! What the ranks of a communicator cannot share.

use super::{Layout, Planner, Role};
use crate::diagnostics::{Refusal, not_across_ranks};
use crate::ir::{Id, Mutability};
use crate::syntax::Strategy;

impl Planner<'_> {
    pub(super) fn check_ranks(&self, layout: &Layout) -> Result<(), Refusal> {
        let places = self.places;
        let refuse = |id: Id, what, why| Err(not_across_ranks(self.tree[id].extent, what, why));
        if self.options.comm.is_none() {
            Ok(())
        } else if let Some(&exit) = layout.exits.keys().next() {
            refuse(exit, "an early exit", "each rank would have to wait for those before it")
        } else if let Some(scalar) = layout.roles.iter().position(|role| matches!(role, Role::Scanned(_))) {
            let why = "it passes from each iteration to the next if the loop reads it, if it is coupled to another or is `ordered`, \
                       if it may be redone beside other updates, or if its payload is made by a macro or beside a `&mut`";
            refuse(places.scalars[scalar].place, "a running value", why)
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

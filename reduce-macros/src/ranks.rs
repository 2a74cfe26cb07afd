//! What the ranks of a communicator cannot share.

use crate::analysis::Analysis;
use crate::diagnostics::{Refusal, not_across_ranks};
use crate::lower::ir::Id;
use crate::lower::source::Mutability;
use crate::plan::{Plan, Role};
use crate::syntax::options::{Options, Strategy};

pub fn check(analysis: &Analysis<'_>, plan: &Plan, options: &Options) -> Result<(), Refusal> {
    let facts = &analysis.facts;
    let refuse = |id: Id, what: &str, why: &str| Err(not_across_ranks(&facts.body.tokens(id), what, why));
    if let Some(&exit) = plan.exits.keys().next() {
        return refuse(exit, "an early exit", "each rank would have to wait for those before it");
    }
    if let Some(scalar) = plan.roles.iter().position(|role: &Role| matches!(role, Role::Scanned(_))) {
        let why: &str = "it passes from each iteration to the next if the loop reads it, if it is coupled to another or is `ordered`, \
                         if it may be redone beside other updates, or if its payload is made by a macro or beside a `&mut`";
        return refuse(facts.places.scalars[scalar].place, "a running value", why);
    }
    if let Some(&store) = facts.writers.effects.first().or(facts.places.stores.first().map(|store| &store.accesses[0]))
    {
        return refuse(
            store,
            "a store for each iteration",
            "each rank would be left with only its own; `push` gives every rank all of them",
        );
    }
    if facts.lowered.mutability == Mutability::Mutable {
        return refuse(
            facts.body.root(),
            "items that can be changed",
            "each rank would change only its own; loop over `iter()`",
        );
    }
    match facts.places.targets.first() {
        Some(target) if options.strategy == Strategy::Atomic => {
            refuse(target.base, "`strategy = atomic`", "the ranks share no memory")
        }
        _ => Ok(()),
    }
}

//! What the executor gives back to the user's own code.

use super::program::Program;
use crate::algebra::{Redo, overflow};
use crate::schedule::{AnySinks, Plan, Reason};
use crate::source::Progress;
use crate::state::{Fold, Scans};

/// The user's variables after `progress`, unless they are as they were.
pub struct Outcome<State, Values> {
    pub progress: Progress,
    pub carried: Option<(State, Values)>,
}

pub type Ran<P> = Outcome<<<P as Program>::Fold as Fold>::State, <<P as Program>::Scans as Scans>::Values>;

/// Leaves every iteration to the plain loop, as the result of a run cannot be trusted.
#[cold]
fn redo(plan: &Plan) -> Progress {
    // A loop that cannot be run again gets this far only if nothing but a checked sum can fail.
    if !plan.can_redo() {
        overflow();
    }
    let reason = Reason::Obstacle("regrouping met a NaN, an overflow or an unstable value");
    Progress { is_redone: true, ..reason.progress(plan.shape, 0) }
}

/// Ends a run that has made `progress`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn conclude<State, Values>(
    plan: &Plan,
    state: Result<State, Redo>,
    values: Values,
    sinks: &mut dyn AnySinks,
    progress: Progress,
) -> Outcome<State, Values> {
    match state {
        Ok(state) if !plan.sinks.any || sinks.end() => Outcome { progress, carried: Some((state, values)) },
        _ => Outcome { progress: redo(plan), carried: None },
    }
}

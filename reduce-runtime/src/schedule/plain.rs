//! Whether a loop whose result is the plain loop's either way should be left to the plain loop. Every function here is pure.

use super::budget::Budget;
use super::decide::{Call, Reason};
use super::plan::Plan;
use super::profile::Profile;
use crate::shape::Strategy;
use crate::tuning::{
    FEWEST_PER_KEY, NEARBY_EXIT, SHORTEST_UNOPTIMIZED_TIMED, TIMED_COSTLY, TIMED_UNOPTIMIZED, UNOPTIMIZED_TOLL,
    WORTH_A_BATCH, WORTH_A_KEY, WORTH_A_STEP, WORTH_UNOPTIMIZED, WORTH_UNOPTIMIZED_PASSES,
};

/// Why not to run such a loop, if there is a reason.
pub fn against_plain(plan: &Plan, call: &Call, profile: &Profile, budget: &Budget) -> Option<Reason> {
    let (Plan { shape, sinks, .. }, len) = (plan, call.len?);
    if !(plan.may_win_alone() || call.has_wide_sweeps(plan)) && budget.stays_alone(plan, len) {
        Some(Reason::StaysAlone)
    } else if shape.exit_stage.is_some() && !shape.costly && call.behind < NEARBY_EXIT && sinks.is_exact {
        Some(Reason::NearbyExit)
    } else if shape.has_own_block {
        None
    } else if let Some(worth) = overhead(plan, call, len, budget) {
        unless_slow(worth * if shape.is_unoptimized { UNOPTIMIZED_TOLL } else { 1 }, call, len, profile)
    } else if shape.is_unoptimized {
        unoptimized(plan, call.behind, len, profile, budget)
    } else {
        (len < plan.shortest_race() && is_slight_in_two_passes(plan, profile)).then_some(Reason::AsFast)
    }
}

/// What an iteration must cost as written, if the executor has work that only a slow body pays for.
fn overhead(plan: &Plan, call: &Call, len: usize, budget: &Budget) -> Option<u64> {
    match call.keys {
        // Each batch of a loop whose tape has destructors is one iteration.
        _ if plan.tape_owns => Some(WORTH_A_BATCH),
        // Each batch of a scan by key has a table.
        Some(keys) if len / FEWEST_PER_KEY < keys => Some(WORTH_A_KEY * keys as u64 / len as u64),
        // The executor's own first iterations would look slow, as a map starts by growing.
        _ => (budget.logs && plan.sinks.is_keyed && plan.shape.strategy == Strategy::Auto).then(|| plan.worth_a_log()),
    }
}

/// Times a little of the plain loop, and leaves it the rest unless an iteration costs its `worth`.
fn unless_slow(worth: u64, call: &Call, len: usize, profile: &Profile) -> Option<Reason> {
    match profile.plain_cost {
        Some(cost) => (cost < worth).then_some(Reason::AsFast),
        None if call.behind == 0 || call.is_in_order => Some(Reason::Timed(TIMED_COSTLY.of(len))),
        None => Some(Reason::AsFast),
    }
}

/// An unoptimized executor adds more to an iteration than a light body takes.
fn unoptimized(plan: &Plan, behind: usize, len: usize, profile: &Profile, budget: &Budget) -> Option<Reason> {
    let has_passes = plan.scans.any || plan.sinks.buffers || budget.logs;
    let worth = if has_passes { WORTH_UNOPTIMIZED_PASSES } else { WORTH_UNOPTIMIZED };
    match profile.plain_cost {
        Some(cost) => (cost < worth).then_some(Reason::AsFast),
        None if behind == 0 && len >= SHORTEST_UNOPTIMIZED_TIMED => Some(Reason::Timed(TIMED_UNOPTIMIZED.of(len))),
        None => ((1..4 * worth).contains(&profile.cost) && !profile.is_sampled).then_some(Reason::AsFast),
    }
}

/// Whether a light body makes two passes, which may be slower even on several threads. Only a race can tell.
fn is_slight_in_two_passes(plan: &Plan, profile: &Profile) -> bool {
    let Plan { shape, scans, sinks, .. } = plan;
    let is_twice = (scans.any || sinks.buffers || plan.fold.checks_sums) && sinks.is_exact;
    is_twice && (!shape.costly || (1..WORTH_A_STEP).contains(&profile.cost))
}

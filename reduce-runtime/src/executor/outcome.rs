//! The ways in which the executor gives a loop back to the user's own code.

use super::program::{Cursors, Program};
use super::report::report;
use crate::algebra::Redo;
use crate::algebra::monoid::overflow;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::sinks::Sinks;
use crate::source::Source;
use crate::source::items::Progress;

pub const UNREACHABLE: &str = "the elements of a target are not side by side, or their type has no lanes";

/// The user's variables after `progress`, unless they are as they were.
pub struct Outcome<State, Values> {
    pub progress: Progress,
    pub carried: Option<(State, Values)>,
}

impl<State, Values> Outcome<State, Values> {
    /// The executor cannot start yet.
    #[inline(always)]
    pub(super) fn deferred(behind: usize) -> Self {
        Self { progress: Progress::deferred(behind), carried: None }
    }
}

pub type Ran<P> = Outcome<<<P as Program>::Fold as Fold>::State, <<P as Program>::Scans as Scans>::Values>;

/// Leaves the next `plain` iterations to the plain loop.
#[inline(always)]
pub fn decline<P: Program>(plain: usize) -> Ran<P> {
    Outcome { progress: Progress { done: 0, plain, is_in_order: false }, carried: None }
}

/// Leaves the rest to the plain loop, as threads and lanes would not pay.
#[inline(always)]
pub fn forgo<P: Program>() -> Ran<P> {
    report!(debug, P::SHAPE, "runs as written, which is as fast");
    decline::<P>(usize::MAX)
}

/// Leaves the rest to the plain loop, as only that can run it.
#[inline(always)]
pub fn fall_back<P: Program>(why: &str) -> Ran<P> {
    report!(info, P::SHAPE, "runs in order, as {why}");
    decline::<P>(usize::MAX)
}

/// If items are left after `done`, the plain loop takes the next, which usually exits. If it does not,
/// the executor is asked again after a stretch that grows, so that vain attempts stay few.
#[inline(always)]
pub fn conclude<P: Program>(
    state: Result<<P::Fold as Fold>::State, Redo>,
    sinks: &mut P::Sinks,
    cursors: &Cursors<P>,
    behind: usize,
    done: usize,
) -> Ran<P> {
    match state {
        Ok(state) if !sinks.is_lost() => {
            sinks.finish();
            let progress: Progress = Progress { done, ..Progress::deferred(behind + done) };
            Outcome { progress, carried: Some((state, P::Scans::values(cursors))) }
        }
        _ if P::CAN_REDO => fall_back::<P>("regrouping met a NaN, an overflow or an unstable value"),
        // A loop that cannot be run again gets this far only if nothing but a checked sum can fail.
        _ => overflow(),
    }
}

#[inline(always)]
pub const fn has_effects<P: Program>() -> bool {
    P::Source::WRITES || P::Sinks::WRITES
}

//! Times the user's own loop. That runs outside the runtime, so it is paused after the timed iterations, and asks again.

use super::profile::{Site, cost_of};
use super::variants::Heat;
use crate::pool::Moment;
use std::cell::Cell;

#[derive(Clone, Copy)]
struct Timing {
    site: *const Site,
    /// The iterations that are timed, and those that have then run.
    count: usize,
    end: usize,
    started: Moment,
    /// Where the time goes. Without a heat, it is for the [profile](super::profile::Profile::plain_cost) of the rest of the call.
    heat: Option<Heat>,
}

thread_local!(static TIMING: Cell<Option<Timing>> = const { Cell::new(None) });

/// Starts to time the `count` iterations after those `behind`. A timing that is under way on this thread is dropped.
pub fn start(site: &Site, behind: usize, count: usize, heat: Option<Heat>) {
    TIMING.set(Some(Timing { site, count, end: behind + count, started: Moment::now(), heat }));
}

/// Stops the timing of `site`, if it is of the kind that `has_heat`. It counts only if just its iterations are `behind`.
fn stop(site: &Site, behind: usize, has_heat: bool) -> Option<Timing> {
    let timing = TIMING.get().filter(|timing| std::ptr::eq(timing.site, site) && timing.heat.is_some() == has_heat)?;
    TIMING.set(None);
    (timing.end == behind).then_some(timing)
}

/// The picoseconds of an iteration, if some have just been timed for the profile.
pub fn cost(site: &Site, behind: usize) -> Option<u64> {
    stop(site, behind, false).map(|timing| cost_of(timing.started.elapsed(), timing.count))
}

/// Ends a lap of a race, and returns whether one was being timed.
#[inline(never)]
pub fn end_lap(site: &Site, behind: usize) -> bool {
    let Some(Timing { count, started, heat: Some(heat), .. }) = stop(site, behind, true) else { return false };
    site.races.resume(heat, started).end(count);
    true
}

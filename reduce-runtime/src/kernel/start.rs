//! Starts a call on the schedule that it is given.

use super::batches::in_batches;
use super::blocks::{in_blocks, one_block};
use super::call_if;
use super::in_order::in_order;
use super::outcome::{Outcome, Ran};
use super::program::{Program, Step};
use crate::pool::{Sharing, stack};
use crate::schedule::decide::{Call, Schedule, shortcut};
use crate::schedule::driver::Job;
use crate::schedule::sites::Sites;
use crate::source::Source;
use crate::source::items::Progress;
use crate::source::piece::Piece;
use crate::tuning::BULKY_STEP;

/// What a path that calls out of line takes with it. Packed where that path starts, these stay in registers on the others.
pub type Packed<'p, P, D> = (P, Piece<'p, <P as Program>::Source>, <P as Program>::Sinks, D);

/// Where a loop's items come from.
pub trait Supply<S>: Sized {
    /// Whether their number is known.
    const IS_COUNTED: bool;
    /// Whether they come from a plain iterator, and have destructors.
    const OWNS_ITEMS: bool = false;

    /// Runs a call out of line. It has a `schedule` if a [`shortcut`] has found one.
    fn run<P: Program<Source = S>>(
        packed: &mut Packed<'_, P, Self>,
        job: &Job<'_>,
        schedule: &Option<Schedule>,
    ) -> Ran<P>;
}

/// The source has them all.
pub struct AtHand;

impl<S: Source> Supply<S> for AtHand {
    const IS_COUNTED: bool = true;

    #[inline(never)]
    fn run<P: Program<Source = S>>(
        (program, piece, sinks, _): &mut Packed<'_, P, Self>,
        job: &Job<'_>,
        schedule: &Option<Schedule>,
    ) -> Ran<P> {
        let (program, piece) = (&*program, piece.reborrow());
        match schedule {
            Some(Schedule::OneBlock) => {
                call_if!(P::PLAN.has_one_block(), one_block::<P>, (program, piece, sinks, &job.call), unreachable!())
            }
            Some(_) => call_if!(
                P::PLAN.has_in_order() && P::PLAN.may_be_bulky(),
                in_order::<P>,
                (program, piece, sinks, &job.call),
                unreachable!()
            ),
            None => match job.pace() {
                Ok((paced, race)) => {
                    let ran = call_if!(P::PLAN.is_flat(), in_blocks::<P>, else in_batches::<P>, (program, piece, sinks, job, paced));
                    job.end(race, ran.progress.done);
                    ran
                }
                Err(progress) => Outcome { progress, carried: None },
            },
        }
    }
}

const fn has_bulky_steps<P: Program, D: Supply<P::Source>>() -> bool {
    !D::IS_COUNTED && size_of::<Step<P>>() > BULKY_STEP
}

/// As [`Supply::run`], on a stack of `room` bytes.
#[cold]
fn with_room<P: Program, D: Supply<P::Source>>(
    room: usize,
    packed: &mut Packed<'_, P, D>,
    job: &Job<'_>,
    schedule: &Option<Schedule>,
) -> Ran<P> {
    let mut ran = Outcome { progress: Progress::plain(0), carried: None };
    stack::with_room(room, &mut || ran = D::run(packed, job, schedule));
    ran
}

/// Runs one call, or some of it. This is inlined into the user's function, so that a short loop is soon back there.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn start<P: Program, D: Supply<P::Source>>(
    (program, mut piece, mut sinks, supply): Packed<'_, P, D>,
    mut call: Call,
    is_bulky: bool,
    sites: &Sites,
    sharing: Sharing,
) -> Ran<P> {
    let (plan, site) = (P::PLAN, sites.of(D::run::<P> as *const ()));
    let head = if const { P::PLAN.has_costly_head() } { call.keep_to_head(plan) } else { None };
    if let Some((len, _)) = head {
        piece.truncate(len);
    }
    let glance = site.glance(plan.shape, call.len, sharing);
    let mut ran = match shortcut(plan, &call, glance) {
        Some(Schedule::AsWritten(reason)) => {
            Outcome { progress: reason.progress(plan.shape, call.behind), carried: None }
        }
        Some(Schedule::InOrder) if const { !P::PLAN.may_be_bulky() } => {
            call_if!(
                D::IS_COUNTED && P::PLAN.has_in_order() && !P::PLAN.may_be_bulky(),
                in_order::<P>,
                (&program, piece, &mut sinks, &call),
                unreachable!()
            )
        }
        schedule => {
            let (packed, job) = (&mut (program, piece, sinks, supply), &Job { plan, call, site, glance, sharing });
            match plan.room(is_bulky || const { has_bulky_steps::<P, D>() }) {
                Some(room) => call_if!(
                    P::PLAN.may_be_bulky() || P::SHAPE.costly || has_bulky_steps::<P, D>(),
                    with_room::<P, D>,
                    (room, packed, job, &schedule),
                    unreachable!()
                ),
                None => D::run(packed, job, &schedule),
            }
        }
    };
    if let Some((len, left)) = head {
        ran.progress.end_head(len, left);
    }
    ran
}

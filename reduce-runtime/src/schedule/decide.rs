//! How one call of a loop runs. Every function here is pure.

use super::budget::Budget;
use super::copies::{Choice, Outlook, is_always_in_order};
use super::plain::against_plain;
use super::plan::Plan;
use super::profile::{Glance, Profile};
use crate::order::{SHORT, SHORT_INNER_SUM};
use crate::report::report;
use crate::shape::{Shape, Strategy, Stretches};
use crate::source::Progress;
use crate::state::{Extent, Sample};
use crate::tuning::{
    FEWEST_PER_KEY, LONGEST_NARROW, NARROWEST_SWEPT, NEARBY_EXIT, SHORT_EXACT, SHORTEST_TABLED, WORTH_A_KERNEL,
};

/// What is known of one call.
#[derive(Clone, Copy)]
pub struct Call {
    /// The iterations that are left. `None` for a plain iterator.
    pub len: Option<usize>,
    /// Those that have run.
    pub behind: usize,
    /// As in [`Progress`].
    pub is_in_order: bool,
    /// Whether the items themselves can be changed, as opposed to a column.
    pub changes_items: bool,
    /// Whether the items of a plain iterator may wait in a buffer, as nobody can tell that they do.
    pub may_buffer: bool,
    /// No inner loop has more iterations, of those whose length is not a constant.
    pub longest_inner: usize,
    /// The elements of the scatter targets, if they can be reached.
    pub cells: Option<usize>,
    /// The size of the table that each batch has for its scans by key, if it can have one.
    pub keys: Option<usize>,
    /// Whether the body has an array that takes much of the stack.
    pub is_bulky: bool,
    /// Whether the folds can take over from the values that the variables have.
    pub is_ready: bool,
    /// Why the user's types leave only the plain loop, if they do.
    pub obstacle: Option<&'static str>,
}

/// Why iterations are left to the user's own loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reason {
    /// An accumulator has no value yet.
    NotReady,
    /// A column may come into range later, as in `if i > 0 { out[i - 1] = … }`.
    OutOfRange,
    /// Only the plain loop gives the right result.
    Obstacle(&'static str),
    AsFast,
    /// It is as fast on one thread, and there is too little work for more.
    StaysAlone,
    /// An exit may be near, so that threads are not worth waking yet.
    NearbyExit,
    /// This many iterations are timed.
    Timed(usize),
}

/// A call for the driver.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Paced {
    pub budget: Budget,
    pub scatter: Scatter,
}

/// How the forks hold their updates.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scatter {
    Chosen(Choice),
    /// The first iterations will tell. The fields are those of an [`Outlook`].
    Sampled {
        cells: usize,
        threads: Option<usize>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Schedule {
    AsWritten(Reason),
    /// Each iteration goes through all the stages in turn, on the calling thread.
    InOrder,
    /// One call of the kernel, on the calling thread.
    OneBlock,
    /// All the stages of a scan together, on the calling thread.
    OnePass,
    Paced(Paced),
    /// The items of a plain iterator run as they are drawn.
    AsDrawn,
    /// They are drawn into a buffer, which the driver runs.
    Buffered,
}

pub const MAY_PANIC_AHEAD: &str = "code that may panic would have to run ahead";

pub const UNREACHABLE: &str = "the elements of a target are not side by side, or their type has no lanes";

impl Call {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extent(&self, plan: &Plan) -> Extent {
        Extent {
            len: self.len,
            behind: self.behind,
            stretch: plan.shape.stretch(self.len),
            may_abandon: plan.may_abandon(),
        }
    }

    /// The strips of a scan.
    pub fn strips(&self, plan: &Plan) -> usize {
        self.len.map_or(0, |len| len.div_ceil(plan.strip(len)))
    }

    /// A light loop with an exit runs its head as written. A costly one takes that in short pieces, which have the same order.
    /// If this call is cut to one, returns its length, and that of all that is left of the head.
    pub fn keep_to_head(&mut self, plan: &Plan) -> Option<(usize, usize)> {
        let left = plan.shape.short().saturating_sub(self.behind);
        let len = Some(left.min(plan.shape.short() - 1)).filter(|len| (1..self.len.unwrap_or(0)).contains(len))?;
        self.len = Some(len);
        Some((len, left))
    }

    /// Whether each iteration sweeps so many cells that a kernel beats the plain loop on one thread.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn has_wide_sweeps(&self, plan: &Plan) -> bool {
        plan.is_sweep() && self.cells.is_some_and(|cells| cells >= NARROWEST_SWEPT)
    }

    /// Whether the plain loop gives all but the scatter targets the very values that we do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_exact(&self, plan: &Plan) -> bool {
        let is_short = matches!(self.len, Some(len) if plan.shape.is_short(len));
        (plan.is_exact() || plan.is_exact_if_short() && is_short) && plan.shape.stretch(self.len).is_none()
    }

    /// As [`scatter`], unless the order has been settled.
    fn scatter(&self, plan: &Plan, threads: Option<usize>) -> Scatter {
        match self.is_in_order {
            true => Scatter::Chosen(Choice::IN_ORDER),
            false => scatter(plan, self.len.unwrap_or(usize::MAX), self.cells.unwrap_or(0), threads),
        }
    }

    /// Whether it gives the scatter targets those values too.
    #[inline]
    pub fn has_plain_bits(&self, plan: &Plan) -> bool {
        let logs = || plan.sinks.scatters && self.scatter(plan, None) == Scatter::Chosen(Choice::IN_ORDER);
        self.is_exact(plan) && (plan.sinks.is_exact || logs())
    }
}

impl Reason {
    /// Reports this, and says how far the plain loop should run.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn progress(self, shape: &Shape, behind: usize) -> Progress {
        match self {
            Self::NotReady | Self::NearbyExit | Self::Timed(_) => {}
            Self::OutOfRange => report!(
                info,
                shape,
                "runs in order from iteration {behind}, where an index is out of range or rows overlap"
            ),
            Self::Obstacle(why) => report!(info, shape, "runs in order, as {why}"),
            Self::AsFast | Self::StaysAlone => {
                report!(debug, shape, "runs as written, which is as fast")
            }
        }
        match self {
            Self::NotReady | Self::OutOfRange => Progress::after(behind, 0),
            Self::NearbyExit => Progress::plain(NEARBY_EXIT),
            Self::Timed(iterations) => Progress::plain(iterations),
            _ => Progress::plain(usize::MAX),
        }
    }
}

pub fn decide(plan: &Plan, call: &Call, profile: &Profile) -> Schedule {
    shortcut(plan, call, profile.glance).unwrap_or_else(|| paced(plan, call, profile))
}

/// The cases of [`decide`] that need only a glance at the profile. With a constant plan they take a few instructions, so a
/// short loop asks this first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn shortcut(plan: &Plan, call: &Call, glance: Glance) -> Option<Schedule> {
    let (shape, obstacle) = (plan.shape, |why| Some(Schedule::AsWritten(Reason::Obstacle(why))));
    let len = match (call.is_ready, call.obstacle, call.len) {
        (false, ..) => return Some(Schedule::AsWritten(Reason::NotReady)),
        (_, Some(why), _) => return obstacle(why),
        (.., None) => return Some(of_iterator(plan, call, glance)),
        (.., Some(0)) => return Some(Schedule::AsWritten(Reason::OutOfRange)),
        (.., Some(len)) => len,
    };
    // The macro moves what may be redone to an early stage, but cannot see that `v` is a `&mut [T]`.
    if plan.fold.is_fallible && plan.has_effects() || shape.replays && call.changes_items {
        return obstacle("it changes its items, and an iteration may have to run twice");
    } else if plan.may_panic_ahead() {
        return obstacle(MAY_PANIC_AHEAD);
    } else if plan.is_left_short(len) {
        return Some(Schedule::AsWritten(Reason::AsFast));
    } else if call.cells.is_none() {
        return obstacle(UNREACHABLE);
    } else if plan.scans.tries && !call.keys.is_some_and(|keys| keys == 0 || has_room(plan, len, keys, glance)) {
        return obstacle("its running totals are not integers, or have too many keys");
    } else if !is_brief(plan, len, glance) {
        return None;
    }
    let keeps_order = plan.sinks.scatters && is_always_in_order(shape, len);
    let is_plain = call.is_exact(plan) && (plan.sinks.is_exact || shape.is_short(len) || keeps_order);
    let is_one_block = if plan.sinks.scatters {
        keeps_order && (len <= shape.block || call.is_exact(plan))
    } else {
        len <= plan.longest_part()
    };
    let is_wide = call.has_wide_sweeps(plan);
    if is_wide && shape.is_short(len) && call.is_exact(plan) {
        Some(Schedule::OneBlock)
    } else if is_plain && gains_nothing_alone(plan, len) && !is_wide || has_plain_rows(plan, call) {
        Some(Schedule::AsWritten(Reason::AsFast))
    } else if plan.has_one_block() && is_one_block && has_long_rows(plan, call, len) {
        Some(Schedule::OneBlock)
    } else if plan.has_in_order() && shape.is_short(len) && !call.is_bulky {
        Some(Schedule::InOrder)
    } else if plan.has_one_pass() && !shape.is_short(len) {
        Some(Schedule::OnePass)
    } else if plan.has_one_block() && is_one_block && !shape.is_short(len) {
        Some(Schedule::OneBlock)
    } else {
        None
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn of_iterator(plan: &Plan, call: &Call, glance: Glance) -> Schedule {
    let is_light = !call.may_buffer || !may_buffer(plan) || glance.is_brief && !glance.is_hurried;
    if plan.ahead > 0 || plan.fold.is_fallible || plan.shape.replays {
        Schedule::AsWritten(Reason::Obstacle("its source is a plain iterator, on which nothing may run ahead or twice"))
    } else if call.cells.is_none() {
        Schedule::AsWritten(Reason::Obstacle(UNREACHABLE))
    } else if !is_light {
        Schedule::Buffered
    } else if call.is_exact(plan) {
        Schedule::AsWritten(Reason::AsFast)
    } else {
        Schedule::AsDrawn
    }
}

/// Whether the items of a plain iterator are ever worth keeping for other threads.
pub const fn may_buffer(plan: &Plan) -> bool {
    let is_light = plan.shape.is_light() || plan.sinks.is_keyed && plan.logs_in_vain();
    !is_light || plan.shape.is_checked || plan.shape.has_own_block
}

/// Whether they may ever run as they are drawn.
pub const fn may_run_as_drawn(plan: &Plan) -> bool {
    plan.ahead == 0 && !(plan.is_exact() && matches!(plan.shape.stretches, Stretches::Never))
}

/// Whether the batches of `len` iterations are long enough to pay for tables of `keys`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn has_room(plan: &Plan, len: usize, keys: usize, glance: Glance) -> bool {
    !plan.tape_owns
        && (plan.shape.costly || glance.is_hurried || !plan.has_plain_bits() || len / FEWEST_PER_KEY >= keys)
}

/// Whether `len` iterations stay on the calling thread, and are not timed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_brief(plan: &Plan, len: usize, glance: Glance) -> bool {
    let shape = plan.shape;
    let is_in_order = shape.is_short(len) || is_always_in_order(shape, len);
    let is_vain = plan.sinks.scatters && !plan.copies_by_time() && plan.logs_in_vain() && is_in_order;
    // A `custom` variable that is updated in place cannot be shared out.
    let is_in_place = !matches!(shape.stretches, Stretches::Never) && shape.stretch(Some(len)).is_none();
    is_in_place || (is_vain || glance.is_brief) && !glance.is_hurried
}

/// Whether one thread runs `len` exact iterations no faster than the plain loop does.
#[cfg_attr(not(debug_assertions), inline(always))]
fn gains_nothing_alone(plan: &Plan, len: usize) -> bool {
    let least = match plan.shape {
        shape if shape.costly => SHORT_EXACT,
        _ if plan.fold.is_laned => SHORT,
        // Without tables, a kernel saves only about what its call costs, with the copy of a target that is not built in place.
        _ if plan.is_histogram() => SHORTEST_TABLED,
        shape => shape.shortest_kernel(),
    };
    // A long call may be brief just because its kernel is fast.
    let may_win = plan.is_bare_scatter() || plan.may_win_alone() && len >= plan.shortest_race();
    plan.needs_threads() && !may_win || len < least
}

/// Whether a nest has the plain loop's values, and rows so short that a kernel only adds to them.
#[cfg_attr(not(debug_assertions), inline(always))]
fn has_plain_rows(plan: &Plan, call: &Call) -> bool {
    let (shape, is_exact) = (plan.shape, plan.fold.is_exact && plan.scans.is_exact && plan.sinks.is_exact);
    let longest = if shape.nested { SHORT_INNER_SUM - 1 } else { LONGEST_NARROW };
    shape.costly && is_exact && shape.stretch(call.len).is_none() && call.longest_inner <= longest
}

/// Whether a nest has no order of its own to keep, and rows that pay for a kernel with the CPU's own vectors, however few they are.
#[cfg_attr(not(debug_assertions), inline(always))]
fn has_long_rows(plan: &Plan, call: &Call, len: usize) -> bool {
    let is_free = plan.shape.nested && plan.shape.measures_rows && plan.fold.is_exact && !plan.sinks.any;
    is_free && call.longest_inner < usize::MAX && len.saturating_mul(call.longest_inner) >= WORTH_A_KERNEL
}

/// How the forks of `len` iterations hold their updates of `cells`. The `threads` are given if any grouping will do.
pub fn scatter(plan: &Plan, len: usize, cells: usize, threads: Option<usize>) -> Scatter {
    let outlook = Outlook { plan, len, cells, threads };
    let is_vain = plan.sinks.is_ragged && threads.is_some() && plan.shape.strategy == Strategy::Auto;
    if !plan.sinks.scatters || plan.shape.is_short(len) || is_vain {
        Scatter::Chosen(Choice::IN_ORDER)
    } else if plan.shape.stretch(Some(len)).is_none() && outlook.wants_sample() {
        Scatter::Sampled { cells, threads }
    } else {
        Scatter::Chosen(outlook.whole(&Sample::default()))
    }
}

fn paced(plan: &Plan, call: &Call, profile: &Profile) -> Schedule {
    let (len, holding) =
        (call.len.unwrap_or(usize::MAX), call.scatter(plan, plan.sinks.is_exact.then_some(profile.threads)));
    let logs = plan.sinks.scatters && holding == Scatter::Chosen(Choice::IN_ORDER);
    let is_brief = is_brief(plan, len, profile.glance);
    if has_plain_rows(plan, call) && Budget::new(plan, profile, is_brief, false).stays_alone(plan, len) {
        return Schedule::AsWritten(Reason::StaysAlone);
    }
    // One thread stops at the first exit, and so runs nothing past it.
    let budget = Budget::new(plan, profile, is_brief || plan.shape.is_cautious(), logs);
    let copied = call.cells.filter(|_| logs && plan.copies_by_time());
    let budget = Budget { copied, ..budget };
    let is_free = call.has_plain_bits(plan) && plan.needs_threads() && !budget.is_hurried;
    match is_free.then(|| against_plain(plan, call, profile, &budget)).flatten() {
        Some(reason) => Schedule::AsWritten(reason),
        None => Schedule::Paced(Paced { budget, scatter: holding }),
    }
}

#[cfg(test)]
mod tests;

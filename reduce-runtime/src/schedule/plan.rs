//! All that is known of a loop before it runs: what the macro saw, and what the types of its state add.

use crate::order::{LANES, STRIP_WITH_RESETS};
use crate::pool::stack;
use crate::shape::{Scanning, Shape, Strategy, Stretches};
use crate::tuning::{
    BULKY, BULKY_COPIES, LONGEST_EXACT, LONGEST_STRIP, SHORTEST_RACE, WORTH_A_LOG, WORTH_A_LOGGED_KEY, WORTH_A_RARE_KEY,
};

/// What the types of a loop's [folds](crate::state::fold::Fold) tell.
#[derive(Clone, Copy)]
pub struct FoldFacts {
    pub any: bool,
    pub is_exact: bool,
    pub rounds: bool,
    pub is_laned: bool,
    pub is_fallible: bool,
    pub cancels: bool,
    /// Whether a sum looks for overflow, which takes it a few times as long as the plain loop.
    pub checks_sums: bool,
    pub is_unsigned: bool,
    pub owns_writes: bool,
}

/// What the types of its [scans](crate::state::fold::scans::Scans) tell.
#[derive(Clone, Copy)]
pub struct ScanFacts {
    pub any: bool,
    pub is_exact: bool,
    pub is_observed: bool,
    /// Whether strips gain from running side by side, and may.
    pub jams: bool,
    /// Whether one of them makes [trials](crate::state::trial) of whole batches.
    pub tries: bool,
    /// Whether one is a sum of floats, and the last stage by itself can take all of them from strip to strip.
    pub chains: bool,
    /// Whether the last stage can start any iteration from the steps that the early one had made by then.
    pub retraces: bool,
}

/// What the types of its [sinks](crate::state::sinks::Sinks) tell.
#[derive(Clone, Copy)]
pub struct SinkFacts {
    pub any: bool,
    pub is_exact: bool,
    pub writes: bool,
    pub scatters: bool,
    pub has_access: bool,
    pub takes_patches: bool,
    pub commute: bool,
    pub is_keyed: bool,
    pub is_ragged: bool,
    pub buffers: bool,
    pub places: bool,
    pub take_turns: bool,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub shape: &'static Shape,
    /// The number of stages before the last.
    pub ahead: usize,
    pub fold: FoldFacts,
    pub scans: ScanFacts,
    pub sinks: SinkFacts,
    /// Whether every item is at hand, as those of a plain iterator are not.
    pub is_counted: bool,
    /// Whether an item or a column can be changed.
    pub writes_items: bool,
    pub has_tape: bool,
    /// Whether a value on the tape has a destructor.
    pub tape_owns: bool,
    /// Whether the tape has such a value for each step of an inner loop.
    pub tape_hoards: bool,
    /// The bytes of the largest thing that the executor keeps copies of on the stack.
    pub largest: usize,
}

impl Plan {
    /// Whether the plain loop gives all but the scatter targets the very values that we do, unless there are stretches.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_exact(&self) -> bool {
        self.fold.is_exact && self.scans.is_exact && !self.shape.nested
    }

    /// Whether the same holds for the short calls of a costly scan, which threads may share in strips of one iteration.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_exact_if_short(&self) -> bool {
        self.shape.costly && self.shape.scans() && self.shape.is_stepwise && !self.shape.nested
    }

    /// Whether no bit depends on which iterations the plain loop runs, so that timing may decide that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_plain_bits(&self) -> bool {
        self.is_exact() && self.sinks.is_exact && matches!(self.shape.stretches, Stretches::Never)
    }

    /// Whether some calls may be timed as written. What the executor gains on calls, inner loops, a second pass or accesses
    /// whose bounds it checks is hard to foresee.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn may_race_written(&self) -> bool {
        let shape = self.shape;
        let is_chosen = shape.has_own_block || self.sinks.scatters && !matches!(shape.strategy, Strategy::Auto);
        let is_in_doubt = shape.costly
            || self.scans.any
            || self.sinks.any
            || self.fold.checks_sums
            || shape.exit_stage.is_some() && self.writes_items
            || shape.guarded
            || shape.has_rows
            || shape.looks_up;
        let may_be_exact = self.is_exact() || self.is_exact_if_short();
        is_in_doubt && shape.is_usual() && !(is_chosen || shape.is_unoptimized) && self.is_counted && may_be_exact
    }

    /// Whether a run may be thrown away whenever it seems vain.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn may_abandon(&self) -> bool {
        self.has_plain_bits() && self.can_redo()
    }

    /// Whether the executor is compiled at all. Unoptimized, it is several times slower than a light body, so only the bits
    /// of floats call for it.
    pub const fn needs_executor(&self) -> bool {
        let shape = self.shape;
        let keeps_order = self.sinks.is_exact || matches!(shape.strategy, Strategy::Ordered | Strategy::Atomic);
        let is_plain = !self.fold.rounds
            && self.scans.is_exact
            && !shape.nested
            && keeps_order
            && matches!(shape.stretches, Stretches::Never);
        !(shape.is_unoptimized && is_plain) || shape.may_be_slow || shape.has_own_block || shape.is_checked
    }

    /// Whether values with a destructor may wait on the tape. Each batch is then one iteration, so that few are alive, and that
    /// must change no bit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn may_own_tape(&self) -> bool {
        let is_free = self.is_exact() && !self.sinks.scatters && matches!(self.shape.stretches, Stretches::Never);
        is_free && self.shape.may_be_slow && !self.tape_hoards
    }

    /// Whether the loop has one stage and no sinks, and its blocks are never shared. Each is then summarized by itself,
    /// which takes far less code and time than batches do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_flat(&self) -> bool {
        let shape = self.shape;
        let has_whole_blocks = self.is_counted && (shape.has_light_terms() || self.fold.is_exact || shape.inner);
        self.ahead == 0
            && !self.sinks.any
            && !self.fold.owns_writes
            && has_whole_blocks
            && !shape.is_checked
            && !shape.has_ranks
    }

    /// The most iterations that one call of a kernel summarizes. Where any grouping will do, a block of bytes takes too little time to
    /// pay for its call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn longest_part(&self) -> usize {
        let is_free = self.fold.is_exact && self.is_flat() && self.shape.is_light() && !self.shape.has_own_block;
        if is_free { LONGEST_EXACT } else { self.shape.block }
    }

    /// Whether batches wait for each other, or hold so much that each should be entered as soon as it can be.
    pub const fn takes_turns(&self) -> bool {
        self.ahead > 0 || self.sinks.take_turns || self.fold.owns_writes
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_effects(&self) -> bool {
        self.writes_items || self.sinks.writes
    }

    /// Whether an iteration can be run again, as it has changed nothing and has made no opaque call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn can_redo(&self) -> bool {
        !self.has_effects() && self.shape.call_stage.is_none()
    }

    /// Whether a block can run again, one by one, for what its lanes have lost.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn reruns_blocks(&self) -> bool {
        self.is_flat() && self.can_redo()
    }

    /// Whether the last stage lists its addends, in case their lanes cancel. If not, such a block runs again for them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn lists_addends(&self) -> bool {
        self.fold.cancels && !self.reruns_blocks()
    }

    /// Whether the fold must [follow](crate::state::fold::Fold::follow) every step.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn follows(&self) -> bool {
        self.fold.is_fallible && self.shape.call_stage.is_some()
    }

    /// Whether timing may choose private copies of the scatter targets, where the number of iterations does not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn copies_by_time(&self) -> bool {
        let SinkFacts { has_access, is_exact, is_keyed, .. } = self.sinks;
        self.ahead == 0
            && has_access
            && is_exact
            && !is_keyed
            && self.shape.costly
            && matches!(self.shape.strategy, Strategy::Auto)
    }

    /// Whether threads that log their updates cannot gain. Timing would not tell, as an update that misses the cache
    /// looks like work.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn logs_in_vain(&self) -> bool {
        let shape = self.shape;
        (shape.only_updates || self.sinks.is_keyed && !shape.may_be_slow) && matches!(shape.strategy, Strategy::Auto)
    }

    /// Whether other threads list each update with its index, as they do if a call `logs`. So they do for any store that is not at a running count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn lists_updates(&self, logs: bool) -> bool {
        logs || self.sinks.places && !self.scans.any
    }

    /// The picoseconds of work that pay for passing one update from a batch to the targets.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn worth_a_log(&self) -> u64 {
        match (self.sinks.is_keyed, self.sinks.is_exact) {
            (false, _) => WORTH_A_LOG,
            (true, false) => WORTH_A_LOGGED_KEY,
            (true, true) => WORTH_A_RARE_KEY,
        }
    }

    /// Whether one thread has nothing to gain over the plain loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn needs_threads(&self) -> bool {
        self.ahead > 0 || self.sinks.any || self.fold.checks_sums || self.shape.is_unoptimized
    }

    /// Whether a long call is worth a race on one thread all the same. Its scans run side by side in one pass, it holds back
    /// nothing but the finalists of a shortlist, or it may interleave tables.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn may_win_alone(&self) -> bool {
        self.scans.jams && !self.scans.is_observed
            || self.ahead == 0 && self.sinks.buffers && !self.sinks.writes
            || self.is_histogram()
    }

    /// Whether one thread has nothing to learn from the time of `len` iterations. It mostly leaves them as written, and so never sees that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_untimed_alone(&self, len: usize) -> bool {
        let may_win = self.may_win_alone() || self.is_bare_scatter() || self.is_sweep();
        self.needs_threads() && (self.has_plain_bits() && !may_win || self.is_exact() && self.shape.is_short(len))
    }

    /// A shorter call that makes two passes is left to the plain loop without a race. Residues that nothing reads make only one, and
    /// keep their weights from call to call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn shortest_race(&self) -> usize {
        if matches!(self.shape.scanning, Scanning::Residues) && !self.scans.is_observed { 0 } else { SHORTEST_RACE }
    }

    /// Whether the loop does little but make an update or two of slices. Our kernel has fewer bounds checks than the plain
    /// loop, and is unrolled. With more updates it loses, as it must load its inputs again after each store.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_bare_scatter(&self) -> bool {
        let shape = self.shape;
        let is_bare = shape.only_updates && shape.updates <= 2 && !shape.costly && !shape.is_unoptimized;
        self.ahead == 0 && self.sinks.has_access && !self.sinks.is_keyed && is_bare
    }

    /// Whether it also carries nothing else, and its updates give the same result in any order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_histogram(&self) -> bool {
        self.is_bare_scatter() && self.sinks.commute && self.is_counted && !self.fold.any && !self.shape.sweeps
    }

    /// Whether an inner loop runs through slices that it updates. Our kernel has wider vectors for that than the plain loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn is_sweep(&self) -> bool {
        self.ahead == 0 && self.sinks.has_access && self.shape.sweeps && !self.shape.is_unoptimized
    }

    /// Whether a brief call may run as one block, with no driver.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_one_block(&self) -> bool {
        let only_searches = self.ahead == 1
            && self.shape.exit_stage.is_some()
            && !(self.scans.any || self.has_tape || self.shape.costly);
        let suits_sinks = !self.sinks.scatters || self.is_bare_scatter() || self.is_sweep();
        (self.ahead == 0 || only_searches) && !self.follows() && suits_sinks
    }

    /// Whether one thread may run all the stages of a scan in one pass, strip by strip.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_one_pass(&self) -> bool {
        let shape = self.shape;
        let is_straight =
            matches!(shape.exit_stage, None | Some(0)) && !(shape.ordered || shape.nested || shape.guesses);
        // The first sink needs no turn for its stores, but a shortlist may still have to be thrown away.
        let has_plain_sinks = !self.sinks.scatters && (!self.sinks.buffers || self.sinks.writes);
        self.scans.chains && is_straight && shape.is_usual() && has_plain_sinks && !self.follows()
    }

    /// Whether the last stage of a running sum has a kernel in vectors.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn retraces(&self) -> bool {
        let ScanFacts { jams, chains, retraces, .. } = self.scans;
        jams && chains && retraces && self.ahead == 1 && !self.sinks.any && self.usual_strip() == LANES
    }

    /// Whether a brief, short call may need the stages, as its floats would have other bits in the user's own loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_in_order(&self) -> bool {
        let is_plain = (self.is_exact() || self.shape.scans() && !self.shape.nested)
            && matches!(self.shape.stretches, Stretches::Never);
        self.shape.costly
            && (self.shape.nested || !self.is_flat())
            && !is_plain
            && self.largest < BULKY
            && !self.scans.tries
    }

    /// Whether a kernel of its own, on one thread, could only hide the body from the optimizer. It has no lanes to fill.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn gains_nothing_apart(&self) -> bool {
        let (shape, FoldFacts { is_exact, is_laned, is_fallible, owns_writes, .. }) = (self.shape, self.fold);
        let is_bare = self.is_counted && self.ahead == 0 && !(self.sinks.any || self.scans.any || self.may_be_bulky());
        is_bare && shape.is_usual() && !shape.is_unoptimized && !(is_exact || is_laned || is_fallible || owns_writes)
    }

    /// Whether `len` iterations keep the plain order, and the user's own loop must give it. A costly body has the stages for
    /// that, unless it has a scan whose strips of one iteration would have another. One that only updates maps is quicker as
    /// written, if that has the same order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_left_short(&self, len: usize) -> bool {
        let shape = self.shape;
        let is_light =
            !shape.costly || self.sinks.is_keyed && self.logs_in_vain() && shape.is_stepwise && self.ahead == 0;
        shape.is_short(len) && (is_light || shape.scans() && !(self.is_exact() || shape.is_stepwise || shape.nested))
    }

    /// Whether a panic that the plain loop has not could be seen, were the first stage to run ahead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn may_panic_ahead(&self) -> bool {
        self.shape.is_cautious() && self.shape.speculates(0)
    }

    /// Whether a costly loop's floats must have the order that a light one with an exit gives them. A flat sum keeps its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn has_costly_head(&self) -> bool {
        let (shape, is_exact) = (self.shape, self.fold.is_exact && self.scans.is_exact && self.sinks.is_exact);
        let is_staged = shape.exit_stage.is_some() && (shape.scans() || self.sinks.scatters);
        shape.costly && is_staged && matches!(shape.stretches, Stretches::Never) && !is_exact
    }

    /// Whether the state or the body may not fit the caller's stack.
    pub const fn may_be_bulky(&self) -> bool {
        self.largest >= BULKY || self.shape.has_arrays
    }

    /// The bytes of a stack of its own that the loop needs, if it needs one. Its body may have a bulky array.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn room(&self, is_bulky: bool) -> Option<usize> {
        let needs_room = self.largest >= BULKY || is_bulky || self.shape.costly && stack::is_deep();
        if needs_room { Some(stack::wanted().max(BULKY_COPIES * self.largest)) } else { None }
    }

    /// The usual length of a strip. Where it has no bearing on the result, a longer one has less overhead.
    pub const fn usual_strip(&self) -> usize {
        match self.shape.scanning {
            _ if self.fold.is_laned => LANES,
            _ if self.scans.is_exact => LONGEST_STRIP,
            Scanning::Systems if self.shape.resets => STRIP_WITH_RESETS,
            _ => LANES,
        }
    }

    /// The iterations in one strip of a loop that has `len`.
    pub fn strip(&self, len: usize) -> usize {
        if self.scans.any && !self.tape_owns {
            self.shape.strip(len, self.usual_strip(), self.scans.is_exact)
        } else {
            1
        }
    }
}

use super::{Call, Paced, Reason, Scatter, Schedule, decide};
use crate::schedule::copies::Choice;
use crate::schedule::plan::{FoldFacts, Plan, ScanFacts, SinkFacts};
use crate::schedule::profile::{Glance, Profile};
use crate::shape::{Scanning, Shape, Strategy};
use crate::state::Holding;

const NO_SINKS: SinkFacts = SinkFacts {
    any: false,
    is_exact: true,
    writes: false,
    scatters: false,
    has_access: false,
    takes_patches: true,
    commute: true,
    is_keyed: false,
    is_ragged: false,
    buffers: false,
    places: false,
    take_turns: false,
};

const INTEGER_SUM: Plan = Plan {
    shape: &Shape { only_sums: true, ..Shape::PLAIN },
    ahead: 0,
    fold: FoldFacts {
        any: true,
        is_exact: true,
        rounds: false,
        is_laned: false,
        is_fallible: false,
        cancels: false,
        checks_sums: false,
        is_unsigned: false,
        owns_writes: false,
    },
    scans: ScanFacts {
        any: false,
        is_exact: true,
        is_observed: false,
        jams: false,
        tries: false,
        chains: false,
        retraces: false,
    },
    sinks: NO_SINKS,
    is_counted: true,
    writes_items: false,
    has_tape: false,
    tape_owns: false,
    tape_hoards: false,
    largest: 8,
};
const FLOAT_SUM: Plan =
    Plan { fold: FoldFacts { is_exact: false, rounds: true, is_laned: true, ..INTEGER_SUM.fold }, ..INTEGER_SUM };
const INTEGER_SCAN: Plan = Plan {
    shape: &Shape { scanning: Scanning::Other, ..Shape::PLAIN },
    ahead: 1,
    scans: ScanFacts { any: true, is_observed: true, ..INTEGER_SUM.scans },
    ..INTEGER_SUM
};
const FLOAT_SCATTER: Plan = Plan {
    shape: &Shape { only_updates: true, ..Shape::PLAIN },
    sinks: SinkFacts {
        any: true,
        is_exact: false,
        writes: true,
        scatters: true,
        has_access: true,
        commute: false,
        ..NO_SINKS
    },
    ..INTEGER_SUM
};

const UNKNOWN: Profile = Profile {
    glance: Glance { is_brief: false, is_hurried: false, thinning: 1 },
    threads: 4,
    is_awake: false,
    is_sampled: false,
    cost: 0,
    updates: 0,
    plain_cost: None,
};
const BRIEF: Profile = Profile { glance: Glance { is_brief: true, is_hurried: false, thinning: 1 }, ..UNKNOWN };
const AS_FAST: Schedule = Schedule::AsWritten(Reason::AsFast);

fn call(len: usize) -> Call {
    Call {
        len: Some(len),
        behind: 0,
        is_in_order: false,
        changes_items: false,
        may_buffer: true,
        longest_inner: usize::MAX,
        keys: Some(0),
        cells: Some(100),
        is_bulky: false,
        is_ready: true,
        obstacle: None,
    }
}

fn shaped(plan: Plan, shape: Shape) -> Plan {
    Plan { shape: Box::leak(Box::new(shape)), ..plan }
}

fn paced(schedule: Schedule) -> Paced {
    let Schedule::Paced(paced) = schedule else { panic!("{schedule:?}") };
    paced
}

#[test]
fn a_float_sum_has_lanes_from_128_items_on() {
    assert_eq!(decide(&FLOAT_SUM, &call(127), &BRIEF), AS_FAST);
    assert_eq!(decide(&FLOAT_SUM, &call(128), &BRIEF), Schedule::OneBlock);
    assert_eq!(paced(decide(&FLOAT_SUM, &call(8193), &BRIEF)).budget.threads, 1);
    assert_eq!(paced(decide(&FLOAT_SUM, &call(8193), &UNKNOWN)).budget.threads, 4);
}

#[test]
fn an_integer_sum_waits_until_a_kernel_pays() {
    assert_eq!(decide(&INTEGER_SUM, &call(511), &BRIEF), AS_FAST);
    assert_eq!(decide(&INTEGER_SUM, &call(512), &BRIEF), Schedule::OneBlock);
}

#[test]
fn a_short_costly_loop_may_have_threads() {
    let plan = shaped(FLOAT_SUM, Shape { costly: true, ..*FLOAT_SUM.shape });
    assert_eq!(decide(&plan, &call(8), &BRIEF), Schedule::InOrder);
    assert_eq!(paced(decide(&plan, &call(8), &UNKNOWN)).budget.threads, 4);
}

#[test]
fn an_exact_scan_needs_threads_and_a_length_that_can_be_raced() {
    let of = |len, profile| decide(&INTEGER_SCAN, &call(len), &profile);
    assert_eq!(of(1 << 20, Profile { threads: 1, ..UNKNOWN }), Schedule::AsWritten(Reason::StaysAlone));
    assert_eq!(of(10_000, UNKNOWN), AS_FAST);
    assert_eq!(paced(of(1 << 20, UNKNOWN)).budget.threads, 4);
    assert!(INTEGER_SCAN.may_race_written() && !INTEGER_SUM.may_race_written());
}

#[test]
fn listed_stores_have_threads_only_for_slow_iterations() {
    let sinks = SinkFacts { any: true, writes: true, buffers: true, places: true, ..NO_SINKS };
    let plan = Plan { shape: &Shape { updates: 1, ..Shape::PLAIN }, sinks, ..INTEGER_SUM };
    let of = |plan, cost| decide(&plan, &call(1 << 20), &Profile { cost, ..UNKNOWN });
    let alone = Schedule::AsWritten(Reason::StaysAlone);
    assert_eq!(of(Plan { shape: FLOAT_SCATTER.shape, ..plan }, 0), alone);
    assert_eq!(of(plan, 2000), alone);
    assert_eq!(paced(of(plan, 50_000)).budget.threads, 4);
}

#[test]
fn a_kernel_that_wins_alone_is_not_dropped_for_being_quick() {
    let checksum = Plan { scans: ScanFacts { jams: true, is_observed: false, ..INTEGER_SCAN.scans }, ..INTEGER_SCAN };
    let shortlist = Plan { sinks: SinkFacts { any: true, buffers: true, ..NO_SINKS }, ..INTEGER_SUM };
    for plan in [checksum, shortlist] {
        let profile = Profile { threads: 1, cost: 50, ..BRIEF };
        assert_eq!(paced(decide(&plan, &call(1 << 16), &profile)).budget.threads, 1);
        assert_eq!(decide(&plan, &call(1 << 10), &profile), AS_FAST);
    }
}

#[test]
fn an_unoptimized_exact_loop_has_threads_only_for_slow_iterations() {
    let light = Shape { is_unoptimized: true, ..*INTEGER_SUM.shape };
    assert!(!shaped(INTEGER_SUM, light).needs_executor() && shaped(FLOAT_SUM, light).needs_executor());
    let plan = shaped(INTEGER_SUM, Shape { costly: true, ..light });
    let timed =
        |cost| decide(&plan, &Call { behind: 1000, ..call(63_000) }, &Profile { plain_cost: Some(cost), ..UNKNOWN });
    assert_eq!(decide(&plan, &call(64_000), &UNKNOWN), Schedule::AsWritten(Reason::Timed(1000)));
    assert_eq!(timed(10_000), AS_FAST);
    assert_eq!(paced(timed(100_000)).budget.threads, 4);
}

#[test]
fn no_profile_changes_the_copies_of_a_float_scatter() {
    let copies = Scatter::Chosen(Choice { holding: Holding::Copy, segment: Some(16_384) });
    for profile in
        [UNKNOWN, BRIEF, Profile { threads: 1, cost: 1, ..UNKNOWN }, Profile { threads: 64, cost: 1 << 40, ..UNKNOWN }]
    {
        assert_eq!(paced(decide(&FLOAT_SCATTER, &call(100_000 + 31_072), &profile)).scatter, copies);
    }
    let large = Call { cells: Some(1 << 20), ..call(1 << 20) };
    assert!(matches!(paced(decide(&FLOAT_SCATTER, &large, &UNKNOWN)).scatter, Scatter::Sampled { .. }));
    let ordered = shaped(FLOAT_SCATTER, Shape { strategy: Strategy::Ordered, ..*FLOAT_SCATTER.shape });
    assert_eq!(paced(decide(&ordered, &large, &UNKNOWN)).scatter, Scatter::Chosen(Choice::IN_ORDER));
}

#[test]
fn what_cannot_run_twice_is_left_alone_whatever_the_hurry() {
    let plan = Plan { fold: FoldFacts { is_fallible: true, ..FLOAT_SUM.fold }, writes_items: true, ..FLOAT_SUM };
    let hurried = Profile { glance: Glance { is_brief: false, is_hurried: true, thinning: 1 }, ..UNKNOWN };
    assert!(matches!(decide(&plan, &call(1 << 20), &hurried), Schedule::AsWritten(Reason::Obstacle(_))));
}

#[test]
fn a_plain_iterator_is_buffered_only_if_nobody_can_tell() {
    let (plan, drawn) = (shaped(FLOAT_SUM, Shape { costly: true, ..*FLOAT_SUM.shape }), Call { len: None, ..call(0) });
    assert_eq!(decide(&plan, &drawn, &UNKNOWN), Schedule::Buffered);
    assert_eq!(decide(&plan, &Call { may_buffer: false, ..drawn }, &UNKNOWN), Schedule::AsDrawn);
    assert_eq!(decide(&FLOAT_SUM, &drawn, &UNKNOWN), Schedule::AsDrawn);
    assert_eq!(decide(&INTEGER_SUM, &drawn, &UNKNOWN), AS_FAST);
}

#[test]
fn keys_that_seldom_repeat_get_threads_only_from_a_costly_body() {
    let sinks = SinkFacts { is_exact: true, is_keyed: true, buffers: true, has_access: false, ..FLOAT_SCATTER.sinks };
    let plan = shaped(Plan { sinks, ..FLOAT_SCATTER }, Shape { costly: true, may_be_slow: true, ..Shape::PLAIN });
    let sampled = Call { is_in_order: true, behind: 1024, ..call(1 << 22) };
    let at = |cost| decide(&plan, &sampled, &Profile { cost, plain_cost: Some(cost), ..UNKNOWN });
    assert_eq!(at(60_000), Schedule::AsWritten(Reason::StaysAlone));
    assert_eq!(paced(at(1_000_000)).budget.threads, 4);
    assert_eq!(decide(&plan, &call(10_000), &UNKNOWN), Schedule::AsWritten(Reason::Timed(256)));
}

#[test]
fn a_loop_that_only_counts_keys_is_left_alone_until_copies_may_pay() {
    let sinks = SinkFacts { is_exact: true, is_keyed: true, buffers: true, has_access: false, ..FLOAT_SCATTER.sinks };
    let plan = shaped(Plan { sinks, ..FLOAT_SCATTER }, Shape { costly: true, ..Shape::PLAIN });
    let slow = Profile { cost: 1_000_000, ..UNKNOWN };
    assert_eq!(decide(&plan, &Call { cells: Some(0), ..call(10_000) }, &slow), AS_FAST);
    assert_eq!(decide(&plan, &Call { len: None, ..call(0) }, &slow), AS_FAST);
    assert!(matches!(paced(decide(&plan, &call(20_000), &slow)).scatter, Scatter::Sampled { .. }));
}

#[test]
fn a_wide_sweep_has_a_kernel_on_one_thread() {
    let plan = shaped(FLOAT_SCATTER, Shape { costly: true, sweeps: true, ..*FLOAT_SCATTER.shape });
    let (alone, narrow) = (Profile { threads: 1, ..UNKNOWN }, Call { cells: Some(8), ..call(300) });
    assert_eq!(decide(&plan, &call(4), &BRIEF), Schedule::OneBlock);
    assert_eq!(paced(decide(&plan, &call(300), &alone)).budget.threads, 1);
    assert_eq!(decide(&plan, &narrow, &alone), Schedule::AsWritten(Reason::StaysAlone));
}

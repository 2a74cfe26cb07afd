use super::{FINENESS, Moment, Races, Relaxed, SETTLED, Standings, Timeable, Variant};

const EITHER: Timeable = Timeable { whole: true, start_below: 20_000 };
const START: Timeable = Timeable { whole: false, ..EITHER };

/// The variants of the calls of one race, where each takes a millisecond at the `cost` of its variant.
fn race(standings: &Standings, open: u16, cost: impl Fn(u16) -> u32) -> Vec<u16> {
    let mut variants = Vec::new();
    loop {
        let (heat, Variant(variant)) = standings.enter(Variant(open), true);
        variants.push(variant);
        if heat == SETTLED {
            return variants;
        }
        standings.note(heat, 1_000_000, cost(variant));
        if standings.heat.load(Relaxed) == SETTLED {
            return [variants, vec![standings.best().0]].concat();
        }
    }
}

#[test]
fn each_open_departure_is_timed_and_kept_if_it_is_quicker() {
    let cost = |variant| [100, 80, 0, 0, 110, 90][usize::from(variant)];
    let heats = [0, 0, 1, 1, 5].map(|variant| [variant; 3]).concat();
    assert_eq!(race(&Standings::new(), 5, cost), [&heats[..], &[1]].concat());
}

#[test]
fn a_hopeless_rival_runs_once() {
    let variants = race(&Standings::new(), 2, |variant| if variant == 0 { 100 } else { 900 });
    assert_eq!(variants, [0, 0, 0, 0, 0, 0, 2, 0]);
}

#[test]
fn one_slow_call_does_not_unseat_the_best_variant() {
    let standings = Standings::new();
    for cost in [100, 200, 130] {
        standings.note(standings.enter(Variant(1), true).0, 10_000_000, cost);
    }
    assert_eq!(standings.enter(Variant(1), true), (SETTLED, Variant::USUAL));
}

#[test]
fn the_written_loop_stays_until_a_call_is_far_heavier() {
    let standings = Standings::new();
    assert_eq!(race(&standings, 257, |variant| if variant < 256 { 100 } else { 50 }).last(), Some(&256));
    standings.note(SETTLED, 1_000_000, 150);
    assert_eq!(standings.best(), Variant::WRITTEN);
    standings.note(SETTLED, 1_000_000, 500);
    assert_eq!(standings.enter(Variant(257), true), (0, Variant::USUAL));
}

#[test]
fn a_far_slower_executor_does_not_start_the_race_again() {
    let standings = Standings::new();
    for _ in 0..20 {
        let (heat, variant) = standings.enter(Variant::WRITTEN, true);
        standings.note(heat, 1_000_000, if variant == Variant::WRITTEN { 100 } else { 900 });
        if standings.heat.load(Relaxed) == SETTLED {
            return assert_eq!(standings.best(), Variant::WRITTEN);
        }
    }
    panic!("the race never ends");
}

#[test]
fn data_that_gets_lighter_does_not_cost_the_threads() {
    let calls = std::cell::Cell::new(0);
    let cost = |variant| (if variant == 0 { 1_000_000 } else { 1_200_000 }) >> calls.replace(calls.get() + 1).min(16);
    let variants = race(&Standings::new(), 256, cost);
    assert!(variants.contains(&256) && variants.last() == Some(&0), "{variants:?}");
}

#[test]
fn a_hopeless_written_loop_is_tried_only_once() {
    let (standings, cost) = (Standings::new(), |variant| if variant == 0 { 100 } else { 900 });
    assert!(race(&standings, 256, cost).contains(&256));
    assert!(!race(&standings, 256, cost).contains(&256));
}

#[test]
fn a_long_call_is_tried_as_written_only_on_its_start_and_only_if_it_is_light() {
    let standings = Standings::new();
    let trial = |nanoseconds: u32, size, timeable| {
        standings.costs[0].store(nanoseconds * 1000 * FINENESS, Relaxed);
        standings.trial(size, timeable, 4)
    };
    assert_eq!(trial(1, 1 << 20, EITHER), Some(1 << 20));
    assert_eq!(trial(1, 1 << 20, START), Some(1 << 17));
    assert_eq!(trial(1, 1 << 24, EITHER), Some(1 << 18));
    assert_eq!(trial(1, 1 << 24, Timeable::WHOLE), None);
    assert_eq!(trial(100, 1 << 20, EITHER), None);
    standings.note(0, 5_000_000, 100);
    assert_eq!(standings.enter(Variant::WRITTEN, false), (SETTLED, Variant::USUAL));
}

#[test]
fn a_lap_that_is_never_resumed_ends_its_race() {
    let races = Races::new();
    let start = || races.start(1 << 20, Variant::WRITTEN, START);
    let (heat, _) = start().1.suspend(1 << 20, START).unwrap();
    assert_eq!(races.0[20].heat.load(Relaxed), SETTLED);
    races.resume(heat, Moment::now());
    assert_eq!(races.0[20].heat.load(Relaxed), 0);
}

#[test]
fn a_later_race_can_undo_a_departure() {
    let standings = Standings::new();
    assert_eq!(race(&standings, 1, |variant| 100 - 20 * u32::from(variant)).last(), Some(&1));
    assert_eq!(race(&standings, 1, |variant| 100 + 20 * u32::from(variant)).last(), Some(&0));
}

#[test]
fn three_vain_calls_in_a_row_leave_the_rest_as_written() {
    let races = Races::new();
    let start = || races.start(1 << 20, Variant::WRITTEN, EITHER);
    for is_vain in [true, true, false, true, true, true] {
        let (variant, lap) = start();
        assert_eq!(variant, Variant::USUAL);
        if is_vain { lap.end_in_vain() } else { lap.end(1) }
    }
    assert_eq!(races.0[20].best(), Variant::WRITTEN);
}

/// The threads of each call in a race on sixteen, where a call on each number of them has this `cost`.
fn threads(standings: &Standings, cost: fn(usize) -> u32) -> Vec<usize> {
    let threads = |variant| 16_usize.div_ceil(Variant(variant).thinning());
    let mut all = Vec::from_iter(race(standings, Variant::FEWER.0, |it| cost(threads(it))).into_iter().map(threads));
    all.dedup();
    all
}

#[test]
fn a_loop_that_scales_tries_only_half_its_threads() {
    assert_eq!(threads(&Standings::new(), |threads| 1600 / threads as u32), [16, 8, 16]);
}

#[test]
fn a_loop_that_does_not_scale_finds_its_best_number_of_threads() {
    let standings = Standings::new();
    assert_eq!(threads(&standings, |threads| 100 + 50 * threads as u32).last(), Some(&1));
    let cost = |threads| 1600 / threads as u32 + 100 * threads as u32;
    assert_eq!(threads(&standings, cost).last(), Some(&2));
    assert_eq!(threads(&standings, cost).last(), Some(&4));
}

#[test]
fn threads_that_have_lost_are_soon_tried_again() {
    let standings = Standings::new();
    let pause = |_| (threads(&standings, |threads| 100 * threads as u32), standings.pause(16)).1;
    assert_eq!([1, 2, 3, 4].map(pause), [256, 1024, 4096, 4096]);
}

//! What the [probes](crate::variant::probe_crate) of one run have logged.

use crate::inventory::Id;
use std::collections::{BTreeMap, BTreeSet};

/// The calls of one loop.
#[derive(Clone, Default)]
pub struct Calls {
    pub count: u64,
    /// The calls that the timed ones stand for, and their iterations.
    sampled: u64,
    steps: u64,
    /// The number of the slowest.
    pub slowest: u64,
    /// The seconds, by the loop that they ran in.
    times: BTreeMap<Id, f64>,
}

#[derive(Default)]
pub struct Profile {
    pub loops: BTreeMap<Id, Calls>,
    /// For each loop that was audited: how many of those calls did not come to an end.
    pub audits: BTreeMap<Id, i64>,
    /// The seconds of the whole run.
    pub time: f64,
}

impl Calls {
    /// The iterations of an average call, if they were counted.
    pub fn length(&self) -> Option<f64> {
        (self.steps > 0).then(|| self.steps as f64 / self.sampled as f64)
    }
}

impl Profile {
    pub fn parse(log: &str, time: f64) -> Self {
        let mut profile = Self { time, ..Self::default() };
        for (word, numbers) in log.lines().filter_map(|line| line.split_once(' ')) {
            match (word, &Vec::from_iter(numbers.split(' ').map_while(|it| it.parse::<u64>().ok()))[..]) {
                ("loop", &[id, count, sampled, steps, slowest]) => {
                    let calls = profile.loops.entry(id as Id).or_default();
                    (calls.count, calls.sampled) = (calls.count + count, calls.sampled + sampled);
                    (calls.steps, calls.slowest) = (calls.steps + steps, slowest);
                }
                ("time", &[id, outer, time]) => {
                    *profile.loops.entry(id as Id).or_default().times.entry(outer as Id).or_default() +=
                        time as f64 * 1e-9;
                }
                ("audit", &[id]) => *profile.audits.entry(id as Id).or_default() += 1,
                ("passed", &[id]) => *profile.audits.entry(id as Id).or_default() -= 1,
                _ => {}
            }
        }
        profile
    }

    /// The seconds in the loop `id`.
    pub fn time_of(&self, id: Id) -> f64 {
        self.loops.get(&id).map_or(0.0, |calls| calls.times.values().sum())
    }

    pub fn share(&self, id: Id) -> f64 {
        (self.time_of(id) / self.time).min(1.0)
    }

    /// Whether `id` spends most of its time inside one of the loops `outer`, through any calls.
    pub fn runs_inside(&self, id: Id, outer: &BTreeSet<Id>) -> bool {
        self.part_inside(id, &|other| other != id && outer.contains(&other), &mut BTreeMap::new()) > 0.5
    }

    fn part_inside(&self, id: Id, is_outer: &dyn Fn(Id) -> bool, known: &mut BTreeMap<Id, f64>) -> f64 {
        if let Some(&part) = known.get(&id) {
            return part;
        }
        // A loop that is met again on its own way out adds nothing.
        known.insert(id, 0.0);
        let times = self.loops.get(&id).into_iter().flat_map(|calls| &calls.times);
        let inside = times
            .map(|(&outer, time)| time * if is_outer(outer) { 1.0 } else { self.part_inside(outer, is_outer, known) });
        let part = inside.sum::<f64>() / self.time_of(id).max(f64::MIN_POSITIVE);
        known.insert(id, part);
        part
    }
}

#[test]
fn a_loop_is_inside_those_that_have_most_of_its_time() {
    let profile =
        Profile::parse("time 2 1 900\ntime 2 9 100\ntime 3 2 500\ntime 1 3 1\ntime 1 9 999\nloop 3 4 4 10 0\n", 1e-6);
    let inside = |id, outer| profile.runs_inside(id, &BTreeSet::from([outer]));
    assert_eq!([inside(3, 1), inside(2, 1), inside(1, 3), inside(3, 3)], [true, true, false, false]);
    assert_eq!(profile.loops[&3].length(), Some(2.5));
}

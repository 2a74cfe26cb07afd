//! Jobs that must end with a message, and not hang.

use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::{self, mpi::topology::SimpleCommunicator, mpi::traits::*};

pub const JOBS: [(&str, &str); 7] = [
    ("tag", "`#[serde(tag)]`"),
    ("start", "disagree on where a loop starts: rank 0 has 0, and rank 1 has 500"),
    ("type", "disagree on the hash of the items' type"),
    ("panic", "item 99000 is bad"),
    ("length", "disagree on the length of a loop: rank 0 has 5, and rank 2 has 100000"),
    ("options", "disagree on which loop to run, or its options"),
    ("root", "disagree on the root: rank 0 has 0, and rank 1 has 1"),
];

#[parallel_reduce(comm = world)]
fn total(world: &SimpleCommunicator, n: u32, is_odd: bool) -> f64 {
    let mut sum = 0.0;
    if is_odd {
        #[reduce(block = 64)]
        for i in 0..n {
            sum += f64::from(i);
        }
    } else {
        for i in 0..n {
            assert!(i != 99_000, "item {i} is bad");
            sum += f64::from(i);
        }
    }
    sum
}

#[parallel_reduce(comm = world)]
fn own_range(world: &SimpleCommunicator, start: i32) -> f64 {
    (start..start + 500).map(f64::from).sum()
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Mass { kilograms: f64 },
}

pub fn run(job: &str, world: &SimpleCommunicator) {
    let is_last = world.rank() == 2;
    match job {
        "panic" => total(world, 100_000, false),
        "length" => total(world, if is_last { 100_000 } else { 5 }, true),
        "options" => total(world, 1000, is_last),
        "start" => own_range(world, 500 * world.rank()),
        "tag" => ranks::all_reduce(world, &[Tagged::Mass { kilograms: 1.0 }], |a, _| a).map_or(0.0, |_| 1.0),
        "type" if is_last => ranks::all_sum(world, &[1u64]) as f64,
        "type" => ranks::all_sum(world, &[-1i64]) as f64,
        _ => ranks::sum(world, world.rank(), &[1.0]).unwrap_or(0.0),
    };
}

//! Latency and throughput across ranks, beside MPI's own reductions, as CSV. Run it under `mpirun`, as the manual shows.
//! Each power of two of the ranks gets its rows.

#[path = "../examples/support/mod.rs"]
mod support;

use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::{self, mpi};
use std::hint::black_box;
use std::time::Instant;
use support::uniform;

/// Seconds for one call on the slowest rank, in the best of some rounds.
fn seconds(comm: &SimpleCommunicator, calls: usize, mut call: impl FnMut()) -> f64 {
    let round = |_| {
        comm.barrier();
        let started: Instant = Instant::now();
        (0..calls).for_each(|_| call());
        ranks::all_reduce(comm, &[started.elapsed().as_secs_f64() / calls as f64], f64::max)
            .expect("a time from each rank")
    };
    (0..15).map(round).fold(f64::INFINITY, f64::min)
}

fn by_mpi(comm: &SimpleCommunicator, values: &[f64], to_all: bool) -> Vec<f64> {
    let mut sums: Vec<f64> = vec![0.0; values.len()];
    match comm.process_at_rank(0) {
        _ if to_all => comm.all_reduce_into(values, &mut sums[..], SystemOperation::sum()),
        root if comm.rank() == 0 => root.reduce_into_root(values, &mut sums[..], SystemOperation::sum()),
        root => root.reduce_into(values, SystemOperation::sum()),
    }
    sums
}

#[parallel_reduce(comm = comm)]
fn integral(comm: &SimpleCommunicator, steps: u32) -> f64 {
    (0..steps).map(|i: u32| f64::from(i % 1024).sin().exp()).sum()
}

fn measure(comm: &SimpleCommunicator) {
    let report = |name: &str, values: usize, ours: f64, theirs: Option<f64>| {
        let rate: f64 = (8 * values) as f64 * f64::from(comm.size()) / ours / 1e6;
        let theirs: String = theirs.map(|seconds: f64| format!("{:.2}", seconds * 1e6)).unwrap_or_default();
        if comm.rank() == 0 {
            println!("{},{name},{values},{:.2},{theirs},{rate:.0}", comm.size(), ours * 1e6);
        }
    };
    for len in [1, 1000, 30_000, 1_000_000] {
        let (piece, calls): (Vec<f64>, usize) = ((0..len as u64).map(uniform).collect(), 3 + 2_000_000 / (len + 2000));
        // The sum of all the ranks' values, where MPI gets the sum of each piece.
        let theirs =
            |to_all: bool| seconds(comm, calls, || drop(by_mpi(comm, &[black_box(&piece).iter().sum()], to_all)));
        report("sum", len, seconds(comm, calls, || _ = ranks::sum(comm, 0, &piece)), Some(theirs(false)));
        report("all_sum", len, seconds(comm, calls, || _ = ranks::all_sum(comm, &piece)), Some(theirs(true)));
        // One long message from each rank, summed by element.
        let (message, add) =
            ([piece.clone()], |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| a + b).collect());
        let theirs = |to_all: bool| seconds(comm, calls, || drop(by_mpi(comm, &piece, to_all)));
        report(
            "reduce of vectors",
            len,
            seconds(comm, calls, || drop(ranks::reduce(comm, 0, &message, add))),
            Some(theirs(false)),
        );
        report(
            "all_reduce of vectors",
            len,
            seconds(comm, calls, || drop(ranks::all_reduce(comm, &message, add))),
            Some(theirs(true)),
        );
    }
    report("loop of 2^20 exponentials", 0, seconds(comm, 1, || _ = black_box(integral(comm, 1 << 20))), None);
}

fn main() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is not yet initialized");
    let world: SimpleCommunicator = universe.world();
    if world.rank() == 0 {
        println!("ranks,operation,values per rank,ours (us),MPI (us),ours (MB/s)");
    }
    for size in (0..=world.size().ilog2()).map(|level: u32| 1 << level) {
        let colour: Color = if world.rank() < size { Color::with_value(0) } else { Color::undefined() };
        world.split_by_color(colour).iter().for_each(measure);
        world.barrier();
    }
}

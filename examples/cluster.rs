//! A Monte Carlo estimate of the volume of the unit ball in five dimensions. It prints the same digits by itself and
//! under `mpirun`, with any number of ranks.

use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::mpi::{self, topology::SimpleCommunicator, traits::Communicator};
use rand::{Rng, SeedableRng, rngs::StdRng};
use std::f64::consts::PI;

const SAMPLES: u32 = 1_000_000;

/// Integrates the ball's height over four of its dimensions.
#[parallel_reduce(comm = world, per_block(rng = |block| StdRng::seed_from_u64(block as u64)))]
fn volume(world: &SimpleCommunicator) -> f64 {
    let (mut rng, mut heights): (StdRng, f64) = (StdRng::seed_from_u64(0), 0.0);
    for _ in 0..SAMPLES {
        let [a, b, c, d]: [f64; 4] = rng.random();
        heights += (1.0 - a * a - b * b - c * c - d * d).max(0.0).sqrt();
    }
    32.0 * heights / f64::from(SAMPLES)
}

fn main() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is not yet initialized");
    let estimate: f64 = volume(&universe.world());
    if universe.world().rank() == 0 {
        println!("estimate {estimate:.17}, true volume {:.17}", 8.0 * PI * PI / 15.0);
    }
}

//! Real MPI jobs. The test starts itself under `mpirun`, and each rank compares its results with one process's.

#![allow(clippy::type_complexity, reason = "a case returns all its results")]

mod failures;
mod loops;
mod pieces;
mod wire;

use parallel_reduce::ranks::mpi::{self, topology::SimpleCommunicator, traits::*};
use std::process::{Command, Output};

const JOB: &str = "PARALLEL_REDUCE_JOB";

/// In `-1.0..1.0`, and the same on every rank.
fn floats(n: usize) -> Vec<f64> {
    use rand::{Rng, SeedableRng};
    let mut rng = rand::rngs::StdRng::seed_from_u64(n as u64);
    (0..n).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn launch(job: &str, ranks: usize) -> Output {
    let options = "120 mpirun --allow-run-as-root --oversubscribe --host localhost:8 --mca btl self,vader --mca pml ob1 \
                   --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --bind-to none -n";
    let mut command = Command::new("timeout");
    command.args(options.split_whitespace()).arg(ranks.to_string()).arg(std::env::current_exe().unwrap());
    command.env(JOB, job).env("RAYON_NUM_THREADS", (1 + ranks % 3).to_string()).output().unwrap()
}

fn run(job: &str, world: &SimpleCommunicator) {
    if job != "agree" {
        return failures::run(job, world);
    }
    // A message of the user's that is in flight all along must not be taken for ours.
    let (next, previous) = ((world.rank() + 1) % world.size(), (world.rank() + world.size() - 1) % world.size());
    mpi::request::scope(|scope| {
        let sent = mpi::request::WaitGuard::from(world.process_at_rank(next).immediate_send(scope, &77u8));
        loops::run(world);
        pieces::run(world);
        wire::run(world);
        assert_eq!(world.process_at_rank(previous).receive::<u8>().0, 77);
        drop(sent);
    });
    println!("rank {} agrees", world.rank());
}

fn main() {
    if let Ok(job) = std::env::var(JOB) {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
        return run(&job, &universe.world());
    }
    for ranks in [1, 2, 3, 5, 8] {
        let output = launch("agree", ranks);
        let agreeing = String::from_utf8_lossy(&output.stdout).matches("agrees").count();
        assert!(
            output.status.success() && agreeing == ranks,
            "{ranks} ranks: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        println!("{ranks} ranks ... ok");
    }
    for (job, message) in failures::JOBS {
        let output = launch(job, 3);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(101) && errors.contains(message), "{job}: {:?} {errors}", output.status);
        println!("{job} ... ok");
    }
}

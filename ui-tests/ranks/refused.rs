use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::mpi::topology::SimpleCommunicator;

#[parallel_reduce(comm = world)]
fn classes(world: &SimpleCommunicator, x: &mut [f64]) -> f64 {
    let (mut total, mut level, mut peak) = (0.0, 0.0, 0.0f64);
    for v in x.iter() {
        total += v;
    }
    for i in 0..x.len() {
        x[i] /= total;
    }
    for v in x.iter() {
        level += v;
        peak = peak.max(level);
    }
    for &v in x.iter() {
        if v < 0.0 {
            break;
        }
        total += v;
    }
    total + peak
}

#[parallel_reduce(comm = world, strategy = atomic)]
fn atomics(world: &SimpleCommunicator, counts: &mut [u32], keys: &[usize]) {
    for &k in keys {
        counts[k] += 1;
    }
}

fn main() {}

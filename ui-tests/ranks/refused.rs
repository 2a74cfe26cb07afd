use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::mpi::topology::SimpleCommunicator;

#[parallel_reduce(comm = world)]
fn classes(world: &SimpleCommunicator, x: &mut [f64], table: &[u32; 256]) -> f64 {
    let (mut total, mut crc) = (0.0, 0u32);
    for v in x.iter() {
        total += v;
    }
    for i in 0..x.len() {
        x[i] /= total;
    }
    for v in x.iter() {
        crc = table[(crc as u8 ^ *v as u8) as usize] ^ (crc >> 8);
    }
    for &v in x.iter() {
        if v < 0.0 {
            break;
        }
        total += v;
    }
    total + f64::from(crc)
}

#[parallel_reduce(comm = world, strategy = atomic)]
fn atomics(world: &SimpleCommunicator, counts: &mut [u32], keys: &[usize]) {
    for &k in keys {
        counts[k] += 1;
    }
}

fn main() {}

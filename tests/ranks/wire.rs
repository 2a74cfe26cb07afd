//! Values that are hard to send.

use parallel_reduce::parallel_reduce;
use parallel_reduce::ranks::{self, mpi::topology::SimpleCommunicator, mpi::traits::*};

#[derive(Clone, Copy, Default, PartialEq, Debug, serde::Serialize, serde::Deserialize)]
struct Tally {
    sent: u64,
    #[serde(skip)]
    kept: u64,
}

fn joined(a: Tally, b: Tally) -> Tally {
    Tally { sent: a.sent + b.sent + a.kept % 3, kept: a.kept + b.kept + 1 }
}

#[parallel_reduce(comm = world, custom(tally, identity = Tally::default(), merge = joined))]
fn tally(world: &SimpleCommunicator, n: u64) -> Tally {
    let mut tally = Tally::default();
    for i in 0..n {
        tally = joined(tally, Tally { sent: 1, kept: i });
    }
    tally
}

pub fn run(world: &SimpleCommunicator) {
    let item = Tally { sent: 1, kept: world.rank() as u64 + 1 };
    let pieces = [3, 20_000].map(|n| ranks::all_reduce(world, &vec![item; n], joined).unwrap());
    for Tally { sent, kept } in [pieces[0], pieces[1], tally(world, 100_000)] {
        let mut all = vec![0; 2 * world.size() as usize];
        world.all_gather_into(&[sent, kept][..], &mut all[..]);
        assert_eq!(all, [sent, kept].repeat(world.size() as usize));
    }
    // These are longer than one message, of 2^26 bytes.
    if world.size() <= 3 {
        let own = "x".repeat(if world.rank() == 1 { 70 << 20 } else { 1 });
        let longest = ranks::all_reduce(world, &[own], |a, b| if a.len() > b.len() { a } else { b });
        assert_eq!(longest.unwrap().len(), if world.size() > 1 { 70 << 20 } else { 1 });
    }
}

//! Partitioned arrays against the functions over slices.

use parallel_reduce::ranks::{self, mpi::topology::SimpleCommunicator, mpi::traits::*};
use parallel_reduce::{reduce, scan, sum};
use rand::{Rng, SeedableRng, rngs::StdRng};

pub fn run(world: &SimpleCommunicator) {
    let (rank, size) = (world.rank() as usize, world.size() as usize);
    if size == 8 {
        let value = [955, 657, 326, 864, 431, 542, 156, 360][rank];
        assert_eq!(ranks::sum(world, 0, &[value]), (rank == 0).then_some(4291));
    }
    // Even pieces pass lanes on, unless these cancel.
    for (each, swing) in [512, 1000, 8192, 8193, 20_011].into_iter().flat_map(|each| [(each, 0.0), (each, 1e12)]) {
        let x =
            Vec::from_iter(crate::floats(each * size).iter().zip([swing, -swing].iter().cycle()).map(|(x, y)| x + y));
        let (piece, whole) = (&x[rank * each..][..each], Vec::from_iter(x.iter().map(|&x| (x * 99.0) as i64)));
        assert_eq!(ranks::all_sum(world, piece).to_bits(), sum(&x).to_bits(), "{each} {swing}");
        assert_eq!(ranks::sum(world, 0, piece), (rank == 0).then(|| sum(&x)));
        assert_eq!(ranks::all_sum(world, &whole[rank * each..][..each]), whole.iter().sum::<i64>());
    }
    // Long vectors travel apart from short ones, and the ranks have different numbers of them.
    let rows = |rank: usize| Vec::from_iter((0..rank % 4).map(|row| crate::floats([5000, 3, 700][row] + rank)));
    let (all, append) = (Vec::from_iter((0..size).flat_map(rows)), |a: Vec<f64>, b: Vec<f64>| [a, b].concat());
    assert!(ranks::all_reduce(world, &rows(rank), append) == reduce(&all, append));
    assert!(ranks::reduce(world, 0, &rows(rank), append) == reduce(&all, append).filter(|_| rank == 0));

    let mut rng = StdRng::seed_from_u64(size as u64);
    for n in [0, 1, 127, 128, 129, 1000, 1024, 8192, 8200, 65_536, 70_001, 70_001, 70_016] {
        // Some pieces are empty, some lie inside one strip, and some are long.
        let mut cuts = vec![0, n];
        while cuts.len() <= size {
            let near = cuts[rng.random_range(0..cuts.len())] + rng.random_range(0..3) * 5;
            cuts.push([near, rng.random_range(0..=n), 8192 * rng.random_range(0..9)][rng.random_range(0..3)].min(n));
        }
        cuts.sort_unstable();
        let (ours, root) = (cuts[rank]..cuts[rank + 1], rng.random_range(0..size));
        let (x, add) = (crate::floats(n), |a: f64, b: f64| a + b);
        let piece = &x[ours.clone()];
        assert_eq!(ranks::all_sum(world, piece).to_bits(), sum(&x).to_bits(), "{cuts:?}");
        assert_eq!(ranks::sum(world, root as i32, piece), (rank == root).then(|| sum(&x)));
        assert_eq!(ranks::all_reduce(world, piece, add), reduce(&x, add), "{cuts:?}");
        assert!(ranks::scan(world, piece, add) == scan(&x, add)[ours.clone()], "{cuts:?}");

        // Composing `t -> a t + b` does not commute, and in floats it shows the grouping.
        let maps: Vec<(f64, f64)> = x.iter().map(|&x| (1.0 + x / 1000.0, x)).collect();
        let then = |f: (f64, f64), g: (f64, f64)| (f.0 * g.0, f.1 * g.0 + g.1);
        let piece = &maps[ours.clone()];
        assert_eq!(ranks::reduce(world, root as i32, piece, then), reduce(&maps, then).filter(|_| rank == root));
        assert!(ranks::scan(world, piece, then) == scan(&maps, then)[ours], "{cuts:?}");
    }
}

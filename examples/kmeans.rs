//! Lloyd's k-means on seeded points around known centres: `cargo run --release --example kmeans`.

mod support;

use parallel_reduce::parallel_reduce;
use std::time::Duration;
use support::{both_ways, timed, uniform};

type Point = [f64; 2];

#[derive(Clone, Default)]
pub struct Cluster {
    sum: Point,
    members: u32,
}

both_ways! {
    #[parallel_reduce]
    fn gather(points: &[Point], centres: &[Point]) -> Vec<Cluster> {
        let mut clusters: Vec<Cluster> = vec![Cluster::default(); centres.len()];
        for point in points {
            let (mut nearest, mut least): (usize, f64) = (0, f64::INFINITY);
            for (k, centre) in centres.iter().enumerate() {
                let distance: f64 = (point[0] - centre[0]).powi(2) + (point[1] - centre[1]).powi(2);
                if distance < least {
                    (nearest, least) = (k, distance);
                }
            }
            let cluster: &mut Cluster = &mut clusters[nearest];
            cluster.members += 1;
            cluster.sum[0] += point[0];
            cluster.sum[1] += point[1];
        }
        clusters
    }
}

const CLUSTERS: u64 = 8;

fn lloyd(points: &[Point], gather: fn(&[Point], &[Point]) -> Vec<Cluster>) -> Vec<Point> {
    let mean = |cluster: &Cluster| cluster.sum.map(|sum: f64| sum / f64::from(cluster.members));
    let mut centres: Vec<Point> = points[..CLUSTERS as usize].to_vec();
    for _ in 0..10 {
        centres = gather(points, &centres).iter().map(mean).collect();
    }
    centres
}

fn main() {
    let truth = |k: u64| [2.0 * (k % 4) as f64, 2.0 * (k / 4) as f64];
    let point = |i: u64| std::array::from_fn(|d: usize| truth(i % CLUSTERS)[d] + uniform(2 * i + d as u64) - 0.5);
    let points: Vec<Point> = (0..1 << 20).map(point).collect();
    let (centres, after): (Vec<Point>, Duration) = timed(3, || lloyd(&points, annotated::gather));
    let (_, before): (Vec<Point>, Duration) = timed(3, || lloyd(&points, plain::gather));
    for (k, [x, y]) in (0..).zip(centres) {
        println!("({x:6.3}, {y:6.3}), drawn around {:?}", truth(k));
        assert!((x - truth(k)[0]).hypot(y - truth(k)[1]) < 0.01);
    }
    println!("{:.1}x the plain loop's speed", before.as_secs_f64() / after.as_secs_f64());
}

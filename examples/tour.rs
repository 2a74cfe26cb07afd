//! Four kinds of loop, with and without the attribute: `cargo run --release --example tour`.

mod support;

use parallel_reduce::parallel_reduce;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;
use support::{both_ways, timed, uniform};

both_ways! {
    #[parallel_reduce]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        let mut sum: f32 = 0.0;
        for i in 0..a.len() {
            sum += a[i] * b[i];
        }
        sum
    }

    #[parallel_reduce]
    fn mean_and_variance(samples: u64) -> (f64, f64) {
        let (mut sum, mut squares): (f64, f64) = (0.0, 0.0);
        for i in 0..samples {
            let x: f64 = -(1.0 - uniform(i)).ln();
            sum += x;
            squares += x * x;
        }
        let mean: f64 = sum / samples as f64;
        (mean, squares / samples as f64 - mean * mean)
    }

    #[parallel_reduce]
    fn pressure_forces(at: &[[f64; 2]], triangles: &[[usize; 3]]) -> Vec<f64> {
        let mut force: Vec<f64> = vec![0.0; at.len()];
        for &[a, b, c] in triangles {
            let (p, q, r): ([f64; 2], [f64; 2], [f64; 2]) = (at[a], at[b], at[c]);
            let area: f64 = 0.5 * ((q[0] - p[0]) * (r[1] - p[1]) - (r[0] - p[0]) * (q[1] - p[1])).abs();
            let (x, y): (f64, f64) = ((p[0] + q[0] + r[0]) / 3.0, (p[1] + q[1] + r[1]) / 3.0);
            let share: f64 = (3.0 * x).sin() * (2.0 * y).cos() * (-x * y).exp() * area / 3.0;
            force[a] += share;
            force[b] += share;
            force[c] += share;
        }
        force
    }

    #[parallel_reduce]
    fn horner(coefficients: &[f64], k: f64) -> f64 {
        let mut acc: f64 = 0.0;
        for &x in coefficients {
            acc = k * acc + x;
        }
        acc
    }
}

/// The unit square, cut into `2 × side²` triangles.
fn mesh(side: usize) -> (Vec<[f64; 2]>, Vec<[usize; 3]>) {
    let row: usize = side + 1;
    let nodes = (0..row * row).map(|node: usize| [node % row, node / row].map(|step: usize| step as f64 / side as f64));
    let corners = (0..side * side).map(|cell: usize| cell / side * row + cell % side);
    (nodes.collect(), corners.flat_map(|n: usize| [[n, n + 1, n + row], [n + 1, n + row + 1, n + row]]).collect())
}

/// Prints one row, and returns whether the bits agree.
fn compare(name: &str, plain: impl Fn() -> Vec<f64>, annotated: impl Fn() -> Vec<f64> + Sync) -> bool {
    let (_, before): (Vec<f64>, Duration) = timed(10, plain);
    let (result, after): (Vec<f64>, Duration) = timed(30, &annotated);
    let agrees_on = |threads: usize| {
        let pool: rayon::ThreadPool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("a thread pool");
        pool.install(&annotated).iter().map(|x: &f64| x.to_bits()).eq(result.iter().map(|x: &f64| x.to_bits()))
    };
    let agree: bool = [1, 2, 7].into_iter().all(agrees_on);
    let speed_up: f64 = before.as_secs_f64() / after.as_secs_f64();
    println!("{name:<34}{before:>10.2?}{after:>11.2?}{speed_up:>9.1}x   {}", if agree { "same" } else { "DIFFERENT" });
    agree
}

fn main() -> ExitCode {
    let values: Vec<f64> = (0..1 << 20).map(|i: u64| uniform(i) - 0.5).collect();
    let a: Vec<f32> = values.iter().map(|&x: &f64| x as f32).collect();
    let b: Vec<f32> = a.iter().rev().copied().collect();
    let (at, triangles): (Vec<[f64; 2]>, Vec<[usize; 3]>) = mesh(500);

    println!("{:<34}{:>10}{:>11}{:>10}   bits on 1, 2 and 7 threads", "", "plain", "annotated", "speed-up");
    macro_rules! row {
        ($name:literal, $function:ident($($argument:expr),*), $floats:expr) => {
            compare($name, || $floats(plain::$function($(black_box($argument)),*)), || $floats(annotated::$function($(black_box($argument)),*)))
        };
    }
    let agree: [bool; 4] = [
        row!("dot product, 1M f32", dot(&a, &b), |sum: f32| vec![f64::from(sum)]),
        row!("Monte Carlo moments, 4M samples", mean_and_variance(1 << 22), |(mean, variance): (f64, f64)| vec![
            mean, variance
        ]),
        row!("force assembly, 500k triangles", pressure_forces(&at, &triangles), Vec::from),
        row!("Horner fold, 1M f64", horner(&values, 0.9), |acc: f64| vec![acc]),
    ];
    if agree.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

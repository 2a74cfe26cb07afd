//! The "embarrassingly parallel" kernel of the NAS benchmarks, class S, checked against its published
//! values: `cargo run --release --example nas_ep`.

mod support;

use parallel_reduce::parallel_reduce;
use std::process::ExitCode;
use std::time::Duration;
use support::{both_ways, timed};

const BATCHES: u32 = 1 << 8;
const PAIRS_PER_BATCH: u32 = 1 << 16;

const PUBLISHED_PAIRS: u64 = 13_176_389;
const PUBLISHED_SUMS: [f64; 2] = [-3_247.834_652_034_74, -6_958.407_078_382_297];

/// The benchmark's generator: multiplication by 5^13, modulo 2^46.
struct Generator(u64);

impl Generator {
    const MULTIPLIER: u64 = 5u64.pow(13);
    const MODULUS: u64 = 1 << 46;

    /// The generator once `draws` numbers have been drawn.
    fn after(draws: u32) -> Self {
        Self(Self::MULTIPLIER.wrapping_pow(draws).wrapping_mul(271_828_183) % Self::MODULUS)
    }

    /// A number in `-1.0..1.0`.
    fn draw(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER) % Self::MODULUS;
        2.0 * (self.0 as f64 / Self::MODULUS as f64) - 1.0
    }
}

both_ways! {
    #[parallel_reduce]
    fn gaussian_pairs() -> ([u64; 10], [f64; 2]) {
        let (mut rings, mut sum_x, mut sum_y): ([u64; 10], f64, f64) = ([0; 10], 0.0, 0.0);
        for batch in 0..BATCHES {
            let mut generator: Generator = Generator::after(2 * PAIRS_PER_BATCH * batch);
            for _ in 0..PAIRS_PER_BATCH {
                let (u, v): (f64, f64) = (generator.draw(), generator.draw());
                let square: f64 = u * u + v * v;
                if square <= 1.0 {
                    let scale: f64 = (-2.0 * square.ln() / square).sqrt();
                    let (x, y): (f64, f64) = (u * scale, v * scale);
                    rings[x.abs().max(y.abs()) as usize] += 1;
                    sum_x += x;
                    sum_y += y;
                }
            }
        }
        (rings, [sum_x, sum_y])
    }
}

fn main() -> ExitCode {
    let ((rings, sums), after): (([u64; 10], [f64; 2]), Duration) = timed(3, annotated::gaussian_pairs);
    let (_, before): (_, Duration) = timed(3, plain::gaussian_pairs);
    let pairs: u64 = rings.iter().sum();
    println!("pairs     {pairs:>22} published {PUBLISHED_PAIRS:>22}");
    let mut agrees: bool = pairs == PUBLISHED_PAIRS;
    for (name, (sum, published)) in ["x", "y"].into_iter().zip(sums.into_iter().zip(PUBLISHED_SUMS)) {
        println!("sum of {name}  {sum:>22.12} published {published:>22.12}");
        agrees &= (sum / published - 1.0).abs() <= 1e-8;
    }
    println!("by ring   {rings:?}");
    println!("speed-up  {:.1}x", before.as_secs_f64() / after.as_secs_f64());
    println!("{}", if agrees { "verified" } else { "NOT the published values" });
    if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

//! A plucked string and a meter that listens to it, written with structs and methods. The attribute on the module sees into them.

use parallel_reduce::parallel_reduce;
use std::time::Instant;

/// The same items with and without the attribute.
macro_rules! twins {
    ($($item:item)*) => {
        mod plain { $($item)* }
        #[parallel_reduce]
        mod annotated { $($item)* }
    };
}

twins! {
    /// Beads on a string whose ends are fixed.
    pub struct Beads {
        height: Vec<f64>,
        speed: Vec<f64>,
    }

    impl Beads {
        pub fn plucked(count: usize) -> Self {
            let height = (0..count).map(|i| (i as f64 * 0.01).sin() * (i * (count - 1 - i)) as f64 / (count * count) as f64);
            Self { height: height.collect(), speed: vec![0.0; count] }
        }

        /// The pull of the spring after the bead `i`, which gives way when it is stretched far.
        fn tension(&self, i: usize) -> f64 {
            (self.height[i + 1] - self.height[i]).tanh()
        }

        pub fn advance(&mut self, step: f64) {
            // `tension` reads only the heights, so the beads do not depend on each other.
            for i in 1..self.height.len() - 1 {
                self.speed[i] += step * (self.tension(i) - self.tension(i - 1));
            }
            for (height, speed) in self.height.iter_mut().zip(&self.speed) {
                *height += step * speed;
            }
        }

        pub fn heights(&self) -> &[f64] {
            &self.height
        }
    }

    /// A low-pass filter that also keeps the peak of its input.
    #[derive(Default)]
    pub struct Meter {
        pub level: f64,
        pub peak: f64,
    }

    impl Meter {
        fn hear(&mut self, sample: f64) {
            self.level = 0.999 * self.level + 0.001 * sample * sample;
            self.peak = self.peak.max(sample.abs());
        }

        pub fn listen(&mut self, samples: &[f64]) {
            // The method shows a recurrence and a maximum.
            for &sample in samples {
                self.hear(sample);
            }
        }
    }

    pub fn simulate(count: usize, steps: usize) -> (f64, f64) {
        let (mut beads, mut meter) = (Beads::plucked(count), Meter::default());
        for _ in 0..steps {
            beads.advance(0.5);
            meter.listen(beads.heights());
        }
        (meter.level, meter.peak)
    }
}

fn main() {
    let [(expected, before), (got, after)] = [plain::simulate, annotated::simulate].map(|simulate| {
        let start = Instant::now();
        (simulate(200_000, 100), start.elapsed())
    });
    assert!((got.0 - expected.0).abs() < 1e-9 * expected.0 && got.1 == expected.1);
    println!("level {:.6e}, peak {:.6}", got.0, got.1);
    println!("{before:.1?} plain and {after:.1?} annotated");
}

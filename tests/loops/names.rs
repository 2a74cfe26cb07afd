//! Names resolve as rustc resolves them.
#![forbid(unsafe_code)]

use parallel_reduce::parallel_reduce;

cases! {
    exact fn a_shadowed_accumulator(d) -> i64 {
        let mut r#sum = 0;
        for &v in &d.ints {
            let doubled = {
                let mut sum = v;
                sum *= 2;
                sum
            };
            sum += doubled;
        }
        sum
    }

    exact fn names_that_the_expansion_uses(d) -> (i64, Vec<i64>) {
        const SITE: i64 = 3;
        let (items, shape, mut steps, mut column0) = (&d.ints, 2, 0, vec![0; d.n]);
        for value in 0..items.len() {
            let (tape, cursors) = (items[value], shape * SITE);
            steps += tape * cursors;
            column0[value] = steps;
        }
        (steps, column0)
    }
}

#[test]
fn macro_arguments_keep_their_grouping_and_hygiene() {
    macro_rules! define {
        ($theirs:ident, $weight:expr) => {
            #[parallel_reduce]
            fn both(n: i64) -> (i64, i64) {
                let (mut sum, mut $theirs) = (0, 0);
                for i in 0..n {
                    sum += $weight * i;
                    $theirs += 1;
                }
                (sum, $theirs)
            }
        };
    }
    define!(sum, 1 + 2);
    assert_eq!(both(1000), (3 * 499_500, 1000));
}

#[test]
fn marks_methods_and_a_renamed_dependency() {
    mod renamed {
        pub use ::parallel_reduce as library;
    }
    struct Ledger {
        rate: i64,
        total: i64,
    }
    impl Ledger {
        #[renamed::library::parallel_reduce(crate = renamed::library)]
        fn post(&mut self, n: i64) {
            #[reduce(skip)]
            for _ in 0..3 {
                self.rate = self.rate * self.rate + 1;
            }
            #[reduce(block = 8)]
            for amount in 0..n {
                self.total += self.rate * amount;
            }
        }
    }
    let mut ledger = Ledger { rate: 1, total: 5 };
    ledger.post(1000);
    assert_eq!(ledger.total, 5 + 26 * 499_500);
}

const SHIFT: usize = 0;
const WEIGHTS: [f64; 2] = [1.0, 2.0];

mod other {
    pub const SHIFT: usize = 1;
}

struct Config {
    weights: [f64; 2],
    _name: String,
}

const CONFIG: Config = Config { weights: [1.0, 2.0], _name: String::new() };
const NO_WEIGHTS: Vec<f64> = Vec::new();

#[repr(C, packed)]
struct Packed(u8, [f64; 2]);

cases! {
    exact fn items_of_the_body_hide_outer_ones(d) -> [i64; 4] {
        let (n, mut sums) = (d.n.saturating_sub(1), [SHIFT as i64; 4]);
        for i in 0..n {
            sums[0] += d.ints[i + SHIFT];
            const SHIFT: usize = 1;
        }
        for i in 0..n {
            use other::SHIFT;
            sums[1] += d.ints[i + SHIFT];
        }
        for i in 0..n {
            use other::*;
            sums[2] += d.ints[i + SHIFT];
        }
        for i in 0..n {
            mod other {
                pub const SHIFT: usize = 0;
            }
            sums[3] += d.ints[i + other::SHIFT];
        }
        sums
    }

    close fn inner_sources_that_cannot_be_borrowed_early(d) -> [f64; 4] {
        let (packed, mut sums) = (Packed(0, WEIGHTS), [0.0; 4]);
        for v in &d.x {
            for w in CONFIG.weights.iter().chain(&NO_WEIGHTS) {
                sums[0] += v * w;
            }
        }
        for v in &d.x {
            for (w, u) in CONFIG.weights.iter().zip(&NO_WEIGHTS) {
                sums[1] += v * w * u;
            }
        }
        for v in &d.x {
            for w in packed.1 {
                sums[2] += v * w;
            }
        }
        for v in &d.x {
            use WEIGHTS as RENAMED;
            for w in RENAMED {
                sums[3] += v * w;
            }
        }
        sums
    }
}

cases! {
    exact fn numbers_that_are_only_read_mean_what_they_did(d) -> (Vec<i64>, Option<i64>, usize) {
        let (scale, floor, late, mut step) = (&3i64, -7i64, std::num::Wrapping(2i64), 1);
        let (mut out, mut kept) = (vec![0; d.n], None);
        step += 1;
        for i in 0..d.n {
            out[i] = d.ints[i] * scale + (std::num::Wrapping(d.ints[i]) * late).0 + floor * step as i64;
            if d.ints[i] > 90 {
                kept = Some(&floor);
            }
        }
        for i in 0..d.n {
            if out[i] * step as i64 > 900 {
                step = i;
                break;
            }
        }
        (out, kept.copied(), step)
    }
}

macro_rules! three_channels {
    () => {
        const CHANNELS: usize = 3;
    };
}

macro_rules! raised {
    ($name:ident) => {
        let $name = $name + 1;
    };
}

cases! {
    exact fn the_build_chooses_a_declaration(d) -> (i64, Vec<u8>, Vec<i64>) {
        #[cfg(test)]
        const CHANNELS: usize = 3;
        #[cfg(not(test))]
        const CHANNELS: usize = 4;
        #[cfg(test)]
        fn weighted(value: i64) -> i64 {
            value * 2
        }
        #[cfg(not(test))]
        fn weighted(value: i64) -> i64 {
            value
        }
        let step = 2;
        #[cfg(not(test))]
        let step = 3;
        let (mut sum, mut out, mut grid) = (0, vec![0; 4 * d.n], d.ints.clone());
        for i in 0..d.n / 4 {
            sum += weighted(d.ints[CHANNELS * i]);
        }
        for i in 0..d.n {
            out[CHANNELS * i] = d.bytes[i];
        }
        for i in 1..d.n / 64 {
            for j in (0..64).step_by(step) {
                grid[i * 64 + j] ^= grid[(i - 1) * 64 + j];
            }
        }
        (sum, out, grid)
    }

    exact fn a_macro_hides_a_declaration(d) -> (i64, Vec<i64>) {
        const CHANNELS: usize = 4;
        let (mut sum, mut grid, len) = (0, d.ints.clone(), d.n / CHANNELS);
        let step = 2;
        {
            three_channels!();
            raised!(step);
            for i in 0..len {
                sum += d.ints[CHANNELS * i];
            }
            for i in 1..d.n / 64 {
                for j in (0..64).step_by(step) {
                    grid[i * 64 + j] ^= grid[(i - 1) * 64 + j];
                }
            }
        }
        (sum, grid)
    }
}

#[test]
fn the_build_chooses_a_parallel_iterator() {
    #[parallel_reduce::parallel_reduce]
    mod halving {
        use rayon::prelude::*;

        pub fn halve(all: &mut [usize]) {
            #[cfg(test)]
            let items = all.par_iter_mut();
            #[cfg(not(test))]
            let items = all.iter_mut();
            items.for_each(|item| *item /= 2);
        }
    }
    let mut all = Vec::from_iter(0..10_000);
    halving::halve(&mut all);
    assert!(all.into_iter().eq((0..10_000).map(|it| it / 2)));
}

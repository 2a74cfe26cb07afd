//! What the examples and benchmarks share.
#![allow(dead_code, unused_imports, unused_macros, reason = "each program uses a part")]

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Defines each function twice: in `annotated` as it is written, and in `plain` without the attribute.
macro_rules! both_ways {
    ($(#[$attribute:meta] fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {
        pub mod annotated {
            use super::*;
            $(#[$attribute] pub fn $name $parameters $(-> $result)? $body)*
        }
        #[allow(unused_imports, clippy::needless_range_loop)]
        pub mod plain {
            use super::*;
            $(pub fn $name $parameters $(-> $result)? $body)*
        }
    };
}
pub(crate) use both_ways;

/// A number in `0.0..1.0` that depends on `index` alone, by the SplitMix64 mixing function.
pub fn uniform(index: u64) -> f64 {
    let z: u64 = index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z: u64 = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z: u64 = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
}

/// The result of `run`, and the least time of `times` calls.
pub fn timed<R>(times: usize, run: impl Fn() -> R) -> (R, Duration) {
    let once = || {
        let started: Instant = Instant::now();
        (black_box(run()), started.elapsed())
    };
    (0..times).map(|_| once()).min_by_key(|(_, time): &(R, Duration)| *time).expect("at least one call")
}

/// The time of enough calls on `n` items to go over four million.
pub fn time_of_many<R>(n: usize, mut call: impl FnMut() -> R) -> Duration {
    let started = Instant::now();
    (0..(1 << 22) / n).for_each(|_| _ = black_box(call()));
    started.elapsed()
}

/// Prints the speed of each annotated function against its plain twin, for the best of ten alternating rounds.
macro_rules! race {
    ($n:ident => $($function:ident($($argument:expr),*);)*) => {
        let sizes = [1 << 10, 1 << 16, 1 << 20];
        println!("Speed against the plain loop, at {sizes:?} items");
        $(
            let ratios = sizes.map(|$n: usize| {
                use std::hint::black_box;
                let mut best = [std::time::Duration::MAX; 2];
                for _ in 0..10 {
                    best[0] = best[0].min(support::time_of_many($n, || plain::$function($(black_box($argument)),*)));
                    best[1] = best[1].min(support::time_of_many($n, || annotated::$function($(black_box($argument)),*)));
                }
                best[0].div_duration_f64(best[1])
            });
            println!("{:14}{ratios:6.2?}", stringify!($function));
        )*
    };
}
pub(crate) use race;

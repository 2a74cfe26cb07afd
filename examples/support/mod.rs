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

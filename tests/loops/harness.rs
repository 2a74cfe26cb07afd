//! Runs a function with and without the attribute, at many sizes and on several pools.

pub use crate::data::{Data, KEYS, hash};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::fmt::Debug;
use std::sync::LazyLock;

/// Around the ends of the plain order, of a round and of a block; and long enough for threads.
const SIZES: [usize; 13] = [0, 1, 2, 64, 127, 128, 255, 256, 289, 1000, 8192, 8193, 70_001];

pub fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

static POOLS: LazyLock<[ThreadPool; 3]> = LazyLock::new(|| [1, 2, 7].map(pool));
static INPUTS: LazyLock<[Data; SIZES.len()]> = LazyLock::new(|| SIZES.map(Data::new));

/// Compares word by word. A float may be off by `tolerance` of its own size, or of 1.
fn assert_close(got: &str, expected: &str, tolerance: f64, n: usize) {
    if got == expected {
        return;
    }
    let words = |text| str::split(text, |c| ",()[]{}: ".contains(c)).chain(["the end"]);
    let float = |word: &str| word.parse::<f64>().ok().filter(|x| x.is_finite() && word.contains(['.', 'e']));
    for (a, b) in words(got).zip(words(expected)) {
        let is_close = float(a).zip(float(b)).is_some_and(|(a, b)| (a - b).abs() < tolerance * b.abs().max(1.0));
        assert!(a == b || is_close, "n = {n}: got {a}, expected {b}");
    }
}

pub fn agree<R: Debug>(tolerance: f64, plain: fn(&Data) -> R, annotated: &[fn(&Data) -> R]) {
    for data in &*INPUTS {
        let expected = format!("{:?}", plain(data));
        for function in annotated {
            let results = POOLS.each_ref().map(|pool| pool.install(|| format!("{:?}", function(data))));
            assert_close(&results[0], &expected, tolerance, data.n);
            assert!(results.iter().all(|result| *result == results[0]), "n = {}: the bits depend on the pool", data.n);
        }
    }
}

/// Each case is a test of a function of [`Data`], with the default block and, in a debug build, a short one.
/// `exact` demands the plain loop's bits; `close` and `rough` allow for regrouped `f64` and `f32`.
macro_rules! cases {
    (@tolerance exact) => { 0.0 };
    (@tolerance close) => { 1e-9 };
    (@tolerance rough) => { 1e-3 };
    ($($(#[$attribute:meta])* $tolerance:ident fn $name:ident $([$($option:tt)*])? ($data:ident) -> $result:ty $body:block)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            use $crate::harness::Data;
            fn plain($data: &Data) -> $result $body
            #[parallel_reduce::parallel_reduce($($($option)*)?)]
            fn annotated($data: &Data) -> $result $body
            // Optimizing both would double the time that a release build takes.
            #[cfg(not(debug_assertions))]
            use annotated as short_blocks;
            #[cfg(debug_assertions)]
            #[parallel_reduce::parallel_reduce(block = 40, $($($option)*)?)]
            fn short_blocks($data: &Data) -> $result $body
            $crate::harness::agree(cases!(@tolerance $tolerance), plain, &[annotated, short_blocks]);
        }
    )*};
}

/// The message that `run` panics with.
pub fn panic_message<R>(run: impl FnOnce() -> R) -> String {
    let Err(payload) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) else { panic!("it did not panic") };
    payload.downcast_ref::<String>().cloned().or(payload.downcast_ref::<&str>().map(|text| text.to_string())).unwrap()
}

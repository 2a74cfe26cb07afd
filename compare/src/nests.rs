//! Times nests against clang with Polly, and the product against `matrixmultiply` too.

use crate::foreign::Peer;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use std::time::{Duration, Instant};

const POLLY: [&str; 8] = [
    "-mllvm",
    "-polly",
    "-mllvm",
    "-polly-parallel",
    "-mllvm",
    "-polly-vectorizer=stripmine",
    "-l:libgomp.so.1",
    "-lm",
];
/// An entrant is called for about this long, and at least once.
const PATIENCE: Duration = Duration::from_millis(300);

/// Each array has `n` rows of `n` elements.
type Nest = fn(usize, &[f64], &[f64], &mut [f64]);

macro_rules! nests {
    ($n:ident $a:ident $b:ident $c:ident; $($name:ident $sizes:tt $body:block)*) => {
        /// The name and the sizes of each nest, and the nest without and with the attribute.
        #[allow(unused_variables, clippy::needless_range_loop)]
        const NESTS: &[(&str, &[usize], [Nest; 2])] = &[$((stringify!($name), &$sizes, {
            fn plain($n: usize, $a: &[f64], $b: &[f64], $c: &mut [f64]) $body
            #[parallel_reduce::parallel_reduce]
            fn annotated($n: usize, $a: &[f64], $b: &[f64], $c: &mut [f64]) $body
            [plain, annotated]
        })),*];
    };
}

nests! { n a b c;
    product [64, 512, 2048] {
        for i in 0..n { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * b[k * n + j]; } } }
    }
    gram [64, 500] {
        for i in 0..n { for j in 0..=i { for k in 0..n { c[i * n + j] += a[i * n + k] * a[j * n + k]; } } }
    }
    convolution [64, 1000] {
        for i in 4..n { for j in 4..n { for p in 0..5 { for q in 0..5 {
            c[i * n + j] += b[p * n + q] * a[(i - p) * n + j - q];
        } } } }
    }
    stencil [64, 1000] {
        for i in 1..n - 1 { for j in 1..n - 1 {
            let at = i * n + j;
            c[at] = 0.25 * (a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
        } }
    }
    relaxation [64, 1000] {
        for i in 1..n - 1 { for j in 1..n - 1 {
            let at = i * n + j;
            c[at] = 0.25 * (c[at - n] + c[at + n] + c[at - 1] + c[at + 1]);
        } }
    }
    elimination [64, 1000] {
        for k in 0..n { for i in k + 1..n {
            c[i * n + k] /= c[k * n + k];
            for j in k + 1..n { c[i * n + j] -= c[i * n + k] * c[k * n + j]; }
        } }
    }
    warping [64, 1000] {
        for i in 1..n { for j in 1..n {
            let at = i * n + j;
            c[at] = (a[i] - b[j]).abs() + c[at - n].min(c[at - 1]).min(c[at - n - 1]);
        } }
    }
}

/// `c += a * b`, with a band of rows for each thread of the pool if that pays.
fn by_library(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    let (band, stride) = (n * n.div_ceil(if n < 128 { 1 } else { rayon::current_num_threads() }), n as isize);
    c.par_chunks_mut(band).zip(a.par_chunks(band)).for_each(|(c, a)| {
        assert!(a.len() == c.len() && b.len() == n * n);
        let (rows, a, b, c) = (a.len() / n, a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        // SAFETY: the three matrices have those shapes.
        unsafe { matrixmultiply::dgemm(rows, n, n, 1.0, a, stride, 1, b, stride, 1, 1.0, c, stride, 1) };
    });
}

/// The least seconds that `nest` takes on `start`, and its result.
fn time(start: &[f64], nest: &dyn Fn(&mut [f64])) -> (f64, Vec<f64>) {
    // The threads of the last entrant stop spinning.
    std::thread::sleep(PATIENCE / 10);
    let (mut c, mut least, since) = (start.to_vec(), f64::INFINITY, Instant::now());
    while least.is_infinite() || since.elapsed() < PATIENCE {
        c.copy_from_slice(start);
        let started = Instant::now();
        nest(&mut c);
        least = least.min(started.elapsed().as_secs_f64());
    }
    (least, c)
}

/// Prints each entrant's speed against the plain nest. Panics if an answer is wrong.
pub fn compare() {
    let polly =
        Peer::build("clang-19", "polly.c", &POLLY).inspect_err(|error| eprintln!("Polly is left out: {error}")).ok();
    polly.iter().for_each(|polly| polly.set_threads(rayon::current_num_threads()));
    println!("| Nest | `n` | Ours | Polly | `matrixmultiply` |\n|---|---|---|---|---|");
    for (name, n, [plain, annotated]) in
        NESTS.iter().flat_map(|(name, sizes, nests)| sizes.iter().map(move |&n| (*name, n, nests)))
    {
        let mut random = StdRng::seed_from_u64(1);
        // The diagonal dominates, so that elimination needs no pivoting.
        let [a, b, c] = [0.0, 0.0, n as f64].map(|diagonal| {
            Vec::from_iter((0..n * n).map(|at| random.random::<f64>() + if at % (n + 1) == 0 { diagonal } else { 0.0 }))
        });
        let (seconds, expected) = time(&c, &|c| plain(n, &a, &b, c));
        let speed = |tolerance: f64, nest: &dyn Fn(&mut [f64])| {
            let (own, got) = time(&c, nest);
            assert!(
                got.iter().zip(&expected).all(|(got, expected)| (got - expected).abs() <= tolerance),
                "{name} at {n}"
            );
            format!("{:.1}", seconds / own)
        };
        let ours = speed(0.0, &|c| annotated(n, &a, &b, c));
        let polly = polly.as_ref().map(|polly| speed(1e-9, &|c| polly.run_nest(name, n, [&a, &b], c)));
        let library = (name == "product").then(|| speed(1e-9, &|c| by_library(n, &a, &b, c)));
        println!("| `{name}` | {n} | {ours} | {} | {} |", polly.unwrap_or_default(), library.unwrap_or_default());
    }
}

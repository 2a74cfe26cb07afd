//! Loops of every kind whose time is in their arithmetic, on more and more threads. `cargo bench --bench scaling`.

#[path = "../examples/support/mod.rs"]
mod support;

use parallel_reduce::parallel_reduce;
use rayon::ThreadPoolBuilder;
use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};
use support::{both_ways, uniform};

const SIZES: [usize; 2] = [1 << 12, 1 << 20];

/// Some tens of nanoseconds of arithmetic. It is never inlined, so that lanes gain nothing and all the speed comes from threads.
#[inline(never)]
fn work(x: f64) -> f64 {
    (0..24).fold(x, |x, _| (x * 0.9 + 0.3).sqrt())
}

both_ways! {
    #[parallel_reduce]
    fn sum(x: &[f64]) -> f64 {
        x.iter().map(|&x| work(x)).sum()
    }

    #[parallel_reduce]
    fn map(out: &mut [f64], x: &[f64]) {
        for i in 0..x.len() {
            out[i] = work(x[i]);
        }
    }

    #[parallel_reduce]
    fn scan(out: &mut [f64], x: &[f64]) {
        let mut sum = 0.0;
        for i in 0..x.len() {
            sum += work(x[i]);
            out[i] = sum;
        }
    }

    #[parallel_reduce(pure(work))]
    fn search(x: &[f64]) -> Option<usize> {
        x.iter().position(|&x| work(x) < 0.0)
    }

    #[parallel_reduce]
    fn push(x: &[f64]) -> Vec<f64> {
        let mut kept = Vec::new();
        for &x in x {
            let y = work(x);
            if x < 0.5 {
                kept.push(y);
            }
        }
        kept
    }

    #[parallel_reduce]
    fn mesh(nodes: &mut [f64], triangles: &[[usize; 3]], x: &[f64]) {
        for (&[a, b, c], &x) in triangles.iter().zip(x) {
            let share = work(x);
            nodes[a] += share;
            nodes[b] += share;
            nodes[c] += share;
        }
    }

    #[parallel_reduce]
    fn few_bins(bins: &mut [f64], x: &[f64]) {
        for &x in x {
            bins[(x * 100.0) as usize] += work(x);
        }
    }

    #[parallel_reduce]
    fn many_bins(bins: &mut [f64], x: &[f64]) {
        for &x in x {
            bins[(x * 1e6) as usize] += work(x);
        }
    }

    #[parallel_reduce]
    fn by_key(x: &[f64]) -> HashMap<u32, f64> {
        let mut sums = HashMap::new();
        for &x in x {
            *sums.entry((x * 100.0) as u32).or_insert(0.0) += work(x);
        }
        sums
    }
}

/// The least time of a call, among at least four that take a twentieth of a second in all.
fn least(mut call: impl FnMut()) -> Duration {
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < 4 || started.elapsed() < Duration::from_millis(50) {
        let started = Instant::now();
        call();
        times.push(started.elapsed());
    }
    times.into_iter().min().expect("there has been a call")
}

/// Prints the speed of `shared` against `alone`, on each number of threads.
fn row(name: &str, n: usize, threads: &[usize], alone: Duration, mut shared: impl FnMut() + Send) {
    let speeds = threads.iter().map(|&threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can start");
        format!("{:7.1}", alone.div_duration_f64(pool.install(|| least(&mut shared))))
    });
    println!("{name:12}{n:8}{:8.0}{}", alone.as_secs_f64() * 1e9 / n as f64, String::from_iter(speeds));
}

fn main() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = Vec::from_iter((1..).map(|power| 1 << power).take_while(|&threads| threads < cores).chain([cores]));
    println!(
        "{:12}{:>8}{:>8}{}",
        "",
        "items",
        "ns each",
        String::from_iter(threads.iter().map(|it| format!("{it:7}")))
    );
    for n in SIZES {
        let x = Vec::from_iter((0..n as u64).map(uniform));
        let triangles = Vec::from_iter((0..n).map(|t| [t / 2 + t % 2 * 1001, t / 2 + 1, t / 2 + 1000]));
        let mut out = vec![0.0; 1 << 20];
        macro_rules! rows {
            ($($function:ident($($argument:expr),*);)*) => {$(
                let alone = least(|| _ = black_box(plain::$function($(black_box($argument)),*)));
                let shared = || _ = black_box(annotated::$function($(black_box($argument)),*));
                row(stringify!($function), n, &threads, alone, shared);
            )*};
        }
        // The machine's own limit: each thread runs the plain loop on an equal part, and they share nothing.
        let part = |context: rayon::BroadcastContext<'_>| black_box(plain::sum(&x[..n / context.num_threads()]));
        row("equal parts", n, &threads, least(|| _ = black_box(plain::sum(&x))), || _ = rayon::broadcast(part));
        rows! {
            sum(&x);
            map(&mut out, &x);
            scan(&mut out, &x);
            search(&x);
            push(&x);
            mesh(&mut out[..n / 2 + 1002], &triangles, &x);
            few_bins(&mut out[..100], &x);
            many_bins(&mut out, &x);
            by_key(&x);
        }
    }
}

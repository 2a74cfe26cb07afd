//! `a[b[i]] += x[i]` by size of target, pattern of indices and strategy, and the same by key.
//! `cargo bench --bench scatters` prints the tables and redraws `docs/strategies.svg`.

#[path = "../examples/support/mod.rs"]
mod support;

use parallel_reduce::parallel_reduce;
use peak_alloc::PeakAlloc;
use plotters::prelude::*;
use rayon::prelude::*;
use std::collections::HashMap;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use support::uniform;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

const UPDATES: usize = 1 << 24;
const SIZES: [usize; 9] = [1, 1 << 4, 1 << 8, 1 << 12, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24];
const ROUNDS: usize = 4;
const MEBIBYTE: f64 = (1 << 20) as f64;

/// The index of update `i`, from a uniform number, for a target of `m` elements.
type Pattern = fn(usize, f64, usize) -> usize;
const PATTERNS: [(&str, Pattern); 4] = [
    ("uniform", |_, u, m| (u * m as f64) as usize),
    ("clustered", |i, u, m| (i * m / UPDATES + (u * 1024.0) as usize) % m),
    ("skewed", |_, u, m| (m as f64).powf(u) as usize - 1),
    ("all equal", |_, _, m| m / 2),
];

macro_rules! variants {
    ($($module:ident $(#[$attribute:meta])?;)*) => {$(
        mod $module {
            use super::*;

            $(#[$attribute])?
            #[inline(never)]
            pub fn scatter(a: &mut [f64], b: &[usize], x: &[f64]) {
                for i in 0..b.len() {
                    a[b[i]] += x[i];
                }
            }

            $(#[$attribute])?
            #[inline(never)]
            pub fn count(keys: &[usize]) -> HashMap<usize, u64> {
                let mut counts: HashMap<usize, u64> = HashMap::new();
                for &key in keys {
                    *counts.entry(key).or_default() += 1;
                }
                counts
            }
        }
    )*};
}
variants! {
    plain;
    auto #[parallel_reduce];
    privatized #[parallel_reduce(strategy = privatized)];
    ordered #[parallel_reduce(strategy = ordered)];
    atomic #[parallel_reduce(strategy = atomic)];
}

/// With one copy for each thread, which is rayon at its best.
mod by_rayon {
    use super::*;

    fn share(len: usize) -> usize {
        len.div_ceil(rayon::current_num_threads())
    }

    pub fn scatter(a: &mut [f64], b: &[usize], x: &[f64]) {
        let add = |mut copy: Vec<f64>, (&k, &x): (&usize, &f64)| {
            copy[k] += x;
            copy
        };
        let merge = |mut left: Vec<f64>, right: Vec<f64>| {
            left.iter_mut().zip(right).for_each(|(left, right): (&mut f64, f64)| *left += right);
            left
        };
        let copies = b.par_iter().zip(x).with_min_len(share(b.len())).fold(|| vec![0.0; a.len()], add);
        let sums: Vec<f64> = copies.reduce_with(merge).unwrap_or_default();
        a.par_iter_mut().zip(sums).for_each(|(a, sum): (&mut f64, f64)| *a += sum);
    }

    pub fn count(keys: &[usize]) -> HashMap<usize, u64> {
        let merge = |mut left: HashMap<usize, u64>, right: HashMap<usize, u64>| {
            right.into_iter().for_each(|(key, count): (usize, u64)| *left.entry(key).or_default() += count);
            left
        };
        keys.par_chunks(share(keys.len())).map(plain::count).reduce_with(merge).unwrap_or_default()
    }
}

type Scatter = fn(&mut [f64], &[usize], &[f64]);
type Count = fn(&[usize]) -> HashMap<usize, u64>;
const VARIANTS: [(&str, Scatter, Count); 6] = [
    ("plain", plain::scatter, plain::count),
    ("auto", auto::scatter, auto::count),
    ("privatized", privatized::scatter, privatized::count),
    ("ordered", ordered::scatter, ordered::count),
    ("atomic", atomic::scatter, atomic::count),
    ("rayon", by_rayon::scatter, by_rayon::count),
];

type SpeedUps = [f64; VARIANTS.len()];

/// Each variant's speed-up over the first, from the best of interleaved rounds.
fn race(mut run: impl FnMut(usize)) -> SpeedUps {
    let mut best: SpeedUps = [f64::INFINITY; VARIANTS.len()];
    for variant in (0..ROUNDS).flat_map(|_| 0..VARIANTS.len()) {
        let started: Instant = Instant::now();
        run(variant);
        best[variant] = best[variant].min(started.elapsed().as_secs_f64());
    }
    best.map(|seconds: f64| best[0] / seconds)
}

fn columns(speed_ups: &SpeedUps) -> String {
    speed_ups[1..].iter().map(|speed_up: &f64| format!(" {speed_up:.2} |")).collect()
}

/// The most mebibytes that `run` has allocated at once, in a pool of `threads`.
fn peak(threads: usize, run: impl FnOnce() + Send) -> Result<f64, Box<dyn Error>> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        let before: usize = ALLOCATOR.current_usage();
        ALLOCATOR.reset_peak_usage();
        run();
        ALLOCATOR.peak_usage().saturating_sub(before) as f64 / MEBIBYTE
    }))
}

fn plot(results: &[Vec<SpeedUps>]) -> Result<(), Box<dyn Error>> {
    let colours: [RGBColor; 6] =
        [(0, 0, 0), (0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (150, 150, 150)]
            .map(|(r, g, b)| RGBColor(r, g, b));
    let page =
        SVGBackend::new(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/strategies.svg"), (900, 640)).into_drawing_area();
    page.fill(&WHITE)?;
    let top: f64 = results.iter().flatten().flatten().fold(2.0, |top: f64, &speed_up: &f64| top.max(speed_up)) + 0.1;
    for (number, (panel, rows)) in page.split_evenly((2, 2)).iter().zip(results).enumerate() {
        let mut builder = ChartBuilder::on(panel);
        builder.caption(PATTERNS[number].0, ("sans-serif", 20)).margin(12).x_label_area_size(40).y_label_area_size(50);
        let mut chart = builder.build_cartesian_2d(0..SIZES[SIZES.len() - 1].ilog2(), 0.0..top)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc("log2 of the target's length").y_desc("speed-up").label_style(("sans-serif", 14));
        mesh.light_line_style(TRANSPARENT).draw()?;
        for (variant, colour) in colours.into_iter().enumerate() {
            let style: ShapeStyle = colour.stroke_width(if VARIANTS[variant].0 == "auto" { 4 } else { 2 });
            let points = SIZES.iter().zip(rows).map(|(size, row): (&usize, &SpeedUps)| (size.ilog2(), row[variant]));
            let series = chart.draw_series(LineSeries::new(points, style))?;
            series.label(VARIANTS[variant].0).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        if number == results.len() - 1 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::LowerLeft).label_font(("sans-serif", 14));
            legend.background_style(WHITE.mix(0.85)).draw()?;
        }
    }
    Ok(page.present()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let draws: Vec<f64> = (0..UPDATES as u64).map(uniform).collect();
    // Sums of small integers are exact, so every variant must give the same answer.
    let x: Vec<f64> = (0..UPDATES).map(|i: usize| (i % 7) as f64).collect();
    let names: String = VARIANTS[1..].iter().map(|(name, ..)| format!(" {name} |")).collect();

    println!("| Indices | Elements |{names} auto's MiB, 2 threads | 64 threads |\n{}|", "|---".repeat(9));
    let mut results: Vec<Vec<SpeedUps>> = vec![Vec::new(); PATTERNS.len()];
    for ((name, pattern), rows) in PATTERNS.iter().zip(&mut results) {
        for m in SIZES {
            let b: Vec<usize> = draws.iter().enumerate().map(|(i, &u): (usize, &f64)| pattern(i, u, m)).collect();
            let answers: [Vec<f64>; VARIANTS.len()] = VARIANTS.map(|(_, scatter, _)| {
                let mut a: Vec<f64> = vec![1.0; m];
                scatter(&mut a, &b, &x);
                a
            });
            assert!(answers.iter().all(|answer: &Vec<f64>| *answer == answers[0]));
            let [mut a, ..] = answers;
            let speed_ups: SpeedUps = race(|variant: usize| VARIANTS[variant].1(black_box(&mut a), &b, &x));
            let (few, many): (f64, f64) =
                (peak(2, || auto::scatter(&mut a, &b, &x))?, peak(64, || auto::scatter(&mut a, &b, &x))?);
            println!("| {name} | {m} |{} {few:.1} | {many:.1} |", columns(&speed_ups));
            rows.push(speed_ups);
        }
    }
    let shares =
        results.iter().flatten().map(|&[_, auto, privatized, ordered, ..]: &SpeedUps| auto / privatized.max(ordered));
    let mean: f64 = (shares.map(f64::ln).sum::<f64>() / (PATTERNS.len() * SIZES.len()) as f64).exp();
    println!("\nauto over the better of privatized and ordered, in the geometric mean: {mean:.2}\n");

    println!("| Keys |{names}\n{}|", "|---".repeat(6));
    for m in [10, 1000, 30_000, 300_000, 3_000_000] {
        let keys: Vec<usize> = draws[..UPDATES / 4].iter().map(|u: &f64| (u * f64::from(m)) as usize).collect();
        let expected: HashMap<usize, u64> = plain::count(&keys);
        assert!(VARIANTS.iter().all(|(.., count)| count(&keys) == expected));
        println!("| {m} |{}", columns(&race(|variant: usize| drop(black_box(VARIANTS[variant].2(&keys))))));
    }
    plot(&results)
}

//! The functions over slices, beside the plain loop, rayon and the memory's bandwidth.
//! `cargo bench --bench slices [NAME,…]` prints the manual's tables.

#[path = "../examples/support/mod.rs"]
mod support;

use parallel_reduce as ours;
use peak_alloc::PeakAlloc;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;
use support::uniform;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

const SIZES: [usize; 6] = [16, 1 << 10, 1 << 16, 1 << 20, 3 << 20, 1 << 25];

struct Data {
    x: Vec<f64>,
    y: Vec<f64>,
    whole: Vec<u64>,
    /// Below the length, and below 256.
    indices: Vec<usize>,
    bins: Vec<usize>,
    /// Of up to 31 items.
    rows: ours::Segments<'static>,
    out: Vec<f64>,
    whole_out: Vec<u64>,
}

impl Data {
    fn new(n: usize) -> Self {
        let draws = |seed: u64| (0..n as u64).map(move |i: u64| uniform(seed << 32 | i));
        let below = |seed: u64, bound: usize| draws(seed).map(move |u: f64| (u * bound as f64) as usize);
        let cut = |left: &mut usize, len: usize| {
            (*left > 0).then(|| std::mem::replace(left, left.saturating_sub(len)) - *left)
        };
        let lengths: Vec<usize> = below(5, 32).scan(n, cut).collect();
        Self {
            x: draws(0).collect(),
            y: draws(1).collect(),
            whole: below(2, 1000).map(|k: usize| k as u64).collect(),
            indices: below(3, n).collect(),
            bins: below(4, 256).collect(),
            rows: ours::Segments::from_lengths(&lengths).expect("a small sum"),
            out: vec![1.0; n],
            whole_out: vec![1; n],
        }
    }
}

fn ranges<'r>(rows: &'r ours::Segments<'_>) -> impl Iterator<Item = Range<usize>> + 'r {
    rows.offsets().windows(2).map(|ends: &[usize]| ends[0]..ends[1])
}

fn add(a: f64, b: f64) -> f64 {
    a + b
}

fn running<T: Copy + Default + std::ops::AddAssign>(items: &[T], out: &mut [T]) {
    let mut total: T = T::default();
    for (out, &x) in out.iter_mut().zip(items) {
        total += x;
        *out = total;
    }
}

/// As `permute` must, this tells a gap from a place that has a value.
fn landed(x: &[f64], indices: &[usize], len: usize) -> Vec<f64> {
    let mut cells: Vec<Option<f64>> = vec![None; len];
    indices.iter().zip(x).for_each(|(&k, &x): (&usize, &f64)| cells[k] = Some(cells[k].map_or(x, |old: f64| old + x)));
    cells.into_iter().map(Option::unwrap_or_default).collect()
}

fn keyed(x: &[f64], keys: &[usize]) -> HashMap<usize, f64> {
    let mut totals: HashMap<usize, f64> = HashMap::new();
    keys.iter().zip(x).for_each(|(&k, x): (&usize, &f64)| *totals.entry(k).or_default() += x);
    totals
}

fn columns(x: &[f64], width: usize) -> Vec<f64> {
    x.chunks(width).fold(vec![0.0; width], |mut totals: Vec<f64>, row: &[f64]| {
        totals.iter_mut().zip(row).for_each(|(total, x): (&mut f64, &f64)| *total += x);
        totals
    })
}

fn added(a: Vec<f64>, b: Vec<f64>) -> Vec<f64> {
    a.into_iter().zip(b).map(|(a, b): (f64, f64)| a + b).collect()
}

/// The chunks that rayon gets where it needs some.
const CHUNK: usize = 1 << 14;

type Run = fn(&mut Data);

/// What a function's speed is bounded by.
#[derive(Clone, Copy)]
enum Bound {
    None,
    Read,
    /// With this many inputs.
    Copy(usize),
}

macro_rules! cases {
    ($($name:literal, $bound:expr, |$d:ident| $($run:expr),*;)*) => {
        &[$(($name, $bound, &[$(|$d: &mut Data| _ = black_box($run)),*])),*]
    };
}

/// Each has the plain loop, ours, and rayon's form if there is one.
const CASES: &[(&str, Bound, &[Run])] = cases! {
    "reduce", Bound::Read, |d| d.x.iter().copied().reduce(add), ours::reduce(&d.x, add), d.x.par_iter().copied().reduce_with(add);
    "reduce, u64", Bound::Read, |d| d.whole.iter().copied().reduce(u64::wrapping_add), ours::reduce(&d.whole, u64::wrapping_add),
        d.whole.par_iter().copied().reduce(|| 0, u64::wrapping_add);
    "map_reduce", Bound::Read, |d| d.x.iter().map(|x| x * x).reduce(add), ours::map_reduce(&d.x, |x| x * x, add),
        d.x.par_iter().map(|x| x * x).reduce(|| 0.0, add);
    "sum", Bound::Read, |d| d.x.iter().sum::<f64>(), ours::sum(&d.x), d.x.par_iter().sum::<f64>();
    "exact_sum", Bound::None, |d| d.x.iter().sum::<f64>(), ours::exact_sum(&d.x);
    "exact_dot", Bound::None, |d| d.x.iter().zip(&d.y).map(|(x, y)| x * y).sum::<f64>(), ours::exact_dot(&d.x, &d.y);
    "argmax", Bound::Read, |d| d.x.iter().enumerate().fold((0, 0.0), |best, (i, &x)| if x > best.1 { (i, x) } else { best }),
        ours::argmax(&d.x), d.x.par_iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
    "variance", Bound::None,
        |d| { let mean: f64 = d.x.iter().sum::<f64>() / d.x.len() as f64; d.x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() },
        ours::variance(&d.x),
        { let mean: f64 = d.x.par_iter().sum::<f64>() / d.x.len() as f64; d.x.par_iter().map(|x| (x - mean).powi(2)).sum::<f64>() };
    "map", Bound::None, |d| Vec::from_iter(d.x.iter().map(|x| x * x)), ours::map(&d.x, |x| x * x), Vec::from_par_iter(d.x.par_iter().map(|x| x * x));
    "map_into", Bound::Copy(1), |d| d.out.iter_mut().zip(&d.x).for_each(|(out, x)| *out = x * x), ours::map_into(&d.x, &mut d.out, |x| x * x),
        d.out.par_iter_mut().zip(&d.x).for_each(|(out, x)| *out = x * x);
    "zip_with_into", Bound::Copy(2), |d| d.out.iter_mut().zip(&d.x).zip(&d.y).for_each(|((out, x), y)| *out = x * y),
        ours::zip_with_into(&d.x, &d.y, &mut d.out, |x, y| x * y),
        d.out.par_iter_mut().zip(&d.x).zip(&d.y).for_each(|((out, x), y)| *out = x * y);
    "scan_into", Bound::Copy(1), |d| running(&d.x, &mut d.out), ours::scan_into(&d.x, &mut d.out, add);
    "scan_into, u64", Bound::Copy(1), |d| running(&d.whole, &mut d.whole_out), ours::scan_into(&d.whole, &mut d.whole_out, |a, b| a + b);
    "filter", Bound::None, |d| Vec::from_iter(d.x.iter().copied().filter(|&x| x < 0.5)), ours::filter(&d.x, |&x| x < 0.5),
        Vec::from_par_iter(d.x.par_iter().copied().filter(|&x| x < 0.5));
    "backpermute", Bound::None, |d| Vec::from_iter(d.indices.iter().map(|&k| d.x[k])), ours::backpermute(&d.x, &d.indices),
        Vec::from_par_iter(d.indices.par_iter().map(|&k| d.x[k]));
    "permute, to 256 places", Bound::None, |d| landed(&d.x, &d.bins, 256), ours::permute(&d.x, &d.bins, 256, 0.0, add),
        d.x.par_chunks(CHUNK).zip(d.bins.par_chunks(CHUNK)).map(|(x, bins)| landed(x, bins, 256)).reduce_with(added);
    "permute, to n places", Bound::None,
        |d| landed(&d.x, &d.indices, d.x.len()),
        ours::permute(&d.x, &d.indices, d.x.len(), 0.0, add);
    "reduce_by_key", Bound::None, |d| keyed(&d.x, &d.bins), ours::reduce_by_key(&d.bins, &d.x, add),
        d.x.par_chunks(CHUNK).zip(d.bins.par_chunks(CHUNK)).map(|(x, keys)| keyed(x, keys)).reduce_with(|mut a, b| {
            b.into_iter().for_each(|(k, x)| *a.entry(k).or_default() += x);
            a
        });
    "reduce_axis, rows of 16", Bound::None, |d| Vec::from_iter(d.x.chunks(16).map(|row| row.iter().sum::<f64>())),
        ours::reduce_axis(&d.x, &[d.x.len() / 16, 16], 1, add), Vec::from_par_iter(d.x.par_chunks(16).map(|row| row.iter().sum::<f64>()));
    "reduce_axis, 16 columns", Bound::None, |d| columns(&d.x, black_box(16)), ours::reduce_axis(&d.x, &[d.x.len() / 16, black_box(16)], 0, add),
        d.x.par_chunks(CHUNK).map(|x| columns(x, black_box(16))).reduce_with(added);
    "segmented map_into", Bound::None,
        |d| ranges(&d.rows).enumerate().for_each(|(row, range)| {
            d.out[range.clone()].iter_mut().zip(&d.x[range]).for_each(|(out, x)| *out = x * row as f64);
        }),
        d.rows.map_into(&d.x, &mut d.out, |row, x| x * row as f64);
    "segmented reduce", Bound::None, |d| Vec::from_iter(ranges(&d.rows).map(|range| d.x[range].iter().sum::<f64>())), d.rows.reduce(&d.x, 0.0, add),
        Vec::from_par_iter(d.rows.offsets().par_windows(2).map(|ends| d.x[ends[0]..ends[1]].iter().sum::<f64>()));
    "segmented scan_into", Bound::None, |d| ranges(&d.rows).for_each(|range| running(&d.x[range.clone()], &mut d.out[range])),
        d.rows.scan_into(&d.x, &mut d.out, add);
};

/// All threads reading, and copying, as fast as plain code can.
const READ: Run =
    |d: &mut Data| _ = black_box(d.whole.par_chunks(CHUNK).map(|run| run.iter().sum::<u64>()).sum::<u64>());
const COPY: Run =
    |d: &mut Data| d.out.par_chunks_mut(CHUNK).zip(d.x.par_chunks(CHUNK)).for_each(|(out, x)| out.copy_from_slice(x));

/// Seconds for each of `runs`: the best of interleaved rounds.
fn race(runs: &[Run], data: &mut Data) -> Vec<f64> {
    let mut time = |run: &Run, times: usize| {
        let started: Instant = Instant::now();
        (0..times).for_each(|_| run(black_box(data)));
        started.elapsed().as_secs_f64() / times as f64
    };
    let times: Vec<usize> = runs.iter().map(|run: &Run| (3e-3 / time(run, 2)) as usize + 1).collect();
    let (mut best, started): (Vec<f64>, Instant) = (vec![f64::INFINITY; runs.len()], Instant::now());
    for _ in (0..20).take_while(|&round: &u32| round < 3 || started.elapsed().as_secs_f64() < 0.7) {
        for ((best, run), &times) in best.iter_mut().zip(runs).zip(&times) {
            *best = best.min(time(run, times));
        }
    }
    best
}

fn peak(run: Run, data: &mut Data) -> usize {
    let before: usize = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    run(data);
    ALLOCATOR.peak_usage().saturating_sub(before)
}

fn main() {
    let wanted: String =
        std::env::args().skip(1).find(|argument: &String| !argument.starts_with('-')).unwrap_or_default();
    let mut inputs: [Data; SIZES.len()] = SIZES.map(Data::new);
    println!("| Function | 16 | 1k | 64k | 1M | 3M | 32M | Bandwidth | ns an item, 3M, 32M | Bytes an item, 3M, 32M |");
    println!("{}|", "|---".repeat(10));
    for &(name, bound, runs) in
        CASES.iter().filter(|(name, ..)| wanted.split(',').any(|wanted: &str| name.contains(wanted)))
    {
        let (mut cells, mut costs): (Vec<String>, Vec<[f64; 2]>) = Default::default();
        for data in &mut inputs {
            let (seconds, n): (Vec<f64>, f64) = (race(runs, data), data.x.len() as f64);
            let rayon: String =
                seconds.get(2).map(|rayon: &f64| format!(" ({:.1})", seconds[0] / rayon)).unwrap_or_default();
            // A ratio would overstate a few nanoseconds.
            cells.push(if n < 100.0 {
                format!("{:+.0} ns", (seconds[1] - seconds[0]) * 1e9)
            } else {
                format!("{:.2}{rayon}", seconds[0] / seconds[1])
            });
            costs.push([seconds[1] * 1e9 / n, peak(runs[1], data) as f64 / n]);
        }
        let mut share = |limit: Run, traffic: f64| {
            let seconds: Vec<f64> = race(&[limit, runs[1]], &mut inputs[SIZES.len() - 1]);
            format!("{:.0}%", 100.0 * traffic * seconds[0] / seconds[1])
        };
        cells.push(match bound {
            Bound::None => String::new(),
            Bound::Read => share(READ, 1.0),
            Bound::Copy(inputs) => share(COPY, (inputs + 1) as f64 / 2.0),
        });
        cells.extend([0, 1].map(|cost: usize| format!("{:.2}, {:.2}", costs[4][cost], costs[5][cost])));
        println!("| `{name}` | {} |", cells.join(" | "));
    }
}

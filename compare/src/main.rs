//! `cargo run --release -p reduce-compare` times every kernel, and rewrites the results in `docs/comparison.md`.
//! Given the names of kernels or lengths, or in a debug build, it only prints. So it does for the nests, given `nests`.

mod by_rayon;
mod data;
mod foreign;
mod kernels;
mod loops;
mod nests;
mod numba;
mod race;
mod report;
mod specialists;

#[path = "../../examples/support/mod.rs"]
mod support;

use data::{Data, Input};
use kernels::{KERNELS, Kernel};
use race::{ENTRANTS, Each, Peers};
use rayon::prelude::*;
use report::{Row, SIZES, Table};
use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

const RESULTS: &str = "## Results\n\n";

/// The bytes that the pool reads in a second, from as many runs of memory at once as is fastest.
fn bandwidth(input: &Input<'_>) -> f64 {
    fn read<const RUNS: usize>(share: &[f64]) -> u64 {
        let len: usize = share.len() / RUNS;
        let runs: [&[f64]; RUNS] = std::array::from_fn(|run: usize| &share[run * len..][..len]);
        (0..len).fold(0, |all: u64, i: usize| runs.iter().fold(all, |all: u64, run: &&[f64]| all ^ run[i].to_bits()))
    }
    let share: usize = input.x.len().div_ceil(rayon::current_num_threads());
    let rate = |read: fn(&[f64]) -> u64| {
        let started: Instant = Instant::now();
        black_box([input.x, input.y].map(|all: &[f64]| all.par_chunks(share).map(read).max()));
        (2 * size_of_val(input.x)) as f64 / started.elapsed().as_secs_f64()
    };
    [read::<1>, read::<2>, read::<4>, read::<8>].repeat(10).into_iter().map(rate).fold(0.0, f64::max)
}

/// Times `kernel` on `n` items, and prints that.
fn time(peers: &Peers, data: &Data, kernel: &Kernel, n: usize) -> Each<f64> {
    let times = peers.time(kernel, &data.first(n));
    let cells = times.map(|seconds| format!("{:16.1}", seconds.unwrap_or(f64::NAN) * 1e9));
    println!("{:12}{:8}{n:10}{}  {}", kernel.name, rayon::current_num_threads(), cells.concat(), report::cell(&times));
    times
}

fn measure(peers: &Peers, data: &Data, kernels: &[&'static Kernel], threads: usize) -> Table {
    let row = |&kernel: &&'static Kernel| Row { kernel, times: SIZES.map(|n| time(peers, data, kernel, n)) };
    let rows = || kernels.iter().map(row).collect();
    peers.on_threads(threads, || Table {
        threads,
        bandwidth: bandwidth(&data.first(SIZES[SIZES.len() - 1])),
        rows: rows(),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let (lengths, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|it| it.starts_with(char::is_numeric));
    let lengths = lengths.iter().map(|length| length.parse()).collect::<Result<Vec<usize>, _>>()?;
    if names == ["nests"] {
        // Polly packs its panels on the stack.
        rayon::ThreadPoolBuilder::new().stack_size(1 << 28).build()?.install(nests::compare);
        return Ok(());
    }
    let named =
        |name: &String| KERNELS.iter().find(|kernel| kernel.name == name).ok_or(format!("no kernel is named {name}"));
    let kernels: Vec<&Kernel> =
        if names.is_empty() { KERNELS.iter().collect() } else { names.iter().map(named).collect::<Result<_, _>>()? };
    let longest = lengths.iter().copied().max().unwrap_or(SIZES[SIZES.len() - 1]);
    let data = Data::new(longest);
    let peers = Peers::build(&data.first(longest));
    println!("{:12}{:>8}{:>10}{}", "ns", "threads", "items", ENTRANTS.map(|name: &str| format!("{name:>16}")).concat());
    let cores = std::thread::available_parallelism()?.get();
    if !lengths.is_empty() {
        let cells = kernels.iter().flat_map(|kernel| lengths.iter().map(move |&n| (kernel, n)));
        peers.on_threads(cores, || cells.for_each(|(kernel, n)| _ = time(&peers, &data, kernel, n)));
        return Ok(());
    }
    let [all, one] = [cores, 1].map(|threads| measure(&peers, &data, &kernels, threads));
    let bits =
        kernels.iter().map(|&kernel: &&Kernel| (kernel, peers.reproduces(kernel, &data.first(SIZES[SIZES.len() - 2]))));
    let results: String = all.markdown() + &one.markdown() + &report::reproducibility(&Vec::from_iter(bits));
    println!("\n{results}");
    if names.is_empty() && !cfg!(debug_assertions) {
        let page: PathBuf = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/comparison.md");
        let text: String = std::fs::read_to_string(&page)?;
        let (method, _): (&str, &str) = text.split_once(RESULTS).ok_or("the page has no heading for the results")?;
        std::fs::write(
            &page,
            format!("{method}{RESULTS}![Speed against the plain loop](comparison.svg)\n\n{results}"),
        )?;
        all.plot(&page.with_extension("svg"))?;
    }
    Ok(())
}

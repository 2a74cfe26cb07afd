//! Checks and times all forms of one kernel.

use crate::data::{Input, Output};
use crate::foreign::{self, Peer};
use crate::kernels::{self, Kernel};
use crate::numba::{FEWEST_THREADS, Numba};
use crate::specialists;
use rayon::ThreadPoolBuilder;
use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};

pub const ENTRANTS: [&str; 9] =
    ["plain", "parallel-reduce", "rayon", "rayon, chunks", "OpenMP", "oneTBB", "clang", "Numba", "a specialist"];
/// The letter of each in a table.
pub const LETTERS: [&str; ENTRANTS.len()] = ["", "", "R", "R", "O", "T", "C", "N", "S"];
pub const PLAIN: usize = 0;
pub const OURS: usize = 1;
/// The libraries for threads, and the peers that may regroup and approximate at will.
pub const LIBRARIES: Range<usize> = 2..6;
pub const UNBOUND: Range<usize> = 6..9;

/// A peer that has chunks is timed with each of these, and the best counts.
const GRAINS: [usize; 3] = [1 << 11, 1 << 15, 1 << 19];
/// The entrants take turns, and the fastest round of each counts.
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_millis(3);
/// Lets the threads of one entrant stop spinning before the next starts.
const REST: Duration = Duration::from_millis(12);

const REPLIES: &str = "the Numba peer replies";

/// By entrant. A peer that could not be built has none.
pub type Each<T> = [Option<T>; ENTRANTS.len()];

pub struct Peers {
    openmp: Option<Peer>,
    tbb: Option<Peer>,
    clang: Option<Peer>,
    numba: Option<Numba>,
}

#[derive(Clone, Copy)]
enum Code<'p> {
    Rust(kernels::Function),
    Foreign(foreign::Function),
    Numba(&'p Numba, &'static str),
}

#[derive(Clone, Copy)]
struct Form<'p> {
    entrant: usize,
    code: Code<'p>,
    grain: usize,
}

/// The last result, and the seconds for each call.
fn repeat(calls: u32, mut run: impl FnMut() -> f64) -> (f64, f64) {
    let started: Instant = Instant::now();
    ((0..calls).fold(0.0, |_, _| black_box(run())), started.elapsed().as_secs_f64() / f64::from(calls))
}

impl Form<'_> {
    fn run(self, calls: u32, input: &Input<'_>, output: &mut Output) -> (f64, f64) {
        match self.code {
            Code::Rust(function) => repeat(calls, || function(black_box(input), output, self.grain)),
            Code::Foreign(function) => repeat(calls, function.on(input, output, self.grain)),
            Code::Numba(numba, name) => numba.run(name, input.a.len(), calls, None).expect(REPLIES),
        }
    }

    /// All that one call gives.
    fn answer<'o>(self, input: &Input<'_>, output: &'o mut Output) -> impl Iterator<Item = f64> + use<'o> {
        output.reset();
        let (result, _) = match self.code {
            Code::Numba(numba, name) => numba.run(name, input.a.len(), 1, Some(output)).expect(REPLIES),
            _ => self.run(1, input, output),
        };
        [result].into_iter().chain(output.values.iter().copied()).chain(output.counts.map(f64::from))
    }
}

impl Peers {
    pub fn build(all: &Input<'_>) -> Self {
        let built = |name: &str, compiler: &str, source: &str, flags: &[&str]| {
            Peer::build(compiler, source, flags).inspect_err(|error| eprintln!("{name} is left out: {error}")).ok()
        };
        Self {
            openmp: built("OpenMP", "gcc", "openmp.c", &["-fopenmp", "-lm"]),
            tbb: built("oneTBB", "g++", "tbb.cpp", &["-std=c++17", "-fopenmp-simd", "-ltbb"]),
            // The start files of `-ffast-math` would flush subnormal numbers to zero for every entrant.
            clang: built("clang", "clang-19", "openmp.c", &["-ffast-math", "-nostartfiles", "-lm"]),
            numba: Numba::start(all).inspect_err(|error| eprintln!("Numba is left out: {error}")).ok(),
        }
    }

    /// Runs `work` with this many threads for every entrant.
    pub fn on_threads<R: Send>(&self, threads: usize, work: impl FnOnce() -> R + Send) -> R {
        ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can start").install(|| {
            self.openmp.iter().chain(&self.tbb).for_each(|peer: &Peer| peer.set_threads(threads));
            work()
        })
    }

    fn forms(&self, kernel: &Kernel, n: usize) -> Vec<Form<'_>> {
        let foreign = |peer: &Option<Peer>| peer.as_ref().map(|peer: &Peer| Code::Foreign(peer.function(kernel.name)));
        let rust = |function: kernels::Function| Some(Code::Rust(function));
        let grains: &[usize] = &GRAINS[..GRAINS.partition_point(|&grain: &usize| grain < n).min(GRAINS.len() - 1) + 1];
        let entrants: [(_, &[usize]); ENTRANTS.len()] = [
            (rust(kernel.plain), &[1]),
            (rust(kernel.annotated), &[1]),
            (rust(kernel.idiomatic), &[1]),
            (rust(kernel.chunked), grains),
            (foreign(&self.openmp), if kernel.name == "prefix_sum" { &[1, 2] } else { &[1] }),
            (foreign(&self.tbb), grains),
            (foreign(&self.clang), &[1]),
            (self.numba.as_ref().map(|numba| Code::Numba(numba, kernel.name)), &[1]),
            (specialists::of(kernel.name).map(Code::Rust), &[1]),
        ];
        let of = |(entrant, (code, grains)): (_, (Option<_>, &[usize]))| {
            Vec::from_iter(grains.iter().filter_map(|&grain: &usize| Some(Form { entrant, code: code?, grain })))
        };
        entrants.into_iter().enumerate().flat_map(of).collect()
    }

    /// The seconds for one call. Panics if an answer is wrong.
    pub fn time(&self, kernel: &Kernel, input: &Input<'_>) -> Each<f64> {
        let n: usize = input.a.len();
        let (forms, mut output) = (self.forms(kernel, n), Output::new(n));
        let expected: Vec<f64> = forms[PLAIN].answer(input, &mut output).collect();
        let is_wrong = |&(got, &expected): &(f64, &f64)| {
            got.is_nan() || (got - expected).abs() > kernel.tolerance * expected.abs().max((n as f64).sqrt())
        };
        for form in &forms {
            let wrong: Option<(f64, &f64)> = form.answer(input, &mut output).zip(&expected).find(is_wrong);
            assert_eq!(wrong, None, "{} by {} on {n} items", kernel.name, ENTRANTS[form.entrant]);
        }
        let (mut best, mut calls): (Each<f64>, Vec<u32>) = (Each::default(), vec![1; forms.len()]);
        for _ in 0..ROUNDS {
            for (form, calls) in forms.iter().zip(&mut calls) {
                let mut seconds: f64 = form.run(*calls, input, &mut output).1;
                // A call that fills a round by itself needs no warming up.
                while *calls > 1 || seconds < ROUND.as_secs_f64() {
                    seconds = form.run(*calls, input, &mut output).1;
                    if seconds * f64::from(*calls) >= ROUND.as_secs_f64() / 2.0 {
                        break;
                    }
                    *calls *= 2;
                }
                best[form.entrant] = Some(best[form.entrant].map_or(seconds, |best: f64| best.min(seconds)));
                std::thread::sleep(if form.entrant == PLAIN { Duration::ZERO } else { REST });
            }
        }
        best
    }

    /// Whether each entrant gives the same bits in several runs on 1 to 4 threads.
    pub fn reproduces(&self, kernel: &Kernel, input: &Input<'_>) -> Each<bool> {
        let (mut same, mut output): (Each<bool>, Output) = (Each::default(), Output::new(input.a.len()));
        for form in self.forms(kernel, input.a.len()).into_iter().filter(|form| form.entrant != PLAIN) {
            let mut bits = |threads: usize| {
                self.on_threads(threads, || Vec::from_iter(form.answer(input, &mut output).map(f64::to_bits)))
            };
            let first: Vec<u64> = bits(1);
            *same[form.entrant].get_or_insert(true) &=
                [2, 2, 3, FEWEST_THREADS].into_iter().all(|threads: usize| bits(threads) == first);
        }
        same
    }
}

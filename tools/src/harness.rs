//! What a batch of generated programs is linked with: their inputs, their helpers, and the comparison.

use parallel_reduce::__private::{Level, limit_instructions};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use std::cmp::{Ordering, Reverse};
pub use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

/// Around the ends of tiny blocks, of a round of lanes and of four strips.
const SIZES: [usize; 12] = [0, 1, 2, 3, 7, 31, 32, 33, 64, 65, 131, 300];
/// For the default block, for the private copies of a target, and for the scans that must be longest.
const LONG_SIZES: [usize; 3] = [8193, 20_000, 70_001];
/// Pools of more than one thread are hurried, so that they share even the shortest loop.
const POOLS: [usize; 3] = [1, 2, 5];

pub struct Input {
    name: String,
    ints: Vec<i64>,
    xs: Vec<f64>,
    words: Vec<u32>,
    keys: Vec<usize>,
    flags: Vec<bool>,
}

type Parts<'i> = (usize, i64, f64, &'i [i64], &'i [f64], &'i [u32], &'i [usize], &'i [bool]);

impl Input {
    fn new(n: usize, flavour: &str) -> Self {
        fn list<T: Copy>(n: usize, flavour: &str, edges: &[T], make: fn(&mut StdRng) -> T) -> Vec<T> {
            let mut random: StdRng = StdRng::seed_from_u64((n * 1000 + edges.len() * 50 + flavour.len()) as u64);
            let few: [T; 2] = [make(&mut random), make(&mut random)];
            let item = |_| match flavour {
                "ties" => few[usize::from(random.random_bool(0.2))],
                "extremes" | "many extremes" if random.random_bool(if flavour == "extremes" { 0.015 } else { 0.4 }) => {
                    *edges.choose(&mut random).expect("there are edges")
                }
                _ => make(&mut random),
            };
            (0..n).map(item).collect()
        }
        let floats: [f64; 5] = [f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
        Self {
            name: format!("{n} items, {flavour}"),
            ints: list(n, flavour, &[i64::MIN, i64::MAX, 1 << 40, -1], |random| random.random_range(-60..=60)),
            xs: list(n, flavour, &floats, |random| f64::from(random.random_range(-32..=32)) / 4.0),
            words: list(n, flavour, &[0, u32::MAX, 1 << 31], StdRng::random),
            keys: list(n, flavour, &[0, 6], |random| random.random_range(0..7)),
            flags: list(n, flavour, &[true], StdRng::random),
        }
    }

    pub fn parts(&self) -> Parts<'_> {
        (self.ints.len(), 20, 1.5, &self.ints, &self.xs, &self.words, &self.keys, &self.flags)
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Mode {
    Idle,
    Busy,
    Held(u8),
}

/// The steps of a machine, one of which leads out of the table.
pub const NEXT: [[u8; 7]; 4] =
    [[0, 1, 2, 3, 0, 1, 2], [1, 1, 3, 0, 2, 2, 0], [3, 0, 2, 1, 1, 0, 3], [2, 3, 0, 0, 1, 3, 4]];

/// The first is linear over bits, and the second is not.
pub const TABLES: [[u32; 4]; 2] = [[0, 0x8000_0401, 0x7700_0010, 0xF700_0411], [0, 5, 0x9000_0000, 3]];

pub fn mix(v: i64) -> i64 {
    v.wrapping_mul(37).wrapping_add(11) % 101
}

/// Has the name of a numeric function, and changes its argument.
pub fn clamp(v: &mut i64) -> bool {
    std::mem::replace(v, *v % 50) < 0
}

pub fn fold(x: f64) -> f64 {
    x.abs() - 2.0
}

pub fn checked(v: i64) -> Result<(), String> {
    if v % 100 == 17 { Err(v.to_string()) } else { Ok(()) }
}

/// What a program has done besides returning its result.
static CALLS: AtomicU64 = AtomicU64::new(0);
static ALIVE: AtomicU64 = AtomicU64::new(0);
static MOST_ALIVE: AtomicU64 = AtomicU64::new(0);
static PANICS: AtomicU64 = AtomicU64::new(0);
/// A few for each thread of the largest pool.
const FEW_ALIVE: u64 = 80;

/// A call that no program vouches for. It adds a hash of its argument to `CALLS`.
pub fn counted(v: i64) -> i64 {
    CALLS.fetch_add((v as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1, Relaxed);
    v
}

/// A value with a destructor.
pub struct Owned(pub i64);

pub fn owned(v: i64) -> Owned {
    MOST_ALIVE.fetch_max(ALIVE.fetch_add(1, Relaxed), Relaxed);
    Owned(v)
}

impl Clone for Owned {
    fn clone(&self) -> Self {
        owned(self.0)
    }
}

impl Debug for Owned {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

/// Terms whose neighbours cancel. A few of one sign already have no room for a quarter.
pub const SWINGS: [f64; 2] = [(1u64 << 48) as f64, -((1u64 << 48) as f64)];

/// Associative, and not commutative.
pub fn compose(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1))
}

/// The entries of a map or a set come sorted. Which zero `min` and `max` return is left open.
pub fn show(values: &[&dyn Debug]) -> String {
    let text = |value: &&dyn Debug| {
        let text: String = format!("{value:?}");
        let Some(entries) = text.strip_prefix('{') else { return text };
        let separator: &str = if entries.contains('[') { "], " } else { ", " };
        let mut entries: Vec<&str> = entries.trim_end_matches(['}', ']']).split(separator).collect();
        entries.sort_unstable();
        entries.join(" / ")
    };
    values.iter().map(text).collect::<Vec<String>>().join("; ")
}

/// The sizes of a nest's loops, and the side of its arrays.
pub fn extents(n: usize) -> (usize, usize, usize, usize) {
    let (tall, wide) = (n % 20, n % 47);
    (tall, wide, n % 10, tall.max(wide).max(9) + [2, 3, 14][n % 3])
}

pub fn flat(len: usize, seed: u32) -> Vec<u32> {
    (0..len as u32)
        .map(|at| (at ^ seed << 20).wrapping_mul(0x9E37_79B9).rotate_left(13).wrapping_mul(0x85EB_CA6B))
        .collect()
}

/// A square, of which one row may be short.
pub fn rows(side: usize, is_ragged: bool, seed: u32) -> Vec<Vec<u32>> {
    (0..side).map(|row| flat(if is_ragged && row == 5 { side - 3 } else { side }, seed * 100 + row as u32)).collect()
}

/// A container with an `Index` of its own.
#[derive(Hash)]
pub struct Mirrored(pub Vec<Vec<u32>>);

impl std::ops::Index<usize> for Mirrored {
    type Output = [u32];
    fn index(&self, row: usize) -> &[u32] {
        &self.0[self.0.len() - 1 - row]
    }
}

pub fn digest(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub type Function = fn(&Input) -> Result<String, String>;

pub struct Case {
    pub number: usize,
    pub plain: Function,
    /// In two spellings, which must have the same bits.
    pub annotated: [Function; 2],
    /// Whether it needs long inputs to reach a merge.
    pub is_long: bool,
    /// Whether its bits must be the same on every pool.
    pub is_reproducible: bool,
    /// Whether it runs its iterations again, to check them.
    pub is_checked: bool,
    /// Whether it has an ordered part, for which values are made ahead.
    pub is_fed: bool,
    /// Whether it has one spelling, and uses nothing of an input but the length.
    pub is_thrifty: bool,
}

/// The function's result with what else it has done, or the message of its panic.
fn outcome(case: &Case, function: Function, input: &Input) -> Result<String, String> {
    [&CALLS, &ALIVE, &MOST_ALIVE, &PANICS].iter().for_each(|counter| counter.store(0, Relaxed));
    let run = || {
        let result = function(input);
        let [calls, alive, most, panics] = [&CALLS, &ALIVE, &MOST_ALIVE, &PANICS].map(|counter| counter.load(Relaxed));
        let (calls, most) = if case.is_checked { (0, 0) } else { (calls, most) };
        format!("{result:?} calls={calls} leaked={alive} hoarded={} panics={panics}", most > FEW_ALIVE && !case.is_fed)
    };
    catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        let fixed: Option<String> = payload.downcast_ref::<&str>().map(ToString::to_string);
        payload.downcast_ref::<String>().cloned().or(fixed).unwrap_or_default()
    })
}

/// The first words that differ, where floats may be off by `tolerance`.
fn difference(got: &str, expected: &str, tolerance: f64) -> Option<String> {
    let words = |text| str::split(text, |c: char| ",;()[]:\" ".contains(c)).chain(["the end"]);
    let float = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains(['.', 'e']));
    let is_close = |(a, b): (f64, f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    let differs = |(_, (a, b)): &(usize, (&str, &str))| a != b && !float(a).zip(float(b)).is_some_and(is_close);
    let (position, (a, b)) = words(got).zip(words(expected)).enumerate().find(differs)?;
    Some(format!("word {position} is {a} for {b}, in {got:.200} for {expected:.200}"))
}

fn judge(case: &Case, input: &Input, pools: &[ThreadPool]) -> Result<(), String> {
    let expected: Result<String, String> = outcome(case, case.plain, input);
    let mut first: Option<String> = None;
    for (pool, annotated) in pools
        .iter()
        .flat_map(|pool| case.annotated[usize::from(case.is_thrifty)..].iter().map(move |&annotated| (pool, annotated)))
    {
        let threads: usize = pool.current_num_threads();
        parallel_reduce::__private::hurry(threads > 1);
        limit_instructions(if threads > 2 {
            Level::Portable
        } else if threads == 2 {
            Level::Avx2
        } else {
            Level::Avx512
        });
        let fault: Option<String> = match (pool.install(|| outcome(case, annotated, input)), &expected) {
            (Ok(got), Ok(expected)) => {
                let bits: Option<String> = difference(&got, first.get_or_insert_with(|| got.clone()), 0.0);
                let bits: Option<String> = bits.filter(|_| case.is_reproducible).map(|at| format!("other bits: {at}"));
                difference(&got, expected, 1e-9).or(bits)
            }
            (Err(_), Err(_)) => None,
            (Err(message), Ok(_)) => Some(format!("it panics: {message:?}")),
            (Ok(_), Err(message)) => Some(format!("only the plain loop panics: {message:?}")),
        };
        fault.map_or(Ok(()), |fault: String| Err(format!("{}, {threads} threads: {fault}", input.name)))?;
    }
    Ok(())
}

/// Prints a line for each case, from the one that the program's argument names.
pub fn run(cases: &[Case]) {
    std::panic::set_hook(Box::new(|_| _ = PANICS.fetch_add(1, Relaxed)));
    let pool = |threads: usize| ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can start");
    let pools: [ThreadPool; 3] = POOLS.map(pool);
    let flavours =
        |n: usize| ["random", "ties", "extremes", "many extremes"].map(|flavour: &str| Input::new(n, flavour));
    let short: Vec<Input> = SIZES.into_iter().flat_map(flavours).collect();
    let long: [Input; 3] = LONG_SIZES.map(|n: usize| Input::new(n, "random"));
    let first: usize = std::env::args().nth(1).and_then(|first: String| first.parse().ok()).unwrap_or(0);
    for case in cases.iter().filter(|case: &&Case| case.number >= first) {
        let mut inputs =
            short.iter().step_by(if case.is_thrifty { 4 } else { 1 }).chain(long.iter().filter(|_| case.is_long));
        match inputs.try_for_each(|input: &Input| judge(case, input, &pools)) {
            Ok(()) => println!("{} agrees", case.number),
            Err(fault) => println!("{} {fault}", case.number),
        }
    }
}

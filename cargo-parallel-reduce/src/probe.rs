//! The crate that a measured copy depends on. It counts and times loops, and each process writes a log as it exits.
//!
//! A call costs a counter and a thread-local. The clock is read for every call of a slow loop, but only for a sample of a quick
//! one's, so that it takes about a hundredth of that loop's time.
#![cfg_attr(test, allow(dead_code))]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const MOST_LOOPS: usize = 1 << 18;
const NO_LOOP: usize = usize::MAX;
/// So many calls are all timed.
const FIRST_CALLS: u64 = 64;
/// The nanoseconds that a loop runs between two timed calls.
const PERIOD: u64 = 10_000;
const LONGEST_GAP: u64 = 4096;

/// The calls of a loop, the number of the last that was timed, and that of the next to be. Threads that share a loop may lose a
/// count, which is cheaper than a locked instruction.
static COUNTS: [[AtomicU64; 3]; MOST_LOOPS] = [const { [const { AtomicU64::new(0) }; 3] }; MOST_LOOPS];

thread_local!(static CURRENT: Cell<usize> = const { Cell::new(NO_LOOP) });

/// What the timed calls of a loop tell of all.
#[derive(Default)]
struct Totals {
    calls: u64,
    steps: u64,
    /// The nanoseconds, by the loop that it ran in.
    times: BTreeMap<usize, u64>,
    /// The nanoseconds of the slowest call, and its number.
    slowest: (u64, u64),
}

unsafe extern "C" {
    safe fn atexit(function: extern "C" fn()) -> i32;
}

static TOTALS: LazyLock<Mutex<BTreeMap<usize, Totals>>> = LazyLock::new(|| {
    atexit(finish);
    Mutex::default()
});

/// The nanoseconds that the clock gives to no work at all.
static CLOCK: LazyLock<u64> =
    LazyLock::new(|| (0..64).map(|_| Instant::now().elapsed().as_nanos() as u64).min().unwrap_or(0));

fn totals() -> MutexGuard<'static, BTreeMap<usize, Totals>> {
    TOTALS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn log(text: &str) {
    let Some(path) = std::env::var_os("PARALLEL_REDUCE_PROBES") else { return };
    _ = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()));
}

extern "C" fn finish() {
    let mut text = String::new();
    for (id, Totals { calls: seen, steps, times, slowest }) in totals().iter() {
        text += &format!("loop {id} {} {seen} {steps} {}\n", COUNTS[*id][0].load(Relaxed), slowest.1);
        text.extend(times.iter().map(|(outer, time)| format!("time {id} {outer} {time}\n")));
    }
    log(&text);
}

/// One call of a loop, which lasts until this is dropped.
pub struct Probe {
    id: usize,
    outer: usize,
    steps: Cell<u64>,
    /// The start of a call that is timed, and its number.
    timed: Option<(Instant, u64)>,
}

#[inline(always)]
pub fn enter(id: usize) -> Probe {
    let [calls, _, due] = &COUNTS[id % MOST_LOOPS];
    let number = calls.load(Relaxed);
    calls.store(number + 1, Relaxed);
    let outer = CURRENT.replace(id);
    Probe { id, outer, steps: Cell::new(0), timed: (number >= due.load(Relaxed)).then(|| (Instant::now(), number)) }
}

/// Takes in a timed call, which stands for all since the last such, and chooses the next.
#[cold]
fn note(id: usize, outer: usize, steps: u64, (started, number): (Instant, u64)) {
    let time = (started.elapsed().as_nanos() as u64).saturating_sub(*CLOCK);
    let ([_, seen, due], mut all) = (&COUNTS[id % MOST_LOOPS], totals());
    let (weight, totals) =
        ((number + 1).saturating_sub(seen.fetch_max(number + 1, Relaxed)).max(1), all.entry(id).or_default());
    (totals.calls, totals.steps) = (totals.calls + weight, totals.steps + weight * steps);
    totals.slowest = totals.slowest.max((time, number));
    // A recursive call is part of the time of the call around it.
    *totals.times.entry(outer).or_default() += if outer == id { 0 } else { weight * time };
    let gap = (PERIOD * totals.calls / totals.times.values().sum::<u64>().max(1)).min(LONGEST_GAP);
    // The gap is irregular, so that it does not fall in step with the program.
    let skipped = (number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % (2 * gap + 1);
    due.store(number + 1 + if number < FIRST_CALLS { 0 } else { skipped }, Relaxed);
}

impl Probe {
    #[inline(always)]
    pub fn step(&self) {
        self.steps.set(self.steps.get().wrapping_add(1));
    }

    #[inline(always)]
    pub fn end(self) {}
}

impl Drop for Probe {
    #[inline(always)]
    fn drop(&mut self) {
        CURRENT.set(self.outer);
        if let Some(timed) = self.timed {
            note(self.id, self.outer, self.steps.get(), timed);
        }
    }
}

/// A call of a loop that is compared with the plain loop. A difference is a panic, after which the log has no `passed`.
pub struct Audit(usize);

/// Present for the first call of a loop, and for the call `chosen`.
pub fn audit(id: usize, chosen: u64) -> Option<Audit> {
    let number = COUNTS[id % MOST_LOOPS][0].fetch_add(1, Relaxed);
    (number == 0 || number == chosen).then(|| {
        log(&format!("audit {id}\n"));
        Audit(id)
    })
}

impl Drop for Audit {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            log(&format!("passed {}\n", self.0));
        }
    }
}

#[test]
fn a_sample_of_quick_calls_stands_for_all() {
    let outer = enter(1);
    for _ in 0..1_000_000 {
        let probe = enter(2);
        (0..3).for_each(|_| probe.step());
    }
    outer.end();
    let all = totals();
    assert!(all[&2].calls + 2 * LONGEST_GAP >= 1_000_000 && all[&2].steps == 3 * all[&2].calls);
    assert_eq!((COUNTS[2][0].load(Relaxed), Vec::from_iter(all[&2].times.keys())), (1_000_000, vec![&1]));
}

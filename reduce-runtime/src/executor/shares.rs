//! The scheduler for pieces of work that are all known at the start, and take no turns.
//!
//! Each thread has a share of consecutive pieces, and helps with the others' once that is done. A thread asks for the
//! same share each time, so a loop that runs again finds its items in that thread's cache.

use super::crew::{Crew, with_crew};
use super::pipeline::Flow;
use super::sync::{AtomicUsize, Mutex, lock};
use crate::source::Source;
use crate::source::piece::Piece;
use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Two cache lines, since CPUs fetch them in pairs.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
    /// The threads that have asked for it. The first has it.
    askers: AtomicUsize,
}

struct Table<'w> {
    shares: Vec<Share>,
    work: &'w (dyn Fn(usize) -> Flow + Sync),
    /// Pieces from here on are void.
    end: AtomicUsize,
    /// The earliest panic, and its piece.
    panic: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

impl Table<'_> {
    /// Runs pieces until none is left, and returns how many.
    fn serve(&self, home: usize) -> usize {
        let mut served: usize = 0;
        for share in self.shares[home..].iter().chain(&self.shares[..home]) {
            loop {
                let index: usize = share.next.fetch_add(1, Relaxed);
                if index >= share.end.min(self.end.load(Relaxed)) {
                    break;
                }
                self.perform(index);
                served += 1;
            }
        }
        served
    }

    fn perform(&self, index: usize) {
        match catch_unwind(AssertUnwindSafe(|| (self.work)(index))) {
            Ok(Flow::Continue) => return,
            Ok(Flow::Last) => {}
            Err(payload) => {
                let mut panic = lock(&self.panic);
                if panic.as_ref().is_none_or(|&(earlier, _)| index < earlier) {
                    *panic = Some((index, payload));
                }
            }
        }
        self.end.fetch_min(index + 1, Relaxed);
    }

    fn help(&self) {
        let (wanted, count): (usize, usize) = (rayon::current_thread_index().unwrap_or(0), self.shares.len() - 1);
        let mut homes = (wanted..wanted + count).map(|number: usize| 1 + number % count);
        self.serve(homes.find(|&home: &usize| self.shares[home].askers.fetch_add(1, Relaxed) == 0).unwrap_or(0));
    }
}

/// Calls `work` at most once with each index below `count`, and surely with all up to the first that is the last or
/// panics. That panic is resumed here. Returns the usual time of a call, if this thread made any.
fn run(count: usize, helpers: usize, work: &(dyn Fn(usize) -> Flow + Sync)) -> Option<Duration> {
    let cut = |share: usize| (count * share).div_ceil(helpers + 1);
    let share = |k: usize| Share { next: AtomicUsize::new(cut(k)), end: cut(k + 1), askers: AtomicUsize::new(0) };
    let shares: Vec<Share> = (0..=helpers).map(share).collect();
    let table: Table<'_> = Table { shares, work, end: AtomicUsize::new(count), panic: Mutex::new(None) };
    let usual: Option<Duration> = with_crew(helpers, &|| table.help(), |crew: &Crew| {
        crew.invite();
        let started: Instant = Instant::now();
        let served: usize = table.serve(0);
        started.elapsed().checked_div(served as u32)
    });
    let panic: Option<(usize, Box<dyn Any + Send>)> = lock(&table.panic).take();
    match panic {
        Some((index, payload)) if index < table.end.load(Relaxed) => resume_unwind(payload),
        _ => usual,
    }
}

/// The indices of a source, and a slot for each piece of them.
struct Split<'p, S, T>(Piece<'p, S>, *mut Option<T>);

// SAFETY: each thread uses indices and slots that no other does, as if they had been split off and sent to it.
unsafe impl<S: Send, T: Send> Sync for Split<'_, S, T> {}

/// What [`map`] made of each piece, and the usual time of one. There is a value for every piece up to the first last.
pub type Mapped<T> = (Vec<Option<T>>, Option<Duration>);

/// Cuts `whole` into pieces of `len` indices, and gives them to `work` on this thread and on `helpers` more.
#[inline(always)]
pub fn map<S: Source + Send, T: Send>(
    whole: Piece<'_, S>,
    len: usize,
    helpers: usize,
    work: impl Fn(Piece<'_, S>) -> (T, Flow) + Sync,
) -> Mapped<T> {
    let all: Range<usize> = whole.range();
    let mut values: Vec<Option<T>> = Vec::new();
    values.resize_with(all.len().div_ceil(len), || None);
    let split: &Split<'_, S, T> = &Split(whole, values.as_mut_ptr());
    let usual: Option<Duration> = run(values.len(), helpers, &move |index: usize| {
        let (split, start): (&Split<'_, S, T>, usize) = (split, all.start + index * len);
        // SAFETY: `run` gives out each index once, and the pieces of two indices do not overlap.
        let (value, flow): (T, Flow) = work(unsafe { split.0.alias(start..start + len.min(all.end - start)) });
        // SAFETY: the index is below the number of slots, and `run` returns only after every call has.
        unsafe { split.1.add(index).write(Some(value)) };
        flow
    });
    (values, usual)
}

#[cfg(test)]
#[cfg(loom)]
mod model;

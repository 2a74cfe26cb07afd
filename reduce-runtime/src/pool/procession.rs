//! The scheduler for pieces of work that overlap in time, each of which must stay behind the one before it.
//!
//! Pieces start in order, each on a thread that is running. So the piece that another waits for never waits for a thread.

use super::Flow;
use super::stealing;
use super::sync::{AtomicUsize, Bell, Padded};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// How far a piece has come that has ended with all its work done.
const DONE: usize = usize::MAX - 1;
/// The same for one that has not, so that no later piece may go on.
const FAILED: usize = usize::MAX;

#[derive(Default)]
struct Marker {
    reached: Padded<AtomicUsize>,
    moved: Bell,
}

impl Marker {
    fn publish(&self, reached: usize) {
        self.reached.0.store(reached, Release);
        self.moved.ring();
    }

    /// Waits until the piece has come to `goal` or has ended, and says whether its work up to there is done.
    fn reaches(&self, goal: usize) -> bool {
        self.moved.wait_until(|| self.reached.0.load(Acquire) >= goal);
        self.reached.0.load(Relaxed) != FAILED
    }
}

/// A piece's place in a procession.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    ahead: Option<&'p Marker>,
    own: Option<&'p Marker>,
}

impl Place<'_> {
    /// For work that starts once all before it has ended, and that nothing follows until it has.
    pub const ALONE: Self = Self { ahead: None, own: None };

    pub fn is_alone(self) -> bool {
        self.own.is_none()
    }

    /// Says that the piece has come to `reached`, and waits until the one before has come to `goal`. If that has panicked, the
    /// answer is `false` and the piece must return.
    pub fn advance(self, reached: usize, goal: usize) -> bool {
        self.own.into_iter().for_each(|own| own.publish(reached));
        self.ahead.is_none_or(|ahead| ahead.reaches(goal))
    }
}

/// Lets the next piece go on when a piece returns or panics.
struct Departure<'e>(&'e Marker, bool);

impl Drop for Departure<'_> {
    fn drop(&mut self) {
        self.0.publish(if self.1 { DONE } else { FAILED });
    }
}

/// Calls `work` with each index below `count`, and resumes a panic. Returns how long this thread has taken part.
pub fn run(count: usize, helpers: usize, work: &(dyn Fn(usize, Place<'_>) + Sync)) -> Option<Duration> {
    let (markers, next) = (Vec::from_iter((0..count).map(|_| Marker::default())), AtomicUsize::new(0));
    let march = |_| {
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(own) = markers.get(index) else { return Flow::Continue };
            let (ahead, mut departure) = (index.checked_sub(1).map(|it| &markers[it]), Departure(own, false));
            work(index, Place { ahead, own: Some(own) });
            departure.1 = ahead.is_none_or(|ahead| ahead.reaches(DONE));
        }
    };
    stealing::for_each(helpers + 1, helpers, &march)
}

#[cfg(test)]
#[cfg(reduce_loom)]
mod model {
    use super::{AtomicUsize, Relaxed, run};

    #[test]
    fn a_piece_sees_what_the_one_before_has_done() {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(2);
        model.check(|| {
            let value = AtomicUsize::new(0);
            run(2, 1, &|index, place| {
                assert!(place.advance(0, 1));
                assert_eq!(value.load(Relaxed), index);
                value.store(index + 1, Relaxed);
                assert!(place.advance(1, 2));
            });
            assert_eq!(value.load(Relaxed), 2);
        });
    }
}

#[cfg(test)]
#[cfg(not(reduce_loom))]
mod tests {
    use super::{AtomicUsize, Relaxed, run};
    use std::panic::{catch_unwind, resume_unwind};

    #[test]
    fn no_piece_overtakes_and_none_passes_a_panic() {
        let steps = [const { AtomicUsize::new(0) }; 50];
        let march = || {
            run(20, 3, &|index, place| {
                for step in (0..steps.len()).take_while(|&step| place.advance(step, step + 1)) {
                    if (index, step) == (12, 30) {
                        resume_unwind(Box::new("twelve"));
                    }
                    assert_eq!(steps[step].fetch_add(1, Relaxed), index);
                }
            })
        };
        assert_eq!(catch_unwind(march).unwrap_err().downcast_ref(), Some(&"twelve"));
        assert!(steps[30..].iter().all(|step| step.load(Relaxed) == 12));
    }
}

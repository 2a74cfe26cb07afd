//! Model checks, which run with those of the pipeline.

use super::{Flow, run};
use loom::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// loom fails the test if two accesses are not ordered.
struct Calls(UnsafeCell<usize>);

// SAFETY: loom runs one thread at a time, and reports any race before the access is made.
unsafe impl Sync for Calls {}

impl Calls {
    fn add(&self, more: usize) -> usize {
        // SAFETY: see above.
        self.0.with_mut(|calls| unsafe {
            *calls += more;
            *calls
        })
    }
}

/// Each letter is a piece, which goes on, is the last or panics.
fn check(script: &'static str, helpers: usize, panic: Option<usize>) {
    [1, usize::MAX].into_iter().for_each(|longest_run| check_in_runs(script, helpers, longest_run, panic));
}

fn check_in_runs(script: &'static str, helpers: usize, longest_run: usize, panic: Option<usize>) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(move || {
        let calls = Vec::from_iter(script.bytes().map(|_| Calls(UnsafeCell::new(0))));
        let work = |index: usize| {
            calls[index].add(1);
            match script.as_bytes()[index] {
                b'p' => resume_unwind(Box::new(index)),
                letter => Flow::last_if(letter == b'l'),
            }
        };
        let result = catch_unwind(AssertUnwindSafe(|| run(script.len(), helpers, longest_run, &work)));
        assert_eq!(result.err().map(|payload| *payload.downcast::<usize>().unwrap()), panic);
        let last = script.find(['l', 'p']).unwrap_or(usize::MAX);
        for (index, calls) in calls.iter().enumerate() {
            assert!(if index <= last { calls.add(0) == 1 } else { calls.add(0) <= 1 });
        }
    });
}

#[test]
fn every_piece_runs_once() {
    check("gggg", 1, None);
    check("gg", 2, None);
    check_in_runs("gggggggg", 1, 3, None);
}

#[test]
fn the_first_panic_is_resumed() {
    check("gppg", 1, Some(1));
}

#[test]
fn a_panic_past_the_last_piece_is_discarded() {
    check("glpg", 1, None);
}

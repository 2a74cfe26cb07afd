//! Model checks of the hand-off between threads. Run with
//! `RUSTFLAGS="--cfg reduce_loom" cargo test --features loom --release -p reduce-runtime --lib model`.

use super::{Flow, Task, run};
use loom::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Memory with no lock of its own: loom fails the test if two accesses are not ordered.
struct Unguarded(UnsafeCell<Vec<usize>>);

// SAFETY: loom runs one thread at a time, and reports any race before the access is made.
unsafe impl Sync for Unguarded {}

impl Unguarded {
    fn with<R>(&self, access: impl FnOnce(&mut Vec<usize>) -> R) -> R {
        // SAFETY: see above.
        self.0.with_mut(|list| access(unsafe { &mut *list }))
    }
}

#[derive(Clone, Copy, Default)]
struct Script {
    tasks: usize,
    stages: usize,
    helpers: usize,
    /// The tasks that must wait to be dealt until others have finished.
    closed: usize,
    /// The task that exits in its first stage.
    exits: Option<usize>,
    /// The task that panics in its first stage.
    panics: Option<usize>,
}

struct Probe<'a> {
    id: usize,
    script: Script,
    /// The stages that this task has worked through.
    worked: &'a Unguarded,
    /// For each stage, the tasks that have taken their turn.
    turns: &'a [Unguarded],
}

impl Task for Probe<'_> {
    fn work(&mut self, stage: usize) -> Flow {
        if self.script.panics == Some(self.id) {
            resume_unwind(Box::new(self.id));
        }
        self.worked.with(|stages| stages.push(stage));
        Flow::last_if(self.script.exits == Some(self.id))
    }

    fn turn(&mut self, stage: usize) -> Flow {
        assert_eq!(self.worked.with(|stages| stages.len()), stage + 1);
        self.turns[stage].with(|ids| ids.push(self.id));
        Flow::Continue
    }
}

/// In every interleaving, exactly the tasks below `finished` finish, in order.
fn check(script: Script, finished: usize, panic: Option<usize>) {
    let mut model = loom::model::Builder::new();
    // Another preemption gives more interleavings than can be tried.
    model.preemption_bound = Some(3 - script.helpers);
    model.check(move || {
        let lists = |count| (0..count).map(|_| Unguarded(UnsafeCell::new(Vec::new()))).collect::<Vec<_>>();
        let (worked, turns) = (lists(script.tasks), lists(script.stages));
        let deal = |id: usize| Box::new(Probe { id, script, worked: &worked[id], turns: &turns }) as Box<dyn Task>;
        let result = catch_unwind(AssertUnwindSafe(|| {
            run(script.tasks, script.stages, script.helpers, script.tasks - script.closed, &deal)
        }));
        assert_eq!(result.err().map(|payload| *payload.downcast::<usize>().unwrap()), panic);
        for stage in &turns {
            assert_eq!(stage.with(|ids| ids.clone()), Vec::from_iter(0..finished));
        }
        for (id, stages) in worked.iter().enumerate() {
            let count = stages.with(|stages| stages.len());
            assert!(if id < finished { count == script.stages } else { count <= 1 });
        }
    });
}

#[test]
fn a_reduction_is_entered_in_order() {
    check(Script { tasks: 3, stages: 1, helpers: 1, closed: 1, ..Script::default() }, 3, None);
}

#[test]
fn two_helpers_share_a_reduction() {
    check(Script { tasks: 3, stages: 1, helpers: 2, ..Script::default() }, 3, None);
}

#[test]
fn a_scan_takes_every_turn_in_order() {
    check(Script { tasks: 2, stages: 2, helpers: 1, ..Script::default() }, 2, None);
}

#[test]
fn nothing_commits_past_an_exit() {
    check(Script { tasks: 3, stages: 2, helpers: 1, exits: Some(1), ..Script::default() }, 2, None);
}

#[test]
fn a_panic_reaches_the_caller() {
    check(Script { tasks: 3, stages: 1, helpers: 1, panics: Some(1), ..Script::default() }, 1, Some(1));
}

#[test]
fn a_panic_past_an_exit_is_discarded() {
    check(Script { tasks: 2, stages: 2, helpers: 1, exits: Some(0), panics: Some(1), closed: 0 }, 1, None);
}

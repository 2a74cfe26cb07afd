use super::{Flow, Task, run};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const TASKS: usize = 400;
const MOST_OPEN: usize = 11;

#[derive(Default)]
struct Script {
    exits: Option<usize>,
    panics: Option<usize>,
    turns: [AtomicUsize; 3],
}

struct Probe<'s>(usize, &'s Script);

impl Task for Probe<'_> {
    /// Some tasks are so late that those behind them are parked, and that the other threads leave or sleep.
    fn work(&mut self, stage: usize) -> Flow {
        if (self.0 + stage).is_multiple_of(37) {
            std::thread::sleep(Duration::from_micros(600));
        }
        Flow::Continue
    }

    fn turn(&mut self, stage: usize) -> Flow {
        if stage == 1 && self.1.panics == Some(self.0) {
            resume_unwind(Box::new(self.0));
        }
        assert_eq!(self.1.turns[stage].fetch_add(1, SeqCst), self.0);
        Flow::last_if(stage == 1 && self.1.exits == Some(self.0))
    }
}

/// How the run ends, and the tasks that finish.
fn outcome(threads: usize, script: &Script) -> (Result<bool, Option<usize>>, usize) {
    let deal = |ticket| {
        assert!(ticket < script.turns[2].load(SeqCst) + MOST_OPEN);
        Box::new(Probe(ticket, script)) as Box<dyn Task>
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let flow = catch_unwind(AssertUnwindSafe(|| pool.install(|| run(TASKS, 3, threads - 1, MOST_OPEN, &deal))));
    (flow.map(|flow| flow == Flow::Last).map_err(|it| it.downcast_ref().copied()), script.turns[2].load(SeqCst))
}

#[test]
fn uneven_tasks_take_their_turns_in_order_up_to_the_first_exit_or_panic() {
    for threads in [1, 2, 5, 16] {
        let outcome = |exits, panics| outcome(threads, &Script { exits, panics, ..Script::default() });
        assert_eq!(outcome(None, None), (Ok(false), TASKS));
        assert_eq!(outcome(Some(TASKS - 1), None), (Ok(true), TASKS));
        assert_eq!(outcome(Some(110), Some(111)), (Ok(true), 111));
        assert_eq!(outcome(Some(112), Some(111)), (Err(Some(111)), 111));
    }
}

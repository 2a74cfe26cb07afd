//! What becomes of each loop, as plain data for `cargo parallel-reduce`.

use crate::analysis::Conduct;
use crate::diagnostics::{Reason, Refusal};
use crate::pipeline::{Taken, Trace};
use proc_macro2::Span;

/// How a loop runs, as far as its syntax tells. Its types may still hold it back.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Level {
    Threads,
    /// It has lanes, on one thread.
    Lanes,
    /// Threads compute its costly values, and the rest runs in order.
    Fed,
    AsWritten,
}

/// What a loop that is taken has been found to be.
#[derive(Clone, Debug)]
pub struct Summary {
    pub level: Level,
    pub classes: Vec<&'static str>,
}

/// One loop or chain. Those inside a loop that has threads or lanes have no finding of their own.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The offset of the loop's keyword, or of the chain's last method.
    pub keyword: usize,
    pub summary: Summary,
    /// What the option `explain` says, if the loop is taken.
    pub explanation: Option<String>,
    /// Why the loop has no better level.
    pub reason: Option<Reason>,
    pub conduct: Conduct,
}

/// What the compiler writes down as it goes.
#[derive(Default)]
pub struct Log {
    pub findings: Vec<Finding>,
    /// Present if the passes are to be traced, which is slow.
    pub traces: Option<Vec<Trace>>,
}

impl Summary {
    /// That of a nest which keeps the plain order.
    pub(crate) fn of_nest(is_alone: bool) -> Self {
        Self { level: if is_alone { Level::Lanes } else { Level::Threads }, classes: vec!["tiled nest"] }
    }
}

impl Finding {
    pub(crate) fn new(keyword: Span, taken: Option<&Taken>, refusal: Option<&Refusal>, conduct: Conduct) -> Self {
        let refused = Summary { level: Level::AsWritten, classes: Vec::new() };
        let (keyword, summary) = (keyword.byte_range(), taken.map_or(refused, |taken| taken.summary.clone()));
        let vain = taken.filter(|_| summary.level == Level::AsWritten).map(|taken| Reason {
            at: keyword.clone(),
            message: taken.explanation.clone(),
            note: None,
            help: None,
        });
        let (explanation, reason) = (taken.map(|it| it.explanation.clone()), refusal.map(Refusal::reason).or(vain));
        Self { keyword: keyword.start, summary, explanation, reason, conduct }
    }
}

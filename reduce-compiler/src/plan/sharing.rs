//! What must be `Sync` for a loop to have threads, and what it can still do if that is not so.

use super::{Layout, Planner};
use crate::ir::{Id, Path};

pub struct Sharing {
    /// The outer places that the stages read.
    pub captured: Vec<Path>,
    /// Whether the stages do all that could change or read a `Cell` in the plain order.
    pub keeps_order: bool,
    /// Whether the loop stays on one thread, as rustc cannot be asked about a closure that it names, and must not refuse it.
    pub is_doubtful: bool,
}

impl Planner<'_> {
    pub(super) fn sharing(&self, layout: &Layout) -> Sharing {
        let (tree, effects, mut captured) = (self.tree, &self.facts.effects, Vec::<Path>::new());
        // In `unsafe` code, a place that is written may be behind a pointer.
        let is_read = |path: &Path| {
            !effects.is_written(path)
                || self.options.is_unsafe && !tree.vars[path.var].is_ours && !tree.vars[path.var].is_deferred
        };
        for path in effects.mentions.iter().map(|mention| &mention.path).filter(|path| is_read(path)) {
            captured.extend((!captured.contains(path)).then(|| path.clone()));
        }
        let calls = Vec::from_iter(tree.ids().filter(|&id| tree.is_opaque(id)).map(|id| layout.first_to_run(id)));
        // Such a read may be made before the loop, or in another stage than the call that changes its `Cell`.
        let reads_cell = |id: Id| matches!(tree.method(id, "get"), Some([_]));
        let is_in_order =
            calls.is_empty() || calls.iter().all(|stage| *stage == calls[0]) && !tree.ids().any(reads_cell);
        let is_doubtful = self.options.is_quiet && captured.iter().any(|path| tree.vars[path.var].hints.is_closure);
        Sharing { captured, keeps_order: is_in_order && !self.options.is_unsafe, is_doubtful }
    }
}

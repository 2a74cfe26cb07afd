//! What must be `Sync` for a loop to have threads, and what it can still do if that is not so.

use super::{Layout, Planner};
use crate::analysis::{Captured, Mention, Symbol};
use crate::ir::{Effect, Id, Path};
use crate::syntax::is_in;
use std::collections::BTreeSet;

pub struct Sharing {
    /// The outer places that the stages read.
    pub captured: Captured,
    /// Whether the stages do all that could change or read a `Cell` in the plain order.
    pub keeps_order: bool,
    /// The places that can be changed, and that an opaque method is called on. The loop runs as written if that takes a `&mut self`.
    pub receivers: Vec<Id>,
    /// The receivers that a stage must only borrow, or fail to compile: those that [seem pure](Planner::is_shared_receiver), where
    /// parts of the body are left out; and the copies of carried variables that rustc cannot be asked about before the loop.
    pub shared_receivers: BTreeSet<Id>,
    /// The fields that are passed to opaque calls. The same goes for one that is a `&mut`.
    pub arguments: Vec<Id>,
}

impl Planner<'_> {
    /// Whether `id` is, or is part of, a carried variable that an opaque method is called on. A stage has only a copy of it.
    fn is_copied_receiver(&self, id: Id) -> bool {
        let is_copied = |scalar: usize| self.places.scalars[scalar].private.is_none();
        self.tree.method_on(id).is_some_and(|(_, callee)| callee.is_opaque)
            && matches!(self.places.root(self.tree, id), Some(Symbol::Scalar(scalar)) if is_copied(scalar))
    }

    /// Whether rustc is asked, before the loop, if the method that is called on `mention` takes a `&mut self`.
    fn is_asked_about(&self, mention: &Mention) -> bool {
        let var = &self.tree.vars[mention.path.var];
        let is_copied = self.is_copied_receiver(mention.top) && !var.is_deferred;
        self.tree.method_on(mention.top).is_some_and(|(_, callee)| callee.is_opaque && callee.given.is_empty())
            && (is_copied || var.may_change() && !self.facts.effects.is_written(&mention.path))
            && !self.position.is_inner()
    }

    /// Whether `id` is a `mut` local under a method that only its name says is pure.
    fn is_shared_receiver(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_pure = tree.method_on(id).is_some_and(|(call, callee)| {
            let is_numeric = matches!(callee.effect, Effect::Trivial | Effect::Math)
                || is_in("abs clamp pow powi sqrt", &callee.name);
            is_numeric
                && tree.mutator_on(id).is_none()
                && !(is_in("min max", &callee.name) && tree[call].kids.len() == 1)
        });
        is_pure && matches!(self.places.root(tree, id), Some(Symbol::Local(var)) if tree.vars[var].mutable)
    }

    pub(super) fn sharing(&self, layout: &Layout) -> Sharing {
        let (tree, effects, mut captured) = (self.tree, &self.facts.effects, Vec::<Path>::new());
        let enclosure = self.surroundings.enclosure;
        // In `unsafe` code, a place that is written may be behind a pointer.
        let is_read = |path: &Path| {
            !effects.is_written(path)
                || self.options.is_unsafe && !tree.vars[path.var].is_ours && !tree.vars[path.var].is_deferred
        };
        for mention in effects.mentions.iter().filter(|mention| is_read(&mention.path)) {
            // Before the 2021 edition, the user's own closure captures all of a variable.
            let path = if tree.closure_around(mention.top).is_some() && !enclosure.has(mention.path.var) {
                Path::of(mention.path.var)
            } else {
                mention.path.clone()
            };
            captured.extend((!captured.contains(&path)).then_some(path));
        }
        let receivers = Vec::from_iter(effects.mentions.iter().filter(|it| self.is_asked_about(it)).map(|it| it.top));
        let is_partial = layout.stages.len() > 1 || !layout.replays.is_empty();
        let must_be_read = |&id: &Id| {
            is_partial && self.is_shared_receiver(id) || self.is_copied_receiver(id) && !receivers.contains(&id)
        };
        let shared_receivers = tree.ids().filter(must_be_read).collect();
        let arguments = effects.mentions.iter().filter(|it| !effects.is_written(&it.path)).map(|mention| mention.top);
        let arguments = arguments.filter(|&id| tree.may_be_reborrowed(id)).collect();
        let calls = Vec::from_iter(tree.ids().filter(|&id| tree.is_opaque(id)).map(|id| layout.first_to_run(id)));
        // Such a read may be made before the loop, or in another stage than the call that changes its `Cell`.
        let reads_cell = |id: Id| matches!(tree.method(id, "get"), Some([_]));
        let is_in_order =
            calls.is_empty() || calls.iter().all(|stage| *stage == calls[0]) && !tree.ids().any(reads_cell);
        Sharing {
            captured: enclosure.captured(tree, captured, self.options),
            keeps_order: is_in_order && !self.options.is_unsafe,
            receivers,
            shared_receivers,
            arguments,
        }
    }
}

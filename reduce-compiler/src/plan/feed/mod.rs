//! Splits a loop that cannot be regrouped into a parallel part and an ordered one, which only consumes its values.
//!
//! ```text
//! for x in xs { let d = digest(x); if d % 64 == 0 { write!(text, "{d:x}") } }
//!
//! |x, tape| { let d = digest(x); tape.0.put(d); tape.1.put(d % 64 == 0) }
//! while … { let d = tape.0.take(); if tape.1.take() { write!(text, "{d:x}") } }
//! ```
//!
//! Code is *free* if it reads nothing that the loop changes, and changes only its own variables. The parallel part has each free
//! statement and each free, costly expression, under the free tests and inner loops around them. Nothing runs in both parts.

mod freedom;
mod values;

use super::Surroundings;
use crate::analysis::{Captured, Mention};
use crate::diagnostics;
use crate::diagnostics::{Breach, Refusal};
use crate::ir::{Assumption, Effect, Foreign, Id, Kind, Op, PRINTING, Tree, VarId};
use crate::syntax::{Options, is_in};
use freedom::Freedom;
use std::collections::{BTreeMap, BTreeSet};

/// The operations that the parallel part must have, if it has no call or loop that may take any time.
const WORTH_FEEDING: usize = 96;

#[derive(Clone, Default)]
pub struct Feed {
    /// The statements that only the parallel part has.
    pub produced: BTreeSet<Id>,
    /// The expressions whose values it puts on the tape.
    pub taped: BTreeSet<Id>,
    /// The `if`s and the inner loops that both parts have. The tape tells the ordered part which way they go.
    pub shared: BTreeSet<Id>,
    /// Those of them that are `if test { continue }`.
    pub skips: BTreeSet<Id>,
    /// The variables that pass from one part to the other, each with the statement at which it does.
    pub handed: BTreeMap<VarId, Id>,
    /// The outer places that the parallel part reads.
    pub captured: Captured,
    /// Those of them that it passes to calls, and that may turn out to be `&mut`s.
    pub arguments: Vec<Id>,
    /// The variables that it declares, each with the block that has it.
    declared: BTreeMap<VarId, Id>,
}

/// What is known around the loop.
pub struct Setting<'s> {
    pub surroundings: &'s Surroundings<'s>,
    pub options: &'s Options,
    /// The inner loops that have been taken, and that stay whole.
    pub taken: &'s dyn Fn(Id) -> bool,
    /// The names of the functions that are seen to have effects, or to read what effects change.
    pub effectful: &'s BTreeSet<String>,
}

struct Splitter<'s> {
    tree: &'s Tree,
    id: Id,
    freedom: Freedom<'s>,
    taken: &'s dyn Fn(Id) -> bool,
    feed: Feed,
}

impl Feed {
    /// The subtrees that the parallel part runs.
    fn roots(&self, tree: &Tree) -> impl Iterator<Item = Id> {
        self.produced.iter().chain(&self.taped).copied().chain(self.shared.iter().map(|&id| tree[id].kids[0]))
    }

    pub fn runs(&self, tree: &Tree, id: Id) -> bool {
        self.roots(tree).any(|root| tree.contains(root, id))
    }

    pub fn explanation(&self, tree: &Tree) -> String {
        let text = |id: Id| match &tree[tree.sole(id)].kind {
            Kind::Let => tree.pattern(id).vars().first().map(|&var| format!("`{}`", tree.vars[var].shown)),
            _ => self.taped.contains(&id).then(|| format!("`{}`", tree.text(id))),
        };
        let values = Vec::from_iter(self.produced.union(&self.taped).filter_map(|&id| text(id))).join(", ");
        format!(
            "this loop computes {values} in parallel, and runs the rest in order\nthat is if its iterations turn out to be slow"
        )
    }
}

impl Splitter<'_> {
    fn is_free(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_known = |var: VarId| {
            !tree.is_bound_in(var, self.id) || tree.is_bound_in(var, id) || self.feed.declared.contains_key(&var)
        };
        let stays = |part: Id| !tree.is_jump(part) || tree[part].target.is_some_and(|target| tree.contains(id, target));
        tree.subtree(id).all(|part| self.freedom.allows(part) && stays(part) && tree.var(part).is_none_or(is_known))
    }

    /// Whether `id` has a jump that skips code after it, and does not leave the whole loop.
    fn skips(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_inside = |target: Id, jump: Id| target < self.id || target == self.id && !tree.is_break(jump);
        tree.subtree(id).any(|part| tree[part].target.is_some_and(|it| is_inside(it, part) && !tree.contains(id, it)))
    }

    /// Runs `split` on the node `id`, and undoes that unless the parallel part gains something costly.
    fn share(&mut self, id: Id, split: impl FnOnce(&mut Self)) -> bool {
        let before = self.feed.clone();
        split(self);
        let gains = self
            .feed
            .roots(self.tree)
            .any(|root| self.tree.contains(id, root) && self.freedom.weight(root) >= values::COSTLY);
        if gains {
            self.feed.shared.insert(id);
        } else {
            self.feed = before;
        }
        gains
    }

    fn block(&mut self, block: Id) {
        let tree = self.tree;
        for &statement in &tree[block].kids {
            let (own, is_value) =
                (tree.sole(statement), !tree.is_statement(statement) && !tree.is_discarded(statement));
            let is_skip =
                |jump: Id| tree[jump].kind == Kind::Jump { leaves: false } && tree[jump].target == tree[block].parent;
            match (&tree[own].kind, &tree[own].kids[..]) {
                _ if !is_value && self.is_free(statement) => {
                    self.feed.produced.insert(statement);
                    let patterns = tree[statement].syntax.patterns.iter().filter(|_| tree[statement].kind == Kind::Let);
                    self.feed.declared.extend(patterns.flat_map(|it| it.vars()).map(|var| (var, block)));
                }
                (Kind::If, &[test, then]) if is_skip(tree.sole(then)) && self.is_test(test) => {
                    self.feed.shared.insert(own);
                    self.feed.skips.insert(own);
                }
                _ if self.skips(statement) => return,
                _ => self.expression(statement),
            }
        }
    }

    fn is_test(&self, test: Id) -> bool {
        self.is_free(test) && !self.tree.subtree(test).any(|part| self.tree[part].kind == Kind::Matches)
    }

    fn body(&mut self, id: Id) {
        let body = self.tree[id].kids[1];
        self.feed.declared.extend(self.tree.pattern(id).vars().into_iter().map(|var| (var, body)));
        self.block(body);
    }

    /// Finds what the parallel part can do of `id`, which is sure to run once if the ordered part gets to it.
    fn expression(&mut self, id: Id) {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        if self.is_free(id) && self.freedom.can_tape(id) && self.freedom.weight(id) >= values::COSTLY {
            self.feed.taped.insert(id);
            return;
        }
        let is_left = |inner: Id| {
            tree.subtree(inner)
                .any(|it| tree[it].target == Some(inner) && (tree.is_break(it) || tree[it].syntax.label.is_some()))
        };
        let certain = match &tree[id].kind {
            _ if (self.taken)(id) || !tree[id].syntax.attributes.is_empty() => &[],
            Kind::Block { .. } if !tree.is_breakable(id) => return self.block(id),
            Kind::For if self.is_free(kids[0]) && !is_left(id) && self.share(id, |this| this.body(id)) => &[],
            Kind::If
                if self.is_test(kids[0])
                    && self.share(id, |this| kids[1..].iter().for_each(|&arm| this.expression(arm))) =>
            {
                &[]
            }
            Kind::If | Kind::Match | Kind::Matches | Kind::Let | Kind::Binary(Op::And | Op::Or) => {
                &kids[..kids.len().min(1)]
            }
            Kind::Foreign(Foreign::Macro(name)) if is_in(PRINTING, name) => kids,
            Kind::Call(callee) if !callee.is_macro() || callee.effect == Effect::Unknown => kids,
            Kind::Statement | Kind::Assign(_) | Kind::Aggregate(_) | Kind::Try | Kind::Borrow { .. } => kids,
            kind if kind.is_operator() => kids,
            _ => &[],
        };
        certain.iter().for_each(|&kid| self.expression(kid));
    }

    /// Says where each variable passes to the ordered part. If one cannot, this gives a node that must not be in the parallel part.
    fn hand_over(&mut self, uses: &BTreeMap<VarId, Vec<Id>>) -> Result<(), Id> {
        let tree = self.tree;
        for (&var, &block) in &self.feed.declared {
            let all = uses.get(&var).into_iter().flatten();
            let (ours, theirs): (Vec<Id>, Vec<Id>) = all.partition(|&&used| self.feed.runs(tree, used));
            let (Some(&first), Some(binder)) = (theirs.first(), tree.binder(var)) else { continue };
            let is_copy = self.freedom.is_copy(var);
            let repeats = |used: Id| {
                theirs.iter().any(|&other| tree.repeaters(other).any(|it| it < block && tree.contains(it, used)))
            };
            let is_kept = |used: Id| {
                let mut lets =
                    tree.ancestors(used).take_while(|&it| it < block).filter(|&it| tree[it].kind == Kind::Let);
                lets.any(|it| tree.pattern(it).vars().into_iter().any(|other| self.freedom.may_borrow_local(other)))
            };
            let is_late = |&&used: &&Id| {
                !is_copy && (used > first || repeats(used) || is_kept(used) || self.freedom.may_move_part(used))
            };
            ours.iter().find(is_late).map_or(Ok(()), |&used| Err(used))?;
            if tree[binder].kind == Kind::Let && self.freedom.may_borrow_local(var) {
                return Err(binder);
            }
            let last = ours.last().copied().filter(|_| !is_copy).or((tree[binder].kind == Kind::Let).then_some(binder));
            let statement =
                tree[block].kids.iter().find(|&&statement| last.is_none_or(|last| tree.contains(statement, last)));
            self.feed.handed.extend(statement.map(|&statement| (var, statement)));
        }
        Ok(())
    }

    /// The first node of the parallel part that would run ahead of a check, or as an opaque call ahead of another.
    fn overtaking(&self) -> Option<Id> {
        let (tree, body) = (self.tree, self.tree.subtree(self.tree[self.id].kids[1]));
        let first = |wanted: &dyn Fn(Id) -> bool| {
            body.clone().find(|&id| wanted(id) && !self.feed.runs(tree, id)).unwrap_or(self.id)
        };
        let (call, check) = (first(&|id| self.freedom.is_opaque(id)), first(&|id| self.freedom.is_check(id)));
        // An inner loop need not end on an item that a call before it rejects.
        let is_guarded =
            |id: Id| self.freedom.is_opaque(id) || self.freedom.is_check(id) || tree[id].kind == Kind::While;
        let is_early = |&id: &Id| id > call && is_guarded(id) || id > check && self.freedom.may_fail(id);
        body.clone().filter(is_early).find(|&id| self.feed.runs(tree, id))
    }

    /// The split, if its parallel part is costly.
    fn split(mut self, setting: &Setting<'_>) -> Option<Feed> {
        let (tree, uses) = (self.tree, self.tree.uses());
        loop {
            self.feed = Feed::default();
            self.body(self.id);
            let Some(barred) = self.hand_over(&uses).err().or_else(|| self.overtaking()) else { break };
            self.freedom.barred.insert(barred);
        }
        let (mut feed, mut read) = (self.feed, Vec::new());
        for id in Vec::from_iter(feed.roots(tree).flat_map(|root| tree.subtree(root))) {
            let path = Mention::of(tree, id)
                .map(|it| it.path)
                .filter(|it| !tree.is_bound_in(it.var, self.id) && !read.contains(it));
            read.extend(path);
            feed.arguments
                .extend((tree.may_be_reborrowed(id) && !tree.is_local_to(tree.base(id), self.id)).then_some(id));
        }
        feed.captured = setting.surroundings.enclosure.captured(tree, read, setting.options);
        let weight = feed.roots(tree).fold(0, |sum: usize, root| sum.saturating_add(self.freedom.weight(root)));
        let is_ordered = tree[tree[self.id].kids[1]].kids.iter().any(|statement| !feed.produced.contains(statement));
        (weight >= WORTH_FEEDING && is_ordered).then_some(feed)
    }
}

/// The split of the loop `id` of a function's `tree`; or else why it is held back, if only an exit keeps it from one.
pub fn of(tree: &Tree, id: Id, setting: &Setting<'_>) -> Result<Feed, Option<Refusal>> {
    let split = |heeds_exits| {
        let freedom = Freedom::of(tree, id, setting, heeds_exits)?;
        Splitter { tree, id, freedom, taken: setting.taken, feed: Feed::default() }.split(setting)
    };
    split(true).ok_or_else(|| {
        let feed = split(false)?;
        let is_unvouched = |&call: &Id| {
            tree.is_opaque(call) && !tree.callee(call).is_some_and(|it| it.is_vouched(&setting.options.pure))
        };
        let call = feed.roots(tree).flat_map(|root| tree.subtree(root)).find(is_unvouched)?;
        Some(diagnostics::needs_pure(&Assumption::of(tree, call), Breach::PastExit))
    })
}

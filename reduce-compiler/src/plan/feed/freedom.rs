//! The nodes that the parallel part of a loop may have, each by itself.

use super::Setting;
use crate::analysis::{Mention, is_float, reads_state, visible_effect};
use crate::ir::{Effect, Foreign, Id, Kind, Mutability, OUTPUT, Op, Path, Source, Tree};
use crate::syntax::scope::words;
use crate::syntax::{Options, has_method, is_in, is_static};
use std::collections::BTreeSet;

pub(super) struct Freedom<'f> {
    pub tree: &'f Tree,
    /// The loop.
    pub id: Id,
    pub options: &'f Options,
    effectful: &'f BTreeSet<String>,
    /// The outer places that the loop may change.
    changed: Vec<Path>,
    /// Whether the ordered part may leave the loop, so that the parallel one runs on items that the plain loop never reaches.
    speculates: bool,
    pub barred: BTreeSet<Id>,
}

/// Whether the call `id` is there only for its effect.
fn is_for_effect(tree: &Tree, id: Id) -> bool {
    let is_passed = |user: Id| tree.is_check(user) || tree[user].kind == Kind::Try || tree.method(user, "ok").is_some();
    let is_dropped = |user: Id| tree[user].kind == Kind::Let && tree.pattern(user).vars().is_empty();
    tree.is_discarded(id)
        || tree[id].parent.is_some_and(|user| is_dropped(user) || is_passed(user) && is_for_effect(tree, user))
}

/// Whether the code around `mention` may change it.
fn may_change(tree: &Tree, mention: &Mention) -> bool {
    let (var, place) = (&tree.vars[mention.path.var], tree.whole_place(mention.top));
    let user = tree.ancestors(place).find(|&user| !matches!(tree[user].kind, Kind::Borrow { .. }));
    let is_lent = |user: Id| match &tree[user].kind {
        Kind::Foreign(Foreign::Macro(name)) => name.starts_with("write") && tree.contains(tree[user].kids[0], place),
        Kind::Call(callee) if tree.method_on(place).is_some() => {
            let acts = is_for_effect(tree, user) || visible_effect(tree, user).is_some();
            callee.mutates_receiver() || callee.is_opaque && (var.may_change() || acts)
        }
        Kind::Call(callee) if callee.is_opaque && tree.path(place).is_some() => {
            let is_lent = if mention.path.fields.is_empty() {
                var.hints.is_exclusive
            } else {
                var.may_change() && (is_for_effect(tree, user) || !tree.arguments(user).contains(&place))
            };
            tree[place].parent == Some(user) && tree[place].kind != Kind::Deref && is_lent
        }
        Kind::Match | Kind::Matches | Kind::For => var.hints.is_exclusive,
        _ => false,
    };
    mention.writer.is_some() || var.hints.is_stateful || user.is_some_and(is_lent)
}

impl<'f> Freedom<'f> {
    /// `None` if the loop `id` cannot be split at all.
    pub fn of(
        tree: &'f Tree,
        id: Id,
        Setting { surroundings, options, effectful, .. }: &Setting<'f>,
        heeds_exits: bool,
    ) -> Option<Self> {
        let (Kind::For, &[source, body]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
        let is_readable = |part: Id| match &tree[part].kind {
            Kind::Foreign(Foreign::Macro(name)) => is_in(OUTPUT, name),
            // Through a pointer, `unsafe` code may change what seems to be only read.
            Kind::Foreign(_) | Kind::Item { .. } | Kind::Unsafe => false,
            _ => !tree.is_conditional(part),
        };
        let is_exit = |part: Id| match tree[part].kind {
            Kind::Return | Kind::Try => !tree.repeaters(part).any(|it| it < id && tree.is_closure(it)),
            Kind::Jump { leaves } => tree[part].target.is_none_or(|target| target > id || target == id && leaves),
            _ => false,
        };
        let (speculates, items, tokens) = (tree.subtree(body).any(is_exit), Source::of(tree, source), tree.tokens(id));
        let is_sound = tree.subtree(body).all(is_readable)
            && !(options.alone || options.is_unsafe || options.exact || options.comm.is_some())
            && surroundings.definitions.thread_locals(words(&tokens).into_iter()).is_empty()
            && surroundings.hygiene.conditions(tokens).is_empty()
            // Items that are drawn past an exit must be of no use to anyone.
            && !(speculates && (items.mutability() != Mutability::Shared || items.is_plain()));
        let mentions = tree.subtree(id).filter_map(|part| Mention::of(tree, part));
        let changed = mentions
            .filter(|it| !tree.is_bound_in(it.path.var, id) && may_change(tree, it))
            .map(|it| it.path)
            .collect();
        is_sound.then(|| Self {
            tree,
            id,
            options,
            effectful,
            changed,
            speculates: speculates && heeds_exits,
            barred: BTreeSet::new(),
        })
    }

    pub fn is_opaque(&self, id: Id) -> bool {
        self.tree.callee(id).is_some_and(|callee| callee.is_opaque && !callee.is_vouched(&self.options.pure))
    }

    pub fn is_check(&self, id: Id) -> bool {
        self.tree.is_check(id) || matches!(self.tree.effect(id), Some(Effect::Assert | Effect::Panic))
    }

    /// Whether the node itself may panic, or not return.
    pub fn may_fail(&self, id: Id) -> bool {
        let tree = self.tree;
        let overflows = self.options.environment.checks_overflow && !is_float(tree, id);
        match &tree[id].kind {
            Kind::Binary(Op::Div | Op::Rem) | Kind::Assign(Some(Op::Div | Op::Rem)) => {
                !is_float(tree, id) && tree.integer(tree[id].kids[1]).is_none_or(|divisor| divisor == 0)
            }
            Kind::Binary(op) | Kind::Assign(Some(op)) => op.is_arithmetic() && overflows,
            Kind::Neg => overflows,
            Kind::Call(callee) if callee.is_opaque => self.is_opaque(id),
            Kind::Call(callee) => {
                !matches!(callee.effect, Effect::Trivial | Effect::Math) && !is_in("format powi sqrt", &callee.name)
            }
            kind => matches!(kind, Kind::Index | Kind::For | Kind::While),
        }
    }

    /// Whether the call `id` may read or change anything but the iteration's own variables, in a way that the code shows.
    fn touches_state(&self, id: Id) -> bool {
        let (tree, arguments) = (self.tree, self.tree.arguments(id));
        let Some(callee) = tree.callee(id) else { return false };
        let is_local = |&argument: &Id| {
            let place = tree.lent(argument).or(tree.method_on(argument).map(|_| argument));
            place.is_some_and(|place| tree.is_local_to(tree.base(place), self.id))
        };
        let is_static = |id: Id| matches!(&tree[id].kind, Kind::Constant(it) if is_static(&it.path.path));
        reads_state(tree, id)
            || callee.is_method() && is_static(arguments[0]) && has_method(&callee.name, arguments.len() - 1)
            || callee.is_opaque && is_for_effect(tree, id) && !arguments.iter().any(is_local)
            || self.effectful.contains(&callee.name)
            || callee.given.iter().any(|name| self.effectful.contains(name))
    }

    pub fn allows(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_free = match &tree[id].kind {
            Kind::Foreign(_) => false,
            Kind::Return | Kind::Try => tree.repeaters(id).any(|it| it < self.id && tree.is_closure(it)),
            Kind::Let => !tree[id].kids.is_empty(),
            Kind::Var(_) => {
                Mention::of(tree, id).is_none_or(|it| !self.changed.iter().any(|path| path.overlaps(&it.path)))
            }
            _ => visible_effect(tree, id).is_none() && !self.touches_state(id),
        };
        is_free && !self.barred.contains(&id) && !(self.speculates && self.may_fail(id))
    }
}

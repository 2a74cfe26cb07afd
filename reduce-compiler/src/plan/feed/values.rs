//! What the syntax shows of a value: how costly it is, and whether it can outlive the parallel part of its iteration.

use super::freedom::Freedom;
use crate::analysis::{is_float, is_long, trips};
use crate::ir::{Effect, Id, Kind, Mutability, Origin, PRIMITIVES, Source, VarId, type_name};
use crate::plan::cost::own_weight;
use crate::syntax::is_in;

/// An expression with this many operations is worth a place on the tape.
pub(super) const COSTLY: usize = 32;
/// What a call or a loop that may take any time counts as.
const UNKNOWN: usize = 1024;

impl Freedom<'_> {
    /// The operations of the subtree `id`, each time that the loop's body runs.
    pub fn weight(&self, id: Id) -> usize {
        let tree = self.tree;
        let own = |part: Id| match tree.callee(part) {
            Some(callee) if callee.is_opaque || callee.name == "format" => UNKNOWN,
            _ if is_long(tree, part) => UNKNOWN,
            _ => own_weight(tree, part).unwrap_or(1),
        };
        let times = |part: Id| {
            let inner = tree.repeaters(part).take_while(|&outer| outer < self.id);
            inner
                .map(|outer| trips(tree, outer).unwrap_or(if tree.contains(outer, id) { 4 } else { 1 }))
                .fold(1, usize::saturating_mul)
        };
        // Cheap code is not worth the tape, however often it runs.
        let once = tree.subtree(id).map(own).fold(0, usize::saturating_add);
        if once < COSTLY {
            once
        } else {
            tree.subtree(id).map(|it| own(it).saturating_mul(times(it))).fold(0, usize::saturating_add)
        }
    }

    fn is_number(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_numeric = tree.callee(id).is_some_and(|it| it.is_numeric() && it.is_method() || it.name == "len");
        is_numeric || is_float(tree, id) || tree.is_literal(id) || tree.is_cast_to(id, PRIMITIVES)
    }

    /// Whether `var` is sure to be `Copy`, and never changes.
    pub fn is_copy(&self, var: VarId) -> bool {
        let (tree, Origin::Local { binder, value: Some(value), whole }) = (self.tree, self.tree.origin(var)) else {
            return false;
        };
        let is_copy = if tree[binder].kind == Kind::For {
            // An array gives its elements by value.
            let is_shared = Source::of(tree, value).mutability() == Mutability::Shared
                && !tree.is_list(value)
                && tree.var(value).is_none();
            let counters = Source::of(tree, value).counters(tree.pattern(binder), tree);
            is_shared
                || tree.hints(value).nesting.is_shared
                || tree.pattern(binder).copies().contains(&var)
                || counters.iter().any(|counter| counter.var == var)
        } else {
            let is_primitive =
                tree.pattern(binder).ty().and_then(type_name).is_some_and(|name| is_in(PRIMITIVES, &name));
            is_primitive || whole && (self.is_number(value) || tree.borrowed(value).is_some())
        };
        is_copy && !tree.vars[var].mutable
    }

    /// Whether the place `id` is in a temporary, or in a variable of the iteration that may own it.
    fn is_owned(&self, id: Id) -> bool {
        let (tree, base) = (self.tree, self.tree.base(id));
        match tree.var(base) {
            Some(var) => tree.is_bound_in(var, self.id) && (!self.is_copy(var) || self.may_borrow_local(var)),
            None => {
                !matches!(tree[base].kind, Kind::Constant(_))
                    && !self.is_number(base)
                    && (!tree.is_iterator(base, false) || self.may_borrow(base))
            }
        }
    }

    /// Whether the value of `id` may borrow from such a place.
    fn may_borrow(&self, id: Id) -> bool {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match &tree[id].kind {
            _ if self.is_number(id)
                || tree.method(id, "clone count product sum to_owned to_string to_vec").is_some() =>
            {
                false
            }
            Kind::Borrow { .. } => self.is_owned(kids[0]),
            &Kind::Var(var) => tree.is_bound_in(var, self.id) && self.may_borrow_local(var),
            Kind::Closure { .. } => {
                tree.method_on(tree[id].parent.unwrap_or(id)).is_none() && !is_long(tree, tree[id].parent.unwrap_or(id))
            }
            Kind::Call(callee) if callee.name == "format" => false,
            Kind::Call(callee) if callee.is_method() && callee.effect != Effect::Math && self.is_owned(kids[0]) => true,
            Kind::Binary(_) | Kind::Neg | Kind::Not => false,
            Kind::Block { .. } | Kind::Arm => kids.last().is_some_and(|&last| self.may_borrow(last)),
            Kind::If => kids[1..].iter().any(|&arm| self.may_borrow(arm)),
            _ => kids.iter().any(|&kid| self.may_borrow(kid)),
        }
    }

    /// The same for the variable `var` of the iteration. One that is an operand is taken for a number.
    pub fn may_borrow_local(&self, var: VarId) -> bool {
        let (tree, Origin::Local { binder, value: Some(value), .. }) = (self.tree, self.tree.origin(var)) else {
            return false;
        };
        let is_operand = |id: Id| {
            tree.var(id) == Some(var) && matches!(tree.user(id), Some(Kind::Binary(op)) if !op.is_comparison())
        };
        let hints = tree.vars[var].hints;
        binder != self.id
            && !(hints.is_integer || hints.is_float || tree.subtree(self.id).any(is_operand))
            && (tree[value].written_out > 256
                || self.may_borrow(value)
                || tree[binder].kind != Kind::Let && self.is_owned(value) && tree.range(value).is_none())
    }

    /// Whether the use `id` of a variable may move a field out of it.
    pub fn may_move_part(&self, id: Id) -> bool {
        let (tree, place) = (self.tree, self.tree.whole_place(id));
        matches!(tree[place].kind, Kind::Field(_))
            && tree.accesses(place).is_empty()
            && matches!(tree.user(place), Some(Kind::Call(_) | Kind::Let))
    }

    /// Whether `id` is a value that can be put on the tape.
    pub fn can_tape(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_value = matches!(
            tree[id].kind,
            Kind::Call(_) | Kind::Binary(_) | Kind::Cast(_) | Kind::Neg | Kind::If | Kind::Match | Kind::Block { .. }
        );
        let has_binding = tree[id].kind != Kind::If && tree.subtree(id).any(|part| tree[part].kind == Kind::Matches);
        is_value
            && !has_binding
            && !tree.is_discarded(id)
            && !tree.must_be_block(id)
            && !tree.is_iterator(id, true)
            && !self.may_borrow(id)
    }
}

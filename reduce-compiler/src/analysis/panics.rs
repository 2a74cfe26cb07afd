//! How a node can panic, and what would have to be tested to be sure that it does not.

use super::{Facts, Symbol};
use crate::ir::{Aggregate, Callee, DIVIDING, Effect, Id, Intrinsic, Kind, Op, Origin, PARTIAL, Style, Tree};
use crate::syntax::is_in;

/// The test that shows whether a node would panic.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Precondition {
    /// This divisor, length or `Option` shows it.
    Operand(Id),
    /// An index is tested against a shared borrow of its base.
    Read,
    /// An index is tested against a variable that the body changes.
    Write,
    /// An index is tested against a temporary that a `let` may keep alive, which must therefore stay the base.
    Temporary,
    /// This `Option` is in a place, which the test must not move it from.
    Place(Id),
    /// An index is in range if its container's bounds have been checked before the loop.
    Load(usize),
    Assertion,
    Panic,
    /// No test would show it.
    Impossible,
}

fn is_nonzero(tree: &Tree, id: Id) -> bool {
    tree.is_literal(tree.resolve(id)) && tree.integer(id) != Some(0)
}

/// Whether a `let` may borrow `place`, which extends the life of a temporary in it.
fn may_be_kept(tree: &Tree, place: Id) -> bool {
    let extends = |id: Id| match &tree[id].kind {
        Kind::Call(callee) => callee.is_constructor(),
        Kind::Block { .. } | Kind::If | Kind::Match | Kind::Arm => true,
        kind => matches!(kind, Kind::Borrow { .. } | Kind::Aggregate(_) | Kind::Cast(_)),
    };
    let is_borrowed = tree[place].parent.is_some_and(|parent| match tree[parent].kind {
        Kind::Let => tree.pattern(parent).variable().is_none(),
        ref kind => matches!(kind, Kind::Borrow { .. }),
    });
    is_borrowed
        && tree.ancestors(place).find(|&parent| !extends(parent)).is_some_and(|user| tree[user].kind == Kind::Let)
}

/// Whether the spelling of `id` shows it to be a float.
pub fn is_float(tree: &Tree, id: Id) -> bool {
    let id = tree.resolve(id);
    match &tree[id].kind {
        Kind::Var(var) => tree.vars[*var].hints.is_float,
        Kind::Call(callee) if callee.name == "abs" => is_float(tree, tree[id].kids[0]),
        Kind::Call(callee) => callee.effect == Effect::Math || is_in("powi sqrt", &callee.name),
        Kind::Deref | Kind::Neg | Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Div) | Kind::Assign(_) => {
            tree[id].kids.iter().any(|&kid| is_float(tree, kid))
        }
        _ => tree.is_float_literal(id) || tree.is_cast_to(id, "f32 f64"),
    }
}

impl Facts<'_> {
    /// Whether the node itself may panic or not return, other than by overflow.
    pub fn may_fail(&self, id: Id) -> bool {
        match &self.tree[id].kind {
            Kind::Index => {
                self.places.load_at(id).is_none() && !matches!(self.places.symbol(id), Some(Symbol::Store(_)))
            }
            Kind::Binary(Op::Div | Op::Rem) | Kind::Assign(Some(Op::Div | Op::Rem)) => {
                !is_nonzero(self.tree, self.tree[id].kids[1])
            }
            Kind::Call(callee) if callee.effect == Effect::Cheap => !is_in("abs powi sqrt iter", &callee.name),
            Kind::Call(callee) => {
                matches!(callee.effect, Effect::Assert | Effect::Panic | Effect::Unknown) || callee.mutates_receiver()
            }
            Kind::While | Kind::Try | Kind::Exit => true,
            _ => false,
        }
    }

    /// Whether the node itself may panic by overflow, in a crate that checks for that.
    pub fn may_overflow(&self, id: Id) -> bool {
        let tree = self.tree;
        let is_arithmetic = match &tree[id].kind {
            // rustc rejects a shift by a literal that is too large.
            Kind::Binary(Op::Shl | Op::Shr) | Kind::Assign(Some(Op::Shl | Op::Shr)) => {
                !tree.is_literal(tree[id].kids[1])
            }
            Kind::Binary(op) | Kind::Assign(Some(op)) => matches!(op, Op::Add | Op::Sub | Op::Mul),
            Kind::Neg => !tree.is_literal(tree[id].kids[0]),
            Kind::Call(callee) => is_in("abs next_multiple_of next_power_of_two pow product sum", &callee.name),
            _ => false,
        };
        is_arithmetic && !is_float(tree, id) && !self.places.is_in_load(tree, id)
    }

    /// Whether the subtree `id` can be run where the plain loop would not run it.
    pub fn is_total(&self, id: Id) -> bool {
        let is_partial = |id: Id| match self.tree[id].kind {
            Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr) => !is_float(self.tree, id),
            Kind::Assign(_) | Kind::Jump { .. } => true,
            _ => self.may_fail(id),
        };
        self.tree.subtree(id).all(|id| !is_partial(id) || self.places.is_in_load(self.tree, id))
    }

    /// The test that `id` needs, if it can panic other than by overflow. An opaque call is not judged.
    pub fn precondition(&self, id: Id) -> Option<Precondition> {
        let (tree, kids) = (self.tree, &self.tree[id].kids);
        let precondition = match &tree[id].kind {
            Kind::Index
                if matches!(
                    tree[kids[1]].kind,
                    Kind::Aggregate(Aggregate::Range { has_start: false, has_end: false, .. })
                ) =>
            {
                None
            }

            Kind::Index => self
                .places
                .load_at(id)
                .map(Precondition::Load)
                .or_else(|| self.may_fail(id).then(|| self.index_precondition(id))),
            Kind::Binary(Op::Div | Op::Rem) | Kind::Assign(Some(Op::Div | Op::Rem)) => {
                self.may_fail(id).then(|| Precondition::Operand(kids[1]))
            }
            Kind::Call(callee) => self.call_precondition(id, callee),
            _ => None,
        };
        // The parts of a load are evaluated before the loop.
        precondition.filter(|_| !self.places.is_in_load(tree, id))
    }

    fn index_precondition(&self, id: Id) -> Precondition {
        let (tree, container) = (self.tree, self.tree[id].kids[0]);
        let (place, base) = (tree.whole_place(id), tree.base(id));
        let is_own = tree.var(base).is_some_and(|var| tree.vars[var].mutable && tree.origin(var) != Origin::Outer);
        let binders = tree[place].parent.into_iter().flat_map(|user| tree[user].kids.iter().copied().chain([user]));
        let is_changed = tree.changer_of(place).is_some()
            || is_own && tree.method_on(place).is_some_and(|(call, _)| tree.is_unknown(call))
            || binders
                .flat_map(|binder| &tree[binder].syntax.patterns)
                .flat_map(|it| it.vars())
                .any(|var| tree.vars[var].borrows_mutably);
        let is_kept_temporary =
            !matches!(tree[base].kind, Kind::Var(_) | Kind::Constant(_)) && may_be_kept(tree, place);
        let is_plain_index = tree
            .subtree(tree[id].kids[1])
            .all(|part| matches!(tree.effect(part), None | Some(Effect::Trivial | Effect::Cheap)));
        match (is_changed, is_kept_temporary) {
            (false, false) => Precondition::Read,
            (false, true) if base == container && is_plain_index => Precondition::Temporary,
            (true, _) if tree.path(container).is_some() => Precondition::Write,
            _ => Precondition::Impossible,
        }
    }

    fn call_precondition(&self, id: Id, callee: &Callee) -> Option<Precondition> {
        let tree = self.tree;
        let is_named = |names| (callee.is_method() || callee.owner.is_some()) && is_in(names, &callee.name);
        let unless = |is_safe: bool| (!is_safe).then_some(Precondition::Impossible);
        match (callee.effect, tree.arguments(id)) {
            // A closure can leave the stage only by unwinding, and has nothing to go on with where a panic aborts.
            (Effect::Assert | Effect::Panic, _) if tree.closure_around(id).is_some() => Some(Precondition::Impossible),
            (Effect::Assert, _) => Some(Precondition::Assertion),
            (Effect::Panic, _) => Some(Precondition::Panic),
            (_, &[receiver, ..]) if is_named("expect unwrap") && tree.path(receiver).is_some() => {
                Some(Precondition::Place(receiver))
            }
            (_, &[receiver, ..]) if is_named("expect unwrap") => Some(Precondition::Operand(receiver)),
            (_, &[_, by]) if is_named(DIVIDING) => (!is_nonzero(tree, by)).then_some(Precondition::Operand(by)),
            (_, [_, limits @ ..]) if is_named("clamp from_str_radix is_digit repeat to_digit") => {
                unless(limits.iter().all(|&it| self.is_invariant(it)))
            }
            (_, &[.., length])
                if is_named("with_capacity") || matches!(callee.style, Style::Macro { repeats: true, .. }) =>
            {
                unless(self.is_invariant(length))
            }
            _ if is_named(PARTIAL) || is_named("copy_from_slice swap") => Some(Precondition::Impossible),
            _ => unless(callee.intrinsic != Some(Intrinsic::InBounds)),
        }
    }
}

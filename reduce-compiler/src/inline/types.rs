//! Whether a copy of a closure's body gets the types that the closure has.
//!
//! All calls of a closure share its types. So in `f(byte); f(200)` the literal is a `u8`, and in a copy it would be an `i32`.

use super::Inliner;
use crate::ir::{Aggregate, Id, Kind, Op, Origin, PRIMITIVES, Tree, type_name};
use crate::syntax::is_in;
use syn::{Lit, Type};

pub(super) fn is_primitive(ty: &Type) -> bool {
    type_name(ty).is_some_and(|name| is_in(PRIMITIVES, &name))
}

pub(super) fn is_arithmetic(tree: &Tree, id: Id) -> bool {
    matches!(tree[id].kind, Kind::Binary(Op::Add | Op::Sub | Op::Mul))
}

impl Inliner<'_> {
    /// Whether the type of `id` is decided by its own parts. A variable from outside the loop and `closure` has its type anyway.
    pub(super) fn is_typed(&self, id: Id, closure: Id) -> bool {
        let (tree, kids, typed) = (self.tree, &self.tree[id].kids[..], |&id: &Id| self.is_typed(id, closure));
        match &tree[id].kind {
            &Kind::Var(var) => match tree.origin(var) {
                Origin::Local { binder, value, .. }
                    if tree.contains(self.id, binder) || tree.contains(closure, binder) =>
                {
                    let is_short = |&value: &Id| tree[value].written_out <= 256;
                    tree.is_closure(binder)
                        || tree.pattern(binder).ty().is_some()
                        || value.filter(is_short).as_ref().is_some_and(typed)
                }
                _ => true,
            },
            Kind::Literal(literal) => !matches!(literal, Lit::Int(_) | Lit::Float(_)) || !literal.suffix().is_empty(),
            Kind::Constant(_) => tree.constant_name(id).is_some_and(|name| name != "None"),
            Kind::Cast(_) | Kind::Assign(_) | Kind::For | Kind::Block { has_tail: false } => true,
            Kind::Binary(op) if op.is_comparison() || matches!(op, Op::And | Op::Or) => true,
            Kind::Binary(Op::Shl | Op::Shr) | Kind::Borrow { .. } => typed(&kids[0]),
            Kind::Binary(_) | Kind::Aggregate(Aggregate::Range { .. } | Aggregate::Array) => kids.iter().any(typed),
            Kind::Aggregate(_) => kids.iter().all(typed),
            Kind::If | Kind::Match => kids[1..].iter().any(typed),
            Kind::Block { .. } | Kind::Arm => kids.last().is_some_and(typed),
            // `str::parse(s)` and the items of `Vec::new()` have open types too.
            Kind::Call(callee)
                if callee.is_inferred() || callee.has_open_name() || is_in("default new", &callee.name) =>
            {
                false
            }
            Kind::Call(callee) if callee.is_method() => typed(&kids[0]),
            Kind::Call(_) => tree.arguments(id).iter().all(typed),
            kind => kind.is_operator() && typed(&kids[0]),
        }
    }

    /// Whether the body of `closure` decides the type of its parameter `var`, as the `n` of `i * n + j` does.
    fn is_pinned(&self, var: usize, closure: Id) -> bool {
        let tree = self.tree;
        let whole = |id: Id| tree.ancestors(id).take_while(|&outer| is_arithmetic(tree, outer)).last().unwrap_or(id);
        let is_outer = |id: Id| tree.path(id).is_some_and(|path| !tree.is_bound_in(path.var, closure));
        let pins = |top: Id| tree.is_subscript(top) || tree.subtree(top).any(|id| is_outer(id) && whole(id) == top);
        tree.subtree(closure).any(|id| tree.var(id) == Some(var) && pins(whole(id)))
    }

    /// Whether `closure` has the same types by itself with these `arguments` as it has with all its uses.
    pub(super) fn keeps_types(&self, closure: Id, arguments: &[Id]) -> bool {
        let (tree, syntax) = (self.tree, &self.tree[closure].syntax);
        let Some(var) = tree.let_of(closure).and_then(|binder| tree.pattern(binder).variable()) else { return true };
        // The uses are counted in the function as it is written, whose variables have the same numbers.
        let written = &self.helpers.tree;
        let is_known = |(number, pattern): (usize, &crate::ir::Pattern)| {
            pattern.ty().is_some()
                || arguments.get(number).is_some_and(|&it| self.is_typed(it, closure))
                || pattern.variable().is_some_and(|var| self.is_pinned(var, closure))
        };
        written.ids().filter(|&id| written.var(id) == Some(var)).count() == 1
            || syntax.patterns.iter().enumerate().all(is_known)
                && (syntax.output.is_some() || self.is_typed(tree[closure].kids[0], closure))
    }
}

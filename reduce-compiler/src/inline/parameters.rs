//! Puts the simplest arguments in the places of their parameters, so that a subscript or a container is named as it would be
//! with no call.
//!
//! ```text
//! a[{ let i: usize = y + 1; let j: usize = x; i * n + j }]
//! a[(y + 1) * n + x]
//! ```

use super::Inliner;
use super::types::{is_arithmetic, is_primitive};
use crate::ir::{Aggregate, Edit, Id, Kind, node};
use quote::quote;

impl Inliner<'_> {
    /// What each of the `uses` of the parameter that `binder` binds can be replaced by, if anything.
    fn argument(&self, binder: Id, uses: &[Id]) -> Option<Id> {
        let (tree, value, block) = (self.tree, *self.tree[binder].kids.first()?, self.tree[binder].parent?);
        let (var, ty) = (&tree.vars[tree.pattern(binder).variable()?], tree.pattern(binder).ty());
        let is_steady = |id: Id| tree.var(id).is_none_or(|var| !tree.vars[var].may_change());
        let is_term = |id: Id| {
            tree[id].kind.is_leaf()
                || is_arithmetic(tree, id)
                || matches!(tree[id].kind, Kind::Cast(_) | Kind::Field(_))
        };
        let result = *tree[block].kids.last()?;
        let is_formula = tree.subtree(result).all(is_term) && uses.iter().any(|&used| tree.contains(result, used));
        let is_number = ty.map_or(is_formula, |ty| is_primitive(ty) && self.is_typed(value, self.id));
        if var.hints.nesting.depth == 0 {
            let is_simple = tree.var(value).is_some() || is_formula && tree.subtree(value).all(is_term);
            return (is_number && is_simple && !var.mutable && tree.subtree(value).all(is_steady)).then_some(value);
        }
        // A slice, a `Vec` and an array have the same elements and the same length.
        let lent = tree.borrowed(value).or(tree.lent(value)).unwrap_or(value);
        let is_all = |index: Id| {
            matches!(tree[index].kind, Kind::Aggregate(Aggregate::Range { .. })) && tree[index].kids.is_empty()
        };
        let container = match (&tree[lent].kind, &tree[lent].kids[..]) {
            (Kind::Deref, &[container]) => container,
            (Kind::Index, &[container, index]) if is_all(index) => container,
            _ => lent,
        };
        let is_alike = |&used: &Id| {
            let is_indexed = tree.projection_of(used).is_some_and(|it| tree[it].kind == Kind::Index);
            is_indexed || tree.method_on(used).is_some_and(|(call, _)| tree.method(call, "iter iter_mut len").is_some())
        };
        let is_same = tree.hints(container).nesting.depth == var.hints.nesting.depth;
        (is_same && !var.mutable && uses.iter().all(is_alike)).then_some(container)
    }

    /// Substitutes such arguments; or, if there is none, drops the braces that are left around one value.
    pub(super) fn substitute(&self, edit: &mut Edit<'_>) {
        let (tree, all) = (self.tree, self.tree.uses());
        let is_ours = |id: Id| tree[id].syntax.is_made;
        for binder in tree.subtree(self.id).filter(|&id| tree[id].kind == Kind::Let && is_ours(id)) {
            let uses = tree.pattern(binder).variable().and_then(|var| all.get(&var)).map_or(&[][..], Vec::as_slice);
            let is_quoted = |&used: &Id| tree.ancestors(used).any(|it| tree[it].syntax.verbatim.is_some());
            if let Some(value) =
                self.argument(binder, uses).filter(|_| !edit.touches(binder) && !uses.iter().any(is_quoted))
            {
                uses.iter().for_each(|&used| edit.replace(used, node(value)));
                edit.replace(binder, quote!());
            }
        }
        if edit.is_empty() {
            for block in tree.subtree(self.id).filter(|&id| tree[id].kind == Kind::Block { has_tail: true }) {
                let &[value] = &tree[block].kids[..] else { continue };
                if is_ours(block)
                    && !tree[value].kind.is_structure()
                    && !tree.must_be_block(block)
                    && !tree.is_breakable(block)
                {
                    edit.replace(block, node(value));
                }
            }
        }
    }
}

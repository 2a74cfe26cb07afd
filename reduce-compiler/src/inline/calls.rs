//! Replaces a call by a block that binds its arguments and has the body of what it runs.

use super::Inliner;
use super::resolution::Target;
use super::types::is_primitive;
use crate::analysis::{changes, is_long};
use crate::ir::{Edit, Effect, Id, Kind, Origin, Pattern, Shape, node};
use crate::syntax::scope::words;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;
use syn::Type;

/// A closure with more nodes stays a call.
const LARGEST: usize = 600;

fn is_exclusive(pattern: &Pattern) -> bool {
    matches!(pattern.ty(), Some(Type::Reference(it)) if it.mutability.is_some())
}

impl Inliner<'_> {
    /// Whether the body of `closure` has nothing that would mean something else in the loop, or keep it from being taken.
    fn is_readable(&self, closure: Id) -> bool {
        let tree = self.tree;
        let is_plain = |id: Id| match &tree[id].kind {
            Kind::Foreign(_) | Kind::Unsafe | Kind::Item { .. } | Kind::Try => false,
            // A recursion has no end.
            Kind::Call(_) => self.target(id).is_none_or(|(target, _)| target.closure != closure),
            _ => true,
        };
        let has_attributes = |id: Id| !(tree[id].syntax.marks.is_empty() && tree[id].syntax.attributes.is_empty());
        let patterns = &tree[closure].syntax.patterns;
        // A loop in a helper is better left there, unless the caller must see what it writes.
        let writes = || patterns.iter().any(is_exclusive) || !changes(tree, closure).is_empty();
        tree.subtree(closure).count() <= LARGEST
            && tree.subtree(closure).all(|id| is_plain(id) && !has_attributes(id))
            && (!tree.subtree(closure).any(|id| is_long(tree, id)) || writes())
    }

    /// Whether the names that `closure` does not bind mean the same in the loop, and what it has borrowed is free there.
    fn is_movable(&self, closure: Id) -> bool {
        let tree = self.tree;
        let captured = Vec::from_iter(
            tree.subtree(closure).filter_map(|id| tree.var(id)).filter(|&var| !tree.is_bound_in(var, closure)),
        );
        let is_hidden = |id: Id| {
            let name = match &tree[id].kind {
                Kind::Constant(it) => it.path.path.get_ident().map(ToString::to_string),
                _ => None,
            };
            let is_parameter =
                |var: usize| tree.origin(var) == Origin::Outer && Some(&tree.vars[var].name.text) == name.as_ref();
            name.is_some() && (0..tree.vars.len()).any(is_parameter)
        };
        let Some(binder) = tree.let_of(closure) else { return !tree.subtree(closure).any(is_hidden) };
        let is_later = |id: Id| tree.var(id) == tree.pattern(binder).variable() && id > self.id;
        // A closure that writes holds its loans until its last use, which a loop around this one would bring round again.
        let holds_loans =
            tree.ids().any(is_later) || tree.repeaters(self.id).any(|outer| !tree.contains(outer, binder));
        let is_stateful = tree.pattern(binder).variable().is_some_and(|var| tree.vars[var].mutable);
        let is_copied = |&var: &usize| {
            let var = &tree.vars[var];
            !var.mutable && (var.hints.is_float || var.hints.is_integer || var.hints.nesting.is_shared)
        };
        let scopes = |id: Id| tree.ancestors(id).filter(|&it| tree.is_block(it) && !tree.contains(it, binder));
        let has_items = |block: Id| tree[block].kids.iter().any(|&it| matches!(tree[it].kind, Kind::Item { .. }));
        !(is_stateful && holds_loans && !tree.contains(self.id, binder))
            && (tree[closure].kind != Kind::Closure { moves: true } || captured.iter().all(is_copied))
            && !scopes(self.id).chain(tree.subtree(self.id).filter(|&it| tree.is_block(it))).any(has_items)
    }

    /// Whether a `let` can hold `argument`, which would otherwise end the life of a temporary that it borrows.
    fn is_bindable(&self, argument: Id, pattern: &Pattern) -> bool {
        let tree = self.tree;
        let is_number = |id: Id| {
            matches!(tree[id].kind, Kind::Binary(_) | Kind::Cast(_) | Kind::Neg | Kind::Not)
                || tree.callee(id).is_some_and(|it| it.is_numeric() || it.effect == Effect::Math)
        };
        let makes_temporary = |id: Id| {
            let is_made = tree.callee(id).is_some() || tree.is_aggregate(id) || tree[id].kind.is_structure();
            is_made && !tree.ancestors(id).chain([id]).any(|it| it < argument && tree.is_subscript(it))
        };
        !matches!(pattern.shape, Shape::Wild)
            && (pattern.ty().is_some_and(is_primitive)
                || is_number(argument)
                || !(tree[argument].first..argument).any(makes_temporary))
    }

    /// The block that does what calling `closure` with `arguments` does.
    fn block(&self, edit: &mut Edit<'_>, closure: Id, arguments: &[Id]) -> Option<TokenStream> {
        let (tree, syntax) = (self.tree, &self.tree[closure].syntax);
        let mut pairs = Vec::from_iter(syntax.patterns.iter().zip(arguments.iter().copied()));
        let is_sound = syntax.patterns.len() == arguments.len()
            && pairs.iter().all(|&(pattern, argument)| self.is_bindable(argument, pattern))
            && self.keeps_types(closure, arguments);
        (is_sound && self.is_readable(closure) && self.is_movable(closure)).then_some(())?;
        // A call lends a `&mut` only once it has all its arguments, and those may read what is lent.
        let is_lent = |&(pattern, argument): &(&Pattern, Id)| {
            tree.path(argument).is_some()
                && (is_exclusive(pattern) || pattern.ty().is_none() && tree.hints(argument).is_exclusive)
        };
        pairs.sort_by_key(is_lent);
        let lets = TokenStream::from_iter(pairs.iter().map(|pair @ &(pattern, argument)| {
            let (pattern, lent, argument) =
                (edit.pattern(pattern), is_lent(pair).then(|| quote!(&mut *)), node(argument));
            quote!(let #pattern = #lent #argument;)
        }));
        let body = tree[closure].kids[0];
        let is_one_value = tree[body].kind == Kind::Block { has_tail: true } && tree[body].kids.len() == 1;
        let value = node(if is_one_value && !tree.is_breakable(body) { tree[body].kids[0] } else { body });
        Some(match syntax.output.as_ref().filter(|ty| !is_primitive(ty) || !self.is_typed(body, closure)) {
            Some(ty) if !words(ty).is_empty() => {
                let result = edit.fresh("the result", tree[body].extent.0);
                quote!({ #lets let #result: #ty = #value; #result })
            }
            _ => quote!({ #lets #value }),
        })
    }

    /// The closure that `function` stands for, if it is the last argument of an iterator's method.
    fn passed(&self, function: Id) -> Option<Target> {
        let (tree, call) = (self.tree, self.tree[function].parent?);
        let is_last = tree.callee(call)?.is_method() && tree[call].kids[1..].last() == Some(&function);
        let target = self
            .named(tree.borrowed(function).unwrap_or(function))
            .filter(|_| is_last && tree.is_iterator(tree[call].kids[0], false))?;
        // A copy of a closure has types of its own, so it must be the only use or have them written.
        (self.is_readable(target.closure) && self.is_movable(target.closure) && self.keeps_types(target.closure, &[]))
            .then_some(target)
    }

    /// Whether the loop names a closure or a helper, and its value may be that of a branch, where temporaries end.
    pub(super) fn has_work(&self) -> bool {
        let tree = self.tree;
        let is_whole = tree[self.id].parent.is_some_and(|it| tree[it].kind.is_structure() || tree.is_assignment(it));
        (tree.is_loop(self.id) || is_whole || tree.method(self.id, "all any count position product sum").is_some())
            && tree.subtree(self.id).any(|id| self.target(id).is_some() || self.passed(id).is_some())
    }

    /// Inlines the innermost calls that can be. Each method that may not be the inherent one is noted as `doubtful`.
    pub(super) fn inline(&self, edit: &mut Edit<'_>, doubtful: &mut BTreeSet<usize>) {
        let tree = self.tree;
        // The source of a `for` runs once, and the message of an assertion quotes its tokens.
        let first = if tree[self.id].kind == Kind::For { tree[self.id].kids[0] + 1 } else { tree[self.id].first };
        let is_quoted = |id: Id| {
            let is_macro = |it: Id| tree[it].syntax.verbatim.is_some();
            tree.ancestors(id).take_while(|&it| it < self.id).any(is_macro)
        };
        for id in tree[self.id].first..self.id {
            if edit.touches(id) || is_quoted(id) {
                continue;
            } else if let Some(target) = self.passed(id) {
                edit.replace(id, node(target.closure));
            } else if let Some((target, arguments)) = self.target(id)
                && (id >= first && tree.is_loop(self.id) || tree.repeaters(id).any(|it| it < self.id))
                && let Some(block) = self.block(edit, target.closure, arguments)
            {
                edit.replace(id, block);
                doubtful.extend(target.doubt);
            }
        }
    }
}

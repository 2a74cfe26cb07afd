//! Closures as plain expressions, so that the analysis sees inside them.

use super::Former;
use super::adapters::{Item, Pipeline};
use crate::analysis::changes;
use crate::ir::{Callee, Foreign, Id, Kind, Op, Pattern, Shape, Tree, node};
use proc_macro2::TokenStream;
use quote::quote;

/// An argument that can be applied to items in place.
#[derive(Clone, Copy)]
pub enum Function {
    Closure(Id),
    Named(Id),
}

/// Whether `function` changes something outside itself, or has an index, a division or a check. It must then see every
/// item that it would have seen.
pub fn is_strict(tree: &Tree, function: Id) -> bool {
    let may_panic = |id: Id| match &tree[id].kind {
        Kind::Call(callee) => callee.is_check() || callee.is_macro(),
        Kind::Binary(Op::Div | Op::Rem) => !tree.is_literal(tree[id].kids[1]),
        kind => matches!(kind, Kind::Index | Kind::Foreign(Foreign::Macro(_))),
    };
    tree.is_closure(function) && (tree.subtree(function).any(may_panic) || !changes(tree, function).is_empty())
}

/// Whether calling `function` makes an opaque call.
pub fn calls_out(tree: &Tree, function: Id) -> bool {
    Callee::function(tree, function).calling(tree, &[function]).is_opaque
        || tree.subtree(function).any(|id| tree.is_opaque(id))
}

/// The `?`s and `return`s that leave `closure`.
pub fn escapes(tree: &Tree, closure: Id, kind: Kind) -> impl Iterator<Item = Id> {
    tree.subtree(closure).filter(move |&id| {
        tree[id].kind == kind && tree.repeaters(id).find(|&outer| tree.is_closure(outer)) == Some(closure)
    })
}

/// What takes the place of each use in `scope` of a variable of `pattern`, if the variables name the parts of `place`.
/// The caller knows that the place keeps its value while they are in use.
pub fn substitution(
    tree: &Tree,
    pattern: &Pattern,
    place: TokenStream,
    by_reference: bool,
    scope: Id,
) -> Option<Vec<(Id, TokenStream)>> {
    let parts = pattern.places(place, by_reference)?;
    let replacement = |id: Id| {
        let (_, place, is_reference) = parts.iter().find(|(var, ..)| tree.var(id) == Some(*var))?;
        Some(match tree.projection_of(id) {
            Some(deref) if *is_reference && tree[deref].kind == Kind::Deref => (deref, place.clone()),
            None if *is_reference && tree.method_on(id).is_none() => (id, quote!(&#place)),
            _ => (id, place.clone()),
        })
    };
    Some(tree.subtree(scope).filter_map(replacement).collect())
}

impl Former<'_, '_> {
    /// The argument `id`, if it is a function of `arity` that can be applied in place. It may have a `?`.
    pub(super) fn any_function(&self, id: Id, arity: usize) -> Option<Function> {
        let tree = self.tree;
        // A `move` closure has its own copy of a variable.
        let has_copy = || tree.subtree(id).any(|part| tree.var(part).is_some_and(|var| self.changed.contains(&var)));
        match tree[id].kind {
            Kind::Closure { moves } if tree[id].syntax.patterns.len() == arity && !(moves && has_copy()) => {
                Some(Function::Closure(id))
            }
            Kind::Borrow { mutable: false } => self.any_function(tree[id].kids[0], arity),
            Kind::Var(_) | Kind::Constant(_) => Some(Function::Named(id)),
            _ => None,
        }
    }

    pub(super) fn function(&self, id: Id, arity: usize) -> Option<Function> {
        self.any_function(id, arity)
            .filter(|it| !matches!(*it, Function::Closure(id) if escapes(self.tree, id, Kind::Try).next().is_some()))
    }

    /// The body of `closure`, as an expression. Each `return` in it becomes a `break` from a labelled block.
    pub(super) fn body_of(&mut self, pipeline: &mut Pipeline, closure: Id) -> TokenStream {
        let (tree, site) = (self.tree, self.tree[closure].extent.0);
        let mut body = node(tree[closure].kids[0]);
        let returns = Vec::from_iter(escapes(tree, closure, Kind::Return));
        if !returns.is_empty() {
            let label = self.edit.label(site);
            for id in returns {
                let value = tree[id].kids.first().map(|&value| node(value));
                pipeline.work.returns.push((id, quote!(break #label #value)));
            }
            body = quote!(#label: { #body });
        }
        let Some(ty) = &tree[closure].syntax.output else { return body };
        let result = self.edit.fresh("the result", site);
        quote!({ let #result: #ty = #body; #result })
    }

    /// A call of the function `id`. The functions of `Add` and `Mul` are their operators.
    pub(super) fn call(&self, id: Id, arguments: &[TokenStream]) -> TokenStream {
        let (callee, function) = (Callee::function(self.tree, id), node(id));
        match (callee.owner.as_deref(), callee.name.as_str(), arguments) {
            (Some("Add"), "add", [a, b]) => quote!(#a + #b),
            (Some("Mul"), "mul", [a, b]) => quote!(#a * #b),
            _ => quote!(#function(#(#arguments),*)),
        }
    }

    /// The `let`s that match `pattern` with `item`, or with a reference to it. `None` if that needs a reference to a
    /// tuple that is in parts.
    fn lets(&mut self, pattern: &Pattern, item: &Item, by_reference: bool) -> Option<TokenStream> {
        match (&pattern.shape, item) {
            (Shape::Wild, _) if pattern.ty().is_none() => Some(TokenStream::new()),
            (Shape::Reference(inner), _) if by_reference && pattern.ty().is_none() => self.lets(inner, item, false),
            (_, Item::Tuple(items))
                if pattern.ty().is_none() && pattern.tuple().is_some_and(|parts| parts.len() == items.len()) =>
            {
                let (tree, parts) = (self.tree, pattern.tuple()?);
                // These patterns end the default binding mode.
                let moves = |part: &Pattern| {
                    matches!(part.shape, Shape::Reference(_))
                        || part.variable().is_some_and(|var| tree.vars[var].mutable)
                };
                let pairs = parts.into_iter().zip(items);
                pairs.map(|(part, item)| self.lets(part, item, by_reference && !moves(part))).collect()
            }
            (_, Item::Tuple(_)) if by_reference => None,
            _ => {
                let (pattern, borrow) = (self.edit.pattern(pattern), by_reference.then(|| quote!(&)));
                Some(quote!(let #pattern = #borrow #item;))
            }
        }
    }

    /// The `let`s that match `pattern` with the pipeline's item, or with a reference to it.
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline, pattern: &Pattern, by_reference: bool) -> TokenStream {
        self.lets(pattern, &pipeline.item, by_reference).unwrap_or_else(|| {
            let (item, pattern) = (self.whole(pipeline), self.edit.pattern(pattern));
            quote!(let #pattern = &#item;)
        })
    }

    /// The result of `function` on the pipeline's item, or on a reference to it.
    pub(super) fn apply(&mut self, pipeline: &mut Pipeline, function: &Function, by_reference: bool) -> TokenStream {
        match *function {
            Function::Named(id) if by_reference => {
                let item = self.whole(pipeline);
                self.call(id, &[quote!(&#item)])
            }
            Function::Named(id) => self.call(id, &[quote::ToTokens::to_token_stream(&pipeline.item)]),
            Function::Closure(id) => {
                let bound = self.bind(pipeline, self.tree.pattern(id), by_reference);
                let body = self.body_of(pipeline, id);
                quote!(({ #bound #body }))
            }
        }
    }
}

//! The effects that closures and helpers are seen to have, whether they are inlined or not.

use super::Helpers;
use crate::analysis::{reads_state, visible_effect};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Aggregate, Id, Kind, Origin, Style};
use crate::syntax::{Options, identifiers};
use std::collections::BTreeSet;

impl Helpers {
    /// The closures that the node `id` may call or pass on. Only their names are asked.
    fn named_by(&self, id: Id) -> Vec<(Id, String)> {
        let tree = &self.tree;
        let (name, is_method) = match &tree[id].kind {
            &Kind::Var(var) => {
                let Origin::Local { value: Some(value), .. } = tree.origin(var) else { return Vec::new() };
                // The variable may hold the closure itself, another name for it, a reference or a box.
                let wraps = |id: Id| tree.borrowed(id).or(tree.function(id, "new").and_then(|it| it.first().copied()));
                let value = std::iter::successors(Some(value), |&id| wraps(id)).last().unwrap_or(value);
                let closures = match &tree[value].kind {
                    Kind::Closure { .. } => vec![value],
                    Kind::Var(_) | Kind::Constant(_) => Vec::from_iter(self.named_by(value).into_iter().map(|it| it.0)),
                    _ => Vec::new(),
                };
                return Vec::from_iter(closures.into_iter().map(|closure| (closure, tree.vars[var].shown.clone())));
            }
            Kind::Call(callee) if callee.style == Style::Method => (Some(callee.name.clone()), true),
            // What is built may have a destructor.
            Kind::Call(callee) => (callee.owner.clone(), false),
            Kind::Aggregate(Aggregate::Struct { .. }) => {
                (identifiers(tree.tokens(id)).first().map(ToString::to_string), false)
            }
            _ => (tree.constant_name(id), false),
        };
        let is_named = |&number: &usize| {
            Some(&self.all[number].name) == name.as_ref() && (!is_method || self.all[number].receiver.is_some())
        };
        (0..self.all.len())
            .filter(is_named)
            .map(|number| (Self::closure(tree, number), self.all[number].name.clone()))
            .collect()
    }

    /// What `wanted` gives for the first node that it knows, of `closure` or of what that calls.
    fn find_in<T>(&self, closure: Id, wanted: &impl Fn(Id) -> Option<T>, seen: &mut BTreeSet<Id>) -> Option<T> {
        seen.insert(closure).then_some(())?;
        self.tree.subtree(closure).find_map(|id| {
            wanted(id)
                .or_else(|| self.named_by(id).into_iter().find_map(|(inner, _)| self.find_in(inner, wanted, seen)))
        })
    }

    /// The names of the closures and the helpers whose effects show outside an iteration, or that may read such effects.
    pub fn effectful(&self) -> BTreeSet<String> {
        let (tree, named) = (&self.tree, self.tree.ids().flat_map(|id| self.named_by(id)));
        let touches = |id: Id| (reads_state(tree, id) || visible_effect(tree, id).is_some()).then_some(());
        BTreeSet::from_iter(named)
            .into_iter()
            .filter(|&(it, _)| self.find_in(it, &touches, &mut BTreeSet::new()).is_some())
            .map(|(_, name)| name)
            .collect()
    }

    /// Why the loop or the chain `id` must make its calls in order, if it must.
    pub fn visible_effect(&self, id: Id, options: &Options) -> Option<Refusal> {
        let (tree, mut seen) = (&self.tree, BTreeSet::new());
        let repeats = |part: Id| {
            tree[id].kind != Kind::For || part > tree[id].kids[0] || tree[part].repeater != tree[id].repeater
        };
        let mut uses = tree
            .subtree(id)
            .filter(|&part| repeats(part))
            .flat_map(|part| self.named_by(part).into_iter().map(move |it| (part, it)));
        uses.find_map(|(part, (closure, name))| {
            let (effect, what) = Some(closure)
                .filter(|_| !options.pure.covers(&name))
                .and_then(|it| self.find_in(it, &|id| Some((id, visible_effect(tree, id)?)), &mut seen))?;
            Some(diagnostics::effect_behind(tree, part, &name, effect, &what))
        })
    }
}

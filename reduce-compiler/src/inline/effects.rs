//! The effects that closures and helpers are seen to have, whether they are inlined or not.

use super::Helpers;
use crate::analysis::visible_effect;
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Kind, Origin, Style};
use crate::syntax::Options;
use std::collections::BTreeSet;

impl Helpers {
    /// The closures that the node `id` may call or pass on. Only their names are asked.
    fn named_by(&self, id: Id) -> Vec<(Id, String)> {
        let tree = &self.tree;
        let (name, is_method) = match &tree[id].kind {
            &Kind::Var(var) => {
                let Origin::Local { value: Some(value), .. } = tree.origin(var) else { return Vec::new() };
                return Vec::from_iter(tree.is_closure(value).then(|| (value, tree.vars[var].shown.clone())));
            }
            Kind::Call(callee) if callee.style == Style::Method && callee.is_opaque => {
                (Some(callee.name.clone()), true)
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

    /// The first node of `closure`, or of what that calls, whose effect shows outside an iteration.
    fn effect_in(&self, closure: Id, seen: &mut BTreeSet<Id>) -> Option<(Id, String)> {
        seen.insert(closure).then_some(())?;
        self.tree.subtree(closure).find_map(|id| {
            let own = visible_effect(&self.tree, id).map(|name| (id, name));
            own.or_else(|| self.named_by(id).into_iter().find_map(|(inner, _)| self.effect_in(inner, seen)))
        })
    }

    /// The names of the closures and the helpers that have such an effect.
    pub fn effectful(&self) -> BTreeSet<String> {
        let named = self.tree.ids().flat_map(|id| self.named_by(id));
        BTreeSet::from_iter(named)
            .into_iter()
            .filter(|&(it, _)| self.effect_in(it, &mut BTreeSet::new()).is_some())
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
            let (effect, what) =
                Some(closure).filter(|_| !options.pure.covers(&name)).and_then(|it| self.effect_in(it, &mut seen))?;
            Some(diagnostics::effect_behind(tree, part, &name, effect, &what))
        })
    }
}

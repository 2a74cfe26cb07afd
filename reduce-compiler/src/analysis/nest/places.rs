//! Whether a nest changes and names places only in the ways that have been found, so that each can be borrowed for all of it.

use super::{Reader, is_moved};
use crate::analysis::{Mention, changes};
use crate::ir::{Id, Origin};

impl Reader<'_> {
    /// Whether `place` can be borrowed mutably beside the `others`. Two fields can be only if no `Deref` stands between them and
    /// their variable.
    fn is_apart(&self, place: Id, others: impl Iterator<Item = Id>) -> bool {
        let tree = self.tree;
        let Some(path) = tree.outer_path(place) else { return false };
        let var = &tree.vars[path.var];
        let is_plain = var.name.text == "self" || var.hints.is_exclusive;
        others.filter_map(|other| tree.outer_path(other)).all(|other| {
            other.var != path.var || is_plain && other.fields.first() != path.fields.first() && !other.overlaps(&path)
        })
    }

    pub(super) fn check_places(&self) -> Option<()> {
        let (tree, nest) = (self.tree, &self.nest);
        let bases = |is_written| nest.arrays.iter().filter(move |it| it.is_written == is_written).map(|it| it.base);
        let is_known = |place: Id| {
            let is_array = bases(true).any(|base| tree.path(base) == tree.path(place));
            is_array || self.is_assigned_variable(place) || nest.is_in_sequel(tree, place)
        };
        let read = || bases(false).chain(nest.captures.iter().flatten().copied());
        let sequel = || nest.sequel.iter().flat_map(|&statement| tree.subtree(statement));
        let mentions = || {
            sequel()
                .filter_map(|id| Mention::of(tree, id))
                .filter(|it| tree.origin(it.path.var) == Origin::Outer)
                .map(|it| it.top)
        };
        // A field that is only moved is copied before anything is borrowed.
        let is_copied =
            |place: Id| nest.captures.iter().any(|it| it.contains(&place) && it.iter().all(|&it| is_moved(tree, it)));
        let borrowed = || read().filter(|&place| !is_copied(place));
        let others = |base: Id| bases(true).filter(move |&other| other != base).chain(borrowed()).chain(mentions());
        let is_sound = changes(tree, tree.root()).iter().all(|change| is_known(change.top))
            && read().all(|place| self.facts.is_invariant(place))
            && bases(true).all(|base| self.is_apart(base, others(base)))
            && mentions().all(|place| self.facts.is_invariant(place) || self.is_apart(place, borrowed()))
            && !(nest.has_opaque_calls && sequel().any(|id| tree.is_opaque(id)));
        (is_sound && (bases(true).next().is_some() || !nest.sequel.is_empty())).then_some(())
    }
}

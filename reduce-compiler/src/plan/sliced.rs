//! The containers whose elements an inner loop takes as a slice before it starts. That changes no result.
//!
//! In `for j in 0..m { sums[j] += rows[i][j] }` LLVM must assume that the store changes where the elements of `rows[i]` are. With
//! the slice in registers it can use vectors.

use super::{Layout, Planner};
use crate::analysis::parts::suits_slice;
use crate::analysis::{Mention, Share, Store, Symbol, is_long, is_used_by_value};
use crate::ir::{Id, Kind, Tree, VarId};
use std::collections::BTreeMap;

/// The rows that an iteration has to itself, and that it takes as slices when it starts.
#[derive(Default)]
pub struct Rows {
    pub stores: Vec<usize>,
    /// Variables of the loop's pattern.
    pub items: Vec<VarId>,
}

/// Whether a slice can stand for a row in all its `uses`, and an inner loop stores to it.
fn is_swept(tree: &Tree, uses: &[Id]) -> bool {
    let is_stored = |&id: &Id| {
        let is_indexed = tree.projection_of(id).is_some() && tree.assignment_to(tree.whole_place(id)).is_some();
        is_indexed && tree.repeaters(id).any(|inner| is_long(tree, inner))
    };
    uses.iter().all(|&id| suits_slice(tree, id)) && uses.iter().any(is_stored)
}

/// Whether `id` is the counter of the loop `inner`, which goes over a range.
fn is_counter(tree: &Tree, inner: Id, id: Id) -> bool {
    tree.range_of(inner).is_some() && tree.var(id).is_some() && tree.var(id) == tree.pattern(inner).variable()
}

/// Whether `index` is computed from that counter, and so is an integer.
fn is_counted(tree: &Tree, inner: Id, index: Id) -> bool {
    match tree[index].kind {
        Kind::Binary(_) | Kind::Cast(_) => tree[index].kids.iter().any(|&kid| is_counted(tree, inner, kid)),
        _ => is_counter(tree, inner, index),
    }
}

/// Whether the loop `inner` writes to memory.
fn stores(tree: &Tree, inner: Id) -> bool {
    let is_far = |base: Id| matches!(tree[base].kind, Kind::Index | Kind::Deref);
    tree.subtree(inner).any(|id| tree.is_assignment(id) && tree.bases(tree[id].kids[0]).any(is_far))
}

/// Whether the loop `inner` only copies elements out of `container`, so that it may be borrowed meanwhile.
fn is_only_read(tree: &Tree, inner: Id, container: &Mention) -> bool {
    let is_read = |access: Id| {
        let place = tree.whole_place(access);
        is_used_by_value(tree, access) && !tree[place].parent.is_some_and(|user| tree.is_opaque(user))
    };
    let mut related = tree.subtree(inner).filter_map(|id| Mention::of(tree, id));
    related.all(|it| !it.path.overlaps(&container.path) || it.writer.is_none() && it.access.is_some_and(is_read))
}

impl Planner<'_> {
    /// Whether the last stage has the node `id` as written before the loop `inner`, with the value that it has inside.
    fn is_at_hand(&self, layout: &Layout, inner: Id, id: Id) -> bool {
        let tree = self.tree;
        let is_plain = match tree[id].kind {
            Kind::Var(var) => {
                let is_subscript = tree.ancestors(id).chain([id]).any(|part| part < inner && tree.is_subscript(part));
                !(tree.is_bound_in(var, inner) || is_subscript && tree.vars[var].may_change())
                    && self.classes.groups.iter().all(|group| !group.cycle.vars.contains(&var))
            }
            ref kind => matches!(kind, Kind::Literal(_) | Kind::Field(_) | Kind::Deref | Kind::Index | Kind::Cast(_)),
        };
        is_plain
            && matches!(self.places.symbol(id), None | Some(Symbol::Local(_)))
            && layout.tape.binary_search(&id).is_err()
    }

    /// The inner loop that should take the container of `access` as a slice.
    fn slicer(&self, layout: &Layout, access: Id) -> Option<Id> {
        let (tree, last) = (self.tree, layout.stages.last()?);
        let (&[container, index], inner) = (&tree[access].kids[..], tree[access].repeater?) else { return None };
        let mention = Mention::of(tree, tree.base(container))?;
        let is_written = tree.outer_path(mention.top).is_some_and(|path| self.facts.effects.is_written(&path));
        let is_safe = |&subscript: &Id| tree.subtree(subscript).all(|id| tree[id].kind != Kind::Index);
        let pays = tree[inner].kind == Kind::For
            && is_long(tree, inner)
            && is_counted(tree, inner, index)
            && stores(tree, inner);
        (pays
            && !is_written
            && last.runs(access)
            && tree.indices(container).iter().all(is_safe)
            && tree.subtree(container).all(|id| self.is_at_hand(layout, inner, id))
            && is_only_read(tree, inner, &mention))
        .then_some(inner)
    }

    pub(super) fn rows(&self) -> Rows {
        let (tree, code, stores) = (self.tree, self.facts.code, &self.places.stores);
        let is_row = |store: &Store| matches!(store.share, Share::Element(_)) && is_swept(tree, &store.accesses);
        let is_item = |&var: &VarId| {
            let is_swept_in =
                |tree: &Tree| is_swept(tree, &Vec::from_iter(tree.ids().filter(|&id| tree.var(id) == Some(var))));
            !tree.vars[var].mutable && is_swept_in(tree) && is_swept_in(code.plain.tree())
        };
        Rows {
            stores: (0..stores.len()).filter(|&store| is_row(&stores[store])).collect(),
            items: code.source.lent(&code.pattern).into_iter().filter(is_item).collect(),
        }
    }

    /// Each such container, with its loop. One that has `lanes` is expanded by itself.
    pub(super) fn sliced(&self, layout: &Layout, has_lanes: impl Fn(Id) -> bool) -> BTreeMap<Id, Id> {
        let tree = self.tree;
        let accesses = tree.ids().filter(|&id| tree[id].kind == Kind::Index);
        let sliced = accesses.filter_map(|access| Some((tree[access].kids[0], self.slicer(layout, access)?)));
        sliced.filter(|&(_, inner)| !has_lanes(inner)).collect()
    }
}

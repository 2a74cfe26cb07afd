//! The places that the user's own loop assigns, and can be given as parameters. That changes no result.
//!
//! A stage that reads `self.a[i]` takes the address of `self`. LLVM must then assume that a store to `self.b[i]` changes every field, also in
//! the copies of the loop that run as written. It knows better if `self.b` is a parameter.

use super::Mention;
use super::parts::suits_slice;
use crate::ir::{Id, Kind, Origin, Path, Tree};

pub struct Assigned {
    pub uses: Vec<Id>,
    /// Whether a slice can stand for it, if it is a `Vec`.
    pub suits_slice: bool,
    /// Whether it is named by a `&mut` to it.
    pub is_reference: bool,
}

/// Whether `mention` may give a value to a place that has none, which a closure cannot do.
fn may_initialize(tree: &Tree, Mention { path, access, writer, .. }: &Mention) -> bool {
    let is_borrowed = !path.fields.is_empty() && tree.vars[path.var].is_reference();
    access.is_none() && !is_borrowed && writer.is_some_and(|it| tree[it].kind == Kind::Assign(None))
}

/// Whether the subtree `id` means the same inside a closure.
fn fits_closure(tree: &Tree, id: Id) -> bool {
    let fits = |part: Id| match tree[part].kind {
        Kind::Jump { .. } => tree[part].target.is_some_and(|target| tree.contains(id, target)),
        Kind::Return | Kind::Exit | Kind::Try | Kind::Closure { .. } | Kind::Item { .. } | Kind::Foreign(_) => false,
        Kind::Var(var) => {
            tree.is_bound_in(var, id) || !Mention::of(tree, part).is_some_and(|it| may_initialize(tree, &it))
        }
        _ => tree[part].syntax.verbatim.is_none(),
    };
    tree.subtree(id).all(fits)
}

/// Whether the subtree `id` reads through a field or a `Vec`, whose address a stage takes. A shared slice is only a value.
fn reads_through_addresses(tree: &Tree, id: Id, mentions: &[Mention]) -> bool {
    mentions.iter().any(|Mention { path, access, .. }| {
        let hints = &tree.vars[path.var].hints;
        let is_far = !path.fields.is_empty() || access.is_some() && !(hints.nesting.is_shared || hints.is_exclusive);
        is_far && !tree.is_bound_in(path.var, id)
    })
}

/// The fields and the containers that the subtree `id` assigns, in whole or in part, and reaches in no other way.
pub fn assigned_places(tree: &Tree, id: Id) -> Vec<Assigned> {
    let mentions = tree.subtree(id).filter_map(|part| Mention::of(tree, part));
    let (mentions, mut paths) =
        (Vec::from_iter(mentions.filter(|it| tree.origin(it.path.var) != Origin::Item)), Vec::new());
    for Mention { path, access, writer, .. } in &mentions {
        let var = &tree.vars[path.var];
        let is_lendable = (var.mutable || var.hints.is_exclusive) && !(var.hints.is_guard || var.is_ours);
        let is_in_memory = !path.fields.is_empty() || access.is_some() && var.name.text != "self";
        let is_assigned = writer.is_some_and(|it| tree.is_assignment(it)) && !tree.is_bound_in(path.var, id);
        if is_lendable && is_in_memory && is_assigned && !paths.contains(&path) {
            paths.push(path);
        }
    }
    let assigned = |path: &Path| {
        let related = mentions.iter().filter(|it| it.path.overlaps(path));
        let is_whole = |it: &Mention| it.path == *path && tree.bases(it.top).all(|base| tree[base].kind != Kind::Deref);
        let uses = related.map(|it| is_whole(it).then_some(it.top)).collect::<Option<Vec<_>>>()?;
        let suits_slice = uses.iter().all(|&it| suits_slice(tree, it));
        let is_reference = path.fields.is_empty() && tree.vars[path.var].hints.is_exclusive;
        (suits_slice || !path.fields.is_empty()).then_some(Assigned { uses, suits_slice, is_reference })
    };
    let pays = !paths.is_empty() && reads_through_addresses(tree, id, &mentions) && fits_closure(tree, id);
    paths.into_iter().filter(|_| pays).filter_map(assigned).collect()
}

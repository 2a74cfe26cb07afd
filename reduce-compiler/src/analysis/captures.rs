//! The places that decide whether a loop's closures are `Sync`, as far as they can be named where the loop is.
//!
//! For `p.k` a closure captures all of `p` if that is a shared reference or has a `Deref`, so rustc is asked about each such *prefix*.
//! If the loop is in a closure of the user's, that question would make it capture the prefix too. It could then move a field that it
//! has left alone, or borrow one that is on loan.

use super::Mention;
use crate::ir::{Id, Indirection, Kind, Path, Tree, VarId};
use crate::syntax::{Options, is_in};
use std::collections::BTreeMap;

/// How the closures and the `async` blocks around a loop capture one variable.
#[derive(Clone)]
struct Capture {
    /// Whether one of them takes it along.
    moves: bool,
    /// Its places that may be changed or moved outside them.
    lent: Vec<Path>,
}

/// The variables that reach a loop through such closures, field by field.
#[derive(Clone, Default)]
pub struct Enclosure(BTreeMap<VarId, Capture>);

/// What rustc is asked about.
#[derive(Clone, Default)]
pub struct Captured {
    pub places: Vec<Path>,
    /// Each matters only if it has a `Deref`.
    pub prefixes: Vec<Path>,
    /// The shared references whose referents stand for such a prefix.
    pub references: Vec<VarId>,
    /// Whether one of the places is a closure, of which rustc cannot be asked whether it is `Sync`.
    pub has_closure: bool,
    /// Whether the loop stays on one thread, as rustc cannot be asked and must not refuse it. That is so for a prefix that can be
    /// neither named nor left out, and for a closure in a loop that the user has not asked for.
    pub is_doubtful: bool,
}

/// Whether `mention` may change its place or move out of it.
fn may_take(tree: &Tree, Mention { top, path, access, writer }: &Mention) -> bool {
    let (var, place) = (&tree.vars[path.var], tree.whole_place(*top));
    let is_read = matches!(tree.user(place), Some(Kind::Binary(_) | Kind::Cast(_) | Kind::Borrow { .. } | Kind::Index));
    let may_be_owned = !(var.hints.is_exclusive || var.name.text == "self") && access.is_none();
    let is_lent =
        tree[place].parent.and_then(|user| tree.callee(user)).is_some_and(|it| it.is_method() || it.is_macro());
    writer.is_some() || var.may_change() && is_lent || may_be_owned && !is_read
}

/// Whether `closure` takes what it captures with it, as one that moves or that goes to another thread does.
fn takes_along(tree: &Tree, closure: Id) -> bool {
    let is_sent =
        tree[closure].parent.and_then(|call| tree.callee(call)).is_some_and(|it| is_in("join spawn", &it.name));
    is_sent || tree[closure].kind != Kind::Closure { moves: false }
}

impl Enclosure {
    /// That of the loop or chain `id` of a function's `tree`.
    pub fn of(tree: &Tree, id: Id) -> Self {
        let closures = Vec::from_iter(tree.ancestors(id).filter(|&outer| tree.captures(outer)));
        let Some(&innermost) = closures.first() else { return Self::default() };
        let mut captures = BTreeMap::new();
        for mention in tree.ids().filter_map(|part| Mention::of(tree, part)) {
            let var = mention.path.var;
            if tree.is_bound_in(var, innermost) {
                continue;
            }
            let moves = |&it: &Id| !tree.is_bound_in(var, it) && takes_along(tree, it);
            let capture =
                captures.entry(var).or_insert_with(|| Capture { moves: closures.iter().any(moves), lent: Vec::new() });
            capture
                .lent
                .extend((!tree.contains(innermost, mention.top) && may_take(tree, &mention)).then_some(mention.path));
        }
        Self(captures)
    }

    pub fn has(&self, var: VarId) -> bool {
        self.0.contains_key(&var)
    }

    /// The questions for closures that read these outer `places` of `tree`.
    pub fn captured(&self, tree: &Tree, places: Vec<Path>, options: &Options) -> Captured {
        let has_closure = places.iter().any(|path| tree.vars[path.var].hints.is_closure);
        let mut all = Captured { has_closure, is_doubtful: options.is_quiet && has_closure, ..Captured::default() };
        for (Path { var, fields }, len) in places.iter().flat_map(|it| (0..it.fields.len()).map(move |len| (it, len))) {
            let (prefix, hints) = (Path { var: *var, fields: fields[..len].to_vec() }, &tree.vars[*var].hints);
            let is_contested = |Capture { moves, lent }: &Capture| {
                *moves && !hints.is_exclusive || lent.iter().any(|it| it.fields.starts_with(&prefix.fields))
            };
            match (self.0.get(var), hints.indirection) {
                (Some(_), Indirection::Shared) if len == 0 => all.references.push(*var),
                (Some(_), Indirection::Direct) if len == 0 => {}
                (Some(capture), Indirection::Direct | Indirection::Unknown) if is_contested(capture) => {
                    all.is_doubtful = true;
                }
                _ => all.prefixes.push(prefix),
            }
        }
        Captured { places, ..all }
    }
}

//! The places that decide whether a loop's closures are `Sync`, as far as they can be named where the loop is.
//!
//! For `p.k` a closure captures all of `p` if that is a shared reference or has a `Deref`, so rustc is asked about each such *prefix*.
//! If the loop is in a closure of the user's, that question would make it capture the prefix too. It could then move a field that it
//! has left alone, or borrow one that is on loan.

use super::Mention;
use crate::ir::{Foreign, Id, Indirection, Kind, Path, Tree, VarId};
use crate::syntax::Options;
use std::collections::BTreeMap;

/// How the closures and the `async` blocks around a loop capture one variable.
#[derive(Clone)]
struct Capture {
    moves: bool,
    /// Its places that may be changed outside them.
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
    /// Whether the loop stays on one thread, as rustc cannot be asked and must not refuse it. That is so for a prefix that can be
    /// neither named nor left out, and for a closure in a loop that the user has not asked for.
    pub is_doubtful: bool,
}

impl Enclosure {
    /// That of the loop or chain `id` of a function's `tree`.
    pub fn of(tree: &Tree, id: Id) -> Self {
        let is_closure = |&outer: &Id| tree.is_closure(outer) || tree[outer].kind == Kind::Foreign(Foreign::Async);
        let closures = Vec::from_iter(tree.ancestors(id).filter(is_closure));
        let Some(&innermost) = closures.first() else { return Self::default() };
        let mut captures = BTreeMap::new();
        for mention in tree.ids().filter_map(|part| Mention::of(tree, part)) {
            let var = mention.path.var;
            if tree.is_bound_in(var, innermost) {
                continue;
            }
            let moves = |&it: &Id| !tree.is_bound_in(var, it) && tree[it].kind != Kind::Closure { moves: false };
            let capture =
                captures.entry(var).or_insert_with(|| Capture { moves: closures.iter().any(moves), lent: Vec::new() });
            let may_change = mention.writer.is_some()
                || tree.vars[var].may_change() && tree.method_on(tree.whole_place(mention.top)).is_some();
            capture.lent.extend((may_change && !tree.contains(innermost, mention.top)).then_some(mention.path));
        }
        Self(captures)
    }

    pub fn has(&self, var: VarId) -> bool {
        self.0.contains_key(&var)
    }

    /// The questions for closures that read these outer `places` of `tree`.
    pub fn captured(&self, tree: &Tree, places: Vec<Path>, options: &Options) -> Captured {
        let has_closure = places.iter().any(|path| tree.vars[path.var].hints.is_closure);
        let mut all = Captured { is_doubtful: options.is_quiet && has_closure, ..Captured::default() };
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

//! What some code calls and does, for a reader who has the whole crate at hand.

use super::{reads_state, visible_effect};
use crate::ir::{ADAPTERS, CONSUMING, Callee, Foreign, ITERATING, Id, Kind, MAKERS, Origin, Style, Tree};
use crate::syntax::is_in;
use std::collections::BTreeSet;

/// More methods of std that touch only what they are given. The planner need not know them.
const SELF_CONTAINED: &str = "and_modify as_mut as_mut_slice binary_search_by binary_search_by_key capacity clone_from_slice \
    concat copy_within for_each get_unchecked join or_default or_insert or_insert_with partition partition_point peek \
    reserve split_at_checked try_for_each unzip";

const WRITES_TEXT: &str = "write! writeln! write_fmt";

/// A function or a method that is called, or that is passed to an adapter.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Call {
    pub name: String,
    /// The segment of its path before the name.
    pub owner: Option<String>,
    pub is_method: bool,
    /// Whether the standard library has nothing of this name that is known to keep to its arguments.
    pub is_unknown: bool,
}

#[derive(Clone, Default, Debug)]
pub struct Conduct {
    pub calls: BTreeSet<Call>,
    /// The first thing that it is seen to do and whose order may show, or that cannot be read.
    pub hazard: Option<String>,
    /// The same, apart from writing formatted text, as a `Display` does to the formatter that it is given.
    pub hazard_beyond_text: Option<String>,
}

/// The closure that the variable `id` holds.
fn closure_in(tree: &Tree, id: Id) -> Option<Id> {
    let Origin::Local { value, .. } = tree.origin(tree.var(id)?) else { return None };
    value.filter(|&value| tree.is_closure(value))
}

/// Whether `id` changes a static, or writes through what may be a raw pointer.
fn writes_unsafely(tree: &Tree, id: Id) -> bool {
    let is_reference = |pointer: Id| {
        let pointer = tree.resolve(pointer);
        tree.hints(pointer).is_exclusive || tree.callee(pointer).is_some_and(|callee| callee.name.ends_with("_mut"))
    };
    let is_suspect = match tree[id].kind {
        Kind::Constant(_) => true,
        Kind::Deref => !is_reference(tree[id].kids[0]),
        _ => false,
    };
    is_suspect && tree.changer_of(tree.whole_place(id)).is_some()
}

fn hazard(tree: &Tree, id: Id, is_unsafe: bool) -> Option<String> {
    let is_unsafe = is_unsafe || tree.ancestors(id).any(|outer| tree[outer].kind == Kind::Unsafe);
    let held = tree[id].kids.last().copied().filter(|_| tree.callee(id).is_some_and(|it| it.style == Style::Function));
    match (visible_effect(tree, id), &tree[id].kind) {
        (Some(effect), _) => Some(format!("uses `{effect}`")),
        (_, Kind::Foreign(Foreign::Macro(name))) => Some(format!("uses the macro `{name}!`")),
        (_, Kind::Foreign(Foreign::Async)) => Some("is `async`".to_owned()),
        (_, Kind::Call(callee)) if reads_state(tree, id) => Some(format!("reads shared state by `{}`", callee.name)),
        _ if is_unsafe && writes_unsafely(tree, id) => Some(format!("changes `{}` in `unsafe` code", tree.text(id))),
        _ => held
            .filter(|&it| !matches!(tree[it].kind, Kind::Constant(_)) && !tree.is_closure(it))
            .filter(|&it| closure_in(tree, it).is_none())
            .map(|it| format!("calls `{}`, which may be any function", tree.text(it))),
    }
}

fn calls(tree: &Tree, id: Id, callee: &Callee) -> Vec<Call> {
    let is_method = callee.is_method();
    let is_named = is_method || tree[id].kids.last().is_some_and(|&it| matches!(tree[it].kind, Kind::Constant(_)));
    let is_standard = callee.mutates_receiver()
        || is_method
            && [ADAPTERS, CONSUMING, ITERATING, MAKERS, SELF_CONTAINED].iter().any(|names| is_in(names, &callee.name));
    let is_unknown = callee.is_opaque && callee.given.is_empty() && !is_standard;
    let own = Call { name: callee.name.clone(), owner: callee.owner.clone(), is_method, is_unknown };
    // Only a closure can be followed through a variable, and its body is read where it is written.
    let passed = tree.arguments(id).iter().filter(|&&it| closure_in(tree, it).is_none());
    let passed = passed.map(|&it| (matches!(tree[it].kind, Kind::Constant(_)), Callee::function(tree, it)));
    let passed = passed.filter_map(|(is_path, Callee { name, owner, is_opaque, .. })| {
        let is_unknown = is_opaque && (callee.given.contains(&name) || is_path && name.starts_with(char::is_lowercase));
        (is_unknown || is_path).then_some(Call { name, owner, is_method: false, is_unknown })
    });
    passed.chain((is_named && !callee.is_macro()).then_some(own)).collect()
}

impl Conduct {
    /// That of code which cannot be read, for this `reason`.
    pub fn unreadable(reason: &str) -> Self {
        Self { calls: BTreeSet::new(), hazard: Some(reason.to_owned()), hazard_beyond_text: Some(reason.to_owned()) }
    }

    /// That of the code `root`, with the closures that it names. The source of a `for` loop runs once, and is left out.
    pub(crate) fn of(tree: &Tree, root: Id, is_unsafe: bool) -> Self {
        let runs_once = |id: Id| {
            tree[root].kind == Kind::For
                && tree.contains(tree[root].kids[0], id)
                && tree[id].repeater == tree[root].repeater
        };
        let (mut conduct, mut work, mut seen) = (Self::default(), vec![root], BTreeSet::new());
        while let Some(code) = work.pop() {
            for id in tree.subtree(code) {
                work.extend(closure_in(tree, id).filter(|&closure| seen.insert(closure)));
                if !runs_once(id) {
                    let hazard = hazard(tree, id, is_unsafe);
                    let is_text = visible_effect(tree, id).is_some_and(|effect| is_in(WRITES_TEXT, &effect));
                    conduct.hazard_beyond_text = conduct.hazard_beyond_text.or(hazard.clone().filter(|_| !is_text));
                    conduct.hazard = conduct.hazard.or(hazard);
                    conduct.calls.extend(tree.callee(id).into_iter().flat_map(|callee| calls(tree, id, callee)));
                }
            }
        }
        conduct
    }
}

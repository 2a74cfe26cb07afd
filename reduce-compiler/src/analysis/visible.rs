//! The effects that show outside an iteration, though they compile on a shared reference.

use crate::ir::{Callee, Foreign, Id, Kind, OUTPUT, Tree, VISIBLE_FUNCTIONS, VISIBLE_METHODS};
use crate::syntax::is_in;

/// The methods that read what a shared reference lets others change.
const READS_STATE: &str = "borrow elapsed load now read try_borrow try_read";

/// Whether the node `id` may read what other code changes through a shared reference or a pointer.
pub fn reads_state(tree: &Tree, id: Id) -> bool {
    tree[id].kind == Kind::Unsafe
        || matches!(tree.method(id, "get"), Some([_]))
        || tree.callee(id).is_some_and(|callee| callee.is_opaque && is_in(READS_STATE, &callee.name))
}

fn has_visible_effect(tree: &Tree, id: Id, callee: &Callee) -> bool {
    if !callee.is_method() {
        let is_qualified =
            callee.owner.as_ref().is_some_and(|owner| is_in(VISIBLE_FUNCTIONS, &format!("{owner}::{}", callee.name)));
        return !callee.is_macro() && (is_qualified || is_in(VISIBLE_FUNCTIONS, &callee.name));
    }
    let is_ordering =
        |&argument: &Id| tree.constant_name(argument).is_some_and(|name| is_in("AcqRel Relaxed Release SeqCst", &name));
    is_in(VISIBLE_METHODS, &callee.name)
        || tree.method(id, "store swap").is_some_and(|arguments| arguments.iter().any(is_ordering))
        || tree.method(id, "write").is_some_and(|arguments| arguments.len() == 1)
}

/// What a message calls the node `id`, if it has such an effect.
pub fn visible_effect(tree: &Tree, id: Id) -> Option<String> {
    match &tree[id].kind {
        Kind::Foreign(Foreign::Macro(name)) => is_in(OUTPUT, name).then(|| format!("{name}!")),
        Kind::Call(callee) => has_visible_effect(tree, id, callee).then(|| callee.name.clone()),
        // Only a `static mut` can be changed so.
        Kind::Constant(_) if tree.ancestors(id).any(|outer| tree[outer].kind == Kind::Unsafe) => {
            tree.changer_of(tree.whole_place(id)).and(tree.constant_name(id))
        }
        _ => None,
    }
}

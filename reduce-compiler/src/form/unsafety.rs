//! Loops in and around `unsafe` code. The only unsafe operation that is understood is `get_unchecked`, which becomes indexing.

use crate::ir::{Edit, Id, Kind, Tree, node};
use crate::syntax::{Options, is_in};
use quote::quote;

/// The unsafe methods of std's pointers and containers.
const UNSAFE_METHODS: &str =
    "add as_mut as_ref assume_init offset read set_len sub uget uget_mut unwrap_unchecked write";

/// Whether `call` is a `get_unchecked` of what may well be a slice.
fn is_unchecked(tree: &Tree, call: Id) -> bool {
    let Some(&[receiver, index]) = tree.method(call, "get_unchecked get_unchecked_mut") else { return false };
    !tree.is_list(index) && !tree.hints(receiver).is_generic
}

/// Puts indexing in the place of each `get_unchecked` in the subtree `id`.
pub(super) fn index_unchecked(edit: &mut Edit<'_>, id: Id) {
    let tree = edit.tree;
    for call in tree.subtree(id).filter(|&call| is_unchecked(tree, call)) {
        let [base, index] = [0, 1].map(|kid| node(tree[call].kids[kid]));
        let mutability = tree.method(call, "get_unchecked_mut").map(|_| quote!(mut));
        let is_base =
            tree.projection_of(call).is_some() || tree.method_on(call).is_some_and(|it| is_unchecked(tree, it.0));
        match tree[call].parent.filter(|&user| tree[user].kind == Kind::Deref) {
            Some(deref) => edit.replace(deref, quote!(#base[#index])),
            None if is_base => edit.replace(call, quote!(#base[#index])),
            None => edit.replace(call, quote!(&#mutability #base[#index])),
        }
    }
}

/// Takes the keyword off the `unsafe` block `id`, if it seems to be only for `get_unchecked`. Any other unsafe operation is then a
/// compile error, though not in our words.
pub(super) fn make_checked(edit: &mut Edit<'_>, id: Id, options: &Options) {
    let tree = edit.tree;
    let may_be_unsafe = |call: Id| {
        let Some(callee) = tree.callee(call).filter(|callee| !callee.is_macro() && !is_unchecked(tree, call)) else {
            return false;
        };
        !callee.is_method()
            || callee.is_opaque
                && (options.is_quiet || callee.name.contains("unchecked") || is_in(UNSAFE_METHODS, &callee.name))
    };
    if !tree.subtree(id).any(|call| is_unchecked(tree, call)) || tree.subtree(id).any(may_be_unsafe) {
        return;
    }
    index_unchecked(edit, id);
    let block = tree[id].kids[0];
    let is_one_value = tree[block].kind == Kind::Block { has_tail: true } && tree[block].kids.len() == 1;
    edit.replace(id, node(if is_one_value { tree[block].kids[0] } else { block }));
}

/// Whether the node `part` of the loop `id`, all of which is `unsafe` code, may be an unsafe operation.
///
/// A raw pointer that comes from outside or from the items is not `Sync`, and the loop then runs as written. So this looks for
/// the ways to make one, and to hide one.
pub fn may_be_unsafe(tree: &Tree, id: Id, part: Id, options: &Options) -> bool {
    let is_repeated = tree.repeaters(part).any(|outer| tree.contains(id, outer));
    is_repeated
        && match &tree[part].kind {
            Kind::Call(callee) => {
                callee.is_opaque && !callee.is_vouched(&options.pure) && !is_unchecked(tree, part)
                    || callee.name == "as_ptr"
            }
            Kind::Cast(ty) => matches!(**ty, syn::Type::Ptr(_) | syn::Type::Infer(_)),
            Kind::Let => matches!(tree.pattern(part).ty(), Some(syn::Type::Ptr(_))),
            Kind::Constant(_) => tree.changer_of(tree.whole_place(part)).is_some(),
            Kind::Deref => {
                let pointer = tree.resolve(tree[part].kids[0]);
                let is_item =
                    |var| tree.binder(var).is_some_and(|it| tree.contains(id, it) && tree[it].kind != Kind::Let);
                let is_reference =
                    tree.hints(pointer).is_exclusive || matches!(tree[pointer].kind, Kind::Borrow { .. });
                !(is_reference || is_unchecked(tree, pointer) || tree.var(pointer).is_some_and(is_item))
            }
            _ => false,
        }
}

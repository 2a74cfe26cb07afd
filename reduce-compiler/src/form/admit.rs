//! What a body may have at all.
//!
//! Code that ends by leaving the loop becomes one [`Kind::Exit`] node. Only the user's own loop ever runs it, so it may do
//! anything. In what is left, `get_unchecked` becomes indexing, and anything that the compiler cannot read is refused.

use crate::analysis::visible_effect;
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Aggregate, Edit, Foreign, Id, Kind, Loop, Origin, Tree, node};
use crate::syntax::Options;
use quote::quote;

/// A few steps of the analysis compare nodes in pairs.
const MOST_NODES: usize = 20_000;

fn is_exit(tree: &Tree, id: Id) -> bool {
    let leaves = |id: Id| tree[id].kind == Kind::Return || tree.is_jump(id) && tree[id].target.is_none();
    let ends_so = |&last: &Id| {
        let last = if tree[last].kind == Kind::Statement { tree[last].kids[0] } else { last };
        leaves(last) && !(tree[id].first..tree[last].first).any(|earlier| tree.is_jump(earlier))
    };
    (leaves(id) || tree.is_block(id) && !tree.is_breakable(id) && tree[id].kids.last().is_some_and(ends_so))
        && tree.closure_around(id).is_none()
}

/// Puts indexing in the place of `get_unchecked`, if that is all that the `unsafe` block `id` is for. Any other unsafe
/// operation is then a compile error, though not in our words.
fn make_checked(edit: &mut Edit<'_>, id: Id) {
    let tree = edit.tree;
    let is_unchecked = |&call: &Id| matches!(tree.method(call, "get_unchecked get_unchecked_mut"), Some([_, _]));
    let calls = Vec::from_iter(tree.subtree(id).filter(is_unchecked));
    let calls_function = |call| tree.callee(call).is_some_and(|callee| !callee.is_method() && !callee.is_macro());
    if calls.is_empty() || tree.subtree(id).any(calls_function) {
        return;
    }
    for call in calls {
        let [base, index] = [0, 1].map(|kid| node(tree[call].kids[kid]));
        let mutability = tree.method(call, "get_unchecked_mut").map(|_| quote!(mut));
        match tree[call].parent.filter(|&user| tree[user].kind == Kind::Deref) {
            Some(deref) => edit.replace(deref, quote!(#base[#index])),
            None => edit.replace(call, quote!(&#mutability #base[#index])),
        }
    }
    let block = tree[id].kids[0];
    let is_one_value = tree[block].kind == Kind::Block { has_tail: true } && tree[block].kids.len() == 1;
    edit.replace(id, node(if is_one_value { tree[block].kids[0] } else { block }));
}

fn obstacle(tree: &Tree, id: Id) -> Option<Refusal> {
    let (node, name) = (&tree[id], tree[id].syntax.keyword.unwrap_or(tree[id].extent));
    let is_struct = |id: Id| {
        matches!(tree[id].kind, Kind::Aggregate(Aggregate::Struct { .. } | Aggregate::Range { .. }) | Kind::Call(_))
    };
    let is_assigned =
        || tree.is_overwritten(tree.ancestors(id).take_while(|&list| tree.is_list(list)).last().unwrap_or(id));
    if let Some(what) = visible_effect(tree, id) {
        return Some(diagnostics::visible_effect(name, &what));
    }
    Some(match &node.kind {
        Kind::Foreign(Foreign::Macro(called)) => diagnostics::unknown_macro(name, called),
        Kind::Foreign(Foreign::Async) => diagnostics::asynchronous(node.extent),
        Kind::Foreign(Foreign::Other(what)) => diagnostics::unsupported(node.extent, what),
        Kind::Unsafe => diagnostics::unsafe_code(name),
        _ if is_struct(id) && is_assigned() => {
            diagnostics::unsupported(node.extent, "an assignment that takes a struct apart")
        }

        Kind::Call(callee) if !callee.is_macro() && callee.trailing() == 1 => {
            let function = tree
                .var(*node.kids.last()?)
                .filter(|&var| tree.origin(var) == Origin::Outer && tree.vars[var].hints.is_stateful)?;
            diagnostics::stateful_call(name, &tree.vars[function].shown)
        }
        _ => return None,
    })
}

/// `code`, with its exits as single nodes; or the refusal of the first thing in it that no parallel loop may have.
pub fn admit(mut code: Loop, options: &Options) -> Result<Loop, Refusal> {
    let tree = &code.body;
    let is_conditional =
        |attribute: &&syn::Attribute| attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr");
    if let Some(attribute) = tree.ids().flat_map(|id| &tree[id].syntax.attributes).find(is_conditional) {
        return Err(diagnostics::conditional_code(attribute.into()));
    } else if tree.size() > MOST_NODES {
        return Err(diagnostics::too_large(code.keyword.into(), &format!("{MOST_NODES} expressions")));
    }
    let mut edit = Edit::new(tree, code.keyword);
    for id in tree.ids() {
        if is_exit(tree, id) {
            let exit = edit.built(Kind::Exit, quote!({}), Vec::new());
            edit.replace(id, exit);
        } else if tree[id].kind == Kind::Unsafe {
            make_checked(&mut edit, id);
        }
    }
    code.body = edit.apply(&code);
    code.body.vouch(&options.pure);
    // The arguments of a macro that cannot be read are not judged.
    let tree = &code.body;
    let is_hidden = |id| tree.ancestors(id).any(|outer| matches!(tree[outer].kind, Kind::Foreign(_) | Kind::Unsafe));
    tree.ids().find_map(|id| obstacle(tree, id).filter(|_| !is_hidden(id))).map_or(Ok(code.clone()), Err)
}

//! What a body may have at all.
//!
//! Code that ends by leaving the loop becomes one [`Kind::Exit`] node. Only the user's own loop ever runs it, so it may do
//! anything. In what is left, `get_unchecked` becomes indexing, and anything that the compiler cannot read is refused.

use super::subscripts;
use super::unsafety::{index_unchecked, make_checked};
use crate::analysis::{Mention, switches, visible_effect};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{ADAPTERS, Aggregate, Edit, Foreign, Id, Kind, Loop, Origin, Tree};
use crate::syntax::Options;
use crate::syntax::conditions::is_conditional;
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

/// Whether the closure `id`, or an iterator that holds it, goes into an outer variable. Each copy of the body would give it another type.
fn is_kept(tree: &Tree, id: Id) -> bool {
    let holds = |value: Id| {
        let mut parts =
            std::iter::successors(Some(tree.resolve(value)), |&it| Some(tree.resolve(tree.method(it, ADAPTERS)?[0])));
        parts.any(|part| {
            part == id
                || tree[part].kids.contains(&id)
                    && (tree.is_iterator(part, false) || tree.function(part, "Some").is_some())
        })
    };
    (id..=tree.root()).flat_map(|user| tree.kept_by(user)).any(|&value| holds(value))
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

        Kind::Closure { .. } if is_kept(tree, id) => {
            diagnostics::unsupported(node.extent, "a closure that is kept for later")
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

/// The refusal of `id`, if it passes an outer `&mut` to an opaque call. A slice is taken to be only read by one whose value is
/// used, and any place by such a method, if the user has asked for this function.
fn loan(code: &Loop, id: Id, options: &Options) -> Option<Refusal> {
    let (tree, path) = (&code.body, code.body.outer_path(id).filter(|path| !code.is_private(path))?);
    let (var, place) = (&tree.vars[path.var], tree.whole_place(id));
    let call = tree[place].parent.filter(|&call| tree.is_opaque(call))?;
    let is_lent = if tree.method_on(place).is_some() {
        options.is_quiet && var.may_change() && tree.mutator_on(place).is_none()
    } else if !tree.arguments(call).contains(&place) {
        // A field that is called may be an `FnMut`.
        options.is_quiet && var.may_change() && !path.fields.is_empty()
    } else {
        let is_slice = var.hints.nesting.depth > 0 && !options.is_quiet && !tree.is_discarded(call);
        tree.var(place).is_some() && (var.hints.is_exclusive || var.name.text == "self" && var.mutable) && !is_slice
    };
    is_lent.then(|| diagnostics::lent_to_call(tree, place, call))
}

/// The refusal of a body that changes one field behind a guard, and uses another.
fn fields_of_guard(tree: &Tree) -> Option<Refusal> {
    let is_guard = |it: &Mention| tree.vars[it.path.var].hints.is_guard && tree.origin(it.path.var) == Origin::Outer;
    let mentions = Vec::from_iter(tree.ids().filter_map(|id| Mention::of(tree, id)).filter(is_guard));
    let has_sibling =
        |it: &Mention| mentions.iter().any(|other| other.path.var == it.path.var && !other.path.overlaps(&it.path));
    let written = mentions.iter().find(|it| it.writer.is_some() && has_sibling(it))?;
    Some(diagnostics::behind_guard(tree, written.top, &tree.vars[written.path.var].shown))
}

/// `code`, with its exits as single nodes; or the refusal of the first thing in it that no parallel loop may have.
pub fn admit(mut code: Loop, options: &Options) -> Result<Loop, Refusal> {
    let tree = &code.body;
    if let Some(attribute) = tree.ids().flat_map(|id| &tree[id].syntax.attributes).find(|it| is_conditional(it)) {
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
            make_checked(&mut edit, id, options);
        }
    }
    let is_own = |var| tree.origin(var) != Origin::Outer;
    for switch in if options.switched_off.is_empty() { Vec::new() } else { switches(tree, tree.root(), &is_own) } {
        if options.switched_off.contains(&tree.text(switch.test)) {
            edit.replace(switch.branch, quote!({}));
        }
    }
    if options.is_unsafe {
        index_unchecked(&mut edit, tree.root());
    }
    code.body = edit.apply(&code);
    let mut edit = Edit::new(&code.body, code.keyword);
    subscripts::name(&mut edit);
    if !edit.is_empty() {
        code.body = edit.apply(&code);
    }
    code.body.vouch(&options.pure);
    // The arguments of a macro that cannot be read are not judged.
    let tree = &code.body;
    let is_hidden = |id| tree.ancestors(id).any(|outer| matches!(tree[outer].kind, Kind::Foreign(_) | Kind::Unsafe));
    let obstacles = tree.ids().filter_map(|id| obstacle(tree, id).filter(|_| !is_hidden(id)));
    obstacles
        .chain(tree.ids().filter_map(|id| loan(&code, id, options)))
        .chain(fields_of_guard(tree))
        .next()
        .map_or(Ok(code.clone()), Err)
}

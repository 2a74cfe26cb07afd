//! Rules that keep temporaries from hiding what happens to carried state.

use super::Rewriter;
use crate::analysis::{How, Mention, Write, are_apart, copies};
use crate::ir::{Edit, Id, Kind, Op, Origin, PRIMITIVES, Tree, node, type_name};
use crate::syntax::is_in;
use proc_macro2::TokenStream;
use quote::quote;

/// A longer value stays in its variable, so that expressions do not grow without bound.
const LONGEST_SUBSTITUTED: usize = 64;

/// Whether the use `id` only takes the value of its variable, or of a field of that.
fn is_by_value(tree: &Tree, id: Id) -> bool {
    let place = tree.whole_place(id);
    tree[place].parent.is_some_and(|user| match &tree[user].kind {
        Kind::Borrow { mutable } => {
            !mutable && tree[user].parent.is_some_and(|call| tree.method(call, "cmp partial_cmp total_cmp").is_some())
        }
        Kind::Call(callee) => {
            !callee.is_macro()
                && (tree.method_on(place).is_none() || !tree.is_opaque(user) && tree.mutator_on(place).is_none())
        }
        Kind::Let => tree.pattern(user).variable().is_some() || tree.is_list(tree.resolve(id)),
        Kind::Match | Kind::Matches | Kind::For => false,
        _ => tree.assignment_to(place).is_none(),
    })
}

/// Whether `value` has the same type with or without the annotation of the `let` at `binder`.
fn keeps_type(tree: &Tree, binder: Id, value: Id) -> bool {
    let is_plain = match &tree[value].kind {
        Kind::Call(callee) => callee.is_numeric() && callee.is_method(),
        Kind::Binary(op) => !matches!(op, Op::Shl | Op::Shr),
        kind => matches!(kind, Kind::Var(_)) || kind.is_operator(),
    };
    tree.pattern(binder).ty().is_none_or(|ty| is_plain && type_name(ty).is_some_and(|name| is_in(PRIMITIVES, &name)))
}

/// Whether the code between the `let` at `binder` and its use `used` leaves `value` to mean and to do what it did.
fn is_undisturbed(rewriter: &Rewriter<'_>, binder: Id, value: Id, used: Id) -> bool {
    let (tree, facts, between) = (rewriter.tree, rewriter.facts, binder + 1..used);
    let is_call = |id| tree.callee(id).is_some_and(|callee| !callee.is_numeric() && !callee.is_constructor());
    // A call may read what any other changes, as that of a `Cell` does, and its temporaries may hold a lock.
    let has_call = tree.subtree(value).any(is_call);
    let is_active = |id| is_call(id) || tree.is_assignment(id) || facts.may_fail(id) && tree[id].kind != Kind::Index;
    let is_inside = |&id: &Id| !matches!(tree[id].kind, Kind::Block { .. } | Kind::If | Kind::Arm);
    let whole = tree.ancestors(used).take_while(is_inside).last().unwrap_or(used);
    // A variable of the body that is only looked into may be moved later, or may borrow from one that changes.
    let looked_into = tree.subtree(value).filter(|&id| {
        tree.whole_place(id) != id || tree.method_on(id).is_some() || matches!(tree.user(id), Some(Kind::Borrow { .. }))
    });
    let locals =
        Vec::from_iter(looked_into.filter_map(|id| tree.var(id)).filter(|&var| tree.origin(var) != Origin::Outer));
    let is_operand =
        |id| matches!(tree.user(tree.whole_place(id)), Some(Kind::Binary(_) | Kind::Cast(_) | Kind::Index));
    let is_taken = |id| {
        tree.var(id).is_some_and(|var| locals.contains(&var)) && tree.user(id) != Some(&Kind::Deref) && !is_operand(id)
    };
    let effects = &facts.effects;
    let changes_local =
        || effects.between(binder, used).iter().any(|it| it.cell >= effects.outer && it.how != How::Reached);
    let mut entered = tree.ancestors(used).take_while(|&id| !tree.contains(id, binder)).flat_map(|id| &tree[id].kids);
    !(has_call && (between.clone().any(is_active) || (used..=whole).any(is_call)))
        && (locals.is_empty() || !changes_local() && !between.clone().any(is_taken))
        && !entered.any(|&id| matches!(tree[id].kind, Kind::Item { .. }))
}

/// Whether `value`, which the `let` at `binder` computes, can be computed at `uses` instead.
fn can_move(rewriter: &Rewriter<'_>, binder: Id, value: Id, uses: &[Id]) -> bool {
    let (tree, facts, first) = (rewriter.tree, rewriter.facts, uses[0]);
    let acts = |part| tree.is_assignment(part) || tree.leaves(part) || tree.lent(part).is_some();
    let is_expression = |part: Id| !acts(part) && !tree.is_closure(part) && tree[part].kind != Kind::Try;
    let is_beside = |write: &Write, part| {
        write.how == How::Assigned
            && write.cell < facts.effects.outer
            && are_apart(&tree.route(write.place), &tree.route(tree.whole_place(part)))
    };
    let is_read = |write: &Write| {
        tree.subtree(value).any(|part| facts.effects.cell_at[part] == Some(write.cell) && !is_beside(write, part))
    };
    let is_fresh = |&used: &Id| {
        facts.effects.between(binder, used).iter().all(|write| !is_read(write) || tree.are_exclusive(write.at, used))
    };
    let is_in_order = || facts.graph.run_together(binder, first) && !(binder..first).any(|id| tree.is_exit(id));
    let is_load = tree.base(value) != value && rewriter.is_repeatable(value) || tree.var(value).is_some();
    tree.subtree(value).count() <= LONGEST_SUBSTITUTED
        && tree.subtree(value).all(is_expression)
        && facts
            .effects
            .between(tree[value].first, value)
            .iter()
            .all(|write| write.how == How::Reached && !tree.is_opaque(write.at) && !tree.is_exchange(write.at))
        && !matches!(tree[value].kind, Kind::Borrow { .. })
        && keeps_type(tree, binder, value)
        && (uses.len() == 1 || is_load)
        && uses
            .iter()
            .all(|used| tree[*used].repeater == tree[binder].repeater && is_by_value(tree, *used) && is_fresh(used))
        && uses.iter().all(|&used| is_undisturbed(rewriter, binder, value, used))
        && (facts.is_total(value) || is_in_order())
}

/// `let old = a[k]; a[k] = old + x;` becomes `a[k] = a[k] + x;`, and `let better = x < low; if better { … }` becomes
/// `if x < low { … }`. So goes a variable that the next statement only stores.
pub fn substitute(rewriter: &mut Rewriter<'_>) {
    let (tree, uses) = (rewriter.tree, rewriter.tree.uses());
    let mut candidates = Vec::from_iter(uses.iter().filter_map(|(&var, uses)| match tree.origin(var) {
        Origin::Local { binder, value: Some(value), whole: true } => Some((binder, value, uses)),
        _ => None,
    }));
    candidates.sort_unstable();
    for (binder, value, uses) in candidates {
        let is_free = |edit: &Edit<'_>| !edit.touches(binder) && uses.iter().all(|&used| !edit.touches(used));
        let is_stored = |&used: &Id| {
            tree[used].parent.filter(|&user| tree[user].first == binder + 1).is_some_and(|user| match tree[user].kind {
                Kind::Assign(_) => tree.outer_path(tree.base(tree[user].kids[0])).is_some(),
                // An assignment to a tuple has become such a `let`.
                Kind::Let => {
                    tree.is_list(value)
                        && tree.pattern(user).vars().iter().all(|&var| tree.vars[var].is_ours)
                        && tree.pattern(user).tuple().is_some()
                }
                _ => false,
            })
        };
        if (rewriter.reads_state(value) || uses.iter().all(is_stored))
            && can_move(rewriter, binder, value, uses)
            && is_free(&rewriter.edit)
        {
            rewriter.edit.replace(binder, TokenStream::new());
            uses.iter().for_each(|&used| rewriter.edit.replace(used, node(value)));
        }
    }
}

/// In `t = a + b; a = b; b = t;` the outer `t` is set before it is read. An update passes through it, so that gets a
/// variable of the body: `let own = a + b; t = own; a = b; b = own;`.
pub fn localize(rewriter: &mut Rewriter<'_>) {
    let (tree, effects) = (rewriter.tree, &rewriter.facts.effects);
    for cell in (0..effects.outer).filter(|&cell| rewriter.carried().scalars.iter().all(|&(other, _)| other != cell)) {
        let (path, related) = (&effects.cells[cell], effects.related(&effects.cells[cell]));
        let is_plain = |it: &&Mention| {
            it.path == *path
                && it.access.is_none()
                && it.writer == tree.assignment_to(it.top)
                && tree.closure_around(it.top).is_none()
        };
        let is_passed = |it: &&Mention| it.writer.is_none() && rewriter.is_on_cycle(it.top);
        if rewriter.facts.code.claim(path).is_some() || !related.iter().all(is_plain) || !related.iter().any(is_passed)
        {
            continue;
        }
        let own = rewriter.edit.fresh_for(related[0].top);
        let updates = Vec::from_iter(related.iter().filter_map(|it| it.writer));
        related.iter().for_each(|mention| rewriter.edit.replace(mention.top, &own));
        let store = |rewriter: &mut Rewriter<'_>, update: Id| {
            let place = rewriter.edit.original(tree[update].kids[0]);
            quote!(#place = #own;)
        };
        let statement = tree[updates[0]].parent.filter(|&it| tree[it].kind == Kind::Statement && updates.len() == 1);
        if let Some(statement) = statement.filter(|&it| {
            related.iter().all(|mention| tree[it].parent.is_some_and(|block| tree.contains(block, mention.top)))
        }) {
            let (value, store) = (node(tree[updates[0]].kids[1]), store(rewriter, updates[0]));
            return rewriter.edit.replace(statement, quote!(let #own = #value; #store));
        }
        for update in updates {
            let (whole, store) = (node(update), store(rewriter, update));
            rewriter.edit.replace(update, quote!({ #whole; #store }));
        }
        let root = node(tree.root());
        return rewriter.edit.replace(tree.root(), quote!({ let mut #own; #root }));
    }
}

/// In `t = seed; next(&mut t);` the outer number `t` is set before it is lent. So the body gets its own, and stores that wherever the
/// iteration ends: `let mut own = …; own = seed; next(&mut own); t = own;`.
pub fn localize_lent(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let is_temporary = |related: &Vec<&Mention>| {
        let (first, hints) = (related[0], tree.hints(related[0].top));
        let is_set = |update: Id| facts.graph.is_unconditional(update) && related[1..].iter().all(|it| it.top > update);
        (hints.is_float || hints.is_integer)
            && !hints.is_exclusive
            && tree.is_overwritten(first.top)
            && first.writer.is_some_and(|update| is_set(update) && tree[update].repeater.is_none())
            && related.iter().any(|it| tree.lender_of(it.top).is_some())
            && related.iter().all(|it| tree.var(it.top).is_some() && it.access.is_none() && !tree.is_captured(it.top))
    };
    let open = facts.effects.cells[..facts.effects.outer].iter().filter(|path| facts.code.claim(path).is_none());
    let all = Vec::from_iter(open.map(|path| facts.effects.related(path)).filter(is_temporary));
    let (mut lets, mut stores) = (TokenStream::new(), TokenStream::new());
    for related in &all {
        let (own, place) = (rewriter.edit.fresh_for(related[0].top), rewriter.edit.original(related[0].top));
        related.iter().for_each(|mention| rewriter.edit.replace(mention.top, &own));
        lets.extend(quote!(let mut #own = ::core::default::Default::default();));
        stores.extend(quote!(#place = #own;));
    }
    for jump in tree.ids().filter(|&id| tree[id].target == Some(tree.root()) && !all.is_empty()) {
        let written = node(jump);
        rewriter.edit.replace(jump, quote!({ #stores #written }));
    }
    if !all.is_empty() {
        // The first stores give the variables their types.
        let root = node(tree.root());
        rewriter.edit.replace(tree.root(), quote!({ #lets #stores #root; #stores }));
    }
}

/// In `*y = b * x + s; s = x - a * *y;` an update passes through the store, so that gets a variable too:
/// `let mut own = *y; own = b * x + s; *y = own; s = x - a * own;`.
pub fn localize_stores(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let is_passed = |&id: &Id| {
        let named = tree.bases(id).find(|&base| facts.effects.cell_at[base].is_some());
        tree.whole_place(id) == id
            && !tree.is_overwritten(id)
            && named.is_some_and(|named| named != id && rewriter.is_on_cycle(named))
    };
    let mut passed = tree.ids().filter(is_passed);
    let Some(uses) = passed.find_map(|read| copies::of(facts, read)?.into_iter().find(|uses| uses.contains(&read)))
    else {
        return;
    };
    let (own, start, root) = (rewriter.edit.fresh_for(uses[0]), rewriter.edit.written_out(uses[0]), node(tree.root()));
    for &place in &uses {
        rewriter.edit.replace(place, &own);
        if let Some(update) = tree.assignment_to(place) {
            let (whole, place) = (node(update), rewriter.edit.original(place));
            rewriter.edit.replace(update, quote!({ #whole; #place = #own; }));
        }
    }
    rewriter.edit.replace(tree.root(), quote!({ let mut #own = #start; #root }));
}

//! Whether a function can see the order in which a `BinaryHeap` holds its items.

use super::{Id, Kind, Tree};

/// The methods whose results depend only on which items a heap has.
const BLIND: &str = "clear into_sorted_vec is_empty len peek peek_mut pop push";

/// Whether `id` gives all or part of a variable.
fn is_projection(tree: &Tree, id: Id) -> bool {
    match tree[id].kind {
        Kind::Field(_) | Kind::Deref => is_projection(tree, tree[id].kids[0]),
        _ => tree.var(id).is_some_and(|var| tree.binder(var).is_some_and(|binder| tree.is_closure(binder))),
    }
}

/// Whether the items that `call` takes out of a heap go into a variable that is sure to be sorted before anything else uses it.
fn is_sorted_next(tree: &Tree, call: Id) -> bool {
    let keeps_items = |&link: &Id| match tree.method(link, "map") {
        Some(&[_, function]) => tree.is_closure(function) && is_projection(tree, tree[function].kids[0]),
        _ => tree.method(link, "cloned collect copied into_iter").is_some(),
    };
    let next = |&id: &Id| tree.method_on(id).map(|(link, _)| link).filter(keeps_items);
    let last = std::iter::successors(Some(call), next).last().unwrap_or(call);
    let block = |id: Id| tree.ancestors(id).find(|&outer| tree[outer].kind != Kind::Statement);
    let sort = tree.let_of(last).and_then(|binding| {
        let list = tree.pattern(binding).variable()?;
        let (sort, _) = tree.method_on((last..tree.size()).find(|&id| tree.var(id) == Some(list))?)?;
        tree.method(sort, "sort sort_unstable").filter(|_| block(sort) == block(binding))
    });
    sort.is_some()
}

/// Notes each heap of a function's `tree` whose layout may show. Only one that the function makes for itself can be known not to.
pub(super) fn note_layouts(tree: &mut Tree) {
    if !tree.vars.iter().any(|var| var.hints.is_heap) {
        return;
    }
    let is_blind = |used: Id| {
        let is_emptied = |call| tree.method(call, "into_iter into_vec iter").is_some() && is_sorted_next(tree, call);
        tree.method_on(used).is_some_and(|(call, _)| tree.method(call, BLIND).is_some() || is_emptied(call))
    };
    let is_own =
        |var| tree.binder(var).is_some_and(|it| tree[it].kind == Kind::Let) && !tree.vars[var].hints.is_exclusive;
    let shown = tree
        .uses()
        .into_iter()
        .filter(|(var, uses)| tree.vars[*var].hints.is_heap && !(is_own(*var) && uses.iter().copied().all(is_blind)));
    Vec::from_iter(shown).into_iter().for_each(|(var, _)| tree.vars.get_mut(var).hints.shows_layout = true);
}

//! Rules that bring every write of a variable to the form `place = value`, with one place and no branches.

use super::Rewriter;
use crate::form::outcomes;
use crate::ir::{Aggregate, Id, Kind, Tree, node};
use quote::quote;

fn is_same_path(tree: &Tree, a: Id, b: Id) -> bool {
    tree.path(a).is_some() && tree.path(a) == tree.path(b) && tree.bases(a).count() == tree.bases(b).count()
}

fn branches(tree: &Tree, value: Id) -> bool {
    matches!(tree[value].kind, Kind::If | Kind::Match | Kind::Block { .. }) && !tree.is_breakable(value)
}

/// `(a, b) = (x, y)` becomes `{ let t0 = x; let t1 = y; a = t0; b = t1; }`, and `a = a` goes.
pub fn destructure(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, id| {
        let [place, value] = tree.assignment(id)?;
        let (mut places, whole) = (tree[place].kids.clone(), node(value));
        let mut values =
            Some(tree[value].kids.clone()).filter(|values| tree.is_list(value) && values.len() == places.len());
        if tree[place].kind == Kind::Wildcard {
            return Some(quote!({ let _ = #whole; }));
        } else if !tree.is_list(place) || branches(tree, value) && places.iter().all(|&part| tree.path(part).is_some())
        {
            return is_same_path(tree, place, value).then(|| quote!({}));
        } else if let Some(values) = &mut values {
            (places, *values) =
                places.iter().zip(&*values).filter(|&(&place, &value)| !is_same_path(tree, place, value)).unzip();
        }
        let shown = |position: usize| {
            values.as_ref().map_or_else(|| "the assigned value".to_owned(), |values| tree.text(values[position]))
        };
        let name = |position: usize| rewriter.edit.fresh(&shown(position), tree[places[position]].extent.0);
        let names = Vec::from_iter((0..places.len()).map(name));
        let lets = match values.map(|values| values.into_iter().map(node)) {
            Some(values) => quote!(#(let #names = #values;)*),
            None if tree[place].kind == Kind::Aggregate(Aggregate::Tuple) => quote!(let (#(#names,)*) = #whole;),
            None => quote!(let [#(#names,)*] = #whole;),
        };
        let places = places.into_iter().map(node);
        Some(quote!({ #lets #(#places = #names;)* }))
    });
}

/// `p = if c { a } else { p }` becomes `if c { p = a } else { p = p }`.
pub fn sink(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, id| {
        let [place, value] = tree.assignment(id).filter(|&[_, value]| branches(tree, value))?;
        let uses_it = |path| tree.subtree(value).any(|part| tree.path(part).as_ref() == Some(&path));
        (tree.is_list(place) || tree.path(place).is_some_and(uses_it)).then_some(())?;
        for outcome in outcomes(tree, value) {
            let (place, new) = (node(place), node(outcome));
            rewriter.edit.replace(outcome, quote!(#place = #new));
        }
        Some(node(value))
    });
}

/// Whether the exchange `call` is seen to move numbers, which can be copied.
fn moves_numbers(rewriter: &Rewriter<'_>, call: Id) -> bool {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    let is_arithmetic = |id: Id| match tree[id].kind {
        Kind::Binary(op) | Kind::Assign(Some(op)) => !op.is_comparison(),
        Kind::Call(ref callee) => callee.is_numeric(),
        ref kind => matches!(kind, Kind::Neg | Kind::Not | Kind::Cast(_)),
    };
    let moved = tree.arguments(call).iter().map(|&it| tree.lent(it).unwrap_or(it));
    let moved = Vec::from_iter(moved.chain([call]));
    let is_moved = |id: Id| {
        moved.iter().any(|&other| graph.same(id, other) || tree.path(id).is_some() && tree.path(id) == tree.path(other))
    };
    let is_declared = |id| tree.hints(id).is_integer || tree.hints(id).is_float;
    let is_item = |id| tree.var(id).is_some_and(|var| rewriter.facts.code.pattern.copies().contains(&var));
    let is_copied = |id: Id| tree.lender_of(id).is_none() && (tree[id].kind == Kind::Index || is_item(id));
    let is_number = |id: Id| is_declared(id) || is_arithmetic(tree.resolve(id)) || is_copied(tree.resolve(id));
    let has_only_numbers = |id: Id| {
        let parts = tree.function(id, "Some").or(tree.is_list(id).then(|| &tree[id].kids[..]));
        parts.is_some_and(|parts| parts.iter().all(|&part| is_number(part)))
    };
    moved.iter().any(|&id| is_number(id) || has_only_numbers(tree.resolve(id)))
        || tree.ids().any(|id| tree[id].parent.is_some_and(is_arithmetic) && is_moved(id))
}

/// `mem::swap(&mut a, &mut b)` becomes `(a, b) = (b, a)`, and `mem::replace` and `mem::take` become assignments too.
/// That copies the old value, so it is done only for numbers, and where carried scalars are involved.
pub fn exchanges(rewriter: &mut Rewriter<'_>) {
    let (tree, effects) = (rewriter.tree, &rewriter.facts.effects);
    let is_exchange = |id| tree.is_exchange(id);
    rewriter.replace_each(|rewriter, id| {
        let arguments =
            Some(id).filter(|&id| is_exchange(id) && moves_numbers(rewriter, id)).map(|id| tree.arguments(id))?;
        let lent = |argument| tree.lent(argument);
        let is_scalar = |&argument: &Id| {
            let is_plain = |writer: Id| tree.is_assignment(writer) || tree[writer].parent.is_some_and(is_exchange);
            let path =
                lent(argument).filter(|&place| rewriter.open_cell(place).is_some()).and_then(|place| tree.path(place));
            path.is_some_and(|path| {
                !tree.vars[path.var].hints.is_string
                    && effects.related(&path).iter().filter_map(|it| it.writer).all(is_plain)
            })
        };
        // A value that is taken out of an item must be read before the store, if a running value or an exit needs it.
        let is_operand = matches!(tree.user(id), Some(Kind::Assign(Some(_)) | Kind::Binary(_)));
        let is_read = |&(cell, _): &(usize, _)| {
            effects.related(&effects.cells[cell]).iter().any(|mention| mention.writer.is_none())
        };
        let is_staged = || !effects.exits.is_empty() || rewriter.carried().scalars.iter().any(is_read);
        let is_carried =
            |&argument: &Id| !rewriter.carried().dependence.data(argument).is_empty() && lent(argument).is_none();
        (arguments.iter().any(is_scalar) || arguments[1..].iter().any(is_carried) || is_operand && is_staged())
            .then_some(())?;
        let place = |argument: Id| match (lent(argument), node(argument)) {
            (Some(place), _) => rewriter.is_repeatable(place).then(|| node(place)),
            (None, reference) => tree.var(argument).map(|_| quote!((*#reference))),
        };
        let (first, name) = (place(*arguments.first()?)?, &tree.callee(id)?.name);
        let value = match (name.as_str(), arguments) {
            ("swap", &[_, second]) => return place(second).map(|second| quote!((#first, #second) = (#second, #first))),
            ("replace", &[_, value]) => node(value),
            ("take", [_]) => quote!(::core::default::Default::default()),
            _ => return None,
        };
        let [old, new] = [0; 2].map(|_| rewriter.edit.fresh_for(lent(arguments[0]).unwrap_or(arguments[0])));
        Some(if name == "take" {
            quote!({ let #old = #first; #first = #value; #old })
        } else {
            quote!({ let #new = #value; let #old = #first; #first = #new; #old })
        })
    });
}

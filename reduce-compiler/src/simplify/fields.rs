//! Rules that take a carried tuple, struct or array apart, so that each field is a place with a class of its own.

use super::Rewriter;
use crate::analysis::Mention;
use crate::ir::{Aggregate, Id, Kind, Pattern, Projection, Shape, node};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;

/// `let (sum, count) = acc;` becomes `let sum = acc.0; let count = acc.1;`. So does a `let` that borrows the fields of an
/// element, and one that takes apart a tuple which is written out.
pub fn split_patterns(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, id| {
        let (Kind::Let, &[value]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
        let (pattern, whole) = (tree.pattern(id), node(value));
        let Shape::Parts { parts, .. } = &pattern.shape else { return None };
        let is_name = |(_, part): &(Projection, Pattern)| {
            part.variable().is_some_and(|var| !tree.vars[var].mutable) || matches!(part.shape, Shape::Wild)
        };
        // Behind a reference, the names would be references too.
        let is_by_value =
            tree[value].kind == Kind::Deref || tree.var(value).is_some_and(|var| !tree.vars[var].is_reference());
        let is_element = |id| rewriter.is_shared_element(id);
        let is_ours = !parts.is_empty()
            && parts.iter().all(|(_, part)| part.variable().is_some_and(|var| tree.vars[var].is_ours));
        let (mut lets, steps) = (TokenStream::new(), parts.iter().map(|(step, _)| step));
        let values = match &tree[value].kind {
            Kind::Borrow { mutable: true } if is_element(tree[value].kids[0]) && parts.iter().all(is_name) => {
                let element = rewriter.edit.fresh_for(tree[value].kids[0]);
                lets.extend(quote!(let #element = #whole;));
                Vec::from_iter(steps.map(|step| quote!(&mut #element #step)))
            }
            _ if is_by_value && rewriter.open_cell(value).is_some()
                || is_element(value) && rewriter.is_repeatable(value) =>
            {
                steps.map(|step| quote!(#whole #step)).collect()
            }
            _ if tree.fields(value).is_some_and(|fields| fields.iter().eq(steps))
                && (is_ours || tree[value].kids.iter().any(|&kid| rewriter.reads_state(kid))) =>
            {
                tree[value].kids.iter().map(|&kid| node(kid)).collect()
            }
            _ => return None,
        };
        for (position, ((_, part), value)) in parts.iter().zip(values).enumerate() {
            let ty = if let Some(Type::Tuple(types)) = pattern.ty() { types.elems.get(position) } else { None };
            let part = rewriter.edit.pattern(&part.typed(ty));
            lets.extend(quote!(let #part = #value;));
        }
        Some(lets)
    });
}

/// The assignment `id`, field by field, if its value is written out. A `..place` leaves the other fields as they are.
fn by_field(rewriter: &Rewriter<'_>, id: Id) -> Option<TokenStream> {
    let (tree, [place, value]) = (rewriter.tree, rewriter.tree.assignment(id)?);
    let (fields, whole) = (tree.fields(value)?, node(place));
    let (values, rest) = tree[value].kids.split_at(fields.len());
    let values = values.iter().map(|&kid| node(kid));
    rest.iter()
        .all(|&rest| rewriter.facts.graph.same(rest, place))
        .then(|| quote!((#(#whole #fields,)*) = (#(#values,)*)))
}

/// `acc = (acc.0 + x, acc.1 + 1)` becomes an assignment to each field, and so does `acc = Totals { sum, ..acc }`.
pub fn split_assignments(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let has_rest = |id: Id| matches!(tree[id].kind, Kind::Aggregate(Aggregate::Struct { has_rest: true, .. }));
    let is_rest_of = |user: Id, id| {
        has_rest(user) && tree[user].kids.last() == Some(&id) && tree.user(user) == Some(&Kind::Assign(None))
    };
    let is_rest = |it: &&Mention| tree[it.top].parent.is_some_and(|user| is_rest_of(user, it.top));
    rewriter.replace_each(|rewriter, id| {
        let ([place, value], split) = (tree.assignment(id)?, by_field(rewriter, id)?);
        if rewriter.is_shared_element(place) && rewriter.is_repeatable(place) {
            // An element is split if its fields are read, by the new value or by the test that guards it.
            let tests = facts.graph.tests(id).next();
            let is_field =
                |part: Id| matches!(tree[part].kind, Kind::Field(_)) && facts.graph.same(tree[part].kids[0], place);
            return (has_rest(value) || tests.into_iter().chain([value]).flat_map(|it| tree.subtree(it)).any(is_field))
                .then_some(split);
        }
        let path = tree.outer_path(place).filter(|path| facts.code.claim(path).is_none())?;
        let (wholes, parts): (Vec<_>, Vec<_>) =
            facts.effects.related(&path).into_iter().partition(|it| path.is_within(&it.path) && it.access.is_none());
        let is_split = |whole: &&Mention| {
            whole.path == path
                && (is_rest(whole) || tree.assignment_to(whole.top).is_some_and(|it| by_field(rewriter, it).is_some()))
        };
        // A variable that is assigned before it is read may be uninitialised, and then has no fields.
        let is_initialised =
            !tree.vars[path.var].is_deferred || parts.first().is_some_and(|part| Some(part.top) < wholes[0].writer);
        let is_read = has_rest(value)
            || parts
                .iter()
                .any(|part| facts.reaching(part.top).is_some_and(|it| facts.graph.definitions[it].is_exposed));
        (wholes.iter().all(is_split) && is_initialised && is_read).then_some(split)
    });
}

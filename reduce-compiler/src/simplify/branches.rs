//! Rules for the tests of branches.

use super::Rewriter;
use crate::ir::{Id, Kind, Op, Tree, node};
use quote::quote;

/// The value of `id`, if it is a `true` or a `false`.
fn constant(tree: &Tree, id: Id) -> Option<bool> {
    match (&tree[id].kind, &tree[id].kids[..]) {
        (Kind::Literal(syn::Lit::Bool(literal)), _) => Some(literal.value),
        (Kind::Block { has_tail: true }, &[only]) => constant(tree, only),
        (Kind::Not, &[operand]) => constant(tree, operand).map(|value| !value),
        _ => None,
    }
}

/// Removes the tests that peeling has made constant. The user's own `if false` may be there for its types.
pub fn fold_constants(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    let made = |id: Id| constant(tree, id).filter(|_| tree[id].is_edited);
    rewriter.replace_each(|_, id| {
        let kept = match (&tree[id].kind, &tree[id].kids[..]) {
            (Kind::Binary(op @ (Op::And | Op::Or)), &[left, right]) => {
                match (made(left), made(right), *op == Op::And) {
                    (Some(value), _, neutral) if value == neutral => right,
                    (Some(_), ..) if !tree.subtree(right).any(|part| tree[part].kind == Kind::Matches) => left,
                    (_, Some(value), neutral) if value == neutral => left,
                    _ => return None,
                }
            }
            (Kind::If, &[test, ref arms @ ..]) if made(test).is_some() => match arms.get(usize::from(!made(test)?)) {
                Some(&arm) => arm,
                None => return Some(quote!({})),
            },
            (Kind::If, &[test, then, otherwise]) if tree.subtree(test).all(|part| tree[part].kind != Kind::Matches) => {
                let test = node(test);
                let is_negated = !constant(tree, then).filter(|&value| constant(tree, otherwise) == Some(!value))?;
                return Some(if is_negated { quote!(!#test) } else { quote!(#test) });
            }
            _ => return None,
        };
        Some(node(kept))
    });
}

/// `if !c { a } else { b }` becomes `if c { b } else { a }`, and an empty `else` goes, where `c` tests carried state.
pub fn drop_negations(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    let is_empty = |id: Id| tree.is_block(tree.sole(id)) && tree[tree.sole(id)].kids.is_empty();
    rewriter.replace_each(|rewriter, id| {
        let (Kind::If, &[test, then, otherwise]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
        let (is_negated, [whole, first, second]) = (tree[test].kind == Kind::Not, [test, then, otherwise].map(node));
        match (rewriter.reads_state(test), is_empty(otherwise)) {
            (true, true) => Some(quote!(if #whole { #first })),
            (true, false) if is_negated => {
                Some(node(tree[test].kids[0])).map(|test| quote!(if #test { #second } else { #first }))
            }
            _ => None,
        }
    });
}

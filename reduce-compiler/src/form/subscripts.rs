//! Writes out the calls of a local closure that computes a subscript, as `let at = |i, j| i * n + j` does.
//!
//! Such a closure has only sums and products, so all its values have the type of the subscript, with it or without it.

use crate::ir::{Edit, Id, Kind, Op, Tree, node};
use proc_macro2::TokenStream;
use quote::quote;

fn is_arithmetic(tree: &Tree, id: Id) -> bool {
    matches!(tree[id].kind, Kind::Binary(Op::Add | Op::Sub | Op::Mul))
}

/// Whether the value of `id` is a subscript, or a term of one, perhaps by way of a variable.
fn makes_subscript(tree: &Tree, id: Id) -> bool {
    let whole = tree.ancestors(id).take_while(|&outer| is_arithmetic(tree, outer)).last().unwrap_or(id);
    let named = tree.let_of(whole).and_then(|binder| tree.pattern(binder).variable());
    tree.is_subscript(whole)
        || named.is_some_and(|var| tree.ids().any(|used| tree.var(used) == Some(var) && tree.is_subscript(used)))
}

/// The body of the closure that `call` calls, with the arguments in the places of the parameters.
fn written_out(tree: &Tree, call: Id) -> Option<TokenStream> {
    let function =
        *tree[call].kids.last().filter(|_| tree.callee(call).is_some_and(|it| it.trailing() == 1 && !it.is_macro()))?;
    let closure = Some(tree.resolve(function)).filter(|&it| tree.is_closure(it) && makes_subscript(tree, call))?;
    let (body, arguments, syntax) = (tree.sole(closure), tree.arguments(call), &tree[closure].syntax);
    let is_word =
        |ty: Option<&syn::Type>| ty.is_none_or(|ty| matches!(ty, syn::Type::Path(it) if it.path.is_ident("usize")));
    let parameters =
        syntax.patterns.iter().map(|it| it.variable().filter(|_| is_word(it.ty()))).collect::<Option<Vec<_>>>()?;
    let is_steady = |part: Id| match tree[part].kind {
        // The name must mean the same at the call.
        Kind::Var(var) => {
            let is_only = tree.vars.iter().filter(|other| other.name.text == tree.vars[var].name.text).count() == 1;
            parameters.contains(&var) || is_only && !tree.vars[var].may_change()
        }
        ref kind => kind.is_leaf() || matches!(kind, Kind::Field(_)) || is_arithmetic(tree, part),
    };
    let is_plain = |part: Id| {
        tree[part].kind.is_leaf()
            || matches!(tree[part].kind, Kind::Cast(_) | Kind::Field(_))
            || is_arithmetic(tree, part)
    };
    let is_used = |&var: &usize| tree.subtree(body).any(|part| tree.var(part) == Some(var));
    let is_sound = is_word(syntax.output.as_ref())
        && parameters.len() == arguments.len()
        && parameters.iter().all(is_used)
        && tree.subtree(body).all(is_steady)
        && arguments.iter().flat_map(|&argument| tree.subtree(argument)).all(is_plain);
    let leaf = |part: Id| {
        let argument =
            parameters.iter().position(|&var| tree.var(part) == Some(var)).map(|position| arguments[position]);
        tree[part].kind.is_leaf().then(|| node(argument.unwrap_or(part)))
    };
    is_sound.then(|| tree.rewritten(body, &leaf)).map(|tokens| quote!((#tokens)))
}

/// Replaces each such call in the loop `id` of a function's tree.
pub fn write_out(edit: &mut Edit<'_>, id: Id) {
    for call in edit.tree.subtree(id) {
        written_out(edit.tree, call).into_iter().for_each(|tokens| edit.replace(call, tokens));
    }
}

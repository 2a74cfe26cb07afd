//! `while i < n { …; i += step }`, and its mirror image, as a loop over a range.

use super::{Form, Plain, Setup, jumps};
use crate::diagnostics::{self, Refusal};
use crate::lower::calls::is_in;
use crate::lower::ir::Op;
use crate::lower::operator;
use crate::lower::source::STEPPING;
use crate::syntax::carries::{Change, bindings, changes};
use crate::syntax::fresh::fresh;
use crate::syntax::fresh::own;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use crate::syntax::options::{Options, path_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprWhile, Lit, Member, Stmt, parse_quote};

fn variable(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = bare(expr) { path.path.get_ident() } else { None }
}

pub fn integer(expr: &Expr) -> Option<u64> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) if !literal.suffix().starts_with('f') => {
            literal.base10_parse().ok()
        }
        _ => None,
    }
}

fn binary(expr: &Expr) -> Option<(&Expr, (Op, bool), &Expr)> {
    if let Expr::Binary(binary) = bare(expr) {
        Some((&binary.left, operator(&binary.op)?, &binary.right))
    } else {
        None
    }
}

/// The counter, whether it ascends, and its step.
fn increment(statement: &Stmt) -> Option<(&Ident, bool, &Expr)> {
    let Stmt::Expr(expr, _) = statement else { return None };
    let (counter, op, step): (&Ident, Op, &Expr) = match (bare(expr), binary(expr)) {
        (_, Some((place, (op, true), step))) => (variable(place)?, op, step),
        (Expr::Assign(assignment), _) => match (variable(&assignment.left)?, binary(&assignment.right)?) {
            (counter, (old, (op, _), step)) if variable(old) == Some(counter) => (counter, op, step),
            (counter, (step, (Op::Add, _), old)) if variable(old) == Some(counter) => (counter, Op::Add, step),
            _ => return None,
        },
        _ => return None,
    };
    (op == Op::Add || (op == Op::Sub && integer(step) == Some(1))).then_some((counter, op == Op::Add, step))
}

/// `counter + margin OP bound`.
fn test<'e>(condition: &'e Expr, counter: &Ident) -> Option<(Option<&'e Expr>, Op, &'e Expr)> {
    let (left, (op, _), right) = binary(condition)?;
    let margin = |side: &'e Expr| match binary(side) {
        Some((name, (Op::Add, _), margin)) if variable(name) == Some(counter) => Some(Some(margin)),
        _ => (variable(side) == Some(counter)).then_some(None),
    };
    match margin(left) {
        Some(margin) => Some((margin, op, right)),
        None => Some((margin(right)?, op.mirrored()?, left)),
    }
}

/// The first operand of `a && b && c`, and the others as `if !b { break; } if !c { break; }`.
fn conjuncts(condition: &Expr) -> (&Expr, TokenStream) {
    match binary(condition) {
        Some((left, (Op::And, _), right)) if !matches!(right, Expr::Let(_)) => {
            let (first, exits): (&Expr, TokenStream) = conjuncts(left);
            (first, quote_spanned!(Span::mixed_site()=> #exits if !(#right) { break; }))
        }
        _ => (condition, TokenStream::new()),
    }
}

/// Whether `expr` has one value all through a body that makes these `changes`.
fn is_fixed(expr: &Expr, changes: &[Change], names: &Names, only_length: bool) -> bool {
    if let Some((root, fields)) = path_of(expr) {
        let overlaps = |change: &&Change| {
            change.root == names.name(root)
                && change.fields.iter().zip(&fields).all(|(a, b): (&Member, &Member)| a == b)
        };
        return changes.iter().filter(overlaps).all(|change: &Change| change.is_indexed && only_length);
    }
    let fixed = |expr: &Expr| is_fixed(expr, changes, names, false);
    match bare(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => fixed(&binary.left) && fixed(&binary.right),
        Expr::Cast(syn::ExprCast { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => fixed(expr),
        Expr::Field(field) => fixed(&field.base),
        Expr::Index(index) => fixed(&index.expr) && fixed(&index.index),
        Expr::MethodCall(call)
            if is_in("len nrows ncols min max saturating_sub div_ceil", &call.method.to_string()) =>
        {
            is_fixed(&call.receiver, changes, names, call.method == "len") && call.args.iter().all(fixed)
        }
        _ => false,
    }
}

pub fn form(syntax: &ExprWhile, names: &Names, options: &Options) -> Result<Form, Refusal> {
    let statements: &[Stmt] = &syntax.body.stmts;
    let (condition, exits): (&Expr, TokenStream) = conjuncts(&syntax.cond);
    let at = |position: usize| {
        let (counter, ascends, step): (&Ident, bool, &Expr) = increment(statements.get(position)?)?;
        Some((position, counter, ascends, step, test(condition, counter)?))
    };
    let refuse = |why: &str| diagnostics::not_counted(&syntax.while_token, why);
    let (position, counter, ascends, step, (margin, op, bound)) =
        at(statements.len().wrapping_sub(1)).or_else(|| at(0)).ok_or_else(|| {
            refuse(
                "it must start by comparing a counter, and its first or last statement must be `i += step` or `i -= 1`",
            )
        })?;
    let is_last: bool = position + 1 == statements.len();
    let mut rest: Block = syntax.body.clone();
    rest.stmts.remove(position);

    let (as_expr, mut skips): (Expr, bool) = (parse_quote!({ #exits #rest }), false);
    jumps::each(&mut rest, &syntax.label, &mut |_, is_break: bool| skips |= !is_break && is_last);
    let mut changed: Vec<Change> = changes(&as_expr, names);
    if skips
        || changed.iter().any(|change: &Change| change.root == names.name(counter))
        || bindings(&as_expr, names).contains(&names.name(counter))
    {
        return Err(refuse(&format!("`{counter}` does not take one step in every iteration")));
    }
    changed.push(Change { root: names.name(counter), fields: Vec::new(), is_indexed: false });
    let bound_here = bindings(&as_expr, names).into_iter();
    let local: Vec<Change> = bound_here.map(|root| Change { root, fields: Vec::new(), is_indexed: false }).collect();
    if !margin.into_iter().chain([bound]).all(|limit: &Expr| is_fixed(limit, &changed, names, false))
        || !is_fixed(step, &changed, names, false)
        || !is_fixed(step, &local, names, false)
    {
        return Err(refuse("its bound or its step may change from one iteration to the next"));
    }
    // A float counter gathers rounding errors, so its values cannot be had directly.
    let text: String = rest.to_token_stream().to_string();
    let is_integer: bool = integer(step).is_some()
        || names.is_integer(counter)
        || variable(step).is_some_and(|step: &Ident| names.is_integer(step));
    if !is_integer
        && !text.contains(&format!("[{counter}]"))
        && !matches!(bare(bound), Expr::MethodCall(call) if call.method == "len")
    {
        return Err(refuse(&format!("`{counter}` is not known to be an integer")));
    }

    let (runtime, item): (TokenStream, Ident) =
        (options.runtime(counter.span()), fresh(&counter.to_string(), counter.span()));
    // Each range holds the values of the counter at the test, or one less.
    let (range, behind): (TokenStream, bool) = match (ascends, op, margin) {
        (true, Op::Lt, None) => (quote!((#counter..(#bound))), false),
        (true, Op::Le, None) => (quote!((#counter..=(#bound))), false),
        (true, Op::Lt, Some(margin)) => (quote!((#counter..#runtime::short_of(#bound, #margin))), false),
        (true, Op::Le, Some(margin)) => (quote!((#counter..#runtime::up_to(#bound, #margin))), false),
        (false, Op::Gt, None) => (quote!(((#bound)..#counter).rev()), true),
        (false, Op::Ge, None) => (quote!(((#bound)..=#counter).rev()), false),
        _ => return Err(refuse("its condition is not `<`, `<=`, `>` or `>=` in the direction of its counter")),
    };
    let overflows = match (ascends, op, margin) {
        (true, Op::Lt, None) if integer(step) == Some(1) => None,
        (true, ..) => {
            let margin = margin.map_or_else(|| quote!(0), ToTokens::to_token_stream);
            Some(quote!(#runtime::overshoots(#counter, #bound, #step, #margin)))
        }
        (false, ..) => (op == Op::Ge).then(|| quote!(#runtime::undershoots(#counter, #bound))),
    };
    let stepping: Ident = Ident::new(STEPPING, Span::mixed_site());
    let source: Expr =
        if integer(step) == Some(1) { parse_quote!(#range) } else { parse_quote!(#range.#stepping(#step)) };
    let tested: TokenStream = if behind { quote!(#item + 1) } else { quote!(#item) };
    let seen: TokenStream = match (is_last, ascends) {
        (true, _) => tested.clone(),
        (false, true) => quote!(#item + (#step)),
        (false, false) if behind => quote!(#item),
        (false, false) => quote!(#item - 1),
    };
    let progress: Ident = own("progress", Span::mixed_site());
    let after: TokenStream = if ascends {
        quote!(#counter = #runtime::stepped(#counter, #step, #progress);)
    } else {
        quote!(#counter = #runtime::stepped_down(#counter, #progress);)
    };
    let body: &Block = &syntax.body;
    let exits_seen: Option<TokenStream> = (!exits.is_empty()).then(|| quote!(let #counter = #tested; #exits));
    Ok(Form {
        attributes: syntax.attrs.clone(),
        label: syntax.label.clone(),
        plain: Plain::For(parse_quote!({ let _ = &#counter; #counter = #tested; #exits #body })),
        exception: overflows.map(|condition| (condition, Expr::While(syntax.clone()))),
        setups: vec![Setup::Around { before: TokenStream::new(), after }],
        ..Form::new(
            syntax.while_token.span,
            parse_quote!(#item),
            source,
            parse_quote!({ #exits_seen let #counter = #seen; #rest }),
        )
    })
}

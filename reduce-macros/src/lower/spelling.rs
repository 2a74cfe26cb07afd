//! Rewrites other spellings of an assignment into the plain one, before it is lowered.

use super::calls::is_in;
use super::macros::PANICS;
use crate::diagnostics::{self, Refusal};
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprAssign, ExprUnsafe, Ident, Stmt, parse_quote};

/// The plain form of `assignment`, if it has another.
pub fn assignment(assignment: &ExprAssign) -> Option<Expr> {
    let (place, value): (&Expr, &Expr) = (bare(&assignment.left), bare(&assignment.right));
    let branches: bool =
        matches!(value, Expr::If(_) | Expr::Match(_) | Expr::Block(syn::ExprBlock { label: None, .. }));
    match (place, value) {
        (Expr::Infer(_), _) => Some(parse_quote!({ let _ = #value; })),
        (Expr::Tuple(places), _)
            if branches && places.elems.iter().all(|part: &Expr| is_path(part) && !uses(value, part).1) =>
        {
            Some(in_each_branch(assignment, value.clone()))
        }
        (Expr::Tuple(places), _) => Some(destructured(places.elems.iter().collect(), value, true)),
        (Expr::Array(places), _) => Some(destructured(places.elems.iter().collect(), value, false)),
        _ if !is_path(place) => None,
        _ if is_same(place, value) => Some(parse_quote!({})),
        _ if branches && uses(value, place) == (true, false) => Some(in_each_branch(assignment, value.clone())),
        _ => None,
    }
}

/// Whether `value` is the path `place`, whatever the parentheses.
fn is_same(place: &Expr, value: &Expr) -> bool {
    let text = |expr: &Expr| quote::quote!(#expr).to_string().replace(['(', ')', ' '], "");
    is_path(place) && is_path(value) && text(place) == text(value)
}

/// `(a, b) = (x, y)` becomes `{ let t0 = x; let t1 = y; a = t0; b = t1; }`.
fn destructured(places: Vec<&Expr>, value: &Expr, is_tuple: bool) -> Expr {
    let temporaries: Vec<Ident> =
        places.iter().map(|place: &&Expr| fresh("the assigned value", place.span())).collect();
    match value {
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. })
            if elems.len() == places.len() =>
        {
            let changes = |&(place, value): &(&Expr, &Expr)| !is_same(place, value);
            let (places, values): (Vec<&Expr>, Vec<&Expr>) = places.into_iter().zip(elems).filter(changes).unzip();
            let temporaries: &[Ident] = &temporaries[..places.len()];
            parse_quote!({ #(let #temporaries = #values;)* #(#places = #temporaries;)* })
        }
        _ if is_tuple => parse_quote!({ let (#(#temporaries,)*) = #value; #(#places = #temporaries;)* }),
        _ => parse_quote!({ let [#(#temporaries,)*] = #value; #(#places = #temporaries;)* }),
    }
}

fn is_path(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_path(&field.base),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)) && is_path(&unary.expr),
        _ => false,
    }
}

/// Whether `value` uses `place`, and whether it binds a name that could make the place mean another.
fn uses(value: &Expr, place: &Expr) -> (bool, bool) {
    struct Search<'p> {
        place: &'p Expr,
        text: String,
        found: bool,
        shadowed: bool,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.found |= is_same(self.place, expr);
            visit::visit_expr(self, expr);
        }
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            let name: String = syn::ext::IdentExt::unraw(&pattern.ident).to_string();
            self.shadowed |= self.text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word: &str| word == name);
            visit::visit_pat_ident(self, pattern);
        }
    }
    let mut search: Search<'_> =
        Search { place, text: quote::quote!(#place).to_string(), found: false, shadowed: false };
    search.visit_expr(value);
    (search.found, search.shadowed)
}

/// `p = if c { a } else { b }` becomes `if c { p = a } else { p = b }`.
fn in_each_branch(assignment: &ExprAssign, mut value: Expr) -> Expr {
    let in_block = |block: &mut Block| {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
            *tail = in_each_branch(assignment, tail.clone());
        }
    };
    match &mut value {
        Expr::If(branch) => {
            in_block(&mut branch.then_branch);
            if let Some((_, otherwise)) = &mut branch.else_branch {
                **otherwise = in_each_branch(assignment, (**otherwise).clone());
            }
        }
        Expr::Match(choice) => {
            choice.arms.iter_mut().for_each(|arm| *arm.body = in_each_branch(assignment, (*arm.body).clone()))
        }
        Expr::Block(block) if block.label.is_none() => in_block(&mut block.block),
        Expr::Paren(inner) if matches!(bare(&inner.expr), Expr::If(_) | Expr::Match(_) | Expr::Block(_)) => {
            return in_each_branch(assignment, bare(&inner.expr).clone());
        }
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => {}
        Expr::Macro(call)
            if call.mac.path.segments.last().is_some_and(|last| is_in(PANICS, &last.ident.to_string())) => {}
        _ => return Expr::Assign(ExprAssign { right: Box::new(value), ..assignment.clone() }),
    }
    value
}

/// An `unsafe` block that needs the keyword only for `get_unchecked`, with indexing in its place.
pub fn checked(block: &ExprUnsafe) -> Result<Expr, Refusal> {
    #[derive(Default)]
    struct Indexing {
        rewritten: bool,
        suspect: bool,
    }
    fn unchecked(expr: &Expr) -> Option<(Expr, bool)> {
        let Expr::MethodCall(call) = bare(expr) else { return None };
        let (base, index, mutable): (&Expr, &Expr, bool) =
            (&call.receiver, call.args.first()?, call.method == "get_unchecked_mut");
        (mutable || call.method == "get_unchecked").then(|| (parse_quote!(#base[#index]), mutable))
    }
    impl VisitMut for Indexing {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            let replacement: Option<Expr> = match &*expr {
                Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => {
                    unchecked(&unary.expr).map(|(place, _)| place)
                }
                _ => unchecked(expr).map(
                    |(place, mutable)| if mutable { parse_quote!((&mut #place)) } else { parse_quote!((&#place)) },
                ),
            };
            if let Some(replacement) = replacement {
                (*expr, self.rewritten) = (replacement, true);
            }
            visit_mut::visit_expr_mut(self, expr);
        }
        fn visit_expr_call_mut(&mut self, _: &mut syn::ExprCall) {
            self.suspect = true;
        }
    }
    let mut inner: Block = block.block.clone();
    let mut indexing: Indexing = Indexing::default();
    indexing.visit_block_mut(&mut inner);
    // Any other unsafe operation is now a compile error, though not in our words.
    if !indexing.rewritten || indexing.suspect {
        return Err(diagnostics::unsafe_code(&block.unsafe_token));
    }
    Ok(match inner.stmts.as_slice() {
        [Stmt::Expr(only, None)] => parse_quote!((#only)),
        _ => parse_quote!(#inner),
    })
}
